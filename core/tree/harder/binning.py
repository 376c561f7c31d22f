"""From a table's values to the bins of a `BinnedTree`, and from its splits back to real ones."""

from dataclasses import dataclass

import numpy as np

from ...types import Floats, Ints
from ..kernels.best_splits import tidy_midpoints
from ..search import Search
from ..split import ABSENT, Split
from ..tree import Tree
from .binned_tree import BINS, MISSING, RARE, Codes

GREEDY_CUTS = 30
TAIL = 0.005
FEW_ROWS = 3


@dataclass(frozen=True, eq=False)
class ColumnBins:
    """One column's bins."""

    column: int
    cuts: Floats | None
    """Those of a number or a scale."""
    levels: Codes
    """The bin of each level, if it has levels."""

    @staticmethod
    def of(
        search: Search, column: int, rows: Ints, responses: Floats, greedy: Tree
    ) -> "ColumnBins":
        """`responses` are those of the `rows`, less their mean."""
        bins, one_hot = search.bins, search.growth.categories == "one_hot"
        values, n_levels = bins.values[column, rows], int(bins.n_levels[column])
        if n_levels and not bins.ordered[column]:
            known, levels = values >= 0, np.full(n_levels, RARE, np.uint8)
            present, level = np.unique(values[known].astype(np.intp), return_inverse=True)
            levels[present] = 1 + _level_bins(level, responses[known], one_hot)
            return ColumnBins(column, None, levels)
        values = values[~np.isnan(values)]
        distinct, sizes = np.unique(values, return_counts=True)
        after = np.arange(len(distinct) - 1)
        if len(after) > BINS - 2:
            # Even shares would miss a cut far out in a tail, which the greedy tree has found.
            own = np.flatnonzero((greedy.splits.column == column) & (not n_levels))
            own = own[np.argsort(-greedy.risk_drop[own], kind="stable")[:GREEDY_CUTS]]
            found = np.searchsorted(distinct, greedy.splits.threshold[own], side="right") - 1
            shares = np.linspace(0, len(values), BINS - len(own))[1:-1]
            after = np.intersect1d(after, [*found, *np.searchsorted(np.cumsum(sizes), shares)])
        cuts = tidy_midpoints(distinct[after], distinct[after + 1], bins.steps[column])
        return ColumnBins(
            column, cuts, 1 + np.searchsorted(cuts, np.arange(n_levels)).astype(np.uint8)
        )

    def encode(self, values: Floats) -> Codes:
        if self.cuts is None or len(self.levels):
            codes = self.levels[np.nan_to_num(values).astype(np.intp)]
        else:
            codes = 1 + np.searchsorted(self.cuts, values).astype(np.uint8)
        return np.where(np.isnan(values), np.uint8(MISSING), codes)

    def numbers(self, values: Floats) -> Floats:
        """Each bin's standardised mean, or 0 for missing values and levels with no order."""
        known = values[np.isfinite(values)]
        if not len(known) or (self.cuts is None and len(self.levels) > 2):
            return np.zeros(BINS)
        winsorised = known.clip(*np.quantile(known, [TAIL, 1 - TAIL], method="nearest"))
        winsorised /= np.abs(winsorised).max() or 1.0
        codes = self.encode(known)
        standard = (winsorised - winsorised.mean()) / max(winsorised.std(), 1e-12)
        return np.bincount(codes, standard, BINS) / np.bincount(codes, minlength=BINS).clip(1)

    def split(
        self, side: Codes, codes_seen: Codes, left: Floats, right: Floats, one_hot: bool
    ) -> Split:
        """`left` and `right` are the values of the real rows that it sends to each side.

        `codes_seen` also has the bins of the synthetic rows there, which place further levels.
        """
        has_missing, larger = np.isnan(np.append(left, right)).any(), int(len(left) <= len(right))
        if self.cuts is not None and not len(self.levels):
            last = BINS - 2 - int(side[1:].sum())
            threshold = np.inf if np.isnan(right).all() else float(self.cuts[last])
            return Split(
                self.column, threshold, missing=int(side[MISSING]) if has_missing else larger
            )
        branches = side[self.levels].astype(np.int64)
        unseen = 1 if one_hot and self.cuts is None else larger
        if self.cuts is None:
            branches[~np.isin(self.levels, codes_seen)] = ABSENT
        missing = int(side[MISSING]) if has_missing else unseen
        return Split(self.column, branches=tuple(branches.tolist()), missing=missing, unseen=unseen)


def _level_bins(level: Ints, responses: Floats, one_hot: bool) -> Ints:
    """From each row's level to each level's bin, both from 0.

    Where the bins are too few, levels with like responses share one, and the last is for those with
    too few rows to tell. If a split must be of one level against the rest, the commonest keep their
    own instead.
    """
    sizes, room = np.bincount(level), RARE - 1
    if len(sizes) <= room:
        return np.arange(len(sizes))
    if one_hot:
        return np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), room)
    sums = np.column_stack([np.bincount(level, response) for response in responses.T])
    means = sums / (sizes[:, None] + 1)
    widest = np.linalg.eigh(sums.T @ means).eigenvectors[:, -1]
    ranked = np.argsort(means @ widest, kind="stable")
    ranked, bins = ranked[sizes[ranked] >= FEW_ROWS], np.full(len(sizes), room)
    bins[ranked] = np.arange(len(ranked)) * room // max(len(ranked), room)
    return bins
