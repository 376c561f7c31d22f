"""Numbers as people write them: 1,234.5 or 1.234,5, with a currency or a unit, or as a limit.

Each pattern means the same to Python's `re` and to Arrow's engine.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.schema import DecimalMark
from ..runtime.spill import array_of
from ..types import Bools, Floats
from .cells import MAX_EXACT_INTEGER, MAX_VALUE_LENGTH, RegexGroups, as_mask, fullmatch
from .units import CURRENCIES, is_known_unit

LEADING_ZERO = "0[0-9]+"
SPACES = " \u00a0\u202f\u2009"
SIGNS = (*",.'’", *SPACES, *"(−–<>=≤≥+∞", "inf", "#-")
"""What `Written.signs` may hold. `#-` is a minus after the digits, and `+` a plus there."""

_SPACE = f"[{SPACES}]"
_CURRENCY = "|".join(re.sub("[$.]", r"[\g<0>]", name) for name in CURRENCIES)
_LETTERS = "A-Za-zµμ°À-ÖØ-öø-ÿА-я一-鿿"
_UNIT = f"[{_LETTERS}/][{_LETTERS}/²³]{{0,11}}(?:(?:[.]? |[.])[a-z]{{1,2}})?[23.]?"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{thousands}'’{SPACES}][0-9]{{3}})+"
    if thousands == ",":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # 12,34,567, as in India
    digits = f"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    unsigned = f"{digits}(?:[eE][-+]?[0-9]+)?"
    before, after, sign = f"(?:{_CURRENCY}){_SPACE}*", f"(?:{_SPACE}*(?:{_CURRENCY}))?", "[-+−–]"
    return (
        f"(?:{sign}?(?:{before})?|{before}{sign}){unsigned}{after}"
        f"|(?:{before})?[(](?:{before})?{unsigned}{after}[)]{after}"
        f"|{digits}-|{sign}?(?:[iI]nf|INF|[iI]nfinity|∞)"
    )


_NUMBER_PATTERNS: dict[DecimalMark, str] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
PATTERNS = {
    mark: f"(?P<limit>[<>]=?|[≤≥])? ?(?P<number>{bare})(?P<plus>[+])?"
    f"(?:(?P<space>{_SPACE})?(?P<unit>{_UNIT}))?"
    for mark, bare in _NUMBER_PATTERNS.items()
}
_NUMBER_WITH_POINT, _NUMBER_WITH_COMMA = (
    re.compile(pattern) for pattern in _NUMBER_PATTERNS.values()
)
_QUANTITY_WITH_POINT, _QUANTITY_WITH_COMMA = (re.compile(pattern) for pattern in PATTERNS.values())
_MULTIPLE_CHOICE = re.compile("[1-9][0-9]?(?:,[1-9][0-9]?)*")


def is_number(text: str) -> bool:
    return len(text) <= MAX_VALUE_LENGTH and bool(
        _NUMBER_WITH_POINT.fullmatch(text) or _NUMBER_WITH_COMMA.fullmatch(text)
    )


def is_quantity(text: str) -> bool:
    """Whether it is a number, perhaps with a unit or as a limit: `50.3 kg` or `<0.5`."""
    found = len(text) <= MAX_VALUE_LENGTH and (
        _QUANTITY_WITH_POINT.fullmatch(text) or _QUANTITY_WITH_COMMA.fullmatch(text)
    )
    return bool(found and (not found["unit"] or found["space"] or is_known_unit(found["unit"])))


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """Return the decimal mark of a few cells. None if they are not numbers, or fit both."""
    with_mark = [c.strip() for c in cells if len(c) <= MAX_VALUE_LENGTH and ("." in c or "," in c)][
        :20
    ]
    point, comma = (
        sum(bool(pattern.fullmatch(cell)) for cell in with_mark)
        for pattern in (_QUANTITY_WITH_POINT, _QUANTITY_WITH_COMMA)
    )
    if point == comma or max(point, comma) <= len(with_mark) / 2:
        return None
    return "." if point > comma else ","


def are_multiple_choice(cells: list[str]) -> bool:
    """Whether these are the ticked boxes of a survey question, such as `1,3`: always ascending."""
    if not cells or not all(map(_MULTIPLE_CHOICE.fullmatch, cells)):
        return False
    lists = [list(map(int, cell.split(","))) for cell in set(cells)]
    several = [ticks for ticks in lists if len(ticks) > 1]
    boxes = {tick for ticks in lists for tick in ticks}
    return (
        len({ticks[-1] for ticks in several}) > 1
        and all(ticks == sorted(set(ticks)) for ticks in several)
        and max(boxes) <= 1.5 * len(boxes)
        and len(cells) >= 2 * len(lists)
    )


@dataclass(frozen=True)
class ParsedNumbers:
    """The parts of each spelling, before any unit is converted."""

    values: Floats
    """NaN where it is no number."""
    side: Floats
    """1 for `>10`, -1 for `<0.5`, and otherwise 0."""
    open_ended: Bools
    """Where it is such as `<0.5`, `≥10` or `20+`."""
    currency: pa.Array
    unit: pa.Array
    signs: tuple[str, ...] = ()
    """The `SIGNS` that occur."""
    margin: float = 0.0
    """How far beyond its limit a value such as `>10` is placed."""


def parse(text: pa.Array, decimal: DecimalMark) -> Floats:
    """The value of each spelling, or NaN if it is no number."""
    return parse_with_units(text, decimal).values


def parse_with_units(text: pa.Array, decimal: DecimalMark) -> ParsedNumbers:
    """Parse each spelling into its value, limit, currency and unit."""
    blank = pa.repeat("", len(text))
    if (plain := _cast_to_float(text, decimal)) is not None:
        zeros = np.zeros(len(text))
        return ParsedNumbers(plain, zeros, np.zeros(len(text), bool), blank, blank)
    if amounts := _parse_amounts(text, decimal):
        return amounts
    groups = RegexGroups(text, PATTERNS[decimal])
    unit = groups["unit"]
    known = [name for name in unit.unique().to_pylist() if not name or is_known_unit(name)]
    is_valid = groups.is_valid & (
        groups.has("space") | as_mask(pc.is_in(unit, pa.array(known, unit.type)))
    )
    number = pc.if_else(is_valid, groups["number"], "")
    currency = pc.struct_field(pc.extract_regex(number, f"(?P<it>{_CURRENCY})"), "it")

    signed = pc.utf8_trim(pc.replace_substring_regex(number, _CURRENCY, ""), SPACES).filter(
        is_valid
    )
    punctuation = f"^[-+−–]|-$|[()'’{',' if decimal == '.' else '.'}{SPACES}]"
    digits = pc.replace_substring(pc.replace_substring_regex(signed, punctuation, ""), "∞", "inf")
    values = np.full(len(text), np.nan)
    values[is_valid] = np.where(fullmatch(signed, "[-−–(].*|.*-"), -1, 1) * _cast_to_float(
        digits, decimal
    )

    limit = pc.if_else(is_valid, groups["limit"], "")
    side = np.select([fullmatch(limit, ">"), fullmatch(limit, "<")], [1.0, -1.0])
    margin = 0.0
    if side.any():
        decimal_places = pc.utf8_length(
            RegexGroups(digits, f"[0-9]*[{decimal}](?P<it>[0-9]*).*")["it"]
        )
        margin = float(f"1e-{min(pc.max(decimal_places).as_py(), 10) + 1}")
    plus = groups.has("plus") & is_valid
    signs = _signs_used(text.filter(is_valid), signed, limit, bool(plus.any()), decimal)
    open_ended = plus | as_mask(pc.not_equal(limit, ""))
    unit = pc.if_else(is_valid, unit, "")
    return ParsedNumbers(values, side, open_ended, currency.fill_null(""), unit, signs, margin)


def _parse_amounts(text: pa.Array, decimal: DecimalMark) -> ParsedNumbers | None:
    """The fast path where all are written alike, as `$1,234.50` or `12.5%`. None if they are not.

    Matching a pattern is many times quicker than extracting its groups.
    """
    present, thousands = text.drop_null(), "," if decimal == "." else "."
    currency = present[0].as_py().strip("-0123456789., ") if len(present) else ""
    if currency not in ("", "$", "€", "£", "%"):
        return None
    number = f"(?:[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+|[0-9]+)(?:[{decimal}][0-9]+)?"
    symbol = re.escape(currency)
    if not fullmatch(present, f"-?(?:{symbol}{number}|{number}{symbol})").all():
        return None
    bare = pc.replace_substring(text, currency, "") if currency else text
    values = _cast_to_float(pc.replace_substring(bare, thousands, ""), decimal)
    assert values is not None
    signs = (thousands,) if pc.any(pc.match_substring(bare, thousands)).as_py() else ()
    currencies, zeros = pc.if_else(text.is_valid(), currency, ""), np.zeros(len(text))
    return ParsedNumbers(values, zeros, zeros > 0, currencies, pa.repeat("", len(text)), signs)


def _signs_used(
    cells: pa.Array, signed: pa.Array, limits: pa.Array, has_plus: bool, decimal: DecimalMark
) -> tuple[str, ...]:
    """Which `SIGNS` occur, given the cells, their numbers without currency, and their limits."""
    operators = "".join(limits.unique().to_pylist())
    found = {sign for sign in "<>=≤≥" if sign in operators}
    found |= {sign for sign in ",.'’(−–∞" if pc.any(pc.match_substring(signed, sign)).as_py()}
    found |= {space for space in SPACES if pc.any(pc.match_substring(cells, space)).as_py()}
    if fullmatch(signed, ".*-").any():
        found.add("#-")
    if has_plus:
        found.add("+")
    return tuple(sign for sign in SIGNS if sign in found and sign != decimal)


def numeric_markers(markers: Iterable[str], decimal: DecimalMark) -> dict[str, float]:
    """Return the value of each marker that is a number, so that -999 also covers -999.0."""
    return {
        marker: float(parse(pa.array([marker.strip()]), decimal_mark([marker]) or decimal)[0])
        for marker in markers
        if is_number(marker.strip())
    }


def parse_plain(cells: pa.ChunkedArray, decimal: DecimalMark | None) -> Floats | None:
    """The fast path for bare numbers and nulls. Returns None if the cells need full parsing."""
    values = _cast_to_float(cells, decimal)
    if values is None or np.isnan(values).sum() > cells.null_count:
        return None
    if (
        np.fmax.reduce(values, initial=0) >= MAX_EXACT_INTEGER
        or np.fmin.reduce(values, initial=0) <= -MAX_EXACT_INTEGER
    ):
        return None
    if (np.modf(values[:200])[0] > 0).any():  # Only whole numbers can be codes.
        return values
    starts_with_zero = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    if not pc.any(starts_with_zero).as_py():
        return values
    whole = as_mask(starts_with_zero.fill_null(False)) & (values == np.floor(values))
    return None if fullmatch(cells.filter(whole), LEADING_ZERO).any() else values


def _cast_to_float(text: pa.Array | pa.ChunkedArray, decimal: DecimalMark | None) -> Floats | None:
    def cast(at: slice) -> Floats:
        part = text[at]
        if decimal != "." and pc.any(pc.match_substring(part, ".")).as_py():
            raise ValueError("The point is not the decimal mark.")
        with_point = pc.replace_substring(part, ",", ".") if decimal == "," else part
        return np.asarray(with_point.cast(pa.float64()))

    try:
        cast(slice(50))  # Arrow is slow to fail, so try a few first.
        return array_of(cast, len(text))
    except ValueError:
        return None
