"""The exact best threshold of a number at a node, without sorting.

The node's rows are tallied by bin, which gives the gain at each bin's edge. A bin can hide a
better cut inside it only if `gain_bound` says so. The rows of those few bins are binned again,
more finely, and so on until no bin is left that could win. Missing values are tried on each side.
"""

import numpy as np

from ...types import Bools, Floats, Ints
from .bins import MISSING, N_BINS, Bins
from .criteria import COUNT, WEIGHT, add_row, gain, gain_bound, is_hopeless
from .extras import Extras, is_plain, tally_in_full
from .internals import leading_zeros, trailing_zeros
from .jit import helper, inline
from .nodes import Rows
from .scratch import Best, Parent, Rules, Scratch, add, clear, copy, is_allowed, is_monotone, move

BIN, FIRST, SIZE, BUFFER = range(4)
LEFT, BOTH, GAPS = range(3)


@helper
def best_threshold(
    bins: Bins,
    column: int,
    rows: Rows,
    extras: Extras,
    parent: Parent,
    rules: Rules,
    scratch: Scratch,
    to_beat: float,
) -> Best:
    """Search the column whose histogram is in `scratch`. Exact if it gains `to_beat` or more."""
    runs, cursor, plain = scratch.runs, scratch.order, is_plain(extras)
    move(scratch.histogram[MISSING], scratch.tallies[GAPS])
    clear(scratch.tallies[LEFT])
    n_bins, codes = bins.n_bins[column], bins.codes[column]
    edges, mixed = bins.edges[column], bins.mixed[column]
    few = parent.end - parent.start < N_BINS and not rules.random
    for word in range(N_BINS // 64):
        scratch.occupied[word] = 0 if few else -1
    for row in range(parent.start, parent.end if few else 0):
        _occupy(scratch.occupied, codes[rows.ids[row]])
    if rules.random:
        edges, mixed, n_bins = scratch.keys, scratch.mixed, 2
    best, waiting = Best(-np.inf, np.inf, -1, 0.0), 0
    first, buffer, positions = 0, 1, scratch.positions[1, :0]  # At first, all the node's rows.
    while n_bins:
        older = waiting
        best, waiting = _walk(edges, mixed, n_bins, older, best, to_beat, parent, rules, scratch)
        if waiting > older:
            _make_room(scratch, n_bins, older, waiting, first, 1 - buffer)
            placed = scratch.positions[1 - buffer]
            for row in range(
                np.uint64(parent.start), np.uint64(0 if len(positions) else parent.end)
            ):
                code = codes[rows.ids[row]]
                if cursor[code] >= 0:
                    placed[cursor[code]] = row
                    cursor[code] += 1
            for k in range(len(positions)):
                finer = scratch.bits[k]
                if cursor[finer] >= 0:
                    placed[cursor[finer]] = positions[k]
                    cursor[finer] += 1
        edges, mixed, n_bins = scratch.keys, scratch.mixed, 0
        while waiting and not n_bins:
            waiting -= 1
            if scratch.run_bound[waiting] >= max(best.gain, to_beat) - parent.tolerance:
                first, buffer = runs[waiting, FIRST], runs[waiting, BUFFER]
                positions = scratch.positions[buffer, first : first + runs[waiting, SIZE]]
                n_bins = _bin_again(
                    bins.values[column], rows, positions, parent.mean, plain, scratch
                )
                copy(scratch.run_left[waiting], scratch.tallies[LEFT])
        if n_bins and not plain:
            tally_in_full(rows, positions, n_bins, extras, parent, scratch)
    return best


@helper
def _walk(
    edges: Floats,
    mixed: Bools,
    n_bins: int,
    waiting: int,
    best: Best,
    to_beat: float,
    parent: Parent,
    rules: Rules,
    scratch: Scratch,
) -> tuple[Best, int]:
    """Try the cut at each bin's edge, and add to the waiting runs each bin that could hide more."""
    left, gaps, both = scratch.tallies[LEFT], scratch.tallies[GAPS], scratch.tallies[BOTH]
    has_gaps, older = gaps[COUNT] > 0, waiting
    copy(left, both)
    add(gaps, both)
    criterion, tracing = rules.criterion, len(scratch.trace) > 1
    word, bits = -1, 0
    while bits or (word + 1) * 64 < n_bins:
        if not bits:
            word += 1
            bits = scratch.occupied[word]
            continue
        code, bits = word * 64 + trailing_zeros(bits), bits & (bits - 1)
        run = scratch.histogram[code]
        if run[COUNT] == 0:
            continue
        needed = max(best.gain, to_beat, 0.0) - parent.tolerance
        promising = (
            tracing
            or not is_hopeless(criterion, left, run, parent.shares, needed)
            or (has_gaps and not is_hopeless(criterion, both, run, parent.shares, needed))
        )
        if promising and run[COUNT] > 1 and mixed[code]:
            bound = -np.inf
            for side in range(1 + has_gaps):
                bound = max(bound, _bound(scratch.tallies[side], run, parent, rules))
            if bound >= needed:
                held = scratch.held[code] if rules.counted else np.int64(run[COUNT])
                scratch.runs[waiting, BIN], scratch.runs[waiting, SIZE] = code, held
                scratch.run_bound[waiting] = bound
                copy(left, scratch.run_left[waiting])
                waiting += 1
        add(run, left)
        if has_gaps:
            add(run, both)
        for side in range(promising * (1 + has_gaps)):
            tally, missing = scratch.tallies[side], 1 - side if has_gaps else -1
            best = _try(best, tally, edges[code], missing, parent, rules, scratch.trace)
        clear(run)
    kept = older
    for index in range(older, waiting):
        if scratch.run_bound[index] >= best.gain - parent.tolerance:
            copy(scratch.runs[index], scratch.runs[kept])
            copy(scratch.run_left[index], scratch.run_left[kept])
            scratch.run_bound[kept] = scratch.run_bound[index]
            kept += 1
    return best, kept


@inline
def _occupy(occupied: Ints, code: int) -> None:
    occupied[code >> 6] |= 1 << (code & 63)


@inline
def _bound(left: Floats, run: Floats, parent: Parent, rules: Rules) -> float:
    most_left, most_right = left[COUNT] + run[COUNT] - 1, parent.total[COUNT] - left[COUNT] - 1
    if min(most_left, most_right) < rules.min_leaf:
        return -np.inf
    return gain_bound(rules.criterion, left, run, parent.total, parent.reach)


@inline
def _try(
    best: Best, left: Floats, cut: float, missing: int, parent: Parent, rules: Rules, trace: Floats
) -> Best:
    if not (is_allowed(left, parent.total, rules) and is_monotone(left, parent)):
        return best
    found = gain(rules.criterion, left, parent.total)
    if len(trace) > 1 and trace[0, 0] < len(trace) - 1:
        trace[0, 0] += 1
        trace[int(trace[0, 0]), 0], trace[int(trace[0, 0]), 1] = cut, found
    if found >= best.gain - parent.tolerance and (
        found > best.gain + parent.tolerance or cut < best.cut
    ):
        return Best(found, cut, missing, left[WEIGHT])
    return best


@inline
def _make_room(
    scratch: Scratch, n_bins: int, older: int, waiting: int, first: int, buffer: int
) -> None:
    """Give each new run its place among the positions, and point its bin's cursor there."""
    for code in range(n_bins):
        scratch.order[code] = -1
    for index in range(older, waiting):
        scratch.runs[index, FIRST], scratch.runs[index, BUFFER] = first, buffer
        scratch.order[scratch.runs[index, BIN]] = first
        first += scratch.runs[index, SIZE]


@inline
def _ordered(bits: int) -> np.uint64:
    """A float's bits as an integer that sorts as the float does."""
    return np.uint64(bits ^ ((bits >> 63) | np.int64(-(2**63))))


@helper
def _bin_again(
    column: Floats, rows: Rows, positions: Ints, mean: float, plain: bool, scratch: Scratch
) -> int:
    """Tally some rows by the leading bits in which their values differ; 0 if they are all equal.

    Leaves each row's code in `scratch.bits` and each bin's largest value in `scratch.keys`.
    Rows that are not `plain` are left for the caller to tally.
    """
    values, bits, tops = scratch.values, scratch.bits, scratch.keys
    low, high = np.uint64(2**64 - 1), np.uint64(0)
    for k in range(len(positions)):
        values[k] = column[rows.ids[positions[k]]] + 0.0  # Adding zero makes -0.0 plain 0.0.
    for k in range(len(positions)):
        low, high = min(low, _ordered(bits[k])), max(high, _ordered(bits[k]))
    if low == high:
        return 0
    width = min(7, 65 - leading_zeros(len(positions)))
    shift = np.uint64(max(0, 64 - np.int64(leading_zeros(high - low)) - width))
    n_bins = int(np.int64((high - low) >> shift)) + 2
    for word in range(N_BINS // 64):
        scratch.occupied[word] = 0
    for code in range(n_bins):
        tops[code], scratch.mixed[code] = -np.inf, shift > 0
    for k in range(len(positions)):
        code = int(np.int64((_ordered(bits[k]) - low) >> shift)) + 1
        if plain:
            add_row(scratch.histogram, code, rows.y[positions[k]], rows.weight[positions[k]], mean)
        tops[code] = max(tops[code], values[k])
        bits[k] = code
        _occupy(scratch.occupied, code)
    return n_bins


@helper
def draw_cut(
    values: Floats, rows: Rows, extras: Extras, parent: Parent, scratch: Scratch, draw: float
) -> None:
    """Leave in `scratch` one bin to search, whose edge is uniform between the node's extremes."""
    low, high = np.inf, -np.inf
    for row in range(parent.start, parent.end):
        if np.isfinite(values[rows.ids[row]]):
            low, high = min(low, values[rows.ids[row]]), max(high, values[rows.ids[row]])
    cut = min(high, max(low, low * (1 - draw) + high * draw)) if low <= high else 0.0
    positions = scratch.positions[0, : parent.end - parent.start]
    for k in range(len(positions)):
        positions[k], value = parent.start + k, values[rows.ids[parent.start + k]]
        scratch.bits[k] = MISSING if np.isnan(value) else 1 + (value > cut)
    tally_in_full(rows, positions, 3, extras, parent, scratch)
    clear(scratch.histogram[2])
    scratch.keys[1], scratch.mixed[1] = cut, False
