"""Two-way trees on binned rows, cheap enough to try thousands of them.

Nodes are in preorder: each before its left subtree, and that before its right one. So a subtree is
a slice, and can be tried at any other place. Trees are judged by their reduction in squared error.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import helper, in_place, inline
from ...types import Bools, Floats, Ints

Codes = NDArray[np.uint8]

BINS, MISSING, RARE = 128, 0, 127
"""A category's rare levels share its last bin."""
COUNT, WEIGHT, SUMS = 0, 1, 2
LEAF = -1
BEST, RANDOM, SORTING = 0, 1, 2
"""A column's split is its best, or a random one, or the one that best sorts rows by their sign."""


class RowPool(NamedTuple):
    """Real and synthetic rows."""

    codes: Codes
    """Rows × columns."""
    tally: Floats
    """For each row: how many real rows it is, its weight, and its responses times its weight."""
    ordered: Bools
    directions: Ints


class Limits(NamedTuple):
    """What holds at one node."""

    depth: int
    """How many more levels there may be."""
    min_leaf: float
    min_split: float
    one_hot: bool
    low: float = -np.inf
    high: float = np.inf
    """The bounds of monotone effects on the first response."""
    leaf_cost: float = 0.0
    """What a leaf must remove to be kept, as alpha is in cost-complexity pruning."""
    least_gain: float = 0.0
    """Growth ends at a split that gains no more."""
    mode: int = BEST


class BinnedTree(NamedTuple):
    column: Ints
    size: Ints
    """The nodes of each node's subtree."""
    side: Codes
    """Nodes × bins: 1 for those that go right."""
    total: Floats
    """The tallies of each node's rows."""

    @staticmethod
    def blank(nodes: int, width: int) -> "BinnedTree":
        column, size = np.full(nodes, LEAF), np.ones(nodes, np.int64)
        return BinnedTree(column, size, np.zeros((nodes, BINS), np.uint8), np.zeros((nodes, width)))

    @property
    def n_leaves(self) -> int:
        return (len(self.size) + 1) // 2

    @property
    def means(self) -> Floats:
        return self.total[:, SUMS:] / self.total[:, [WEIGHT]]

    @property
    def reductions(self) -> Floats:
        """The squared error that each node would remove as a leaf, against predicting zero."""
        return (self.total[:, SUMS:] ** 2).sum(axis=1) / self.total[:, WEIGHT]

    def reduction(self, leaf_cost: float = 0.0) -> float:
        """The squared error that the leaves remove, less a cost for each."""
        return float(self.reductions[self.column == LEAF].sum()) - leaf_cost * self.n_leaves

    def at(self, node: int) -> "BinnedTree":
        return BinnedTree._make(field[node : node + self.size[node]] for field in self)

    def children(self) -> tuple["BinnedTree", "BinnedTree"]:
        return self.at(1), self.at(1 + self.size[1])

    def with_children(self, left: "BinnedTree", right: "BinnedTree") -> "BinnedTree":
        """Its first split, with other subtrees."""
        parts: Iterable[Any] = zip(self, left, right, strict=True)
        joined = BinnedTree._make(np.concatenate([own[:1], low, high]) for own, low, high in parts)
        joined.size[0] = len(joined.size)
        return joined

    def divide(self, codes: Codes, rows: Ints) -> tuple[Ints, Ints]:
        """The rows that its first split sends left, and right."""
        right = self.side[0].view(np.bool_)[codes[rows, self.column[0]]]
        return rows[~right], rows[right]

    def apply(self, codes: Codes, rows: Ints) -> Ints:
        leaves = np.zeros(len(rows), np.int64)
        _descend(self, codes, rows, leaves)
        return leaves


class _Buffers(NamedTuple):
    histogram: Floats
    stumps: BinnedTree
    """Each column's split."""
    gains: Floats
    order: Ints
    keys: Floats
    left: Floats
    state: Ints
    """Of the random draws."""


