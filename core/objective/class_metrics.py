"""The metrics of classes: shares of the confusion matrix, and areas under ranking curves.

With two classes, precision, recall, F1 and the areas are the positive class's. With more, they are
the plain average over the classes that occur, each against the rest.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..types import Floats
from .intervals import Design, Interval, Share, critical
from .metrics import Cells, Metric, Rescaled, Sample
from .roc import Ranking


def judged_classes(cells: Cells) -> list[int]:
    """The positive class, or else all that occur."""
    if cells.positive is not None:
        return [cells.positive]
    return np.flatnonzero(_class_weights(cells)).tolist()


def rankings(cells: Cells) -> dict[int, Ranking]:
    """Each judged class against the rest. Empty without scores, or with only one class present."""
    if "rankings" not in cells.cache:
        found = cells.cache["rankings"] = {}
        if cells.values is not None and np.count_nonzero(_class_weights(cells)) > 1:
            weight = cells.sums.sum(axis=1)
            for k in judged_classes(cells):
                members = cells.sums[:, k]
                found[k] = Ranking.of(cells.values[:, k], members, weight - members)
    return cells.cache["rankings"]


def confusion_design(sample: Sample) -> Design:
    """The rows pooled by their actual class, and within that by their predicted one."""
    if "confusion" not in sample.cells.cache:
        width = sample.cells.sums.shape[1]
        sample.cells.cache["confusion"] = sample.design.pooled(_confusion_cell(sample), width**2)
    return sample.cells.cache["confusion"]


def _confusion_cell(sample: Sample) -> Any:
    assert sample.y is not None
    width = sample.cells.sums.shape[1]
    return (sample.y * width + sample.cells.predicted[sample.cell]).astype(np.int64)


def _class_weights(cells: Cells) -> Floats:
    if "class weights" not in cells.cache:
        cells.cache["class weights"] = np.ones(len(cells.sums)) @ cells.sums
    return cells.cache["class weights"]


def _mean_ratio(terms: Floats) -> Floats:
    """The mean of the ratios whose denominators are above zero."""
    top, bottom = terms[..., 0, :], terms[..., 1, :]
    return np.where(bottom > 0, top / bottom, 0).sum(axis=-1) / (bottom > 0).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class ConfusionShare(Metric):
    """The share of some rows that get the right class."""

    among: Literal["all", "actual", "predicted", "either"] = field(kw_only=True)
    """Which rows: all, those of a class, those given it, or for F1 both of those."""
    of_every_class: bool = False
    """Whether it is an average over the classes even where one of two is positive."""

    @property
    def follows_cutoff(self) -> bool:
        return True

    @property
    def weighs_classes_alike(self) -> bool:
        return self.of_every_class

    def by_class(self, cells: Cells) -> Floats:
        """2 × classes: the weight that is right, above the weight that it is a share of."""
        actual, called = _class_weights(cells), cells.predicted.astype(np.intp)
        right = np.bincount(called, cells.sums[np.arange(len(called)), called], len(actual))
        if self.among in ("all", "actual"):
            return np.array([right, actual])
        given = np.bincount(called, cells.sums.sum(axis=1), len(actual))
        return np.array([right, given if self.among == "predicted" else (actual + given) / 2])

    def terms(self, cells: Cells) -> Floats:
        terms = self.by_class(cells)
        if self.among == "all":
            return terms.sum(axis=1, keepdims=True)
        if self.of_every_class:
            return terms
        judged = np.isin(np.arange(terms.shape[1]), judged_classes(cells))
        if judged.sum() > 1:
            # A class that is never predicted counts as zero, as in scikit-learn.
            terms[1] = np.maximum(terms[1], np.finfo(float).tiny)
        return terms * judged

    def from_terms(self, terms: Floats) -> Floats:
        return np.minimum(_mean_ratio(terms), 1.0)

    def interval(self, sample: Sample) -> Interval:
        return _interval_of_mean(confusion_design(sample), self._shares(sample), self._is_f1)

    def influence(self, sample: Sample) -> Floats:
        influences = _influences(self._shares(sample), self._is_f1)
        return np.mean(influences, axis=0)[_confusion_cell(sample)]

    @property
    def _is_f1(self) -> bool:
        return self.among == "either"

    def _shares(self, sample: Sample) -> list[Share]:
        table, width = confusion_design(sample), sample.cells.sums.shape[1]
        actual, called = np.divmod(np.arange(width**2), width)
        if self.among == "all":
            return [table.share(actual == called, actual >= 0)]
        classes = judged_classes(sample.cells)
        if self.of_every_class:
            classes = np.flatnonzero(_class_weights(sample.cells)).tolist()
        sides = {"actual": [actual], "predicted": [called], "either": [actual, called]}[self.among]
        return [
            table.share(actual == called, np.logical_or.reduce(np.equal(sides, k))) for k in classes
        ]


@dataclass(frozen=True, eq=False)
class RankingMetric(Metric):
    """A figure of each judged class's `Ranking`. Folds count by their pairs of rows."""

    @abstractmethod
    def of_ranking(self, ranking: Ranking) -> float: ...

    def shares(self, sample: Sample) -> list[Share]:
        """Each class's figure with its influences, where those are known."""
        return []

    def terms(self, cells: Cells) -> Floats:
        terms = np.zeros((2, cells.sums.shape[1]))
        for k, ranking in rankings(cells).items():
            terms[:, k] = self.of_ranking(ranking) * ranking.pairs, ranking.pairs
        return terms

    def from_terms(self, terms: Floats) -> Floats:
        return _mean_ratio(terms)

    def interval(self, sample: Sample) -> Interval | None:
        shares = self.shares(sample)
        return _interval_of_mean(sample.design, shares) if shares else None

    def influence(self, sample: Sample) -> Floats:
        shares = self.shares(sample)
        return np.mean(_influences(shares), axis=0) if shares else np.zeros(len(sample.cell))


