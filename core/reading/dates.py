"""Dates in their common spellings, with or without a time of day, in lower-case text.

A form gives the order of a date's parts, and its pattern what may stand between them. The parts
are then the runs of digits, from the left, and the month's name.
"""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.schema import DAY, DayForm, Written
from ..types import Bools, Floats
from .cells import LONGEST_VALUE, MISSING, Parts, Values, matches, speaks_of
from .times import CLOCK, clocks_of, microseconds

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SERIAL_OF_1970 = 25_569
"""The day number that a spreadsheet gives to 1970-01-01."""

MONTH_NAME = f"(?:{'|'.join(MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?[.]?"
_N, _YY, _YEAR, _NEAR = "[0-9]{1,2}", "[0-9]{2}", "[0-9]{4}", "[12][0-9]{3}"
_DAY = f"{_N}(?:st|nd|rd|th|[.])?"
_LONG = f"{_N}[-/.] ?{_N}[-/.] ?{_YEAR}"
_SHORT = f"{_N}[-/]{_N}[-/]{_YY}|{_YY}[.]{_YY}[.]{_YY}"
FORMS: dict[DayForm, str] = {
    "Y m d": f"{_YEAR}[-/.年] ?{_N}[-/.月] ?{_N}(?:日|[.])?",
    "d m Y": _LONG,
    "m d Y": _LONG,
    "d m y": _SHORT,
    "m d y": _SHORT,
    "d b Y": f"{_DAY}[-/ ]?{MONTH_NAME}[-/, ]*{_YEAR}",
    "d b y": f"{_DAY}[-/ ]?{MONTH_NAME}[-/, ]*{_YY}",
    "b d Y": f"{MONTH_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    "b d y": f"{MONTH_NAME}[-/ ]{_DAY}[-/, ]+{_YY}",
    "Y b d": f"{_YEAR}[-/ ]{MONTH_NAME}[-/ ]{_DAY}",
    "b Y": f"{MONTH_NAME}[-/, ]+{_NEAR}",
    "b y": f"{MONTH_NAME}-{_YY}",
    "Y m": f"{_NEAR}[-/](?:0[1-9]|1[0-2])",
    "m Y": f"{_N}/{_NEAR}",
    "Ymd": "[0-9]{8}",
    "Y": _NEAR,
    "serial": "[0-9]{1,7}(?:[.][0-9]+)?",
}
NUMERIC: tuple[DayForm, ...] = ("Ymd", "Y", "serial")
"""These are numbers, unless the column is known to hold dates."""
WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
BEFORE_CLOCK = "(?:t|,? +| at )"

_ORDERED: dict[bool, tuple[DayForm, ...]] = {True: ("d m Y", "d m y"), False: ("m d Y", "m d y")}
_PAST = r"\w*(?:birth|geburt|naiss|nacim|nascim)\w*|born|dob|d o b|bday|brth\w*|geb|nac|nasc"
_FUTURE = r"(?:expir|matur|retire)\w*|due(?:date)?|until|end(?:s|ing|date)?"


def pattern(forms: tuple[DayForm, ...]) -> str:
    """A whole cell in any of the forms, with the groups of `CLOCK`, and `day`."""
    days = "|".join(dict.fromkeys(FORMS[form] for form in forms))
    return f"{WEEKDAY}(?P<day>{days})(?:{BEFORE_CLOCK}{CLOCK})?"


def forms_under(day_first: bool) -> tuple[DayForm, ...]:
    """Every form that is no number, in one order of day and month."""
    return tuple(form for form in FORMS if form not in (*NUMERIC, *_ORDERED[not day_first]))


_ANY = re.compile(pattern(forms_under(True)))


@dataclass(frozen=True)
class Reading:
    moments: Values
    """In UTC, with NaT where the text is no date."""
    written: Written


@dataclass(frozen=True)
class Readings:
    """Each spelling's moment under either order of day and month."""

    day_first: Reading
    month_first: Reading
    dotted: bool = False
    """Whether they are written 01.02.2024, which no country means month first."""
    zoned: bool = False

    def under(self, day_first: bool) -> Reading:
        return self.day_first if day_first else self.month_first

    @property
    def fit(self) -> Bools:
        return ~(np.isnat(self.day_first.moments) & np.isnat(self.month_first.moments))

    @property
    def differ(self) -> Bools:
        return self.day_first.moments.view(np.int64) != self.month_first.moments.view(np.int64)

    @property
    def order(self) -> bool | None:
        """Whether the day is first, if the dates themselves tell."""
        lead = np.isnat(self.month_first.moments).sum() - np.isnat(self.day_first.moments).sum()
        return bool(lead > 0) if lead else self.dotted or None


def are_day_numbers(values: Floats) -> bool:
    """Whether a spreadsheet would show them as dates, the latest of them from 1982 to 2064."""
    known = values[~np.isnan(values)]
    return bool(len(known)) and bool(known.min() > 3_000 and 30_000 <= known.max() <= 60_000)


def is_date(text: str) -> bool:
    return len(text) <= LONGEST_VALUE and bool(_ANY.fullmatch(text.lower()))


