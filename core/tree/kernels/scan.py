"""The kernels that search some columns at some nodes."""

import numpy as np

from ...types import Floats, Ints
from . import categories
from .bins import MISSING, Bins
from .categories import level_penalty, pool_rare_levels
from .counts import Counts, fill_histogram
from .criteria import COUNT, WEIGHT, add_row, split_information
from .found import Found
from .jit import helper, inline, kernel
from .nodes import Nodes, Rows
from .scratch import MULTIWAY, ONE_HOT, SUBSET, Rules, Scratch, Task, clear
from .thresholds import best_threshold, random_threshold

CACHED_CODES = 300_000
TIE = 1e-10
"""Gains within this share of the node's impurity are tied."""


@kernel
def scan(
    bins: Bins,
    rows: Rows,
    nodes: Nodes,
    which: Ints,
    columns: Ints,
    draws: Floats,
    counts: Counts,
    rules: Rules,
    scratch: Scratch,
    found: Found,
) -> None:
    """Search ascending `columns` at the nodes `which`.

    `draws` is empty, or has a random number for each of those nodes and every column, with
    NaN for a column to pass over.
    """
    # A few columns at a time go through all the nodes, so that their codes stay in the cache.
    block = max(4, CACHED_CODES // bins.codes.shape[1])
    for turn in range(len(which) * -(-len(columns) // block)):
        first, index = turn // len(which) * block, turn % len(which)
        node = which[index]
        shares = scratch.tallies[3]
        for slot in range(len(shares)):
            shares[slot] = nodes.total[node, slot] / nodes.total[node, WEIGHT]
        shares[WEIGHT] = nodes.total[node, WEIGHT]
        task = Task(
            nodes.start[node],
            nodes.end[node],
            nodes.total[node],
            shares,
            nodes.mean[node],
            nodes.reach[node],
            nodes.impurity[node],
            nodes.typical_weight[node],
            TIE * nodes.impurity[node] * nodes.total[node, WEIGHT],
        )
        for column in columns[first : first + block]:
            draw = draws[index, column] if len(draws) else 0.0
            if np.isnan(draw):
                continue
            needs_bins = bins.n_levels[column] or not rules.random
            if needs_bins and not fill_histogram(counts, node, column, scratch.histogram):
                _tally(bins.codes[column], rows, task, scratch.histogram)
            if bins.n_levels[column]:
                _category(bins, column, task, rules, scratch, draw, found, node)
            else:
                _number(bins, column, rows, task, rules, scratch, draw, found, node)


@inline
def _tally(codes: Ints, rows: Rows, task: Task, histogram: Floats) -> None:
    ids, y, weight, mean = rows.ids, rows.y, rows.weight, task.mean
    for row in range(np.uint64(task.start), np.uint64(task.end)):
        add_row(histogram, codes[ids[row]], y[row], weight[row], mean)


@inline
def _number(
    bins: Bins,
    column: int,
    rows: Rows,
    task: Task,
    rules: Rules,
    scratch: Scratch,
    draw: float,
    found: Found,
    node: int,
) -> None:
    if rules.random:
        best = random_threshold(bins.values[column], rows, task, rules, scratch, draw)
    else:
        to_beat = -np.inf if rules.by_ratio else found.score[node]
        best = best_threshold(bins, column, rows, task, rules, scratch, to_beat)
    score, weight = best.gain, task.total[WEIGHT]
    if rules.by_ratio and score > -np.inf:
        left, right = best.left_weight, weight - best.left_weight
        score /= split_information(left, weight) + split_information(right, weight)
    if score > found.score[node] + task.tolerance:
        found.column[node], found.score[node], found.gain[node] = column, score, best.gain
        found.cut[node], found.missing[node], found.penalty[node] = best.cut, best.missing, 0.0


@helper
def _category(
    bins: Bins,
    column: int,
    task: Task,
    rules: Rules,
    scratch: Scratch,
    draw: float,
    found: Found,
    node: int,
) -> None:
    histogram, order = scratch.histogram, scratch.order
    n = 0
    for code in range(bins.n_bins[column]):
        order[n] = code
        n += histogram[code, COUNT] > 0
    penalised = rules.level_penalty and rules.categories != ONE_HOT and not rules.random
    n_codes, pool = n, -1
    if penalised:
        n, pool = pool_rare_levels(n, task, rules, scratch)
    penalty = level_penalty(n, task, rules) if penalised else 0.0
    if n < 2:
        gain = -np.inf
    elif rules.categories == MULTIWAY:
        gain = categories.branch_each(n, task, rules, scratch)
    elif rules.categories == ONE_HOT:
        gain = categories.best_single(n, task, rules, scratch)
    elif rules.random:
        gain = categories.random_subset(n, task, rules, scratch, draw)
    else:
        to_beat = -np.inf if rules.by_ratio else found.score[node] + penalty
        gain = categories.best_subset(n, task, rules, scratch, to_beat)
    score = gain - penalty
    if rules.by_ratio and gain > -np.inf:
        sizes, information = _branch_sizes(n, scratch, WEIGHT, MISSING), 0.0
        for branch in range(sizes):
            information += split_information(scratch.keys[branch], task.total[WEIGHT])
        score /= information
    if score > found.score[node] + task.tolerance:
        found.column[node], found.score[node] = column, score
        found.gain[node], found.penalty[node] = gain, penalty
        for k in range(n, n_codes):
            scratch.branch[order[k]] = scratch.branch[pool]
        _keep_routes(n_codes, pool, task, rules, scratch, found, node)
    for k in range(n):
        clear(histogram[order[k]])


@helper
def _branch_sizes(n: int, scratch: Scratch, slot: int, from_code: int) -> int:
    """Sum one slot by branch into `scratch.keys`, and give the number of branches."""
    for k in range(n):
        scratch.keys[k] = 0.0
    n_branches = 0
    for k in range(n):
        code = scratch.order[k]
        n_branches = max(n_branches, scratch.branch[code] + 1)
        if code >= from_code:
            scratch.keys[scratch.branch[code]] += scratch.histogram[code, slot]
    return n_branches


@helper
def _keep_routes(
    n: int, pool: int, task: Task, rules: Rules, scratch: Scratch, found: Found, node: int
) -> None:
    gaps_alone = rules.categories == ONE_HOT and scratch.order[0] == MISSING
    for k in range(1, n):
        gaps_alone &= scratch.branch[scratch.order[k]] == 1
    if rules.categories == SUBSET or gaps_alone:
        categories.put_short_side_first(n, scratch)
    largest = 0
    for branch in range(_branch_sizes(n, scratch, COUNT, MISSING + 1)):
        if scratch.keys[branch] > scratch.keys[largest]:
            largest = branch
    has_gaps = scratch.histogram[MISSING, COUNT] > 0
    found.unseen[node] = scratch.branch[pool] if pool >= 0 else largest
    if rules.categories == ONE_HOT and scratch.keys[1]:
        found.unseen[node] = 1
    found.missing[node] = scratch.branch[MISSING] if has_gaps else found.unseen[node]
    found.n_codes[node] = n
    for k in range(n):
        code = scratch.order[k]
        found.routes[task.start + k, 0], found.routes[task.start + k, 1] = (
            code,
            scratch.branch[code],
        )
