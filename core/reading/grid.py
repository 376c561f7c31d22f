"""A file's cells, in columns of equal length that have no kinds yet."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.options import Format, Question, ReadOptions
from ..errors import UserError
from ..types import Bools, Ints
from ..wording import count, listing
from .cells import flags, is_text, shorten
from .layout import Layout
from .records import Record

PREVIEW_LINES = 12
PREVIEW_WIDTH = 300

MIXED = pa.struct(
    {
        "text": pa.string(),
        "number": pa.float64(),
        "moment": pa.timestamp("us"),
        "time": pa.time64("us"),
        "duration": pa.duration("us"),
    }
)
"""A column whose stored cells are of several types. At most one field is valid in each row."""


@dataclass
class Block:
    """Some consecutive rows."""

    columns: list[pa.Array]
    lines: Ints
    short: list[int] = field(default_factory=list)
    """Lines with too few cells, which were padded."""
    long: list[int] = field(default_factory=list)
    """Lines with too many cells, which are not in the block."""
    joined: list[int] = field(default_factory=list)
    """Lines with a quoted cell that takes in enough of the next lines to make a row."""

    def thinned(self, every: int) -> "Block":
        if every == 1:
            return self
        columns = [column[::every] for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[::every].copy())


@dataclass
class Grid:
    format: Format
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    """Text, or numbers or moments where the file or a first look has settled that."""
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
        return f"{unit}{'s' * (len(lines) > 1)} {listing(shown, 6)}"

    def rows_equal_to(self, cells: list[str]) -> Bools:
        equal = np.ones(len(self), bool)
        # Parsed columns first: they rule rows out at no cost.
        for column, cell in sorted(
            zip(self.columns, cells, strict=True), key=lambda p: is_text(p[0])
        ):
            if is_text(column):
                left = column if equal.all() else column.filter(equal)
                equal[equal] = flags(
                    pc.equal(pc.utf8_trim_whitespace(left), cell).fill_null(not cell)
                )
            else:
                equal &= flags(column.is_null()) & (not cell)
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


def gather(records: Iterable[Record], width: int, keep_blank: bool = False) -> Block:
    """Records of any length as columns. Blank lines are no rows."""
    flat: list[str] = []
    lines, short, long = [], [], []
    for line, cells in records:
        if len(cells) != width:
            if not any(map(str.strip, cells)) and not keep_blank:
                continue
            if any(map(str.strip, cells[width:])):
                long.append(line)
                continue
            if 0 < len(cells) < width:
                short.append(line)
            cells = cells[:width] + [""] * (width - len(cells))
        flat += cells
        lines.append(line)
    columns = [pa.array(flat[position::width], pa.string()) for position in range(width)]
    return Block(columns, np.array(lines, np.int64), short, long)


def assemble(format: Format, layout: Layout, blocks: list[Block], assumed: ReadOptions) -> Grid:
    """The blocks as one grid, with a note on each row that was not as it should be."""
    header = layout.header
    grid = Grid(
        format,
        header,
        [pa.chunked_array([block.columns[n] for block in blocks]) for n in range(layout.width)],
        assumed.replace(header=header is not None, skip_rows=layout.skip_rows),
        np.concatenate([block.lines for block in blocks]),
        questions=[layout.question] if layout.question else [],
        long=[line for block in blocks for line in block.long],
    )
    if layout.skipped:
        title = shorten(" ".join(layout.skipped[0].cells))
        where = grid.name_lines([line for line, _ in layout.skipped])
        grid.notes.append(f"Skipped above the table: {where}, starting {title}.")

    if layout.units:
        units = shorten(" ".join(layout.units.cells))
        grid.notes.append(f"Skipped as units: {grid.name_lines([layout.units.line])}, {units}.")
    if header is not None and layout.width > 1:
        grid.drop_rows(grid.rows_equal_to(header), "repeats of the header")
    if joined := sorted({line for block in blocks for line in block.joined}):
        grid.notes.append(
            f"A quoted cell runs on over the next lines from {grid.name_lines(joined)}. "
            "If those are rows of their own, remove the stray quote."
        )
    cells = count(layout.width, "cell")
    short = [line for block in blocks for line in block.short]
    # A header that ends in a separator has one name more than all its rows have cells.
    if short and (header is None or header[-1] or len(short) < len(grid)):
        grid.notes.append(
            f"Fewer than {cells} on {grid.name_lines(short)}: the last columns are missing there."
        )
    if grid.long:
        found = f"More than {cells} on {grid.name_lines(grid.long)}"
        if len(grid.long) > max(2, len(grid) / 20):
            raise UserError(
                f"{found}. Check the separator, or put quotes around cells that hold it."
            )
        grid.notes.append(
            f"{found}: left out, as the cells cannot be matched to columns. "
            "Put quotes around a cell that holds the separator."
        )
    return grid


def preview(lines: Iterable[str]) -> tuple[str, ...]:
    shown = [line.rstrip("\n") for line, _ in zip(lines, range(PREVIEW_LINES), strict=False)]
    return tuple(line[:PREVIEW_WIDTH] + "…" * (len(line) > PREVIEW_WIDTH) for line in shown)
