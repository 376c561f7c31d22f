"""Growing a tree, a whole level at a time, so that Python's share of the work stays small."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..runtime.limits import out_of_memory
from ..runtime.threads import checkpoint
from ..types import Bools, Floats, Ints
from .kernels.best_splits import BestSplits
from .kernels.class_counts import ClassCounts
from .kernels.criteria import COUNT, WEIGHT
from .kernels.nodes import Nodes, Rows, compacted, partition, summarise
from .kernels.routing import Splits
from .monotone import children_bounds, clipped
from .search import Level, Search
from .split import Path, Split
from .tree import Stop, Tree, View


class Pin(NamedTuple):
    """What a node must be, whatever the search finds: this split, or with None a leaf."""

    split: Split | None
    by_hand: bool = False


class _Grown(NamedTuple):
    """One level of a tree."""

    views: list[Nodes]
    """Its nodes, as each target sees them."""
    observed: list[Nodes]
    """The same with the rows' own weights alone. Empty if they have none."""
    gaps: Ints
    splits: Splits
    stop: Ints
    pins: dict[int, Pin]


def grow(
    search: Search,
    rows: Rows | None = None,
    pins: Mapping[Path, Pin] = {},
    seed: int = 0,
    most_bytes: float = np.inf,
) -> Tree:
    """An unpruned tree. `rows` are reordered in place.

    A pinned split that would leave a branch empty is dropped, with the pins below it.
    """
    grower = _Grower(search, search.rows() if rows is None else rows, np.random.default_rng(seed))
    levels = []
    for level in grower.levels(pins):
        levels.append(level)
        most_bytes -= sum(array.nbytes for part in (*level.views, level.splits) for array in part)
        if most_bytes < 0:
            raise out_of_memory("Use larger leaves, a depth limit or fewer folds")
    tree = _assemble(levels, search)
    if (most := search.growth.max_leaf_nodes) is None:
        return tree
    order = best_first(tree)
    fits = (1 + np.cumsum(tree.splits.n_children[order] - 1) <= most) | tree.pinned[order]
    return tree.collapse(~np.isin(np.arange(len(tree)), order[fits]), Stop.MAX_LEAVES)


def best_first(tree: Tree) -> Ints:
    """The splits in the order of growing that always takes the one which removes most impurity.

    Pinned splits go first.
    """
    priority = np.where(tree.pinned, -np.inf, -tree.risk_drop).tolist()
    order, waiting = [], [(0.0, 0)]
    while waiting:
        _, node = heapq.heappop(waiting)
        if not tree.is_leaf[node]:
            order.append(node)
            for child in tree.children(node):
                heapq.heappush(waiting, (priority[child], child))
    return np.array(order, np.int64)


