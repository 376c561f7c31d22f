"""Sketches: two-way trees on binned rows, cheap enough to try thousands of them.

A sketch lists each node before its left subtree, and that before its right one. So a subtree is a
slice, and can be tried at any other place. Its merit is the squared error that its leaves remove.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Bools, Floats, Ints
from ..kernels.jit import helper, in_place, inline

Codes = NDArray[np.uint8]

BINS, MISSING, RARE = 128, 0, 127
"""A category's rare levels share its last bin."""
COUNT, WEIGHT, SUMS = 0, 1, 2
LEAF = -1
BEST, RANDOM, SORTING = 0, 1, 2
"""A column's split is its best, or a random one, or the one that best sorts rows by their sign."""


class Pool(NamedTuple):
    """Real and made-up rows."""

    codes: Codes
    """Rows × columns."""
    tally: Floats
    """For each row: how many real rows it is, its weight, and its answers times its weight."""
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
    """The bounds of monotone effects on the first answer."""
    price: float = 0.0
    """Of a leaf."""
    least_gain: float = 0.0
    """Growth ends at a split that gains no more."""
    mode: int = BEST


class Sketch(NamedTuple):
    column: Ints
    size: Ints
    """The nodes of each node's subtree."""
    side: Codes
    """Nodes × bins: 1 for those that go right."""
    total: Floats
    """The tallies of each node's rows."""

    @staticmethod
    def blank(nodes: int, width: int) -> "Sketch":
        column, size = np.full(nodes, LEAF), np.ones(nodes, np.int64)
        return Sketch(column, size, np.zeros((nodes, BINS), np.uint8), np.zeros((nodes, width)))

    @property
    def n_leaves(self) -> int:
        return (len(self.size) + 1) // 2

    @property
    def means(self) -> Floats:
        return self.total[:, SUMS:] / self.total[:, [WEIGHT]]

    @property
    def merits(self) -> Floats:
        """What each node would have as a leaf."""
        return (self.total[:, SUMS:] ** 2).sum(axis=1) / self.total[:, WEIGHT]

    def merit(self, price: float = 0.0) -> float:
        return float(self.merits[self.column == LEAF].sum()) - price * self.n_leaves

    def at(self, node: int) -> "Sketch":
        return Sketch._make(field[node : node + self.size[node]] for field in self)

    def children(self) -> tuple["Sketch", "Sketch"]:
        return self.at(1), self.at(1 + self.size[1])

    def over(self, left: "Sketch", right: "Sketch") -> "Sketch":
        """Its first split, with other subtrees."""
        parts: Iterable[Any] = zip(self, left, right, strict=True)
        joined = Sketch._make(np.concatenate([own[:1], low, high]) for own, low, high in parts)
        joined.size[0] = len(joined.size)
        return joined

    def divide(self, codes: Codes, rows: Ints) -> tuple[Ints, Ints]:
        """The rows that its first split sends left, and right."""
        right = self.side[0].view(np.bool_)[codes[rows, self.column[0]]]
        return rows[~right], rows[right]

    def reached(self, codes: Codes, rows: Ints) -> Ints:
        leaves = np.zeros(len(rows), np.int64)
        _descend(self, codes, rows, leaves)
        return leaves


class _Work(NamedTuple):
    histogram: Floats
    stumps: Sketch
    """Each column's split."""
    gains: Floats
    order: Ints
    keys: Floats
    left: Floats
    state: Ints
    """Of the random draws."""


