"""How well scores put one class ahead of the rest: ROC and precision-recall curves and areas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..types import Bools, Floats, Ints
from .intervals import Design, Share
from .scores import CURVE_POINTS, Curve


@dataclass(frozen=True, eq=False)
class Ranking:
    """The weight of a class and of the rest that is called that class, as the cut-off falls."""

    caught: Floats
    alarms: Floats
    rank: Ints
    """Each cell's place among the distinct scores, from the highest."""

    @staticmethod
    def of(score: Floats, members: Floats, others: Floats) -> "Ranking":
        """From each cell's score, and the weights of its rows of the class and of the rest."""
        levels, rank = np.unique(-score, return_inverse=True)
        caught, alarms = (
            np.append(0.0, np.bincount(rank, weight, len(levels)).cumsum())
            for weight in (members, others)
        )
        return Ranking(caught, alarms, rank)

    @property
    def pairs(self) -> float:
        """The weight of all pairs of a row of the class and another row."""
        return float(self.caught[-1] * self.alarms[-1])

    @property
    def is_constant(self) -> bool:
        """Whether all cells have the same score."""
        return len(self.caught) <= 2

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

    @property
    def average_precision(self) -> float:
        return min(1.0, float(np.diff(self.recall) @ self.precision[1:]))

    def roc_auc_share(self, design: Design, cell: Ints, belongs: Bools) -> Share:
        """The area, with influences. `cell` and `belongs` describe the entries of the design.

        A row's influence is its placement among the other kind, as in DeLong's variance.
        """
        x, y, area = self.alarm_rate, self.recall, self.area
        members = (1 - (x[1:] + x[:-1]) / 2 - area) / self.caught[-1]
        others = ((y[1:] + y[:-1]) / 2 - area) / self.alarms[-1]
        units = min(design.units(belongs), design.units(~belongs))
        return Share(
            area, np.where(belongs, members[self.rank[cell]], others[self.rank[cell]]), units
        )

    def ks_share(self, design: Design, cell: Ints, belongs: Bools) -> Share:
        """The same for KS, as the difference of two shares at the cut-off where it is widest."""
        cut = int(np.abs(self.recall - self.alarm_rate).argmax())
        caught, alarmed, is_called = self.recall[cut], self.alarm_rate[cut], self.rank[cell] < cut
        members = (is_called - caught) / self.caught[-1]
        others = (alarmed - is_called) / self.alarms[-1]
        influence = np.sign(caught - alarmed) * np.where(belongs, members, others)
        return Share(self.ks, influence, min(design.units(belongs), design.units(~belongs)))

    def precision_share(self, design: Design, cell: Ints, belongs: Bools) -> Share:
        """The same for average precision. A row moves the precision at its score and below."""
        steps, precision = np.diff(self.recall), self.precision[1:]
        value = self.average_precision
        called = (self.caught + self.alarms)[1:]
        pull = np.divide(steps, called, out=np.zeros(len(steps)), where=called > 0)
        up, down = (np.cumsum((pull * part)[::-1])[::-1] for part in (1 - precision, precision))
        members = (precision - value) / self.caught[-1] + up
        influence = np.where(belongs, members[self.rank[cell]], -down[self.rank[cell]])
        return Share(value, influence, design.units(belongs))


def cumulative_gains(score: Floats, weight: Floats, gained: Floats) -> tuple[Floats, Floats]:
    """The share of the cells' weight and their total gain so far, from the highest score down."""
    rank = np.unique(-score, return_inverse=True)[1]
    taken, gain = (np.append(0, np.bincount(rank, part).cumsum()) for part in (weight, gained))
    return taken / taken[-1], gain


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
