"""Encoded rows, ready for a tree."""

from dataclasses import dataclass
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
    """Equal for rows that are copies of each other and must share a fold; None if none are."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        """Zero for regression."""
        return len(self.schema.target.classes)

    @cached_property
    def n_originals(self) -> int:
        """The rows, with the copies of each counted as one."""
        return len(self) if self.groups is None else len(pd.unique(self.groups))

    def take(self, rows: Ints) -> "Dataset":
        return Dataset(
            self.schema,
            np.take(self.X.T, rows, axis=1).T,
            self.y[rows],
            self.row_ids[rows],
            None if self.groups is None else self.groups[rows],
        )
