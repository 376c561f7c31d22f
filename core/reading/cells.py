"""A column's distinct cells, so that each is parsed once, and the markers of missing values.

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

from ..data.float32 import shortest_decimals
from ..data.read_options import ReadOptions
from ..data.schema import Kind, spaced
from ..runtime.spill import batches, column_of, keep_array, looked_up
from ..types import Bools, Floats, Ints

Cells: TypeAlias = pa.Array | pa.ChunkedArray
Values = NDArray[Any]

MAX_EXACT_INTEGER = 2.0**53
"""From here up, neighbouring whole numbers are the same float."""
MAX_VALUE_LENGTH = 400
"""Text with more characters than this is never a number, a date or a time."""
MISSING_VALUE: dict[Kind, Any] = {
    "number": np.float64("nan"),
    "date": np.datetime64("NaT", "us"),
    "time": np.timedelta64("NaT", "us"),
    "duration": np.timedelta64("NaT", "us"),
}
FULL_TO_HALF_WIDTH = dict(
    zip("０１２３４５６７８９．，－：／％　", "0123456789.,-:/% ", strict=True)
)
"""Full-width characters, as East Asian keyboards give them."""

LETTERED_CODE = "[0-9]+ ?[A-Z]"
"""Such as seat `12 D` or plan `401K`."""

MARKERS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "\\N"}
    | {"NaN", "nan", "NAN", "NaT", "null", "Null", "NULL", "(null)"}
    | {"#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
"""Spellings of a missing value. Matched with their case, as Na is sodium and Nan a name."""

DASH_MARKERS = frozenset(
    {"-", "--", "---", "–", "—", ".", "..", "0000-00-00", "0000-00-00 00:00:00"}
)
"""Missing among numbers and dates only: among labels, `-` may be the opposite of `+`."""
ALL_MARKERS = MARKERS | DASH_MARKERS
_TEXT_TYPES = {pa.string().id, pa.large_string().id}


@dataclass(frozen=True)
class Spellings:
    """A dictionary-encoded column: its distinct cells as text, and a code for each row."""

    raw: pa.Array
    text: pa.Array
    """`raw` without outer spaces."""
    codes: Ints
    """Each row's position in `raw`."""
    stored: dict[Kind, Values]
    """The value behind each spelling, or NaN, for each kind that some cells are stored as."""

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Spellings":
        """Encode a column. One of mixed types has a part for each type, and a null is ""."""
        parts = cells.flatten() if pa.types.is_struct(cells.type) else [cells]
        codes: Ints = np.broadcast_to(np.int32(-1), len(cells))
        distinct, offset = [], 0
        for part in parts:
            values, positions = _distinct(part)
            codes = np.where(positions < 0, codes, positions + offset) if offset else positions
            distinct.append((offset, values))
            offset += len(values)
        texts = [as_text(values).cast(pa.large_string()) for _, values in distinct]
        if (blank := codes < 0).any():
            codes, texts = (
                np.where(blank, offset, codes),
                [*texts, pa.array([""], pa.large_string())],
            )
        raw = pa.concat_arrays(texts)
        stored = {}
        for start, values in distinct:
            if len(values) and (kind := stored_kind(values)):
                stored[kind] = np.full(len(raw), MISSING_VALUE[kind])
                stored[kind][start : start + len(values)] = stored_values(values)
        return cls(raw, pc.utf8_trim_whitespace(raw), keep_array(codes), stored)

    @cached_property
    def counts(self) -> Ints:
        """The number of rows that have each spelling."""
        return np.bincount(self.codes, minlength=len(self.raw))

    @cached_property
    def has_full_width(self) -> bool:
        return bool(pc.any(pc.match_substring_regex(self.text, "[０-９]")).as_py())

    @cached_property
    def half_width(self) -> pa.Array:
        """`text` with full-width digits as plain ones."""
        text = self.text
        if self.has_full_width:
            for full, half in FULL_TO_HALF_WIDTH.items():
                text = pc.replace_substring(text, full, half)
        return text

    def is_stored_as(self, kind: Kind) -> Bools:
        """Return a mask of the spellings whose values the file stores as this kind."""
        if kind not in self.stored:
            return np.zeros(len(self.raw), bool)
        return ~np.isnan(self.stored[kind])

    def isin(self, words: Iterable[str]) -> Bools:
        """Return a mask of the spellings that, once trimmed, are among `words`."""
        return as_mask(pc.is_in(self.text, pa.array(words, self.text.type)))

    def count_rows(self, mask: Bools) -> int:
        """Return how many rows have one of the spellings in `mask`."""
        return int(self.counts[mask].sum())

    def select(self, mask: Bools) -> list[str]:
        """Return the untrimmed spellings in `mask`."""
        return self.raw.filter(mask).to_pylist()


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The values that occur, and each row's position among them, which is -1 for a null."""
    is_encoded = pa.types.is_dictionary(cells.type)
    if not is_encoded and not (is_text(cells) or stored_kind(cells)):
        cells = as_text(cells)
    encoded = (cells if is_encoded else pc.dictionary_encode(cells)).combine_chunks()
    values, codes = encoded.dictionary, encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    if not is_encoded:
        return values, codes
    used = np.bincount(codes + 1, minlength=len(values) + 1)[1:] > 0
    return values.filter(used), looked_up(np.append(np.cumsum(used) - 1, -1), codes)


