"""A column as its distinct cells, so that each is examined once, and those that mean a gap.

A cell is text, or a value that the file stores with its type. A stored value also has a spelling,
for notes and labels, but its value never comes from that.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..data.read_options import ReadOptions
from ..data.schema import Kind, words_of
from ..types import Bools, Floats, Ints

Cells: TypeAlias = pa.Array | pa.ChunkedArray
Values = NDArray[Any]

EXACT = 2.0**53
"""From here up, neighbouring whole numbers are the same float."""
LONGEST_VALUE = 400
"""No longer text is matched as a number, a date or a time."""
MISSING: dict[Kind, Any] = {
    "number": np.float64("nan"),
    "date": np.datetime64("NaT", "us"),
    "time": np.timedelta64("NaT", "us"),
    "duration": np.timedelta64("NaT", "us"),
}
NARROW = dict(zip("０１２３４５６７８９．，－：／％　", "0123456789.,-:/% ", strict=True))
"""Full-width characters, as East Asian keyboards give them."""

LETTERED = "[0-9]+ ?[A-Z]"
"""Such as seat `12 D` or plan `401K`."""

MARKERS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "\\N"}
    | {"NaN", "nan", "NAN", "NaT", "null", "Null", "NULL", "(null)"}
    | {"#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
"""Matched with their case, as Na is sodium and Nan a name."""

DASHES = frozenset({"-", "--", "---", "–", "—", ".", "..", "0000-00-00", "0000-00-00 00:00:00"})
"""Missing among numbers and dates only: among labels, `-` may be the opposite of `+`."""
GAPS = MARKERS | DASHES
_TEXT_TYPES = {pa.string().id, pa.large_string().id}


@dataclass(frozen=True)
class Spellings:
    raw: pa.Array
    text: pa.Array
    """`raw` without outer spaces."""
    codes: Ints
    """Each row's position in `raw`."""
    stored: dict[Kind, Values]
    """The value behind each spelling, or a gap, for each kind that some cells are stored as."""

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Spellings":
        parts = cells.flatten() if pa.types.is_struct(cells.type) else [cells]
        codes: Ints = np.full(len(cells), -1, np.int32)
        distinct, size = [], 0
        for part in parts:
            found, positions = _distinct(part)
            codes = np.where(positions < 0, codes, positions + size) if size else positions
            distinct.append((size, found))
            size += len(found)
        words = [as_text(found).cast(pa.large_string()) for _, found in distinct]
        if (blank := codes < 0).any():
            codes, words = np.where(blank, size, codes), [*words, pa.array([""], pa.large_string())]
        raw = pa.concat_arrays(words)
        stored = {}
        for start, found in distinct:
            if len(found) and (kind := stored_kind(found)):
                stored[kind] = np.full(len(raw), MISSING[kind])
                stored[kind][start : start + len(found)] = stored_values(found)
        return cls(raw, pc.utf8_trim_whitespace(raw), codes, stored)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.raw))

    @cached_property
    def wide(self) -> bool:
        return bool(pc.any(pc.match_substring_regex(self.text, "[０-９]")).as_py())

    @cached_property
    def narrow(self) -> pa.Array:
        """`text` with full-width digits as plain ones."""
        text = self.text
        for wide, plain in NARROW.items() if self.wide else ():
            text = pc.replace_substring(text, wide, plain)
        return text

    def holds(self, kind: Kind) -> Bools:
        """The spellings of values that are stored as this kind."""
        if kind not in self.stored:
            return np.zeros(len(self.raw), bool)
        return ~np.isnan(self.stored[kind])

    def among(self, words: Iterable[str]) -> Bools:
        return flags(pc.is_in(self.text, pa.array(words, self.text.type)))

    def rows(self, which: Bools) -> int:
        return int(self.counts[which].sum())

    def list(self, which: Bools) -> list[str]:
        return self.raw.filter(which).to_pylist()


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The values that occur, and each row's position among them, which is -1 for a null."""
    given = pa.types.is_dictionary(cells.type)
    if not given and not (is_text(cells) or stored_kind(cells)):
        cells = as_text(cells)
    encoded = (cells if given else pc.dictionary_encode(cells)).combine_chunks()
    values, codes = encoded.dictionary, encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    if not given:
        return values, codes
    used = np.bincount(codes + 1, minlength=len(values) + 1)[1:] > 0
    return values.filter(used), np.append(np.cumsum(used) - 1, -1)[codes]


def stored_kind(cells: Cells) -> Kind | None:
    """None for text and for labels, such as booleans and whole numbers too long for a float."""
    types, stored = pa.types, cells.type
    if types.is_integer(stored) or (types.is_decimal(stored) and stored.scale == 0):
        ends = pc.min_max(cells).as_py().values()
        return "number" if all(abs(end or 0) < EXACT for end in ends) else None
    if types.is_floating(stored) or types.is_decimal(stored):
        return "number"
    if types.is_timestamp(stored) or types.is_date(stored):
        return "date"
    return "time" if types.is_time(stored) else "duration" if types.is_duration(stored) else None


