"""How each rival is fitted on rows that are ready for it. The SVMs have a module of their own."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from ...errors import UserError
from ...runtime.threads import CORES, available_threads, checkpoint, one_openmp_thread
from ...settings.comparison import Rival
from ...types import Floats
from .models import FitInfo
from .rival_settings import RivalSettings
from .svm import NEWTON_WIDTH, Problem, Solution, fit_kernel, fit_linear, fit_quietly

FOREST_TREES = 100
FOREST_BATCH = 10
FOREST_TREE_WORK = 60_000
"""The rows that one tree of the forest draws, times the inputs that it tries at a split."""
FOREST_TREE_VALUES = 50_000
"""The leaves of one tree times the classes, which is what a forest's memory grows with."""
BOOSTED_TREES = 600
BOOSTING_BINS = 255
FOREST_LEAF_EVENTS = 10
BOOSTING_LEAF_EVENTS = 20
"""For counts, a leaf is large enough to expect so many rows with an event."""
EARLY_STOPPING_EVENTS = 50


def load(kind: Rival) -> None:
    """Import what a solver calls. That is slow, so it is put off, but it is no part of a fit."""
    for name in ("sklearn.ensemble", "sklearn.kernel_approximation"):
        import_module(name)
    if kind.startswith("snap"):
        _snapml()


def _linear_model(rival: RivalSettings, problem: Problem) -> Solution:
    """With scikit-learn's usual light penalty, without which one-hot inputs have no one answer."""
    from sklearn.linear_model import LogisticRegression, Ridge

    if problem.criterion == "poisson":
        return _poisson_regression(problem)
    if not problem.n_classes:
        model = fit_quietly(Ridge(), problem)
        return Solution(model.predict, FitInfo({"weight": model.coef_.size}))
    steps = int(np.clip(5e9 / problem.X.size / problem.n_subproblems, 100, 1_000))
    with one_openmp_thread():
        model = fit_quietly(LogisticRegression(max_iter=steps), problem)
    info = FitInfo({"weight": model.coef_.size}, converged=bool(model.n_iter_.max() < steps))
    scores = model.predict_proba if len(model.classes_) > 2 else model.decision_function
    return Solution(scores, info)


def _poisson_regression(problem: Problem) -> Solution:
    """Its penalty is that of a logistic regression with C = 1."""
    from sklearn.linear_model import PoissonRegressor

    rows, width = problem.X.shape
    solver = "newton-cholesky" if width <= NEWTON_WIDTH else "lbfgs"
    model = PoissonRegressor(alpha=1 / rows, solver=solver, tol=1e-6, max_iter=300)
    with one_openmp_thread():
        fit_quietly(model, problem)
    info = FitInfo({"weight": width}, converged=bool(model.n_iter_ < model.max_iter))
    return Solution(model.predict, info)


