"""The kernels that search some columns at some nodes."""

import numpy as np

from ...types import Floats, Ints
from . import categories
from .bins import MISSING, Bins
from .categories import Levels, level_penalty, pool_rare_levels
from .counts import Counts, fill_histogram
from .criteria import COUNT, WEIGHT, add_row, split_information
from .extras import Extras, is_plain, tally_in_full
from .found import Found
from .jit import helper, in_place, inline
from .nodes import Nodes, Rows
from .scratch import MULTIWAY, ONE_HOT, SUBSET, Parent, Rules, Scratch, clear
from .thresholds import best_threshold, draw_cut

CACHED_CODES = 300_000
TIE = 1e-10
"""Gains within this share of the node's impurity are tied."""


@in_place
def scan(
    bins: Bins,
    rows: Rows,
    nodes: Nodes,
    which: Ints,
    columns: Ints,
    draws: Floats,
    counts: Counts,
    extras: Extras,
    rules: Rules,
    scratch: Scratch,
    found: Found,
) -> None:
    """Search ascending `columns` at the nodes `which`.

    `draws` is empty, or has a random number for each of those nodes and every column, with
    NaN for a column to pass over.
    """
    levels = Levels(scratch.histogram, scratch.tallies, scratch.order, scratch.keys, scratch.branch)
    # A few columns at a time go through all the nodes, so that their codes stay in the cache.
    block = max(4, CACHED_CODES // bins.codes.shape[1])
    for turn in range(len(which) * -(-len(columns) // block)):
        first, index = turn // len(which) * block, turn % len(which)
        node = which[index]
        shares = scratch.tallies[3]
        for slot in range(len(shares)):
            shares[slot] = nodes.total[node, slot] / nodes.total[node, WEIGHT]
        shares[WEIGHT] = nodes.total[node, WEIGHT]
        for column in columns[first : first + block]:
            draw = draws[index, column] if len(draws) else 0.0
            if np.isnan(draw):
                continue
            parent = Parent(
                node,
                nodes.start[node],
                nodes.end[node],
                nodes.total[node],
                shares,
                nodes.mean[node],
                nodes.reach[node],
                nodes.impurity[node],
                nodes.typical_weight[node],
                TIE * nodes.impurity[node] * nodes.total[node, WEIGHT],
                extras.directions[column],
                nodes.bounds[node, 0],
                nodes.bounds[node, 1],
            )
            needs_bins = bins.n_levels[column] or not rules.random
            if needs_bins and not fill_histogram(counts, node, column, scratch.histogram):
                _tally(bins.codes[column], bins.n_bins[column], rows, extras, parent, scratch)
            if bins.n_levels[column]:
                n_bins, ordered = bins.n_bins[column], bins.ordered[column]
                _category(column, n_bins, ordered, parent, rules, levels, draw, found, node)
            else:
                _number(bins, column, rows, extras, parent, rules, scratch, draw, found, node)


@helper
def _tally(
    codes: Ints, n_bins: int, rows: Rows, extras: Extras, parent: Parent, scratch: Scratch
) -> None:
    ids, y, weight, mean = rows.ids, rows.y, rows.weight, parent.mean
    if is_plain(extras):
        for row in range(np.uint64(parent.start), np.uint64(parent.end)):
            add_row(scratch.histogram, codes[ids[row]], y[row], weight[row], mean)
        return
    positions = scratch.positions[0, : parent.end - parent.start]
    for k in range(len(positions)):
        positions[k], scratch.bits[k] = parent.start + k, codes[ids[parent.start + k]]
    tally_in_full(rows, positions, n_bins, extras, parent, scratch)


@inline
def _number(
    bins: Bins,
    column: int,
    rows: Rows,
    extras: Extras,
    parent: Parent,
    rules: Rules,
    scratch: Scratch,
    draw: float,
    found: Found,
    node: int,
) -> None:
    if rules.random:
        draw_cut(bins.values[column], rows, extras, parent, scratch, draw)
    to_beat = -np.inf if rules.by_ratio else found.score[node]
    best = best_threshold(bins, column, rows, extras, parent, rules, scratch, to_beat)
    score, weight = best.gain, parent.total[WEIGHT]
    if rules.by_ratio and score > -np.inf:
        left, right = best.left_weight, weight - best.left_weight
        score /= split_information(left, weight) + split_information(right, weight)
    if score > found.score[node] + parent.tolerance:
        found.column[node], found.score[node], found.gain[node] = column, score, best.gain
        found.cut[node], found.missing[node], found.penalty[node] = best.cut, best.missing, 0.0


@helper
def _category(
    column: int,
    n_bins: int,
    ordered: bool,
    parent: Parent,
    rules: Rules,
    levels: Levels,
    draw: float,
    found: Found,
    node: int,
) -> None:
    histogram, order = levels.histogram, levels.order
    n = 0
    for code in range(n_bins):
        order[n] = code
        n += histogram[code, COUNT] > 0
    is_cut = ordered and (rules.categories != MULTIWAY or parent.direction != 0)
    penalised = rules.level_penalty and not (rules.categories == ONE_HOT or rules.random or is_cut)
    n_codes, pool = n, -1
    if penalised and not ordered:
        n, pool = pool_rare_levels(n, parent, rules, levels)
    penalty = level_penalty(n, parent, rules) if penalised else 0.0
    if n < 2:
        gain = -np.inf
    elif is_cut:
        gain = categories.best_cut(n, parent, rules, levels, draw)
    elif ordered:
        gain = categories.branch_in_order(n, parent, rules, levels)
    elif rules.categories == MULTIWAY:
        gain = categories.branch_each(n, parent, rules, levels)
    elif rules.categories == ONE_HOT:
        gain = categories.best_single(n, parent, rules, levels)
    elif rules.random:
        gain = categories.random_subset(n, parent, rules, levels, draw)
    else:
        to_beat = -np.inf if rules.by_ratio else found.score[node] + penalty
        gain = categories.best_subset(n, parent, rules, levels, to_beat)
    score = gain - penalty
    if rules.by_ratio and gain > -np.inf:
        sizes, information = _branch_sizes(n, levels, WEIGHT, MISSING), 0.0
        for branch in range(sizes):
            information += split_information(levels.keys[branch], parent.total[WEIGHT])
        score /= information
    if score > found.score[node] + parent.tolerance:
        found.column[node], found.score[node] = column, score
        found.gain[node], found.penalty[node] = gain, penalty
        for k in range(n, n_codes):
            levels.branch[order[k]] = levels.branch[pool]
        _keep_routes(n_codes, pool, ordered, parent, rules, levels, found, node)
    for k in range(n):
        clear(histogram[order[k]])


@helper
def _branch_sizes(n: int, levels: Levels, slot: int, from_code: int) -> int:
    """Sum one slot by branch into `levels.keys`, and give the number of branches."""
    for k in range(n):
        levels.keys[k] = 0.0
    n_branches = 0
    for k in range(n):
        code = levels.order[k]
        n_branches = max(n_branches, levels.branch[code] + 1)
        if code >= from_code:
            levels.keys[levels.branch[code]] += levels.histogram[code, slot]
    return n_branches


@inline
def _keep_routes(
    n: int,
    pool: int,
    ordered: bool,
    parent: Parent,
    rules: Rules,
    levels: Levels,
    found: Found,
    node: int,
) -> None:
    gaps_alone = rules.categories == ONE_HOT and levels.order[0] == MISSING
    for k in range(1, n):
        gaps_alone &= levels.branch[levels.order[k]] == 1
    if (rules.categories == SUBSET or gaps_alone) and not ordered:
        categories.put_short_side_first(n, levels)
    largest = 0
    for branch in range(_branch_sizes(n, levels, COUNT, MISSING + 1)):
        if levels.keys[branch] > levels.keys[largest]:
            largest = branch
    has_gaps = levels.histogram[MISSING, COUNT] > 0
    found.unseen[node] = levels.branch[pool] if pool >= 0 else largest
    if rules.categories == ONE_HOT and levels.keys[1] and not ordered:
        found.unseen[node] = 1
    found.missing[node] = levels.branch[MISSING] if has_gaps else found.unseen[node]
    found.n_codes[node] = n
    for k in range(n):
        code = levels.order[k]
        found.routes[parent.start + k, 0], found.routes[parent.start + k, 1] = (
            code,
            levels.branch[code],
        )
