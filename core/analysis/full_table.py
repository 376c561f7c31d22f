"""A tree on all the rows of a table that stayed in its engine: sums for each leaf, and no rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..objective.base import Requirement
from ..objective.intervals import Design
from ..objective.mean import ERROR, ROUNDING, SQUARED_ERROR, WEIGHT
from ..objective.metrics import Cells, Sample
from ..objective.scores import Scores
from ..objective.summary import LeafSums
from ..tree.model import TreeModel
from ..types import Floats, Frozen, Ints
from .drift import Results, root_loss


def can_be_counted(model: TreeModel) -> bool:
    """No query can make a response that is learned from the rows, as an experiment's is."""
    return not model.schema.target.codes


class Counted(Frozen):
    """What a project keeps of it."""

    rows: tuple[int, ...]
    """In each leaf, with or without a target."""
    sums: LeafSums
    """Of the rows that have one."""
    scores: Scores

    def node_rows(self, model: TreeModel) -> Ints:
        return _by_node(model, np.array(self.rows)).astype(np.int64)

    def node_rates(self, model: TreeModel) -> Floats:
        """NaN where there are no rows, and above leaves whose rates are of different classes."""
        sums = np.column_stack([np.multiply(self.sums.rate, self.sums.weight), self.sums.weight])
        hits, weight = _by_node(model, sums).T
        known = (weight > 0) & (model.tree.is_leaf | model.objective.has_one_scale)
        return hits / np.where(known, weight, np.nan)


class Anomalies(NamedTuple):
    """What was wrong with the rows, or unlike training."""

    outside: int
    """Rows that the tree's filter leaves out, or that weigh nothing."""
    set_aside: int
    """Rows whose target is one that training set aside."""
    unknown_label: int
    """Rows with a label that the tree does not know."""
    missing_target: int
    has_target: bool
    absent_columns: list[str]
    """The auxiliary columns, such as the exposure, that scoring needs and the table lacks."""
    faults: list[tuple[Requirement, int]]
    """Each of the objective's requirements that some rows fail, with their number."""
    columns: dict[str, tuple[int, int]]
    """Each one's rows with a value, and those of them in which it is unseen or unreadable."""


class ClassTotals(NamedTuple):
    """The rows with a known label, in some cells that each get one prediction."""

    sizes: Floats
    """3 × cells × classes: the rows, their weights, and the squares of those."""

    @property
    def sums(self) -> Floats:
        return self.sizes[1]

    def sample(self, model: TreeModel, cells: Cells) -> Sample:
        cell, y = np.divmod(np.arange(self.sums.size), self.sums.shape[1])
        design = Design(*self.sizes.reshape(3, -1))
        return model.objective.sample_of_leaves(cells, cell, y.astype(np.float64), design)

    def rate_and_variance(self, model: TreeModel) -> tuple[Floats, Floats]:
        """Of each leaf, where the cells are the model's leaves."""
        _, weights, squares = self.sizes
        subjects = model.objective.subjects(model.tree.rates)[model.tree.leaves]
        hits, weight = np.arange(weights.shape[1]) == subjects[:, None], weights.sum(axis=1)
        rate = weights[hits] / weight
        return rate, (squares * (hits - rate[:, None]) ** 2).sum(axis=1) / weight**2


class MeanTotals(NamedTuple):
    """The rows with a usable response, in some cells that each get one prediction."""

    sizes: Floats
    """3 × cells × 1: the rows, their weights, and the squares of those."""
    total: Floats
    """The weighted sum of each cell's responses."""
    sums: Floats
    squared_sums: Floats
    """These two are cells × `Loss.statistics`: by the weights, and by their squares."""

    def sample(self, model: TreeModel, cells: Cells) -> Sample:
        design = Design(*self.sizes.reshape(3, -1))
        return Sample(cells, design, np.arange(len(self.sums)), None, self.squared_sums)

    def rate_and_variance(self, model: TreeModel) -> tuple[Floats, Floats]:
        """Of each leaf, where the cells are the model's leaves."""
        weight, squared = self.sums[:, WEIGHT], self.squared_sums.T
        shift = self.sums[:, ERROR] / weight
        spread = squared[SQUARED_ERROR] - 2 * shift * squared[ERROR] + shift**2 * squared[WEIGHT]
        spread[spread < ROUNDING * squared[SQUARED_ERROR]] = 0
        return self.total / weight, spread / weight**2


@dataclass(frozen=True, eq=False)
class Totals:
    """What an engine counted."""

    model: TreeModel
    rows: Ints
    weight: Floats
    """These two are by leaf, with or without a target."""
    squares: float
    """The sum of the squared weights."""
    leaves: ClassTotals | MeanTotals
    root: ClassTotals | MeanTotals
    """The same rows in one cell, which gets the root's prediction."""
    is_weighted: bool = False
    """Whether the rows have case weights."""
    weight_scale: float = 1.0
    """As `Dataset.weight_scale`."""

    @property
    def units(self) -> float:
        return float(self.weight.sum() ** 2 / self.squares)

    @property
    def counted(self) -> Counted | None:
        found = self.results
        return found and Counted(rows=self.rows.tolist(), sums=found.sums, scores=found.scores)

    @cached_property
    def results(self) -> Results | None:
        """None if no row has a target that the tree could have predicted."""
        rows, weight, squares = self.root.sizes.sum(axis=(1, 2))
        if not rows:
            return None
        model, tree, objective = self.model, self.model.tree, self.model.objective
        own = objective.cells(tree.value[tree.leaves], self.leaves.sums)
        own = replace(own, predicted=model.outcomes[tree.leaves])
        guessed = objective.cells(tree.rates[:1], self.root.sums)
        return Results(
            weight**2 / squares,
            self._leaf_sums,
            objective.score(self.leaves.sample(model, own), self.is_weighted),
            objective.score(self.root.sample(model, guessed), self.is_weighted),
            root_loss(model, self.root.sums),
        )

    @property
    def _leaf_sums(self) -> LeafSums:
        rows, weight, squares = self.leaves.sizes.sum(axis=2)
        with np.errstate(invalid="ignore", divide="ignore"):
            units = np.nan_to_num(weight**2 / squares)
            rate, variance = np.nan_to_num(self.leaves.rate_and_variance(self.model))
        return LeafSums(
            rows=rows.astype(np.int64).tolist(),
            weight=weight.tolist(),
            rate=rate.tolist(),
            variance=variance.tolist(),
            units=units.round(6).tolist(),
            weight_scale=self.weight_scale,
        )


def _by_node(model: TreeModel, by_leaf: np.ndarray) -> Floats:
    tree = model.tree
    sums = np.zeros((len(tree), *by_leaf.shape[1:]))
    sums[tree.leaves] = by_leaf
    return tree.subtree_sums(sums)
