"""What SPSS, Stata and SAS files declare about a variable: its labels, and the format of its dates.

An ARFF file's nominal attributes are read as labels too.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.arrow_columns import from_cells
from ..data.float32 import shortest_decimals
from ..data.read_options import Format
from ..data.schema import DAY, SECONDS_OF_YEAR_1, SECONDS_OF_YEAR_10000, Column, Kind
from ..types import Floats
from ..wording import listing
from .cells import Values, shorten
from .grid import Codes, spell
from .times import microseconds

_MOST_LISTED = 20


@dataclass(frozen=True)
class Variable:
    """A column's cells as the file stores them, with what it declares."""

    name: str
    cells: list[Any]
    labels: dict[Any, str] = field(default_factory=dict)
    """By code."""
    missing: tuple[Any, ...] = ()
    """The codes that are declared missing. Their cells are None already."""
    missing_range: tuple[float, float] | None = None
    ordered: bool = False
    display_format: str = ""
    is_float32: bool = False


def as_in_version_2(variable: Variable) -> Variable:
    """Return a variable without the declarations that format version 2 did not know."""
    is_known = _VERSION_2_FORMATS.fullmatch(variable.display_format)
    display_format = variable.display_format if is_known else ""
    return replace(variable, display_format=display_format, is_float32=False)


def read_variable(
    variable: Variable, format: Format, kind: Kind | None, trained: Column | None, notes: list[str]
) -> tuple[pa.ChunkedArray, Codes]:
    """Return a variable as a column of labels, dates, times or numbers, and its codes.

    `kind` is the one that the user set, and `trained` the model's column if the file is scored.
    """
    kind, cells = trained.kind if trained else kind, variable.cells
    codes = Codes(
        missing=tuple(map(spell, _missing(variable))), missing_range=variable.missing_range
    )
    convert = None if kind == "number" else _converter(format, variable.display_format)
    if convert and not any(isinstance(cell, str) for cell in cells):
        return pa.chunked_array([convert(np.array(cells, np.float64))]), codes
    if variable.is_float32:
        numbers = shortest_decimals(np.array(cells, np.float32))
        cells = pa.array(numbers, from_pandas=True).to_pylist()
    labels = variable.labels
    if not labels or kind not in (None, "category", "text"):
        return from_cells(cells), codes
    found = set(cells) - {None, ""}
    known = found & labels.keys()
    if trained:  # It may have been learned by its codes.
        levels = set(trained.levels)
        labels = {c: text for c, text in labels.items() if text in levels or spell(c) not in levels}
    elif 2 * len(known) <= len(found) and not any(isinstance(code, str) for code in found):
        if known:
            pairs = [f"{spell(code)} is {shorten(labels[code])}" for code in sorted(known)]
            notes.append(
                f"{variable.name} is read as numbers, as few of its values have a label: "
                f"{listing(pairs, 4)}. If one stands for no answer, add it as a missing marker."
            )
        return from_cells(cells), codes
    # A rating often has labels for only its ends and its middle.
    ordered = variable.ordered or (len(found - known) >= 2 and {min(found), max(found)} <= known)
    level_of = {code: labels.get(code) or spell(code) for code in sorted(found)}
    by_spelling = {spell(code): level for code, level in level_of.items()}
    return _as_labels(cells, level_of, ordered), codes._replace(labels=by_spelling)


def _missing(variable: Variable) -> list[Any]:
    """The missing codes that can be listed, as those of a category must be."""
    if not variable.missing_range:
        return list(variable.missing)
    low, high = variable.missing_range
    whole = range(math.ceil(low), math.floor(high) + 1) if high - low < _MOST_LISTED else ()
    return [*variable.missing, *whole, *(code for code in variable.labels if low <= code <= high)]


def _as_labels(cells: list[Any], level_of: dict[Any, str], ordered: bool) -> pa.ChunkedArray:
    position_of = {level: at for at, level in enumerate(dict.fromkeys(level_of.values()))}
    new_code_of = {code: position_of[level] for code, level in level_of.items()}
    indices = pa.array(list(map(new_code_of.get, cells)), pa.int32())
    levels = pa.array(list(position_of), pa.string())
    return pa.chunked_array([pa.DictionaryArray.from_arrays(indices, levels, ordered=ordered)])


def with_codes(column: Column, codes: Codes) -> Column:
    """Return the column so that it also reads the file's codes, as a CSV of the file holds them.

    It does not if a code spells another one's label, as a cell could then mean either.
    """
    level_of = {code: column.aliases.get(label, label) for code, label in codes.labels.items()}
    taken = {*column.levels, *column.aliases}
    missing = [code for code in codes.missing if code not in taken]
    if any(code in taken and level != code for code, level in level_of.items()):
        level_of = {}
    missing += [code for code, level in level_of.items() if level in column.markers]
    aliases = {c: level for c, level in level_of.items() if level in taken and c not in taken}
    return column.replace(
        aliases=column.aliases | aliases,
        markers=tuple(sorted({*column.markers, *missing})),
        missing_range=codes.missing_range if column.kind == "number" else None,
    )


