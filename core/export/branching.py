"""A tree as shallow nested choices, which is how the SQL and the Python both lay it out.

Parsers limit nesting: Python to 100 blocks, and SQLite to about 15 CASE expressions. So the
largest branch of a split is not nested, but carries on the list of its parent's cases. Whatever
is nested has at most half the leaves, and past `MOST_NESTING` its conditions are chained instead.
"""

from typing import NamedTuple

from ..data.schema import Column
from ..tree.conditions import Condition, branch_condition
from ..tree.model import TreeModel

MOST_NESTING = 7


class Case(NamedTuple):
    """One of a list in which the first to hold is taken. The last one has no conditions."""

    conditions: tuple[Condition, ...]
    then: "int | list[Case]"
    """A leaf, or further cases."""


def cases(model: TreeModel) -> list[Case]:
    tree = model.tree
    size = tree.subtree_sums(tree.is_leaf)

    def below(node: int, given: tuple[Condition, ...], nesting: int) -> list[Case]:
        found = []
        while split := tree.split(node):
            *smaller, node = sorted(tree.children(node), key=size.__getitem__)
            for child in smaller:
                holds = (*given, branch_condition(split, tree.branch(child), model.schema))
                if tree.is_leaf[child] or nesting == MOST_NESTING:
                    found += below(child, holds, nesting)
                else:
                    found.append(Case(holds, below(child, (), nesting + 1)))
        return [*found, Case(given, node)]

    return below(0, (), 0)


def compared_levels(condition: Condition, column: Column) -> list[str]:
    """The levels that pass or, where unseen categories pass too, those that do not."""
    passing = condition.levels or ()
    return [
        name for code, name in enumerate(column.levels) if (code in passing) != condition.unseen
    ]
