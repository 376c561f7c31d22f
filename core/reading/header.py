"""Telling rows of names from rows of values, by what the rows below hold, and naming columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, islice, pairwise, zip_longest
from typing import NamedTuple

from ..data.read_options import Question
from .cells import ALL_MARKERS, FULL_TO_HALF_WIDTH
from .dates import is_date
from .labels import NO_ANSWER, fold
from .numbers import is_number, is_quantity
from .times import is_time_or_duration

_MAX_COLUMNS = 60
_TO_HALF_WIDTH = str.maketrans(FULL_TO_HALF_WIDTH)
_STARTS_WITH_NUMBER = re.compile(r"[<>≤≥~=± ]*+[-+]?[.,]?\d")
_MAX_HEADER_ROWS = 5
_DESCRIPTION = re.compile(r"[cdst]|continuous|discrete|string|.*[ ?:{].*", re.DOTALL)
"""A question or a description, or one of Orange's types."""
_ORANGE_TYPE = re.compile("[cdst]?|continuous|discrete|string|text|time|basket")
_ORANGE_FLAGS = re.compile(r"(?:(?:[cimw]|class|ignore|meta|weight|[^ =]++=\S*+)(?: |$))*+")
_SURVEY_PLACEHOLDERS = ("Response", "Open-Ended Response")
"""What a survey's second row has under a question that stands alone."""


class Record(NamedTuple):
    line: int
    """Where it starts, counted from 1."""
    cells: list[str]


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return is_number(cell) or is_date(cell)


def is_measurement(cell: str) -> bool:
    """Whether a cell is a value in the wider sense, which includes `17:00` and `12 months`."""
    cell = cell.translate(_TO_HALF_WIDTH)
    return is_quantity(cell) or is_date(cell) or is_time_or_duration(cell)


def _value_test(cells: list[str]) -> Callable[[str], bool] | None:
    """The strictest test of a value that most of these cells pass."""
    for test in (is_value, is_measurement):
        if sum(map(test, cells)) > 0.6 * len(cells):
            return test
    return None


class ColumnContents:
    """What the columns hold in some rows, to judge another row by."""

    def __init__(self, rows: list[Record], header: list[str]) -> None:
        others = [cells for _, cells in rows if cells != header]
        if len(others) < 0.8 * len(rows) and not any(is_value(c) for r in others[:5] for c in r):
            others = [cells for _, cells in rows]  # Too common for a header that is repeated.
        self.columns = [
            Counter(cells) for cells in islice(zip_longest(*others, fillvalue=""), _MAX_COLUMNS)
        ]
        for counts in self.columns:
            for marker in ALL_MARKERS.intersection(counts):
                del counts[marker]
        self.value_tests = [_value_test(list(islice(counts, 10))) for counts in self.columns]
        """For each column, a test of whether a cell belongs in it. None for a column of labels."""

    def votes(self, cells: list[str]) -> tuple[float, float]:
        """Return two scores for a row: the evidence that it holds names, and values."""
        names = values = 0.0
        for cell, counts, belongs in zip(cells, self.columns, self.value_tests, strict=False):
            if not cell or not counts:
                continue
            if belongs and not belongs(cell) and cell not in ALL_MARKERS:
                names += 1
            elif (
                belongs or cell in ALL_MARKERS or (cell in counts and len(counts) < counts.total())
            ):
                values += 1
            elif len(counts) <= counts.total() / 2:
                names += 0.5  # It may be a rare label.
        return names, values


def recurs(row: Record, below: list[Record]) -> bool:
    """Whether any of a row's cells comes again in its column."""
    return any(a and a == b for _, cells in below for a, b in zip(row.cells, cells, strict=False))


def detect_header(first: list[str], contents: ColumnContents) -> tuple[bool, Question | None]:
    """Return whether the `first` row holds names, and a question if the evidence is mixed."""
    names, values = contents.votes(first)
    if not any(contents.columns):
        return not any(map(is_value, first)), None
    is_ambiguous = min(names, values) >= max(1, max(names, values) / 3)
    if _are_numeric_names(first, contents):
        names, values = contents.votes(["" if is_number(cell) else cell for cell in first])
        is_ambiguous = not names
    question = None
    if is_ambiguous:
        text = "The first row could hold names or values. Is it the header?"
        question = Question(text, "header", {"It is the header": True, "It is a row": False})
    return names >= values, question


