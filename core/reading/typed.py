"""Tables that come with types: Parquet files, and the generated examples."""

import io
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.options import Format, ReadOptions
from ..runtime.threads import checkpoint
from .grid import PREVIEW_LINES, Grid, preview
from .numbers import EXACT
from .size import check_shape, check_unpacked
from .unpacking import blocks


def read_parquet(stream: IO[bytes], options: ReadOptions) -> Grid:
    from pyarrow import parquet

    if not isinstance(stream, io.BufferedReader | io.BytesIO):  # It must be quick to seek in.
        stream = io.BytesIO(b"".join(blocks(stream)))
    file = parquet.ParquetFile(stream, pre_buffer=False)
    facts, names = file.metadata, file.schema_arrow.names
    check_shape(facts.num_rows, len(names))
    check_unpacked(sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups)))
    batches, size = [], 0
    for batch in file.iter_batches(max(1024, 1_000_000 // max(1, len(names))), use_threads=False):
        checkpoint()
        check_unpacked(size := size + batch.nbytes)
        batches.append(batch)
    return _grid("parquet", pa.Table.from_batches(batches, file.schema_arrow), options)


def from_frame(frame: pd.DataFrame, options: ReadOptions) -> Grid:
    return _grid("generated", pa.Table.from_pandas(frame, preserve_index=False), options)


def _grid(format: Format, table: pa.Table, options: ReadOptions) -> Grid:
    grid = Grid(format, table.column_names, list(map(_simplify, table.columns)), options)
    shown = [
        [name, *cells[:PREVIEW_LINES].to_pylist()]
        for name, cells in zip(table.column_names[:50], grid.columns, strict=False)
    ]
    grid.preview = preview(
        "\t".join("" if cell is None else str(cell) for cell in row)
        for row in zip(*shown, strict=True)
    )
    return grid


def _simplify(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As float64, moments in UTC, or text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _simplify(column.cast(kind.value_type))
    if pa.types.is_floating(kind):
        return column.cast(pa.float64())
    if pa.types.is_integer(kind):
        values = column.cast(pa.float64(), safe=False)
        if (pc.max(pc.abs(values)).as_py() or 0) < EXACT:
            return values
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_boolean(kind):
        return pc.if_else(column, "True", "False")
    if pa.types.is_large_string(kind):
        return column
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, records and raw bytes.
        cells = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.chunked_array([cells], pa.string())
