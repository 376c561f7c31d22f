"""From a source of any format to a grid of cells."""

import lzma
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa

from ..data.arrow_columns import narrowed
from ..data.read_options import FORMATS, ReadOptions
from ..data.source import Source
from ..errors import UserError
from .delimited import read_delimited
from .grid import Grid
from .layout import ModelHints
from .totals import trim_columns, trim_rows
from .typed_formats import frame_grid, read_stored
from .unpacking import check_shape, unpack
from .workbook import read_workbook

_DAMAGED_FILE_ERRORS = (
    *(OSError, EOFError, NotImplementedError, ValueError, pa.ArrowException),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


def load_grid(source: Source, options: ReadOptions, hints: ModelHints | None = None) -> Grid:
    """Return a source's cells, not yet typed. `hints` is given for a file to score."""
    if callable(source.content):
        grid = frame_grid(source.content())
        grid.assumed = options
        return grid
    try:
        grid = _load(source, options, hints)
    except UserError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise UserError(f"Cannot open {source.name}: {error.strerror}. Load it again.") from error
    except _DAMAGED_FILE_ERRORS as error:
        raise UserError(
            "The file is damaged, cut short, or not a table. Save it again, as CSV if you can."
        ) from error
    if grid.format in ("text", "spreadsheet"):  # Only these are laid out by hand.
        if grid.header is not None or not hints:
            trim_columns(grid)
        if not hints:
            trim_rows(grid, options)
    grid.columns = list(map(narrowed, grid.columns))
    if len(grid) == 0:
        part = {"spreadsheet": "sheet", "sqlite": "table"}.get(grid.format)
        what = f"{part} {grid.assumed.sheet}" if part else FORMATS[grid.format]
        advice = f"Choose another {part}" if part and grid.sheets[1:] else "Load one that has rows"
        raise UserError(f"The {what} has a header and no rows. {advice}.")
    check_shape(len(grid), len(grid.columns))
    return grid


def _load(source: Source, options: ReadOptions, hints: ModelHints | None) -> Grid:
    if source.is_project:
        raise UserError(
            f"{source.name} is a saved Treelens project, not a table. Give the table here. "
            "The dashboard opens a project, and so do the commands predict, check and export."
        )
    with unpack(source, options.sheet) as file:
        inner = options.replace(sheet=None) if file.members else options
        if file.format == "text":
            grid = read_delimited(file.stream, inner, hints)
        elif file.format == "spreadsheet":
            grid = read_workbook(file.stream, inner, hints)
        else:
            grid = read_stored(file.format, file.stream, inner, hints)
    if file.members:
        grid.sheets, grid.assumed = file.members, grid.assumed.replace(sheet=options.sheet)
    if grid.format == "sqlite" and isinstance(source.content, Path):
        log = source.content.with_name(f"{source.content.name}-wal")
        if log.exists() and log.stat().st_size:
            raise UserError(
                f"The latest changes to {source.name} are still in {log.name}. "
                "Close the program that is using the database, and load it again."
            )
    return grid