class RocAuc(RankingMetric):
    @property
    def weighs_classes_alike(self) -> bool:
        return True

    def of_ranking(self, ranking: Ranking) -> float:
        return ranking.area

    def shares(self, sample: Sample) -> list[Share]:
        assert sample.y is not None
        ranked = rankings(sample.cells).items()
        return [one.roc_auc_share(sample.design, sample.cell, sample.y == k) for k, one in ranked]

    def interval(self, sample: Sample) -> Interval | None:
        if all(ranking.is_constant for ranking in rankings(sample.cells).values()):
            return 0.5, 0.5
        return super().interval(sample)


class AveragePrecision(RankingMetric):
    def of_ranking(self, ranking: Ranking) -> float:
        return ranking.average_precision

    def shares(self, sample: Sample) -> list[Share]:
        assert sample.y is not None
        ranked = rankings(sample.cells).items()
        return [one.precision_share(sample.design, sample.cell, sample.y == k) for k, one in ranked]


class KolmogorovSmirnov(RankingMetric):
    def of_ranking(self, ranking: Ranking) -> float:
        return ranking.ks

    def shares(self, sample: Sample) -> list[Share]:
        assert sample.y is not None
        ranked = rankings(sample.cells).items()
        return [one.ks_share(sample.design, sample.cell, sample.y == k) for k, one in ranked]

    def interval(self, sample: Sample) -> Interval | None:
        """Wilson's lower end is never zero, so the normal one is taken where that is lower."""
        if all(ranking.is_constant for ranking in rankings(sample.cells).values()):
            return 0.0, 0.0
        low, high = _interval_of_mean(sample.design, self.shares(sample))
        reach = float(critical()) * math.sqrt(sample.design.variance(self.influence(sample)))
        return max(0.0, min(low, self.value(sample.cells) - reach)), high


def _f1(overlap: Any) -> Any:
    """F1 from `TP / (TP + FP + FN)`, which is a plain share."""
    return 2 * overlap / (1 + overlap)


def _influences(shares: Sequence[Share], as_f1: bool = False) -> list[Floats]:
    if not as_f1:
        return [share.influence for share in shares]
    return [np.nan_to_num(2 / (1 + share.value) ** 2) * share.influence for share in shares]


def _interval_of_mean(design: Design, shares: Sequence[Share], as_f1: bool = False) -> Interval:
    """The classes' own intervals combined (MOVER), and widened as far as they move together."""
    found = np.array([(share.value, *design.interval(share)) for share in shares])
    found = _f1(found) if as_f1 else found
    if len(shares) == 1:
        return found[0, 1], found[0, 2]
    influences = _influences(shares, as_f1)
    apart = sum(map(design.variance, influences))
    together = math.sqrt(design.variance(np.sum(influences, axis=0)) / apart) if apart else 1.0
    values, low, high = np.nan_to_num(found).T
    below, above = (together * math.hypot(*gap) / len(gap) for gap in (values - low, high - values))
    return max(0.0, values.mean() - below), min(1.0, values.mean() + above)


ACCURACY = ConfusionShare(
    "accuracy",
    "Accuracy",
    "Rows that get the right class",
    "percent",
    among="all",
    definition="the share of rows predicted right",
)
BALANCED_ACCURACY = ConfusionShare(
    "balanced_accuracy",
    "Balanced accuracy",
    "Accuracy if classes were even",
    "percent",
    among="actual",
    of_every_class=True,
    definition="the share predicted right if every class were as common",
)
PRECISION = ConfusionShare(
    "precision",
    "Precision",
    "Share of its calls that are right",
    "percent",
    among="predicted",
    can_lead=False,
)
RECALL = ConfusionShare(
    "recall",
    "Recall",
    "Share of the class that it catches",
    "percent",
    among="actual",
    can_lead=False,
)
F1 = ConfusionShare(
    "f1", "F1", "Precision and recall in one figure", among="either", can_lead=False
)
GINI = Rescaled("Gini coefficient", "2 × ROC-AUC − 1", lambda area: 2 * area - 1)
ROC_AUC = RocAuc(
    "roc_auc",
    "ROC-AUC",
    "Ranking: 0.5 is chance, 1 is best",
    definition="how well the classes are told apart: 0.5 is a coin toss, and 1 is perfect",
    rescaled=GINI,
)
AVERAGE_PRECISION = AveragePrecision(
    "average_precision",
    "Average precision",
    "Area under precision and recall",
    can_lead=False,
    definition="how well the rarer class is found without false alarms: 1 is perfect",
)
KS = KolmogorovSmirnov("ks", "KS", "Separation of the classes: 0 to 1", can_lead=False)
