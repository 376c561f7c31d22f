"""The columns by which a user's query sorts its rows."""

import re
from collections.abc import Sequence

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

SortKey = tuple[int, str]
"""A column's position, and SQL for its direction, such as `DESC NULLS LAST`."""


def sort_keys_of_query(query: str, dialect: str, names: Sequence[str]) -> list[SortKey]:
    """Return the keys of a query's ORDER BY, up to the first that is none of its columns."""
    try:
        parsed = parse_one(query, dialect=dialect)
    except (SqlglotError, RecursionError):
        return []
    if not (isinstance(parsed, exp.Query) and (order := parsed.args.get("order"))):
        return []
    shown = {one.unalias(): one.alias_or_name for one in parsed.selects}
    lower_names, keys = [name.lower() for name in names], []
    for term in order.expressions:
        value = term.this
        name = shown.get(value, value.name if isinstance(value, exp.Column) else "").lower()
        if value.is_int:
            position = int(value.name) - 1
        elif lower_names.count(name) == 1:
            position = lower_names.index(name)
        else:
            break
        direction = "DESC" if term.args.get("desc") else "ASC"
        nulls = "FIRST" if term.args.get("nulls_first") else "LAST"
        keys.append((position, f"{direction} NULLS {nulls}"))
    return keys


def sort_keys_of_spark_plan(plan: str, names: Sequence[str]) -> list[SortKey]:
    """The same for the last sort of all the rows in the plan that Spark prints."""
    if not (found := re.search(r"\bSort \[(.*)\], true\b|\borderBy=\[(.*?)\], output=", plan)):
        return []
    keys = []
    for term in re.split(", ?", found[1] or found[2]):
        key = re.fullmatch(r"(.*)#\d+L? ((?:ASC|DESC) NULLS (?:FIRST|LAST))", term)
        if not key or key[1] not in names:
            break
        keys.append((names.index(key[1]), key[2]))
    return keys