def parse(
    text: pa.Array, name: str = "", last_year: int | None = None, numeric: tuple[DayForm, ...] = ()
) -> Readings:
    """Nulls are gaps. Unless `last_year` is given, it follows from the years and the `name`."""
    try:
        pc.cast(pc.utf8_upper(text[:50]), pa.timestamp("us"))
        moments = np.asarray(pc.cast(pc.utf8_upper(text), pa.timestamp("us")))
        moments = np.where(moments < np.datetime64("0001-01-01"), MISSING["date"], moments)
        iso = Reading(moments, Written(last_year=last_year or _last_year(name, np.array([]))))
        return Readings(iso, iso)
    except pa.ArrowInvalid:
        parts = Parts(text, pattern((*forms_under(True), *numeric)))
    clocks = clocks_of(parts)
    time = microseconds(clocks.seconds - clocks.ahead)
    encoded = pc.dictionary_encode(parts["day"])
    days = _Days(encoded.dictionary)
    last_year = last_year or _last_year(name, days.short_years)

    def under(day_first: bool) -> Reading:
        found, forms = np.full(len(days.text), MISSING["date"]), []
        for form in (*forms_under(day_first), *numeric):
            if (fit := matches(days.text, FORMS[form]) & np.isnat(found)).any():
                found[fit] = days.read(form, last_year)[fit]
                forms += [form] * bool((~np.isnat(found[fit])).any())
        written = Written(days=forms, last_year=last_year, clocks=clocks.forms, zones=clocks.zones)
        return Reading(found[encoded.indices] + time, written)

    dotted = matches(days.text, f"{_N}[.] ?{_N}[.].*").any()
    return Readings(under(True), under(False), bool(dotted), bool(np.any(clocks.ahead)))


class _Days:
    """Dates without their times."""

    def __init__(self, text: pa.Array) -> None:
        self.text = text
        parts = Parts(text, "".join(f"[^0-9]*(?P<run{n}>[0-9]*)" for n in range(3)) + ".*")
        self.runs = [parts.number(f"run{n}") for n in range(3)]

    @property
    def short_years(self) -> Floats:
        last = Parts(self.text, ".*[^0-9](?P<year>[0-9]{2})")
        forms = "|".join(form for name, form in FORMS.items() if "y" in name)
        return np.unique(last.number("year")[matches(self.text, forms)])

    def read(self, form: DayForm, last_year: int) -> Values:
        if form == "serial":
            days = Parts(self.text, f"(?P<days>{FORMS[form]})").number("days") - SERIAL_OF_1970
            found = np.datetime64(0, "us") + microseconds(np.rint(days * DAY))
            return np.where(found < np.datetime64("10000-01-01"), found, MISSING["date"])
        ones, first = np.ones(len(self.text)), self.runs[0]
        part = {"m": ones, "d": ones} | dict(zip(digit_runs(form), self.runs, strict=False))
        if form == "Ymd":
            part = {"Y": first // 10_000, "m": first // 100 % 100, "d": first % 100}
        if "b" in form:
            names = Parts(self.text, f".*?(?P<name>{'|'.join(MONTHS)}).*")["name"]
            part["m"] = np.asarray(pc.index_in(names, pa.array(MONTHS)).fill_null(0)) + 1
        year = part["Y"] if "Y" in form else last_year - (last_year - part["y"]) % 100
        return _calendar(year, part["m"], part["d"])


def digit_runs(form: DayForm) -> list[str]:
    """What each run of digits in a form stands for."""
    return [part for part in form.split() if part != "b"]


def _calendar(year: Floats, month: Floats, day: Floats) -> Values:
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("datetime64[M]")
    days = months + np.where(valid, day - 1, 0).astype("timedelta64[D]")
    return np.where(valid & (days.astype(months.dtype) == months), days, MISSING["date"])


def _last_year(name: str, years: Floats) -> int:
    """Two-digit years run from 1950 to 2049, unless they are births or would be torn at 49 and 50.

    Then they start after the longest stretch of years that the column lacks.
    """
    now, usual = date.today().year, Written().last_year
    past = speaks_of(name, _PAST)
    if not len(years):
        return now if past else usual
    gaps = np.diff(years, prepend=years[-1] - 100)
    start = int(years[gaps.argmax()]) if gaps.max() > 1 else 50
    torn = ((years >= 40) & (years < 50)).any() and ((years >= 50) & (years < 60)).any()
    if not past and torn and start < 50 and speaks_of(name, _FUTURE):
        return 2099
    if not past and not (torn and start < 50 and len(years) >= 5):
        return usual
    return min(now, 1999 + start) if years[-1] > now % 100 else now


def last_year_beside(moments: Values, usual: int) -> int:
    """For a new file with two-digit years: none is in the future, if these reach back that far."""
    now, years = date.today().year, moments[:: len(moments) // 2_000 + 1].astype("datetime64[Y]")
    years = years.astype(np.int64) + 1970
    early, late = (years > now - 100) & (years <= usual - 100), (years > now) & (years <= usual)
    return now if early.sum() > late.sum() else usual


def unswapped(moments: Values) -> Values:
    """With each day as the month, and each month as the day."""
    months, days = moments.astype("datetime64[M]"), moments.astype("datetime64[D]")
    year, month = np.divmod(months.astype(np.int64), 12)
    day = (days - months).astype(np.int64)
    return _calendar(year + 1970.0, day + 1.0, month + 1.0) + (moments - days)