def stored_kind(cells: Cells) -> Kind | None:
    """Return the kind that the cells' Arrow type stands for.

    None for text and for labels, such as booleans and integers too long for a float.
    """
    types, dtype = pa.types, cells.type
    if types.is_integer(dtype) or (types.is_decimal(dtype) and dtype.scale == 0):
        extremes = pc.min_max(cells).as_py().values()
        return (
            "number" if all(abs(extreme or 0) < MAX_EXACT_INTEGER for extreme in extremes) else None
        )
    if types.is_floating(dtype) or types.is_decimal(dtype):
        return "number"
    if types.is_timestamp(dtype) or types.is_date(dtype):
        return "date"
    if types.is_time(dtype):
        return "time"
    return "duration" if types.is_duration(dtype) else None


def stored_values(cells: Cells) -> Values:
    """Numbers as float64, dates as datetime64 in UTC, and times and durations as timedelta64."""
    types, dtype = pa.types, cells.type
    if types.is_timestamp(dtype) or types.is_date(dtype):
        return np.asarray(cells.cast(pa.timestamp("us"), safe=False))
    if types.is_time(dtype):
        cells = cells.cast(pa.time64("us"), safe=False).cast(pa.int64())
    if types.is_time(dtype) or types.is_duration(dtype):
        return np.asarray(cells.cast(pa.duration("us"), safe=False))
    if types.is_float32(dtype):
        return shortest_decimals(np.asarray(cells))
    if types.is_decimal(dtype):  # Only Arrow's cast from digits gives the nearest float.
        cells = cells.cast(pa.string())
    return np.asarray(cells.cast(pa.float64(), safe=False))


def has_time_of_day(datetimes: Values) -> bool:
    """Whether any of some dates has a time of day."""
    parts = (datetimes[at] for at in batches(len(datetimes)))
    return any(((part != part.astype("datetime64[D]")) & ~np.isnat(part)).any() for part in parts)


def as_text(cells: Cells) -> Cells:
    """Return cells of any type as text, with missing values as empty strings."""
    types, dtype = pa.types, cells.type
    if types.is_struct(dtype):
        parts = [pc.if_else(part.is_valid(), as_text(part), None) for part in cells.flatten()]
        cells = pc.coalesce(*parts)
    elif types.is_dictionary(dtype):
        array = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        text = as_text(array.dictionary).cast(pa.large_string()).take(array.indices)
        cells = text if array is cells else pa.chunked_array([text])
    elif types.is_boolean(dtype):
        cells = pc.if_else(cells, "True", "False")
    elif types.is_floating(dtype):
        # Arrow would write a long whole number with an exponent.
        values = pa.array(stored_values(cells))
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        integers = pc.if_else(whole, values, 0.0).cast(pa.int64(), safe=False)
        text = pc.if_else(whole, integers.cast(pa.string()), cells.cast(pa.string()))
        cells = pc.if_else(pc.is_nan(values), "", text)
    elif types.is_duration(dtype):
        cells = _format_durations(cells)
    elif types.is_timestamp(dtype) or types.is_time(dtype):
        plain = pa.time64("us") if types.is_time(dtype) else pa.timestamp("us")
        text = cells.cast(plain, safe=False).cast(pa.string())
        cells = pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
    text = cells if is_text(cells) else cells.cast(pa.string())
    return text.fill_null("") if text.null_count else text


def _format_durations(cells: Cells) -> Cells:
    """As a spreadsheet shows them: 30:15:00."""
    micro = cells.cast(pa.duration("us"), safe=False).cast(pa.int64())
    hours = pc.divide(pc.abs(micro), 3_600_000_000)
    rest = pc.subtract(pc.abs(micro), pc.multiply(hours, 3_600_000_000)).cast(pa.time64("us"))
    sign = pc.if_else(pc.less(micro, 0), "-", "")
    rest = pc.if_else(rest.is_valid(), pc.utf8_slice_codeunits(as_text(rest), 2), None)
    return pc.binary_join_element_wise(sign, hours.cast(pa.string()), rest, "")


