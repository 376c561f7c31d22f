"""A fitted tree on a table that stays in its engine, which does the counting.

The engines are imported only where one is used, as they bring in sqlglot.
"""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..analysis.drift import Drift, Observed
from ..analysis.fitted_tree import FittedTree
from ..analysis.population import Population
from ..data.read_options import ReadOptions
from ..data.source import Source
from ..errors import UserError
from ..export.scored_file import answer_columns, segment_columns
from ..export.scoring_plan import estimate_notes, reason_columns
from ..prepare.preparation import Preparation
from ..present.conditions import rule
from ..present.drift import Checked
from ..present.full_table import AllRows, answer_notes
from ..present.predict import scope
from ..reading.scoring import MismatchError
from ..wording import listing
from . import files

if TYPE_CHECKING:
    from ..remote.aggregation import Answer
    from ..remote.engines import Remote


def check(fitted: FittedTree, remote: "Remote", *, force: bool = False) -> Checked:
    """As `files.check`, from one aggregate query."""
    if fitted.model.schema.target.codes:
        return files.check(fitted, _read_whole(remote), ReadOptions(), force=force)
    evidence = fitted.evidence
    then = evidence.trained_on(fitted.model)
    answer, notes = _count(fitted, remote, then, force, fitted.settings.preparation)
    totals, anomalies = answer.totals, answer.anomalies
    if anomalies.absent_columns and anomalies.has_target:
        raise UserError(
            f"There is no column named {listing(anomalies.absent_columns)} in {remote.name}, and "
            f"{fitted.model.schema.target.name} cannot be checked without it. Add or rename it."
        )
    if not totals.weight.any():
        raise UserError(f"There is no row to check in {remote.name}. {' '.join(notes[1:])}")
    crowding = totals.rows.sum() / answer.groups if answer.groups else then.rows_a_group
    shares = totals.weight / totals.weight.sum()
    now = Observed(totals.units, totals.rows, shares, answer.bins, totals.results, float(crowding))
    drift = Drift(fitted.segments, then, evidence.test, evidence.baseline, now)
    drift = drift.with_unknown_labels(anomalies.unknown_label)
    return Checked(drift, tuple(notes), fitted.was_made_from(drift))


def _read_whole(remote: "Remote") -> Source:
    """No query can make a response that is learned from the rows, so they are brought here."""
    from ..remote import sampling

    if not sampling.fits(remote, sampling.count_rows(remote)):
        raise UserError(
            f"A tree of this kind is checked row by row, and {remote.name} is too large to bring "
            "here. Check a query that takes fewer rows."
        )
    return sampling.read_whole(remote)


def score(
    fitted: FittedTree, remote: "Remote", *, force: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """A line for each segment, with its prediction and its rows, and the notes to go with them."""
    answer, notes = _count(fitted, remote, Population(units=1), force)
    model, totals = fitted.model, answer.totals
    leaves = model.tree.leaves
    by_node = segment_columns(model) | answer_columns(model)
    by_node |= reason_columns(model, fitted.settings.sharing.reasons)
    table: dict[str, Any] = {name: [of[leaf] for leaf in leaves] for name, of in by_node.items()}
    table["rows"] = totals.rows
    notes += estimate_notes(model, leaves)
    if found := totals.counted:
        whole = AllRows(fitted.segments, found)
        table[f"actual_{model.objective.measure}"] = whole.whole.trained.rate
        notes.append(whole.scores)
    table["rule"] = [rule(model.tree, leaf, model.schema) for leaf in leaves]
    return pd.DataFrame(table).sort_values("segment", ignore_index=True), notes


def _count(
    fitted: FittedTree,
    remote: "Remote",
    then: Population,
    force: bool,
    kept: Preparation | None = None,
) -> tuple["Answer", list[str]]:
    from ..remote.aggregation import count_in

    if fitted.model.schema.target.codes:
        raise UserError(
            "A database cannot score a tree of this kind. The exported SQL predicts each row there."
        )
    answer = count_in(remote, fitted.model, then, shifts=True, kept=kept)
    if not answer.totals.rows.sum():
        raise UserError(f"There is no row to use in {remote.name}. {scope(fitted.model)}".strip())
    notes, problems = answer_notes(answer.totals, answer.anomalies, then)
    if problems and not force:
        raise MismatchError(problems)
    return answer, [f"{remote.title} did the counting, and sent back no rows.", *notes]
