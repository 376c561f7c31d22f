"""The exact best threshold of a number at a node, without sorting.

The node's rows are tallied by bin, which gives the gain at each bin's edge. A bin can hide a
better cut inside it only if `gain_bound` says so. The rows of those few bins are binned again,
more finely, and so on until no bin is left that could win. Missing values are tried on each side.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.jit import helper, inline
from ...runtime.numba_internals import leading_zeros, trailing_zeros
from ...types import Bools, Floats, Ints
from .bins import MISSING, N_BINS, ROWS_IN_CACHE, Bins
from .buffers import Buffers, add, clear, copy, move
from .criteria import COUNT, WEIGHT, add_row, cannot_beat_best, gain, gain_bound
from .nodes import Rows
from .optional_inputs import OptionalInputs, has_simple_rows, tally_in_full
from .rules import Parent, Rules, is_allowed, is_monotone

BIN, FIRST, SIZE, BUFFER = range(4)
LEFT, BOTH, MISSING_ROWS = range(3)
"""Rows of `Buffers.tallies`: the values up to the cut, those and the missing, and the missing."""


class BestCut(NamedTuple):
    """A number's best split. The gain is -inf where it has none."""

    gain: float
    cut: float
    """The values up to this go left."""
    missing: int
    """The branch of missing values, or -1 if the node has none."""
    left_weight: float


