"""Reading a source into a typed table, to learn from or to score."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.notes import by_impact, joined
from ..data.read_options import ReadOptions
from ..data.schema import Schema, Stored, are_booleans
from ..data.source import Source
from ..data.table import ScoringTable, Table
from ..errors import UserError
from ..runtime.limits import limits
from ..runtime.spill import column_of, map_columns
from ..runtime.threads import parallel_map
from ..wording import listing
from . import kinds, scoring, unused_columns
from .cells import Spellings, as_categorical, as_text, shorten
from .columns import ColumnReader, TypedColumn
from .datetime_columns import AMBIGUOUS_DATES
from .grid import Codes, Grid
from .header import column_names
from .loading import load_grid
from .statistical import with_codes

_NO_CELLS = pa.chunked_array([], pa.string())
_SQL_OUTPUT_PREFIXES = ("prediction", "probability", "reason", "segment", "tl_")
"""How the names begin that the SQL gives to its own columns."""


def read_table(source: Source, options: ReadOptions | None = None) -> Table:
    """Read a source into a typed table, with notes and questions on all that was assumed."""
    options = options or ReadOptions()
    grid = load_grid(source, options)
    names_in_file = column_names(grid.header, len(grid.columns))
    names = column_names(grid.header, len(grid.columns), options.names)
    _check_names(grid, names, options)
    decimal = options.decimal or kinds.file_decimal_mark(grid)
    reserved = tuple(
        name for name in names_in_file if name.lower().startswith(_SQL_OUTPUT_PREFIXES)
    )

    def read(position: int, day_first: bool | None = None) -> tuple[TypedColumn, ColumnReader]:
        reader = ColumnReader(names[position], grid.columns[position], grid, options)
        typed = kinds.read_column(reader, decimal, day_first)
        if typed.unused != AMBIGUOUS_DATES:  # Free each column's cells as soon as it is typed.
            grid.columns[position] = _NO_CELLS
        typed = _add_file_context(typed, reader, position, names_in_file[position], reserved)
        return typed, replace(reader, cells=_NO_CELLS)

    results = parallel_map(read, range(len(names)))
    orders = {typed.column.day_first for typed, _ in results} - {None}
    day_first = orders.pop() if len(orders) == 1 else None
    for position, (typed, _) in enumerate(results):
        if typed.unused == AMBIGUOUS_DATES and day_first is not None:
            results[position] = read(position, day_first)
    pa.default_memory_pool().release_unused()

    columns = tuple(typed.column for typed, _ in results)
    markers = sorted({m.strip() for c in columns if c.has_missing for m in c.markers} - {""})
    if markers:
        grid.notes.append(f"Read as missing: {listing([shorten(m) for m in markers], 8)}.")
    if decimal is None and any(column.decimal == "," for column in columns):
        decimal = ","
    elif decimal is None and grid.format == "text":
        decimal = "."
    return Table(
        source.name,
        pd.DataFrame({typed.column.name: typed.values for typed, _ in results}, copy=False),
        columns,
        {typed.column.name: typed.unused for typed, _ in results if typed.unused},
        tuple(by_impact([*grid.notes, *joined((one.name, one.notes) for _, one in results)])),
        (*grid.questions, *(question for _, reader in results for question in reader.questions)),
        grid.format,
        grid.assumed.replace(
            decimal=decimal,
            day_first=day_first if options.day_first is None else options.day_first,
        ),
        grid.sheets,
        grid.preview,
        stored={typed.column.name: typed.stored for typed, _ in results if typed.stored},
        declared_weight=grid.weight,
    )


def read_for_scoring(
    source: Source,
    schema: Schema,
    options: ReadOptions | None = None,
    *,
    sheet: str | None = None,
    force: bool = False,
    spelled: Collection[str] | None = None,
) -> ScoringTable:
    """Read a file's columns as `schema` says that the model's were read.

    `options` may be the training file's: they count only where this file leaves doubt.
    Raises `MismatchError` where most of a column is unlike training. With `force`, that is a note.
    `spelled` names the only columns whose `cells` are wanted, as formatting numbers is slow.
    """
    options = options or ReadOptions()
    grid = scoring.load(source, schema, options, sheet=sheet)
    frame, notes, problems = scoring.type_columns(grid, schema, options)
    if problems and not force:
        raise scoring.MismatchError(problems)

    model_names = [""] * len(grid.columns)
    if grid.header is None:
        grid.notes.append("The file has no header, so its columns are matched by position.")
        for name, position in scoring.locate(grid, schema).items():
            model_names[position] = name
    names = column_names(grid.header, len(grid.columns), model_names)
    wanted = {name.casefold() for name in (names if spelled is None else spelled)}
    kept = [position for position, name in enumerate(names) if name.casefold() in wanted]
    cells = dict(
        map_columns(lambda at: (names[at], _as_written(grid.columns[at])), kept, len(grid))
    )
    notes = [*problems.values(), *grid.notes, *notes]
    return ScoringTable(frame, pd.DataFrame(cells, copy=False), tuple(notes))


def _as_written(cells: pa.ChunkedArray) -> Any:
    if pa.types.is_dictionary(cells.type):
        spellings = Spellings.of(cells)
        return as_categorical(spellings.raw, spellings.codes)
    if cells.type == pa.large_string() and not cells.null_count:  # As pandas holds text.
        return pd.array(cells, "str")

    def spell(at: slice) -> pa.ChunkedArray:
        return as_text(cells[at]).cast(pa.large_string())

    return pd.array(column_of(spell, len(cells)), "str")


def _check_names(grid: Grid, names: list[str], options: ReadOptions) -> None:
    if len(options.names) > len(names):
        raise UserError(
            f"There are {len(options.names)} names for {len(names)} columns. Give one a column."
        )
    if absent := [name for name in options.columns if name not in names]:
        raise UserError(
            f"The table has no column named {listing(absent)}. Choose from {listing(names, 12)}."
        )
    if grid.header is None:
        if len(options.names) < len(names):
            grid.notes.append("The file has no header, so its columns are numbered.")
    elif changed := [
        name
        for name, cell in zip(column_names(grid.header, len(names)), grid.header, strict=True)
        if name.split() != cell.split() and name in names
    ]:
        grid.notes.append(f"Blank or repeated names became {listing(changed)}.")
    if len(names) == 1 and grid.format == "text":
        grid.notes.append("Only one column was found. If there should be more, set the separator.")


def _add_file_context(
    typed: TypedColumn, reader: ColumnReader, position: int, header: str, taken: tuple[str, ...]
) -> TypedColumn:
    """Add the column's position, header and codes, and whether it is an identifier or constant."""
    column, width = typed.column, len(reader.grid.columns)
    unused = typed.unused
    if column.kind == "number":
        unused = unused_columns.reason_for_numbers(column.name, typed.values)
        # In a table of two columns, nothing else could be the predictor.
        if not unused and width > 2:
            if not reader.options.as_version_2:
                unused = unused_columns.reason_from_values(typed.values)
            if (
                not unused
                and len(typed.values) >= 10
                and unused_columns.is_row_number(typed.values)
            ):
                reader.notes.append(
                    f"{column.name} goes up by one in each row. If it only numbers them, leave it "
                    "out."
                )
    elif column.continuous and not column.has_missing and np.ptp(typed.values) == np.timedelta64(0):
        unused = unused_columns.CONSTANT
    if any(codes := reader.grid.codes.get(position, Codes())):
        column = with_codes(column, codes)
    column = column.model_copy(
        update={
            "place": (position, width),
            "header": None if header == column.name else header,
            "taken": taken,
        }
    )
    return TypedColumn(column, typed.values, unused, _original_values(typed, reader))


def _original_values(typed: TypedColumn, reader: ColumnReader) -> dict[str, Stored]:
    """A frame's own value for each of a few labels, where they were read as another type."""
    column, cells = typed.column, reader.cells
    if reader.grid.format not in ("arrow", "parquet") or reader.column_options.kind:
        return {}
    dtype = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if dtype in (pa.string(), pa.large_string()):
        retyped = column.kind == "number" or are_booleans(column.levels)
    else:
        is_number = pa.types.is_integer(dtype) or pa.types.is_floating(dtype)
        retyped = is_number and column.kind == "category"
    if not retyped:
        return {}
    first = pd.Series(typed.values).drop_duplicates().dropna()
    if len(first) > limits().classes:
        return {}
    return {
        column.label_of(value): cells[row].as_py()
        for row, value in zip(first.index, first, strict=True)
    }
