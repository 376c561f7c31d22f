"""Splitting lines of text into cells, and finding the separator that does it best."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ..data.options import SEPARATORS
from .numbers import is_number
from .unpacking import BLOCK

csv.field_size_limit(4 * BLOCK)

_BLANK_SEPARATED = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_UNSPLIT = re.compile(r"[,;\t|]|^[-\d.]+ +[-\d.?]+(?: |$)")


class Record(NamedTuple):
    line: int
    """Where it starts, counted from 1."""
    cells: list[str]


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Record]:
    """Every record, blank ones included. A quoted cell may run over several lines."""
    if separator == " ":
        for number, line in enumerate(lines, first):
            if '"' in line:
                found = _BLANK_SEPARATED.findall(line)
                yield Record(number, [bare or quoted.replace('""', '"') for quoted, bare in found])
            else:
                yield Record(number, line.split())
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = first
    for cells in reader:
        yield Record(start, cells)
        start = first + reader.line_num


def guess_separator(lines: list[str], also: str | None = None) -> str:
    """The one that gives rows of equal width, with no other separator left in their cells."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    candidates = dict.fromkeys(["\t", ";", "|", also or ",", *SEPARATORS])
    fits = {sign: _fit(list(islice(split(lines, sign), 100))) for sign in candidates}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > 0 else ","


def _fit(records: list[Record]) -> float:
    rows = [record.cells for record in records if len(record.cells) > 1]
    if len(rows) <= len(records) / 2:
        return 0.0
    alike = Counter(map(len, rows)).most_common(1)[0][1]
    cells = [cell.strip() for row in rows for cell in row[:30]]
    unsplit = sum(bool(_UNSPLIT.search(cell)) and not is_number(cell) for cell in cells)
    return (len(rows) + alike) / len(records) * (1 - 0.7 * unsplit / len(cells))
