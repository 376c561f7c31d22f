"""What is learned by fitting a model again: at other settings, or on fewer rows."""

import warnings
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, replace
from itertools import product
from time import monotonic
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...runtime.limits import limits
from ...runtime.threads import checkpoint
from ...settings.comparison import Contest
from ...tree.objective import Metric
from ...types import Ints
from ..sampling import stratified_sample
from ..scores import lead_over
from .evaluation import Folds, Tuning
from .models import Facts, Fitted, Learner
from .paired import score
from .rival_settings import RivalSettings
from .rivals import fit_rival, sample_weights

CS = (1.0, 0.1, 10.0, 0.01, 100.0, 0.001)
KERNEL_CS = (1.0, 10.0, 0.1, 100.0)
GAMMA_TIMES = (1.0, 0.2, 5.0, 0.04)
TUNING_ROWS = {"linear_svm": 30_000, "kernel_svm": 2_000}
TUNING_CELLS = 1_000_000
CURVE_SIZES = 6
CURVE_ROWS = 200_000
CURVE_JUDGED = 50_000


def _on_row_numbers(fit: Callable[[int, Ints], Any], judge: Callable[[Any, Ints], float]) -> Any:
    """An estimator for scikit-learn's model selection, whose one input is the rows' numbers."""
    from sklearn.base import BaseEstimator

    context = copy_context()  # The library's threads would not know that the job was cancelled.

    class OnRowNumbers(BaseEstimator):
        def __init__(self, candidate: int = 0) -> None:
            self.candidate = candidate

        def fit(self, X: Ints, y: None = None) -> "OnRowNumbers":
            self.fitted_ = context.copy().run(fit, self.candidate, X[:, 0])
            return self

        def score(self, X: Ints, y: None = None) -> float:
            return context.copy().run(judge, self.fitted_, X[:, 0])

    return OnRowNumbers()


class _OutOfTime(BaseException):
    """Ends a search between two fits."""


