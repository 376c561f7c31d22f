"""The training rows in aggregate: what a project keeps, to measure new rows against."""

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeFloat, NonNegativeInt, model_validator

from ..data.dataset import Dataset
from ..data.schema import Column
from ..objective.intervals import Design
from ..tree.model import TreeModel
from ..types import Floats, Frozen

BINS, MOST_LEVELS, ROWS_A_BIN = 10, 20, 20


class Bins(Frozen):
    """A column's training rows: up to each edge or in each level, the rest, and the missing."""

    edges: tuple[FiniteFloat, ...] = ()
    levels: tuple[NonNegativeInt, ...] = ()
    shares: tuple[NonNegativeFloat, ...]

    @model_validator(mode="after")
    def _one_share_each(self) -> "Bins":
        if len(self.shares) != len(self.edges) + len(self.levels) + 2:
            raise ValueError("each bin needs one share")
        return self

    @staticmethod
    def of(column: Column, values: Floats, weights: Floats | None) -> "Bins":
        known = values[:: len(values) // 200_000 + 1]
        distinct, rows = np.unique(known[np.isfinite(known)], return_counts=True)
        edges, levels = distinct[:0], distinct[:0]
        if not column.continuous:
            levels = np.sort(distinct[np.argsort(-rows, kind="stable")[:MOST_LEVELS]])
        elif len(distinct) <= (wanted := int(np.clip(rows.sum() // ROWS_A_BIN, 2, BINS))):
            edges = distinct[:-1]
        else:
            at = np.searchsorted(rows.cumsum(), rows.sum() * np.arange(1, wanted) / wanted)
            edges = distinct[np.unique(np.minimum(at, len(distinct) - 2))]
        empty = [0.0] * (len(edges) + len(levels) + 2)
        bins = Bins(edges=edges.tolist(), levels=levels.astype(int).tolist(), shares=empty)
        return bins.replace(shares=bins.shares_of(values, weights).tolist())

    def shares_of(self, values: Floats, weights: Floats | None) -> Floats:
        size, place = len(self.shares), np.searchsorted(self.edges or self.levels, values)
        if self.levels:
            place[~np.isin(values, self.levels)] = size - 2
        found = np.bincount(np.where(np.isnan(values), size - 1, place), weights, size)
        return found / found.sum()


class Population(Frozen):
    """The training rows, as far as new ones are measured against them."""

    units: FiniteFloat = Field(gt=0)
    """How many equal, independent groups they are worth."""
    bins: dict[str, Bins] = {}
    """For each column that the tree asks about."""
    weight: Column | None = None
    groups: tuple[str, ...] = ()
    """The file's names for the columns that tell which rows belong together."""
    rows_a_group: FiniteFloat = Field(1.0, ge=1)

    @staticmethod
    def of(
        model: TreeModel, train: Dataset, weight: Column | None, groups: tuple[str, ...]
    ) -> "Population":
        columns = [(model.schema.columns[at], train.X[:, at]) for at in model.tree.asked]
        return Population(
            units=units_of(train),
            bins={c.name: Bins.of(c, values, train.share_weights) for c, values in columns},
            weight=weight,
            groups=groups,
            rows_a_group=len(train) / train.n_units,
        )


def units_of(rows: Dataset) -> float:
    if rows.share_weights is None and rows.groups is None:
        return float(len(rows))
    return Design.of(len(rows), rows.share_weights, rows.groups).units()
