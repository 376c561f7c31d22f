"""The target in each of a column's bins, with the weight of evidence and the information value."""

from dataclasses import dataclass

import numpy as np

from ...data.dataset import Dataset
from ...objective import objective_of
from ...objective.summary import Rates
from ...tree.conditions import Condition, own_condition
from ...tree.kernels.routing import branches_taken
from ...tree.split import Split
from ...types import Floats, Ints


@dataclass(frozen=True, eq=False)
class ColumnBins:
    """Each array has an entry for each bin that has rows."""

    conditions: list[Condition]
    rows: Ints
    shares: Floats
    """Of all the weight."""
    subject: int
    """The class that the `rates` are about: the positive, or else the largest of all the rows."""
    rates: Rates
    classes: Floats
    """Bins × classes: their weights."""
    woe: Floats | None
    """With two classes: ln(the bin's share of the negatives / its share of the positives)."""
    information: Floats | None
    """Each bin's part of the information value."""

    @property
    def information_value(self) -> float | None:
        return None if self.information is None else float(self.information.sum())

    @staticmethod
    def of(data: Dataset, split: Split) -> "ColumnBins":
        """What some rows show in each branch of a split."""
        taken = branches_taken(split, data.X[:, split.column])
        sizes = np.bincount(taken)
        filled, bin_of = np.flatnonzero(sizes), (np.cumsum(sizes > 0) - 1)[taken]
        objective, n_bins, n_classes = objective_of(data), len(filled), data.n_classes
        subject = int(objective.subjects(objective.prior[None])[0])
        hits = objective.hits(data.y, np.full(len(data), subject))
        sums = objective.leaf_sums(bin_of, n_bins, hits, data)
        classes, woe, information = np.zeros((n_bins, 0)), None, None
        if n_classes:
            cells = bin_of * n_classes + data.y.astype(np.intp)
            counts = np.bincount(cells, data.row_weights, n_bins * n_classes)
            classes = counts.astype(np.float64).reshape(n_bins, -1)
        if (positive := data.schema.target.positive) is not None and classes.any(axis=0).all():
            woe, information = _evidence(classes[:, [1 - positive, positive]] / data.weight_scale)
        return ColumnBins(
            [own_condition(split, branch, data.schema) for branch in filled.tolist()],
            sizes[filled],
            np.array(sums.weight) / sum(sums.weight),
            subject,
            objective.summarise(sums),
            classes,
            woe,
            information,
        )


def _evidence(counts: Floats) -> tuple[Floats, Floats]:
    """From bins × (negatives, positives). A bin that lacks either gets half a row more of each."""
    adjusted = counts + 0.5 * (counts == 0).any(axis=1, keepdims=True)
    negatives, positives = (adjusted / counts.sum(axis=0)).T
    woe = np.log(negatives / positives)
    return woe, (negatives - positives) * woe
