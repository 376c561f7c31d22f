"""One node's question, and the rule that sends a value down a branch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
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
    higher_thresholds: tuple[float, ...] = ()
    """Where a number is cut into more than two bands: the thresholds after the first, ascending."""

    @staticmethod
    def into_bands(column: int, thresholds: Sequence[float], missing: int = 0) -> "Split":
        """A number cut at ascending thresholds, with a branch for each band from the lowest.

        Missing values join the band `missing`. At `len(thresholds) + 1` they have their own branch.
        """
        first, *higher = [float(cut) for cut in thresholds] or [inf]
        return Split(column, first, missing=missing, higher_thresholds=tuple(higher))

    @property
    def thresholds(self) -> tuple[float, ...]:
        """All that part one band from the next. None for a category, or for missingness alone."""
        if self.branches or self.threshold == inf:
            return ()
        return (self.threshold, *self.higher_thresholds)

    @property
    def n_branches(self) -> int:
        return max(1, len(self.thresholds), self.missing, self.unseen, *self.branches) + 1

    @property
    def has_valid_bands(self) -> bool:
        """Whether the thresholds ascend, and each branch is a band or holds the missing values."""
        cuts = (self.threshold, *self.higher_thresholds)
        ascend = all(low < high < inf for low, high in pairwise(cuts))
        last_band = len(self.thresholds)
        return ascend and self.missing <= last_band + 1 and self.unseen <= max(1, last_band)

    @property
    def isolates_missing(self) -> bool:
        """Whether the branch of missing values takes no known value."""
        if not self.branches:
            return self.missing > len(self.thresholds)
        taken = {self.unseen if branch == ABSENT else branch for branch in self.branches}
        return self.missing not in taken
