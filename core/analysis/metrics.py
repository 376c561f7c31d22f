"""Computing `Scores` and their intervals, from any model's predictions or from a tree's tally."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.schema import Target
from ..tree.model import TreeModel
from ..types import Floats, Ints
from .intervals import Design, Interval, Share, margin
from .roc import Ranking, curves
from .scores import ClassScores, Scores, if_finite
from .tally import Tally

Estimate = tuple[float, Interval]


def evaluate(
    target: Target,
    y: Floats,
    predicted: Floats,
    scores: Floats | None = None,
    *,
    weights: Floats | None = None,
    groups: Ints | None = None,
) -> Scores:
    """Score any model's predictions, which are encoded like `y`.

    `scores` ranks the rows, and need not be probabilities. It is rows × classes or, as
    scikit-learn gives it for two classes, one value a row that rises with the second class.
    """
    design, weighted = Design.of(len(y), weights, groups), weights is not None
    if not target.classes:
        return _numbers_by_row(design, y, predicted, weighted)
    if scores is not None and scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return _classes(target, design, y, predicted, scores, np.arange(len(y)), weighted)


def evaluate_tally(model: TreeModel, tally: Tally) -> Scores:
    """Score a tree from its leaves."""
    tree, data = model.tree, tally.dataset
    leaves, width = tree.leaves, data.n_classes
    if not width and tally.is_plain:
        return _numbers_by_leaf(tally.sums[leaves], model.outcomes[leaves])
    if not width:
        predicted = model.outcomes[tally.reached()]
        return evaluate(
            model.schema.target, data.y, predicted, weights=data.weights, groups=data.groups
        )
    if tally.is_plain:
        design = Design.counted(tally.sums[leaves].ravel())
    else:
        cells = tree.leaf_position[tally.reached()] * width + data.y.astype(np.int64)
        design = Design.of(len(data), data.weights, data.groups).pooled(cells, len(leaves) * width)
    nodes, y = np.repeat(leaves, width), np.tile(np.arange(width), len(leaves))
    called, weighted = model.outcomes[nodes], data.weights is not None
    return _classes(model.schema.target, design, y, called, tree.value, nodes, weighted)


def evaluate_baseline(model: TreeModel, tally: Tally) -> Scores:
    """Score always answering with the training rows' commonest class, or their mean."""
    root = model.tree.collapse(np.arange(len(model.tree)) == 0)
    root = replace(root, value=root.rates)
    whole = replace(tally, tree=root, rows=tally.rows[:1], sums=tally.sums[:1])
    stand_ins = np.zeros(len(model.tree if tally.stand_ins is None else tally.stand_ins), np.int64)
    return evaluate_tally(TreeModel(model.schema, root), replace(whole, stand_ins=stand_ins))


def _numbers_by_row(design: Design, y: Floats, predicted: Floats, weighted: bool) -> Scores:
    if not len(y):
        return Scores(rows=0)
    share = design.weight / design.weight.sum()
    size, spread = np.abs(y - predicted), (y - y[0] - share @ (y - y[0])) ** 2
    mae, mse, variance = share @ size, share @ size**2, share @ spread
    with np.errstate(invalid="ignore", divide="ignore"):
        influences = size / mae - 1, size**2 / mse - 1, size**2 / mse - spread / variance
        variances = [design.variance(one / design.weight.sum()) for one in influences]
    return _numbers(len(y), design.units(), mae, mse, variance, variances, weighted)


def _numbers_by_leaf(sums: Floats, means: Floats) -> Scores:
    """The same from a tally's sums. A row lies `error + shift` from the mean of all."""
    if not (rows := sums[:, 0].sum()):
        return Scores(rows=0)
    share, first, size, second, third, fourth = (sums / rows).T
    shift = means - means[0]
    shift -= share @ shift + first.sum()
    mae, mse = size.sum(), second.sum()
    variance = mse + 2 * shift @ first + shift**2 @ share
    variance = variance if variance > 1e-12 * mse else 0.0
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b, c = 1 / mse - 1 / np.float64(variance), -2 * shift / variance, -(shift**2) / variance
        ratio = a**2 * fourth + 2 * a * b * third + (b**2 + 2 * a * c) * second
        ratio += 2 * b * c * first + c**2 * share
        variances = np.array([mse / mae**2 - 1, fourth.sum() / mse**2 - 1, ratio.sum()]) / rows
    return _numbers(round(rows), rows, mae, mse, variance, variances, False)


