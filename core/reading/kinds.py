"""Deciding which kind a column is: the one that most of its cells fit."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.read_options import Question
from ..data.schema import DecimalMark, Kind
from ..types import Bools
from . import dates, numbers, times, unused_columns
from .amounts import SAMPLE, Amounts, read_plain
from .cells import is_text, shorten, speaks_of
from .columns import ColumnReader, Typed
from .datetimes import Dates, Times, clock_kinds, read_stored
from .grid import Grid
from .header import is_measure

_LOOKS: dict[Kind, Callable[[str], bool]] = {
    "date": dates.is_date,
    "time": times.is_clock,
    "duration": times.is_clock,
    "number": numbers.is_quantity,
}
_DATED = r"^(?:date|datum|fecha)|(?<!to )(?:date|dob|\w*datum)$"
_PLURALS = {"number": "numbers", "date": "dates", "time": "times", "duration": "durations"}


def usual_decimal(grid: Grid) -> DecimalMark | None:
    """The file's decimal mark, for a column whose own numbers fit either."""
    marks = [
        "." if grid.markers and pa.types.is_floating(cells.type) else _own_decimal(cells)
        for cells in grid.columns
    ]
    lead = marks.count(".") - marks.count(",")
    return None if not lead else "." if lead > 0 else ","


def _own_decimal(cells: pa.ChunkedArray) -> DecimalMark | None:
    first = _first_words(cells)
    return None if numbers.are_choices(first) else numbers.decimal_mark(first)


def _first_words(cells: pa.ChunkedArray) -> list[str]:
    """Its first cells of text, if any of them has a mark."""
    first = cells[:SAMPLE].flatten()[0] if pa.types.is_struct(cells.type) else cells[:SAMPLE]
    if pa.types.is_dictionary(first.type):
        first = first.cast(first.type.value_type)
    if not is_text(first) or not pc.any(pc.match_substring_regex(first, "[.,]")).as_py():
        return []
    return [cell for cell in pc.utf8_trim_whitespace(first).to_numpy().tolist() if cell]


def read_column(reader: ColumnReader, decimal: DecimalMark | None, day_first: bool | None) -> Typed:
    """As the kind that the user set, or else the one that fits. The file's habits break ties."""
    kind = reader.own.kind or ("category" if reader.own.order else None)
    if kind == "text":
        return replace(reader.as_text(), unused="free text")
    if kind is None and (reason := _plainly_text(reader)):
        return replace(reader.as_text(), unused=reason)
    labelled = kind == "category" if kind else _is_coded(reader) or _are_choices(reader, decimal)
    if not labelled and (typed := read_values(reader, kind, decimal, day_first)):
        return typed
    spellings = reader.spellings
    labels = spellings.text.filter(~reader.gaps)
    reason = unused_columns.about_text(
        reader.name, labels, spellings.rows(~reader.gaps), len(reader.cells)
    )
    if kind is None and reason not in (None, unused_columns.CONSTANT, unused_columns.EMPTY):
        reader.notes.clear()  # Why an identifier is no number is of no interest.
        return replace(reader.as_text(), unused=reason)
    typed = reader.as_category()
    if len(typed.column.levels) <= 1 and not (typed.column.levels and typed.column.has_gaps):
        return replace(
            typed, unused=unused_columns.CONSTANT if typed.column.levels else unused_columns.EMPTY
        )
    return typed


def read_values(
    reader: ColumnReader, kind: Kind | None, decimal: DecimalMark | None, day_first: bool | None
) -> Typed | None:
    """As a kind that has thresholds. With no kind given, None if the cells are labels."""
    if typed := read_stored(reader, kind):
        return typed
    if kind in (None, "number"):
        decimal = reader.options.decimal or _own_decimal(reader.cells) or decimal
        if typed := read_plain(reader, decimal):
            if kind or not _are_day_numbers(reader.name, typed):
                return typed
            kind = "date"

    def attempt(tried: Kind) -> Amounts | Dates | Times:
        if tried == "number":
            return Amounts.of(reader, decimal)
        return (
            Dates.of(reader, day_first, bool(kind)) if tried == "date" else Times.of(reader, tried)
        )

    if kind:
        return attempt(kind).read()
    order: tuple[Kind, ...] = ("date", *clock_kinds(reader), "number")
    likely = _likely(reader)
    attempts = {tried: attempt(tried) for tried in order if tried in likely}
    if not reader.spellings.rows(~reader.value_gaps):
        attempts = {"number": attempt("number")}
    for tried in sorted(attempts, key=lambda tried: -reader.spellings.rows(attempts[tried].fit)):
        if not attempts[tried].are_labels():
            return attempts[tried].read() if _mostly(reader, attempts[tried].fit, tried) else None
    return None


