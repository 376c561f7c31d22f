"""A tree's growth, one split at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...tree.grower import best_first
from ...tree.split import Path
from ...tree.tree import Tree
from ...types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Steps:
    """Step 0 is the root alone, and each later one adds the split that removes most impurity."""

    tree: Tree

    @cached_property
    def order(self) -> Ints:
        return best_first(self.tree)

    @property
    def last(self) -> int:
        return len(self.order)

    @cached_property
    def remaining(self) -> Floats:
        """The leaves' weighted impurity after each step."""
        removed = np.append(0.0, np.cumsum(self.tree.risk_drop[self.order]))
        return np.maximum(self.tree.risk[0] - removed, 0.0)

    def tree_at(self, step: int) -> Tree:
        later = np.zeros(len(self.tree), np.bool_)
        later[self.order[step:]] = True
        return self.tree.collapse(later)

    def node_split_at(self, step: int) -> Path:
        return self.tree.path(int(self.order[step - 1])) if step else ()

    def first_showing(self, path: Path) -> int:
        """The first step that shows a node with its split. The root also shows alone."""
        node = self.tree.find(path)
        if node == 0:
            return 0
        made = self.tree.parent[node] if self.tree.is_leaf[node] else node
        return int(np.flatnonzero(self.order == made)[0]) + 1
