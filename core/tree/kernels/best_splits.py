"""The best split that the search has found at each node, and the `Splits` that they become."""

from typing import NamedTuple

import numpy as np

from ...runtime.jit import helper, in_place, kernel
from ...types import Floats, Ints
from ..split import ABSENT
from .bins import MISSING, Bins, value_of
from .nodes import Nodes, Rows
from .optional_inputs import OptionalInputs, frequency_of
from .routing import Splits


class BestSplits(NamedTuple):
    """The best split so far at each node. Scores and gains are multiplied by its weight."""

    column: Ints
    score: Floats
    """What columns are ranked by: the gain, less any level penalty, and for gain ratio divided."""
    gain: Floats
    penalty: Floats
    cut: Floats
    missing: Ints
    unseen: Ints
    n_codes: Ints
    routes: Ints
    """Categories: each (code, branch), stored from where the node's rows start."""

    @staticmethod
    def nothing(n_nodes: int, n_rows: int) -> "BestSplits":
        column, missing, unseen, n_codes = np.full((4, n_nodes), -1, np.int64)
        score, gain, penalty, cut = np.full((4, n_nodes), -np.inf)
        routes = np.empty((n_rows, 2), np.uint16)
        return BestSplits(column, score, gain, penalty, cut, missing, unseen, n_codes, routes)


@in_place
def write_splits(
    bins: Bins,
    rows: Rows,
    optional: OptionalInputs,
    nodes: Nodes,
    which: Ints,
    winners: BestSplits,
    midway: bool,
    splits: Splits,
) -> None:
    """Turn what was found at the nodes `which` into their splits."""
    for node in which:
        column, start, end = winners.column[node], nodes.start[node], nodes.end[node]
        splits.n_children[node], splits.missing[node] = 2, winners.missing[node]
        if bins.n_levels[column]:
            splits.unseen[node] = winners.unseen[node]
            for k in range(start, start + winners.n_codes[node]):
                code, branch = np.int64(winners.routes[k, 0]), np.int64(winners.routes[k, 1])
                splits.n_children[node] = max(splits.n_children[node], branch + 1)
                if code != MISSING:
                    splits.table[splits.table_start[node] + code - 1] = branch
            if bins.ordered[column]:
                _join_nearest(splits.table[splits.table_start[node] :][: bins.n_levels[column]])
            continue
        values, cut = bins.values[column], winners.cut[node]
        low, high, n_left, n_right = -np.inf, np.inf, 0.0, 0.0
        for row in range(np.uint64(start), np.uint64(end)):
            value = value_of(values, rows.ids, row)
            below, above = value <= cut, value > cut
            low, high = max(low, value if below else -np.inf), min(high, value if above else np.inf)
            size = frequency_of(optional, rows.ids[row])
            n_left += size if below else 0.0
            n_right += size if above else 0.0
        wanted = low / 2 + high / 2 if midway else cut
        threshold = _short_threshold(wanted, low, high, bins.steps[column])
        splits.threshold[node] = threshold + 0.0 if n_right else np.inf
        if winners.missing[node] < 0:
            splits.missing[node] = n_left <= n_right


@helper
def _join_nearest(branches: Ints) -> None:
    """Send each absent level of a scale with the nearest present one; of two, with the lower."""
    below = -1
    for level in range(len(branches) + 1):
        if level == len(branches) or branches[level] != ABSENT:
            for absent in range(below + 1, level):
                down = level == len(branches) or (below >= 0 and 2 * absent <= below + level)
                branches[absent] = branches[below if down else level]
            below = level


@kernel
def tidy_midpoints(lows: Floats, highs: Floats, steps: Floats) -> Floats:
    """The threshold that the search gives between each pair of a column's neighbouring values."""
    thresholds = np.empty(len(lows))
    for k in range(len(lows)):
        thresholds[k] = _short_threshold(lows[k] / 2 + highs[k] / 2, lows[k], highs[k], steps) + 0.0
    return thresholds


@helper
def _short_threshold(wanted: float, low: float, high: float, steps: Floats) -> float:
    """A threshold near `wanted` that is short to write and parts `low` from `high`."""
    if high == np.inf:
        return low if low > -np.inf else 0.0
    if low == -np.inf:
        return min(high - 1, np.nextafter(high, -np.inf))
    for step in steps:
        whole = np.floor(wanted / step) * step
        if whole >= low:
            return whole
        if whole + step < high:
            return whole + step
    if wanted != 0:
        leading = int(np.floor(np.log10(abs(wanted))))
        for digits in range(6, 16):
            decimals = digits - 1 - leading
            if abs(decimals) > 22:  # Larger powers of ten are not exact floats.
                break
            scale = 10.0 ** abs(decimals)
            if decimals >= 0:
                short = np.rint(wanted * scale) / scale
            else:
                short = np.rint(wanted / scale) * scale
            if abs(short - wanted) <= (high - low) / 10 and low < short < high:
                return short
    return wanted if low <= wanted < high else low
