"""The current tree on new rows: one case, a file to score, and a check that it still holds.

All of it works from a project alone, except starting a case from one of the table's rows.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..analysis.counterfactual import Change, case_of, leaf_of, smallest_changes
from ..data.read_options import ReadOptions
from ..data.source import Source
from ..errors import UserError
from ..export.report.check import check_to_html
from ..export.scored_file import Scored, score_file
from ..present.drift import Checked
from ..reading import scoring
from ..scoring import files
from ..types import Floats, Ints
from . import evidence, saving, scores
from .document import Document, OpenProject, require_table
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
        """On the first test row, or the first training row if none is held out."""
        return CaseDraft(int(study.rows(study.sides[-1]).row_ids[0]))

    def alter(self, document: Document, values: dict[str, float]) -> None:
        for column in document.model().narrowed.schema.columns:
            if (value := values.get(column.name)) is not None:
                is_level = not column.continuous and value >= 0
                self.changes[column.name, column.kind] = column.spell(value) if is_level else value

    def case(self, document: Document) -> Floats:
        model, typical = document.model().narrowed, document.typical()
        columns = model.schema.columns
        if self.row is not None and self.row < len(frame := require_table(document).table().frame):
            case = case_of(model, frame, self.row)
        else:
            case = np.array([math.nan if self.blank else typical[c.name].value for c in columns])
        for at, column in enumerate(columns):
            value = self.changes.get((column.name, column.kind), case[at])
            if not isinstance(value, str):
                case[at] = value
            elif value in column.levels:
                case[at] = column.levels.index(value)
        return case


def fields(document: Document, case: Floats) -> list[int]:
    """The columns of the narrowed model to ask for, in the order in which the tree does."""
    model = document.model().narrowed
    asked = model.tree.splits.column
    if len(model.schema.columns) > MOST_FIELDS:
        asked = asked[model.tree.lineage(leaf_of(model, case))]
    return pd.unique(asked[asked >= 0]).tolist()


@result("Searching the leaves", *Study.typical.reads, "sharing.unchangeable")
def changes(document: Document, case: Floats) -> list[Change]:
    fixed = document.settings.sharing.unchangeable
    return smallest_changes(document.model().narrowed, case, document.typical(), fixed)


@result("Finding the rows", scores.tally)
def training_rows_of(study: Study, leaf: int) -> Ints:
    """The table's rows that a leaf learned from."""
    tally = scores.tally(study, "training")
    return tally.dataset.row_ids[tally.reached() == leaf]


def required_columns(document: Document) -> list[str]:
    """The columns that a file must have."""
    return [column.name for column in document.model().narrowed.schema.inputs]


def score(
    document: Document, source: Source, reading: ReadOptions | None = None, *, force: bool = False
) -> Scored:
    """`reading` overrules the training table's options. Without `force`, a column that is unlike
    training raises `MismatchError`.
    """
    return scored(document, source, reading or ReadOptions(), force)


def check(
    document: Document, source: Source, reading: ReadOptions | None = None, *, force: bool = False
) -> Checked:
    """Whether the tree holds on a file's rows. The arguments are those of `score`."""
    return checked(document, source, reading or ReadOptions(), force)


def check_report(
    document: Document, source: Source, reading: ReadOptions | None = None, *, force: bool = False
) -> str:
    """That check as one HTML file."""
    found = check(document, source, reading, force=force)
    return check_to_html(saving.own_tree(document), found, source.name, source.digest)


@result("Scoring the file", *Study.model.reads, "sharing.reasons")
def scored(document: Document, source: Source, reading: ReadOptions, force: bool) -> Scored:
    if isinstance(document, OpenProject):
        return files.score(document.fitted(), source, reading, force=force)
    # A study's fitted tree would first gather its evidence, which scoring does not need.
    return score_file(
        document.model(),
        source,
        files.read_options(document.settings, reading),
        sheet=reading.sheet,
        force=force,
        reasons=document.settings.sharing.reasons,
        learned_from=is_training_table(document, source, reading),
    )


def is_training_table(document: Document, source: Source, reading: ReadOptions) -> bool:
    """Whether a file is the tree's own table, at the sheet that the tree learned from."""
    if isinstance(document, OpenProject):
        sheet = document.fitted().evidence.sheet
    else:
        sheet = evidence.chosen_sheet(document.table())
    return files.is_training_table(document.data, sheet, source, reading)


@result("Checking the tree on the file", *saving.FITTED_FROM)
def checked(document: Document, source: Source, reading: ReadOptions, force: bool) -> Checked:
    return files.check(saving.own_tree(document), source, reading, force=force)


@result("Looking for sheets", *Study.model.reads)
def sheets(document: Document, source: Source) -> tuple[tuple[str, ...], str | None]:
    """A file's sheets, and the one that is scored unless another is chosen."""
    with suppress(UserError):  # Scoring it will say what is wrong.
        grid = scoring.load(
            source, document.model().narrowed.schema, document.settings.reading, 10_000
        )
        return grid.sheets, grid.assumed.sheet
    return (), None
