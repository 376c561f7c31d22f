"""A query on PostgreSQL.

The query runs with its user's own time zone and date style, so it means what it does in `psql`.
Nothing outlasts a transaction, as a pool may then hand the connection to another client.
"""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from sqlglot import TokenType, tokenize

from ..errors import UserError
from ..reading.cells import MAX_EXACT_INTEGER
from .engines import Remote, as_ordered, import_driver, run_cancellable

_NUMERIC, _INTERVAL, _DATE, _TIMESTAMP, _TIMESTAMPTZ = 1700, 1186, 1082, 1114, 1184
_ARROW_TYPES = {
    16: pa.bool_(),
    **dict.fromkeys((20, 21, 23), pa.int64()),
    **dict.fromkeys((700, 701, _NUMERIC), pa.float64()),
}
"""By their numbers in `pg_type`. Any other comes as text, for the reader to type."""

_SETTINGS = (
    "SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on; "
    "SET LOCAL synchronize_seqscans = off; SET LOCAL jit = off"
)
_DESCRIBE_TYPES = (
    "SELECT t.oid, typcategory IN ('A', 'C', 'P', 'U'), ARRAY(SELECT CAST(enumlabel AS TEXT) "
    "FROM pg_catalog.pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) "
    "FROM pg_catalog.pg_type AS t WHERE t.oid = ANY(CAST(%s AS OID[]))"
)
_REORDERS_ROWS = re.compile(
    r"\b(?:join|group\s++by|distinct|union|intersect|except|over|pivot|exists|in\s*+\(\s*+select)\b",
    re.IGNORECASE,
)


class _Column(NamedTuple):
    name: str
    type_code: int
    is_structured: bool
    """An array, a record, JSON, or a type of an extension."""
    labels: list[str]
    """An enum's labels, in their order."""
    is_iso: bool
    """Whether the session writes dates in ISO style."""

    def spelled(self, cell: str) -> str:
        """SQL for the cell as the exported SQL reads it, whatever the session's settings."""
        if self.is_structured:
            return _json_text(cell)
        if self.type_code == _TIMESTAMPTZ:
            in_utc = self._in_iso_style(f"({cell} AT TIME ZONE 'UTC')")
            return f"{in_utc} || CAST(CASE WHEN ISFINITE({cell}) THEN '+00' ELSE '' END AS TEXT)"
        return self._in_iso_style(cell) if self.type_code in (_DATE, _TIMESTAMP) else cell

    def _in_iso_style(self, moment: str) -> str:
        """JSON is always in that style, but is slower."""
        return moment if self.is_iso else f"REPLACE({_json_text(moment)}, 'T', ' ')"


