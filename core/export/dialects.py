"""What differs between SQL engines, as templates, and how each reads literals exactly."""

import math
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from sqlglot import exp


@dataclass(frozen=True)
class Dialect:
    name: str
    """Also sqlglot's name for it."""
    text: str
    double: str
    is_text: str
    """Whether the column `{}` is stored as text."""
    to_number: str = "TRY_CAST({} AS DOUBLE)"
    """From lower-case text, or NULL where that is no number."""
    is_number: str = "NOT ISNAN({})"
    """Whether a stored number is not NaN. Blank where the engine has no NaN."""
    to_moment: str = "TRY_CAST({} AS TIMESTAMP)"
    """From text that starts with the year, or NULL where that is no date."""
    backreference: str = "\\"
    fence: str = ""
    """Keeps the planner from copying a subquery's expressions into each place that uses them."""

    def string(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.name)

    def strings(self, texts: list[str]) -> str:
        return f"({', '.join(map(self.string, texts))})"

    def cell(self, name: str) -> str:
        # Qualified, as SQLite would take an unknown quoted name for a string.
        return f"data.{exp.to_identifier(name, quoted=True).sql(self.name)}"

    def number(self, value: float) -> str:
        digits = repr(value + 0.0).removesuffix(".0")
        if self.name == "sqlite":
            return _sqlite_number(value, digits)
        if math.isinf(value):
            return f"CAST('{'-' * (value < 0)}{self._infinity}' AS {self.double})"
        # Without an exponent these two read a decimal, which they may then round twice.
        return digits + "e0" * (
            self.name in ("duckdb", "spark") and "." in digits and "e" not in digits
        )

    def moment(self, value: datetime) -> str:
        if self.name == "sqlite":
            return f"'{value.isoformat(' ', 'milliseconds')}'"
        return f"CAST('{value.isoformat(' ')}' AS TIMESTAMP)"

    @property
    def _infinity(self) -> str:
        return "Infinity" if self.name == "spark" else "inf"


_NAMED_MONTHS = [f"%d{gap}%{month}{gap}%{year}" for gap in "- " for month in "bB" for year in "yY"]
_DUCKDB_FORMATS = [
    *("%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", "%Y-%m", "%b %d, %Y", "%B %d, %Y"),
    *_NAMED_MONTHS,
]
_POSTGRES_NUMBER = r"'^[-+]?(?:(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)$'"

SYNTAX = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            "sqlite",
            "TEXT",
            "REAL",
            "TYPEOF({}) = 'text'",
            # Text compares equal to its cast only if all of it is a number.
            "(SELECT CAST(t AS REAL) FROM (SELECT REPLACE(REPLACE({}, 'infinity', 'inf'), "
            "'inf', '9e999') AS t) WHERE t = CAST(t AS REAL))",
            is_number="",
            fence=" LIMIT -1 OFFSET 0",
        ),
        Dialect(
            "duckdb",
            "VARCHAR",
            "DOUBLE",
            "LEFT(TYPEOF({}), 4) IN ('VARC', 'ENUM')",
            to_moment="LIST_TRANSFORM([{}], LAMBDA t: COALESCE("
            "CASE WHEN REGEXP_MATCHES(t, ':[0-9.]+[-+]') "
            "THEN MAKE_TIMESTAMP(EPOCH_US(TRY_CAST(t AS TIMESTAMPTZ))) END, "
            f"TRY_STRPTIME(t, {_DUCKDB_FORMATS}), "
            "CASE WHEN t LIKE '____-%' THEN TRY_CAST(t AS TIMESTAMP) END))[1]",
        ),
        Dialect(
            "postgres",
            "TEXT",
            "DOUBLE PRECISION",
            "CAST(PG_TYPEOF({}) AS TEXT) IN ('text', 'character varying', 'character')",
            f"CAST(SUBSTRING({{}} FROM {_POSTGRES_NUMBER}) AS DOUBLE PRECISION)",
            "{} <> 'NaN'",
            "(SELECT CASE WHEN t ~ ':[0-9.]+ ?[-+]' THEN CAST(t AS TIMESTAMPTZ) AT TIME ZONE 'UTC' "
            "WHEN t ~ '^[0-9]{{4}}-[0-9]+$' THEN CAST(t || '-1' AS TIMESTAMP) "
            "WHEN t ~* '^[0-9]{{4}}-[0-9]+-[0-9]|^[0-9]+[- ][a-z]{{3,}}[- ][0-9]"
            "|^[a-z]{{3,}} [0-9]+, ' THEN CAST(t AS TIMESTAMP) END "
            "FROM (SELECT {} AS t OFFSET 0) AS cell)",
            fence=" OFFSET 0",
        ),
        Dialect(
            "bigquery",
            "STRING",
            "FLOAT64",
            "TYPEOF({}) = 'STRING'",
            "SAFE_CAST({} AS FLOAT64)",
            "NOT IS_NAN({})",
            "SAFE_CAST({} AS TIMESTAMP)",
        ),
        Dialect(
            "snowflake",
            "VARCHAR",
            "DOUBLE",
            "SYSTEM$TYPEOF({}) LIKE 'VARCHAR%'",
            is_number="{} <> 'NaN'",
        ),
        Dialect("spark", "STRING", "DOUBLE", "TYPEOF({}) = 'string'", backreference="$"),
    )
}


@lru_cache(maxsize=4_096)
def _sqlite_number(value: float, digits: str) -> str:
    """SQLite reads a few decimals one bit off. Those go as a whole number times powers of two."""
    if math.isinf(value):
        return "9e999" if value > 0 else "-9e999"
    with closing(sqlite3.connect(":memory:")) as database:
        if database.execute(f"SELECT {digits}").fetchone()[0] == value:
            return digits
    fraction, exponent = math.frexp(value)
    steps, rest = divmod(abs(exponent - 53), 62)
    sign = " * " if exponent > 53 else " / "
    factors = sign.join(map(str, [2**62] * steps + [2**rest]))
    return f"(CAST({int(fraction * 2**53)} AS REAL){sign}{factors})"
