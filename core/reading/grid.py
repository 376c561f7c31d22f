"""A file's cells, in columns of equal length that have no kinds yet."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrow_columns import MIXED
from ..data.read_options import Format, Question, ReadOptions
from ..types import Bools, Ints
from ..wording import listing, plural
from .cells import as_text, flags, is_text, shorten
from .header import Record, is_value
from .layout import Layout

PREVIEW_LINES = 12
PREVIEW_WIDTH = 300


@dataclass
class Grid:
    format: Format
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    """Each is text, one stored type (perhaps in a dictionary), or `MIXED`. Nulls are missing."""
    assumed: ReadOptions
    lines: Ints | None = None
    """Each row's line in the file, or row on the sheet."""
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    preview: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    long: list[int] = field(default_factory=list)
    """Lines left out for having too many cells."""
    markers: tuple[str, ...] = ()
    """What the nulls stand for in columns of text that were parsed straight into numbers."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def where(self, rows: Ints) -> str:
        """Such as `line 7`, or `lines 7, 9 and 12`."""
        return self.name_lines(rows + 1 if self.lines is None else self.lines[rows])

    def name_lines(self, lines: Ints | list[int]) -> str:
        unit = "line" if self.format == "text" else "row"
        shown = [str(line) for line in lines[:5]] + [f"{len(lines) - 5:,} more"] * (len(lines) > 5)
        return f"{plural(unit, len(lines))} {listing(shown, 6)}"

    def rows_equal_to(self, cells: list[str]) -> Bools:
        equal = np.ones(len(self), bool)
        # Columns without text first: they rule rows out at no cost.
        pairs = sorted(zip(self.columns, cells, strict=True), key=lambda pair: has_text(pair[0]))
        for column, cell in pairs:
            if not has_text(column) and not is_value(cell):
                equal &= flags(column.is_null()) & (not cell)
            else:
                left = as_text(column if equal.all() else column.filter(equal))
                equal[equal] = flags(pc.equal(pc.utf8_trim_whitespace(left), cell))
            if not equal.any():
                break
        return equal

    def is_blank(self, position: int) -> bool:
        cells = self.columns[position]
        if not is_text(cells):
            return bool(cells.null_count == len(cells))
        return not any(
            pc.any(pc.not_equal(pc.utf8_trim_whitespace(part), "")).as_py()
            for part in (cells[:100], cells)
        )

    def keep_columns(self, start: int, stop: int) -> None:
        self.columns = self.columns[start:stop]
        self.header = self.header and self.header[start:stop]

    def drop_rows(self, unwanted: Bools, what: str) -> None:
        if unwanted.any():
            self.notes.append(f"Skipped {what}: {self.where(np.flatnonzero(unwanted))}.")
            for position, column in enumerate(self.columns):
                self.columns[position] = column.filter(~unwanted)
            lines = np.arange(1, len(unwanted) + 1) if self.lines is None else self.lines
            self.lines = lines[~unwanted]


def has_text(column: pa.ChunkedArray) -> bool:
    return is_text(column) or column.type == MIXED


def spell(cell: Any) -> str:
    """One stored cell as it would be typed, for a name or a first look."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e21:
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return "" if cell is None else str(cell)


def assemble(
    format: Format, layout: Layout, columns: list[pa.ChunkedArray], lines: Ints, given: ReadOptions
) -> Grid:
    """The body of a text file or a sheet as a grid, with notes on what stood above it."""
    header, questions = layout.header, [layout.question] if layout.question else []
    assumed = given.replace(
        header=header is not None,
        skip_rows=layout.skip_rows,
        header_rows=None if header is None else 1 + len(layout.further),
    )
    grid = Grid(format, header, columns, assumed, lines, questions=questions)

    def describe(rows: list[Record]) -> str:
        where = grid.name_lines([line for line, _ in rows])
        return f"{where}, starting {shorten(' '.join(rows[0].cells))}"

    if layout.skipped:
        grid.notes.append(f"Skipped above the table: {describe(layout.skipped)}.")
    if layout.further:
        grid.notes.append(f"Read as part of the header, not as data: {describe(layout.further)}.")
    if layout.width > 1:
        for cells in layout.heading:
            padded = (cells + [""] * layout.width)[: layout.width]
            grid.drop_rows(grid.rows_equal_to(padded), "repeats of the header")
    return grid


def preview(lines: Iterable[str]) -> tuple[str, ...]:
    shown = [line.rstrip("\n") for line, _ in zip(lines, range(PREVIEW_LINES), strict=False)]
    return tuple(line[:PREVIEW_WIDTH] + "…" * (len(line) > PREVIEW_WIDTH) for line in shown)
