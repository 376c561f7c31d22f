"""How well a model does on some rows, as aggregates that can be saved without those rows."""

from typing import Any

from pydantic import Field

from ..types import Frozen
from .intervals import Interval
from .ranking import Curve

CLASS_FIGURES = (
    "accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc", "average_precision",
)  # fmt: skip
NUMBER_FIGURES = ("rmse", "mae", "r2")


class ClassScores(Frozen):
    name: str
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None
    roc_auc: float | None


class Scores(Frozen):
    """A figure is None where it is undefined or belongs to the other task.

    With two classes, precision, recall, F1 and the curves are the positive class's. With more,
    they are the plain average over the classes that occur, each against the rest.
    """

    rows: int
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

    def as_json(self) -> dict[str, Any]:
        listed = {"rows", "intervals"} | ({"classes", "confusion"} if self.classes else set())
        return self.figures | self.model_dump(mode="json", include=listed)
