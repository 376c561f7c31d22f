"""CSV that is safe to open in a spreadsheet: text that would run as a formula stays text.

Such a cell gets a leading apostrophe. Numbers, however they are signed, are left as they are.
Arrow writes the file. It quotes all text or none, so text is quoted if any of it needs to be.
"""

import codecs
import io
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..reading.cells import Cells, is_text
from ..runtime.limits import check_download_size, limits
from ..runtime.spill import batches
from ..runtime.threads import parallel_stream

BYTES_A_BLOCK = 8_000_000
BYTES_A_NUMBER = 12
FORMULA = r"^(\s*[=@＝＋－＠]|\s*[+-]\s*\S|[\t\r])"
NUMBER = r"^ *[+-][$€£¥]?(\d[\d,.' ]*|[.,]\d+)([eE][+-]?\d+)? ?[%€]? *$"
NEEDS_QUOTES = r'[",;\t\r\n]'
"""Where the list separator is a semicolon or a tab, an unquoted one would start a cell."""
_STARTS_A_FORMULA = np.isin(np.arange(256), list(b" \t\n\v\f\r=@+-\xef"))
"""By a cell's first byte, whether it may match `FORMULA`."""


def to_csv(frame: pd.DataFrame) -> bytes:
    """A file to download, with the byte-order mark by which Excel knows it for UTF-8."""
    return b"".join([codecs.BOM_UTF8, *csv_blocks(frame)])


def csv_download(frame: pd.DataFrame) -> Iterator[bytes]:
    """As `to_csv`, a few rows at a time. A file over the server's limit is refused at once."""
    return chain([codecs.BOM_UTF8], csv_blocks(frame, limits().download_bytes))


def csv_blocks(frame: pd.DataFrame, most_bytes: int | None = None) -> Iterator[bytes]:
    """UTF-8 with no mark, a few rows at a time. With a header, and missing values empty."""
    names = _as_text(pa.array([str(name) for name in frame.columns], pa.string()))
    columns = [_column(values) for _, values in frame.items()]
    if lone := len(columns) == 1:  # Readers skip a blank line, which would lose the row.
        columns = [columns[0].cast(pa.large_string()).fill_null("")]
    labels_first = sorted(columns, key=is_text)  # They are quicker to search.
    quoting = {
        "quoting_header": "needed" if lone or _needs_quotes(names) else "none",
        "quoting_style": "needed" if lone or any(map(_needs_quotes, labels_first)) else "none",
    }
    size = sum(map(_written_size, columns))
    check_download_size(size, most_bytes)

    def write(at: slice) -> bytes:
        cells = [_as_text(one[at]) if is_text(one) else one[at] for one in columns]
        options = csv.WriteOptions(include_header=at.start == 0, **quoting)
        csv.write_csv(pa.table(cells, names.to_pylist()), file := io.BytesIO(), options)
        return file.getvalue()

    return parallel_stream(write, batches(len(frame), BYTES_A_BLOCK * len(frame) // (size + 1) + 1))


def _written_size(cells: Cells) -> int:
    """About how many bytes a column takes in the file. A repeated label counts every time."""
    labels = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    if not is_text(labels):
        return BYTES_A_NUMBER * len(cells)
    if labels is cells:
        lengths = (pc.binary_length(cells[at]) for at in batches(len(cells)))
    else:
        of_label = pc.binary_length(labels)
        lengths = (of_label.take(cells.indices[at]) for at in batches(len(cells)))
    return len(cells) + sum(pc.sum(part, min_count=0).as_py() for part in lengths)


def _column(values: pd.Series) -> Cells:
    """A category's labels are made safe here, each only once. Other text is, as it is written."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.array.codes
        labels = pa.table([_column(values.cat.categories.to_series())], ["labels"])[0]
        labels = _as_text(labels) if is_text(labels) else labels
        return pa.DictionaryArray.from_arrays(
            pa.array(codes, mask=codes < 0), labels.combine_chunks()
        )
    if values.dtype.kind in "iuf" and not (values == -np.inf).any():  # -inf would be a formula.
        return pa.array(values, from_pandas=True)
    return pa.array(values.astype("str"), from_pandas=True)


def _as_text(cells: Cells) -> Cells:
    # Most cells start with a letter or a digit, which is much quicker to see.
    if not any(map(_may_start_a_formula, getattr(cells, "chunks", [cells]))):
        return cells
    if not pc.any(suspect := pc.match_substring_regex(cells, FORMULA)).as_py():
        return cells
    is_formula = pc.and_not(suspect, pc.match_substring_regex(cells, NUMBER))
    return pc.if_else(is_formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def _may_start_a_formula(text: pa.Array) -> bool:
    _, offsets, data = text.buffers()
    if not data or not len(text):
        return False
    width: type[np.integer] = np.int32 if text.type == pa.string() else np.int64
    starts = np.frombuffer(offsets, width, text.offset + len(text))[text.offset :]
    first_bytes = np.frombuffer(data, np.uint8).take(starts, mode="clip")
    return bool(_STARTS_A_FORMULA.take(first_bytes).any())


def _needs_quotes(cells: Cells) -> bool:
    cells = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    return is_text(cells) and bool(pc.any(pc.match_substring_regex(cells, NEEDS_QUOTES)).as_py())
