"""The tree as a list of rules, one a leaf, with the conditions on each column merged."""

import pandas as pd

from core.export.spreadsheet import to_csv
from core.tree.conditions import rule
from core.tree.model import Model


def rules_table(model: Model) -> pd.DataFrame:
    """One row a leaf, from left to right in the drawing, indexed by node."""
    tree, classes = model.tree, model.schema.target.classes
    leaves = sorted(tree.leaves.tolist(), key=tree.path)
    outcomes = model.outcomes[leaves]
    columns = {
        "rule": [rule(tree, leaf, model.schema) for leaf in leaves],
        "prediction": [classes[int(outcome)] for outcome in outcomes] if classes else outcomes,
        "rows": tree.rows[leaves],
    }
    for position, name in enumerate(classes):
        columns[f"rows_{name}"] = tree.counts[leaves, position]
    for position, name in enumerate(classes):
        columns[f"probability_{name}"] = tree.value[leaves, position]
    return pd.DataFrame(columns, index=leaves)


def rules_csv(model: Model) -> bytes:
    return to_csv(rules_table(model))


def rules_text(model: Model) -> str:
    name = model.schema.target.name
    rules = rules_table(model)["rule"]
    return "\n".join(
        f"{number}. IF {conditions}\n   THEN {name} = {model.label(leaf)}\n"
        for number, (leaf, conditions) in enumerate(zip(rules.index, rules, strict=True), 1)
    )
