"""Trimming what is no data from a table that was laid out by hand: margins, totals and remarks.

A word alone does not make a total, as `Total loss` is a kind of claim and Total an oil company.
A row is skipped if its figures also add up, or if it stands where and as only a total would.
"""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrow_columns import MIXED
from ..data.read_options import ReadOptions
from ..runtime.threads import checkpoint
from ..types import Bools, Floats, Ints
from . import numbers
from .cells import GAPS, as_text, flags, is_text, shorten
from .grid import Grid, has_text
from .header import is_value

_SUM = "totals?|totale[ns]?|totaux|totaal|totalt|summe|sum|suma|soma|gesamt"
_SUM += "|insgesamt|razem|итого|всего"
_CERTAIN = f"(?:grand|sub)[- ]?(?:{_SUM})|sous[- ]total|total g[eé]n[eé]ral|zwischensumme"
_CERTAIN += "|gesamtsumme|gesamtergebnis|合计|总计|小计|合計|小計|総計"
_MEAN = "average|avg|mean"
_NAMES_A_TOTAL = rf"(?:^|[\s(\[*_-])(?:{_CERTAIN}|{_SUM}|{_MEAN}|all|overall)(?:$|[\s:.)\]*_-])"
_IS_CERTAIN = re.compile(rf"(?:^|\s)(?:{_CERTAIN}):?$", re.IGNORECASE)
_IS_SUM = re.compile(
    rf"(?:^|\s)(?:{_CERTAIN}|{_SUM}):?$|^(?:{_CERTAIN}|{_SUM})(?: for |:)", re.IGNORECASE
)
_IS_STATISTIC = re.compile(
    rf"(?:{_SUM}|{_MEAN}|median|count|n|min(?:imum)?|max(?:imum)?|sd|std?[. ]*(?:dev[.]?)?"
    r"|standard deviation|variance):?",
    re.IGNORECASE,
)
_LABEL_COLUMNS = 4
_MOST_BY_HAND = 20_000
_COLUMNS = 30
"""How many columns, from the left, are evidence about a row."""
_FOOTER_ROWS = 10


def trim_columns(grid: Grid) -> None:
    """Drop columns at either edge with no name and no value, as a trailing separator makes."""

    def is_void(position: int) -> bool:
        return not (grid.header and grid.header[position]) and grid.is_blank(position)

    start, stop = 0, len(grid.columns)
    while stop > 1 and is_void(stop - 1):
        stop -= 1
    while start < stop - 1 and is_void(start):
        start += 1
    grid.keep_columns(start, stop)


def trim_rows(grid: Grid, options: ReadOptions) -> None:
    """Drop empty rows, and unless they are to be kept, totals and the remarks at the foot."""
    grid.drop_rows(grid.rows_equal_to([""] * len(grid.columns)), "empty rows")
    if options.keep_totals or len(grid.columns) == 1 or (before := len(grid)) < 3:
        return
    stop, start = len(grid), ""
    while stop > max(2, len(grid) - _FOOTER_ROWS) and (text := _footer(grid, stop - 1)):
        stop, start = stop - 1, text
    totals, label = _totals(grid, stop, _labelled_as_totals(grid, stop))
    foot = np.arange(len(grid)) >= stop
    grid.drop_rows(totals, f"as totals of other rows, from {shorten(label)}")
    grid.drop_rows(foot[~totals], f"below the table, from {shorten(start)}")
    for most in (_MOST_BY_HAND, 1):  # Other rows may be blank there because a value is missing.
        totals = _totals(grid, len(grid), _unlabelled(grid, most))[0]
        grid.drop_rows(totals, "as totals of other rows")
    if len(grid) < before:
        grid.assumed = grid.assumed.replace(keep_totals=False)


def _cells(grid: Grid, row: int) -> list[str]:
    return [as_text(column[row : row + 1])[0].as_py().strip() for column in grid.columns[:60]]


