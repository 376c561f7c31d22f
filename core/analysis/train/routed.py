"""Rows that have been sent through the unpruned tree once, and can answer for any subtree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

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

    def mistakes(
        self, step: int, leaf: int, outcome: float, frame: pd.DataFrame, most: int = 200
    ) -> tuple[pd.DataFrame, int]:
        """The table's rows at a leaf of a step's tree that differ from its outcome, and how many.

        They are numbered from 1, with the target first. For regression the furthest off lead.
        """
        inside = self.path.stand_ins(self.path.alphas[step]) == self._kept(step)[leaf]
        rows = np.flatnonzero(inside[self.reached])
        size = np.abs(self.dataset.y[rows] - outcome)
        rows, size = rows[size > 0], size[size > 0]
        worst = rows[:most] if self.dataset.n_classes else rows[np.argsort(-size)[:most]]
        positions, target = self.dataset.row_ids[worst], self.dataset.schema.target.name
        shown = frame.iloc[positions].set_axis(positions + 1)
        # A slice of a categorical column would carry all of its levels to the browser.
        shown = shown.astype(dict.fromkeys(shown.select_dtypes("category"), "str"))
        return shown[[target, *shown.columns.drop(target)]], len(rows)

    def _kept(self, step: int) -> Ints:
        return np.flatnonzero(~self.path.tree.under(self.path.cut(step)))
