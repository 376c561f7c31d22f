"""Reason codes in words: for scored files and exported code, and as the forms explain a case."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..analysis.reasons import Contribution, contributions, outcome_class, outcome_figures
from ..data.schema import UNSEEN, Column
from ..tree.model import TreeModel
from ..types import Bools
from ..wording import percent, rounded
from .conditions import describe

LEVELS_IN_A_REASON = 20
METHOD = (
    "Each split on the path moves the prediction, and a column gets the sum of its splits' moves. "
    "The reason codes are the columns that raise it, the largest rise first. They describe the "
    "tree, not what causes what."
)


class Reason(NamedTuple):
    column: int
    condition: str
    change: str
    """With its sign, such as `+12.5 points`."""
    raises: bool
    """Whether it is a reason code."""


class Explanation(NamedTuple):
    summary: str
    """From the figure of all rows to the leaf's, as a sentence."""
    reasons: list[Reason]


def reason_codes(model: TreeModel, most: int) -> dict[int, list[str]]:
    """For each leaf, the conditions of the `most` columns that raise its prediction most."""
    return {
        leaf: [
            _condition(model, one) for one in contributions(model, leaf)[:most] if one.change > 0
        ]
        for leaf in (model.tree.leaves.tolist() if most else ())
    }


def explanation(model: TreeModel, leaf: int, withheld: Bools | None = None) -> Explanation:
    """Every column on a leaf's path, which ends above the first node that is `withheld`."""
    path = model.tree.lineage(leaf)
    if withheld is not None and withheld[path].any():
        path = path[: int(withheld[path].argmax())]
    if len(path) < 2:
        return Explanation("", [])
    position, words = outcome_class(model, leaf), model.words
    if position is None:
        what, start, end = "prediction", model.label(0), model.label(path[-1])
    else:
        what = f"predicted share of {words.members(position)}"
        start, end = map(percent, outcome_figures(model, leaf)[[0, path[-1]]])
    what = f"weighted {what}" if model.tree.is_weighted and position is not None else what
    here = "here" if path[-1] == leaf else "in the wider group"
    return Explanation(
        f"The {what} is {start} overall, and {end} {here}.",
        [
            Reason(
                one.condition.column, _condition(model, one), _change(model, one), one.change > 0
            )
            for one in contributions(model, leaf, path[-1])
        ],
    )


def value_note(column: Column, value: float) -> str:
    """A case's own value, to follow a reason."""
    if np.isnan(value):
        taken = "" if column.fill is None else f", and taken as {column.spell(column.fill)}"
        return f"Here it is unknown{taken}."
    is_new = value == UNSEEN and not column.continuous
    return f"Here it is {'a new category' if is_new else column.spell(value)}."


def _condition(model: TreeModel, contribution: Contribution) -> str:
    """It names the levels that the segment's training rows lacked, as a new row may have one."""
    whole = replace(contribution.condition, absent=frozenset())
    return describe(whole, model.schema, most=LEVELS_IN_A_REASON)


def _change(model: TreeModel, contribution: Contribution) -> str:
    if not (change := contribution.change):
        return "no change"
    sign, objective = "+" if change > 0 else "−", model.objective
    if objective.predicts_classes:
        return f"{sign}{rounded(100 * abs(change), 3)} points"
    return sign + objective.spell(abs(change))
