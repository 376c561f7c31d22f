"""A `Model` for an estimator's tree: one of our own, or one of scikit-learn's."""

import warnings
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis.typical import Typical
from ..data.schema import Column
from ..data.source import Source
from ..data.stored import from_frame
from ..errors import UserError
from ..export.saved_tree import SavedTree
from ..reading.frames import encode_frame, is_frame
from ..settings import Settings
from ..study.options import settings_from
from ..study.project import Project, SavedData
from ..study.saving import without_table
from ..study.study import Study
from ..tree.edits import frozen_as
from ..tree.model import TreeModel
from ..tree.tree import Tree
from ..types import Ints
from .importing import schema_of, translate
from .model import Model


class EstimatorModel(Model):
    """One that stands for an estimator: it takes frames and arrays exactly as that does."""

    def __init__(
        self, model: TreeModel, classes: Sequence[NDArray[Any]], rows: Study | None = None
    ) -> None:
        super().__init__(without_table(_project_of(model)))
        self._model, self._own_classes, self._rows = model, list(classes), rows
        if rows and _agrees(rows, model):
            self.study = rows
        elif rows:
            warnings.warn(
                "These are not the rows and weights that the tree was fitted on. The model "
                "predicts as before, while open() shows the same splits with these rows' rates.",
                stacklevel=3,
            )

    @property
    def _shown(self) -> Study:
        return self._rows or self.study

    @property
    def _classes(self) -> list[NDArray[Any]]:
        return self._own_classes or [np.empty(0)] * len(self._model.each_target)

    def _leaves(self, table: Any, force: bool) -> tuple[Ints, NDArray[np.bool_]]:
        if isinstance(table, str | PathLike):
            return super()._leaves(table, force)
        model = self._model.narrowed if is_frame(table) and self._has_names(table) else self._model
        leaves = model.tree.apply(encode_frame(table, model.schema.columns))
        return leaves, np.ones(len(leaves), bool)

    def _has_names(self, frame: Any) -> bool:
        names = getattr(frame, "column_names", None) or frame.columns
        return set(self._model.narrowed.schema.names) <= set(map(str, names))


def model_of(
    tree: Tree, columns: Sequence[Column], names: Sequence[str], classes: Sequence[NDArray[Any]]
) -> Model:
    """For our own estimators. `classes` has an entry for each target, or none for regression."""
    each: Sequence[Any] = classes or [None] * (len(tree.views) or 1)
    return EstimatorModel(TreeModel(schema_of(columns, names, each), tree), classes)


def from_sklearn(fitted: Any, X: Any = None, y: Any = None) -> Model:
    """A fitted scikit-learn tree, or a pipeline that ends in one. With rows, every page works."""
    if isinstance(fitted, str | bytes | PathLike):
        raise UserError("Give the fitted object itself. Treelens never opens a pickle.")
    if hasattr(type(fitted), "model_"):
        return fitted.model_
    frame = None if X is None else _in_pandas(X, getattr(fitted, "feature_names_in_", None))
    model, estimator = translate(fitted, frame, target_names(y))
    classes = getattr(estimator, "classes_", [])
    classes = [classes] if isinstance(classes, np.ndarray) else classes
    if frame is None or y is None:
        return EstimatorModel(model, classes)
    return EstimatorModel(model, classes, _with_rows(model, frame, y, estimator))


def target_names(y: Any) -> list[str]:
    """Empty where `y` has none of its own."""
    names = getattr(y, "columns", [getattr(y, "name", None)])
    return list(names) if all(isinstance(name, str) and name for name in names) else []


def _in_pandas(X: Any, names: Sequence[str] | None) -> pd.DataFrame:
    if is_frame(X):
        frame = X if isinstance(X, pd.DataFrame) else from_frame(X).to_pandas()
    else:
        frame = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X).infer_objects()
    if not all(isinstance(name, str) for name in frame.columns):
        numbered = [f"x{at}" for at in range(frame.shape[1])]
        frame = frame.set_axis(numbered if names is None else list(names), axis=1)
    return frame.reset_index(drop=True)


def _with_rows(model: TreeModel, frame: pd.DataFrame, y: Any, estimator: Any) -> Study:
    """A study of the rows, whose tree is frozen to the model's splits."""
    targets, ys = [each.schema.target for each in model.each_target], pd.DataFrame(np.asarray(y))
    if len(ys) != len(frame):
        raise UserError(f"X has {len(frame):,} rows and y has {len(ys):,}. Give one target a row.")
    table = frame[[name for name in model.schema.names if name in frame]].copy()
    for target, (_, values) in zip(targets, ys.items(), strict=True):
        table[target.name] = values
    exact = [column for column in model.schema.columns if column.name in table]
    settings = settings_from(
        {
            "target": [target.name for target in targets],
            "task": targets[0].task,
            "positive": targets[0].classes[1] if len(targets[0].classes) == 2 else None,
            "use": [column.name for column in exact],
            "number": [column.name for column in exact if column.continuous],
            "order": {column.name: () for column in exact if not column.continuous},
            "keep_marker": [level for column in exact for level in column.levels if len(level) < 9],
            "criterion": model.tree.criterion.replace("squared_error", "gini"),
            "class_weight": "balanced"
            if getattr(estimator, "class_weight", 0) == "balanced"
            else None,
            "min_samples_leaf": max(1, int(estimator.min_samples_leaf)),
            "test_size": 0,
            "no_group": True,
            "one_hot": True,
        }
    )
    return Study(Source.from_frame(table), settings.set(frozen_as(model)))


def _agrees(rows: Study, model: TreeModel) -> bool:
    grown, own = rows.model().tree, model.tree
    return (
        np.array_equal(grown.rows, own.rows)
        and grown.value.shape == own.value.shape
        and np.allclose(grown.value, own.value, 1e-9, 1e-12)
    )


def _project_of(model: TreeModel) -> Project:
    """For a tree that comes without rows. Its forms start from its own thresholds."""
    model = model.narrowed
    splits, typical = model.tree.splits, {}
    for at, column in enumerate(model.schema.columns):
        cuts = splits.threshold[(splits.column == at) & np.isfinite(splits.threshold)]
        middle = float(f"{np.median(cuts):.3g}") if len(cuts) and column.kind == "number" else 0.0
        typical[column.name] = Typical(value=middle, step=1e-3 if column.kind == "number" else 1)
    return Project(
        data=SavedData(name="An estimator's rows", digest=""),
        settings=Settings().set({"preparation.target": model.schema.target.name}),
        encoding=model.schema,
        typical=typical,
        tree=SavedTree.of(model.tree),
        evidence={},
    )
