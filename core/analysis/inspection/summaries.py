"""The rows in use, one column at a time: its summary figures, and its distribution by class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...data.schema import DAY, Column, Target
from ...data.table import Table
from ...objective import objective_for
from ...objective.base import Objective
from ...objective.metrics import Cells
from ...objective.summary import LeafSums
from ...prepare.prepare import Prepared
from ...types import Floats, Ints
from ..splits.node import class_codes

BARS = 20
BINS = 30
LISTED = 200
OTHERS, MISSING = -2, -1
"""In `Distribution.shown`: the bar for all the rarer values, and the one for missing values."""


@dataclass(frozen=True, eq=False)
class RowsInUse:
    """The training and test rows together, in the table's order."""

    target: Target
    rows: Ints
    y: Floats
    """The objective's response."""
    weights: Floats | None
    response_weights: Floats | None
    """As in `Dataset`: the factor of `weights` that comes with the response."""
    is_weighted: bool
    """Whether the user gave the rows weights."""
    data: Dataset
    """The same rows, without their predictors or groups."""

    @staticmethod
    def of(prepared: Prepared) -> "RowsInUse":
        train, test = prepared.train, prepared.test
        order = np.argsort(np.concatenate([train.row_ids, test.row_ids]), kind="stable")

        def joined(first: Floats | None, second: Floats | None) -> Floats | None:
            return None if first is None or second is None else np.append(first, second)[order]

        data = Dataset(
            prepared.schema,
            np.empty((len(order), 0)),
            np.append(train.y, test.y)[order],
            prepared.rows,
            weights=joined(train.weights, test.weights),
            response_weights=joined(train.response_weights, test.response_weights),
            raw={role: np.append(own, test.raw[role])[order] for role, own in train.raw.items()},
        )
        by_row = data.row_ids, data.y, data.weights, data.response_weights
        return RowsInUse(prepared.schema.target, *by_row, train.case_weights is not None, data)

    def sums(self, part: Ints, size: int) -> LeafSums:
        """What the rows of a numeric target show in some parts, as they would in leaves."""
        return self.objective.leaf_sums(part, size, self.y, self.data)

    @property
    def objective(self) -> Objective:
        return objective_for(self.target)

    @property
    def row_weights(self) -> Floats:
        """The `weights`, or else a one for each row."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, table: Table, name: str) -> pd.Series:
        values = table.frame[name]
        return values if len(values) == len(self) else values.take(self.rows)

    @cached_property
    def codes(self) -> Ints:
        """Each row's class. Without classes, all rows have class 0."""
        return class_codes(self.y, len(self.target.classes))

    @cached_property
    def class_rows(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.target.classes))

    @cached_property
    def class_shares(self) -> Floats:
        """Weighted, where the rows are."""
        amounts = np.bincount(self.codes, self.weights, len(self.target.classes))
        return amounts / amounts.sum()

    @cached_property
    def mean(self) -> float:
        """Of the response, weighted. For counts, it is the overall rate."""
        return float(np.average(self.y, weights=self.weights))

    @cached_property
    def cells_of_mean(self) -> Cells:
        """All the rows as one leaf that predicts their `mean`, for a metric to score."""
        predicted = np.array([self.mean])
        sums = self.objective.row_sums(self.y, predicted, self.row_weights).sum(axis=0)
        return self.objective.cells(predicted[None], sums[None])


@dataclass(frozen=True, eq=False)
class Distribution:
    """Bars for single values, or a histogram with edges."""

    counts: Ints
    """Bars × classes, with one column where there are no classes."""
    shown: Ints | None = None
    """Each bar's value, by its position in `ColumnSummary.values`, or `OTHERS` or `MISSING`."""
    edges: Floats | None = None
    outliers: int = 0
    """Values beyond the edges, which are counted in the outermost bars."""


@dataclass(frozen=True)
class Spread:
    """Of the finite values."""

    quartiles: tuple[float, ...]
    """Five, from the least value to the greatest."""
    mean: float
    deviation: float


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    column: Column
    n_rows: int
    unique: int
    missing: int
    infinite: int
    values: tuple[float | str, ...]
    """The commonest first: labels, or else encoded values."""
    counts: tuple[int, ...]
    spread: Spread | None
    distribution: Distribution


