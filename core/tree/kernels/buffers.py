"""The working memory of one thread's search, and arithmetic on tallies."""

from typing import NamedTuple

import numpy as np

from ...runtime.jit import inline
from ...types import Bools, Floats, Ints
from .bins import N_BINS

# Each round of refinement leaves at most 128 runs waiting, and settles 7 of a value's 64 bits.
MOST_RUNS = N_BINS + 128 * 16
MOST_COLUMNS, MOST_CELLS = 32, 2**17
"""How many columns are tallied together, and how large their histograms may be."""


class Buffers(NamedTuple):
    histogram: Floats
    """Bins × tally. Every search leaves it zero again.

    It has room for one or more columns, of as many bins as `order` has entries.
    """
    tallies: Floats
    """Room for a few tallies."""
    order: Ints
    keys: Floats
    branch: Ints
    rows_in_bin: Ints
    """`order`, `keys`, `branch` and `rows_in_bin` have an entry for each bin."""
    mixed: Bools
    occupied: Ints
    """A bit for each of a number's bins, set unless the bin is known to be empty."""
    runs: Ints
    """Runs of rows still to refine: bin, first position, number of rows, and row of `positions`."""
    run_bound: Floats
    run_left: Floats
    positions: Ints
    values: Floats
    bits: Ints
    """The memory of `values`, as integers."""
    trace: Floats
    """Row 0 counts the later rows, each a cut and its gain. With one row, nothing is traced."""

    @staticmethod
    def allocate(n_bins: int, width: int, n_rows: int, n_columns: int, traced: int) -> "Buffers":
        n_bins = max(n_bins, N_BINS) | 1  # Odd, so that columns start in different cache sets.
        n_columns = max(1, min(n_columns, MOST_COLUMNS, MOST_CELLS // (N_BINS * width)))
        values = np.empty(n_rows)
        return Buffers(
            histogram=np.zeros((n_columns * n_bins, width)),
            tallies=np.empty((4, width)),
            order=np.empty(n_bins, np.int64),
            keys=np.empty(n_bins),
            branch=np.empty(n_bins, np.int64),
            rows_in_bin=np.empty(n_bins, np.int64),
            mixed=np.empty(N_BINS, np.bool_),
            occupied=np.empty(N_BINS // 64, np.int64),
            runs=np.empty((MOST_RUNS, 4), np.int64),
            run_bound=np.empty(MOST_RUNS),
            run_left=np.empty((MOST_RUNS, width)),
            positions=np.empty((2, n_rows), np.uint32),
            values=values,
            bits=values.view(np.int64),
            trace=np.zeros((1 + traced, 2)),
        )


@inline
def for_column(buffers: Buffers, place: int) -> Buffers:
    """With the histogram of one of the columns that are tallied together."""
    return Buffers(buffers.histogram[place * len(buffers.order) :], *buffers[1:])


UNROLLED = 4
"""Every tally has this many entries, and most no more. The compiler unrolls the loop over them."""


@inline
def clear(tally: Floats) -> None:
    for slot in range(UNROLLED):
        tally[slot] = 0.0
    for slot in range(UNROLLED, len(tally)):
        tally[slot] = 0.0


@inline
def copy(source: Floats, to: Floats) -> None:
    for slot in range(UNROLLED):
        to[slot] = source[slot]
    for slot in range(UNROLLED, len(source)):
        to[slot] = source[slot]


@inline
def move(source: Floats, to: Floats) -> None:
    copy(source, to)
    clear(source)


@inline
def add(source: Floats, to: Floats, times: float = 1.0) -> None:
    for slot in range(UNROLLED):
        to[slot] += times * source[slot]
    for slot in range(UNROLLED, len(source)):
        to[slot] += times * source[slot]
