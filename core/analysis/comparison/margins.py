"""Where rows fall against an SVM's margin, and the hinge loss that follows, as aggregates."""

from dataclasses import dataclass

import numpy as np

from ...data.dataset import Dataset
from ...types import Floats, Ints
from .svm import EPSILON

BINS_A_UNIT = 10
REACH = 4
"""Rows further out than this are counted in the outermost bins."""


def hinge(margins: Floats, regression: bool) -> Floats:
    """For regression, its counterpart: the part of an error that lies outside the tube."""
    return np.maximum(0.0, np.abs(margins) - EPSILON if regression else 1 - margins)


@dataclass(frozen=True, eq=False)
class Margins:
    regression: bool
    loss: float
    wrong: int
    """Rows on the wrong side of the boundary. None are, for regression."""
    free: int
    """Rows that cost nothing."""
    edges: Floats
    counts: Ints

    @staticmethod
    def of(margins: Floats, judged: Dataset) -> "Margins":
        regression = not judged.n_classes
        losses = hinge(margins, regression)
        edges = np.linspace(-REACH, REACH, 2 * REACH * BINS_A_UNIT + 1)
        return Margins(
            regression,
            float(losses.mean()),
            0 if regression else int((margins < 0).sum()),
            int((losses == 0).sum()),
            edges,
            np.histogram(np.clip(margins, -REACH, REACH), edges)[0],
        )

    @property
    def sentence(self) -> str:
        rows = int(self.counts.sum())
        if self.regression:
            return (
                f"{self.free:,} of {rows:,} rows lie inside the tube of ±{EPSILON} standard "
                f"deviations and cost nothing. The mean loss is {self.loss:.3g}."
            )
        return (
            f"Of {rows:,} rows, {self.free:,} lie beyond the margin and cost nothing, "
            f"{rows - self.free - self.wrong:,} are right but inside it, and {self.wrong:,} are "
            f"on the wrong side. The mean hinge loss is {self.loss:.3g}."
        )