class BinnedGrower:
    """Grows binned trees on some rows. Each thread needs its own, as it reuses its memory."""

    def __init__(self, pool: RowPool, most_leaves: int, seed: int = 0) -> None:
        self.pool = pool
        n_columns, width = pool.codes.shape[1], pool.tally.shape[1]
        self.columns, self.leaf = np.arange(n_columns), BinnedTree.blank(1, width)
        self._room = BinnedTree.blank(2 * most_leaves + 1, width)
        self._waiting = np.zeros((most_leaves + 2, 4), np.int64)
        self._bounds = np.zeros((most_leaves + 2, 2))
        self._reductions = np.zeros(2 * most_leaves + 1)
        self._buffers = _Buffers(
            np.zeros((n_columns, BINS, width)),
            BinnedTree.blank(n_columns, width),
            np.zeros(n_columns),
            np.zeros(BINS + 1, np.int64),
            np.zeros(BINS),
            np.zeros(width),
            np.array([seed]),
        )

    def regrow(
        self, start: BinnedTree, rows: Ints, limits: Limits, columns: Ints | None = None
    ) -> BinnedTree:
        """Keep a tree's splits where they are allowed, grow greedily below, and prune."""
        columns = self.columns if columns is None else columns
        room, waiting = self._room, (self._waiting, self._bounds)
        grown = _grow(self.pool, rows.copy(), columns, limits, start, room, *waiting, self._buffers)
        kept = _prune(room, grown, limits.leaf_cost, self._reductions)
        return BinnedTree._make(field[:kept].copy() for field in room)

    def stumps(
        self, rows: Ints, limits: Limits, most: int, tally: Floats | None = None
    ) -> list[BinnedTree]:
        """The split of each of the best columns, best first, by the pool's tally or another."""
        pool = self.pool if tally is None else self.pool._replace(tally=tally)
        buffers = self._buffers
        _scan(pool, rows, self.columns, limits, pool.tally.take(rows, axis=0).sum(axis=0), buffers)
        best = np.argsort(-buffers.gains, kind="stable")[:most]
        return [
            buffers.stumps.at(at).with_children(self.leaf, self.leaf)
            for at in best
            if buffers.gains[at] > 0
        ]


@in_place
def _descend(tree: BinnedTree, codes: Codes, rows: Ints, leaves: Ints) -> None:
    # A block of rows goes down together, and without a branch that would be mispredicted.
    for first in range(0, len(rows), 64):
        moving = True
        while moving:
            moving = False
            for at in range(first, min(first + 64, len(rows))):
                node = leaves[at]
                if tree.column[node] != LEAF:
                    right = tree.side[node, codes[rows[at], tree.column[node]]]
                    leaves[at], moving = node + 1 + right * tree.size[node + 1], True


@in_place
def _grow(
    pool: RowPool,
    rows: Ints,
    columns: Ints,
    limits: Limits,
    start: BinnedTree,
    out: BinnedTree,
    waiting: Ints,
    bounds: Floats,
    buffers: _Buffers,
) -> int:
    """`waiting` holds each node to come: its range of rows, its depth and its node of `start`."""
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, len(rows), limits.depth, 0
    bounds[0, 0], bounds[0, 1] = limits.low, limits.high
    node, top, left = -1, 1, buffers.left
    while top:
        node, top = node + 1, top - 1
        first, end, depth, old = waiting[top, 0], waiting[top, 1], waiting[top, 2], waiting[top, 3]
        low, high, own, total = bounds[top, 0], bounds[top, 1], rows[first:end], out.total[node]
        least, fewest, one_hot = limits.min_leaf, limits.min_split, limits.one_hot
        here = Limits(depth, least, fewest, one_hot, low, high, 0.0, 0.0, limits.mode)
        _sum_rows(pool.tally, own, total)
        out.column[node] = column = LEAF
        if depth <= 0 or total[COUNT] < limits.min_split or node + top + 3 > len(out.column):
            continue
        middle = 0
        if old >= 0 and start.column[old] != LEAF:
            column, side = start.column[old], start.side[old]
            middle = _partition(pool.codes, own, column, side)
            _sum_rows(pool.tally, own[:middle], left)
            if _gain(left, total, here, pool.directions[column]) < 0:
                column = LEAF
        if column == LEAF:
            _scan(pool, own, columns, here, total, buffers)
            old, best = -1, limits.least_gain
            for other in columns:
                if buffers.gains[other] > best:
                    column, best = other, buffers.gains[other]
            if column == LEAF:
                continue
            side = buffers.stumps.side[column]
            middle = _partition(pool.codes, own, column, side)
        out.column[node] = column
        for code in range(BINS):
            out.side[node, code] = side[code]
        right = top  # The left child is taken first.
        waiting[right, 0], waiting[right, 1] = first + middle, end
        waiting[right + 1, 0], waiting[right + 1, 1] = first, first + middle
        waiting[right, 3] = old + 1 + start.size[old + 1] if old >= 0 else -1
        waiting[right + 1, 3] = old + 1 if old >= 0 else -1
        for child in (right, right + 1):
            waiting[child, 2], bounds[child, 0], bounds[child, 1] = depth - 1, low, high
        if pool.directions[column]:
            _sum_rows(pool.tally, own[:middle], left)
            rest = (total[SUMS] - left[SUMS]) / (total[WEIGHT] - left[WEIGHT])
            rising, level = int(pool.directions[column] > 0), (left[SUMS] / left[WEIGHT] + rest) / 2
            bounds[right + rising, 1] = bounds[right + 1 - rising, 0] = level
        top += 2
    return node + 1


