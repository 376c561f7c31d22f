"""A closer look at a comparison, in words and tables: where the models differ, and how."""

from typing import Any

import numpy as np
import pandas as pd

from ...analysis.comparison.boundaries import Plane
from ...analysis.comparison.evaluation import TRAINING_ROWS, Compared, Comparison, Margins
from ...analysis.comparison.models import Facts
from ...analysis.comparison.paired import Disagreement, Moves
from ...analysis.comparison.svm import EPSILON
from ...analysis.comparison.tuning import LearningCurve
from ...data.schema import Target
from ...data.table import ROWS, Table, first_rows, rows_as_shown
from ...settings import Settings
from ...types import Ints
from ...wording import count, listing, percent, rounded, seconds
from ..conditions import rule
from ..scores import in_sentence, spell
from .standings import TREE, basis, model_in_sentence, size

MOST_FLOWS = 200


def disagreement_in_words(found: Disagreement, comparison: Comparison, other: Compared) -> str:
    name, rows = model_in_sentence(other.name), len(comparison.judged)
    if not len(found.rows):
        return f"Your tree and {name} agree on all {rows:,} rows."
    if not comparison.judged.n_classes:
        return (
            f"Of {rows:,} rows, your tree is closer on {found.first_wins:,} and {name} on "
            f"{found.second_wins:,}. The widest gaps between them come first."
        )
    neither = len(found.rows) - found.first_wins - found.second_wins
    return (
        f"They disagree on {len(found.rows):,} of {rows:,} rows. Your tree is right on "
        f"{found.first_wins:,} of those, and {name} on {found.second_wins:,}."
    ) + f" Both are wrong on {neither:,}." * bool(neither)


def disagreement_rows(
    found: Disagreement, comparison: Comparison, other: Compared, table: Table, *, whole: bool
) -> pd.DataFrame:
    """The rows with their answers, then their own cells. Unless `whole`, only a preview."""
    judged, rows = comparison.judged, found.rows if whole else found.rows[:ROWS]
    answers: dict[str, Any] = {"Actual": judged.y[rows]}
    for one in (comparison.tree, other):
        answers[one.name] = one.evaluation.predictions.predicted[rows]
    if classes := judged.schema.target.classes:
        answers = {name: np.array(classes)[codes.astype(int)] for name, codes in answers.items()}
    return _with_cells(answers, table, judged.row_ids[rows], whole)


def _with_cells(front: dict[str, Any], table: Table, row_ids: Ints, whole: bool) -> pd.DataFrame:
    cells = (rows_as_shown if whole else first_rows)(table, row_ids)
    known = pd.DataFrame({"Row": row_ids + 1} | front)
    renamed = cells.rename(columns={name: f"{name} (column)" for name in known})
    return known.join(renamed.reset_index(drop=True))


def moves_in_words(moves: Moves, other: str) -> str:
    total, moved = len(moves.row_ids), int(moves.rows[moves.moved].sum())
    if not moved:
        said = f"The two trees sort all {count(total, 'row')} into the same segments."
    else:
        said = (
            f"Of all {count(total, 'row')}, {other} regroups {moved:,} ({percent(moved / total)})."
        )
        if moved < total:
            said += f" The other {total - moved:,} are in segments that the two trees share."
    if not moves.first.schema.target.classes:
        return said
    changed = int(moves.rows[moves.changed].sum())
    return f"{said} The answer changes for {count(changed, 'row') if changed else 'none'}."


def moves_caption(moves: Moves, other: str) -> str:
    changed = ", and orange ones get another answer" * bool(moves.first.schema.target.classes)
    return (
        f"Your tree's segments are at the left, and those of {other} at the right. Grey bands stay "
        f"together, blue ones are regrouped{changed}. Training and test rows are both counted."
    )


def moves_table(moves: Moves, other: str) -> pd.DataFrame:
    """A line for each of the largest flows that move, in the order of `Moves`."""
    flows, target = np.flatnonzero(moves.moved)[:MOST_FLOWS], moves.first.schema.target
    ours, theirs = moves.leaves[flows].T
    table: dict[str, Any] = {
        "In your tree": [moves.first.title(leaf) for leaf in ours],
        f"In {other}": [moves.second.title(leaf) for leaf in theirs],
        "Rows": moves.rows[flows],
    }
    if moves.rate is not None:
        label, spelled = ("Rate", percent) if target.classes else ("Mean", rounded)
        table[label] = [spelled(rate) for rate in moves.rate[flows]]
    answers = zip(map(moves.first.label, ours), map(moves.second.label, theirs), strict=True)
    table["Answer"] = [old if old == new else f"{old} → {new}" for old, new in answers]
    for title, model, leaves in ((TREE, moves.first, ours), (other, moves.second, theirs)):
        table[f"Rule in {model_in_sentence(title)}"] = [
            rule(model.tree, leaf, model.schema, most=4) for leaf in leaves
        ]
    return pd.DataFrame(table)


def moved_rows(
    moves: Moves, other: str, table: Table, flow: int | None, *, whole: bool
) -> pd.DataFrame:
    """The rows of one flow, or of all that move, with their segment and answer in each tree."""
    rows = np.flatnonzero(moves.moved[moves.flow] if flow is None else moves.flow == flow)
    rows, front = rows if whole else rows[:ROWS], {}
    for side, (title, model) in enumerate(((TREE, moves.first), (other, moves.second))):
        leaves, classes = moves.leaves[moves.flow[rows], side], model.schema.target.classes
        answers = model.outcomes[leaves]
        front[f"Segment in {model_in_sentence(title)}"] = model.numbers[leaves]
        front[title] = np.array(classes)[answers.astype(int)] if classes else answers
    return _with_cells(front, table, moves.row_ids[rows], whole)


