"""Two models on the same rows: the difference in their scores, and the rows on which they differ.

To first order, a score's error is a sum of one term a row: that row's influence. Subtracting two
models' influences row by row cancels the luck of which rows were drawn. Summing the rest within
groups gives independent terms, whose spread is the standard error. For ROC-AUC on plain rows this
is DeLong's variance, and for MAE that of the paired t-test.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...data.dataset import Dataset
from ...objective import METRICS
from ...objective.intervals import Interval, critical
from ...tree.model import TreeModel
from ...types import Floats, Frozen, Ints
from .models import Predictions

ROUNDING = 1e-12
MIN_GROUPS = 8
MIN_PER_CLASS = 4
"""For ROC-AUC of two classes, whose variance cannot be estimated from fewer."""


class Difference(Frozen):
    """How far the first model is ahead of the second: positive is better, for errors too."""

    metric: str
    first: float
    second: float
    lead: float
    interval: Interval | None
    """95%. None where the rows are too few for one."""

    @property
    def outcome(self) -> Literal["better", "worse", "too close to call"]:
        low, high = self.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "too close to call"


def score(metric: str, y: Floats, found: Predictions, weights: Floats | None = None) -> float:
    """NaN where the rows cannot give it, such as ROC-AUC on one class."""
    return _influences(metric, y, found, np.ones(len(y)) if weights is None else weights)[0]


def difference(metric: str, rows: Dataset, first: Predictions, second: Predictions) -> Difference:
    """The first model's lead over the second in `metric` on `rows`, with a paired interval."""
    y, weights = rows.y, rows.row_weights
    close = np.abs(first.predicted - second.predicted).max() <= ROUNDING * np.abs(y).max()
    second = first if close and not rows.n_classes else second
    (ours, our_terms), (theirs, their_terms) = (
        _influences(metric, y, found, weights) for found in (first, second)
    )
    lead = METRICS[metric].lead(ours, theirs)
    found = Difference(metric=metric, first=ours, second=theirs, lead=lead, interval=None)

    # A cell is one group's rows of one stratum: of one class, where the classes count alike.
    by_class = metric in ("balanced_accuracy", "roc_auc")
    strata = np.unique(y, return_inverse=True)[1] if by_class else np.zeros(len(y), np.intp)
    count = int(strata.max()) + 1
    cells, cell = np.unique(rows.units * count + strata, return_inverse=True)
    unit, stratum = np.divmod(cells, count)
    share = np.bincount(cell, weights) / np.bincount(strata, weights)[stratum]
    sizes = np.bincount(stratum)
    too_few = metric == "roc_auc" and count == 2 and sizes.min() < MIN_PER_CLASS
    if rows.n_units < MIN_GROUPS or too_few or np.isnan(lead):
        return found

    # Bell and McCaffrey's correction: a heavy cell pulls the score towards itself, so its
    # residual understates its error. With equal cells this is the usual n / (n - 1).
    leverage_correction = np.sqrt(np.maximum(1 - share, ROUNDING))
    terms = np.bincount(unit, np.bincount(cell, our_terms - their_terms) / leverage_correction)
    # An accuracy's variance is at least that of one disagreement in each stratum. Otherwise two
    # models that happen to agree on every row would get an interval of no width.
    one_disagreement = np.bincount(stratum, share**2) / count
    variance = max(
        terms @ terms, one_disagreement @ one_disagreement if metric.endswith("accuracy") else 0.0
    )
    if not variance:
        return found.replace(interval=(lead, lead))
    # Satterthwaite's degrees of freedom: few, where a few groups make up most of the variance.
    concentration = ((terms**2 / variance) ** 2).sum() - 1 / len(terms)
    df = min(len(terms) - 1, 2 / max(concentration, ROUNDING))
    half_width = float(critical(df)) * variance**0.5
    bound = 1.0 if rows.n_classes else np.inf
    return found.replace(interval=(max(lead - half_width, -bound), min(lead + half_width, bound)))


