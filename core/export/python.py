"""The tree as a Python function that needs nothing beyond the standard library.

Users' text enters the code only through `repr`, and never in a comment or a name.
"""

import inspect
import keyword
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..analysis.applying import answers
from ..data.schema import Column
from ..reading.numbers import PATTERNS
from ..tree.conditions import Condition
from ..tree.model import TreeModel
from ..wording import count
from . import python_cells, spellings
from .branching import Case, cases, compared_levels

INDENT = "    "
RESERVED = {*keyword.kwlist, "row", "float", "str", "dict", "datetime"}
TITLE = '"""A decision tree, exported by Treelens."""'
IMPORTS = {
    "import re": {"number", "date"},
    "from datetime import datetime, timedelta": {"date"},
    "from typing import Any": {"number", "category", "date"},
}
HEAD = '''def predict(row):
    """The prediction for one row: a dict by column name, in which None is missing."""'''
TIDY = r"""    # A CSV file's header can come with spaces, or with a byte order mark.
    row = {str(name).strip("\ufeff \t"): row[name] for name in row.keys()} | dict(row)"""
READERS: dict[str, Callable[..., Any]] = {
    "number": python_cells._number,
    "category": python_cells._label,
    "date": python_cells._date,
}


def to_python(model: TreeModel) -> str:
    """A module that defines `predict(row)`."""
    model = model.narrowed
    columns = model.schema.columns
    writer = _Writer(model, spellings.variable_names(model.schema, "", RESERVED), answers(model))
    named = list(zip(writer.names, columns, strict=True))
    reads = [f"{INDENT}{name} = {_read(name, column)}" for name, column in named]
    body = [HEAD, *([TIDY, *reads, ""] if reads else []), *writer.block(cases(model), INDENT)]

    kinds = {column.kind for column in columns}
    readers = [inspect.getsource(read).strip() for kind, read in READERS.items() if kind in kinds]
    tables = {_table_name(name): _spellings(c) for name, c in named if c.kind == "category"}
    if marks := {c.decimal: PATTERNS[c.decimal] for c in columns if c.kind == "number"}:
        tables["_NUMBER"] = marks
    constants = [f"{name} = {_packed(table)}" for name, table in tables.items()]
    opening = "\n".join([TITLE, "", *(line for line, needed in IMPORTS.items() if needed & kinds)])
    return "\n\n\n".join([opening.strip(), "\n".join(body), *readers, *constants]) + "\n"


@dataclass(frozen=True)
class _Writer:
    model: TreeModel
    names: list[str]
    answers: list[Any]

    def block(self, choices: list[Case], indent: str) -> Iterator[str]:
        for conditions, then in choices:
            inner = indent + INDENT * bool(conditions)
            if conditions:
                template = "({})" if len(conditions) > 1 else "{}"
                tests = " and ".join(template.format(self.test(c)) for c in conditions)
                yield f"{indent}if {tests}:"
            if isinstance(then, list):
                yield from self.block(then, inner)
            else:
                rows = count(int(self.model.tree.rows[then]), "training row")
                yield f"{inner}return {self.answers[then]!r}  # {rows}"

    def test(self, condition: Condition) -> str:
        name, column = self.names[condition.column], self.model.schema.columns[condition.column]
        if condition.only_missing:
            return f"{name} is None" if condition.missing else "False"
        if condition.levels is not None:
            listed = ", ".join(map(repr, compared_levels(condition, column)))
            passes = listed and f"{name} {'not in' if condition.unseen else 'in'} {{{listed}}}"
            if not (condition.unseen or condition.missing):
                return passes
        elif condition.above is not None:
            passes = f"{name} > {_bound(condition.above, column)}"
        elif condition.up_to is not None:
            passes = f"{name} <= {_bound(condition.up_to, column)}"
        else:
            passes = ""
        if condition.missing:
            return f"{name} is None or {passes}" if passes else "True"
        return f"{name} is not None and {passes}" if passes else f"{name} is not None"


def _read(name: str, column: Column) -> str:
    arguments = [f"row[{column.name!r}]"]
    if column.kind == "category":
        arguments.append(_table_name(name))
    elif column.kind == "number":
        arguments += ["decimal=','"] * (column.decimal == ",")
        if marked := spellings.marked_numbers(column):
            arguments.append(f"missing=[{', '.join(_bound(value, column) for value in marked)}]")
    else:
        arguments += ["day_first=True"] * bool(column.day_first)
        if dates := spellings.marked_dates(column):
            arguments.append(f"missing={dates!r}")
    return f"{READERS[column.kind].__name__}({', '.join(arguments)})"


def _bound(value: float, column: Column) -> str:
    if column.kind == "date":
        return repr(spellings.last_moment(value)).removeprefix("datetime.")
    return repr(value) if math.isfinite(value) else f"float('{value}')"


def _table_name(name: str) -> str:
    return f"_{name.upper()}_SPELLINGS"


def _spellings(column: Column) -> Any:
    found = spellings.labels_of(column, str.strip)
    return dict.fromkeys(found.missing) | found.respelled, found.typed, found.caseless


def _packed(table: Any) -> str:
    if isinstance(table, dict):
        return repr(table)
    return "(\n" + "".join(f"{INDENT}{part!r},\n" for part in table) + ")"
