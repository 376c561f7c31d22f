"""Harrell's concordance, with the infinitesimal jackknife's interval, as R's survival gives them.

Two rows are comparable if one is known to have had the event first. They are concordant if that one
has the higher predicted hazard, and count a half if the predictions are equal.
"""

from dataclasses import dataclass

import numpy as np

from ...runtime.jit import helper, kernel
from ...types import Floats, Ints
from ..intervals import Design, Interval, margin
from ..metrics import Cells, Metric, Sample
from .follow_up import FollowUp


@dataclass(frozen=True, eq=False)
class Concordance(Metric):
    def terms(self, cells: Cells) -> Floats:
        if cells.rows is None:
            # One cell ties every pair. Several cannot be judged from their sums.
            return np.array([[0.5 if len(cells.predicted) == 1 else np.nan], [1.0]])
        rows, rank = _ranked(cells)
        return (_pairs(rows, rank, as_earlier=True) @ rows.weight)[:, None]

    def from_terms(self, terms: Floats) -> Floats:
        return terms[..., 0, 0] / terms[..., 1, 0]

    def interval(self, sample: Sample) -> Interval | None:
        if sample.cells.rows is None:
            return None
        data, _ = sample.cells.rows()
        design = Design.of(len(data), data.case_weights, data.groups)
        value, influence = _value_and_influence(sample.cells)
        half = float(margin(design.variance(influence), design.units()))
        return max(value - half, 0.0), min(value + half, 1.0)

    def influence(self, sample: Sample) -> Floats:
        assert sample.cells.rows is not None
        data, _ = sample.cells.rows()
        assert data.response_weights is not None
        return _value_and_influence(sample.cells)[1] / data.response_weights


CONCORDANCE = Concordance(
    "concordance",
    "Concordance",
    "Harrell's C: 0.5 is chance, 1 is perfect",
    definition="how often, of two rows, the one that had the event first is ranked as the riskier: "
    "0.5 is chance",
)


def _ranked(cells: Cells) -> tuple[FollowUp, Ints]:
    """The rows, and the rank of each one's prediction."""
    assert cells.rows is not None
    data, cell = cells.rows()
    rows = FollowUp.of(data)
    return rows, np.unique(cells.predicted, return_inverse=True)[1][cell[rows.order]]


@np.errstate(invalid="ignore", divide="ignore")
def _value_and_influence(cells: Cells) -> tuple[float, Floats]:
    """The influence is for each unit of a row's case weight."""
    rows, rank = _ranked(cells)
    concordant, comparable = _pairs(rows, rank, True) + _pairs(rows, rank, False)
    total = comparable @ rows.weight
    value = float(concordant @ rows.weight / total)
    return value, rows.unsorted(2 * (concordant - value * comparable) / total)


def _pairs(rows: FollowUp, rank: Ints, as_earlier: bool) -> Floats:
    """2 × rows: the weight of the later rows, or of the earlier ones, with which each row is
    concordant, and with which it is comparable.
    """
    return _count(rows.time, rows.event, rows.weight, rank, rank.max(initial=0) + 1, as_earlier)


@kernel
def _count(
    time: Floats, event: Floats, weight: Floats, rank: Ints, n_ranks: int, as_earlier: bool
) -> Floats:
    """Sweeps from one end of time, keeping the rows passed so far in a Fenwick tree by rank."""
    n_rows = len(time)
    found, fenwick, tied = np.zeros((2, n_rows)), np.zeros(n_ranks + 1), np.zeros(n_ranks)
    passed, done = 0.0, 0
    while done < n_rows:
        first = n_rows - 1 - done if as_earlier else done
        step, size = -1 if as_earlier else 1, 1
        while done + size < n_rows and time[first + step * size] == time[first]:
            size += 1
        # At one time, the events come before the censored rows, and are not compared together.
        for turn in range(3):
            for row in range(first, first + step * size, step):
                if as_earlier:
                    asks, joins = turn == 1 and event[row] > 0, turn == 2 * event[row]
                else:
                    asks, joins = turn == 2 - 2 * event[row], turn == 1 and event[row] > 0
                if asks:
                    lower = _sum_below(fenwick, rank[row]) + tied[rank[row]] / 2
                    found[0, row], found[1, row] = lower if as_earlier else passed - lower, passed
                if joins:
                    _add(fenwick, rank[row], weight[row])
                    tied[rank[row]] += weight[row]
                    passed += weight[row]
        done += size
    return found


@helper
def _sum_below(fenwick: Floats, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total += fenwick[rank]
        rank -= rank & -rank
    return total


@helper
def _add(fenwick: Floats, rank: int, weight: float) -> None:
    rank += 1
    while rank < len(fenwick):
        fenwick[rank] += weight
        rank += rank & -rank
