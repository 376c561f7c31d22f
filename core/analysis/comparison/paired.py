"""The figure that decides the contest, and a paired interval for the difference in it.

Each figure is a mean of per-row credits, so two models can be compared row by row, and the luck
of which rows were drawn cancels out. For ROC-AUC the credits are placements, as in DeLong's test.
"""

from typing import Literal

import numpy as np

from ...data.dataset import Dataset
from ...tree.objective import is_imbalanced
from ...types import Floats, Frozen, Ints
from ..intervals import Interval
from .learner import Answers

Measure = Literal["accuracy", "balanced_accuracy", "roc_auc", "rmse"]

ROUNDING = 1e-12
FEWEST_ROWS = 8
FEWEST_OF_A_CLASS = 4
"""For ROC-AUC, whose variance cannot be estimated from fewer."""


class Difference(Frozen):
    """How far the first model is ahead of the second: positive is better, for RMSE too."""

    lead: float
    interval: Interval | None
    """95%. None where the rows are too few for one."""


def choose_measure(train: Dataset, judged: Dataset) -> Measure:
    """Accuracy, unless always naming the commonest class would score well on it."""
    if not train.n_classes:
        return "rmse"
    if not is_imbalanced(np.bincount(train.y.astype(np.intp))):
        return "accuracy"
    return "roc_auc" if train.n_classes == 2 and np.ptp(judged.y) else "balanced_accuracy"


def row_credits(measure: Measure, y: Floats, answers: Answers) -> Floats:
    """A hit or a miss, a squared error, or the share of the other class that a row outranks."""
    if measure == "rmse":
        return (y - answers.predicted) ** 2
    if measure != "roc_auc":
        return (y == answers.predicted).astype(np.float64)
    assert answers.scores is not None
    if np.ptp(y) == 0:
        return np.full(len(y), np.nan)
    credits = np.empty(len(y))
    for own, sign in ((y == 1, 1), (y == 0, -1)):
        mine, others = sign * answers.scores[own], np.sort(sign * answers.scores[~own])
        below, up_to = np.searchsorted(others, mine), np.searchsorted(others, mine, "right")
        credits[own] = (below + up_to) / (2 * len(others))
    return credits


def figure_of(measure: Measure, y: Floats, credits: Floats) -> float:
    strata = _strata(measure, y)
    rows = np.bincount(strata)
    mean = float(np.mean(np.bincount(strata, credits)[rows > 0] / rows[rows > 0]))
    return mean**0.5 if measure == "rmse" else mean


def paired_difference(
    measure: Measure, y: Floats, first: Floats, second: Floats, groups: Ints | None = None
) -> Difference:
    """From two models' credits on the same rows. Copies of a row, as `groups` says, count once."""
    from scipy.special import stdtrit

    ours, theirs = figure_of(measure, y, first), figure_of(measure, y, second)
    lead = theirs - ours if measure == "rmse" else ours - theirs
    strata, gaps = _strata(measure, y), first - second
    if measure == "rmse" and np.abs(first**0.5 - second**0.5).max() <= ROUNDING * np.abs(y).max():
        lead, gaps = 0.0, np.zeros(len(y))
    units = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    variances, sizes = [], []
    for stratum in np.flatnonzero(np.bincount(strata)):
        inside = strata == stratum
        rows = np.bincount(units[inside])
        sums = np.bincount(units[inside], gaps[inside] - gaps[inside].mean())
        size = int(np.count_nonzero(rows))
        # As in Agresti and Min's interval, one more disagreement keeps a few lucky hits, or
        # none at all, from looking certain.
        doubt = 1 / size**2 if measure in ("accuracy", "balanced_accuracy") else 0.0
        variances.append(sums @ sums / rows.sum() ** 2 * size / max(size - 1, 1) + doubt)
        sizes.append(size)
    freedom = min(sizes) - 1 if measure == "roc_auc" else sum(sizes) - len(sizes)
    if sum(sizes) < FEWEST_ROWS or freedom < FEWEST_OF_A_CLASS - 1:
        return Difference(lead=lead, interval=None)
    # The difference of two RMSEs is that of their squares over their sum.
    divisors = {"balanced_accuracy": len(sizes), "rmse": (ours + theirs) or 1.0}
    half = stdtrit(freedom, 0.975) * sum(variances) ** 0.5 / divisors.get(measure, 1)
    bound = np.inf if measure == "rmse" else 1.0
    return Difference(lead=lead, interval=(max(lead - half, -bound), min(lead + half, bound)))


def _strata(measure: Measure, y: Floats) -> Ints:
    by_class = measure in ("balanced_accuracy", "roc_auc")
    return y.astype(np.intp) if by_class else np.zeros(len(y), np.intp)
