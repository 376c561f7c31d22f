"""Reading a sheet of an xlsx, xls or ods workbook."""

import datetime
import io
import re
import zipfile
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from core.data.options import ReadOptions
from core.data.questions import AmbiguousFileError, Question
from core.data.reading.grid import Block, Grid, assemble, gather, preview
from core.data.reading.layout import HEAD_ROWS, Expected, find_layout
from core.data.reading.numbers import EXACT
from core.data.reading.records import Record
from core.data.reading.size import check_shape
from core.data.reading.unpacking import NOT_A_TABLE, blocks, open_zip
from core.errors import UserError
from core.limits import limits
from core.threads import checkpoint

_MOST_AREA = 100_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>')


def read_workbook(stream: IO[bytes], options: ReadOptions, expected: Expected | None) -> Grid:
    data = io.BytesIO(b"".join(blocks(stream)))
    if data.getbuffer()[:2] == b"PK":
        _check_area(open_zip(data))
    data.seek(0)
    workbook = CalamineWorkbook.from_filelike(data)
    listed = [meta for meta in workbook.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
    names = tuple(meta.name for meta in listed)
    if options.sheet in names and not expected:
        candidates = [str(options.sheet)]
    elif options.sheet and not expected:
        text = f"The workbook has no sheet named {options.sheet}. Which one holds the table?"
        raise AmbiguousFileError(Question(text, "sheet", {name: name for name in names}))
    else:
        candidates = [meta.name for meta in listed if meta.visible == SheetVisibleEnum.Visible]
    if not candidates:
        raise UserError(NOT_A_TABLE)
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in candidates)
    sheet = max(sheets, key=lambda sheet: _promise(sheet, options, expected))

    check_shape(sheet.height - 1, sheet.width)
    top = (sheet.start or (0, 0))[0] + 1
    rows = sheet.to_python()
    records = [Record(line, list(map(_spell, row))) for line, row in enumerate(rows, top)]
    checkpoint()
    layout = find_layout(records[: HEAD_ROWS + (options.skip_rows or 0)], options, expected)
    block = gather(records[layout.body - top :], layout.width)
    _restore_numbers(block, rows[layout.body - top :])

    grid = assemble("spreadsheet", layout, [block], options.replace(sheet=sheet.name))
    grid.sheets = names
    grid.preview = preview(
        [""] * (top - 1) + ["\t".join(cells) for _, cells in records[:HEAD_ROWS]]
    )
    if len(names) > 1 and sheet.name != options.sheet:
        grid.notes.insert(0, f"Read the sheet {sheet.name}, one of {len(names)}.")
    return grid


def _promise(
    sheet: CalamineSheet, options: ReadOptions, expected: Expected | None
) -> tuple[float, ...]:
    """How likely a sheet is to be the table: by the model's names if known, then by its cells."""
    head = [list(map(_spell, row)) for row in islice(sheet.iter_rows(), 50)] if sheet.height else []
    filled = [sum(map(bool, cells)) for cells in head if any(cells)]
    size = sheet.height * (sum(filled) / len(filled) - 0.99) if filled else 0
    named = max(map(expected.found_in, head), default=0) if expected else 0
    return named, sheet.name == options.sheet, size


def _spell(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


def _restore_numbers(block: Block, rows: list[list[Any]]) -> None:
    """Columns that the sheet itself holds as numbers need no guess at a decimal mark."""
    for position, column in enumerate(block.columns):
        values = (row[position] for row in rows)
        if all(v == "" or (type(v) in (int, float) and abs(v) < EXACT) for v in values):
            block.columns[position] = pc.if_else(pc.equal(column, ""), None, column).cast(
                pa.float64()
            )


def _check_area(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could exhaust memory."""
    for entry in archive.infolist():
        with archive.open(entry) as part:
            columns, rows, tail = set(), set(), b""
            for block in blocks(part):  # Reading to the end also proves the stated size.
                if found := _FILLED_CELL.findall(tail + block):
                    columns |= {letters for letters, _ in found}
                    rows |= {max(int(row) for _, row in found)}
                tail = block[-200:]
        letters = max(columns, key=lambda letters: (len(letters), letters), default=b"")
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        if width * max(rows, default=0) > min(_MOST_AREA, 2 * limits().cells):
            raise UserError(
                f"A sheet reaches to column {letters.decode()} and row {max(rows):,}, which is "
                "over the limit on cells. Delete stray cells, or save the table alone as CSV."
            )
