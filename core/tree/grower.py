"""Growing a tree, a whole level at a time, so that Python's share of the work stays small."""

import heapq
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from ..runtime.limits import out_of_memory
from ..runtime.threads import checkpoint
from ..types import Bools, Floats, Ints
from .early_stopping import EarlyStopping
from .kernels.criteria import COUNT, WEIGHT
from .kernels.nodes import Nodes, Rows, compacted, partition, summarise
from .kernels.routing import Splits
from .monotone import Bounds, children_bounds, within_bounds
from .search import Frontier, Search
from .split import Path, Split
from .splitters import splitter_for
from .splitters.base import Splitter
from .tree import Stop, Tree, View


class FixedNode(NamedTuple):
    """What a node must be, whatever the search finds: this split, or with None a leaf."""

    split: Split | None
    by_hand: bool = False


class _Level(NamedTuple):
    """One level of a growing tree."""

    views: list[Nodes]
    """Its nodes, as each target sees them."""
    observed: list[Nodes]
    """The same with the rows' own weights alone. Empty if they have none."""
    n_missing: Ints
    splits: Splits
    stop: Ints
    fixed: dict[int, FixedNode]


def grow(
    search: Search,
    rows: Rows | None = None,
    fixed: Mapping[Path, FixedNode] = {},
    seed: int = 0,
    most_bytes: float = np.inf,
) -> Tree:
    """An unpruned tree of some `rows`, by default all, which are reordered in place.

    `fixed` has the nodes that the splitter may not choose. One whose split would leave a branch
    empty is dropped, with those below it. A tree of over `most_bytes` is a UserError.
    """
    rows = search.rows() if rows is None else rows
    own_rows = deepcopy(rows) if search.stops_early else rows
    grower = _Grower(search, own_rows, splitter_for(search, seed))
    levels, n_bytes = [], 0
    for level in grower.levels(fixed):
        levels.append(level)
        n_bytes += sum(array.nbytes for part in (*level.views, level.splits) for array in part)
        if n_bytes > most_bytes:
            raise out_of_memory("Use larger leaves, a depth limit or fewer folds")
    tree = _assemble(levels, search)
    if stopping := grower.early_stopping:
        if stopping.misses_much():
            return grow(replace(search, stops_early=False), rows, fixed, seed, most_bytes)
        tree = tree.collapse(stopping.probes, Stop.CHANCE)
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
    splitter: Splitter
    priorities: Floats = field(default_factory=lambda: np.empty(0))
    """With a limit on leaves: the least gain on the way to each of the best splits so far."""
    early_stopping: EarlyStopping | None = None

    def levels(self, fixed: Mapping[Path, FixedNode]) -> Iterator[_Level]:
        search = self.search
        nodes, spare = search.node(self.rows), self.rows.blank()
        least_gain = search.growth.min_impurity_decrease - np.finfo(float).eps
        least_gain = least_gain * nodes.total[0, WEIGHT] * search.n_targets
        paths: dict[Path, int] = {(): 0}
        inherited, n_missing, n_siblings = np.array([np.inf]), np.array([0]), np.array([1])
        directions = search.directions
        bounds = None if directions is None else Bounds(directions, search.growth, search.bounds)
        for depth in count():
            checkpoint()
            views = search.views(self.rows, nodes)
            frontier = search.frontier(self.rows, views, n_siblings)
            fixed_here = self._applicable(
                {node: fixed[path] for path, node in paths.items() if path in fixed}, nodes, spare
            )
            stop = self._reasons_to_stop(frontier.nodes, depth)
            splits, priority = self._split(frontier, stop, fixed_here, inherited, least_gain)
            yield _Level(views, self._observed(nodes, views), n_missing, splits, stop, fixed_here)
            if not splits.n_children.any():
                return

            first_child = splits.linked().first_child - 1
            paths = {
                (*path, branch): int(first_child[node]) + branch
                for path, node in paths.items()
                if node in fixed_here
                for branch in range(splits.n_children[node])
            }
            n_missing = np.zeros(splits.n_children.sum(), np.int64)
            start, end = partition(search.bins.values, self.rows, nodes, splits, spare, n_missing)
            self.rows, spare = spare, self.rows
            nodes = summarise(self.rows, start, end, search.criterion.code, search.n_classes)
            if bounds:
                nodes.bounds[:] = children_bounds(bounds, splits, nodes)
            n_siblings = splits.n_children
            if self.early_stopping:
                self.early_stopping.descend(n_siblings)
            inherited = np.repeat(priority, n_siblings)

    def _split(
        self,
        frontier: Frontier,
        stop: Ints,
        fixed_here: dict[int, FixedNode],
        inherited: Floats,
        least_gain: float,
    ) -> tuple[Splits, Floats]:
        """A level's splits, and each node's priority: the least gain on the way down to its split.

        `stop` gets the reason of each further node that stays a leaf.
        """
        for node, own in fixed_here.items():
            stop[node] = Stop.BY_HAND if own.by_hand else Stop.FIXED
        searched = stop == Stop.NOT_A_LEAF
        column, gain, write, most, test = self.splitter.choose(frontier, np.flatnonzero(searched))
        if least_gain > 0:
            stop[searched & (gain < least_gain)] = Stop.SMALL_GAIN
        stop[searched & (column < 0)] = Stop.NO_SPLIT
        if test:
            self.early_stopping = self.early_stopping or EarlyStopping(frontier.nodes)
            is_split = stop == Stop.NOT_A_LEAF
            stop[self.early_stopping.stops(frontier.nodes, is_split, test)] = Stop.CHANCE
        given = {node: own.split for node, own in fixed_here.items() if own.split}
        for node, split in given.items():
            stop[node], column[node], gain[node] = Stop.NOT_A_LEAF, split.column, np.inf
        priority = np.minimum(inherited, gain)
        if most_leaves := self.search.growth.max_leaf_nodes:
            stop[self._outranked(priority, stop, most_leaves)] = Stop.MAX_LEAVES

        most = max([most, *(len(split.thresholds) for split in given.values())])
        splits = self.search.blank_splits(np.where(stop == Stop.NOT_A_LEAF, column, -1), most)
        write(np.flatnonzero(searched & (stop == Stop.NOT_A_LEAF)), splits)
        for node, split in given.items():
            splits.put(node, split)
        return splits, priority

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

    def _reasons_to_stop(self, nodes: Nodes, depth: int) -> Ints:
        growth = self.search.growth
        stop = np.zeros(len(nodes.start), np.int64)
        fewest = max(growth.min_samples_split, 2 * self.search.min_leaf)
        stop[nodes.total[:, COUNT] < fewest] = Stop.TOO_FEW_ROWS
        if growth.max_depth is not None and depth >= growth.max_depth:
            stop[:] = Stop.MAX_DEPTH
        stop[nodes.impurity <= 0] = Stop.PURE
        return stop

    def _applicable(
        self, fixed: dict[int, FixedNode], nodes: Nodes, spare: Rows
    ) -> dict[int, FixedNode]:
        """The fixed nodes of a level that leave no branch empty."""
        if not fixed:
            return fixed
        splits = Splits.of(
            [fixed[n].split if n in fixed else None for n in range(len(nodes.start))]
        )
        start, end = partition(self.search.bins.values, self.rows, nodes, splits, spare)
        broken = set(np.repeat(np.arange(len(nodes.start)), splits.n_children)[start == end])
        return {node: own for node, own in fixed.items() if node not in broken}

    def _outranked(self, priority: Floats, stop: Ints, most_leaves: int) -> Bools:
        """Best-first growth takes splits by their priority, so it would never reach these."""
        splitting = stop == Stop.NOT_A_LEAF
        known = np.sort(np.append(self.priorities, priority[splitting]))
        self.priorities = known[-(most_leaves - 1) :]
        if len(known) < most_leaves:
            return np.zeros_like(splitting)
        return splitting & (priority < self.priorities[0])


