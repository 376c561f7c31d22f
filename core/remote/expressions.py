"""An SQL expression that takes the place of a NumPy array.

An objective's formulas are written once, for arrays. Given these operands, they write a query.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..export.dialects import Dialect

_ARITHMETIC = {
    np.add: "({} + {})",
    np.subtract: "({} - {})",
    np.multiply: "({} * {})",
    np.divide: "({} / {})",
    np.negative: "(- {})",
    np.power: "POWER({}, {})",
    np.absolute: "ABS({})",
    np.log: "LN({})",
    np.exp: "EXP({})",
    np.sqrt: "SQRT({})",
}
# As with NaN in NumPy, a missing value is unequal to everything, and fails any other comparison.
_COMPARISONS = {
    np.less: "COALESCE({} < {}, FALSE)",
    np.less_equal: "COALESCE({} <= {}, FALSE)",
    np.greater: "COALESCE({} > {}, FALSE)",
    np.greater_equal: "COALESCE({} >= {}, FALSE)",
    np.equal: "COALESCE({} = {}, FALSE)",
    np.not_equal: "COALESCE({} <> {}, TRUE)",
}
_LOGIC = {np.bitwise_and: "({} AND {})", np.bitwise_or: "({} OR {})", np.invert: "(NOT {})"}


@dataclass(frozen=True, eq=False)
class SqlExpression(NDArrayOperatorsMixin):
    """A double or a condition for each row. An operation that SQL lacks raises `TypeError`."""

    sql: str
    dialect: Dialect
    is_condition: bool = False

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        if ufunc in _LOGIC:
            sql = _LOGIC[ufunc].format(*(one.sql for one in inputs))
            return SqlExpression(sql, self.dialect, is_condition=True)
        if not (template := _ARITHMETIC.get(ufunc) or _COMPARISONS.get(ufunc)):
            return NotImplemented
        sql = template.format(*(number_sql(one, self.dialect) for one in inputs))
        return SqlExpression(sql, self.dialect, is_condition=ufunc in _COMPARISONS)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        arguments: tuple[Any, ...],
        options: Mapping[str, Any],
    ) -> Any:
        if function is not np.where:
            return NotImplemented
        condition, *choices = arguments
        if_true, if_false = (number_sql(one, self.dialect) for one in choices)
        return SqlExpression(
            f"CASE WHEN {condition.sql} THEN {if_true} ELSE {if_false} END", self.dialect
        )


def number_sql(value: Any, dialect: Dialect) -> str:
    """The SQL for an expression or a constant as a double. A condition gives 1 or 0."""
    if not isinstance(value, SqlExpression):
        return f"CAST({dialect.number(float(value))} AS {dialect.double})"
    if value.is_condition:
        return f"CAST(CASE WHEN {value.sql} THEN 1 ELSE 0 END AS {dialect.double})"
    return value.sql
