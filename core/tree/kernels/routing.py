"""The one router: growth, prediction, cross-validation and explanation all use `branch_of`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import in_place, inline, kernel
from ...runtime.threads import available_threads, parallel_map
from ...types import Bools, Floats, Ints
from ..split import ABSENT, Split

ROWS_WORTH_A_THREAD = 20_000


class Splits(NamedTuple):
    """The `Split` of every node, as arrays that kernels can read."""

    first_child: Ints
    n_children: Ints
    column: Ints
    threshold: Floats
    higher_thresholds: Floats
    """A row for each node, padded with infinity. It has no columns if no split has three bands."""
    missing: Ints
    unseen: Ints
    table_start: Ints
    n_levels: Ints
    table: Ints
    """The `branches` of every category split, end to end."""

    @staticmethod
    def blank(column: Ints, n_levels: Ints, most_thresholds: int = 1) -> "Splits":
        """Room for a split on each given column, of which -1 is none."""
        first_child, n_children, missing, unseen = np.zeros((4, len(column)), np.int64)
        threshold = np.zeros(len(column))
        higher = np.full((len(column), max(0, most_thresholds - 1)), np.inf)
        start = np.cumsum(n_levels) - n_levels
        table = np.full(n_levels.sum(), ABSENT, np.int32)
        return Splits(
            first_child,
            n_children,
            column,
            threshold,
            higher,
            missing,
            unseen,
            start,
            n_levels,
            table,
        )

    @staticmethod
    def of(splits: Sequence[Split | None]) -> "Splits":
        """The arrays of a tree whose nodes are listed level by level, with None for a leaf."""
        arrays = Splits.blank(
            np.array([split.column if split else -1 for split in splits], np.int64),
            np.array([len(split.branches) if split else 0 for split in splits], np.int64),
            max((len(split.thresholds) for split in splits if split), default=1),
        )
        for node, split in enumerate(splits):
            if split:
                arrays.put(node, split)
        return arrays.linked()

    @staticmethod
    def join(levels: Sequence["Splits"]) -> "Splits":
        """The arrays of a tree, from those of each of its levels."""
        if width := max(level.higher_thresholds.shape[1] for level in levels):
            levels = [level._padded(width) for level in levels]
        joined = Splits(*map(np.concatenate, zip(*levels, strict=True)))
        return joined._replace(table_start=np.cumsum(joined.n_levels) - joined.n_levels).linked()

    def linked(self) -> "Splits":
        return self._replace(first_child=1 + np.cumsum(self.n_children) - self.n_children)

    def put(self, node: int, split: Split) -> None:
        self.n_children[node], self.threshold[node] = split.n_branches, split.threshold
        self.missing[node], self.unseen[node] = split.missing, split.unseen
        self._branches(node)[:] = split.branches
        self.higher_thresholds[node, : len(split.higher_thresholds)] = split.higher_thresholds

    def at(self, node: int) -> Split:
        return Split(
            int(self.column[node]),
            float(self.threshold[node]),
            tuple(self._branches(node).tolist()),
            int(self.missing[node]),
            int(self.unseen[node]),
            tuple(cut for cut in self.higher_thresholds[node].tolist() if cut < np.inf),
        )

    def thresholds_of(self, column: int) -> Floats:
        """The finite thresholds of all the splits on a number, node by node."""
        own = self.column == column
        cuts = np.column_stack([self.threshold[own], self.higher_thresholds[own]])
        return cuts[np.isfinite(cuts)]

    def pruned(self, cut: Bools, kept: Bools) -> "Splits":
        """Only the kept nodes, with no split at the cut ones."""
        arrays = self._replace(
            n_children=np.where(cut, 0, self.n_children), column=np.where(cut, -1, self.column)
        )
        return Splits._make([*(array[kept] for array in arrays[:-1]), self.table]).linked()

    def _padded(self, width: int) -> "Splits":
        higher = np.full((len(self.column), width), np.inf)
        higher[:, : self.higher_thresholds.shape[1]] = self.higher_thresholds
        return self._replace(higher_thresholds=higher)

    def _branches(self, node: int) -> Ints:
        return self.table[self.table_start[node] :][: self.n_levels[node]]


@inline
def branch_of(splits: Splits, node: int, value: float) -> int:
    if np.isnan(value):
        return splits.missing[node]
    if splits.n_levels[node] == 0:
        band = int(value > splits.threshold[node])
        for place in range(splits.higher_thresholds.shape[1]):
            band += int(value > splits.higher_thresholds[node, place])
        return band
    if 0 <= value < splits.n_levels[node]:
        branch = splits.table[splits.table_start[node] + int(value)]
        if branch != ABSENT:
            return branch
    return splits.unseen[node]


@in_place
def _descend(splits: Splits, X: NDArray[Any], start: int, end: int, leaves: Ints) -> None:
    # A block of rows goes down together, so that their memory reads overlap.
    for first in range(start, end, 32):
        moving = True
        while moving:
            moving = False
            for row in range(first, min(first + 32, end)):
                node = leaves[row]
                if splits.n_children[node]:
                    value = np.float64(X[row, splits.column[node]])
                    leaves[row] = splits.first_child[node] + branch_of(splits, node, value)
                    moving = True


def route(splits: Splits, X: NDArray[Any]) -> Ints:
    """The leaf that each row reaches."""
    leaves = np.zeros(len(X), np.int64)
    parts = max(1, min(available_threads(), len(X) // ROWS_WORTH_A_THREAD))
    ends = [len(X) * part // parts for part in range(parts + 1)]
    parallel_map(lambda part: _descend(splits, X, ends[part], ends[part + 1], leaves), range(parts))
    return leaves


def branches_taken(split: Split, values: Floats) -> Ints:
    """The branch that each value of the split's column takes."""
    stump = Splits.of([split, *[None] * split.n_branches])
    stump.column[0] = 0
    return route(stump, np.array(values, dtype=np.float64).reshape(-1, 1)) - 1


@kernel
def accumulate_down(parent: Ints, amounts: Floats) -> Floats:
    """Add to each node's amount those of its ancestors, in place."""
    for node in range(1, len(parent)):
        amounts[node] += amounts[parent[node]]
    return amounts


@kernel
def accumulate_up(parent: Ints, amounts: Floats) -> Floats:
    """Add to each node's row of amounts those of its descendants, in place."""
    for node in range(len(parent) - 1, 0, -1):
        for slot in range(amounts.shape[1]):
            amounts[parent[node], slot] += amounts[node, slot]
    return amounts
