"""Columns as the search reads them: each value beside the code of its bin.

Bins only speed the search up and never change its answer, so their edges can come from a
sample, and the folds of a cross-validation can share them. Code 0 is a missing value. A
category's bins are its levels.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.schema import Column
from ...errors import UserError
from ...runtime.jit import helper, in_place, inline
from ...runtime.numba_internals import prefetch
from ...runtime.threads import parallel_map
from ...types import Bools, Floats, Ints

MISSING = 0
N_BINS = 256
MOST_LEVELS = 2**16 - 2
SAMPLE_ROWS = 16_000
CELLS_A_BLOCK = 60_000
CELLS_A_TASK = 1_000_000
ROWS_IN_CACHE = 8_192
SHALLOW = 4
"""Down to this depth, the nodes are too few for `Bins.by_row` to repay its making."""
ROWS_AHEAD = 12


class Bins(NamedTuple):
    values: Floats
    """Columns × rows."""
    codes: NDArray[np.uint16]
    by_row: NDArray[np.uint16]
    """The same codes as rows × columns, or none. A deep node's rows lie far apart, and here each
    costs one load from memory, not one for each column."""
    edges: Floats
    """Columns × bins: a bin holds the values above the edge before it, up to its own."""
    mixed: Bools
    """Columns × bins: whether a bin may hold more than one value."""
    n_bins: Ints
    n_levels: Ints
    """Zero for continuous columns."""
    ordered: Bools
    """Whether a category's levels are a scale."""
    steps: Floats
    """Columns × `Column.steps`, filled up with NaN."""


def bin_table(X: NDArray[Any], columns: Sequence[Column], depth: int | None = None) -> Bins:
    """Bin a rows × columns matrix, for trees of at most some `depth`.

    One that is float64, column by column, is not copied.
    """
    n_levels = [0 if column.continuous else max(1, len(column.levels)) for column in columns]
    if max(n_levels) > MOST_LEVELS:
        name = columns[int(np.argmax(n_levels))].name
        raise UserError(f"{name} has more than {MOST_LEVELS:,} categories. Leave it out.")
    steps = np.full((len(columns), max(len(column.steps) for column in columns)), np.nan)
    for own, column in zip(steps, columns, strict=True):
        own[: len(column.steps)] = column.steps
    n_rows, n_columns = X.shape
    is_deep = n_rows > ROWS_IN_CACHE and n_columns > 1 and (depth is None or depth > SHALLOW)
    bins = Bins(
        values=_by_column(X),
        codes=np.empty((n_columns, n_rows), np.uint16),
        by_row=np.empty((n_rows, n_columns) if is_deep else (0, 0), np.uint16),
        edges=np.full((n_columns, N_BINS), np.inf),
        mixed=np.zeros((n_columns, N_BINS), np.bool_),
        n_bins=np.array(n_levels, np.int64) + 1,
        n_levels=np.array(n_levels, np.int64),
        ordered=np.array([column.ordered for column in columns]),
        steps=steps,
    )
    step = max(1, CELLS_A_TASK // n_rows)

    def bin_some(first: int) -> None:
        sample = bins.values[first : first + step, :: -(-n_rows // SAMPLE_ROWS)]
        _bin(bins, first, np.sort(np.ascontiguousarray(sample), axis=1))

    parallel_map(bin_some, range(0, n_columns, step))
    if is_deep:
        _transpose(bins.codes, bins.by_row)
    return bins


@inline
def value_of(column: Floats, ids: Ints, row: int) -> float:
    """The value of `ids[row]`, in a loop over the rows. A later one starts to load."""
    prefetch(column[ids[min(row + np.uint64(4 * ROWS_AHEAD), np.uint64(len(ids) - 1))] :])
    return column[ids[row]]


@inline
def fetch_ahead(table: NDArray[Any], ids: Ints, row: int, first: int, last: int) -> None:
    """Start to load the columns from `first` to `last`, for an id that comes soon after `row`."""
    later = table[ids[min(row + ROWS_AHEAD, len(ids) - 1)]]
    prefetch(later[first:])
    prefetch(later[last:])


def _by_column(X: NDArray[Any]) -> Floats:
    if X.dtype == np.float64 and X.flags.f_contiguous and X.flags.writeable:
        return X.T
    values = np.empty(X.shape[::-1])
    _transpose(X, values)
    return values


def _transpose(source: NDArray[Any], into: NDArray[Any]) -> None:
    """A block of the longer side at a time, which stays in the cache."""
    X, values = (source, into) if len(source) >= len(into) else (source.T, into.T)
    block = max(64, CELLS_A_BLOCK // X.shape[1])
    task = 64 * block

    def copy(first: int) -> None:
        for start in range(first, min(first + task, len(X)), block):
            values[:, start : start + block] = X[start : start + block].T

    parallel_map(copy, range(0, len(X), task))


@in_place
def _bin(bins: Bins, first: int, samples: Floats) -> None:
    for column in range(first, first + len(samples)):
        values, codes = bins.values[column], bins.codes[column]
        if bins.n_levels[column]:
            for row in range(len(values)):
                codes[row] = values[row] + 1 if values[row] >= 0 else MISSING
        else:
            bins.n_bins[column] = _choose_edges(samples[column - first], bins.edges[column])
            _look_up(values, bins.edges[column], codes, bins.mixed[column])


@helper
def _choose_edges(sample: Floats, edges: Floats) -> int:
    """Every distinct value of a sorted sample if there is room, else its quantiles."""
    present = distinct = 0
    while present < len(sample) and not np.isnan(sample[present]):
        distinct += present == 0 or sample[present] != sample[present - 1]
        present += 1
    picks = present if distinct <= N_BINS - 2 else N_BINS - 2
    edges[MISSING] = np.nan
    last = 0
    for pick in range(picks):
        value = sample[(pick + 1) * present // picks - 1]
        if value != edges[last]:
            last += 1
            edges[last] = value
        elif picks < present and value > -np.inf:
            # A value that fills several quantiles gets a bin to itself.
            below = np.nextafter(value, -np.inf)
            if edges[last - 1] != below:
                edges[last], edges[last + 1] = below, value
                last += 1
    return last + 2


@helper
def _look_up(values: Floats, edges: Floats, codes: NDArray[np.uint16], mixed: Bools) -> None:
    # A binary search, a step at a time for a block of rows, so that no step waits for the last.
    # A comparison is multiplied in, as a branch on it would be mispredicted half the time.
    for first in range(0, len(values), 512):
        block, found = values[first : first + 512], codes[first : first + 512]
        step = np.uint64(N_BINS // 2)
        for row in range(len(block)):
            found[row] = step * (block[row] > edges[step])
        while step > 1:
            step >>= np.uint64(1)
            for row in range(len(block)):
                found[row] += step * (block[row] > edges[np.uint64(found[row]) + step])
        for row in range(len(block)):
            found[row] = MISSING if np.isnan(block[row]) else found[row] + 1
        for row in range(len(block)):
            if not mixed[found[row]]:
                mixed[found[row]] = block[row] != edges[found[row]]
