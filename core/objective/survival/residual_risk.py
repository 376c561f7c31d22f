"""The risk of rows that have already lasted a while: 1 - S(time + horizon) / S(time)."""

from typing import NamedTuple

import numpy as np

from ...types import Floats, Ints
from ..summary import LeafSums
from .details import CURVE, VARIANCE
from .follow_up import Baseline

FEWEST_AT_RISK = 10
"""A period is used only if so many rows were watched to its end, as a curve's tail is noise."""
ROUNDING = 1e-9


class ResidualRisks(NamedTuple):
    risks: Floats
    """By row."""
    sums: LeafSums
    """By leaf: the mean of those risks, with its variance."""
    moved_back: int
    """How many rows have outlasted their curve, and take its latest period."""


def residual_risks(sums: LeafSums, leaf: Ints, lasted: Floats, baseline: Baseline) -> ResidualRisks:
    """From the curves in `sums`, for rows in those leaves. A missing time counts as zero."""
    times = baseline.times
    # Periods × steps: how much of each step of a curve lies in the period from each of its times.
    inside = np.triu(np.clip((times[:, None] + baseline.horizon - times[:-1]) / times[1], 0, 1))
    wanted = np.maximum(np.searchsorted(times, np.nan_to_num(lasted), "right") - 1, 0)
    rates, variances = list(sums.rate), list(sums.variance)
    risks, start = np.array(rates)[leaf], np.zeros_like(wanted)
    for at, details in enumerate(sums.details or ()):
        if len(details) == CURVE:  # A small leaf of a large tree keeps no curve.
            continue
        survival, greenwood, at_risk = np.reshape(details[CURVE:], (3, -1))
        known = int(np.count_nonzero((at_risk >= FEWEST_AT_RISK) & (survival > 0)))
        latest_start = times[max(known - 1, 0)] * (1 + ROUNDING) - baseline.horizon
        rows = np.flatnonzero(leaf == at)
        start[rows] = np.minimum(wanted[rows], np.count_nonzero(times[1:] <= latest_start))
        if not start[rows].any():
            continue
        periods = inside[:, : known - 1]
        lasts = np.exp(periods @ np.diff(np.log(survival[:known])))
        lasts[0] = 1 - sums.rate[at]
        risks[rows] = 1 - lasts[start[rows]]
        # The delta method. A curve's steps are independent, but the rows' periods share them.
        slopes = (np.bincount(start[rows], minlength=len(times)) / len(rows) * lasts) @ periods
        design_effect = sums.variance[at] / details[VARIANCE] if details[VARIANCE] else 1.0
        variance = slopes**2 @ np.diff(greenwood[:known]) * sums.weight_scale * design_effect
        rates[at], variances[at] = float(risks[rows].mean()), float(variance)
    moved_back = int(np.count_nonzero(start < wanted))
    return ResidualRisks(risks, sums.replace(rate=rates, variance=variances), moved_back)
