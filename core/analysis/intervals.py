"""95% intervals in closed form, so that they cost nothing on a slider step."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..types import Floats, Ints

Z = 1.959963984540054
Interval = tuple[float, float]


def row_worth(groups: Ints | None) -> float:
    """How much of an independent row each row is, where some are copies (Kish's design effect)."""
    if groups is None or not len(groups):
        return 1.0
    sizes = np.bincount(groups)
    return len(groups) / float(sizes @ sizes)


def wilson(hits: ArrayLike, rows: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's interval for each share `hits / rows`. NaN where there are no rows."""
    k, n = np.asarray(hits, np.float64), np.asarray(rows, np.float64)
    n = np.where(n > 0, n, np.nan)
    middle = (k + Z**2 / 2) / (n + Z**2)
    half = Z / (n + Z**2) * np.sqrt(np.maximum(k * (n - k) / n, 0) + Z**2 / 4)
    return np.where(k == 0, 0 * n, middle - half), np.where(k == n, 1.0, middle + half)


def share_interval(share: float, rows: float) -> Interval:
    low, high = wilson(share * rows, rows)
    return float(low), float(high)


def interval_of_average(values: Floats, low: Floats, high: Floats) -> Interval:
    """For the average of independent figures, from their own intervals (Zou and Donner's MOVER)."""
    mean, count = float(values.mean()), len(values)
    return mean - math.hypot(*(values - low)) / count, mean + math.hypot(*(high - values)) / count


def mean_interval(mean: ArrayLike, variance: ArrayLike, rows: ArrayLike) -> tuple[Floats, Floats]:
    """Student's interval for each mean, from the rows' own variance. NaN below two rows."""
    from scipy.special import stdtrit

    freedom = np.where(np.asarray(rows) > 1, np.asarray(rows) - 1.0, np.nan)
    half = stdtrit(freedom, 0.975) * np.sqrt(np.maximum(variance, 0) / freedom)
    return mean - half, mean + half
