"""Thresholds that people can remember, at the price of a few rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import DAY, Column
from ...tree.kernels.routing import branches_taken
from ...tree.split import Split
from ...tree.tree import Tree
from ...types import Floats
from ...wording import significant
from .node import rows_at

MAX_SHARE_OF_NODE, MAX_SHARE_OF_SMALLER_SIDE = 0.05, 0.2
"""The most rows that rounding may send the other way, as shares of each."""


def round_threshold(column: Column, values: Floats, threshold: float) -> float:
    """The roundest threshold that few of the values cross, which may be the same one."""
    values = values[~np.isnan(values)]
    below = np.count_nonzero(values <= threshold)
    most = min(
        MAX_SHARE_OF_NODE * len(values), MAX_SHARE_OF_SMALLER_SIDE * min(below, len(values) - below)
    )
    finite = values[np.isfinite(values)]
    if not abs(threshold) < 1e15 or not 0 < below < len(values) or not len(finite):
        return float(threshold)
    for pair in _neighbours(column, float(threshold), float(np.abs(finite).max())):
        crossed, _, rounded = min(
            (abs(np.count_nonzero(values <= cut) - below), abs(cut - threshold), cut)
            for cut in pair
        )
        if crossed <= most:
            # “Up to 15” is what 15.5 already reads as.
            unit = 1 if column.whole else DAY if column.kind == "date" and not column.timed else 0
            return float(threshold if unit and rounded // unit == threshold // unit else rounded)
    return float(threshold)


def round_thresholds(column: Column, values: Floats, cuts: Sequence[float]) -> tuple[float, ...]:
    """Each of some ascending thresholds, rounded on the values of the two bands that it parts."""
    ends = [-math.inf, *cuts, math.inf]
    for at in range(1, len(ends) - 1):
        low, high = ends[at - 1], ends[at + 1]
        near = values[((values > low) | (at == 1)) & (values <= high)]
        ends[at] = round_threshold(column, near, ends[at])
    return tuple(ends[1:-1])


def rounded_splits(tree: Tree, top: int, train: Dataset, alone: bool) -> dict[int, Split]:
    """The splits that rounding changes, by node: at `top` and, unless it is `alone`, below it.

    Each is rounded on the rows that reach it once those above it are. Of several, those that
    were set by hand stay.
    """
    changed, waiting = {}, [(top, rows_at(tree, top, train))]
    for node, rows in waiting:
        if not (split := tree.split(node)):
            continue
        column, values = train.schema.columns[split.column], train.X[rows, split.column]
        if column.continuous and (alone or not tree.by_hand[node]):
            cuts = round_thresholds(column, values, split.thresholds)
            if cuts != split.thresholds:
                split = changed[node] = Split.into_bands(split.column, cuts, split.missing)
        if not alone:
            taken = branches_taken(split, values)
            waiting += [(child, rows[taken == at]) for at, child in enumerate(tree.children(node))]
    return changed


def _neighbours(column: Column, threshold: float, reach: float) -> Iterator[tuple[float, ...]]:
    """The round values on each side of a threshold, the roundest first."""
    if column.kind == "date":
        for unit in ("Y", "M"):
            starts = np.datetime64(int(threshold), "s").astype(f"M8[{unit}]") + np.arange(2)
            yield tuple((starts.astype("M8[s]").astype(float) - DAY * (not column.timed)).tolist())
    top = math.floor(math.log10(min(reach, 1e15) or 1.0))
    tens = (size * 10.0**power for power in range(top, top - 15, -1) for size in (1, 0.5))
    for step in column.steps or tens:
        low = math.floor(threshold / step)
        yield tuple(significant(times * step, 15) for times in (low, low + 1))
