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

LOTS = 2**32
"""A row's lot is a whole number below this."""
DUCKDB_MEMORY = "1GB"
"""Past this, DuckDB works on disk."""

_SHUFFLES = re.compile(
    r"\b(?:join|group\s++by|distinct|union|intersect|except|over|pivot|exists|in\s*+\(\s*+select)\b",
    re.IGNORECASE,
)


class Remote(ABC):
    dialect: ClassVar[str]
    title: ClassVar[str]
    text: ClassVar[str] = "VARCHAR"
    place: ClassVar[str] = "ROW_NUMBER() OVER ()"
    """Differs from row to row."""

    name: str
    query: str
    """What gives the rows, under their own names."""
    files: Sequence[Path] = ()

    @abstractmethod
    def fetch(self, sql: str) -> pa.Table: ...

    def fetch_in_order(self, sql: str) -> pa.Table:
        """For a query that depends on the order in which the table's rows are read."""
        return self.fetch(sql)

    @abstractmethod
    def hashed(self, values: Sequence[str]) -> str:
        """SQL for a 64-bit hash."""

    @property
    @abstractmethod
    def is_steady(self) -> bool:
        """Whether the rows come in the same order each time."""

    @cached_property
    def schema(self) -> pa.Schema:
        return self.fetch(f"SELECT * FROM (\n{self.query}\n) AS given LIMIT 0").schema

    @property
    def columns(self) -> list[str]:
        return [f"c{at}" for at in range(len(self.schema))]

    @property
    def cells(self) -> str:
        """The columns to fetch. Lists and records come in the words that a count will see."""
        return ", ".join(
            f"CAST({name} AS {self.text}) AS {name}" if _is_opaque(kind) else name
            for name, kind in zip(self.columns, self.schema.types, strict=True)
        )

    @property
    def table(self) -> str:
        return f"(SELECT * FROM (\n{self.query}\n) AS given({', '.join(self.columns)}))"

    @property
    def placed(self) -> str:
        """The table with a column `place`, which tells its rows apart in the same way each time."""
        place = self.place
        if not self.is_steady:  # By its content, and by a count among the rows that equal it.
            content = self.hashed(self.columns)
            place = self.hashed(
                [content, f"ROW_NUMBER() OVER (PARTITION BY {content} ORDER BY 0+0)"]
            )
        return f"(SELECT *, {place} AS place FROM {self.table} AS t)"

    def lot(self, values: Sequence[str]) -> str:
        return f"({self.hashed(values)} & {LOTS - 1})"

    def refusal(self, error: Exception, secret: str | None = None) -> UserError:
        """The engine's own words, less the lines that quote the query."""
        said = re.split(r"\n\s*+(?:LINE \d|JVM stacktrace)|SQLSTATE", str(error))[0]
        said = without_passwords(said.replace(secret, "…") if secret else said)
        return UserError(f"{self.title} could not read {self.name}. {' '.join(said.split())[:400]}")


