"""Where the table starts among a file's first rows, how wide it is, and whether it has a header."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from ..data.read_options import Question, ReadOptions
from ..data.schema import Column
from ..errors import UserError
from .cells import ALL_MARKERS
from .header import (
    ColumnContents,
    Record,
    column_names,
    count_extra_header_rows,
    count_orange_rows,
    detect_header,
    is_value,
    merge_names,
    recurs,
)
from .numbers import is_number

HEAD_ROWS = 300
"""How many rows the layout is judged from."""


@dataclass(frozen=True)
class ModelHints:
    """What a model knows about a file that it is to score. This overrides the options."""

    names: frozenset[str]
    """Case-folded."""
    levels: frozenset[str]
    row_step: int = 1
    """Keep only one row in this many."""
    columns: dict[str, Column] = field(default_factory=dict)
    """By each of `names`."""

    def count_names(self, cells: list[str]) -> int:
        """Return how many of the model's column names are among the cells."""
        return len(self.names.intersection(cell.strip().casefold() for cell in cells))

    def find_start(self, rows: list[Record], guess: int) -> tuple[int, bool | None]:
        """The first row of the table, and whether it is a header if the model can tell."""
        best = max(range(len(rows)), key=lambda n: self.count_names(rows[n].cells))
        cells = rows[best].cells
        # A name such as `y` or `2` may be a value too, so alone it proves nothing.
        words = [cell for cell in cells if cell not in self.levels and not is_value(cell)]
        if self.count_names(words) or self.count_names(cells) >= max(2, len(self.names) - 1):
            return best, True
        for position, (_, cells) in enumerate(rows[: guess + 1]):
            if not self.levels.isdisjoint(cells):
                return position, False
        return guess, None


@dataclass(frozen=True)
class Layout:
    skipped: list[Record]
    """The rows above the table that are not blank."""
    skip_rows: int
    header: list[str] | None
    body: int
    """The line from which the rows follow."""
    width: int
    question: Question | None = None
    heading: list[list[str]] = field(default_factory=list)
    """The cells of each row of the header."""
    extra_header_rows: list[Record] = field(default_factory=list)
    """The header's rows after its first."""


def find_layout(head: list[Record], options: ReadOptions, hints: ModelHints | None) -> Layout:
    """Find the header and the start of the data in `head`, the first rows of a file or sheet."""
    skip = None if hints else options.skip_rows
    rows = [
        Record(line, [cell.strip() for cell in cells])
        for line, cells in head
        if line > (skip or 0) and any(map(str.strip, cells))
    ]
    if not rows:
        if skip:
            raise UserError(f"Nothing is left after skipping {skip:,} rows. Skip fewer.")
        raise UserError("The file is empty. Load a file that holds a table.")

    blank_lines = {line for line, cells in head if not any(map(str.strip, cells))}
    start, n_header_rows = 0, 1
    if skip is None:
        start = _find_first_row(rows, blank_lines, options.as_version_2)
        start, n_header_rows = _with_group_titles(rows, start, options.as_version_2)
    has_header, question = options.header, None
    if hints:
        found, has_header = hints.find_start(rows, start + n_header_rows - 1)
        # The model's names may each be made of a group's title and a name under it.
        merged = merge_names([row.cells for row in rows[start : start + 2]])
        if hints.count_names(merged) > hints.count_names(rows[found].cells):
            n_header_rows, has_header = 2, True
        else:
            start, n_header_rows = found, 1
    elif options.header_rows:
        n_header_rows, has_header = options.header_rows, has_header is not False
    if has_header is None:
        first = rows[start + n_header_rows - 1].cells
        has_header, question = detect_header(
            first, ColumnContents(rows[start + n_header_rows :], first)
        )
    if not has_header:
        line, width = rows[start].line, _modal_width(rows[start + 1 :] or rows[start:])
        return Layout(rows[:start], line - 1, None, line, width, question)

    if hints or not options.header_rows:
        below = rows[start + n_header_rows :]
        n_orange_rows = 0 if options.as_version_2 else count_orange_rows(below)
        n_header_rows += n_orange_rows or count_extra_header_rows(below)
    heading, below = rows[start : start + n_header_rows], rows[start + n_header_rows :]
    cells = [row.cells for row in heading]
    names = merge_names(cells)
    if hints:
        # The model may know a column that has no name in the first row as `column_6`.
        names = max(names, cells[0], key=lambda row: hints.count_names(column_names(row, len(row))))
    body = next((line for line, _ in head if line > heading[-1].line), head[-1].line + 1)
    header = _pad_names(
        names, below, _modal_width(below or heading), options.separator in (" ", "\t")
    )
    skip_rows = heading[0].line - 1
    return Layout(rows[:start], skip_rows, header, body, len(header), question, cells, heading[1:])


