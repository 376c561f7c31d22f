"""A `Model` for an estimator's tree: one of our own, or one of scikit-learn's."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype
from scipy.sparse import issparse

from ..analysis.fitted_tree import FittedTree
from ..analysis.typical_values import Typical
from ..data.arrow_columns import from_frame
from ..data.saved_data import SavedData
from ..data.schema import Column
from ..data.source import Source
from ..errors import UserError
from ..reading.frames import encode_frame, is_frame
from ..settings import Settings
from ..study.options import settings_from
from ..study.study import Study
from ..tree.edits import frozen_as
from ..tree.model import TreeModel
from ..tree.tree import Tree
from ..types import Floats, Ints
from ..wording import significant
from .dashboard import Dashboard
from .model import Model
from .sklearn_check import check_predictions
from .sklearn_import import best_of_search, import_tree, schema_of, split_pipeline
from .sklearn_pipeline import Blank, PipelineTracer, rows_holding

BlankCodes = Mapping[str, Mapping[Blank, float]]


class EstimatorModel(Model):
    """A model that takes frames and arrays exactly as its estimator does."""

    def __init__(
        self,
        model: TreeModel,
        classes: Sequence[NDArray[Any]],
        origin: FittedTree | Study,
        rows: Study | None = None,
        blank_codes: BlankCodes | None = None,
    ) -> None:
        """`model` predicts, with the estimator's untrimmed labels and its `classes`.

        `rows` is what `open` shows, when rows were given that do not reproduce the tree's figures.
        `blank_codes` has, by column, the code that the estimator takes each odd blank for.
        """
        super().__init__(origin)
        self._exact, self._own_classes, self._rows = model, list(classes), rows
        self._blank_codes = blank_codes or {}

    def open(self, *, browser: bool = True) -> Dashboard:
        return Model(self._rows or self._origin).open(browser=browser)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._exact, self._own_classes, Model(self._origin), self._blank_codes)

    @property
    def _predictor(self) -> TreeModel:
        return self._exact

    @property
    def _classes(self) -> list[NDArray[Any]]:
        return self._own_classes or [np.empty(0)] * len(self._predictor.each_target)

    def _with_column_names(self, table: Any) -> Any:
        if isinstance(table, np.ndarray | list | pd.DataFrame) or issparse(table):
            return _as_dataframe(table, self._predictor.schema.names)
        return table

    def _leaves(self, table: Any, force: bool) -> tuple[Ints, NDArray[np.bool_]]:
        if not is_frame(table := self._with_column_names(table)):
            return super()._leaves(table, force)
        model = self._predictor.narrowed
        matrix = encode_frame(table, model.schema.columns)
        for at, name in enumerate(model.schema.names):
            for blank, code in self._blank_codes.get(name, {}).items():
                rows = np.flatnonzero(~(matrix[:, at] >= 0))  # Missing, or no known category.
                matrix[rows[rows_holding(blank, np.asarray(table[name], object)[rows])], at] = code
        leaves = model.tree.apply(matrix)
        return leaves, np.ones(len(leaves), bool)


def _unpickled(
    model: TreeModel,
    classes: Sequence[NDArray[Any]],
    saved: Model,
    blank_codes: BlankCodes | None = None,
) -> Model:
    return EstimatorModel(model, classes, saved.fitted, blank_codes=blank_codes)


def model_of(
    tree: Tree, columns: Sequence[Column], names: Sequence[str], classes: Sequence[NDArray[Any]]
) -> Model:
    """For our own estimators. `classes` has an entry for each target, or none for regression."""
    none: list[NDArray[Any] | None] = [None] * (len(tree.views) or 1)
    model = TreeModel(schema_of(columns, names, classes or none, tree.criterion), tree)
    return EstimatorModel(model, classes, _fitted_tree(_with_trimmed_labels(model)))


def from_sklearn(fitted: Any, X: Any = None, y: Any = None) -> Model:
    """A fitted scikit-learn tree, or a pipeline or a search that ends in one, as a model.

    With the rows `X` and `y`, every page works. Raises a `UserError` unless it predicts exactly.
    """
    if isinstance(fitted, str | bytes | PathLike):
        raise UserError("Give the fitted object itself. Treelens never opens a pickle.")
    if hasattr(type(fitted := best_of_search(fitted)), "model_"):
        return fitted.model_
    frame = None if X is None else _as_dataframe(X, getattr(fitted, "feature_names_in_", None))
    steps, estimator = split_pipeline(fitted)
    tracer = PipelineTracer(fitted, steps, estimator.tree_, frame)
    model = import_tree(tracer, estimator, target_names(y))
    classes = getattr(estimator, "classes_", [])
    classes = [classes] if isinstance(classes, np.ndarray) else classes
    trimmed = _with_trimmed_labels(model)
    without_rows, blank_codes = _fitted_tree(trimmed), tracer.blank_codes
    check_predictions(EstimatorModel(model, classes, without_rows, None, blank_codes), tracer)
    rows = None if frame is None or y is None else _study_of_rows(trimmed, frame, y, estimator)
    if rows and _has_same_figures(rows.model(), model):
        return EstimatorModel(model, classes, rows, None, blank_codes)
    if rows:
        warnings.warn(
            "These rows do not give the tree's own figures, as it was fitted on other rows, or "
            "with weights, constraints or a TargetEncoder. The model predicts as before, while "
            "open() shows the same splits with these rows' rates.",
            stacklevel=2,
        )
    return EstimatorModel(model, classes, without_rows, rows, blank_codes)


def target_names(y: Any) -> list[str]:
    """The names of the columns of `y`. Empty if it has none, as for an array."""
    names = getattr(y, "columns", [getattr(y, "name", None)])
    return list(names) if all(isinstance(name, str) and name for name in names) else []


def _as_dataframe(X: Any, names: Sequence[str] | None) -> pd.DataFrame:
    if is_frame(X):
        frame = X if isinstance(X, pd.DataFrame) else _as_pandas(X)
    else:
        cells = X.toarray() if hasattr(X, "toarray") else X
        holds_objects = isinstance(cells, list) or getattr(cells, "dtype", None) == np.object_
        given = pd.DataFrame(cells, dtype=object if holds_objects else None)
        frame = given.infer_objects()
        for name in given.columns[frame.dtypes == "str"]:  # As text, None would have become NaN.
            frame[name] = given[name]
    if not all(isinstance(name, str) for name in frame.columns):
        names = [f"x{at}" for at in range(frame.shape[1])] if names is None else list(names)
        if set(names) <= set(map(str, frame.columns)):
            names = list(map(str, frame.columns))
        if len(names) != frame.shape[1]:
            raise UserError(f"X has {frame.shape[1]} columns, and the tree expects {len(names)}.")
        frame = frame.set_axis(names, axis=1)
    return frame.reset_index(drop=True)


def _as_pandas(X: Any) -> pd.DataFrame:
    """A polars or Arrow frame. A null among labels is None, as scikit-learn sees it."""
    frame = from_frame(X).to_pandas()
    for name in frame.select_dtypes(["str", "category"]):
        frame[name] = frame[name].astype(object).where(frame[name].notna(), None)
    return frame


def _study_of_rows(model: TreeModel, frame: pd.DataFrame, y: Any, estimator: Any) -> Study:
    """A study of the rows, whose tree is frozen to the model's splits."""
    targets, ys = [each.schema.target for each in model.each_target], pd.DataFrame(np.asarray(y))
    if len(ys) != len(frame):
        raise UserError(f"X has {len(frame):,} rows and y has {len(ys):,}. Give one target a row.")
    table = frame[[name for name in model.schema.names if name in frame]].copy()
    for target, (_, values) in zip(targets, ys.items(), strict=True):
        table[target.name] = values
    # A column that the pipeline drops may hold anything.
    dropped = [
        column.name
        for at, column in enumerate(model.schema.columns)
        if column.continuous and column.name in table and at not in model.tree.asked
        if not is_numeric_dtype(table[column.name].infer_objects())
    ]
    table = table.drop(columns=dropped)
    exact = [column for column in model.schema.columns if column.name in table]
    table = table.astype({column.name: np.float64 for column in exact if column.continuous})
    labels = [column for column in (*exact, *(t.column for t in targets)) if not column.continuous]
    settings = settings_from(
        {
            "target": [target.name for target in targets],
            "task": targets[0].task,
            "positive": targets[0].classes[1].strip() if len(targets[0].classes) == 2 else None,
            "use": [column.name for column in exact],
            "number": [column.name for column in exact if column.continuous],
            "order": {column.name: () for column in exact if not column.continuous},
            "keep_marker": [
                level for column in labels for level in column.levels if len(level) < 9
            ],
            "criterion": model.tree.criterion if targets[0].classes else None,
            "class_weight": "balanced"
            if getattr(estimator, "class_weight", 0) == "balanced"
            else None,
            "min_samples_leaf": max(1, int(estimator.min_samples_leaf)),
            "test_size": 0,
            "no_group": True,
            "one_hot": True,
        }
    )
    for column in labels:
        reading = settings.reading.with_column(column.name, kind="category", merge_case=False)
        settings = settings.replace(reading=reading)
    return Study(Source.from_frame(table), settings.set(frozen_as(model)))