def _dates(numbers: Floats, start: str, unit: float) -> pa.Array:
    """Counts of a `unit` of seconds since `start`. One beyond the calendar is missing."""
    seconds = numbers * unit + np.datetime64(start, "s").astype(np.int64)
    is_valid = (seconds >= SECONDS_OF_YEAR_1) & (seconds < SECONDS_OF_YEAR_10000)
    whole, fraction = np.divmod(np.where(is_valid, numbers * unit, 0), 1)
    since = whole.astype("timedelta64[s]") + microseconds(fraction)
    return pa.array(np.datetime64(start, "us") + since, mask=~is_valid)


def _days(numbers: Floats) -> pa.Array:
    return _dates(np.floor(numbers), "1960-01-01", DAY)


def _first_days(months: Floats) -> Floats:
    """The days from 1960 to the start of each month, which is counted from then too."""
    is_valid = np.abs(months) < 1e6
    start = np.datetime64("1960-01")
    first: Values = start + np.where(is_valid, months, 0).astype("timedelta64[M]")
    return np.where(is_valid, (first.astype("datetime64[D]") - start).astype(np.int64), np.nan)


def _periods(numbers: Floats, months: int) -> pa.Array:
    return _days(_first_days(np.floor(numbers) * months))


def _weeks(numbers: Floats) -> pa.Array:
    """Stata's year has 52 weeks, and the first starts on 1 January."""
    years, week = np.divmod(np.floor(numbers), 52)
    return _days(_first_days(12 * years) + 7 * week)


def _times(seconds: Floats) -> pa.Array:
    """Times of day if they all fit into a day, and otherwise durations."""
    is_valid = np.abs(seconds) < SECONDS_OF_YEAR_10000
    durations = pa.array(microseconds(np.where(is_valid, seconds, 0)), mask=~is_valid)
    if ((seconds < 0) | (seconds >= DAY)).any():
        return durations
    return durations.cast(pa.int64()).cast(pa.time64("us"))


_Converter = Callable[[Floats], pa.Array]
_WIDTH = "[0-9.]*"
_SAS: dict[str, _Converter] = {
    f"(M?TIME|TIMEAMPM|HHMM|MMSS|HOUR|NLTIM(E|AP)|([BE]|IS)8601(T[MZX]|LZ)){_WIDTH}": _times,
    f"TOD{_WIDTH}": lambda seconds: _times(seconds % DAY),
    "(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
    f"|([BE]|IS)8601(D[NTXZ]|LX)){_WIDTH}": partial(_dates, start="1960-01-01", unit=1),
    "(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|MONTH|MONNAME|YEAR|QTRR?"
    "|DOWNAME|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JUL(IAN|DAY)|NLDATE[A-Z]*|MINGUO|NENGO"
    f"|[A-Z]{{3}}DF(D[DEN]|DWN|M[NY]|W[DK]X)|([BE]|IS)8601DA){_WIDTH}": _days,
}
_CONVERTERS: dict[Format, dict[str, _Converter]] = {
    "spss": {
        f"[DM]?TIME{_WIDTH}": _times,
        f"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}": partial(
            _dates, start="1582-10-14", unit=1
        ),
    },
    "stata": {
        "%-?t[cC][Hh]{2}[HhMSs:._ap]*([AaPp].?[Mm].?)?": lambda ms: _times(ms / 1000 % DAY),
        "%-?t[cC].*": partial(_dates, start="1960-01-01", unit=0.001),
        "%-?t?d.*": _days,
        "%-?tw.*": _weeks,
        "%-?tm.*": partial(_periods, months=1),
        "%-?tq.*": partial(_periods, months=3),
        "%-?th.*": partial(_periods, months=6),
    },
    "sas": _SAS,
    "xport": _SAS,
}
"""For each program, the display formats that make a number a date or a time. The first counts."""
_VERSION_2_FORMATS = re.compile(
    "%(t[cCd]|d|tdD_m_Y|tdCCYY-NN-DD|tcHH:MM(:SS)?|t[mqh].*)"
    "|([DM]?TIME|TIMEAMPM|HHMM|MMSS|TOD|[AEJS]?DATE|DATETIME|DATEAMPM|MDYAMPM|YMDHMS|DTDATE"
    f"|WEEKDAT[EX]|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|([BE]|IS)8601(D[AT]|TM)|B8601DN){_WIDTH}"
)


def _converter(format: Format, display_format: str) -> _Converter | None:
    spelled = display_format if format == "stata" else display_format.upper()
    patterns = _CONVERTERS.get(format, {})
    return next((patterns[each] for each in patterns if re.fullmatch(each, spelled)), None)
