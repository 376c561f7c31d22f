"""Turning encoded rows into the finite numbers that other libraries' models need.

Numbers and dates are made finite, imputed and scaled. Categories become one 0/1 input a level.
The result is that of scikit-learn's imputer, scaler and encoder. It is written straight into one
matrix, a run of rows at a time, where a pipeline would hold several copies of a wide table.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Schema
from ...runtime.threads import checkpoint, parallel_map
from ...settings.comparison import Scaling
from ...types import Floats, Ints
from ..sampling import random_rows

T = TypeVar("T")

LARGEST = 1e15
"""Beyond this, squares overflow the float32 that forests and libsvm work in."""
FITTING_CELLS = 1_000_000
CHUNK_CELLS = 250_000
DOUBLE_CELLS = 20_000_000
"""More inputs than this are held in single precision, to spare memory."""
MOST_LEVELS = 100
MOST_LEVEL_INPUTS = 2_000


def in_chunks(work: Callable[[slice], T], rows: int, width: int) -> list[T]:
    """`work` on runs of rows small enough to stay in the cache, and to be cancelled between."""
    step = max(500, CHUNK_CELLS // width)

    def run(start: int) -> T:
        checkpoint()
        return work(slice(start, start + step))

    return parallel_map(run, range(0, rows, step))


@dataclass(frozen=True, eq=False)
class _NumericColumns:
    """What is learned about the continuous columns. Blocks are columns × rows."""

    low: Floats
    high: Floats
    """The finite extremes, which stand in for ±infinity."""
    unit: Floats
    """A divisor that brings huge values within `LARGEST`."""
    median: Floats
    with_missing: Ints
    """The columns that get a second input, which says whether the value is missing."""
    centre: Any = 0.0
    factor: Any = 1.0

    @staticmethod
    def of(block: Floats, scaled: bool) -> "_NumericColumns":
        low, high, median = np.zeros((3, len(block), 1))
        unit = np.ones((len(block), 1))
        for at, values in enumerate(block):
            if len(finite := values[np.isfinite(values)]):
                low[at], high[at] = finite.min(), finite.max()
                if max(-low[at], high[at]) > LARGEST:
                    # By the median, so that one outlier is clipped and does not flatten the rest.
                    unit[at] = max(1.0, np.median(np.abs(finite) / 1e9))
                median[at] = np.median(finite / (2 * unit[at])) * 2
        numbers = _NumericColumns(
            low, high, unit, median, np.flatnonzero(np.isnan(block).any(axis=1))
        )
        if not scaled:
            return numbers
        inputs = numbers.inputs(block.copy())
        centre, spread = inputs.mean(axis=1, keepdims=True), inputs.std(axis=1, keepdims=True)
        factor = 1 / np.where(spread > 1e-14 * np.abs(centre) + 1e-100, spread, 1.0)
        return replace(numbers, centre=centre, factor=factor)

    def inputs(self, block: Floats) -> Floats:
        """Overwrites the block."""
        ordinary = block.min(initial=0) >= -LARGEST and block.max(initial=0) <= LARGEST
        if not ordinary or len(self.with_missing) or (self.unit > 1).any():
            missing = np.isnan(block)
            block = np.where(np.isinf(block), np.where(block > 0, self.high, self.low), block)
            block = np.where(missing, self.median, block / self.unit).clip(-LARGEST, LARGEST)
            block = np.vstack([block, missing[self.with_missing]])
        block -= self.centre
        block *= self.factor
        return block


@dataclass(frozen=True, eq=False)
class _CategoryColumn:
    """What is learned about a category column. Its commonest levels get an input each."""

    column: int
    places: Ints
    """The input of each of `_codes`, or -1 for a level that gets none."""
    kept: Ints
    pooled: bool
    """Whether there is one more input, which all other levels share."""

    @staticmethod
    def of(column: int, values: Floats, n_levels: int, limit: int) -> "_CategoryColumn":
        counts = np.bincount(_codes(values, n_levels), minlength=n_levels + 2)
        kept = np.flatnonzero(counts)
        if pooled := len(kept) > limit:
            kept = np.sort(np.argsort(-counts, kind="stable")[: limit - 1])
        places = np.full(len(counts), len(kept) if pooled else -1)
        places[kept] = np.arange(len(kept))
        return _CategoryColumn(column, places, kept, pooled)

    def place(self, values: Floats) -> Ints:
        return self.places[_codes(values, len(self.places) - 2)]


def _codes(values: Floats, n_levels: int) -> Ints:
    """The levels, then one code for missing and one for unseen."""
    return np.nan_to_num(np.where(values < 0, n_levels + 1, values), nan=n_levels).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Imputes, scales and one-hot codes a table's columns, giving a model's inputs."""

    schema: Schema
    continuous: Ints
    numbers: _NumericColumns
    categories: tuple[_CategoryColumn, ...]
    l1_normalised: bool
    one_hot: bool
    """If False, a category is one input of level numbers, as gradient boosting takes it."""

    @staticmethod
    def fit(data: Dataset, rows: Ints, scaling: Scaling, one_hot: bool = True) -> "Preprocessor":
        """Learn from these rows alone: from a fixed sample, where they are very many."""
        columns = data.schema.columns
        if len(rows) > (enough := max(5_000, FITTING_CELLS // len(columns))):
            rows = np.sort(rows[random_rows(len(rows), enough, 0)])
        block = np.take(data.X.T, rows, axis=1).astype(np.float64, copy=False)
        continuous = np.flatnonzero([column.continuous for column in columns])
        limit = np.clip(MOST_LEVEL_INPUTS // max(len(columns) - len(continuous), 1), 4, MOST_LEVELS)
        categories = tuple(
            _CategoryColumn.of(at, block[at], len(column.levels), int(limit))
            for at, column in enumerate(columns)
            if not column.continuous
        )
        numbers = _NumericColumns.of(block[continuous], scaling != "none")
        l1_normalised = scaling == "standard_l1"
        return Preprocessor(data.schema, continuous, numbers, categories, l1_normalised, one_hot)

    @property
    def n_numbers(self) -> int:
        """The inputs that come before the categories'."""
        return len(self.continuous) + len(self.numbers.with_missing)

    @property
    def width(self) -> int:
        sizes = (len(one.kept) + one.pooled if self.one_hot else 1 for one in self.categories)
        return self.n_numbers + sum(sizes)

    def of(self, X: Floats, rows: Ints) -> Floats:
        """The inputs of a few rows."""
        return self._fill(np.zeros((len(rows), self.width)), X, rows)

    def matrix(self, X: Floats, rows: Ints) -> Floats:
        """The inputs of any number of rows, stored row by row as the solvers want them."""
        single = len(rows) * self.width > DOUBLE_CELLS
        matrix: Floats = np.zeros((len(rows), self.width), np.float32 if single else np.float64)
        in_chunks(lambda part: self._fill(matrix[part], X, rows[part]), len(rows), self.width)
        return matrix

    def _fill(self, zeros: Floats, X: Floats, rows: Ints) -> Floats:
        block = np.take(X.T, rows, axis=1).astype(np.float64, copy=False)
        start = self.n_numbers
        numbers = self.numbers.inputs(block[self.continuous] if self.categories else block)
        zeros[:, :start] = numbers.T
        for levels in self.categories:
            place = levels.place(block[levels.column])
            if self.one_hot:
                known = np.flatnonzero(place >= 0)
                zeros[known, start + place[known]] = 1
                start += len(levels.kept) + levels.pooled
            else:
                zeros[:, start] = np.where(place < 0, np.nan, place)
                start += 1
        if self.l1_normalised:
            length = np.abs(zeros).sum(axis=1, keepdims=True)
            np.divide(zeros, length, out=zeros, where=length > 0)
        return zeros
