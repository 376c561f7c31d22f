"""Computed columns and the row filter: evaluating them, here and in SQL or Python exports.

The three must agree, so each operation is given for all of them in one place. As in SQL, an
operation on a missing value gives a missing value, and so does a division by zero, or any
other result that is not finite.

`expressions` is imported only where it is used, because it loads sqlglot, which is slow to import.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import UserError
from ..runtime.limits import limits
from ..runtime.threads import checkpoint
from ..types import Bools, Floats
from ..wording import listing
from .schema import DAY, Column, Formula, Schema
from .table import Table

if TYPE_CHECKING:
    from .expressions import Term

MAX_COMPUTED_COLUMNS = 30
MAX_REFERENCES = 1_000
"""Of a formula to columns, with each computed one written out wherever it is used."""
BLOCK_ROWS = 16_384
"""Rows that are evaluated at a time, so that a long formula takes little memory."""


class _Operation(NamedTuple):
    arrays: Callable[..., Any]
    """On numbers, where a label is a code, a condition is 1 or 0, and a missing value is NaN."""
    sql: str
    python: str
    propagates_missing: bool = True
    """Whether a missing operand makes the result missing. If not, it handles them itself."""


def _and(a: Floats, b: Floats) -> Floats:
    """False if either is false, or else missing if either is missing."""
    return np.where((a == 0) | (b == 0), 0, np.minimum(a, b))


def _or(a: Floats, b: Floats) -> Floats:
    """True if either is true, or else missing if either is missing."""
    return np.where((a == 1) | (b == 1), 1, np.maximum(a, b))


def _months_since_1970(days: Floats) -> Floats:
    return days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.float64)


_SQL_DAY = "(DATE '1970-01-01' + CAST({0} AS INTEGER))"
_SQL_POWER = (  # Some databases raise an error where a power is beyond the range of a double.
    "CASE WHEN {0} IN (0, 1) OR {1} = 0 THEN POWER({0}, {1}) "
    "WHEN {1} * LN(ABS({0})) < -745 THEN 0 "
    "WHEN {1} * LN(ABS({0})) <= 709.78 THEN POWER({0}, {1}) END"
)
OPERATIONS = {
    "+": _Operation(np.add, "({0} + {1})", "operator.add"),
    "-": _Operation(np.subtract, "({0} - {1})", "operator.sub"),
    "*": _Operation(np.multiply, "({0} * {1})", "operator.mul"),
    "/": _Operation(np.divide, "({0} / NULLIF({1}, 0))", "operator.truediv"),
    "abs": _Operation(np.abs, "ABS({0})", "abs"),
    "floor": _Operation(np.floor, "CAST(FLOOR({0}) AS {double})", "math.floor"),
    "sqrt": _Operation(np.sqrt, "SQRT({0})", "math.sqrt"),
    "ln": _Operation(np.log, "LN({0})", "math.log"),
    "power": _Operation(np.power, _SQL_POWER, "math.pow"),
    "least": _Operation(np.minimum, "LEAST({0}, {1})", "min({}, {})", propagates_missing=False),
    "greatest": _Operation(
        np.maximum, "GREATEST({0}, {1})", "max({}, {})", propagates_missing=False
    ),
    "year": _Operation(
        lambda days: _months_since_1970(days) // 12 + 1970,
        f"CAST(EXTRACT(YEAR FROM {_SQL_DAY}) AS {{double}})",
        "_year",
    ),
    "month": _Operation(
        lambda days: _months_since_1970(days) % 12 + 1,
        f"CAST(EXTRACT(MONTH FROM {_SQL_DAY}) AS {{double}})",
        "_month",
    ),
    "=": _Operation(np.equal, "({0} = {1})", "operator.eq"),
    "<": _Operation(np.less, "({0} < {1})", "operator.lt"),
    "<=": _Operation(np.less_equal, "({0} <= {1})", "operator.le"),
    "not": _Operation(np.logical_not, "(NOT {0})", "operator.not_"),
    "and": _Operation(_and, "({0} AND {1})", "_either(0, {}, {})", propagates_missing=False),
    "or": _Operation(_or, "({0} OR {1})", "_either(1, {}, {})", propagates_missing=False),
    "is missing": _Operation(
        np.isnan, "({0} IS NULL)", "operator.is_({}, None)", propagates_missing=False
    ),
    "coalesce": _Operation(
        lambda a, b: np.where(np.isnan(a), b, a),
        "COALESCE({0}, {1})",
        "_first({}, {})",
        propagates_missing=False,
    ),
    "if": _Operation(
        lambda a, b, c: np.where(a == 1, b, c),
        "CASE WHEN {0} THEN {1} ELSE {2} END",
        "({1} if {0} else {2})",
        propagates_missing=False,
    ),
}

PYTHON_IMPORTS = ("math", "operator")
PYTHON_HELPERS = '''
def _apply(function, *values):
    """As in SQL, the result is missing if a value is, or if there is no answer."""
    try:
        result = math.nan if None in values else float(function(*values))
    except (ArithmeticError, ValueError):
        return None
    return result if math.isfinite(result) else None


def _either(decides, a, b):
    return decides if decides in (a, b) else None if None in (a, b) else a


def _first(a, b):
    return b if a is None else a


def _year(days):
    return (datetime(1970, 1, 1) + timedelta(days)).year


def _month(days):
    return (datetime(1970, 1, 1) + timedelta(days)).month
'''


def with_derived(table: Table, derived: Mapping[str, str]) -> Table:
    """Return the table with computed columns after its own. `derived` maps names to SQL."""
    if not derived:
        return table
    size = len(table.frame) * (len(table.columns) + len(derived))
    if len(derived) > MAX_COMPUTED_COLUMNS or size > limits().cells:
        raise UserError(
            f"There can be {MAX_COMPUTED_COLUMNS} computed columns, and {limits().cells:,} "
            "cells in all. Remove one."
        )
    columns = {column.name: column for column in table.columns}
    values = {}
    for name, text in derived.items():
        if not name.strip() or name.casefold() in map(str.casefold, columns):
            raise UserError(f"A computed column cannot be named “{name}”. Give it a new name.")
        with _errors_prefixed(f"{name} cannot be computed."):
            formula = _parse_formula(text, columns)
            values[name] = evaluate(formula, table.frame)
            columns[name] = _computed_column(name, formula, values[name])
    frame = pd.concat([table.frame, pd.DataFrame(values)], axis=1)
    return replace(table, frame=frame, columns=tuple(columns.values()))


def add_computed_columns(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Return a frame of new rows with those of the schema's computed predictors that it lacks."""
    computed = {
        column.name: evaluate(column.formula, frame)
        for column in schema.columns
        if column.formula and column.name not in frame.columns
    }
    return pd.concat([frame, pd.DataFrame(computed)], axis=1) if computed else frame


