"""Telling rows of names from rows of values, by what the rows below hold, and naming columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice, pairwise, zip_longest
from typing import NamedTuple

from ..data.read_options import Question
from .cells import GAPS, NARROW
from .dates import is_date
from .labels import NO_ANSWER, fold
from .numbers import is_number, is_quantity
from .times import is_clock

_COLUMNS = 60
_NARROW = str.maketrans(NARROW)
_MEASURED = re.compile(r"[<>≤≥~=± ]*+[-+]?[.,]?\d")
_MOST_HEADER_ROWS = 5
_DESCRIBES = re.compile(r"[cdst]|continuous|discrete|string|.*[ ?:{].*", re.DOTALL)
"""A question or a description, or one of Orange's types."""
_SURVEY = ("Response", "Open-Ended Response")
"""What a survey's second row has under a question that stands alone."""


class Record(NamedTuple):
    line: int
    """Where it starts, counted from 1."""
    cells: list[str]


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def is_measure(cell: str) -> bool:
    """A value, or the like of `17:00` or `12 months`, which above plain numbers would be a name."""
    cell = cell.translate(_NARROW)
    return is_quantity(cell) or is_date(cell) or is_clock(cell)


class ColumnContents:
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
        self.tests = [
            next((t for t in (is_value, is_measure) if sum(map(t, cells)) > 0.6 * len(cells)), None)
            for cells in some
        ]
        """For each numeric column, what tells a cell that belongs in it."""

    def votes(self, cells: list[str]) -> tuple[float, float]:
        """The evidence that a row holds names, and that it holds values."""
        names = values = 0.0
        for cell, seen, fits in zip(cells, self.columns, self.tests, strict=False):
            if not cell or not seen:
                continue
            if fits and not fits(cell) and cell not in GAPS:
                names += 1
            elif fits or cell in GAPS or (cell in seen and len(seen) < seen.total()):
                values += 1
            elif len(seen) <= seen.total() / 2:
                names += 0.5  # It may be a rare label.
        return names, values


def recurs(row: Record, below: list[Record]) -> bool:
    """Whether any of a row's cells comes again in its column."""
    return any(a and a == b for _, cells in below for a, b in zip(row.cells, cells, strict=False))


def judge_header(first: list[str], contents: ColumnContents) -> tuple[bool, Question | None]:
    names, values = contents.votes(first)
    if not any(contents.columns):
        return not any(map(is_value, first)), None
    unsure = min(names, values) >= max(1, max(names, values) / 3)
    if _is_scale(first, contents):
        names, values = contents.votes(["" if is_number(cell) else cell for cell in first])
        unsure = not names
    question = None
    if unsure:
        text = "The first row could hold names or values. Is it the header?"
        question = Question(text, "header", {"It is the header": True, "It is a row": False})
    return names >= values, question


def count_further_rows(below: list[Record]) -> int:
    """How many of the rows under the names belong to the header: units, questions or types."""
    most = min(_MOST_HEADER_ROWS - 1, len(below) // 2, len(below) - 2)
    # The rows that are judged must not be their own evidence.
    for taken in range(max(0, most)):
        rest = [row for row in below[most:] if row.cells != below[taken].cells]
        rare = 10 * (len(below) - most - len(rest)) <= len(below)
        if not rare or not _is_heading(below[taken].cells, ColumnContents(rest, []), taken > 0):
            return taken
    return max(0, most)


def _is_heading(cells: list[str], contents: ColumnContents, follows: bool) -> bool:
    """Whether a row has words where the others have numbers, or labels that no other row has."""
    worded = novel = usual = described = 0
    for cell, seen, fits in zip(cells, contents.columns, contents.tests, strict=False):
        numeric = fits is not None
        if cell in GAPS or not seen:
            continue
        if cell in _SURVEY and cell not in seen and len(seen) > 1 and not all(cells):
            return True
        if fits and (fits(cell) or cell in seen or _MEASURED.match(cell)):
            return False
        if (fits and NO_ANSWER.fullmatch(fold(cell))) or _is_numbered_like(cell, seen):
            return False
        worded += numeric
        usual += cell in seen
        if not numeric and cell not in seen and (follows or 5 * len(seen) <= seen.total()):
            novel += 1
            described += bool(_DESCRIBES.fullmatch(cell))
    enough = worded or novel >= (1 if follows else 3 if described > novel / 2 else 5)
    # A survey's second row names the options of a question, which are also its answers.
    return bool(enough) and worded + novel > 3 * usual


def _is_numbered_like(cell: str, seen: Counter[str]) -> bool:
    """Whether it differs only in its digits from the cells below, as `S1` does from `S27`."""
    own, *others = (re.sub("[0-9]+", "0", text) for text in (cell, *islice(seen, 10)))
    return "0" in own and 2 * others.count(own) > len(others)


def merge_names(rows: list[list[str]]) -> list[str]:
    """One name a column from a header of several rows.

    The first row names the columns, unless it has titles that span several. Under those the next
    row does, with the title in front where a name would be repeated.
    """
    names, *others = (list(row) for row in zip(*zip_longest(*rows, fillvalue=""), strict=True))
    titles = names
    for lower in others:
        spread = list(titles)
        for n in range(1, len(spread)):
            spread[n] = spread[n] or spread[n - 1] * bool(lower[n])
        spans = [len(run) for _, group in groupby(spread) if (run := list(group)) for _ in run]
        grouped = [bool(title) and span > 1 for title, span in zip(spread, spans, strict=True)]
        if not any(g and name for g, name in zip(grouped, lower, strict=True)):
            return [title or name for title, name in zip(titles, lower, strict=True)]
        uses = Counter(lower)
        # A survey has `Response` under every question that stands alone.
        filler = any(
            uses[name] > 1 for name, g in zip(lower, grouped, strict=True) if name and not g
        )
        titles = [
            (f"{title}: {name}" if name and uses[name] > 1 else name or title)
            if is_grouped
            else (title or name if filler else name or title)
            for title, name, is_grouped in zip(spread, lower, grouped, strict=True)
        ]
    return titles


def _is_scale(cells: list[str], contents: ColumnContents) -> bool:
    """Whether a row's numbers are names: 0, 1, 2, or years or wavelengths unlike those below."""
    pairs = [(c, seen) for c, seen in zip(cells, contents.columns, strict=False) if is_number(c)]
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


def column_names(header: Sequence[str] | None, width: int, given: Sequence[str] = ()) -> list[str]:
    """The user's names, else the file's, else `column_3`. A second `age` becomes `age_2`."""
    names = [_tidy(name) or f"column_{n}" for n, name in enumerate(header or [""] * width, 1)]
    names = _distinct(names)
    for position, name in enumerate(given[:width]):
        names[position] = _tidy(name) or names[position]
    return _distinct(names)


def _tidy(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").strip().splitlines())


def _distinct(names: list[str]) -> list[str]:
    taken = set(names)
    uses: dict[str, int] = {}
    distinct = []
    for name in names:
        free = name
        while name in uses and free in taken:
            uses[name] += 1
            free = f"{name}_{uses[name]}"
        uses.setdefault(name, 1)
        taken.add(free)
        distinct.append(free)
    return distinct
