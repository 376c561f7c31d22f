"""Deciding whether a column holds numbers, dates, categories or text."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..data.options import AmbiguousFileError, Question
from ..data.schema import DecimalMark, Kind
from ..types import Bools, Floats
from . import advice, dates, numbers
from .cells import is_text, matches, shorten
from .columns import ColumnReader, Typed
from .grid import Grid
from .header import is_value

UNSETTLED = "dates that could be day or month first: say which"
_SAMPLE = 200


def usual_decimal(grid: Grid) -> DecimalMark | None:
    """The file's decimal mark, for a column whose own numbers fit either."""
    marks = [
        numbers.decimal_mark(cells[:_SAMPLE].drop_null().to_pylist()) if is_text(cells) else "."
        for cells in grid.columns
        if is_text(cells) or (grid.markers and pa.types.is_floating(cells.type))
    ]
    lead = marks.count(".") - marks.count(",")
    return None if not lead else "." if lead > 0 else ","


def read_column(reader: ColumnReader, decimal: DecimalMark | None, day_first: bool | None) -> Typed:
    """As the kind that the user set, or else the one that fits. The file's habits break ties."""
    kind = reader.options.column(reader.name).kind
    if kind is None and (reason := _plainly_text(reader)):
        return replace(reader.as_text(), unused=reason)
    if kind in (None, "number") and (typed := read_numbers(reader, decimal, kind)):
        return typed
    if kind in (None, "date") and (typed := read_dates(reader, day_first, kind)):
        return typed
    if kind == "text":
        return replace(reader.as_text(), unused="free text")
    spellings = reader.spellings
    labels = spellings.text.filter(~reader.gaps)
    reason = advice.about_text(reader.name, labels, spellings.rows(~reader.gaps), len(reader.cells))
    if kind is None and reason not in (None, advice.CONSTANT, advice.EMPTY):
        reader.notes.clear()  # Why an identifier is no number is of no interest.
        return replace(reader.as_text(), unused=reason)
    typed = reader.as_category()
    if len(typed.column.levels) <= 1 and not (typed.column.levels and typed.column.has_gaps):
        return replace(typed, unused=advice.CONSTANT if typed.column.levels else advice.EMPTY)
    return typed


def read_numbers(
    reader: ColumnReader, usual: DecimalMark | None, kind: Kind | None
) -> Typed | None:
    cells, chosen = reader.cells, reader.options.decimal
    if not chosen and is_text(cells):
        usual = numbers.decimal_mark(cells[:_SAMPLE].drop_null().to_pylist()) or usual
    if typed := reader.plain_numbers(chosen or usual):
        return typed
    if not kind and not (is_text(cells) and _some(reader, numbers.is_number)):
        return None

    decimal = chosen or _decimal(reader, usual)
    values = numbers.parse(reader.spellings.text, decimal or ".")
    if not kind and (
        _are_codes(reader, values) or not _mostly(reader, ~np.isnan(values), "number")
    ):
        return None
    if decimal is None:
        _ask_decimal(reader, values)
    if (long := _too_long(reader, values)).any():
        reader.notes.append(f"{reader.name} has {reader.describe(long)}: rounded to 16 digits.")
    return reader.as_numbers(values, decimal or ".")


def read_dates(reader: ColumnReader, usual: bool | None, kind: Kind | None) -> Typed | None:
    if pa.types.is_timestamp(reader.cells.type):
        return reader.moments(np.asarray(reader.cells))
    if not kind and not _some(reader, dates.is_date):
        return None
    readings = dates.parse(reader.spellings.text, reader.value_gaps, compact=bool(kind))
    fits = ~(np.isnat(readings.day_first) & np.isnat(readings.month_first))
    if not kind and not _mostly(reader, fits, "date"):
        return None
    options = reader.options
    orders = (options.column(reader.name).day_first, options.day_first, readings.order, usual)
    day_first = next((order for order in orders if order is not None), None)
    if day_first is None and readings.differ.any():
        example = shorten(reader.spellings.list(readings.differ)[0])
        text = f"{reader.name} has dates such as {example}. Is the day or the month first?"
        question = Question(
            text, "day_first", {"Day first": True, "Month first": False}, reader.name
        )
        if kind:
            raise AmbiguousFileError(question)
        reader.questions.append(question)
        return replace(reader.as_text(), unused=UNSETTLED)
    return reader.as_dates(readings, bool(day_first))


