"""Computing `Scores`, from predictions or from a tree's tally."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..data.schema import Target
from ..tree.model import TreeModel
from ..types import Floats
from .intervals import interval_of_average, mean_interval, share_interval, wilson
from .ranking import Ranking, curves
from .scores import ClassScores, Scores
from .tally import Tally


def evaluate(
    target: Target, y: Floats, predicted: Floats, scores: Floats | None = None, worth: float = 1.0
) -> Scores:
    """Score any model's predictions, which are encoded like `y`.

    `scores` ranks the rows, and need not be probabilities. It is rows × classes or, as
    scikit-learn gives it for two classes, one value a row that rises with the second class.
    `worth` is the rows' `row_worth`.
    """
    if not (width := len(target.classes)):
        size = np.abs(y - predicted)
        sums = np.array([len(y), 0, size.sum(), size @ size, (size**4).sum()])
        return _score_numbers(sums, float(y.var()) if len(y) else 0.0, worth)
    cells = np.bincount((y * width + predicted).astype(np.int64), minlength=width**2)
    if scores is None:
        return _score_classes(target, cells.reshape(width, width), None, worth)
    table = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return _score_classes(
        target, cells.reshape(width, width), lambda k: Ranking.of(y == k, table[:, k]), worth
    )


def evaluate_model(model: TreeModel, dataset: Dataset) -> Scores:
    return evaluate_tally(model, Tally.of(model.tree, dataset))


def evaluate_tally(model: TreeModel, tally: Tally, *, ranked: bool = True) -> Scores:
    """Score a tree from its leaves alone, at a cost that does not grow with the rows.

    Without `ranked`, the curves and their areas are left out, which is several times quicker.
    """
    leaves = model.tree.leaves
    sums, shares = tally.sums[leaves], model.tree.value[leaves] if ranked else None
    return _score_groups(model.schema.target, tally, sums, model.outcomes[leaves], shares)


def evaluate_baseline(model: TreeModel, tally: Tally) -> Scores:
    """Score always answering with the training rows' commonest class, or their mean."""
    counts = model.tree.counts[:1].astype(np.float64)
    commonest = counts.argmax(axis=1).astype(np.float64) if counts.size else np.zeros(1)
    return _score_groups(model.schema.target, tally, tally.sums[:1], commonest, counts)


def _score_groups(
    target: Target, tally: Tally, sums: Floats, outcomes: Floats, shares: Floats | None
) -> Scores:
    if not target.classes:
        rows, error, _, squared, _ = tally.sums[0] / max(tally.sums[0, 0], 1)
        variance = squared - error**2
        variance = variance if variance > 1e-12 * squared else 0.0
        return _score_numbers(sums.sum(axis=0), variance, tally.worth)
    confusion = np.zeros((sums.shape[1],) * 2)
    np.add.at(confusion.T, outcomes.astype(np.int64), sums)
    if shares is None:
        return _score_classes(target, confusion.astype(np.int64), None, tally.worth)
    belongs, rows = np.repeat([True, False], len(sums)), sums.sum(axis=1)

    def rank(k: int) -> Ranking:
        weights = np.append(sums[:, k], rows - sums[:, k])
        return Ranking.of(belongs, np.tile(shares[:, k], 2), weights)

    return _score_classes(target, confusion.astype(np.int64), rank, tally.worth)


def _score_numbers(sums: Floats, variance: float, worth: float) -> Scores:
    """From the sums that a `Tally` keeps, and the variance of the actual values."""
    if not (rows := int(sums[0])):
        return Scores(rows=0)
    _, _, mae, mse, fourth = sums / rows
    spreads = [mse - mae**2, fourth - mse**2]
    low, high = np.maximum(mean_interval([mae, mse], spreads, rows * worth), 0)
    figures = {"mae": mae, "rmse": math.sqrt(mse)}
    intervals = {"mae": (low[0], high[0]), "rmse": (math.sqrt(low[1]), math.sqrt(high[1]))}
    if variance > 0:
        figures["r2"] = 1 - mse / variance
        intervals["r2"] = (1 - high[1] / variance, 1 - low[1] / variance)
    return _defined(figures, intervals, rows=rows)


def _score_classes(
    target: Target, confusion: Any, rank: Callable[[int], Ranking] | None, worth: float
) -> Scores:
    actual, called, hits = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()
    rows, present, positive = int(actual.sum()), np.flatnonzero(actual), target.positive
    facts = {"rows": rows, "classes": target.classes, "positive": positive}
    if not rows:
        return Scores(**facts, confusion=confusion.tolist())
    with np.errstate(invalid="ignore"):
        precision, recall, f1 = hits / called, hits / actual, 2 * hits / (actual + called)
    judged = present if positive is None else np.array([positive])
    rankings = {k: rank(k) for k in judged.tolist()} if rank and len(present) > 1 else {}
    areas = {k: ranking.roc_auc for k, ranking in rankings.items()}

    def ends(part: Any, whole: Any) -> tuple[Floats, Floats]:
        return wilson(part * worth, whole * worth)

    figures = {"accuracy": hits.sum() / rows, "balanced_accuracy": recall[present].mean()}
    intervals = {
        "accuracy": share_interval(figures["accuracy"], rows * worth),
        "balanced_accuracy": interval_of_average(
            recall[present], *ends(hits[present], actual[present])
        ),
    }

    def average(name: str, values: Any, low: Any, high: Any) -> None:
        figures[name] = np.mean(values)
        intervals[name] = interval_of_average(np.array(values), np.array(low), np.array(high))

    # Among many classes, one that is never predicted counts as zero, as in scikit-learn.
    fill = np.nan_to_num if positive is None else np.asarray
    average("precision", *(fill(a[judged]) for a in (precision, *ends(hits, called))))
    average("recall", *(a[judged] for a in (recall, *ends(hits, actual))))
    # F1 is 2J / (1 + J), where J = TP / (TP + FP + FN) is a plain share.
    overlap = ends(hits, actual + called - hits)
    average("f1", f1[judged], *((2 * end / (1 + end))[judged] for end in overlap))
    if ranked := list(rankings.values()):
        average(
            "roc_auc",
            list(areas.values()),
            *np.array([r.roc_auc_interval(worth) for r in ranked]).T,
        )
        means = np.array([ranking.average_precision for ranking in ranked])
        average("average_precision", means, *ends(means * actual[judged], actual[judged]))
        facts["roc"], facts["precision_recall"] = curves(ranked)
    per_class = [
        ClassScores(
            name=name,
            rows=actual[k],
            precision=_number(precision[k]),
            recall=_number(recall[k]),
            f1=_number(f1[k]),
            roc_auc=areas.get(k if positive is None else positive),
        )
        for k, name in enumerate(target.classes)
    ]
    return _defined(figures, intervals, **facts, confusion=confusion.tolist(), per_class=per_class)


def _defined(figures: dict[str, Any], intervals: dict[str, Any], **facts: Any) -> Scores:
    finite = {name: ends for name, ends in intervals.items() if np.isfinite(ends).all()}
    return Scores(**facts, **{name: _number(v) for name, v in figures.items()}, intervals=finite)


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
