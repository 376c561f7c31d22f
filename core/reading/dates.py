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
from .cells import MAX_VALUE_LENGTH, MISSING_VALUE, RegexGroups, Values, fullmatch, name_mentions
from .times import CLOCK, microseconds, times_from_groups

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SERIAL_OF_1970 = 25_569
"""The day number that a spreadsheet gives to 1970-01-01."""

MONTH_NAME = f"(?:{'|'.join(MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?[.]?"
_NUMBER, _YY, _YEAR, _RECENT_YEAR = "[0-9]{1,2}", "[0-9]{2}", "[0-9]{4}", "[12][0-9]{3}"
_DAY = f"{_NUMBER}(?:st|nd|rd|th|[.])?"
_WITH_LONG_YEAR = f"{_NUMBER}[-/.] ?{_NUMBER}[-/.] ?{_YEAR}"
_WITH_SHORT_YEAR = f"{_NUMBER}[-/]{_NUMBER}[-/]{_YY}|{_YY}[.]{_YY}[.]{_YY}"
FORMS: dict[DayForm, str] = {
    "Y m d": f"{_YEAR}[-/.年] ?{_NUMBER}[-/.月] ?{_NUMBER}(?:日|[.])?",
    "d m Y": _WITH_LONG_YEAR,
    "m d Y": _WITH_LONG_YEAR,
    "d m y": _WITH_SHORT_YEAR,
    "m d y": _WITH_SHORT_YEAR,
    "d b Y": f"{_DAY}[-/ ]?{MONTH_NAME}[-/, ]*{_YEAR}",
    "d b y": f"{_DAY}[-/ ]?{MONTH_NAME}[-/, ]*{_YY}",
    "b d Y": f"{MONTH_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    "b d y": f"{MONTH_NAME}[-/ ]{_DAY}[-/, ]+{_YY}",
    "Y b d": f"{_YEAR}[-/ ]{MONTH_NAME}[-/ ]{_DAY}",
    "b Y": f"{MONTH_NAME}[-/, ]+{_RECENT_YEAR}",
    "b y": f"{MONTH_NAME}-{_YY}",
    "Y m": f"{_RECENT_YEAR}[-/](?:0[1-9]|1[0-2])",
    "m Y": f"{_NUMBER}/{_RECENT_YEAR}",
    "Ymd": "[0-9]{8}",
    "Y": _RECENT_YEAR,
    "serial": "[0-9]{1,7}(?:[.][0-9]+)?",
}
NUMERIC_FORMS: tuple[DayForm, ...] = ("Ymd", "Y", "serial")
"""These are numbers, unless the column is known to hold dates."""
WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
BEFORE_CLOCK = "(?:t|,? +| at )"

_FORMS_BY_DAY_FIRST: dict[bool, tuple[DayForm, ...]] = {
    True: ("d m Y", "d m y"),
    False: ("m d Y", "m d y"),
}
_BIRTH_NAMES = r"\w*(?:birth|geburt|naiss|nacim|nascim)\w*|born|dob|d o b|bday|brth\w*|geb|nac|nasc"
_DUE_DATE_NAMES = r"(?:expir|matur|retire)\w*|due(?:date)?|until|end(?:s|ing|date)?"


def pattern(forms: tuple[DayForm, ...]) -> str:
    """Return a regex for a cell in any of the forms. Its groups are `day` and those of `CLOCK`."""
    days = "|".join(dict.fromkeys(FORMS[form] for form in forms))
    return f"{WEEKDAY}(?P<day>{days})(?:{BEFORE_CLOCK}{CLOCK})?"


def forms_for_order(day_first: bool) -> tuple[DayForm, ...]:
    """Return every form that is not a bare number, for one order of day and month."""
    excluded = (*NUMERIC_FORMS, *_FORMS_BY_DAY_FIRST[not day_first])
    return tuple(form for form in FORMS if form not in excluded)


_ANY_DATE = re.compile(pattern(forms_for_order(True)))


@dataclass(frozen=True)
class ParsedDates:
    datetimes: Values
    """In UTC, with NaT where the text is no date."""
    written: Written


