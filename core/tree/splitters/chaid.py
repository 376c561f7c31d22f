"""CHAID (Kass, 1980): merge levels that do not differ, and split on the most significant column.

A candidate's score is minus the logarithm of its p-value, after Bonferroni's adjustment.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...objective import significance
from ...objective.significance import COUNT, SLOTS, WEIGHT, Observations
from ...types import Floats, Ints
from ..criteria import POISSON
from ..kernels import criteria
from ..kernels.best_splits import tidy_midpoints
from ..kernels.bins import MISSING
from ..kernels.nodes import Rows, partition, summarise
from ..kernels.routing import Splits
from ..search import Frontier, Search
from ..split import ABSENT, Split
from .base import Candidate, Splitter
from .merging import MOST_PAIRED, TIE, merge

INTERVALS = 10
"""A number is first cut into so many, of about equal size."""


@dataclass(frozen=True, eq=False)
class Merging:
    """How one column's levels were merged at a node."""

    column: int
    observations: Observations
    level_of: Ints
    """Each row's level: 0 where it is missing, and otherwise its category or interval from 1."""
    levels: Ints
    """Those that have rows."""
    table: Floats
    """Their tallies, before any merging."""
    steps: Ints
    """Pairs of positions in `levels`. The group of the first joins that of the second."""
    is_ordered: bool

    def groups(self, n_steps: int | None = None) -> Ints:
        """The group of each of the `levels` after some steps, by default all.

        Groups are numbered by their first level. Missing values alone come last.
        """
        joined = list(range(len(self.levels)))
        for first, second in self.steps[:n_steps].tolist()[::-1]:
            joined[first] = joined[second]
        numbers: dict[int, int] = {}
        for position in np.lexsort((self.levels, self.levels == MISSING)).tolist():
            numbers.setdefault(joined[position], len(numbers))
        return np.array([numbers[group] for group in joined])

    def table_of(self, groups: Ints) -> Floats:
        """The tallies of groups of the `levels`, for testing them all together."""
        if self.observations.groups is None:
            return summed(self.table, groups)
        # The variances of levels do not add up where they share a group of rows.
        return self.observations.table(self.group_of_rows(groups), int(groups.max()) + 1)

    def group_of_rows(self, groups: Ints) -> Ints:
        by_level = np.zeros(self.levels.max() + 1, np.int64)
        by_level[self.levels] = groups
        return by_level[self.level_of]

    @cached_property
    def final_table(self) -> Floats:
        return self.table_of(self.groups())

    @property
    def log_multiplier(self) -> float:
        n_levels, has_missing = len(self.levels), self.levels[0] == MISSING
        return log_bonferroni(n_levels, n_levels - len(self.steps), self.is_ordered, has_missing)

    @cached_property
    def score(self) -> float:
        kind = self.observations.kind
        log_p = significance.log_p_value(kind, *significance.statistic(kind, self.final_table))
        return -log_p - self.log_multiplier


def summed(table: Floats, groups: Ints) -> Floats:
    sums = np.zeros((groups.max() + 1, table.shape[1]))
    np.add.at(sums, groups, table)
    return sums


