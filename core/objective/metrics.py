"""What a metric is, and what it is computed from.

A metric has one formula. It reads the sums of some cells, which are a tree's leaves or single
rows. So the test scores, the cross-validated curves, Compare and a database count all agree.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..types import Floats, Ints
from ..wording import fixed, percent, rounded, significant
from .intervals import Design, Interval

NumberFormat = Literal["percent", "decimal", "amount"]
"""`85.0%`; `0.850`; or four significant digits, for a figure in the target's own units."""


CellRows = Callable[[], tuple[Dataset, Ints]]
"""Gives some rows and the cell of each. It is called only by a metric that sums cannot give."""


def spell(form: NumberFormat, value: float | None) -> str:
    """A figure as people read it."""
    if form == "percent":
        return percent(value, 1)
    return fixed(value) if form == "decimal" else rounded(value)


@dataclass(frozen=True, eq=False)
class Cells:
    """Sets of rows that each get one prediction: the leaves of a tree, or single rows."""

    values: Floats | None
    """Cells × classes: scores that rank the cells, or None. For numbers, cells × 1."""
    predicted: Floats
    """Each cell's answer, encoded like `Dataset.y`."""
    sums: Floats
    """Cells × the objective's statistics."""
    positive: int | None = None
    """Of two classes, the one that precision, recall and the curves are about."""
    baseline: Floats | None = None
    """In cross-validation, the sums of the same rows at the root of the fold's tree. A share
    explained is then measured against the fold's training mean, and not the rows' own."""
    rows: CellRows | None = None
    """None where only the sums are known, as in a database."""
    cache: dict[str, Any] = field(default_factory=dict)
    """Work that several metrics share, such as sorting the scores."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Cells, with what their intervals need to know of the rows: their weights and groups."""

    cells: Cells
    design: Design
    cell: Ints
    """For each entry of the design, its cell."""
    y: Floats | None
    """For each entry, the response that its rows share. None where only the sums are known."""
    squared_sums: Floats | None = None
    """Where only the sums of weighted rows are known: the same sums, with each weight squared."""

    @property
    def variance_sums(self) -> Floats:
        """The sums that a variance is made of. A weight of one is its own square."""
        return self.cells.sums if self.squared_sums is None else self.squared_sums


class Rescaled(NamedTuple):
    """A metric on another scale, by which some fields know it."""

    label: str
    formula: str
    of: Callable[[float], float]
    """It rises with the metric, so it also gives the ends of the interval."""


@dataclass(frozen=True, eq=False)
class Metric(ABC):
    """One line of the table of metrics."""

    name: str
    """As in `--metric` and in JSON."""
    label: str
    meaning: str
    """A few words for a reader who does not know it."""
    format: NumberFormat = "decimal"
    lower_is_better: bool = False
    can_lead: bool = True
    """Whether the user may choose it as the headline."""
    definition: str = field(default="", kw_only=True)
    """For a reader who knows no statistics, as the end of `Accuracy is …`."""
    rescaled: Rescaled | None = field(default=None, kw_only=True)

    @abstractmethod
    def terms(self, cells: Cells) -> Floats:
        """2 × k: numerators above their denominators. Those of several folds can be added up."""

    @abstractmethod
    def from_terms(self, terms: Floats) -> Floats:
        """The metric, from terms along the last two axes. NaN where it is undefined."""

    @abstractmethod
    def interval(self, sample: Sample) -> Interval | None:
        """The 95% interval, or None where the rows cannot give one."""

    @abstractmethod
    def influence(self, sample: Sample) -> Floats:
        """How far the metric moves for each unit of weight added to each entry of the design."""

    @property
    def follows_cutoff(self) -> bool:
        """Whether it judges the answers, which a cut-off changes, and not the scores."""
        return False

    @property
    def weighs_classes_alike(self) -> bool:
        """Whether it is built from one average within each actual class, whatever their sizes."""
        return False

    def value(self, cells: Cells) -> float:
        """The metric on one set of rows. NaN where it is undefined."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return float(self.from_terms(self.terms(cells)))

    def lead(self, figure: Any, other: Any) -> Any:
        """How much better a figure is than another. Positive is better, for errors too."""
        return other - figure if self.lower_is_better else figure - other

    def spell(self, value: float | None) -> str:
        return spell(self.format, value)

    def rounded(self, value: float | None, digits: int | None) -> float | None:
        """A figure with only so many digits, or with all."""
        if value is None or not digits:
            return value
        return significant(value, digits) if self.format == "amount" else round(value, digits)

    @property
    def in_plain_words(self) -> str:
        """The `definition` or, for want of one, the `meaning`."""
        return self.definition or self.meaning[:1].lower() + self.meaning[1:]

    @property
    def in_sentence(self) -> str:
        """The label, where it does not begin the sentence."""
        return self.label.lower() if self.label[1:].islower() else self.label