@in_place
def _prune(tree: BinnedTree, nodes: int, leaf_cost: float, reductions: Floats) -> int:
    """Cut what is not worth its leaves, move the rest to the front, and give its length."""
    column, size, total = tree.column, tree.size, tree.total
    for node in range(nodes - 1, -1, -1):
        reductions[node], size[node] = -leaf_cost, 1
        for slot in range(SUMS, total.shape[1]):
            reductions[node] += total[node, slot] ** 2 / total[node, WEIGHT]
        if column[node] != LEAF:
            right = node + 1 + size[node + 1]
            size[node] += size[node + 1] + size[right]
            if reductions[node + 1] + reductions[right] > reductions[node]:
                reductions[node] = reductions[node + 1] + reductions[right]
            else:
                column[node] = LEAF
    node = kept = 0
    while node < nodes:
        column[kept] = column[node]
        for code in range(BINS):
            tree.side[kept, code] = tree.side[node, code]
        for slot in range(total.shape[1]):
            total[kept, slot] = total[node, slot]
        node, kept = node + (size[node] if column[node] == LEAF else 1), kept + 1
    for node in range(kept - 1, -1, -1):
        size[node] = 1
        if column[node] != LEAF:
            size[node] += size[node + 1] + size[node + 1 + size[node + 1]]
    return kept


@in_place
def _scan(
    pool: RowPool, rows: Ints, columns: Ints, limits: Limits, total: Floats, buffers: _Buffers
) -> None:
    """Find each column's split of some rows, and its gain."""
    histogram, order, tally, width = buffers.histogram, buffers.order, pool.tally, len(total)
    for row in rows:
        count, weight, first = tally[row, COUNT], tally[row, WEIGHT], tally[row, SUMS]
        for at in range(len(columns)):
            column = np.uint64(columns[at])
            cell = histogram[column, pool.codes[row, column]]
            cell[COUNT] += count
            cell[WEIGHT] += weight
            cell[SUMS] += first
            if width > SUMS + 1:
                for slot in range(SUMS + 1, width):
                    cell[slot] += tally[row, slot]
    for column in columns:
        bins, side, filled = histogram[column], buffers.stumps.side[column], 0
        for code in range(BINS):
            order[filled] = code
            filled += bins[code, WEIGHT] > 0
        buffers.stumps.column[column], buffers.gains[column] = column, 0.0
        direction, has_missing = pool.directions[column], bins[MISSING, WEIGHT] > 0
        if not pool.ordered[column]:
            _rank_levels(bins, order[:filled], total, buffers)
        order[filled] = MISSING
        # Along a scale, missing values are tried before the lowest bin, and then after the highest.
        tries_missing = has_missing and pool.ordered[column]
        for turn in range(2 if tries_missing else 1):
            alone = limits.one_hot and not pool.ordered[column]
            own, first = order[turn : turn + filled], int(tries_missing and turn == 0)
            gain, cut, is_small = _best_cut(
                bins, own, first, total, limits, direction, alone, buffers
            )
            if gain <= buffers.gains[column]:
                continue
            buffers.gains[column] = gain
            if pool.ordered[column]:
                last = (own[cut] + own[cut + 1] - 1) // 2 if own[cut + 1] != MISSING else BINS
                for code in range(BINS):
                    side[code] = code > last
                side[MISSING] = turn if has_missing else is_small
                continue
            for code in range(BINS):
                side[code] = is_small or alone
            for place in range(filled):
                side[own[place]] = place != cut if alone else place > cut
        for place in range(filled):
            for slot in range(width):
                bins[order[place], slot] = 0.0


