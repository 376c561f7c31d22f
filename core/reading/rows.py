"""Streaming the rows of delimited text through Arrow, so that the file is never in memory whole.

While each line is one whole row, the cores share the blocks. From the first block where that fails,
one parser takes the rest. Arrow hands back the rows of another width, which are padded or trimmed
to fit, and parsed again. Every row keeps the number of its line, for the notes that name it.
"""

import codecs
import io
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..errors import UserError
from ..runtime.spill import keep, keep_array
from ..runtime.threads import checkpoint, parallel_stream
from ..types import Ints
from .cells import as_mask, is_text, take_rows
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
    text: pa.DataType = pa.string()  # noqa: RUF009
    """The type of the other columns."""

    @property
    def _ascii_separator(self) -> str:
        return self.separator if self.separator.isascii() else _PLACEHOLDER

    def read(self, text: Iterator[str]) -> ParsedRows:
        """Parse blocks of whole lines into columns, keeping the line number of each row."""
        ragged: list[csv.InvalidRow] = []
        line_counts: list[Ints] = [np.empty(0, np.int32)]
        batches, kept, n_rows = [], list(line_counts), 0
        blocks = (block.replace(self.separator, self._ascii_separator) for block in text)
        try:
            for batch, counts in self._batches(blocks, ragged):
                checkpoint(min(1.0, n_rows / self.file.count))
                line_counts.append(counts)
                batches.append(batch if self.row_step == 1 else batch[:: self.row_step])
                if self.row_step > 1:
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
        columns = table.columns
        del table, batches, repaired_batches
        if self.row_step > 1:
            lines = lines[np.concatenate(kept)]
        if repaired or (not self.keep_blank and np.isin(lines, self.file.blank).any()):
            lines = np.concatenate([lines, np.array(repaired_lines, np.int64)])
            order = np.argsort(lines, kind="stable")
            if not self.keep_blank:
                order = order[~np.isin(lines[order], self.file.blank)]
            lines = lines[order]
            for position, column in enumerate(columns):  # One at a time, to spare memory.
                columns[position] = take_rows(column, order)
        if self._ascii_separator != self.separator:
            columns = [
                keep(pc.replace_substring(c, _PLACEHOLDER, self.separator)) if is_text(c) else c
                for c in columns
            ]
        one_line_each = end - self.first_line == n_rows + len(ragged)
        joined = [] if one_line_each else self._find_joined_lines(columns, lines)
        return ParsedRows(columns, keep_array(lines), short, long, joined)

    def _schema(self) -> pa.Schema:
        types = (pa.float64() if n in self.floats else self.text for n in range(self.width))
        return pa.schema({str(n): kind for n, kind in enumerate(types)})

    @property
    def _blocks_a_batch(self) -> int:
        """Each batch costs a little for each column, so wide tables get larger ones."""
        return 2 * max(1, self.width // 1000)

    def _batches(
        self, text: Iterator[str], ragged: list[csv.InvalidRow]
    ) -> Iterator[tuple[pa.RecordBatch, Ints]]:
        """The rows of the right width, with how many lines each takes."""
        unparsed: list[list[str]] = []

        def groups() -> Iterator[list[str]]:
            while group := list(islice(text, self._blocks_a_batch)):
                unparsed.append(group)
                yield group

        n_rows = 0
        with closing(parallel_stream(self._parse_whole_rows, groups())) as batches:
            for batch in batches:
                if batch is None:
                    break
                del unparsed[0]
                n_rows += len(batch)
                yield batch, np.broadcast_to(np.int32(1), len(batch))
        # Arrow drops a byte-order mark where it starts, which must not be a cell's own.
        mark = ["\ufeff"] if n_rows and unparsed else []
        for batch in self._parse(chain(mark, *unparsed, text), ragged, n_rows):
            yield keep(batch), self._lines_per_row(batch)

    def _parse_whole_rows(self, blocks: list[str]) -> pa.RecordBatch | None:
        """None unless each line is a row of the right width."""
        # A quote that is left open swallows the added line.
        data, schema = "".join([*blocks, "\n"]).encode(), self._schema()
        if data.startswith(codecs.BOM_UTF8):
            return None
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(use_threads=False, block_size=len(data), column_names=schema.names),
                csv.ParseOptions(delimiter=self._ascii_separator, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=schema, null_values=self.markers, check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")):
            return None
        return keep(table.combine_chunks().to_batches()[0][:-1])

    def _parse(
        self, text: Iterator[str], ragged: list[csv.InvalidRow], rows_above: int = 0
    ) -> Iterator[pa.RecordBatch]:
        def set_aside(row: csv.InvalidRow) -> str:
            ragged.append(row._replace(number=rows_above + row.number))
            return "skip"

        if not (start := next(text, "")):
            return
        schema, size = self._schema(), BLOCK * self._blocks_a_batch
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
        line_counts = np.ones(len(batch), np.int32)
        for column in filter(is_text, batch.columns if self.file.quoted else ()):
            line_counts += pc.count_substring(column, "\n").to_numpy()
        return line_counts

    def _start_lines(
        self, line_counts: Ints, ragged: list[csv.InvalidRow]
    ) -> tuple[Ints, Ints, int]:
        """The first line of each even row and of each ragged one, and the line after them all."""
        all_counts = np.empty(len(line_counts) + len(ragged), np.int32)
        is_ragged = np.zeros(len(all_counts), bool)
        is_ragged[[row.number - 1 for row in ragged]] = True
        all_counts[is_ragged] = [row.text.count("\n") + 1 for row in ragged]
        all_counts[~is_ragged] = line_counts
        starts = np.cumsum(all_counts, dtype=np.int32)
        starts += self.first_line - all_counts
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
