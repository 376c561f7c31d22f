"""Encoded rows, ready for a tree."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..types import Floats, Ints
from .duplicates import are_copies, first_equal
from .schema import Schema

MOST_REPEATS = 100
"""Whole weights that average more than this, are a survey's, unless the table is one of counts."""


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    X: Floats
    """Rows × columns, stored column by column, as `Schema.encode` gives it."""
    y: Floats
    """Class positions, or the numbers to predict. Never missing."""
    row_ids: Ints
    """Where each row is in the table's frame."""
    groups: Ints | None = None
    """Equal for rows that must share a side and a fold: one customer's, or copies. Not negative."""
    weights: Floats | None = None
    """How much each row counts, above zero. None where all count alike."""
    order: Floats | None = None
    """Each row's time, where later rows must never be used to predict earlier ones."""
    ys: Floats | None = None
    """Where one tree predicts several targets: rows × `schema.targets`. `y` is the one in view."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        """Zero for regression."""
        return len(self.schema.target.classes)

    @property
    def row_weights(self) -> Floats:
        """The `weights`, or else a one for each row."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def n_units(self) -> int:
        """The rows, with those of each group counted as one."""
        return len(self) if self.groups is None else len(pd.unique(self.groups))

    @cached_property
    def units(self) -> Ints:
        """Each row's group, or else the row itself, numbered from 0."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def sizes(self) -> Floats | None:
        """The weights, if they count repeats of each row. Other weights leave a row one row."""
        if self.weights is None or (self.weights % 1).any() or self.weights.sum() > 2**53:
            return None
        if self.weights.mean() <= MOST_REPEATS:
            return self.weights
        # A table of counts lists each cell once, and its cells are coarse enough to be shared.
        is_of_counts = len(pd.unique(self._first_equal())) == len(self) and self._n_copied is None
        return self.weights if is_of_counts else None

    @cached_property
    def size(self) -> int:
        """The rows that these stand for."""
        return len(self) if self.sizes is None else int(self.sizes.sum())

    @cached_property
    def n_originals(self) -> int:
        """The `size` less the copies. Rows that are equal by chance are no copies."""
        if self.groups is not None:
            alone = self.n_units == len(self)
            return len(self) if alone else len(pd.unique(self._first_equal(self.groups)))
        return (self.size > len(self) and self._n_copied) or self.size

    @cached_property
    def _n_copied(self) -> int | None:
        """The different rows, if repeating each by its weight would make copies of them."""
        repeats = np.bincount(self._first_equal(), self.weights).astype(np.int64)
        distinct = np.flatnonzero(repeats)
        return len(distinct) if are_copies(self._columns(), distinct, repeats[distinct]) else None

    def _columns(self, *also: Ints) -> list[pd.Series]:
        return [pd.Series(values, copy=False) for values in (*also, *self.X.T, self.y)]

    def _first_equal(self, *also: Ints) -> Ints:
        return first_equal(self._columns(*also), np.arange(len(self)))

    @property
    def in_view(self) -> int:
        """The position of `schema.target` among several."""
        names = [target.name for target in self.schema.targets]
        return names.index(self.schema.target.name) if names else 0

    def viewing(self, target: int) -> "Dataset":
        """The same rows with another of the targets in view. X is not copied."""
        if self.ys is None or target == self.in_view:
            return self
        schema = self.schema.model_copy(update={"target": self.schema.targets[target]})
        return replace(self, schema=schema, y=np.ascontiguousarray(self.ys[:, target]))

    @property
    def each_target(self) -> list["Dataset"]:
        """The same rows with each target in view, in order."""
        return [self.viewing(target) for target in range(len(self.schema.each_target))]

    def take(self, rows: Ints) -> "Dataset":
        by_row = {
            name: values[rows]
            for name in ("y", "ys", "row_ids", "groups", "weights", "order")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, X=np.take(self.X.T, rows, axis=1).T, **by_row)