@helper
def _best_cut(
    bins: Floats,
    order: Ints,
    first: int,
    total: Floats,
    limits: Limits,
    direction: int,
    alone: bool,
    buffers: _Buffers,
) -> tuple[float, int, bool]:
    """The gain, the last place of `order` that goes left, and whether that is the smaller side."""
    left, best, cut, is_small = buffers.left, 0.0, 0, False
    places = len(order) if alone else len(order) - 1
    if limits.mode == RANDOM and places > first:
        buffers.state[0] = (buffers.state[0] * 1_103_515_245 + 12_345) % 2**31
        first += buffers.state[0] * (places - first) >> 31
        places = first + 1
    for place in range(places):
        for slot in range(len(left)):
            left[slot] = bins[order[place], slot] + (left[slot] if place and not alone else 0.0)
        if place >= first and not (alone and order[place] == RARE):
            gain = _gain(left, total, limits, direction)
            if gain > best:
                best, cut, is_small = gain, place, 2 * left[COUNT] <= total[COUNT]
    return best, cut, is_small


@helper
def _rank_levels(bins: Floats, order: Ints, total: Floats, buffers: _Buffers) -> None:
    """Sort a category's bins by their mean of the response on which they differ most."""
    widest, chosen = -1.0, SUMS
    for slot in range(SUMS, len(total)):
        spread = -(total[slot] ** 2) / total[WEIGHT]
        for code in order:
            spread += bins[code, slot] ** 2 / bins[code, WEIGHT]
        if spread > widest:
            widest, chosen = spread, slot
    for place in range(len(order)):
        code, to = order[place], place
        buffers.keys[code] = bins[code, chosen] / bins[code, WEIGHT]
        while to and buffers.keys[order[to - 1]] > buffers.keys[code]:
            order[to], to = order[to - 1], to - 1
        order[to] = code


@inline
def _gain(left: Floats, total: Floats, limits: Limits, direction: int) -> float:
    """-1 for a split that is not allowed."""
    weight, rest = left[WEIGHT], total[WEIGHT] - left[WEIGHT]
    if min(left[COUNT], total[COUNT] - left[COUNT]) < limits.min_leaf or rest <= 0:
        return -1.0
    if limits.mode == SORTING:
        return abs(2 * left[SUMS] - total[SUMS]) - abs(total[SUMS])
    if direction or limits.low > -np.inf or limits.high < np.inf:
        one, other = left[SUMS] / weight, (total[SUMS] - left[SUMS]) / rest
        inside = limits.low <= min(one, other) and max(one, other) <= limits.high
        if not inside or direction * (other - one) < 0:
            return -1.0
    squares = 0.0
    for slot in range(SUMS, len(left)):
        squares += (left[slot] * total[WEIGHT] - total[slot] * weight) ** 2
    return squares / (weight * rest * total[WEIGHT])


@helper
def _sum_rows(tally: Floats, rows: Ints, total: Floats) -> None:
    for slot in range(len(total)):
        amount = 0.0
        for row in rows:
            amount += tally[np.uint64(row), slot]
        total[slot] = amount


@helper
def _partition(codes: Codes, rows: Ints, column: int, side: Codes) -> int:
    """Move the rows that go left to the front, and count them."""
    middle = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[middle] = rows[middle], row
        middle += 1 - side[codes[np.uint64(row), column]]
    return middle
