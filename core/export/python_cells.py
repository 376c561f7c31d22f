"""The functions that the Python export copies in, to read one cell with the standard library."""

import re
from datetime import datetime, timedelta
from typing import Any

from ..reading.numbers import PATTERNS as _NUMBER


def _number(cell: Any, decimal: Any = ".", missing: Any = ()) -> Any:
    """A number, or None for a gap, a marker, or text that is no number."""
    if isinstance(cell, str) and not (decimal == "." and re.fullmatch(r"-?[0-9]+\.?[0-9]*", cell)):
        text = cell.strip()
        if not re.fullmatch(_NUMBER[decimal], text):
            return None
        digits = re.search(r"[.,]?[0-9](?:[^a-zA-Z]*[0-9])?(?:[.,]?[eE][-+]?[0-9]+)?", text)
        size = re.sub(f"[^-+0-9eE{decimal}]", "", digits[0]) if digits else "inf"
        negative = re.search(r"^[^0-9]*[-−–(]|-$", text)
        cell = float("-" * bool(negative) + size.replace(",", "."))
    try:
        value = float(cell)
    except TypeError:
        return None
    return None if value != value or value in missing else value


def _label(cell: Any, spellings: Any) -> Any:
    """The category that a cell stands for, or None for a gap. A new one is left as it is."""
    exact, typed, caseless = spellings
    text = str(cell).strip()
    if not isinstance(cell, str):
        if text in ("None", "nan", "<NA>", "NaT"):
            return None
        if text not in exact and text.lower() in typed:
            return typed[text.lower()]
    return exact[text] if text in exact else caseless.get(text.lower(), text)


def _date(cell: Any, day_first: bool = False, missing: Any = ()) -> Any:
    """A moment in UTC, from a date, a datetime or text, or None if it is none of those."""
    text = str(cell).strip()
    parts = re.fullmatch(
        r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?([^:]*?)"
        r"(?:(?:t|,? +| at )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s?([ap]m)? ?(?:z|utc|gmt)?"
        r"(?:([-+])(\d\d):?(\d\d)?)?)?",
        re.sub(r"^([12]\d{3})(\d\d)(\d\d)$", r"\1-\2-\3", text.lower()),
    )
    if not parts or text in missing:
        return None
    day, hour, minute, second, half, sign, zone_hour, zone_minute = parts.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "pm")
    zone = (60 * int(zone_hour) + int(zone_minute)) * (-1 if sign == "-" else 1)
    time = timedelta(hours=hours, minutes=int(minute) - zone, seconds=float(second))
    words = [w if w.isdigit() else w[:3] for w in re.findall("[0-9]+|[a-z]{3,}", day)]
    order = "%d %m" if day_first else "%m %d"
    forms = f"%Y %m %d,%d %b %Y,%d %b %y,%b %d %Y,%Y %b %d,%b %Y,%Y %m,%m %Y,{order} %Y,{order} %y"
    for form in forms.split(","):
        try:
            found = datetime.strptime(" ".join(words), form)
        except ValueError:
            continue
        if "%y" in form and found.year >= 2050:
            found = found.replace(year=found.year - 100)
        return found + time
    return None
