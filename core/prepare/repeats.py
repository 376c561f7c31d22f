"""Evidence of groups in a table's values. No test here looks at a column's name.

Most of them compare pairs of rows that share a key. A column's agreement is the share of those
pairs in which it is equal, and its chance agreement is that share for pairs drawn at random.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.duplicates import are_copies, first_equal
from ..data.table import Table
from ..types import Floats, Ints

MAX_ROWS = 20_000
MAX_COLUMNS = 60
"""Only this many of the first rows and columns are searched."""
N_PAIRS = 1_000
"""About how many pairs of rows an agreement is estimated from."""

MIN_GROUPS = 20
MIN_REPEATING_COLUMNS = 3
MIN_AGREEMENT = 0.1
MIN_LIFT = 5.0
"""A search starts from two columns whose agreement is more than this many times that of chance."""
MIN_COLUMN_KAPPA = 0.7
MIN_TARGET_KAPPA = 0.9
"""The agreement beyond chance at which a column, or the target, is constant within groups."""

MIN_IDENTIFIER_VALUES = 50
MAX_ROWS_PER_IDENTIFIER = 20
MIN_EXPECTED_DISAGREEMENTS = 10
"""With a rare class, few pairs would differ in the target even by chance, which proves nothing."""

MAX_FREQUENCY_TABLE_CLASSES = 20


@dataclass(frozen=True)
class RepeatingColumns:
    """Columns whose values repeat together, as a customer's details do in each of their rows."""

    columns: tuple[str, ...]
    same_target: bool
    """Whether the target repeats with them, so that recognising a group gives its answer."""
    identifier: str | None = None
    """One of them that looks like a code, and alone tells the groups apart."""


def rows_to_search(rows: Ints) -> Ints:
    """Return up to `MAX_ROWS` of the rows: half from the start, and half at random from the rest.

    The start has whole groups if the table is sorted by them. The rest has their later rows if it
    is sorted by time.
    """
    if len(rows) <= MAX_ROWS:
        return rows
    half = MAX_ROWS // 2
    later = np.random.default_rng(0).choice(len(rows) - half, half, replace=False)
    return np.concatenate([rows[:half], rows[half + np.sort(later)]])


def is_frequency_table(table: Table, predictors: Sequence[str], target: str, rows: Ints) -> bool:
    """Whether the predictors' values often recur in `rows`, but never with the same target."""
    columns = [table.frame[name] for name in predictors]
    positions = np.arange(len(rows))
    return bool(
        (first_equal(columns, rows) != positions).mean() > 0.25
        and (first_equal([*columns, table.frame[target]], rows) == positions).all()
        and table.frame[target].nunique() <= MAX_FREQUENCY_TABLE_CLASSES
    )


def find_repeating_columns(
    table: Table, names: Sequence[str], target: str, rows: Ints
) -> RepeatingColumns | None:
    """Return the columns that repeat together in `rows` far more than by chance, if any do.

    It starts from the two columns that agree most, and adds those that are constant with them.
    """
    rows, names = rows[:MAX_ROWS], names[:MAX_COLUMNS]
    if len(names) < MIN_REPEATING_COLUMNS or len(rows) < 2 * MIN_GROUPS:
        return None
    columns = [table.frame[name].take(rows) for name in names]
    codes = np.array([codes_of(column) for column in columns])
    key = _key_of_best_pair(codes)
    pairs = None if key is None else pairs_sharing(key)
    if pairs is None:
        return None
    constant = [i for i in range(len(names)) if kappa(codes[i], pairs) >= MIN_COLUMN_KAPPA]
    if len(constant) < MIN_REPEATING_COLUMNS:
        return None

    together = [columns[i] for i in constant]
    group_sizes = np.bincount(first_equal(together, np.arange(len(rows))))
    first_rows = np.flatnonzero(group_sizes)
    if not are_copies(together, first_rows, group_sizes[first_rows], near_twins=False):
        return None
    identifiers = (
        names[i]
        for i in constant
        if codes[i].max() + 1 == len(first_rows) and _looks_like_codes(columns[i])
    )
    target_codes = codes_of(table.frame[target].take(rows))
    return RepeatingColumns(
        columns=tuple(names[i] for i in constant),
        same_target=kappa(target_codes, pairs) >= MIN_TARGET_KAPPA,
        identifier=next(identifiers, None),
    )


