"""Which class? A node predicts each class's share, and is judged by the Brier score.

Its sums are the weight of each class.
"""

from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..errors import UserError
from ..types import Floats, Ints
from ..wording import significant
from . import significance
from .base import Nodes, Objective
from .class_metrics import (
    ACCURACY,
    AVERAGE_PRECISION,
    BALANCED_ACCURACY,
    F1,
    KS,
    PRECISION,
    RECALL,
    ROC_AUC,
    confusion_design,
    rankings,
)
from .costs import Costs
from .intervals import CONFIDENCE, Design, effective_rows, wilson
from .leaf_chart import LeafChart, Shares
from .metrics import Cells, Sample
from .roc import curves
from .scores import ClassScores, if_finite
from .summary import LeafSums, Rates, SplitTest

RARE = 0.2
"""Classes are imbalanced where the smallest has less than this times the rows of the largest."""
UNEVEN = 2 / 3
"""Of two classes, the same for when accuracy stops telling good rankings from bad ones."""


class Classification(Objective):
    task = "classification"
    label = "Classification"
    question = "Which class?"
    predicts_classes = True
    criteria = ("gini", "entropy", "gain_ratio")
    allows_several_targets = True

    metrics = (ACCURACY, BALANCED_ACCURACY, PRECISION, RECALL, F1, ROC_AUC, AVERAGE_PRECISION, KS)
    loss_name = "Brier score"
    loss_goal = "predict probabilities best"
    loss_meaning = (
        "The Brier score is the mean squared error of the predicted shares: unlike accuracy, it "
        "notices a tree that is too sure of itself."
    )
    baseline_label = "commonest class"
    measure = "rate"
    measure_format = "percent"
    hit_name = "a success"

    @property
    def _width(self) -> int:
        return len(self.target.classes)

    @classmethod
    def prior_of(cls, data: Dataset) -> Floats:
        weights = np.bincount(data.y.astype(np.intp), data.weights, data.n_classes)
        return weights / weights.sum()

    def test_split(self, data: Dataset, branch: Ints) -> SplitTest:
        return significance.compare_branches(significance.CHI_SQUARED, data, branch)

    def row_sums(self, y: Floats, predicted: Floats, weights: Floats) -> Floats:
        sums = np.zeros((len(y), self._width))
        sums[np.arange(len(y)), y.astype(np.intp)] = weights
        return sums

    def node_sums(self, tree: Nodes, leaves: Ints, y: Floats, weights: Floats | None) -> Floats:
        cells = np.bincount(leaves * self._width + y.astype(np.int64), weights, tree.value.size)
        return tree.subtree_sums(cells.reshape(-1, self._width))

    def weight_of(self, sums: Floats) -> Floats:
        return sums.sum(axis=1)

    def losses(self, values: Floats, y: Floats) -> Floats:
        return _brier_scores(values)[np.arange(len(y)), y.astype(np.intp)]

    def loss_sums(self, values: Floats, sums: Floats) -> Floats:
        brier = _brier_scores(values)
        return np.array([(sums * brier).sum(axis=1), (sums * brier**2).sum(axis=1)])

    def as_values(self, y: Floats) -> Floats:
        return self.row_sums(y, y, np.ones(len(y)))

    @property
    def headline_choices(self) -> tuple[str, ...]:
        if self.has_cutoff and self.prior.min() < UNEVEN * self.prior.max():
            return ROC_AUC.name, BALANCED_ACCURACY.name, ACCURACY.name
        if is_imbalanced(self.prior):
            return BALANCED_ACCURACY.name, ACCURACY.name, ROC_AUC.name
        return ACCURACY.name, BALANCED_ACCURACY.name, ROC_AUC.name

    def sample_of_sums(self, cells: Cells) -> Sample:
        return self._by_leaf_and_class(cells, Design.counted(cells.sums.ravel()))

    def sample_of_leaves(self, cells: Cells, leaf: Ints, y: Floats, design: Design) -> Sample:
        pooled = design.pooled(leaf * self._width + y.astype(np.int64), cells.sums.size)
        return self._by_leaf_and_class(cells, pooled)

    def _by_leaf_and_class(self, cells: Cells, design: Design) -> Sample:
        leaf, y = np.divmod(np.arange(cells.sums.size), self._width)
        return Sample(cells, design, leaf, y.astype(np.float64))

    def score_details(self, sample: Sample) -> dict[str, Any]:
        """The confusion matrix in real rows, the curves, and each class's own figures."""
        confusion = confusion_design(sample).rows.reshape(self._width, -1).round().astype(np.int64)
        details: dict[str, Any] = {
            "classes": self.target.classes,
            "positive": self.target.positive,
            "confusion": confusion.tolist(),
        }
        if not confusion.any():
            return details
        if ranked := rankings(sample.cells):
            details["roc"], details["precision_recall"] = curves(list(ranked.values()))
        return details | {"per_class": self._each_class(sample.cells, confusion.sum(axis=1))}

    def _each_class(self, cells: Cells, rows: Ints) -> list[ClassScores]:
        with np.errstate(invalid="ignore", divide="ignore"):
            ratios = {one.name: np.divide(*one.by_class(cells)) for one in (PRECISION, RECALL, F1)}
        weights, positive = cells.sums.sum(axis=0), self.target.positive
        areas = {k: ranking.area for k, ranking in rankings(cells).items()}
        return [
            ClassScores(
                name=name,
                rows=rows[k],
                share=weights[k] / weights.sum(),
                roc_auc=areas.get(k if positive is None else positive),
                **{metric: if_finite(values[k]) for metric, values in ratios.items()},
            )
            for k, name in enumerate(self.target.classes)
        ]

    def decide(self, values: Floats) -> Floats:
        positive = self.target.positive
        if self.cutoff is None or positive is None:
            return values.argmax(axis=1).astype(np.float64)
        return np.where(values[:, positive] >= self.cutoff, positive, 1.0 - positive)

    def hit_value(self, costs: Costs) -> float:
        return costs.hit

    def costs_of(self, hit: float, action: float) -> Costs:
        return Costs.of_money(hit, action)

    def cheapest_cutoff(self, costs: Costs, weighted: Floats) -> float:
        """Costs are about real rows. Class weights multiply every node's odds by one factor."""
        gain = costs.miss if costs.success == 1 else costs.success * costs.hit - costs.false_alarm
        if gain <= 0:
            raise UserError(
                "At that success rate, a contact brings in no more than it costs, so no row "
                "could be worth acting on. Raise the value or the rate, or lower the cost, first."
            )
        odds = costs.false_alarm / gain * self._odds_factor(weighted)
        return significant(odds / (1 + odds))

    def _odds_factor(self, weighted: Floats) -> float:
        if not self.prior.all():
            return 1.0
        positive, weights = self.target.positive or 0, weighted / self.prior
        return float(weights[positive] / weights[1 - positive])

    @property
    def has_one_scale(self) -> bool:
        return self._width <= 2

    def subjects(self, values: Floats) -> Ints:
        positive = self.target.positive
        return values.argmax(axis=1) if positive is None else np.full(len(values), positive)

    def hits(self, y: Floats, subjects: Ints) -> Floats:
        return (y == subjects).astype(np.float64)

    def observed(self, values: Floats, sums: Floats) -> Floats:
        return sums / sums.sum()

    def subject_name(self, subject: int) -> str:
        return self.target.classes[subject]

    @property
    def quantity(self) -> str:
        return f"share of {self.hits_name}"

    @property
    def hits_name(self) -> str:
        if self.target.positive is None:
            return "rows of its class"
        return f"“{self.target.classes[self.target.positive]}” rows"

    def summarise(self, sums: LeafSums, confidence: float = CONFIDENCE) -> Rates:
        """Wilson's interval, on the number of independent rows that each leaf is worth."""
        rows = effective_rows(sums.rates, sums.variance, sums.units)
        return Rates(sums.rates, *wilson(sums.rates * rows, rows, confidence))

    def leaf_charts(self, tree: Nodes, nodes: Ints, fewest: int = 1) -> list[LeafChart | None]:
        if self.has_one_scale:
            return super().leaf_charts(tree, nodes, fewest)
        return [Shares(tuple(shares)) for shares in tree.rates[nodes].tolist()]

    def row_variance(self, rate: Floats, impurity: Floats, mean_weight: Floats) -> Floats:
        return rate * (1 - rate)


def _brier_scores(values: Floats) -> Floats:
    """The loss of a row of each class, from 0 to 1: half the usual sum over the classes."""
    return ((values**2).sum(axis=1, keepdims=True) + 1) / 2 - values


def is_imbalanced(class_rows: Any) -> bool:
    present = [rows for rows in class_rows if rows]
    return bool(present) and min(present) < RARE * max(present)
