"""Units and currencies beside numbers: which are known, and how a column's are converted to one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.schema import Column
from ..types import Ints

CURRENCIES = (
    *("US$", "CA$", "AU$", "NZ$", "HK$", "A$", "C$", "R$", "S$", *"$€£¥￥₹₩₽₺₪₫₱฿₦₴"),
    *("USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "NOK", "DKK"),
    *("PLN", "BRL", "Rs.", "Rs", "kr.", "kr", "zł", "Kč", "%"),
)
"""Currencies and the percent sign. A number with one of these is never taken for a label."""
_MULTIPLIERS = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "lakh": 1e5, "cr": 1e7} | {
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
    _MULTIPLIERS,
)
"""Units that convert into each other, with their sizes."""
_OTHER_UNITS = {"°", "°c", "°f", "mph", "kph", "km/h", "hp", "bhp", "kwh", "mah", "m²", "px", "x"}
"""Known units that convert into no other."""


@dataclass(frozen=True)
class Conversion:
    """How the cells of one column are brought to a common unit."""

    unit: str
    """The unit that values are converted to. Empty for plain numbers."""
    sizes: dict[str, float]
    """The relative size of each unit and currency in the cells."""
    inconvertible: dict[str, int]
    """The number of rows in each unit that does not convert to `unit`."""

    @property
    def converted(self) -> list[str]:
        """The units whose values must be scaled."""
        return [name for name, size in self.sizes.items() if size != self.sizes.get(self.unit, 1.0)]


def plan_conversion(
    units: dict[str, int], currencies: dict[str, int], has_bare: bool, trained: Column | None
) -> Conversion:
    """Choose a column's unit, which is the model's or else the commonest, and size the others.

    `units` and `currencies` are from `count_rows`. `has_bare` says whether some numbers have
    neither. `trained` is the model's column, in a file to score.
    """
    multipliers = _multiplier_sizes(units)
    if multipliers and _can_have_multipliers(units, currencies, has_bare, trained):
        present = currencies
        unit = trained.unit if trained else next(iter(present), "")
        sizes = dict.fromkeys(currencies, 1.0) | multipliers
    else:
        present = units or currencies
        unit = trained.unit if trained else next(iter(present), "")
        sizes = _relative_sizes(unit, units, currencies, trained)
    inconvertible = {
        name: n_rows
        for name, n_rows in present.items()
        if unit and name not in _trained_sizes(trained) and not unit_sizes([unit, name])
    }
    return Conversion(unit, sizes, inconvertible)


def _trained_sizes(trained: Column | None) -> dict[str, float]:
    return trained.written.units if trained and trained.written else {}


def _multiplier_sizes(units: Iterable[str]) -> dict[str, float] | None:
    """The sizes of multipliers such as `k`, `M` or `lakh`. None if any unit is something else."""
    sizes = {unit: _MULTIPLIERS.get(unit_key(unit), 0.0) for unit in units}
    return sizes if sizes and all(sizes.values()) else None


def _can_have_multipliers(
    units: dict[str, int], currencies: dict[str, int], has_bare: bool, trained: Column | None
) -> bool:
    """Whether the column holds money or plain numbers, where `5k` means 5,000."""
    is_metres = set(units) == {"m"} and not currencies and "m" not in _trained_sizes(trained)
    if is_metres:
        return False
    if trained:
        return not trained.unit or trained.unit in CURRENCIES
    return bool(currencies) or has_bare


def _relative_sizes(
    unit: str, units: dict[str, int], currencies: dict[str, int], trained: Column | None
) -> dict[str, float]:
    """The size of each unit in the cells. One that does not convert gets the size of `unit`."""
    present = units or currencies
    if not trained and (family := unit_sizes(present)):
        return dict.fromkeys(currencies, family[unit]) | family
    known = _trained_sizes(trained)
    base = known.get(unit, 1.0)
    sizes = dict.fromkeys([unit, *currencies, *units] if unit else present, base)
    for name in present:
        if known.get(name):
            sizes[name] = known[name]
        elif pair := unit_sizes([unit, name]):
            sizes[name] = base * pair[name] / pair[unit]
    return sizes


def count_rows(names: pa.Array, counts: Ints) -> dict[str, int]:
    """Return the rows in each unit, commonest first, given each spelling's unit and row count."""
    encoded = pc.dictionary_encode(names)
    n_rows = np.bincount(encoded.indices, counts).astype(int).tolist()
    pairs = zip(encoded.dictionary.to_pylist(), n_rows, strict=True)
    return dict(sorted((pair for pair in pairs if pair[0]), key=lambda pair: (-pair[1], pair[0])))


def unit_key(unit: str) -> str:
    """Return a unit's normal form, which is the same for `Lb`, `lbs` and `lb.`"""
    key = unit.casefold().replace(".", "")
    return key.removesuffix("s") if len(key) > 2 else key


def unit_sizes(units: Iterable[str]) -> dict[str, float] | None:
    """Return the size of each unit, or None unless they all convert into each other."""
    keys = {unit: unit_key(unit) for unit in units}
    if len(set(keys.values())) <= 1:
        return dict.fromkeys(keys, 1.0)
    for family in _FAMILIES:
        if family.keys() >= set(keys.values()):
            return {unit: family[key] for unit, key in keys.items()}
    return None


def is_known_unit(unit: str) -> bool:
    """Whether these letters are a unit even with no space between them and the number."""
    key = unit_key(unit)
    is_listed = key in _OTHER_UNITS or any(key in family for family in _FAMILIES)
    is_rate = key.startswith("/") and len(key) > 2  # $10/hr
    return is_listed or is_rate or not key.isascii()
