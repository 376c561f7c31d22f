"""The functions that the Python export copies in, to read one cell with the standard library."""

import re
from datetime import datetime, timedelta
from typing import Any


def _text(cell: Any, missing: Any = ()) -> Any:
    """A cell's text, with plain digits and in lower case. Blank where it can be no value."""
    wide = str.maketrans("０１２３４５６７８９．，－：／％　", "0123456789.,-:/% ")
    text = str(cell).strip()
    return "" if text in missing or len(text) > 400 else text.translate(wide)


def _is_missing(cell: Any, spellings: Any, words: bool = False) -> bool:
    """Whether a cell that gave no value is missing. With `words`, any without a digit is."""
    if words and not re.search("[0-9０-９]", str(cell)):
        return True
    return cell is None or str(cell).strip() in spellings


def _number(
    cell: Any,
    units: Any = (),
    group: str = "",
    changes: Any = (),
    trailing_minus: bool = False,
    sizes: Any = (),
    base: float = 1.0,
    margin: float = 0.0,
    words: Any = (),
) -> Any:
    """A number, or None for a missing value or for text that is no number."""
    if type(cell).__name__ == "float32":  # It means its shortest decimal.
        cell = float(str(cell))
    text = digits = _text(cell) if isinstance(cell, str) else ""
    if text.lower() in words:
        return words[text.lower()]
    for unit in units:
        digits = digits.replace(unit, "")
    if "_" in digits or (group and group in digits and len(digits.partition(group)[2]) < 3):
        return None
    for old in changes:
        digits = digits.replace(old, changes[old])
    if trailing_minus and digits.endswith("-"):
        digits = "-" + digits[:-1]
    try:
        value = float(digits if isinstance(cell, str) else cell)
    except (TypeError, ValueError):
        return None
    if (size := next((sizes[unit] for unit in sizes if unit in text), base)) != base:
        value = value * size / base
    if text[1:2] != "=":
        value += {">": margin, "<": -margin}.get(text[:1], 0.0)
    return None if value != value else value


def _label(cell: Any, missing: Any, respelled: Any, caseless: Any, numbered: Any) -> Any:
    """The category that a cell stands for, or None if it is missing. A new one is kept."""
    text = str(cell).strip()
    if text in missing or (not isinstance(cell, str) and text in ("None", "nan", "<NA>", "NaT")):
        return None
    number = float(text) if re.fullmatch(r"[-+]?[0-9]+(?:\.[0-9]*)?", text) else None
    return respelled.get(text) or caseless.get(text.lower()) or numbered.get(number, text)


def _seconds(clock: Any) -> Any:
    """Since midnight, from the parts of a time of day."""
    hour, half = int(clock["hour"] or 0), clock["half"]
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return 3600 * hour + 60 * int(clock["minute"] or 0) + float(clock["second"] or 0)


def _date(
    cell: Any,
    pattern: str,
    forms: Any,
    last_year: int,
    day_zero: str,
    zones: Any,
    missing: Any = (),
) -> Any:
    """A moment in UTC, from a date, a datetime or text, or None if it is none of those."""
    if not (found := re.fullmatch(pattern, _text(cell, missing).lower())):
        return None
    day = found["day"]
    ahead = 3600 * int(found["hours"] or 0) + 60 * int(found["minutes"] or 0)
    ahead = (-ahead if found["sign"] == "-" else ahead) + 3600 * zones.get(found["zone"], 0)
    form = next(form for form in forms if re.fullmatch(forms[form], day))
    runs = [day[:4], day[4:6], day[6:]] if form == "Ymd" else re.findall("[0-9]+", day)
    names = [name for name in form if name in "Yymd"]
    part = {"m": 1, "d": 1} | {name: int(runs[n]) for n, name in enumerate(names)}
    if "b" in form:
        months = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
        part["m"] = months.index(re.findall(months, day)[0]) // 4 + 1
    try:
        if form == "serial":
            return datetime.fromisoformat(day_zero) + timedelta(seconds=round(float(day) * 86400))
        year = part["Y"] if "Y" in part else last_year - (last_year - part["y"]) % 100
        return datetime(year, part["m"], part["d"]) + timedelta(seconds=_seconds(found) - ahead)
    except (ValueError, OverflowError):
        return None


def _time(cell: Any, pattern: str, missing: Any = ()) -> Any:
    """Seconds since midnight, from a time or text, or None if it is neither."""
    text = re.sub(r"^([0-9]{1,2}) ?([ap]\.?m)", r"\1:00\2", _text(cell, missing).lower())
    dotted = re.fullmatch(r"[0-9]+\.[0-9]{2}(?:\.[0-9]{2}| ?[ap]\.?m\.?)", text)
    found = re.fullmatch(pattern, re.sub(r"\.(?=[0-9])", ":", text) if dotted else text)
    return round(_seconds(found), 6) if found else None


def _duration(cell: Any, patterns: Any, missing: Any = ()) -> Any:
    """Seconds, from a timedelta or text, or None if it is neither."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    text = _text(cell, missing).lower()
    sizes = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
    for pattern in patterns:
        if (found := re.fullmatch(pattern, text)) and any(found.groups()):
            seconds = sum(sizes[unit] * float(n) for unit, n in found.groupdict("0").items())
            if text.startswith("-") and ":" in text and "day" in text:  # The minus is the days'.
                return round(seconds - 2 * sizes["d"] * float(found["d"]), 6)
            return round(-seconds if text.startswith("-") else seconds, 6)
    return None


def _epoch(moment: Any) -> Any:
    """A date as seconds since 1970, which is how formulas take it."""
    return moment and (moment - datetime(1970, 1, 1)).total_seconds()
