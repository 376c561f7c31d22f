"""What the other columns say of the outcome, and of who was treated."""

from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Column
from ...runtime.threads import checkpoint, one_openmp_thread
from ...types import Floats
from ..intervals import critical

FOLDS = 3
FEWEST_UNITS, MOST_ROWS = 150, 50_000
"""With fewer independent rows no model is fitted, and of more than the most a sample is used."""
MOST_LEVELS = 255
WORTH_ADJUSTING = 0.05
"""The share of the outcome's variance that a model must explain for effects to be adjusted."""
FALSE_ALARMS = 0.002
"""The chance that some column of a randomised table is taken to predict the treatment."""
LEVELS_TESTED = 20
CLEAR_PREDICTION = 4.5
"""In standard errors. The folds learn from each other, so chance reaches further than usual."""


def cross_fit(data: Dataset, y: Floats, seed: int, others: Dataset | None = None) -> Floats | None:
    """Boosted predictions of `y`: for each row from other groups' rows, and then for the `others`.

    None where the rows are too few.
    """
    from sklearn.ensemble import HistGradientBoostingRegressor

    if data.n_units < FEWEST_UNITS or not data.X.shape[1]:
        return None
    random = np.random.default_rng(seed)
    fold = random.permutation(data.n_units)[data.units] % FOLDS
    own, later = np.empty(len(data)), np.zeros(len(others) if others else 0)
    # The library's binning is ten times slower with weights. A poorer model costs only precision.
    for held_out in fold == np.arange(FOLDS)[:, None]:
        checkpoint()
        rows = np.sort(random.permutation(np.flatnonzero(~held_out))[:MOST_ROWS])
        model = HistGradientBoostingRegressor(
            learning_rate=0.2,
            max_leaf_nodes=int(np.clip(len(rows) // 400, 4, 16)),
            categorical_features=[_is_category(column) for column in data.schema.columns],
            early_stopping=True,
            n_iter_no_change=5,
            validation_fraction=0.15,
            random_state=seed % 2**32,
        )
        with one_openmp_thread():
            model.fit(_finite(data.X[rows]), y[rows])
            own[held_out] = model.predict(_finite(data.X[held_out]))
            if others:
                later += model.predict(_finite(others.X)) / FOLDS
    return np.append(own, later)


def _is_category(column: Column) -> bool:
    return not column.continuous and len(column.levels) < MOST_LEVELS


def _finite(X: Floats) -> Floats:
    return np.clip(np.nan_to_num(X, nan=-1e30), -1e30, 1e30)


def expected_outcomes(data: Dataset, seed: int, others: Dataset | None = None) -> Floats | None:
    """The `cross_fit` of the outcome, or None if it explains too little to be worth the bother."""
    y, weights = data.raw["target"], data.row_weights
    mean, scale = np.average(y, weights=weights), y.std() or 1.0
    if (predicted := cross_fit(data, (y - mean) / scale, seed, others)) is None:
        return None
    predicted = mean + scale * predicted
    left, whole = (weights @ (y - guess) ** 2 for guess in (predicted[: len(y)], mean))
    return predicted if left < (1 - WORTH_ADJUSTING) * whole else None


def unbalanced_columns(data: Dataset) -> list[int]:
    """The columns that differ between the arms by more than chance, the clearest first."""
    tested = [
        [abs(_association(data, feature)) for feature in _features(values, column.continuous)]
        for values, column in zip(data.X.T, data.schema.columns, strict=True)
    ]
    limit = critical(confidence=1 - FALSE_ALARMS / max(sum(map(len, tested)), 1))
    largest = np.array([max(each, default=0.0) for each in tested])
    return [int(at) for at in np.argsort(-largest, kind="stable") if largest[at] > limit]


def _features(values: Floats, is_number: bool) -> list[Any]:
    """Whether a value is missing, and a number's decile or each of the commonest levels."""
    checkpoint()
    is_known = ~np.isnan(values)
    if not is_known.any():
        return []
    if is_number:
        edges = np.quantile(values[is_known], np.arange(1, 10) / 10, method="lower")
        found = [np.where(is_known, np.searchsorted(edges, values), 4.5)]
    else:
        levels, rows = np.unique(values[is_known], return_counts=True)
        found = [values == level for level in levels[np.argsort(-rows)[:LEVELS_TESTED]]]
    return found if is_known.all() else [*found, is_known]


def _association(data: Dataset, feature: Any) -> float:
    """In standard errors, a feature's covariance with the treatment."""
    weights = data.row_weights
    treated, centred = (
        values - np.average(values, weights=weights) for values in (data.raw["treatment"], feature)
    )
    terms, units = weights * treated * centred, data.units
    # The first suits a rare level, and the second groups that were treated as one.
    if_shuffled = np.average(treated**2, weights=weights) * np.square(weights * centred).sum()
    variance = max(if_shuffled, np.square(np.bincount(units, terms)).sum())
    return float(terms.sum() / np.sqrt(variance)) if variance > 1e-18 else 0.0


def check_randomisation(data: Dataset, seed: int) -> tuple[int, ...] | None:
    """The columns that predict who was treated: empty if only several together do, or else None."""
    if columns := unbalanced_columns(data):
        return tuple(columns)
    scores = cross_fit(data, data.raw["treatment"], seed)
    return () if scores is not None and _association(data, scores) > CLEAR_PREDICTION else None
