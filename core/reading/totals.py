"""Removing empty margins, totals and remarks from a table that was laid out by hand.

A word alone does not make a total, as `Total loss` is a kind of claim and Total an oil company.
A row is skipped if its figures also add up, or if it stands where and as only a total would.
"""

import re
from collections import ChainMap, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrow_columns import MIXED
from ..data.read_options import ReadOptions
from ..runtime.threads import checkpoint, parallel_map
from ..types import Bools, Floats, Ints
from . import numbers
from .cells import ALL_MARKERS, as_mask, as_text, is_text, shorten
from .grid import Grid, has_text
from .header import is_value

_SUM = "totals?|totale[ns]?|totaux|totaal|totalt|summe|sum|suma|soma|gesamt"
_SUM += "|insgesamt|razem|итого|всего"
_GRAND_TOTAL = f"(?:grand|sub)[- ]?(?:{_SUM})|sous[- ]total|total g[eé]n[eé]ral|zwischensumme"
_GRAND_TOTAL += "|gesamtsumme|gesamtergebnis|合计|总计|小计|合計|小計|総計"
_MEAN = "average|avg|mean"
_NAMES_A_TOTAL = rf"(?:^|[\s(\[*_-])(?:{_GRAND_TOTAL}|{_SUM}|{_MEAN}|all|overall)(?:$|[\s:.)\]*_-])"
_IS_GRAND_TOTAL = re.compile(rf"(?:^|\s)(?:{_GRAND_TOTAL}):?$", re.IGNORECASE)
_IS_SUM = re.compile(
    rf"(?:^|\s)(?:{_GRAND_TOTAL}|{_SUM}):?$|^(?:{_GRAND_TOTAL}|{_SUM})(?: for |:)", re.IGNORECASE
)
_IS_STATISTIC = re.compile(
    rf"(?:{_SUM}|{_MEAN}|median|count|n|min(?:imum)?|max(?:imum)?|sd|std?[. ]*(?:dev[.]?)?"
    r"|standard deviation|variance):?",
    re.IGNORECASE,
)
_LABEL_COLUMNS = 4
_MAX_ROWS_SEARCHED = 20_000
_EVIDENCE_COLUMNS = 30
"""How many columns, from the left, are evidence about a row."""
_FOOTER_ROWS = 10


def trim_columns(grid: Grid) -> None:
    """Drop columns at either edge with no name and no value, as a trailing separator makes."""

    def is_empty(position: int) -> bool:
        return not (grid.header and grid.header[position]) and grid.is_blank(position)

    start, stop = 0, len(grid.columns)
    while stop > 1 and is_empty(stop - 1):
        stop -= 1
    while start < stop - 1 and is_empty(start):
        start += 1
    grid.keep_columns(start, stop)


def trim_rows(grid: Grid, options: ReadOptions) -> None:
    """Drop empty rows, and unless they are to be kept, totals and the remarks at the foot."""
    grid.drop_rows(grid.rows_equal_to([""] * len(grid.columns)), "empty rows")
    if options.keep_totals or len(grid.columns) == 1 or (before := len(grid)) < 3:
        return
    stop, footer_text = len(grid), ""
    while stop > max(2, len(grid) - _FOOTER_ROWS) and (text := _footer_text(grid, stop - 1)):
        stop, footer_text = stop - 1, text
    totals, label = _find_totals(grid, stop, _labelled_as_totals(grid, stop))
    is_footer = np.arange(len(grid)) >= stop
    grid.drop_rows(totals, f"as totals of other rows, from {shorten(label)}")
    grid.drop_rows(is_footer[~totals], f"below the table, from {shorten(footer_text)}")
    for max_rows in (
        _MAX_ROWS_SEARCHED,
        1,
    ):  # Other rows may be blank there because a value is missing.
        totals = _find_totals(grid, len(grid), _unlabelled_rows(grid, max_rows))[0]
        grid.drop_rows(totals, "as totals of other rows")
    if len(grid) < before:
        grid.assumed = grid.assumed.replace(keep_totals=False)