def as_categorical(labels: pa.Array, codes: Ints) -> pd.Categorical:
    """Return `labels[codes]` as a categorical. Labels may repeat, and the code -1 is missing."""
    positions, distinct = pd.Index(pd.array(labels, "str")).factorize()
    return recoded(pd.Index(distinct), positions, codes)


def recoded(levels: pd.Index, positions: Ints, codes: Ints) -> pd.Categorical:
    """Return `levels[positions[codes]]` as a categorical. In both, -1 is missing."""
    # In the type that pandas chooses, or it would make a copy.
    narrow = pd.Categorical.from_codes(np.append(positions, -1), levels, validate=False)
    by_row = looked_up(narrow.codes, codes)
    return pd.Categorical.from_codes(by_row, dtype=narrow.dtype, validate=False)


def take_rows(cells: pa.ChunkedArray, rows: Ints) -> pa.ChunkedArray:
    """As `cells.take(rows)`, which would first join all the chunks. No row may come twice."""
    if is_text(cells) and cells.nbytes > 2e9:  # One array of ordinary text holds no more.
        cells = cells.cast(pa.large_string())
    chunks = cells.chunks
    starts = np.cumsum([0, *map(len, chunks)])

    def take(chunk: pa.Array, positions: Ints) -> pa.Array:
        run = chunk[positions[0] : positions[-1] + 1]
        return run if len(run) == len(positions) else chunk.take(positions)

    def batch(at: slice) -> pa.ChunkedArray:
        ascending = np.sort(wanted := rows[at], kind="stable")
        parts = np.split(ascending, np.searchsorted(ascending, starts[1:-1]))
        taken = [take(chunks[n], part - starts[n]) for n, part in enumerate(parts) if len(part)]
        found = pa.chunked_array(taken, cells.type)
        is_in_order = np.array_equal(ascending, wanted)
        return found if is_in_order else found.take(np.searchsorted(ascending, wanted))

    return column_of(batch, len(rows))


def rows_of(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """As `frame.take(rows)`, with its text taken by `take_rows`."""

    def take(values: pd.Series) -> Any:
        if not isinstance(values.array, pd.arrays.ArrowStringArray):
            return values.array.take(rows)
        return pd.array(take_rows(pa.chunked_array(values), rows), values.dtype)

    columns = {name: take(values) for name, values in frame.items()}
    return pd.DataFrame(columns, frame.index[rows], copy=False)


def added_markers(name: str, options: ReadOptions) -> set[str]:
    """Return the missing markers that the user added, for the column `name` or for all."""
    return {marker.strip() for marker in (*options.markers, *options.column(name).add_markers)}


def markers_for(name: str, options: ReadOptions, dashes: bool = False) -> frozenset[str]:
    """Return the spellings that mean a missing value in the column `name`.

    The column's own options override those for all columns. `dashes` adds `DASH_MARKERS`.
    """
    defaults = ALL_MARKERS if dashes else MARKERS
    if not (options.markers or options.keep_markers or name in options.columns):
        return defaults
    defaults -= set(map(str.strip, options.keep_markers))
    removed = {marker.strip() for marker in options.column(name).remove_markers}
    return (defaults | added_markers(name, options)) - removed | {""}


def is_text(cells: Cells) -> bool:
    return cells.type.id in _TEXT_TYPES


def as_mask(array: Cells) -> Bools:
    return np.asarray(array, dtype=bool)


def fullmatch(text: Cells, pattern: str) -> Bools:
    """Return a mask of the texts that match a pattern whole. Arrow's engine takes linear time."""
    return as_mask(pc.match_substring_regex(text, f"^(?:{pattern})$"))


class RegexGroups:
    """The named groups of a pattern in each text. They are empty where it does not match."""

    def __init__(self, text: pa.Array, pattern: str) -> None:
        self._found = pc.extract_regex(text, f"^(?:{pattern})$")
        self.is_valid = as_mask(self._found.is_valid())

    def __getitem__(self, name: str) -> pa.Array:
        return pc.struct_field(self._found, name).fill_null("")

    def has(self, name: str) -> Bools:
        return as_mask(pc.not_equal(self[name], ""))

    def number(self, name: str) -> Floats:
        """Return a group as floats, with zero where it is empty."""
        return np.asarray(pc.utf8_lpad(self[name], 1, "0").cast(pa.float64()))


def name_mentions(name: str, pattern: str) -> bool:
    """Whether a column's name has whole words that match a pattern, in any case style."""
    return bool(re.search(rf"\b(?:{pattern})\b", spaced(name)))


def shorten(text: str) -> str:
    """Return a cell in quotes, short enough for one line of a message."""
    text = " ".join(text.split())
    return f"“{text if len(text) <= 40 else text[:39] + '…'}”"
