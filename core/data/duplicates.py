"""Telling copied rows from rows that repeat by chance.

A copy equals another row in every column, identifier included. In the test rows it is an answer
that the tree has already seen. But a coarse table with no identifier repeats rows by nature, and
future rows will repeat them too, so keeping those together would understate the score. Chance
explains a repeated row in either of two ways:

- its values are common: were the columns independent, such a row would repeat at least a
  twentieth as often as this table's rows do;
- it has a near twin, a row that differs in only a column or so. Where dependent columns make
  exact matches, they make near misses too. But they do not make every row's count a multiple of
  the same number, so a near twin is no excuse in a table that was copied whole.

A table holds copies when a good share of its repeated rows have neither explanation.
"""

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


def find_copies(columns: list[pd.Series], rows: Ints, identified: bool = False) -> Ints | None:
    """For each row the position of the first that equals it, or None if there are no copies.

    Chance does not repeat an identifier, so equal rows that are `identified` need no judging.
    """
    first = first_equal(columns, rows)
    sizes = np.bincount(first, minlength=len(rows))
    if sizes.all():
        return None
    return first if identified or are_copies(columns, rows[sizes > 0], sizes[sizes > 0]) else None


def _hashes(column: pd.Series, rows: Ints) -> Ints:
    return pd.util.hash_pandas_object(column.take(rows), index=False).to_numpy()


def first_equal(columns: list[pd.Series], rows: Ints) -> Ints:
    """For each row, the position of the first that equals it in these columns.

    Hashes a column at a time, and soon drops the rows that already stand alone.
    """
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
    first[alive] = alive[first_with(digest)]
    return first


def first_with(keys: Ints) -> Ints:
    """For each key, the position at which it first stands."""
    _, leaders, group = np.unique(keys, return_index=True, return_inverse=True)
    return leaders[group]


def are_copies(
    columns: list[pd.Series], distinct: Ints, sizes: Ints, near_twins: bool = True
) -> bool:
    """Compares a sample of the repeated rows with a sample of all the different rows.

    `sizes` counts the rows that equal each. Without `near_twins`, only common values are an excuse.
    """
    if len(distinct) < MIN_DISTINCT or sizes.max() == 1:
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
    unexplained = rare & (alone | (not near_twins or np.gcd.reduce(sizes) > 1))
    convincing = (
        unexplained.sum() >= UNEXPLAINED_ROWS or (expected_twins[unexplained] < IMPOSSIBLE).any()
    )
    return bool(convincing and unexplained.mean() >= UNEXPLAINED_SHARE)