def _cells(grid: Grid, row: int) -> list[str]:
    return [as_text(column[row : row + 1])[0].as_py().strip() for column in grid.columns[:60]]


def _footer_text(grid: Grid, row: int) -> str | None:
    """The text that marks a row at the foot as a total or a remark, if no other row has it."""
    cells = _cells(grid, row)
    filled = [position for position, cell in enumerate(cells) if cell]
    if not filled:
        return None
    column, text = grid.columns[filled[0]], cells[filled[0]]
    if not has_text(column) or is_value(text) or text in ALL_MARKERS:
        return None
    figures = all(is_value(cells[n]) or cells[n] in ALL_MARKERS for n in filled[1:])
    if filled != [0] and not (figures and _is_summary_row(grid, row, filled[0])):
        return None
    is_unique = pc.sum(pc.equal(pc.utf8_trim_whitespace(_text(column)), text)).as_py() == 1
    return text if is_unique else None


def _is_summary_row(grid: Grid, row: int, position: int) -> bool:
    """Whether a row is a summary. Max may be a person, so such a word needs more evidence."""
    above, text, *below = as_text(grid.columns[position][row - 1 : row + 2]).to_pylist()
    if _IS_GRAND_TOTAL.search(text := text.strip()) or re.fullmatch(f"(?i:{_MEAN}):?", text):
        return True
    if not _IS_STATISTIC.fullmatch(text):
        return False
    if any(_IS_STATISTIC.fullmatch(other.strip()) for other in (above, *below)):
        return True
    if not _IS_SUM.search(text):
        return False
    for column in grid.columns[:_EVIDENCE_COLUMNS]:
        if (values := _numeric_values(column[: row + 1])) is not None and not (
            np.fmin.reduce(values[:-1]) <= values[-1] <= np.fmax.reduce(values[:-1])
        ):
            return True
    return not all(_cells(grid, row))


def _unlabelled_rows(grid: Grid, max_rows: int) -> dict[int, str]:
    """The rows that start with a blank cell. Of more than `max_rows` rows, only the last counts."""
    start = 0 if len(grid) <= max_rows else len(grid) - 1
    rows = start + np.flatnonzero(_blank(grid.columns[0][start:]))
    return dict.fromkeys(rows.tolist(), "")


def _find_totals(grid: Grid, stop: int, labels: dict[int, str]) -> tuple[Bools, str]:
    """Which of some rows above `stop` are totals or subtotals, and the label of the first."""
    totals = np.zeros(len(grid), bool)
    if not labels:
        return totals, ""
    rows = np.array(sorted(labels))
    numeric = [_numeric_values(column[:stop]) for column in grid.columns[:_EVIDENCE_COLUMNS]]
    n_matching, filled = _count_matching_sums(
        [values for values in numeric if values is not None], rows, stop
    )
    adds_up = n_matching >= np.maximum(filled / 3, [1 if labels[row] else 2 for row in rows])
    label_columns = [
        column[:stop]
        for column, values in zip(grid.columns, numeric, strict=False)
        if values is None
    ]
    lacks_label = _lacks_label(label_columns, rows)

    # A label that many rows share is judged by most of them, so that chance decides nothing.
    positions_of = defaultdict(list)
    for position, row in enumerate(rows.tolist()):
        positions_of[labels[row]].append(position)
    for label, positions in positions_of.items():
        is_subtotal = _IS_SUM.search(label) and lacks_label[positions].all()
        is_grand_total = _IS_GRAND_TOTAL.search(label) and len(positions) == 1
        totals[rows[positions]] = bool(
            is_subtotal or is_grand_total or adds_up[positions].mean() > 0.5
        )
    is_sum = np.array([bool(_IS_SUM.search(labels[row])) for row in rows])
    if totals.sum() > len(rows) / 2:  # Then the rest are totals too, say of a group of one row.
        totals[rows[is_sum]] = True
    elif len(positions_of) > 2:  # Among many names such as `All Saints`, one may add up by chance.
        totals[rows[~is_sum]] = False
    return totals, labels[int(np.argmax(totals))] if totals.any() else ""


