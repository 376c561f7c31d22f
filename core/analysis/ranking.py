"""How well scores put one class ahead of the rest: ROC and precision-recall curves and areas."""

from dataclasses import dataclass

import numpy as np

from ..types import Bools, Floats, Frozen
from .intervals import Interval, share_interval

CURVE_POINTS = 200


class Curve(Frozen):
    x: tuple[float, ...]
    y: tuple[float, ...]

    @staticmethod
    def thinned(x: Floats, y: Floats) -> "Curve":
        """At most `CURVE_POINTS` of the points, evenly spaced along the curve."""
        if len(x) > CURVE_POINTS:
            along = np.append(0, np.cumsum(np.hypot(np.diff(x), np.diff(y))))
            kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], CURVE_POINTS)))
            x, y = x[kept], y[kept]
        return Curve(x=x.round(6).tolist(), y=y.round(6).tolist())


@dataclass(frozen=True, eq=False)
class Ranking:
    """The rows of a class and of the rest that are called that class, as the cut-off falls."""

    caught: Floats
    alarms: Floats

    @staticmethod
    def of(belongs: Bools, score: Floats, rows: Floats | None = None) -> "Ranking":
        """`rows` says how many rows each entry stands for. Both kinds of row must occur."""
        from sklearn.metrics import confusion_matrix_at_thresholds

        _, alarms, _, caught, _ = confusion_matrix_at_thresholds(
            belongs, score, pos_label=True, sample_weight=rows
        )
        return Ranking(np.append(0.0, caught), np.append(0.0, alarms))

    @property
    def recall(self) -> Floats:
        return self.caught / self.caught[-1]

    @property
    def alarm_rate(self) -> Floats:
        return self.alarms / self.alarms[-1]

    @property
    def precision(self) -> Floats:
        known = self.caught[1:] / (self.caught[1:] + self.alarms[1:])
        return np.append(known[0], known)

    @property
    def roc_auc(self) -> float:
        return min(1.0, float(np.trapezoid(self.recall, self.alarm_rate)))

    @property
    def average_precision(self) -> float:
        return min(1.0, float(np.diff(self.recall) @ self.precision[1:]))

    def roc_auc_interval(self, row_worth: float = 1.0) -> Interval:
        """DeLong's variance, in the shape of Wilson's interval so that it stays within 0 to 1."""
        x, y, area = self.alarm_rate, self.recall, self.roc_auc
        if len(x) == 2:
            return area, area
        members, others = self.caught[-1] * row_worth, self.alarms[-1] * row_worth
        variance = np.diff(y) @ (1 - (x[1:] + x[:-1]) / 2 - area) ** 2 / max(members - 1, 1)
        variance += np.diff(x) @ ((y[1:] + y[:-1]) / 2 - area) ** 2 / max(others - 1, 1)
        worth = area * (1 - area) / variance if variance > 1e-20 else min(members, others)
        return share_interval(area, float(worth))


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
