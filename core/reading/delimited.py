"""Reading delimited text: its encoding, separator and layout, and then its rows."""

import codecs
import io
import re
from itertools import islice
from typing import IO, Any, cast

from ..data.options import AmbiguousFileError, ReadOptions
from ..errors import UserError
from . import encoding, numbers, records
from .blocks import BlockParser
from .grid import Grid, assemble, preview
from .layout import HEAD_ROWS, Expected, Layout, find_layout
from .markers import MARKERS
from .names import column_names
from .size import check_shape

_FLOATS = re.compile("[-+0-9.eE ]+")
_WHOLE = re.compile("0|-?[1-9][0-9]{0,11}")
_HEAD_CHARACTERS = 1 << 16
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
        if not survey.sample:
            raise UserError(f"The text is not {codec}. Choose UTF-8 as its encoding.") from error
        undecoded = isinstance(error, UnicodeDecodeError) and error.object[error.start :]
        sample = undecoded or survey.sample
        question = encoding.which_encoding(f"The text is not all {codec}.", sample)
        raise AmbiguousFileError(question) from error
    grid.assumed = grid.assumed.replace(encoding=options.encoding or codec)
    grid.questions += [doubt] if doubt else []
    return grid


def _read(
    text: io.TextIOWrapper, n_lines: int, options: ReadOptions, expected: Expected | None
) -> Grid:
    skip = 0 if expected else options.skip_rows or 0
    skipped = preview(islice(text, skip))
    text.seek(0)
    _skip(text, skip)
    head = text.readlines(_HEAD_CHARACTERS)[:HEAD_ROWS]
    head += islice(text, max(0, 30 - len(head)))
    if _NOT_DELIMITED.match("".join(head[:3])):
        raise UserError(
            "The file is JSON, XML or a web page. Save its table as CSV, and load that."
        )

    separator = options.separator
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise UserError("The separator must be one character, and no quote. Choose another.")
    if separator is None or expected:
        separator = records.guess_separator(head, separator)
    if expected and expected.found_in(head[:1]):  # The whole line is the name of the only column.
        separator = "\t"
    first = list(records.split(head, separator, skip + 1))
    layout = find_layout(first, options.replace(separator=separator), expected)
    check_shape(n_lines - encoding.SPARE_LINES, layout.width)

    sample = [cells for line, cells in first if line >= layout.body and len(cells) == layout.width]
    # Scoring keeps the file's own text, and options may give a number another meaning.
    as_written = expected or options.decimal == "," or options.markers
    floats, wholes, markers = _number_columns([] if as_written else sample, layout, options)
    keep_blank = bool(expected) and layout.width == 1
    every = expected.every if expected else 1
    parser = BlockParser(separator, layout.width, floats, wholes, markers, keep_blank, every)

    # UTF-8 goes to Arrow as it is, unless lines end in a lone carriage return.
    as_is = text.encoding == "utf-8-sig" and text.newlines in ("\n", "\r\n")
    body = cast(IO[Any], text.buffer if as_is else text)
    body.seek(0)
    if as_is and body.read(3) != codecs.BOM_UTF8:
        body.seek(0)
    _skip(body, layout.body - 1)
    blocks = parser.read(body, layout.body, n_lines)

    grid = assemble("text", layout, blocks, options.replace(separator=separator))
    grid.markers, grid.preview = markers if floats | wholes else (), preview([*skipped, *head])
    return grid


def _skip(text: IO[Any], lines: int) -> None:
    for _ in islice(text, lines):
        pass


def _number_columns(
    sample: list[list[str]], layout: Layout, options: ReadOptions
) -> tuple[frozenset[int], frozenset[int], tuple[str, ...]]:
    """The columns that Arrow may parse straight into floats and integers, and their markers."""
    names = column_names(layout.header, layout.width, options.names)
    floats, wholes, markers = set(), set(), {""}
    for position, cells in enumerate(zip(*sample, strict=True)):
        values = [cell for cell in cells if cell not in MARKERS][:20]
        plain = names[position] not in options.columns and _FLOATS.fullmatch(" ".join(values))
        if plain and (numbers.decimal_mark(values[:2]) or numbers.decimal_mark(values)) == ".":
            floats.add(position)
            markers |= MARKERS.intersection(cells)
        elif plain and all(map(_WHOLE.fullmatch, values)):
            wholes.add(position)
            markers |= MARKERS.intersection(cells)
    # Integers need a check of all the text for leading zeros, which a few columns do not repay.
    wholes = wholes if 10 * len(wholes) >= layout.width else set()
    return frozenset(floats), frozenset(wholes), tuple(sorted(markers))
