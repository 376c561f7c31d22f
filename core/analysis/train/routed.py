"""Rows that have been sent through the unpruned tree once, and can answer for any subtree."""

from dataclasses import dataclass

import numpy as np

from core.analysis.tally import Tally
from core.data.dataset import Dataset
from core.tree.pruning import PruningPath
from core.tree.tree import Tree
from core.types import Floats, Ints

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