def tune(rival: RivalSettings, train: Dataset, folds: Folds, metric: Metric) -> Tuning:
    """The usual values go first and win ties, so a short budget still gives a sound model."""
    from joblib import parallel_config
    from sklearn.model_selection import GridSearchCV

    every, candidates = np.arange(len(train)), _candidates(rival)
    most = min(TUNING_ROWS[rival.kind], TUNING_CELLS // train.X.shape[1])
    rows = stratified_sample(train, every, most, rival.seed)
    data = replace(train.take(rows), weights=sample_weights(train, rows, every))
    pairs = [[np.flatnonzero(np.isin(rows, side)) for side in fold] for fold in folds.needed()]
    budget = min(rival.contest.tune_seconds, (limits().job_seconds or np.inf) / 2)
    start = monotonic()

    def fit(candidate: int, rows: Ints) -> Fitted:
        if (spent := (monotonic() - start) / budget) > 1:
            raise _OutOfTime
        checkpoint(max(spent, candidate / len(candidates)))
        return fit_rival(candidates[candidate], data, rows)

    def judge(fitted: Fitted, rows: Ints) -> float:
        weights = sample_weights(data, rows, rows)
        value = score(metric, data.y[rows], fitted.predict(data, rows), weights)
        # A fold that cannot be scored counts alike for every candidate.
        return float(np.nan_to_num(lead_over(metric, value, 0.0)))

    class WithinBudget(GridSearchCV):
        def _run_search(self, evaluate_candidates: Callable[..., Any]) -> None:
            for candidate in self.param_grid["candidate"]:
                try:
                    evaluate_candidates([{"candidate": candidate}])
                except _OutOfTime:
                    if not candidate:
                        raise UserError("No setting fitted in time. Allow more seconds.") from None
                    return

    search = WithinBudget(
        _on_row_numbers(fit, judge),
        {"candidate": range(len(candidates))},
        cv=[pair for pair in pairs if all(map(len, pair))],
        n_jobs=rival.threads,
        refit=False,
        error_score="raise",
    )
    # The library swaps the warning filters in each of its threads, and may not put them back.
    with parallel_config(backend="threading"), warnings.catch_warnings():
        search.fit(np.arange(len(data))[:, None])
    tried = len(search.cv_results_["params"])
    return Tuning(candidates[search.best_index_], tried, len(candidates), budget, len(rows))


def _candidates(rival: RivalSettings) -> list[RivalSettings]:
    """Nearest to the usual values first."""
    grid = [(C, 1.0) for C in CS]
    if rival.kind == "kernel_svm":
        steps = sorted(product(range(len(KERNEL_CS)), range(len(GAMMA_TIMES))), key=sum)
        grid = [(KERNEL_CS[c], GAMMA_TIMES[g]) for c, g in steps]
    fixed = rival.contest.replace(tune=False, tune_seconds=Contest().tune_seconds)
    return [rival.replace(contest=fixed.replace(C=C), gamma_times=times) for C, times in grid]


@dataclass(frozen=True)
class LearningCurve:
    rows: tuple[int, ...]
    """The rows that the model really learned from: it ends where it starts to take a sample."""
    scores: tuple[float, ...]
    seconds: tuple[float, ...]
    converged: bool
    judged: int
    held_out: int
    """Each point is scored on `judged` of the rows that were `held_out`."""


def learning_curve(
    learn: Learner, train: Dataset, test: Dataset, folds: Folds, metric: Metric, seed: int
) -> LearningCurve:
    """Every model gets the same growing samples. Without test rows, the last folds stand in."""
    from sklearn.model_selection import learning_curve as curve_of

    offered: Ints = np.arange(len(train))
    held: Ints = np.arange(len(test))
    judged = test
    if not len(test):
        last = list(folds.needed())[-max(1, len(folds.needed()) // 3) :]
        judged, held = train, np.concatenate([fold.held_out for fold in last])
        offered = np.setdiff1d(last[0].train, held)
    scored = stratified_sample(judged, held, CURVE_JUDGED, seed)
    weights = sample_weights(judged, scored, held)
    largest = min(len(offered), CURVE_ROWS)
    smallest = min(max(largest // 100, 10, 2 * train.n_classes), max(largest // 2, 2))
    sizes = np.unique(np.geomspace(smallest, largest, CURVE_SIZES).round().astype(int))
    fits: list[Facts] = []

    def fit(_: int, rows: Ints) -> Fitted | None:
        checkpoint(len(fits) / len(sizes))
        if fits and fits[-1].rows < fits[-1].offered:
            return None
        fitted = learn(train, np.sort(rows))
        fits.append(fitted.facts)
        return fitted

    def judge(fitted: Fitted | None, rows: Ints) -> float:
        if fitted is None or rows[0] < len(train):  # The score on training rows is not drawn.
            return np.nan
        return score(metric, judged.y[scored], fitted.predict(judged, scored), weights)

    # One more number, past the training rows', stands for the rows that are scored.
    *_, scores = curve_of(
        _on_row_numbers(fit, judge),
        np.arange(len(train) + 1)[:, None],
        None,
        train_sizes=sizes,
        cv=[(_evenly_shuffled(train, offered, seed), np.array([len(train)]))],
        error_score="raise",
    )
    return LearningCurve(
        tuple(facts.rows for facts in fits),
        tuple(scores[: len(fits), 0].tolist()),
        tuple(facts.seconds or 0.0 for facts in fits),
        all(facts.converged for facts in fits),
        len(scored),
        len(held),
    )


def _evenly_shuffled(data: Dataset, rows: Ints, seed: int) -> Ints:
    """In an order whose every beginning has each class, in about its share."""
    shuffled = np.random.default_rng(seed).permutation(rows)
    labels, place = data.y[shuffled] * bool(data.n_classes), np.empty(len(rows))
    for label in np.unique(labels):
        own = labels == label
        place[own] = np.linspace(0, 1, own.sum(), endpoint=False)
    return shuffled[np.argsort(place, kind="stable")]
