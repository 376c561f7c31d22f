"""Early stopping: on a large table, the noise that pruning would cut is not grown at all.

A small node stays a leaf where a chi-squared test cannot tell its best split from chance. No exact
bound would do: a node's whole impurity is above any useful alpha until it has a few dozen rows.

A weak split can hide strong ones, as in an exclusive or. So a sample of those nodes, the probes,
are grown in full. If they hold much that is no chance, the whole tree is grown in full.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..types import Bools, Floats, Ints
from .kernels.criteria import BITS, ENTROPY, POISSON, SLOTS, WEIGHT
from .kernels.nodes import Nodes
from .search import Search

LARGE_TABLE_ROWS = 50_000
"""A tree on fewer training rows is grown in full."""
MOST_OF_ONE_CLASS = 0.98
"""With a larger share of its rows in one class, a tree is grown in full. Its small nodes hold too
few rows of the other classes for the test."""
FEWEST_ROWS = 100
"""In a smaller node, the test would miss even a strong split."""
LARGEST_SHARE = 0.005
"""A node with more of the rows is always split."""
TRIES_A_COLUMN = 300
"""The test's level is one over this many for each column, as in Bonferroni's adjustment."""
NODES_A_PROBE = 16
MOST_MISSED = 0.005
"""Of the impurity that the tree removes or, if that is less, of what it leaves."""


class ChanceTest(NamedTuple):
    """For each node of a level."""

    gain: Floats
    """Of its best split, less any level penalty."""
    critical: Floats
    """The most that chance is taken to gain."""


def critical_gain(search: Search, nodes: Nodes) -> Floats:
    """`ChanceTest.critical`."""
    df = np.full(len(nodes.start), float(search.n_targets))
    if search.criterion.for_classes:
        df = np.maximum(np.count_nonzero(nodes.total[:, SLOTS:], axis=1) - df, 1)
    # What chance gains for each degree of freedom, as in `kernels.categories.level_penalty`.
    unit = {ENTROPY: BITS / 2, POISSON: 1 / 2}.get(search.criterion.code, nodes.impurity / df)
    z = -NormalDist().inv_cdf(1 / (TRIES_A_COLUMN * search.n_columns))
    # Wilson and Hilferty's quantile of chi-squared, since SciPy is slow to import.
    quantile = df * (1 - 2 / (9 * df) + z * np.sqrt(2 / (9 * df))) ** 3
    return quantile * unit * nodes.chance_scale


class _Level(NamedTuple):
    surplus: Floats
    """What each node's split gains beyond chance. In a probe, that is chance at its top."""
    failed: Bools
    """The nodes that failed the test, of which some are probes."""
    is_probe: Bools
    weight: Floats
    n_children: Ints


class EarlyStopping:
    """Follows the growth of one tree: call `stops` and then `descend` at each level."""

    def __init__(self, root: Nodes) -> None:
        self._most_rows = LARGEST_SHARE * (root.end[0] - root.start[0])
        self._impurity = root.impurity[0] * root.total[0, WEIGHT]
        self._levels: list[_Level] = []
        self._probe_critical = np.array([np.nan])  # NaN for the nodes that are in no probe.

    def stops(self, nodes: Nodes, is_split: Bools, test: ChanceTest) -> Bools:
        """Which of the nodes that would be split stay leaves."""
        rows, in_probe = nodes.end - nodes.start, ~np.isnan(self._probe_critical)
        critical = np.where(in_probe, self._probe_critical, test.critical)
        is_tested = is_split & ~in_probe & (rows >= FEWEST_ROWS) & (rows <= self._most_rows)
        failed = is_tested & (test.gain < critical)
        turn = sum(level.failed.sum() for level in self._levels) + np.cumsum(failed)
        is_probe = failed & (turn % NODES_A_PROBE == 1)
        self._probe_critical = np.where(is_probe, critical, self._probe_critical)
        # A probe pays once more, as the best of its many subtrees gains a little by chance.
        surplus = np.where(is_split, test.gain - critical * (1 + is_probe), 0.0)
        no_children = np.zeros(len(rows), np.int64)
        self._levels.append(_Level(surplus, failed, is_probe, nodes.total[:, WEIGHT], no_children))
        return failed & ~is_probe

    def descend(self, n_children: Ints) -> None:
        self._levels[-1].n_children[:] = n_children
        self._probe_critical = np.repeat(self._probe_critical, n_children)

    @property
    def probes(self) -> Bools:
        """Which of the tree's nodes were split only to see what lies below them."""
        return np.concatenate([level.is_probe for level in self._levels])

    def misses_much(self) -> bool:
        """Whether, to judge by the probes, the nodes that failed the test hide much."""
        found = probed = failed = 0.0
        below = np.empty(0)  # What the best pruning of each node's subtree gains beyond chance.
        for level in reversed(self._levels):
            n_nodes = len(level.surplus)
            parents = np.repeat(np.arange(n_nodes), level.n_children)
            below = np.maximum(level.surplus + np.bincount(parents, below, n_nodes), 0.0)
            found += below[level.is_probe].sum()
            probed += level.weight[level.is_probe].sum()
            failed += level.weight[level.failed].sum()
        at_stake = min(below[0], self._impurity - below[0])
        return bool(found * failed > MOST_MISSED * at_stake * probed)
