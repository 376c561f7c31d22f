"""Deciding which kind a column is: the one that most of its cells fit."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.notes import Impact, Note
from ..data.read_options import Question
from ..data.schema import DecimalMark, Kind
from ..types import Bools
from . import dates, numbers, times, unused_columns
from .category_columns import read_as_category
from .cells import is_text, name_mentions, shorten
from .columns import ColumnReader, TypedColumn
from .datetime_columns import DateCandidate, TimeCandidate, read_stored_datetimes, time_kinds
from .grid import Grid
from .header import is_measurement
from .number_columns import SAMPLE_ROWS, NumberCandidate, read_plain_numbers

_LOOKS_LIKE: dict[Kind, Callable[[str], bool]] = {
    "date": dates.is_date,
    "time": times.is_time_or_duration,
    "duration": times.is_time_or_duration,
    "number": numbers.is_quantity,
}
_DATE_NAMES = r"^(?:date|datum|fecha)|(?<!to )(?:date|dob|\w*datum)$"
_PLURALS = {"number": "numbers", "date": "dates", "time": "times", "duration": "durations"}


def file_decimal_mark(grid: Grid) -> DecimalMark | None:
    """The file's decimal mark, for a column whose own numbers fit either."""
    marks = [
        "." if grid.markers and pa.types.is_floating(cells.type) else _column_decimal_mark(cells)
        for cells in grid.columns
    ]
    points, commas = marks.count("."), marks.count(",")
    if points == commas:
        return None
    return "." if points > commas else ","


def _column_decimal_mark(cells: pa.ChunkedArray) -> DecimalMark | None:
    first = _first_marked_cells(cells)
    return None if numbers.are_multiple_choice(first) else numbers.decimal_mark(first)


def _first_marked_cells(cells: pa.ChunkedArray) -> list[str]:
    """A column's first cells of text. Empty if none of them has a point or a comma."""
    first = cells[:SAMPLE_ROWS]
    if pa.types.is_struct(first.type):  # Mixed types, of which text is the first.
        first = first.flatten()[0]
    if pa.types.is_dictionary(first.type):
        first = first.cast(first.type.value_type)
    if not is_text(first) or not pc.any(pc.match_substring_regex(first, "[.,]")).as_py():
        return []
    return [cell for cell in pc.utf8_trim_whitespace(first).to_numpy().tolist() if cell]


def read_column(
    reader: ColumnReader, decimal: DecimalMark | None, day_first: bool | None
) -> TypedColumn:
    """Read a column as the kind that the user set, or else the one that most cells fit.

    `decimal` and `day_first` are what the file's other columns suggest, and only break ties.
    """
    kind = reader.column_options.kind or ("category" if reader.column_options.order else None)
    if kind == "text":
        return replace(reader.read_as_text(), unused="free text")
    if kind is None and (reason := _identifier_by_sample(reader)):
        return replace(reader.read_as_text(), unused=reason)
    is_category = kind == "category"
    if kind is None:
        is_category = _is_declared_category(reader) or _is_multiple_choice(reader, decimal)
    if not is_category and (typed := read_values(reader, kind, decimal, day_first)):
        return typed
    spellings = reader.spellings
    labels = spellings.text.filter(~reader.is_missing_label)
    reason = unused_columns.reason_for_text(
        reader.name, labels, spellings.count_rows(~reader.is_missing_label), len(reader.cells)
    )
    if kind is None and reason not in (None, unused_columns.CONSTANT, unused_columns.EMPTY):
        reader.notes.clear()  # Why an identifier is no number is of no interest.
        return replace(reader.read_as_text(), unused=reason)
    typed = read_as_category(reader)
    if not typed.column.levels:
        return replace(typed, unused=unused_columns.EMPTY)
    if len(typed.column.levels) == 1 and not typed.column.has_missing:
        return replace(typed, unused=unused_columns.CONSTANT)
    return typed


def read_values(
    reader: ColumnReader, kind: Kind | None, decimal: DecimalMark | None, day_first: bool | None
) -> TypedColumn | None:
    """Read a column as numbers, dates, times or durations.

    With no `kind`, the one that fits best is used, and None is returned if the cells are labels.
    """
    if typed := read_stored_datetimes(reader, kind):
        return typed
    if kind in (None, "number"):
        decimal = reader.options.decimal or _column_decimal_mark(reader.cells) or decimal
        if typed := read_plain_numbers(reader, decimal):
            if kind or not _holds_serial_dates(reader.name, typed):
                return typed
            kind = "date"

    def candidate(as_kind: Kind) -> NumberCandidate | DateCandidate | TimeCandidate:
        if as_kind == "number":
            return NumberCandidate.of(reader, decimal)
        if as_kind == "date":
            return DateCandidate.of(reader, day_first, required=bool(kind))
        return TimeCandidate.of(reader, as_kind)

    if kind:
        return candidate(kind).read()
    order: tuple[Kind, ...] = ("date", *time_kinds(reader), "number")
    likely = _candidate_kinds(reader)
    candidates = {as_kind: candidate(as_kind) for as_kind in order if as_kind in likely}
    if not reader.spellings.count_rows(~reader.is_missing_value):
        candidates = {"number": candidate("number")}
    n_parsed = {
        as_kind: reader.spellings.count_rows(parsed.is_valid)
        for as_kind, parsed in candidates.items()
    }
    for as_kind in sorted(candidates, key=n_parsed.__getitem__, reverse=True):
        best = candidates[as_kind]
        if not best.are_labels():
            return best.read() if _enough_cells_parse(reader, best.is_valid, as_kind) else None
    return None


