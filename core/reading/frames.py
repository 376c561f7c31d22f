"""A programmer's pandas, polars or Arrow frame as columns and numbers, going by its types alone.

Strings are categories exactly as they are: none is trimmed, merged or taken for a gap.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrow_columns import from_frame, plain
from ..data.schema import Column, Written
from ..errors import UserError
from ..types import Floats, Ints
from ..wording import listing
from .cells import Cells, as_categorical, as_text, is_text, is_timed, stored_kind, stored_values
from .columns import NOUNS

_Found = list[tuple[str, pa.ChunkedArray]]
_FROM_TEXT = {"number": pa.float64(), "date": pa.timestamp("us")}


def is_frame(table: Any) -> bool:
    """Whether it has named and typed columns, unlike an array."""
    named = hasattr(table, "columns") or hasattr(table, "schema")
    return isinstance(table, pd.DataFrame) or (named and hasattr(table, "__arrow_c_stream__"))


def learn_frame(frame: Any) -> tuple[list[Column], Floats]:
    """Its columns, and its rows × columns matrix."""
    found = _columns(frame)
    columns = [_describe(name, cells) for name, cells in found]
    return columns, _encoded(found, columns, frame)


def encode_frame(frame: Any, columns: Sequence[Column]) -> Floats:
    """A rows × columns matrix. Columns are found by name, or by position in an array."""
    named = is_frame(frame) and not isinstance(getattr(frame, "columns", 0), pd.RangeIndex)
    found = _columns(frame if is_frame(frame) else pd.DataFrame(frame))
    wanted = [column.name for column in columns]
    numbered = bool(wanted) and wanted == list(map(str, range(len(wanted))))
    if named and not numbered and wanted != [name for name, _ in found]:
        by_name = dict(found)
        if absent := [name for name in wanted if name not in by_name]:
            raise UserError(f"The table has no column named {listing(absent)}. Add or rename it.")
        found = [(name, by_name[name]) for name in wanted]
    if len(found) != len(columns):
        raise UserError(f"X has {len(found)} features, but the model is expecting {len(columns)}.")
    return _encoded(found, columns, frame)


def _encoded(found: _Found, columns: Sequence[Column], frame: Any) -> Floats:
    matrix = np.empty((len(found[0][1]) if found else len(frame), len(columns)), order="F")
    for position, (column, (_, cells)) in enumerate(zip(columns, found, strict=True)):
        matrix[:, position] = column.encode(pd.Series(_typed(cells, column), copy=False))
    return matrix


def _columns(frame: Any) -> _Found:
    table = from_frame(frame, keep_nan=True)
    return list(zip(table.column_names, map(plain, table.columns, table.schema), strict=True))


def _as_values(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Booleans and whole numbers of any length are numbers here."""
    counts = pa.types.is_boolean(cells.type) or pa.types.is_integer(cells.type)
    return cells.cast(pa.float64(), safe=False) if counts else cells


def _describe(name: str, cells: pa.ChunkedArray) -> Column:
    gaps = bool(cells.null_count)
    if pa.types.is_boolean(cells.type):  # So that a file to score may spell them as words.
        return Column(
            name=name, kind="number", has_gaps=gaps, whole=True, least=0, written=Written()
        )
    if kind := stored_kind(cells := _as_values(cells)):
        values = stored_values(cells)
        gaps, timed = bool(np.isnan(values).any()), kind == "date" and is_timed(values)
        return Column(name=name, kind=kind, has_gaps=gaps, timed=timed, written=Written())
    ordered = pa.types.is_dictionary(cells.type) and bool(cells.type.ordered)
    distinct, _ = _distinct(cells)
    distinct = distinct if ordered else distinct.take(pc.sort_indices(distinct))
    levels = tuple(dict.fromkeys(as_text(distinct).to_pylist()))
    return Column(name=name, kind="category", levels=levels, ordered=ordered, has_gaps=gaps)


def _nans_as_nulls(cells: Cells) -> Cells:
    return pc.if_else(pc.is_nan(cells), None, cells) if pa.types.is_floating(cells.type) else cells


def _distinct(cells: Cells) -> tuple[pa.Array, Ints]:
    cells = _nans_as_nulls(cells)
    if not pa.types.is_dictionary(cells.type):
        # The text of the number 3 is the same whether it is stored as 3 or as 3.0.
        cells = pc.dictionary_encode(pc.if_else(cells.is_valid(), as_text(cells), None))
    whole = cells.combine_chunks()
    return whole.dictionary, whole.indices.cast(pa.int32()).fill_null(-1).to_numpy()


def _typed(cells: pa.ChunkedArray, column: Column) -> Any:
    """The values as `Column.encode` takes them."""
    if not column.continuous:
        distinct, codes = _distinct(cells)
        return as_categorical(as_text(distinct), codes)
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if column.kind != "number":
        cells = _nans_as_nulls(cells)
    if cells.null_count == len(cells):
        return np.full(len(cells), np.nan)
    advice = f"{column.name} held a {NOUNS[column.kind]} in training. Convert it to that type."
    try:
        cells = cells.cast(_FROM_TEXT[column.kind]) if is_text(cells) else _as_values(cells)
    except (KeyError, pa.ArrowInvalid):
        raise UserError(advice) from None
    if stored_kind(cells) != column.kind:
        raise UserError(advice)
    return stored_values(cells)
