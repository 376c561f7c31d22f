"""The score of the Qini curve, which treats rows from the largest predicted effect down."""

from dataclasses import dataclass

import numpy as np

from ...types import Floats
from ..intervals import Interval, margin
from ..mean import ERROR, SQUARED_ERROR, WEIGHT
from ..metrics import Cells, Metric, Sample


@dataclass(frozen=True, eq=False)
class Qini(Metric):
    """The area between the Qini curve and that of treating at random, for each row."""

    @property
    def in_sentence(self) -> str:
        return self.label

    def terms(self, cells: Cells) -> Floats:
        """Terms may not be negative, so the area is kept as a gain less a loss."""
        weight, gained = _weight_and_gain(cells)
        area = float(gained @ _ahead_less_behind(cells.predicted, weight)) / 2
        return np.array([[max(-area, 0), max(area, 0)], [weight.sum()] * 2])

    def from_terms(self, terms: Floats) -> Floats:
        return (terms[..., 0, 0] - terms[..., 0, 1]) / terms[..., 1, 0]

    def interval(self, sample: Sample) -> Interval:
        if sample.y is None:
            slope, offset = self._influence_of_error(sample.cells)
            squares, error, weight = sample.variance_sums.T[[SQUARED_ERROR, ERROR, WEIGHT]]
            variance = slope**2 @ squares + 2 * (slope * offset) @ error + offset**2 @ weight
        else:
            variance = sample.design.variance(self.influence(sample))
        value, half = self.value(sample.cells), float(margin(variance, sample.design.units()))
        return value - half, value + half

    def influence(self, sample: Sample) -> Floats:
        assert sample.y is not None
        slope, offset = (part[sample.cell] for part in self._influence_of_error(sample.cells))
        return slope * (sample.y - sample.cells.predicted[sample.cell]) + offset

    def _influence_of_error(self, cells: Cells) -> tuple[Floats, Floats]:
        """In each cell, a row's influence is `slope * its error + offset`, as for a U-statistic."""
        weight, gained = _weight_and_gain(cells)
        whole = weight.sum()
        slope = -_ahead_less_behind(cells.predicted, weight) / 2
        others = _ahead_less_behind(cells.predicted, gained, whole) / 2
        return slope / whole, (slope * cells.predicted + others - 2 * self.value(cells)) / whole


def _weight_and_gain(cells: Cells) -> tuple[Floats, Floats]:
    weight = cells.sums[:, WEIGHT]
    return weight, cells.sums[:, ERROR] + cells.predicted * weight


def _ahead_less_behind(predicted: Floats, amounts: Floats, whole: float | None = None) -> Floats:
    """For each cell, the amounts of those ranked before it less those after, over the whole."""
    rank = np.unique(-predicted, return_inverse=True)[1]
    own = np.bincount(rank, amounts)
    running = own.cumsum()
    return ((running - own) - (running[-1] - running))[rank] / (whole or running[-1] or 1.0)


QINI = Qini(
    "qini",
    "Qini score",
    "Gain over treating at random: 0 is none",
    "amount",
    definition="the gain for each row from treating the best segments first, and not at random, "
    "averaged over every budget",
)
