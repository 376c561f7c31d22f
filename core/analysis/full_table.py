"""A tree on all the rows of a table that stayed in its engine: sums for each leaf, and no rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..objective.mean import ERROR, SQUARED_ERROR
from ..objective.scores import Scores
from ..objective.summary import LeafSums
from ..tree.model import TreeModel
from ..types import Floats, Frozen, Ints
from .drift import Results, root_loss
from .scores import evaluate_baseline, evaluate_tally
from .tally import Tally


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


class Oddities(NamedTuple):
    outside: int
    """Rows that the tree's filter leaves out, or that weigh nothing."""
    aside: int
    """Rows whose target is one that training set aside."""
    strange: int
    """Rows with a label that the tree does not know."""
    has_target: bool
    columns: dict[str, tuple[int, int]]
    """Each one's rows with a value, and those of them in which it is unseen or unreadable."""


@dataclass(frozen=True, eq=False)
class Totals:
    """Arrays have a line for each leaf. Those of labelled rows have a column for each class."""

    model: TreeModel
    rows: Ints
    weight: Floats
    squares: float
    """The sum of the squared weights."""
    labelled: Floats
    """3 × leaves × classes: the rows, their weights, and the squares of those."""
    errors: Floats | None = None
    """For numbers, two of `Tally.sums`, from the leaf's mean and from the root's."""
    is_weighted: bool = False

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
        rows, weight, squares = self.labelled.sum(axis=(1, 2))
        if not rows:
            return None
        # Scaled to the number of equal rows that they are worth, weights give fair intervals.
        scores = self._scores(self.labelled[1], weight / squares)
        if self.is_weighted:
            plain = self._scores(self.labelled[0], 1.0)
            scores = [_with_rows(*pair, int(rows)) for pair in zip(scores, plain, strict=True)]
        impurity = root_loss(self.model, self._tally(self.labelled[1], 1.0))
        return Results(weight**2 / squares, self._sums, scores[0], scores[1], impurity)

    @property
    def _sums(self) -> LeafSums:
        model, leaves = self.model, self.model.tree.leaves
        rows, weight, squares = self.labelled.sum(axis=2)
        with np.errstate(invalid="ignore", divide="ignore"):
            units = np.nan_to_num(weight**2 / squares)
            if self.errors is None:
                subjects = model.objective.subjects(model.tree.rates)[leaves]
                rate = self.labelled[1, np.arange(len(leaves)), subjects] / weight
                spread = rate * (1 - rate)
            else:
                shift, second = (
                    self.errors[0, :, ERROR] / weight,
                    self.errors[0, :, SQUARED_ERROR] / weight,
                )
                rate, spread = model.outcomes[leaves] + shift, np.maximum(second - shift**2, 0)
            return LeafSums(
                rows=rows.astype(np.int64).tolist(),
                weight=weight.tolist(),
                rate=np.nan_to_num(rate).tolist(),
                variance=np.nan_to_num(spread / units).tolist(),
                units=units.round(6).tolist(),
            )

    def _scores(self, cells: Floats, scale: float) -> list[Scores]:
        """The tree's, and those of guessing."""
        tally = self._tally(cells, scale)
        return [evaluate_tally(self.model, tally), evaluate_baseline(self.model, tally)]

    def _tally(self, cells: Floats, scale: float) -> Tally:
        model, none = self.model, np.empty(0, np.int64)
        if self.errors is None:
            sums = _by_node(model, cells)
        else:
            sums = _by_node(model, self.errors[0])
            sums[0] = self.errors[1].sum(axis=0)  # Only the leaves and the root are read.
        no_rows = Dataset(model.schema, np.empty((0, 0)), np.empty(0), none)
        rows = _by_node(model, self.labelled[0].sum(axis=1)).astype(np.int64)
        return Tally(model.tree, rows, sums * scale, no_rows, none)


def _with_rows(weighted: Scores, plain: Scores, rows: int) -> Scores:
    """Counts are always of real rows."""
    pairs = zip(weighted.per_class, plain.per_class, strict=True)
    per_class = [one.replace(rows=other.rows) for one, other in pairs]
    return weighted.replace(
        rows=rows, weighted=True, confusion=plain.confusion, per_class=per_class
    )


def _by_node(model: TreeModel, by_leaf: np.ndarray) -> Floats:
    tree = model.tree
    sums = np.zeros((len(tree), *by_leaf.shape[1:]))
    sums[tree.leaves] = by_leaf
    return tree.subtree_sums(sums)
