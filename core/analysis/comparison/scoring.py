"""Any model's predictions, scored by the objective's table of metrics.

Cross-validated predictions are scored as on the Train page: fold by fold, with the folds' terms
added up. So rows are ranked only within their fold, and a share explained is measured against the
fold's own training mean.
"""

import numpy as np

from ...data.dataset import Dataset
from ...objective import METRICS
from ...objective.metrics import Sample
from ...objective.scores import Scores, if_finite
from ...types import Floats
from ..sampling import without_columns
from ..scores import evaluate, sample_of_predictions
from .models import Predictions


def _sample(rows: Dataset, predictions: Predictions) -> Sample:
    """The rows with their predictions, in the form that a `Metric` reads."""
    return sample_of_predictions(
        rows.schema.target,
        rows.y,
        predictions.predicted,
        predictions.scores,
        weights=rows.weights,
        baseline=predictions.baseline,
        rows=rows,
    )


def score(metric: str, rows: Dataset, predictions: Predictions) -> float:
    """One metric of the predictions for `rows`. NaN where undefined, as ROC-AUC is on one class."""
    return _figures([metric], rows, predictions)[metric]


def score_and_influence(
    metric: str, rows: Dataset, predictions: Predictions
) -> tuple[float, Floats]:
    """The `score`, and how far it moves for each unit of weight added to each row."""
    definition, sample = METRICS[metric], _sample(rows, predictions)
    with np.errstate(invalid="ignore", divide="ignore"):
        influence = definition.influence(sample)
    if predictions.part is None:
        return definition.value(sample.cells), influence
    return score(metric, rows, predictions), influence


def all_scores(rows: Dataset, predictions: Predictions) -> Scores:
    """Every metric of the predictions for `rows`, with its interval."""
    pooled = evaluate(
        rows.schema.target,
        rows.y,
        predictions.predicted,
        predictions.scores,
        weights=rows.weights,
        groups=rows.groups,
        baseline=predictions.baseline,
        rows=rows,
    ).replace(weighted=rows.case_weights is not None)
    if predictions.part is None:
        return pooled
    # An interval takes its width from the pooled rows, and moves with its figure.
    figures, intervals = _figures(list(pooled.figures), rows, predictions), {}
    for name, ends in pooled.intervals.items():
        if np.isfinite(shift := figures[name] - getattr(pooled, name)):
            moved = np.add(ends, shift)
            intervals[name] = tuple(moved.clip(0, 1) if rows.n_classes else moved)
    defined = {name: if_finite(figure) for name, figure in figures.items()}
    return pooled.replace(intervals=intervals, **defined)


def _figures(metrics: list[str], rows: Dataset, predictions: Predictions) -> dict[str, float]:
    if predictions.part is None:
        parts = [_sample(rows, predictions).cells]
    else:
        targets = without_columns(rows)
        members = [np.flatnonzero(predictions.part == one) for one in np.unique(predictions.part)]
        parts = [_sample(targets.take(at), predictions.take(at)).cells for at in members]
    with np.errstate(invalid="ignore", divide="ignore"):
        terms = {name: np.sum([METRICS[name].terms(one) for one in parts], 0) for name in metrics}
        return {name: float(METRICS[name].from_terms(terms[name])) for name in metrics}
