"""The form that every fitted model takes in a comparison; the tree and the baseline in it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...objective import objective_of
from ...settings import Settings
from ...tree.model import TreeModel
from ...tree.pruning import prune
from ...types import Floats, Ints
from ..fitting import Fit, Grower, fit_tree
from ..sampling import without_columns
from ..scores import as_grown


@dataclass(frozen=True, eq=False)
class Predictions:
    predicted: Floats
    """Encoded like `Dataset.y`."""
    scores: Floats | None = None
    """Decision values: for two classes one that rises with the second, else one for each class."""
    margins: Floats | None = None
    """SVMs: how far each row is on its own class's side or, for regression, its scaled error."""
    part: Ints | None = None
    """In cross-validation, the fold or the part of a fold within which each row is scored."""
    baseline: Floats | None = None
    """In cross-validation, the best constant answer for the training rows of its fold."""

    def take(self, rows: Ints) -> "Predictions":
        taken: list[Any] = [None if array is None else array[rows] for array in self._arrays]
        return Predictions(*taken)

    @property
    def _arrays(self) -> list[Any]:
        return [getattr(self, one.name) for one in fields(self)]

    @staticmethod
    def join(parts: list["Predictions"]) -> "Predictions":
        """The parts' rows in turn. An array that any part lacks is left out."""

        def joined(arrays: tuple[Any, ...]) -> Any:
            return None if any(array is None for array in arrays) else np.concatenate(arrays)

        return Predictions(*map(joined, zip(*(part._arrays for part in parts), strict=True)))

    @staticmethod
    def of_tree(values: Floats, predicted: Floats) -> "Predictions":
        """From the values of the leaves that the rows reach."""
        return Predictions(predicted, {1: None, 2: values[:, -1]}.get(values.shape[1], values))


@dataclass(frozen=True)
class FitInfo:
    """How a fit went. A field that does not apply to the model keeps its default."""

    size: dict[str, int]
    """How many of each part there are, such as `{"leaf": 9}`."""
    seconds: float | None = None
    rows: int = 0
    available_rows: int = 0
    """It was fitted on `rows` of these, which is fewer where it took a sample."""
    converged: bool = True
    alpha: float | None = None
    """A tree's, if cross-validation chose it."""
    cutoff: float | None = None
    decides_by_value: bool = False
    """Whether a tree decides each leaf by what its rows are worth."""
    gamma: float | None = None
    default_gamma: float | None = None
    """What scikit-learn's "scale" comes to on these inputs."""
    bootstrap_rows: int | None = None
    """The rows of each tree of a forest, where that is not all of them."""
    max_leaves: int | None = None
    min_leaf_rows: int | None = None
    """Where rare events make a model's leaves larger than usual."""
    pooled: dict[str, int] = field(default_factory=dict)
    """The columns whose rarer levels share an input, each with the levels that do not."""


@dataclass(frozen=True, eq=False)
class FittedModel:
    predict: Callable[[Dataset, Ints], Predictions]
    rows: Ints
    """The rows that it learned from."""
    info: FitInfo
    support: Ints | None = None
    """An exact kernel SVM's support vectors, as positions in `rows`."""


Learner = Callable[[Dataset, Ints], FittedModel]
"""Fits a model on some rows of a dataset, and reads no others."""


def best_constant(data: Dataset, rows: Ints) -> float:
    """The objective's baseline for these rows, such as their mean or their commonest class."""
    return objective_of(without_columns(data).take(rows)).baseline


def fit_baseline(data: Dataset, rows: Ints) -> FittedModel:
    """The model that gives every row the best constant answer for `rows`."""
    start = time.perf_counter()
    guess = best_constant(data, rows)
    shape = () if data.n_classes == 2 else (data.n_classes,)

    def predict(data: Dataset, rows: Ints) -> Predictions:
        ties = np.broadcast_to(0.0, (len(rows), *shape)) if data.n_classes else None
        return Predictions(np.full(len(rows), guess), ties)

    info = FitInfo({"answer": 1}, time.perf_counter() - start, len(rows), len(rows))
    return FittedModel(predict, rows, info)


def fitted_tree(
    model: TreeModel, rows: Ints, seconds: float | None = None, alpha: float | None = None
) -> FittedModel:
    """Wrap a tree that was grown on `rows`. `seconds` and `alpha` go into its `FitInfo`."""
    info = FitInfo(
        {"leaf": model.tree.n_leaves},
        seconds=seconds,
        rows=len(rows),
        available_rows=len(rows),
        alpha=alpha,
        cutoff=model.cutoff,
        decides_by_value=model.worth is not None and bool(model.schema.target.classes),
    )
    return FittedModel(partial(_tree_predictions, as_grown(model)), rows, info)


def refit_tree(fit: Fit, settings: Settings, data: Dataset, rows: Ints) -> FittedModel:
    """A new tree with the same settings, and the same alpha unless the columns differ."""
    start = time.perf_counter()
    if data.schema.names == fit.train.schema.names:
        grown = Grower(_subset(data, rows), settings).grow()
        model = TreeModel(data.schema, prune(grown, float(fit.path.alphas[fit.step(settings)])))
        model = model.with_decision_rule(settings.cutoff, settings.costs)
    else:
        model = fit_tree(_subset(data, rows), settings.replace(edits=())).model(settings)
    return fitted_tree(model, rows, seconds=time.perf_counter() - start)


def _tree_predictions(model: TreeModel, data: Dataset, rows: Ints) -> Predictions:
    leaves = model.tree.apply(_subset(data, rows).X)
    return Predictions.of_tree(model.tree.value[leaves], model.outcomes[leaves])


def _subset(data: Dataset, rows: Ints) -> Dataset:
    return data if np.array_equal(rows, np.arange(len(data))) else data.take(rows)