def _assemble(levels: list[_Level], search: Search) -> Tree:
    each = _stacked([level.views for level in levels])
    observed = _stacked([level.observed for level in levels])
    views = [
        View(own.counts, own.value, own.impurity, observed[target].value if observed else None)
        for target, own in enumerate(each)
    ]
    nodes = each[0]
    splits = Splits.join([level.splits for level in levels])
    by_hand, pinned = np.zeros((2, len(nodes.start)), np.bool_)
    first = 0
    for level in levels:
        for node, own in level.fixed.items():
            pinned[first + node] = own.split is not None
            by_hand[first + node] = own.split is not None and own.by_hand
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
        n_missing=np.concatenate([level.n_missing for level in levels]),
        row_weight=observed[0].total[:, WEIGHT].copy() if observed else None,
        has_case_weights=search.has_case_weights,
        bounds=None if search.directions is None else nodes.bounds,
        **views[search.targets.active_target if search.targets else 0]._asdict(),
    )
    if search.targets:
        importance = tuple(search.targets.importance.tolist())
        return replace(tree, views=tuple(views), importance=importance)
    return _with_estimates(tree, search)


def _with_estimates(tree: Tree, search: Search) -> Tree:
    """With the objective's estimates as its values, kept within any monotone bounds."""
    value = tree.value
    if search.objective:
        value = search.objective.estimates(tree.parent, value, tree.weight / search.weight_scale)
    if value is tree.value and tree.bounds is None:
        return tree
    tree = replace(tree, value=value, observed=tree.rates, unbounded=tree.value)
    return tree if tree.bounds is None else within_bounds(tree, tree.bounds, search.growth)


def _stacked(levels: list[list[Nodes]]) -> list[Nodes]:
    """For each target, its nodes of all the levels."""
    return [
        Nodes._make(map(np.concatenate, zip(*own, strict=True)))
        for own in zip(*levels, strict=True)
    ]
