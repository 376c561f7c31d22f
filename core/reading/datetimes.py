"""Reading a column as dates, as times of day or as durations."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.read_options import AmbiguousFileError, Question
from ..data.schema import ClockForm, DayForm, Kind, Written
from ..types import Bools
from . import dates, times
from .amounts import typical_sizes
from .cells import (
    LETTERED,
    Parts,
    Values,
    is_timed,
    matches,
    shorten,
    speaks_of,
    stored_kind,
    stored_values,
)
from .columns import ColumnReader, Typed

UNSETTLED = "dates that could be day or month first: say which"
_MINUTES = "mm? ss|min sec|song|track|lap|pace"
_LENGTH = rf"\w*(?:duration|elapsed|length|spent|taken|wait|runtime)\w*|(?<!h )(?:{_MINUTES})$"
_PAIRS = "scores?|ratio|odds|titers?|titres?|dilution|aspect|verse"
_SPAN = "(?P<start>[0-9]+):[0-9]+ ?-(?P<end>[0-9]+):[0-9]+"
_MONTHS = "-?p[^t]*m.*"
"""In ISO 8601, `P1M` is a month, which has no fixed length. A minute is `PT1M`."""


def read_stored(reader: ColumnReader, kind: Kind | None) -> Typed | None:
    """A column of one stored type, without finding distinct values."""
    stored = stored_kind(reader.cells)
    if stored in (None, "number") or kind not in (None, stored) or reader.extra_markers:
        return None
    return _typed(reader, stored_values(reader.cells), (), stored, Written())


@dataclass(frozen=True)
class Dates:
    """A column's spellings as dates, before it is settled that they are."""

    reader: ColumnReader
    readings: dates.Readings
    usual: bool | None
    """Whether the day is first in the file's other columns."""
    settled: bool
    """Whether the column must be dates."""

    @classmethod
    def of(cls, reader: ColumnReader, usual: bool | None, settled: bool) -> "Dates":
        text, trained = pc.utf8_lower(reader.to_parse("date")), reader.trained
        numeric: tuple[DayForm, ...] = ()
        if trained:
            written = trained.written or Written()
            digits = text.filter(matches(text, dates.FORMS["serial"])).cast(pa.float64())
            serial = ["serial"] * dates.are_day_numbers(np.asarray(digits))
            numeric = tuple(f for f in dates.NUMERIC if f in ("Ymd", *serial, *written.days))
        elif settled or "date" in reader.spellings.stored:
            digits = text.filter(matches(text, dates.FORMS["serial"]))
            years = matches(digits, "(?:1[5-9]|2[01])[0-9]{2}").all()
            numeric = ("Ymd", "Y" if years else "serial")
        last_year = written.last_year if trained else None
        return cls(reader, dates.parse(text, reader.name, last_year, numeric), usual, settled)

    @property
    def fit(self) -> Bools:
        return self.readings.fit | self.reader.spellings.holds("date")

    def are_labels(self) -> bool:
        return False

    def read(self) -> Typed:
        reader, readings = self.reader, self.readings
        orders = (reader.own.day_first, reader.options.day_first, readings.order, self.usual)
        day_first = next((order for order in orders if order is not None), None)
        if day_first is None and readings.differ.any():
            return self._ask_for_the_order()
        reading = readings.under(bool(day_first))
        moments, written = reading.moments, reading.written
        if (ordered := readings.differ & ~np.isnat(moments)).any():
            self._tell(f"with the {'day' if day_first else 'month'} first", ordered, moments)
        if any("y" in form for form in written.days) and written.last_year != Written().last_year:
            years = f"{written.last_year - 99} to {written.last_year}"
            reader.notes.append(f"{reader.name} has two-digit years, read as {years}.")
        if "serial" in written.days:
            serials = matches(reader.to_parse("date"), dates.FORMS["serial"]) & ~np.isnat(moments)
            self._tell("as a spreadsheet's day numbers", serials, moments)
        if readings.zoned:
            reader.notes.append(f"{reader.name} has time zones, so its times are given in UTC.")
        if (stored := reader.spellings.holds("date")).any():
            moments = np.where(stored, self._stored(ordered, moments), moments)
        values, markers = reader.spread(moments, "date")
        order = day_first if readings.differ.any() else None
        written = written.replace(wide=reader.spellings.wide)
        return _typed(reader, values, markers, "date", written, order)

    def _tell(self, how: str, which: Bools, moments: Values) -> None:
        example = int(np.argmax(which))
        self.reader.notes.append(
            f"{self.reader.name} is read {how}: "
            f"{shorten(self.reader.spellings.text[example].as_py())} is "
            f"{moments[example].astype('datetime64[D]')}."
        )

    def _ask_for_the_order(self) -> Typed:
        reader = self.reader
        example = shorten(reader.spellings.list(self.readings.differ)[0])
        text = f"{reader.name} has dates such as {example}. Is the day or the month first?"
        choices = {"Day first": True, "Month first": False}
        question = Question(text, "day_first", choices, reader.name)
        if self.settled:
            raise AmbiguousFileError(question)
        reader.questions.append(question)
        return replace(reader.as_text(), unused=UNSETTLED)

    def _stored(self, ordered: Bools, parsed: Values) -> Values:
        """A spreadsheet that expects the other order swaps what it can, and leaves the rest."""
        reader, spellings = self.reader, self.reader.spellings
        stored, held = spellings.stored["date"], spellings.holds("date")
        swapped = dates.unswapped(stored)
        if (
            ordered.sum() < 3
            or spellings.rows(ordered) < spellings.rows(held) / 2
            or np.isnat(swapped[held]).any()
            or not np.isnat(dates.unswapped(parsed[ordered])).all()
        ):
            return stored
        reader.notes.append(
            f"{reader.name} has days above 12 as text, and all the others as dates. A spreadsheet "
            "that expected the other order has swapped the day and the month of those, so they "
            "are swapped back. Check them against the original file."
        )
        return swapped


