"""Dates in their common spellings, with or without a time of day."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..types import Bools, Floats
from .cells import matches

Moments = NDArray[np.datetime64]
UNIT = "datetime64[us]"

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th|[.])?"
_YEAR = "[12][0-9]{3}"
_DAYS = (
    f"{_YEAR}[-/.年] ?[0-9]{{1,2}}[-/.月] ?[0-9]{{1,2}}[日.]?",
    f"[0-9]{{1,2}}[-/.] ?[0-9]{{1,2}}[-/.] ?{_YEAR}",
    "[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}[.][0-9]{2}[.][0-9]{2}",
    f"{_DAY}[-/ ]?{_MONTH}[-/, ]*(?:{_YEAR}|[0-9]{{2}})",
    f"{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR}|{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}",
    f"{_MONTH}[-/, ]+{_YEAR}|{_YEAR}[-/](?:0[1-9]|1[0-2])|[0-9]{{1,2}}/{_YEAR}",
)
_TIME = (
    "(?:(?:[t ]|, | at ) *(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])"
    "(?::(?P<second>[0-5][0-9](?:[.][0-9]+)?))?[ \u202f]?(?P<half>[ap]m)? ?(?:z|utc|gmt)?"
    "(?:(?P<zone_sign>[-+])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?"
)
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PATTERN = f"(?i)^{_WEEKDAY}(?P<day>{'|'.join(_DAYS)}){_TIME}$"
_COMPILED = re.compile(_PATTERN)

_PLAIN_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d")
_MONTH_FORMATS = ("%b %Y", "%Y %m", "%m %Y")
_ORDERED_FORMATS = {True: ("%d %m %Y", "%d %m %y"), False: ("%m %d %Y", "%m %d %y")}


@dataclass(frozen=True)
class Readings:
    """Each spelling's moment, or NaT, under either order of day and month."""

    day_first: Moments
    month_first: Moments
    dotted: bool = False
    """Whether they are written 01.02.2024, which no country means month first."""
    zoned: bool = False

    def under(self, day_first: bool) -> Moments:
        return self.day_first if day_first else self.month_first

    @property
    def differ(self) -> Bools:
        return self.day_first.view(np.int64) != self.month_first.view(np.int64)

    @property
    def order(self) -> bool | None:
        """Whether the day is first, if the dates themselves tell."""
        lead = int(np.isnat(self.month_first).sum() - np.isnat(self.day_first).sum())
        return lead > 0 if lead else self.dotted or None


def is_date(text: str) -> bool:
    return bool(_COMPILED.match(text))


def parse(text: pa.Array, gaps: Bools, compact: bool = False) -> Readings:
    """With `compact`, 20240315 is a date too."""
    text = pc.if_else(gaps, None, text)
    if compact:
        text = pc.replace_substring_regex(text, rf"^({_YEAR})(\d\d)(\d\d)$", r"\1-\2-\3")
    try:
        pc.cast(text[:50], pa.timestamp("us"))
        moments = np.asarray(pc.cast(text, pa.timestamp("us")))
        return Readings(moments, moments)
    except pa.ArrowInvalid:
        parts = pc.extract_regex(pc.utf8_lower(text), _PATTERN)

    def part(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> Floats:
        return np.asarray(pc.utf8_lpad(part(name), 1, "0").cast(pa.float64()))

    hour, half = number("hour"), part("half")
    hour = np.where(matches(half, "[ap]m"), hour % 12 + 12 * matches(half, "pm"), hour)
    zone = (60 * number("zone_hour") + number("zone_minute")) * 60
    zone[matches(part("zone_sign"), "-")] *= -1
    seconds = 3600 * hour + 60 * number("minute") + number("second") - zone
    time = np.rint(seconds * 1e6).astype("timedelta64[us]")

    days = pc.dictionary_encode(part("day"))
    words = pd.Series([_spaced(day) for day in days.dictionary.to_pylist()], dtype="str")
    plain = _try_formats(words, (*_PLAIN_FORMATS, *_MONTH_FORMATS))
    day_first, month_first = (
        np.where(np.isnat(plain), _try_formats(words, formats), plain)[days.indices] + time
        for formats in _ORDERED_FORMATS.values()
    )
    dotted = matches(days.dictionary, "[0-9]{1,2}[.].*").any()
    return Readings(day_first, month_first, bool(dotted), bool(zone.any()))


def _spaced(day: str) -> str:
    """`March 3rd, 2024` as `mar 3 2024`."""
    words = re.findall("[0-9]+|[a-z]{3,}", day)
    return " ".join(word if word.isdigit() else word[:3] for word in words)


def _try_formats(words: pd.Series, formats: tuple[str, ...]) -> Moments:
    moments = np.full(len(words), np.datetime64("NaT"), UNIT)
    for spelling in formats:
        left = np.isnat(moments)
        found = pd.to_datetime(words[left], format=spelling, errors="coerce")
        if "%y" in spelling:  # 50 is 1950. Python would make a birth in 65 one in 2065.
            found = found.mask(found.dt.year >= 2050, found - pd.DateOffset(years=100))
        moments[left] = found.to_numpy(UNIT)
    return moments
