"""Fitting a rival on some training rows: its pipeline, its sample, its weights, its estimator."""

import time
from collections.abc import Callable

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...runtime.threads import checkpoint
from ...settings.contest import Rival
from ...types import Ints
from ...wording import listing
from ..sampling import RARE_SHARE, row_weights, stratified_sample
from . import kernel_svm, svm, trees
from .inputs import Inputs, level_limit
from .learner import Fitted, Problem, Trained
from .reading import Reading
from .recipe import Recipe, obstacle

FITTERS: dict[Rival, Callable[[Recipe, Problem], Fitted]] = {
    "linear_svm": svm.fit_linear,
    "kernel_svm": kernel_svm.fit_kernel,
    "forest": trees.fit_forest,
    "sklearn_tree": trees.fit_sklearn_tree,
    "snap_tree": trees.fit_snap_tree,
    "snap_svm": svm.fit_snap_svm,
}
PEER_CELLS = 2_000_000
"""For single trees and Snap ML. Snap ML holds the GIL, so its calls pause the whole app."""


def train_rival(recipe: Recipe, data: Dataset, rows: Ints) -> Trained:
    """Only `rows` of the data are read. The time includes the pipeline's."""
    if reason := obstacle(recipe.rival, data.schema.target.task):
        raise UserError(reason)
    start = time.perf_counter()
    inputs = Inputs.fit(data, rows, recipe.contest.scaling)
    balanced = bool(recipe.contest.balanced)
    # Snap ML's SVM takes no row weights, with which to undo a sample that favours rare classes.
    rare_share = 0.0 if recipe.rival == "snap_svm" and not balanced else RARE_SHARE
    most = _most_rows(recipe.rival, len(rows), inputs.width, data.n_classes)
    used = stratified_sample(data, rows, most, recipe.seed, rare_share)
    y = data.y[used]
    centre, spread = (0.0, 1.0) if data.n_classes else (float(y.mean()), float(y.std()) or 1.0)
    problem = Problem(
        inputs.matrix(data.X, used),
        (y - centre) / spread,
        row_weights(data, used, balanced, among=rows),
        data.n_classes,
        sampled=len(used) < len(rows),
    )
    checkpoint()
    fitted = FITTERS[recipe.rival](recipe, problem)
    seconds = time.perf_counter() - start
    seen = np.flatnonzero(np.bincount(y.astype(np.intp))) if data.n_classes else used[:0]
    return Trained(
        Reading(inputs, fitted, seen, centre, spread).answer,
        used,
        seconds,
        fitted.size,
        fitted.converged,
        (*fitted.notes, *_notes(data, len(used), len(rows))),
        _weights(inputs, fitted) if recipe.rival == "linear_svm" else (),
        getattr(fitted.estimator, "support_", None),
    )


def _most_rows(rival: Rival, rows: int, width: int, n_classes: int) -> int:
    if rival == "linear_svm":
        return svm.linear_rows(width, n_classes)
    if rival == "kernel_svm":
        exact = kernel_svm.kernel_is_exact(rows, width)
        return rows if exact else kernel_svm.kernel_rows(width, n_classes)
    cells = trees.FOREST_POOL_CELLS if rival == "forest" else PEER_CELLS
    return max(2_000, min(cells // width, 100_000))


def _notes(data: Dataset, used: int, offered: int) -> list[str]:
    notes = []
    if used < offered:
        kind = "stratified" if data.n_classes else "random"
        notes.append(f"Fitted on a {kind} sample of {used:,} of the {offered:,} training rows.")
    limit = level_limit(data.schema)
    if crowded := [column.name for column in data.schema.columns if len(column.levels) >= limit]:
        notes.append(f"Beyond the {limit - 1} commonest, levels of {listing(crowded)} are pooled.")
    return notes


def _weights(inputs: Inputs, fitted: Fitted) -> tuple[tuple[str, float], ...]:
    """Signed towards the positive class. With more classes, each input's root mean square."""
    table = np.atleast_2d(fitted.estimator.coef_)
    weights = table[0] if len(table) == 1 else np.sqrt((table**2).mean(axis=0))
    sign = -1 if inputs.schema.target.positive == 0 else 1
    return tuple(zip(inputs.names(), (sign * weights).tolist(), strict=True))
