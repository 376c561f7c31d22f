"""One column at one node: how its values lie, and the splits that a user can try on it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...tree.kernels.bins import bin_table
from ...tree.kernels.found import tidy_threshold
from ...tree.kernels.nodes import Rows
from ...tree.search import Search
from ...tree.split import ABSENT, Split
from ...types import Floats, Ints
from .node import NodeRows
from .parts import Parts

BARS = 40
MOST_THRESHOLDS = 400
MOST_LEVELS = 60
GAPS = -1
"""Stands among a category's levels for its missing values."""

GapsGo = Literal["best", "first", "second", "alone"]


@dataclass(frozen=True, eq=False)
class NumberTrial:
    column: int
    best: Split | None
    thresholds: Floats
    gains: Floats
    edges: Floats
    bars: Floats
    """Bars × classes, in weight. Values beyond the edges count in the end bars."""
    gaps: Ints
    """Rows with no value, by class."""
    parts: Parts

    def split(self, here: NodeRows, threshold: float, gaps_go: GapsGo) -> Split:
        if gaps_go == "alone":
            return Split(self.column, math.inf, missing=1)
        sides = [Split(self.column, threshold, missing=side) for side in (0, 1)]
        if gaps_go != "best":
            return sides[gaps_go == "second"]
        sums, taken = self.parts.branches(here.search, here.rows, sides[0])
        below, above = np.bincount(taken, sums.end - sums.start, 2) - [self.gaps.sum(), 0]
        if not self.gaps.any() or not below or not above:
            return sides[bool(below <= above) != bool(self.gaps.any())]
        return max(reversed(sides), key=lambda side: here.divide(side, self.parts).gain)


@dataclass(frozen=True, eq=False)
class CategoryTrial:
    column: int
    best: Split | None
    """Always of two branches."""
    one_each: Split | None
    levels: Ints
    """Those at the node, with GAPS, that can be moved: the most common ones."""
    n_present: int
    bars: Floats
    """Levels × classes, in weight."""
    parts: Parts

    def first_branch(self, split: Split) -> list[int]:
        """The movable levels in a split's first branch or, if it is multiway, in the best's."""
        split = self.best if self.best and split.n_branches > 2 else split
        branches = (*split.branches, split.missing)
        return [int(level) for level in self.levels if branches[level] == 0]

    def one_each_with(self, companion: int) -> Split:
        """A branch for each level, with the missing values in this level's, or alone for GAPS."""
        assert self.one_each
        branches = self.one_each.branches
        alone = max(branches) + 1
        return replace(self.one_each, missing=alone if companion == GAPS else branches[companion])

    def split(self, here: NodeRows, first: Collection[int]) -> Split:
        """The chosen levels against the others. Any too rare to be listed stay where they are."""
        n_levels = len(here.schema.columns[self.column].levels)
        branches = np.array((*self.best.branches, 0) if self.best else [ABSENT] * (n_levels + 1))
        branches[self.levels] = [level not in first for level in self.levels]
        levels, sums = self.parts.lowest, self.parts.sums
        known = ~np.isnan(levels)
        sizes = np.bincount(branches[levels[known].astype(np.intp)], (sums.end - sums.start)[known])
        unseen = int(sizes.argmax())
        missing = int(branches[GAPS]) if GAPS in self.levels else unseen
        return Split(self.column, 0.0, tuple(branches[:-1].tolist()), missing, unseen)


