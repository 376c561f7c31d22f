"""Computed columns and the row filter in SQL, with the values that the dashboard gives them."""

import math
from typing import NamedTuple

from ..data import formulas
from ..data.expressions import Term
from ..data.schema import Column, Formula
from .dialects import Dialect, Steps

SQLITE_NESTING = 3
"""Operations that are nested before their result is named. SQLite's parser has a small stack."""
_SQLITE_OPERATIONS = {
    "least": "MIN({0}, {1})",
    "greatest": "MAX({0}, {1})",
    "year": "CAST(STRFTIME('%Y', {0} + 2440587.5) AS REAL)",
    "month": "CAST(STRFTIME('%m', {0} + 2440587.5) AS REAL)",
}
_ARITHMETIC = {"+", "-", "*", "/", "abs", "power", "sqrt", "ln"}
_KEEP_INFINITY = {("+", 0), ("+", 1), ("-", 0), ("-", 1), ("*", 0), ("*", 1), ("/", 0), ("abs", 0)}
"""Operands, by position, that give no finite result if infinite. Only the result is checked."""


def formula_sql(
    formula: Formula, names: dict[str, str], sql: Dialect, condition: bool = False
) -> str:
    """A computed column or a filter, over the columns of `read_rows`. A date comes as seconds."""
    writer = _FormulaWriter(names, sql)
    return writer.steps.finish(writer.operand(formulas.term_of(formula, condition)).text)


class _Code(NamedTuple):
    text: str
    nesting: int = 0
    may_be_infinite: bool = False


class _FormulaWriter:
    def __init__(self, names: dict[str, str], sql: Dialect) -> None:
        self.names, self.sql, self.steps = names, sql, Steps(sql)
        self.written: dict[Term, _Code] = {}

    def operand(self, term: Term, operation: str = "", position: int = 0) -> _Code:
        """A term as an operation takes it. Arithmetic with no finite result is missing."""
        if term not in self.written:
            self.written[term] = self.write(term)
        code = self.written[term]
        # Spark's FLOOR would make a whole number of an infinite cell.
        needs_check = term.operation in _ARITHMETIC or operation == "floor"
        if code.may_be_infinite and needs_check and (operation, position) not in _KEEP_INFINITY:
            return _Code(self.finite(code.text), code.nesting)
        return code

    def write(self, term: Term) -> _Code:
        sql, operation = self.sql, term.operation
        if term.type == "missing":
            return _Code("NULL")
        if term.is_constant and term.type in ("number", "date"):
            value = formulas.constant_value(term)
            digits = "NULL" if math.isnan(value) else sql.number(value)
            return _Code(f"CAST({digits} AS {sql.double})")
        if operation == "value":
            return _Code(sql.string(term.value))
        if operation == "column":
            return _Code(self.column(term.value), may_be_infinite=term.value.kind == "number")
        parts = [self.operand(part, operation, at) for at, part in enumerate(term.parts)]
        template = formulas.OPERATIONS[operation].sql
        if sql.name == "sqlite":
            template = _SQLITE_OPERATIONS.get(operation, template)
        text = template.format(*(part.text for part in parts), double=sql.double)
        nesting = 1 + max(part.nesting for part in parts)
        if sql.name == "sqlite" and nesting == SQLITE_NESTING:
            text, nesting = self.steps.let("part", text), 0
        may_overflow = operation in ("*", "/") and not any(p.is_constant for p in term.parts)
        may_be_infinite = may_overflow or any(part.may_be_infinite for part in parts)
        return _Code(text, nesting, may_be_infinite and term.type != "condition")

    def column(self, column: Column) -> str:
        name = self.names[column.name]
        if column.kind == "date":
            return self.sql.epoch.format(name)
        return f"CAST({name} AS {self.sql.double})" if column.continuous else name

    def finite(self, text: str) -> str:
        """NULL in place of infinity and NaN. SQLite has no NaN, and little room for a CASE."""
        infinity = self.sql.number(math.inf)
        if self.sql.name == "sqlite":
            return f"NULLIF(NULLIF({text}, {infinity}), -{infinity})"
        return f"CASE WHEN ABS({text}) < {infinity} THEN {text} END"
