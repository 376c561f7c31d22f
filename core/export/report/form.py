"""The what-if form's data: a field for each column that the tree asks about, a test a branch."""

import json
from typing import Any

import numpy as np

from ...analysis.disclosure import Disclosure
from ...data.schema import Column
from ...present import report
from ...present.predict import what_is_predicted
from ...present.reasons import METHOD, explanation
from ...tree.conditions import Condition, branch_condition
from ...tree.model import TreeModel
from ...types import Bools
from ...wording import listing

CUTS_NAMED = 4


def form_data(model: TreeModel, nameless: dict[str, int]) -> dict[str, Any]:
    """`nameless` is how many levels, at the end of each column's, must not be offered."""
    tree, schema = model.tree, model.schema
    tests: list[dict[str, Any] | None] = [None]
    cuts: dict[int, set[float]] = {}
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        split = tree.splits.at(node)
        cuts.setdefault(split.column, set()).update(split.thresholds)
        branches = range(len(tree.children(node)))
        tests += [_test(branch_condition(split, branch, schema)) for branch in branches]
    fields = [
        _field(position, column, cuts[position], nameless.get(column.name, 0))
        for position in cuts
        for column in [schema.columns[position]]
    ]
    return {"fields": fields, "tests": tests}


def answer_data(shown: Disclosure) -> dict[str, Any]:
    """What the tree predicts, and each leaf's answer."""
    is_leaf = shown.model.tree.is_leaf
    answers = [report.answer(shown, node) if is_leaf[node] else "" for node in range(len(is_leaf))]
    return {"predicted": what_is_predicted(shown.model), "answers": answers}


def reason_data(model: TreeModel, withheld: Bools) -> dict[str, Any]:
    """Each leaf's explanation, as positions in a list of sentences, since leaves share most."""
    sentences: dict[Any, int] = {}
    by_node: list[list[int]] = [[] for _ in range(len(model.tree))]
    for leaf in model.tree.leaves.tolist():
        summary, found = explanation(model, leaf, withheld)
        lines = [(one.column, f"{one.condition}: {one.change}.", one.raises) for one in found]
        by_node[leaf] = [sentences.setdefault(line, len(sentences)) for line in (summary, *lines)]
    return {"reasons": by_node, "sentences": list(sentences), "method": METHOD}


def _field(position: int, column: Column, cuts: set[float], nameless: int) -> dict[str, Any]:
    finite = [] if column.levels else sorted(cuts)
    if nameless:
        hint = "Rare ones are not listed, and may differ from “something else”."
    elif len(finite) > CUTS_NAMED:
        hint = f"Compared with values from {column.spell(finite[0])} to {column.spell(finite[-1])}."
    else:
        hint = f"Compared with {listing([column.spell(cut) for cut in finite])}." if finite else ""
    if column.kind == "duration":
        hint = f"Such as 1 h 30 min, or 1:30. {hint}"
    kinds = {"number": "number", "time": "time", "duration": "text"}
    kinds["date"] = "datetime-local" if column.timed else "date"
    return {
        "column": position,
        "name": column.name,
        "unit": column.unit,
        "type": kinds.get(column.kind, "select"),
        "levels": column.levels[: len(column.levels) - nameless],
        "markers": column.markers if column.kind == "number" else (),
        "range": [json.dumps(end) for end in column.missing_range or ()],
        "hint": hint,
    }


def _test(condition: Condition) -> dict[str, Any]:
    test: dict[str, Any] = {"column": condition.column, "missing": condition.missing}
    if condition.levels is not None:
        return test | {"levels": sorted(condition.levels), "unseen": condition.unseen}
    # As text, because JSON has no infinity.
    bounds = {"above": condition.above, "up_to": condition.up_to}
    return test | {name: json.dumps(end) for name, end in bounds.items() if end is not None}
