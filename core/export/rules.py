"""The tree as a list of rules, one a leaf, with the conditions on each column merged."""

import pandas as pd

from ..analysis.applying import answers
from ..present.conditions import rule
from ..tree.model import TreeModel
from ..wording import count
from .spreadsheet import to_csv

SCOPE = (
    "These rules cover values like those of the training rows. The SQL and Python exports also\n"
    "place new categories, and gaps in columns that had none.\n"
)


def rules_csv(model: TreeModel) -> bytes:
    tree, rules, outcomes = model.tree, _rules(model), answers(model)
    leaves, classes = list(rules), list(enumerate(model.schema.target.classes))
    columns = {
        "rule": list(rules.values()),
        "prediction": [outcomes[leaf] for leaf in leaves],
        "rows": tree.rows[leaves],
        **{f"rows_{name}": tree.counts[leaves, position] for position, name in classes},
        **{f"probability_{name}": tree.value[leaves, position] for position, name in classes},
    }
    return to_csv(pd.DataFrame(columns))


def rules_text(model: TreeModel) -> str:
    name = model.schema.target.name
    rules = [
        f"Rule {number}\n  IF {conditions}\n  THEN {name} = {model.label(leaf)}  "
        f"({_evidence(model, leaf)})\n"
        for number, (leaf, conditions) in enumerate(_rules(model).items(), 1)
    ]
    return "\n".join([*rules, *_cutoff(model), SCOPE])


def _rules(model: TreeModel) -> dict[int, str]:
    """Each leaf's rule, from left to right in the drawing."""
    leaves = sorted(model.tree.leaves.tolist(), key=model.tree.path)
    return {leaf: rule(model.tree, leaf, model.schema) for leaf in leaves}


def _evidence(model: TreeModel, leaf: int) -> str:
    tree, outcome = model.tree, int(model.outcomes[leaf])
    rows = count(int(tree.rows[leaf]), "training row")
    if not model.schema.target.classes:
        return f"the mean of {rows}"
    share = f"{tree.value[leaf, outcome]:.1%}{' weighted' * tree.is_weighted}"
    return f"{tree.counts[leaf, outcome]:,} of {rows}; {share}"


def _cutoff(model: TreeModel) -> list[str]:
    target = model.schema.target
    if model.cutoff is None or target.positive is None:
        return []
    positive = target.classes[target.positive]
    return [f"A rule answers {positive} where its share of that is at least {model.cutoff:.1%}.\n"]
