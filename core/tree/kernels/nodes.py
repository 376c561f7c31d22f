"""The nodes of one level of a growing tree: their rows, their statistics, and their children."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import in_place, inline
from ...types import Floats, Ints
from .bins import value_of
from .criteria import COUNT, POISSON, SLOTS, WEIGHT, add_row, class_impurity, half_deviance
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
    max_residual: Floats
    """The size of the largest residual."""
    impurity: Floats
    chance_scale: Floats
    """What the gain by chance is multiplied by: the weighted mean of the rows' weights.

    For a rate, the search puts the dispersion here.
    """
    bounds: Floats
    """Nodes × 2: the least and greatest `first_value` that monotone effects allow."""

    @property
    def first_value(self) -> Floats:
        """The mean, or the share of the first class."""
        return self.value[:, 0]

    @property
    def value(self) -> Floats:
        if self.counts.shape[1]:
            return self.total[:, SLOTS : SLOTS + self.counts.shape[1]] / self.total[:, [WEIGHT]]
        return self.mean[:, None]


def summarise(rows: Rows, start: Ints, end: Ints, criterion: int, n_classes: int) -> Nodes:
    """The statistics of the nodes that hold those ranges of rows."""
    total = np.zeros((len(start), SLOTS + max(n_classes, 2)))
    counts = np.zeros((len(start), n_classes), np.int64)
    mean, max_residual, impurity, typical = np.zeros((4, len(start)))
    bounds = np.full((len(start), 2), (-np.inf, np.inf))
    nodes = Nodes(start, end, total, counts, mean, max_residual, impurity, typical, bounds)
    _summarise(rows, nodes, criterion)
    if n_classes:
        nodes.impurity[:] = class_impurity(criterion, total[:, SLOTS:])
    return nodes


@in_place
def _summarise(rows: Rows, nodes: Nodes, criterion: int) -> None:
    for node in range(len(nodes.start)):
        y = rows.y[nodes.start[node] : nodes.end[node]]
        weight = rows.weight[nodes.start[node] : nodes.end[node]]
        counts, slots = nodes.counts[node], nodes.total[node, SLOTS:]
        # Summed from the first value, so that a constant node's mean is exactly that value.
        all_weight = squares = shift = 0.0
        for row in range(len(y)):
            own = weight[row]
            all_weight, squares = all_weight + own, squares + own**2
            if len(counts):
                label = np.uint64(np.int64(y[row]))
                counts[label] += 1
                slots[label] += own
            else:
                shift += own * (y[row] - y[0])
        nodes.chance_scale[node] = squares / all_weight
        if len(counts):
            nodes.mean[node] = np.nan
            nodes.total[node, COUNT], nodes.total[node, WEIGHT] = len(y), all_weight
            continue
        mean = y[0] + shift / all_weight
        error = max_residual = 0.0
        for row in range(len(y)):
            add_row(nodes.total, node, y[row], weight[row], mean)
            residual = y[row] - mean
            loss = half_deviance(residual, mean) if criterion == POISSON else residual**2
            error += weight[row] * loss
            max_residual = max(max_residual, abs(residual))
        nodes.mean[node], nodes.max_residual[node] = mean, max_residual
        nodes.impurity[node] = error / all_weight


def compacted(rows: Rows, nodes: Nodes) -> tuple[Rows, Nodes]:
    """Without the rows of earlier leaves, whose places between the nodes hold stale values."""
    lengths = nodes.end - nodes.start
    end = np.cumsum(lengths)
    if end[-1] < len(rows.ids):
        positions = np.arange(end[-1]) + np.repeat(nodes.end - end, lengths)
        rows = Rows._make(field.take(positions) for field in rows)
    return rows, nodes._replace(start=end - lengths, end=end)


def partition(
    values: Floats,
    rows: Rows,
    nodes: Nodes,
    splits: Splits,
    into: Rows,
    n_missing: Ints | None = None,
) -> tuple[Ints, Ints]:
    """Move each split node's rows into its children's ranges of `into`, and give those ranges.

    `n_missing` gets each child's rows that have no value in the column of its parent's split.
    """
    start, end, unwanted = np.zeros((3, splits.n_children.sum()), np.int64)
    branches = np.empty(len(rows.ids), np.uint16)
    n_missing = unwanted if n_missing is None else n_missing
    _partition(values, rows, nodes, splits, into, branches, start, end, n_missing)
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
    n_missing: Ints,
) -> None:
    first = 0
    for node in range(len(nodes.start)):
        if splits.n_children[node] == 0:
            continue
        column, cursor = values[splits.column[node]], end[first:]
        span = range(np.uint64(nodes.start[node]), np.uint64(nodes.end[node]))
        missing = second = 0
        for row in span:
            value = value_of(column, rows.ids, row)
            branch = branch_of(splits, node, value)
            branches[row], second, missing = branch, second + branch, missing + np.isnan(value)
        if missing:
            n_missing[first + splits.missing[node]] = missing
        position = nodes.start[node]
        if splits.n_children[node] == 2:  # Two cursors can stay in registers.
            middle = nodes.end[node] - second
            start[first], end[first] = position, middle
            start[first + 1], end[first + 1] = middle, nodes.end[node]
            for row in span:
                branch = int(branches[row] > 0)
                _move(rows, row, into, np.uint64(middle if branch else position))
                position, middle = position + 1 - branch, middle + branch
            first += 2
            continue
        for row in span:
            cursor[branches[row]] += 1
        for child in range(first, first + splits.n_children[node]):
            start[child], end[child], position = position, position, position + end[child]
        for row in span:
            _move(rows, row, into, np.uint64(cursor[branches[row]]))
            cursor[branches[row]] += 1
        first += splits.n_children[node]


@inline
def _move(rows: Rows, row: int, into: Rows, to: np.uint64) -> None:
    into.ids[to], into.y[to], into.weight[to] = rows.ids[row], rows.y[row], rows.weight[row]