def summarise(table: Table, column: Column, in_use: RowsInUse) -> ColumnSummary:
    series = in_use.column(table, column.name)
    spread, infinite, finite = None, 0, np.zeros(0, dtype=bool)
    if column.continuous:
        values = column.encode(series)
        distinct, rows = np.unique(values[~np.isnan(values)], return_counts=True)
        finite = np.isfinite(distinct)
        infinite = int(rows[~finite].sum())
        spread = _spread(distinct[finite], rows[finite]) if finite.any() else None
    else:
        codes, found = pd.factorize(series, sort=True)
        distinct = found.to_numpy()
        rows = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    commonest = np.argsort(-rows, kind="stable")[:LISTED]
    if finite.sum() > BARS:
        distribution = _histogram(column, values, distinct, rows, in_use)
    else:
        if column.continuous:
            codes = np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
        shown = np.arange(min(len(rows), BARS + 2 if column.continuous else BARS))
        if column.continuous or column.ordered:
            shown = np.argsort(commonest[shown])
        distribution = _bars(codes, commonest, shown, len(distinct), in_use)
    listed, counts = tuple(distinct[commonest].tolist()), tuple(rows[commonest].tolist())
    missing = len(series) - int(rows.sum())
    return ColumnSummary(
        column, len(series), len(distinct), missing, infinite, listed, counts, spread, distribution
    )


def _quantiles(distinct: Floats, rows: Ints, shares: list[float]) -> Floats:
    """NumPy's linear quantiles, from sorted values and their counts, and free of overflow."""
    ends = np.cumsum(rows)
    at = np.array(shares) * (ends[-1] - 1)
    low, high = (distinct[np.searchsorted(ends, side(at), "right")] for side in (np.floor, np.ceil))
    return np.where(low == high, low, low * (1 - at % 1) + high * (at % 1))


def _spread(distinct: Floats, rows: Ints) -> Spread:
    scale = float(np.abs(distinct).max()) or 1.0  # Squares of values such as 1e300 would overflow.
    mean = float(np.average(distinct / scale, weights=rows))
    variance = float((rows * (distinct / scale - mean) ** 2).sum() / max(1, rows.sum() - 1))
    quartiles = _quantiles(distinct, rows, [0, 0.25, 0.5, 0.75, 1])
    return Spread(tuple(quartiles.tolist()), mean * scale, variance**0.5 * scale)


def _bars(codes: Ints, listed: Ints, shown: Ints, n_values: int, in_use: RowsInUse) -> Distribution:
    bar_of = np.full(n_values + 1, len(shown))
    bar_of[listed[shown]] = np.arange(len(shown))
    bar_of[-1] = len(shown) + 1
    counts = _tally(bar_of[codes], len(shown) + 2, in_use)
    filled = np.flatnonzero(counts.sum(axis=1))
    return Distribution(counts[filled], np.append(shown, [OTHERS, MISSING])[filled])


def _histogram(
    column: Column, values: Floats, distinct: Floats, rows: Ints, in_use: RowsInUse
) -> Distribution:
    finite = np.isfinite(distinct)
    least, low, high, most = _quantiles(distinct[finite], rows[finite], [0, 0.01, 0.99, 1]).tolist()
    # A few far values would squeeze all the others into one bar, but a rare class may live there.
    rare = values[in_use.codes == in_use.class_rows.argmin()]
    if in_use.target.classes and len(rare := rare[np.isfinite(rare)]):
        bulk = np.quantile(rare, [0.1, 0.9], method="nearest").tolist()
        low, high = min(low, bulk[0]), max(high, bulk[1])
    if high > low:
        reach = high / 2 - low / 2
        least, most = max(least, low - reach), min(most, high + reach)
    edges = _edges(column, least, most, distinct[finite])
    n_bins = len(edges) - 1
    bins = np.where(np.isnan(values), n_bins, np.searchsorted(edges[1:-1], values))
    counts = _tally(bins, n_bins + 1, in_use)
    outliers = int(rows[(distinct < edges[0]) | (distinct > edges[-1])].sum())
    return Distribution(counts[:-1], edges=edges, outliers=outliers)


def _edges(column: Column, least: float, most: float, distinct: Floats) -> Floats:
    step = DAY if column.kind == "date" else 1
    if column.kind in ("time", "duration"):
        step = next((s for s in column.steps if s <= (most - least) / BINS * 2), 1)
        start = least // step * step
    elif max(-least, most) < 2**52 and (distinct % step == 0).all():
        start = (np.ceil(least / step) - 0.5) * step  # Or some bars would span more whole steps.
    else:
        return 2 * np.linspace(least / 2, most / 2, BINS + 1)  # Their difference may overflow.
    width = np.ceil((most - start) / step / BINS) * step
    return start + width * np.arange(np.ceil((most - start) / width) + 1)


def _tally(bars: Ints, n_bars: int, in_use: RowsInUse) -> Ints:
    n_classes = len(in_use.class_rows)
    counts = np.bincount(bars * n_classes + in_use.codes, minlength=n_bars * n_classes)
    return counts.reshape(n_bars, n_classes)