def _has_same_figures(grown: TreeModel, own: TreeModel) -> bool:
    def values(model: TreeModel) -> Floats:
        classes = [label.strip() for label in model.schema.target.classes]
        return model.tree.value[:, np.argsort(classes or [""])]

    return np.array_equal(grown.tree.rows, own.tree.rows) and all(
        one.shape == other.shape and np.allclose(one, other, 1e-9, 1e-12)
        for one, other in zip(*(map(values, m.each_target) for m in (grown, own)), strict=True)
    )


def _with_trimmed_labels(model: TreeModel) -> TreeModel:
    """Strip the spaces around labels, as the reader and the exports do. Estimators keep them."""
    columns = []
    for at, column in enumerate(model.schema.columns):
        levels = tuple(level.strip() for level in column.levels)
        are_distinct = len(set(levels)) == len(levels)
        columns.append(column.replace(levels=levels) if are_distinct else column)
        if not are_distinct and at in model.tree.asked:
            warnings.warn(
                f"{column.name} has labels that differ only in the spaces around them. Only "
                "predict and predict_proba tell those apart: trim them, and fit again.",
                stacklevel=3,
            )
    return replace(model, schema=model.schema.with_columns(*columns))


def _fitted_tree(model: TreeModel) -> FittedTree:
    """With no rows to take medians from, a column's typical value is its median threshold."""
    model = model.narrowed
    splits, typical = model.tree.splits, {}
    for at, column in enumerate(model.schema.columns):
        cuts = splits.thresholds_of(at)
        middle = significant(np.median(cuts), 3) if len(cuts) and column.kind == "number" else 0.0
        typical[column.name] = Typical(value=middle, step=1e-3 if column.kind == "number" else 1)
    settings = Settings().set({"preparation.target": model.schema.target.name})
    return FittedTree(model, settings, SavedData(name="An estimator's rows", digest=""), typical)
