"""The models that the tree is set against: what shapes each, and how it is fitted and read.

Each is bounded in the work of one call into a library, and takes a sample of a larger table.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...runtime.jobs import reserving
from ...runtime.limits import MB, is_public
from ...runtime.threads import CORES, available_threads, checkpoint
from ...settings import Settings
from ...settings.contest import Contest, Rival
from ...tree.growth import Growth
from ...types import Floats, Frozen, Ints
from ..sampling import RARE_SHARE, stratified_sample
from .inputs import Inputs, in_chunks
from .models import Facts, Fitted, Predictions, fit_baseline
from .svm import (
    Problem,
    Solution,
    fit_kernel,
    fit_linear,
    fit_quietly,
    kernel_rows,
    linear_rows,
    passes,
)

QUICK_FIRST: tuple[Rival, ...] = (
    "linear_svm", "linear_model", "snap_tree", "snap_svm", "kernel_svm", "sklearn_tree", "boosting",
    "forest",
)  # fmt: skip
FOREST_TREES = 100
FOREST_BATCH = 10
FOREST_TREE_WORK = 60_000
"""The rows that one tree of the forest draws, times the inputs that it tries at a split."""
FOREST_TREE_VALUES = 50_000
"""The leaves of one tree times the classes, which is what a forest's memory grows with."""
BOOSTED_TREES = 600
BOOSTING_BINS = 255
NEVER = -1e30
"""The score of a class that a model never saw."""
UNSEEN_MARGIN = -1.0
"""Such a row has no margin, and is counted as a clear error."""

_TREE = {"criterion", "max_depth", "min_samples_leaf", "min_samples_split", "max_leaf_nodes"}
_READS: dict[Rival, set[str]] = {
    "linear_svm": {"C", "loss", "intercept", "scaling", "tune", "tune_seconds"},
    "kernel_svm": {"C", "kernel", "gamma", "degree", "scaling", "tune", "tune_seconds"},
    "linear_model": {"scaling"},
    "forest": set(),
    "boosting": set(),
    "sklearn_tree": {"scaling"} | _TREE,
    "snap_tree": {"scaling", "max_depth", "min_samples_leaf"},
    "snap_svm": {"C", "loss", "intercept", "scaling"},
}


class RivalSettings(Frozen):
    """What a rival does not read stays at its default, so that changing it refits nothing."""

    kind: Rival
    contest: Contest = Contest()
    growth: Growth = Growth()
    seed: int = 0
    gamma_times: float = 1.0
    """Where no gamma is given: its ratio to the usual one for the inputs at hand."""

    @staticmethod
    def of(kind: Rival, settings: Settings) -> "RivalSettings":
        contest = settings.contest
        reads = _READS[kind] - ({"degree"} if contest.kernel == "rbf" else set())
        reads -= {"C", "gamma"} if contest.tune and "tune" in reads else {"tune_seconds"}
        chosen = contest.model_dump(include=reads) | {"balanced": is_balanced(settings)}
        return RivalSettings(
            kind=kind,
            contest=Contest(**{"scaling": "none"} | chosen),
            growth=Growth(**settings.growth.model_dump(include=reads)),
            seed=settings.preparation.seed,
        )

    @property
    def threads(self) -> int:
        """How many may be fitted at once.

        liblinear's dual solver has one random generator for the process. The others that go one
        at a time have threads of their own, or spend their time in Python.
        """
        alone = self.kind in ("forest", "boosting", "snap_tree", "snap_svm")
        return 1 if alone or self.contest.loss == "hinge" else CORES


def is_balanced(settings: Settings) -> bool:
    """Whether the rivals weigh every class alike."""
    chosen = settings.contest.balanced
    return settings.growth.class_weight == "balanced" if chosen is None else chosen


def obstacle(kind: Rival, data: Dataset) -> str | None:
    """Why a rival cannot take part here, if it cannot."""
    if not kind.startswith("snap"):
        return None
    if is_public():
        return "Snap ML is off on a public server, as its fits would pause every other visitor."
    if find_spec("snapml") is None:
        return "Snap ML is not installed. Add it with: pip install snapml"
    if kind == "snap_svm" and not data.n_classes:
        return "Snap ML has no SVM for regression."
    if kind == "snap_svm" and data.weights is not None:
        return "Snap ML's SVM takes no row weights. Use the linear SVM instead."
    return None


