"""CHAID (Kass, 1980): merge levels that do not differ, and split on the most significant column.

A candidate's score is minus the logarithm of its p-value, after Bonferroni's adjustment.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ...objective import significance
from ...objective.significance import COUNT, SLOTS, WEIGHT, Observations
from ...types import Floats, Ints
from ..criteria import POISSON
from ..kernels import criteria
from ..kernels.best_splits import tidy_midpoints
from ..kernels.bins import MISSING
from ..kernels.nodes import Rows
from ..search import Frontier, Search
from ..split import ABSENT, Split
from .base import Candidate, Splitter
from .merging import MOST_PAIRED, TIE, merge

INTERVALS = 10
"""A number is first cut into so many, of about equal size."""


class Merging(NamedTuple):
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
    log_p: float
    """Of the groups that remain, before the adjustment."""
    can_split: bool
    """Whether there are several of those, each large enough for a leaf."""
    is_ordered: bool

    def groups(self) -> Ints:
        """The group of each of the `levels`, numbered in order. Missing values alone come last."""
        joined, levels = list(range(len(self.levels))), self.levels.tolist()
        for first, second in self.steps.tolist()[::-1]:
            joined[first] = joined[second]
        numbers: dict[int, int] = {}
        for at in sorted(range(len(levels)), key=lambda at: levels[at] or math.inf):
            numbers.setdefault(joined[at], len(numbers))
        return np.array([numbers[group] for group in joined])

    def final_table(self) -> Floats:
        """The tallies of the `groups`."""
        groups, n_groups = self.groups(), len(self.levels) - len(self.steps)
        if self.observations.groups is None:
            return (groups == np.arange(n_groups)[:, None]) @ self.table
        # The variances of levels do not add up where one group of rows has several of them.
        by_level = np.zeros(self.levels.max() + 1, np.int64)
        by_level[self.levels] = groups
        return self.observations.table(by_level[self.level_of], n_groups)

    @property
    def log_multiplier(self) -> float:
        n_levels, has_missing = len(self.levels), bool(self.levels[0] == MISSING)
        return log_bonferroni(n_levels, n_levels - len(self.steps), self.is_ordered, has_missing)

    @property
    def score(self) -> float:
        return -self.log_p - self.log_multiplier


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
        levels = table[:, COUNT].nonzero()[0]
        if not is_ordered and len(levels) > MOST_PAIRED:  # Similar levels become neighbours.
            slot = SLOTS + (table[:, SLOTS:].sum(axis=0).argmax() if search.n_classes else 0)
            means = table[levels, slot] / table[levels, WEIGHT]
            levels = levels[np.argsort(means, kind="stable")]
        table, floats = table[levels], is_ordered and bool(levels[0] == MISSING)
        # The table has no class weights, so the least weight is put on its scale.
        least = search.min_weight and search.min_weight * table[:, WEIGHT].sum() / rows.weight.sum()
        kind, limits = observations.kind, (self._log_level, float(search.min_leaf), float(least))
        outcome = merge(kind, table, is_ordered, floats, *limits)
        merging = Merging(column, observations, level_of, levels, table, *outcome, is_ordered)
        if observations.groups is None:
            return merging
        figures = significance.statistic(kind, merging.final_table())
        return merging._replace(log_p=significance.log_p_value(kind, *figures))

    def candidate(self, frontier: Frontier, node: int, column: int) -> Candidate | None:
        return self.best(frontier, node, np.array([column]))

    def best(self, frontier: Frontier, node: int, columns: Ints) -> Candidate | None:
        """Only the winner's split and gain are worked out."""
        rows, winner = frontier.rows_at(node), None
        rows = rows._replace(ids=rows.ids.astype(np.intp))  # Once, and not by each column's `take`.
        observations, score = self.observations(rows), -math.inf
        for column in sorted(columns.tolist()):
            found = self.merging(rows, column, observations)
            if found.can_split and found.score > score + TIE:
                winner, score = found, found.score
        if not winner:
            return None
        table = winner.final_table()
        gain = self._gain(table, frontier.nodes.total[node])
        return Candidate(self._split(rows, winner, table), gain, 0.0, score, log_p=min(-score, 0.0))

    def accepts(self, candidate: Candidate) -> bool:
        return -candidate.score <= self._log_level

    def tolerance(self, frontier: Frontier, node: int) -> float:
        return TIE

    def levels(self, ids: Ints, column: int) -> Ints:
        codes = self.search.bins.codes[column].take(ids).astype(np.int64)
        return codes if self.search.bins.n_levels[column] else self._level_of_bin(column)[codes]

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

    def _split(self, rows: Rows, merging: Merging, table: Floats) -> Split:
        """What no row at the node has goes down the largest branch, or on a scale the nearest."""
        bins, column, groups = self.search.bins, merging.column, merging.groups()
        is_known = merging.levels != MISSING
        known, branches = merging.levels[is_known] - 1, groups[is_known]
        largest = int(branches[table[branches, COUNT].argmax()])
        missing = largest if is_known.all() else int(groups[~is_known][0])
        if not bins.n_levels[column]:
            lows, highs = self.ranges(rows, merging)
            last = np.flatnonzero(np.diff(branches))
            cuts = tidy_midpoints(highs[last], lows[last + 1], bins.steps[column])
            return Split.into_bands(column, cuts.tolist(), missing)
        routes = np.full(bins.n_levels[column], ABSENT)
        routes[known] = branches
        if merging.is_ordered:
            routes = branches[np.searchsorted((known[:-1] + known[1:]) / 2, np.arange(len(routes)))]
        return Split(column, branches=tuple(routes.tolist()), missing=missing, unseen=largest)

    def ranges(self, rows: Rows, merging: Merging) -> tuple[Floats, Floats]:
        """The lowest and the highest value in each interval of a number that has rows."""
        values = self.search.bins.values[merging.column].take(rows.ids)
        lows, highs = np.full((2, merging.levels[-1] + 1), [[np.inf], [-np.inf]])
        with np.errstate(invalid="ignore"):
            np.minimum.at(lows, merging.level_of, values)
            np.maximum.at(highs, merging.level_of, values)
        known = merging.levels[merging.levels != MISSING]
        return lows[known], highs[known]

    def _gain(self, table: Floats, total: Floats) -> float:
        """From the branches' table, and the node's own tally, which has the class weights."""
        criterion, weights = self.search.criterion, table[:, WEIGHT]
        if not criterion.for_classes:
            means, overall = table[:, SLOTS] / weights, table[:, SLOTS].sum() / weights.sum()
            return float(weights @ criterion.loss(means, overall) / weights.sum())
        whole, unweighted = total[criteria.SLOTS :][: self.search.n_classes], table[:, SLOTS:]
        by_class = unweighted * whole / np.where(whole > 0, unweighted.sum(axis=0), 1.0)
        left = by_class.sum(axis=1) @ criterion.class_impurity(by_class) / whole.sum()
        return max(float(criterion.class_impurity(whole) - left), 0.0)
