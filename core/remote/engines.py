"""A table in DuckDB, PostgreSQL or Spark, as something that answers a SELECT.

Its columns are called `c0`, `c1` and so on, so none of their names ever enters a query. No
connection outlasts its query. Neither the address nor the user's query is kept anywhere else.
"""

import glob
import io
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.csv

from ..errors import UserError, without_passwords
from ..runtime.threads import checkpoint

RANDOM_KEY_RANGE = 2**32
"""A row's random key, by which it is sampled, is a whole number below this."""
DUCKDB_MEMORY = "1GB"
"""Past this, DuckDB works on disk."""

_REORDERS_ROWS = re.compile(
    r"\b(?:join|group\s++by|distinct|union|intersect|except|over|pivot|exists|in\s*+\(\s*+select)\b",
    re.IGNORECASE,
)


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

    @property
    @abstractmethod
    def has_stable_order(self) -> bool:
        """Whether the rows come in the same order each time."""

    @cached_property
    def schema(self) -> pa.Schema:
        return self.fetch(f"SELECT * FROM (\n{self.query}\n) AS given LIMIT 0").schema

    @property
    def columns(self) -> list[str]:
        """The names that queries use for the columns."""
        return [f"c{at}" for at in range(len(self.schema))]

    @property
    def select_list(self) -> str:
        """The columns to fetch. Lists and records are cast to text, as they are when counting."""
        return ", ".join(
            f"CAST({name} AS {self.text}) AS {name}" if _is_opaque(kind) else name
            for name, kind in zip(self.columns, self.schema.types, strict=True)
        )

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


def _run_cancellable(work: Callable[[], pa.Table], cancel: Callable[[], object]) -> pa.Table:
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

    def fetch(self, sql: str) -> pa.Table:
        duckdb = import_driver("duckdb", "duckdb")
        try:
            with (
                TemporaryDirectory(prefix="treelens-") as spill,
                duckdb.connect(self._file or ":memory:", read_only=bool(self._file)) as connection,
            ):
                connection.execute("SET enable_progress_bar = false")
                connection.execute(f"SET memory_limit = '{DUCKDB_MEMORY}'")
                connection.execute(f"SET temp_directory = {_quoted(spill)}")
                return _run_cancellable(
                    lambda: connection.sql(sql).to_arrow_table(), connection.interrupt
                )
        except duckdb.ConnectionException:
            raise UserError(
                f"This Python has {self._file} open for writing. Close that connection, or give "
                "connection.sql(query) as the table."
            ) from None
        except duckdb.Error as error:
            raise self.query_error(error) from None


class Folder(DuckDB):
    """Parquet files, in folders such as `year=2024` or not. Columns are matched by name."""

    has_stable_order = True

    def __init__(self, folder: Path) -> None:
        if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
            raise UserError(
                f"{folder} is a Delta or Iceberg table, whose files may hold deleted rows. "
                "Read it with Spark, or with a DuckDB query."
            )
        files = sorted(
            path.absolute().as_posix()
            for path in folder.rglob("*")
            if path.suffix.lower() in (".parquet", ".parq", ".pq")
            and path.is_file()
            and not any(part[0] in "._" for part in path.relative_to(folder).parts)
        )
        if not files:
            raise UserError(f"{folder} is a folder with no Parquet files. Name one file in it.")
        file_list = ", ".join(_quoted(glob.escape(file)) for file in files)
        self._scan = f"READ_PARQUET([{file_list}], union_by_name = true)"
        super().__init__(folder.resolve().name, f"SELECT * FROM {self._scan}")
        self.files = list(map(Path, files))

    @property
    def table_with_row_id(self) -> str:
        """Unlike a running count, this lets every core read."""
        row_id = "CAST(file_index AS BIGINT) * 1000000000000 + file_row_number"
        names = ", ".join([*self.columns, "row_id"])
        return f"(SELECT * FROM (SELECT *, {row_id} FROM {self._scan}) AS given({names}))"


class Relation(DuckDB):
    """It runs on its owner's connection, with their settings."""

    def __init__(self, relation: Any) -> None:
        self._relation, self._view = relation, f"treelens_{secrets.token_hex(6)}"
        super().__init__("table", f"SELECT * FROM {self._view}")

    def fetch(self, sql: str) -> pa.Table:
        try:
            return self._relation.query(self._view, sql).to_arrow_table()
        except import_driver("duckdb", "duckdb").Error as error:
            raise self.query_error(error) from None


class Postgres(Remote):
    dialect, title = "postgres", "PostgreSQL"

    _TYPES = {
        16: pa.bool_(),
        **dict.fromkeys((20, 21, 23), pa.int64()),
        **dict.fromkeys((700, 701, 1700), pa.float64()),
    }
    """By their numbers in `pg_type`. Any other comes as text, for the reader to type."""
    _SESSION = (
        "SET DateStyle = ISO; SET TimeZone = UTC; SET IntervalStyle = postgres; "
        "SET extra_float_digits = 3; SET standard_conforming_strings = on; "
        "SET synchronize_seqscans = off; SET jit = off"
    )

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

    @property
    def has_stable_order(self) -> bool:
        """One process keeps to one order, but the plan of a join may change from day to day."""
        return not _REORDERS_ROWS.search(self.query)

    def fetch_in_order(self, sql: str) -> pa.Table:
        """Parallel workers would hand in their rows in any order."""
        if self.has_stable_order:
            return self.fetch(sql, "SET max_parallel_workers_per_gather = 0")
        return self.fetch(sql)

    def fetch(self, sql: str, settings: str = "") -> pa.Table:
        psycopg = import_driver("psycopg", "postgres")
        address = {"connect_timeout": 10, **self._address, "client_encoding": "utf8"}
        try:
            with psycopg.connect(**address) as connection:
                connection.read_only = True
                connection.execute(f"{self._SESSION}; {settings}")
                return _run_cancellable(
                    lambda: self._fetch_by_copy(connection, sql), connection.cancel
                )
        except psycopg.Error as error:
            raise self.query_error(error, self._address.get("password")) from None

    def _fetch_by_copy(self, connection: Any, sql: str) -> pa.Table:
        """COPY is many times as quick as fetching rows, and makes no Python object for a cell."""
        # The server refuses to prepare more than one statement.
        cursor = connection.execute(f"SELECT * FROM ({sql}) AS typed LIMIT 0", prepare=True)
        names = [column.name for column in cursor.description]
        types = {
            str(at): self._TYPES.get(column.type_code, pa.string())
            for at, column in enumerate(cursor.description)
        }
        text = io.BytesIO()
        with cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT csv)") as copy:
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
    def has_stable_order(self) -> bool:
        with redirect_stdout(io.StringIO()) as plan:
            self._frame.explain()
        return not re.search(r"\bExchange\b", plan.getvalue())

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


def _is_opaque(kind: pa.DataType) -> bool:
    return (
        pa.types.is_nested(kind) or pa.types.is_binary(kind) or kind == pa.month_day_nano_interval()
    )


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
