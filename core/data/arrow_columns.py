"""Values that come with types, from a frame or from Python objects, as Arrow columns.

A stored number, date, time or duration never passes through text on the way.
"""

import json
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import UserError
from .nested import spell_nested

MIXED = pa.struct(
    {
        "text": pa.string(),
        "number": pa.float64(),
        "moment": pa.timestamp("us"),
        "time": pa.time64("us"),
        "duration": pa.duration("us"),
    }
)
"""A column whose stored cells are of several types. At most one field is valid in each row."""

_TYPES = {
    str: pa.string(),
    float: pa.float64(),
    int: pa.int64(),
    bool: pa.bool_(),
    time: pa.time64("us"),
}


def from_cells(cells: Sequence[Any]) -> pa.ChunkedArray:
    """Return Python objects as a column of their one type, or else `MIXED`. None is missing."""
    types = set(map(type, cells)) - {type(None)} or {str}
    try:
        if types == {int, float}:
            return pa.chunked_array([cells], pa.float64())
        if len(types) == 1 and (only := _TYPES.get(types.pop())):
            return pa.chunked_array([cells], only)
    except (OverflowError, pa.ArrowInvalid):  # Whole numbers too long for the type.
        pass
    fields: dict[str, list[Any]] = {field.name: [None] * len(cells) for field in MIXED}
    is_missing = np.ones(len(cells), bool)
    for row, cell in enumerate(cells):
        if cell is not None:
            name, value = _field_of(cell)
            fields[name][row], is_missing[row] = value, False
    arrays = [pa.array(fields[field.name], field.type) for field in MIXED]
    column = pa.StructArray.from_arrays(arrays, fields=list(MIXED), mask=pa.array(is_missing))
    return narrowed(pa.chunked_array([column]))


def _field_of(cell: Any) -> tuple[str, Any]:
    match cell:
        case str() | bool():
            return "text", str(cell)
        case Integral() if abs(int(cell)) >= 2**53:  # A float would lose its last digits.
            return "text", str(cell)
        case np.floating() if cell.dtype == np.float32:  # It means its shortest decimal.
            return "number", float(str(cell))
        case Real() | Decimal() if not isinstance(cell, np.timedelta64):
            return "number", float(cell)
        case datetime():
            return "moment", cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell
        case date():
            return "moment", datetime.combine(cell, time())
        case time():
            return "time", cell
        case timedelta():
            return "duration", cell
        case np.datetime64():
            return _field_of(pd.Timestamp(cell))
        case np.timedelta64():
            return _field_of(pd.Timedelta(cell))
        case pd.Period():
            return _field_of(cell.start_time)
    return "text", str(cell)


def narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a `MIXED` column as a plain one, if all of its cells have the same type."""
    if column.type != MIXED:
        return column
    used = [part for part in column.flatten() if part.null_count < len(part)]
    if len(used) > 1:
        return column
    return used[0] if used else pc.struct_field(column, "text")


def from_frame(frame: Any, keep_nan: bool = False) -> pa.Table:
    """Return an Arrow table of a pandas or polars frame, or of anything with an Arrow stream.

    Making nulls of pandas' NaNs takes a slow pass, which `keep_nan` skips.
    """
    if isinstance(frame, pd.DataFrame):
        names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
        arrays = [_from_series(values, keep_nan) for _, values in frame.items()]
        return pa.Table.from_arrays(arrays, names)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise UserError(
            f"A {type(frame).__name__} is no table. Pass a pandas, polars or Arrow frame."
        )
    return pa.table(frame)


def _from_series(values: pd.Series, keep_nan: bool = False) -> pa.Array | pa.ChunkedArray:
    dtype = values.dtype
    if keep_nan and dtype in (np.float64, np.float32):
        return pa.array(np.ascontiguousarray(values.to_numpy()))
    if isinstance(dtype, pd.CategoricalDtype):
        levels = from_frame(pd.DataFrame({"levels": dtype.categories}))[0]
        if levels.type == MIXED:
            levels = from_cells(list(map(str, dtype.categories)))
        codes = values.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(
            pa.array(codes, mask=codes < 0), levels.combine_chunks(), ordered=bool(dtype.ordered)
        )
    if isinstance(dtype, pd.PeriodDtype):
        return pa.array(values.dt.to_timestamp())
    if isinstance(dtype, pd.SparseDtype):
        return _from_series(pd.Series(np.asarray(values)))
    if isinstance(dtype, pd.IntervalDtype) or dtype in (object, complex):
        return from_cells(np.where(values.isna(), np.array(None), values.astype(object)).tolist())
    return pa.array(values, from_pandas=True)


def plain(column: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    """A column as one of the types that are read. Lists, records and raw bytes become text."""
    kind, types = column.type, pa.types
    if frequency := _period_frequency(field):
        ordinals = np.asarray(column.cast(pa.int64()).fill_null(pd.NaT.value))
        periods = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
        return pa.chunked_array([pa.array(periods.to_timestamp().as_unit("us"))])
    if types.is_dictionary(kind):
        whole = column.cast(
            pa.dictionary(pa.int32(), _without_string_view(kind.value_type), kind.ordered)
        )
        whole = whole.combine_chunks()
        levels = plain(pa.chunked_array([whole.dictionary]), field).combine_chunks()
        if levels.null_count:
            return pa.chunked_array([levels.take(whole.indices)])
        return pa.chunked_array(
            [pa.DictionaryArray.from_arrays(whole.indices, levels, ordered=kind.ordered)]
        )
    if types.is_timestamp(kind) or types.is_date(kind):
        return _within_the_calendar(column)
    if types.is_float16(kind):
        return column.cast(pa.float32())
    stored = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)
    if kind == MIXED or any(test(kind) for test in stored):
        return column
    if types.is_temporal(kind) and not types.is_interval(kind):
        return column
    if types.is_nested(kind):
        return from_cells(
            [None if c is None else spell_nested(c, kind) for c in column.to_pylist()]
        )
    try:
        return column if types.is_string(kind) else column.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return from_cells([None if cell is None else str(cell) for cell in column.to_pylist()])


def _within_the_calendar(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """In microseconds. What a database writes for `infinity` becomes the year 9999, or 1."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.date64()).cast(pa.int64()).cast(pa.timestamp("ms"))
    kind = column.type
    if kind.unit != "ns":
        ends = pa.array([datetime.min, datetime.max.replace(microsecond=0)], kind).cast(pa.int64())
        ticks = pc.max_element_wise(column.cast(pa.int64()), ends[0], skip_nulls=False)
        column = pc.min_element_wise(ticks, ends[1], skip_nulls=False).cast(kind)
    return column.cast(pa.timestamp("us", kind.tz), safe=False)


def _without_string_view(kind: pa.DataType) -> pa.DataType:
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _period_frequency(field: pa.Field) -> str | None:
    """pandas saves a period as a count, which only its own extension type explains."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return field.type.freq
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return None