@dataclass
class _Grower:
    search: Search
    rows: Rows
    random: np.random.Generator
    priorities: Floats = field(default_factory=lambda: np.empty(0))
    """With a limit on leaves: the least gain on the way to each of the best splits so far."""

    def levels(self, pins: Mapping[Path, Pin]) -> Iterator[_Grown]:
        search, growth = self.search, self.search.growth
        nodes, spare = search.node(self.rows), self.rows.blank()
        least_gain = (growth.min_impurity_decrease - np.finfo(float).eps) * nodes.total[0, WEIGHT]
        least_gain *= search.rules.n_targets
        paths: dict[Path, int] = {(): 0}
        inherited, gaps, depth = np.array([np.inf]), np.array([0]), 0
        counts, n_children = ClassCounts.none(), np.array([1])
        if self._tries_everything and search.sizes is None and not search.targets:
            counts = ClassCounts.above_root(search.bins, self.rows, search.n_classes)
        while True:
            checkpoint()
            views = search.views(self.rows, nodes)
            level = search.level(self.rows, nodes, views)
            stop = self._reasons_to_stop(level.nodes, depth)
            pinned = self._holding(
                {n: pins[path] for path, n in paths.items() if path in pins}, nodes, spare
            )
            stop[list(pinned)] = [
                Stop.BY_HAND if pin.by_hand else Stop.FIXED for pin in pinned.values()
            ]
            wanted = searched = stop == Stop.NOT_A_LEAF
            if pinned:
                wanted = searched | np.isin(
                    np.arange(len(stop)), [n for n in pinned if pinned[n].split]
                )
            counts = counts.descend(search.bins, self.rows, nodes, n_children, wanted)
            parts = self._search(level, np.flatnonzero(searched), counts)
            column, gain = np.full(len(stop), -1), np.zeros(len(stop))
            for found, won in parts:
                column[won], gain[won] = found.column[won], found.gain[won]
            stop[(stop == Stop.NOT_A_LEAF) & (column < 0)] = Stop.NO_SPLIT
            if least_gain > 0:
                stop[(stop == Stop.NOT_A_LEAF) & (gain < least_gain)] = Stop.SMALL_GAIN
            for node, pin in pinned.items():
                if pin.split:
                    stop[node], column[node], gain[node] = Stop.NOT_A_LEAF, pin.split.column, np.inf
            priority = np.minimum(inherited, gain)
            if growth.max_leaf_nodes:
                stop[self._outranked(priority, stop, growth.max_leaf_nodes)] = Stop.MAX_LEAVES

            splits = search.blank_splits(np.where(stop == Stop.NOT_A_LEAF, column, -1))
            for found, won in parts:
                search.write(level, won[stop[won] == Stop.NOT_A_LEAF], found, splits)
            for node, pin in pinned.items():
                if pin.split:
                    splits.put(node, pin.split)
            yield _Grown(views, self._observed(nodes, views), gaps, splits, stop, pinned)
            if not splits.n_children.any():
                return

            first_child = splits.linked().first_child - 1
            paths = {
                (*path, branch): int(first_child[node]) + branch
                for path, node in paths.items()
                if node in pinned
                for branch in range(splits.n_children[node])
            }
            gaps, bounds = np.zeros(splits.n_children.sum(), np.int64), nodes.bounds
            start, end = partition(search.bins.values, self.rows, nodes, splits, spare, gaps)
            self.rows, spare = spare, self.rows
            nodes = summarise(self.rows, start, end, search.criterion.code, search.n_classes)
            if search.directions is not None:
                nodes.bounds[:] = children_bounds(search.directions, bounds, splits, nodes)
            n_children = splits.n_children
            inherited, depth = np.repeat(priority, n_children), depth + 1

    def _observed(self, nodes: Nodes, views: list[Nodes]) -> list[Nodes]:
        search = self.search
        if search.weights is None:
            return []
        if not self._has_class_weights:
            return views
        rows, nodes = compacted(self.rows, nodes)
        rows = rows._replace(weight=search.weights[rows.ids])
        nodes = summarise(rows, nodes.start, nodes.end, search.criterion.code, search.n_classes)
        return search.views(rows, nodes)

    @cached_property
    def _has_class_weights(self) -> bool:
        """First asked at the root, where all the rows are still in place."""
        own = self.search.weights
        return own is None or not np.array_equal(self.rows.weight, own[self.rows.ids])

    @property
    def _tries_everything(self) -> bool:
        drawn = self.search.growth.max_features or np.inf
        return drawn >= len(self.search.bins.values) and not self.search.rules.random

    def _reasons_to_stop(self, nodes: Nodes, depth: int) -> Ints:
        growth = self.search.growth
        stop = np.zeros(len(nodes.start), np.int64)
        fewest = max(growth.min_samples_split, 2 * self.search.rules.min_leaf)
        stop[nodes.total[:, COUNT] < fewest] = Stop.TOO_FEW_ROWS
        if growth.max_depth is not None and depth >= growth.max_depth:
            stop[:] = Stop.MAX_DEPTH
        stop[nodes.impurity <= 0] = Stop.PURE
        return stop

    def _holding(self, pins: dict[int, Pin], nodes: Nodes, spare: Rows) -> dict[int, Pin]:
        """The pins of a level that leave no branch empty."""
        if not pins:
            return pins
        splits = Splits.of([pins[n].split if n in pins else None for n in range(len(nodes.start))])
        start, end = partition(self.search.bins.values, self.rows, nodes, splits, spare)
        broken = set(np.repeat(np.arange(len(nodes.start)), splits.n_children)[start == end])
        return {node: pin for node, pin in pins.items() if node not in broken}

    def _search(
        self, level: Level, which: Ints, counts: ClassCounts
    ) -> list[tuple[BestSplits, Ints]]:
        search, n_columns = self.search, len(self.search.bins.values)
        if self._tries_everything:
            return search.best(level, which, counts=counts) if len(which) else []
        drawn = min(n_columns, search.growth.max_features or n_columns)
        # As in scikit-learn, more columns are drawn at a node until one of them can split it.
        turn = self.random.permuted(np.tile(np.arange(n_columns), (len(which), 1)), axis=1)
        parts: list[tuple[BestSplits, Ints]] = []
        while len(which) and drawn <= n_columns:
            low = drawn - 1 if parts else 0
            draws = np.where((low <= turn) & (turn < drawn), self.random.random(turn.shape), np.nan)
            parts += (new := search.best(level, which, draws))
            unsplit = ~np.isin(which, np.concatenate([won for _, won in new]))
            which, turn, drawn = which[unsplit], turn[unsplit], drawn + 1
        return parts

    def _outranked(self, priority: Floats, stop: Ints, most_leaves: int) -> Bools:
        """Best-first growth takes splits by their priority, so it would never reach these."""
        splitting = stop == Stop.NOT_A_LEAF
        known = np.sort(np.append(self.priorities, priority[splitting]))
        self.priorities = known[-(most_leaves - 1) :]
        if len(known) < most_leaves:
            return np.zeros_like(splitting)
        return splitting & (priority < self.priorities[0])