def determines_target(table: Table, name: str, target: str, rows: Ints) -> bool:
    """Whether each of a column's labels is in only a few of `rows`, all with the same target.

    Such a column acts as an identifier: a tree could only memorise it.
    """
    if not _holds_labels(table.frame[name]):
        return False
    rows = rows[:MAX_ROWS]
    codes = codes_of(table.frame[name].take(rows))
    n_labels = codes.max(initial=-1) + 1
    if n_labels < max(MIN_IDENTIFIER_VALUES, len(rows) / MAX_ROWS_PER_IDENTIFIER):
        return False
    pairs = pairs_sharing(codes)
    if pairs is None:
        return False
    target_codes = codes_of(table.frame[target].take(rows))
    expected_disagreements = len(pairs[0]) * (1 - _chance_agreement(target_codes))
    return (
        expected_disagreements >= MIN_EXPECTED_DISAGREEMENTS
        and kappa(target_codes, pairs) >= MIN_TARGET_KAPPA
    )


def _key_of_best_pair(codes: Ints) -> Ints | None:
    """The joint code of the two columns with the highest lift. `codes` is columns × rows."""
    chance = np.array([_chance_agreement(column) for column in codes])
    best_lift, key = MIN_LIFT, None
    for first in np.flatnonzero(chance < 1 / MIN_GROUPS):
        pairs = pairs_sharing(codes[first])
        if pairs is None:
            continue
        agreement = _agreement(codes, pairs)
        lift = np.where(agreement >= MIN_AGREEMENT, agreement / chance, 0)
        lift[first] = 0
        second = lift.argmax()
        if lift[second] > best_lift:
            best_lift, key = lift[second], codes[first] * codes.shape[1] + codes[second]
    return key


def pairs_sharing(key: Ints) -> tuple[Ints, Ints] | None:
    """A sample of rows, each with the next row that has its key. None if too few have a next.

    A negative key is a missing one, which no rows share.
    """
    order = np.argsort(key, kind="stable")
    ordered = key[order]
    has_next = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] >= 0))
    needed = len(key) / 3
    if len(key) == MAX_ROWS:  # This is the start of a longer table, where most have yet to recur.
        needed = min(needed, N_PAIRS)
    if len(has_next) < needed:
        return None
    sample = has_next[:: max(1, len(has_next) // N_PAIRS)]
    return order[sample], order[sample + 1]


def codes_of(values: pd.Series) -> Ints:
    """A code from 0 for each distinct value, missing included."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def _agreement(codes: Ints, pairs: tuple[Ints, Ints]) -> Floats:
    """The share of pairs in which one column is equal, or in which each of several is."""
    return (codes[..., pairs[0]] == codes[..., pairs[1]]).mean(axis=-1)


def _chance_agreement(codes: Ints) -> float:
    return float(np.square(np.bincount(codes) / len(codes)).sum())


def kappa(codes: Ints, pairs: tuple[Ints, Ints]) -> float:
    """A column's agreement beyond chance: 0 at chance, and 1 if it is equal in every pair."""
    chance = _chance_agreement(codes)
    return float(_agreement(codes, pairs) - chance) / max(1 - chance, 1e-12)


def _holds_labels(values: pd.Series) -> bool:
    return values.dtype.kind not in "fmM"


def _looks_like_codes(values: pd.Series) -> bool:
    """Whether the labels have one length and each has a digit, as `7590-VHVEG` does."""
    if not _holds_labels(values):
        return False
    labels = values.dropna().iloc[:200].astype("str").str
    return labels.len().nunique() == 1 and bool(labels.contains("[0-9]").all())
