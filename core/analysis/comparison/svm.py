"""Support vector machines: linear, by Newton's method, and with a kernel.

With a squared loss, the linear SVM minimises what scikit-learn's `LinearSVC` and `LinearSVR` do:

    |w|² / 2 + C Σ weight × (distance of x·w from the row's free range)²

The free range is beyond the margin for a class, and the tube for a number. Only rows outside it
enter the gradient and the Hessian, so a step is one pass over the rows, and a few steps suffice
(Keerthi and DeCoste, 2005). Every other solver is a library's, and cannot be interrupted, so its
rows and iterations are limited by its estimated cost. No limit depends on the clock.
"""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...runtime.limits import is_public
from ...runtime.threads import checkpoint, parallel_map
from ...settings.comparison import ComparisonSettings
from ...types import Floats
from .models import FitInfo
from .preprocessing import in_chunks

EPSILON = 0.1
"""Regression errors within this many standard deviations of the target cost nothing."""
NEWTON_WIDTH = 400
"""A step costs the square of the inputs, so beyond this liblinear's conjugate gradients win."""
NEWTON_STEPS = 100
WARM_ROWS = 50_000
WARM_STRIDE = 13
LANDMARKS = 300
EXACT_KERNEL_WORK = 2e9
APPROXIMATE_KERNEL_CELLS = 4_500_000
CACHED_CELLS = 400_000


@dataclass(frozen=True, eq=False)
class Problem:
    """The preprocessed inputs, target and weights that a solver is given."""

    X: Floats
    y: Floats
    weights: Floats | None
    n_classes: int
    seed: int = 0
    sampled: bool = False
    n_numbers: int = 0
    """How many inputs come before the categories'."""
    criterion: str = "squared_error"
    """The objective's, by which a model of numbers chooses its loss."""

    @property
    def n_subproblems(self) -> int:
        return n_subproblems(self.n_classes)


@dataclass(frozen=True, eq=False)
class Solution:
    decide: Any
    """From inputs to numbers, decision values, or a column for each class that was seen."""
    info: FitInfo
    coefficients: Floats | None = None
    support: Any = None
    """An exact kernel SVM's support vectors. It gives a column for each pair of classes."""
    width: int = 1
    """The memory that scoring one row takes, counted in inputs. It sets the size of a batch."""


def n_subproblems(n_classes: int) -> int:
    """How many one-against-the-rest problems a solver works through."""
    return n_classes if n_classes > 2 else 1


def fit_quietly(estimator: Any, problem: Problem) -> Any:
    """Callers read from the estimator whether it converged, and report that themselves."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(problem.X, problem.y, sample_weight=problem.weights)


def linear_rows(width: int, n_classes: int) -> int:
    """The most rows of `width` inputs on which a linear SVM is fitted."""
    cells = 10_000_000 if is_public() else 80_000_000
    return max(1_000, int(cells / (width * max(1, width / 50) ** 0.5 * n_subproblems(n_classes))))


def fit_linear(options: ComparisonSettings, problem: Problem) -> Solution:
    """Fit a linear SVM, by Newton's method where that applies and otherwise by liblinear."""
    newton = options.loss == "squared_hinge" and problem.X.shape[1] <= NEWTON_WIDTH
    table, converged = (_by_newton if newton else _by_liblinear)(options, problem)
    info = FitInfo({"weight": table[:, :-1].size}, converged=converged)
    return Solution(partial(_weighted_sum, table), info, table)


def _weighted_sum(table: Floats, X: Floats) -> Floats:
    """The table has a row for each problem: its coefficients, then its intercept."""
    sums = X @ table[:, :-1].T + table[:, -1]
    return sums[:, 0] if len(table) == 1 else sums


def _by_newton(options: ComparisonSettings, problem: Problem) -> tuple[Floats, bool]:
    y, classes = problem.y, np.unique(problem.y) if problem.n_classes else [None]
    weights = np.ones(len(y)) if problem.weights is None else problem.weights

    def solve(own: float | None) -> tuple[Floats, bool]:
        if own is None:
            low, high = y - EPSILON, y + EPSILON
        else:
            low, high = np.where(y == own, 1.0, -np.inf), np.where(y == own, np.inf, -1.0)
        return _SquaredLoss(problem.X, low, high, options.C * weights, options.intercept).solve()

    solved = parallel_map(solve, classes[1:] if len(classes) == 2 else classes)
    return np.array([w for w, _ in solved]), all(converged for _, converged in solved)


