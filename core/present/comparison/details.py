"""Words and tables for a comparison's disagreements, margins and boundaries."""

from typing import Any

import numpy as np
import pandas as pd

from ...analysis.comparison.boundaries import Plane
from ...analysis.comparison.disagreements import Disagreement, Moves
from ...analysis.comparison.evaluation import ComparedModel, Comparison, Margins
from ...analysis.comparison.models import FitInfo
from ...analysis.comparison.svm import EPSILON
from ...data.schema import Target
from ...data.table import ROWS, Table, first_rows, rows_as_shown
from ...objective import objective_for
from ...types import Ints
from ...wording import count, listing, percent, rounded
from ..conditions import rule
from .results import TREE, basis, model_in_sentence, size

MOST_FLOWS = 200


def response_name(target: Target) -> str:
    """The target's name or, where other columns shape the response, such as `claims (rate)`."""
    if not target.auxiliary:
        return target.name
    return f"{target.name} ({objective_for(target).response_measure})"


def disagreement_in_words(found: Disagreement, comparison: Comparison, other: ComparedModel) -> str:
    name, rows = model_in_sentence(other.name), len(comparison.scored)
    if not len(found.rows):
        return f"Your tree and {name} agree on all {rows:,} rows."
    if not comparison.scored.n_classes:
        return (
            f"Of {rows:,} rows, your tree is closer on {found.first_wins:,} and {name} on "
            f"{found.second_wins:,}. The largest differences come first."
        )
    neither = len(found.rows) - found.first_wins - found.second_wins
    said = (
        f"They disagree on {len(found.rows):,} of {rows:,} rows. Your tree is right on "
        f"{found.first_wins:,} of those, and {name} on {found.second_wins:,}."
    )
    return f"{said} Both are wrong on {neither:,}." if neither else said


def disagreement_rows(
    found: Disagreement, comparison: Comparison, other: ComparedModel, table: Table, *, whole: bool
) -> pd.DataFrame:
    """The rows with their answers, then their own cells. Unless `whole`, only a preview."""
    scored, rows = comparison.scored, found.rows if whole else found.rows[:ROWS]
    actual = (
        f"Actual {comparison.objective.response_measure}"
        if scored.schema.target.auxiliary
        else "Actual"
    )
    answers: dict[str, Any] = {actual: scored.y[rows]}
    for one in (comparison.tree, other):
        answers[one.name] = one.evaluation.predictions.predicted[rows]
    if classes := scored.schema.target.classes:
        answers = {name: np.array(classes)[codes.astype(int)] for name, codes in answers.items()}
    return _with_cells(answers, table, scored.row_ids[rows], whole)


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
    changed = ", and orange ones get another answer" if moves.first.schema.target.classes else ""
    return (
        f"Your tree's segments are at the left, and those of {other} at the right. Grey bands stay "
        f"together, blue ones are regrouped{changed}. Training and test rows are both counted."
    )


def moves_table(moves: Moves, other: str) -> pd.DataFrame:
    """A line for each of the largest flows that move, in the order of `Moves`."""
    flows, objective = np.flatnonzero(moves.moved)[:MOST_FLOWS], moves.first.objective
    ours, theirs = moves.leaves[flows].T
    table: dict[str, Any] = {
        "In your tree": [moves.first.title(leaf) for leaf in ours],
        f"In {other}": [moves.second.title(leaf) for leaf in theirs],
        "Rows": moves.rows[flows],
    }
    if moves.rate is not None:
        table[objective.measure.capitalize()] = [
            objective.spell(rate) for rate in moves.rate[flows]
        ]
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
            f"{margins.no_loss:,} of {rows:,} rows lie inside the tube of ±{EPSILON} standard "
            f"deviations and cost nothing. The mean loss is {loss}."
        )
    return (
        f"Of {rows:,} rows, {margins.no_loss:,} lie beyond the margin and cost nothing, "
        f"{rows - margins.no_loss - margins.wrong:,} are right but inside it, and "
        f"{margins.wrong:,} are on the wrong side. The mean hinge loss is {loss}."
    )


def margins_caption(comparison: Comparison) -> str:
    meaning = ""
    if comparison.scored.n_classes == 2:
        meaning = "A margin is how far a row lies on its own class's side. "
    elif comparison.scored.n_classes:
        meaning = "A margin is the lead of a row's own class over its closest rival. "
    return f"{meaning}The bars count the {basis(comparison)}; the outermost take in all beyond."


def plane_in_words(plane: Plane, has_svm: bool) -> str:
    """The caption of the boundaries: which rows and columns they use, and how to read them."""
    data = plane.data
    rows = f"the {plane.complete_rows:,} training rows that have values there"
    if len(data) < plane.complete_rows:
        rows = f"a sample of {len(data):,} of {rows}"
        if data.n_classes:
            rows += ", with rare classes favoured"
    said = [
        f"Each model is refitted on {listing(data.schema.names)} alone, so these are not the "
        f"models scored above. They use {rows}."
    ]
    if data.n_classes:
        said.append("Rows with equal values are spread into a small disc, which shows their mix.")
    if plane.is_binned:
        said.append("A dot is the observed rate of the rows near its value.")
    if has_svm:
        if data.n_classes and all(column.continuous for column in data.schema.columns):
            said.append("Dashed lines are an SVM's margins.")
        said.append("Rings mark the support vectors: the rows that hold an SVM in place.")
    return " ".join(said)


def refitted_title(info: FitInfo) -> str:
    return size(info) + (f", gamma {rounded(info.gamma, 2)}" if info.gamma else "")
