"""Why one case gets its prediction, and what there is to say of a scored file."""

from html import escape

import numpy as np
import pandas as pd

from ..analysis.counterfactual import Change
from ..analysis.predict import Applied, NovelValues
from ..data.table import Table
from ..objective.scores import Scores
from ..prepare.prepare import Prepared
from ..prepare.response import describe_fault, name_rows
from ..tree.model import TreeModel
from ..types import Floats
from ..wording import count, listing, percent
from .conditions import describe
from .cutoff import decision_in_words
from .harder import WHY_SMOOTHED
from .node_summary import estimate_in_words, measure_name, totals_in_words
from .style import class_colour

FEW_ROWS = 20
"""A leaf with fewer training rows than this is thin evidence."""
CLASSES_NAMED = 6
FLATTERING = "These rows include those that the tree learned from, so the score flatters it."
NOVELTIES = {"unseen": "an unseen category", "missing": "missing"}


def prediction_in_words(model: TreeModel, leaf: int) -> str:
    """`Predicted churn: yes`, or `Predicted claims for one unit of years: 0.15`."""
    return f"Predicted {what_is_predicted(model)}: {predicted_answer(model, leaf)}"


def what_is_predicted(model: TreeModel) -> str:
    """`churn`, `claims for one unit of years`, or `effect of “offer” on spend`."""
    target = model.schema.target
    if target.codes:
        return model.objective.quantity
    exposure = target.auxiliary.get("exposure")
    return f"{target.name} for one unit of {exposure.name}" if exposure else target.name


def predicted_answer(model: TreeModel, leaf: int) -> str:
    """`yes`, `0.15`, or on a scale `mean rank 1.81, nearest to “About right”`."""
    if model.schema.target.codes:
        return model.objective.spell(model.expected_rates[leaf])
    if nearest := model.objective.nearest_label(model.outcomes[leaf]):
        return f"{model.objective.measure} {model.label(leaf)}, nearest to “{nearest}”"
    return model.label(leaf)


def support(model: TreeModel, leaf: int) -> str:
    """The training rows behind a prediction, and why the largest class may not be the answer."""
    rows = int(model.tree.rows[leaf])
    like = f"{model.words.rows(rows, 'training')} like this case"
    describe_rows = _class_support if model.objective.predicts_classes else _number_support
    sentences = [describe_rows(model, leaf, like)]
    if model.is_estimated[leaf]:
        sentences.append(estimate_in_words(model, leaf))
    if model.tree.smoothed:
        sentences.append(WHY_SMOOTHED)
    if rows < FEW_ROWS:
        sentences.append("With so few rows, it is uncertain.")
    return " ".join(sentences)


def _class_support(model: TreeModel, leaf: int, like: str) -> str:
    tree, outcome = model.tree, int(model.outcomes[leaf])
    agree = int(tree.counts[leaf, outcome])
    share = percent(agree / tree.rows[leaf])
    words = f"Of {like}, {agree:,} ({share}) {model.words.predicate(outcome)}."
    if tree.is_weighted and not model.is_estimated[leaf]:
        weighted = "Weighted" if tree.is_row_weighted else "Weighted by class"
        words += f" {weighted}, that is {percent(tree.value[leaf, outcome])}."
    return f"{words} {decision_in_words(model)}".strip()


def _number_support(model: TreeModel, leaf: int, like: str) -> str:
    tree, objective = model.tree, model.objective
    observed = tree.rates[leaf, 0]
    figures = objective.describe_rows(observed, tree.amounts[leaf], tree.impurity[leaf])
    if objective.is_causal:
        figures = " less ".join(
            totals_in_words(objective.node_summary(tree, leaf).totals, objective)
        )
    measure = measure_name(model)
    if model.is_estimated[leaf]:
        return f"That is an estimate from {like}, {figures}."
    return f"That is the {measure} of {like}, {figures}."


def shares_bar(model: TreeModel, leaf: int) -> str:
    """HTML: the leaf's probabilities as one bar, with the largest few named under it."""
    shares = model.tree.value[leaf]
    order = [int(k) for k in np.argsort(-shares, kind="stable") if shares[k] > 0]
    colours = {k: class_colour(model.schema.target, k) for k in order}
    bar = "".join(f'<i style="flex:{shares[k]:f};background:{colours[k]}"></i>' for k in order)
    names = "".join(
        f'<span><b style="color:{colours[k]}">■</b> '
        f"{escape(model.words.class_name(k))}: {percent(shares[k])}</span>"
        for k in order[:CLASSES_NAMED]
    )
    if model.tree.is_weighted:
        names += "<span>(weighted)</span>"
    return (
        f'<div style="display:flex;height:12px;border-radius:6px;overflow:hidden">{bar}</div>'
        f'<div style="display:flex;flex-wrap:wrap;gap:0 1.2em;font-size:.875em">{names}</div>'
    )


