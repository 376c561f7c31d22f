"""One node's question, and the rule that sends a value down a branch."""

from dataclasses import dataclass
from math import inf

Path = tuple[int, ...]
"""A node's address: the branch taken at each level from the root. It survives pruning."""

ABSENT = -1
"""In `Split.branches`: no training row at the node had this level, so it counts as unseen."""


@dataclass(frozen=True)
class Split:
    column: int
    threshold: float = 0.0
    """Numbers and dates: `<=` takes branch 0. Infinity parts present values from missing ones."""
    branches: tuple[int, ...] = ()
    """Categories: the branch of each of the column's levels."""
    missing: int = 0
    unseen: int = 0

    @property
    def n_branches(self) -> int:
        return max(1, self.missing, self.unseen, *self.branches) + 1

    @property
    def isolates_missing(self) -> bool:
        """Whether the branch of missing values takes no known value."""
        if not self.branches:
            return self.threshold == inf and self.missing == 1
        taken = {self.unseen if branch == ABSENT else branch for branch in self.branches}
        return self.missing not in taken
