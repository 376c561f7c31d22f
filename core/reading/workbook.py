"""Reading a sheet of an xlsx, xls or ods workbook."""

import io
import json
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from ..data.options import AmbiguousFileError, Question, ReadOptions
from ..errors import UserError
from ..runtime.limits import MB, limits
from ..runtime.threads import checkpoint
from .grid import Block, Grid, assemble, gather, preview
from .layout import HEAD_ROWS, Expected, find_layout
from .numbers import EXACT
from .records import Record
from .size import check_shape
from .unpacking import NOT_A_TABLE, blocks, open_zip

Sheet = dict[str, Any]


def read_workbook(stream: IO[bytes], options: ReadOptions, expected: Expected | None) -> Grid:
    chosen = "" if expected else options.sheet or ""
    sheets = _load(b"".join(blocks(stream)), chosen)
    names = tuple(sheet["name"] for sheet in sheets)
    if not (candidates := [sheet for sheet in sheets if "rows" in sheet]):
        if not names:
            raise UserError(NOT_A_TABLE)
        trouble = f"no sheet named {chosen}" if chosen else "only hidden sheets"
        text = f"The workbook has {trouble}. Which one holds the table?"
        raise AmbiguousFileError(Question(text, "sheet", {name: name for name in names}))
    sheet = max(candidates, key=lambda sheet: _promise(sheet, options, expected))

    name, top, rows = sheet["name"], sheet["top"], sheet["rows"]
    check_shape(sheet["height"] - 1, len(rows[0]) if rows else 0)
    records = [Record(line, list(map(_spell, row))) for line, row in enumerate(rows, top)]
    checkpoint()
    head = records[: HEAD_ROWS + (options.skip_rows or 0)]
    layout = find_layout(head, options, expected)
    block = gather(records[layout.body - top :], layout.width)
    _restore_numbers(block, rows[layout.body - top :])

    grid = assemble("spreadsheet", layout, [block], options.replace(sheet=name))
    grid.sheets = names
    grid.preview = preview([""] * (top - 1) + ["\t".join(cells) for _, cells in head])
    if len(names) > 1 and name != options.sheet:
        grid.notes.insert(0, f"Read the sheet {name}, one of {len(names)}.")
    return grid


def _load(data: bytes, chosen: str) -> list[Sheet]:
    if data.startswith(b"PK"):
        open_zip(io.BytesIO(data))
    most = limits()
    memory = min(8_000 * MB, 200 * MB + 200 * most.cells)
    loader = Path(__file__).with_name("sheet_loader.py")
    # -P keeps this folder off the path, where numbers.py would hide the standard library's.
    command = [sys.executable, "-P", str(loader), json.dumps([chosen, most.cells, memory])]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode:
        raise UserError(
            "The workbook is damaged, or too large to open. "
            "Delete stray cells far from the table, or save the table as CSV."
        )
    if (sheets := json.loads(done.stdout)) is None:
        raise UserError("The workbook has a password. Save a copy without one.")
    return sheets


def _promise(sheet: Sheet, options: ReadOptions, expected: Expected | None) -> tuple[float, ...]:
    """How likely a sheet is to be the table: by the model's names if known, then by its cells."""
    head = [list(map(_spell, row)) for row in sheet["rows"][:50]]
    filled = [sum(map(bool, cells)) for cells in head if any(cells)]
    # A single column, however long, is more likely prose than a table.
    size = sheet["height"] * (sum(filled) / len(filled) - 0.99) if filled else 0
    named = max(map(expected.found_in, head), default=0) if expected else 0
    return named, sheet["name"] == options.sheet, size


def _spell(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e21
    return str(int(value) if whole else value)


def _restore_numbers(block: Block, rows: list[list[Any]]) -> None:
    """Columns that the sheet itself holds as numbers need no guess at a decimal mark."""
    for position, column in enumerate(block.columns):
        values = (row[position] for row in rows)
        if all(v == "" or (type(v) in (int, float) and abs(v) < EXACT) for v in values):
            block.columns[position] = pc.if_else(pc.equal(column, ""), None, column).cast(
                pa.float64()
            )
