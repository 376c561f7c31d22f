"""CSV that is safe to open in a spreadsheet: text that would run as a formula stays text.

Such a cell gets a leading apostrophe. Numbers, however they are signed, are left as they are.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.threads import CORES, parallel_map

CELLS_A_BLOCK = 1_000_000
FORMULA = r"^(\s*[=@＝＋－＠]|\s*[+-]\s*\S|[\t\r])"
NUMBER = r"^ *[+-][$€£¥]?(\d[\d,.' ]*|[.,]\d+)([eE][+-]?\d+)? ?[%€]? *$"
TEXT = pa.large_string()

# First bytes that can open a formula; 0xEF starts the full-width signs.
_OPENS = np.isin(np.arange(256), list(b"=+-@ \t\r\n\xef"))


def to_csv(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV with a header and no index. Missing cells are empty."""
    return b"".join(csv_blocks(frame))


def csv_blocks(frame: pd.DataFrame) -> Iterator[bytes]:
    """The same a few rows at a time, so that a large file need not be held whole."""
    names = _fields(pa.array([str(name) for name in frame.columns], TEXT))
    yield (",".join(names.to_pylist()) + "\n").encode()
    if frame.empty:
        return
    columns = [_column(values) for _, values in frame.items()]
    step = max(1, CELLS_A_BLOCK // len(columns))
    starts = range(0, len(frame), step)
    for first in range(0, len(starts), CORES):
        yield from parallel_map(
            lambda start: _lines([column.slice(start, step) for column in columns]),
            starts[first : first + CORES],
        )


def _column(values: pd.Series) -> pa.Array:
    """Arrow values. Those of a dictionary are finished fields, as each is spelled only once."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.cat.codes.to_numpy()
        labels = _fields(_column(values.cat.categories.to_series()))
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), labels)
    if values.dtype.kind not in "iuf":
        values = values.astype("str")
    return pa.array(values, from_pandas=True)


def _lines(columns: list[pa.Array]) -> bytes:
    fields = [pc.fill_null(_fields(column), "") for column in columns]
    if len(fields) == 1:  # Readers skip a blank line, which would lose the row.
        fields = [pc.replace_substring_regex(fields[0], "^$", '""')]
    fields[-1] = _join(fields[-1], "\n")
    return _content(pc.binary_join_element_wise(*fields, pa.scalar(",", TEXT)))[0]


def _fields(values: pa.Array) -> pa.Array:
    """Each value as the text between two commas."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        return values.dictionary_decode()
    text = values.cast(TEXT)
    content, starts = _content(text)
    if content and (values.type == TEXT or not _are_finite_numbers(values)):
        first = np.frombuffer(content, np.uint8).take(starts, mode="clip")
        if not _are_finite_numbers(text.filter(_OPENS[first])):
            text = pc.if_else(_is_formula(text), _join("'", text), text)
    if any(sign in content for sign in b'",;\t\r\n'):
        # Where the list separator is a semicolon or a tab, an unquoted one would start a cell.
        quoted = _join('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), quoted, text)
    return text


def _is_formula(text: pa.Array) -> pa.Array:
    return pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, NUMBER)
    )


def _are_finite_numbers(values: pa.Array) -> bool:
    """Much quicker than matching a pattern, and true of most columns that hold a minus sign."""
    try:
        return pc.all(pc.is_finite(values.cast(pa.float64())), min_count=0).as_py()
    except pa.ArrowInvalid:
        return False


def _join(*parts: pa.Array | str) -> pa.Array:
    pieces = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*pieces, pa.scalar("", TEXT))


def _content(text: pa.Array) -> tuple[bytes, np.ndarray]:
    """The bytes of all the values end to end, and where each value starts in them."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1]
    return data[bounds[0] : bounds[-1]].to_pybytes(), bounds[:-1] - bounds[0]