def margins_in_words(margins: Margins) -> str:
    rows, loss = int(margins.counts.sum()), rounded(margins.loss, 3)
    if margins.regression:
        return (
            f"{margins.free:,} of {rows:,} rows lie inside the tube of ±{EPSILON} standard "
            f"deviations and cost nothing. The mean loss is {loss}."
        )
    return (
        f"Of {rows:,} rows, {margins.free:,} lie beyond the margin and cost nothing, "
        f"{rows - margins.free - margins.wrong:,} are right but inside it, and {margins.wrong:,} "
        f"are on the wrong side. The mean hinge loss is {loss}."
    )


def margins_caption(comparison: Comparison) -> str:
    meaning = {0: "", 2: "A margin is how far a row lies on its own class's side. "}.get(
        comparison.judged.n_classes,
        "A margin is the lead of a row's own class over its closest rival. ",
    )
    return f"{meaning}The bars count the {basis(comparison)}; the outermost take in all beyond."


def weights_caption(target: Target, settings: Settings) -> str:
    towards = target.classes[target.positive or 0] if target.classes else f"a higher {target.name}"
    meaning = f"A positive weight pushes towards {towards}."
    if len(target.classes) > 2:
        meaning = "Each class has its own weights; a bar is their root mean square."
    unscaled = " Without scaling, weights are in different units and cannot be compared."
    return meaning + unscaled * (settings.contest.scaling == "none")


def plane_in_words(plane: Plane) -> str:
    data = plane.data
    rows = f"the {plane.complete_rows:,} training rows that have values there"
    if len(data) < plane.complete_rows:
        rows = f"a sample of {len(data):,} of {rows}" + ", with rare classes favoured" * bool(
            data.n_classes
        )
    said = [
        f"Each model is refitted on {listing(data.schema.names)} alone, so these are not the "
        f"models scored above. They use {rows}."
    ]
    if data.n_classes:
        said.append("Rows with equal values are spread into a small disc, which shows their mix.")
        if all(column.continuous for column in data.schema.columns):
            said.append("Dashed lines are an SVM's margins.")
    return " ".join([*said, "Rings mark the support vectors: the rows that hold an SVM in place."])


def learning_caption(curve: LearningCurve, comparison: Comparison) -> str:
    rows = "training rows that were set aside" if comparison.cross_validated else "test rows"
    sample = "a sample of " * (curve.judged < curve.held_out)
    return (
        f"Scored on {sample}{curve.judged:,} {rows}. A line ends early where its model starts to "
        "take a sample."
    )


def refitted_title(facts: Facts) -> str:
    return size(facts) + (f", gamma {rounded(facts.gamma, 2)}" if facts.gamma else "")


def differences(comparison: Comparison, balanced: bool) -> list[tuple[str, str, str]]:
    """How a tree and an SVM differ: each topic, what holds in general, and what holds here.

    `balanced` says whether the SVMs weigh every class alike.
    """
    models = [comparison.tree, *(one for one in comparison.models if one.kind.endswith("_svm"))]
    found, metric = [one.evaluation for one in models], comparison.metric
    classes, figure = comparison.judged.n_classes, in_sentence(metric)

    def each(values: list[str]) -> str:
        pairs = zip(values, models, strict=True)
        return listing([f"{value} for {model_in_sentence(one.name)}" for value, one in pairs])

    figures = [spell(metric, one.scores.figures[metric]) for one in found]
    drops = [
        f"{spell(metric, one.training[metric])} to {unseen}"
        for one, unseen in zip(found, figures, strict=True)
    ]
    costs = [f"{seconds(one.facts.seconds)} + {seconds(one.predict_seconds)}" for one in found]
    seen = "training"
    if found[0].facts.rows > TRAINING_ROWS:
        seen = f"a sample of up to {TRAINING_ROWS:,} training rows"
    topics = [
        (
            "Shape of the boundary" if classes else "Shape of the fit",
            "A tree cuts one column at a time, so it makes boxes and steps. A linear SVM draws "
            "one slanted line through all columns, and a kernel bends that line into a curve.",
            f"Here, {figure} is {each(figures)}.",
        ),
        (
            "Interpretability",
            "A tree's answer is a short chain of questions in the table's own units. A linear "
            "SVM's is a weighted sum of scaled inputs. A kernel SVM's has no short account.",
            f"Here, there is this much to read: {each([size(one.facts) for one in found])}.",
        ),
        (
            "Overfitting",
            "A tree overfits by growing, and pruning holds it back. An SVM is held back by its "
            "margin: a lower C or gamma gives a smoother model.",
            f"From {seen} to unseen rows, {figure} goes from {each(drops)}.",
        ),
        (
            "Cost",
            "A tree needs no scaling or imputing. A linear SVM needs both, and its time grows "
            "with the rows. An exact kernel SVM's time grows with their square or faster.",
            f"Here, fitting + predicting takes {each(costs)}.",
        ),
    ]
    if classes:
        per_class = found[0].scores.per_class
        at = int(np.argmin([one.rows or np.inf for one in per_class]))
        recalls = [spell("recall", one.scores.per_class[at].recall) for one in found]
        imbalance = (
            "Imbalance",
            "Both favour the common class unless the classes are weighted. A tree's leaves give "
            "shares, to which a cut-off applies; an SVM gives distances, not probabilities.",
            f"The rarest class, {per_class[at].name}, has {per_class[at].rows:,} of the "
            f"{basis(comparison)}. The share caught is {each(recalls)}. The SVMs' weights are "
            f"{'balanced' if balanced else 'not balanced'}.",
        )
        topics.insert(3, imbalance)
    return topics
