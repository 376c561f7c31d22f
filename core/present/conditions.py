"""Conditions, rules and questions in words that can be read in only one way."""

import math
import re
from collections.abc import Iterable, Sequence

from ..data.schema import DAY, Column, Schema
from ..tree.conditions import Condition, branch_condition, path_conditions
from ..tree.split import Split
from ..tree.tree import Tree
from ..wording import listing, plural

_LIKE_OUR_WORDS = re.compile(r", | (?:or|nor|and|to) |^(?:not |neither |missing$)", re.IGNORECASE)
_ONE_RANGE = (" or more", " or later", " or higher", " or lower")


def describe(
    condition: Condition,
    schema: Schema,
    *,
    named: bool = True,
    most: int | None = None,
    mention_missing: bool = True,
    missing_rows: str = "",
) -> str:
    """A condition in words: "tenure up to 15", or without the name, as on an edge, "up to 15".

    A list of levels is cut short after `most`. Missing values are mentioned only for a column that
    has some. Where they drive the split, `missing_rows` says how many there are, and they come
    first.
    """
    column = schema.columns[condition.column]
    name, verb = (f"{column.name} ", f"{column.name} is ") if named else ("", "")
    mention_missing = mention_missing and column.has_missing
    has_no_level = bool(condition.levels and condition.levels <= condition.absent)
    if condition.only_missing or (has_no_level and mention_missing and condition.missing):
        return f"{verb}missing"
    if condition.levels is not None:
        words = _levels(condition, column, most, mention_missing and not condition.missing)
    else:
        words = _whole_range(condition, column) or _range(condition, column)
    if mention_missing and condition.missing:
        if words == "not missing":
            return f"{verb}anything"
        if missing_rows:
            return f"{verb}missing ({missing_rows}), or {words}"
        if words.startswith(("not ", "neither ")):
            return f"{verb}missing, or is {words}"
        words += ", or missing" if " or " in words else " or missing"
    if condition.levels is None and " < … " in words:
        return words.replace("… ", name or "… ", 1)
    is_comparison = condition.levels is None and words.startswith(("up to", "≤", ">"))
    return (name if is_comparison else verb) + words


def rule(tree: Tree, node: int, schema: Schema, most: int | None = None) -> str:
    """The merged conditions that lead to a node, as one line."""
    return rule_line(rule_parts(tree, node, schema, most))


def rule_parts(tree: Tree, node: int, schema: Schema, most: int | None = None) -> list[str]:
    """The merged conditions that lead to a node, each in words."""
    return [describe(one, schema, most=most) for one in path_conditions(tree, node, schema)]


def rule_line(parts: Sequence[str]) -> str:
    """Conditions in words, joined by `and`."""
    if len(parts) > 1:
        parts = [f"({part})" if _has_alternatives(part) else part for part in parts]
    return " and ".join(parts) or "all rows"


def question(split: Split, schema: Schema, above: Sequence[Condition] = ()) -> str:
    """A split in one phrase: "age up to 55", "thal is normal", or a multiway split's column."""
    if split.n_branches > 2:
        return schema.columns[split.column].name
    sides = [branch_condition(split, branch, schema, above) for branch in (0, 1)]
    asked = next((side for side in sides if side.only_missing), sides[0])
    return describe(asked, schema, most=3, mention_missing=False)


def segments_named(numbers: Iterable[int]) -> str:
    """`segment 4`, or `segments 4, 7 and 9`."""
    listed = [str(number) for number in numbers]
    return f"{plural('segment', len(listed))} {listing(listed, 12)}"


def targets_named(schema: Schema) -> str:
    return listing([target.name for target in schema.each_target])


def _has_alternatives(part: str) -> bool:
    return part.count(" or ") + part.count(" nor ") > part.endswith(_ONE_RANGE)


def _range(condition: Condition, column: Column) -> str:
    above, up_to = condition.above, condition.up_to
    if above is None:
        return "not missing" if up_to is None else f"≤ {column.spell(up_to)}"
    if up_to is None:
        return f"> {column.spell(above)}"
    return f"{column.spell(above)} < … ≤ {column.spell(up_to)}"


def _whole_range(condition: Condition, column: Column) -> str:
    """The first and last whole number or day that passes. Empty for other columns."""
    is_days = column.kind == "date" and not column.timed
    above, up_to, step = condition.above, condition.up_to, DAY if is_days else 1
    ends = [end for end in (above, up_to) if end is not None]
    if not (is_days or column.whole) or not ends or max(map(abs, ends)) >= 2**53:
        return ""
    first = -math.inf if above is None else (above // step + 1) * step
    last = math.inf if up_to is None else up_to // step * step
    if first == last or (above is None and last == column.least):
        return column.spell(last)
    if column.is_binary and first == 1 and up_to is None:
        return column.spell(first)
    if above is None:
        return f"up to {column.spell(last)}"
    if up_to is None:
        return f"{column.spell(first)} or {'later' if is_days else 'more'}"
    return f"{column.spell(first)} to {column.spell(last)}" if first < last else ""


def _levels(condition: Condition, column: Column, most: int | None, excludes_missing: bool) -> str:
    """With `excludes_missing`, a negation names missing values, or it would seem to pass them."""
    levels = sorted(condition.levels or ())
    others = sorted(set(range(len(column.levels))).difference(levels))
    if not others:
        return "not missing"
    if not levels:
        return "an unseen category"
    present = [level for level in levels if level not in condition.absent] or levels
    steps = len(column.levels) - sum(label in column.levels for label in column.off_scale)
    first, last = present[0], present[-1]
    if column.ordered and first < last < steps and {*levels} >= {*range(first, last)}:
        low, high = _name(column.levels[first]), _name(column.levels[last])
        if {*levels} >= {*range(first)}:
            return f"{high} or lower"
        return f"{low} or higher" if {*levels} >= {*range(last, steps)} else f"{low} to {high}"
    negated = condition.unseen and len(present) > 2 and len(others) < len(present)
    listed = others if negated else present
    shown = listed if most is None or len(listed) <= most + 1 else listed[:most]
    names = [_name(column.levels[level]) for level in shown]
    if len(shown) < len(listed):
        names.append(f"{len(listed) - len(shown):,} others")
    if negated and excludes_missing:
        names.append("missing")
    *firsts, final = names
    if not firsts:
        return f"not {final}" if negated else final
    joined = ", ".join(firsts)
    return f"neither {joined} nor {final}" if negated else f"{joined} or {final}"


def _name(level: str) -> str:
    """In quotation marks, if it could be taken for part of the sentence."""
    return f"“{level}”" if _LIKE_OUR_WORDS.search(level) else level
