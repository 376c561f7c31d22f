"""What differs between SQL engines, as templates, and how each reads names and literals exactly.

In the templates `{0}` is the value at hand. Those for stored values get the column as `{cell}`,
its text as `{text}`, and the name of its type as `{type}`.
"""

import math
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from sqlglot import exp

SQLITE_MOMENT = "'%Y-%m-%d %H:%M:%f'"
_ISO = (
    "'^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}"
    "([ T][0-2][0-9]:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?(Z|[-+][01][0-9](:[0-5][0-9])?)?)?$'"
)
_OFFSET = "{0} LIKE '%:%+%' OR {0} LIKE '%:%-%' OR {0} LIKE '%Z'"
_POSTGRES_DAY = (  # The one cast to a date that gives NULL, and no error, for 30 February.
    "JSONB_PATH_QUERY_FIRST(TO_JSONB({0}), '$.datetime(\"YYYY-MM-DD\")', '{{}}', TRUE)"
)


@dataclass(frozen=True)
class Dialect:
    name: str
    """Also sqlglot's name for it."""
    double: str
    trimmed: str
    """A column as text, without blanks at its ends."""
    stored_numbers: tuple[str, ...]
    """The arms of a CASE for a column that is stored as a number or a boolean.

    A float32 is read through its text, as it means its shortest decimal.
    """
    iso: str
    """From ISO text to a moment in UTC, or else NULL."""
    add_seconds: str
    epoch: str
    """From a moment to seconds since 1970."""
    type_of: str = "TYPEOF({0})"
    any_number: str = ""
    """From a stored number or from bare digits, where one cast does both."""
    stored_duration: str = ""
    to_number: str = "TRY_CAST({0} AS DOUBLE)"
    """From text, or NULL where that is no number."""
    joined_day: str = "CONCAT_WS('-', {0}, {1}, {2})"
    to_day: str = "TRY_CAST({0} AS TIMESTAMP)"
    """From a `joined_day`, or NULL where there is no such day."""
    timestamp: str = "TIMESTAMP"
    matches: str = "REGEXP_LIKE({0}, {1})"
    find: str = "REGEXP_EXTRACT({0}, {1}, 1)"
    """The text of a pattern's only group."""
    erase: str = "REGEXP_REPLACE({0}, {1}, '')"
    position: str = "INSTR({0}, {1})"
    remainder: str = "MOD({0}, {1})"
    fence: str = ""
    """Keeps the planner from copying a subquery's expressions into each place that uses them.

    An engine that has one can also name the steps of one value, in a subquery of their own.
    """

    def string(self, text: str) -> str:
        """On one line: some engines escape a line break, and for the others it is a character."""
        literal = exp.Literal.string(text).sql(self.name)
        if "\n" in literal:
            character = "CHAR(10)" if self.name == "sqlite" else "CHR(10)"
            return "(" + literal.replace("\n", f"' || {character} || '") + ")"
        return self.unsubstituted(literal)

    def unsubstituted(self, code: str) -> str:
        """Spark would put a variable's value in the place of `${name}`, even inside quotes."""
        return code.replace("${", r"$\u007B") if self.name == "spark" else code

    def strings(self, texts: list[str]) -> str:
        return f"({', '.join(map(self.string, texts))})"

    def pattern(self, regex: str) -> str:
        """With plain groups only, which is all that Snowflake has."""
        return self.string(re.sub(r"\(\?(?::|P<\w+>)", "(", regex))

    def stored_name(self, name: str) -> str:
        """The name that a column most likely has once its file is loaded."""
        if self.name == "bigquery":
            return re.sub(r"""[!"$()*,./;?@\[\\\]^`{}~]""", "_", name)
        return name.upper() if self.name == "snowflake" and is_plain(name) else name

    def quoted(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def number(self, value: float) -> str:
        digits = repr(value + 0.0).removesuffix(".0")
        if self.name == "sqlite":
            return _sqlite_number(value, digits)
        if math.isinf(value):
            infinity = "Infinity" if self.name == "spark" else "inf"
            sign = "-" if value < 0 else ""
            return f"CAST('{sign}{infinity}' AS {self.double})"
        # Without an exponent these two read a decimal, which they may then round twice.
        if self.name in ("duckdb", "spark") and "." in digits and "e" not in digits:
            return f"{digits}e0"
        return digits

    def moment(self, value: datetime) -> str:
        if self.name == "sqlite":
            return f"'{value.isoformat(' ', 'milliseconds')}'"
        return f"CAST('{value.isoformat(' ')}' AS {self.timestamp})"


class Steps:
    """The named steps of one value, in a subquery of their own, if the engine has a `fence`."""

    def __init__(self, dialect: Dialect) -> None:
        self.fence = dialect.fence
        self.values: dict[str, str] = {}

    def let(self, name: str, value: str) -> str:
        """What to write for a value that is used again: its name, if it can have one."""
        if not self.fence:
            return value
        if name in self.values:
            name += str(len(self.values))
        self.values[name] = value
        return name

    def finish(self, value: str) -> str:
        """An expression for `value`, which may use the names."""
        if not self.values:
            return value
        first, *others = (f"{step} AS {name}" for name, step in self.values.items())
        tables = [f"s0 AS (SELECT {first}{self.fence})"] + [
            f"s{n + 1} AS (SELECT *, {step} FROM s{n})" for n, step in enumerate(others)
        ]
        body = ",\n".join(tables) + f"\nSELECT {value} FROM s{len(others)}"
        return f"(WITH\n{indented(body)})"


def indented(code: str) -> str:
    """No name or string has a line break in it, so every line can be moved."""
    return "  " + code.replace("\n", "\n  ")


def is_plain(name: str) -> bool:
    """Whether a table can have been created with this name, and no quotes around it."""
    return name.isidentifier() and name.isascii()


_SQLITE = Dialect(
    "sqlite",
    "REAL",
    "TRIM({0}, CHAR(32, 9, 10, 13, 160))",
    ("WHEN {type} <> 'text' THEN {cell}",),
    "CASE WHEN DATE(SUBSTR({0}, 1, 10), '+0 days') = SUBSTR({0}, 1, 10) "
    f"THEN STRFTIME({SQLITE_MOMENT}, {{0}}) END",
    f"STRFTIME({SQLITE_MOMENT}, {{0}}, PRINTF('%f seconds', {{1}}))",
    "ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3)",
    # Text compares equal to its cast only if all of it is a number.
    to_number="CASE WHEN {0} = CAST({0} AS REAL) THEN CAST({0} AS REAL) END",
    joined_day="PRINTF('%04d-%02d-%02d', {0}, {1}, {2})",
    to_day="CASE WHEN DATE({0}, '+0 days') = {0} THEN {0} || ' 00:00:00.000' END",
    remainder="({0}) % {1}",
    fence=" LIMIT -1 OFFSET 0",
)
_DUCKDB = Dialect(
    "duckdb",
    "DOUBLE",
    r"TRIM(CAST({0} AS VARCHAR), E' \t\n\r' || CHR(160))",
    (
        "WHEN {type} = 'FLOAT' THEN NULLIF(TRY_CAST({text} AS DOUBLE), 'NaN')",
        "WHEN LEFT({type}, 4) NOT IN ('VARC', 'ENUM') "
        "THEN NULLIF(TRY_CAST({cell} AS DOUBLE), 'NaN')",
    ),
    f"CASE WHEN NOT REGEXP_MATCHES({{0}}, {_ISO}) THEN NULL\n"
    "WHEN REGEXP_MATCHES({0}, ':.*[-+]') "
    "THEN MAKE_TIMESTAMP(EPOCH_US(TRY_CAST({0} AS TIMESTAMPTZ)))\n"
    "ELSE TRY_CAST({0} AS TIMESTAMP) END",
    "{0} + TO_MICROSECONDS(CAST(({1}) * 1e6 AS BIGINT))",
    "EPOCH({0})",
    any_number="NULLIF(CASE WHEN TYPEOF({0}) = 'FLOAT' "
    "THEN TRY_CAST(CAST({0} AS VARCHAR) AS DOUBLE) ELSE TRY_CAST({0} AS DOUBLE) END, 'NaN')",
    stored_duration="WHEN {type} = 'INTERVAL' THEN EPOCH(TRY_CAST({text} AS INTERVAL))",
    to_number="NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')",
    matches="REGEXP_MATCHES({0}, {1})",
    erase="REGEXP_REPLACE({0}, {1}, '', 'g')",
)
_POSTGRES = Dialect(
    "postgres",
    "DOUBLE PRECISION",
    # Every type has a JSON form, and that of a date is ISO whatever the session's DateStyle.
    r"BTRIM({0} #>> '{{}}', E' \t\n\r\u00a0')",
    (
        "WHEN JSON_TYPEOF({cell}) = 'number' THEN CAST({text} AS DOUBLE PRECISION)",
        "WHEN JSON_TYPEOF({cell}) = 'boolean' THEN CAST({text} = 'true' AS INTEGER)",
        "WHEN {type} = 'money' THEN CAST(CAST({text} AS MONEY) AS NUMERIC)",
    ),
    f"CASE WHEN {{0}} !~ {_ISO} OR SUBSTR({{0}}, 12, 2) > '23'\n"
    f"OR {_POSTGRES_DAY.replace('{0}', 'LEFT({0}, 10)')} IS NULL THEN NULL\n"
    "WHEN {0} ~ ':.*[-+]' THEN CAST({0} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'\n"
    "ELSE CAST({0} AS TIMESTAMP) END",
    "{0} + ({1}) * INTERVAL '1 second'",
    "CAST(EXTRACT(EPOCH FROM {0}) AS DOUBLE PRECISION)",
    type_of="CAST(PG_TYPEOF({0}) AS TEXT)",
    stored_duration="WHEN {type} = 'interval' THEN EXTRACT(EPOCH FROM CAST({text} AS INTERVAL))",
    to_number="CASE WHEN {0} ~* "
    "'^[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$' "
    "THEN CAST({0} AS DOUBLE PRECISION) END",
    to_day=f"CAST({_POSTGRES_DAY} #>> '{{{{}}}}' AS TIMESTAMP)",
    matches="{0} ~ {1}",
    find="SUBSTRING({0} FROM {1})",
    erase="REGEXP_REPLACE({0}, {1}, '', 'g')",
    position="STRPOS({0}, {1})",
    remainder="MOD(CAST({0} AS INTEGER), {1})",
    fence=" OFFSET 0",
)
_BIGQUERY = Dialect(
    "bigquery",
    "FLOAT64",
    "TRIM(CAST({0} AS STRING))",
    (
        "WHEN {type} = 'BOOL' THEN CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 END",
        "WHEN {type} <> 'STRING' THEN SAFE_CAST(NULLIF(LOWER({text}), 'nan') AS FLOAT64)",
    ),
    # Its cast needs the seconds, and takes at most six decimals of them.
    f"CASE WHEN REGEXP_CONTAINS({{0}}, {_ISO}) THEN SAFE_CAST(REGEXP_REPLACE(\n"
    r"REGEXP_REPLACE({0}, r'^(.{{16}})([-+Z].*)?$', r'\1:00\2'), "
    r"r'([.][0-9]{{6}})[0-9]+', r'\1') AS TIMESTAMP) END",
    "TIMESTAMP_ADD({0}, INTERVAL CAST(({1}) * 1e6 AS INT64) MICROSECOND)",
    "(UNIX_MICROS({0}) / 1e6)",
    to_number="SAFE_CAST(NULLIF(LOWER({0}), 'nan') AS FLOAT64)",
    joined_day="FORMAT('%t-%t-%t', {0}, {1}, {2})",
    to_day="SAFE_CAST({0} AS TIMESTAMP)",
    matches="REGEXP_CONTAINS({0}, {1})",
    find="REGEXP_EXTRACT({0}, {1})",
    position="STRPOS({0}, {1})",
    remainder="MOD(CAST({0} AS INT64), {1})",
)
_SNOWFLAKE = Dialect(
    "snowflake",
    "DOUBLE",
    r"TRIM(CAST({0} AS VARCHAR), ' \t\n\r\u00a0')",
    (
        "WHEN {type} LIKE 'BOOLEAN%' THEN CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 END",
        # The text of a float lacks its last digits. A variant keeps them, and takes any type.
        "WHEN {type} LIKE 'FLOAT%' THEN NULLIF(CAST(TO_VARIANT({cell}) AS DOUBLE), 'NaN')",
        "WHEN {type} NOT LIKE 'VARCHAR%' THEN NULLIF(TRY_CAST({text} AS DOUBLE), 'NaN')",
    ),
    f"CASE WHEN {{0}} NOT LIKE '____-__-__%' THEN NULL\nWHEN {_OFFSET}\n"
    "THEN CAST(CONVERT_TIMEZONE('UTC', TRY_CAST({0} AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ)\n"
    "ELSE TRY_CAST({0} AS TIMESTAMP_NTZ) END",
    "DATEADD(MICROSECOND, ROUND(({1}) * 1e6), {0})",
    "(CAST(DATE_PART(EPOCH_MICROSECOND, {0}) AS DOUBLE) / 1e6)",
    type_of="SYSTEM$TYPEOF({0})",
    to_number="NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')",
    to_day="TRY_TO_TIMESTAMP_NTZ({0}, 'YYYY-MM-DD')",
    timestamp="TIMESTAMP_NTZ",
    find="REGEXP_SUBSTR({0}, {1}, 1, 1, 'e')",
    position="CHARINDEX({1}, {0})",
)
_SPARK = Dialect(
    "spark",
    "DOUBLE",
    r"BTRIM(CAST({0} AS STRING), ' \t\n\r\u00A0')",
    (
        "WHEN {type} = 'float' THEN NANVL(TRY_CAST({text} AS DOUBLE), NULL)",
        "WHEN {type} <> 'string' THEN NANVL(TRY_CAST({cell} AS DOUBLE), NULL)",
    ),
    f"CASE WHEN NOT REGEXP_LIKE({{0}}, {_ISO}) THEN NULL\n"
    "WHEN REGEXP_LIKE({0}, ':.*[-+]') THEN CAST(\n"
    "TO_UTC_TIMESTAMP(TRY_CAST({0} AS TIMESTAMP), CURRENT_TIMEZONE()) AS TIMESTAMP_NTZ)\n"
    "ELSE TRY_CAST({0} AS TIMESTAMP_NTZ) END",
    "{0} + MAKE_DT_INTERVAL(0, 0, 0, {1})",
    "CAST(CAST({0} - TIMESTAMP_NTZ '1970-01-01' AS DECIMAL(18, 6)) AS DOUBLE)",
    any_number="NANVL(CASE WHEN TYPEOF({0}) = 'float' "
    "THEN TRY_CAST(CAST({0} AS STRING) AS DOUBLE) ELSE TRY_CAST({0} AS DOUBLE) END, NULL)",
    stored_duration="WHEN {type} LIKE 'interval%' "
    "THEN CAST(TRY_CAST({text} AS INTERVAL DAY TO SECOND) AS DECIMAL(18, 6))",
    to_number="NANVL(TRY_CAST({0} AS DOUBLE), NULL)",
    to_day="TRY_CAST({0} AS TIMESTAMP_NTZ)",
    timestamp="TIMESTAMP_NTZ",
)
SYNTAX = {d.name: d for d in (_SQLITE, _DUCKDB, _POSTGRES, _BIGQUERY, _SNOWFLAKE, _SPARK)}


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
