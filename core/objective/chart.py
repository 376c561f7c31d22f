"""An objective's own chart of all the segments, as data. `present/objective_charts.py` draws it."""

from typing import Literal, NamedTuple

import numpy as np

from ..types import Floats
from .metrics import NumberFormat


class Series(NamedTuple):
    name: str
    """As plain text. It may hold users' words."""
    x: Floats
    y: Floats
    shape: Literal["line", "steps", "points", "reference"] = "line"
    """A `reference` is a dashed grey line, such as what chance gives."""
    interval: tuple[Floats, Floats] | None = None
    """The low and high ends at each point: a band along a line, or whiskers on points."""
    notes: tuple[str, ...] = ()
    """What else to say at each point, such as the number at risk."""
    counts: tuple[Floats, Floats] | None = None
    """Some values of `x`, and a number for each, to list beneath the chart."""

    def corners(self, y: Floats) -> tuple[Floats, Floats]:
        """The points to join by straight lines, for its own `y` or an end of its interval."""
        if self.shape == "steps":
            return np.repeat(self.x, 2)[1:], np.repeat(y, 2)[:-1]
        return self.x, y


class Chart(NamedTuple):
    title: str
    series: list[Series]
    x: str
    y: str
    """These two are the titles of the axes."""
    x_format: NumberFormat = "amount"
    y_format: NumberFormat = "amount"
    caption: str = ""
    counted: str = ""
    """What the series' `counts` are, such as `At risk`."""
