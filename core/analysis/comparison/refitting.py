"""What is learned by fitting a model again: at other settings, on fewer rows, on fewer columns."""

import warnings
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, replace
from itertools import product
from time import monotonic
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Column
from ...errors import UserError
from ...runtime.limits import limits
from ...runtime.threads import checkpoint
from ...settings.contest import Contest
from ...tree.model import TreeModel
from ...tree.objective import Metric
from ...types import Floats, Ints
from ..importance import impurity_importance
from ..sampling import stratified_sample
from ..scores import lead_over
from .evaluation import Compared, Folds, ModelSettings, Tuning
from .models import Facts, Fitted, Learner
from .paired import score
from .rival_settings import RivalSettings
from .rivals import fit_rival, sample_weights
from .svm import EPSILON

CS = (1.0, 0.1, 10.0, 0.01, 100.0, 0.001)
KERNEL_CS = (1.0, 10.0, 0.1, 100.0)
GAMMA_TIMES = (1.0, 0.2, 5.0, 0.04)
TUNING_ROWS = {"linear_svm": 30_000, "kernel_svm": 2_000}
TUNING_CELLS = 1_000_000
CURVE_SIZES = 6
CURVE_ROWS = 200_000
CURVE_JUDGED = 50_000
PLANE_ROWS = 1_000
PLANE_STEPS = 100
LINE_STEPS = 400
MOST_LEVELS = 25
ON_THE_MARGIN = 1e-3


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


@dataclass(frozen=True, eq=False)
class Plane:
    """Two columns for classes, or one for a regression curve, and a grid over them."""

    data: Dataset
    """The rows that are fitted and drawn, with those columns alone."""
    complete_rows: int
    """The training rows that have a value in those columns, of which `data` may be a sample."""
    axes: tuple[Floats, ...]

    @staticmethod
    def of(train: Dataset, columns: tuple[int, ...], seed: int) -> "Plane":
        schema = train.schema.replace(columns=[train.schema.columns[at] for at in columns])
        narrow = replace(train, schema=schema, X=train.X.T[list(columns)].T)
        drawable = np.flatnonzero((np.abs(narrow.X) < 1e100).all(axis=1))
        data = narrow.take(stratified_sample(narrow, drawable, PLANE_ROWS, seed))
        if len(data) < 2 or np.ptp(data.y) == 0:
            raise UserError("Too few rows have values in these columns. Choose others.")
        steps = PLANE_STEPS if train.n_classes else LINE_STEPS
        axes = [_axis(column, data.X[:, at], steps) for at, column in enumerate(schema.columns)]
        return Plane(data, len(drawable), tuple(axes))

    def grid(self) -> Dataset:
        """Every combination of the axes' values, with the first axis running fastest."""
        X = np.array([values.ravel() for values in np.meshgrid(*self.axes)]).T
        return Dataset(self.data.schema, X, np.zeros(len(X)), np.arange(len(X)))


def spacing(values: Floats) -> float:
    """The usual gap between neighbouring values."""
    gaps = np.diff(np.unique(values))
    return float(np.median(gaps)) if len(gaps) else 1.0


def _axis(column: Column, values: Floats, steps: int) -> Floats:
    if not column.continuous:
        return np.arange(len(column.levels), dtype=np.float64)
    low, high = values.min(), values.max()
    # A few far outliers would squeeze all the other rows into a corner.
    inner_low, inner_high = np.quantile(values, [0.01, 0.99])
    if reach := (inner_high - inner_low) / 3:
        low, high = max(low, inner_low - reach), min(high, inner_high + reach)
    pad = max(0.04 * (high - low), spacing(values) / 2)
    return np.linspace(low - pad, high + pad, steps)


def drawable_columns(model: TreeModel, svm_weights: dict[str, float]) -> dict[str, int]:
    """Columns that fit on an axis: numbers first, by the tree's liking and then by the SVM's."""
    shares = {one.column: one.value for one in impurity_importance(model)}
    columns = model.schema.columns
    fitting = [at for at, column in enumerate(columns) if len(column.levels) <= MOST_LEVELS]

    def rank(at: int) -> tuple[bool, float, float]:
        name = columns[at].name
        return not columns[at].continuous, -shares.get(name, 0), -abs(svm_weights.get(name, 0))

    return {columns[at].name: at for at in sorted(fitting, key=rank)}


def for_few_columns(compared: Compared) -> ModelSettings:
    """A gamma is a reach across all the inputs, and on one or two would give a straight line.

    One that the user gave keeps its ratio to the usual gamma. One that was tuned on all the
    columns says nothing about these, and gives way to the usual one.
    """
    model, facts = compared.model, compared.evaluation.facts
    if not isinstance(model, RivalSettings) or not facts.usual_gamma:
        return model
    times = model.contest.gamma / facts.usual_gamma if model.contest.gamma else 1.0
    return model.replace(contest=model.contest.replace(gamma=None), gamma_times=times)


@dataclass(frozen=True, eq=False)
class Boundary:
    facts: Facts
    predicted: Floats
    """Second axis × first axis, or a curve along the only one."""
    margins: Floats | None = None
    """SVMs: 1 on a margin. With two classes, 0 on the boundary and -1 on the other margin."""
    support: Ints | None = None
    """SVMs: the plane's rows that hold the boundary in place."""
    tube: float | None = None
    """Regression SVMs: how far from the curve an error costs nothing."""

    @staticmethod
    def of(learn: Learner, plane: Plane) -> "Boundary":
        data, grid = plane.data, plane.grid()
        fitted = learn(data, np.arange(len(data)))
        found, shape = fitted.predict(grid, grid.row_ids), [len(axis) for axis in plane.axes[::-1]]
        boundary = Boundary(fitted.facts, found.predicted.reshape(shape))
        if found.margins is None:
            return boundary
        if fitted.support is not None:
            boundary = replace(boundary, support=fitted.rows[fitted.support])
        else:
            # A linear solver does not list them: they are the rows on a margin or past it.
            margins = _margins(fitted, data)
            slack = margins - 1 if data.n_classes else EPSILON - np.abs(margins)
            boundary = replace(boundary, support=np.flatnonzero(slack <= ON_THE_MARGIN))
        if not data.n_classes:
            return replace(boundary, tube=EPSILON * float(data.y.std()))
        if not all(column.continuous for column in data.schema.columns):
            return boundary  # A line between two categories stands for values that do not exist.
        sides = np.ones(len(grid)) if data.n_classes == 2 else found.predicted
        return replace(boundary, margins=_margins(fitted, replace(grid, y=sides)).reshape(shape))


def _margins(fitted: Fitted, data: Dataset) -> Floats:
    """Each row's narrowest margin over all the two-class problems that it takes part in."""
    found = fitted.predict(data, np.arange(len(data)))
    if data.n_classes > 2 and fitted.support is None and found.scores is not None:
        sides = np.where(np.arange(data.n_classes) == data.y[:, None], 1, -1)
        return (sides * found.scores).min(axis=1)
    assert found.margins is not None
    return found.margins
