"""The tree as a Python function with no dependencies."""

from collections.abc import Iterator

from core.analysis.scoring import narrowed
from core.export.branching import Case, cases
from core.tree.conditions import Condition
from core.tree.model import Model


def to_python(model: Model) -> str:
    """A module that defines `predict(row)`, where `row` is a dict and None is missing."""
    model = narrowed(model)
    return "\n".join(["def predict(row):", *_block(cases(model), model, "    "), ""])


def _block(choices: list[Case], model: Model, indent: str) -> Iterator[str]:
    for conditions, then in choices:
        inner = indent + "    " * bool(conditions)
        if conditions:
            yield f"{indent}if {' and '.join(_test(c, model) for c in conditions)}:"
        if isinstance(then, list):
            yield from _block(then, model, inner)
        else:
            outcome, classes = float(model.outcomes[then]), model.schema.target.classes
            yield f"{inner}return {classes[int(outcome)] if classes else outcome!r}"


def _test(condition: Condition, model: Model) -> str:
    column = model.schema.columns[condition.column]
    cell = f"row[{column.name!r}]"
    if condition.only_missing:
        test = "False"
    elif condition.levels is not None:
        test = f"{cell} in {[column.levels[level] for level in sorted(condition.levels)]!r}"
    elif condition.above is not None:
        test = f"{cell} > {condition.above!r}"
    else:
        test = "True" if condition.up_to is None else f"{cell} <= {condition.up_to!r}"
    return f"({condition.missing} if {cell} is None else {test})"