def _rows_for_events(problem: Problem, events: int) -> int:
    """The rows that hold so many with a count above zero, up to a twentieth of them all."""
    rows = len(problem.y)
    return max(1, min(events * rows // int(np.count_nonzero(problem.y)), rows // 20))


def _forest(rival: RivalSettings, problem: Problem) -> Solution:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    (rows, width), classes = problem.X.shape, problem.n_classes
    # Breiman's choices, except that a third of a few inputs is too few for regression.
    max_features = int(width**0.5 if classes else min(width, np.clip(width / 3, 10, 30)))
    bootstrap_rows = min(
        rows, int(np.clip(FOREST_TREE_WORK / max_features / max(1, classes / 15), 2_000, 15_000))
    )
    leaves = FOREST_TREE_VALUES // max(classes, 1)
    forest = (RandomForestClassifier if classes else RandomForestRegressor)(
        max_features=max_features,
        max_samples=bootstrap_rows,
        max_leaf_nodes=leaves if leaves < bootstrap_rows / 2 else None,
        n_jobs=available_threads() if bootstrap_rows > 2_000 else 1,
        random_state=rival.seed,
        warm_start=True,
    )
    min_leaf_rows = None
    if problem.criterion == "poisson":
        min_leaf_rows = _rows_for_events(problem, FOREST_LEAF_EVENTS)
        forest.set_params(criterion="poisson", min_samples_leaf=min_leaf_rows)
    X = np.asfortranarray(problem.X, dtype=np.float32)
    for trees in range(FOREST_BATCH, FOREST_TREES + 1, FOREST_BATCH):
        checkpoint()
        # The library swaps the warning filters in each of its threads, and may not put them back.
        with warnings.catch_warnings():
            forest.set_params(n_estimators=trees).fit(X, problem.y, sample_weight=problem.weights)

    def decide(X: Floats) -> Floats:
        """Tree by tree, as the forest's own way is not safe on several threads at once."""
        single = X.astype(np.float32)
        votes: Any = sum(_output(tree)(single, check_input=False) for tree in forest.estimators_)
        return votes / FOREST_TREES

    size = {"tree": FOREST_TREES, "leaf": int(sum(t.get_n_leaves() for t in forest.estimators_))}
    info = FitInfo(
        size,
        bootstrap_rows=bootstrap_rows if bootstrap_rows < rows else None,
        max_leaves=forest.max_leaf_nodes,
        min_leaf_rows=min_leaf_rows,
    )
    return Solution(decide, info)


def _boosting(rival: RivalSettings, problem: Problem) -> Solution:
    """Many classes, which need a tree each in every round, get fewer and longer steps."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    rows, width = problem.X.shape
    rounds = int(np.clip(BOOSTED_TREES / problem.n_subproblems / max(1, width / 200), 5, 100))
    model = (
        HistGradientBoostingClassifier if problem.n_classes else HistGradientBoostingRegressor
    )(
        max_iter=rounds,
        learning_rate=min(0.3, 10 / rounds),
        max_leaf_nodes=int(np.clip(rows // 200, 6, 31)),
        min_samples_leaf=int(np.clip(rows // 20, 1, 20)),
        l2_regularization=1.0,
        categorical_features=np.arange(width) >= problem.n_numbers,
        early_stopping=False,
        random_state=rival.seed,
    )
    if problem.criterion == "poisson":
        # Events, not rows, limit what can be learned, and a hundred rounds overfit rare ones.
        model.set_params(
            loss="poisson",
            max_leaf_nodes=int(np.clip(np.count_nonzero(problem.y) // 200, 6, 31)),
            min_samples_leaf=_rows_for_events(problem, BOOSTING_LEAF_EVENTS),
            early_stopping=bool(np.count_nonzero(problem.y) >= EARLY_STOPPING_EVENTS),
            validation_fraction=0.2,
        )
    # These are the library's own bins. With row weights it takes ten times the fit to find them.
    percents = np.linspace(0, 100, BOOSTING_BINS + 1)[1:-1]
    edges = {
        at: np.percentile(values, percents, method="averaged_inverted_cdf")
        for at, values in enumerate(problem.X.T[: problem.n_numbers])
        if len(np.unique(values)) > BOOSTING_BINS
    }

    def binned(X: Floats) -> Floats:
        X = X.copy()
        for at, cuts in edges.items():
            X[:, at] = np.searchsorted(cuts, X[:, at])
        return X

    with one_openmp_thread():
        fit_quietly(model, replace(problem, X=binned(problem.X)))

    def decide(X: Floats) -> Floats:
        with one_openmp_thread():
            return _output(model)(binned(X))

    return Solution(decide, FitInfo({"tree": model.n_iter_ * model.n_trees_per_iteration_}))


def _sklearn_tree(rival: RivalSettings, problem: Problem) -> Solution:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    growth = rival.growth
    shape = growth.model_dump(include={"max_depth", "min_samples_split", "max_leaf_nodes"})
    shape |= {"min_samples_leaf": growth.leaf_size(len(problem.y)), "random_state": rival.seed}
    if problem.n_classes:
        criterion = "gini" if growth.criterion == "gini" else "entropy"
        tree = DecisionTreeClassifier(criterion=criterion, **shape)
    else:
        tree = DecisionTreeRegressor(criterion=problem.criterion, **shape)
    return Solution(
        _output(fit_quietly(tree, problem)), FitInfo({"leaf": int(tree.get_n_leaves())})
    )


def _snap_tree(rival: RivalSettings, problem: Problem) -> Solution:
    snapml = _snapml()
    tree = (snapml.DecisionTreeClassifier if problem.n_classes else snapml.DecisionTreeRegressor)(
        max_depth=rival.growth.max_depth,
        min_samples_leaf=rival.growth.leaf_size(len(problem.y)),
        random_state=rival.seed,
        n_jobs=min(CORES, 2),
    )
    fit_quietly(tree, problem)
    return Solution(_output(tree), FitInfo({}))


def _snap_svm(rival: RivalSettings, problem: Problem) -> Solution:
    options = rival.options
    if options.C > 10_000:
        raise UserError("Snap ML's SVM is unreliable with a C above 10,000. Lower it.")
    svm = _snapml().SupportVectorMachine(
        loss=options.loss,
        regularizer=1 / options.C,
        fit_intercept=options.intercept,
        class_weight="balanced" if options.balanced else None,
        max_iter=int(np.clip(2e8 / problem.X.size / problem.n_subproblems, 100, 10_000)),
        n_jobs=min(CORES, 2),
        random_state=rival.seed,
    )
    svm.fit(problem.X, problem.y)
    converged = bool(np.max(svm.n_iter_) < svm.max_iter)
    return Solution(
        svm.decision_function, FitInfo({"weight": np.size(svm.coef_)}, converged=converged)
    )


def _snapml() -> Any:
    """Loaded on a thread of its own, as it makes that thread round tiny floats to zero."""
    with ThreadPoolExecutor(1) as aside:
        return aside.submit(import_module, "snapml").result()


def _output(estimator: Any) -> Any:
    return getattr(estimator, "predict_proba", estimator.predict)


SOLVERS: dict[Rival, Callable[[RivalSettings, Problem], Solution]] = {
    "linear_svm": lambda rival, problem: fit_linear(rival.options, problem),
    "kernel_svm": lambda rival, problem: fit_kernel(rival.options, problem, rival.gamma_factor),
    "linear_model": _linear_model,
    "forest": _forest,
    "boosting": _boosting,
    "sklearn_tree": _sklearn_tree,
    "snap_tree": _snap_tree,
    "snap_svm": _snap_svm,
}
