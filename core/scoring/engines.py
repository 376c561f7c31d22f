"""A fitted tree on a table that stays in its engine, which does the counting.

The engines are imported only where one is used, as they bring in sqlglot.
"""

from itertools import starmap
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..analysis.drift import Drift, Observed
from ..analysis.evidence import Evidence
from ..analysis.fitted_tree import FittedTree
from ..analysis.full_table import can_be_counted
from ..analysis.population import Population
from ..analysis.segments import Segments
from ..data.read_options import ReadOptions
from ..data.sample import Draw
from ..data.source import Source
from ..errors import UserError
from ..export.scored_file import answer_columns, segment_columns
from ..export.scoring_plan import estimate_notes, reason_columns
from ..prepare.preparation import Preparation
from ..present.conditions import rule
from ..present.drift import Checked
from ..present.full_table import NOT_COUNTABLE, AllRows, answer_notes
from ..present.predict import scope
from ..reading.reader import read_for_scoring
from ..reading.scoring import MismatchError
from ..wording import count, listing
from . import files

if TYPE_CHECKING:
    from ..remote.aggregation import Answer
    from ..remote.engines import Remote

COMPARED_ROWS = 5_000
"""About so many rows are brought here, to see whether their columns are written as in training."""


def check(fitted: FittedTree, remote: "Remote", *, force: bool = False) -> Checked:
    """As `files.check`, from an aggregate query for each target."""
    from ..remote.aggregation import count_in

    if not can_be_counted(fitted.model):
        return files.check(fitted, _read_whole(remote), ReadOptions(), force=force)
    evidence = fitted.evidence
    then, kept = evidence.trained_on(fitted.model), fitted.settings.preparation
    answer, notes = _count(fitted, remote, then, force, kept)
    totals, anomalies = answer.totals, answer.anomalies
    if anomalies.absent_columns and anomalies.has_target:
        raise UserError(
            f"There is no column named {listing(anomalies.absent_columns)} in {remote.name}, and "
            f"{fitted.model.schema.target.name} cannot be checked without it. Add or rename it."
        )
    if not totals.weight.any():
        raise UserError(f"There is no row to check in {remote.name}. {' '.join(notes[1:])}")
    rows_a_group = totals.rows.sum() / answer.groups if answer.groups else then.rows_a_group
    shares = totals.weight / totals.weight.sum()

    def drift(table: Segments, known: Evidence, own: "Answer | None" = None) -> Drift:
        own = own or count_in(remote, table.model, then, shifts=True, kept=kept)
        results = own.totals.results
        now = Observed(totals.units, totals.rows, shares, answer.bins, results, float(rows_a_group))
        found = Drift(table, then, known.test, known.baseline, now, 1 + len(evidence.others))
        return found.with_unknown_labels(own.anomalies.unknown_label)

    active = drift(fitted.segments, evidence, answer)
    others = tuple(starmap(drift, evidence.of_others(fitted.model)))
    return Checked(active, tuple(notes), fitted.was_made_from(active), others)


def _read_whole(remote: "Remote") -> Source:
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
    from ..remote import sampling
    from ..remote.aggregation import count_in

    if not can_be_counted(fitted.model):
        raise UserError(f"{NOT_COUNTABLE} The exported SQL predicts each row there.")
    answer = count_in(remote, fitted.model, then, shifts=True, kept=kept)
    if not answer.totals.rows.sum():
        raise UserError(f"There is no row to use in {remote.name}. {scope(fitted.model)}".strip())
    notes, problems = answer_notes(answer.totals, answer.anomalies, then)
    rows = int(answer.totals.rows.sum()) + answer.anomalies.outside + answer.anomalies.set_aside
    size = min(COMPARED_ROWS, sampling.SAMPLE_CELLS // len(remote.schema))
    sample = sampling.draw_sample(remote, Draw(size=size), rows)
    for name, problem in _mismatches(fitted, sample).items():
        if name not in problems:
            problems[name] = problem
            notes.append(problem)
    if problems and not force:
        raise MismatchError(problems)
    assert sample.drawn
    sent = f"sent back {count(sample.drawn.sample.rows, 'row')} to check how they are written"
    return answer, [f"{remote.title} did the counting, and {sent}.", *notes]


def _mismatches(fitted: FittedTree, sample: Source) -> dict[str, str]:
    """What would stop a file of these rows, such as a change of unit, by the column's name."""
    try:
        read_for_scoring(sample, fitted.model.narrowed.schema, fitted.settings.reading, spelled=())
    except MismatchError as error:
        return error.problems
    return {}
