"""Times of day and durations, in lower-case text.

Each pattern means the same to Python's `re` and to Arrow's engine.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.schema import DAY, HOUR, MINUTE, ClockForm
from ..types import Bools, Floats
from .cells import MAX_VALUE_LENGTH, RegexGroups, Values, fullmatch

ZONES = {
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
    "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3,
    "ist": 5.5, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11,
}  # fmt: skip
"""Hours ahead of UTC. A name that several zones share stands for the most used of them."""

_SECOND = "[0-5][0-9](?:[.][0-9]+)?"
CLOCK = (
    f"(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])(?::(?P<second>{_SECOND}))?"
    "(?:[ \u00a0\u202f]?(?P<half>[ap])[.]?m[.]?)?"
    f" ?(?:z|utc|gmt|uhr|(?P<zone>{'|'.join(ZONES)}))?"
    "(?: ?(?P<sign>[-+])(?P<hours>[01]?[0-9]):?(?P<minutes>[0-5][0-9])?)?"
)
WHOLE_HOUR = "^([0-9]{1,2}) ?([ap][.]?m)"
"""The start of `5 pm`, which is read as `5:00pm`."""
DOTTED = "[0-9]{1,2}[.][0-5][0-9](?:[.][0-5][0-9]| ?[ap][.]?m[.]?)"

_AMOUNT = "[0-9]+(?:[.][0-9]+)?"
SECONDS_PER_UNIT = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_ENDINGS = {
    "w": "eeks?|ks?",
    "d": "ays?",
    "h": "ours?|rs?",
    "m": "inutes?|ins?",
    "s": "econds?|ecs?",
}
_WORDS = "".join(
    f"(?:(?P<{unit}>{_AMOUNT}) ?{unit}(?:{ending})?(?:t|,? (?:and )?)?)?"
    for unit, ending in _ENDINGS.items()
)
DURATIONS: dict[ClockForm, str] = {
    "h:m:s": f"-?(?:(?P<d>[0-9]+) days?,? [+]?)?(?P<h>[0-9]+):(?P<m>[0-5][0-9]):(?P<s>{_SECOND})",
    "h:m": "-?(?P<h>[0-9]+):(?P<m>[0-5][0-9])",
    "m:s": f"-?(?P<m>[0-9]+):(?P<s>{_SECOND})",
    "words": f"-?(?:pt?)?{_WORDS}",
}
"""The groups are named as in `SECONDS_PER_UNIT`, and at least one must be there.

A minus before days and a clock is only the days': `-1 day, 23:00:00` is an hour below zero.
"""

_ANY_TIME = [
    re.compile(pattern) for pattern in (CLOCK, DOTTED, f"{WHOLE_HOUR}[.]?", *DURATIONS.values())
]
_MAX_SECONDS = 1e12


@dataclass(frozen=True)
class ParsedTimes:
    seconds: Floats
    """NaN where the text does not fit."""
    forms: tuple[ClockForm, ...]
    zones: tuple[str, ...] = ()
    utc_offset: Floats | float = 0.0
    """The seconds by which each time's zone is ahead of UTC."""

    @property
    def values(self) -> Values:
        return microseconds(self.seconds)


def microseconds(seconds: Floats) -> Values:
    return np.rint(seconds * 1e6).astype("timedelta64[us]")


def is_time_or_duration(text: str) -> bool:
    """Whether it is a time of day or a duration."""
    if len(text) > MAX_VALUE_LENGTH or not any(map(str.isdigit, text)):
        return False
    return any(pattern.fullmatch(text.lower()) for pattern in _ANY_TIME)


def times_from_groups(groups: RegexGroups) -> ParsedTimes:
    """Return the times of day in the groups of `CLOCK`. Where they are empty, it is midnight."""
    hour, has_am_pm = groups.number("hour"), groups.has("half")
    hour = np.where(has_am_pm, hour % 12, hour)
    hour = np.where(fullmatch(groups["half"], "p"), hour + 12, hour)
    seconds = HOUR * hour + MINUTE * groups.number("minute") + groups.number("second")
    utc_offset = HOUR * groups.number("hours") + MINUTE * groups.number("minutes")
    utc_offset[fullmatch(groups["sign"], "-")] *= -1
    zones = tuple(sorted(set(groups["zone"].unique().to_pylist()) - {""}))
    for zone in zones:
        utc_offset[fullmatch(groups["zone"], zone)] += HOUR * ZONES[zone]
    seen: dict[ClockForm, Bools] = {
        "h:m:s": groups.has("hour"),
        "am/pm": has_am_pm,
        "offset": groups.has("sign"),
    }
    forms = tuple(form for form, where in seen.items() if where.any())
    return ParsedTimes(np.where(groups.is_valid, seconds, np.nan), forms, zones, utc_offset)


def parse_times(text: pa.Array) -> ParsedTimes:
    """Parse times of day as local times: with no date, a zone's offset is not applied."""
    dotted = fullmatch(text, DOTTED)
    text = pc.if_else(dotted, pc.replace_substring_regex(text, "[.]([0-9])", r":\1"), text)
    found = times_from_groups(
        RegexGroups(pc.replace_substring_regex(text, WHOLE_HOUR, r"\1:00\2"), CLOCK)
    )
    dots: tuple[ClockForm, ...] = ("h.m.s",) if dotted.any() else ()
    return ParsedTimes(found.seconds, (*found.forms, *dots))


def parse_durations(text: pa.Array, short_form: ClockForm | None = None) -> ParsedTimes:
    """Parse durations. `short_form` says whether 25:30 is `h:m` or `m:s`.

    By default it is `m:s` if other cells show seconds, and otherwise `h:m`.
    """
    has_seconds = fullmatch(text, f"{DURATIONS['h:m:s']}|.*:[0-9]+[.][0-9]+").any()
    seconds, forms = np.full(len(text), np.nan), []
    negative = fullmatch(text, "-.*")
    for form in ("h:m:s", short_form or ("m:s" if has_seconds else "h:m"), "words"):
        groups = RegexGroups(text, DURATIONS[form])
        units = [unit for unit in SECONDS_PER_UNIT if f"<{unit}>" in DURATIONS[form]]
        if (matched := np.any([groups.has(unit) for unit in units], axis=0)).any():
            seconds[matched] = sum(
                SECONDS_PER_UNIT[unit] * groups.number(unit)[matched] for unit in units
            )
            forms.append(form)
            if form == "h:m:s":
                negative_days = groups.has("d") & negative
                seconds[negative_days] = (
                    2 * DAY * groups.number("d")[negative_days] - seconds[negative_days]
                )
    seconds[np.abs(seconds) > _MAX_SECONDS] = np.nan
    return ParsedTimes(np.where(negative, -seconds, seconds), tuple(forms))


def has_one_unit(text: pa.Array) -> bool:
    """Whether they are all such as `5 min`, which is a number with a unit, or `3d`, a label."""
    groups = RegexGroups(text, DURATIONS["words"])
    return sum(bool(groups.has(unit).any()) for unit in SECONDS_PER_UNIT) == 1 and not (
        fullmatch(text, "-?p.*").any()
    )