def _footer(grid: Grid, row: int) -> str | None:
    """The words that show a last row to be a total or a remark. They are found in no other row."""
    cells = _cells(grid, row)
    filled = [position for position, cell in enumerate(cells) if cell]
    if not filled:
        return None
    column, text = grid.columns[filled[0]], cells[filled[0]]
    if not has_text(column) or is_value(text) or text in GAPS:
        return None
    figures = all(is_value(cells[n]) or cells[n] in GAPS for n in filled[1:])
    if filled != [0] and not (figures and _names_a_summary(grid, row, filled[0])):
        return None
    is_unique = pc.sum(pc.equal(pc.utf8_trim_whitespace(_text(column)), text)).as_py() == 1
    return text if is_unique else None


def _names_a_summary(grid: Grid, row: int, position: int) -> bool:
    """Max may be a person and Total a company, so such a word needs something to bear it out."""
    above, text, *below = as_text(grid.columns[position][row - 1 : row + 2]).to_pylist()
    if _IS_CERTAIN.search(text := text.strip()) or re.fullmatch(f"(?i:{_MEAN}):?", text):
        return True
    if not _IS_STATISTIC.fullmatch(text):
        return False
    if any(_IS_STATISTIC.fullmatch(other.strip()) for other in (above, *below)):
        return True
    if not _IS_SUM.search(text):
        return False
    for column in grid.columns[:_COLUMNS]:
        if (values := _figures(column[: row + 1])) is not None and not (
            np.fmin.reduce(values[:-1]) <= values[-1] <= np.fmax.reduce(values[:-1])
        ):
            return True
    return not all(_cells(grid, row))


def _unlabelled(grid: Grid, most: int) -> dict[int, str]:
    """The rows that start with a blank cell. Of more than `most` rows, only the last counts."""
    start = 0 if len(grid) <= most else len(grid) - 1
    rows = start + np.flatnonzero(_blank(grid.columns[0][start:]))
    return dict.fromkeys(rows.tolist(), "")


def _totals(grid: Grid, stop: int, labels: dict[int, str]) -> tuple[Bools, str]:
    """Which of some rows above `stop` are totals or subtotals, and the label of the first."""
    totals = np.zeros(len(grid), bool)
    if not labels:
        return totals, ""
    rows = np.array(sorted(labels))
    figures = [_figures(column[:stop]) for column in grid.columns[:_COLUMNS]]
    agreeing, filled = _add_up([values for values in figures if values is not None], rows, stop)
    adds_up = agreeing >= np.maximum(filled / 3, [1 if labels[row] else 2 for row in rows])
    worded = [c[:stop] for c, values in zip(grid.columns, figures, strict=False) if values is None]
    bare = _lack_labels(worded, rows)

    # A label that many rows share is judged by most of them, so that chance decides nothing.
    places = defaultdict(list)
    for place, row in enumerate(rows.tolist()):
        places[labels[row]].append(place)
    for label, own in places.items():
        plain = _IS_SUM.search(label) and bare[own].all()
        certain = _IS_CERTAIN.search(label) and len(own) == 1
        totals[rows[own]] = bool(plain or certain or adds_up[own].mean() > 0.5)
    sums = np.array([bool(_IS_SUM.search(labels[row])) for row in rows])
    if totals.sum() > len(rows) / 2:  # Then the rest are totals too, say of a group of one row.
        totals[rows[sums]] = True
    elif len(places) > 2:  # Among many names such as `All Saints`, one may add up by chance.
        totals[rows[~sums]] = False
    return totals, labels[int(np.argmax(totals))] if totals.any() else ""


