"""What the search of one column at one node is given, works in, and returns."""

from typing import NamedTuple

import numpy as np

from ...types import Bools, Floats, Ints
from .bins import N_BINS
from .criteria import COUNT, SLOTS, WEIGHT
from .jit import inline

SUBSET, ONE_HOT, MULTIWAY = range(3)
CATEGORY_RULES = {"subset": SUBSET, "one_hot": ONE_HOT, "multiway": MULTIWAY}

# Each round of refinement leaves at most 128 runs waiting, and settles 7 of a value's 64 bits.
MOST_RUNS = N_BINS + 128 * 16


class Rules(NamedTuple):
    criterion: int
    by_ratio: bool
    categories: int
    level_penalty: bool
    min_leaf: int
    min_weight: float
    random: bool
    n_targets: int
    counted: bool
    """Whether a row may stand for several, so that a tally's count is not its number of rows."""


class Parent(NamedTuple):
    """The node to be split, as the search of one column sees it."""

    node: int
    start: int
    end: int
    total: Floats
    shares: Floats
    mean: float
    reach: float
    impurity: float
    typical_weight: float
    tolerance: float
    """Gains closer than this differ only by rounding, and count as tied."""
    direction: int
    low: float
    high: float
    """Unless the direction is 0, the children's `level`s follow it and lie within these bounds."""


class Best(NamedTuple):
    """A column's best split. The gain is -inf where it has none."""

    gain: float
    cut: float
    """Numbers: the values up to this go left."""
    missing: int
    """The branch of missing values, or -1 if the node has none."""
    left_weight: float


class Scratch(NamedTuple):
    histogram: Floats
    """Bins × tally. Every search leaves it zero again."""
    tallies: Floats
    """Room for a few tallies."""
    order: Ints
    keys: Floats
    branch: Ints
    held: Ints
    """These four have an entry for each bin."""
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
    def allocate(n_bins: int, width: int, n_rows: int, traced: int = 0) -> "Scratch":
        n_bins = max(n_bins, N_BINS)
        values = np.empty(n_rows)
        return Scratch(
            histogram=np.zeros((n_bins, width)),
            tallies=np.empty((4, width)),
            order=np.empty(n_bins, np.int64),
            keys=np.empty(n_bins),
            branch=np.empty(n_bins, np.int64),
            held=np.empty(n_bins, np.int64),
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


SHORTEST = 4
"""Every tally has this many entries, and most no more. A loop of known length is unrolled."""


@inline
def clear(tally: Floats) -> None:
    for slot in range(SHORTEST):
        tally[slot] = 0.0
    for slot in range(SHORTEST, len(tally)):
        tally[slot] = 0.0


@inline
def copy(source: Floats, to: Floats) -> None:
    for slot in range(SHORTEST):
        to[slot] = source[slot]
    for slot in range(SHORTEST, len(source)):
        to[slot] = source[slot]


@inline
def move(source: Floats, to: Floats) -> None:
    copy(source, to)
    clear(source)


@inline
def add(source: Floats, to: Floats, times: float = 1.0) -> None:
    for slot in range(SHORTEST):
        to[slot] += times * source[slot]
    for slot in range(SHORTEST, len(source)):
        to[slot] += times * source[slot]


@inline
def fills_a_leaf(tally: Floats, rules: Rules) -> bool:
    return tally[COUNT] >= rules.min_leaf and tally[WEIGHT] >= rules.min_weight


@inline
def is_allowed(left: Floats, total: Floats, rules: Rules) -> bool:
    """Whether both sides have rows and weight enough."""
    return (
        fills_a_leaf(left, rules)
        and total[COUNT] - left[COUNT] >= rules.min_leaf
        and total[WEIGHT] - left[WEIGHT] >= rules.min_weight
    )


@inline
def is_monotone(left: Floats, parent: Parent) -> bool:
    """Whether a cut keeps the column's direction. See `Nodes.level`."""
    if parent.direction == 0:
        return True
    own, whole, offset = left[SLOTS], parent.total[SLOTS], 0.0
    if not np.isnan(parent.mean):
        own, whole, offset = own + left[SLOTS + 1], whole + parent.total[SLOTS + 1], parent.mean
    first = offset + own / left[WEIGHT]
    second = offset + (whole - own) / (parent.total[WEIGHT] - left[WEIGHT])
    within = parent.low <= min(first, second) and max(first, second) <= parent.high
    return within and (second - first) * parent.direction >= 0