def _holds_serial_dates(name: str, typed: TypedColumn) -> bool:
    """Whether a column that is named as a date lost its format on the way from a spreadsheet."""
    sizes = typed.column.sizes
    if typed.column.decimal == "," or (sizes and sizes[0] < 3_000):
        return False
    return name_mentions(name, _DATE_NAMES) and dates.are_serial_dates(typed.values)


def _is_declared_category(reader: ColumnReader) -> bool:
    """Whether the file declares categories. Parquet may list its text only to save room."""
    stored = reader.cells.type
    if not pa.types.is_dictionary(stored):
        return False
    return (
        bool(stored.ordered)
        or reader.grid.format != "parquet"
        or not is_text(pa.array([], stored.value_type))
    )


def _is_multiple_choice(reader: ColumnReader, file_decimal: DecimalMark | None) -> bool:
    if file_decimal == "," or not numbers.are_multiple_choice(_first_marked_cells(reader.cells)):
        return False
    spellings = reader.spellings
    cells = spellings.text.filter(~reader.is_missing_value).to_pylist()
    # These cells are distinct, and the test expects answers to repeat.
    if not numbers.are_multiple_choice(cells * 2):
        return False
    example = shorten(next(cell for cell in cells if "," in cell))
    text = f"{reader.name} has cells such as {example}, read as lists of choices. Are they numbers?"
    choices = {"They are lists": "category", "They are numbers": "number"}
    reader.questions.append(Question(text, "kind", choices, reader.name))
    return True


def _identifier_by_sample(reader: ColumnReader) -> str | None:
    """Why a long column is unused, if a sample shows that, which saves encoding it all."""
    cells = reader.cells
    if len(cells) < 100_000 or not is_text(cells):
        return None
    first = [cell.strip() for cell in cells[:20].drop_null().to_pylist()]
    if len(set(first)) < 20 or any(map(is_measurement, first)):
        return None
    # Were each value there just twice, this many rows would hold about 50 equal pairs.
    size = 10 * math.isqrt(len(cells))
    sample = cells.take(np.random.default_rng(0).choice(len(cells), size, replace=False)).unique()
    if len(sample) < size:
        return None
    return unused_columns.reason_for_text(reader.name, sample, size, size)


def _candidate_kinds(reader: ColumnReader) -> set[Kind]:
    """The kinds worth parsing: those that a quarter of a sample of the spellings look like."""
    text = reader.spellings.half_width.filter(~reader.is_missing_value)
    sample = text[:: len(text) // 60 + 1].to_pylist()
    enough = max(1, len(sample) / 4)
    fitting = {kind for kind, looks in _LOOKS_LIKE.items() if sum(map(looks, sample)) >= enough}
    return fitting | reader.spellings.stored.keys()


def _enough_cells_parse(reader: ColumnReader, parsed: Bools, kind: Kind) -> bool:
    """Whether the cells that do not parse are stray errors, rather than labels such as `3+`."""
    spellings, present = reader.spellings, ~reader.is_missing_value
    parsed, unparsed = parsed & present, ~parsed & present
    n_parsed, n_unparsed = spellings.count_rows(parsed), spellings.count_rows(unparsed)
    if not n_unparsed:
        return bool(n_parsed) or not reader.spellings.count_rows(~reader.is_missing_label)
    if n_parsed <= n_unparsed:
        return False
    if parsed.sum() <= 10 and n_unparsed > 2 and n_unparsed > n_parsed / 100:
        enough = False
    else:
        is_small_share = n_unparsed <= n_parsed / 9
        is_odd_cell = (n_unparsed == 1 and n_parsed >= 3) or (n_unparsed == 2 and n_parsed >= 8)
        are_markers = unparsed.sum() <= 3 and parsed.sum() > 10
        enough = is_small_share or is_odd_cell or are_markers
    if not enough:
        reader.notes.append(
            Note(
                f"{reader.name} is not read as {_PLURALS[kind]}, "
                f"as it also has {reader.describe(unparsed)}.",
                Impact.DOUBTFUL,
                "not numbers",
            )
        )
    return enough