def _influences(
    metric: str, y: Floats, found: Predictions, weights: Floats
) -> tuple[float, Floats]:
    """The score, and each row's influence on it."""
    undefined = np.nan, np.zeros(len(y))
    if metric == "roc_auc":
        assert found.scores is not None
        if len(classes := np.unique(y).astype(np.intp)) < 2:
            return undefined
        if found.scores.ndim == 1:
            return _roc_auc(y == 1, found.scores, weights)
        total, terms = 0.0, np.zeros(len(y))
        for k in classes:
            area, own = _roc_auc(y == k, found.scores[:, k], weights)
            total, terms = total + area, terms + own
        return total / len(classes), terms / len(classes)
    if metric == "accuracy":
        return _mean(y == found.predicted, weights)
    if metric == "balanced_accuracy":
        classes = np.unique(y, return_inverse=True)[1]
        hits, totals = y == found.predicted, np.bincount(classes, weights)
        recalls = np.bincount(classes, weights * hits) / totals
        terms = weights * (hits - recalls[classes]) / totals[classes]
        return float(recalls.mean()), terms / len(totals)
    if metric == "mae":
        return _mean(np.abs(y - found.predicted), weights)
    mse, terms = _mean((y - found.predicted) ** 2, weights)
    if metric == "rmse":
        return mse**0.5, terms / (2 * mse**0.5 or 1.0)
    if not np.ptp(y):
        return undefined
    variance, its_terms = _mean((y - np.average(y, weights=weights)) ** 2, weights)
    return 1 - mse / variance, (mse / variance * its_terms - terms) / variance


def _mean(values: np.ndarray, weights: Floats) -> tuple[float, Floats]:
    mean = float(np.average(values, weights=weights))
    return mean, weights * (values - mean) / weights.sum()


def _roc_auc(belongs: np.ndarray, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """ROC-AUC is the mean, over either class, of the share of the other that a row outranks."""
    rank, terms = np.unique(scores, return_inverse=True)[1], np.empty(len(scores))
    for own in (belongs, ~belongs):
        others = np.bincount(rank, weights * ~own)
        below = (others.cumsum() - others / 2) / others.sum()
        outranked = below[rank[own]] if own is belongs else 1 - below[rank[own]]
        area, terms[own] = _mean(outranked, weights[own])
    return area, terms


@dataclass(frozen=True, eq=False)
class Disagreement:
    rows: Ints
    """Where the predictions differ. For regression, the largest differences come first."""
    first_wins: int
    second_wins: int
    """Rows that the second model gets right or, for regression, gets closer to."""

    @staticmethod
    def of(scored: Dataset, first: Floats, second: Floats) -> "Disagreement":
        rows, y = np.flatnonzero(first != second), scored.y
        if scored.n_classes:
            ours, theirs = 1.0 * (first != y), 1.0 * (second != y)
            rows = rows[np.argsort(scored.row_ids[rows])]
        else:
            ours, theirs = np.abs(first - y), np.abs(second - y)
            rows = rows[np.argsort(-np.abs(first - second)[rows], kind="stable")]
        return Disagreement(rows, int((ours < theirs).sum()), int((theirs < ours).sum()))


@dataclass(frozen=True, eq=False)
class Moves:
    """How two trees' segments overlap. A flow is the rows that share a leaf in both trees.

    Flows that move come first, and then the largest.
    """

    first: TreeModel
    second: TreeModel
    leaves: Ints
    """Flows × 2: the leaf in each tree."""
    rows: Ints
    rate: Floats | None
    """Each flow's weighted mean, or share of the positive class. None for more classes."""
    moved: np.ndarray
    """Whether a flow is less than the whole of either of its segments."""
    row_ids: Ints
    flow: Ints
    """The flow of each of `row_ids`."""

    @staticmethod
    def of(first: TreeModel, second: TreeModel, parts: list[Dataset]) -> "Moves":
        width = len(second.tree)
        reached = [
            first.tree.apply(part.X).astype(np.int64) * width + second.tree.apply(part.X)
            for part in parts
        ]
        pairs, flow, rows = np.unique(
            np.concatenate(reached), return_inverse=True, return_counts=True
        )
        leaves = np.column_stack(np.divmod(pairs, width))
        moved = np.any([np.bincount(side)[side] > 1 for side in leaves.T], axis=0)
        order = np.lexsort((-rows, ~moved))
        flow, rate = np.argsort(order)[flow], None
        if first.objective.has_one_scale:
            y = np.concatenate([part.y for part in parts])
            weights = np.concatenate([part.row_weights for part in parts])
            hits = first.objective.hits(y, first.objective.subjects(first.tree.rates[:1]))
            rate = np.bincount(flow, weights * hits) / np.bincount(flow, weights)
        row_ids = np.concatenate([part.row_ids for part in parts])
        by_row = np.argsort(row_ids)
        flows = leaves[order], rows[order], rate, moved[order]
        return Moves(first, second, *flows, row_ids[by_row], flow[by_row])

    @property
    def changed(self) -> np.ndarray:
        """Whether the two trees give a flow different answers."""
        ours, theirs = (
            self.first.outcomes[self.leaves[:, 0]],
            self.second.outcomes[self.leaves[:, 1]],
        )
        return ~np.isclose(ours, theirs, rtol=ROUNDING, atol=0)