@dataclass(frozen=True, eq=False)
class _SquaredLoss:
    """The objective above. The last weight is the intercept, penalised as liblinear's is."""

    X: Floats
    low: Floats
    high: Floats
    cost: Floats
    intercept: bool

    def solve(self) -> tuple[Floats, bool]:
        w = np.zeros(self.X.shape[1] + 1)
        if len(self.X) > WARM_ROWS:  # The answer on a few rows leaves few steps to take on all.
            X, low, high, cost = (
                a[::WARM_STRIDE] for a in (self.X, self.low, self.high, self.cost)
            )
            w, _ = _SquaredLoss(X.copy(), low, high, cost * WARM_STRIDE, self.intercept).solve()
        value, gradient, hessian = self._at(w)
        for _ in range(NEWTON_STEPS):
            # Unscaled inputs can differ by so much that the identity is lost in rounding.
            scale = hessian.diagonal() ** -0.5
            equilibrated = hessian * np.outer(scale, scale) + 1e-13 * np.eye(len(w))
            step = -scale * np.linalg.solve(equilibrated, scale * gradient)
            expected_decrease = -gradient @ step
            if expected_decrease <= 1e-9 * value:
                return w + step, True
            reached = self._at(w + step)
            if reached[0] > value - 0.01 * expected_decrease:
                step *= self._line_search(w, step)
                reached = self._at(w + step)
            w, (value, gradient, hessian) = w + step, reached
        return w, False

    def _at(self, w: Floats) -> tuple[float, Floats, Floats]:
        """The objective, its gradient and its Hessian."""

        def moments(part: slice) -> Floats:
            excess = self._excess(self._values(w, part), part)
            outside = np.flatnonzero(excess)
            root = np.sqrt(self.cost[part][outside])
            rows = np.empty((len(outside), len(w) + 1))
            rows[:, :-2] = self.X[part].take(outside, axis=0)
            rows[:, -2], rows[:, -1] = self.intercept, excess[outside]
            rows *= root[:, None]
            return rows.T @ rows

        # Each chunk gives a width × width matrix, so wide rows must not make the chunks short.
        total: Any = sum(in_chunks(moments, len(self.X), min(len(w), 64)))
        hessian = np.eye(len(w)) + 2 * total[:-1, :-1]
        return float(w @ w / 2 + total[-1, -1]), w + 2 * total[-1, :-1], hessian

    def _line_search(self, w: Floats, step: Floats) -> float:
        """The line search, for a full step that overshot: where the objective stops falling."""
        from scipy.optimize import brentq

        every = slice(None)
        start, change = self._values(w, every), self._values(step, every)

        def slope(length: float) -> float:
            checkpoint()
            excess = self._excess(start + length * change, every)
            return float((w + length * step) @ step + 2 * (self.cost * excess) @ change)

        return brentq(slope, 0, 1, xtol=1e-14, rtol=1e-6) if slope(0) < 0 < slope(1) else 1.0

    def _values(self, w: Floats, part: slice) -> Floats:
        return self.X[part] @ w[:-1].astype(self.X.dtype) + w[-1]

    def _excess(self, values: Floats, part: slice) -> Floats:
        return values - values.clip(self.low[part], self.high[part])


def _by_liblinear(options: ComparisonSettings, problem: Problem) -> tuple[Floats, bool]:
    from sklearn.svm import LinearSVC, LinearSVR

    work, dual = problem.X.size * problem.n_subproblems, options.loss == "hinge"
    # The hinge loss has only a dual solver, whose steps are many and cheap.
    steps = np.clip(1e9 / work, 20, 100_000) if dual else np.clip(5e8 / work, 20, 1_000)
    shared = {
        "C": options.C,
        "dual": dual,
        "fit_intercept": options.intercept,
        "max_iter": int(steps),
        "random_state": problem.seed,
    }
    if problem.n_classes:
        svm = LinearSVC(loss=options.loss, **shared)
    else:
        loss = "epsilon_insensitive" if dual else "squared_epsilon_insensitive"
        svm = LinearSVR(loss=loss, epsilon=EPSILON, **shared)
    table = np.atleast_2d(fit_quietly(svm, problem).coef_)
    intercepts = np.broadcast_to(svm.intercept_, len(table))
    return np.column_stack([table, intercepts]), bool(svm.n_iter_ < svm.max_iter)