def fit_rival(rival: RivalSettings, data: Dataset, rows: Ints) -> Fitted:
    """The time includes that of making the inputs."""
    if reason := obstacle(rival.kind, data):
        raise UserError(reason)
    if data.n_classes and np.ptp(data.y[rows]) == 0:
        # A fold can lack a tiny class. The libraries refuse what has only one answer.
        return fit_baseline(data, rows)
    start, balanced = time.perf_counter(), bool(rival.contest.balanced)
    inputs = Inputs.fit(data, rows, rival.contest.scaling, one_hot=rival.kind != "boosting")
    # Snap ML's SVM takes no row weights, with which to undo a sample that favours rare classes.
    rare_share = 0.0 if rival.kind == "snap_svm" and not balanced else RARE_SHARE
    most = _most_rows(rival.kind, len(rows), inputs.width, data.n_classes)
    used = stratified_sample(data, rows, most, rival.seed, rare_share)
    y, weights = data.y[used], sample_weights(data, used, rows, balanced)
    centre, spread = (0.0, 1.0) if data.n_classes else (float(y.mean()), float(y.std()) or 1.0)
    # The inputs, a solver's own copy of them, a few values a row and class, and the model.
    with reserving(len(used) * (24 * inputs.width + 48 * passes(data.n_classes)) + 100 * MB):
        problem = Problem(
            inputs.matrix(data.X, used),
            (y - centre) / spread,
            weights,
            data.n_classes,
            rival.seed,
            sampled=len(used) < len(rows),
            n_numbers=inputs.n_numbers,
        )
        checkpoint()
        solution = SOLVERS[rival.kind](rival, problem)
    facts = replace(
        solution.facts,
        seconds=time.perf_counter() - start,
        rows=len(used),
        offered=len(rows),
        pooled={data.schema.names[c.column]: len(c.kept) for c in inputs.categories if c.pooled},
        coefficients=_named(inputs, solution.coefficients),
    )
    seen = np.flatnonzero(np.bincount(y.astype(np.intp))) if data.n_classes else used[:0]
    predictor = _Predictor(inputs, solution, rival.kind.endswith("_svm"), seen, centre, spread)
    return Fitted(predictor.predict, used, facts, solution.support)


def sample_weights(data: Dataset, rows: Ints, among: Ints, balanced: bool = False) -> Floats | None:
    """The rows' own weights, with a mean of 1, or None where all would be 1.

    Each class gets an equal share if `balanced`, and otherwise the share that it has `among` the
    rows from which these were sampled.
    """
    own, all_weights = (None if data.weights is None else data.weights[at] for at in (rows, among))
    if data.n_classes and (balanced or len(rows) < len(among)):
        labels = data.y[rows].astype(np.intp)
        found = np.bincount(labels, own, data.n_classes)
        wanted = (
            1 if balanced else np.bincount(data.y[among].astype(np.intp), all_weights, len(found))
        )
        own = (wanted / np.where(found > 0, found, 1))[labels] * (1 if own is None else own)
    return None if own is None else own / own.mean()


