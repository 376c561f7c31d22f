"""Finding the rows that belong together, such as one customer's, where nobody has said which.

Split at random, such rows let a tree recognise a customer instead of learning anything. This
module gathers the evidence and decides. `identifier_names` has the evidence from columns' names,
and `repeats` the evidence from their values.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.duplicates import find_copies, first_equal, first_occurrence
from ..data.table import Table
from ..types import Floats, Ints
from . import repeats
from .identifier_names import Identifier, find_named_identifiers, names_a_fixed_effect
from .preparation import Preparation, Role
from .repeats import RepeatingColumns


@dataclass(frozen=True)
class GroupEvidence:
    """What suggests that a table's rows come in groups, whether or not they are then grouped."""

    identifier: str | None = None
    """An identifier that repeats."""
    repeating_columns: RepeatingColumns | None = None
    is_frequency_table: bool = False
    """Whether each row counts one class among the cases that have its predictors' values."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """Which rows stay together in every split and fold, and why."""

    rows: Ints
    """The table's rows that were looked at."""
    first: Ints | None
    """For each of them, the position of its group's first row. None where there are no groups."""
    column: str | None
    """The column that names the groups."""
    by: tuple[str, ...]
    """Or else the predictors whose values define them."""
    is_given: bool
    """Whether the user chose the `column` or `by`."""
    copies: int
    """The number of rows that are copies of an earlier row."""
    evidence: GroupEvidence

    def among(self, rows: Ints) -> Ints | None:
        """Return `first` for a subset of the rows, as positions within that subset."""
        if self.first is None or len(rows) == len(self.rows):
            return self.first
        return first_occurrence(self.first[np.searchsorted(self.rows, rows)])


def find_grouping(
    table: Table,
    roles: dict[str, Role],
    preparation: Preparation,
    rows: Ints,
    partition: Floats | None,
) -> Grouping:
    """Return the groups among `rows`: those that the settings give, or else those that are found.

    `partition` is 1 for the user's own test rows. They are not used as evidence, because their
    identifiers may have started again at 1.
    """
    evidence_rows = rows if partition is None else rows[partition[rows] == 0]
    candidates = _with_role(roles, "predictor", "unused", "group")
    identifiers = find_named_identifiers(table, candidates, evidence_rows)

    copy_of = _find_copied_rows(table, roles, identifiers, rows)
    copies = rows[:0] if copy_of is None else rows[copy_of != np.arange(len(rows))]

    evidence = _gather_evidence(table, roles, preparation, identifiers, evidence_rows, copies)
    column, by = _choose_key(evidence, roles, preparation)
    key = (column,) if column else by
    return Grouping(
        rows=rows,
        first=_first_rows(table, key, rows, copy_of if preparation.group_copies else None),
        column=column,
        by=by,
        is_given=_has_given_groups(preparation),
        copies=len(copies),
        evidence=evidence,
    )


def _with_role(roles: dict[str, Role], *wanted: Role) -> tuple[str, ...]:
    return tuple(name for name, role in roles.items() if role in wanted)


def _has_given_groups(preparation: Preparation) -> bool:
    return bool(preparation.group or preparation.group_by)


def _find_copied_rows(
    table: Table, roles: dict[str, Role], identifiers: list[Identifier], rows: Ints
) -> Ints | None:
    """For each row, the position of the first that it is a copy of. None if there are no copies."""
    # Identifiers go first, as they tell most rows apart at once.
    first_names = [identifier.name for identifier in identifiers]
    other_names = [
        name for name, role in roles.items() if role != "partition" and name not in first_names
    ]
    has_identifier = bool(identifiers) or any(
        reason.startswith("an identifier") for reason in table.unused.values()
    )
    columns = [table.frame[name] for name in (*first_names, *other_names)]
    return find_copies(columns, rows, has_identifier)


def _gather_evidence(
    table: Table,
    roles: dict[str, Role],
    preparation: Preparation,
    identifiers: list[Identifier],
    rows: Ints,
    copies: Ints,
) -> GroupEvidence:
    """Apply the tests in order of their cost, and stop when the groups are settled."""
    target, predictors = _with_role(roles, "target")[0], _with_role(roles, "predictor")
    identifier = next((found.name for found in identifiers if found.repeats), None)
    may_hold_counts = preparation.weight and predictors
    if may_hold_counts and repeats.is_frequency_table(table, predictors, target, rows):
        return GroupEvidence(identifier, is_frequency_table=True)
    if _has_given_groups(preparation) or (identifier and preparation.auto_group):
        return GroupEvidence(identifier)

    # Copies would make all of the columns repeat together.
    originals = np.setdiff1d(rows, copies, assume_unique=True)
    # The columns that the user switched off count, but not those that the reader set aside.
    names = [
        name
        for name, role in roles.items()
        if role == "predictor" or (role == "unused" and name not in table.unused)
    ]
    repeating = repeats.find_repeating_columns(table, names, target, originals)
    if identifier is None and repeating:
        identifier = repeating.identifier
    if identifier is None and not (repeating and repeating.same_target):
        identifier = _find_unnamed_identifier(table, names, target, originals)
    return GroupEvidence(identifier, repeating)


def _find_unnamed_identifier(
    table: Table, names: Sequence[str], target: str, rows: Ints
) -> str | None:
    for name in names[: repeats.MAX_COLUMNS]:
        if not names_a_fixed_effect(name) and repeats.determines_target(table, name, target, rows):
            return name
    return None


def _choose_key(
    evidence: GroupEvidence, roles: dict[str, Role], preparation: Preparation
) -> tuple[str | None, tuple[str, ...]]:
    """The column that names the groups, or else the predictors that define them, or neither."""
    if preparation.group:
        return preparation.group, ()
    if preparation.group_by or not preparation.auto_group:
        return None, preparation.group_by
    if evidence.identifier:
        if preparation.used.get(evidence.identifier):  # The user wants it to stay a predictor.
            return None, (evidence.identifier,)
        return evidence.identifier, ()
    if evidence.is_frequency_table:
        # Holding out only a cell's “yes” row would teach the tree that the cell means “no”.
        return None, _with_role(roles, "predictor")
    if evidence.repeating_columns and evidence.repeating_columns.same_target:
        return None, evidence.repeating_columns.columns
    return None, ()


def _first_rows(
    table: Table, key: tuple[str, ...], rows: Ints, copy_of: Ints | None
) -> Ints | None:
    """For each row, the position of the first with its key.

    A row whose whole key is missing is grouped only with its own copies.
    """
    if not key:
        return copy_of
    columns = [table.frame[name] for name in key]
    lacks_key = np.logical_and.reduce([column.isna().to_numpy()[rows] for column in columns])
    without_key = np.arange(len(rows)) if copy_of is None else copy_of
    return np.where(lacks_key, without_key, first_equal(columns, rows))