def _labelled_as_totals(grid: Grid, stop: int) -> dict[int, str]:
    """The rows that have a word such as `total` in one of the first columns, with that cell."""
    labels: dict[int, str] = {}
    for column in filter(has_text, grid.columns[:_LABEL_COLUMNS]):
        text = _text(column[:stop])
        # Labels are matched once each. Among identifiers, it is quicker to pass over codes.
        if len(text[:2000].unique()) < 1900:
            distinct = text.unique()
        else:
            distinct = text.filter(pc.equal(pc.ascii_is_alnum(text), pc.ascii_is_alpha(text)))
        found = distinct.filter(
            pc.match_substring_regex(distinct, _NAMES_A_TOTAL, ignore_case=True)
        )
        if len(found := found.filter(pc.less(pc.utf8_length(found), 80))):
            rows = np.flatnonzero(flags(pc.is_in(text, found)))
            cells = pc.utf8_trim_whitespace(text.take(rows)).to_pylist()
            if len(rows) <= stop / 2:
                labels = dict(zip(rows.tolist(), cells, strict=True)) | labels
    return labels


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.struct_field(column, "text") if column.type == MIXED else column


def _figures(column: pa.ChunkedArray) -> Floats | None:
    """A column's numbers, with NaN for its other cells. None if it has none."""
    checkpoint()
    if column.type == MIXED:
        column = pc.struct_field(column, "number")
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return np.asarray(column.cast(pa.float64(), safe=False))
    first = pc.utf8_trim_whitespace(column[:100]).to_pylist() if is_text(column) else []
    if not any(cell and is_value(cell) for cell in first):
        return None
    coded = column.dictionary_encode(null_encoding="encode").combine_chunks()
    spellings = pc.utf8_trim_whitespace(coded.dictionary).fill_null("")
    mark = numbers.decimal_mark(filter(None, first)) or "."
    return numbers.parse(spellings, mark)[coded.indices.to_numpy()]


def _add_up(figures: list[Floats], rows: Ints, stop: int) -> tuple[Ints, Ints]:
    """For each row, in how many columns it is a sum or mean of other rows, and has a figure.

    The others are those back to the last total, those on to the next, those of several groups, or
    all of them.
    """
    place = np.arange(len(rows))
    bounds = np.concatenate([[0], rows, [stop]])
    # Where two totals stand together, the second covers several groups.
    outer = np.where(np.diff(rows, prepend=-2) == 1, rows, 0)
    reach = np.concatenate([[0], np.maximum.accumulate(outer)[:-1]])
    starts = np.array([bounds[place], rows, reach, 0 * rows])
    ends = np.array([rows, bounds[place + 2], rows, 0 * rows + stop])
    sums, means, filled = np.zeros(starts.shape, int), np.zeros(starts.shape, int), 0 * rows
    for values in figures:
        own, counted = values[rows], np.isfinite(values) & (np.abs(values) < 1e200)
        counted[rows] = False
        running = np.concatenate([[0], np.cumsum(np.where(counted, values, 0))])
        number = np.concatenate([[0], np.cumsum(counted)])
        total, n = running[ends] - running[starts], number[ends] - number[starts]
        telling = (n >= 2) & (own != 0)
        # Each printed figure may be rounded, and so may the total.
        whole = (values[counted] % 1 == 0).all()
        sums += telling & np.isclose(total, own, rtol=1e-9 if whole else 1e-3, atol=0)
        # Where values hardly vary, as latitudes do, every row is near the mean.
        near = np.minimum(np.abs(own) / 1_000, np.std(values[counted]) / 100 if n.any() else 0)
        means += telling & (own % 1 != 0) & (np.abs(total / np.maximum(n, 1) - own) < near)
        filled += ~np.isnan(own)
    # A mean is easily hit by chance, so it counts only beside a sum or other means.
    return np.where((sums > 0) | (means > 1), sums + means, 0).max(axis=0), filled


def _lack_labels(columns: list[pa.ChunkedArray], rows: Ints) -> Bools:
    """Whether each row is blank in a column that every other row fills."""
    lacking = np.zeros(len(rows), bool)
    for blank in map(_blank, columns):
        if blank.sum() == blank[rows].sum():
            lacking |= blank[rows]
    return lacking


def _blank(column: pa.ChunkedArray) -> Bools:
    return flags(pc.equal(column, "").fill_null(True) if is_text(column) else column.is_null())
