"""What a set of rows does at every node of a tree.

The rows go through the unpruned tree once. Any pruned tree's tally is then a selection of nodes,
so scoring it does not grow with the rows. Only weights and groups make an interval read them again.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.dataset import Dataset
from ..objective import objective_for
from ..objective.base import Objective
from ..runtime.jit import kernel
from ..tree.kernels.routing import accumulate_down
from ..tree.tree import Tree
from ..types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tally:
    tree: Tree
    rows: Ints
    sums: Floats
    """Nodes × the objective's statistics."""
    dataset: Dataset
    routed: Ints
    """Each row's leaf in the tree that the rows were sent through."""
    pruned_leaf_of: Ints | None = None
    """Where `tree` was pruned from that one: the node that takes the rows of each of its nodes."""

    @staticmethod
    def of(tree: Tree, dataset: Dataset, reached: Ints | None = None) -> "Tally":
        """`reached` is each row's leaf, where the caller already knows it."""
        reached = tree.apply(dataset.X) if reached is None else reached
        rows = tree.subtree_sums(np.bincount(reached, minlength=len(tree))).astype(np.int64)
        objective = objective_for(dataset.schema.target)
        sums = objective.node_sums(objective.as_grown(tree), reached, dataset.y, dataset.weights)
        return Tally(tree, rows, sums, dataset, reached)

    def pruned(self, subtree: Tree) -> "Tally":
        """The same rows in a tree that was pruned from this one."""
        assert self.pruned_leaf_of is None
        kept = same_nodes(subtree, self.tree)
        marks = np.zeros(len(self.tree))
        marks[kept[subtree.leaves]] = subtree.leaves
        pruned_leaf_of = accumulate_down(self.tree.parent, marks).astype(np.int64)
        return replace(
            self,
            tree=subtree,
            rows=self.rows[kept],
            sums=self.sums[kept],
            pruned_leaf_of=pruned_leaf_of,
        )

    def reached(self, rows: Ints | slice = slice(None)) -> Ints:
        """The leaf of each row, or of some."""
        return (
            self.routed[rows]
            if self.pruned_leaf_of is None
            else self.pruned_leaf_of[self.routed[rows]]
        )

    def leaf_rows(self) -> tuple[Dataset, Ints]:
        """The rows, and the position of each one's leaf among the tree's leaves."""
        return self.dataset, self.tree.leaf_position[self.reached()]

    def observed(self, node: int) -> Floats | None:
        """The values that the rows show in a node, or None if they cannot show any."""
        objective = self._objective
        if self.tree.details is None:
            return objective.observed(self.tree.value[node], self.sums[node])
        is_known = (
            self._smallest_groups[node] and not objective.estimated_nodes(self._as_shown, [node])[0]
        )
        return self._as_shown.rates[node] if is_known else None

    @cached_property
    def _objective(self) -> Objective:
        return objective_for(self.dataset.schema.target)

    @cached_property
    def _as_shown(self) -> Tree:
        """The tree with these rows' details in place of the training rows'."""
        objective = self._objective
        details = objective.node_details(self.tree, self.dataset)
        return objective.as_shown(replace(self.tree, details=details))

    @cached_property
    def _smallest_groups(self) -> Ints:
        return self._objective.smallest_groups(self.rows, self._as_shown.details)

    @property
    def is_plain(self) -> bool:
        """Whether the rows are independent and count alike, so that the sums tell all."""
        return self.dataset.weights is None and self.dataset.groups is None


def same_nodes(subtree: Tree, tree: Tree) -> Ints:
    """For each node of a pruned tree, its number in the tree that it was pruned from."""
    return _follow(subtree.parent, subtree.splits.first_child, tree.splits.first_child)


@kernel
def _follow(parent: Ints, first_child: Ints, first_child_before: Ints) -> Ints:
    same = np.zeros(len(parent), np.int64)
    for node in range(1, len(parent)):
        same[node] = first_child_before[same[parent[node]]] + node - first_child[parent[node]]
    return same
