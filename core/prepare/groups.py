"""Finding the rows that belong together, such as one customer's, where nobody has said which.

Split at random, such rows let a tree recognise a customer instead of learning anything. This
module gathers the evidence and decides. `identifier_names` has the evidence from columns' names,
`repeats` finds the values that repeat, and `memorising` measures what a tree would gain by them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.duplicates import find_copies, first_equal, first_occurrence
from ..data.table import Table
from ..types import Floats, Ints
from . import repeats
from .identifier_names import Identifier, find_named_identifiers, names_a_fixed_effect, names_a_key
from .memorising import MIN_GAIN, RowSample
from .preparation import Preparation, Role
from .repeats import RepeatingColumns

NEARLY_BEST = 0.7
"""Keys with this share of the best key's gain are taken to describe the same groups."""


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
    splits_cases: bool = False
    """Whether it is a table of counts whose cases are split, so that a row is on both sides."""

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

    copy_of = _find_renumbered_copies(table, roles, rows) if preparation.groups_by_gain else None
    if copy_of is None:
        copy_of = _find_copied_rows(table, roles, identifiers, rows)
    copies = rows[:0] if copy_of is None else rows[copy_of != np.arange(len(rows))]

    evidence = _gather_evidence(table, roles, preparation, identifiers, evidence_rows, copies)
    splits_cases = evidence.is_frequency_table and _counts_cases(table, preparation, rows)
    column, by = _choose_key(evidence, roles, preparation, splits_cases)
    key = (column,) if column else by
    return Grouping(
        rows=rows,
        first=_first_rows(table, key, rows, copy_of if preparation.group_copies else None),
        column=column,
        by=by,
        is_given=_has_given_groups(preparation),
        copies=len(copies),
        evidence=evidence,
        splits_cases=splits_cases and not key and copy_of is None,
    )


def _counts_cases(table: Table, preparation: Preparation, rows: Ints) -> bool:
    """Whether the weights of a frequency table are numbers of cases, which can be split."""
    if not preparation.groups_by_gain or preparation.weight_kind == "sampling":
        return False
    weights = table.frame[preparation.weight].take(rows)
    return weights.dtype.kind == "f" and bool((weights % 1 == 0).all())


def _with_role(roles: dict[str, Role], *wanted: Role) -> tuple[str, ...]:
    return tuple(name for name, role in roles.items() if role in wanted)


def _has_given_groups(preparation: Preparation) -> bool:
    return bool(preparation.group or preparation.group_by)


def _find_copied_rows(
    table: Table, roles: dict[str, Role], identifiers: list[Identifier], rows: Ints
) -> Ints | None:
    """For each row, the position of the first that it is a copy of. None if there are no copies."""
    has_identifier = bool(identifiers or _unused_identifiers(table))
    columns = [table.frame[name] for name, role in roles.items() if role != "partition"]
    return find_copies(columns, rows, has_identifier)


def _find_renumbered_copies(table: Table, roles: dict[str, Role], rows: Ints) -> Ints | None:
    """As `_find_copied_rows`, for copies that differ only in a row number or a fresh identifier."""
    first_file = rows[rows < len(table.frame) - table.test_rows]  # A second may start again at 1.
    sample = repeats.rows_to_search(first_file)
    numbering = [n for n in _unused_identifiers(table) if table.frame[n].take(sample).is_unique]
    names = [name for name, role in roles.items() if role != "partition" and name not in numbering]
    return find_copies([table.frame[name] for name in names], rows) if numbering and names else None


