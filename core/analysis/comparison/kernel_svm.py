"""The kernel SVM: libsvm's while the rows are few, and Nyström's approximation beyond that."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, SVR

from ...runtime.threads import checkpoint
from ...settings.contest import Contest
from ...types import Floats, Ints
from ...wording import count
from .learner import Fitted, Problem
from .recipe import Recipe
from .svm import EPSILON, fit_linear, passes

LANDMARKS = 300
EXACT_KERNEL_WORK = 2e9
APPROXIMATE_KERNEL_CELLS = 4_500_000
CACHED_CELLS = 400_000


def kernel_is_exact(rows: int, width: int) -> bool:
    return rows**2 * (width + 30) <= EXACT_KERNEL_WORK


def kernel_rows(width: int, n_classes: int) -> int:
    """For the approximation."""
    return max(3_000, APPROXIMATE_KERNEL_CELLS // (max(LANDMARKS, width) * passes(n_classes)))


@dataclass(frozen=True, eq=False)
class Expansion:
    """libsvm's decision values as matrix products, which is several times sooner than its own."""

    svm: Any
    kernel: dict[str, Any]

    @property
    def support_(self) -> Ints:
        return self.svm.support_

    def decision_function(self, X: Floats) -> Floats:
        step = 1 + CACHED_CELLS // max(1, len(self.support_))
        return np.concatenate([self._decide(X[at : at + step]) for at in range(0, len(X), step)])

    def _decide(self, X: Floats) -> Floats:
        svm, weights = self.svm, self.svm.dual_coef_
        if not len(self.support_):  # Every row lay inside the tube.
            return np.full(len(X), svm.intercept_[0])
        near = _similarity(X, svm.support_vectors_, **self.kernel)
        if len(weights) == 1:
            return near @ weights[0] + svm.intercept_[0]
        # Each class's support vectors are adjacent, with a weight against every other class.
        ends = np.cumsum(svm.n_support_)[:-1]
        pairs = zip(np.hsplit(near, ends), np.hsplit(weights, ends), strict=True)
        pulls = np.stack([own @ against.T for own, against in pairs], axis=1)
        first, second = np.triu_indices(len(svm.n_support_), 1)
        return pulls[:, first, second - 1] + pulls[:, second, first] + svm.intercept_


def _similarity(X: Floats, others: Floats, kernel: str, **shape: Any) -> Floats:
    return pairwise_kernels(X, others, kernel, filter_params=True, **shape)


def fit_kernel(recipe: Recipe, problem: Problem) -> Fitted:
    contest, (rows, width) = recipe.contest, problem.X.shape
    kernel = _kernel(contest, problem)
    if problem.sampled or not kernel_is_exact(rows, width):
        return _fit_approximate(recipe, problem, kernel)
    steps = int(min(3e8 / rows / max(problem.n_classes - 1, 1), 500_000))
    shared = kernel | {"C": contest.C, "max_iter": steps, "cache_size": 100}
    svm = (
        SVC(decision_function_shape="ovo", **shared)
        if problem.n_classes
        else SVR(epsilon=EPSILON, **shared)
    )
    svm.fit(problem.X, problem.y, sample_weight=problem.weights)
    return Fitted(
        Expansion(svm, kernel),
        count(len(svm.support_), "support vector"),
        converged=svm.fit_status_ == 0,
        has_margins=True,
        by_pairs=True,
        width=max(len(svm.support_) // 10, problem.n_classes**2),
    )


def _kernel(contest: Contest, problem: Problem) -> dict[str, Any]:
    gamma = contest.gamma or usual_gamma(problem.X)
    # With scikit-learn's constant of 0, a polynomial has only terms of its highest degree.
    return {"kernel": contest.kernel, "gamma": gamma, "degree": contest.degree, "coef0": 1.0}


def usual_gamma(X: Any) -> float:
    """What scikit-learn calls "scale"."""
    return float(1 / (X.shape[1] * spread)) if (spread := X.var()) > 0 else 1.0


def _fit_approximate(recipe: Recipe, problem: Problem, kernel: dict[str, Any]) -> Fitted:
    landmarks = min(LANDMARKS, len(problem.y))
    mapping = Nystroem(**kernel, n_components=landmarks, random_state=recipe.seed)
    mapped = replace(problem, X=mapping.fit_transform(problem.X))
    checkpoint()
    linear = fit_linear(recipe, mapped)
    # Folding the map's matrix into the weights spares every prediction a matrix product.
    linear.estimator.coef_ = linear.estimator.coef_ @ mapping.normalization_
    similarity = partial(_similarity, others=mapping.components_, **kernel)
    note = (
        f"Uses a kernel approximation (Nyström, {landmarks} landmarks, squared loss), "
        "as the exact kernel would take too long on this many rows."
    )
    return replace(
        linear,
        estimator=make_pipeline(FunctionTransformer(similarity), linear.estimator),
        size=count(landmarks, "landmark"),
        notes=(note,),
        width=landmarks // 4,
    )