@cache
def log_bonferroni(n_levels: int, n_groups: int, is_ordered: bool, has_missing: bool) -> float:
    """Of the number of ways to merge so many levels, the missing one included, into the groups."""
    if n_groups in (1, n_levels):
        return 0.0
    if not is_ordered:  # A Stirling number of the second kind.
        terms = (
            (-1) ** k * math.comb(n_groups, k) * (n_groups - k) ** n_levels for k in range(n_groups)
        )
        return math.log(sum(terms) // math.factorial(n_groups))
    if not has_missing:
        return math.log(math.comb(n_levels - 1, n_groups - 1))
    apart, joined = (math.comb(n_levels - 2, n_groups - k) for k in (2, 1))
    return math.log(apart + n_groups * joined)


class Chaid(Splitter):
    label = "CHAID"
    takes_several_targets = False

    def __init__(self, search: Search, seed: int = 0) -> None:
        super().__init__(search, seed)
        self._log_level = math.log(search.growth.significance)
        self._level_of_bin = cache(self._levels_of_bins)

    def observations(self, rows: Rows) -> Observations:
        """With the rows' own weights. Those that balance the classes are no evidence."""
        search, kind = self.search, significance.F
        if search.n_classes or search.criterion == POISSON:
            kind = significance.CHI_SQUARED if search.n_classes else significance.POISSON
        return Observations.of(kind, rows.y, search.n_classes, *search.design_of(rows.ids).values())

    def merging(self, rows: Rows, column: int, observations: Observations) -> Merging:
        search, level_of = self.search, self.levels(rows.ids, column)
        is_ordered = not search.bins.n_levels[column] or bool(search.bins.ordered[column])
        table = observations.table(level_of, int(self._level_of_bin(column)[-1]) + 1)
        levels = np.flatnonzero(table[:, COUNT])
        if not is_ordered and len(levels) > MOST_PAIRED:  # Similar levels become neighbours.
            slot = SLOTS + (table[:, SLOTS:].sum(axis=0).argmax() if search.n_classes else 0)
            means = table[levels, slot] / table[levels, WEIGHT]
            levels = levels[np.argsort(means, kind="stable")]
        table, floats = table[levels], is_ordered and bool(levels[0] == MISSING)
        limits = self._log_level, float(search.min_leaf), self._least_weight(rows, table)
        steps = merge(observations.kind, table.copy(), is_ordered, floats, *limits)
        return Merging(column, observations, level_of, levels, table, steps, is_ordered)

    def candidate(self, frontier: Frontier, node: int, column: int) -> Candidate | None:
        return self.best(frontier, node, np.array([column]))

    def best(self, frontier: Frontier, node: int, columns: Ints) -> Candidate | None:
        """Only the winner's split and gain are worked out."""
        rows, winner = frontier.rows_at(node), None
        observations = self.observations(rows)
        for column in sorted(columns.tolist()):
            found = self.merging(rows, column, observations)
            if self._can_split(rows, found) and (not winner or found.score > winner.score + TIE):
                winner = found
        if not winner:
            return None
        split, score = self._split(rows, winner), winner.score
        return Candidate(split, self._gain(rows, split), 0.0, score, log_p=min(-score, 0.0))

    def accepts(self, candidate: Candidate) -> bool:
        return -candidate.score <= self._log_level

    def tolerance(self, frontier: Frontier, node: int) -> float:
        return TIE

    def levels(self, ids: Ints, column: int) -> Ints:
        return self._level_of_bin(column).take(self.search.bins.codes[column].take(ids))

    def _levels_of_bins(self, column: int) -> Ints:
        """A number's intervals are runs of the engine's bins, and the same at every node."""
        bins = self.search.bins
        if bins.n_levels[column]:
            return np.arange(bins.n_bins[column])
        sizes = np.bincount(bins.codes[column], self.search.sizes, bins.n_bins[column])[1:]
        if np.count_nonzero(sizes) <= INTERVALS:
            return np.arange(len(sizes) + 1)
        middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        return np.append(MISSING, 1 + (middles * INTERVALS).astype(np.int64))

    def _least_weight(self, rows: Rows, table: Floats) -> float:
        """`Search.min_weight`, on the scale of a table that has no class weights."""
        least = self.search.min_weight
        return float(least * table[:, WEIGHT].sum() / rows.weight.sum()) if least else 0.0

    def _can_split(self, rows: Rows, merging: Merging) -> bool:
        if len(merging.levels) < 2:
            return False
        table = merging.final_table
        is_heavy = table[:, WEIGHT].min() >= self._least_weight(rows, table)
        return bool(is_heavy and table[:, COUNT].min() >= self.search.min_leaf)

    def _split(self, rows: Rows, merging: Merging) -> Split:
        """What no row at the node has goes down the largest branch, or on a scale the nearest."""
        bins, column, groups = self.search.bins, merging.column, merging.groups()
        is_known = merging.levels != MISSING
        known, branches = merging.levels[is_known] - 1, groups[is_known]
        largest = int(branches[merging.final_table[branches, COUNT].argmax()])
        missing = largest if is_known.all() else int(groups[~is_known][0])
        if not bins.n_levels[column]:
            lows, highs = self.ranges(rows, merging)
            last = np.flatnonzero(np.diff(branches))
            cuts = tidy_midpoints(highs[last], lows[last + 1], bins.steps[column])
            return Split.into_bands(column, cuts.tolist(), missing)
        table = np.full(bins.n_levels[column], ABSENT)
        table[known] = branches
        if merging.is_ordered:
            table = branches[np.searchsorted((known[:-1] + known[1:]) / 2, np.arange(len(table)))]
        return Split(column, branches=tuple(table.tolist()), missing=missing, unseen=largest)

    def ranges(self, rows: Rows, merging: Merging) -> tuple[Floats, Floats]:
        """The lowest and the highest value in each interval of a number that has rows."""
        values = self.search.bins.values[merging.column].take(rows.ids)
        lows, highs = np.full((2, merging.levels[-1] + 1), [[np.inf], [-np.inf]])
        with np.errstate(invalid="ignore"):
            np.minimum.at(lows, merging.level_of, values)
            np.maximum.at(highs, merging.level_of, values)
        known = merging.levels[merging.levels != MISSING]
        return lows[known], highs[known]

    def _gain(self, rows: Rows, split: Split) -> float:
        search, node, moved = self.search, self.search.node(rows), rows.blank()
        ends = partition(search.bins.values, rows, node, Splits.of([split]), moved)
        children = summarise(moved, *ends, search.criterion.code, search.n_classes)
        left = np.average(children.impurity, weights=children.total[:, criteria.WEIGHT])
        return max(float(node.impurity[0] - left), 0.0)
