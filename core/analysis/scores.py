"""How well a model does on some rows, as aggregates that can be saved without those rows."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from ..types import Floats, Frozen
from .intervals import Interval

CLASS_FIGURES = (
    "accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc", "average_precision",
    "ks",
)  # fmt: skip
NUMBER_FIGURES = ("rmse", "mae", "r2")
LOWER_IS_BETTER = ("rmse", "mae")
CURVE_POINTS = 200


def lead_over(metric: str, figure: Any, other: float) -> Any:
    """How much better a figure is than another: positive is better, for errors too."""
    return other - figure if metric in LOWER_IS_BETTER else figure - other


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
    """A figure is None where it is undefined or belongs to the other task.

    With two classes, precision, recall, F1 and the curves are the positive class's. With more,
    they are the plain average over the classes that occur, each against the rest.
    """

    rows: int
    weighted: bool = False
    """Whether the rows have weights of their own. All but the counts of rows follow them."""
    classes: tuple[str, ...] = ()
    positive: int | None = None
    confusion: tuple[tuple[int, ...], ...] = ()
    """Rows are the actual classes, and columns the predicted ones."""
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    roc_auc: float | None = None
    average_precision: float | None = None
    ks: float | None = None
    per_class: tuple[ClassScores, ...] = ()
    roc: Curve | None = None
    precision_recall: Curve | None = None
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    intervals: dict[str, Interval] = Field(default_factory=dict)
    """95% intervals, by the figure's name."""

    @property
    def figures(self) -> dict[str, float | None]:
        names = CLASS_FIGURES if self.classes else NUMBER_FIGURES
        return {name: getattr(self, name) for name in names}

    @property
    def shares(self) -> list[float]:
        """Each class's share of the rows."""
        if self.weighted:
            return [one.share or 0.0 for one in self.per_class]
        return [sum(row) / max(self.rows, 1) for row in self.confusion]

    def as_json(self) -> dict[str, Any]:
        listed = {"rows", "weighted", "intervals"} | (
            {"classes", "confusion"} if self.classes else set()
        )
        return self.figures | self.model_dump(mode="json", include=listed)
