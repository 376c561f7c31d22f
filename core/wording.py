"""Small pieces of sentences, and every format in which a number is shown.

No format uses a computer's exponent, such as 6.1e+09, or shows -0. A figure that does not exist,
None or NaN, is a dash.
"""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

DASH = "–"
NOISE = 1e-14
"""What is left of zero after floating-point arithmetic on numbers of about 1."""

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_PHRASE = re.compile(f"[{_RIGHT_TO_LEFT}]+(?:[ _./'\"\u200c-]+[{_RIGHT_TO_LEFT}]+)*")
_LARGE = (("trillion", 1e12), ("billion", 1e9), ("million", 1e6))


def count(number: int, noun: str) -> str:
    """`1 leaf`, `1,200 test rows`, `3 categories`."""
    return f"{number:,} {plural(noun, number)}"


def in_reading_order(text: str) -> str:
    """Text to display, with an invisible left-to-right mark after each Hebrew or Arabic phrase.

    Without one, the signs and numbers after such a name are mirrored: `≤ -3.5` shows as `3.5- ≥`.
    """
    return _RIGHT_TO_LEFT_PHRASE.sub("\\g<0>\u200e", text)


def capitalised(text: str) -> str:
    """With a capital first letter. Unlike `str.capitalize`, it leaves the others as they are."""
    return text[:1].upper() + text[1:]


def plural(noun: str, number: int) -> str:
    """The noun as it is for so many."""
    if number == 1:
        return noun
    if noun.endswith("leaf"):
        return f"{noun[:-1]}ves"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def listing(names: Sequence[str], most: int = 5, joiner: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = list(names) if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def fixed(value: float | None, places: int = 3) -> str:
    """To so many decimal places, for areas under curves and for columns of figures: `0.850`."""
    if value is None or not abs(value) < 1e15:
        return rounded(value)
    return f"{value:z,.{places}f}"


def rounded(value: float | None, digits: int = 4, beside: float = 1.0) -> str:
    """A computed number, to about so many digits: `0.0001235`, `12.35`, `6,100,000,000`.

    It is 0 if it is only rounding error `beside` the numbers that it was computed from.
    """
    if value is None or math.isnan(value):
        return DASH
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if abs(value) <= NOISE * abs(beside):
        return "0"
    if not 1e-9 <= abs(value) < 1e15:
        mantissa, power = f"{value:.{digits - 1}e}".split("e")
        return _scientific(mantissa, int(power))
    return _trimmed(fixed(value, places_for([value], digits)))


def from_log(log: float) -> str:
    """A p-value or a count from its logarithm, however small or large: `0.0412`, `9.2 × 10⁻⁹`."""
    if -9 < log < 20:
        return rounded(math.exp(log), 3)
    power = math.floor(log / math.log(10))
    mantissa, carried = f"{10 ** (log / math.log(10) - power):.1e}".split("e")
    return _scientific(mantissa, power + int(carried))


def _scientific(mantissa: str, power: int) -> str:
    return f"{_trimmed(mantissa)} × 10{str(power).translate(_RAISED)}"


def compact(value: float | None, digits: int = 3, beside: float = 1.0) -> str:
    """As `rounded`, for where room is short: `12,346`, `6.1 billion`."""
    if value is not None and 1e6 <= abs(value) < 1e15:
        value = significant(value, digits)
        name, unit = next(pair for pair in _LARGE if abs(value) >= pair[1])
        return f"{rounded(value / unit, digits)} {name}"
    return rounded(value, digits, beside)


def exact(value: float) -> str:
    """The fewest digits that, typed back, give the same number: a threshold, alpha or a cost."""
    shortest = repr(float(value) + 0.0)
    is_plain = 1e-20 <= abs(value) < 1e21
    return _trimmed(f"{Decimal(shortest):f}") if is_plain else shortest.removesuffix(".0")


def significant(value: float, digits: int = 12) -> float:
    """The number itself, to so many digits. By default that removes only arithmetic's noise."""
    return float(f"{value:.{digits}g}")


def signed(shown: str) -> str:
    """A number in any of these formats as a change: `signed(percent(0.02))` is `+2%`."""
    return f"+{shown}" if shown[0].isdigit() and set(shown) & set("123456789") else shown


def percent(share: float | None, places: int | None = None) -> str:
    """`42.5%` and `50%`, or to so many `places`: `50.0%`.

    It takes more places where it must, so that only none reads as 0% and only all as 100%.
    """
    if share is None or math.isnan(share):
        return DASH
    needed = 1 if places is None else places
    if 1e-12 < (nearest_end := min(abs(share), abs(1 - share))) < math.inf:
        needed = max(needed, -math.floor(math.log10(nearest_end) + 1e-9) - 2)
        needed += places is None and nearest_end < 0.01
    shown = fixed(100 * share, needed)
    return f"{_trimmed(shown) if places is None else shown}%"


def points(difference: float, unit: bool = True) -> str:
    """The size of a difference between two shares: `2.5 points`, `0.04 points`."""
    size = 100 * abs(difference)
    shown = rounded(size, 1) if 1e-9 < size < 0.1 else fixed(size, 1)
    return f"{shown} points" if unit else shown


def ratio(times: float | None) -> str:
    """How many times as much, such as a lift: `0.04`, `2.5`, `3`, `120`."""
    return rounded(times, 2)


def seconds(value: float | None) -> str:
    """A time taken: `<1 ms`, `35 ms`, `2.4 s`, `5 min`."""
    if value is None or math.isnan(value):
        return DASH
    if value < 0.001:
        return "<1 ms"
    if value < 0.9995:
        return f"{value * 1000:.0f} ms"
    return f"{value:.1f} s" if value < 120 else f"{value / 60:,.0f} min"


def file_size(size: float) -> str:
    """A number of bytes: `800 bytes`, `52 kB`, `1.5 GB`."""
    for name, unit in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= 0.9995 * unit:
            return f"{rounded(size / unit, 2)} {name}"
    return count(round(size), "byte")


def places_for(values: Iterable[float], digits: int = 4) -> int:
    """The decimal places at which the largest of some numbers has so many digits."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    return max(0, digits - 1 - math.floor(math.log10(largest or 1.0)))


def _trimmed(shown: str) -> str:
    return shown.rstrip("0").removesuffix(".") if "." in shown else shown
