"""The kernels that search some columns at some nodes."""

import numpy as np

from ...runtime.jit import helper, in_place, inline
from ...types import Floats, Ints
from . import categories
from .best_splits import BestSplits
from .bins import MISSING, Bins, fetch_ahead
from .buffers import Buffers, clear, for_column
from .categories import Levels, level_penalty, pool_rare_levels
from .class_counts import ClassCounts, fill_histogram, has_counts
from .criteria import COUNT, WEIGHT, add_row, slot_and_amount, split_information
from .nodes import Nodes, Rows
from .optional_inputs import OptionalInputs, has_simple_rows, tally_in_full
from .rules import MULTIWAY, ONE_HOT, SUBSET, Parent, Rules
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
    counts: ClassCounts,
    optional: OptionalInputs,
    rules: Rules,
    buffers: Buffers,
    winners: BestSplits,
) -> None:
    """Search ascending `columns` at the nodes `which`.

    `draws` is empty, or has a random number for each of those nodes and every column, with
    NaN for a column to pass over.
    """
    # A few columns at a time go through all the nodes, so that their codes stay in the cache.
    block = max(4, CACHED_CODES // bins.codes.shape[1])
    is_plain = not (len(draws) or rules.random or rules.has_frequencies)
    by_row = is_plain and len(bins.by_row) > 0 and len(columns) > 1
    if by_row:
        block = len(buffers.histogram) // len(buffers.order)
    for turn in range(len(which) * -(-len(columns) // block)):
        first, index = turn // len(which) * block, turn % len(which)
        node = which[index]
        shares = buffers.tallies[3]
        for slot in range(len(shares)):
            shares[slot] = nodes.total[node, slot] / nodes.total[node, WEIGHT]
        shares[WEIGHT] = nodes.total[node, WEIGHT]
        some, is_counted = columns[first : first + block], has_counts(counts, node)
        if by_row and not is_counted:
            _tally_together(bins, some, rows, nodes, node, optional, buffers)
        for place, column in enumerate(some):
            draw = draws[index, column] if len(draws) else 0.0
            if np.isnan(draw):
                continue
            parent = Parent(
                nodes.start[node],
                nodes.end[node],
                nodes.total[node],
                shares,
                optional.means[node],
                nodes.max_residual[node],
                nodes.impurity[node],
                nodes.chance_scale[node],
                TIE * nodes.impurity[node] * nodes.total[node, WEIGHT],
                optional.directions[column],
                nodes.bounds[node, 0],
                nodes.bounds[node, 1],
            )
            own = for_column(buffers, place if by_row and not is_counted else 0)
            if is_counted:
                fill_histogram(counts, node, column, own.histogram)
            elif not by_row and (bins.n_levels[column] or not rules.random):
                _tally(bins.codes[column], bins.n_bins[column], rows, optional, parent, own)
            if bins.n_levels[column]:
                levels = Levels(own.histogram, own.tallies, own.order, own.keys, own.branch)
                n_bins, ordered = bins.n_bins[column], bins.ordered[column]
                _category(column, n_bins, ordered, parent, rules, levels, draw, winners, node)
            else:
                _number(bins, column, rows, optional, parent, rules, own, draw, winners, node)


@helper
def _tally_together(
    bins: Bins,
    columns: Ints,
    rows: Rows,
    nodes: Nodes,
    node: int,
    optional: OptionalInputs,
    buffers: Buffers,
) -> None:
    """Tally several columns in one pass over a node's rows, each into its own histogram."""
    start, means, targets = nodes.start[node], optional.means[node], optional.targets
    ids, histogram = rows.ids[start : nodes.end[node]], buffers.histogram
    room, n_columns = np.uint64(len(buffers.order)), np.uint64(len(columns))
    for row in range(len(ids)):
        fetch_ahead(bins.by_row, ids, row, columns[0], columns[-1])
        codes, y, weight = bins.by_row[ids[row]], rows.y[start + row], rows.weight[start + row]
        if len(targets):
            fetch_ahead(targets, ids, row, 0, len(means) - 1)
            y = targets[ids[row], 0]
        slot, amount = slot_and_amount(y, weight, means[0], 0)
        for place in range(n_columns):
            at = place * room + codes[np.uint64(columns[place])]
            histogram[at, COUNT] += 1.0
            histogram[at, WEIGHT] += weight
            histogram[at, slot] += amount
        for target in range(1, len(means)):
            slot, amount = slot_and_amount(targets[ids[row], target], weight, means[target], target)
            for place in range(n_columns):
                histogram[place * room + codes[np.uint64(columns[place])], slot] += amount


@helper
def _tally(
    codes: Ints, n_bins: int, rows: Rows, optional: OptionalInputs, parent: Parent, buffers: Buffers
) -> None:
    ids, y, weight, mean = rows.ids, rows.y, rows.weight, parent.means[0]
    if has_simple_rows(optional):
        for row in range(np.uint64(parent.start), np.uint64(parent.end)):
            add_row(buffers.histogram, codes[ids[row]], y[row], weight[row], mean)
        return
    positions = buffers.positions[0, : parent.end - parent.start]
    for k in range(len(positions)):
        positions[k], buffers.bits[k] = parent.start + k, codes[ids[parent.start + k]]
    tally_in_full(rows, positions, n_bins, optional, parent, buffers)


@inline
def _number(
    bins: Bins,
    column: int,
    rows: Rows,
    optional: OptionalInputs,
    parent: Parent,
    rules: Rules,
    buffers: Buffers,
    draw: float,
    winners: BestSplits,
    node: int,
) -> None:
    if rules.random:
        draw_cut(bins.values[column], rows, optional, parent, buffers, draw)
    to_beat = -np.inf if rules.by_ratio else winners.score[node]
    best = best_threshold(bins, column, rows, optional, parent, rules, buffers, to_beat)
    score, weight = best.gain, parent.total[WEIGHT]
    if rules.by_ratio and score > -np.inf:
        left, right = best.left_weight, weight - best.left_weight
        score /= split_information(left, weight) + split_information(right, weight)
    if score > winners.score[node] + parent.tolerance:
        winners.column[node], winners.score[node], winners.gain[node] = column, score, best.gain
        winners.cut[node], winners.missing[node] = best.cut, best.missing
        winners.penalty[node] = 0.0


@helper
def _category(
    column: int,
    n_bins: int,
    ordered: bool,
    parent: Parent,
    rules: Rules,
    levels: Levels,
    draw: float,
    winners: BestSplits,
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
        to_beat = -np.inf if rules.by_ratio else winners.score[node] + penalty
        gain = categories.best_subset(n, parent, rules, levels, to_beat)
    score = gain - penalty
    if rules.by_ratio and gain > -np.inf:
        sizes, information = _branch_sizes(n, levels, WEIGHT, MISSING), 0.0
        for branch in range(sizes):
            information += split_information(levels.keys[branch], parent.total[WEIGHT])
        score /= information
    if score > winners.score[node] + parent.tolerance:
        winners.column[node], winners.score[node] = column, score
        winners.gain[node], winners.penalty[node] = gain, penalty
        for k in range(n, n_codes):
            levels.branch[order[k]] = levels.branch[pool]
        _keep_routes(n_codes, pool, ordered, parent, rules, levels, winners, node)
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
    winners: BestSplits,
    node: int,
) -> None:
    missing_alone = rules.categories == ONE_HOT and levels.order[0] == MISSING
    for k in range(1, n):
        missing_alone &= levels.branch[levels.order[k]] == 1
    if (rules.categories == SUBSET or missing_alone) and not ordered:
        categories.put_short_side_first(n, levels)
    largest = 0
    for branch in range(_branch_sizes(n, levels, COUNT, MISSING + 1)):
        if levels.keys[branch] > levels.keys[largest]:
            largest = branch
    has_missing = levels.histogram[MISSING, COUNT] > 0
    winners.unseen[node] = levels.branch[pool] if pool >= 0 else largest
    if rules.categories == ONE_HOT and levels.keys[1] and not ordered:
        winners.unseen[node] = 1
    winners.missing[node] = levels.branch[MISSING] if has_missing else winners.unseen[node]
    winners.n_codes[node] = n
    for k in range(n):
        code = levels.order[k]
        winners.routes[parent.start + k, 0] = code
        winners.routes[parent.start + k, 1] = levels.branch[code]
