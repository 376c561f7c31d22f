"""The difference between two models' scores on the same rows, with its paired interval.

To first order, a score's error is a sum of one term a row: that row's influence. Subtracting two
models' influences row by row cancels the luck of which rows were drawn. Summing the rest within
groups gives independent terms, whose spread is the standard error. For ROC-AUC on plain rows this
is DeLong's variance, and for MAE that of the paired t-test.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...objective import METRICS
from ...objective.intervals import Interval, critical
from ...types import Floats, Frozen, Ints
from .models import Predictions
from .scoring import score_and_influence

ROUNDING = 1e-12
MIN_GROUPS = 8
MIN_PER_CLASS = 4
"""For a ranking of two classes, whose variance cannot be estimated from fewer."""


class _Error(NamedTuple):
    """A standard error, with its degrees of freedom."""

    size: float
    df: float


class Difference(Frozen):
    """How far the first model is ahead of the second: positive is better, for errors too."""

    metric: str
    first: float
    second: float
    lead: float
    interval: Interval | None
    """95%. None where the rows are too few for one."""
    p_value: float | None = None
    """Two-sided, from the same standard error as the interval."""

    @property
    def outcome(self) -> Literal["better", "worse", "too close to call"]:
        low, high = self.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "too close to call"


def difference(metric: str, rows: Dataset, first: Predictions, second: Predictions) -> Difference:
    """The first model's lead over the second in `metric` on `rows`, with a paired interval."""
    close = np.abs(first.predicted - second.predicted).max() <= ROUNDING * np.abs(rows.y).max()
    if close and not rows.n_classes:
        second = first
    definition = METRICS[metric]
    ours, our_influence = score_and_influence(metric, rows, first)
    theirs, their_influence = score_and_influence(metric, rows, second)
    lead = definition.lead(ours, theirs)
    found = Difference(metric=metric, first=ours, second=theirs, lead=lead, interval=None)

    strata = np.zeros(len(rows), np.intp)
    if definition.weighs_classes_alike:
        strata = np.unique(rows.y, return_inverse=True)[1]
    ranks_two_classes = strata.max() == 1 and not definition.follows_cutoff
    if np.isnan(lead) or (ranks_two_classes and min(_units_of(rows, strata)) < MIN_PER_CLASS):
        return found
    influence = our_influence - their_influence
    error = _standard_error(rows, influence, strata, counts_hits=definition.follows_cutoff)
    return _with_interval(found, error, 1.0 if rows.n_classes else np.inf)


def _with_interval(found: Difference, error: _Error | None, bound: float = np.inf) -> Difference:
    from scipy.special import stdtr

    if error is None:
        return found
    lead, half_width = found.lead, float(critical(error.df) * error.size)
    return found.replace(
        interval=(max(lead - half_width, -bound), min(lead + half_width, bound)),
        p_value=float(2 * stdtr(error.df, -abs(lead) / error.size)) if error.size else None,
    )


def loss_difference(rows: Dataset, first: Floats, second: Floats) -> Difference:
    """How much lower the first model's mean loss is, given each model's loss on each of `rows`."""
    ours, theirs = (float(np.average(losses, weights=rows.weights)) for losses in (first, second))
    lead = theirs - ours
    savings = second - first
    if np.abs(savings).max() <= ROUNDING * first.max():
        theirs, lead, savings = ours, 0.0, np.zeros(len(rows))
    influence = (savings - lead) / rows.row_weights.sum()
    error = _standard_error(rows, influence, np.zeros(len(rows), np.intp), counts_hits=False)
    found = Difference(metric="loss", first=ours, second=theirs, lead=lead, interval=None)
    return _with_interval(found, error)


def _units_of(rows: Dataset, strata: Ints) -> list[int]:
    """How many groups, or else rows, each stratum has."""
    return [len(pd.unique(rows.units[strata == stratum])) for stratum in range(strata.max() + 1)]


def _standard_error(
    rows: Dataset, influence: Floats, strata: Ints, counts_hits: bool
) -> _Error | None:
    """The standard error of a figure with this influence for each unit of a row's weight.

    None where the rows are too few. `counts_hits` says that the figure is a share of right answers.
    """
    if rows.n_units < MIN_GROUPS:
        return None
    # A cell is one group's rows of one stratum.
    weights, n_strata = rows.row_weights, int(strata.max()) + 1
    cells, cell = np.unique(rows.units * n_strata + strata, return_inverse=True)
    unit, stratum = np.divmod(cells, n_strata)
    share = np.bincount(cell, weights) / np.bincount(strata, weights)[stratum]

    # Bell and McCaffrey's correction: a heavy cell pulls the score towards itself, so its
    # residual understates its error. With equal cells this is the usual n / (n - 1).
    leverage_correction = np.sqrt(np.maximum(1 - share, ROUNDING))
    terms = np.bincount(unit, np.bincount(cell, weights * influence) / leverage_correction)
    variance = float(terms @ terms)
    if counts_hits:
        # At least the variance of one disagreement in each stratum. Otherwise two models that
        # happen to agree on every row would get an interval of no width.
        one_disagreement = np.bincount(stratum, share**2) / n_strata
        variance = max(variance, float(one_disagreement @ one_disagreement))
    if not variance:
        return _Error(0.0, np.inf)
    # Satterthwaite's degrees of freedom: few, where a few groups make up most of the variance.
    concentration = ((terms**2 / variance) ** 2).sum() - 1 / len(terms)
    df = min(len(terms) - 1, 2 / max(concentration, ROUNDING))
    return _Error(variance**0.5, df)
