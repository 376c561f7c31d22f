"""Each stored format, parsed by its library. This file is also a program of its own.

A small file can make a library ask for more memory than there is, crash or never finish: a stray
cell in a sheet's far corner, one long label used in every row, a view that recurs for ever. That
must not happen to the server, so `typed_formats` runs this file with a cap on its memory. The file
comes on standard input, and the result goes to standard output, so nothing is written to disk.

It imports nothing from the package, and each library only when it is needed, to start quickly.
"""

import io
import json
import os
import pickle
import re
import struct
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

Parsed = dict[str, Any]

_XLS_1904 = re.compile(rb"\x22\0\x02\0\x01\0\x0e\0\x02\0")
"""The record Date1904 with the value 1, and the start of CalcPrecision, which must follow it."""
_ZIPPED_1904 = {
    "xl/workbook.xml": rb"""\sdate1904=["'](?:1|true)["']""",
    "content.xml": rb"""<table:null-date [^>]{0,100}date-value=["']1904-01-01""",
}
_STATA_WEIGHT = re.compile(
    rb"_dta\0(?:.{28}_svy_wvar\0.{23}|.{124}_svy_wvar\0.{119})([^\0]+)\0", re.DOTALL
)
"""The characteristic that `svyset` leaves, whose fields have 33 or 129 bytes."""


class RefusedError(Exception):
    """Its arguments are the reason, as a word, and any figures that go with it."""


@dataclass
class SizeLimits:
    """The limits on a table, checked while it is being read."""

    rows: int
    columns: int
    cells: int
    size: int
    checkpoint: Callable[[], object] = lambda: None
    keep: Callable[[Any], Any] = lambda batch: batch
    """Each record batch passes through this, which may move it to the disk."""
    threads: bool = False
    """Whether a library may use them. Their stacks would count against a cap on memory."""
    bytes_read: int = 0

    def check_shape(self, rows: int, columns: int) -> None:
        if rows > self.rows or columns > self.columns or rows * columns > self.cells:
            raise RefusedError("shape", rows, columns)

    def add_bytes(self, size: int) -> None:
        self.bytes_read += size
        if self.bytes_read > self.size:
            raise RefusedError("size", self.bytes_read)

    def add_text(self, cells: Iterable[Any]) -> None:
        self.add_bytes(sum(len(cell) for cell in cells if type(cell) in (str, bytes)))

    def read_columns(self, rows: Iterator[Sequence[Any]], width: int) -> list[list[Any]]:
        columns: list[list[Any]] = [[] for _ in range(width)]
        while batch := list(islice(rows, 200)):
            self.check_shape(len(columns[0]) + len(batch), width)
            for column, cells in zip(columns, zip(*batch, strict=True), strict=True):
                self.add_text(cells)
                column += cells
        return columns