@dataclass(frozen=True)
class Times:
    """A column's spellings as times of day or as durations, before it is settled that they are."""

    reader: ColumnReader
    kind: Kind
    parsed: times.Clocks
    values: Values

    @classmethod
    def of(cls, reader: ColumnReader, kind: Kind) -> "Times":
        text, spellings = pc.utf8_lower(reader.to_parse("time", "duration")), reader.spellings
        if kind == "time":
            parsed = times.parse_times(text)
        else:
            parsed = times.parse_durations(text, _short_form(reader, text))
        values = parsed.values
        for stored in ("time", "duration"):
            if stored in spellings.stored:
                values = np.where(spellings.holds(stored), spellings.stored[stored], values)
        if kind == "time":
            outside = (values < np.timedelta64(0)) | (values >= np.timedelta64(1, "D"))
            values[outside] = np.timedelta64("NaT")
        return cls(reader, kind, parsed, values)

    @property
    def fit(self) -> Bools:
        return ~np.isnat(self.values)

    def are_labels(self) -> bool:
        """Such as the score `21:15`, the seat `12D`, or `5 min`, which is a number."""
        reader, text = self.reader, self.reader.to_parse()
        if self.parsed.forms == ("words",):
            lettered = matches(text.filter(self.fit), LETTERED).all()
            lower = pc.utf8_lower(text)
            return bool(lettered or matches(lower, _MONTHS).any()) or times.has_one_unit(lower)
        if "offset" in self.parsed.forms and self._are_spans(text):
            return True
        pairs = matches(text, "[0-9]+:[0-9]+")
        if reader.spellings.stored or (self.fit & ~pairs).any():
            return False
        beyond = reader.spellings.rows(pairs & ~matches(text, times.DURATIONS["h:m"]))
        return beyond > max(2, len(reader.cells) / 50) or speaks_of(reader.name, f"(?:{_PAIRS})$")

    def _are_spans(self, text: pa.Array) -> bool:
        """Whether they are such as the shift `08:00-16:00`, whose end only looks like a zone."""
        ends = Parts(text.filter(self.fit), _SPAN)
        return bool(ends.fit.all() and (ends.number("start") <= ends.number("end")).mean() > 0.5)

    def read(self) -> Typed:
        reader, forms = self.reader, self.parsed.forms
        for form, meaning in (("h:m", "hours and minutes"), ("m:s", "minutes and seconds")):
            if form in forms:
                reader.notes.append(f"{reader.name} is read with 12:30 as {meaning}.")
        if "offset" in forms:
            reader.notes.append(f"{reader.name} is read by the local clock, whatever the zone.")
        values, markers = reader.spread(self.values, self.kind)
        written = Written(clocks=forms, wide=reader.spellings.wide)
        return _typed(reader, values, markers, self.kind, written)


def _short_form(reader: ColumnReader, text: pa.Array) -> ClockForm | None:
    """What 12:30 is: as in training, or as fits the sizes there, or as the name says."""
    if not (trained := reader.trained):
        minutes = speaks_of(reader.name, _MINUTES) and not speaks_of(reader.name, "hh? mm")
        return "m:s" if minutes else None
    for form in (trained.written or Written()).clocks:
        if form in ("h:m", "m:s"):
            return form
    seconds = times.parse_durations(text.filter(matches(text, times.DURATIONS["m:s"])), "m:s")
    if trained.sizes is None or not seconds.forms:
        return None
    return "m:s" if np.median(np.abs(seconds.seconds)) > trained.sizes[1] / np.sqrt(60) else "h:m"


def clock_kinds(reader: ColumnReader) -> tuple[Kind, Kind]:
    """With the likelier first, for cells such as 01:25:00 that could be either."""
    lengths = "duration" in reader.spellings.stored or speaks_of(reader.name, _LENGTH)
    return ("duration", "time") if lengths else ("time", "duration")


def _typed(
    reader: ColumnReader,
    values: Values,
    markers: tuple[str, ...],
    kind: Kind,
    written: Written,
    day_first: bool | None = None,
) -> Typed:
    known = values[~np.isnat(values)]
    if kind == "date" and not any("y" in form for form in written.days):
        written = written.replace(last_year=dates.last_year_beside(known, written.last_year))
    return reader.typed(
        values,
        markers,
        kind=kind,
        has_gaps=len(known) < len(values),
        timed=kind == "date" and is_timed(known),
        day_first=day_first,
        sizes=typical_sizes(known / np.timedelta64(1, "s")) if kind == "duration" else None,
        written=written,
    )
