"""A table in DuckDB, PostgreSQL or Spark, as something that answers a SELECT.

Its columns are called `c0`, `c1` and so on, so none of their names ever enters a query. No
connection outlasts its query. Neither the address nor the user's query is kept anywhere else.
"""

import io
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, redirect_stdout
from copy import copy
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import UserError, without_passwords
from ..runtime.threads import checkpoint
from .ordering import SortKey, sort_keys_of_query, sort_keys_of_spark_plan

RANDOM_KEY_RANGE = 2**32
"""A row's random key, by which it is sampled, is a whole number below this."""
DUCKDB_MEMORY = "1GB"
"""Past this, DuckDB works on disk."""


class Remote(ABC):
    """A table that stays in its engine. Members that give SQL give it in that `dialect`."""

    dialect: ClassVar[str]
    title: ClassVar[str]
    """The engine's name, for messages."""
    text: ClassVar[str] = "VARCHAR"
    """The SQL type for text."""
    row_number: ClassVar[str] = "ROW_NUMBER() OVER ()"
    """SQL for a number that differs from row to row."""

    name: str
    query: str
    """The SELECT that gives the rows, with the columns' own names."""
    files: Sequence[Path] = ()

    @abstractmethod
    def fetch(self, sql: str) -> pa.Table:
        """Run a query, and return its rows."""

    def fetch_in_order(self, sql: str) -> pa.Table:
        """For a query that depends on the order in which the table's rows are read."""
        return self.fetch(sql)

    @abstractmethod
    def hashed(self, values: Sequence[str]) -> str:
        """SQL for a 64-bit hash of some expressions."""

    @cached_property
    def has_stable_order(self) -> bool:
        """Whether the rows come in the same order each time."""
        return False

    @cached_property
    def sort_keys(self) -> list[SortKey]:
        """The columns by which the user's query sorts its rows."""
        return sort_keys_of_query(self.query, self.dialect, self.schema.names)

    def unordered(self) -> Self:
        """The same table, with its rows known by their content and not by their position."""
        twin = copy(self)
        twin.has_stable_order, twin.sort_keys = False, []
        return twin

    @cached_property
    def schema(self) -> pa.Schema:
        return self.fetch(f"SELECT * FROM (\n{self.query}\n) AS given LIMIT 0").schema

    @property
    def columns(self) -> list[str]:
        """The names that queries use for the columns."""
        return [f"c{at}" for at in range(len(self.schema))]

    @property
    def select_list(self) -> str:
        """The columns to fetch, for `restored` to finish."""
        return ", ".join(f"{self.to_fetch(at)} AS {name}" for at, name in enumerate(self.columns))

    def to_fetch(self, position: int) -> str:
        """SQL for a column. Lists and records are cast to text, as they are when counting."""
        cell, kind = self.columns[position], self.schema.types[position]
        is_opaque = (
            pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_interval(kind)
        )
        return f"CAST({cell} AS {self.text})" if is_opaque else cell

    def restored(self, position: int, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        """A fetched column, with the type that it has in the engine."""
        return cells

    @property
    def table(self) -> str:
        """SQL for the table, with those `columns`."""
        return f"(SELECT * FROM (\n{self.query}\n) AS given({', '.join(self.columns)}))"

    @property
    def table_with_row_id(self) -> str:
        """SQL for the table with a column `row_id`, which is the same for a row each time."""
        if self.has_stable_order:
            row_id = self.row_number
        else:
            content = self.hashed(self.columns)
            copy_number = f"ROW_NUMBER() OVER (PARTITION BY {content} ORDER BY 0+0)"
            row_id = self.hashed([content, copy_number])
        return f"(SELECT *, {row_id} AS row_id FROM {self.table} AS t)"

    def random_key(self, values: Sequence[str]) -> str:
        """SQL for a number that is uniform below `RANDOM_KEY_RANGE`, and fixed by the values."""
        return f"({self.hashed(values)} & {RANDOM_KEY_RANGE - 1})"

    def query_error(self, error: Exception, secret: str | None = None) -> UserError:
        """The engine's own words, less the lines that quote the query."""
        message = re.split(r"\n\s*+(?:LINE \d|JVM stacktrace)|SQLSTATE", str(error))[0]
        message = without_passwords(message.replace(secret, "…") if secret else message)
        message = " ".join(message.split())[:400]
        return UserError(f"{self.title} could not read {self.name}. {message}")


def import_driver(module: str, extra: str) -> Any:
    """Import an optional module, or say which of the package's extras installs it."""
    try:
        return import_module(module)
    except ImportError:
        raise UserError(
            f"This source needs {module}. Install it with: pip install 'treelens[{extra}]'"
        ) from None


def run_cancellable(work: Callable[[], pa.Table], cancel: Callable[[], object]) -> pa.Table:
    """The result of `work`. If the job is cancelled, `cancel` stops the engine's query too."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        try:
            while not wait([future], timeout=0.1).done:
                checkpoint()
        finally:
            while not future.done():
                cancel()
                wait([future], timeout=0.2)
    return future.result()


class DuckDB(Remote):
    dialect, title = "duckdb", "DuckDB"

    def __init__(self, name: str, query: str, file: Path | None = None) -> None:
        self.name, self.query, self._file = name, query, file
        self.files = [file] if file else []

    @cached_property
    def has_stable_order(self) -> bool:
        """By the plan, which also shows what a view does."""
        plan = self.fetch(f"EXPLAIN (FORMAT json) SELECT * FROM {self.table} AS t")[1][0].as_py()
        return not re.search('"name": "[A-Z_]*?(?:JOIN|GROUP_BY|WINDOW|PRODUCT)', plan)

    def hashed(self, values: Sequence[str]) -> str:
        return f"HASH(HASH({', '.join(values)}))"

    def to_fetch(self, position: int) -> str:
        if pa.types.is_interval(self.schema.types[position]):
            return f"CAST(EPOCH({self.columns[position]}) * 1e6 AS BIGINT)"
        return super().to_fetch(position)

    def restored(self, position: int, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_interval(self.schema.types[position]):
            return cells.cast(pa.duration("us"))
        if pa.types.is_dictionary(cells.type):
            # DuckDB makes an enum of any pandas category, whose labels are sorted by default.
            labels = cells.chunk(0).dictionary.to_pylist()
            return cells if labels == sorted(labels) else as_ordered(cells, labels)
        return cells

    def fetch(self, sql: str) -> pa.Table:
        duckdb = import_driver("duckdb", "duckdb")
        try:
            with (
                TemporaryDirectory(prefix="treelens-") as spill,
                duckdb.connect(self._file or ":memory:", read_only=bool(self._file)) as connection,
            ):
                connection.execute("SET enable_progress_bar = false")
                connection.execute(f"SET memory_limit = '{DUCKDB_MEMORY}'")
                connection.execute(f"SET temp_directory = {quoted_text(spill)}")
                return run_cancellable(
                    lambda: connection.sql(sql).to_arrow_table(), connection.interrupt
                )
        except duckdb.ConnectionException:
            raise UserError(
                f"This Python has {self._file} open for writing. Close that connection, or give "
                "connection.sql(query) as the table."
            ) from None
        except duckdb.Error as error:
            raise self.query_error(error) from None


class Relation(DuckDB):
    """It runs on its owner's connection, with their settings."""

    def __init__(self, relation: Any) -> None:
        self._relation, self._view = relation, f"treelens_{secrets.token_hex(6)}"
        super().__init__("table", f"SELECT * FROM {self._view}")

    @cached_property
    def sort_keys(self) -> list[SortKey]:
        return sort_keys_of_query(self._relation.sql_query(), self.dialect, self.schema.names)

    def fetch(self, sql: str) -> pa.Table:
        try:
            return self._relation.query(self._view, sql).to_arrow_table()
        except import_driver("duckdb", "duckdb").Error as error:
            raise self.query_error(error) from None


class Spark(Remote):
    dialect, title, text = "spark", "Spark", "STRING"
    row_number = "MONOTONICALLY_INCREASING_ID()"

    _IN_UTC = (
        "TIMESTAMP_NTZ '1970-01-01' "
        "+ MAKE_DT_INTERVAL(0, 0, 0, CAST(UNIX_MICROS({0}) AS DECIMAL(18, 0)) / 1000000)"
    )

    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "toArrow"):
            raise UserError("Treelens reads the DataFrames of pyspark 4 and later. Upgrade it.")
        self._frame, self._view = frame, f"treelens_{secrets.token_hex(6)}"
        self.name, self.query = "table", f"SELECT * FROM {self._view}"

    def hashed(self, values: Sequence[str]) -> str:
        return f"XXHASH64({', '.join(values)})"

    @cached_property
    def _plan(self) -> str:
        with redirect_stdout(io.StringIO()) as plan:
            self._frame.explain()
        return plan.getvalue()

    @cached_property
    def has_stable_order(self) -> bool:
        return not re.search(r"\bExchange\b", self._plan)

    @cached_property
    def sort_keys(self) -> list[SortKey]:
        return sort_keys_of_spark_plan(self._plan, self.schema.names)

    @cached_property
    def schema(self) -> pa.Schema:
        types = self.fetch(f"{self.query} LIMIT 0").schema.types
        return pa.schema(zip(self._frame.columns, types, strict=True))

    def fetch(self, sql: str) -> pa.Table:
        try:
            with self._temporary_view() as session:
                return session.sql(sql).toArrow()
        except import_driver("pyspark.errors", "spark").PySparkException as error:
            raise self.query_error(error) from None

    @contextmanager
    def _temporary_view(self) -> Iterator[Any]:
        """Spark would write a timestamp in the session's time zone, so each is given in UTC."""
        frame = self._frame
        types = {f"c{at}": kind for at, (_, kind) in enumerate(frame.dtypes)}
        select_list = [
            f"{self._IN_UTC.format(name) if kind == 'timestamp' else name} AS {name}"
            for name, kind in types.items()
        ]
        frame.toDF(*types).selectExpr(*select_list).createTempView(self._view)
        try:
            yield frame.sparkSession
        finally:
            frame.sparkSession.catalog.dropTempView(self._view)


def as_ordered(cells: pa.ChunkedArray, levels: Sequence[str]) -> pa.ChunkedArray:
    """Return text as an ordered category. Any label that is not among `levels` comes last."""
    text = cells.cast(pa.string()).combine_chunks()
    others = sorted(set(text.unique().drop_null().to_pylist()) - set(levels))
    labels = pa.array([*levels, *others], pa.string())
    codes = pc.index_in(text, labels)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, labels, ordered=True)])


def quoted_text(text: str) -> str:
    """Return text as a string literal of DuckDB."""
    return "'" + text.replace("'", "''") + "'"
