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
from .cells import as_mask, is_text
from .unpacking import BLOCK

_PLACEHOLDER = "\x1f"
"""Replaces a separator that is not ASCII, which Arrow does not accept."""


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
    row_step: int = 1
    """Keep only one row in this many, so that a sample never needs the whole file's memory."""
    floats: frozenset[int] = frozenset()
    """Columns in which every cell but the `markers` must be a number, or Arrow raises."""
    markers: tuple[str, ...] = ()

    @property
    def _ascii_separator(self) -> str:
        return self.separator if self.separator.isascii() else _PLACEHOLDER

    def read(self, text: Iterator[str]) -> ParsedRows:
        """Parse blocks of whole lines into columns, keeping the line number of each row."""
        ragged: list[csv.InvalidRow] = []
        line_counts: list[Ints] = [np.empty(0, np.int64)]
        batches, kept, n_rows = [], list(line_counts), 0
        blocks = (block.replace(self.separator, self._ascii_separator) for block in text)
        try:
            for batch in self._parse(blocks, ragged):
                checkpoint(min(1.0, n_rows / self.file.count))
                line_counts.append(self._lines_per_row(batch))
                batches.append(batch if self.row_step == 1 else batch[:: self.row_step])
                kept.append(n_rows + np.arange(0, len(batch), self.row_step))
                n_rows += len(batch)
        except pa.ArrowInvalid as error:
            if "straddl" not in str(error):  # Arrow's word for a row that is longer than a block.
                raise
            *_, end = self._start_lines(np.concatenate(line_counts), ragged)
            raise _unclosed_quote(end) from error
        lines, ragged_lines, end = self._start_lines(np.concatenate(line_counts), ragged)
        last = max([*lines[-1:], *ragged_lines[-1:]], default=0)
        if end > max(self.file.count + 1, self.first_line):  # A cell holds the last line's end.
            raise _unclosed_quote(last)

        repaired, repaired_lines, short, long = self._repair_ragged(ragged, ragged_lines.tolist())
        repaired_batches = list(self._parse(iter(repaired), []))
        if sum(map(len, repaired_batches)) != len(repaired):
            raise _unclosed_quote(last)
        table = pa.Table.from_batches(batches + repaired_batches, self._schema())
        lines = np.concatenate([lines[np.concatenate(kept)], np.array(repaired_lines, np.int64)])
        order = np.argsort(lines, kind="stable")
        if not self.keep_blank:
            order = order[~np.isin(lines[order], self.file.blank)]
        del batches, repaired_batches
        columns, lines = table.columns, lines[order]
        del table
        if repaired or len(order) < len(columns[0]):
            for position, column in enumerate(columns):  # One at a time, to spare memory.
                columns[position] = _as_large_text(column).take(order)
        if self._ascii_separator != self.separator:
            columns = [
                pc.replace_substring(c, _PLACEHOLDER, self.separator) if is_text(c) else c
                for c in columns
            ]
        one_line_each = end - self.first_line == n_rows + len(ragged)
        joined = [] if one_line_each else self._find_joined_lines(columns, lines)
        return ParsedRows(columns, lines, short, long, joined)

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
        with _TextBlocksFile(start, text) as file:
            yield from csv.open_csv(
                file,
                csv.ReadOptions(use_threads=False, block_size=size, column_names=schema.names),
                csv.ParseOptions(
                    delimiter=self._ascii_separator,
                    newlines_in_values=self.file.quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                csv.ConvertOptions(column_types=schema, null_values=self.markers, check_utf8=False),
            )

    def _lines_per_row(self, batch: pa.RecordBatch) -> Ints:
        """How many lines each row takes."""
        line_counts = np.ones(len(batch), np.int64)
        for column in filter(is_text, batch.columns if self.file.quoted else ()):
            line_counts += pc.count_substring(column, "\n").to_numpy()
        return line_counts

    def _start_lines(
        self, line_counts: Ints, ragged: list[csv.InvalidRow]
    ) -> tuple[Ints, Ints, int]:
        """The first line of each even row and of each ragged one, and the line after them all."""
        all_counts = np.empty(len(line_counts) + len(ragged), np.int64)
        is_ragged = np.zeros(len(all_counts), bool)
        is_ragged[[row.number - 1 for row in ragged]] = True
        all_counts[is_ragged] = [row.text.count("\n") + 1 for row in ragged]
        all_counts[~is_ragged] = line_counts
        starts = self.first_line + np.cumsum(all_counts) - all_counts
        return starts[~is_ragged], starts[is_ragged], self.first_line + int(all_counts.sum())

    def _repair_ragged(
        self, ragged: list[csv.InvalidRow], lines: list[int]
    ) -> tuple[list[str], list[int], list[int], list[int]]:
        """The rows that can be made to fit, their lines, and the lines that were short or long."""
        separator, repaired, repaired_lines, short, long = self._ascii_separator, [], [], [], []
        for row, line in zip(ragged, lines, strict=True):
            text = row.text.rstrip(f"{separator} \t")
            cells = row.actual_columns - row.text.count(separator, len(text))
            excess = cells - self.width
            if excess > 0 and text.endswith(f'{separator}""' * excess):
                text, cells = text[: -3 * excess], self.width
            if cells > self.width:
                long.append(line)
            elif text:
                repaired.append(text + separator * (self.width - cells) + "\n")
                repaired_lines.append(line)
                if row.actual_columns < self.width:
                    short.append(line)
        return repaired[:: self.row_step], repaired_lines[:: self.row_step], short, long

    def _find_joined_lines(self, columns: list[pa.ChunkedArray], lines: Ints) -> list[int]:
        """The lines where a quoted cell may have swallowed rows. Raises where it clearly has."""
        joined = set()
        for column in filter(is_text, columns if self.width > 1 else ()):
            n_separators = pc.count_substring(column, self.separator)
            is_wide = pc.greater_equal(n_separators, self.width - 1)
            is_multiline = pc.match_substring(column, "\n")
            for row in np.flatnonzero(as_mask(pc.and_(is_wide, is_multiline))):
                inner = [part for part in column[row].as_py().split("\n")[1:] if part]
                rows = sum(part.count(self.separator) == self.width - 1 for part in inner)
                if rows >= max(2, len(inner) - 1):
                    raise _unclosed_quote(lines[row])
                joined.add(int(lines[row]))
        return sorted(joined)


def _as_large_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Taking rows makes one array, which as ordinary text holds no more than 2 GB."""
    return column.cast(pa.large_string()) if is_text(column) and column.nbytes > 2e9 else column


def _unclosed_quote(line: int) -> UserError:
    return UserError(
        f"A quote on line {line} is not closed, and swallows the rows after it. Close or remove it."
    )


class _TextBlocksFile(io.RawIOBase):
    """Blocks of text as a file. Arrow reads ahead on its own thread, which closing stops."""

    def __init__(self, start: str, rest: Iterator[str]) -> None:
        self.buffer, self.rest, self.lock = bytearray(start.encode()), rest, Lock()

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        with self.lock:
            while len(self.buffer) < size and (block := next(self.rest, "")):
                self.buffer += block.encode()
            data = bytes(memoryview(self.buffer)[:size])
            del self.buffer[:size]
            return data

    def close(self) -> None:
        with self.lock:
            self.buffer, self.rest = bytearray(), iter(())
