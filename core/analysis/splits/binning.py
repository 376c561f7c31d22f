"""Supervised binning: the bands of a number, or the groups of levels, that part the target best.

A column is first cut finely. Dynamic programming then merges neighbours into the bins with the
largest chi-squared: the likelihood ratio for classes, and the variance explained for a number.
"""

from typing import NamedTuple

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Column
from ...tree.kernels.best_splits import tidy_midpoints
from ...tree.kernels.bins import MISSING
from ...tree.split import ABSENT, Split
from ...types import Floats, Ints

MOST_BINS = 8
LEAST_SHARE = 0.05
"""Of all the rows: the fewest in a bin, but for that of missing values."""
SIGNIFICANCE = 0.001
"""Each further bin must add a chi-squared of this p-value. It is low, as many cuts are tried."""
FINE_BINS = 256
MOST_SORTED = 100_000
MANY_LEVELS, RARE_LEVEL = 30, 20
"""Of more than `MANY_LEVELS` levels, those with fewer rows than this stay together."""


class _Tallies(NamedTuple):
    """Of each of a column's fine bins."""

    rows: Floats
    residuals: Floats
    """Bins × classes, or one column for a number: the observed sum less the expected."""
    variances: Floats
    """Those of the residuals. For classes they are the expected counts."""

    def merged(self, into: Ints) -> "_Tallies":
        """Summed by each one's new place, of which -1 is none."""
        sums = _Tallies._make(np.zeros((into.max() + 2, *part.shape[1:])) for part in self)
        for total, part in zip(sums, self, strict=True):
            np.add.at(total, into, part)
        return _Tallies._make(total[:-1] for total in sums)


def best_bins(
    data: Dataset,
    column: int,
    n_bins: int | None = None,
    monotone: bool = False,
    least_share: float = LEAST_SHARE,
) -> Split:
    """A split of these rows with a branch for each bin, and a last one for any missing values.

    `n_bins` does not count that last one, and there are fewer if no more can be had. With None,
    there are as many as differ clearly. If `monotone`, the rate only rises or only falls along
    the bins, which needs two classes or a number.
    """
    described, values = data.schema.columns[column], data.X[:, column]
    cuts = _fine_cuts(described, values) if described.continuous else []
    codes = 1 + (np.searchsorted(cuts, values) if described.continuous else values)
    codes = np.where(np.isnan(values), MISSING, codes).astype(np.intp)
    tallies = _tally(data, codes, 2 + max(len(cuts), len(described.levels) - 1))
    has_missing, present = bool(tallies.rows[MISSING]), 1 + np.flatnonzero(tallies.rows[1:])
    off_scale = [
        c for c in present if described.ordered and described.levels[c - 1] in described.off_scale
    ]
    present = np.setdiff1d(present, off_scale)
    branch = np.full(len(tallies.rows), ABSENT)
    if len(present):
        is_ordered = described.continuous or described.ordered
        fine = _fine_bins(tallies, present, is_ordered)
        wanted = n_bins and max(1, n_bins - bool(off_scale))
        branch[present] = _merge(
            tallies.merged(fine), wanted, monotone, is_ordered, least_share * data.size
        )[fine[present]]
    branch[off_scale] = branch.max() + 1
    largest = int(np.bincount(branch + 1, tallies.rows, 2)[1:].argmax())
    missing = int(branch.max()) + 1 if has_missing else largest
    if not described.continuous:
        return Split(column, 0.0, tuple(branch[1:].tolist()), missing, largest)
    kept = [cuts[code - 1] for code in present[np.flatnonzero(np.diff(branch[present]))]]
    return Split.into_bands(column, kept, missing if kept else 1)


