"""Rows that have been sent through the unpruned tree once, and can answer for any subtree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.analysis.tally import Tally, landings
from core.data.dataset import Dataset
from core.tree.model import Model
from core.tree.tree import Tree
from core.types import Floats, Ints

POINTS = 1_500


@dataclass(frozen=True, eq=False)
class Routed:
    dataset: Dataset
    tally: Tally
    reached: Ints
    sample: Ints
    """The rows to plot: all of them, or `POINTS` drawn at random."""

    @staticmethod
    def of(full: Tree, dataset: Dataset) -> "Routed":
        reached, rows = full.apply(dataset.X), len(dataset)
        sample = np.random.default_rng(0).choice(rows, min(rows, POINTS), replace=False)
        return Routed(dataset, Tally.of(full, dataset, reached), reached, sample)

    def points(self, model: Model) -> tuple[Floats, Floats]:
        """The actual and the predicted values of the sample."""
        leaves = landings(self.tally.tree, model.tree)[self.reached[self.sample]]
        return self.dataset.y[self.sample], model.outcomes[leaves]

    def mistakes(
        self, model: Model, leaf: int, frame: pd.DataFrame, most: int = 200
    ) -> tuple[pd.DataFrame, int]:
        """The table's rows that a leaf gets wrong, furthest off first, and how many there are.

        They are numbered from 1, with the target first.
        """
        rows = np.flatnonzero((landings(self.tally.tree, model.tree) == leaf)[self.reached])
        size = np.abs(self.dataset.y[rows] - model.outcomes[leaf])
        rows, size = rows[size > 0], size[size > 0]
        worst = rows[:most] if self.dataset.n_classes else rows[np.argsort(-size)[:most]]
        positions, target = self.dataset.row_ids[worst], model.schema.target.name
        shown = frame.iloc[positions].set_axis(positions + 1)
        return shown[[target, *shown.columns.drop(target)]], len(rows)
