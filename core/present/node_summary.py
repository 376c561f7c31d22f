"""A node's summary in words, for the drawing, the rules, the segments and the command line."""

from collections.abc import Mapping

from ..tree.model import TreeModel
from ..wording import compact


def spell_total(amount: float) -> str:
    """A total, such as a number of events or an exposure."""
    return compact(amount, 4)


def totals_in_words(totals: Mapping[str, float]) -> list[str]:
    """`["events 23", "exposure 150.2"]`"""
    return [f"{name} {spell_total(amount)}" for name, amount in totals.items()]


def measure_name(model: TreeModel) -> str:
    """`mean`, or `weighted mean` where the user gave the rows weights."""
    measure = model.objective.measure
    return f"weighted {measure}" if model.tree.is_row_weighted else measure


def is_estimate(model: TreeModel, node: int) -> bool:
    """Whether a node's prediction draws on more than its own rows."""
    return model.tree.smoothed or bool(model.objective.node_summary(model.tree, node).why_estimated)


def estimate_in_words(model: TreeModel, node: int) -> str:
    """A node's estimate beside what its rows show."""
    objective = model.objective
    summary = objective.node_summary(model.tree, node)
    what = f"share of {summary.subject}" if summary.subject else objective.measure
    if model.tree.is_class_weighted:
        what = f"class-weighted {what}"
    return (
        f"The estimated {what} is {objective.spell(summary.estimate)}, where the training rows "
        f"show {objective.spell(summary.rate)}. {summary.why_estimated}"
    ).strip()
