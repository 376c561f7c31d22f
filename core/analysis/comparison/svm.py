"""Linear SVMs from scikit-learn and Snap ML, each bounded in the work of one call.

A call into a solver cannot be interrupted, so its rows and its iterations are limited by its
estimated cost. No limit depends on the clock: the same table gives the same model anywhere.
"""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC, LinearSVR

from ...errors import UserError
from ...runtime.limits import is_public
from ...runtime.threads import CORES, parallel_map
from ...wording import count
from .learner import Fitted, Problem
from .recipe import Recipe
from .snap import load_snapml

# Convergence is read from the fitted model, because catching warnings is not thread-safe.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.svm")

EPSILON = 0.1
"""Regression errors within this many standard deviations of the target cost nothing."""
PART_CELLS = 4_000_000
WIDEST_IN_PARTS = 100


def passes(n_classes: int) -> int:
    """How many one-against-the-rest problems a linear solver works through."""
    return n_classes if n_classes > 2 else 1


def linear_rows(width: int, n_classes: int) -> int:
    cells = 10_000_000 if is_public() else 80_000_000
    # Wide tables need more steps of conjugate gradients, as well as longer ones.
    return max(1_000, int(cells / (width * max(1, width / 50) ** 0.5 * passes(n_classes))))


def fit_linear(recipe: Recipe, problem: Problem) -> Fitted:
    # Averaging is sound only where each part has far more rows than inputs.
    divisible = recipe.contest.loss == "squared_hinge" and problem.X.shape[1] <= WIDEST_IN_PARTS
    parts = -(-problem.X.size // PART_CELLS) if divisible else 1
    solved = _solve_in_parts(recipe, problem, parts) if parts > 1 else [_solve(recipe, problem)]
    svm = solved[0]
    notes: tuple[str, ...] = ()
    if parts > 1:
        svm.coef_ = np.mean([part.coef_ for part in solved], axis=0)
        svm.intercept_ = np.mean([part.intercept_ for part in solved], axis=0)
        notes = (f"Its rows were solved in {parts} parts, and the parts' weights averaged.",)
    converged = all(part.n_iter_ < part.max_iter for part in solved)
    return Fitted(svm, count(svm.coef_.size, "weight"), converged, notes, has_margins=True)


def _solve_in_parts(recipe: Recipe, problem: Problem, parts: int) -> list[Any]:
    """liblinear uses one core and cannot be stopped, so a very large problem is dealt out.

    Each part holds all the rows of rare classes and its share of the others, weighted up to
    stand for the whole. The average of the solutions is within a hair of the whole's solution.
    """
    rows = len(problem.y)
    labels = problem.y.astype(np.intp) if problem.n_classes else np.zeros(rows, np.intp)
    rare = (np.bincount(labels) < rows / parts / 10 / max(problem.n_classes - 1, 1))[labels]
    dealt = np.random.default_rng(recipe.seed).integers(parts, size=rows, dtype=np.int16)
    weights = np.where(rare, 1.0, parts) * (1.0 if problem.weights is None else problem.weights)

    def solve(part: int) -> Any:
        own = np.flatnonzero(rare | (dealt == part))
        X = problem.X.take(own, axis=0)
        return _solve(recipe, Problem(X, problem.y[own], weights[own], problem.n_classes))

    return parallel_map(solve, range(parts))


def _solve(recipe: Recipe, problem: Problem) -> Any:
    contest, work = recipe.contest, problem.X.size * passes(problem.n_classes)
    dual = contest.loss == "hinge"
    # The hinge loss has only a dual solver, whose steps are many and cheap.
    steps = np.clip(1e9 / work, 20, 100_000) if dual else np.clip(5e8 / work, 20, 1_000)
    shared = {
        "C": contest.C,
        "dual": dual,
        "fit_intercept": contest.intercept,
        "max_iter": int(steps),
        "random_state": recipe.seed,
    }
    if problem.n_classes:
        # liblinear multiplies the primal tolerance by the rarer class's share, which on
        # imbalanced rows buys digits that change no prediction. This undoes that.
        counts = np.bincount(problem.y.astype(np.intp))
        tolerance = 1e-4 if dual else max(1e-4, 2e-5 * len(problem.y) / counts[counts > 0].min())
        svm = LinearSVC(loss=contest.loss, tol=min(tolerance, 1e-2), **shared)
    else:
        loss = "epsilon_insensitive" if dual else "squared_epsilon_insensitive"
        svm = LinearSVR(loss=loss, epsilon=EPSILON, **shared)
    return svm.fit(problem.X, problem.y, sample_weight=problem.weights)


def fit_snap_svm(recipe: Recipe, problem: Problem) -> Fitted:
    contest = recipe.contest
    if contest.C > 10_000:
        raise UserError("Snap ML's SVM is unreliable with a C above 10,000. Lower it.")
    svm = load_snapml().SupportVectorMachine(
        loss=contest.loss,
        regularizer=1 / contest.C,
        fit_intercept=contest.intercept,
        class_weight="balanced" if contest.balanced else None,
        max_iter=int(np.clip(2e8 / problem.X.size / passes(problem.n_classes), 100, 10_000)),
        n_jobs=min(CORES, 2),
        random_state=recipe.seed,
    )
    svm.fit(problem.X, problem.y)
    converged = bool(np.max(svm.n_iter_) < svm.max_iter)
    size = count(np.size(svm.coef_), "weight")
    return Fitted(svm, size, converged, has_margins=True)
