"""What the objectives share whose nodes predict a weighted mean.

Their loss is one that the mean minimises: a Bregman divergence, such as squared error or Poisson
deviance. For those, a row's loss from one prediction follows from its loss from another:

    loss(y, b) = loss(y, a) + loss(a, b) + (y - a) * (link(a) - link(b))

So a row's loss is computed once, at its leaf, and carried up the tree.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from ..data.dataset import Dataset
from ..runtime.jit import kernel
from ..types import Floats, Ints
from .base import Nodes, Objective
from .costs import Costs
from .intervals import CONFIDENCE, Design, Interval, margin
from .metrics import Cells, Metric, NumberFormat, Sample
from .summary import LeafSums, Rates

WEIGHT, ERROR, ABSOLUTE_ERROR, SQUARED_ERROR, LOSS, ERROR_BY_LOSS, SQUARED_LOSS = range(7)
"""The sums of a node. An error is a row's response less the node's prediction."""
ROUNDING = 1e-12


@dataclass(frozen=True)
class Loss:
    """A Bregman divergence."""

    of: Callable[[Floats, Floats], Floats]
    """Each row's loss, from its response and its prediction."""
    link: Callable[[Floats], Floats]
    """The slope of the convex function that it is the divergence of."""

    def statistics(self, y: Floats, predicted: Floats) -> list[Any]:
        """What a row of weight one adds to each of a node's sums."""
        error, loss = y - predicted, self.of(y, predicted)
        return [1.0, error, np.abs(error), error * error, loss, error * loss, loss * loss]

    def carry(self, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """The offset and the slope that turn a loss from `start` into the loss from `end`."""
        return self.of(start, end), self.link(start) - self.link(end)


class MeanObjective(Objective):
    """A subclass gives the `loss`, and the words and metrics that `Objective` lists."""

    loss: ClassVar[Loss]
    predicts_classes = False
    measure_format: ClassVar[NumberFormat] = "amount"

    @classmethod
    def prior_of(cls, data: Dataset) -> Floats:
        return np.array([np.average(data.y, weights=data.weights)])

    def row_sums(self, y: Floats, predicted: Floats, weights: Floats) -> Floats:
        return np.array([weights * one for one in self.loss.statistics(y, predicted)]).T

    def node_sums(self, tree: Nodes, leaves: Ints, y: Floats, weights: Floats | None) -> Floats:
        means = tree.value[:, 0]
        steps = np.column_stack([means, *self.loss.carry(means, means[tree.parent])])
        weights = np.ones(len(y)) if weights is None else weights
        y = np.ascontiguousarray(y)
        return _carry_up(tree.parent, steps, leaves, y, self.loss.of(y, means[leaves]), weights)

    def weight_of(self, sums: Floats) -> Floats:
        return sums[:, WEIGHT]

    def losses(self, values: Floats, y: Floats) -> Floats:
        return self.loss.of(y, values[:, 0])

    def loss_sums(self, values: Floats, sums: Floats) -> Floats:
        return sums[:, [LOSS, SQUARED_LOSS]].T

    def as_values(self, y: Floats) -> Floats:
        return y[:, None]

    @property
    def headline_choices(self) -> tuple[str, ...]:
        """A share explained comes first."""
        ordered = sorted(self.metrics, key=lambda metric: metric.lower_is_better)
        return tuple(metric.name for metric in ordered if metric.can_lead)

    def sample_of_sums(self, cells: Cells) -> Sample:
        design = Design.counted(cells.sums[:, WEIGHT])
        return Sample(cells, design, np.arange(len(cells.sums)), None)

    def decide(self, values: Floats) -> Floats:
        return values[:, 0]

    def hit_value(self, costs: Costs) -> float:
        return costs.times

    def subjects(self, values: Floats) -> Ints:
        return np.zeros(len(values), np.intp)

    def hits(self, y: Floats, subjects: Ints) -> Floats:
        return y

    def observed(self, values: Floats, sums: Floats) -> Floats:
        return values + sums[ERROR] / sums[WEIGHT]

    def summarise(self, sums: LeafSums, confidence: float = CONFIDENCE) -> Rates:
        """Student's interval."""
        mean, half = sums.rates, margin(sums.variance, sums.units, confidence)
        return Rates(mean, mean - half, mean + half)


@kernel
def _carry_up(
    parent: Ints, steps: Floats, leaves: Ints, y: Floats, losses: Floats, weights: Floats
) -> Floats:
    """`steps` has each node's mean, and the two terms that carry a loss from it to its parent."""
    sums = np.zeros((len(parent), 7))
    for row in range(len(y)):
        node, weight, loss = leaves[row], weights[row], losses[row]
        while node >= 0:
            error = y[row] - steps[node, 0]
            sums[node, WEIGHT] += weight
            sums[node, ERROR] += weight * error
            sums[node, ABSOLUTE_ERROR] += weight * abs(error)
            sums[node, SQUARED_ERROR] += weight * error * error
            sums[node, LOSS] += weight * loss
            sums[node, ERROR_BY_LOSS] += weight * error * loss
            sums[node, SQUARED_LOSS] += weight * loss * loss
            loss = max(loss + steps[node, 1] + error * steps[node, 2], 0.0)
            node = parent[node]
    return sums


def _log_interval(value: float, log_variance: float, sample: Sample) -> Floats:
    """The interval of a positive figure, from the variance of its logarithm."""
    half = margin(np.nan_to_num(log_variance), sample.design.units())
    with np.errstate(over="ignore", invalid="ignore"):
        return value * np.exp(half * np.array([-1.0, 1.0]))


@dataclass(frozen=True, eq=False)
class MeanError(Metric):
    """The weighted mean of the rows' `LOSS` or `ABSOLUTE_ERROR`, raised to a power."""

    loss: Loss = field(kw_only=True)
    statistic: int = LOSS
    power: float = 1.0
    lower_is_better: bool = True

    def terms(self, cells: Cells) -> Floats:
        return np.array([[cells.sums[:, which].sum()] for which in (self.statistic, WEIGHT)])

    def from_terms(self, terms: Floats) -> Floats:
        return (terms[..., 0, 0] / terms[..., 1, 0]) ** self.power

    def interval(self, sample: Sample) -> Interval:
        (total,), (weight,) = self.terms(sample.cells)
        with np.errstate(invalid="ignore", divide="ignore"):
            if sample.y is None:
                squared = {LOSS: SQUARED_LOSS, ABSOLUTE_ERROR: SQUARED_ERROR}[self.statistic]
                sums = sample.variance_sums.sum(axis=0)
                product = sums[self.statistic] / total / weight
                variance = sums[squared] / total**2 - 2 * product + sums[WEIGHT] / weight**2
            else:
                variance = sample.design.variance(self._log_influence(sample))
        low, high = _log_interval(total / weight, variance, sample) ** self.power
        return low, high

    def influence(self, sample: Sample) -> Floats:
        value = self.value(sample.cells)
        if not value:
            return np.zeros(len(sample.cell))
        return self.power * value * self._log_influence(sample)

    def _log_influence(self, sample: Sample) -> Floats:
        assert sample.y is not None
        (total,), (weight,) = self.terms(sample.cells)
        predicted = sample.cells.predicted[sample.cell]
        return self.loss.statistics(sample.y, predicted)[self.statistic] / total - 1 / weight


@dataclass(frozen=True, eq=False)
class Explained(Metric):
    """One less the loss over that of predicting the mean: R², or the deviance explained."""

    loss: Loss = field(kw_only=True)

    def terms(self, cells: Cells) -> Floats:
        loss = cells.sums[:, LOSS].sum()
        if cells.baseline is not None:
            return np.array([[loss], [cells.baseline[LOSS]]])
        _, offset, slope = self._towards_mean(cells)
        null = loss + offset @ cells.sums[:, WEIGHT] + slope @ cells.sums[:, ERROR]
        return np.array([[loss], [null if null > ROUNDING * loss else np.nan]])

    def from_terms(self, terms: Floats) -> Floats:
        return 1 - terms[..., 0, 0] / terms[..., 1, 0]

    def interval(self, sample: Sample) -> Interval:
        (loss,), (null,) = self.terms(sample.cells)
        with np.errstate(invalid="ignore", divide="ignore"):
            if sample.y is None:
                variance = self._log_variance_of_sums(sample, loss, null)
            else:
                variance = sample.design.variance(self.influence(sample) * null / loss)
        high, low = 1 - _log_interval(loss / null, variance, sample)
        return low, high

    def influence(self, sample: Sample) -> Floats:
        assert sample.y is not None
        (loss,), (null,) = self.terms(sample.cells)
        mean, _, _ = self._towards_mean(sample.cells)
        own = self.loss.of(sample.y, sample.cells.predicted[sample.cell])
        return (loss / null * self.loss.of(sample.y, mean) - own) / null

    def _towards_mean(self, cells: Cells) -> tuple[Floats, Floats, Floats]:
        """The mean of all the rows, and the two terms that carry each cell's losses to it."""
        predicted, weight = cells.predicted, cells.sums[:, WEIGHT]
        # Summed from one prediction, so that the mean of a constant is exactly that constant.
        shift = weight @ (predicted - predicted[0]) + cells.sums[:, ERROR].sum()
        mean = predicted[:1] + shift / weight.sum()
        return mean, *self.loss.carry(predicted, mean)

    def _log_variance_of_sums(self, sample: Sample, loss: float, null: float) -> float:
        """A row's influence on log(loss / null) is `a * its loss + b * its error + c`."""
        _, offset, slope = self._towards_mean(sample.cells)
        a, b, c = 1 / loss - 1 / null, -slope / null, -offset / null
        sums = sample.variance_sums.T
        squares = a**2 * sums[SQUARED_LOSS] + b**2 * sums[SQUARED_ERROR] + c**2 * sums[WEIGHT]
        products = a * b * sums[ERROR_BY_LOSS] + a * c * sums[LOSS] + b * c * sums[ERROR]
        return float((squares + 2 * products).sum())
