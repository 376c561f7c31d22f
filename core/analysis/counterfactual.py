"""One case, and the smallest change to it that gives another prediction.

A case is one encoded value a column, before any imputing, so NaN always means unknown.

A change is smaller if it alters fewer columns. Among those that alter as many, it is smaller if
its moves add up to less: a number or a date moves by standard deviations, and any other move (to
another category, or between known and unknown) counts as one. A value is made unknown only for a
leaf that takes no known one. Going down the tree adds to that distance, so a best-first search
meets the nearest leaf first.
"""

import heapq
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from ..data.schema import UNSEEN
from ..tree.conditions import Condition, branch_condition
from ..tree.model import TreeModel
from ..types import Bools, Floats
from .typical_values import Typical


@dataclass(frozen=True)
class Move:
    condition: Condition
    """What would have to hold."""
    value: float
    """A value that does it, as near as the column's precision allows."""

    @property
    def column(self) -> int:
        return self.condition.column


@dataclass(frozen=True)
class Change:
    leaf: int
    moves: tuple[Move, ...]
    size: float


def case_of(model: TreeModel, frame: pd.DataFrame, row: int) -> Floats:
    """One of a table's rows as a case."""
    columns = (column.model_copy(update={"fill": None}) for column in model.schema.columns)
    return np.array([c.encode(frame[c.name].iloc[row : row + 1])[0] for c in columns], np.float64)


def leaf_of(model: TreeModel, case: Floats) -> int:
    fills = [np.nan if column.fill is None else column.fill for column in model.schema.columns]
    return int(model.tree.apply(np.where(np.isnan(case), fills, case).reshape(1, -1))[0])


def smallest_changes(
    model: TreeModel, case: Floats, typical: Mapping[str, Typical], fixed: Collection[str] = ()
) -> list[Change]:
    """The nearest other class or, for a number, the nearest higher and lower predictions.

    The columns named in `fixed` keep their values.
    """
    now = model.outcomes[leaf_of(model, case)]
    goals = [model.outcomes > now, model.outcomes < now]
    if model.objective.predicts_classes:
        goals = [goals[0] | goals[1]]
    return [change for goal in goals if (change := nearest(model, case, typical, goal, fixed))]


def nearest(
    model: TreeModel,
    case: Floats,
    typical: Mapping[str, Typical],
    wanted: Bools,
    fixed: Collection[str],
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
            moves = (_move(c, case, typical[columns[c.column].name]) for c in unmet)
            return Change(node, tuple(moves), size)
        for child in filter(worth_visiting.__getitem__, tree.children(node)):
            condition = branch_condition(split, tree.branch(child), model.schema)
            condition &= held.get(split.column, condition)
            if condition.only_missing and not condition.missing:
                continue
            if columns[split.column].name in fixed and not _passes(condition, case[split.column]):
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


def _move(condition: Condition, case: Floats, typical: Typical) -> Move:
    now = float(case[condition.column])
    if condition.only_missing:
        value = math.nan
    elif condition.levels is not None:
        usual = typical.value in condition.levels
        value = typical.value if usual else min(condition.levels, default=UNSEEN)
    else:
        value = _inside(condition, typical.value if math.isnan(now) else now, typical.step)
    return Move(condition, float(value))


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
