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
"""With fewer distinct rows than this there is no telling, and repeats are put down to chance."""
UNLIKELY = 0.05
"""A row is rare if chance would repeat it under this share as often as the table's rows repeat."""
IMPOSSIBLE = 1e-9
"""One repeated row is proof of copying if chance would give it fewer twins than this."""
MIN_UNEXPLAINED_SHARE = 0.25
MIN_UNEXPLAINED_ROWS = 3
N_PROBES = 128
"""How many of the repeated rows are examined."""
MAX_POOL_CELLS = 1_500_000
"""The size of the sample of distinct rows that they are compared with."""

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def find_copies(columns: list[pd.Series], rows: Ints, has_identifier: bool = False) -> Ints | None:
    """Return for each row the position of the first that equals it, or None if none is a copy.

    Chance does not repeat an identifier, so with one among the columns all equal rows are copies.
    """
    first = first_equal(columns, rows)
    counts = np.bincount(first, minlength=len(rows))
    is_first = counts > 0
    if is_first.all():
        return None
    if has_identifier or are_copies(columns, rows[is_first], counts[is_first]):
        return first
    return None


def _hashes(column: pd.Series, rows: Ints) -> Ints:
    return pd.util.hash_pandas_object(column.take(rows), index=False).to_numpy()


def _is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def _hashing_order(column: pd.Series) -> tuple[bool, int]:
    """A sort key: text last, and otherwise the most distinct values first, in a sample of rows."""
    return _is_text(column), -column.iloc[:: len(column) // 500 + 1].nunique()


def first_equal(columns: list[pd.Series], rows: Ints) -> Ints:
    """Return for each of `rows` the position among them of the first that equals it.

    The columns are hashed one at a time. For speed, rows that are already unique are dropped after
    3 columns and after 12, and before the text, which is by far the slowest to hash.
    """
    columns = sorted(columns, key=_hashing_order)
    n_before_text = sum(not _is_text(column) for column in columns)
    first = np.arange(len(rows))
    tied, tied_rows = first.copy(), rows
    digest = np.zeros(len(rows), np.uint64)
    for n_hashed, column in enumerate(columns, start=1):
        digest *= _HASH_MULTIPLIER
        digest += _hashes(column, tied_rows).view(np.uint64)
        if n_hashed in (3, 12, n_before_text, len(columns)):
            ordered = np.sort(digest)
            repeated = ordered[1:][ordered[1:] == ordered[:-1]]
            is_tied = pd.Series(digest).isin(repeated).to_numpy()
            tied, tied_rows, digest = tied[is_tied], tied_rows[is_tied], digest[is_tied]
            if len(tied) == 0:
                return first
    first[tied] = tied[first_occurrence(digest)]
    return first


def first_occurrence(keys: Ints) -> Ints:
    """Return for each key the position at which it first occurs."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def are_copies(
    columns: list[pd.Series], distinct: Ints, counts: Ints, near_twins: bool = True
) -> bool:
    """Whether rows repeat more than chance explains, judged on a sample of the repeated ones.

    `distinct` has one position for each different row, and `counts` how many rows equal it.
    Without `near_twins`, only common values can explain a repeat.
    """
    if len(distinct) < MIN_DISTINCT or counts.max() == 1:
        return False
    repeated = distinct[counts > 1]
    random = np.random.default_rng(0)
    probes = random.choice(repeated, min(len(repeated), N_PROBES), replace=False)
    pool_size = min(len(distinct), MAX_POOL_CELLS // len(columns))
    pool = np.union1d(random.choice(distinct, pool_size, replace=False), probes)

    expected_twins = np.full(len(probes), float(len(distinct)))
    n_equal_columns = np.zeros((len(probes), len(pool)), np.int16)
    for column in columns:
        is_equal = _hashes(column, probes)[:, None] == _hashes(column, pool)
        expected_twins *= is_equal.mean(axis=1)
        n_equal_columns += is_equal

    unexplained = expected_twins < UNLIKELY * len(repeated) / len(distinct)
    is_copied_whole = np.gcd.reduce(counts) > 1
    if near_twins and not is_copied_whole:
        max_differences = min(3, max(1, round(len(columns) / 7)))
        n_near = (n_equal_columns >= len(columns) - max_differences).sum(axis=1)
        unexplained &= n_near == 1  # Each probe is in the pool, and matches itself.
    is_convincing = (
        unexplained.sum() >= MIN_UNEXPLAINED_ROWS
        or (expected_twins[unexplained] < IMPOSSIBLE).any()
    )
    return bool(is_convincing and unexplained.mean() >= MIN_UNEXPLAINED_SHARE)
