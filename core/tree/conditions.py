"""What a path says about each column. The drawing and every export only spell these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.data.schema import Column, Schema
from core.tree.routing import branches_taken
from core.tree.split import ABSENT, Split
from core.tree.tree import Tree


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

    @property
    def only_missing(self) -> bool:
        if self.levels is not None:
            return not self.levels and not self.unseen
        return self.above == math.inf or (
            self.above is not None and self.up_to is not None and self.above >= self.up_to
        )

    def __and__(self, other: "Condition") -> "Condition":
        both = replace(self, missing=self.missing and other.missing)
        if self.levels is not None and other.levels is not None:
            unseen = self.unseen and other.unseen
            return replace(both, levels=self.levels & other.levels, unseen=unseen)
        return replace(
            both,
            above=max((c.above for c in (self, other) if c.above is not None), default=None),
            up_to=min((c.up_to for c in (self, other) if c.up_to is not None), default=None),
        )


def branch_condition(
    split: Split, branch: int, schema: Schema, above: Sequence[Condition] = ()
) -> Condition:
    """The values that take one branch of a split.

    Given the conditions `above` the node, levels and gaps that never get that far are left out.
    """
    own = _own_condition(split, branch, schema)
    reaching = next((earlier for earlier in above if earlier.column == split.column), own)
    return replace(own & reaching, above=own.above, up_to=own.up_to)


def _own_condition(split: Split, branch: int, schema: Schema) -> Condition:
    fill = schema.columns[split.column].fill
    gaps_go = split.missing if fill is None else int(branches_taken(split, np.array([fill]))[0])
    condition = Condition(split.column, missing=gaps_go == branch)
    if split.branches:
        levels = frozenset(
            level
            for level, taken in enumerate(split.branches)
            if (split.unseen if taken == ABSENT else taken) == branch
        )
        return replace(condition, levels=levels, unseen=split.unseen == branch)
    if branch == 1:
        return replace(condition, above=split.threshold)
    return replace(condition, up_to=None if split.threshold == math.inf else split.threshold)


def path_conditions(tree: Tree, node: int, schema: Schema) -> list[Condition]:
    """What the rows at a node have in common: one condition a column, in the order first asked."""
    merged: dict[int, Condition] = {}
    for step in tree.lineage(node)[1:]:
        split = tree.splits.at(int(tree.parent[step]))
        condition = _own_condition(split, tree.branch(step), schema)
        merged[split.column] = merged.get(split.column, condition) & condition
    return list(merged.values())


def describe(
    condition: Condition, schema: Schema, *, named: bool = True, most: int | None = None
) -> str:
    """A condition in words: "40 < age ≤ 55", or without the name, as on an edge, "≤ 55".

    Missing values are mentioned only for a column that has some. A list of levels is cut
    short after `most`.
    """
    column = schema.columns[condition.column]
    subject = f"{column.name} " if named else ""
    verb = f"{subject}is " if named else ""
    if condition.only_missing:
        return f"{verb}missing"
    if condition.levels is not None:
        words = _levels_in_words(condition.levels, condition.unseen, column, most)
        text = f"{verb}{words}"
    elif condition.above is not None and condition.up_to is not None:
        low, high = column.spell(condition.above), column.spell(condition.up_to)
        text = f"{low} < {subject or '… '}≤ {high}"
    elif condition.above is not None:
        text = f"{subject}> {column.spell(condition.above)}"
    elif condition.up_to is not None:
        text = f"{subject}≤ {column.spell(condition.up_to)}"
    else:
        text = f"{verb}not missing"
    return f"{text} or missing" if condition.missing and column.has_gaps else text


def rule(tree: Tree, node: int, schema: Schema, most: int | None = None) -> str:
    """The merged conditions that lead to a node, as one line."""
    parts = [describe(c, schema, most=most) for c in path_conditions(tree, node, schema)]
    if len(parts) > 1:
        parts = [f"({part})" if " or " in part else part for part in parts]
    return " and ".join(parts) or "all rows"


def question(split: Split, schema: Schema, above: Sequence[Condition] = ()) -> str:
    """A split in one phrase: "age ≤ 55", "thal is normal", or a multiway split's column."""
    if split.n_branches > 2:
        return schema.columns[split.column].name
    sides = [branch_condition(split, branch, schema, above) for branch in (0, 1)]
    asked = next((side for side in sides if side.only_missing), replace(sides[0], missing=False))
    return describe(asked, schema, most=3)


def _levels_in_words(levels: frozenset[int], unseen: bool, column: Column, most: int | None) -> str:
    others = set(range(len(column.levels))) - levels
    if not others:
        return "not missing"
    if not levels:
        return "an unseen category"
    negated = unseen and len(levels) > 2 and len(others) < len(levels)
    names = [column.levels[level] for level in sorted(others if negated else levels)]
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    listed = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} or {names[-1]}"
    return f"not {listed}" if negated else listed
