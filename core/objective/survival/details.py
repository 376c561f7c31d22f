"""What is kept of the rows of each node or leaf: a few figures, and then its curve."""

from typing import Any, NamedTuple

import numpy as np

from ...data.dataset import Dataset
from ...types import Floats, Ints
from ..counts import PRIOR_EVENTS
from ..intervals import CONFIDENCE, critical
from .follow_up import Baseline, FollowUp
from .kaplan_meier import kaplan_meier

WEIGHT, EVENTS, HAZARD, RISK, VARIANCE, KNOWN, MEDIAN, LAST, CURVE = range(9)
"""`HAZARD` is the events over those that the baseline leads one to expect. `KNOWN` is the share of
the rows that censoring leaves to tell the `RISK`: Peto's effective size, over all the rows. It is
zero where the curve ends too soon, and the risk is an estimate."""


class KeptCurve(NamedTuple):
    times: Floats
    survival: Floats
    greenwood: Floats
    at_risk: Floats

    @staticmethod
    def of(details: Any, times: Floats, fewest: int = 1) -> "KeptCurve":
        """From one node's details at those times. It ends at the last row or, for a report, at the
        last of the times with the `fewest` rows at risk.
        """
        survival, greenwood, at_risk = np.reshape(details[CURVE:], (3, -1))
        end = np.count_nonzero(at_risk >= fewest)
        if fewest == 1 and 0 < end < len(times) and times[end - 1] < details[LAST]:
            times, at_risk = times.copy(), at_risk.copy()
            times[end], at_risk[end], end = details[LAST], np.nan, end + 1
        return KeptCurve(times[:end], survival[:end], greenwood[:end], at_risk[:end])


def node_details(data: Dataset, leaves: Ints, parent: Ints, times: Floats) -> Floats:
    """Nodes × details, with the curves at these times. Nodes with no parent have -1 for one."""
    baseline, rows = Baseline.of(data.schema.target), FollowUp.of(data)
    reached, at = leaves[rows.order], int(np.searchsorted(times, baseline.horizon))
    curves = kaplan_meier(rows, reached, parent, np.insert(times, at, baseline.horizon))
    survival, greenwood, at_risk = (one[:, at] for one in curves[:3])

    by_row = rows.weight, rows.weight * rows.event, data.row_weights[rows.order], None
    sums = np.column_stack([np.bincount(reached, one, len(parent)) for one in by_row])
    for node in np.flatnonzero(parent >= 0)[::-1]:
        sums[parent[node]] += sums[node]
    weight, events, expected, n_rows = sums.T

    ends_early = (at_risk == 0) & (survival > 0)
    prior = PRIOR_EVENTS * data.weight_scale
    unwatched = baseline.hazard_at(baseline.horizon) - baseline.hazard_at(curves.last)
    carried = survival * np.exp(-(events + prior) / (expected + prior) * np.maximum(unwatched, 0))
    risk = 1 - np.where(ends_early, carried, survival)
    size = np.divide(at_risk, survival, out=curves.effective_size.copy(), where=survival > 0)
    known = np.minimum(size / np.maximum(n_rows, 1), 1.0)
    variance = survival**2 * greenwood * data.weight_scale
    hazard = events / np.where(expected > 0, expected, 1)
    figures = weight, events, hazard, risk, variance, known, curves.median, curves.last
    return np.column_stack([*figures, *(np.delete(one, at, axis=1) for one in curves[:3])])


def figures_of(details: Any) -> Floats:
    """The figures before the curve, each with an entry for every node or leaf."""
    if isinstance(details, np.ndarray):
        return details[:, :CURVE].T
    return np.array([one[:CURVE] for one in details]).T


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def log_log_interval(
    survival: Floats, variance: Floats, confidence: float = CONFIDENCE
) -> tuple[Floats, Floats]:
    """The interval of each point of a curve. It has no width where the curve is at 0 or 1."""
    error = np.nan_to_num(np.sqrt(variance) / (survival * np.log(survival)), posinf=0, neginf=0)
    power = np.exp(critical(confidence=confidence) * np.abs(error))
    return survival**power, survival ** (1 / power)
