"""The pipeline that turns encoded rows into the finite numbers that other libraries' models need.

Numbers and dates are made finite, imputed and scaled. Categories become one 0/1 input a level.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, StandardScaler

from ...data.dataset import Dataset
from ...data.schema import Schema
from ...runtime.threads import checkpoint, parallel_map
from ...settings.contest import Scaling
from ...types import Floats, Ints

T = TypeVar("T")

LARGEST = 1e15
"""Beyond this, squares overflow the float32 that forests and libsvm work in."""
FITTING_CELLS = 1_000_000
CHUNK_CELLS = 500_000
DOUBLE_CELLS = 20_000_000
"""More inputs than this are held in single precision, to spare memory."""
MOST_LEVELS = 100
MOST_LEVEL_INPUTS = 2_000


class Finite(TransformerMixin, BaseEstimator):
    """Replaces ±infinity by the column's finite extreme, and brings huge values within range."""

    def fit(self, X: Floats, y: None = None) -> Self:
        finite = np.where(np.isfinite(X), X, np.nan)
        self.low_ = np.nan_to_num(np.fmin.reduce(finite))
        self.high_ = np.nan_to_num(np.fmax.reduce(finite))
        self.unit_ = np.ones(X.shape[1])
        for column in np.flatnonzero(np.maximum(-self.low_, self.high_) > LARGEST):
            # By the median, so that one outlier is clipped and does not flatten the rest.
            self.unit_[column] = max(1.0, np.nanmedian(np.abs(finite[:, column]) / 1e9))
        return self

    def transform(self, X: Floats) -> Floats:
        if np.isinf(X).any():
            X = np.where(np.isinf(X), np.where(X > 0, self.high_, self.low_), X)
        X = X / self.unit_
        return np.clip(X, -LARGEST, LARGEST, out=X)


def level_limit(schema: Schema) -> int:
    """The most inputs that one category column gets. Its rarer levels share the last."""
    columns = sum(column.kind == "category" for column in schema.columns)
    return int(np.clip(MOST_LEVEL_INPUTS // max(columns, 1), 4, MOST_LEVELS))


def in_chunks(work: Callable[[slice], T], rows: int, width: int) -> list[T]:
    """`work` on runs of rows small enough to stay in the cache, and to be cancelled between."""
    step = max(500, CHUNK_CELLS // width)

    def run(start: int) -> T:
        checkpoint()
        return work(slice(start, start + step))

    return parallel_map(run, range(0, rows, step))


@dataclass(frozen=True, eq=False)
class Inputs:
    schema: Schema
    pipeline: Pipeline
    width: int

    @staticmethod
    def fit(data: Dataset, rows: Ints, scaling: Scaling) -> "Inputs":
        """Learn from these rows alone: from a fixed sample, where they are very many."""
        columns = data.schema.columns
        if len(rows) > (enough := max(5_000, FITTING_CELLS // len(columns))):
            rows = np.sort(np.random.default_rng(0).choice(rows, enough, replace=False))
        is_category = np.array([column.kind == "category" for column in columns])
        imputer = SimpleImputer(
            strategy="median", add_indicator=True, keep_empty_features=True, copy=False
        )
        scaler = "passthrough" if scaling == "none" else StandardScaler(copy=False)
        encoder = OneHotEncoder(
            max_categories=level_limit(data.schema),
            handle_unknown="infrequent_if_exist",
            sparse_output=False,
        )
        by_kind = ColumnTransformer(
            [
                ("numbers", make_pipeline(Finite(), imputer, scaler), ~is_category),
                ("categories", encoder, is_category),
            ]
        )
        unit_rows = [Normalizer("l1", copy=False)] if scaling == "standard_l1" else []
        pipeline = make_pipeline(by_kind, *unit_rows)
        return Inputs(data.schema, pipeline, pipeline.fit_transform(data.X[rows]).shape[1])

    def of(self, X: Floats, rows: Ints) -> Floats:
        """The inputs of a few rows."""
        return self.pipeline.transform(np.take(X.T, rows, axis=1).T)

    def matrix(self, X: Floats, rows: Ints) -> Floats:
        """The inputs of any number of rows, stored row by row as the solvers want them."""
        shape = len(rows), self.width
        matrix: Floats = np.empty(
            shape, np.float32 if np.prod(shape) > DOUBLE_CELLS else np.float64
        )

        def fill(part: slice) -> None:
            matrix[part] = self.of(X, rows[part])

        in_chunks(fill, len(rows), self.width)
        return matrix

    def names(self) -> list[str]:
        """Each input's name, for people to read."""
        steps = self.pipeline[0].named_transformers_
        names = [column.name for column in self.schema.columns if column.kind != "category"]
        if names:
            names += [f"{names[at]} is missing" for at in steps["numbers"][1].indicator_.features_]
        for at, column in enumerate(c for c in self.schema.columns if c.kind == "category"):
            encoder = steps["categories"]
            rare = encoder.infrequent_categories_[at]
            pooled = set() if rare is None else set(map(column.spell, rare))
            levels = [v for v in map(column.spell, encoder.categories_[at]) if v not in pooled]
            names += [f"{column.name} = {level}" for level in levels]
            names += [f"{column.name}: rarer levels"] if pooled else []
        return names
