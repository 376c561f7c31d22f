"""The tree as a list of rules, one a leaf, with the conditions on each column merged."""

import pandas as pd

from ..present.conditions import rule
from ..present.cutoff import decision_in_words
from ..present.predict import scope
from ..tree.model import TreeModel
from ..wording import count, percent, rounded
from .scored_file import answer_columns, segment_columns
from .scoring_plan import suffix
from .spreadsheet import to_csv

SCOPE = (
    "These rules cover values like those of the training rows. The SQL and Python exports also\n"
    "place new categories, and gaps in columns that had none.\n"
)


def rules_csv(model: TreeModel) -> bytes:
    rules, answers = _rules(model), answer_columns(model)
    counts = {
        f"rows{suffix(model, one)}_{name}": one.tree.counts[:, position]
        for one in model.each_target
        for position, name in enumerate(one.schema.target.classes)
    }
    by_node = {name: values for name, values in answers.items() if name.startswith("prediction")}
    by_node |= {"rows": model.tree.rows, **counts, **answers, **segment_columns(model)}
    frame = pd.DataFrame(by_node).take(list(rules))
    frame.insert(0, "rule", list(rules.values()))
    return to_csv(frame)


def rules_text(model: TreeModel) -> str:
    rules = [
        f"Rule {number} ({model.title(leaf)})\n  IF {conditions}\n"
        + "".join(
            f"  THEN {one.schema.target.name} = {one.label(leaf)}  ({_evidence(one, leaf)})\n"
            for one in model.each_target
        )
        for number, (leaf, conditions) in enumerate(_rules(model).items(), 1)
    ]
    remarks = [f"{words}\n" for words in (scope(model), decision_in_words(model)) if words]
    return "\n".join([*rules, *remarks, SCOPE])


def _rules(model: TreeModel) -> dict[int, str]:
    """Each leaf's rule, from left to right in the drawing."""
    leaves = sorted(model.tree.leaves.tolist(), key=model.tree.path)
    return {leaf: rule(model.tree, leaf, model.schema) for leaf in leaves}


def _evidence(model: TreeModel, leaf: int) -> str:
    tree, outcome = model.tree, int(model.outcomes[leaf])
    rows = count(int(tree.rows[leaf]), "training row")
    if not model.schema.target.classes:
        mean = f"the {'weighted ' * tree.is_row_weighted}mean of {rows}"
        return f"an estimate; {mean} is {rounded(tree.rates[leaf, 0])}" if tree.smoothed else mean
    share = f"{percent(tree.value[leaf, outcome], 1)}{' weighted' * tree.is_weighted}"
    return f"{tree.counts[leaf, outcome]:,} of {rows}; {'estimated ' * tree.smoothed}{share}"
