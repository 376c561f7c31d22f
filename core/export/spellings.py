"""What exported code must know to read a table's own cells as Treelens's reader does."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import pyarrow as pa

from ..data.schema import Column, Schema
from ..reading import labels, numbers
from ..reading.markers import MARKERS

_TRUTHS = ({"true", "t", "yes", "y", "1"}, {"false", "f", "no", "n", "0"})
_TYPED_TRUTHS = (("true", "1", "1.0"), ("false", "0", "0.0"))


@dataclass(frozen=True)
class Labels:
    """The level that a cell of a category column stands for, tried in this order."""

    respelled: dict[str, str]
    """Spellings other than the levels' own."""
    missing: list[str]
    typed: dict[str, str]
    """By the lower-case text of a cell that is a number or a boolean, and so lost its spelling."""
    caseless: dict[str, str]


def labels_of(column: Column, trim: Callable[[str], str]) -> Labels:
    """`trim` is what the exported code does to a cell before it looks it up."""
    known = {level: level for level in column.levels} | column.aliases
    alike = defaultdict(set)
    for spelling, level in known.items():
        alike[spelling.strip().casefold()].add(level)
    caseless = {
        level.lower(): level
        for level in column.levels
        if labels.is_word(level.casefold()) and len(alike[level.casefold()]) == 1
    }
    whole = {
        f"{level}.0": level for level in column.levels if level.isdigit()
    }
    spellings = whole | {trim(spelling): level for spelling, level in known.items()}
    taken = spellings | caseless
    return Labels(
        {spelling: level for spelling, level in spellings.items() if spelling != level},
        sorted({*MARKERS, *map(trim, column.markers)} - spellings.keys()),
        {text: level for text, level in _typed(column).items() if text not in taken},
        caseless,
    )


def _typed(column: Column) -> dict[str, str]:
    typed: dict[str, str] = {}
    for level in column.levels:
        if re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]*)?", level):
            text = repr(float(level))
            typed |= {text: level, text.removesuffix(".0"): level}
    if len(column.levels) <= 2:
        for words, texts in zip(_TRUTHS, _TYPED_TRUTHS, strict=True):
            for level in column.levels:
                typed |= dict.fromkeys(texts if level.lower() in words else (), level)
    return typed


def marked_numbers(column: Column) -> list[float]:
    """The values, such as -999, that mean missing in a number column."""
    values = (
        float(numbers.parse(pa.array([marker]), numbers.decimal_mark([marker]) or ".")[0])
        for marker in map(str.strip, column.markers)
    )
    return sorted({value for value in values if not math.isnan(value)})


def marked_dates(column: Column) -> list[str]:
    """The dates, such as 1900-01-01, that mean missing in a date column."""
    return sorted({marker.strip() for marker in column.markers if re.search("[0-9]", marker)})


def last_moment(seconds: float) -> datetime:
    """The last microsecond that is not after a date's threshold."""
    micro = round(seconds * 1e6)
    return datetime(1970, 1, 1) + timedelta(microseconds=micro - (micro / 1e6 > seconds))


def variable_names(schema: Schema, prefix: str, taken: set[str]) -> list[str]:
    """A plain and distinct identifier for each column, as near to its name as can be."""
    names, taken = [], set(taken)
    for column in schema.columns:
        stem = "_".join(re.findall("[a-z0-9]+", column.name.lower()))[:40] or "column"
        name = stem = prefix + (stem if prefix or stem[0].isalpha() else f"column_{stem}")
        number = 1
        while name in taken:
            name = f"{stem}_{(number := number + 1)}"
        names.append(name)
        taken.add(name)
    return names
