"""Streaming the rows of delimited text through Arrow, so that the file is never in memory whole.

Arrow wants rows of one width, and hands back the others. Those are padded or trimmed to fit, and
go through Arrow again. Every row keeps the number of its line, for the notes that name it.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..errors import UserError
from ..runtime.threads import checkpoint
from ..types import Ints
from .cells import flags, is_text
from .unpacking import BLOCK

_STAND_IN = "\x1f"
"""For a separator beyond ASCII, which Arrow does not take."""


@dataclass(frozen=True)
class Lines:
    """What a first pass over a file finds."""

    count: int
    blank: Ints
    quoted: bool


@dataclass(frozen=True)
class ParsedRows:
    columns: list[pa.ChunkedArray]
    lines: Ints
    """Where each row starts."""
    short: list[int]
    """The lines with too few cells, which were padded."""
    long: list[int]
    """The lines with too many cells, which are left out."""
    joined: list[int]
    """The lines with a quoted cell that takes in enough of the next lines to make a row."""


@dataclass(frozen=True)
class RowParser:
    file: Lines
    first_line: int
    separator: str
    width: int
    keep_blank: bool = False
    every: int = 1
    """Keep only one row in this many, so that a sample never needs the whole file's memory."""
    floats: frozenset[int] = frozenset()
    """Columns in which every cell but the `markers` must be a number, or Arrow raises."""
    markers: tuple[str, ...] = ()

    @property
    def _sign(self) -> str:
        return self.separator if self.separator.isascii() else _STAND_IN

    def read(self, text: Iterator[str]) -> ParsedRows:
        """The rows in some blocks of whole lines."""
        ragged: list[csv.InvalidRow] = []
        heights: list[Ints] = [np.empty(0, np.int64)]
        batches, kept, seen = [], list(heights), 0
        try:
            for batch in self._parse((b.replace(self.separator, self._sign) for b in text), ragged):
                checkpoint(min(1.0, seen / self.file.count))
                heights.append(self._heights(batch))
                batches.append(batch if self.every == 1 else batch[:: self.every])
                kept.append(seen + np.arange(0, len(batch), self.every))
                seen += len(batch)
        except pa.ArrowInvalid as error:
            if "straddl" not in str(error):  # Arrow's word for a row that is longer than a block.
                raise
            raise _unclosed(self._starts(np.concatenate(heights), ragged)[2]) from error
        lines, ragged_lines, end = self._starts(np.concatenate(heights), ragged)
        last = max([*lines[-1:], *ragged_lines[-1:]], default=0)
        if end > max(self.file.count + 1, self.first_line):  # A cell holds the last line's end.
            raise _unclosed(last)

        fitted, fitted_lines, short, long = self._fit(ragged, ragged_lines.tolist())
        mended = list(self._parse(iter(fitted), []))
        if sum(map(len, mended)) != len(fitted):
            raise _unclosed(last)
        table = pa.Table.from_batches(batches + mended, self._schema())
        lines = np.concatenate([lines[np.concatenate(kept)], np.array(fitted_lines, np.int64)])
        order = np.argsort(lines, kind="stable")
        if not self.keep_blank:
            order = order[~np.isin(lines[order], self.file.blank)]
        del batches, mended
        columns, lines = table.columns, lines[order]
        del table
        if fitted or len(order) < len(columns[0]):
            for position, column in enumerate(columns):  # One at a time, to spare memory.
                columns[position] = _wide(column).take(order)
        if self._sign != self.separator:
            columns = [
                pc.replace_substring(c, _STAND_IN, self.separator) if is_text(c) else c
                for c in columns
            ]
        one_line_each = end - self.first_line == seen + len(ragged)
        return ParsedRows(
            columns, lines, short, long, [] if one_line_each else self._joined(columns, lines)
        )

    def _schema(self) -> pa.Schema:
        types = (pa.float64() if n in self.floats else pa.string() for n in range(self.width))
        return pa.schema({str(n): kind for n, kind in enumerate(types)})

    def _parse(self, text: Iterator[str], ragged: list[csv.InvalidRow]) -> Iterator[pa.RecordBatch]:
        def set_aside(row: csv.InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        if not (start := next(text, "")):
            return
        schema = self._schema()
        # Each block costs a little for each column, so wide tables get larger ones.
        size = 2 * BLOCK * max(1, self.width // 1000)
        with _Utf8(start, text) as file:
            yield from csv.open_csv(
                file,
                csv.ReadOptions(use_threads=False, block_size=size, column_names=schema.names),
                csv.ParseOptions(
                    delimiter=self._sign,
                    newlines_in_values=self.file.quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                csv.ConvertOptions(column_types=schema, null_values=self.markers, check_utf8=False),
            )

    def _heights(self, batch: pa.RecordBatch) -> Ints:
        """How many lines each row takes."""
        heights = np.ones(len(batch), np.int64)
        for column in filter(is_text, batch.columns if self.file.quoted else ()):
            heights += pc.count_substring(column, "\n").to_numpy()
        return heights

    def _starts(self, heights: Ints, ragged: list[csv.InvalidRow]) -> tuple[Ints, Ints, int]:
        """The first line of each even row and of each ragged one, and the line after them all."""
        every = np.empty(len(heights) + len(ragged), np.int64)
        is_ragged = np.zeros(len(every), bool)
        is_ragged[[row.number - 1 for row in ragged]] = True
        every[is_ragged] = [row.text.count("\n") + 1 for row in ragged]
        every[~is_ragged] = heights
        starts = self.first_line + np.cumsum(every) - every
        return starts[~is_ragged], starts[is_ragged], self.first_line + int(every.sum())

    def _fit(
        self, ragged: list[csv.InvalidRow], lines: list[int]
    ) -> tuple[list[str], list[int], list[int], list[int]]:
        """The rows that can be made to fit, their lines, and the lines that were short or long."""
        sign, fitted, fitted_lines, short, long = self._sign, [], [], [], []
        for row, line in zip(ragged, lines, strict=True):
            text = row.text.rstrip(f"{sign} \t")
            cells = row.actual_columns - row.text.count(sign, len(text))
            excess = cells - self.width
            if excess > 0 and text.endswith(f'{sign}""' * excess):
                text, cells = text[: -3 * excess], self.width
            if cells > self.width:
                long.append(line)
            elif text:
                fitted.append(text + sign * (self.width - cells) + "\n")
                fitted_lines.append(line)
                short += [line] * (row.actual_columns < self.width)
        return fitted[:: self.every], fitted_lines[:: self.every], short, long

    def _joined(self, columns: list[pa.ChunkedArray], lines: Ints) -> list[int]:
        """Refuses a cell whose further lines are plainly rows of the table."""
        joined = set()
        for column in filter(is_text, columns if self.width > 1 else ()):
            wide = pc.greater_equal(pc.count_substring(column, self.separator), self.width - 1)
            for row in np.flatnonzero(flags(pc.and_(wide, pc.match_substring(column, "\n")))):
                inner = [part for part in column[row].as_py().split("\n")[1:] if part]
                rows = sum(part.count(self.separator) == self.width - 1 for part in inner)
                if rows >= max(2, len(inner) - 1):
                    raise _unclosed(lines[row])
                joined.add(int(lines[row]))
        return sorted(joined)


def _wide(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Taking rows makes one array, which as ordinary text holds no more than 2 GB."""
    return column.cast(pa.large_string()) if is_text(column) and column.nbytes > 2e9 else column


def _unclosed(line: int) -> UserError:
    return UserError(
        f"A quote on line {line} is not closed, and swallows the rows after it. Close or remove it."
    )


class _Utf8(io.RawIOBase):
    """Blocks of text as a file. Arrow reads ahead on its own thread, which closing stops."""

    def __init__(self, start: str, rest: Iterator[str]) -> None:
        self.left, self.rest, self.turn = bytearray(start.encode()), rest, Lock()

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        with self.turn:
            while len(self.left) < size and (block := next(self.rest, "")):
                self.left += block.encode()
            data = bytes(memoryview(self.left)[:size])
            del self.left[:size]
            return data

    def close(self) -> None:
        with self.turn:
            self.left, self.rest = bytearray(), iter(())
