"""SQL that reads one column as Treelens does, whether it is stored typed or as the file's text."""

from collections import defaultdict

from ..data.schema import Column
from . import spellings
from .dialects import Dialect

MANY_LEVELS = 20
"""From here, a cell that is spelled as its level skips the search through other spellings."""

_MINUS = {"(": "-", "−": "-"}
_AMID_DIGITS = "$€£ \u00a0\u202f'"
_AROUND_DIGITS = "%)¥₹"


def read_cell(column: Column, dialect: Dialect) -> str:
    """A number, a level or a moment, and NULL where it is missing."""
    cell = dialect.cell(column.name)
    text = f"TRIM(CAST({cell} AS {dialect.text}))"
    if column.kind == "category":
        return _label(column, cell, text, dialect)
    if column.kind == "number":
        value = _number(column, cell, text, dialect)
        for marked in spellings.marked_numbers(column):
            value = f"NULLIF({value}, {dialect.number(marked)})"
        return value
    for marker in spellings.marked_dates(column):
        text = f"NULLIF({text}, {dialect.string(marker)})"
    if dialect.name == "sqlite":
        return _sqlite_date(text, bool(column.day_first))
    return _date(text, bool(column.day_first), dialect)


def _case(*arms: str) -> str:
    return "\n    ".join(["CASE", *(f"  {arm}" for arm in arms), "END"])


def _number(column: Column, cell: str, text: str, dialect: Dialect) -> str:
    group = "," if column.decimal == "." else "."
    dropped = dict.fromkeys(group + _AMID_DIGITS, "")
    changed = _MINUS | ({",": "."} if column.decimal == "," else {})
    if dialect.name == "sqlite":  # It has no TRANSLATE.
        digits = f"TRIM(LOWER({cell}), '{_AROUND_DIGITS} ')"
        for old, new in (dropped | changed).items():
            digits = f"REPLACE({digits}, {dialect.string(old)}, '{new}')"
    else:
        old = dialect.string("".join(changed | dropped) + _AROUND_DIGITS)
        digits = f"TRANSLATE(LOWER({text}), {old}, '{''.join(changed.values())}')"
        digits = f"NULLIF({digits}, 'nan')"
    value = f"CAST({cell} AS {dialect.double})"
    if dialect.is_number:
        value = f"CASE WHEN {dialect.is_number.format(value)} THEN {value} END"
    grouped = f"{text} NOT LIKE '%{group}%' OR {text} LIKE '%{group}___%'"
    return _case(
        f"WHEN NOT ({dialect.is_text.format(cell)})",
        f"  THEN {value}",
        f"WHEN {grouped}",
        f"  THEN {dialect.to_number.format(digits)}",
    )


def _label(column: Column, cell: str, text: str, dialect: Dialect) -> str:
    labels = spellings.labels_of(column, lambda spelling: spelling.strip(" "))

    def arms(subject: str, level_of: dict[str, str]) -> list[str]:
        groups = defaultdict(list)
        for spelling, level in level_of.items():
            groups[level].append(spelling)
        return [
            f"WHEN {subject} IN {dialect.strings(group)} THEN {dialect.string(level)}"
            for level, group in groups.items()
        ]

    others = [
        *arms(text, labels.respelled),
        *arms(f"NOT ({dialect.is_text.format(cell)}) AND LOWER({text})", labels.typed),
        *arms(f"LOWER({text})", labels.caseless),
    ]
    if len(others) > MANY_LEVELS:
        others.insert(0, f"WHEN {text} IN {dialect.strings(list(column.levels))} THEN {text}")
    gaps = f"WHEN {cell} IS NULL OR {text} IN {dialect.strings(labels.missing)} THEN NULL"
    return _case(gaps, *others, f"ELSE {text}")


def _date(text: str, day_first: bool, dialect: Dialect) -> str:
    """Dates in digits are rewritten with the year first, which every engine reads."""
    rewrites = {
        "^([12][0-9]{3})([0-9]{2})([0-9]{2})$": "#1-#2-#3",
        "^([0-9]{4})[/.]([0-9]+)[/.]": "#1-#2-",
        "^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{2,4})": "#3-#2-#1" if day_first else "#3-#1-#2",
        "^([5-9][0-9]-[0-9])": "19#1",
        "^([0-9]{2}-[0-9])": "20#1",
        "^([0-9]{1,2})[- ]([A-Za-z]{3,})[- ]([5-9][0-9])( |$)": "#1-#2-19#3#4",
        "( [0-9]{1,2}:[0-9]{2})$": "#1:00",
    }
    for pattern, replacement in rewrites.items():
        new = dialect.string(replacement.replace("#", dialect.backreference))
        text = f"REGEXP_REPLACE({text},\n      '{pattern}', {new})"
    return dialect.to_moment.format(text)


def _sqlite_date(text: str, day_first: bool) -> str:
    """SQLite has no patterns, so a, b and c are the text from its first, second and third word."""
    word, gap = "'0123456789abcdefghijklmnopqrstuvwxyz'", "'-/., '"
    month_second = "1" if day_first else "b GLOB '[a-z]*'"
    return f"""(WITH
  s0 AS (SELECT LOWER({text}) AS t),
  s1 AS (SELECT CASE WHEN LENGTH(t) = 8 AND t NOT GLOB '*[^0-9]*'
    THEN SUBSTR(t, 1, 4) || '-' || SUBSTR(t, 5, 2) || '-' || SUBSTR(t, 7) ELSE t END AS a FROM s0),
  s2 AS (SELECT *, LTRIM(LTRIM(a, {word}), {gap}) AS b FROM s1),
  s3 AS (SELECT *, LTRIM(LTRIM(b, {word}), {gap}) AS c FROM s2),
  s4 AS (SELECT *, LTRIM(LTRIM(c, '0123456789'), 'at, ') AS clock,
    CASE WHEN a GLOB '[12][0-9][0-9][0-9]*' THEN 'ymd' WHEN c = '' THEN 'my'
      WHEN a GLOB '[0-9]*' AND {month_second} THEN 'dmy' ELSE 'mdy' END AS form FROM s3),
  s5 AS (SELECT clock, CAST(clock AS INTEGER) AS hour,
    CASE INSTR(form, 'y') WHEN 1 THEN a WHEN 2 THEN b ELSE c END AS y,
    CASE INSTR(form, 'm') WHEN 1 THEN a ELSE b END AS m,
    CASE WHEN c = '' THEN 1 WHEN form = 'dmy' THEN a WHEN form = 'mdy' THEN b ELSE c END AS d
    FROM s4 LIMIT -1 OFFSET 0)
  SELECT STRFTIME('%Y-%m-%d %H:%M:%f', PRINTF('%04d-%02d-%02d %02d%s',
    CAST(y AS INTEGER)
      + CASE WHEN y GLOB '[0-9][0-9][0-9]*' THEN 0 WHEN y >= '50' THEN 1900 ELSE 2000 END,
    CASE WHEN m GLOB '[0-9]*' THEN m
      ELSE (INSTR('jan feb mar apr may jun jul aug sep oct nov dec', SUBSTR(m, 1, 3)) + 3) / 4 END,
    d, CASE WHEN clock GLOB '*[ap]m' THEN hour % 12 + 12 * (clock GLOB '*pm') ELSE hour END,
    CASE WHEN clock = '' THEN ':00' ELSE RTRIM(SUBSTR(clock, INSTR(clock, ':')), ' apmutcg') END))
  FROM s5 WHERE y GLOB '[0-9][0-9]*' AND m <> '')"""
