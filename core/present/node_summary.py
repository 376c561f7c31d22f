"""A node's summary in words, for the drawing, the rules, the segments and the command line."""

import math
from collections.abc import Mapping

from ..objective.base import Objective
from ..tree.model import TreeModel

WHY_BOUNDED = "A monotone effect holds it there."


def totals_in_words(totals: Mapping[str, float], objective: Objective) -> list[str]:
    """`["events 23", "exposure 150.2"]`"""
    return [f"{name} {objective.spell_total(name, amount)}" for name, amount in totals.items()]


def exposure_in_words(objective: Objective) -> str:
    """A sentence on what a rate is per, where the objective `has_exposure`."""
    exposure = objective.target.auxiliary["exposure"].name
    return f"A {objective.measure} is for one unit of exposure, from the column {exposure}."


def measure_name(model: TreeModel) -> str:
    """`mean`, or `weighted mean` where the user gave the rows weights."""
    measure = model.objective.measure
    return f"weighted {measure}" if model.tree.is_row_weighted else measure


def estimate_kind(model: TreeModel, node: int) -> str:
    """`bounded` or `estimated`: the word for a prediction that is not what its rows show."""
    return "bounded" if model.tree.is_bounded[node] else "estimated"


def estimate_in_words(model: TreeModel, node: int) -> str:
    """A node's estimate beside what its rows show."""
    objective = model.objective
    summary = objective.node_summary(model.tree, node)
    what = objective.measure
    if summary.subject:
        what = f"share of {model.words.members(model.schema.target.classes.index(summary.subject))}"
    if model.tree.is_class_weighted:
        what = f"class-weighted {what}"
    why = WHY_BOUNDED if model.tree.is_bounded[node] else summary.why_estimated
    if math.isnan(summary.rate):
        return f"The {what} of {objective.spell(summary.estimate)} is an estimate. {why}"
    return (
        f"The {estimate_kind(model, node)} {what} is {objective.spell(summary.estimate)}, where "
        f"the training rows show {objective.spell(summary.rate)}. {why}"
    ).strip()
