"""What a set of rows does at every node of a tree.

The rows go through the unpruned tree once. Any pruned tree's tally is then a selection of
nodes, so nothing that follows grows with the rows.
"""

from dataclasses import dataclass

import numpy as np

from ..data.dataset import Dataset
from ..tree.kernels.jit import kernel
from ..tree.pruning import PruningPath
from ..tree.tree import Tree
from ..types import Floats, Ints
from .intervals import row_worth


@dataclass(frozen=True, eq=False)
class Tally:
    tree: Tree
    sums: Floats
    """Nodes × classes: real rows. For regression, five sums a node, of each row's error from the
    node's prediction: to the power 0, to the power 1, its size, squared, and to the power 4."""
    worth: float = 1.0
    """The `row_worth` of these rows, for intervals."""

    @staticmethod
    def of(tree: Tree, dataset: Dataset, reached: Ints | None = None) -> "Tally":
        """`reached` is each row's leaf, where the caller already knows it."""
        reached = tree.apply(dataset.X) if reached is None else reached
        worth = row_worth(dataset.groups)
        if not (width := dataset.n_classes):
            means = np.ascontiguousarray(tree.value[:, 0])
            return Tally(tree, _error_sums(tree.parent, means, reached, dataset.y), worth)
        cells = np.bincount(reached * width + dataset.y.astype(np.int64), None, len(tree) * width)
        return Tally(tree, tree.subtree_sums(cells.reshape(len(tree), width)), worth)

    @property
    def rows(self) -> Floats:
        return self.sums.sum(axis=1) if self.tree.counts.shape[1] else self.sums[:, 0]


@kernel
def _error_sums(parent: Ints, means: Floats, reached: Ints, y: Floats) -> Floats:
    sums = np.zeros((len(parent), 5))
    for row in range(len(y)):
        node = reached[row]
        while node >= 0:
            error = y[row] - means[node]
            sums[node, 0] += 1
            sums[node, 1] += error
            sums[node, 2] += abs(error)
            sums[node, 3] += error**2
            sums[node, 4] += error**4
            node = parent[node]
    return sums


POINTS = 1_000


@dataclass(frozen=True, eq=False)
class Routed:
    path: PruningPath
    dataset: Dataset
    unpruned: Tally
    reached: Ints
    sample: Ints
    """The rows to plot: all of them, or `POINTS` drawn at random."""

    @staticmethod
    def of(path: PruningPath, dataset: Dataset) -> "Routed":
        reached, rows = path.tree.apply(dataset.X), len(dataset)
        sample = np.random.default_rng(0).choice(rows, min(rows, POINTS), replace=False)
        return Routed(path, dataset, Tally.of(path.tree, dataset, reached), reached, sample)

    def tally(self, step: int, subtree: Tree) -> Tally:
        """`subtree` is the path's tree at that step."""
        return Tally(subtree, self.unpruned.sums[self._kept(step)], self.unpruned.worth)

    def points(self, step: int) -> tuple[Floats, Floats]:
        """Regression: the actual and the predicted values of the sample."""
        leaves = self.path.stand_ins(self.path.alphas[step])[self.reached[self.sample]]
        return self.dataset.y[self.sample], self.path.tree.value[leaves, 0]

    def mistakes(self, step: int, leaf: int, outcome: float) -> Ints:
        """The table's rows at a leaf of a step's tree that differ from its outcome.

        For regression, the furthest off come first.
        """
        inside = self.path.stand_ins(self.path.alphas[step]) == self._kept(step)[leaf]
        rows = np.flatnonzero(inside[self.reached])
        size = np.abs(self.dataset.y[rows] - outcome)
        rows, size = rows[size > 0], size[size > 0]
        return self.dataset.row_ids[rows if self.dataset.n_classes else rows[np.argsort(-size)]]

    def _kept(self, step: int) -> Ints:
        return np.flatnonzero(~self.path.tree.under(self.path.cut(step)))