def trial(here: NodeRows, column: int) -> NumberTrial | CategoryTrial:
    values, described = here.values(column), here.schema.columns[column]
    # Binned afresh, so that a deep node's narrow range still gets a fine curve.
    search = replace(here.search, bins=bin_table(values[:, None], [described]), y=here.rows.y)
    rows = search.rows(weight=here.rows.weight)
    if described.kind == "category":
        return _category(search, rows, values, column)
    best = _best(search, rows, column)
    if best is None:
        search = search.using(min_samples_leaf=1)
        best = _best(search, rows, column)
    distinct = np.unique(values[~np.isnan(values)])
    edges = _edges(distinct, _bulk(values, rows.weight), best)
    gaps = np.isnan(values)
    bar = np.where(gaps, len(edges) - 1, np.searchsorted(edges[1:-1], values))
    # The search's cuts are sparse where rows are, so the bars' edges are tried as well.
    by_bar = replace(search, bins=bin_table(np.where(gaps, np.nan, bar)[:, None], [described]))
    last_bars, bar_gains = by_bar.gain_curve(rows, 0)
    between = last_bars < len(edges) - 2
    cuts, gains = _thinned(*search.gain_curve(rows, 0), distinct)
    cuts = np.append(cuts, edges[1 + last_bars[between].astype(np.intp)])
    lower, first = np.unique(np.searchsorted(distinct, cuts, side="right") - 1, return_index=True)
    inner = lower < len(distinct) - 1
    pairs = zip(distinct[lower[inner]], distinct[lower[inner] + 1], strict=True)
    is_date = described.kind == "date"
    thresholds = np.array([tidy_threshold(a / 2 + b / 2, a, b, is_date) + 0.0 for a, b in pairs])
    stretch = np.where(gaps, len(thresholds) + 1, np.searchsorted(thresholds, values))
    return NumberTrial(
        column,
        best,
        thresholds,
        np.append(gains, bar_gains[between])[first[inner]],
        edges,
        bars=_by_class(search, rows, bar, len(edges))[:-1],
        gaps=np.bincount(_classes(search, rows)[gaps], minlength=search.n_classes),
        parts=Parts.of(search, rows, values, stretch),
    )


def _thinned(cuts: Floats, gains: Floats, distinct: Floats) -> tuple[Floats, Floats]:
    """The best cut in each stretch of the values, so that every notch of a slider tells."""
    below = np.searchsorted(distinct, cuts, side="right")
    order = np.argsort(-gains, kind="stable")
    order = order[below[order] < len(distinct)]
    stretch = below[order] // (1 + len(distinct) // MOST_THRESHOLDS)
    kept = order[np.unique(stretch, return_index=True)[1]]
    return cuts[kept], gains[kept]


def _category(search: Search, rows: Rows, values: Floats, column: int) -> CategoryTrial:
    codes = np.nan_to_num(values, nan=GAPS).astype(np.intp) + 1
    sizes = np.bincount(codes)
    common = np.argsort(-sizes, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(sizes))]
    common = np.array(sorted(common, key=lambda code: (code == 0, code)))
    two_way = (
        search.using(categories="subset") if search.growth.categories == "multiway" else search
    )
    return CategoryTrial(
        column,
        best=_best(two_way, rows, column) or _best(two_way.using(min_samples_leaf=1), rows, column),
        one_each=_best(search.using(categories="multiway", min_samples_leaf=1), rows, column),
        levels=common - 1,
        n_present=int(np.count_nonzero(sizes)),
        bars=_by_class(search, rows, codes, len(sizes))[common],
        parts=Parts.of(search, rows, values, codes),
    )


def _best(search: Search, rows: Rows, column: int) -> Split | None:
    return next((replace(found.split, column=column) for found in search.rank(rows)), None)


def _classes(search: Search, rows: Rows) -> Ints:
    return rows.y.astype(np.intp) if search.n_classes else np.zeros(len(rows.y), np.intp)


def _by_class(search: Search, rows: Rows, bar: Ints, n_bars: int) -> Floats:
    width = search.n_classes or 1
    cells = bar * width + _classes(search, rows)
    return np.bincount(cells, rows.weight, n_bars * width).astype(float).reshape(n_bars, width)


def _bulk(values: Floats, weight: Floats) -> Floats:
    """The range of all but the farthest values. It goes by weight, as the bars do."""
    finite = np.abs(values) < 1e150
    if not finite.any():
        return np.zeros(2)
    return np.quantile(
        values[finite], [0.001, 0.999], weights=weight[finite], method="inverted_cdf"
    )


def _edges(distinct: Floats, bulk: Floats, best: Split | None) -> Floats:
    """Equal bars over the bulk of the values, always including the best threshold."""
    finite = distinct[np.abs(distinct) < 1e150]
    if len(finite) < 2:
        return np.array([-0.5, 0.5]) + finite.sum()
    low, high = bulk if len(finite) >= 1_000 and bulk[0] < bulk[1] else finite[[0, -1]]
    if best and abs(best.threshold) < 1e150:
        low, high = min(low, best.threshold), max(high, best.threshold)
    gap = np.diff(finite).min()
    if high - low < gap * BARS:
        return low + gap * (np.arange(round((high - low) / gap) + 2) - 0.5)
    return np.linspace(low, high, BARS + 1)
