"""The training rows at a split, along the split's column, for the drawing's caption."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...analysis.splits.node import rows_at
from ...data.dataset import Dataset
from ...data.schema import Column
from ...tree.kernels.routing import branches_taken
from ...tree.model import TreeModel
from ...tree.split import Split
from ...types import Floats, Ints
from ..style import HIGH, LOW, MOST_SERIES, NEUTRAL, class_colour

BINS = 30
MOST_LEVELS = 40
TAIL = 0.01
"""So many of the rows at each end may join the first or the last bar, so as not to stretch it."""

Marks = list[tuple[float, str]]
"""Each is a position, counted in bars from the left, and its label."""


class Distribution(NamedTuple):
    title: str
    series: list[tuple[str, str]]
    """The name and colour of each class or, where there are no classes, of the two sides."""
    bars: list[tuple[str, list[int]]]
    """Each has its name, and its rows of each series."""
    cuts: Marks
    ticks: Marks
    tested: str = ""
    """The split's test, as a sentence."""


class _Bins(NamedTuple):
    of_row: Ints
    names: list[str]
    cuts: Marks
    ticks: Marks


def distribution(model: TreeModel, node: int, train: Dataset) -> Distribution | None:
    """For a split of the tree that was grown on `train`. None for a leaf."""
    tree = model.tree
    if (split := tree.split(node)) is None:
        return None
    column, ids = train.schema.columns[split.column], rows_at(tree, node, train)
    values = train.X[ids, split.column]
    is_known = ~np.isnan(values)
    bins = (_ranges if column.continuous else _levels)(values[is_known], split, column)
    bar, names, cuts, ticks = np.full(len(ids), len(bins.names) + 1), *bins[1:]
    bar[is_known] = bins.of_row
    if not is_known.all() and split.missing == 0:  # They stand on their own side of the cut.
        bar = np.where(is_known, bar + 2, 0)
        names = ["missing", "", *names]
        cuts, ticks = ([(at + 2, text) for at, text in marks] for marks in (cuts, ticks))
        ticks.insert(0, (0.5, "missing"))
        cuts += [(1.5, "")] if split.isolates_missing else []
    elif not is_known.all():
        cuts += [(len(names) + 0.5, "")] if split.isolates_missing else []
        ticks.insert(0, (len(names) + 1.5, "missing"))
        names += ["", "missing"]
    kind, series = _series(model, node, train, ids, branches_taken(split, values))
    rows = np.bincount(bar * len(series) + kind, minlength=len(names) * len(series))
    bars = list(zip(names, rows.reshape(len(names), -1).tolist(), strict=True))
    return Distribution(column.name, series, bars, cuts, ticks)


def _series(
    model: TreeModel, node: int, train: Dataset, ids: Ints, branch: Ints
) -> tuple[Ints, list[tuple[str, str]]]:
    """Each row's series, and the series from the bottom of a bar up."""
    tree, target = model.tree, train.schema.target
    if not target.classes:
        is_higher = tree.rates[list(tree.children(node)), 0] > tree.rates[node, 0]
        return is_higher[branch].astype(np.int64), [("lower branch", LOW), ("higher branch", HIGH)]
    shown = np.argsort(-tree.counts[node], kind="stable")[:MOST_SERIES]
    if target.positive is not None:
        shown = np.array([target.positive, 1 - target.positive])
    place = np.full(len(target.classes), len(shown))
    place[shown] = np.arange(len(shown))
    series = [(model.words.brief.class_name(k), class_colour(target, k)) for k in shown]
    if len(shown) < len(place):
        series.append(("other classes", NEUTRAL))
    return place[train.y[ids].astype(np.intp)], series


def _ranges(values: Floats, split: Split, column: Column) -> _Bins:
    """Bins of one width, with an edge on the first threshold. Whole numbers share them evenly."""
    finite, thresholds = values[np.isfinite(values)], split.thresholds
    finite = finite if len(finite) else np.zeros(1)
    is_coarse = column.whole and np.ptp(finite) < BINS
    ends = np.quantile(finite, [0, 1] if is_coarse else [TAIL, 1 - TAIL], method="nearest")
    low, high = min([*ends, *thresholds]), max([*ends, *thresholds])
    width, origin = (high / BINS - low / BINS) or 1.0, next(iter(thresholds), low)
    if column.whole:
        width, origin = np.ceil(width), np.floor(origin) + 0.5
    below = max(1, int(np.ceil(origin / width - low / width)))
    above = max(len(thresholds), int(np.ceil(high / width - origin / width)))
    edges = origin + width * np.arange(1 - below, above)
    of_row = np.searchsorted(edges, values)
    least, most = np.full(len(edges) + 1, np.inf), np.full(len(edges) + 1, -np.inf)
    np.minimum.at(least, of_row, values)
    np.maximum.at(most, of_row, values)
    spell = column.format_rounded
    names = [
        " to ".join(dict.fromkeys([spell(a), spell(b)])) if a <= b else ""
        for a, b in zip(least, most, strict=True)
    ]
    cuts = [
        (below + (np.floor(cut) + 0.5 if column.whole else cut) / width - origin / width, cut)
        for cut in thresholds
    ]
    ticks = [(at + 0.5, name) for at, name in enumerate(names) if is_coarse and name]
    if not is_coarse and np.isfinite(least[-1] + most[0]):
        ticks = [(0.0, f"≤ {spell(most[0])}"), (len(names), f"≥ {spell(least[-1])}")]
    marks = [(float(at), "" if is_coarse else column.spell(cut)) for at, cut in cuts]
    return _Bins(of_row, names, marks, ticks)


def _levels(values: Floats, split: Split, column: Column) -> _Bins:
    """A bar for each level, branch by branch. Of very many, each branch's rare ones share one."""
    levels, level_of_row, rows = np.unique(values, return_inverse=True, return_counts=True)
    branch = branches_taken(split, levels)
    is_rare = np.argsort(np.argsort(-rows, kind="stable")) >= MOST_LEVELS
    keys = [
        (b, np.inf if rare else at) for b, at, rare in zip(branch, levels, is_rare, strict=True)
    ]
    bars = {key: at for at, key in enumerate(sorted(set(keys)))}
    names = ["others" if level == np.inf else column.spell(level) for _, level in bars]
    cuts = [(float(at), "") for at, (a, b) in enumerate(pairwise(bars), 1) if a[0] != b[0]]
    ticks = [(at + 0.5, name) for at, name in enumerate(names)]
    return _Bins(np.array([bars[key] for key in keys], np.int64)[level_of_row], names, cuts, ticks)
