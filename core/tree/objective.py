"""What is predicted, and how an answer is chosen and judged.

Code that would ask which task it has asks its `Objective` instead. A node's `values` are its
weighted class shares or, for regression, one column that holds its mean.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ..data.dataset import Dataset
from ..data.schema import Target
from ..errors import UserError
from ..types import Floats, Frozen, Ints
from ..wording import significant

Metric = Literal["accuracy", "balanced_accuracy", "roc_auc", "r2", "rmse", "mae"]
MOST_COST = 1e15
Cost = Annotated[float, Field(gt=0, le=MOST_COST)]

RARE = 0.2
"""Classes are imbalanced where the smallest has less than this times the rows of the largest."""
UNEVEN = 2 / 3
"""Of two classes, the same for when accuracy stops telling good rankings from bad ones."""


class Costs(Frozen):
    """What decisions are worth, in any one unit.

    Errors and money are two views of it. Acting on a row costs what a false alarm does, and a
    miss loses the value of a hit less that cost.
    """

    miss: Cost = 1.0
    false_alarm: Cost = 1.0
    column: str | None = None
    times: Cost = 1.0
    """With a `column`, a hit is worth so many times the row's value in it, and `miss` is unused.
    In regression, a row is worth so many times its target."""

    @property
    def hit(self) -> float:
        """The fixed value of a hit."""
        return significant(self.miss + self.false_alarm)

    @staticmethod
    def of_money(hit: float, action: float) -> "Costs":
        if hit <= action:
            raise UserError(
                "A hit must be worth more than it costs to act, or no row could be worth acting "
                "on. Raise the value, or lower the cost, first."
            )
        return Costs(miss=significant(hit - action), false_alarm=action)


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
    measure: ClassVar[Literal["rate", "mean"]]
    """What a node's `rate` is called."""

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
        return float(self.plain.decide(self.prior[None])[0])

    @property
    def plain(self) -> "Objective":
        """Without the cut-off."""
        return replace(self, cutoff=None)

    @property
    def has_one_scale(self) -> bool:
        """Whether all nodes' rates measure one thing, so that they can be ranked and added up."""
        return len(self.target.classes) <= 2

    def rate(self, values: Floats) -> Floats:
        """The figure that describes a node: its mean, or the positive or else leading share."""
        return values[np.arange(len(values)), self.subjects(values)]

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
    def subjects(self, values: Floats) -> Ints:
        """Which column of each row of values its `rate` is."""

    @abstractmethod
    def hits(self, y: Floats, subjects: Ints) -> Floats:
        """What each row adds to a rate: 1 if it has that class and else 0, or its own number."""

    @abstractmethod
    def hit_value(self, costs: Costs) -> float:
        """What one unit of `hits` is worth, where no column says."""


class Classification(Objective):
    loss = "brier"
    measure = "rate"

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

    def subjects(self, values: Floats) -> Ints:
        positive = self.target.positive
        return values.argmax(axis=1) if positive is None else np.full(len(values), positive)

    def hits(self, y: Floats, subjects: Ints) -> Floats:
        return (y == subjects).astype(np.float64)

    def hit_value(self, costs: Costs) -> float:
        return costs.hit

    def cheapest_cutoff(self, costs: Costs, weighted: Floats) -> float:
        """The cut-off that makes errors cheapest, for a tree whose root has `weighted` shares.

        Costs are about real rows. Class weights multiply every node's odds by one factor.
        """
        odds = costs.false_alarm / costs.miss * self._odds_factor(weighted)
        return significant(odds / (1 + odds))

    def implied_miss(self, weighted: Floats) -> float:
        """How many false alarms one miss must be worth for the cut-off to be the cheapest."""
        cutoff = 0.5 if self.cutoff is None else self.cutoff
        return (1 - cutoff) / cutoff * self._odds_factor(weighted) if cutoff else np.inf

    def _odds_factor(self, weighted: Floats) -> float:
        if not self.prior.all():
            return 1.0
        positive, weights = self.target.positive or 0, weighted / self.prior
        return float(weights[positive] / weights[1 - positive])


class Regression(Objective):
    loss = "mse"
    measure = "mean"

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return "r2", "rmse", "mae"

    def decide(self, values: Floats) -> Floats:
        return values[:, 0]

    def losses(self, values: Floats, y: Floats) -> Floats:
        return (values[:, 0] - y) ** 2

    def subjects(self, values: Floats) -> Ints:
        return np.zeros(len(values), np.intp)

    def hits(self, y: Floats, subjects: Ints) -> Floats:
        return y

    def hit_value(self, costs: Costs) -> float:
        return costs.times


def is_imbalanced(class_rows: Any) -> bool:
    present = [rows for rows in class_rows if rows]
    return bool(present) and min(present) < RARE * max(present)
