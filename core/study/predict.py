"""The tree in hand on new rows: one case, a file to score, and a check that it still holds.

All of it works from a project alone, except starting a case from one of the table's rows.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import starmap

import numpy as np
import pandas as pd

from ..analysis.counterfactual import Change, case_of, leaf_of, smallest_changes
from ..analysis.drift import Drift, Observed
from ..analysis.evidence import Evidence
from ..analysis.predict import Applied
from ..analysis.segments import Segments
from ..data.read_options import ReadOptions
from ..data.schema import Column
from ..data.source import Source
from ..errors import UserError
from ..export.scored_file import Scored, score_file
from ..present.drift import Checked
from ..present.predict import file_notes, scope
from ..reading import scoring
from ..reading.reader import read_for_scoring
from ..types import Floats, Ints
from ..wording import count, listing, percent
from . import saving, scores, segments
from .results import result
from .study import Study

MOST_FIELDS = 16
"""A tree that asks about more columns has a field only for those on the case's path."""


@dataclass
class CaseDraft:
    """A case being filled in. Values are kept by name, so that they outlive a change of tree."""

    row: int | None = None
    """Of the table, to start from. Without one it starts from typical values, unless `blank`."""
    blank: bool = False
    changes: dict[tuple[str, str], float | str] = field(default_factory=dict)
    """By the column's name and kind. A category is given by its label, as codes can change."""

    @staticmethod
    def first(study: Study) -> "CaseDraft":
        return CaseDraft(int(study.rows(study.sides[-1]).row_ids[0]) if study.source else None)

    def alter(self, study: Study, values: dict[str, float]) -> None:
        for column in study.model().narrowed.schema.columns:
            if (value := values.get(column.name)) is not None:
                is_level = not column.continuous and value >= 0
                self.changes[column.name, column.kind] = column.spell(value) if is_level else value

    def case(self, study: Study) -> Floats:
        model, typical = study.model().narrowed, study.typical()
        columns = model.schema.columns
        if self.row is not None and study.source and self.row < len(study.table().frame):
            case = case_of(model, study.table().frame, self.row)
        else:
            case = np.array([math.nan if self.blank else typical[c.name].value for c in columns])
        for at, column in enumerate(columns):
            value = self.changes.get((column.name, column.kind), case[at])
            if not isinstance(value, str):
                case[at] = value
            elif value in column.levels:
                case[at] = column.levels.index(value)
        return case


def fields(study: Study, case: Floats) -> list[int]:
    """The columns of the narrowed model to ask for, in the order in which the tree does."""
    model = study.model().narrowed
    asked = model.tree.splits.column
    if len(model.schema.columns) > MOST_FIELDS:
        asked = asked[model.tree.lineage(leaf_of(model, case))]
    return pd.unique(asked[asked >= 0]).tolist()


@result("Searching the leaves", Study.model, Study.typical, "sharing.unchangeable")
def changes(study: Study, case: Floats) -> list[Change]:
    fixed = study.settings.sharing.unchangeable
    return smallest_changes(study.model().narrowed, case, study.typical(), fixed)


@result("Finding the rows", scores.tally)
def rows_behind(study: Study, leaf: int) -> Ints:
    """The table's rows that a leaf learned from."""
    tally = scores.tally(study, "training")
    return tally.dataset.row_ids[tally.reached() == leaf]


def needed(study: Study) -> list[str]:
    """The columns that a file must have."""
    return [column.name for column in study.model().narrowed.schema.inputs]


def score(
    study: Study, source: Source, reading: ReadOptions | None = None, *, force: bool = False
) -> Scored:
    """`reading` overrules the training table's options. Without `force`, a column that is unlike
    training raises `MismatchError`.
    """
    return scored(study, source, reading or ReadOptions(), force)


def applied(study: Study, source: Source, *, force: bool = False) -> Applied:
    """Only each row's leaf, with no text added and nothing stored."""
    return _apply(study, source, ReadOptions(), force)


def check(
    study: Study, source: Source, reading: ReadOptions | None = None, *, force: bool = False
) -> Checked:
    """Whether the tree holds on a file's rows. The arguments are those of `score`."""
    return checked(study, source, reading or ReadOptions(), force)


