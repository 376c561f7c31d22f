"""Reading a sheet of an xlsx, xls or ods workbook. Its cells keep their types."""

import io
from typing import IO, Any

import numpy as np

from ..data.arrow_columns import from_cells
from ..data.read_options import AmbiguousFileError, Question, ReadOptions
from ..errors import UserError
from ..runtime.threads import checkpoint
from ..wording import count
from .grid import Grid, assemble, preview, spell
from .header import Record
from .layout import HEAD_ROWS, ModelHints, find_layout
from .parsers import Parsed
from .typed_formats import parse
from .unpacking import NOT_A_TABLE, blocks, check_shape, check_unpacked, open_zip

Sheet = dict[str, Any]


def read_workbook(stream: IO[bytes], options: ReadOptions, hints: ModelHints | None) -> Grid:
    """Return the cells of the chosen sheet, or else of the one that looks most like the table."""
    book = _parse_workbook(stream, options, hints)
    sheet, names = _choose_sheet(book["sheets"], options, hints)
    name, rows, top = sheet["name"], sheet["rows"], sheet["corner"][0] + 1
    if not any(spell(cell).strip() for row in rows for cell in row):
        if len(names) == 1:
            raise UserError(f"The workbook's only sheet, {name}, is empty. Load another file.")
        text = f"The sheet {name} is empty. Which one holds the table?"
        raise AmbiguousFileError(Question(text, "sheet", {n: n for n in names if n != name}))
    check_shape(sheet["height"] - 1, len(rows[0]))

    first = rows[: HEAD_ROWS + (options.skip_rows or 0)]
    head = [Record(line, list(map(spell, row))) for line, row in enumerate(first, top)]
    layout = find_layout(head, options, hints)
    fills = options.fill_merged is not False and not (options.as_version_2 and "is_ods" in sheet)
    filled = _fill_merged(sheet, layout.body - top) if fills else []
    body = rows[layout.body - top :]
    columns = []
    for position in range(layout.width):
        checkpoint()
        columns.append(from_cells([None if (c := row[position]) == "" else c for row in body]))

    lines = layout.body + np.arange(len(body))
    grid = assemble("spreadsheet", layout, columns, lines, options.replace(sheet=name))
    from_1904 = book["from_1904"] and not options.as_version_2
    grid.sheets, grid.day_zero = names, "1904-01-01" if from_1904 else "1899-12-30"
    grid.preview = preview([""] * (top - 1) + ["\t".join(cells) for _, cells in head])
    if filled:
        grid.assumed = grid.assumed.replace(fill_merged=True)
        grid.notes.append(
            f"Merged cells give their value to each row that they cover: "
            f"{count(len(filled), 'cell')}, from {grid.describe_lines([top + min(filled)])}."
        )
    if len(names) > 1 and name != options.sheet:
        grid.notes.insert(0, f"Read the sheet {name}, one of {len(names)}.")
    return grid


def _parse_workbook(stream: IO[bytes], options: ReadOptions, hints: ModelHints | None) -> Parsed:
    file = io.BytesIO(b"".join(blocks(stream)))
    if file.getvalue().startswith(b"PK"):
        open_zip(file)
    book = parse("spreadsheet", file, options.sheet)
    if hints and options.sheet not in (None, *(sheet["name"] for sheet in book["sheets"])):
        return parse("spreadsheet", file, None)  # The name was that of the training file's sheet.
    return book


def _choose_sheet(
    sheets: list[Sheet], options: ReadOptions, hints: ModelHints | None
) -> tuple[Sheet, tuple[str, ...]]:
    names = tuple(sheet["name"] for sheet in sheets)
    if candidates := [sheet for sheet in sheets if "rows" in sheet]:
        return max(candidates, key=lambda sheet: _table_score(sheet, hints)), names
    if not names:
        raise UserError(NOT_A_TABLE)
    problem = f"no sheet named {options.sheet}" if options.sheet else "only hidden sheets"
    text = f"The workbook has {problem}. Which one holds the table?"
    raise AmbiguousFileError(Question(text, "sheet", {name: name for name in names}))


def _table_score(sheet: Sheet, hints: ModelHints | None) -> tuple[float, ...]:
    """How likely a sheet is to be the table: by the model's names if known, then by its cells."""
    head = [list(map(spell, row)) for row in sheet["rows"][:50]]
    filled = [sum(map(bool, cells)) for cells in head if any(cells)]
    # A single column, however long, is more likely prose than a table.
    size = sheet["height"] * (sum(filled) / len(filled) - 0.99) if filled else 0
    named = max(map(hints.count_names, head), default=0) if hints else 0
    return named, size


def _fill_merged(sheet: Sheet, body: int) -> list[int]:
    """Copy each merged cell of the body down its rows. Gives the row of each cell that was filled.

    A cell that is merged sideways is a caption or a remark, so it stays in its first column.
    """
    rows, (top, left) = sheet["rows"], sheet["corner"]
    filled, size = [], 0
    for (first, column), (last, _) in sheet["merged"]:
        first, last, column = first - top, last - top, column - left
        if not (body <= first < len(rows) and 0 <= column < len(rows[0])):
            continue
        if (value := rows[first][column]) is None:
            continue
        for row in range(first + 1, min(last + 1, len(rows))):
            if rows[row][column] is not None:
                break
            rows[row][column] = value
            filled.append(row)
            size += len(value) if isinstance(value, str) else 0
    check_unpacked(size)
    return filled
