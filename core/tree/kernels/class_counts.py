"""The rows of each class in each bin, for the large nodes of one level.

Where a row's weight depends only on its class, these whole numbers give the search its histograms.
A largest child's are its parent's less its siblings', exactly, so a split that peels a few rows
off many costs only those few. With several targets, a class is a combination of theirs.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import helper, in_place, inline
from ...runtime.threads import available_threads, parallel_map
from ...types import Floats, Ints
from .bins import Bins, fetch_ahead
from .buffers import MOST_COLUMNS
from .criteria import COUNT, SLOTS, WEIGHT
from .nodes import Nodes, Rows

CELLS_A_COUNT = 8
"""A node is large from this many cells for each count, which also bounds the counts' memory."""
ROWS_A_BLOCK = 8_192


class ClassCounts(NamedTuple):
    place: Ints
    """Each node's row of the table, or -1. Empty if no node has one."""
    table: NDArray[np.int32]
    start: Ints
    """Where each column's bins × classes begin in a row of the table, and where the last end."""
    weight: Floats
    """Of one row of each class."""
    slots: Ints
    """Classes × targets: the slots of a tally that each class adds to."""

    @staticmethod
    def none() -> "ClassCounts":
        nothing = np.empty(0, np.int64)
        table, slots = np.empty((0, 0), np.int32), np.empty((0, 0), np.int64)
        return ClassCounts(nothing, table, nothing, np.empty(0), slots)

    @staticmethod
    def above_root(bins: Bins, n_rows: int, n_classes: tuple[int, ...]) -> "ClassCounts":
        """What to descend from, given each target's classes. `none` where counts cannot help."""
        n_joint = math.prod(n_classes)
        if n_rows * len(bins.codes) < CELLS_A_COUNT * n_joint * int(bins.n_bins.sum()):
            return ClassCounts.none()
        start = np.append(0, np.cumsum(bins.n_bins * n_joint))
        widths = np.maximum(n_classes, 2)
        slots = np.array(list(product(*map(range, n_classes)))) + SLOTS + widths.cumsum() - widths
        table = np.empty((0, start[-1]), np.int32)
        return ClassCounts(np.array([-1]), table, start, np.zeros(n_joint), slots)

    def descend(
        self, bins: Bins, rows: Rows, nodes: Nodes, n_children: Ints, wanted: Ints
    ) -> "ClassCounts":
        """Those of the next level, whose `nodes` are the children of this one's.

        Only the large among the `wanted` nodes get any.
        """
        if not len(self.place):
            return self
        if not self.weight.any() and not _weighs_by_class(rows, self.weight):  # At the root.
            return ClassCounts.none()
        n_columns, width = len(bins.codes), self.table.shape[1]
        large = wanted[(nodes.end - nodes.start)[wanted] * n_columns >= CELLS_A_COUNT * width]
        place = np.full(len(nodes.start), -1)
        place[large] = np.arange(len(large))
        below = self._replace(place=place, table=np.zeros((len(large), width), np.int32))
        if not len(large):
            return below
        parts = np.array_split(np.arange(n_columns), min(available_threads(), n_columns))

        def fill(part: Ints) -> None:
            labels = np.empty(ROWS_A_BLOCK, np.uint32)
            _fill(bins, rows, nodes, n_children, self, below, part[0], part[-1] + 1, labels)

        parallel_map(fill, parts)
        return below


@in_place
def _weighs_by_class(rows: Rows, weight: Floats) -> bool:
    """Whether all rows of a class weigh the same, which is then left in `weight`."""
    for row in range(len(rows.y)):
        label = np.uint64(rows.y[row])
        if weight[label] != rows.weight[row]:
            if weight[label]:
                return False
            weight[label] = rows.weight[row]
    return True


@in_place
def _fill(
    bins: Bins,
    rows: Rows,
    nodes: Nodes,
    n_children: Ints,
    above: ClassCounts,
    below: ClassCounts,
    first: int,
    last: int,
    labels: NDArray[np.uint32],
) -> None:
    """The columns from `first` to before `last`, at every large node."""
    low, high, end = below.start[first], below.start[last], 0
    for parent in range(len(n_children)):
        largest, end = end, end + n_children[parent]
        children = range(largest, end)
        for child in children:
            if nodes.total[child, COUNT] > nodes.total[largest, COUNT]:
                largest = child
        inherits = n_children[parent] and above.place[parent] >= 0 and below.place[largest] >= 0
        for child in children:
            if below.place[child] >= 0 and not (inherits and child == largest):
                _count(bins, rows, nodes, child, below, child, 1, first, last, labels)
        if not inherits:
            continue
        own = below.table[below.place[largest]]
        for at in range(low, high):
            own[at] = above.table[above.place[parent], at]
        for child in children:
            if below.place[child] < 0:
                _count(bins, rows, nodes, child, below, largest, -1, first, last, labels)
            elif child != largest:
                for at in range(low, high):
                    own[at] -= below.table[below.place[child], at]


@helper
def _count(
    bins: Bins,
    rows: Rows,
    nodes: Nodes,
    node: int,
    counts: ClassCounts,
    into: int,
    step: int,
    first: int,
    last: int,
    labels: NDArray[np.uint32],
) -> None:
    """Add `step` to the counts of the node `into` for each row of `node`."""
    n_classes = np.uint32(len(counts.weight))
    for start in range(nodes.start[node], nodes.end[node], ROWS_A_BLOCK):
        ids = rows.ids[start : min(start + ROWS_A_BLOCK, nodes.end[node])]
        for row in range(len(ids)):
            labels[row] = rows.y[start + row]
        table = counts.table[counts.place[into]]
        if not len(bins.by_row):
            for column in range(first, last):
                codes, own = bins.codes[column], table[counts.start[column] :]
                for row in range(len(ids)):
                    own[np.uint64(codes[ids[row]] * n_classes + labels[row])] += step
            continue
        for low in range(first, last, MOST_COLUMNS):
            high = min(low + MOST_COLUMNS, last)
            for row in range(len(ids)):
                fetch_ahead(bins.by_row, ids, row, low, high - 1)
                codes, own = bins.by_row[ids[row]], table[labels[row] :]
                for at in range(np.uint64(low), np.uint64(high)):
                    own[np.uint64(counts.start[at]) + codes[at] * n_classes] += step


@inline
def has_counts(counts: ClassCounts, node: int) -> bool:
    return len(counts.place) > 0 and counts.place[node] >= 0


@helper
def fill_histogram(counts: ClassCounts, node: int, column: int, histogram: Floats) -> None:
    """Tally a column at a node that has counts, into an empty histogram."""
    table, n_classes = counts.table[counts.place[node]], len(counts.weight)
    first, last = counts.start[column], counts.start[column + 1]
    for label in range(n_classes):
        found, weight = table[first + label : last : n_classes], counts.weight[label]
        for code in range(len(found)):
            histogram[code, COUNT] += found[code]
            histogram[code, WEIGHT] += found[code] * weight
        for slot in counts.slots[label]:
            for code in range(len(found)):
                histogram[code, np.uint64(slot)] += found[code] * weight
