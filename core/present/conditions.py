"""Conditions, rules and questions in words."""

from collections.abc import Sequence
from dataclasses import replace

from ..data.schema import Column, Schema
from ..tree.conditions import Condition, branch_condition, path_conditions
from ..tree.split import Split
from ..tree.tree import Tree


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
