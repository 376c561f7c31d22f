"""A file's cells, in columns of equal length that have no kinds yet."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrow_columns import MIXED
from ..data.read_options import Format, Question, ReadOptions
from ..data.schema import DayZero
from ..runtime.spill import batches, keep_array
from ..types import Bools, Ints
from ..wording import listing, plural
from .cells import as_mask, as_text, is_text, shorten, take_rows
from .header import Record, is_value
from .layout import Layout

PREVIEW_LINES = 12
PREVIEW_WIDTH = 300


class Codes(NamedTuple):
    """The codes that a file declares for a column, each spelled as a CSV would have it."""

    labels: Mapping[str, str] = MappingProxyType({})
    """The label that took the place of each code."""
    missing: tuple[str, ...] = ()
    missing_range: tuple[float, float] | None = None


@dataclass
class Grid:
    format: Format
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    """Each is text, one stored type (perhaps in a dictionary), or `MIXED`. Nulls are missing."""
    assumed: ReadOptions
    """The options that were used, whether set or detected."""
    lines: Ints | None = None
    """Each row's line in the file, or row on the sheet."""
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    preview: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    long_lines: list[int] = field(default_factory=list)
    """Lines left out for having too many cells."""
    markers: tuple[str, ...] = ()
    """What the nulls stand for in columns of text that were parsed straight into numbers."""
    codes: dict[int, Codes] = field(default_factory=dict)
    """By the column's position."""
    weight: str | None = None
    """The name of the column that the file declares as its weight."""
    day_zero: DayZero | None = None
    """The date from which a workbook counts its day numbers."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def describe_rows(self, rows: Ints) -> str:
        """Name the rows at these positions as the file numbers them: `lines 7, 9 and 12`."""
        return self.describe_lines(rows + 1 if self.lines is None else self.lines[rows])

    def describe_lines(self, lines: Ints | list[int]) -> str:
        unit = "line" if self.format == "text" else "row"
        shown = [str(line) for line in lines[:5]]
        if len(lines) > 5:
            shown.append(f"{len(lines) - 5:,} more")
        return f"{plural(unit, len(lines))} {listing(shown, 6)}"

    def rows_equal_to(self, cells: list[str]) -> Bools:
        """Return a mask of the rows whose trimmed cells are exactly these."""
        equal = np.ones(len(self), bool)
        # Columns without text first: they rule rows out at no cost.
        pairs = sorted(zip(self.columns, cells, strict=True), key=lambda pair: has_text(pair[0]))
        for column, cell in pairs:
            if not has_text(column) and not is_value(cell):
                equal &= as_mask(column.is_null()) & (not cell)
            else:
                for at in batches(len(self)):
                    cells_at, left = column[at], equal[at]
                    text = as_text(cells_at if left.all() else cells_at.filter(left))
                    left[left] = as_mask(pc.equal(pc.utf8_trim_whitespace(text), cell))
            if not equal.any():
                break
        return equal

    def is_blank(self, position: int) -> bool:
        cells = self.columns[position]
        if not is_text(cells):
            return bool(cells.null_count == len(cells))
        return not any(
            pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells[at]), "")).as_py()
            for at in (slice(100), *batches(len(cells)))
        )

    def keep_columns(self, start: int, stop: int) -> None:
        self.columns = self.columns[start:stop]
        self.header = self.header and self.header[start:stop]

    def drop_rows(self, mask: Bools, description: str) -> None:
        """Remove the rows in `mask`, with a note that calls them by `description`."""
        if mask.any():
            self.notes.append(f"Skipped {description}: {self.describe_rows(np.flatnonzero(mask))}.")
            rows = np.flatnonzero(~mask)
            for position, column in enumerate(self.columns):
                self.columns[position] = take_rows(column, rows)
            self.lines = keep_array(rows + 1 if self.lines is None else self.lines[rows])


def has_text(column: pa.ChunkedArray) -> bool:
    return is_text(column) or column.type == MIXED


def spell(cell: Any) -> str:
    """Return one stored cell as a person would type it."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e21:
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return "" if cell is None else str(cell)


def assemble(
    format: Format,
    layout: Layout,
    columns: list[pa.ChunkedArray],
    lines: Ints,
    options: ReadOptions,
) -> Grid:
    """The body of a text file or a sheet as a grid, with notes on what stood above it."""
    header, questions = layout.header, [layout.question] if layout.question else []
    assumed = options.replace(
        header=header is not None,
        skip_rows=layout.skip_rows,
        header_rows=None if header is None else 1 + len(layout.extra_header_rows),
    )
    grid = Grid(format, header, columns, assumed, lines, questions=questions)

    def describe(rows: list[Record]) -> str:
        where = grid.describe_lines([line for line, _ in rows])
        return f"{where}, starting {shorten(' '.join(rows[0].cells))}"

    if layout.skipped:
        grid.notes.append(f"Skipped above the table: {describe(layout.skipped)}.")
    if layout.extra_header_rows:
        grid.notes.append(
            f"Read as part of the header, not as data: {describe(layout.extra_header_rows)}."
        )
    if layout.width > 1:
        for cells in layout.heading:
            padded = (cells + [""] * layout.width)[: layout.width]
            grid.drop_rows(grid.rows_equal_to(padded), "repeats of the header")
    return grid


def preview(lines: Iterable[str]) -> tuple[str, ...]:
    """Return the first few lines, cut to a width that a page can show."""
    shown = [line.rstrip("\n") for line in islice(lines, PREVIEW_LINES)]
    return tuple(
        f"{line[:PREVIEW_WIDTH]}…" if len(line) > PREVIEW_WIDTH else line for line in shown
    )
