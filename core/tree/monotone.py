"""Monotone effects: columns along which, all else equal, the prediction only rises or only falls.

The method is scikit-learn's. A split on such a column must have its children in order, and the
middle of their values then bounds everything below them, one from above and one from below. Every
node's value is kept within its bounds, so any pruning of the tree is monotone too.

Unless `Growth.monotone_rule` asks for scikit-learn's own, two things differ. Rows that have no
value in a column are free of that column's bounds, once a split sets them apart. And pruning goes
by the loss of the bounded values, so that a split which changes no prediction goes.

Directions and bounds refer to a node's *first value*: its mean, or the share of its first class.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations

import numpy as np

from ..data.schema import Schema
from ..errors import UserError
from ..types import Bools, Floats, Ints
from .conditions import Condition, path_conditions
from .criteria import Criterion
from .growth import Growth
from .kernels.nodes import Nodes
from .kernels.routing import Splits
from .split import ABSENT
from .tree import Tree

ROUNDING = 1e-12
_PairTest = Callable[[Ints, Ints, Ints], Bools]


def directions_of(growth: Growth, schema: Schema) -> Ints | None:
    """Each column's direction, or None if none has one. Unused columns are passed over."""
    if both := set(growth.increasing) & set(growth.decreasing):
        raise UserError(f"{min(both)} cannot both raise and lower the prediction. Choose one.")
    signs = dict.fromkeys(growth.increasing, 1) | dict.fromkeys(growth.decreasing, -1)
    wanted = [column for column in schema.columns if column.name in signs]
    if not wanted:
        return None
    target = schema.target
    if len(target.classes) > 2:
        raise UserError(
            f"A monotone effect needs two classes or a number to predict, and {target.name} has "
            f"{len(target.classes)} classes. Group them into two, or remove the effect."
        )
    for column in wanted:
        if not (column.continuous or column.ordered):
            raise UserError(
                f"{column.name} is a category with no order, so its effect cannot be monotone. "
                "Give its levels an order, or remove the effect."
            )
    towards = -1 if target.positive == 1 else 1
    return np.array([towards * signs.get(name, 0) for name in schema.names], np.int64)


class Bounds:
    """The bounds of one level's nodes, kept apart by the column whose splits set them."""

    def __init__(self, directions: Ints, growth: Growth, root: tuple[float, float]) -> None:
        self._directions, self._frees_missing = directions, growth.monotone_rule != "sklearn"
        self._place = np.cumsum(directions != 0) - 1
        self._by_column = np.full((1, max(1, int(np.count_nonzero(directions))), 2), root)

    @property
    def tightest(self) -> Floats:
        """Nodes × 2: the least and the greatest first value that all the columns allow."""
        lows, highs = self._by_column.T
        return np.column_stack([lows.max(axis=0), highs.min(axis=0)])

    def descend(self, splits: Splits, value: Floats, sets_bounds: _PairTest) -> None:
        """Go on to the next level: the children of `splits`, whose first values are `value`.

        `sets_bounds` is given each pair of neighbouring branches on a monotone column: its node,
        the child that should be lower, and the one that should be higher. It says which count.
        """
        above, below = self.tightest, np.repeat(self._by_column, splits.n_children, axis=0)
        first = np.cumsum(splits.n_children) - splits.n_children
        direction, place = self._directions[splits.column], self._place[splits.column]
        n_pairs = np.where(direction != 0, np.maximum(splits.n_children - 1, 0), 0)
        parents = np.repeat(np.arange(len(n_pairs)), n_pairs)
        branch = np.arange(len(parents)) - np.repeat(np.cumsum(n_pairs) - n_pairs, n_pairs)
        is_plain = (splits.n_children == 2) & (splits.n_levels == 0) & (splits.threshold < np.inf)
        are_neighbours = np.ones(len(parents), np.bool_)
        for node in np.flatnonzero((n_pairs > 0) & ~is_plain).tolist():
            split = splits.at(node)
            is_freed = split.isolates_missing and (self._frees_missing or split.n_branches > 2)
            if is_freed and self._frees_missing:
                below[first[node] + split.missing, place[node]] = -np.inf, np.inf
            own = slice(*np.searchsorted(parents, [node, node + 1]))
            steps = [taken for taken in split.branches if taken != ABSENT]
            are_neighbours[own] = split.n_branches == 2 or steps == sorted(steps)
            if is_freed:
                are_neighbours[own] &= (branch[own] != split.missing) & (
                    branch[own] + 1 != split.missing
                )
        parents, branch = parents[are_neighbours], branch[are_neighbours]
        lower, upper = (first[parents] + branch + (way * direction[parents] < 0) for way in (1, -1))
        counts = sets_bounds(parents, lower, upper)
        parents, lower, upper = parents[counts], lower[counts], upper[counts]
        middle = np.clip(value[lower] / 2 + value[upper] / 2, *above[parents].T)
        below[lower, place[parents], 1] = below[upper, place[parents], 0] = middle
        self._by_column = below


