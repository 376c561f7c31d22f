"""Encoded rows, ready for a tree."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..types import Floats, Ints
from .schema import Schema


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

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        """Zero for regression."""
        return len(self.schema.target.classes)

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

    def take(self, rows: Ints) -> "Dataset":
        by_row = {
            name: values[rows]
            for name in ("y", "row_ids", "groups", "weights", "order")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, X=np.take(self.X.T, rows, axis=1).T, **by_row)
