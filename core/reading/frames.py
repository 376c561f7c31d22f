"""A programmer's pandas, polars or Arrow frame as columns and numbers, going by its types alone.

Strings are categories exactly as they are: none is trimmed, merged or taken as missing.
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
from ..runtime.threads import parallel_map
from ..types import Floats, Ints
from ..wording import listing
from .cells import (
    Cells,
    as_categorical,
    as_text,
    has_time_of_day,
    is_text,
    stored_kind,
    stored_values,
)
from .columns import NOUNS

_CELLS_WORTH_A_THREAD = 50_000
_NamedColumns = list[tuple[str, pa.ChunkedArray]]
_FROM_TEXT = {"number": pa.float64(), "date": pa.timestamp("us")}


def is_frame(table: Any) -> bool:
    """Whether it has named and typed columns, unlike an array."""
    named = hasattr(table, "columns") or hasattr(table, "schema")
    return isinstance(table, pd.DataFrame) or (named and hasattr(table, "__arrow_c_stream__"))


def has_names(table: Any) -> bool:
    """Whether it is a frame whose columns have names, and not just their positions."""
    return is_frame(table) and not isinstance(getattr(table, "columns", 0), pd.RangeIndex)


def learn_frame(frame: Any) -> tuple[list[Column], Floats]:
    """Return a frame's columns as the schema describes them, and its rows × columns matrix."""
    named_columns = _columns(frame)
    matrix = _empty_matrix(named_columns, frame)

    def learn(position: int) -> Column:
        name, cells = named_columns[position]
        if column := _describe_number(name, cells):
            matrix[:, position] = _encode(cells, column)
        else:
            column, matrix[:, position] = _learn_categories(name, cells)
        return column

    threads = matrix.size // _CELLS_WORTH_A_THREAD
    return parallel_map(learn, range(len(named_columns)), threads), matrix


def encode_frame(frame: Any, columns: Sequence[Column]) -> Floats:
    """Return a rows × columns matrix of `columns`, found by name, or by position in an array."""
    named_columns = _columns(frame if is_frame(frame) else pd.DataFrame(frame))
    wanted = [column.name for column in columns]
    trained_on_array = bool(wanted) and wanted == list(map(str, range(len(wanted))))
    if has_names(frame) and not trained_on_array and wanted != [name for name, _ in named_columns]:
        by_name = dict(named_columns)
        if absent := [name for name in wanted if name not in by_name]:
            raise UserError(f"The table has no column named {listing(absent)}. Add or rename it.")
        named_columns = [(name, by_name[name]) for name in wanted]
    if len(named_columns) != len(columns):
        raise UserError(
            f"X has {len(named_columns)} features, but the model is expecting {len(columns)}."
        )
    matrix = _empty_matrix(named_columns, frame)
    for position, (column, (_, cells)) in enumerate(zip(columns, named_columns, strict=True)):
        matrix[:, position] = _encode(cells, column)
    return matrix


def _empty_matrix(named_columns: _NamedColumns, frame: Any) -> Floats:
    n_rows = len(named_columns[0][1]) if named_columns else len(frame)
    return np.empty((n_rows, len(named_columns)), order="F")


def _encode(cells: pa.ChunkedArray, column: Column) -> Floats:
    return column.encode(pd.Series(_values_to_encode(cells, column), copy=False))


def _columns(frame: Any) -> _NamedColumns:
    table = from_frame(frame, keep_nan=True)
    return list(zip(table.column_names, map(plain, table.columns, table.schema), strict=True))


def _integers_as_floats(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Booleans and whole numbers of any length are numbers here."""
    is_integer = pa.types.is_boolean(cells.type) or pa.types.is_integer(cells.type)
    return cells.cast(pa.float64(), safe=False) if is_integer else cells


def _describe_number(name: str, cells: pa.ChunkedArray) -> Column | None:
    """A column of numbers, dates or times. None for one of categories."""
    has_missing = bool(cells.null_count)
    if pa.types.is_boolean(cells.type):  # So that a file to score may spell them as words.
        return Column(
            name=name,
            kind="number",
            has_missing=has_missing,
            whole=True,
            least=0,
            is_binary=True,
            written=Written(),
        )
    if kind := stored_kind(cells := _integers_as_floats(cells)):
        values = stored_values(cells)
        has_missing, timed = (
            bool(np.isnan(values).any()),
            kind == "date" and has_time_of_day(values),
        )
        return Column(name=name, kind=kind, has_missing=has_missing, timed=timed, written=Written())
    return None


def _learn_categories(name: str, cells: pa.ChunkedArray) -> tuple[Column, Floats]:
    """The column, and each cell's position among its levels. The cells are hashed only once."""
    has_missing = bool(cells.null_count)
    ordered = pa.types.is_dictionary(cells.type) and bool(cells.type.ordered)
    distinct, codes = _distinct(cells)
    labels = as_text(distinct)
    in_order = labels if ordered else labels.take(pc.sort_indices(distinct))
    levels = tuple(dict.fromkeys(in_order.to_pylist()))
    positions = pc.index_in(labels, value_set=pa.array(levels, labels.type)).to_numpy()
    column = Column(
        name=name, kind="category", levels=levels, ordered=ordered, has_missing=has_missing
    )
    return column, np.append(positions, np.nan)[codes]


def _nans_as_nulls(cells: Cells) -> Cells:
    return pc.if_else(pc.is_nan(cells), None, cells) if pa.types.is_floating(cells.type) else cells


def _distinct(cells: Cells) -> tuple[pa.Array, Ints]:
    cells = _nans_as_nulls(cells)
    if not pa.types.is_dictionary(cells.type):
        # The text of the number 3 is the same whether it is stored as 3 or as 3.0.
        text = as_text(cells)
        text = pc.if_else(cells.is_valid(), text, None) if cells.null_count else text
        cells = pc.dictionary_encode(text)
    array = cells.combine_chunks()
    return array.dictionary, array.indices.cast(pa.int32()).fill_null(-1).to_numpy()


def _values_to_encode(cells: pa.ChunkedArray, column: Column) -> Any:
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
        cells = (
            cells.cast(_FROM_TEXT[column.kind]) if is_text(cells) else _integers_as_floats(cells)
        )
    except (KeyError, pa.ArrowInvalid):
        raise UserError(advice) from None
    if stored_kind(cells) != column.kind:
        raise UserError(advice)
    return stored_values(cells)
