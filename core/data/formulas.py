"""Computed columns and the row filter: working them out, here and in SQL or Python exports.

The three must agree, so each operation is given for all of them in one place. As in SQL, an
operation on a missing value gives a missing value, and so does a division by zero.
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

MOST_COMPUTED = 30
BLOCK = 16_384
"""Rows that are worked out at a time, so that a long formula takes little memory."""


class _Operation(NamedTuple):
    arrays: Callable[..., Any]
    """On numbers, where a label is a code, a condition is 1 or 0, and a missing value is NaN."""
    sql: str
    python: str
    strict: bool = True
    """Whether any missing part makes it missing. Otherwise it sees to that itself."""


def _either(decides: int) -> Callable[[Floats, Floats], Floats]:
    return lambda a, b: np.where((a == decides) | (b == decides), decides, (a + b) / 2)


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
    "and": _Operation(_either(0), "(:a AND :b)", "_either(0, {}, {})", False),
    "or": _Operation(_either(1), "(:a OR :b)", "_either(1, {}, {})", False),
    "is missing": _Operation(np.isnan, "(:a IS NULL)", "({} is None)", False),
    "coalesce": _Operation(
        lambda a, b: np.where(np.isnan(a), b, a), "COALESCE(:a, :b)", "_first({}, {})", False
    ),
    "if": _Operation(
        lambda a, b, c: np.where(a == 1, b, c),
        "CASE WHEN :a THEN :b ELSE :c END",
        "({1} if {0} else {2})",
        False,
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
    """The table with computed columns after its own."""
    if not derived:
        return table
    size = len(table.frame) * (len(table.columns) + len(derived))
    if len(derived) > MOST_COMPUTED or size > limits().cells:
        raise UserError(
            f"There can be {MOST_COMPUTED} computed columns, and {limits().cells:,} cells in all. "
            "Remove one."
        )
    columns, values = {column.name: column for column in table.columns}, {}
    for name, text in derived.items():
        if not name.strip() or name.casefold() in map(str.casefold, columns):
            raise UserError(f"A computed column cannot be named “{name}”. Give it a new name.")
        with _explained(f"{name} cannot be computed."):
            formula = _formula(text, columns)
            values[name] = evaluate(formula, table.frame)
            columns[name] = _describe(name, formula, values[name])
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
    """The rows that meet a condition, and the part of it that new rows can be asked.

    That leaves out whatever it says about the `unknown` columns, such as the target.
    """
    from .expressions import conjuncts

    columns = {column.name: column for column in table.columns}
    with _explained("The filter cannot be used."):
        kept = holds(_formula(text, columns), table.frame)
        if not kept.any():
            raise UserError("No row meets it. Check its labels and limits.")
        parts = [p for p in conjuncts(text) if not uses(_formula(p, columns)) & set(unknown)]
        return kept, _formula("\nAND ".join(parts), columns) if parts else None


def uses(formula: Formula | None) -> set[str]:
    """The names of all the columns that it depends on, computed or not."""
    inputs = formula.inputs if formula else ()
    return {name for column in inputs for name in (column.name, *uses(column.formula))}


def evaluate(formula: Formula, frame: pd.DataFrame) -> pd.Series:
    """Its values, typed as a table's columns are."""
    term = _term(formula)
    values, labels = _work_out(term, frame)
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
    """Which rows meet a condition. One that cannot be told, for a gap, does not."""
    return _work_out(_term(formula, condition=True), frame)[0] == 1


def to_sql(formula: Formula, cell: Callable[[Column], Any], condition: bool = False) -> Any:
    """A sqlglot expression. `cell` gives a file's column as a double or a label, gaps unfilled."""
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
    """An expression that needs `PYTHON_HELPERS`. `cell` gives a float, a label or None."""

    def write(term: Term) -> str:
        if term.operation == "column":
            return cell(term.value)
        if term.operation == "value":
            return repr(term.value)
        operation, parts = _OPERATIONS[term.operation], list(map(write, term.parts))
        if operation.strict:
            return f"_apply({operation.python}, {', '.join(parts)})"
        return operation.python.format(*parts)

    return write(_term(formula, condition))


@contextmanager
def _explained(start: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{start} {error}") from None


def _formula(text: str, columns: Mapping[str, Column]) -> Formula:
    from .expressions import parse

    term, inputs = parse(text, columns)
    _check_labels(term)
    return Formula(sql=text, inputs=tuple(inputs))


def _check_labels(term: Term) -> None:
    """A label that its column does not have is a slip of the pen."""
    sides = {part.operation: part.value for part in term.parts}
    if term.operation == "=" and sides.keys() == {"column", "value"}:
        column, label = sides["column"], sides["value"]
        if column.levels and label not in column.levels:
            choices = listing([f"'{level}'" for level in column.levels], 8)
            raise UserError(f"{column.name} has no label '{label}'. It has {choices}.")
    for part in term.parts:
        _check_labels(part)


def _term(formula: Formula, condition: bool = False) -> Term:
    from .expressions import as_condition, as_value, parse

    term = parse(formula.sql, {column.name: column for column in formula.inputs})[0]
    return as_condition(term) if condition else as_value(term)


def _describe(name: str, formula: Formula, values: pd.Series) -> Column:
    if values.isna().all():
        raise UserError("It has no value in any row. Check it.")
    column = Column(name=name, kind="number", has_gaps=bool(values.isna().any()), formula=formula)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return column.replace(kind="category", levels=tuple(values.cat.categories))
    if values.dtype.kind == "M":
        column = column.replace(kind="date")
        return column.replace(timed=bool((column.encode(values) % DAY > 0).any()))
    return column.replace(whole=bool((values.dropna() % 1 == 0).all()))


def _work_out(term: Term, frame: pd.DataFrame) -> tuple[Floats, list[str]]:
    """The values as numbers, and the labels that are coded by them."""
    codes: dict[str, float] = {}
    cells: dict[str, Floats] = {}

    def code(label: str) -> float:
        return codes.setdefault(label, float(len(codes)))

    def read(column: Column) -> Floats:
        if column.name not in frame:
            raise UserError(f"The table has no column named {column.name}. Add or rename it.")
        if column.continuous:
            return column.encode(frame[column.name])
        places, found = pd.factorize(frame[column.name])
        coded = [code(column.aliases.get(label, label)) for label in map(str, found)]
        return np.array([*coded, np.nan])[places]

    def value(term: Term, rows: slice) -> Any:
        if term.operation == "column":
            if (name := term.value.name) not in cells:
                cells[name] = read(term.value)
            return cells[name][rows]
        if term.operation == "value":
            return np.float64(code(term.value) if term.type == "label" else term.value)
        operation, parts = _OPERATIONS[term.operation], [value(part, rows) for part in term.parts]
        result = np.asarray(operation.arrays(*parts), np.float64)
        if not operation.strict:
            return result
        unknown = ~np.isfinite(result) | np.isnan(parts[0]) | np.isnan(parts[-1])
        return np.where(unknown, np.nan, result)

    values = np.empty(len(frame))
    with np.errstate(all="ignore"):
        for start in range(0, len(frame), BLOCK):
            checkpoint(start / len(frame))
            values[start : start + BLOCK] = value(term, slice(start, start + BLOCK))
    return values, list(codes)
