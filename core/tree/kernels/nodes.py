"""The nodes of one level of a growing tree: their rows, their statistics, and their children."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Floats, Ints
from .criteria import COUNT, SLOTS, WEIGHT, add_row, class_impurity
from .jit import in_place
from .routing import Splits, branch_of


class Rows(NamedTuple):
    """Training rows, ordered so that those of each node are adjacent."""

    ids: NDArray[np.uint32]
    y: Floats
    weight: Floats

    def blank(self) -> "Rows":
        return Rows._make(map(np.empty_like, self))


class Nodes(NamedTuple):
    start: Ints
    end: Ints
    total: Floats
    """Nodes × tally: see `criteria`."""
    counts: Ints
    mean: Floats
    """NaN for classes."""
    reach: Floats
    """The size of the largest residual."""
    impurity: Floats
    typical_weight: Floats
    """The weighted mean of the rows' weights, which scales the gain that chance gives."""
    bounds: Floats
    """Nodes × 2: the least and greatest `level` that monotone effects allow."""

    @property
    def level(self) -> Floats:
        """The mean, or the share of the first class."""
        return self.value[:, 0]

    @property
    def value(self) -> Floats:
        if self.counts.shape[1]:
            return self.total[:, SLOTS : SLOTS + self.counts.shape[1]] / self.total[:, [WEIGHT]]
        return self.mean[:, None]


def summarise(rows: Rows, start: Ints, end: Ints, criterion: str, n_classes: int) -> Nodes:
    """The statistics of the nodes that hold those ranges of rows."""
    total = np.zeros((len(start), SLOTS + max(n_classes, 2)))
    counts = np.zeros((len(start), n_classes), np.int64)
    mean, reach, impurity, typical = np.zeros((4, len(start)))
    bounds = np.full((len(start), 2), (-np.inf, np.inf))
    nodes = Nodes(start, end, total, counts, mean, reach, impurity, typical, bounds)
    _summarise(rows, nodes)
    if n_classes:
        nodes.impurity[:] = class_impurity(criterion, total[:, SLOTS:])
    return nodes


@in_place
def _summarise(rows: Rows, nodes: Nodes) -> None:
    for node in range(len(nodes.start)):
        y = rows.y[nodes.start[node] : nodes.end[node]]
        weight = rows.weight[nodes.start[node] : nodes.end[node]]
        all_weight = squares = 0.0
        for row in range(len(y)):
            all_weight += weight[row]
            squares += weight[row] ** 2
        nodes.typical_weight[node] = squares / all_weight
        if nodes.counts.shape[1]:
            nodes.mean[node] = np.nan
            for row in range(len(y)):
                nodes.counts[node, int(y[row])] += 1
                nodes.total[node, SLOTS + int(y[row])] += weight[row]
            nodes.total[node, COUNT], nodes.total[node, WEIGHT] = len(y), all_weight
            continue
        # Summed from the first value, so that a constant node's mean is exactly that value.
        shift = 0.0
        for row in range(len(y)):
            shift += weight[row] * (y[row] - y[0])
        mean = y[0] + shift / all_weight
        error = reach = 0.0
        for row in range(len(y)):
            add_row(nodes.total, node, y[row], weight[row], mean)
            error += weight[row] * (y[row] - mean) ** 2
            reach = max(reach, abs(y[row] - mean))
        nodes.mean[node], nodes.reach[node], nodes.impurity[node] = mean, reach, error / all_weight


def compacted(rows: Rows, nodes: Nodes) -> tuple[Rows, Nodes]:
    """Without the rows of earlier leaves, whose places between the nodes hold rubbish."""
    lengths = nodes.end - nodes.start
    end = np.cumsum(lengths)
    if end[-1] < len(rows.ids):
        positions = np.arange(end[-1]) + np.repeat(nodes.end - end, lengths)
        rows = Rows._make(field.take(positions) for field in rows)
    return rows, nodes._replace(start=end - lengths, end=end)


def partition(
    values: Floats, rows: Rows, nodes: Nodes, splits: Splits, into: Rows, gaps: Ints | None = None
) -> tuple[Ints, Ints]:
    """Move each split node's rows into its children's ranges of `into`, and give those ranges.

    `gaps` gets each child's rows that have no value in the column of its parent's split.
    """
    start, end, unwanted = np.zeros((3, splits.n_children.sum()), np.int64)
    branches = np.empty(len(rows.ids), np.uint16)
    gaps = unwanted if gaps is None else gaps
    _partition(values, rows, nodes, splits, into, branches, start, end, gaps)
    return start, end


@in_place
def _partition(
    values: Floats,
    rows: Rows,
    nodes: Nodes,
    splits: Splits,
    into: Rows,
    branches: NDArray[np.uint16],
    start: Ints,
    end: Ints,
    gaps: Ints,
) -> None:
    first = 0
    for node in range(len(nodes.start)):
        if splits.n_children[node] == 0:
            continue
        column, cursor = values[splits.column[node]], end[first:]
        span = range(np.uint64(nodes.start[node]), np.uint64(nodes.end[node]))
        missing = 0
        for row in span:
            value = column[rows.ids[row]]
            branches[row] = branch_of(splits, node, value)
            cursor[branches[row]] += 1
            missing += np.isnan(value)
        if missing:
            gaps[first + splits.missing[node]] = missing
        position = nodes.start[node]
        for child in range(first, first + splits.n_children[node]):
            start[child], end[child], position = position, position, position + end[child]
        for row in span:
            to = np.uint64(cursor[branches[row]])
            cursor[branches[row]] += 1
            into.ids[to], into.y[to], into.weight[to] = rows.ids[row], rows.y[row], rows.weight[row]
        first += splits.n_children[node]
