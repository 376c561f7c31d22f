"""What a path says about each column. The drawing and every export only spell these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..data.schema import Schema
from .kernels.routing import branches_taken
from .split import ABSENT, Path, Split
from .tree import Tree


@dataclass(frozen=True)
class Condition:
    """The values of one column that pass, in terms of the table before any imputing."""

    column: int
    missing: bool
    above: float | None = None
    up_to: float | None = None
    """Numbers and dates pass if `above < value <= up_to`. None is no bound."""
    levels: frozenset[int] | None = None
    """Categories: the levels that pass. None for numbers and dates."""
    unseen: bool = False
    """Whether a category outside the column's levels passes."""
    absent: frozenset[int] = field(default=frozenset(), compare=False)
    """Levels that no training row here has. They may pass, but people need not read of them."""

    @property
    def only_missing(self) -> bool:
        if self.levels is not None:
            return not self.levels and not self.unseen
        return self.above == math.inf or (
            self.above is not None and self.up_to is not None and self.above >= self.up_to
        )

    @property
    def bounds(self) -> list[tuple[str, float]]:
        """The comparisons that a number must pass, each as its sign and its threshold."""
        ends = ((">", self.above), ("<=", self.up_to))
        return [(sign, end) for sign, end in ends if end is not None]

    def __and__(self, other: "Condition") -> "Condition":
        missing = self.missing and other.missing
        if self.levels is not None and other.levels is not None:
            levels, unseen = self.levels & other.levels, self.unseen and other.unseen
            absent = self.absent | other.absent
            return Condition(self.column, missing, levels=levels, unseen=unseen, absent=absent)
        above = max((c.above for c in (self, other) if c.above is not None), default=None)
        up_to = min((c.up_to for c in (self, other) if c.up_to is not None), default=None)
        return Condition(self.column, missing, above, up_to)


def branch_condition(
    split: Split, branch: int, schema: Schema, above: Sequence[Condition] = ()
) -> Condition:
    """The values that take one branch of a split.

    Given the conditions `above` the node, values that never get that far are left out.
    """
    own = own_condition(split, branch, schema)
    reaching = next((earlier for earlier in above if earlier.column == split.column), None)
    if reaching is None:
        return own
    if own.levels is not None:
        return own & reaching
    return Condition(own.column, own.missing and reaching.missing, own.above, own.up_to)


def own_condition(split: Split, branch: int, schema: Schema) -> Condition:
    """The values that take one branch of a split, whatever is asked above it."""
    fill = schema.columns[split.column].fill
    missing_branch = (
        split.missing if fill is None else int(branches_taken(split, np.array([fill]))[0])
    )
    column, missing = split.column, missing_branch == branch
    if split.branches:
        levels = frozenset(
            level
            for level, taken in enumerate(split.branches)
            if (split.unseen if taken == ABSENT else taken) == branch
        )
        absent = frozenset(level for level in levels if split.branches[level] == ABSENT)
        unseen = split.unseen == branch
        return Condition(column, missing, levels=levels, unseen=unseen, absent=absent)
    if branch > len(split.thresholds):
        return Condition(column, missing, above=math.inf)
    ends = (None, *split.thresholds, None)
    return Condition(column, missing, above=ends[branch], up_to=ends[branch + 1])


def path_conditions(tree: Tree, node: int, schema: Schema) -> list[Condition]:
    """What the rows at a node have in common: one condition a column, in the order first asked."""
    merged: dict[int, Condition] = {}
    path: Path = ()
    for step in tree.lineage(node)[1:]:
        split, path = tree.splits.at(int(tree.parent[step])), (*path, tree.branch(step))
        condition = own_condition(split, path[-1], schema)
        merged[split.column] = merged.get(split.column, condition) & condition
        lacking = tree.absent_levels.get(path, {})
        for at, earlier in merged.items():
            column = schema.columns[at]
            if labels := set(lacking.get(column.name, ())):
                lost = {level for level, label in enumerate(column.levels) if label in labels}
                merged[at] = replace(earlier, absent=earlier.absent | lost)
    return list(merged.values())
