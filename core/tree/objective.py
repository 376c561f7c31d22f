"""What is predicted, and how an answer is chosen and judged.

Code that would ask which task it has asks its `Objective` instead. A node's `values` are its
weighted class shares or, for regression, one column that holds its mean.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ..data.dataset import Dataset
from ..data.schema import Target
from ..types import Floats, Frozen

Metric = Literal["accuracy", "balanced_accuracy", "roc_auc", "r2", "rmse", "mae"]
Cost = Annotated[float, Field(gt=0, le=1e15)]

RARE = 0.2
"""Classes are imbalanced where the smallest has less than this times the rows of the largest."""
UNEVEN = 2 / 3
"""Of two classes, the same for when accuracy stops telling good rankings from bad ones."""


class Costs(Frozen):
    """What each error of two classes costs, in any one unit."""

    miss: Cost = 1.0
    false_alarm: Cost = 1.0


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    target: Target
    prior: Floats
    """The training rows as one node, without class weights."""
    chosen: Metric | None = None
    """The headline measure that the user asked for. One that does not suit the task is ignored."""
    cutoff: float | None = None
    """Two classes: the share from which a node is positive. With None the larger share wins."""

    loss: ClassVar[Literal["brier", "mse"]]

    @staticmethod
    def of(
        target: Target, prior: Floats, chosen: Metric | None = None, cutoff: float | None = None
    ) -> "Objective":
        kind = Classification if target.classes else Regression
        return kind(target, prior, chosen, None if target.positive is None else cutoff)

    @staticmethod
    def on(data: Dataset, chosen: Metric | None = None) -> "Objective":
        """That of a model which learns from these rows."""
        if data.n_classes:
            rows = np.bincount(data.y.astype(np.intp), data.weights, data.n_classes)
            prior = rows / rows.sum()
        else:
            prior = np.array([np.average(data.y, weights=data.weights)])
        return Objective.of(data.schema.target, prior, chosen)

    @property
    def headline(self) -> Metric:
        """The one measure that every page leads with."""
        return self.chosen if self.chosen in self.metrics else self.metrics[0]

    @property
    def baseline(self) -> float:
        """The best answer without a tree: the commonest class, or the mean."""
        return float(Objective.of(self.target, self.prior).decide(self.prior[None])[0])

    @property
    @abstractmethod
    def metrics(self) -> tuple[Metric, ...]:
        """The measures that can be the headline, the one that suits the table first."""

    @abstractmethod
    def decide(self, values: Floats) -> Floats:
        """The answer for each row of values, encoded like `Dataset.y`."""

    @abstractmethod
    def losses(self, values: Floats, y: Floats) -> Floats:
        """Each row's squared error. For classes that is its Brier score, from 0 to 1."""

    @abstractmethod
    def rate(self, values: Floats) -> Floats:
        """The figure that describes a node: its mean, or the positive or else leading share."""


class Classification(Objective):
    loss = "brier"

    @property
    def metrics(self) -> tuple[Metric, ...]:
        if self.target.positive is not None and self.prior.min() < UNEVEN * self.prior.max():
            return "roc_auc", "balanced_accuracy", "accuracy"
        if is_imbalanced(self.prior):
            return "balanced_accuracy", "accuracy", "roc_auc"
        return "accuracy", "balanced_accuracy", "roc_auc"

    def decide(self, values: Floats) -> Floats:
        positive = self.target.positive
        if self.cutoff is None or positive is None:
            return values.argmax(axis=1).astype(np.float64)
        return np.where(values[:, positive] >= self.cutoff, positive, 1.0 - positive)

    def losses(self, values: Floats, y: Floats) -> Floats:
        own = values[np.arange(len(y)), y.astype(np.intp)]
        return ((values**2).sum(axis=1) + 1) / 2 - own

    def rate(self, values: Floats) -> Floats:
        positive = self.target.positive
        return values.max(axis=1) if positive is None else values[:, positive]

    def cheapest_cutoff(self, costs: Costs, weighted: Floats) -> float:
        """The cut-off that makes errors cheapest, for a tree whose root has `weighted` shares.

        Costs are about real rows. Class weights multiply every node's odds by one factor.
        """
        positive, odds = self.target.positive or 0, costs.false_alarm / costs.miss
        if self.prior.all():
            weights = weighted / self.prior
            odds *= weights[positive] / weights[1 - positive]
        return float(f"{odds / (1 + odds):.12g}")


class Regression(Objective):
    loss = "mse"

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return "r2", "rmse", "mae"

    def decide(self, values: Floats) -> Floats:
        return values[:, 0]

    def losses(self, values: Floats, y: Floats) -> Floats:
        return (values[:, 0] - y) ** 2

    def rate(self, values: Floats) -> Floats:
        return values[:, 0]


def is_imbalanced(class_rows: Any) -> bool:
    present = [rows for rows in class_rows if rows]
    return bool(present) and min(present) < RARE * max(present)