class Sketcher:
    """Grows sketches on a pool. It has room for one at a time, so each thread needs its own."""

    def __init__(self, pool: Pool, most_leaves: int, seed: int = 0) -> None:
        self.pool = pool
        n_columns, width = pool.codes.shape[1], pool.tally.shape[1]
        self.columns, self.leaf = np.arange(n_columns), Sketch.blank(1, width)
        self._room = Sketch.blank(2 * most_leaves + 1, width)
        self._waiting, self._bounds = (
            np.zeros((most_leaves + 2, 4), np.int64),
            np.zeros((most_leaves + 2, 2)),
        )
        self._merits = np.zeros(2 * most_leaves + 1)
        self._work = _Work(
            np.zeros((n_columns, BINS, width)),
            Sketch.blank(n_columns, width),
            np.zeros(n_columns),
            np.zeros(BINS + 1, np.int64),
            np.zeros(BINS),
            np.zeros(width),
            np.array([seed]),
        )

    def complete(
        self, start: Sketch, rows: Ints, limits: Limits, columns: Ints | None = None
    ) -> Sketch:
        """Keep a sketch's splits where they are allowed, grow greedily below, and prune."""
        columns = self.columns if columns is None else columns
        room, waiting = self._room, (self._waiting, self._bounds)
        grown = _grow(self.pool, rows.copy(), columns, limits, start, room, *waiting, self._work)
        kept = _prune(room, grown, limits.price, self._merits)
        return Sketch._make(field[:kept].copy() for field in room)

    def stumps(
        self, rows: Ints, limits: Limits, most: int, tally: Floats | None = None
    ) -> list[Sketch]:
        """The split of each of the best columns, best first, by the pool's tally or another."""
        pool, work = self.pool if tally is None else self.pool._replace(tally=tally), self._work
        _scan(pool, rows, self.columns, limits, pool.tally.take(rows, axis=0).sum(axis=0), work)
        best = np.argsort(-work.gains, kind="stable")[:most]
        return [work.stumps.at(at).over(self.leaf, self.leaf) for at in best if work.gains[at] > 0]


@in_place
def _descend(sketch: Sketch, codes: Codes, rows: Ints, leaves: Ints) -> None:
    # A block of rows goes down together, and without a branch that would be mispredicted.
    for first in range(0, len(rows), 64):
        moving = True
        while moving:
            moving = False
            for at in range(first, min(first + 64, len(rows))):
                node = leaves[at]
                if sketch.column[node] != LEAF:
                    right = sketch.side[node, codes[rows[at], sketch.column[node]]]
                    leaves[at], moving = node + 1 + right * sketch.size[node + 1], True


@in_place
def _grow(
    pool: Pool,
    rows: Ints,
    columns: Ints,
    limits: Limits,
    start: Sketch,
    out: Sketch,
    waiting: Ints,
    bounds: Floats,
    work: _Work,
) -> int:
    """`waiting` holds each node to come: its range of rows, its depth and its node of `start`."""
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, len(rows), limits.depth, 0
    bounds[0, 0], bounds[0, 1] = limits.low, limits.high
    node, top, left = -1, 1, work.left
    while top:
        node, top = node + 1, top - 1
        first, end, depth, old = waiting[top, 0], waiting[top, 1], waiting[top, 2], waiting[top, 3]
        low, high, own, total = bounds[top, 0], bounds[top, 1], rows[first:end], out.total[node]
        least, fewest, one_hot = limits.min_leaf, limits.min_split, limits.one_hot
        here = Limits(depth, least, fewest, one_hot, low, high, 0.0, 0.0, limits.mode)
        _add_up(pool.tally, own, total)
        out.column[node] = column = LEAF
        if depth <= 0 or total[COUNT] < limits.min_split or node + top + 3 > len(out.column):
            continue
        middle = 0
        if old >= 0 and start.column[old] != LEAF:
            column, side = start.column[old], start.side[old]
            middle = _partition(pool.codes, own, column, side)
            _add_up(pool.tally, own[:middle], left)
            if _gain(left, total, here, pool.directions[column]) < 0:
                column = LEAF
        if column == LEAF:
            _scan(pool, own, columns, here, total, work)
            old, best = -1, limits.least_gain
            for other in columns:
                if work.gains[other] > best:
                    column, best = other, work.gains[other]
            if column == LEAF:
                continue
            side = work.stumps.side[column]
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
            _add_up(pool.tally, own[:middle], left)
            rest = (total[SUMS] - left[SUMS]) / (total[WEIGHT] - left[WEIGHT])
            rising, level = int(pool.directions[column] > 0), (left[SUMS] / left[WEIGHT] + rest) / 2
            bounds[right + rising, 1] = bounds[right + 1 - rising, 0] = level
        top += 2
    return node + 1