@result("Scoring the file", Study.model)
def scored(study: Study, source: Source, reading: ReadOptions, force: bool) -> Scored:
    options, own = _options(study, reading), _is_own(study, source, reading)
    return score_file(
        study.model(), source, options, sheet=reading.sheet, go_on=force, learned_from=own
    )


@result("Checking the tree on the file", saving.saved_model, segments.table)
def checked(study: Study, source: Source, reading: ReadOptions, force: bool) -> Checked:
    model, evidence = study.model().narrowed, saving.saved_model(study).evidence
    then = evidence.trained_on(model)
    applied = _apply(study, source, reading, force, then.weight, then.groups)
    weights, groups = applied.weights(then.weight), applied.groups(then.groups)
    aside = applied.covered & applied.set_aside(study.settings.preparation)
    notes = file_notes(applied)
    if aside.any():
        name = model.each_target[0].schema.target.name
        notes.append(f"Left out, as in training: {count(aside.sum(), 'row')}, for their {name}.")

    if not (used := applied.covered & ~aside).any():
        raise UserError(f"{source.name} has no row to check. {scope(model)}".strip())
    if then.weight and weights is None:
        notes.append(f"The file has no {then.weight.name}, so its rows count alike, unlike before.")
    elif then.weight and weights is not None:
        if not (used & (weights > 0)).any():
            raise UserError(f"No row has a {then.weight.name} above zero. Fill in that column.")
        if left := int((used & (weights == 0)).sum()):
            notes.append(f"Left out: {count(left, 'row')} with no {then.weight.name} above zero.")
        used = used & (weights > 0)
    if then.groups and groups is None and then.rows_a_group > 1:
        notes.append(
            f"The file has no {listing(then.groups)}, so its rows are taken to come in groups as "
            "large as in training. Add it for a sharper check."
        )
    if not evidence.population:
        notes.append("For a shift by column, open this older project with its table and save it.")

    true_rate = study.settings.preparation.true_rate
    if true_rate is not None and applied.labelled.any():
        notes.append(
            f"The tree's rates are weighted to a true rate of {percent(true_rate)}, and the new "
            "rows are not. Check it on rows that were not oversampled."
        )

    def drift(table: Segments, known: Evidence) -> Drift:
        own = replace(applied, model=table.model.narrowed)
        labelled = used & own.labelled
        now = Observed.of(
            own.model,
            then,
            own.dataset(used, weights, groups),
            own.dataset(labelled, weights, groups) if labelled.any() else None,
        )
        return Drift(table, then, known.test, known.baseline, now, 1 + len(evidence.others))

    others = tuple(starmap(drift, evidence.of_others(study.model())))
    in_view = drift(segments.table(study), evidence)
    return Checked(in_view, tuple(notes), _is_own(study, source, reading), others)


@result("Looking for sheets", Study.model)
def sheets(study: Study, source: Source) -> tuple[tuple[str, ...], str | None]:
    """A file's sheets, and the one that is scored unless another is chosen."""
    with suppress(UserError):  # Scoring it will say what is wrong.
        grid = scoring.load(source, study.model().narrowed.schema, study.settings.reading, 10_000)
        return grid.sheets, grid.assumed.sheet
    return (), None


def _apply(
    study: Study,
    source: Source,
    reading: ReadOptions,
    force: bool,
    also: Column | None = None,
    groups: tuple[str, ...] = (),
) -> Applied:
    model, options = study.model().narrowed, _options(study, reading)
    wanted = model.schema.with_columns(*model.schema.columns, *filter(None, [also]))
    table = read_for_scoring(
        source, wanted, options, sheet=reading.sheet, go_on=force, spelled=groups
    )
    return Applied.of(model, table)


def _options(study: Study, reading: ReadOptions) -> ReadOptions:
    own = study.settings.reading
    given = reading.model_dump(exclude_defaults=True) | {"columns": own.columns | reading.columns}
    return own.replace(**given)


def _is_own(study: Study, source: Source, reading: ReadOptions) -> bool:
    saved = study.saved_model
    sheet = saved.evidence.sheet if saved else study.table().assumed.sheet
    digests = [data.digest for data in (study.data, *study.data.parts[:1])]
    return source.digest in digests and (not sheet or reading.sheet in (None, sheet))
