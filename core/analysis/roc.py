"""How well scores put one class ahead of the rest: ROC and precision-recall curves and areas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..tree.tree import Tree
from ..types import Bools, Floats, Ints
from .intervals import Design, Share
from .scores import CURVE_POINTS, Curve


@dataclass(frozen=True, eq=False)
class Ranking:
    """The weight of a class and of the rest that is called that class, as the cut-off falls."""

    caught: Floats
    alarms: Floats
    belongs: Bools
    rank: Ints
    """Each cell's place among the distinct scores, from the highest."""

    @staticmethod
    def of(belongs: Bools, score: Floats, weight: Floats) -> "Ranking":
        """From cells of rows. Both kinds of row must have some weight."""
        levels, rank = np.unique(-score, return_inverse=True)
        caught, alarms = (
            np.append(0.0, np.bincount(rank, weight * kind, len(levels)).cumsum())
            for kind in (belongs, ~belongs)
        )
        return Ranking(caught, alarms, belongs, rank)

    @cached_property
    def recall(self) -> Floats:
        return self.caught / (self.caught[-1] or 1.0)

    @cached_property
    def alarm_rate(self) -> Floats:
        return self.alarms / self.alarms[-1]

    @cached_property
    def precision(self) -> Floats:
        called = self.caught + self.alarms
        reached = np.maximum(np.arange(len(called)), np.argmax(called > 0))
        return self.caught[reached] / called[reached]

    @property
    def ks(self) -> float:
        """The widest gap between the two kinds' distributions of scores."""
        return float(np.abs(self.recall - self.alarm_rate).max())

    @property
    def area(self) -> float:
        return min(1.0, float(np.trapezoid(self.recall, self.alarm_rate)))

    def roc_auc(self, design: Design) -> Share:
        """A row's influence is its placement among the other kind, as in DeLong's variance."""
        x, y, area = self.alarm_rate, self.recall, self.area
        members = (1 - (x[1:] + x[:-1]) / 2 - area) / self.caught[-1]
        others = ((y[1:] + y[:-1]) / 2 - area) / self.alarms[-1]
        units = min(design.units(self.belongs), design.units(~self.belongs))
        return Share(area, self._by_cell(members, others), units)

    def average_precision(self, design: Design) -> Share:
        """A row moves the precision at its own score and at every lower one."""
        steps, precision = np.diff(self.recall), self.precision[1:]
        value = min(1.0, float(steps @ precision))
        called = (self.caught + self.alarms)[1:]
        pull = np.divide(steps, called, out=np.zeros(len(steps)), where=called > 0)
        up, down = (np.cumsum((pull * part)[::-1])[::-1] for part in (1 - precision, precision))
        members = (precision - value) / self.caught[-1] + up
        return Share(value, self._by_cell(members, -down), design.units(self.belongs))

    def _by_cell(self, members: Floats, others: Floats) -> Floats:
        return np.where(self.belongs, members[self.rank], others[self.rank])


def curves(rankings: list[Ranking]) -> tuple[Curve, Curve]:
    """The ROC and the precision-recall curve of one class, or the average of several classes'."""
    if len(rankings) == 1:
        only = rankings[0]
        roc = Curve.thinned(only.alarm_rate, only.recall)
        return roc, Curve.thinned(only.recall, only.precision)
    grid = np.linspace(0, 1, CURVE_POINTS - 1)
    recall = np.mean([np.interp(grid, one.alarm_rate, one.recall) for one in rankings], axis=0)
    precision = np.mean([one.precision[np.searchsorted(one.recall, grid)] for one in rankings], 0)
    return Curve.thinned(np.append(0, grid), np.append(0, recall)), Curve.thinned(grid, precision)


@dataclass(frozen=True, eq=False)
class TradeOff:
    """Each distinct cut-off that a tree allows, strictest first, on its training rows."""

    cutoffs: Floats
    """The highest cut-off that makes the choice."""
    ranking: Ranking

    @staticmethod
    def of(tree: Tree, positive: int) -> "TradeOff":
        leaves = tree.leaves
        shares = tree.value[leaves, positive]
        weight = tree.rates[leaves][:, [positive, 1 - positive]].T * tree.amounts[leaves]
        belongs = np.repeat([True, False], len(leaves))
        ranking = Ranking.of(belongs, np.tile(shares, 2), weight.ravel())
        return TradeOff(np.unique(shares)[::-1], ranking)

    def best_f1(self) -> float:
        """A short cut-off that gives the highest F1."""
        caught, alarms = self.ranking.caught[1:], self.ranking.alarms[1:]
        best = int(np.argmax(caught / (caught + alarms + caught[-1])))
        high, low = self.cutoffs[best], np.append(self.cutoffs, 0.0)[best + 1]
        short = (round(float(high + low) / 2, digits) for digits in range(2, 16))
        return next((cutoff for cutoff in short if low < cutoff < high), float(high))
