"""The tree as a list of rules, one a leaf, with the conditions on each column merged."""

import pandas as pd

from ..present.conditions import rule
from ..present.cutoff import decision_in_words
from ..present.node_summary import estimate_kind, measure_name, totals_in_words
from ..present.predict import scope
from ..tree.model import TreeModel
from ..types import Floats, Ints
from ..wording import percent
from .scored_file import answer_columns, segment_columns
from .scoring_plan import suffix
from .spreadsheet import to_csv

SCOPE = (
    "A rule names only the categories that its training rows had. The SQL and Python exports also\n"
    "place other categories, and missing values in columns that had none.\n"
)


def rules_csv(model: TreeModel) -> bytes:
    rules, answers = _rules(model), answer_columns(model)
    counts: dict[str, Ints | Floats] = {
        f"rows{suffix(model, one)}_{name}": one.tree.counts[:, position]
        for one in model.each_target
        for position, name in enumerate(one.schema.target.classes)
    }
    if model.objective.totals_at_nodes:
        counts |= model.objective.totals(model.objective.rate(model.tree.rates), model.tree.amounts)
    if model.tree.details is not None:
        counts |= model.objective.detail_totals(model.tree.details)
    by_node = {name: values for name, values in answers.items() if name.startswith("prediction")}
    by_node |= {"rows": model.tree.rows, **counts, **answers, **segment_columns(model)}
    frame = pd.DataFrame(by_node).take(list(rules))
    frame.insert(0, "rule", list(rules.values()))
    return to_csv(frame)


def rules_text(model: TreeModel) -> str:
    verb = "is" if model.schema.target.codes else "="
    rules = [
        f"Rule {number} ({model.title(leaf)})\n  IF {conditions}\n"
        + "".join(
            f"  THEN {one.words.predicted} {verb} {one.label(leaf)}  ({_evidence(one, leaf)})\n"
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
    """The training rows behind a leaf's prediction."""
    tree, objective = model.tree, model.objective
    rows = model.words.rows(tree.rows[leaf], "training")
    if objective.predicts_classes:
        outcome = int(model.outcomes[leaf])
        share = percent(tree.value[leaf, outcome], 1)
        if tree.is_weighted:
            share += " weighted"
        if model.is_estimated[leaf]:
            observed = percent(tree.rates[leaf, outcome], 1)
            share = f"observed {observed}, {estimate_kind(model, leaf)} {share}"
        said = f" {model.words.predicate(outcome)}" if model.words.names_outcome(outcome) else ""
        return f"{tree.counts[leaf, outcome]:,} of {rows}{said}; {share}"
    summary = objective.node_summary(tree, leaf)
    words = f"the {measure_name(model)} of {rows}"
    if model.is_estimated[leaf]:
        kind = "bounded by a monotone effect" if tree.is_bounded[leaf] else "an estimate"
        words = f"{kind}; {words} is {objective.spell(summary.rate)}"
    return ", ".join([words, *totals_in_words(summary.totals, objective)])
