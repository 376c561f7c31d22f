"""SQL that reads one column as Treelens does, whether it is stored typed or as the file's text."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ..data.schema import DAY, HOUR, MINUTE, ClockForm, Column, DayForm
from ..reading import dates, times
from ..reading.cells import FULL_TO_HALF_WIDTH
from ..reading.labels import BOOLEAN_VALUES
from .dialects import Dialect, Steps, indented, is_plain
from .scoring_plan import (
    LabelSteps,
    NumberSteps,
    has_missing_numbers,
    marked_moments,
    missing_spellings,
    unreadable_reason,
    written_of,
)

ABSENT = "tid"
"""The PostgreSQL type of a stand-in for a column that the table lacks. No real column has it."""
MANY_LEVELS = 20
"""From here, a cell that is spelled as its level skips the search through other spellings."""

_DIGITS = "'0123456789'"
_NO_DIGITS = "'abcdefghijklmnopqrstuvwxyz-/., 年月日'"
_AMOUNT = "([0-9]+[.]?[0-9]*)"


def read_rows(inputs: list[Column], names: dict[str, str], sql: Dialect, source: str) -> str:
    """The rows of `source`, which is named `data`, with each column as the tree reads it."""
    if not inputs:
        return f"(SELECT * FROM {source})"
    read = [f"{_read_cell(column, sql)} AS {names[column.name]}" for column in inputs]
    rows = (
        "-- Each column as the tree reads it, whether it is stored typed or as text.\n"
        "SELECT\n" + indented(",\n".join(["*", *read])) + f"\nFROM {source}"
    )
    capitalised = [c.name_in_file for c in inputs if _has_two_names(c.name_in_file, sql)]
    if not capitalised:
        return f"(\n{indented(rows + sql.fence)}\n)"
    pairs = {name: (sql.quoted(name), sql.quoted(name.lower())) for name in capitalised}
    defaults = dict.fromkeys(f"NULL::{ABSENT} AS {one}" for pair in pairs.values() for one in pair)
    errors = [
        f"WHEN '{ABSENT}' = ALL (ARRAY[{', '.join(map(sql.type_of.format, pair))}]) "
        f"THEN 'There is no column {name}'"
        for name, pair in pairs.items()
    ]
    rows += "\nWHERE CAST(" + _case([*errors, "ELSE 'true'"]) + " AS BOOLEAN)"
    return (
        "-- A name is found as it is, or else in lower case. These stand in for the other.\n"
        f"  (SELECT {', '.join(defaults)}) AS absent,\nLATERAL (\n{indented(rows + sql.fence)}\n)"
    )


def reason_sql(inputs: list[Column], names: dict[str, str], sql: Dialect) -> str:
    """Why a row of `read_rows`, named `cells`, can have no prediction. NULL if it can have one."""
    arms = []
    for column in inputs:
        name = sql.stored_name(column.name_in_file)
        cell = f"cells.{sql.quoted(name)}"
        if _has_two_names(name, sql):
            either = (f"TO_JSON(cells.*) -> {sql.string(one)}" for one in (name, name.lower()))
            cell = f"COALESCE({', '.join(either)})"
        elif sql.name == "postgres":
            cell = f"TO_JSON({cell})"
        tests = [
            f"{names[column.name]} IS NULL",
            f"{sql.trimmed.format(cell)} NOT IN {sql.strings(missing_spellings(column))}",
        ]
        if column.rare_markers == "words":
            tests.append(_has_digit(sql.trimmed.format(cell), sql))
        if has_missing_numbers(column):  # Such as -999.0 for -999
            writer = _Cell(column, sql, cell)
            tests.append(f"{writer.steps.finish(writer.number_in_text())} IS NULL")
        reason = sql.string(unreadable_reason(column))
        arms.append("WHEN " + "\nAND ".join(tests) + f"\nTHEN {reason}")
    return _case(arms)


def _has_digit(text: str, sql: Dialect) -> str:
    if sql.name == "sqlite":
        return f"{text} GLOB '*[0-9０-９]*'"
    return f"NOT ({sql.matches.format(text, sql.pattern('^[^0-9０-９]*$'))})"


def _read_cell(column: Column, dialect: Dialect) -> str:
    """A number, a level, a moment or seconds, and NULL where it is missing."""
    writer = (_Sqlite if dialect.name == "sqlite" else _Cell)(column, dialect)
    read = {
        "number": writer.number,
        "date": writer.date,
        "time": writer.time,
        "duration": writer.duration,
    }
    return writer.steps.finish(read.get(column.kind, writer.label)())


def _has_two_names(name: str, dialect: Dialect) -> bool:
    """PostgreSQL stores `Age` as `age`, unless the table was created with quotes around it."""
    return dialect.name == "postgres" and is_plain(name) and name != name.lower()


def _case(arms: Iterable[str], subject: str = "") -> str:
    return f"CASE {subject}".strip() + "\n" + indented("\n".join(arms)) + "\nEND"


class _Cell:
    """Writes the reading of one column, for an engine that has regular expressions."""

    def __init__(self, column: Column, dialect: Dialect, cell: str = "") -> None:
        """`cell` is the SQL for the column's value, where only its text is to be read."""
        self.column, self.sql, self.written = column, dialect, written_of(column)
        self.steps = Steps(dialect)
        name = dialect.stored_name(column.name_in_file)
        # Qualified, as SQLite would take an unknown quoted name for a string.
        self.cell = f"data.{dialect.quoted(name)}"
        self.type = dialect.type_of.format(self.cell)
        if cell:
            self.cell = cell
        elif _has_two_names(name, dialect):
            own, lower = dialect.quoted(name), dialect.quoted(name.lower())
            pick = f"CASE WHEN {dialect.type_of.format(own)} = '{ABSENT}' THEN {{}} ELSE {{}} END"
            self.cell = self.steps.let("cell", pick.format(f"TO_JSON({lower})", f"TO_JSON({own})"))
            self.type = self.steps.let(
                "type", pick.format(*map(dialect.type_of.format, (lower, own)))
            )
        elif dialect.name == "postgres":
            self.cell = f"TO_JSON({self.cell})"

    def text(self) -> str:
        text = self.steps.let("t", self.sql.trimmed.format(self.cell))
        return self.replaced(text, FULL_TO_HALF_WIDTH) if self.written.wide else text

    def stored(self, arms: Iterable[str], text: str) -> list[str]:
        return [arm.format(cell=self.cell, type=self.type, text=text) for arm in arms if arm]

    def replaced(self, text: str, changes: dict[str, str]) -> str:
        if len(changes) > 4 and not any(changes.values()) and self.sql.name != "sqlite":
            escaped = [re.sub(r"([\\.^$*+?(){}|\[\]])", r"\\\1", old) for old in changes]
            return self.steps.let(
                "t", self.sql.erase.format(text, self.sql.string("|".join(escaped)))
            )
        for step, (old, new) in enumerate(changes.items(), 1):
            text = f"REPLACE({text}, {self.sql.string(old)}, {self.sql.string(new)})"
            if step % 8 == 0 or step == len(changes):  # SQLite's parser cannot go much deeper.
                text = self.steps.let("t", text)
        return text

    def number(self) -> str:
        steps, sql = NumberSteps.of(self.column), self.sql
        bare = not (steps.changes or steps.trailing_minus or self.written.wide)
        if bare and sql.any_number:
            value = sql.any_number.format(self.cell)
        else:
            text = self.text()
            value = _case([*self.stored(sql.stored_numbers, text), self._spelled(text, steps)])
        if self.column.is_flag:
            word = f"LOWER({sql.trimmed.format(self.cell)})"
            arms = [
                f"WHEN {sql.string(said)} THEN {number:.0f}"
                for said, number in BOOLEAN_VALUES.items()
            ]
            value = f"COALESCE({value}, CASE {word} {' '.join(arms)} END)"
        for marked in steps.missing:
            value = f"NULLIF({value}, {sql.number(marked)})"
        if ends := self.column.missing_range:
            value, (low, high) = self.steps.let("n", value), map(sql.number, ends)
            value = f"CASE WHEN {value} NOT BETWEEN {low} AND {high} THEN {value} END"
        return value

    def number_in_text(self) -> str:
        """The number that the cell's text is, even if it marks a missing value."""
        text = self.text()
        spelled = _case(
            [f"WHEN {text} = '' THEN NULL", self._spelled(text, NumberSteps.of(self.column))]
        )
        return f"COALESCE({self.sql.to_number.format(text)}, {spelled})"

    def _spelled(self, text: str, steps: NumberSteps) -> str:
        """The last arm, for a number that is text."""
        sql = self.sql
        grouped = self.replaced(text, dict.fromkeys(steps.units, ""))
        digits = self.replaced(grouped, steps.changes)
        if steps.trailing_minus:
            moved = f"'-' || REPLACE({digits}, '-', '')"
            digits = self.steps.let(
                "t", f"CASE WHEN {text} LIKE '%-' THEN {moved} ELSE {digits} END"
            )
        if sql.name == "sqlite" and "inf" in self.written.signs:
            digits = self.replaced(f"LOWER({digits})", {"infinity": "inf", "inf": "9e999"})
        value = sql.to_number.format(digits)
        if steps.sizes:
            # The same two operations as the reader's, so that the last bit is the same too.
            size, base = self._by_unit(text, steps), self._by_unit(text, steps, steps.base)
            value = f"{value} * {size} / {base}"
        if steps.margin:
            margin = sql.number(steps.margin)
            arms = [f"WHEN {text} LIKE '_=%' THEN 0", f"WHEN {text} LIKE '>%' THEN {margin}"]
            value += " + " + _case([*arms, f"WHEN {text} LIKE '<%' THEN -{margin}", "ELSE 0"])
        if not steps.group:
            return f"ELSE {value}"
        group = steps.group
        return f"WHEN {grouped} NOT LIKE '%{group}%' OR {grouped} LIKE '%{group}___%'\nTHEN {value}"

    def _by_unit(self, text: str, steps: NumberSteps, instead: float | None = None) -> str:
        arms = [
            f"WHEN {self.sql.position.format(text, self.sql.string(unit))} > 0 "
            f"THEN {self.sql.number(1.0 if size == steps.base else instead or size)}"
            for unit, size in steps.sizes.items()
        ]
        return "1" if instead == 1 else _case([*arms, "ELSE 1"])

    def label(self) -> str:
        steps, sql, text = LabelSteps.of(self.column), self.sql, self.text()
        aliases = defaultdict(list)
        for alias, level in steps.respelled.items():
            aliases[level].append(alias)
        arms = [f"WHEN {text} IN {sql.strings(steps.missing)} THEN NULL"] + [
            f"WHEN {text} IN {sql.strings(group)} THEN {sql.string(level)}"
            for level, group in aliases.items()
        ]
        if len(self.column.levels) > MANY_LEVELS and (steps.caseless or steps.numbered):
            arms.append(f"WHEN {text} IN {sql.strings(list(self.column.levels))} THEN {text}")
        look_ups = {
            f"LOWER({text})": {sql.string(word): level for word, level in steps.caseless.items()},
            sql.to_number.format(text): {
                sql.number(n): level for n, level in steps.numbered.items()
            },
        }
        others = [
            _case((f"WHEN {key} THEN {sql.string(level)}" for key, level in found.items()), subject)
            for subject, found in look_ups.items()
            if found
        ]
        return _case(
            [*arms, f"ELSE COALESCE({', '.join(others)}, {text})" if others else f"ELSE {text}"]
        )

    def unmarked(self) -> str:
        text = self.text()
        for marker in marked_moments(self.column):
            text = self.steps.let("t", f"NULLIF({text}, {self.sql.string(marker)})")
        return text

    def date(self) -> str:
        sql, written, text = self.sql, self.written, self.unmarked()
        if not written.days:
            return sql.iso.format(text)
        lower = self.steps.let("t", f"LOWER({text})")
        day = sql.to_day.format(self.steps.let("ymd", _case(self.day_arms(lower))))
        seconds = []
        if "serial" in written.days:
            seconds.append(f"WHEN {lower} NOT LIKE '%-%' AND {self.is_serial(lower)}")
            seconds.append(f"THEN ROUND({sql.to_number.format(lower)} * {DAY})")
        if written.clocks:
            seconds.append(f"WHEN {lower} LIKE '%:%' THEN {self.clock(lower)}{self.zone(lower)}")
        if seconds:
            day = sql.add_seconds.format(day, _case([*seconds, "ELSE 0"]))
        return "COALESCE(\n" + indented(f"{sql.iso.format(text)},\n{day})")

    def day_arms(self, text: str) -> list[str]:
        """For each form that the column had, its test and its year, month and day."""
        runs = [self.find(text, "^[^0-9]*" + "[0-9]+[^0-9]+" * n + "([0-9]+)") for n in range(3)]
        name = self.find(text, f"({'|'.join(dates.MONTHS)})")
        numbered = "'" + " ".join(f"{m}{n:02}" for n, m in enumerate(dates.MONTHS, 1)) + "'"
        found = self.sql.position.format(numbered, f"NULLIF({name}, '')")
        month = f"SUBSTR({numbered}, {found} + 3, 2)"
        return [
            f"WHEN {self.is_form(text, form)}\nTHEN {self.joined_day(form, runs, month)}"
            for form in self.written.days
        ]

    def is_form(self, text: str, form: DayForm) -> str:
        day = dates.FORMS[form].replace(dates.MONTH_NAME, "[a-z]{3,}[.]?")
        clock = f"({dates.BEFORE_CLOCK}[0-9]+:.*)?" if self.written.clocks else ""
        return self.matches(text, f"([a-z]+,? )?({day}){clock}")

    def is_serial(self, text: str) -> str:
        return self.matches(text, dates.FORMS["serial"])

    def joined_day(self, form: DayForm, runs: list[str], month: str) -> str:
        if form == "serial":
            return f"'{self.written.serial_origin}'"
        part = {"m": month if "b" in form else "1", "d": "1"}
        part |= dict(zip(dates.digit_runs(form), runs, strict=False))
        if form == "Ymd":
            places = {"Y": "1, 4", "m": "5, 2", "d": "7, 2"}
            part = {name: f"SUBSTR({runs[0]}, {place})" for name, place in places.items()}
        if "y" in form:
            first = self.written.last_year - 99
            since = f"CAST({part['y']} AS INTEGER) + {100 - first % 100}"
            part["Y"] = f"{first} + {self.sql.remainder.format(since, 100)}"
        return self.sql.joined_day.format(part["Y"], part["m"], part["d"])

    def clock(self, text: str) -> str:
        """The seconds since midnight."""
        hour = self.steps.let("hours", self.before(text, ":"))
        if "am/pm" in self.written.clocks:
            late, early = (f"REPLACE({text}, '.', '') LIKE '%:%{half}m%'" for half in "pa")
            arms = [
                f"WHEN {late} AND {hour} < 12 THEN 12",
                f"WHEN {early} AND {hour} = 12 THEN -12",
            ]
            hour = f"({hour} + {_case([*arms, 'ELSE 0'])})"
        return f"{hour} * {HOUR}\n+ {self.after(text, 1)} * {MINUTE}\n+ {self.after(text, 2)}"

    def zone(self, text: str) -> str:
        """What takes the seconds of `clock` to UTC."""
        ahead = [
            f"WHEN {text} LIKE '%:%{zone}' THEN {round(times.ZONES[zone] * HOUR)}"
            for zone in sorted(self.written.zones, key=len, reverse=True)
            if zone in times.ZONES
        ]
        if "offset" in self.written.clocks:
            digits = self.steps.let("ahead", f"REPLACE({self.offset(text)}, ':', '')")
            number = f"CAST({digits} AS INTEGER)"
            # As hhmm, 36 seconds for each of the hundreds, and 60 for each of the rest.
            rest = self.sql.remainder.format(number, 100)
            ahead.append(f"WHEN LENGTH({digits}) > 3 THEN {number} * 36 + {rest} * 24")
            ahead.append(f"WHEN LENGTH({digits}) > 1 THEN {number} * {HOUR}")
        return f"\n- {_case([*ahead, 'ELSE 0'])}" if ahead else ""

    def time(self) -> str:
        text = self.steps.let("t", f"LOWER({self.unmarked()})")
        colons = {
            "h.m.s": {f".{digit}": f":{digit}" for digit in range(6)},  # 5.30 pm
            "am/pm": {" ": "", "a": ":00a", "p": ":00p"},  # 5 pm
        }
        for form, changes in colons.items():
            if form in self.written.clocks:
                mended = self.replaced(text, changes)
                text = self.steps.let(
                    "t", f"CASE WHEN {text} LIKE '%:%' THEN {text} ELSE {mended} END"
                )
        return _to_microseconds([f"WHEN {self.is_time(text)}\nTHEN {self.clock(text)}"])

    def is_time(self, text: str) -> str:
        return self.matches(text, "([01]?[0-9]|2[0-3]):[0-5][0-9].*")

    def duration(self) -> str:
        raw, forms = self.unmarked(), self.written.clocks
        text = self.steps.let("t", f"LOWER({raw})")
        first, second = self.before(text, ":"), self.after(text, 1)
        # After negative days, the clock counts forward.
        forward = f"CASE WHEN {text} LIKE '-%day%' THEN -1 ELSE 1 END"
        sizes: dict[ClockForm, str] = {
            "h:m:s": f"{self.before(text, 'd')} * {DAY} + {forward} * ({first} * {HOUR}\n"
            f"+ {second} * {MINUTE} + {self.after(text, 2)})",
            "h:m": f"{first} * {HOUR} + {second} * {MINUTE}",
            "m:s": f"{first} * {MINUTE} + {second}",
        }
        if "words" in forms:
            short = self.unit_letters(text)
            sizes["words"] = "\n+ ".join(
                f"{self.before(short, unit)} * {size}"
                for unit, size in times.SECONDS_PER_UNIT.items()
            )
        sign = f"CASE WHEN {text} LIKE '-%' THEN -1 ELSE 1 END"
        arms = [
            f"WHEN {self.is_duration(text, form)}\nTHEN {sign} * ({size})"
            for form, size in sizes.items()
            if form in ("h:m:s", *forms)  # A stored duration often becomes that as text.
        ]
        return _to_microseconds([*self.stored([self.sql.stored_duration], raw), *arms])

    def is_duration(self, text: str, form: ClockForm) -> str:
        return f"{self.matches(text, times.DURATIONS[form])} AND {self.matches(text, '.*[0-9].*')}"

    def unit_letters(self, text: str) -> str:
        return text

    def matches(self, text: str, pattern: str) -> str:
        return self.sql.matches.format(text, self.sql.pattern(f"^{pattern}$"))

    def find(self, text: str, pattern: str) -> str:
        return self.sql.find.format(text, self.sql.pattern(pattern))

    def _amount(self, text: str, pattern: str) -> str:
        return f"COALESCE(CAST(NULLIF({self.find(text, pattern)}, '') AS {self.sql.double}), 0)"

    def before(self, text: str, mark: str) -> str:
        """The number before a colon or a unit's letter, or zero."""
        return self._amount(text, f"{_AMOUNT} ?{mark}")

    def after(self, text: str, colons: int) -> str:
        """The number after a clock's first or second colon, or zero."""
        return self._amount(text, f":{'[0-9][0-9]:' * (colons - 1)}{_AMOUNT}")

    def offset(self, text: str) -> str:
        return self.find(text, ":[^-+]*([-+][0-9:]{1,5})$")