def covered_rows(frame: pd.DataFrame, schema: Schema) -> Bools:
    """Return which rows of a frame meet the schema's row filter: all, if it has none."""
    if schema.where is None:
        return np.ones(len(frame), bool)
    return holds(schema.where, frame)


def row_filter(table: Table, text: str, unknown: Collection[str]) -> tuple[Bools, Formula | None]:
    """Return the rows that meet a SQL condition, and the part of it that applies to new rows.

    That part leaves out whatever is about the `unknown` columns, such as the target.
    """
    from .expressions import conjuncts

    columns = {column.name: column for column in table.columns}
    with _errors_prefixed("The filter cannot be used."):
        kept = holds(_parse_formula(text, columns), table.frame)
        if not kept.any():
            raise UserError("No row meets it. Check its labels and limits.")
        parts = [p for p in conjuncts(text) if not uses(_parse_formula(p, columns)) & set(unknown)]
        return kept, _parse_formula("\nAND ".join(parts), columns) if parts else None


def uses(formula: Formula | None) -> set[str]:
    """Return the names of all the columns that a formula depends on, computed or not."""
    inputs = formula.inputs if formula else ()
    return {name for column in inputs for name in (column.name, *uses(column.formula))}


def evaluate(formula: Formula, frame: pd.DataFrame) -> pd.Series:
    """Return a formula's value in each row of a frame, typed as a table's columns are."""
    term = term_of(formula)
    values, labels = _evaluate_term(term, frame)
    if term.type == "label":
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
        found = pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))
        found = found.remove_unused_categories()
        return pd.Series(found.reorder_categories(sorted(found.categories)), frame.index)
    if term.type == "date":
        return pd.Series((values * 1e6).round().astype("datetime64[us]"), frame.index)
    return pd.Series(values, frame.index)


def holds(formula: Formula, frame: pd.DataFrame) -> Bools:
    """Return which rows meet a condition. A row does not if the result is missing."""
    return _evaluate_term(term_of(formula, condition=True), frame)[0] == 1


