"""Reason codes in words: for scored files and exported code, and as the forms explain a case."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..analysis.reasons import Contribution, contributions, outcome_class, outcome_figures
from ..data.schema import UNSEEN, Column
from ..objective.metrics import spell
from ..tree.model import TreeModel
from ..types import Bools
from ..wording import points
from .conditions import describe

LEVELS_IN_A_REASON = 20
METHOD = (
    "Each split on the path moves the prediction, and a column gets the sum of its splits' moves. "
    "The numbered ones raise it, and are the reason codes. They describe the tree, not what "
    "causes what."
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
    """The reason codes, and then the others from the largest fall."""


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
    what = words.measured if position is None else f"share of {words.members(position)}"
    how = "weighted" if model.tree.is_weighted else "predicted"
    start, end = map(model.objective.spell, outcome_figures(model, leaf)[[0, path[-1]]])
    here = "here" if path[-1] == leaf else "in the wider group"
    found = contributions(model, leaf, path[-1])
    found.sort(key=lambda one: (one.change <= 0, -abs(one.change)))
    return Explanation(
        f"The {how} {what} is {start} overall, and {end} {here}.",
        [
            Reason(
                one.condition.column, _condition(model, one), _change(model, one), one.change > 0
            )
            for one in found
        ],
    )


def value_note(column: Column, value: float) -> str:
    """A case's own value, to follow a reason."""
    if np.isnan(value):
        taken = "" if column.fill is None else f", and taken as {column.spell(column.fill)}"
        return f"Here it is missing{taken}."
    is_new = value == UNSEEN and not column.continuous
    return f"Here it is {'a new category' if is_new else column.spell(value)}."


def _condition(model: TreeModel, contribution: Contribution) -> str:
    """It names the levels that the segment's training rows lacked, as a new row may have one."""
    whole = replace(contribution.condition, absent=frozenset())
    return describe(whole, model.schema, most=LEVELS_IN_A_REASON)


def _change(model: TreeModel, contribution: Contribution) -> str:
    if not (change := contribution.change):
        return "no change"
    form = model.objective.measure_format
    size = points(change) if form == "percent" else spell(form, abs(change))
    return ("+" if change > 0 else "−") + size
