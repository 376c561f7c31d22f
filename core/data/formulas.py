"""Computed columns and the row filter: evaluating them, here and in SQL or Python exports.

The three must agree, so each operation is given for all of them in one place. As in SQL, an
operation on a missing value gives a missing value, and so does a division by zero.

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
from .schema import DAY, SECONDS_OF_YEAR_1, SECONDS_OF_YEAR_10000, Column, Formula, Schema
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


_OPERATIONS = {
    "+": _Operation(np.add, "(:a + :b)", "operator.add"),
    "-": _Operation(np.subtract, "(:a - :b)", "operator.sub"),
    "*": _Operation(np.multiply, "(:a * :b)", "operator.mul"),
    "/": _Operation(np.divide, "(:a / NULLIF(:b, 0))", "operator.truediv"),
    "abs": _Operation(np.abs, "ABS(:a)", "abs"),
    "floor": _Operation(np.floor, "FLOOR(:a)", "math.floor"),
    "sqrt": _Operation(np.sqrt, "SQRT(:a)", "math.sqrt"),
    "ln": _Operation(np.log, "LN(:a)", "math.log"),
    "power": _Operation(np.power, "POWER(:a, :b)", "math.pow"),
    "=": _Operation(np.equal, "(:a = :b)", "operator.eq"),
    "<": _Operation(np.less, "(:a < :b)", "operator.lt"),
    "<=": _Operation(np.less_equal, "(:a <= :b)", "operator.le"),
    "not": _Operation(np.logical_not, "(NOT :a)", "operator.not_"),
    "and": _Operation(_and, "(:a AND :b)", "_either(0, {}, {})", propagates_missing=False),
    "or": _Operation(_or, "(:a OR :b)", "_either(1, {}, {})", propagates_missing=False),
    "is missing": _Operation(np.isnan, "(:a IS NULL)", "({} is None)", propagates_missing=False),
    "coalesce": _Operation(
        lambda a, b: np.where(np.isnan(a), b, a),
        "COALESCE(:a, :b)",
        "_first({}, {})",
        propagates_missing=False,
    ),
    "if": _Operation(
        lambda a, b, c: np.where(a == 1, b, c),
        "CASE WHEN :a THEN :b ELSE :c END",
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
    term = _term(formula)
    values, labels = _evaluate_term(term, frame)
    if term.type == "label":
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
        found = pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))
        found = found.remove_unused_categories()
        return pd.Series(found.reorder_categories(sorted(found.categories)), frame.index)
    if term.type == "date":
        is_date = (values > SECONDS_OF_YEAR_1) & (values < SECONDS_OF_YEAR_10000)
        within = np.where(is_date, values, np.nan)
        return pd.Series((within * 1e6).round().astype("datetime64[us]"), frame.index)
    return pd.Series(values, frame.index)


def holds(formula: Formula, frame: pd.DataFrame) -> Bools:
    """Return which rows meet a condition. A row does not if the result is missing."""
    return _evaluate_term(_term(formula, condition=True), frame)[0] == 1


def to_sql(formula: Formula, cell: Callable[[Column], Any], condition: bool = False) -> Any:
    """Return a sqlglot expression. `cell` gives a column as a double or a label, not imputed."""
    from sqlglot import exp, parse_one

    def write(term: Term) -> Any:
        if term.operation == "column":
            return cell(term.value)
        if term.operation == "value":
            plain = exp.convert(term.value)
            return plain if term.type == "label" else exp.cast(plain, "double")
        parts = dict(zip("abc", map(write, term.parts), strict=False))
        template = parse_one(_OPERATIONS[term.operation].sql)
        for place in list(template.find_all(exp.Placeholder)):
            place.replace(parts[place.name])
        return template

    return write(_term(formula, condition))


def to_python(formula: Formula, cell: Callable[[Column], str], condition: bool = False) -> str:
    """Return an expression that needs `PYTHON_HELPERS`. `cell` gives a float, a label or None."""

    def write(term: Term) -> str:
        if term.operation == "column":
            return cell(term.value)
        if term.operation == "value":
            return repr(term.value)
        operation, parts = _OPERATIONS[term.operation], list(map(write, term.parts))
        if operation.propagates_missing:
            return f"_apply({operation.python}, {', '.join(parts)})"
        return operation.python.format(*parts)

    return write(_term(formula, condition))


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


def _term(formula: Formula, condition: bool = False) -> Term:
    from .expressions import as_condition, as_value, parse

    term = parse(formula.sql, {column.name: column for column in formula.inputs})[0]
    return as_condition(term) if condition else as_value(term)


def _computed_column(name: str, formula: Formula, values: pd.Series) -> Column:
    if values.isna().all():
        raise UserError("It has no value in any row. Check it.")
    column = Column(name=name, kind="number", has_gaps=bool(values.isna().any()), formula=formula)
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
        operation, parts = _OPERATIONS[term.operation], [value(part, rows) for part in term.parts]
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