def driver(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise UserError(
            f"This source needs {module}. Install it with: pip install 'treelens[{extra}]'"
        ) from None


def _watched(work: Callable[[], pa.Table], cancel: Callable[[], object]) -> pa.Table:
    """Stops the engine too, when the answer is no longer wanted."""
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(work)
        try:
            while not wait([answer], timeout=0.1).done:
                checkpoint()
        finally:
            while not answer.done():
                cancel()
                wait([answer], timeout=0.2)
    return answer.result()


class DuckDB(Remote):
    dialect, title = "duckdb", "DuckDB"

    def __init__(self, name: str, query: str, file: Path | None = None) -> None:
        self.name, self.query, self._file = name, query, file
        self.files = [file] if file else []

    @cached_property
    def is_steady(self) -> bool:
        """By the plan, which also shows what a view does."""
        plan = self.fetch(f"EXPLAIN (FORMAT json) SELECT * FROM {self.table} AS t")[1][0].as_py()
        return not re.search('"name": "[A-Z_]*?(?:JOIN|GROUP_BY|WINDOW|PRODUCT)', plan)

    def hashed(self, values: Sequence[str]) -> str:
        return f"HASH(HASH({', '.join(values)}))"

    def fetch(self, sql: str) -> pa.Table:
        duckdb = driver("duckdb", "duckdb")
        try:
            with (
                TemporaryDirectory(prefix="treelens-") as spill,
                duckdb.connect(self._file or ":memory:", read_only=bool(self._file)) as opened,
            ):
                opened.execute("SET enable_progress_bar = false")
                opened.execute(f"SET memory_limit = '{DUCKDB_MEMORY}'")
                opened.execute(f"SET temp_directory = {_quoted(spill)}")
                return _watched(lambda: opened.sql(sql).to_arrow_table(), opened.interrupt)
        except duckdb.ConnectionException:
            raise UserError(
                f"This Python has {self._file} open for writing. Close that connection, or give "
                "connection.sql(query) as the table."
            ) from None
        except duckdb.Error as error:
            raise self.refusal(error) from None


class Folder(DuckDB):
    """Parquet files, in folders such as `year=2024` or not. Columns are matched by name."""

    is_steady = True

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
        listed = ", ".join(_quoted(glob.escape(file)) for file in files)
        self._scan = f"READ_PARQUET([{listed}], union_by_name = true)"
        super().__init__(folder.resolve().name, f"SELECT * FROM {self._scan}")
        self.files = list(map(Path, files))

    @property
    def placed(self) -> str:
        """Unlike a running count, this lets every core read."""
        place = "CAST(file_index AS BIGINT) * 1000000000000 + file_row_number"
        names = ", ".join([*self.columns, "place"])
        return f"(SELECT * FROM (SELECT *, {place} FROM {self._scan}) AS given({names}))"


class Relation(DuckDB):
    """It runs on its owner's connection, with their settings."""

    def __init__(self, relation: Any) -> None:
        self._relation, self._view = relation, f"treelens_{secrets.token_hex(6)}"
        super().__init__("table", f"SELECT * FROM {self._view}")

    def fetch(self, sql: str) -> pa.Table:
        try:
            return self._relation.query(self._view, sql).to_arrow_table()
        except driver("duckdb", "duckdb").Error as error:
            raise self.refusal(error) from None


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
        psycopg = driver("psycopg", "postgres")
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
    def is_steady(self) -> bool:
        """One process keeps to one order, but the plan of a join may change from day to day."""
        return not _SHUFFLES.search(self.query)

    def fetch_in_order(self, sql: str) -> pa.Table:
        """Parallel workers would hand in their rows in any order."""
        return self.fetch(sql, "SET max_parallel_workers_per_gather = 0" * self.is_steady)

    def fetch(self, sql: str, settings: str = "") -> pa.Table:
        psycopg = driver("psycopg", "postgres")
        address = {"connect_timeout": 10, **self._address, "client_encoding": "utf8"}
        try:
            with psycopg.connect(**address) as opened:
                opened.read_only = True
                opened.execute(f"{self._SESSION}; {settings}")
                return _watched(lambda: self._copied(opened, sql), opened.cancel)
        except psycopg.Error as error:
            raise self.refusal(error, self._address.get("password")) from None

    def _copied(self, connection: Any, sql: str) -> pa.Table:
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
    place = "MONOTONICALLY_INCREASING_ID()"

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
    def is_steady(self) -> bool:
        with redirect_stdout(io.StringIO()) as plan:
            self._frame.explain()
        return not re.search(r"\bExchange\b", plan.getvalue())

    @cached_property
    def schema(self) -> pa.Schema:
        types = self.fetch(f"{self.query} LIMIT 0").schema.types
        return pa.schema(zip(self._frame.columns, types, strict=True))

    def fetch(self, sql: str) -> pa.Table:
        try:
            with self._viewed() as session:
                return session.sql(sql).toArrow()
        except driver("pyspark.errors", "spark").PySparkException as error:
            raise self.refusal(error) from None

    @contextmanager
    def _viewed(self) -> Iterator[Any]:
        """Spark would spell an instant by the session's clock, so each is given in UTC."""
        frame = self._frame
        cells = [
            f"{self._IN_UTC.format(name) if kind == 'timestamp' else name} AS {name}"
            for at, (_, kind) in enumerate(frame.dtypes)
            for name in [f"c{at}"]
        ]
        numbered = frame.toDF(*(f"c{at}" for at in range(len(cells))))
        numbered.selectExpr(*cells).createTempView(self._view)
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
