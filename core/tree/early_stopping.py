"""Early stopping: on a large table, the noise that pruning would cut is not grown at all.

A node stays a leaf where a chi-squared test cannot tell its best split from chance. No exact bound
would do: a node's whole impurity is above any useful alpha until it has only a few dozen rows.
"""

from statistics import NormalDist

import numpy as np

from ..types import Bools, Floats
from .kernels.criteria import BITS, ENTROPY, POISSON, SLOTS
from .kernels.nodes import Nodes
from .search import Search

LARGE_TABLE_ROWS = 50_000
"""A tree on fewer training rows is grown in full."""
FEWEST_ROWS = 100
"""In a smaller node, the test would miss even a strong split."""
LARGEST_SHARE = 0.005
"""A node with more of the rows is always split, as a weak split can uncover an interaction."""
TRIES_A_COLUMN = 300
"""The test's level is one over this many for each column, as in Bonferroni's adjustment."""


def is_chance(search: Search, nodes: Nodes, gain: Floats, n_rows: int) -> Bools:
    """Which nodes of a tree of `n_rows` stay leaves, given each one's best penalised gain."""
    df = np.full(len(gain), float(search.n_targets))
    if search.criterion.for_classes:
        df = np.maximum(np.count_nonzero(nodes.total[:, SLOTS:], axis=1) - df, 1)
    # What chance gains for each degree of freedom, as in `kernels.categories.level_penalty`.
    unit = {ENTROPY: BITS / 2, POISSON: 1 / 2}.get(search.criterion.code, nodes.impurity / df)
    z = -NormalDist().inv_cdf(1 / (TRIES_A_COLUMN * search.n_columns))
    # Wilson and Hilferty's quantile of chi-squared, since SciPy is slow to import.
    critical = df * (1 - 2 / (9 * df) + z * np.sqrt(2 / (9 * df))) ** 3
    rows = nodes.end - nodes.start
    is_tested = (rows >= FEWEST_ROWS) & (rows <= LARGEST_SHARE * n_rows)
    return is_tested & (gain < critical * unit * nodes.chance_scale)
