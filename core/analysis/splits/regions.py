"""The regions that a tree cuts in one or two columns, with the others held at typical values."""

from dataclasses import dataclass

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Schema
from ...tree.model import TreeModel
from ...types import LARGEST_AXIS, Floats, Ints
from ...wording import significant
from ..sampling import sample, stratified_sample
from ..typical_values import typical_values
from .node import weighted_means

MAX_POINTS = 1_500
MAX_MOVING_POINTS = 400
"""For a picture that follows a slider."""
MAX_CUTS = 120
MAX_LEVELS = 30
POOLS = 40


@dataclass(frozen=True, eq=False)
class PlotData:
    """The rows under a picture of the regions, which stay the same as the tree grows."""

    points: Dataset
    train: Dataset
    typical: Floats
    """Each column's median or most common level."""

    @staticmethod
    def of(train: Dataset) -> "PlotData":
        typical = typical_values(sample(train, 20_000, 5_000_000, seed=0), train.schema.names)
        values = np.array([significant(one.value) for one in typical.values()])
        return PlotData(points_of(train, np.arange(len(train))), train, values)


@dataclass(frozen=True, eq=False)
class Regions:
    columns: tuple[int, ...]
    edges: tuple[Floats, ...]
    """For each column, the borders of a grid in whose cells the tree's answer is constant."""
    leaves: Ints
    """The leaf of each cell, with the first column along the first axis."""
    held: dict[int, float]
    """The other columns that the tree uses, and their values."""
    undrawn: int
    """The points that have no place in the picture."""


def points_of(train: Dataset, rows: Ints, most: int = MAX_POINTS) -> Dataset:
    """Those of some rows that a picture shows."""
    return train.take(stratified_sample(train, rows, most, seed=0))


def pooled_rates(train: Dataset, column: int) -> tuple[Floats, Floats]:
    """The column's mean and the response's, in pools of rows with neighbouring values.

    One row's rate says little where its exposure is small.
    """
    known = np.abs(train.X[:, column]) < LARGEST_AXIS
    x, y, weights = train.X[known, column], train.y[known], train.row_weights[known]
    starts = np.unique(x)
    if len(starts) > POOLS:
        starts = np.unique(np.quantile(x, np.arange(POOLS) / POOLS, method="lower"))
    pool = np.searchsorted(starts, x, side="right") - 1
    return weighted_means(pool, x, weights, 0), weighted_means(pool, y, weights, 0)


def drawable(schema: Schema) -> list[int]:
    return [at for at, column in enumerate(schema.columns) if len(column.levels) <= MAX_LEVELS]


def suggested(model: TreeModel) -> list[int]:
    """The drawable columns, those that matter most to the tree first."""
    importance = model.tree.importances(len(model.schema.columns))
    return sorted(drawable(model.schema), key=lambda column: -importance[column])


def regions(model: TreeModel, plot_data: PlotData, columns: tuple[int, ...]) -> Regions:
    tree = model.tree
    edges = tuple(_edges(model, plot_data, column) for column in columns)
    centres = np.meshgrid(*(cuts[:-1] / 2 + cuts[1:] / 2 for cuts in edges), indexing="ij")
    used = tree.asked
    # Only the columns that are asked about, so that a wide table makes no wide grid.
    grid = np.empty((centres[0].size, len(used)))
    for at, column in enumerate(used):
        varied = column in columns
        grid[:, at] = (
            centres[columns.index(column)].ravel() if varied else plot_data.typical[column]
        )
    leaves = tree.narrowed().apply(grid)
    held = {int(at): float(plot_data.typical[at]) for at in used if at not in columns}
    undrawn = np.count_nonzero(~np.isfinite(plot_data.points.X[:, columns]).all(axis=1))
    return Regions(columns, edges, leaves.reshape(centres[0].shape), held, int(undrawn))


def _edges(model: TreeModel, plot_data: PlotData, column: int) -> Floats:
    if levels := model.schema.columns[column].levels:
        return np.linspace(-0.5, len(levels) - 0.5, len(levels) + 1)
    values = plot_data.points.X[:, column]
    values = values[np.abs(values) < LARGEST_AXIS]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    margin = (high - low) / 25 or 0.5
    cuts = model.tree.splits.thresholds_of(column)
    cuts = cuts[(low - margin < cuts) & (cuts < high + margin)][:MAX_CUTS]
    return np.unique([low - margin, *cuts, high + margin])