@in_place
def _prune(sketch: Sketch, nodes: int, price: float, merits: Floats) -> int:
    """Cut what is not worth its leaves, move the rest to the front, and give its length."""
    column, size, total = sketch.column, sketch.size, sketch.total
    for node in range(nodes - 1, -1, -1):
        merits[node], size[node] = -price, 1
        for slot in range(SUMS, total.shape[1]):
            merits[node] += total[node, slot] ** 2 / total[node, WEIGHT]
        if column[node] != LEAF:
            right = node + 1 + size[node + 1]
            size[node] += size[node + 1] + size[right]
            if merits[node + 1] + merits[right] > merits[node]:
                merits[node] = merits[node + 1] + merits[right]
            else:
                column[node] = LEAF
    node = kept = 0
    while node < nodes:
        column[kept] = column[node]
        for code in range(BINS):
            sketch.side[kept, code] = sketch.side[node, code]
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
    pool: Pool, rows: Ints, columns: Ints, limits: Limits, total: Floats, work: _Work
) -> None:
    """Find each column's split of some rows, and its gain."""
    histogram, order, tally, width = work.histogram, work.order, pool.tally, len(total)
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
        bins, side, filled = histogram[column], work.stumps.side[column], 0
        for code in range(BINS):
            order[filled] = code
            filled += bins[code, WEIGHT] > 0
        work.stumps.column[column], work.gains[column] = column, 0.0
        direction, gaps = pool.directions[column], int(bins[MISSING, WEIGHT] > 0)
        if not pool.ordered[column]:
            _rank_levels(bins, order[:filled], total, work)
        order[filled] = MISSING
        # Along a scale, gaps are tried before the lowest bin, and then after the highest.
        for turn in range(1 + (gaps and pool.ordered[column])):
            alone = limits.one_hot and not pool.ordered[column]
            own, first = order[turn : turn + filled], int(gaps > turn and pool.ordered[column])
            gain, cut, is_small = _best_cut(bins, own, first, total, limits, direction, alone, work)
            if gain <= work.gains[column]:
                continue
            work.gains[column] = gain
            if pool.ordered[column]:
                last = (own[cut] + own[cut + 1] - 1) // 2 if own[cut + 1] != MISSING else BINS
                for code in range(BINS):
                    side[code] = code > last
                side[MISSING] = turn if gaps else is_small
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
    work: _Work,
) -> tuple[float, int, bool]:
    """The gain, the last place of `order` that goes left, and whether that is the smaller side."""
    left, best, cut, is_small = work.left, 0.0, 0, False
    places = len(order) - (not alone)
    if limits.mode == RANDOM and places > first:
        work.state[0] = (work.state[0] * 1_103_515_245 + 12_345) % 2**31
        first += work.state[0] * (places - first) >> 31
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
def _rank_levels(bins: Floats, order: Ints, total: Floats, work: _Work) -> None:
    """Sort a category's bins by their mean of the answer on which they differ most."""
    widest, chosen = -1.0, SUMS
    for slot in range(SUMS, len(total)):
        spread = -(total[slot] ** 2) / total[WEIGHT]
        for code in order:
            spread += bins[code, slot] ** 2 / bins[code, WEIGHT]
        if spread > widest:
            widest, chosen = spread, slot
    for place in range(len(order)):
        code, to = order[place], place
        work.keys[code] = bins[code, chosen] / bins[code, WEIGHT]
        while to and work.keys[order[to - 1]] > work.keys[code]:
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
def _add_up(tally: Floats, rows: Ints, total: Floats) -> None:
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