@dataclass(frozen=True)
class DateInterpretations:
    """Each spelling's datetime with the day first, and with the month first."""

    day_first: ParsedDates
    month_first: ParsedDates
    dotted: bool = False
    """Whether they are written 01.02.2024, which no country means month first."""
    has_time_zones: bool = False

    def for_order(self, day_first: bool) -> ParsedDates:
        return self.day_first if day_first else self.month_first

    @property
    def is_valid(self) -> Bools:
        return ~(np.isnat(self.day_first.datetimes) & np.isnat(self.month_first.datetimes))

    @property
    def depends_on_order(self) -> Bools:
        return self.day_first.datetimes.view(np.int64) != self.month_first.datetimes.view(np.int64)

    @property
    def detected_day_first(self) -> bool | None:
        """Whether the day is first, if the dates themselves tell."""
        day_first_failures = np.isnat(self.day_first.datetimes).sum()
        month_first_failures = np.isnat(self.month_first.datetimes).sum()
        if day_first_failures != month_first_failures:
            return bool(day_first_failures < month_first_failures)
        return True if self.dotted else None


def are_serial_dates(values: Floats) -> bool:
    """Whether a spreadsheet would show them as dates, the latest of them from 1982 to 2064."""
    known = values[~np.isnan(values)]
    return bool(len(known)) and bool(known.min() > 3_000 and 30_000 <= known.max() <= 60_000)


def is_date(text: str) -> bool:
    return len(text) <= MAX_VALUE_LENGTH and bool(_ANY_DATE.fullmatch(text.lower()))


def parse(
    text: pa.Array,
    name: str = "",
    last_year: int | None = None,
    numeric: tuple[DayForm, ...] = (),
    this_year: int | None = None,
) -> DateInterpretations:
    """Parse lower-case text as dates, in both orders of day and month. Nulls stay missing.

    `last_year` is the latest that a two-digit year can mean. By default it follows from the years,
    the column's `name` and `this_year`. `numeric` lists the `NUMERIC_FORMS` to accept too.
    """
    this_year = this_year or current_year()
    try:
        pc.cast(pc.utf8_upper(text[:50]), pa.timestamp("us"))
        datetimes = np.asarray(pc.cast(pc.utf8_upper(text), pa.timestamp("us")))
        datetimes = np.where(
            datetimes < np.datetime64("0001-01-01"), MISSING_VALUE["date"], datetimes
        )
        last_year = last_year or _last_year(name, np.array([]), this_year)
        iso = ParsedDates(datetimes, Written(last_year=last_year))
        return DateInterpretations(iso, iso)
    except pa.ArrowInvalid:
        groups = RegexGroups(text, pattern((*forms_for_order(True), *numeric)))
    times_of_day = times_from_groups(groups)
    time = microseconds(times_of_day.seconds - times_of_day.utc_offset)
    encoded = pc.dictionary_encode(groups["day"])
    days = _DayParser(encoded.dictionary)
    last_year = last_year or _last_year(name, days.short_years, this_year)

    def for_order(day_first: bool) -> ParsedDates:
        found, forms = np.full(len(days.text), MISSING_VALUE["date"]), []
        for form in (*forms_for_order(day_first), *numeric):
            if (matched := fullmatch(days.text, FORMS[form]) & np.isnat(found)).any():
                found[matched] = days.read(form, last_year)[matched]
                if not np.isnat(found[matched]).all():
                    forms.append(form)
        written = Written(
            days=forms,
            last_year=last_year,
            clocks=times_of_day.forms,
            zones=times_of_day.zones,
        )
        return ParsedDates(found[encoded.indices] + time, written)

    dotted = fullmatch(days.text, f"{_NUMBER}[.] ?{_NUMBER}[.].*").any()
    return DateInterpretations(
        for_order(True), for_order(False), bool(dotted), bool(np.any(times_of_day.utc_offset))
    )


