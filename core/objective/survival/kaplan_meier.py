"""Kaplan–Meier curves of many nodes in one pass over the rows, and the log-rank test."""

from typing import NamedTuple

import numpy as np

from ...data.dataset import Dataset
from ...runtime.jit import kernel
from ...types import Floats, Ints
from ..summary import SplitTest
from .follow_up import FollowUp

NOT_REACHED = -1.0
ROUNDING = 1e-9


class Curves(NamedTuple):
    survival: Floats
    greenwood: Floats
    """The variance of the logarithm of `survival`."""
    at_risk: Floats
    """In rows, whatever their weights. These three are nodes × times."""
    median: Floats
    """The first time at which the curve is at or below a half, or `NOT_REACHED`."""
    last: Floats
    """The time of the node's last row. Beyond it, a curve that is above zero is unknown."""
    effective_size: Floats
    """For a curve that falls to zero: the uncensored rows that would tell as much, after Peto."""


def kaplan_meier(rows: FollowUp, leaves: Ints, parent: Ints, times: Floats) -> Curves:
    """Each node's curve at some ascending times. `leaves` are in the order of the `rows`."""
    return Curves(*_walk(parent, leaves, rows.time, rows.event, rows.weight, times))


@kernel
def _walk(
    parent: Ints, leaves: Ints, time: Floats, event: Floats, weight: Floats, times: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """Tied events can be taken one at a time, as their factors and Greenwood's terms telescope."""
    size = len(parent)
    left, rows, greenwood, last = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    level, median, effective = np.ones(size), np.full(size, NOT_REACHED), np.zeros(size)
    kept = np.zeros((3, size, len(times)))
    for row in range(len(time)):
        left[leaves[row]] += weight[row]
        rows[leaves[row]] += 1
    for node in range(size - 1, 0, -1):
        if parent[node] >= 0:
            left[parent[node]] += left[node]
            rows[parent[node]] += rows[node]
    start = counted = passed = 0
    while True:
        now = time[start] if start < len(time) else np.inf
        while counted < len(times) and times[counted] <= now:
            for node in range(size):
                kept[2, node, counted] = rows[node]
            counted += 1
        while passed < len(times) and times[passed] < now:
            for node in range(size):
                kept[0, node, passed], kept[1, node, passed] = level[node], greenwood[node]
            passed += 1
        if start == len(time):
            return kept[0], kept[1], kept[2], median, last, effective
        end = start
        while end < len(time) and time[end] == now:
            end += 1
        for is_event in range(1, -1, -1):  # A row that is censored at a time is still at risk then.
            for row in range(start, end):
                node = leaves[row] if event[row] == is_event else -1
                while node >= 0:
                    after = max(left[node] - weight[row], 0.0) if rows[node] > 1 else 0.0
                    if is_event and after > 0:
                        level[node] *= after / left[node]
                        greenwood[node] += 1 / after - 1 / left[node]
                    elif is_event:
                        effective[node], level[node] = 1 / level[node], 0.0
                    if median[node] < 0 and level[node] <= 0.5 + ROUNDING:
                        median[node] = now
                    left[node], last[node] = after, now
                    rows[node] -= 1
                    node = parent[node]
        start = end


def log_influences(rows: FollowUp, leaves: Ints, size: int, horizon: float) -> Floats:
    """How far each row moves the logarithm of its leaf's curve at the horizon, for each unit of its
    weight. Without weights, their squares add up to Greenwood's variance.
    """
    return _log_influences(leaves, size, rows.time, rows.event, rows.weight, horizon)


@kernel
def _log_influences(
    leaves: Ints, size: int, time: Floats, event: Floats, weight: Floats, horizon: float
) -> Floats:
    left, greenwood, found = np.zeros(size), np.zeros(size), np.zeros(len(time))
    for row in range(len(time)):
        left[leaves[row]] += weight[row]
    start = 0
    while start < len(time):
        end = start
        while end < len(time) and time[end] == time[start]:
            leaf = leaves[end]
            if event[end] and time[end] <= horizon:
                greenwood[leaf] += 1 / (left[leaf] - weight[end]) - 1 / left[leaf]
                left[leaf] -= weight[end]
            end += 1
        for row in range(start, end):
            found[row] = greenwood[leaves[row]]
            if event[row] and time[row] <= horizon:
                found[row] -= 1 / left[leaves[row]]
        for row in range(start, end):
            left[leaves[row]] -= weight[row] * (1 - event[row])
        start = end
    return found


def log_rank_test(data: Dataset, branch: Ints) -> SplitTest | None:
    """Whether the branches' curves differ. Groups or sampling weights get the robust variance."""
    from scipy.special import chdtrc

    rows = FollowUp.of(data)
    arm = np.unique(branch, return_inverse=True)[1][rows.order]
    tie = np.unique(rows.time, return_inverse=True)[1]
    shape = int(tie.max(initial=0)) + 1, int(arm.max(initial=0)) + 1

    def by_time_and_arm(amounts: Floats) -> Floats:
        sums = np.bincount(tie * shape[1] + arm, amounts, shape[0] * shape[1])
        return np.asarray(sums, np.float64).reshape(shape)

    events = by_time_and_arm(rows.weight * rows.event)
    at_risk = by_time_and_arm(rows.weight)[::-1].cumsum(axis=0)[::-1]
    all_events, all_at_risk = events.sum(axis=1), at_risk.sum(axis=1)
    if not all_events.any():
        return None
    shares = at_risk / all_at_risk[:, None]
    excess = events.sum(axis=0) - all_events @ shares
    has_groups = data.n_units < len(data)
    if has_groups or (data.case_weights is not None and data.frequency_weights is None):
        step = (all_events / all_at_risk)[:, None]
        own = np.eye(shape[1])[arm]
        expected = own * step.cumsum(axis=0)[tie] - (step * shares).cumsum(axis=0)[tie]
        residuals = rows.weight[:, None] * (rows.event[:, None] * (own - shares[tie]) - expected)
        by_unit = np.array([np.bincount(data.units[rows.order], one) for one in residuals.T])
        covariance = by_unit @ by_unit.T
    else:
        spread = all_events * (all_at_risk - all_events) / np.maximum(all_at_risk - 1, 1)
        covariance = np.diag(spread @ shares) - (shares.T * spread) @ shares
    variances, axes = np.linalg.eigh(covariance)
    is_informative = variances > ROUNDING * all_events.sum() * data.weight_scale
    if not (freedom := int(is_informative.sum())):
        return None
    statistic = float(((excess @ axes)[is_informative] ** 2 / variances[is_informative]).sum())
    return SplitTest("log-rank test", statistic, freedom, float(chdtrc(freedom, statistic)))
