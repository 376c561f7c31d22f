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
from ..types import Bools, Floats, Ints
from .cells import EXACT, LONGEST_VALUE, Parts, flags, matches

ZERO_LED = "0[0-9]+"
CURRENCIES = (
    *("US$", "CA$", "AU$", "NZ$", "HK$", "A$", "C$", "R$", "S$", *"$€£¥￥₹₩₽₺₪₫₱฿₦₴"),
    *("USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "NOK", "DKK"),
    *("PLN", "BRL", "Rs.", "Rs", "kr.", "kr", "zł", "Kč", "%"),
)
"""With the percent sign, these never make a label of a number."""
SPACES = " \u00a0\u202f\u2009"
SIGNS = (*",.'’", *SPACES, *"(−–<>=≤≥+∞", "inf", "#-")
"""What `Written.signs` may hold. `#-` is a minus after the digits, and `+` a plus there."""

_MULTIPLES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "lakh": 1e5, "cr": 1e7} | {
    "thousand": 1e3, "million": 1e6, "billion": 1e9, "crore": 1e7,
}  # fmt: skip
_FAMILIES: tuple[dict[str, float], ...] = (
    {"mg": 1, "g": 1e3, "kg": 1e6, "t": 1e9, "oz": 28_349.523125, "lb": 453_592.37},
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, "ft": 304.8, "mi": 1_609_344},
    {"ml": 1, "cc": 1, "cl": 10, "dl": 100, "l": 1e3},
    {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    {"w": 1, "kw": 1e3},
    {"₹": 1, "rs": 1, "inr": 1},
    {"ms": 1, "s": 1e3, "sec": 1e3, "min": 6e4, "h": 3.6e6, "hr": 3.6e6, "day": 8.64e7},
    {"month": 1, "mo": 1, "year": 12, "yr": 12},
    {"€": 1, "eur": 1},
    {"£": 1, "gbp": 1},
    {"$": 1, "us$": 1, "usd": 1},
    _MULTIPLES,
)
"""Units that convert into each other, with their sizes."""
_JOINED = {"°", "°c", "°f", "mph", "kph", "km/h", "hp", "bhp", "kwh", "mah", "m²", "px", "x"}
"""With those of the families, the units that are known when no space sets them off."""

_SPACE = f"[{SPACES}]"
_CURRENCY = "|".join(re.sub("[$.]", r"[\g<0>]", name) for name in CURRENCIES)
_LETTERS = "A-Za-zµμ°À-ÖØ-öø-ÿА-я一-鿿"
_UNIT = f"[{_LETTERS}/][{_LETTERS}/²³]{{0,11}}(?:(?:[.]? |[.])[a-z]{{1,2}})?[23.]?"