def children_bounds(bounds: Bounds, splits: Splits, children: Nodes) -> Floats:
    """Move `bounds` on to some nodes' children, and return the tightest.

    A split made by hand against its direction adds none.
    """
    value = children.first_value

    def sets_bounds(_: Ints, lower: Ints, upper: Ints) -> Bools:
        in_order = value[lower] <= value[upper] + ROUNDING * np.abs(value[upper])
        # Below a pure node every value is the same. A bound there could hold a rate at zero.
        is_pure = (children.impurity[[lower, upper]] == 0).all(axis=0)
        return in_order & ~(is_pure & (value[lower] == value[upper]))

    bounds.descend(splits, value, sets_bounds)
    return bounds.tightest


def within_bounds(tree: Tree, bounds: Floats, growth: Growth) -> Tree:
    """The tree with its values moved into `bounds`. Its `unbounded` values must be set."""
    assert tree.unbounded is not None
    first = np.clip(tree.value[:, 0], *bounds.T)
    is_moved = first != tree.value[:, 0]
    moved = np.column_stack([first, 1 - first])[:, : tree.value.shape[1]]
    value, loss = np.where(is_moved[:, None], moved, tree.value), None
    if growth.monotone_rule != "sklearn":
        loss = np.zeros(len(tree))
        criterion = Criterion.named(tree.criterion)
        loss[is_moved] = criterion.excess_loss(tree.unbounded[is_moved], value[is_moved])
    return replace(tree, value=value, bounds=bounds, bound_loss=loss)


def broken_effects(tree: Tree, schema: Schema, growth: Growth) -> list[str]:
    """The columns whose monotone effect the tree does not have, as after an edit by hand.

    An effect is broken if two rows that differ only in that column get answers in the wrong order.
    """
    directions = directions_of(growth, schema)
    if directions is None:
        return []
    return [
        schema.names[column]
        for column in np.flatnonzero(directions).tolist()
        if _breaks(tree, schema, column, directions[column] * tree.value[:, 0])
    ]


def _breaks(tree: Tree, schema: Schema, column: int, value: Floats) -> bool:
    """Whether `value` ever falls as the column rises."""
    least, most = np.where(tree.is_leaf, value, np.inf), np.where(tree.is_leaf, value, -np.inf)
    for depth in range(int(tree.depth.max()), 0, -1):
        nodes = np.flatnonzero(tree.depth == depth)
        np.minimum.at(least, tree.parent[nodes], least[nodes])
        np.maximum.at(most, tree.parent[nodes], most[nodes])
    slack = ROUNDING * np.abs(value).max()

    @cache
    def region(node: int) -> dict[int, Condition]:
        return {condition.column: condition for condition in path_conditions(tree, node, schema)}

    def siblings() -> Iterator[tuple[int, int]]:
        for node in np.flatnonzero(tree.splits.column == column).tolist():
            children = tree.children(node)
            is_scale = tree.splits.n_levels[node]
            yield from (permutations if is_scale else combinations)(children, 2)

    waiting = list(siblings())
    while waiting:
        low, high = waiting.pop()
        if most[low] <= least[high] + slack or not _can_step(region(low), region(high), column):
            continue
        if tree.is_leaf[low] and tree.is_leaf[high]:
            return True
        if tree.is_leaf[low]:
            waiting += [(low, child) for child in tree.children(high)]
        else:
            waiting += [(child, high) for child in tree.children(low)]
    return False


def _can_step(start: dict[int, Condition], end: dict[int, Condition], column: int) -> bool:
    """Whether a row can go from one region to the other by a rise in that column alone."""
    low, high = start[column], end[column]
    if low.only_missing or high.only_missing:
        return False
    if low.levels and high.levels and min(low.levels) >= max(high.levels):
        return False
    shared = (start[other] & end[other] for other in (start.keys() & end.keys()) - {column})
    return all(both.missing or not both.only_missing for both in shared)
