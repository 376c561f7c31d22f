"""How well a model does on some rows, as aggregates that can be saved without those rows."""

import math
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from ..types import Floats, Frozen
from .intervals import Interval

CURVE_POINTS = 200


def if_finite(value: float) -> float | None:
    """A figure as it is saved or exported, where one that does not exist is None."""
    return float(value) if math.isfinite(value) else None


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


class ClassScores(Frozen):
    name: str
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None
    roc_auc: float | None
    share: float | None = None
    """Of all the rows, by their weights."""


class Scores(Frozen):
    """Besides these fields, it has one for each of its objective's metrics: see `figures`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    rows: int
    weighted: bool = False
    """Whether the rows have weights of their own. All but the counts of rows follow them."""
    classes: tuple[str, ...] = ()
    positive: int | None = None
    confusion: tuple[tuple[int, ...], ...] = ()
    """Rows are the actual classes, and columns the predicted ones."""
    per_class: tuple[ClassScores, ...] = ()
    roc: Curve | None = None
    precision_recall: Curve | None = None
    intervals: dict[str, Interval] = Field(default_factory=dict)
    """95% intervals, by the figure's name."""

    @property
    def figures(self) -> dict[str, float | None]:
        """Each metric by its name, or None where it is undefined."""
        return dict(self.__pydantic_extra__)

    @property
    def shares(self) -> list[float]:
        """Each class's share of the rows."""
        if self.weighted:
            return [one.share or 0.0 for one in self.per_class]
        return [sum(row) / max(self.rows, 1) for row in self.confusion]

    def as_json(self) -> dict[str, Any]:
        listed = {"rows", "weighted", "intervals"}
        if self.classes:
            listed |= {"classes", "confusion"}
        return self.figures | self.model_dump(mode="json", include=listed)
