"""Formats that store their values' types: frames, Parquet, SPSS, Stata, SAS, ARFF, JSON, SQLite."""

import io
import json
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import IO, Any, NoReturn

import pyarrow as pa

from ..data.arrow_columns import from_frame, plain
from ..data.read_options import FORMATS, AmbiguousFileError, Format, Question, ReadOptions
from ..errors import UserError
from ..runtime.limits import MB, is_public, limits
from ..runtime.spill import column_of, keep
from ..runtime.threads import checkpoint
from . import parsers
from .cells import as_text
from .encoding import open_text
from .grid import PREVIEW_LINES, Grid, preview
from .header import column_names
from .layout import ModelHints
from .parsers import Parsed, SizeLimits
from .statistical import Variable, as_in_version_2, read_variable
from .unpacking import blocks, check_shape, check_unpacked

_LOW_MEMORY_ENV = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
"""Without these, libraries reserve memory that they never use, and it counts against the cap."""


def frame_grid(frame: Any) -> Grid:
    """A pandas, polars or Arrow frame, with every row and column."""
    return _from_table("generated", from_frame(frame), ReadOptions())


def read_stored(
    format: Format, stream: IO[bytes], options: ReadOptions, hints: ModelHints | None
) -> Grid:
    """Return the cells of a file in a typed format. `hints` is given for a file to score."""
    notes: list[str] = []
    if format in ("arff", "json"):
        with open_text(stream, options.encoding, hints is not None) as text:
            stream = io.BytesIO(text.lines.read().encode())
        options, notes = options.replace(encoding=text.encoding), text.notes
    parsed = parse(format, stream, options.sheet)
    if hints and len(parsed.get("tables", ())) == 1 and "columns" not in parsed:
        parsed = parse(format, stream, None)  # The name was that of the training file's table.
    if "table" in parsed:
        return _from_table(format, parsed["table"], options)

    tables = tuple(parsed.get("tables", ()))
    if "columns" not in parsed:
        if not tables:
            raise UserError("The database has no tables. Load one that holds a table.")
        problem = f"no table named {options.sheet}" if options.sheet else "only views"
        question = f"The database has {problem}. Which one should be read?"
        raise AmbiguousFileError(Question(question, "sheet", {name: name for name in tables}))
    if len(tables) > 1 and not options.sheet:
        notes.append(f"Read the table {parsed['chosen']}, one of {len(tables)}.")
    columns, codes = [], {}
    names = column_names(parsed["names"], len(parsed["names"]), () if hints else options.names)
    for position, (in_file, name) in enumerate(zip(parsed["names"], names, strict=True)):
        checkpoint()
        declared = parsed.get("variables", {}).get(in_file, {})
        variable = Variable(name, parsed["columns"].pop(0), **declared)
        trained = hints.columns.get(name.casefold()) if hints else None
        kind = options.column(trained.name if trained else name).kind
        if options.as_version_2:
            variable = as_in_version_2(variable)
            if kind:  # It applied to the labels, and not to the codes.
                kind, trained = None, None
        column, codes[position] = read_variable(variable, format, kind, trained, notes)
        columns.append(column)
    grid = _grid(format, parsed["names"], columns, options.replace(sheet=parsed.get("chosen")))
    grid.notes, grid.sheets, grid.codes = notes, tables, codes
    if parsed.get("weight") and not hints:
        grid.weight = names[parsed["names"].index(parsed["weight"])]
        notes.append(f"The file declares {grid.weight} as its weight.")
    return grid


def _from_table(format: Format, table: pa.Table, options: ReadOptions) -> Grid:
    def read(cells: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
        if pa.types.is_dictionary(cells.type):  # Its batches must share one dictionary.
            return keep(plain(cells, field))
        if plain(none := cells[:0], field) is none:
            return cells
        return column_of(lambda at: plain(cells[at], field), len(cells))

    columns = list(map(read, table.columns, table.schema))
    return _grid(format, table.column_names, columns, options)


def _grid(
    format: Format, names: list[str], columns: list[pa.ChunkedArray], options: ReadOptions
) -> Grid:
    shown = [
        [name, *as_text(cells[:PREVIEW_LINES]).to_pylist()]
        for name, cells in zip(names[:50], columns, strict=False)
    ]
    lines = preview(map("\t".join, zip(*shown, strict=True)))
    return Grid(format, names, columns, options, preview=lines)


def parse(format: Format, stream: IO[bytes], chosen: str | None) -> Parsed:
    """Parse a file with its format's library, within the limits. `chosen` is a sheet or table."""
    allowed = limits()
    bounds: dict[str, Any] = {
        "rows": allowed.rows,
        "columns": allowed.columns,
        "cells": allowed.cells,
        "size": allowed.unpacked_bytes,
    }
    # On a private server, columnar files may be very large, so they are parsed in this process.
    if format in ("parquet", "arrow") and not is_public():
        if not isinstance(stream, io.BufferedReader | io.BytesIO):  # It must be quick to seek in.
            stream = io.BytesIO(b"".join(blocks(stream)))
        size_limits = SizeLimits(**bounds, checkpoint=checkpoint, keep=keep, threads=True)
        parsed = parsers.parse(format, stream, chosen, size_limits)
    else:
        memory = min(8_000 * MB, 100 * MB + 100 * allowed.cells)
        parsed = _parse_in_subprocess([format, chosen, bounds, memory], b"".join(blocks(stream)))
    if "refused" in parsed:
        _raise_refusal(format, *parsed["refused"])
    return parsed


def _parse_in_subprocess(request: list[Any], data: bytes) -> Parsed:
    # -P keeps this folder off the path, where numbers.py would hide the standard library's.
    command = [sys.executable, "-P", parsers.__file__, json.dumps(request)]
    deadline = time.monotonic() + (limits().job_seconds or float("inf")) / 3
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with (
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=quiet, env=os.environ | _LOW_MEMORY_ENV
        ) as child,
        ThreadPoolExecutor(1) as waiter,
    ):
        answer = waiter.submit(child.communicate, data)
        try:
            while not wait([answer], timeout=0.2).done:
                checkpoint()
                if time.monotonic() > deadline:
                    return {"refused": ("slow",)}
        finally:
            child.kill()
    return {"refused": ("damaged",)} if child.returncode else pickle.loads(answer.result()[0])


def _raise_refusal(format: Format, reason: str, *figures: Any) -> NoReturn:
    file = FORMATS[format]
    if reason == "shape":
        check_shape(*figures)
    elif reason == "size":
        check_unpacked(*figures)
    elif reason == "password":
        raise UserError(f"The {file} has a password. Save a copy without one.")
    elif reason == "slow":
        raise UserError(f"The {file} takes too long to read. Save the table as CSV, and load that.")
    elif reason == "document":
        raise UserError(
            "The JSON file is one nested document. Save its table with one object for each row."
        )
    elif reason == "line":
        rule = "be a whole object" if format == "json" else "fit the attributes that are declared"
        raise UserError(f"The {file} has a fault on line {figures[0]}. Each row must {rule}.")
    advice = "Delete stray cells far from the table, or save" if format == "spreadsheet" else "Save"
    raise UserError(f"The {file} is damaged, or too large to open. {advice} the table as CSV.")
