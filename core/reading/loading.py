"""From a source of any format to a grid of cells."""

import csv
import lzma
import zipfile
import zlib

import pyarrow as pa

from ..data.options import ReadOptions
from ..data.source import Source
from ..errors import UserError
from .delimited import read_delimited
from .grid import Grid
from .layout import Expected
from .margins import trim_columns, trim_rows
from .size import check_shape
from .typed import from_frame, read_parquet
from .unpacking import unpack
from .workbook import read_workbook

_DAMAGE = (
    *(OSError, EOFError, NotImplementedError, csv.Error, ValueError, pa.ArrowException),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


def load_grid(source: Source, options: ReadOptions, expected: Expected | None = None) -> Grid:
    if callable(source.content):
        return from_frame(source.content(), options)
    try:
        grid = _load(source, options, expected)
    except UserError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise UserError(f"Cannot open {source.name}: {error.strerror}. Load it again.") from error
    except _DAMAGE as error:
        raise UserError(
            "The file is damaged, cut short, or not a table. Save it again, as CSV if you can."
        ) from error
    if grid.header is not None or not expected:
        trim_columns(grid)
    if not expected:
        trim_rows(grid)
    if len(grid) == 0:
        raise UserError("The file has a header and no rows. Load a file with rows under it.")
    check_shape(len(grid), len(grid.columns))
    return grid


def _load(source: Source, options: ReadOptions, expected: Expected | None) -> Grid:
    with unpack(source, options.sheet) as file:
        inner = options.replace(sheet=None) if file.members else options
        if file.format == "parquet":
            grid = read_parquet(file.stream, inner)
        elif file.format == "spreadsheet":
            grid = read_workbook(file.stream, inner, expected)
        else:
            grid = read_delimited(file.stream, inner, expected)
    if file.members:
        grid.sheets, grid.assumed = file.members, grid.assumed.replace(sheet=options.sheet)
    return grid
