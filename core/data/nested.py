"""Lists and records as labels, spelled as DuckDB casts them, so that its SQL matches them."""

import ast
import re
from datetime import datetime, time
from typing import Any

import numpy as np
import pyarrow as pa

_NEEDS_QUOTES = re.compile(r"""^\s|\s\Z|[][{}()'"\\,:=]|^(?:null)?\Z""", re.I | re.A)


def spell_nested(cell: Any, kind: pa.DataType | None = None) -> str:
    """Such as `[a, 'b, c']` or `{'size': 2}`. Only its `kind` tells a map, or a float32."""
    if cell is None:
        return "NULL"
    if isinstance(cell, dict):
        kinds = {field.name: field.type for field in kind or ()}
        fields = (f"{_quoted(k)}: {spell_nested(v, kinds.get(k))}" for k, v in cell.items())
        return f"{{{', '.join(fields)}}}"
    if isinstance(kind, pa.MapType):
        pairs = (f"{spell_nested(k)}={spell_nested(v, kind.item_type)}" for k, v in cell)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(cell, list):
        inner = getattr(kind, "value_type", None)
        return f"[{', '.join(spell_nested(one, inner) for one in cell)}]"
    if isinstance(cell, bool):
        return str(cell).lower()
    if kind == pa.float32():
        cell = float(str(np.float32(cell)))
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    if isinstance(cell, datetime | time) and cell.microsecond:
        text = text.rstrip("0")
    return _quoted(text) if _NEEDS_QUOTES.search(text) else text


def respell_nested(label: str) -> str:
    """A list or a record as Python printed it, such as from a pandas frame. Others are kept."""
    if not label.startswith(("[", "{")) or len(label) > 1_000:
        return label
    try:
        return spell_nested(
            ast.literal_eval(re.sub(r"'\s+'", "', '", label))
        )  # NumPy has no commas.
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return label


def _quoted(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"