def _fine_cuts(column: Column, values: Floats) -> list[float]:
    """Short thresholds between a number's distinct values, or of many, between its quantiles."""
    known = values[~np.isnan(values)]
    known = np.sort(known[:: 1 + len(known) // MOST_SORTED])
    if len(points := np.unique(known)) > FINE_BINS:
        points = np.unique(known[np.linspace(0, len(known) - 1, FINE_BINS).astype(np.intp)])
    return tidy_midpoints(points[:-1], points[1:], np.array(column.steps, np.float64)).tolist()


def _tally(data: Dataset, codes: Ints, n_codes: int) -> _Tallies:
    """The variance allows for unequal weights, so that they do not make bins seem to differ."""
    weights, repeats = data.row_weights, data.frequency_weights
    squares = weights**2 if repeats is None else weights**2 / repeats
    rows = np.bincount(codes, repeats, n_codes).astype(np.float64)
    shares = np.bincount(codes, weights, n_codes)[:, None] / weights.sum()
    if n_classes := data.n_classes:
        cells = codes * n_classes + data.y.astype(np.intp)
        counts = np.bincount(cells, weights, n_codes * n_classes).reshape(n_codes, n_classes)
        counts = counts[:, counts.any(axis=0)] * weights.sum() / squares.sum()
        expected = shares * counts.sum(axis=0)
        return _Tallies(rows, counts - expected, expected)
    errors = data.y - data.y[0]  # So that those of a constant are exactly zero.
    errors -= np.average(errors, weights=weights)
    residuals = np.bincount(codes, weights * errors, n_codes).astype(np.float64)[:, None]
    return _Tallies(rows, residuals, shares * (squares @ errors**2 or 1.0))


def _fine_bins(tallies: _Tallies, present: Ints, is_ordered: bool) -> Ints:
    """For each code its place in a row of at most `FINE_BINS`, or -1 if it is not `present`.

    Levels with no order are put in that of their rates, or of their classes' main axis.
    """
    place = np.full(len(tallies.rows), -1)
    place[present] = np.arange(len(present))
    if not is_ordered:
        if len(present) > MANY_LEVELS and (is_rare := tallies.rows[present] < RARE_LEVEL).any():
            place[present] = np.where(is_rare, (~is_rare).sum(), np.cumsum(~is_rare) - 1)
        _, residuals, variances = tallies.merged(place)
        standard = residuals / np.sqrt(variances)
        axis = np.linalg.svd(standard, full_matrices=False)[2][0]
        rates = standard @ (axis if axis[-1] >= 0 else -axis) / np.sqrt(variances[:, 0])
        place[present] = rates.argsort(kind="stable").argsort()[place[present]]
    if len(rows := tallies.merged(place).rows) > FINE_BINS:
        middles = (np.cumsum(rows) - rows / 2) * FINE_BINS // rows.sum()
        place[present] = np.unique(middles, return_inverse=True)[1][place[present]]
    return place


def _merge(
    fine: _Tallies, n_bins: int | None, monotone: bool, is_ordered: bool, fewest: float
) -> Ints:
    """The bin of each fine bin."""
    from scipy.special import chdtri, xlogy

    ends = (np.cumsum(np.insert(part, 0, 0, axis=0), axis=0) for part in fine)
    # By a bin's start, and then by its end.
    rows, residuals, variances = (end[None] - end[:, None] for end in ends)
    rates = residuals / np.where(variances > 0, variances, np.inf)
    df = residuals.shape[2] - 1
    observed = np.maximum(variances + residuals, 0) * (variances > 0)
    terms = 2 * xlogy(observed, np.maximum(1 + rates, 1e-300)) if df else residuals * rates
    statistic, df = terms.sum(axis=2), max(df, 1)
    orders = (rates[..., -1], -rates[..., -1]) if monotone and is_ordered else (None,)
    for least in (fewest, 0):
        scores = np.where(rows > max(0, least - 1e-9), statistic, -np.inf)
        found = [one for order in orders for one in _partitions(scores, n_bins or MOST_BINS, order)]
        if any(len(starts) == (n_bins or 1) for _, starts in found):
            break
    if n_bins:
        _, starts = max(found, key=lambda one: (len(one[1]), one[0]))
    else:
        penalty = chdtri(df, SIGNIFICANCE)
        _, starts = max(found, key=lambda one: one[0] - penalty * len(one[1]))
        # Sorting many levels by their rates makes even noise look like a trend.
        all_apart = statistic.diagonal(1).sum() - statistic[0, -1]
        if not is_ordered and all_apart < chdtri(df * (len(fine.rows) - 1), 0.05):
            starts = [0]
    return np.searchsorted(starts, np.arange(len(fine.rows)), side="right") - 1


def _partitions(scores: Floats, most: int, rising: Floats | None) -> list[tuple[float, list[int]]]:
    """For each possible number of bins up to `most`: the best total score, and where they start.

    `scores` and `rising` are by a bin's start and end. `rising` must go up from bin to bin.
    """
    if rising is not None:
        # For each start: the bins that end there, by their rate, and how many lie below each next.
        order = np.argsort(rising, axis=0)
        pairs = zip(np.take_along_axis(rising, order, axis=0).T, rising, strict=True)
        n_below = np.array([np.searchsorted(before, after) for before, after in pairs])
    # A layer for each number of bins: the best total, by the start and the end of the last one.
    layers = [np.where(np.arange(len(scores))[:, None] == 0, scores, -np.inf)]
    found: list[tuple[float, list[int]]] = []
    while len(found) < most and np.isfinite(total := layers[-1][:, -1].max()):
        starts, end = [int(layers[-1][:, -1].argmax())], len(scores) - 1
        for layer in layers[-2::-1]:
            start = starts[0]
            may_precede = rising is None or rising[:, start] < rising[start, end]
            starts.insert(0, int(np.where(may_precede, layer[:, start], -np.inf).argmax()))
            end = start
        found.append((float(total), starts))
        if rising is None:
            before = layers[-1].max(axis=0)[:, None]
        else:
            so_far = np.maximum.accumulate(np.take_along_axis(layers[-1], order, axis=0)).T
            before = np.where(n_below > 0, np.take_along_axis(so_far, n_below - 1, axis=1), -np.inf)
        layers.append(before + scores)
    return found
