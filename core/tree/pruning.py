"""Cost-complexity pruning (Breiman et al., 1984), on impurity and with scikit-learn's alphas.

The weakest link is the split whose subtree removes the least impurity for each leaf that it
adds. Cutting weakest links one after another gives each node the alpha from which it is a leaf,
and after that any pruning is a look-up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.jit import helper, in_place
from ..types import Bools, Floats, Ints
from .kernels.routing import accumulate_down
from .tree import Tree

SAME_ALPHA = 1e-9
"""Alphas within this share of each other differ only by rounding."""


@dataclass(frozen=True, eq=False)
class PruningPath:
    """The nested subtrees of a tree, as steps from the largest to the smallest."""

    tree: Tree
    collapse_alpha: Floats
    """For each node, the least alpha at which it has no children. Infinite if it is pinned."""

    @staticmethod
    def of(tree: Tree) -> "PruningPath":
        saved = tree.subtree_sums(tree.loss_drop)
        added = tree.subtree_sums(np.maximum(tree.splits.n_children - 1, 0))
        noise = 1e-14 * float(tree.risk[0])
        alphas = np.where(tree.is_leaf, 0.0, np.inf)
        strengths = saved / np.maximum(added, 1)
        links = np.flatnonzero(~tree.is_leaf & ~tree.pinned)
        heap = links[np.argsort(strengths[links], kind="stable")]
        _weakest_links(tree.parent, saved, added, strengths, heap, noise, alphas)
        return PruningPath(tree, alphas)

    @cached_property
    def alphas(self) -> Floats:
        """Where each step begins: distinct, ascending, and from zero."""
        return np.unique(self.collapse_alpha[np.isfinite(self.collapse_alpha)])

    @cached_property
    def leaves(self) -> Ints:
        return np.rint(self.sum_over_leaves(np.ones(len(self.tree)))).astype(np.int64)

    @cached_property
    def impurity(self) -> Floats:
        return np.maximum(self.sum_over_leaves(self.tree.risk), 0.0)

    @cached_property
    def depth(self) -> Ints:
        last_step = np.searchsorted(self.alphas, self.vanishing_alpha) - 1
        deepest = np.zeros(len(self.alphas) + 1, np.int64)
        np.maximum.at(deepest, last_step + 1, self.tree.depth)
        return np.maximum.accumulate(deepest[:0:-1])[::-1]

    def for_target(self, target: int) -> "PruningPath":
        return PruningPath(self.tree.for_target(target), self.collapse_alpha)

    def step(self, alpha: float) -> int:
        """The step that is in force at an alpha."""
        return int(np.searchsorted(self.alphas, alpha * (1 + SAME_ALPHA), side="right")) - 1

    def within(self, leaves: int) -> int:
        """The step of the largest subtree that has at most so many leaves, or else the last."""
        return min(int((self.leaves > leaves).sum()), len(self.alphas) - 1)

    def cut(self, step: int) -> Bools:
        """The nodes that have no children at a step."""
        return self.collapse_alpha <= self.alphas[step]

    def subtree(self, step: int) -> Tree:
        return self.tree.collapse(self.cut(step))

    def pruned_leaf_of(self, alpha: float) -> Ints:
        """For each node, the node that takes its rows at an alpha: itself, or a leaf above it."""
        cut = self.cut(self.step(alpha))
        hidden = self.tree.under(cut)
        nodes = np.arange(len(self.tree))
        leaf_above = accumulate_down(self.tree.parent, np.where(cut & ~hidden, nodes, 0.0))
        return np.where(hidden, leaf_above.astype(np.int64), nodes)

    def sum_over_leaves(self, amounts: Floats, alphas: Floats | None = None) -> Floats:
        """The sum of the leaves' amounts at each step, or at each of some ascending alphas."""
        alphas = self.alphas if alphas is None else alphas * (1 + SAME_ALPHA)
        begins = np.searchsorted(alphas, self.collapse_alpha)
        ends = np.searchsorted(alphas, self.vanishing_alpha)
        amounts = np.where(begins < ends, amounts, 0.0)
        size = len(alphas) + 1
        return np.cumsum(np.bincount(begins, amounts, size) - np.bincount(ends, amounts, size))[:-1]

    @cached_property
    def vanishing_alpha(self) -> Floats:
        """For each node, the least alpha at which it is gone."""
        return np.append(np.inf, self.collapse_alpha[self.tree.parent[1:]])


def prune(tree: Tree, alpha: float) -> Tree:
    path = PruningPath.of(tree)
    return path.subtree(path.step(alpha))


@in_place
def _weakest_links(
    parent: Ints,
    saved: Floats,
    added: Floats,
    queued: Floats,
    heap: Ints,
    noise: float,
    alphas: Floats,
) -> None:
    """`saved` and `added` are each subtree's drop in impurity and its leaves less one.

    `heap` holds the splits that may be cut, by the strength at which each was `queued`.
    """
    alpha, waiting = 0.0, len(heap)
    while waiting:
        node = heap[0]
        above = parent[node]
        while above >= 0 and alphas[above] == np.inf:
            above = parent[above]
        # Cuts below a node only ever strengthen it, so a stale entry can wait until it is drawn.
        strength = saved[node] / added[node]
        if above < 0 and strength > queued[node]:
            queued[node] = strength
            _sink(heap[:waiting], queued)
            continue
        waiting -= 1
        heap[0] = heap[waiting]
        _sink(heap[:waiting], queued)
        if above >= 0:
            continue
        if strength > alpha * (1 + SAME_ALPHA) + noise:
            alpha = strength
        alphas[node] = alpha
        above = parent[node]
        while above >= 0:
            saved[above] -= saved[node]
            added[above] -= added[node]
            above = parent[above]
    for node in range(1, len(parent)):
        alphas[node] = min(alphas[node], alphas[parent[node]])


@helper
def _sink(heap: Ints, keys: Floats) -> None:
    """Move a heap's top down to its place. `heapq` would take a second to compile."""
    at, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and keys[heap[child + 1]] < keys[heap[child]]
        if keys[heap[at]] <= keys[heap[child]]:
            return
        heap[at], heap[child] = heap[child], heap[at]
        at, child = child, 2 * child + 1
