"""Choosing an SVM's C and gamma by a cross-validated grid search, within a time limit."""

from dataclasses import replace
from functools import partial
from itertools import product
from time import monotonic

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...objective import METRICS
from ...runtime.limits import limits
from ...runtime.threads import checkpoint, parallel_map
from ...settings.comparison import ComparisonSettings
from ...types import Ints
from ..sampling import stratified_sample, without_columns
from .evaluation import Folds, Tuning
from .rival_settings import RivalSettings
from .rivals import fit_rival, sample_weights
from .scoring import score

CS = (1.0, 0.1, 10.0, 0.01, 100.0, 0.001)
KERNEL_CS = (1.0, 10.0, 0.1, 100.0)
GAMMA_FACTORS = (1.0, 0.2, 5.0, 0.04)
TUNING_ROWS = {"linear_svm": 30_000, "kernel_svm": 2_000}
TUNING_CELLS = 1_000_000


def tune(rival: RivalSettings, train: Dataset, folds: Folds, metric: str) -> Tuning:
    """Return the candidate with the best mean `metric` over the folds of the training rows.

    The default values go first and win ties, so a short time limit still gives a sound model.
    """
    every, candidates = np.arange(len(train)), _candidates(rival)
    most = min(TUNING_ROWS[rival.kind], TUNING_CELLS // train.X.shape[1])
    rows = stratified_sample(train, every, most, rival.seed)
    data = replace(train.take(rows), weights=sample_weights(train, rows, every))
    splits = [[np.flatnonzero(np.isin(rows, side)) for side in fold] for fold in folds.required()]
    splits = [split for split in splits if all(map(len, split))]
    budget = min(rival.options.tune_seconds, (limits().job_seconds or np.inf) / 2)
    start = monotonic()
    means: list[float] = []

    def fold_score(candidate: RivalSettings, split: list[Ints]) -> float:
        """Higher is better. Raises TimeoutError once the time is spent."""
        if (spent := (monotonic() - start) / budget) > 1:
            raise TimeoutError
        checkpoint(max(spent, len(means) / len(candidates)))
        fitted_on, held_out = split
        predictions = fit_rival(candidate, data, fitted_on).predict(data, held_out)
        value = score(metric, without_columns(data).take(held_out), predictions)
        # A fold that cannot be scored counts alike for every candidate.
        return float(np.nan_to_num(METRICS[metric].lead(value, 0.0)))

    each = parallel_map if rival.threads > 1 else map
    for candidate in candidates:
        try:
            means.append(float(np.mean(list(each(partial(fold_score, candidate), splits)))))
        except TimeoutError:
            break
    if not means:
        raise UserError("No setting fitted in time. Allow more seconds.")
    return Tuning(candidates[np.argmax(means)], len(means), len(candidates), budget, len(rows))


def _candidates(rival: RivalSettings) -> list[RivalSettings]:
    """The grid, with the values nearest to the defaults first."""
    grid = [(C, 1.0) for C in CS]
    if rival.kind == "kernel_svm":
        steps = sorted(product(range(len(KERNEL_CS)), range(len(GAMMA_FACTORS))), key=sum)
        grid = [(KERNEL_CS[c], GAMMA_FACTORS[g]) for c, g in steps]
    fixed = rival.options.replace(tune=False, tune_seconds=ComparisonSettings().tune_seconds)
    return [rival.replace(options=fixed.replace(C=C), gamma_factor=factor) for C, factor in grid]