class _DayParser:
    """Dates without their times."""

    def __init__(self, text: pa.Array) -> None:
        self.text = text
        parts = RegexGroups(text, "".join(f"[^0-9]*(?P<run{n}>[0-9]*)" for n in range(3)) + ".*")
        self.numbers = [parts.number(f"run{n}") for n in range(3)]

    @property
    def short_years(self) -> Floats:
        last = RegexGroups(self.text, ".*[^0-9](?P<year>[0-9]{2})")
        forms = "|".join(form for name, form in FORMS.items() if "y" in name)
        return np.unique(last.number("year")[fullmatch(self.text, forms)])

    def read(self, form: DayForm, last_year: int) -> Values:
        if form == "serial":
            serials = RegexGroups(self.text, f"(?P<days>{FORMS[form]})").number("days")
            days = serials - SERIAL_OF_1970
            found = np.datetime64(0, "us") + microseconds(np.rint(days * DAY))
            return np.where(found < np.datetime64("10000-01-01"), found, MISSING_VALUE["date"])
        ones, first = np.ones(len(self.text)), self.numbers[0]
        part = {"m": ones, "d": ones} | dict(zip(digit_runs(form), self.numbers, strict=False))
        if form == "Ymd":
            part = {"Y": first // 10_000, "m": first // 100 % 100, "d": first % 100}
        if "b" in form:
            names = RegexGroups(self.text, f".*?(?P<name>{'|'.join(MONTHS)}).*")["name"]
            part["m"] = np.asarray(pc.index_in(names, pa.array(MONTHS)).fill_null(0)) + 1
        year = part["Y"] if "Y" in form else last_year - (last_year - part["y"]) % 100
        return _from_parts(year, part["m"], part["d"])


def digit_runs(form: DayForm) -> list[str]:
    """Return the part of a date, such as `d` or `Y`, that each run of digits in a form is."""
    return [part for part in form.split() if part != "b"]


def _from_parts(year: Floats, month: Floats, day: Floats) -> Values:
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("datetime64[M]")
    days = months + np.where(valid, day - 1, 0).astype("timedelta64[D]")
    return np.where(valid & (days.astype(months.dtype) == months), days, MISSING_VALUE["date"])


def current_year() -> int:
    return date.today().year


def _last_year(name: str, years: Floats, this_year: int) -> int:
    """The latest year that two digits can mean, given the distinct two-digit `years`, sorted.

    They run from 1950 to 2049, unless they are births or run on from the 40s into the 50s. Then
    the century starts after the longest stretch of years that the column lacks.
    """
    default = Written().last_year
    is_birth = name_mentions(name, _BIRTH_NAMES)
    if not len(years):
        return this_year if is_birth else default
    steps = np.diff(years, prepend=years[-1] - 100)
    start = int(years[steps.argmax()]) if steps.max() > 1 else 50
    spans_1950 = ((years >= 40) & (years < 50)).any() and ((years >= 50) & (years < 60)).any()
    if not is_birth and spans_1950 and start < 50 and name_mentions(name, _DUE_DATE_NAMES):
        return 2099
    if not is_birth and not (spans_1950 and start < 50 and len(years) >= 5):
        return default
    return min(this_year, 1999 + start) if years[-1] > this_year % 100 else this_year


def last_year_for_new_files(datetimes: Values, default: int, this_year: int | None) -> int:
    """Return the latest year that two digits would mean in a file to score.

    It is this year if the training `datetimes` have more years a century back than in the future,
    and otherwise the default.
    """
    this_year = this_year or current_year()
    sample = datetimes[:: len(datetimes) // 2_000 + 1]
    years = sample.astype("datetime64[Y]").astype(np.int64) + 1970
    century_back = (years > this_year - 100) & (years <= default - 100)
    future = (years > this_year) & (years <= default)
    return this_year if century_back.sum() > future.sum() else default


def swap_day_and_month(datetimes: Values) -> Values:
    """Return the dates with day and month exchanged, and NaT where that gives no date."""
    months, days = datetimes.astype("datetime64[M]"), datetimes.astype("datetime64[D]")
    year, month = np.divmod(months.astype(np.int64), 12)
    day = (days - months).astype(np.int64)
    return _from_parts(year + 1970.0, day + 1.0, month + 1.0) + (datetimes - days)