def _unused_identifiers(table: Table) -> list[str]:
    return [name for name, reason in table.unused.items() if reason.startswith("an identifier")]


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
    # The columns that the user switched off count, but not those that the reader set aside.
    names = [
        name
        for name, role in roles.items()
        if role == "predictor" or (role == "unused" and name not in table.unused)
    ]
    cells = {predictors, tuple(names)} if preparation.groups_by_gain else {predictors}
    may_hold_counts = preparation.weight and predictors
    if may_hold_counts and any(repeats.is_frequency_table(table, c, target, rows) for c in cells):
        return GroupEvidence(identifier, is_frequency_table=True)
    if _has_given_groups(preparation) or (identifier and preparation.auto_group):
        return GroupEvidence(identifier)

    # Copies would make all of the columns repeat together.
    originals = np.setdiff1d(rows, copies, assume_unique=True)
    search = _search_by_gain if preparation.groups_by_gain else _search_by_constant_target
    found = search(table, names[: repeats.MAX_COLUMNS], target, originals)
    return replace(found, identifier=identifier or found.identifier)


def _search_by_gain(table: Table, names: Sequence[str], target: str, rows: Ints) -> GroupEvidence:
    """Find the column, or the columns that repeat together, by which a tree could memorise most."""
    rows = repeats.rows_to_search(rows)
    repeating = repeats.find_repeating_columns(table, names, target, rows)
    if repeating and repeating.identifier:
        return GroupEvidence(repeating.identifier, repeating)

    sample = RowSample(table, names, target, rows)
    together = repeating.columns if repeating else ()
    key_names = [name for name in names if _is_key(name, sample.columns[name])]
    keys: list[tuple[str, ...]] = [(name,) for name in key_names]
    if together:
        keys.append(together)
    numbers = [name for name in names if table.find_column(name).kind == "number"]
    keys += [(name,) for name in numbers if name not in (*key_names, *together)]
    gains = {key: gain for key in keys if (gain := sample.gain(key))}
    if not gains:
        return GroupEvidence()

    def may_be_a_category(name: str) -> bool:
        """Whether new rows may well have the same values, as with stores. No score can tell."""
        has_few_values = sample.columns[name].nunique() < repeats.MIN_IDENTIFIER_VALUES
        return names_a_fixed_effect(name) or (has_few_values and name not in together)

    groups = {
        key: gain
        for key, gain in gains.items()
        if gain >= MIN_GAIN and (len(key) > 1 or not may_be_a_category(key[0]))
    }
    if repeating and repeating.same_target and together in gains:
        groups[together] = gains[together]  # Any gain is then the whole of the error that is left.
    if not groups:
        return GroupEvidence(None, RepeatingColumns(max(gains, key=gains.__getitem__), False))
    best = next(key for key, gain in groups.items() if gain >= NEARLY_BEST * max(groups.values()))
    if len(best) == 1 and best[0] in key_names and len(names) > 1:
        details = RepeatingColumns(together, same_target=True) if together in groups else None
        return GroupEvidence(best[0], details)
    return GroupEvidence(None, RepeatingColumns(best, same_target=True))


def _is_key(name: str, values: pd.Series) -> bool:
    """Whether a column that tells groups apart only names them. An income also measures them."""
    if values.dtype.kind != "f":
        return values.dtype.kind not in "mM"
    distinct = values.dropna().unique()
    if len(distinct) == 0 or not np.isfinite(distinct).all() or (distinct % 1).any():
        return False
    is_serial = distinct.min() in (0, 1) and distinct.max() < 2 * len(distinct)
    return names_a_key(name) or bool(is_serial)


def _search_by_constant_target(
    table: Table, names: Sequence[str], target: str, rows: Ints
) -> GroupEvidence:
    """Find groups within which the target nearly never varies, as format version 2 did."""
    repeating = repeats.find_repeating_columns(table, names, target, rows)
    if repeating and (repeating.identifier or repeating.same_target):
        return GroupEvidence(repeating.identifier, repeating)
    for name in names:
        if not names_a_fixed_effect(name) and repeats.determines_target(table, name, target, rows):
            return GroupEvidence(name, repeating)
    return GroupEvidence(None, repeating)


def _choose_key(
    evidence: GroupEvidence, roles: dict[str, Role], preparation: Preparation, splits_cases: bool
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
    if evidence.is_frequency_table and not splits_cases:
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