@helper
def best_threshold(
    bins: Bins,
    column: int,
    rows: Rows,
    optional: OptionalInputs,
    parent: Parent,
    rules: Rules,
    buffers: Buffers,
    to_beat: float,
) -> BestCut:
    """Search the column whose histogram is in `buffers`. Exact if it gains `to_beat` or more."""
    runs, cursor, simple = buffers.runs, buffers.order, has_simple_rows(optional)
    move(buffers.histogram[MISSING], buffers.tallies[MISSING_ROWS])
    clear(buffers.tallies[LEFT])
    n_bins, codes = bins.n_bins[column], bins.codes[column]
    if len(bins.by_row) and parent.end - parent.start <= ROWS_IN_CACHE:  # They were just read.
        codes = bins.by_row[:, column]
    edges, mixed = bins.edges[column], bins.mixed[column]
    # With few rows, most bins are empty, and it pays to mark those that are not.
    few = parent.end - parent.start < N_BINS and not rules.random
    for word in range(N_BINS // 64):
        buffers.occupied[word] = 0 if few else -1
    for row in range(parent.start, parent.end if few else 0):
        _mark_occupied(buffers.occupied, codes[rows.ids[row]])
    if rules.random:
        edges, mixed, n_bins = buffers.keys, buffers.mixed, 2
    best, waiting = BestCut(-np.inf, np.inf, -1, 0.0), 0
    first, buffer, positions = 0, 1, buffers.positions[1, :0]  # At first, all the node's rows.
    while n_bins:
        older = waiting
        best, waiting = _try_bin_edges(
            edges, mixed, n_bins, older, best, to_beat, parent, rules, buffers
        )
        if waiting > older:
            _make_room(buffers, n_bins, older, waiting, first, 1 - buffer)
            placed = buffers.positions[1 - buffer]
            for row in range(
                np.uint64(parent.start), np.uint64(0 if len(positions) else parent.end)
            ):
                code = codes[rows.ids[row]]
                if cursor[code] >= 0:
                    placed[cursor[code]] = row
                    cursor[code] += 1
            for k in range(len(positions)):
                finer = buffers.bits[k]
                if cursor[finer] >= 0:
                    placed[cursor[finer]] = positions[k]
                    cursor[finer] += 1
        edges, mixed, n_bins = buffers.keys, buffers.mixed, 0
        while waiting and not n_bins:
            waiting -= 1
            if buffers.run_bound[waiting] >= max(best.gain, to_beat) - parent.tolerance:
                first, buffer = runs[waiting, FIRST], runs[waiting, BUFFER]
                positions = buffers.positions[buffer, first : first + runs[waiting, SIZE]]
                n_bins = _bin_again(
                    bins.values[column], rows, positions, parent.means[0], simple, buffers
                )
                copy(buffers.run_left[waiting], buffers.tallies[LEFT])
        if n_bins and not simple:
            tally_in_full(rows, positions, n_bins, optional, parent, buffers)
    return best


@helper
def _try_bin_edges(
    edges: Floats,
    mixed: Bools,
    n_bins: int,
    waiting: int,
    best: BestCut,
    to_beat: float,
    parent: Parent,
    rules: Rules,
    buffers: Buffers,
) -> tuple[BestCut, int]:
    """Try the cut at each bin's edge, and add to the waiting runs each bin that could hide more."""
    left, both = buffers.tallies[LEFT], buffers.tallies[BOTH]
    missing_rows = buffers.tallies[MISSING_ROWS]
    has_missing, older = missing_rows[COUNT] > 0, waiting
    copy(left, both)
    add(missing_rows, both)
    criterion, tracing = rules.criterion, len(buffers.trace) > 1
    shares, means, n_sides = parent.shares, parent.means, 2 if has_missing else 1
    word, bits = -1, 0
    while bits or (word + 1) * 64 < n_bins:
        if not bits:
            word += 1
            bits = buffers.occupied[word]
            continue
        code, bits = word * 64 + trailing_zeros(bits), bits & (bits - 1)
        run = buffers.histogram[code]
        if run[COUNT] == 0:
            continue
        needed = max(best.gain, to_beat, 0.0) - parent.tolerance
        promising = (
            tracing
            or not cannot_beat_best(criterion, left, run, shares, means, needed)
            or (has_missing and not cannot_beat_best(criterion, both, run, shares, means, needed))
        )
        if promising and run[COUNT] > 1 and mixed[code]:
            bound = -np.inf
            for side in range(n_sides):
                bound = max(bound, _bound(buffers.tallies[side], run, parent, rules))
            if bound >= needed:
                size = buffers.rows_in_bin[code] if rules.has_frequencies else np.int64(run[COUNT])
                buffers.runs[waiting, BIN], buffers.runs[waiting, SIZE] = code, size
                buffers.run_bound[waiting] = bound
                copy(left, buffers.run_left[waiting])
                waiting += 1
        add(run, left)
        if has_missing:
            add(run, both)
        for side in range(n_sides if promising else 0):
            tally, missing = buffers.tallies[side], 1 - side if has_missing else -1
            best = _better_cut(best, tally, edges[code], missing, parent, rules, buffers.trace)
        clear(run)
    kept = older
    for index in range(older, waiting):
        if buffers.run_bound[index] >= best.gain - parent.tolerance:
            copy(buffers.runs[index], buffers.runs[kept])
            copy(buffers.run_left[index], buffers.run_left[kept])
            buffers.run_bound[kept] = buffers.run_bound[index]
            kept += 1
    return best, kept


@inline
def _mark_occupied(occupied: Ints, code: int) -> None:
    occupied[code >> 6] |= 1 << (code & 63)


@inline
def _bound(left: Floats, run: Floats, parent: Parent, rules: Rules) -> float:
    most_left, most_right = left[COUNT] + run[COUNT] - 1, parent.total[COUNT] - left[COUNT] - 1
    if min(most_left, most_right) < rules.min_leaf:
        return -np.inf
    return gain_bound(rules.criterion, left, run, parent.total, parent.means, parent.max_residual)


@inline
def _better_cut(
    best: BestCut,
    left: Floats,
    cut: float,
    missing: int,
    parent: Parent,
    rules: Rules,
    trace: Floats,
) -> BestCut:
    if not (is_allowed(left, parent, rules) and is_monotone(left, parent)):
        return best
    found = gain(rules.criterion, left, parent.total, parent.means)
    if len(trace) > 1 and trace[0, 0] < len(trace) - 1:
        trace[0, 0] += 1
        trace[int(trace[0, 0]), 0], trace[int(trace[0, 0]), 1] = cut, found
    if found >= best.gain - parent.tolerance and (
        found > best.gain + parent.tolerance or cut < best.cut
    ):
        return BestCut(found, cut, missing, left[WEIGHT])
    return best


@inline
def _make_room(
    buffers: Buffers, n_bins: int, older: int, waiting: int, first: int, buffer: int
) -> None:
    """Give each new run its place among the positions, and point its bin's cursor there."""
    for code in range(n_bins):
        buffers.order[code] = -1
    for index in range(older, waiting):
        buffers.runs[index, FIRST], buffers.runs[index, BUFFER] = first, buffer
        buffers.order[buffers.runs[index, BIN]] = first
        first += buffers.runs[index, SIZE]


@inline
def _sortable(bits: int) -> np.uint64:
    """A float's bits as an integer that sorts as the float does."""
    return np.uint64(bits ^ ((bits >> 63) | np.int64(-(2**63))))


@helper
def _bin_again(
    column: Floats, rows: Rows, positions: Ints, mean: float, simple: bool, buffers: Buffers
) -> int:
    """Tally some rows by the leading bits in which their values differ; 0 if they are all equal.

    Leaves each row's code in `buffers.bits` and each bin's largest value in `buffers.keys`.
    Rows that are not `simple` are left for the caller to tally.
    """
    values, bits, tops = buffers.values, buffers.bits, buffers.keys
    low, high = np.uint64(2**64 - 1), np.uint64(0)
    for k in range(len(positions)):
        values[k] = column[rows.ids[positions[k]]] + 0.0  # Adding zero makes -0.0 plain 0.0.
    for k in range(len(positions)):
        low, high = min(low, _sortable(bits[k])), max(high, _sortable(bits[k]))
    if low == high:
        return 0
    width = min(7, 65 - leading_zeros(len(positions)))
    shift = np.uint64(max(0, 64 - np.int64(leading_zeros(high - low)) - width))
    n_bins = int(np.int64((high - low) >> shift)) + 2
    for word in range(N_BINS // 64):
        buffers.occupied[word] = 0
    for code in range(n_bins):
        tops[code], buffers.mixed[code] = -np.inf, shift > 0
    for k in range(len(positions)):
        code = int(np.int64((_sortable(bits[k]) - low) >> shift)) + 1
        if simple:
            add_row(buffers.histogram, code, rows.y[positions[k]], rows.weight[positions[k]], mean)
        tops[code] = max(tops[code], values[k])
        bits[k] = code
        _mark_occupied(buffers.occupied, code)
    return n_bins


@helper
def draw_cut(
    values: Floats,
    rows: Rows,
    optional: OptionalInputs,
    parent: Parent,
    buffers: Buffers,
    draw: float,
) -> None:
    """Leave in `buffers` one bin to search, whose edge is uniform between the node's extremes."""
    low, high = np.inf, -np.inf
    for row in range(parent.start, parent.end):
        if np.isfinite(values[rows.ids[row]]):
            low, high = min(low, values[rows.ids[row]]), max(high, values[rows.ids[row]])
    cut = min(high, max(low, low * (1 - draw) + high * draw)) if low <= high else 0.0
    positions = buffers.positions[0, : parent.end - parent.start]
    for k in range(len(positions)):
        positions[k], value = parent.start + k, values[rows.ids[parent.start + k]]
        buffers.bits[k] = MISSING if np.isnan(value) else 1 + (value > cut)
    tally_in_full(rows, positions, 3, optional, parent, buffers)
    clear(buffers.histogram[2])
    buffers.keys[1], buffers.mixed[1] = cut, False