def _most_rows(kind: Rival, rows: int, width: int, n_classes: int) -> int:
    if kind == "linear_svm":
        return linear_rows(width, n_classes)
    if kind == "kernel_svm":
        return kernel_rows(rows, width, n_classes)
    # Snap ML holds the GIL, so a longer call would pause the whole app.
    cells = 5_000_000 if kind in ("forest", "linear_model") else 2_000_000
    if kind in ("linear_model", "boosting"):
        cells //= min(passes(n_classes), 6)
    return max(2_000, min(cells // width, 100_000))


def _named(inputs: Inputs, table: Floats | None) -> dict[str, float]:
    if table is None:
        return {}
    weights = table[0, :-1] if len(table) == 1 else np.sqrt((table[:, :-1] ** 2).mean(axis=0))
    sign = -1 if inputs.schema.target.positive == 0 else 1
    return dict(zip(inputs.names(), (sign * weights).tolist(), strict=True))


def _linear_model(rival: RivalSettings, problem: Problem) -> Solution:
    """With scikit-learn's usual light penalty, without which one-hot inputs have no one answer."""
    from sklearn.linear_model import LogisticRegression, Ridge

    if not problem.n_classes:
        model = fit_quietly(Ridge(), problem)
        return Solution(model.predict, Facts({"weight": model.coef_.size}))
    steps = int(np.clip(5e9 / problem.X.size / problem.passes, 100, 1_000))
    with _one_thread():
        model = fit_quietly(LogisticRegression(max_iter=steps), problem)
    facts = Facts({"weight": model.coef_.size}, converged=bool(model.n_iter_.max() < steps))
    scores = model.predict_proba if len(model.classes_) > 2 else model.decision_function
    return Solution(scores, facts)


def _forest(rival: RivalSettings, problem: Problem) -> Solution:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    (rows, width), classes = problem.X.shape, problem.n_classes
    # Breiman's choices, except that a third of a few inputs is too few for regression.
    tried = int(width**0.5 if classes else min(width, np.clip(width / 3, 10, 30)))
    drawn = min(rows, int(np.clip(FOREST_TREE_WORK / tried / max(1, classes / 15), 2_000, 15_000)))
    leaves = FOREST_TREE_VALUES // max(classes, 1)
    forest = (RandomForestClassifier if classes else RandomForestRegressor)(
        max_features=tried,
        max_samples=drawn,
        max_leaf_nodes=leaves if leaves < drawn / 2 else None,
        n_jobs=available_threads() if drawn > 2_000 else 1,
        random_state=rival.seed,
        warm_start=True,
    )
    X = np.asfortranarray(problem.X, dtype=np.float32)
    for trees in range(FOREST_BATCH, FOREST_TREES + 1, FOREST_BATCH):
        checkpoint()
        forest.set_params(n_estimators=trees).fit(X, problem.y, sample_weight=problem.weights)

    def decide(X: Floats) -> Floats:
        """Tree by tree, as the forest's own way is not safe on several threads at once."""
        single = X.astype(np.float32)
        votes: Any = sum(_output(tree)(single, check_input=False) for tree in forest.estimators_)
        return votes / FOREST_TREES

    size = {"tree": FOREST_TREES, "leaf": int(sum(t.get_n_leaves() for t in forest.estimators_))}
    facts = Facts(size, drawn=drawn if drawn < rows else None, most_leaves=forest.max_leaf_nodes)
    return Solution(decide, facts)


def _boosting(rival: RivalSettings, problem: Problem) -> Solution:
    """Many classes, which need a tree each in every round, get fewer and longer steps."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    rows, width = problem.X.shape
    rounds = int(np.clip(BOOSTED_TREES / problem.passes / max(1, width / 200), 5, 100))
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

    with _one_thread():
        fit_quietly(model, replace(problem, X=binned(problem.X)))

    def decide(X: Floats) -> Floats:
        with _one_thread():
            return _output(model)(binned(X))

    return Solution(decide, Facts({"tree": rounds * model.n_trees_per_iteration_}))


def _one_thread() -> Any:
    """OpenMP's threads spin while they wait, which on a busy machine costs many times the work."""
    return _openmp().limit(limits=1)


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


def _sklearn_tree(rival: RivalSettings, problem: Problem) -> Solution:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    growth = rival.growth
    shape = growth.model_dump(include={"max_depth", "min_samples_split", "max_leaf_nodes"})
    shape |= {"min_samples_leaf": growth.leaf_size(len(problem.y)), "random_state": rival.seed}
    if problem.n_classes:
        criterion = "gini" if growth.criterion == "gini" else "entropy"
        tree = DecisionTreeClassifier(criterion=criterion, **shape)
    else:
        tree = DecisionTreeRegressor(**shape)
    return Solution(_output(fit_quietly(tree, problem)), Facts({"leaf": int(tree.get_n_leaves())}))


def _snap_tree(rival: RivalSettings, problem: Problem) -> Solution:
    snapml = _snapml()
    tree = (snapml.DecisionTreeClassifier if problem.n_classes else snapml.DecisionTreeRegressor)(
        max_depth=rival.growth.max_depth,
        min_samples_leaf=rival.growth.leaf_size(len(problem.y)),
        random_state=rival.seed,
        n_jobs=min(CORES, 2),
    )
    fit_quietly(tree, problem)
    return Solution(_output(tree), Facts({}))


def _snap_svm(rival: RivalSettings, problem: Problem) -> Solution:
    contest = rival.contest
    if contest.C > 10_000:
        raise UserError("Snap ML's SVM is unreliable with a C above 10,000. Lower it.")
    svm = _snapml().SupportVectorMachine(
        loss=contest.loss,
        regularizer=1 / contest.C,
        fit_intercept=contest.intercept,
        class_weight="balanced" if contest.balanced else None,
        max_iter=int(np.clip(2e8 / problem.X.size / problem.passes, 100, 10_000)),
        n_jobs=min(CORES, 2),
        random_state=rival.seed,
    )
    svm.fit(problem.X, problem.y)
    converged = bool(np.max(svm.n_iter_) < svm.max_iter)
    return Solution(
        svm.decision_function, Facts({"weight": np.size(svm.coef_)}, converged=converged)
    )


def _snapml() -> Any:
    """Loaded on a thread of its own, as it makes that thread round tiny floats to zero."""
    with ThreadPoolExecutor(1) as aside:
        return aside.submit(import_module, "snapml").result()


def _output(estimator: Any) -> Any:
    return getattr(estimator, "predict_proba", estimator.predict)


SOLVERS: dict[Rival, Callable[[RivalSettings, Problem], Solution]] = {
    "linear_svm": lambda rival, problem: fit_linear(rival.contest, problem),
    "kernel_svm": lambda rival, problem: fit_kernel(rival.contest, problem, rival.gamma_times),
    "linear_model": _linear_model,
    "forest": _forest,
    "boosting": _boosting,
    "sklearn_tree": _sklearn_tree,
    "snap_tree": _snap_tree,
    "snap_svm": _snap_svm,
}


@dataclass(frozen=True, eq=False)
class _Predictor:
    """Turns a solver's raw output into predictions of the table's own target."""

    inputs: Inputs
    solution: Solution
    has_margins: bool
    classes_seen: Ints
    centre: float
    spread: float
    """With `centre`, how a regression target was standardised."""

    def predict(self, data: Dataset, rows: Ints) -> Predictions:
        read = {0: self._numbers, 2: self._two_classes}.get(data.n_classes, self._classes)

        def run(part: slice) -> Predictions:
            raw = self.solution.decide(self.inputs.of(data.X, rows[part]))
            if not np.isfinite(raw).all():
                raise UserError("Its numbers overflowed. Scale the inputs, or lower gamma.")
            found = read(raw, data.y[rows[part]])
            return found if self.has_margins else replace(found, margins=None)

        width = max(self.inputs.width, self.solution.width)
        return Predictions.join(in_chunks(run, len(rows), width))

    def _numbers(self, raw: Floats, y: Floats) -> Predictions:
        predicted = raw * self.spread + self.centre
        return Predictions(predicted, None, (y - predicted) / self.spread)

    def _two_classes(self, raw: Floats, y: Floats) -> Predictions:
        scores = raw if raw.ndim == 1 else raw[:, 1] - raw[:, 0]
        return Predictions((scores > 0).astype(np.float64), scores, (2 * y - 1) * scores)

    def _classes(self, raw: Floats, y: Floats) -> Predictions:
        """A margin is the lead of a row's own class over its closest rival."""
        seen = self.classes_seen
        own = seen == y[:, None]
        if self.solution.support is not None and len(seen) > 2:
            known, leads = _from_pairs(raw, len(seen))
            margins = leads.sum(axis=1, where=own)
        else:
            known = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
            margins = known.sum(axis=1, where=own) - known.max(axis=1, where=~own, initial=NEVER)
        scores = np.full((len(y), len(self.inputs.schema.target.classes)), NEVER)
        scores[:, seen] = known
        predicted = scores.argmax(axis=1).astype(np.float64)
        return Predictions(predicted, scores, np.where(own.any(axis=1), margins, UNSEEN_MARGIN))


def _from_pairs(pairs: Floats, classes: int) -> tuple[Floats, Floats]:
    """Each class's votes, with ties broken as scikit-learn does, and its narrowest lead."""
    first, second = np.triu_indices(classes, 1)
    leads = np.zeros((len(pairs), classes, classes))
    leads[:, first, second], leads[:, second, first] = pairs, -pairs
    total = leads.sum(axis=2)
    votes = (leads > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
    return votes, leads.min(axis=2, where=~np.eye(classes, dtype=bool), initial=np.inf)