def _labelled_as_totals(grid: Grid, stop: int) -> dict[int, str]:
    """The rows that have a word such as `total` in one of the first columns, with that cell."""

    def in_column(column: pa.ChunkedArray) -> dict[int, str]:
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
            rows = np.flatnonzero(as_mask(pc.is_in(text, found)))
            cells = pc.utf8_trim_whitespace(text.take(rows)).to_pylist()
            if len(rows) <= stop / 2:
                return dict(zip(rows.tolist(), cells, strict=True))
        return {}

    return dict(ChainMap(*parallel_map(in_column, filter(has_text, grid.columns[:_LABEL_COLUMNS]))))


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.struct_field(column, "text") if column.type == MIXED else column


def _numeric_values(column: pa.ChunkedArray) -> Floats | None:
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


def _count_matching_sums(columns: list[Floats], rows: Ints, stop: int) -> tuple[Ints, Ints]:
    """For each of `rows`, count the columns where it sums or averages others, and has a number.

    Four ranges of other rows are tried: back to the last total, on to the next, several groups,
    and the whole table.
    """
    position = np.arange(len(rows))
    bounds = np.concatenate([[0], rows, [stop]])
    # Where two totals stand together, the second covers several groups.
    outer = np.where(np.diff(rows, prepend=-2) == 1, rows, 0)
    section_start = np.concatenate([[0], np.maximum.accumulate(outer)[:-1]])
    starts = np.array([bounds[position], rows, section_start, np.zeros_like(rows)])
    ends = np.array([rows, bounds[position + 2], rows, np.full_like(rows, stop)])
    sums, means, filled = (
        np.zeros(starts.shape, int),
        np.zeros(starts.shape, int),
        np.zeros_like(rows),
    )
    for values in columns:
        candidates, counted = values[rows], np.isfinite(values) & (np.abs(values) < 1e200)
        counted[rows] = False
        running_sum = np.concatenate([[0], np.cumsum(np.where(counted, values, 0))])
        running_count = np.concatenate([[0], np.cumsum(counted)])
        total, n = (
            running_sum[ends] - running_sum[starts],
            running_count[ends] - running_count[starts],
        )
        is_testable = (n >= 2) & (candidates != 0)
        # Each printed figure may be rounded, and so may the total.
        whole = (values[counted] % 1 == 0).all()
        sums += is_testable & np.isclose(total, candidates, rtol=1e-9 if whole else 1e-3, atol=0)
        # Where values hardly vary, as latitudes do, every row is near the mean.
        tolerance = np.minimum(
            np.abs(candidates) / 1_000, np.std(values[counted]) / 100 if n.any() else 0
        )
        means += (
            is_testable
            & (candidates % 1 != 0)
            & (np.abs(total / np.maximum(n, 1) - candidates) < tolerance)
        )
        filled += ~np.isnan(candidates)
    # A mean is easily hit by chance, so it counts only beside a sum or other means.
    return np.where((sums > 0) | (means > 1), sums + means, 0).max(axis=0), filled


def _lacks_label(columns: list[pa.ChunkedArray], rows: Ints) -> Bools:
    """Whether each row is blank in a column that every other row fills."""
    lacking = np.zeros(len(rows), bool)
    for blank in map(_blank, columns):
        if blank.sum() == blank[rows].sum():
            lacking |= blank[rows]
    return lacking


def _blank(column: pa.ChunkedArray) -> Bools:
    return as_mask(pc.equal(column, "").fill_null(True) if is_text(column) else column.is_null())