def _numbers(
    rows: int, units: float, mae: float, mse: float, variance: float, variances: Any, weighted: bool
) -> Scores:
    """`variances` are those of the logarithms of the MAE, the MSE and the share unexplained."""
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.exp(np.outer(margin(np.nan_to_num(variances), units), [-1, 1]))
        figures = {"mae": (mae, mae * reach[0]), "rmse": (mse**0.5, (mse * reach[1]) ** 0.5)}
        if variance > 0:
            figures["r2"] = (1 - mse / variance, 1 - mse / variance * reach[2, ::-1])
    return _defined(figures, rows=rows, weighted=weighted)


def _classes(
    target: Target,
    design: Design,
    y: Any,
    predicted: Floats,
    scores: Floats | None,
    scored_as: Ints,
    weighted: bool,
) -> Scores:
    """`y` and `predicted` are those of the design's cells, and `scored_as` their rows of scores."""
    width, positive = len(target.classes), target.positive
    table = design.pooled((y * width + predicted).astype(np.int64), width**2)
    confusion = table.rows.reshape(width, width).round().astype(np.int64)
    facts = {"rows": int(confusion.sum()), "weighted": weighted, "confusion": confusion.tolist()}
    facts |= {"classes": target.classes, "positive": positive}
    if not facts["rows"]:
        return Scores(**facts)
    actual, called = np.divmod(np.arange(width**2), width)
    right, present = actual == called, np.flatnonzero(confusion.sum(axis=1)).tolist()
    recall = [table.share(right, actual == k) for k in range(width)]
    precision = [table.share(right, called == k) for k in range(width)]
    overlap = [table.share(right, (actual == k) | (called == k)) for k in range(width)]
    judged = present if positive is None else [positive]
    figures = {
        "accuracy": _average(table, [table.share(right, actual >= 0)]),
        "balanced_accuracy": _average(table, [recall[k] for k in present]),
        "precision": _average(table, [precision[k] for k in judged]),
        "recall": _average(table, [recall[k] for k in judged]),
        "f1": _average(table, [overlap[k] for k in judged], as_f1=True),
    }
    areas: dict[int, Share] = {}
    if scores is not None and len(present) > 1:
        ranked = {k: Ranking.of(y == k, scores[scored_as, k], design.weight) for k in judged}
        areas, rankings = {k: one.roc_auc(design) for k, one in ranked.items()}, [*ranked.values()]
        figures["roc_auc"] = _average(design, list(areas.values()))
        if all(np.ptp(scores[scored_as, k]) == 0 for k in judged):
            figures["roc_auc"] = 0.5, (0.5, 0.5)
        figures["average_precision"] = _average(
            design, [one.average_precision(design) for one in rankings]
        )
        facts["ks"] = float(np.mean([one.ks for one in rankings]))
        facts["roc"], facts["precision_recall"] = curves(rankings)
    per_class = [
        ClassScores(
            name=name,
            rows=confusion[k].sum(),
            share=table.weight @ (actual == k) / table.weight.sum(),
            precision=if_finite(precision[k].value),
            recall=if_finite(recall[k].value),
            f1=if_finite(_f1(overlap[k].value)),
            roc_auc=one.value if (one := areas.get(k if positive is None else positive)) else None,
        )
        for k, name in enumerate(target.classes)
    ]
    return _defined(figures, **facts, per_class=per_class)


def _average(design: Design, shares: Sequence[Share], as_f1: bool = False) -> Estimate:
    """The classes' own intervals combined (MOVER), and widened as far as they move together.

    Among several classes, one that is never predicted counts as zero, as in scikit-learn.
    """
    found = np.array([(one.value, *design.interval(one)) for one in shares])
    slopes = 2 / (1 + found[:, 0]) ** 2 if as_f1 else np.ones(len(shares))
    found = _f1(found) if as_f1 else found
    if len(shares) == 1:
        return found[0, 0], (found[0, 1], found[0, 2])
    influences = [s * one.influence for s, one in zip(np.nan_to_num(slopes), shares, strict=True)]
    apart = sum(map(design.variance, influences))
    together = math.sqrt(design.variance(np.sum(influences, axis=0)) / apart) if apart else 1.0
    values, low, high = np.nan_to_num(found).T
    below, above = (together * math.hypot(*gap) / len(gap) for gap in (values - low, high - values))
    return values.mean(), (max(0.0, values.mean() - below), min(1.0, values.mean() + above))


def _f1(overlap: Any) -> Any:
    """F1 from `TP / (TP + FP + FN)`, which is a plain share."""
    return 2 * overlap / (1 + overlap)


def _defined(figures: dict[str, Any], **facts: Any) -> Scores:
    finite = {name: tuple(ends) for name, (_, ends) in figures.items() if np.isfinite(ends).all()}
    values = {name: if_finite(value) for name, (value, _) in figures.items()}
    return Scores(**facts, **values, intervals=finite)
