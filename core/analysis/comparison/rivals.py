"""Fitting a model that the tree is set against, and reading its answers as the table's target.

A library's fit cannot be cancelled, so each rival has a limit on its rows, and samples beyond it.
"""

import time
from dataclasses import dataclass, replace

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...runtime.jobs import reserve_memory
from ...runtime.limits import MB
from ...runtime.threads import checkpoint
from ...settings.comparison import Rival
from ...types import Floats, Ints
from ..sampling import RARE_SHARE, stratified_sample
from .models import FittedModel, Predictions, fit_baseline
from .preprocessing import Preprocessor, in_chunks
from .rival_settings import RivalSettings, criterion_of, why_unavailable
from .solvers import SOLVERS, load
from .svm import Problem, Solution, kernel_rows, linear_rows, n_subproblems

UNSEEN_SCORE = -1e30
"""The score of a class that a model never saw."""
UNSEEN_MARGIN = -1.0
"""Such a row has no margin, and is counted as a clear error."""


def fit_rival(rival: RivalSettings, data: Dataset, rows: Ints) -> FittedModel:
    """Fit a rival on `rows` of `data`, or on a sample of them. Its time includes preprocessing."""
    if reason := why_unavailable(rival.kind, data):
        raise UserError(reason)
    if data.n_classes and np.ptp(data.y[rows]) == 0:
        # A fold can lack a tiny class. The libraries refuse a target with only one class.
        return fit_baseline(data, rows)
    load(rival.kind)
    start, balanced = time.perf_counter(), bool(rival.options.balanced)
    preprocessor = Preprocessor.fit(
        data, rows, rival.options.scaling, one_hot=rival.kind != "boosting"
    )
    # Snap ML's SVM takes no row weights, with which to undo a sample that favours rare classes.
    rare_share = 0.0 if rival.kind == "snap_svm" and not balanced else RARE_SHARE
    most = _max_rows(rival.kind, len(rows), preprocessor.width, data.n_classes)
    used = stratified_sample(data, rows, most, rival.seed, rare_share)
    y, weights = data.y[used], sample_weights(data, used, rows, balanced)
    criterion = criterion_of(data.schema.target)
    if criterion == "poisson" and not y.any():
        return fit_baseline(data, rows)  # The libraries refuse counts without any event.
    centre, spread = (0.0, 1.0) if data.n_classes else _target_scale(y, weights, criterion)
    # The inputs, a solver's own copy of them, a few values a row and class, and the model.
    with reserve_memory(
        len(used) * (24 * preprocessor.width + 48 * n_subproblems(data.n_classes)) + 100 * MB
    ):
        problem = Problem(
            preprocessor.matrix(data.X, used),
            (y - centre) / spread,
            weights,
            data.n_classes,
            rival.seed,
            sampled=len(used) < len(rows),
            n_numbers=preprocessor.n_numbers,
            criterion=criterion,
        )
        checkpoint()
        solution = SOLVERS[rival.kind](rival, problem)
    info = replace(
        solution.info,
        seconds=time.perf_counter() - start,
        rows=len(used),
        available_rows=len(rows),
        pooled={
            data.schema.names[c.column]: len(c.kept) for c in preprocessor.categories if c.pooled
        },
    )
    seen = np.flatnonzero(np.bincount(y.astype(np.intp))) if data.n_classes else used[:0]
    predictor = _Predictor(
        preprocessor, solution, rival.kind.endswith("_svm"), seen, centre, spread
    )
    return FittedModel(predictor.predict, used, info, solution.support)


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


def _target_scale(y: Floats, weights: Floats | None, criterion: str) -> tuple[float, float]:
    """What to subtract from a response and divide it by, so that no penalty depends on its unit."""
    if criterion == "poisson":
        return 0.0, float(np.average(y, weights=weights))  # A rate must not become negative.
    return float(y.mean()), float(y.std()) or 1.0


def _max_rows(kind: Rival, rows: int, width: int, n_classes: int) -> int:
    if kind == "linear_svm":
        return linear_rows(width, n_classes)
    if kind == "kernel_svm":
        return kernel_rows(rows, width, n_classes)
    # Snap ML holds the GIL, so a longer call would pause the whole app.
    cells = 5_000_000 if kind in ("forest", "linear_model") else 2_000_000
    if kind in ("linear_model", "boosting"):
        cells //= min(n_subproblems(n_classes), 6)
    return max(2_000, min(cells // width, 100_000))


@dataclass(frozen=True, eq=False)
class _Predictor:
    """Turns a solver's raw output into predictions of the table's own target."""

    preprocessor: Preprocessor
    solution: Solution
    has_margins: bool
    classes_seen: Ints
    centre: float
    spread: float
    """With `centre`, how a numeric response was scaled."""

    def predict(self, data: Dataset, rows: Ints) -> Predictions:
        read = {0: self._numbers, 2: self._two_classes}.get(data.n_classes, self._classes)

        def run(part: slice) -> Predictions:
            raw = self.solution.decide(self.preprocessor.of(data.X, rows[part]))
            if not np.isfinite(raw).all():
                raise UserError("Its numbers overflowed. Scale the inputs, or lower gamma.")
            found = read(raw, data.y[rows[part]])
            return found if self.has_margins else replace(found, margins=None)

        width = max(self.preprocessor.width, self.solution.width)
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
            known, leads = _one_vs_one_votes(raw, len(seen))
            margins = leads.sum(axis=1, where=own)
        else:
            known = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
            margins = known.sum(axis=1, where=own) - known.max(
                axis=1, where=~own, initial=UNSEEN_SCORE
            )
        scores = np.full((len(y), len(self.preprocessor.schema.target.classes)), UNSEEN_SCORE)
        scores[:, seen] = known
        predicted = scores.argmax(axis=1).astype(np.float64)
        return Predictions(predicted, scores, np.where(own.any(axis=1), margins, UNSEEN_MARGIN))


def _one_vs_one_votes(pairs: Floats, classes: int) -> tuple[Floats, Floats]:
    """Each class's votes, with ties broken as scikit-learn does, and its narrowest lead."""
    first, second = np.triu_indices(classes, 1)
    leads = np.zeros((len(pairs), classes, classes))
    leads[:, first, second], leads[:, second, first] = pairs, -pairs
    total = leads.sum(axis=2)
    votes = (leads > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
    return votes, leads.min(axis=2, where=~np.eye(classes, dtype=bool), initial=np.inf)
