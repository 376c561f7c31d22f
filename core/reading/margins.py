"""Trimming what surrounds a table's rows and columns: empty margins, totals and remarks."""

import re

import numpy as np
import pyarrow.compute as pc

from .cells import as_text, is_text, shorten
from .grid import Grid
from .header import is_value
from .markers import MARKERS

_TOTAL = re.compile(r"(?:grand )?(?:totals?|totale|sum|summe|gesamt|合计|总计):?", re.IGNORECASE)
_FOOTER_ROWS = 10


def trim_columns(grid: Grid) -> None:
    """Drop columns at either edge with no name and no value, as a trailing separator makes."""

    def is_void(position: int) -> bool:
        return not (grid.header and grid.header[position]) and grid.is_blank(position)

    start, stop = 0, len(grid.columns)
    while stop > 1 and is_void(stop - 1):
        stop -= 1
    while start < stop - 1 and is_void(start):
        start += 1
    grid.keep_columns(start, stop)


def trim_rows(grid: Grid) -> None:
    """Drop empty rows, and the totals and remarks at the foot."""
    grid.drop_rows(grid.rows_equal_to([""] * len(grid.columns)), "empty rows")
    stop, start = len(grid), ""
    while stop > max(2, len(grid) - _FOOTER_ROWS) and (text := _footer(grid, stop - 1)):
        stop, start = stop - 1, text
    grid.drop_rows(np.arange(len(grid)) >= stop, f"below the table, from {shorten(start)}")


def _footer(grid: Grid, row: int) -> str | None:
    """The words that show a row to be a total or a remark. They are found in no other row."""
    cells = [as_text(column[row : row + 1])[0].as_py().strip() for column in grid.columns[:60]]
    filled = [position for position, cell in enumerate(cells) if cell]
    if not filled or len(cells) == 1:
        return None
    column, text = grid.columns[filled[0]], cells[filled[0]]
    if not is_text(column) or is_value(text) or text in MARKERS:
        return None
    is_total = _TOTAL.fullmatch(text) and all(is_value(cells[n]) for n in filled[1:])
    is_unique = (is_total or filled == [0]) and pc.sum(pc.equal(column, column[row])).as_py() == 1
    return text if is_unique else None