def _plainly_text(reader: ColumnReader) -> str | None:
    """Spares a long column of identifiers the search for distinct values, which is slow."""
    cells = reader.cells
    if len(cells) < 100_000 or not is_text(cells):
        return None
    first = [cell.strip() for cell in cells[:20].drop_null().to_pylist()]
    if len(set(first)) < 20 or any(map(is_value, first)):
        return None
    # Were each value there just twice, this many rows would hold about 50 equal pairs.
    size = 10 * math.isqrt(len(cells))
    sample = cells.take(np.random.default_rng(0).choice(len(cells), size, replace=False)).unique()
    return advice.about_text(reader.name, sample, size, size) if len(sample) == size else None


def _some(reader: ColumnReader, fits: Callable[[str], bool]) -> bool:
    """Whether enough of a few spellings, from all over the column, fit to try them all."""
    text = reader.spellings.text.filter(~reader.value_gaps)
    sample = text[:: len(text) // _SAMPLE + 1].to_pylist()
    return sum(map(fits, sample)) >= len(sample) / 4


def _mostly(reader: ColumnReader, fits: Bools, kind: str) -> bool:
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
            f"{reader.name} is not read as {kind}s, as it also has {reader.describe(strays)}."
        )
    return mostly


def _are_codes(reader: ColumnReader, values: Floats) -> bool:
    """Whether the digits would lose something as numbers: leading zeros, or their last places."""
    spellings, parsed = reader.spellings, ~np.isnan(values)
    if not matches(spellings.text.filter(parsed), "[-+]?[0-9]+").all():
        return False
    if (padded := matches(spellings.text, numbers.ZERO_LED) & ~reader.value_gaps).any():
        example = shorten(spellings.list(padded)[0])
        reader.notes.append(
            f"{reader.name} has leading zeros, as in {example}, so it is read as codes."
        )
        return True
    long = _too_long(reader, values)
    if long.sum() > parsed.sum() / 2 or len(np.unique(values[long])) < long.sum():
        reader.notes.append(
            f"{reader.name} has more digits than a number holds, so it is read as codes."
        )
        return True
    return False


def _too_long(reader: ColumnReader, values: Floats) -> Bools:
    return (np.abs(values) >= numbers.EXACT) & matches(reader.spellings.text, "[-+]?[0-9]+")


def _decimal(reader: ColumnReader, usual: DecimalMark | None) -> DecimalMark | None:
    """The mark under which more of the column is numbers, or else the file's."""
    spellings = reader.spellings
    point, comma = (
        spellings.rows(matches(spellings.text, numbers.PATTERNS[m])) for m in (".", ",")
    )
    return usual if point == comma else "." if point > comma else ","


def _ask_decimal(reader: ColumnReader, values: Floats) -> None:
    """Where 1,234 or 1.234 is all the file has to go by, its separator may hint at the country."""
    separator = reader.grid.assumed.separator
    for mark in ",.":
        unsure = matches(reader.spellings.text, f".*[{mark}].*") & ~np.isnan(values)
        if not unsure.any() or (mark == "." and separator != ";"):
            continue
        text = f"{reader.name} has {reader.describe(unsure)}. Is “{mark}” the decimal mark?"
        other = "." if mark == "," else ","
        choices = {"It is the decimal mark": mark, "It separates thousands": other}
        if separator != ",":
            raise AmbiguousFileError(Question(text, "decimal", choices))
        text += " It is read as separating thousands."
        reader.questions.append(Question(text, "decimal", choices))
