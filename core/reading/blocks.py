"""Parsing the rows of delimited text a block at a time, so that the file is never in memory.

Arrow parses each block. One that it refuses, say for a ragged row, is split in Python, which is
slower but knows each row's line.
"""

import io
import re
from collections.abc import Generator
from dataclasses import dataclass
from threading import Lock
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..errors import UserError
from ..runtime.threads import available_threads, checkpoint, parallel_map
from ..types import Ints
from . import numbers, records
from .cells import as_text, is_text
from .grid import Block, gather

PIECE_BYTES = 1 << 22


class _Piece(NamedTuple):
    """Whole rows, in UTF-8."""

    data: bytes
    line: int
    n_lines: int


@dataclass(frozen=True)
class BlockParser:
    separator: str
    width: int
    floats: frozenset[int]
    wholes: frozenset[int]
    """The columns to parse straight into floats or integers, for as long as their cells allow."""
    markers: tuple[str, ...]
    keep_blank: bool
    every: int
    """Keep only one row in this many, so that a sample never needs the whole file's memory."""

    def read(self, body: IO[Any], line: int, n_lines: int) -> list[Block]:
        """The rest of a stream of text or of UTF-8, which has reached the given line."""
        # Each block costs a little for each column, so wide tables get larger ones.
        pieces = _pieces(body, line, PIECE_BYTES * max(1, self.width // 500))
        parsed: dict[int, Block] = {}
        turn = Lock()

        def work(_: int) -> None:
            try:
                while True:
                    with turn:
                        if not (piece := next(pieces, None)):
                            return
                    checkpoint(min(1.0, piece.line / (n_lines + 1)))
                    parsed[piece.line] = self._parse(piece).thinned(self.every)
            finally:
                with turn:  # If this thread failed, the others need not go on.
                    pieces.close()

        parallel_map(work, range(available_threads() if n_lines * self.width > 100_000 else 1))
        blocks = [parsed[line] for line in sorted(parsed)] or [gather([], self.width)]
        for position in self.floats | self.wholes:
            if any(_needs_text(block.columns[position]) for block in blocks):
                for block in blocks:
                    block.columns[position] = as_text(block.columns[position])
        return blocks

    def _parse(self, piece: _Piece) -> Block:
        quoted = b'"' in piece.data
        simple = self.separator != " " and self.separator.isascii() and self.width > 1
        block = None
        # Arrow takes a quote after a space literally.
        spaced = quoted and b" " in piece.data and f'{self.separator} "'.encode() in piece.data
        if simple and not spaced:
            floats = dict.fromkeys(self.floats, pa.float64())
            if self.wholes and not _has_leading_zero(piece.data, self.separator):
                block = self._by_arrow(piece, floats | dict.fromkeys(self.wholes, pa.int64()))
            block = block or self._by_arrow(piece, floats) or self._by_arrow(piece, {})
        if block is None:
            lines = io.StringIO(piece.data.decode(), newline=None)
            split = records.split(lines, self.separator, piece.line)
            block = gather(split, self.width, self.keep_blank)

        for position, column in enumerate(block.columns):
            if quoted and len(column) != piece.n_lines and is_text(column):
                self._check_quotes(column, block)
            if position in self.floats and is_text(column):
                gaps = pc.is_in(column, pa.array(self.markers))
                values = numbers.parse_plain(pc.if_else(gaps, None, column), ".")
                if values is not None:
                    block.columns[position] = pa.array(values, from_pandas=True)
        return block

    def _by_arrow(self, piece: _Piece, parsed: dict[int, pa.DataType]) -> Block | None:
        types = {str(n): parsed.get(n, pa.string()) for n in range(self.width)}
        quoted = b'"' in piece.data
        try:
            table = csv.read_csv(
                pa.BufferReader(piece.data),
                csv.ReadOptions(
                    use_threads=False, block_size=len(piece.data) + 1, column_names=list(types)
                ),
                csv.ParseOptions(delimiter=self.separator, newlines_in_values=quoted),
                csv.ConvertOptions(column_types=types, null_values=self.markers),
            )
        except pa.ArrowInvalid:
            return None
        lines = np.arange(len(table)) if len(table) == piece.n_lines else _row_lines(piece.data)
        if len(batches := table.combine_chunks().to_batches()) != 1 or len(lines) != len(table):
            return None
        return Block(batches[0].columns, piece.line + lines)

    def _check_quotes(self, column: pa.Array, block: Block) -> None:
        """Refuse a cell whose further lines are rows of the table."""
        for row in np.flatnonzero(pc.match_substring(column, "\n")):
            cell = column[row].as_py()
            inner = [part for part in cell.splitlines()[1:] if part]
            rows = sum(part.count(self.separator) == self.width - 1 for part in inner)
            unended = cell.endswith("\n") and row == len(column) - 1
            if rows >= max(1 if unended else 2, len(inner) - 1) and self.width > 1:
                raise UserError(
                    f"A quote on line {block.lines[row]} is not closed, and swallows the rows "
                    "after it. Close or remove it."
                )
            if cell.count(self.separator) >= self.width - 1 and self.width > 1:
                block.joined.append(int(block.lines[row]))


def _pieces(body: IO[Any], line: int, size: int) -> Generator[_Piece, None, None]:
    def encoded(text: str | bytes) -> bytes:
        return text.encode() if isinstance(text, str) else text

    while data := encoded(_whole_lines(body, size)):
        more: list[bytes] = []
        in_quotes = b'"' in data and _count(data, '"') % 2
        # An odd quote may be an inch mark instead, so do not wait for its twin for ever.
        while in_quotes and len(more) < 1000 and (extra := encoded(body.readline())):
            more.append(extra)
            in_quotes ^= extra.count(b'"') % 2
        data = b"".join([data, *more])
        n_lines = _count(data, "\n") + (not data.endswith(b"\n"))
        yield _Piece(data, line, n_lines)
        line += n_lines


def _whole_lines(body: IO[Any], size: int) -> Any:
    if not isinstance(body, io.BufferedReader | io.BytesIO):
        return body.read(size) + body.readline()
    # Where seeking is free, looking ahead for the line's end spares a copy.
    start = body.tell()
    body.seek(start + size)
    size += len(body.readline())
    body.seek(start)
    return body.read(size)


def _count(data: bytes, sign: str) -> int:
    """Several times as fast as `bytes.count`, and it lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(sign)))


def _needs_text(cells: pa.Array) -> bool:
    """Whether a block's cells are text, or integers too long for a float."""
    if not pa.types.is_integer(cells.type):
        return is_text(cells)
    return any(abs(end or 0) >= numbers.EXACT for end in pc.min_max(cells).as_py().values())


def _has_leading_zero(data: bytes, separator: str) -> bool:
    """Whether a cell may be a code such as 007 or 0x1F, which an integer would not keep."""
    text = np.frombuffer(data, np.uint8)
    starts = (text[:-2] == ord(separator)) | (text[:-2] <= ord('"'))
    following = (text[2:] >= ord("0")) & (text[2:] != ord(separator))
    return bool(re.match(rb"0\w", data)) or bool(
        (starts & (text[1:-1] == ord("0")) & following).any()
    )


def _row_lines(data: bytes) -> Ints:
    """The lines, counted from 0, on which rows start: not blank, and not inside quotes."""
    text = np.frombuffer(data, np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(text[:-1] == ord("\n")) + 1])
    is_row = (text[starts] != ord("\n")) & (text[starts] != ord("\r"))
    if b'"' in data:
        is_row &= np.searchsorted(np.flatnonzero(text == ord('"')), starts) % 2 == 0
    return np.flatnonzero(is_row)
