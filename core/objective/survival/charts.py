"""The segments' Kaplan–Meier curves as the series of one chart."""

from collections.abc import Sequence

import numpy as np

from ...types import Floats
from ..chart import Series
from ..summary import LeafSums
from .details import CURVE, VARIANCE, KeptCurve, log_log_interval
from .follow_up import Baseline

MOST_CURVES = 8
MOST_COUNTS = 7
"""The numbers at risk are listed at so many times."""


def curves(
    sums: LeafSums, predicted: Floats, names: Sequence[str], baseline: Baseline, fewest: int
) -> tuple[list[Series], int]:
    """Those of the largest segments, the lowest risk first, and how many others have rows."""
    details, rows = sums.details or (), np.array(sums.rows)
    usable = [at for at, one in enumerate(details) if len(one) > CURVE and rows[at] >= fewest]
    shown = sorted(usable, key=lambda at: -rows[at])[:MOST_CURVES]
    step = next(n for n in (5, 10, 20) if len(baseline.times) <= n * MOST_COUNTS)

    def series(at: int) -> Series:
        """Groups and weights widen the whole band as they do the interval at the horizon."""
        curve, plain = KeptCurve.of(details[at], baseline.times, fewest), details[at][VARIANCE]
        widened = sums.weight_scale * (sums.variance[at] / plain if plain > 0 else 1.0)
        band = log_log_interval(curve.survival, curve.survival**2 * curve.greenwood * widened)
        notes = tuple("" if np.isnan(n) else f"{n:,.0f} at risk" for n in curve.at_risk)
        listed = np.flatnonzero(~np.isnan(curve.at_risk))[::step]
        counts = curve.times[listed], curve.at_risk[listed]
        return Series(names[at], curve.times, curve.survival, "steps", band, notes, counts)

    ordered = sorted(shown, key=lambda at: predicted[at])
    return list(map(series, ordered)), int(np.count_nonzero(rows)) - len(shown)
