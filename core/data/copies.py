"""Telling copied rows from rows that repeat by chance.

A copy in the test rows is an answer that the tree has already seen. But a coarse table repeats
rows by nature, and future rows will repeat them too, so keeping those together would understate
the score. Chance explains a repeated row in either of two ways:

- its values are common: were the columns independent, such a row would repeat at least a
  twentieth as often as this table's rows do;
- it has a near twin, a row that differs in only a column or so. Where dependent columns make
  exact matches, they make near misses too. But they do not make every row's count a multiple of
  the same number, so a near twin is no excuse in a table that was copied whole.

A table holds copies when a good share of its repeated rows have neither explanation.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..types import Ints

MIN_DISTINCT = 20
"""With fewer different rows than this there is no telling, and repeats count as natural."""
UNLIKELY = 0.05
IMPOSSIBLE = 1e-9
UNEXPLAINED_SHARE = 0.25
UNEXPLAINED_ROWS = 3
PROBES = 128
POOL_CELLS = 1_500_000


@dataclass(frozen=True, eq=False)
class Repeats:
    rows: int = 0
    """How many rows equal an earlier row."""
    groups: Ints | None = None
    """If they are copies: for each row, the position of the first row that it equals."""


def find_repeats(columns: list[pd.Series], rows: Ints) -> Repeats:
    """The repeats among `rows`, comparing those columns."""
    columns = [column for column in columns if not _is_serial(column)]
    if not columns:
        return Repeats()
    first = _first_equal(columns, rows)
    sizes = np.bincount(first, minlength=len(rows))
    distinct = rows[sizes > 0]
    copied = len(distinct) < len(rows) and _are_copies(columns, distinct, sizes[sizes > 0])
    return Repeats(len(rows) - len(distinct), first if copied else None)


def _is_serial(column: pd.Series) -> bool:
    """Whole numbers that never repeat: a copy may have been given a fresh one."""
    if column.dtype.kind not in "if":
        return False
    return bool((column.iloc[:1_000] % 1 == 0).all()) and all(
        part.is_unique for part in (column.iloc[:1_000], column)
    )


def _hashes(column: pd.Series, rows: Ints) -> Ints:
    return pd.util.hash_pandas_object(column.take(rows), index=False).to_numpy()


def _first_equal(columns: list[pd.Series], rows: Ints) -> Ints:
    """Hashes a column at a time, and soon drops the rows that already stand alone."""
    first = np.arange(len(rows))
    alive, alive_rows = first.copy(), rows
    digest = np.zeros(len(rows), np.uint64)
    for done, column in enumerate(columns, start=1):
        digest *= np.uint64(0x9E3779B97F4A7C15)
        digest += _hashes(column, alive_rows).view(np.uint64)
        if done in (3, 12, len(columns)):
            ordered = np.sort(digest)
            shared = pd.Series(digest).isin(ordered[1:][ordered[1:] == ordered[:-1]]).to_numpy()
            alive, alive_rows, digest = alive[shared], alive_rows[shared], digest[shared]
            if len(alive) == 0:
                return first
    _, leaders, group = np.unique(digest, return_index=True, return_inverse=True)
    first[alive] = alive[leaders][group]
    return first


def _are_copies(columns: list[pd.Series], distinct: Ints, sizes: Ints) -> bool:
    """Compares a sample of the repeated rows with a sample of all the different rows."""
    if len(distinct) < MIN_DISTINCT:
        return False
    repeated = distinct[sizes > 1]
    random = np.random.default_rng(0)
    probes = random.choice(repeated, min(len(repeated), PROBES), replace=False)
    size = min(len(distinct), POOL_CELLS // len(columns))
    pool = np.union1d(random.choice(distinct, size, replace=False), probes)

    expected_twins = np.full(len(probes), float(len(distinct)))
    matches = np.zeros((len(probes), len(pool)), np.int16)
    for column in columns:
        same = _hashes(column, probes)[:, None] == _hashes(column, pool)
        expected_twins *= same.mean(axis=1)
        matches += same
    near = min(3, max(1, round(len(columns) / 7)))
    alone = (matches >= len(columns) - near).sum(axis=1) == 1  # each probe matches itself
    rare = expected_twins < UNLIKELY * len(repeated) / len(distinct)
    unexplained = rare & (alone | (np.gcd.reduce(sizes) > 1))
    convincing = (
        unexplained.sum() >= UNEXPLAINED_ROWS or (expected_twins[unexplained] < IMPOSSIBLE).any()
    )
    return bool(convincing and unexplained.mean() >= UNEXPLAINED_SHARE)