def count_extra_header_rows(below: list[Record]) -> int:
    """How many of the rows under the names belong to the header: units, questions or types."""
    limit = min(_MAX_HEADER_ROWS - 1, len(below) // 2, len(below) - 2)
    # Each candidate is compared with the rows below all the candidates.
    for position in range(max(0, limit)):
        rest = [row for row in below[limit:] if row.cells != below[position].cells]
        is_rare = 10 * (len(below) - limit - len(rest)) <= len(below)
        if not is_rare or not _is_header_row(
            below[position].cells, ColumnContents(rest, []), position > 0
        ):
            return position
    return max(0, limit)


def count_orange_rows(below: list[Record]) -> int:
    """The rows of types and of flags in Orange's header, where a type may be a list of levels."""
    if len(below) < 4 or len(below[0].cells) < 2:
        return 0
    types, flags = below[0].cells, below[1].cells
    has_flags = all(map(_ORANGE_FLAGS.fullmatch, flags)) and not recurs(below[1], below[2:])
    if not has_flags and below[1].line == below[0].line + 1:  # Without flags, their row is blank.
        return 0
    has_list = False
    for cell, counts in zip(types, ColumnContents(below[2:], []).columns, strict=False):
        levels = {level.replace("\\ ", " ") for level in re.split(r"(?<!\\) +", cell)}
        if counts and counts.keys() <= levels:
            has_list |= len(levels) > 1
        elif cell in counts or not _ORANGE_TYPE.fullmatch(cell):
            return 0
    return 2 if has_flags else int(has_list)


def _is_header_row(cells: list[str], contents: ColumnContents, after_extra_row: bool) -> bool:
    """Whether a row has words where the others have numbers, or labels that no other row has."""
    n_words_above_numbers = n_new_labels = n_known_labels = n_descriptions = 0
    for cell, counts, belongs in zip(cells, contents.columns, contents.value_tests, strict=False):
        is_numeric = belongs is not None
        if cell in ALL_MARKERS or not counts:
            continue
        if (
            cell in _SURVEY_PLACEHOLDERS
            and cell not in counts
            and len(counts) > 1
            and not all(cells)
        ):
            return True
        if belongs and (belongs(cell) or cell in counts or _STARTS_WITH_NUMBER.match(cell)):
            return False
        if (belongs and NO_ANSWER.fullmatch(fold(cell))) or _is_numbered_like(cell, counts):
            return False
        n_words_above_numbers += is_numeric
        n_known_labels += cell in counts
        if (
            not is_numeric
            and cell not in counts
            and (after_extra_row or 5 * len(counts) <= counts.total())
        ):
            n_new_labels += 1
            n_descriptions += bool(_DESCRIPTION.fullmatch(cell))
    labels_needed = 5
    if after_extra_row:
        labels_needed = 1
    elif n_descriptions > n_new_labels / 2:
        labels_needed = 3
    enough = n_words_above_numbers > 0 or n_new_labels >= labels_needed
    # A survey's second row names the options of a question, which are also its answers.
    return enough and n_words_above_numbers + n_new_labels > 3 * n_known_labels


def _is_numbered_like(cell: str, counts: Counter[str]) -> bool:
    """Whether it differs only in its digits from the cells below, as `S1` does from `S27`."""
    own, *others = (re.sub("[0-9]+", "0", text) for text in (cell, *islice(counts, 10)))
    return "0" in own and 2 * others.count(own) > len(others)


def merge_names(rows: list[list[str]]) -> list[str]:
    """One name a column from a header of several rows.

    The first row names the columns, unless it has titles that span several. Under those the next
    row does, with the title in front where a name would be repeated.
    """
    names, *others = (list(row) for row in zip(*zip_longest(*rows, fillvalue=""), strict=True))
    titles = names
    for lower in others:
        filled_titles = list(titles)
        for n in range(1, len(filled_titles)):
            if lower[n] and not filled_titles[n]:
                filled_titles[n] = filled_titles[n - 1]
        runs = [list(run) for _, run in groupby(filled_titles)]
        spans = [len(run) for run in runs for _ in run]
        grouped = [
            bool(title) and span > 1 for title, span in zip(filled_titles, spans, strict=True)
        ]
        if not any(in_group and name for in_group, name in zip(grouped, lower, strict=True)):
            return [title or name for title, name in zip(titles, lower, strict=True)]
        uses = Counter(lower)
        # A survey has `Response` under every question that stands alone.
        has_placeholders = any(
            uses[name] > 1
            for name, in_group in zip(lower, grouped, strict=True)
            if name and not in_group
        )
        titles = []
        for title, name, is_grouped in zip(filled_titles, lower, grouped, strict=True):
            if is_grouped and name and uses[name] > 1:
                titles.append(f"{title}: {name}")
            elif has_placeholders and not is_grouped:
                titles.append(title or name)
            else:
                titles.append(name or title)
    return titles


def _are_numeric_names(cells: list[str], contents: ColumnContents) -> bool:
    """Whether a row's numbers are names: 0, 1, 2, or years or wavelengths unlike those below."""
    pairs = [
        (c, counts) for c, counts in zip(cells, contents.columns, strict=False) if is_number(c)
    ]
    try:
        numbers = [float(cell) for cell, _ in pairs]
        below = [[float(cell) for cell in counts if is_number(cell)] for _, counts in pairs]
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
    names = [_clean_name(name) or f"column_{n}" for n, name in enumerate(header or [""] * width, 1)]
    names = _deduplicate(names)
    for position, name in enumerate(given[:width]):
        names[position] = _clean_name(name) or names[position]
    return _deduplicate(names)


def _clean_name(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").strip().splitlines())


def _deduplicate(names: list[str]) -> list[str]:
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