def _with_group_titles(rows: list[Record], start: int, as_version_2: bool) -> tuple[int, int]:
    """Where the header starts, and its rows so far. Names that repeat need the titles above."""
    names = rows[start].cells[: _filled_width(rows[start].cells)]
    if start and (len(set(names)) < len(names) or not all(names[1:])):
        line, titles = rows[start - 1]
        are_titles = any(titles[1:]) and (as_version_2 or not _numbers_the_columns(titles))
        if line == rows[start].line - 1 and are_titles and not any(map(is_value, names)):
            return start - 1, 2
    return start, 1


def _numbers_the_columns(cells: list[str]) -> bool:
    """Whether a row has 1, 2 and 3 side by side."""
    return any(cells[n : n + 3] == ["1", "2", "3"] for n in range(len(cells)))


def _heads_groups(above: list[str], names: list[str], below: list[Record]) -> bool:
    """Whether a row stands over only some of the columns, while the next names all but spacers."""
    width = max(len(above), len(names))
    unnamed = [n for n in range(width) if not any(names[n : n + 1])]
    return any(
        name and not title for title, name in zip(above[1:], names[1:], strict=False)
    ) and not any(any(cells[n : n + 1]) for _, cells in below[:20] for n in unnamed)


def _modal_width(rows: list[Record]) -> int:
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _filled_width(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if cell), 0)


def _find_first_row(rows: list[Record], blank_lines: set[int], as_version_2: bool) -> int:
    """The first row that is no title, remark or comment."""
    plain = [
        row for row in rows if not row.cells[0].startswith("#") and _filled_width(row.cells) > 1
    ]
    width = _modal_width(plain or rows)
    extents = sorted(_filled_width(cells) for _, cells in plain or rows)
    median_width = extents[len(extents) // 2]

    def is_title(position: int) -> bool:
        cells = rows[position].cells
        filled = [cell for cell in cells if cell]
        if len(cells) >= width and (
            is_number(filled[0])
            or filled[0] in ALL_MARKERS
            or recurs(rows[position], rows[position + 1 :])
        ):
            return False
        return _filled_width(cells) <= median_width / 2 or (len(filled) == 1 and median_width > 2)

    start = next((n for n in range(len(rows)) if not is_title(n)), 0)
    contents = ColumnContents(rows[len(rows) // 2 :], rows[start].cells)
    # A title may be as wide as the table. Then a clear header follows, set apart from it.
    for n, (above, row) in enumerate(pairwise(rows[start : len(rows) // 2 + 1]), start + 1):
        names, values = contents.votes(above.cells)
        is_data = (
            values > names
            and len(above.cells) == width
            and _filled_width(above.cells) >= median_width
        )
        # Titles over groups of columns may be numbers, and so look like a row with blanks.
        if as_version_2:
            heads_groups = not is_data and not all(above.cells[1:]) and all(row.cells)
        else:
            heads_groups = _heads_groups(above.cells, row.cells, rows[n + 1 :])
        is_set_apart = (
            row.line - 1 in blank_lines
            or _filled_width(above.cells) != _filled_width(row.cells)
            or above.cells[0].startswith("#")
            or heads_groups
        )
        names, values = contents.votes(row.cells)
        is_clear_header = names >= 1 and not values and _filled_width(row.cells) >= median_width
        if (
            (heads_groups if is_data else is_set_apart)
            and is_clear_header
            and row.cells != rows[start].cells
            and not recurs(row, rows[n + 1 :])
        ):
            return n
        if is_data:
            break
    return start


def _pad_names(
    names: list[str], below: list[Record], width: int, blank_separated: bool
) -> list[str]:
    """A name for every column. Rows with values beyond the names are too long."""
    full = [cells for _, cells in below if len(cells) == width]
    if len(names) >= width or sum(any(cells[len(names) :]) for cells in full) <= len(full) / 2:
        return names + [""] * (width - len(names))
    # R writes its row names under no name at all.
    if blank_separated and len(names) == width - 1 and len({row[0] for row in full}) == len(full):
        return ["", *names]
    return names