def change_in_words(model: TreeModel, case: Floats, change: Change) -> str:
    moves = []
    for move in change.moves:
        now = float(case[move.column])
        was = "missing" if np.isnan(now) else model.schema.columns[move.column].spell(now)
        wanted = describe(move.condition, model.schema, most=4, mention_missing=False)
        moves.append(f"{wanted} (now {was})")
    answer, objective = predicted_answer(model, change.leaf), model.objective
    observed = objective.rate(model.tree.rates[[change.leaf]])
    if objective.is_estimated(observed)[0]:
        answer += f" (an estimate; observed {objective.spell(observed[0])})"
    return f"If {' and '.join(moves)}, it would be {answer}."


def about_row(table: Table, prepared: Prepared, row: int) -> str:
    """What part one of the table's rows played, and its real target."""
    target, cells = prepared.schema.target, table.frame.iloc[row : row + 1]
    for rows, side in ((prepared.test, "a test row"), (prepared.train, "a training row")):
        place = np.searchsorted(rows.row_ids, row)
        if place < len(rows) and rows.row_ids[place] == row:
            own = target.two_classes or target
            y = own.encode(cells[target.name])[0]
            actual = own.classes[int(y)] if own.classes else ""
            actual = actual or target.column.spell(target.scale[int(y) - 1] if target.scale else y)
            for column in target.auxiliary.values():
                actual += (
                    f", with {column.name} {column.spell(column.encode(cells[column.name])[0])}"
                )
            if prepared.grouping.splits_cases:
                side = "a count of cases, which are split one by one"
            return f"Row {row + 1:,} is {side}. Its real {target.name} is {actual}."
    return f"Row {row + 1:,} was set aside, for neither training nor testing."


def scope(model: TreeModel) -> str:
    """Empty unless the tree is about only some rows."""
    where = model.schema.where
    return f"The tree is about rows where {' '.join(where.sql.split())}." if where else ""


def file_notes(applied: Applied) -> list[str]:
    """What the reader assumed, and which rows are unlike training or cannot be scored."""
    notes = [*applied.table.notes, *(_novelty(applied, one) for one in applied.novel_values)]
    if outside := int((~applied.covered).sum()):
        notes.append(
            f"{scope(applied.model)} No prediction is given for {count(outside, 'other row')}."
        )
    return notes + [note for one in applied.each_target for note in _unscored(one)]


def fault_notes(applied: Applied) -> list[str]:
    """The rows that fail one of the objective's requirements, by their numbers."""
    target = applied.model.schema.target
    return [
        describe_fault(target, requirement, name_rows(np.flatnonzero(rows)))
        for requirement, rows in applied.faults
    ]


def _unscored(applied: Applied) -> list[str]:
    if applied.y is None:
        return []
    target = applied.model.schema.target
    if absent := applied.absent_columns:
        return [f"The file has no {listing(absent)}, so it is not scored against {target.name}."]
    notes = [f"Not scored: {note}" for note in fault_notes(applied)]
    if unknown := int(applied.unknown_label.sum()):
        known = listing([f"“{label}”" for label in target.column.levels or target.classes])
        notes.append(
            f"{target.name} has labels that do not match the tree's, in {count(unknown, 'row')}"
            f"{commonest_values(applied, target.name, applied.unknown_label)}. "
            f"The tree knows {known}. Those rows are not scored."
        )
    if missing := int((applied.covered & ~applied.has_target).sum()) - unknown:
        notes.append(f"Not scored: {count(missing, 'row')} with no {target.name}.")
    return notes


def file_summary(applied: Applied, learned_from: bool) -> str:
    """With a score for each target that the file has."""
    scored = [_scored(one, *one.scores) for one in applied.each_target if one.scores]
    sentences = [f"Predicted {count(applied.covered.sum(), 'row')}.", *scored]
    if scored and learned_from:
        sentences.append(FLATTERING)
    return " ".join(sentences)


def _scored(applied: Applied, scores: Scores, baseline: Scores) -> str:
    rows, model = int(applied.covered.sum()), applied.model
    figures = [
        f"{metric.label} {metric.spell(scores.figures[metric.name])} "
        f"(guessing: {metric.spell(baseline.figures[metric.name])})"
        for metric in dict.fromkeys([model.objective.headline_metric, model.objective.metrics[0]])
        if scores.figures[metric.name] is not None
    ]
    which = "all" if scores.rows == rows else f"{scores.rows:,}"
    about = f", for {model.schema.target.name}" if len(model.each_target) > 1 else ""
    alike = ", each counting alike" if model.tree.is_row_weighted else ""
    return f"Scored on {which} of them{about}{alike}: {', '.join(figures)}."


def _novelty(applied: Applied, novel: NovelValues) -> str:
    name, rows = novel.column, count(int(novel.rows.sum()), "row")
    if novel.kind == "missing":
        return (
            f"{name} is missing in {rows}, and never was in training. "
            "Those rows still get a prediction."
        )
    return (
        f"{name} has an unseen category in {rows}{commonest_values(applied, name, novel.rows)}. "
        "Those rows take the branch for unseen values."
    )


def commonest_values(applied: Applied, name: str, rows: np.ndarray) -> str:
    """The commonest values of some rows. Empty for a column that was computed."""
    if name not in applied.table.frame:
        return ""
    found: pd.Series = applied.table.frame[name][rows].value_counts()
    return ": " + listing([f"“{label}” ({n:,})" for label, n in found[found > 0].items()])
