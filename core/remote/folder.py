"""A folder of Parquet files, as one table.

DuckDB scans the files, but does not know what their Arrow schemas declare: durations, periods and
the order of categories. Those are taken from the reader that opens a single file.
"""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ..data.arrow_columns import plain
from ..errors import UserError
from ..runtime.threads import checkpoint
from .engines import DuckDB, as_ordered, quoted_text

_TABLE_FORMATS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}
"""What marks the top folder of a table that keeps old versions of its rows."""
_PARQUET_NAME = re.compile(r"\.(?:parquet|parq|pq)(?:\.(?:gz|gzip|bz2|xz|zst|zip))?$", re.I)
_MISSING_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_PARTITION_TYPES = {"BIGINT": "0|-?[1-9][0-9]{0,17}", "DATE": "[0-9]{4}-[0-9]{2}-[0-9]{2}"}
_MICROSECONDS = {"s": "* 1000000", "ms": "* 1000", "us": "", "ns": "// 1000"}


class _File(NamedTuple):
    path: Path
    schema: pa.Schema
    levels: dict[str, list[str]]
    """The labels of each ordered category, in their order."""
    partitions: dict[str, str | None]
    """The values that subfolders such as `year=2024` give to columns that the file lacks."""


class Folder(DuckDB):
    """Parquet files, in folders such as `year=2024` or not. Columns are matched by name."""

    has_stable_order = True

    def __init__(self, folder: Path) -> None:
        for parent in folder.resolve().parents:
            _refuse_table_format(parent)
        paths = sorted(_parquet_files(folder.absolute()), key=Path.as_posix)
        if not paths:
            raise UserError(f"{folder} is a folder with no Parquet files. Name one file in it.")
        self._files = [_describe(path, folder.absolute()) for path in paths]
        self._stored_names = {name.lower() for file in self._files for name in file.schema.names}
        patterns = ", ".join(quoted_text(glob.escape(path.as_posix())) for path in paths)
        options = "union_by_name = true, hive_partitioning = false"
        self._file_index, every_column = "CAST(file_index AS BIGINT)", "*"
        if "file_index" in self._stored_names:  # It hides DuckDB's own.
            names = ", ".join(quoted_text(path.as_posix()) for path in paths)
            options += ", filename = 'treelens_file'"
            self._file_index = f"(LIST_POSITION([{names}], treelens_file) - CAST(1 AS BIGINT))"
            every_column = "* EXCLUDE (treelens_file)"
        self._scan = f"READ_PARQUET([{patterns}], {options})"
        self._cells = self._select_list(every_column)
        super().__init__(folder.resolve().name, f"SELECT {self._cells} FROM {self._scan}")
        self.files = paths

    @property
    def table_with_row_id(self) -> str:
        """Unlike a running count, this lets every core read."""
        if "file_row_number" in self._stored_names:
            return super().table_with_row_id
        row_id = f"{self._file_index} * 1000000000000 + file_row_number"
        names = ", ".join([*self.columns, "row_id"])
        rows = f"SELECT {self._cells}, {row_id} FROM {self._scan}"
        return f"(SELECT * FROM ({rows}) AS given({names}))"

    def restored(self, position: int, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        name = self.schema.names[position]
        if levels := _merged_order([file.levels.get(name, []) for file in self._files]):
            return as_ordered(cells, levels)
        return super().restored(position, cells)

    def _select_list(self, every_column: str) -> str:
        """The files' columns with their declared types, and then those of the subfolders."""
        replaced, added = self._decoded() | self._converted(), []
        for name in sorted({name for file in self._files for name in file.partitions}):
            values = _partition_list([file.partitions.get(name) for file in self._files])
            value = f"({values})[{self._file_index} + 1]"
            if name.lower() in self._stored_names:  # Only some of the files have it.
                stored = f"CAST({_quoted_name(name)} AS VARCHAR)"
                replaced[name] = f"COALESCE({stored}, CAST({value} AS VARCHAR))"
            else:
                added.append(f"{value} AS {_quoted_name(name)}")
        if replaced:
            pairs = (f"{value} AS {_quoted_name(name)}" for name, value in replaced.items())
            every_column += f" REPLACE ({', '.join(pairs)})"
        return ", ".join([every_column, *added])

    def _decoded(self) -> dict[str, str]:
        """SQL for each column of raw bytes, as which Impala and old Hive write their text."""
        fields = [field for file in self._files for field in file.schema]
        typed = {f.name for f in fields if f.type not in (pa.binary(), pa.large_binary())}
        text = "COALESCE(TRY(DECODE({0})), CAST({0} AS VARCHAR))"
        return {f.name: text.format(_quoted_name(f.name)) for f in fields if f.name not in typed}

    def _converted(self) -> dict[str, str]:
        """SQL for each column that DuckDB sees as a count. Its unit may differ by file."""
        files_by_sql: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for index, file in enumerate(self._files):
            for field in file.schema:
                if sql := _from_count(field):
                    files_by_sql[field.name][sql].append(str(index))
        converted = {}
        for name, files in files_by_sql.items():
            arms = [
                f"WHEN {self._file_index} IN ({', '.join(indices)}) THEN {sql}"
                for sql, indices in files.items()
            ]
            mixed = quoted_text(f"The column {name} is of different types in different files.")
            arms.append(f"WHEN {_quoted_name(name)} IS NOT NULL THEN ERROR({mixed})")
            converted[name] = f"CASE {' '.join(arms)} END"
        return converted


def _refuse_table_format(folder: Path) -> None:
    for name, marker in _TABLE_FORMATS.items():
        if glob.glob(marker, root_dir=folder):
            raise UserError(
                f"{folder} is a table in {name} format, whose files may hold old or deleted rows. "
                "Read it with Spark, or with a DuckDB query."
            )


def _parquet_files(folder: Path) -> Iterator[Path]:
    """Known by their content, as Hive's files have no suffix. A link to a folder counts once."""

    def refuse(error: OSError) -> None:
        raise UserError(f"Cannot open {error.filename}: {error.strerror}. Check the folder.")

    seen = set()
    for top, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(top).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        _refuse_table_format(Path(top))
        subfolders[:] = sorted(filter(_is_data, subfolders))
        for path in (Path(top, name) for name in names if _is_data(name)):
            try:
                if path.is_file() and _is_parquet(path):
                    yield path
            except OSError as error:
                refuse(error)


def _is_data(name: str) -> bool:
    """Not hidden, nor a writer's own, such as `_SUCCESS`. `_day=1` is a partition."""
    return not name.startswith(".") and (not name.startswith("_") or "=" in name)


def _is_parquet(path: Path) -> bool:
    """A file that is only named as one counts too, so that it is refused and not skipped."""
    with path.open("rb") as file:
        return file.read(4) == b"PAR1" or bool(_PARQUET_NAME.search(path.name))


def _describe(path: Path, folder: Path) -> _File:
    checkpoint()
    try:
        with ParquetFile(path) as file:
            schema, levels = file.schema_arrow, {}
            ordered = [f.name for f in schema if pa.types.is_dictionary(f.type) and f.type.ordered]
            if ordered and file.metadata.num_rows:
                first = next(file.iter_batches(1, columns=ordered))
                levels = {name: first[name].dictionary.to_pylist() for name in ordered}
    except (OSError, pa.ArrowException):
        raise UserError(
            f"{path} is damaged, packed, or not Parquet. Write it again, or take it out."
        ) from None
    own = {name.lower() for name in schema.names}
    if len(own) < len(schema):
        raise UserError(
            f"{path} has columns whose names are equal but for their case, which DuckDB takes "
            "for one. Rename them, or name one file."
        )
    partitions = {}
    for part in path.parent.relative_to(folder).parts:
        name, equals, value = map(unquote, part.partition("="))
        if name and equals and name.lower() not in own:
            partitions[name] = None if value in _MISSING_PARTITIONS else value
    return _File(path, schema, levels, partitions)


def _from_count(field: pa.Field) -> str | None:
    """SQL for a duration or a period, which Parquet stores as a count. None for any other type."""
    count = f"CAST({_quoted_name(field.name)} AS BIGINT)"
    if pa.types.is_duration(field.type):
        return f"TO_MICROSECONDS({count} {_MICROSECONDS[field.type.unit]})"
    if getattr(field.type, "storage_type", field.type) != pa.int64():
        return None
    starts = plain(pa.chunked_array([[0, 1]]), field)
    if not pa.types.is_timestamp(starts.type):
        return None
    first, second = starts.to_pylist()
    step = f"TO_MICROSECONDS({count} * {round((second - first).total_seconds() * 1e6)})"
    if months := (second - first).days // 28:  # A year has 13 such, and a quarter 3.
        step = f"TO_MONTHS(CAST({count} AS INTEGER) * {min(months, 12)})"
    return f"TIMESTAMP '{first}' + {step}"


def _partition_list(values: Sequence[str | None]) -> str:
    """An SQL list of each file's value, as whole numbers or dates if they all are."""
    listed = ", ".join("NULL" if value is None else quoted_text(value) for value in values)
    for kind, pattern in _PARTITION_TYPES.items():
        if all(value is None or re.fullmatch(pattern, value) for value in values):
            return f"TRY_CAST([{listed}] AS {kind}[])"
    return f"[{listed}]"


def _merged_order(orders: Sequence[Sequence[str]]) -> list[str]:
    """One order that agrees with each file's. It is empty if they contradict each other."""
    graph: TopologicalSorter[str] = TopologicalSorter()
    for order in orders:
        for level in order:
            graph.add(level)
        for lower, higher in pairwise(order):
            graph.add(higher, lower)
    try:
        return list(graph.static_order())
    except CycleError:
        return []


def _quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
