"""The smallest change to a case that gives another prediction.

A change is smaller if it alters fewer columns. Among those that alter as many, it is smaller if
its moves add up to less: a number or a date moves by standard deviations, and any other move (to
another category, or between known and unknown) counts as one. Going down the tree can only add to
that distance, so a best-first search meets the nearest leaf first, and the answer is exact.
"""

import heapq
import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from ..data.schema import UNSEEN
from ..present.conditions import describe
from ..tree.conditions import Condition, branch_condition
from ..tree.model import TreeModel
from ..types import Bools, Floats
from .explanation import leaf_of
from .typical import Typical


@dataclass(frozen=True)
class Move:
    column: int
    words: str
    """What would have to hold: "age ≤ 55 (now 63)"."""
    value: float
    """A value that does it, as near as the column's precision allows."""


@dataclass(frozen=True)
class Change:
    leaf: int
    moves: tuple[Move, ...]
    size: float


def smallest_changes(
    model: TreeModel, case: Floats, typical: Mapping[str, Typical]
) -> list[Change]:
    """The nearest other class or, for regression, the nearest higher and lower predictions."""
    now = model.outcomes[leaf_of(model, case)]
    goals = [model.outcomes > now, model.outcomes < now]
    if model.schema.target.classes:
        goals = [goals[0] | goals[1]]
    return [change for goal in goals if (change := nearest(model, case, typical, goal))]


def nearest(
    model: TreeModel, case: Floats, typical: Mapping[str, Typical], wanted: Bools
) -> Change | None:
    """The least change that leads to a wanted leaf, or None if no case could reach one."""
    tree, columns = model.tree, model.schema.columns
    worth_visiting = tree.subtree_sums(wanted & tree.is_leaf) > 0
    queue: list[tuple[int, float, int, dict[int, Condition]]] = [(0, 0.0, 0, {})]
    while queue and worth_visiting[0]:
        _, size, node, held = heapq.heappop(queue)
        split = tree.split(node)
        if split is None:
            unmet = _unmet(held, case)
            moves = (_move(model, c, case, typical[columns[c.column].name]) for c in unmet)
            return Change(node, tuple(moves), size)
        for child in filter(worth_visiting.__getitem__, tree.children(node)):
            condition = branch_condition(split, tree.branch(child), model.schema)
            condition &= held.get(split.column, condition)
            if condition.only_missing and not condition.missing:
                continue
            holds = held | {split.column: condition}
            unmet = _unmet(holds, case)
            size = sum(_size(c, case, typical[columns[c.column].name]) for c in unmet)
            heapq.heappush(queue, (len(unmet), size, child, holds))
    return None


def _unmet(conditions: dict[int, Condition], case: Floats) -> list[Condition]:
    return [c for c in conditions.values() if not _passes(c, case[c.column])]


def _passes(condition: Condition, value: float) -> bool:
    if math.isnan(value):
        return condition.missing
    if condition.levels is not None:
        return condition.unseen if value == UNSEEN else int(value) in condition.levels
    return (condition.above is None or value > condition.above) and (
        condition.up_to is None or value <= condition.up_to
    )


def _size(condition: Condition, case: Floats, typical: Typical) -> float:
    value = float(case[condition.column])
    if condition.levels is not None or condition.only_missing or math.isnan(value):
        return 1.0
    bounds = [bound for bound in (condition.above, condition.up_to) if bound is not None]
    return min(0.0 if value == bound else abs(value - bound) for bound in bounds) / typical.spread


def _move(model: TreeModel, condition: Condition, case: Floats, typical: Typical) -> Move:
    now = float(case[condition.column])
    if condition.only_missing:
        value = math.nan
    elif condition.levels is not None:
        usual = typical.value in condition.levels
        value = typical.value if usual else min(condition.levels, default=UNSEEN)
    else:
        value = _inside(condition, typical.value if math.isnan(now) else now, typical.step)
    was = "unknown" if math.isnan(now) else model.schema.columns[condition.column].spell(now)
    words = describe(condition, model.schema, most=4, gaps=None)
    return Move(condition.column, f"{words} (now {was})", float(value))


def _inside(condition: Condition, start: float, step: float) -> float:
    """The multiple of `step` nearest to `start` in the interval or, failing that, its very edge."""
    if _passes(condition, start):
        return start
    rising = condition.above is not None and start <= condition.above
    edge = condition.above if rising else condition.up_to
    assert edge is not None
    if math.isfinite(edge):
        unit = Decimal(repr(step))
        rounded = float((math.floor(Decimal(repr(edge)) / unit) + rising) * unit)
        if _passes(condition, rounded):
            return rounded
    return float(np.nextafter(edge, math.inf)) if rising else edge
