"""The rows of each class in each bin, for the large nodes of one level.

Where a row's weight depends only on its class, these whole numbers give the search its histograms.
A largest child's are its parent's less its siblings', exactly, so a split that peels a few rows
off many costs only those few.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import helper, in_place, inline
from ...runtime.threads import available_threads, parallel_map
from ...types import Floats, Ints
from .bins import Bins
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

    @staticmethod
    def none() -> "ClassCounts":
        nothing = np.empty(0, np.int64)
        return ClassCounts(nothing, np.empty((0, 0), np.int32), nothing, np.empty(0))

    @staticmethod
    def above_root(bins: Bins, rows: Rows, n_classes: int) -> "ClassCounts":
        """What to descend from. It stays `none` where counts cannot help."""
        start = np.append(0, np.cumsum(bins.n_bins * n_classes))
        if not n_classes or len(rows.ids) * len(bins.codes) < CELLS_A_COUNT * start[-1]:
            return ClassCounts.none()
        weight = np.zeros(n_classes)
        if not _weighs_by_class(rows, weight):
            return ClassCounts.none()
        return ClassCounts(np.array([-1]), np.empty((0, start[-1]), np.int32), start, weight)

    def descend(
        self, bins: Bins, rows: Rows, nodes: Nodes, n_children: Ints, wanted: Ints
    ) -> "ClassCounts":
        """Those of the next level, whose `nodes` are the children of this one's.

        Only the large among the `wanted` nodes get any.
        """
        if not len(self.place):
            return self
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
        for column in range(first, last):
            codes = bins.codes[column]
            table = counts.table[counts.place[into], counts.start[column] :]
            for row in range(len(ids)):
                table[np.uint64(codes[ids[row]] * n_classes + labels[row])] += step


@inline
def fill_histogram(counts: ClassCounts, node: int, column: int, histogram: Floats) -> bool:
    """Tally a column at a node from its counts, if it has any."""
    if not len(counts.place) or counts.place[node] < 0:
        return False
    table, n_classes = counts.table[counts.place[node]], len(counts.weight)
    first = counts.start[column]
    for code in range((counts.start[column + 1] - first) // n_classes):
        rows, weight = 0, 0.0
        for label in range(n_classes):
            found = table[first + code * n_classes + label]
            histogram[code, SLOTS + label] = found * counts.weight[label]
            rows, weight = rows + found, weight + found * counts.weight[label]
        histogram[code, COUNT], histogram[code, WEIGHT] = rows, weight
    return True