class _Sqlite(_Cell):
    """SQLite has no regular expressions, but it casts text to the number that it starts with."""

    def day_arms(self, text: str) -> list[str]:
        day = text
        if self.written.clocks:
            head = f"RTRIM(SUBSTR({text}, 1, INSTR({text}, ':') - 1), {_DIGITS})"
            day = f"COALESCE(NULLIF({head}, ''), {text})"
        runs = [self.steps.let("a", f"TRIM({day}, {_NO_DIGITS})")]
        for name in "bcd":  # The text from its second, third and fourth run of digits.
            runs.append(self.steps.let(name, f"LTRIM(LTRIM({runs[-1]}, {_DIGITS}), {_NO_DIGITS})"))
        month = "NULL"
        if any("b" in form for form in self.written.days):
            names = enumerate(dates.MONTHS, 1)
            arms = " ".join(f"WHEN {text} LIKE '%{name}%' THEN {n}" for n, name in names)
            month = self.steps.let("named", f"CASE {arms} END")

        def is_form(form: DayForm) -> str:
            if form == "serial":
                return self.is_serial(text)
            parts = dates.digit_runs(form)
            tests = [f"{runs[len(parts) - 1]} <> ''", f"{runs[len(parts)]} = ''"]
            lengths = {
                "Y": "GLOB '[0-9][0-9][0-9][0-9]*'",
                "y": "LIKE '__'",
                "Ymd": "LIKE '________'",
            }
            tests += [
                f"{run} {lengths[p]}" for p, run in zip(parts, runs, strict=False) if p in lengths
            ]
            if form == "Y":
                tests.append(f"LENGTH({runs[0]}) = 4")
            if month != "NULL":
                tests.append(f"{month} IS NOT NULL" if "b" in form else f"{month} IS NULL")
            return " AND ".join(tests)

        return [
            f"WHEN {is_form(form)}\nTHEN {self.joined_day(form, runs, month)}"
            for form in self.written.days
        ]

    def is_serial(self, text: str) -> str:
        return f"{self.sql.to_number.format(text)} BETWEEN 0 AND 9999999"

    def is_time(self, text: str) -> str:
        starts = ("[0-9]", "[01][0-9]", "2[0-3]")
        return " OR ".join(f"{text} GLOB '{start}:[0-5][0-9]*'" for start in starts)

    def is_duration(self, text: str, form: ClockForm) -> str:
        if form == "words":
            return f"{text} GLOB '*[0-9]*[wdhms]*' AND {text} NOT GLOB '*[:/]*'"
        clock = "*[0-9]:[0-5][0-9]:[0-5][0-9]" if form == "h:m:s" else "*[0-9]:[0-5][0-9]"
        unsigned = f"CASE WHEN {text} LIKE '%day%' THEN REPLACE({text}, ' +', ' ') ELSE {text} END"
        return f"{text} GLOB '{clock}*' AND {unsigned} NOT GLOB '?*[-+/mtz]*'"

    def unit_letters(self, text: str) -> str:
        """With no `d` or `s` left but those of days and seconds."""
        return self.replaced(text, dict.fromkeys(("ys", "rs", "ks", "ns", "es", "nd"), ""))

    def before(self, text: str, mark: str) -> str:
        head = self.steps.let("head", f"RTRIM(SUBSTR({text}, 1, INSTR({text}, '{mark}') - 1))")
        return f"CAST(SUBSTR({head}, LENGTH(RTRIM({head}, '0123456789.')) + 1) AS REAL)"

    def after(self, text: str, colons: int) -> str:
        start = f"INSTR({text}, ':') + {3 * colons - 2}"
        number = f"CAST(SUBSTR({text}, {start}) AS REAL)"
        return number if colons == 1 else f"{number} * (SUBSTR({text}, {start} - 1, 1) = ':')"

    def offset(self, text: str) -> str:
        clock = "'0123456789:. abcdefghijklmnopqrstuvwxyz' || CHAR(160, 8239)"
        return f"LTRIM(SUBSTR({text}, INSTR({text}, ':')), {clock})"


def _to_microseconds(arms: list[str]) -> str:
    return f"ROUND({_case(arms)} * 1e6) / 1e6"