def term_of(formula: Formula, condition: bool = False) -> Term:
    """Return a formula as operations on the file's columns: a value, or else a condition."""
    from .expressions import as_condition, as_value, parse, within_calendar

    term = parse(formula.sql, {column.name: column for column in formula.inputs})[0]
    return as_condition(term) if condition else within_calendar(as_value(term))


def constant_value(term: Term) -> float:
    """Return the number that a term without columns comes to, or NaN."""
    return float(_evaluate_term(term, pd.DataFrame(index=[0]))[0][0])


def to_python(formula: Formula, cell: Callable[[Column], str], condition: bool = False) -> str:
    """Return an expression that needs `PYTHON_HELPERS`. `cell` gives a float, a label or None."""

    def write(term: Term) -> str:
        if term.operation == "column":
            return cell(term.value)
        if term.operation == "value":
            return repr(term.value)
        operation, parts = OPERATIONS[term.operation], list(map(write, term.parts))
        if operation.propagates_missing:
            return f"_apply({operation.python}, {', '.join(parts)})"
        return operation.python.format(*parts)

    return write(term_of(formula, condition))


@contextmanager
def _errors_prefixed(start: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{start} {error}") from None


def _parse_formula(text: str, columns: Mapping[str, Column]) -> Formula:
    from .expressions import parse

    term, inputs = parse(text, columns)
    _check_labels(term)
    if _count_references(inputs) > MAX_REFERENCES:
        raise UserError(
            f"Written out, it would refer to columns more than {MAX_REFERENCES:,} times. Build it "
            "on fewer computed columns."
        )
    return Formula(sql=text, inputs=tuple(inputs))


def _count_references(inputs: Collection[Column]) -> int:
    nested = (column.formula.inputs for column in inputs if column.formula)
    return len(inputs) + sum(map(_count_references, nested))


def _check_labels(term: Term) -> None:
    """Refuse a comparison with a label that its column does not have, as it is likely a typo."""
    operands = {part.operation: part.value for part in term.parts}
    if term.operation == "=" and operands.keys() == {"column", "value"}:
        column, label = operands["column"], operands["value"]
        if column.levels and label not in column.levels:
            choices = listing([f"'{level}'" for level in column.levels], 8)
            raise UserError(f"{column.name} has no label '{label}'. It has {choices}.")
    for part in term.parts:
        _check_labels(part)


def _computed_column(name: str, formula: Formula, values: pd.Series) -> Column:
    if values.isna().all():
        raise UserError("It has no value in any row. Check it.")
    column = Column(
        name=name, kind="number", has_missing=bool(values.isna().any()), formula=formula
    )
    if isinstance(values.dtype, pd.CategoricalDtype):
        return column.replace(kind="category", levels=tuple(values.cat.categories))
    if values.dtype.kind == "M":
        column = column.replace(kind="date")
        return column.replace(timed=bool((column.encode(values) % DAY > 0).any()))
    return column.replace(whole=bool((values.dropna() % 1 == 0).all()))


def _evaluate_term(term: Term, frame: pd.DataFrame) -> tuple[Floats, list[str]]:
    """A term's values as numbers. Labels are given as positions in the list that is returned."""
    codes: dict[str, float] = {}
    cells: dict[str, Floats] = {}

    def code(label: str) -> float:
        return codes.setdefault(label, float(len(codes)))

    def read(column: Column) -> Floats:
        if column.name not in frame:
            raise UserError(f"The table has no column named {column.name}. Add or rename it.")
        if column.continuous:
            return column.encode(frame[column.name])
        inverse, found = pd.factorize(frame[column.name])
        coded = [code(column.aliases.get(label, label)) for label in map(str, found)]
        return np.array([*coded, np.nan])[inverse]

    def value(term: Term, rows: slice) -> Any:
        if term.operation == "column":
            if (name := term.value.name) not in cells:
                cells[name] = read(term.value)
            return cells[name][rows]
        if term.operation == "value":
            return np.float64(code(term.value) if term.type == "label" else term.value)
        operation, parts = OPERATIONS[term.operation], [value(part, rows) for part in term.parts]
        result = np.asarray(operation.arrays(*parts), np.float64)
        if not operation.propagates_missing:
            return result
        is_missing = ~np.isfinite(result) | np.isnan(parts[0]) | np.isnan(parts[-1])
        return np.where(is_missing, np.nan, result)

    values = np.empty(len(frame))
    with np.errstate(all="ignore"):
        for start in range(0, len(frame), BLOCK_ROWS):
            checkpoint(start / len(frame))
            values[start : start + BLOCK_ROWS] = value(term, slice(start, start + BLOCK_ROWS))
    return values, list(codes)