def _are_day_numbers(name: str, typed: Typed) -> bool:
    """Whether a column that is named as a date lost its format on the way from a spreadsheet."""
    sizes = typed.column.sizes
    if typed.column.decimal == "," or (sizes and sizes[0] < 3_000):
        return False
    return speaks_of(name, _DATED) and dates.are_day_numbers(typed.values)


def _is_coded(reader: ColumnReader) -> bool:
    """Whether the file declares categories. Parquet may list its text only to save room."""
    stored = reader.cells.type
    if not pa.types.is_dictionary(stored):
        return False
    return (
        bool(stored.ordered)
        or reader.grid.format != "parquet"
        or not is_text(pa.array([], stored.value_type))
    )


def _are_choices(reader: ColumnReader, usual: DecimalMark | None) -> bool:
    if usual == "," or not numbers.are_choices(_first_words(reader.cells)):
        return False
    spellings = reader.spellings
    cells = spellings.text.filter(~reader.value_gaps).to_pylist()
    if not numbers.are_choices(cells * 2):
        return False
    example = shorten(next(cell for cell in cells if "," in cell))
    text = f"{reader.name} has cells such as {example}, read as lists of choices. Are they numbers?"
    choices = {"They are lists": "category", "They are numbers": "number"}
    reader.questions.append(Question(text, "kind", choices, reader.name))
    return True


def _plainly_text(reader: ColumnReader) -> str | None:
    """Spares a long column of identifiers the search for distinct values, which is slow."""
    cells = reader.cells
    if len(cells) < 100_000 or not is_text(cells):
        return None
    first = [cell.strip() for cell in cells[:20].drop_null().to_pylist()]
    if len(set(first)) < 20 or any(map(is_measure, first)):
        return None
    # Were each value there just twice, this many rows would hold about 50 equal pairs.
    size = 10 * math.isqrt(len(cells))
    sample = cells.take(np.random.default_rng(0).choice(len(cells), size, replace=False)).unique()
    return (
        unused_columns.about_text(reader.name, sample, size, size) if len(sample) == size else None
    )


def _likely(reader: ColumnReader) -> set[Kind]:
    """The kinds that enough of a few spellings, from all over the column, fit to try them all."""
    text = reader.spellings.narrow.filter(~reader.value_gaps)
    sample = text[:: len(text) // 60 + 1].to_pylist()
    enough = max(1, len(sample) / 4)
    fitting = {kind for kind, looks in _LOOKS.items() if sum(map(looks, sample)) >= enough}
    return fitting | reader.spellings.stored.keys()


def _mostly(reader: ColumnReader, fits: Bools, kind: Kind) -> bool:
    """Whether the cells that do not fit are strays, rather than labels such as `3+`."""
    spellings, known = reader.spellings, ~reader.value_gaps
    fits, strays = fits & known, ~fits & known
    good, bad = spellings.rows(fits), spellings.rows(strays)
    if not bad:
        return bool(good) or not reader.spellings.rows(~reader.gaps)
    if good <= bad:
        return False
    if fits.sum() <= 10 and bad > 2 and bad > good / 100:
        mostly = False
    else:
        mostly = bad <= max(good / 9, good >= 3, 2 * (good >= 8)) or (
            strays.sum() <= 3 and fits.sum() > 10
        )
    if not mostly:
        reader.notes.append(
            f"{reader.name} is not read as {_PLURALS[kind]}, "
            f"as it also has {reader.describe(strays)}."
        )
    return mostly
