"""Where the table starts among a file's first rows, how wide it is, and whether it has a header."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

from core.data.options import ReadOptions
from core.data.questions import Question
from core.data.reading.dates import is_date
from core.data.reading.markers import DASHES, MARKERS
from core.data.reading.numbers import is_number
from core.data.reading.records import Record
from core.errors import UserError

HEAD_ROWS = 300
"""How many rows the layout is judged from."""
_COLUMNS = 60
_GAPS = MARKERS | DASHES


@dataclass(frozen=True)
class Expected:
    """What a model knows of a file that it is to score. It outweighs the options."""

    names: frozenset[str]
    """Case-folded."""
    levels: frozenset[str]

    def found_in(self, cells: list[str]) -> int:
        return len(self.names.intersection(cell.strip().casefold() for cell in cells))

    def find_start(self, rows: list[Record], guess: int) -> tuple[int, bool | None]:
        """The first row of the table, and whether it is a header if the model can tell."""
        best = max(range(len(rows)), key=lambda n: self.found_in(rows[n].cells))
        cells = rows[best].cells
        # A name such as `y` or `2` may be a value too, so alone it proves nothing.
        words = [cell for cell in cells if cell not in self.levels and not is_value(cell)]
        if self.found_in(words) or self.found_in(cells) >= max(2, len(self.names) - 1):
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
    units: Record | None = None
    """A second row of heading, under the names."""


def find_layout(head: list[Record], options: ReadOptions, expected: Expected | None) -> Layout:
    skip = None if expected else options.skip_rows
    rows = [
        Record(line, [cell.strip() for cell in cells])
        for line, cells in head
        if line > (skip or 0) and any(map(str.strip, cells))
    ]
    if not rows:
        if skip:
            raise UserError(f"Nothing is left after skipping {skip:,} rows. Skip fewer.")
        raise UserError("The file is empty. Load a file that holds a table.")

    blank = {line for line, cells in head if not any(map(str.strip, cells))}
    start = 0 if skip is not None else _start(rows, blank)
    has_header, question = options.header, None
    if expected:
        start, has_header = expected.find_start(rows, start)
    first, below = rows[start], rows[start + 1 :]
    profile = _Profile(below, first.cells)
    if has_header is None:
        has_header, question = _has_header(first.cells, profile)

    width = _usual_width(below or [first])
    if not has_header:
        return Layout(rows[:start], first.line - 1, None, first.line, width, question)
    width = max(width, len(first.cells))
    units = below[0] if len(below) > 3 and not expected and _are_units(below) else None
    above = (units or first).line
    body = next((line for line, _ in head if line > above), head[-1].line + 1)
    header = _align(first.cells, below, width)
    return Layout(rows[:start], first.line - 1, header, body, width, question, units)


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _extent(cells: list[str]) -> int:
    """How far along the row its last value is."""
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if cell), 0)


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


class _Profile:
    """What the columns hold in some rows, to judge another row by."""

    def __init__(self, rows: list[Record], header: list[str]) -> None:
        others = [cells for _, cells in rows if cells != header]
        if len(others) < 0.8 * len(rows) and not any(is_value(c) for r in others[:5] for c in r):
            others = [cells for _, cells in rows]  # Too common for a header that is repeated.
        self.columns = [
            Counter(cells) for cells in islice(zip_longest(*others, fillvalue=""), _COLUMNS)
        ]
        for seen in self.columns:
            for gap in _GAPS.intersection(seen):
                del seen[gap]
        some = [list(islice(seen, 10)) for seen in self.columns]
        self.numeric = [sum(map(is_value, cells)) > 0.6 * len(cells) for cells in some]

    def votes(self, cells: list[str]) -> tuple[float, float]:
        """The evidence that a row holds names, and that it holds values."""
        names = values = 0.0
        for cell, seen, numeric in zip(cells, self.columns, self.numeric, strict=False):
            if not cell or not seen:
                continue
            if numeric and not is_value(cell) and cell not in _GAPS:
                names += 1
            elif numeric or cell in _GAPS or (cell in seen and len(seen) < seen.total()):
                values += 1
            elif len(seen) <= seen.total() / 2:
                names += 0.5  # It may be a rare label.
        return names, values


def _start(rows: list[Record], blank: set[int]) -> int:
    """The first row that is no title, remark or comment."""
    plain = [row for row in rows if not row.cells[0].startswith("#") and _extent(row.cells) > 1]
    width = _usual_width(plain or rows)
    extents = sorted(_extent(cells) for _, cells in plain or rows)
    extent = extents[len(extents) // 2]

    def is_title(cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell]
        if len(cells) >= width and (is_number(filled[0]) or filled[0] in _GAPS):
            return False
        return _extent(cells) <= extent / 2 or (len(filled) == 1 and extent > 2)

    start = next((n for n, (_, cells) in enumerate(rows) if not is_title(cells)), 0)
    profile = _Profile(rows[len(rows) // 2 :], rows[start].cells)
    # A title as wide as the table shows by the clear header that follows it, set apart.
    for n, (above, row) in enumerate(pairwise(rows[start : len(rows) // 2 + 1]), start + 1):
        names, values = profile.votes(above.cells)
        if values > names and len(above.cells) == width and _extent(above.cells) >= extent:
            break
        apart = (
            row.line - 1 in blank
            or _extent(above.cells) != _extent(row.cells)
            or above.cells[0].startswith("#")
        )
        names, values = profile.votes(row.cells)
        clear = names >= 1 and not values and _extent(row.cells) >= extent
        if apart and clear and row.cells != rows[start].cells and not _recurs(row, rows[n + 1 :]):
            return n
    return start


def _recurs(row: Record, below: list[Record]) -> bool:
    """Whether any of a row's cells comes again in its column."""
    return any(a and a == b for _, cells in below for a, b in zip(row.cells, cells, strict=False))


def _has_header(first: list[str], profile: _Profile) -> tuple[bool, Question | None]:
    names, values = profile.votes(first)
    if not any(profile.columns):
        return not any(map(is_value, first)), None
    if _counts_up(first):
        rest = profile.votes(["" if cell.isdecimal() else cell for cell in first])
        if rest[0] > rest[1] or (rest == (0, 0) and "0" in first):
            names, values = rest
    question = None
    if min(names, values) >= max(1, max(names, values) / 3):
        text = "The first row has both names and values. Is it the header?"
        question = Question(text, "header", {"It is the header": True, "It is a row": False})
    return names >= values, question


def _are_units(rows: list[Record]) -> bool:
    """Whether the first of the rows has words, such as `kg`, wherever the others have numbers."""
    cells = ["" if cell in DASHES else cell for cell in rows[0].cells]
    profile = _Profile(rows[1:], cells)
    worded = any(cell and numeric for cell, numeric in zip(cells, profile.numeric, strict=False))
    return worded and not _recurs(rows[0], rows[1:]) and not profile.votes(cells)[1]


def _counts_up(cells: list[str]) -> bool:
    """Whether the numbers in a row run 0, 1, 2 or 2019, 2020, 2021, as names do."""
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in numbers):
        return False
    return all(int(b) == int(a) + 1 for a, b in pairwise(numbers))


def _align(names: list[str], below: list[Record], width: int) -> list[str]:
    """R leaves out the name of its first column, the row names; others leave out the last."""
    full = [cells for _, cells in below if len(cells) == width]
    if len(names) == width - 1 and all(cells[-1] for cells in full[:1]):
        labels = [cells[0] for cells in full]
        ends = any(not cells[-1] for cells in full)
        if len(set(labels)) == len(labels) and not ends:
            return ["", *names]
    return names + [""] * (width - len(names))
