"""The small chart beside a leaf, as plain data. The tree drawing puts all leaves' on one scale."""

from typing import NamedTuple


class Estimate(NamedTuple):
    """A bar from zero, with its 95% interval. It may be negative, as a treatment's effect is."""

    value: float
    low: float
    high: float
    """Both ends are NaN where there is no interval."""


class Shares(NamedTuple):
    """A stacked bar."""

    shares: tuple[float, ...]
    """Of each of `Target.classes`."""


class Spread(NamedTuple):
    """A mean, in a band of one standard deviation to each side."""

    value: float
    low: float
    high: float


class Curve(NamedTuple):
    """A step curve that starts at 1 at time 0, such as Kaplan and Meier's."""

    times: tuple[float, ...]
    """Ascending. The curve ends at the last, which is the time of its last row."""
    levels: tuple[float, ...]
    """Its height from each of the `times` on, between 0 and 1."""


LeafChart = Estimate | Shares | Spread | Curve