def stored_values(cells: Cells) -> Values:
    """Numbers as float64, dates as datetime64 in UTC, and times and durations as timedelta64."""
    types, stored = pa.types, cells.type
    if types.is_timestamp(stored) or types.is_date(stored):
        return np.asarray(cells.cast(pa.timestamp("us"), safe=False))
    if types.is_time(stored):
        cells = cells.cast(pa.time64("us"), safe=False).cast(pa.int64())
    if types.is_time(stored) or types.is_duration(stored):
        return np.asarray(cells.cast(pa.duration("us"), safe=False))
    if types.is_decimal(stored):  # Only Arrow's cast from digits gives the nearest float.
        cells = cells.cast(pa.string())
    return np.asarray(cells.cast(pa.float64(), safe=False))


def is_timed(moments: Values) -> bool:
    """Whether any of some dates has a time of day."""
    return bool(((moments != moments.astype("datetime64[D]")) & ~np.isnat(moments)).any())


def as_text(cells: Cells) -> Cells:
    """Cells of any type as text, with gaps as blanks."""
    types, stored = pa.types, cells.type
    if types.is_struct(stored):
        parts = [pc.if_else(part.is_valid(), as_text(part), None) for part in cells.flatten()]
        cells = pc.coalesce(*parts)
    elif types.is_dictionary(stored):
        whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        words = as_text(whole.dictionary).cast(pa.large_string()).take(whole.indices)
        cells = words if whole is cells else pa.chunked_array([words])
    elif types.is_boolean(stored):
        cells = pc.if_else(cells, "True", "False")
    elif types.is_floating(stored):
        # Arrow would write a long whole number with an exponent.
        values = cells.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        integers = pc.if_else(whole, values, 0.0).cast(pa.int64(), safe=False)
        words = pc.if_else(whole, integers.cast(pa.string()), cells.cast(pa.string()))
        cells = pc.if_else(pc.is_nan(values), "", words)
    elif types.is_duration(stored):
        cells = _spell_durations(cells)
    elif types.is_timestamp(stored) or types.is_time(stored):
        plain = pa.time64("us") if types.is_time(stored) else pa.timestamp("us")
        words = cells.cast(plain, safe=False).cast(pa.string())
        cells = pc.replace_substring_regex(words, r"( 00:00:00)?\.0+$", "")
    return (cells if is_text(cells) else cells.cast(pa.string())).fill_null("")


def _spell_durations(cells: Cells) -> Cells:
    """As a spreadsheet shows them: 30:15:00."""
    micro = cells.cast(pa.duration("us"), safe=False).cast(pa.int64())
    hours = pc.divide(pc.abs(micro), 3_600_000_000)
    rest = pc.subtract(pc.abs(micro), pc.multiply(hours, 3_600_000_000)).cast(pa.time64("us"))
    sign = pc.if_else(pc.less(micro, 0), "-", "")
    rest = pc.if_else(rest.is_valid(), pc.utf8_slice_codeunits(as_text(rest), 2), None)
    return pc.binary_join_element_wise(sign, hours.cast(pa.string()), rest, "")


def as_categorical(labels: pa.Array, codes: Ints) -> pd.Categorical:
    """The rows, without a copy of its label in each. Labels may repeat, and -1 is a gap."""
    positions, distinct = pd.Index(pd.array(labels, "str")).factorize()
    return pd.Categorical.from_codes(np.append(positions, -1)[codes], pd.Index(distinct))


def added_markers(name: str, options: ReadOptions) -> set[str]:
    return {marker.strip() for marker in (*options.markers, *options.column(name).add_markers)}


def markers_for(name: str, options: ReadOptions, dashes: bool = False) -> frozenset[str]:
    """What is said of one column counts before what is said of all."""
    defaults = GAPS if dashes else MARKERS
    if not (options.markers or options.keep_markers or name in options.columns):
        return defaults
    defaults -= set(map(str.strip, options.keep_markers))
    removed = {marker.strip() for marker in options.column(name).remove_markers}
    return (defaults | added_markers(name, options)) - removed | {""}


def is_text(cells: Cells) -> bool:
    return cells.type.id in _TEXT_TYPES


def flags(array: Cells) -> Bools:
    return np.asarray(array, dtype=bool)


def matches(text: Cells, pattern: str) -> Bools:
    """Where the whole text fits a pattern. Arrow's engine takes linear time, whatever the text."""
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


class Parts:
    """The named groups of a pattern in each text, which are blank where it does not fit."""

    def __init__(self, text: pa.Array, pattern: str) -> None:
        self._found = pc.extract_regex(text, f"^(?:{pattern})$")
        self.fit = flags(self._found.is_valid())

    def __getitem__(self, name: str) -> pa.Array:
        return pc.struct_field(self._found, name).fill_null("")

    def has(self, name: str) -> Bools:
        return flags(pc.not_equal(self[name], ""))

    def number(self, name: str) -> Floats:
        """Zero where the group is blank."""
        return np.asarray(pc.utf8_lpad(self[name], 1, "0").cast(pa.float64()))


def speaks_of(name: str, words: str) -> bool:
    """Whether a column's name has whole words that fit a pattern, however it joins them."""
    return bool(re.search(rf"\b(?:{words})\b", " ".join(words_of(name))))


def shorten(text: str) -> str:
    """A cell in quotes, fit for one line of a message."""
    text = " ".join(text.split())
    return f"“{text if len(text) <= 40 else text[:39] + '…'}”"