def _assemble(levels: list[_Grown], search: Search) -> Tree:
    each = _stacked([level.views for level in levels])
    observed = _stacked([level.observed for level in levels])
    rates = [observed[k].value if observed else None for k in range(len(each))]
    views = [View(n.counts, n.value, n.impurity, own) for n, own in zip(each, rates, strict=True)]
    nodes = each[0]
    splits = Splits.join([level.splits for level in levels])
    by_hand, pinned = np.zeros((2, len(nodes.start)), np.bool_)
    first = 0
    for level in levels:
        for node, pin in level.pins.items():
            pinned[first + node] = pin.split is not None
            by_hand[first + node] = pin.split is not None and pin.by_hand
        first += len(level.stop)
    tree = Tree(
        criterion=search.criterion.impurity.name,
        splits=splits,
        parent=np.append(-1, np.repeat(np.arange(first), splits.n_children)),
        rows=nodes.end - nodes.start,
        weight=nodes.total[:, WEIGHT].copy(),
        stop=np.concatenate([level.stop for level in levels]),
        by_hand=by_hand,
        pinned=pinned,
        gaps=np.concatenate([level.gaps for level in levels]),
        row_weight=observed[0].total[:, WEIGHT].copy() if observed else None,
        **views[search.targets.in_view if search.targets else 0]._asdict(),
    )
    if search.targets:
        return replace(
            tree, views=tuple(views), importance=tuple(search.targets.importance.tolist())
        )
    if search.directions is None:
        return tree
    value = clipped(tree.value, nodes.bounds)
    return replace(
        tree, value=value, observed=tree.rates, bounds=nodes.bounds, unbounded=tree.value
    )


def _stacked(levels: list[list[Nodes]]) -> list[Nodes]:
    """For each target, its nodes of all the levels."""
    return [
        Nodes._make(map(np.concatenate, zip(*own, strict=True)))
        for own in zip(*levels, strict=True)
    ]
