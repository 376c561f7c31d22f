"""One column at one node: how its values lie, and the splits that a user can try on it."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from ...data.schema import Column
from ...errors import UserError
from ...reading.scoring import parse_value
from ...tree.kernels.best_splits import tidy_midpoints
from ...tree.kernels.nodes import Rows
from ...tree.search import Search
from ...tree.split import ABSENT, Split
from ...tree.splitters import rank_splits
from ...tree.splitters.cart import Cart
from ...types import LARGEST_AXIS, Floats, Ints
from .binning import best_bins
from .node import Division, NodeRows, Sums, class_codes, weighted_means

BARS = 40
MAX_THRESHOLDS = 400
MAX_LEVELS = 60
MAX_BRANCHES = 30
LEAST_BRANCH = 0.01
"""Of a node's rows: the fewest in one of its best bands or groups."""
MISSING_LEVEL = -1
"""Stands among a category's levels for its missing values."""

MissingGoes = Literal["best", "first", "last", "apart", "alone"] | int
"""`apart` is a branch beside the bands. `alone` is against all rows that have a value. A number is
a middle band's position."""


@dataclass(frozen=True, eq=False)
class NumberTrial:
    """Of a column that is cut at a threshold. A scale's is the last level of the first branch."""

    column: int
    described: Column
    best: Split | None
    thresholds: Floats
    gains: Floats
    edges: Floats
    bars: Floats
    """Bars × classes, in weight. Values beyond the edges count in the end bars."""
    bar_means: Floats
    """The response's weighted mean in each bar, with NaN in an empty one."""
    missing_rows: Ints
    """Rows with no value, by class."""
    sums: Sums

    def thresholds_of(self, split: Split) -> list[float]:
        """Where a split cuts or, if it has no such places, where the gain is largest."""
        steps = [(level, branch) for level, branch in enumerate(split.branches) if branch != ABSENT]
        ends = [float(low[0]) for low, high in pairwise(steps) if low[1] != high[1]]
        if cuts := [*split.thresholds] or (ends if len(ends) < split.n_branches else []):
            return cuts
        return [float(self.thresholds[self.gains.argmax()]) if len(self.gains) else 0.0]

    def missing_goes_in(self, split: Split) -> MissingGoes:
        if not self.missing_rows.any() or (split == self.best and not split.isolates_missing):
            return "best"
        if split.isolates_missing:
            return "alone" if split.n_branches == 2 else "apart"
        ends: dict[int, MissingGoes] = {0: "first", split.n_branches - 1: "last"}
        return ends.get(split.missing, split.missing)

    def spell(self, thresholds: Sequence[float]) -> str:
        return "; ".join(map(self.described.spell, thresholds))

    def parse(self, text: str) -> list[float]:
        """Thresholds as they were typed, in the column's own form, ascending."""
        if self.described.levels:
            parts = [text] if text.strip() in self.described.levels else text.split(";")
        else:
            parts = re.split(";|, " if self.described.kind == "number" else ";", text)
        values = {parse_value(self.described, part.strip()) for part in parts if part.strip()}
        if not values or not all(map(math.isfinite, values)):
            example = self.spell(self.thresholds[len(self.thresholds) // 2 :][:1].tolist() or [0])
            raise UserError(f"Type a threshold, such as {example}.")
        if len(values) >= MAX_BRANCHES:
            raise UserError(
                f"Type at most {MAX_BRANCHES - 1} thresholds, for {MAX_BRANCHES} bands."
            )
        return sorted(values)

    def cut(self, here: NodeRows, thresholds: Sequence[float], missing_goes: MissingGoes) -> Split:
        ways = self._ways(thresholds, missing_goes)
        return max(ways, key=lambda way: _preference(way, here.divide(way, self.sums)))

    def sweep(self, here: NodeRows, missing_goes: MissingGoes) -> list[Division]:
        """What `cut` divides the node into, at each of `thresholds`."""
        ways = [self._ways([threshold], missing_goes) for threshold in self.thresholds.tolist()]
        every = list(chain.from_iterable(ways))
        divided = dict(zip(every, here.divide_each(every, self.sums), strict=True))
        return [divided[max(own, key=lambda way: _preference(way, divided[way]))] for own in ways]

    def _ways(self, thresholds: Sequence[float], missing_goes: MissingGoes) -> list[Split]:
        """The cut with each allowed branch for missing values. The first wins a tie."""
        if missing_goes == "alone":
            return [self._cut([math.inf], 1)]
        if missing_goes == "apart":
            return [self._cut(thresholds, len(thresholds) + 1)]
        ways = [self._cut(thresholds, branch) for branch in range(len(thresholds) + 1)]
        if isinstance(missing_goes, int):
            return [ways[min(missing_goes, len(thresholds))]]
        if missing_goes != "best":
            return [ways[0 if missing_goes == "first" else -1]]
        return ways if self.described.levels else ways[::-1]

    def _cut(self, thresholds: Sequence[float], missing: int) -> Split:
        if not self.described.levels:
            return Split.into_bands(self.column, thresholds, missing)
        branches = np.searchsorted(thresholds, np.arange(len(self.described.levels)))
        known = ~np.isnan(self.sums.lowest)
        taken = np.searchsorted(thresholds, self.sums.lowest[known])
        largest = int(np.bincount(taken, self.sums.sizes[known], 1).argmax())
        return Split(self.column, 0.0, tuple(branches.tolist()), missing, largest)


def _preference(cut: Split, division: Division) -> tuple[int, float, int]:
    """A sort key. If gains tie, missing values go with the most rows, as they do in growth."""
    if division.empty:
        return 0, 0.0, 0
    return 1, division.joint_gain, division.children[cut.missing].rows


@dataclass(frozen=True, eq=False)
class CategoryTrial:
    column: int
    best: Split | None
    """Always of two branches."""
    one_each: Split | None
    levels: Ints
    """Those at the node, with MISSING_LEVEL, that can be moved: the most common ones."""
    n_present: int
    bars: Floats
    """Levels × classes, in weight."""
    sums: Sums

    def groups(self, split: Split) -> list[list[int]]:
        """The movable levels in each of a split's branches but the last."""
        branches = (*split.branches, split.missing)
        return [
            [level for level in self.levels.tolist() if branches[level] == branch]
            for branch in range(split.n_branches - 1)
        ]

    def one_each_with(self, companion: int) -> Split:
        """A branch for each level. Missing values join `companion`, unless it is MISSING_LEVEL."""
        assert self.one_each
        branches = self.one_each.branches
        alone = max(branches) + 1
        return replace(
            self.one_each, missing=alone if companion == MISSING_LEVEL else branches[companion]
        )

    def regrouped(self, split: Split, groups: Sequence[Collection[int]]) -> Split:
        """A branch for each group, and a last one for the other movable levels.

        Any too rare to be listed stay where the split has them.
        """
        branches = np.array((*split.branches, 0)).clip(max=len(groups))
        branches[self.levels] = len(groups)
        for branch, group in enumerate(groups):
            branches[list(group)] = branch
        levels = self.sums.lowest
        known = ~np.isnan(levels)
        sizes = np.bincount(branches[levels[known].astype(np.intp)], self.sums.sizes[known])
        unseen = int(sizes.argmax())
        missing = int(branches[MISSING_LEVEL]) if MISSING_LEVEL in self.levels else unseen
        return Split(self.column, 0.0, tuple(branches[:-1].tolist()), missing, unseen)


def best_branches(here: NodeRows, column: int, n_bins: int | None) -> Split:
    """A node's best bands or groups: `n_bins` of them, or as many as differ, and at least two.

    Missing values have a further branch.
    """
    train = here.train
    alone = replace(
        train,
        schema=train.schema.with_columns(train.schema.columns[column]),
        X=train.X[:, [column]],
    )
    data = alone.take(here.rows.ids.astype(np.intp))
    split = best_bins(data, 0, n_bins, least_share=LEAST_BRANCH)
    is_one_bin = not split.thresholds and max(split.branches, default=0) < 1
    return replace(
        best_bins(data, 0, 2, least_share=LEAST_BRANCH) if is_one_bin else split, column=column
    )


def trial(here: NodeRows, column: int) -> NumberTrial | CategoryTrial:
    """All that is needed to try splits of a node on the column at that position."""
    values, described = here.values(column), here.schema.columns[column]
    if not described.continuous and not described.ordered:
        return _category(here, values, column)
    line = described if described.continuous else Column(name=described.name, kind="number")
    search, rows = _search(here, column, line, values)
    best = _best(search, rows, column)
    if best is None:
        search = search.using(min_samples_leaf=1)
        best = _best(search, rows, column)
    distinct = np.unique(values[~np.isnan(values)])
    edges = _edges(distinct, _bulk(values, rows.weight), best)
    if described.ordered:
        edges = np.arange(len(described.levels) + 1, dtype=np.float64) - 0.5
    is_missing = np.isnan(values)
    bar = np.where(is_missing, len(edges) - 1, np.searchsorted(edges[1:-1], values))
    # The search's cuts are sparse where rows are, so the bars' edges are tried as well.
    by_bar, _ = _search(here, column, line, np.where(is_missing, np.nan, bar))
    by_bar = replace(by_bar, growth=search.growth)
    last_bars, bar_gains = Cart(by_bar).gain_curve(rows, 0)
    between = last_bars < len(edges) - 2
    cuts, gains = _thinned(*Cart(search).gain_curve(rows, 0), distinct)
    cuts = np.append(cuts, edges[1 + last_bars[between].astype(np.intp)])
    lower, first = np.unique(np.searchsorted(distinct, cuts, side="right") - 1, return_index=True)
    inner = lower < len(distinct) - 1
    thresholds = distinct[lower[inner]]
    if described.continuous:
        steps = np.array(described.steps, np.float64)
        thresholds = tidy_midpoints(thresholds, distinct[lower[inner] + 1], steps) + 0.0
    elif best:
        scale, _ = _search(here, column, described, values)
        best = _best(
            replace(scale, growth=search.growth.replace(categories="subset")), rows, column
        )
    stretch = np.where(is_missing, len(thresholds) + 1, np.searchsorted(thresholds, values))
    return NumberTrial(
        column,
        described,
        best,
        thresholds,
        np.append(gains, bar_gains[between])[first[inner]],
        edges,
        bars=_by_class(search, rows, bar, len(edges))[:-1],
        bar_means=weighted_means(bar, rows.y, rows.weight, len(edges))[:-1],
        missing_rows=np.bincount(
            class_codes(rows.y, search.n_classes)[is_missing], minlength=search.n_classes
        ),
        sums=here.sums(values, stretch),
    )


def _search(here: NodeRows, column: int, described: Column, values: Floats) -> tuple[Search, Rows]:
    """Binned afresh, so that a deep node's narrow range still gets a fine curve.

    It is CART's whatever grew the tree, and has the cuts that would break a monotone effect,
    since a user may make any of them.
    """
    search = replace(
        here.search.of_column(here.rows, column, described, values), directions=None, method="cart"
    )
    return search, search.rows(weight=here.rows.weight)


def _thinned(cuts: Floats, gains: Floats, distinct: Floats) -> tuple[Floats, Floats]:
    """The best cut in each stretch of the values, so that a slider has few stops."""
    below = np.searchsorted(distinct, cuts, side="right")
    order = np.argsort(-gains, kind="stable")
    order = order[below[order] < len(distinct)]
    stretch = below[order] // (1 + len(distinct) // MAX_THRESHOLDS)
    kept = order[np.unique(stretch, return_index=True)[1]]
    return cuts[kept], gains[kept]


def _category(here: NodeRows, values: Floats, column: int) -> CategoryTrial:
    search, rows = _search(here, column, here.schema.columns[column], values)
    codes = np.nan_to_num(values, nan=MISSING_LEVEL).astype(np.intp) + 1
    sizes = np.bincount(codes)
    common = np.argsort(-sizes, kind="stable")[: min(MAX_LEVELS, np.count_nonzero(sizes))]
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
        sums=here.sums(values, codes),
    )


def _best(search: Search, rows: Rows, column: int) -> Split | None:
    return next((replace(found.split, column=column) for found in rank_splits(search, rows)), None)


def _by_class(search: Search, rows: Rows, bar: Ints, n_bars: int) -> Floats:
    width = search.n_classes or 1
    cells = bar * width + class_codes(rows.y, search.n_classes)
    return np.bincount(cells, rows.weight, n_bars * width).astype(float).reshape(n_bars, width)


def _bulk(values: Floats, weight: Floats) -> Floats:
    """The range of all but the farthest values. It goes by weight, as the bars do."""
    finite = np.abs(values) < LARGEST_AXIS
    if not finite.any():
        return np.zeros(2)
    return np.quantile(
        values[finite], [0.001, 0.999], weights=weight[finite], method="inverted_cdf"
    )


def _edges(distinct: Floats, bulk: Floats, best: Split | None) -> Floats:
    """Equal bars over the bulk of the values, always including the best threshold."""
    finite = distinct[np.abs(distinct) < LARGEST_AXIS]
    if len(finite) < 2:
        return np.array([-0.5, 0.5]) + finite.sum()
    low, high = bulk if len(finite) >= 1_000 and bulk[0] < bulk[1] else finite[[0, -1]]
    if best and abs(best.threshold) < LARGEST_AXIS:
        low, high = min(low, best.threshold), max(high, best.threshold)
    step = np.diff(finite).min()
    if high - low < step * BARS:
        return low + step * (np.arange(round((high - low) / step) + 2) - 0.5)
    return np.linspace(low, high, BARS + 1)