class Postgres(Remote):
    dialect, title = "postgres", "PostgreSQL"

    def __init__(self, url: str, query: str) -> None:
        psycopg = import_driver("psycopg", "postgres")
        malformed = UserError(
            "Write the address as postgresql://user:password@host:port/database. In a password, "
            "write @ as %40, / as %2F, ? as %3F and % as %25."
        )
        # Or a part of the password would be taken for the host, and shown in an error.
        if set(url.partition("://")[2].rpartition("@")[0]) & set("/@?"):
            raise malformed
        try:
            self._address = psycopg.conninfo.conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise malformed from None
        self.name, self.query = f"{self._address.get('dbname') or 'postgres'} query", query

    def hashed(self, values: Sequence[str]) -> str:
        return f"HASHTEXTEXTENDED(CAST(ROW({', '.join(values)}) AS TEXT), 0)"

    @cached_property
    def has_stable_order(self) -> bool:
        """One process keeps to one order, but the plan of a join may change from day to day."""
        words = [
            token.text
            for token in tokenize(self.query, self.dialect)
            if token.token_type != TokenType.IDENTIFIER and "STRING" not in token.token_type.name
        ]
        return not _REORDERS_ROWS.search(" ".join(words))

    @cached_property
    def _described(self) -> list[_Column]:
        with self._transaction() as connection:
            columns = _describe(connection, f"\n{self.query}\n")
            found = connection.execute(_DESCRIBE_TYPES, [[code for _, code in columns]])
            details = {code: rest for code, *rest in found}
            is_iso = connection.execute("SHOW DateStyle").fetchone()[0].startswith("ISO")
        return [
            _Column(name, code, details[code][0], details[code][1], is_iso)
            for name, code in columns
        ]

    @cached_property
    def schema(self) -> pa.Schema:
        types = _ARROW_TYPES | {_INTERVAL: pa.duration("us")}
        return pa.schema((c.name, types.get(c.type_code, pa.string())) for c in self._described)

    @property
    def table(self) -> str:
        cells = zip(self._described, self.columns, strict=True)
        spelled = ", ".join(f"{column.spelled(cell)} AS {cell}" for column, cell in cells)
        return f"(SELECT {spelled} FROM {super().table} AS stored)"

    def to_fetch(self, position: int) -> str:
        cell, code = self.columns[position], self._described[position].type_code
        if code == _INTERVAL:
            micros = f"CAST(EXTRACT(EPOCH FROM {cell}) * 1000000 AS BIGINT)"
            return f"CASE WHEN ISFINITE({cell}) THEN {micros} END"
        return f"CAST({cell} AS TEXT)" if code == _NUMERIC else cell

    def restored(self, position: int, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        column = self._described[position]
        if column.type_code == _NUMERIC:
            return _numbers_or_digits(cells)
        if column.labels:
            return as_ordered(cells, column.labels)
        return cells.cast(self.schema.types[position])

    def fetch_in_order(self, sql: str) -> pa.Table:
        """Parallel workers would hand in their rows in any order."""
        if self.has_stable_order:
            return self.fetch(sql, "SET LOCAL max_parallel_workers_per_gather = 0")
        return self.fetch(sql)

    def fetch(self, sql: str, settings: str = "") -> pa.Table:
        with self._transaction(settings) as connection:
            return run_cancellable(lambda: _fetch_by_copy(connection, sql), connection.cancel)

    @contextmanager
    def _transaction(self, settings: str = "") -> Iterator[Any]:
        """A new connection, inside one read-only transaction."""
        psycopg = import_driver("psycopg", "postgres")
        address = {"connect_timeout": 10, **self._address, "client_encoding": "utf8"}
        try:
            with psycopg.connect(**address, prepare_threshold=None) as connection:
                connection.read_only = True
                connection.execute(f"{_SETTINGS}; {settings}")
                yield connection
        except psycopg.Error as error:
            raise self.query_error(error, self._address.get("password")) from None


def _json_text(cell: str) -> str:
    return f"(TO_JSON({cell}) #>> '{{}}')"


def _numbers_or_digits(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Floats, unless they are whole numbers that a float cannot tell apart."""
    numbers = text.cast(pa.float64())
    is_long = pc.any(pc.greater_equal(pc.abs(numbers), MAX_EXACT_INTEGER)).as_py()
    if is_long and pc.all(pc.match_substring_regex(text, "^(-?[0-9]+|NaN)$")).as_py():
        return text
    return numbers


def _describe(connection: Any, sql: str) -> list[tuple[str, int]]:
    """The name and the type's number of each column of a query."""
    # Asking for binary takes the extended protocol, which refuses more than one statement.
    cursor = connection.execute(f"SELECT * FROM ({sql}) AS typed LIMIT 0", binary=True)
    return [(column.name, column.type_code) for column in cursor.description]


def _fetch_by_copy(connection: Any, sql: str) -> pa.Table:
    """COPY is many times as quick as fetching rows, and makes no Python object for a cell."""
    columns = _describe(connection, sql)
    names = [name for name, _ in columns]
    types = {str(at): _ARROW_TYPES.get(code, pa.string()) for at, (_, code) in enumerate(columns)}
    text = io.BytesIO()
    with connection.cursor().copy(f"COPY ({sql}) TO STDOUT (FORMAT csv)") as copy:
        text.writelines(copy)
    if not text.tell():
        return pa.schema(types).empty_table().rename_columns(names)
    return pyarrow.csv.read_csv(
        pa.BufferReader(text.getvalue()),
        pyarrow.csv.ReadOptions(column_names=list(types), block_size=1 << 24),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    ).rename_columns(names)
