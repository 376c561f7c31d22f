"""Encoded rows, ready for a tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..types import Floats, Ints
from .duplicates import are_copies, first_equal
from .schema import Schema, Target

MAX_MEAN_FREQUENCY = 100
"""Whole weights with a larger mean are taken for sampling weights, except in a frequency table."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The encoded predictors and response of some rows, such as the training rows."""

    schema: Schema
    X: Floats
    """Rows × columns, stored column by column, as `Schema.encode` gives it."""
    y: Floats
    """The objective's response, such as class positions, numbers or rates. Never missing."""
    row_ids: Ints
    """Where each row is in the table's frame."""
    groups: Ints | None = None
    """A code from 0 up, shared by rows that are never split apart: one customer's, or copies."""
    weights: Floats | None = None
    """How much each row counts, above zero: its case weight times its response weight. None where
    all count alike."""
    order: Floats | None = None
    """Each row's time, where later rows must never be used to predict earlier ones."""
    ys: Floats | None = None
    """Where one tree predicts several targets: rows × `schema.targets`. `y` is the active one."""
    response_weights: Floats | None = None
    """The factor of `weights` that comes with the response, such as the exposure."""
    weights_are_counts: bool | None = None
    """Whether the case weights count cases, or are sampling weights. None leaves it to a guess."""
    raw: Mapping[str, Floats] = field(default_factory=dict)
    """What the response was made from, where the target has auxiliary columns: the encoded
    `target`, and each of those by its role."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        """The number of classes, which is zero for regression."""
        return len(self.schema.target.classes)

    @property
    def row_weights(self) -> Floats:
        """The `weights`, or else a one for each row."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def share_weights(self) -> Floats | None:
        """What each row counts for in a share: its case weight, times any exposure."""
        return self.case_weights if self.raw and "exposure" not in self.raw else self.weights

    @cached_property
    def by_target(self) -> Ints:
        """The positions of the rows in the ascending order of their `raw` target."""
        return np.argsort(self.raw["target"], kind="stable")

    @cached_property
    def n_units(self) -> int:
        """The number of sampling units: groups, or else rows."""
        return len(self) if self.groups is None else len(pd.unique(self.groups))

    def count_groups(self, sets: Ints, minlength: int) -> Ints:
        """As `np.bincount` of each row's set, but a group counts once in each set that it is in."""
        pairs = pd.unique(self.units.astype(np.int64) * minlength + sets)
        return np.bincount(pairs % minlength, minlength=minlength)

    @cached_property
    def units(self) -> Ints:
        """Each row's sampling unit, numbered from 0: its group, or else the row itself."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def case_weights(self) -> Floats | None:
        """The weights that the user gave the rows, if any."""
        if self.weights is None or self.response_weights is None:
            return self.weights
        own = self.weights / self.response_weights
        if np.allclose(own, own.round(), rtol=1e-12, atol=0):  # Division can blur whole numbers.
            own = own.round()
        return None if (own == 1).all() else own

    @cached_property
    def weight_scale(self) -> float:
        """The case weight of one observation: 1, or the mean of weights that count no repeats."""
        if self.case_weights is None or self.frequency_weights is not None:
            return 1.0
        return float(self.case_weights.mean())

    @cached_property
    def frequency_weights(self) -> Floats | None:
        """The case weights if they are frequency weights, which count repeats of a row."""
        weights = self.case_weights
        if weights is None or (weights % 1).any() or weights.sum() > 2**53:
            return None
        if self.weights_are_counts is not None:
            return weights if self.weights_are_counts else None
        if not len(self) or weights.mean() <= MAX_MEAN_FREQUENCY or self._is_frequency_table():
            return weights
        return None

    @cached_property
    def size(self) -> int:
        """The number of observations: the sum of the frequency weights, or else the rows."""
        return len(self) if self.frequency_weights is None else int(self.frequency_weights.sum())

    @cached_property
    def n_originals(self) -> int:
        """The `size` without the copies of other rows. Rows equal by chance are not copies."""
        if self.groups is not None:
            return len(self) if self.n_units == len(self) else self._count_distinct(self.groups)
        if self.size > len(self) and self._weights_make_copies:
            return self._count_distinct()
        return self.size

    def _is_frequency_table(self) -> bool:
        """Whether each row is listed once, and is coarse enough for many cases to share it."""
        return self._count_distinct() == len(self) and not self._weights_make_copies

    @cached_property
    def _weights_make_copies(self) -> bool:
        """Whether repeating each row by its weight gives more repeats than chance explains."""
        columns = self._columns()
        first = first_equal(columns, np.arange(len(self)))
        repeats = np.bincount(first, self.case_weights).astype(np.int64)
        distinct = np.flatnonzero(repeats)
        return are_copies(columns, distinct, repeats[distinct])

    def _count_distinct(self, *extra_columns: Ints) -> int:
        """The number of rows that differ in a predictor, the target or an extra column."""
        return len(pd.unique(first_equal(self._columns(*extra_columns), np.arange(len(self)))))

    def _columns(self, *extra_columns: Ints) -> list[pd.Series]:
        return [pd.Series(values, copy=False) for values in (*extra_columns, *self.X.T, self.y)]

    @property
    def active_target(self) -> int:
        """The position of `schema.target` among several."""
        names = [target.name for target in self.schema.targets]
        return names.index(self.schema.target.name) if names else 0

    def for_target(self, target: int) -> "Dataset":
        """The same rows with another of the targets active. X is not copied."""
        if self.ys is None or target == self.active_target:
            return self
        schema = self.schema.model_copy(update={"target": self.schema.targets[target]})
        return replace(self, schema=schema, y=np.ascontiguousarray(self.ys[:, target]))

    @property
    def each_target(self) -> list["Dataset"]:
        """The same rows with each target active, in order."""
        return [self.for_target(target) for target in range(len(self.schema.each_target))]

    def with_response(self, y: Floats, weights: Floats | None, target: Target) -> "Dataset":
        """The same rows with another response, and the target that records how it was made."""
        own = self.case_weights
        both = own if weights is None else weights if own is None else own * weights
        schema = self.schema.model_copy(update={"target": target})
        return replace(self, schema=schema, y=y, weights=both, response_weights=weights)

    def take(self, rows: Ints) -> "Dataset":
        """Return the rows at these positions. X stays stored column by column."""
        by_row = {
            name: values[rows]
            for name in ("y", "ys", "row_ids", "groups", "weights", "response_weights", "order")
            if (values := getattr(self, name)) is not None
        }
        raw = {role: values[rows] for role, values in self.raw.items()}
        return replace(self, X=np.take(self.X.T, rows, axis=1).T, raw=raw, **by_row)