def kernel_rows(rows: int, width: int, n_classes: int) -> int:
    """The most rows of `width` inputs on which a kernel SVM is fitted, given so many `rows`."""
    if _is_exact(rows, width):
        return rows
    return max(
        3_000, APPROXIMATE_KERNEL_CELLS // (max(LANDMARKS, width) * n_subproblems(n_classes))
    )


def _is_exact(rows: int, width: int) -> bool:
    return rows**2 * (width + 30) <= EXACT_KERNEL_WORK


def fit_kernel(
    options: ComparisonSettings, problem: Problem, gamma_factor: float = 1.0
) -> Solution:
    """Fit a kernel SVM. Unless gamma is set, it is `gamma_factor` times scikit-learn's "scale".

    A large problem gets Nyström's approximation.
    """
    default = float(1 / (problem.X.shape[1] * spread)) if (spread := problem.X.var()) > 0 else 1.0
    gamma = options.gamma or gamma_factor * default
    # With scikit-learn's constant of 0, a polynomial has only terms of its highest degree.
    kernel = {"kernel": options.kernel, "gamma": gamma, "degree": options.degree, "coef0": 1.0}
    exact = not problem.sampled and _is_exact(*problem.X.shape)
    solution = (_by_libsvm if exact else _by_nystroem)(options, problem, kernel)
    return replace(solution, info=replace(solution.info, gamma=gamma, default_gamma=default))


def _by_libsvm(options: ComparisonSettings, problem: Problem, kernel: dict[str, Any]) -> Solution:
    from sklearn.svm import SVC, SVR

    steps = int(min(3e8 / len(problem.y) / max(problem.n_classes - 1, 1), 500_000))
    shared = kernel | {"C": options.C, "max_iter": steps, "cache_size": 100}
    svm = SVC(**shared) if problem.n_classes else SVR(epsilon=EPSILON, **shared)
    vectors = len(fit_quietly(svm, problem).support_)
    step = 1 + CACHED_CELLS // max(1, vectors)

    def decide(X: Floats) -> Floats:
        parts = (X[at : at + step] for at in range(0, len(X), step))
        return np.concatenate([_decision_values(svm, kernel, part) for part in parts])

    info = FitInfo({"support vector": vectors}, converged=bool(svm.fit_status_ == 0))
    width = max(vectors // 10, problem.n_classes**2)
    return Solution(decide, info, support=svm.support_, width=width)


def _decision_values(svm: Any, kernel: dict[str, Any], X: Floats) -> Floats:
    """libsvm's decision values as matrix products, which is several times faster than libsvm."""
    weights = svm.dual_coef_
    if not len(svm.support_):  # Every row lay inside the tube.
        return np.full(len(X), svm.intercept_[0])
    similarity = _kernel_matrix(X, svm.support_vectors_, **kernel)
    if len(weights) == 1:
        return similarity @ weights[0] + svm.intercept_[0]
    # Each class's support vectors are adjacent, with a weight against every other class.
    ends = np.cumsum(svm.n_support_)[:-1]
    pairs = zip(np.hsplit(similarity, ends), np.hsplit(weights, ends), strict=True)
    sums = np.stack([own @ against.T for own, against in pairs], axis=1)
    first, second = np.triu_indices(len(svm.n_support_), 1)
    return sums[:, first, second - 1] + sums[:, second, first] + svm.intercept_


def _by_nystroem(options: ComparisonSettings, problem: Problem, kernel: dict[str, Any]) -> Solution:
    from sklearn.kernel_approximation import Nystroem

    landmarks = min(LANDMARKS, len(problem.y))
    mapping = Nystroem(**kernel, n_components=landmarks, random_state=problem.seed)
    mapped = replace(problem, X=mapping.fit_transform(problem.X))
    table, converged = _by_newton(ComparisonSettings(C=options.C), mapped)
    # Folding the map's matrix into the weights spares every prediction a matrix product.
    table[:, :-1] = table[:, :-1] @ mapping.normalization_

    def decide(X: Floats) -> Floats:
        return _weighted_sum(table, _kernel_matrix(X, mapping.components_, **kernel))

    info = FitInfo({"landmark": landmarks}, converged=converged)
    return Solution(decide, info, width=landmarks // 4)


def _kernel_matrix(X: Floats, others: Floats, kernel: str, **shape: Any) -> Floats:
    from sklearn.metrics import pairwise_kernels

    return pairwise_kernels(X, others, kernel, filter_params=True, **shape)
