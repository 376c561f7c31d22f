"""What a set of rows does at every node of a tree.

The rows go through the unpruned tree once. Any pruned tree's tally is then a selection of
nodes, so nothing that follows grows with the rows.
"""

from dataclasses import dataclass

import numpy as np

from core.analysis.intervals import row_worth
from core.data.dataset import Dataset
from core.tree.jit import kernel
from core.tree.tree import Tree
from core.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tally:
    tree: Tree
    sums: Floats
    """Nodes × classes: real rows. For regression, five sums a node, of each row's error from the
    node's prediction: to the power 0, to the power 1, its size, squared, and to the power 4."""
    worth: float = 1.0
    """The `row_worth` of these rows, for intervals."""

    @staticmethod
    def of(tree: Tree, dataset: Dataset, reached: Ints | None = None) -> "Tally":
        """`reached` is each row's leaf, where the caller already knows it."""
        reached = tree.apply(dataset.X) if reached is None else reached
        worth = row_worth(dataset.groups)
        if not (width := dataset.n_classes):
            means = np.ascontiguousarray(tree.value[:, 0])
            return Tally(tree, _error_sums(tree.parent, means, reached, dataset.y), worth)
        cells = np.bincount(reached * width + dataset.y.astype(np.int64), None, len(tree) * width)
        return Tally(tree, tree.subtree_sums(cells.reshape(len(tree), width)), worth)

    @property
    def rows(self) -> Floats:
        return self.sums.sum(axis=1) if self.tree.counts.shape[1] else self.sums[:, 0]


@kernel
def _error_sums(parent: Ints, means: Floats, reached: Ints, y: Floats) -> Floats:
    sums = np.zeros((len(parent), 5))
    for row in range(len(y)):
        node = reached[row]
        while node >= 0:
            error = y[row] - means[node]
            sums[node, 0] += 1
            sums[node, 1] += error
            sums[node, 2] += abs(error)
            sums[node, 3] += error**2
            sums[node, 4] += error**4
            node = parent[node]
    return sums
