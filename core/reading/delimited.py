"""Reading delimited text. Its first lines settle the layout, and Arrow streams all its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa

from ..data.read_options import SEPARATORS, ReadOptions
from ..errors import UserError
from ..runtime.threads import checkpoint, parallel_stream
from ..types import Ints
from ..wording import count
from .cells import MARKERS
from .encoding import open_text
from .grid import Grid, assemble, preview
from .header import Record, column_names
from .layout import HEAD_ROWS, Layout, ModelHints, find_layout
from .numbers import is_number
from .rows import Lines, ParsedRows, RowParser
from .unpacking import BLOCK, check_shape, check_unpacked

_SPARE_LINES = 100
"""Lines that may be titles or blank, and so are not held against a limit before reading."""
_HEAD_CHARACTERS = 1 << 16
_MAX_SAMPLED_LINE = 100_000

_MARKUP = re.compile(r"\s*+<(?:[?]xml|!doctype|html|table)", re.IGNORECASE)
_LEFTOVER_SEPARATOR = re.compile(r"[,;\t|]|^[-\d.]++ ++[-\d.?]++(?: |$)")
_SPACE_SEPARATED_CELL = re.compile(r'"(?:[^"]|"")*+"(?!\S)|\S+')
_DECIMAL = re.compile(r"-?[0-9]++\.[0-9]++(?:[eE][-+]?[0-9]++)?|-?[1-9][0-9]*+|0")


def read_delimited(stream: IO[bytes], options: ReadOptions, hints: ModelHints | None) -> Grid:
    """Return the cells of a text file. `hints` is given for a file to score."""
    with open_text(stream, options.encoding, hints is not None) as text:
        grid = _read(text.lines, options.replace(encoding=text.encoding), hints)
    grid.notes[:0] = text.notes
    return grid


def _read(text: IO[str], options: ReadOptions, hints: ModelHints | None) -> Grid:
    lines = _count_lines(text)
    skip = 0 if hints else options.skip_rows or 0
    skipped = preview(islice(_seek_line(text, 1), skip))
    head = _seek_line(text, skip + 1).readlines(_HEAD_CHARACTERS)[:HEAD_ROWS]
    head += islice(text, max(0, 30 - len(head)))
    separator = _detect_separator(head, options, hints)
    options = options.replace(separator=separator)
    first = list(_sample_records(head, separator, skip + 1))
    layout = find_layout(first, options, hints)
    check_shape(lines.count - len(lines.blank) - layout.body - _SPARE_LINES, layout.width)

    def read(parser: RowParser) -> ParsedRows:
        blocks = _whole_lines(_seek_line(text, layout.body))
        return parser.read(_as_plain_csv(block, separator) for block in blocks)

    parser = RowParser(lines, layout.body, separator, layout.width)
    if hints:  # With one column, a blank line is a case to score.
        parser = replace(parser, keep_blank=layout.width == 1, row_step=hints.row_step)
        parser = replace(parser, text=pa.large_string())  # As pandas holds it, to save a copy.
    floats, markers = (frozenset[int](), ()) if hints else _float_columns(first, layout, options)
    try:
        rows = read(replace(parser, floats=floats, markers=markers))
    except pa.ArrowInvalid:  # Words turned up among the decimals, so they are text after all.
        rows, markers = read(parser), ()

    grid = assemble("text", layout, rows.columns, rows.lines, options)
    grid.markers, grid.preview = markers, preview([*skipped, *head])
    _note_ragged(grid, rows, layout)
    return grid


def _note_ragged(grid: Grid, rows: ParsedRows, layout: Layout) -> None:
    if rows.joined:
        grid.notes.append(
            f"A quoted cell runs on over the next lines from {grid.describe_lines(rows.joined)}. "
            "If those are rows of their own, remove the stray quote."
        )
    cells = count(layout.width, "cell")
    # A header that ends in a separator has one name more than all its rows have cells.
    if rows.short and (not layout.header or layout.header[-1] or len(rows.short) < len(grid)):
        grid.notes.append(
            f"Fewer than {cells} on {grid.describe_lines(rows.short)}: "
            "the last columns are missing there."
        )
    if rows.long:
        found = f"More than {cells} on {grid.describe_lines(rows.long)}"
        if len(rows.long) > max(2, len(grid) / 20):
            raise UserError(
                f"{found}. Check the separator, or put quotes around cells that hold it."
            )
        grid.long_lines = rows.long
        grid.notes.append(
            f"{found}: left out, as the cells cannot be matched to columns. "
            "Put quotes around a cell that holds the separator."
        )


def _count_lines(text: IO[str]) -> Lines:
    """Count the lines in a quick first pass, which also refuses a file that is over the limits."""
    lines, n_blank, blank, size, quoted = 0, 0, [np.empty(0, np.int64)], 0, False
    for block, lengths in parallel_stream(_with_line_lengths, _whole_lines(text)):
        checkpoint()
        if lengths.max() > BLOCK:
            raise UserError(f"A line is over {BLOCK >> 20} MB long. Load a table, a row a line.")
        blank.append(lines + 1 + np.flatnonzero(lengths == 1))
        lines, n_blank, size = lines + len(lengths), n_blank + len(blank[-1]), size + len(block)
        quoted = quoted or '"' in block
        check_unpacked(size)
        check_shape(max(lines - n_blank, lines // 3) - _SPARE_LINES)
    return Lines(lines, np.concatenate(blank), quoted)


def _with_line_lengths(block: str) -> tuple[str, Ints]:
    ends = np.flatnonzero(np.frombuffer(block.encode(), np.uint8) == ord("\n"))
    return block, np.diff(ends, prepend=-1)


def _whole_lines(text: IO[str]) -> Iterator[str]:
    while block := text.read(BLOCK):
        if not block.endswith("\n"):
            block = (block + text.readline(BLOCK)).rstrip("\x1a")  # How DOS ended a file.
        yield block if block.endswith("\n") else block + "\n"


def _seek_line(text: IO[str], line: int) -> IO[str]:
    text.seek(0)
    for _ in islice(text, line - 1):
        pass
    return text


def _detect_separator(head: list[str], options: ReadOptions, hints: ModelHints | None) -> str:
    """The user's, or the one that gives rows of equal width with no other left in their cells."""
    if _MARKUP.match("".join(head[:5])):
        raise UserError("The file is XML or a web page. Save its table as CSV, and load that.")
    given = options.separator
    if given is not None and (len(given) != 1 or given in '"\r\n'):
        raise UserError("The separator must be one character, and no quote. Choose another.")
    if hints and hints.count_names(head[:1]):  # The whole line is the name of the only column.
        return "\t"
    if given is not None and not hints:
        return given
    lines = [line for line in head if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    candidates = dict.fromkeys(["\t", ";", "|", given or ",", *SEPARATORS])
    samples = {
        candidate: list(islice(_sample_records(lines, candidate), 100)) for candidate in candidates
    }
    even = [candidate for candidate, records in samples.items() if _has_equal_widths(records)]
    if even and " " not in even:  # Spaces are common inside cells, so they must split evenly too.
        del samples[" "]
    scores = {candidate: _separator_score(records) for candidate, records in samples.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else ","


def _has_equal_widths(records: list[Record]) -> bool:
    widths = {len(record.cells) for record in records}
    return len(widths) == 1 and widths != {1}


def _separator_score(records: list[Record]) -> float:
    """Higher where more lines split into rows of one width, with no separator left in a cell."""
    rows = [record.cells for record in records if len(record.cells) > 1]
    if len(rows) <= len(records) / 2:
        return 0.0
    n_modal_width = Counter(map(len, rows)).most_common(1)[0][1]
    cells = [cell.strip()[:200] for row in rows for cell in row[:30]]
    unsplit = sum(bool(_LEFTOVER_SEPARATOR.search(cell)) and not is_number(cell) for cell in cells)
    return (len(rows) + n_modal_width) / len(records) * (1 - 0.7 * unsplit / len(cells))


def _sample_records(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Record]:
    """A few lines as rows of any width, to judge the file by. Very long cells are cut short."""
    cut = (_truncate_cells(_as_plain_csv(line, separator), separator) for line in lines)
    reader = csv.reader(cut, delimiter=separator)
    start = first
    try:
        for cells in reader:
            yield Record(start, cells)
            start = first + reader.line_num
    except csv.Error:  # A quote swallows line after line, which is reported with the rows.
        return


def _truncate_cells(line: str, separator: str) -> str:
    if len(line) < _MAX_SAMPLED_LINE:
        return line
    cells = line.split(separator, _MAX_SAMPLED_LINE)[:_MAX_SAMPLED_LINE]
    return separator.join(c if len(c) < 2000 else c[:1000] + c[-1000:] for c in cells)


def _as_plain_csv(lines: str, separator: str) -> str:
    """Whole lines as plain CSV: one space for a run of blanks, and no space before a quote."""
    if separator == " ":
        return "\n".join(
            " ".join(_SPACE_SEPARATED_CELL.findall(line) if '"' in line else line.split())
            for line in lines.split("\n")
        )
    ends = f"\n{re.escape(separator)}"
    # The quickest search comes first.
    if '"' not in lines or not all(
        re.search(pattern, lines) for pattern in ('"(?<= ")', f'(?:^|[{ends}]) ++"')
    ):
        return lines
    return re.sub(f'(?<![^{ends}]) *+("(?:[^"]++|"")*+")', r"\1", lines)


def _float_columns(
    head: list[Record], layout: Layout, options: ReadOptions
) -> tuple[frozenset[int], tuple[str, ...]]:
    """The columns to parse straight into floats, to save memory, and their missing markers.

    Numbers with few decimals stay text, as they may be codes (345.10) or thousands (1.234).
    """
    if options.decimal == "," or options.markers or options.keep_markers:
        return frozenset(), ()
    names = column_names(layout.header, layout.width, options.names)
    rows = [cells for line, cells in head if line >= layout.body and len(cells) >= layout.width]
    floats, markers = set(), {""}
    for position, (name, *cells) in enumerate(zip(names, *rows, strict=False)):
        values = [cell for cell in cells if cell not in MARKERS][:20]
        long = sum(len(value.partition(".")[2]) > 3 for value in values) > len(values) / 2
        if long and name not in options.columns and all(map(_DECIMAL.fullmatch, values)):
            floats.add(position)
            markers |= MARKERS.intersection(cells)
    return frozenset(floats), tuple(sorted(markers)) if floats else ()
