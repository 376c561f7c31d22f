"""Why one case gets its prediction, step by step and in words.

A case is one encoded value a column, before any imputing, so NaN always means unknown.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.schema import UNSEEN
from ..present.conditions import describe
from ..tree.conditions import branch_condition
from ..tree.model import TreeModel
from ..tree.split import ABSENT
from ..types import Floats
from ..wording import count, listing, percent

FEW_ROWS = 20
"""A leaf with fewer training rows than this is thin evidence."""


@dataclass(frozen=True)
class Reason:
    fact: str
    """What the case showed at one split: "age is 63, which is above 55"."""
    effect: str
    """How the training rows that agree so far differ from those before."""


def case_of(model: TreeModel, frame: pd.DataFrame, row: int) -> Floats:
    """One of a table's rows as a case."""
    columns = (column.model_copy(update={"fill": None}) for column in model.schema.columns)
    return np.array([c.encode(frame[c.name].iloc[row : row + 1])[0] for c in columns], np.float64)


def leaf_of(model: TreeModel, case: Floats) -> int:
    fills = [np.nan if column.fill is None else column.fill for column in model.schema.columns]
    return int(model.tree.apply(np.where(np.isnan(case), fills, case).reshape(1, -1))[0])


def support(model: TreeModel, leaf: int) -> str:
    """The training rows behind a prediction, and why the largest class may not be the answer."""
    tree, target = model.tree, model.schema.target
    rows = int(tree.rows[leaf])
    like = f"{count(rows, 'training row')} like this case"
    if not target.classes:
        spread = np.sqrt(max(tree.impurity[leaf], 0))
        words = f"That is the mean of {like}, whose standard deviation is {spread:,.4g}."
    else:
        outcome = int(model.outcomes[leaf])
        agree = int(tree.counts[leaf, outcome])
        words = f"Of {like}, {agree:,} ({percent(agree / rows)}) are labelled {model.label(leaf)}."
        if tree.is_weighted:
            words += f" Weighted by class, that is {percent(tree.value[leaf, outcome])}."
        if model.cutoff is not None and target.positive is not None:
            positive = target.classes[target.positive]
            words += f" The cut-off answers {positive} from a share of {percent(model.cutoff)}."
    return words + (" With so few rows, it is uncertain." if rows < FEW_ROWS else "")


def reasons(model: TreeModel, case: Floats) -> list[Reason]:
    """One for each split on the way from the root. A tree of one leaf has none."""
    nodes = model.tree.lineage(leaf_of(model, case))
    return [Reason(_fact(model, node, case), _effect(model, node, nodes[-1])) for node in nodes[1:]]


def _fact(model: TreeModel, node: int, case: Floats) -> str:
    split = model.tree.splits.at(int(model.tree.parent[node]))
    column, value = model.schema.columns[split.column], float(case[split.column])
    condition = branch_condition(split, model.tree.branch(node), model.schema)
    group = describe(condition, model.schema, most=4, gaps=None)
    subject = f"{column.name} is"
    if np.isnan(value) and column.fill is not None:
        subject, value = f"{subject} unknown, so it is taken as", column.fill
    if np.isnan(value):
        way = "" if condition.only_missing else f", and goes with the rows where {group}"
        return f"{subject} unknown{way}"
    if value == UNSEEN and column.kind == "category":
        return f"{subject} a new category, and goes with the rows where {group}"
    known = f"{subject} {column.spell(value)}"
    if condition.levels is not None:
        if split.branches[int(value)] == ABSENT:
            return f"{known}, which no training row had at this step, so it takes the default way"
        others = [column.levels[level] for level in sorted(condition.levels - {int(value)})]
        return f"{known}, grouped with {listing(others, 3)}" if others else known
    if split.threshold == np.inf:
        return f"{known}, so it is not missing"
    sides = ("no later than", "after") if column.kind == "date" else ("at most", "above")
    return f"{known}, which is {sides[model.tree.branch(node)]} {column.spell(split.threshold)}"


def _effect(model: TreeModel, node: int, leaf: int) -> str:
    tree, parent = model.tree, int(model.tree.parent[node])
    if model.schema.target.classes:
        what = f"the {'weighted ' * tree.is_weighted}share of {model.label(leaf)}"
        before, after = tree.value[[parent, node], int(model.outcomes[leaf])]
        start, end = percent(before), percent(after)
    else:
        what, (before, after) = "the mean", model.outcomes[[parent, node]]
        start, end = model.label(parent), model.label(node)
    move = f"{'rises' if after > before else 'falls'} from {start} to {end}"
    rows = count(int(tree.rows[node]), "row")
    return f"Among these {rows}, {what} {f'stays at {end}' if start == end else move}"