def workbook(file: IO[bytes], size_limits: SizeLimits, chosen: str | None) -> Parsed:
    """Every sheet's name, with the cells of the chosen one, or else of all that are visible."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
    except calamine.PasswordError:
        raise RefusedError("password") from None
    sheets, spanned = [], None
    for metadata in book.sheets_metadata:
        if metadata.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        sheets.append(found := Parsed(name=metadata.name))
        visible = metadata.visible == calamine.SheetVisibleEnum.Visible
        if metadata.name == chosen or (not chosen and visible):
            try:
                sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=True)
                found["merged"] = sheet.merged_cell_ranges
            except calamine.MergedCellsNotSupported:
                sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=False)
                spanned = _ods_merges(file) if spanned is None else spanned
                found |= {"merged": spanned.get(metadata.name, []), "is_ods": True}
            too_large = (sheet.height - 1) * sheet.width > size_limits.cells
            rows = sheet.to_python(nrows=50 if too_large else None, empty_as_none=True)
            size_limits.add_text(cell for row in rows for cell in row)
            found |= {"rows": rows, "corner": sheet.start or (0, 0), "height": sheet.height}
    return {"sheets": sheets, "from_1904": _counts_days_from_1904(file)}


def _ods_merges(file: IO[bytes]) -> dict[str, list[Any]]:
    """Each sheet's cells that are merged downwards, as the library gives those of other formats."""
    from xml.parsers.expat import ParserCreate

    merges: dict[str, list[Any]] = {}
    sheet: list[Any] = []
    row = next_row = column = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal sheet, row, next_row, column
        if tag == "table:table":
            sheet, next_row = merges.setdefault(attributes.get("table:name", ""), []), 0
        elif tag == "table:table-row":
            row, column = next_row, 0
            next_row += int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            first = column
            column += int(attributes.get("table:number-columns-repeated", 1))
            if (rows := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                sheet += [((row, at), (row + rows - 1, at)) for at in range(first, column)]

    parser = ParserCreate()
    parser.StartElementHandler = start
    with ZipFile(file) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"number-rows-spanned" in content:
        parser.Parse(content, True)
    return merges


def _counts_days_from_1904(file: IO[bytes]) -> bool:
    """Whether a workbook has the old Mac calendar. The library applies it, but does not tell."""
    file.seek(0)
    if file.read(2) != b"PK":
        return bool(_XLS_1904.search(file.read()))
    with ZipFile(file) as archive:
        for name in archive.namelist():
            if pattern := _ZIPPED_1904.get(name.lower()):
                with archive.open(name) as part:
                    return bool(re.search(pattern, part.read(1_000_000), re.DOTALL))
    return False


def parquet(file: IO[bytes], size_limits: SizeLimits, _: str | None) -> Parsed:
    from pyarrow.parquet import ParquetFile

    # In nanoseconds, the old 96-bit timestamps would wrap round after the year 2262.
    reader = ParquetFile(file, pre_buffer=False, coerce_int96_timestamp_unit="us")
    width = len(reader.schema_arrow)
    size_limits.check_shape(reader.metadata.num_rows, width)
    step = max(256, min(size_limits.rows // 400, 1_000_000 // max(1, width)))
    batches = reader.iter_batches(step, use_threads=size_limits.threads)
    return _collect_batches(batches, reader.schema_arrow, size_limits)


def arrow(file: IO[bytes], size_limits: SizeLimits, _: str | None) -> Parsed:
    import pyarrow as pa

    # The columns of a file that is in memory are then used where they lie, and not copied.
    content = pa.py_buffer(file.getvalue()) if isinstance(file, io.BytesIO) else file
    reader = pa.ipc.open_file(content, options=pa.ipc.IpcReadOptions(use_threads=False))
    return _collect_batches(
        map(reader.get_batch, range(reader.num_record_batches)), reader.schema, size_limits
    )


def _collect_batches(batches: Iterable[Any], schema: Any, size_limits: SizeLimits) -> Parsed:
    """Join record batches into a table. A dictionary's label counts once for each row with it."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kept: list[Any] = []
    small, rows = [], 0
    for batch in batches:
        size_limits.check_shape(rows := rows + len(batch), len(schema))
        size_limits.checkpoint()
        batch.validate(full=True)
        for column in batch.columns:
            kind = getattr(column.type, "value_type", None)
            if pa.types.is_dictionary(column.type) and kind in (pa.string(), pa.large_string()):
                lengths = pc.binary_length(column.dictionary).take(column.indices)
                size_limits.add_bytes(pc.sum(lengths, min_count=0).as_py())
            else:
                size_limits.add_bytes(column.nbytes)
        small.append(batch)
        if sum(map(len, small)) >= 8_192:  # Each batch comes with its own copy of a dictionary.
            kept += map(
                size_limits.keep, pa.Table.from_batches(small).combine_chunks().to_batches()
            )
            small = []
    return {"table": pa.Table.from_batches(kept + small, schema)}


def _spss_weight(data: bytes, metadata: Any) -> str | None:
    """The header gives the weight's place among the variable records, which the library hides."""
    order = "<" if data[64] else ">"
    (place,) = struct.unpack_from(f"{order}i", data, 76)
    start, width, n_numeric = 176, None, 0
    for _ in range(place):  # Text takes several records, so only numeric ones are counted.
        record, width, has_label, n_missing = struct.unpack_from(f"{order}4i", data, start)
        if record != 2:
            return None
        n_numeric += width == 0
        start += 32
        if has_label:
            start += 4 + (struct.unpack_from(f"{order}i", data, start)[0] + 3) // 4 * 4
        start += 8 * abs(n_missing)
    numeric = [name for name, kind in metadata.readstat_variable_types.items() if kind != "string"]
    return numeric[n_numeric - 1] if width == 0 else None


def _stata_weight(data: bytes, metadata: Any) -> str | None:
    found = _STATA_WEIGHT.search(data)
    name = found[1].decode(errors="replace") if found else None
    return name if name in metadata.column_names else None


def _statistical(
    function: str,
    find_weight: Callable[[bytes, Any], str | None] | None = None,
    **for_metadata: bool,
) -> Callable[[IO[bytes], SizeLimits, str | None], Parsed]:
    def parse(file: IO[bytes], size_limits: SizeLimits, _: str | None) -> Parsed:
        import pyreadstat

        read = getattr(pyreadstat, function)
        declared = read(file, metadataonly=True, output_format="dict", **for_metadata)[1]
        size_limits.check_shape(declared.number_rows or 0, declared.number_columns)
        file.seek(0)
        # Declared missing values come as None. The library knows only some formats of dates.
        data, metadata = read(file, output_format="dict", disable_datetime_conversion=True)
        columns = [
            [None if cell != cell else cell for cell in data.pop(name)]
            for name in metadata.column_names
        ]
        for column in columns:
            size_limits.check_shape(len(column), len(columns))
            size_limits.add_text(column)
        variables = {
            name: {
                "labels": metadata.variable_value_labels.get(name, {}),
                "missing": tuple(
                    each["lo"]
                    for each in declared.missing_ranges.get(name, ())
                    if each["lo"] == each["hi"]
                ),
                "missing_range": next(
                    (
                        (each["lo"], each["hi"])
                        for each in declared.missing_ranges.get(name, ())
                        if each["lo"] != each["hi"]
                    ),
                    None,
                ),
                "ordered": metadata.variable_measure.get(name) == "ordinal",
                "display_format": metadata.original_variable_types.get(name) or "",
                "is_float32": metadata.readstat_variable_types.get(name) == "float",
            }
            for name in metadata.column_names
        }
        file.seek(0)
        return {
            "names": metadata.column_names,
            "columns": columns,
            "variables": variables,
            "weight": find_weight(file.read(), metadata) if find_weight else None,
        }

    return parse


def arff(file: IO[bytes], size_limits: SizeLimits, _: str | None) -> Parsed:
    import arff as liac

    # The library knows no dates, so they are passed on as they are written. It would also cut
    # the fraction off a value that is declared to be an integer, which Weka does not.
    declared = re.compile(
        r"""\s*+@attribute\s++(?:'[^']*+'|"[^"]*+"|\S++)\s++(date|integer)\b""", re.IGNORECASE
    )
    types = {"date": "string", "integer": "numeric"}
    number = 0

    def lines() -> Iterator[str]:
        nonlocal number
        for line in io.TextIOWrapper(file, "utf-8"):
            number += 1
            if found := declared.match(line):
                line = line[: found.start(1)] + types[found[1].lower()]
            yield line.replace("\t", " ").rstrip().removesuffix(",")

    try:
        parsed = liac.load(lines(), return_type=liac.DENSE_GEN)
        names = [name for name, _ in parsed["attributes"]]
        columns = size_limits.read_columns(parsed["data"], len(names))
    except (liac.ArffException, ValueError):
        raise RefusedError("line", number) from None
    variables = {
        name: {"labels": dict(zip(levels, levels, strict=True))}
        for name, levels in parsed["attributes"]
        if isinstance(levels, list)
    }
    return {"names": names, "columns": columns, "variables": variables}


def json_records(file: IO[bytes], size_limits: SizeLimits, _: str | None) -> Parsed:
    """JSON objects, one after another or in one array. Nested fields become `outer.inner`."""
    text, decoder = file.read().decode(), json.JSONDecoder()
    between_records = re.compile(
        r"(?:[\s,\[\]]++|(?://|#|```).*+)*+"
    )  # With comments, and a code fence.
    columns: dict[str, list[Any]] = {}
    rows = end = 0

    def add(record: dict[str, Any], prefix: str) -> None:
        for key, value in record.items():
            if isinstance(value, dict):
                add(value, f"{prefix}{key}.")
                continue
            column = columns.setdefault(prefix + key, [])
            size_limits.check_shape(rows + 1, len(columns))
            cell = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
            column[rows:] = [None] * (rows - len(column)) + [cell]

    while (start := between_records.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            record, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise RefusedError("line", error.lineno) from None
        if not isinstance(record, dict):
            raise RefusedError("line", text.count("\n", 0, start) + 1)
        add(record, "")
        rows += 1
    if rows == 1 and not text.lstrip().startswith("[") and re.search(r":\s*+[\[{]", text):
        raise RefusedError("document")
    # A nested field that is null in some rows is no column of its own.
    outer = {name.rpartition(".")[0] for name in columns}
    names = [n for n, cells in columns.items() if n not in outer or set(cells) != {None}]
    padded = [columns[name] + [None] * (rows - len(columns[name])) for name in names]
    return {"names": names, "columns": padded}


def sqlite(file: IO[bytes], size_limits: SizeLimits, chosen: str | None) -> Parsed:
    """The names of the tables and views, with the cells of the chosen one or of the largest."""
    import sqlite3

    def quoted(name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def size(name: str) -> int:
        rows = database.execute(f"SELECT count(*) FROM {quoted(name)}").fetchone()[0]
        return rows * len(database.execute(f"SELECT * FROM {quoted(name)} LIMIT 0").description)

    image = bytearray(file.read())
    image[18:20] = b"\1\1"  # In memory, a database cannot have a write-ahead log.
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(image)
        database.executescript("PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY")
        listed = database.execute(
            "SELECT name, rootpage FROM sqlite_master "
            "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        ).fetchall()
        tables = [name for name, _ in listed]
        chosen = chosen or max((name for name, stored in listed if stored), key=size, default=None)
        if chosen is None or chosen not in tables:
            return {"tables": tables}
        rows = database.execute(f"SELECT * FROM {quoted(chosen)}")
        names = [column[0] for column in rows.description]
        columns = size_limits.read_columns(rows, len(names))
    return {"tables": tables, "chosen": chosen, "names": names, "columns": columns}


PARSERS = {
    "spreadsheet": ("python_calamine", workbook),
    "parquet": ("pyarrow.parquet", parquet),
    "arrow": ("pyarrow.compute", arrow),
    "spss": ("pyreadstat", _statistical("read_sav", _spss_weight, user_missing=True)),
    "stata": ("pyreadstat", _statistical("read_dta", _stata_weight)),
    "sas": ("pyreadstat", _statistical("read_sas7bdat")),
    "xport": ("pyreadstat", _statistical("read_xport")),
    "arff": ("arff", arff),
    "json": ("json", json_records),
    "sqlite": ("sqlite3", sqlite),
}
"""Each format's library, and the function that calls it."""


def parse(format: str, file: IO[bytes], chosen: str | None, size_limits: SizeLimits) -> Parsed:
    try:
        return PARSERS[format][1](file, size_limits, chosen)
    except RefusedError as refusal:
        return {"refused": refusal.args}


def _cap_memory(extra_bytes: int) -> None:
    """Limit this process to its present size plus `extra_bytes`. Works only on Linux."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        cap = (
            int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            + extra_bytes
        )
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def main(format: str, chosen: str | None, limits: dict[str, Any], memory: int) -> None:
    import_module(PARSERS[format][0])
    _cap_memory(memory)
    pickler = pickle.Pickler(sys.stdout.buffer, protocol=5)
    pickler.fast = True  # Remembering every cell would double the memory.
    pickler.dump(parse(format, io.BytesIO(sys.stdin.buffer.read()), chosen, SizeLimits(**limits)))
    sys.stdout.flush()
    os._exit(0)  # A library's threads can abort an orderly exit, which would look like damage.


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
