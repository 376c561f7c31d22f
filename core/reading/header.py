"""Telling a row of names from a row of values, by what the rows below it hold."""

from collections import Counter
from itertools import islice, pairwise, zip_longest

from ..data.options import Question
from .dates import is_date
from .markers import DASHES, MARKERS
from .numbers import is_number
from .records import Record

_COLUMNS = 60
GAPS = MARKERS | DASHES


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


class Profile:
    """What the columns hold in some rows, to judge another row by."""

    def __init__(self, rows: list[Record], header: list[str]) -> None:
        others = [cells for _, cells in rows if cells != header]
        if len(others) < 0.8 * len(rows) and not any(is_value(c) for r in others[:5] for c in r):
            others = [cells for _, cells in rows]  # Too common for a header that is repeated.
        self.columns = [
            Counter(cells) for cells in islice(zip_longest(*others, fillvalue=""), _COLUMNS)
        ]
        for seen in self.columns:
            for gap in GAPS.intersection(seen):
                del seen[gap]
        some = [list(islice(seen, 10)) for seen in self.columns]
        self.numeric = [sum(map(is_value, cells)) > 0.6 * len(cells) for cells in some]

    def votes(self, cells: list[str]) -> tuple[float, float]:
        """The evidence that a row holds names, and that it holds values."""
        names = values = 0.0
        for cell, seen, numeric in zip(cells, self.columns, self.numeric, strict=False):
            if not cell or not seen:
                continue
            if numeric and not is_value(cell) and cell not in GAPS:
                names += 1
            elif numeric or cell in GAPS or (cell in seen and len(seen) < seen.total()):
                values += 1
            elif len(seen) <= seen.total() / 2:
                names += 0.5  # It may be a rare label.
        return names, values


def recurs(row: Record, below: list[Record]) -> bool:
    """Whether any of a row's cells comes again in its column."""
    return any(a and a == b for _, cells in below for a, b in zip(row.cells, cells, strict=False))


def judge_header(first: list[str], profile: Profile) -> tuple[bool, Question | None]:
    names, values = profile.votes(first)
    if not any(profile.columns):
        return not any(map(is_value, first)), None
    unsure = min(names, values) >= max(1, max(names, values) / 3)
    if _is_scale(first, profile):
        names, values = profile.votes(["" if is_number(cell) else cell for cell in first])
        unsure = not names
    question = None
    if unsure:
        text = "The first row could hold names or values. Is it the header?"
        question = Question(text, "header", {"It is the header": True, "It is a row": False})
    return names >= values, question


def are_units(rows: list[Record]) -> bool:
    """Whether the first of the rows has words, such as `kg`, wherever the others have numbers."""
    cells = ["" if cell in DASHES else cell for cell in rows[0].cells]
    profile = Profile(rows[1:], cells)
    worded = any(cell and numeric for cell, numeric in zip(cells, profile.numeric, strict=False))
    return worded and not recurs(rows[0], rows[1:]) and not profile.votes(cells)[1]


def _is_scale(cells: list[str], profile: Profile) -> bool:
    """Whether a row's numbers are names: 0, 1, 2, or years or wavelengths unlike those below."""
    pairs = [(c, seen) for c, seen in zip(cells, profile.columns, strict=False) if is_number(c)]
    try:
        numbers = [float(cell) for cell, _ in pairs]
        below = [[float(cell) for cell in seen if is_number(cell)] for _, seen in pairs]
    except ValueError:
        return False
    if len(numbers) < 2 or {a < b for a, b in pairwise(numbers)} != {True}:
        return False
    if [cell for cell, _ in pairs] == list(map(str, range(len(pairs)))):
        return len(pairs) > 4 or (len(pairs) > 2 and any(value % 1 for value in below[0]))
    if all(1900 < a == b - 1 < 2100 for a, b in pairwise(numbers)):  # Years.
        return not all(1900 < value < 2100 for value in below[0])
    return len(numbers) > 2 and all(
        len(set(column)) > 1
        and min(abs(number - value) for value in column) > 3 * (max(column) - min(column))
        for number, column in zip(numbers, below, strict=True)
    )
