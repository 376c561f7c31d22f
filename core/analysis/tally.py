"""What a set of rows does at every node of a tree.

The rows go through the unpruned tree once. Any pruned tree's tally is then a selection of nodes,
so scoring it does not grow with the rows. Only weights and groups make an interval read them again.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.dataset import Dataset
from ..tree.kernels.jit import kernel
from ..tree.kernels.routing import accumulate_down
from ..tree.tree import Tree
from ..types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tally:
    tree: Tree
    rows: Ints
    sums: Floats
    """Nodes × classes: the rows' own weights. For regression, six weighted sums a node, of each
    row's error from the node's prediction: to the power 0 and 1, its size, to the power 2, 3, 4."""
    dataset: Dataset
    routed: Ints
    """Each row's leaf in the tree that the rows were sent through."""
    stand_ins: Ints | None = None
    """Where `tree` was pruned from that one: the node that takes the rows of each of its nodes."""

    @staticmethod
    def of(tree: Tree, dataset: Dataset, reached: Ints | None = None) -> "Tally":
        """`reached` is each row's leaf, where the caller already knows it."""
        reached = tree.apply(dataset.X) if reached is None else reached
        rows = tree.subtree_sums(np.bincount(reached, minlength=len(tree))).astype(np.int64)
        sums = node_sums(tree, reached, dataset.y, dataset.weights)
        return Tally(tree, rows, sums, dataset, reached)

    def pruned(self, subtree: Tree) -> "Tally":
        """The same rows in a tree that was pruned from this one."""
        assert self.stand_ins is None
        kept = same_nodes(subtree, self.tree)
        marks = np.zeros(len(self.tree))
        marks[kept[subtree.leaves]] = subtree.leaves
        stand_ins = accumulate_down(self.tree.parent, marks).astype(np.int64)
        return replace(
            self, tree=subtree, rows=self.rows[kept], sums=self.sums[kept], stand_ins=stand_ins
        )

    def reached(self, rows: Ints | slice = slice(None)) -> Ints:
        """The leaf of each row, or of some."""
        return self.routed[rows] if self.stand_ins is None else self.stand_ins[self.routed[rows]]

    @property
    def is_plain(self) -> bool:
        """Whether the rows are independent and count alike, so that the sums tell all."""
        return self.dataset.weights is None and self.dataset.groups is None

    @cached_property
    def weight(self) -> Floats:
        return self.sums.sum(axis=1) if self.dataset.n_classes else self.sums[:, 0]


def node_sums(tree: Tree, reached: Ints, y: Floats, weights: Floats | None) -> Floats:
    """`Tally.sums` of rows that reach these leaves."""
    if not (width := tree.counts.shape[1]):
        means = np.ascontiguousarray(tree.value[:, 0])
        weights = np.ones(len(y)) if weights is None else weights
        return _error_sums(tree.parent, means, reached, np.ascontiguousarray(y), weights)
    cells = np.bincount(reached * width + y.astype(np.int64), weights, len(tree) * width)
    return tree.subtree_sums(cells.reshape(len(tree), width))


def same_nodes(subtree: Tree, tree: Tree) -> Ints:
    """For each node of a pruned tree, its number in the tree that it was pruned from."""
    return _follow(subtree.parent, subtree.splits.first_child, tree.splits.first_child)


@kernel
def _follow(parent: Ints, first_child: Ints, first_child_before: Ints) -> Ints:
    same = np.zeros(len(parent), np.int64)
    for node in range(1, len(parent)):
        same[node] = first_child_before[same[parent[node]]] + node - first_child[parent[node]]
    return same


@kernel
def _error_sums(parent: Ints, means: Floats, reached: Ints, y: Floats, weights: Floats) -> Floats:
    sums = np.zeros((len(parent), 6))
    for row in range(len(y)):
        node, weight = reached[row], weights[row]
        while node >= 0:
            error = y[row] - means[node]
            sums[node, 0] += weight
            sums[node, 1] += weight * error
            sums[node, 2] += weight * abs(error)
            sums[node, 3] += weight * error**2
            sums[node, 4] += weight * error**3
            sums[node, 5] += weight * error**4
            node = parent[node]
    return sums
