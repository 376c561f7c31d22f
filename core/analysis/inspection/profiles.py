"""One column at a time: its summary figures, and its distribution by class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.schema import Column
from ...data.table import Table
from ...types import Floats, Ints
from ...wording import percent, rounded
from .outcome import Outcome

BARS = 20
BINS = 30
LISTED = 200


@dataclass(frozen=True, eq=False)
class Distribution:
    """Bars with a label each, or a histogram with edges."""

    counts: Ints
    """Bars × classes, over the rows that have a target. Regression has one class."""
    means: Floats
    """Regression: the target's mean in each bar."""
    labels: tuple[str, ...] = ()
    edges: Floats | None = None
    outliers: int = 0
    """Values beyond the edges, which are counted in the outermost bars."""


@dataclass(frozen=True, eq=False)
class Profile:
    column: Column
    unique: int
    figures: dict[str, str]
    values: dict[str, int]
    """The commonest values, with their rows."""
    distribution: Distribution


def profile(table: Table, column: Column, outcome: Outcome) -> Profile:
    series = table.frame[column.name]
    ordered = column.continuous
    if ordered:
        values = column.encode(series)
        distinct, rows = np.unique(values[~np.isnan(values)], return_counts=True)
    else:
        codes, found = pd.factorize(series, sort=True)
        distinct = found.to_numpy()
        rows = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    spell = column.spell if ordered else str
    commonest = np.argsort(-rows, kind="stable")[:LISTED]
    listed = {spell(distinct[at]): int(rows[at]) for at in commonest}

    missing = len(series) - int(rows.sum())
    figures = {
        "Unique values": f"{len(distinct):,}",
        "Missing": f"{missing:,} ({percent(missing / len(series))})" if missing else "0",
    }
    if ordered:
        figures |= _spread(column, distinct, rows)
    elif listed:
        figures["Commonest"] = f"{next(iter(listed))} ({percent(rows.max() / len(series))})"

    if ordered and np.isfinite(distinct).sum() > BARS:
        distribution = _histogram(column, values, distinct, rows, outcome)
    else:
        if ordered:
            codes = np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
        shown = np.arange(len(rows)) if ordered else commonest[:BARS]
        labels = [spell(distinct[at]) for at in shown]
        distribution = _bars(codes, shown, labels, len(distinct), outcome)
    return Profile(column, len(distinct), figures, listed, distribution)


def _quantiles(distinct: Floats, rows: Ints, shares: list[float]) -> Floats:
    """NumPy's linear quantiles, from sorted values and their counts."""
    ends = np.cumsum(rows)
    at = np.array(shares) * (ends[-1] - 1)
    low, high = (distinct[np.searchsorted(ends, side(at), "right")] for side in (np.floor, np.ceil))
    return low + (high - low) * (at % 1)


def _spread(column: Column, distinct: Floats, rows: Ints) -> dict[str, str]:
    finite = np.isfinite(distinct)
    figures = {} if finite.all() else {"Infinite": f"{rows[~finite].sum():,}"}
    distinct, rows = distinct[finite], rows[finite]
    if len(distinct) == 0:
        return figures
    lower, median, upper = _quantiles(distinct, rows, [0.25, 0.5, 0.75])
    if column.kind == "date":
        middle = median if column.timed else median - median % 86_400
        dates = {"Earliest": distinct[0], "Median": middle, "Latest": distinct[-1]}
        return figures | {name: column.spell(value) for name, value in dates.items()}
    scale = np.abs(distinct).max() or 1.0  # squares of values such as 1e300 would overflow
    mean = np.average(distinct / scale, weights=rows)
    variance = (rows * (distinct / scale - mean) ** 2).sum() / max(1, rows.sum() - 1)
    numbers = {
        "Minimum": distinct[0],
        "Lower quartile": lower,
        "Median": median,
        "Upper quartile": upper,
        "Maximum": distinct[-1],
        "Mean": mean * scale,
        "Standard deviation": np.sqrt(variance) * scale,
    }
    return figures | {name: rounded(value) for name, value in numbers.items()}


def _bars(
    codes: Ints, shown: Ints, labels: list[str], n_values: int, outcome: Outcome
) -> Distribution:
    """A bar for each value shown, one for all the others, and one for code -1, which is missing."""
    bar_of = np.full(n_values + 1, len(shown))
    bar_of[shown] = np.arange(len(shown))
    bar_of[-1] = len(shown) + 1
    counts, means = _tally(bar_of[codes], len(shown) + 2, outcome)
    labels = [*labels, f"({n_values - len(shown):,} others)", "(missing)"]
    filled = np.flatnonzero(counts.sum(axis=1))
    return Distribution(counts[filled], means[filled], tuple(labels[at] for at in filled))


def _histogram(
    column: Column, values: Floats, distinct: Floats, rows: Ints, outcome: Outcome
) -> Distribution:
    finite = np.isfinite(distinct)
    least, low, high, most = _quantiles(distinct[finite], rows[finite], [0, 0.01, 0.99, 1])
    # A few far values would squeeze all the others into one bar, but a rare class may live there.
    rare = values[outcome.known][outcome.codes == outcome.class_rows.argmin()]
    if outcome.target.classes and len(rare := rare[np.isfinite(rare)]):
        bulk = np.quantile(rare, [0.1, 0.9], method="nearest")
        low, high = min(low, bulk[0]), max(high, bulk[1])
    if high > low:
        reach = (high - low) / 2
        least, most = max(least, low - reach), min(most, high + reach)
    width = (most - least) / BINS
    step = 86_400 if column.kind == "date" else 1
    if (distinct[finite] % step == 0).all():  # else some bars would span more whole steps
        least = (np.ceil(least / step) - 0.5) * step
        width = np.ceil(((most - least) / step + 0.5) / BINS) * step
    n_bins = int(np.clip(np.ceil((most - least) / width), 1, BINS))
    edges = least + width * np.arange(n_bins + 1)
    bins = np.where(np.isnan(values), n_bins, np.searchsorted(edges[1:-1], values))
    counts, means = _tally(bins, n_bins + 1, outcome)
    outliers = int(rows[(distinct < least) | (distinct > max(most, edges[-1]))].sum())
    return Distribution(counts[:-1], means[:-1], edges=edges, outliers=outliers)


def _tally(bars: Ints, n_bars: int, outcome: Outcome) -> tuple[Ints, Floats]:
    bars, n_classes = bars[outcome.known], len(outcome.class_rows)
    counts = np.bincount(bars * n_classes + outcome.codes, minlength=n_bars * n_classes)
    counts = counts.reshape(n_bars, n_classes)
    with np.errstate(invalid="ignore"):
        return counts, np.bincount(bars, outcome.y, n_bars) / counts.sum(axis=1)
