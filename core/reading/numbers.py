"""Numbers as people write them: 1,234.5 or 1.234,5, with a currency or a percent sign.

Each pattern means the same to Python's `re` and to Arrow's engine.
"""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.schema import DecimalMark
from ..types import Floats
from .cells import flags, matches

EXACT = 2.0**53
"""From here up, neighbouring whole numbers are the same float."""
ZERO_LED = "0[0-9]+"
UNIT = (
    "%|(?:US|CA|AU|NZ|HK|[ACRS])?[$]|[€£¥￥₹₩₽₺₪₫₱฿₦₴]"
    "|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr|zł|Kč"
)
_SPACE = "[ \u00a0\u202f\u2009]"


def _pattern(decimal: str, group: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{group}'’]|{_SPACE})[0-9]{{3}})+"
    if group == ",":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # 12,34,567, as in India
    digits = f"(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    size = f"{digits}(?:[eE][-+]?[0-9]+)?"
    before, after, sign = f"(?:{UNIT}){_SPACE}*", f"(?:{_SPACE}*(?:{UNIT}))?", "[-+−–]"
    return (
        f"(?:{sign}?(?:{before})?|{before}{sign}){size}{after}"
        f"|(?:{before})?[(](?:{before})?{size}{after}[)]{after}"
        f"|{digits}-|{sign}?(?:[iI]nf|INF|[iI]nfinity|∞)"
    )


PATTERNS: dict[DecimalMark, str] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_POINT, _COMMA = (re.compile(pattern) for pattern in PATTERNS.values())


def is_number(text: str) -> bool:
    return bool(_POINT.fullmatch(text) or _COMMA.fullmatch(text))


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark that a few cells of a column bear out. None if they are not numbers, or fit both."""
    marked = [cell.strip() for cell in cells if "." in cell or "," in cell][:20]
    point, comma = (sum(bool(fits.fullmatch(cell)) for cell in marked) for fits in (_POINT, _COMMA))
    if point == comma or max(point, comma) <= len(marked) / 2:
        return None
    return "." if point > comma else ","


def parse(text: pa.Array, decimal: DecimalMark) -> Floats:
    """The value of each spelling, or NaN if it is no number."""
    fits = matches(text, PATTERNS[decimal])
    digits = text.filter(fits)
    if (plain := _cast(digits, decimal)) is None:
        digits = pc.replace_substring_regex(digits, UNIT, "")
        negative = matches(digits, f"{_SPACE}*[-−–(].*|.*-")
        noise = f"^{_SPACE}*[-+−–]|-$|[()'’{',' if decimal == '.' else '.'}]|{_SPACE}"
        digits = pc.replace_substring(pc.replace_substring_regex(digits, noise, ""), "∞", "inf")
        plain = np.where(negative, -1.0, 1.0) * np.asarray(_cast(digits, decimal), dtype=float)
    values = np.full(len(text), np.nan)
    values[fits] = plain
    return values


def parse_plain(cells: pa.ChunkedArray, decimal: DecimalMark | None) -> Floats | None:
    """A short cut for a column of bare numbers and nulls. None if it needs a closer look."""
    values = _cast(cells, decimal)
    if values is None or np.isnan(values).sum() > cells.null_count:
        return None
    if np.fmax.reduce(values, initial=0) >= EXACT or np.fmin.reduce(values, initial=0) <= -EXACT:
        return None
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    if not pc.any(padded).as_py():
        return values
    whole = flags(padded.fill_null(False)) & (values == np.floor(values))
    return None if matches(cells.filter(whole), ZERO_LED).any() else values


def _cast(text: pa.Array | pa.ChunkedArray, decimal: DecimalMark | None) -> Floats | None:
    try:
        for part in (text[:50], text):  # Arrow is slow to fail, so try a few first.
            if decimal != "." and pc.any(pc.match_substring(part, ".")).as_py():
                return None
            pointed = pc.replace_substring(part, ",", ".") if decimal == "," else part
            values = pointed.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return np.asarray(values)