def _pattern(decimal: str, group: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{group}'’{SPACES}][0-9]{{3}})+"
    if group == ",":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # 12,34,567, as in India
    digits = f"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    size = f"{digits}(?:[eE][-+]?[0-9]+)?"
    before, after, sign = f"(?:{_CURRENCY}){_SPACE}*", f"(?:{_SPACE}*(?:{_CURRENCY}))?", "[-+−–]"
    return (
        f"(?:{sign}?(?:{before})?|{before}{sign}){size}{after}"
        f"|(?:{before})?[(](?:{before})?{size}{after}[)]{after}"
        f"|{digits}-|{sign}?(?:[iI]nf|INF|[iI]nfinity|∞)"
    )


_BARE: dict[DecimalMark, str] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
PATTERNS = {
    mark: f"(?P<limit>[<>]=?|[≤≥])? ?(?P<number>{bare})(?P<plus>[+])?"
    f"(?:(?P<space>{_SPACE})?(?P<unit>{_UNIT}))?"
    for mark, bare in _BARE.items()
}
_POINT, _COMMA = (re.compile(pattern) for pattern in _BARE.values())
_ANY_POINT, _ANY_COMMA = (re.compile(pattern) for pattern in PATTERNS.values())
_CHOICES = re.compile("[1-9][0-9]?(?:,[1-9][0-9]?)*")


def is_number(text: str) -> bool:
    return len(text) <= LONGEST_VALUE and bool(_POINT.fullmatch(text) or _COMMA.fullmatch(text))


def is_quantity(text: str) -> bool:
    """Whether it is a number, perhaps with a unit or as a limit: `50.3 kg` or `<0.5`."""
    found = len(text) <= LONGEST_VALUE and (
        _ANY_POINT.fullmatch(text) or _ANY_COMMA.fullmatch(text)
    )
    return bool(found and (not found["unit"] or found["space"] or _is_known(found["unit"])))


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark that a few cells of a column bear out. None if they are not numbers, or fit both."""
    marked = [c.strip() for c in cells if len(c) <= LONGEST_VALUE and ("." in c or "," in c)][:20]
    point, comma = (
        sum(bool(fits.fullmatch(cell)) for cell in marked) for fits in (_ANY_POINT, _ANY_COMMA)
    )
    if point == comma or max(point, comma) <= len(marked) / 2:
        return None
    return "." if point > comma else ","


def are_choices(cells: list[str]) -> bool:
    """Whether these are the ticked boxes of a survey question, such as `1,3`: always ascending."""
    if not cells or not all(map(_CHOICES.fullmatch, cells)):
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
class Numbers:
    """What each spelling says, before any unit is converted."""

    values: Floats
    """NaN where it is no number."""
    side: Floats
    """1 for `>10`, -1 for `<0.5`, and otherwise 0."""
    open_ended: Bools
    """Where it is such as `<0.5`, `≥10` or `20+`."""
    currency: pa.Array
    unit: pa.Array
    signs: tuple[str, ...] = ()
    margin: float = 0.0


def parse(text: pa.Array, decimal: DecimalMark) -> Floats:
    """The value of each spelling, or NaN if it is no number."""
    return examine(text, decimal).values


def examine(text: pa.Array, decimal: DecimalMark) -> Numbers:
    blank = pa.repeat("", len(text))
    if (plain := _cast(text, decimal)) is not None:
        zeros = np.zeros(len(text))
        return Numbers(plain, zeros, zeros > 0, blank, blank)
    parts = Parts(text, PATTERNS[decimal])
    unit = parts["unit"]
    known = [name for name in unit.unique().to_pylist() if not name or _is_known(name)]
    fit = parts.fit & (parts.has("space") | flags(pc.is_in(unit, pa.array(known, unit.type))))
    number = pc.if_else(fit, parts["number"], "")
    currency = pc.struct_field(pc.extract_regex(number, f"(?P<it>{_CURRENCY})"), "it")

    marked = pc.utf8_trim(pc.replace_substring_regex(number, _CURRENCY, ""), SPACES).filter(fit)
    noise = f"^[-+−–]|-$|[()'’{',' if decimal == '.' else '.'}{SPACES}]"
    digits = pc.replace_substring(pc.replace_substring_regex(marked, noise, ""), "∞", "inf")
    values = np.full(len(text), np.nan)
    values[fit] = np.where(matches(marked, "[-−–(].*|.*-"), -1, 1) * _cast(digits, decimal)

    limit = pc.if_else(fit, parts["limit"], "")
    side = matches(limit, ">") * 1.0 - matches(limit, "<")
    margin = 0.0
    if side.any():
        places = pc.utf8_length(Parts(digits, f"[0-9]*[{decimal}](?P<it>[0-9]*).*")["it"])
        margin = float(f"1e-{min(pc.max(places).as_py(), 10) + 1}")
    marks = set(limit.unique().to_pylist())
    found = {sign for sign in "<>=≤≥" if any(sign in mark for mark in marks)}
    found |= {s for s in ",.'’(−–∞" if pc.any(pc.match_substring(marked, s)).as_py()}
    found |= {s for s in SPACES if pc.any(pc.match_substring(text.filter(fit), s)).as_py()}
    plus = parts.has("plus") & fit
    others = {"#-": matches(marked, ".*-"), "+": plus}
    found |= {sign for sign, where in others.items() if where.any()}
    signs = tuple(sign for sign in SIGNS if sign in found and sign != decimal)
    open_ended = plus | flags(pc.not_equal(limit, ""))
    unit = pc.if_else(fit, unit, "")
    return Numbers(values, side, open_ended, currency.fill_null(""), unit, signs, margin)


def marked_values(markers: Iterable[str], decimal: DecimalMark) -> dict[str, float]:
    """The markers that are numbers, such as -999, which also stands for -999.0."""
    return {
        marker: float(parse(pa.array([marker.strip()]), decimal_mark([marker]) or decimal)[0])
        for marker in markers
        if is_number(marker.strip())
    }


def parse_plain(cells: pa.ChunkedArray, decimal: DecimalMark | None) -> Floats | None:
    """A short cut for a column of bare numbers and nulls. None if it needs a closer look."""
    values = _cast(cells, decimal)
    if values is None or np.isnan(values).sum() > cells.null_count:
        return None
    if np.fmax.reduce(values, initial=0) >= EXACT or np.fmin.reduce(values, initial=0) <= -EXACT:
        return None
    if (np.modf(values[:200])[0] > 0).any():  # Only whole numbers can be codes.
        return values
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


def tally(names: pa.Array, counts: Ints) -> dict[str, int]:
    """The rows that have each unit or currency, commonest first."""
    encoded = pc.dictionary_encode(names)
    rows = np.bincount(encoded.indices, counts).astype(int).tolist()
    pairs = zip(encoded.dictionary.to_pylist(), rows, strict=True)
    return dict(sorted((pair for pair in pairs if pair[0]), key=lambda pair: (-pair[1], pair[0])))


def unit_key(unit: str) -> str:
    """Equal for `Lb`, `lbs` and `lb.`"""
    key = unit.casefold().replace(".", "")
    return key.removesuffix("s") if len(key) > 2 else key


def unit_sizes(units: Iterable[str]) -> dict[str, float] | None:
    """The size of each unit, if they are all the same or convert into each other."""
    keys = {unit: unit_key(unit) for unit in units}
    alike = dict.fromkeys(list(keys.values())[:1], 1.0)
    for family in (alike, *_FAMILIES):
        if family.keys() >= set(keys.values()):
            return {unit: family[key] for unit, key in keys.items()}
    return None


def multiples(units: Iterable[str]) -> dict[str, float] | None:
    """The sizes of `k`, `M` or `lakh`, if the units are all such."""
    sizes = {unit: _MULTIPLES.get(unit_key(unit), 0.0) for unit in units}
    return sizes if sizes and all(sizes.values()) else None


def _is_known(unit: str) -> bool:
    key = unit_key(unit)
    listed = key in _JOINED or any(key in family for family in _FAMILIES)
    return listed or not key.isascii() or (key.startswith("/") and len(key) > 2)  # $10/hr
