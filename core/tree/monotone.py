"""Monotone effects: columns along which, all else equal, the prediction only rises or only falls.

The method is scikit-learn's. A split on such a column must have its children in order, and the
middle of their values then bounds everything below them, one from above and one from below. Every
node's value is kept within its bounds, so any pruning of the tree is monotone too.

Directions and bounds refer to a node's *first value*: its mean, or the share of its first class.
"""

from collections.abc import Iterator
from functools import cache
from itertools import permutations

import numpy as np

from ..data.schema import Schema
from ..errors import UserError
from ..types import Floats, Ints
from .conditions import Condition, path_conditions
from .growth import Growth
from .kernels.nodes import Nodes
from .kernels.routing import Splits
from .tree import Tree

ROUNDING = 1e-12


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


def children_bounds(directions: Ints, bounds: Floats, splits: Splits, children: Nodes) -> Floats:
    """The bounds of some nodes' children. A split made by hand against its direction adds none."""
    below = np.repeat(bounds, splits.n_children, axis=0)
    parents = np.flatnonzero((splits.n_children == 2) & (directions[splits.column] != 0))
    first = (np.cumsum(splits.n_children) - splits.n_children)[parents]
    rising = directions[splits.column[parents]] > 0
    lower, upper = np.where(rising, first, first + 1), np.where(rising, first + 1, first)
    value = children.first_value
    middle = np.clip(value[lower] / 2 + value[upper] / 2, *bounds[parents].T)
    in_order = value[lower] <= value[upper] + ROUNDING * np.abs(middle)
    # Below a pure node every value is the same. A bound there could hold a rate's estimate at zero.
    is_pure = (value[lower] == value[upper]) & (children.impurity[[lower, upper]] == 0).all(axis=0)
    in_order &= ~is_pure
    below[lower[in_order], 1] = below[upper[in_order], 0] = middle[in_order]
    return below


def clipped(values: Floats, bounds: Floats) -> Floats:
    """Nodes' values, moved into their bounds."""
    value = np.clip(values[:, 0], *bounds.T)
    moved = np.column_stack([value, 1 - value])[:, : values.shape[1]]
    return np.where((value != values[:, 0])[:, None], moved, values)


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
            yield from permutations(children, 2) if is_scale else [(children[0], children[1])]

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
