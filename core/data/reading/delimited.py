"""Reading delimited text, a block at a time, so that the file is never in memory whole.

Arrow parses each block. One that it refuses, say for a ragged row, is split in Python, which is
slower but knows each row's line.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from core.data.options import ReadOptions
from core.data.questions import AmbiguousFileError
from core.data.reading import encoding, numbers, records
from core.data.reading.cells import as_text, is_text
from core.data.reading.grid import Block, Grid, assemble, gather, preview
from core.data.reading.layout import HEAD_ROWS, Expected, Layout, find_layout
from core.data.reading.markers import MARKERS
from core.data.reading.names import column_names
from core.data.reading.size import check_shape
from core.data.reading.unpacking import BLOCK
from core.errors import UserError
from core.threads import available_threads, checkpoint, parallel_map
from core.types import Ints

_HEAD_CHARACTERS = 1 << 19
_NOT_DELIMITED = re.compile(r'\s*(?:[{]\s*"|\[\s*[{\[]|<[?]xml|<!doctype|<html|<table)', re.I)


def read_delimited(stream: IO[bytes], options: ReadOptions, expected: Expected | None) -> Grid:
    survey = encoding.survey(stream, options.encoding)
    if options.encoding and not expected:
        codec, doubt = encoding.codec(options.encoding), None
    else:
        codec = encoding.detect(survey.sample, options.encoding or "cp1252")
        doubt = encoding.doubt(survey.sample, codec)
    stream.seek(0)
    text = io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec)
    try:
        grid = _read(text, survey.lines, options, expected)
    except UnicodeError as error:
        undecoded = isinstance(error, UnicodeDecodeError) and error.object[error.start :]
        sample = undecoded or survey.sample
        question = encoding.which_encoding(f"The text is not all {codec}.", sample)
        raise AmbiguousFileError(question) from error
    grid.assumed = grid.assumed.replace(encoding=options.encoding or codec)
    grid.questions += [doubt] if doubt else []
    return grid


def _read(text: IO[str], n_lines: int, options: ReadOptions, expected: Expected | None) -> Grid:
    skip = 0 if expected else options.skip_rows or 0
    skipped = preview(islice(text, skip))
    text.seek(0)
    _skip(text, skip)
    head = text.readlines(_HEAD_CHARACTERS)[:HEAD_ROWS]
    head += islice(text, max(0, 10 - len(head)))
    if _NOT_DELIMITED.match("".join(head[:3])):
        raise UserError(
            "The file is JSON, XML or a web page. Save its table as CSV, and load that."
        )

    separator = options.separator
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise UserError("The separator must be one character, and no quote. Choose another.")
    if separator is None or expected:
        separator = records.guess_separator(head, separator)
    first = list(records.split(head, separator, skip + 1))
    layout = find_layout(first, options, expected)
    check_shape(n_lines - encoding.SPARE_LINES, layout.width)

    sample = [cells for line, cells in first if line >= layout.body and len(cells) == layout.width]
    # Scoring keeps the file's own text, and options may give a number another meaning.
    as_written = expected or options.decimal == "," or options.markers
    floats, markers = _fractional_columns([] if as_written else sample, layout, options)
    keep_blank = bool(expected) and layout.width == 1
    parser = _Parser(separator, layout.width, floats, markers, keep_blank)

    text.seek(0)
    _skip(text, layout.body - 1)
    pieces, blocks = _pieces(text, layout.body, max(BLOCK, 8000 * layout.width)), []
    while batch := list(islice(pieces, 2 * available_threads())):
        checkpoint(min(1.0, batch[0][0] / (n_lines + 1)))
        blocks += parallel_map(lambda piece: parser.parse(*piece), batch)
    blocks = blocks or [gather([], layout.width)]
    for position in floats:
        if any(is_text(block.columns[position]) for block in blocks):
            for block in blocks:
                block.columns[position] = as_text(block.columns[position])

    grid = assemble("text", layout, blocks, options.replace(separator=separator))
    grid.markers, grid.preview = markers if floats else (), preview([*skipped, *head])
    return grid


def _skip(text: IO[str], lines: int) -> None:
    for _ in islice(text, lines):
        pass


def _pieces(text: IO[str], line: int, size: int) -> Iterator[tuple[int, bytes]]:
    """Whole rows in UTF-8, with the number of their first line."""
    while piece := text.read(size) + text.readline():
        more, in_quotes = [], '"' in piece and piece.count('"') % 2
        # An odd quote may be an inch mark instead, so do not wait for its twin for ever.
        while in_quotes and len(more) < 1000 and (extra := text.readline()):
            more.append(extra)
            in_quotes ^= extra.count('"') % 2
        data = "".join([piece, *more]).encode()
        yield line, data
        line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))


def _fractional_columns(
    sample: list[list[str]], layout: Layout, options: ReadOptions
) -> tuple[frozenset[int], tuple[str, ...]]:
    """The columns that Arrow may parse straight into floats, and the markers seen in them.

    Whole numbers are not among them, as they may yet prove to be codes.
    """
    names = column_names(layout.header, layout.width, options.names)
    floats, markers = set(), {""}
    for position, cells in enumerate(zip(*sample, strict=True)):
        values = [cell for cell in cells if cell not in MARKERS][:20]
        plain = names[position] not in options.columns and all(map(_is_float, values))
        if plain and numbers.decimal_mark(values) == ".":
            floats.add(position)
            markers |= MARKERS.intersection(cells)
    return frozenset(floats), tuple(sorted(markers))


def _is_float(cell: str) -> bool:
    return re.fullmatch(r"-?[0-9]*\.?[0-9]*(?:[eE][-+]?[0-9]+)? *", cell) is not None


@dataclass(frozen=True)
class _Parser:
    separator: str
    width: int
    floats: frozenset[int]
    markers: tuple[str, ...]
    keep_blank: bool

    def parse(self, line: int, data: bytes) -> Block:
        quoted = b'"' in data
        # Arrow takes a quote after a space literally.
        simple = self.separator != " " and self.separator.isascii() and self.width > 1
        if simple and not (quoted and f'{self.separator} "'.encode() in data):
            table = self._by_arrow(data, self.floats) or self._by_arrow(data, frozenset())
            if table and len(lines := _row_lines(data)) == len(table):
                columns = [column.combine_chunks() for column in table.columns]
                return self._checked(Block(columns, line + lines), quoted)
        split = records.split(io.StringIO(data.decode()), self.separator, line)
        return self._checked(gather(split, self.width, self.keep_blank), quoted)

    def _by_arrow(self, data: bytes, floats: frozenset[int]) -> pa.Table | None:
        types = {str(n): pa.float64() if n in floats else pa.string() for n in range(self.width)}
        try:
            return csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=list(types)
                ),
                csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                csv.ConvertOptions(column_types=types, null_values=self.markers),
            )
        except pa.ArrowInvalid:
            return None

    def _checked(self, block: Block, quoted: bool) -> Block:
        """With its float columns parsed. Refuses a quote that has swallowed the rows after it."""
        for position, column in enumerate(block.columns):
            if not is_text(column):
                continue
            if quoted and pc.any(pc.match_substring(column, "\n")).as_py():
                self._check_quotes(column, block.lines)
            if position in self.floats:
                gaps = pc.is_in(column, pa.array(self.markers))
                values = numbers.parse_plain(pc.if_else(gaps, None, column), ".")
                if values is not None:
                    block.columns[position] = pa.array(values, from_pandas=True)
        return block

    def _check_quotes(self, column: pa.Array, lines: Ints) -> None:
        for row in np.flatnonzero(pc.match_substring(column, "\n")):
            inner = [part for part in column[row].as_py().split("\n")[1:] if part]
            rows = sum(part.count(self.separator) == self.width - 1 for part in inner)
            unended = column[row].as_py().endswith("\n") and row == len(column) - 1
            if (rows >= 2 or (rows and unended)) and rows >= len(inner) - 1 and self.width > 1:
                raise UserError(
                    f"A quote on line {lines[row]} is not closed, and swallows the rows after it. "
                    "Close or remove it."
                )


def _row_lines(data: bytes) -> Ints:
    """The lines, counted from 0, on which rows start: not blank, and not inside quotes."""
    text = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero(text[:-1] == 10) + 1
    starts = np.concatenate([[0], starts])
    is_row = text[starts] != 10
    if b'"' in data:
        is_row &= np.searchsorted(np.flatnonzero(text == 34), starts) % 2 == 0
    return np.flatnonzero(is_row)
