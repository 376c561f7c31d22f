"""Reading a column as dates, as times of day or as durations."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.notes import Impact, Note
from ..data.read_options import AmbiguousFileError, Question
from ..data.schema import ClockForm, DayForm, DayZero, Kind, Written
from ..runtime.spill import array_of
from ..types import Bools
from . import dates, times
from .cells import (
    LETTERED_CODE,
    RegexGroups,
    Values,
    fullmatch,
    has_time_of_day,
    name_mentions,
    shorten,
    stored_kind,
    stored_values,
)
from .columns import ColumnReader, TypedColumn
from .number_columns import typical_sizes

AMBIGUOUS_DATES = "dates that could be day or month first: say which"
_MINUTE_SECOND_NAMES = "mm? ss|min sec|song|track|lap|pace"
_DURATION_NAMES = (
    r"\w*(?:duration|elapsed|length|spent|taken|wait|runtime)\w*"
    rf"|(?<!h )(?:{_MINUTE_SECOND_NAMES})$"
)
_RATIO_NAMES = "scores?|ratio|odds|titers?|titres?|dilution|aspect|verse"
_TIME_RANGE = "(?P<start>[0-9]+):[0-9]+ ?-(?P<end>[0-9]+):[0-9]+"
_ISO_MONTHS = "-?p[^t]*m.*"
"""In ISO 8601, `P1M` is a month, which has no fixed length. A minute is `PT1M`."""


def read_stored_datetimes(reader: ColumnReader, kind: Kind | None) -> TypedColumn | None:
    """The fast path for stored dates, times or durations. Returns None for any other column."""
    stored = stored_kind(reader.cells)
    if stored in (None, "number") or kind not in (None, stored) or reader.extra_markers:
        return None
    values = array_of(lambda at: stored_values(reader.cells[at]), len(reader.cells))
    return _datetime_column(reader, values, (), stored, Written())


@dataclass(frozen=True)
class DateCandidate:
    """A column's spellings as dates, before its kind is decided."""

    reader: ColumnReader
    interpretations: dates.DateInterpretations
    file_day_first: bool | None
    """Whether the day is first in the file's other columns."""
    required: bool
    """Whether the column must be dates."""

    @classmethod
    def of(
        cls, reader: ColumnReader, file_day_first: bool | None, required: bool
    ) -> "DateCandidate":
        text, trained = pc.utf8_lower(reader.text_to_parse("date")), reader.trained
        numeric: tuple[DayForm, ...] = ()
        if trained:
            written = trained.written or Written()
            digits = text.filter(fullmatch(text, dates.FORMS["serial"])).cast(pa.float64())
            accepted = {"Ymd", *written.days}
            if dates.are_serial_dates(np.asarray(digits)):
                accepted.add("serial")
            numeric = tuple(form for form in dates.NUMERIC_FORMS if form in accepted)
        elif required or "date" in reader.spellings.stored:
            digits = text.filter(fullmatch(text, dates.FORMS["serial"]))
            years = fullmatch(digits, "(?:1[5-9]|2[01])[0-9]{2}").all()
            numeric = ("Ymd", "Y" if years else "serial")
        last_year = written.last_year if trained else None
        return cls(
            reader,
            dates.parse(text, reader.name, last_year, numeric, reader.options.this_year),
            file_day_first,
            required,
        )

    @property
    def is_valid(self) -> Bools:
        return self.interpretations.is_valid | self.reader.spellings.is_stored_as("date")

    def are_labels(self) -> bool:
        return False

    def read(self) -> TypedColumn:
        """Return the column as dates, or as unused text if day and month are ambiguous."""
        reader, interpretations = self.reader, self.interpretations
        orders = (
            reader.column_options.day_first,
            reader.options.day_first,
            interpretations.detected_day_first,
            self.file_day_first,
        )
        day_first = next((order for order in orders if order is not None), None)
        if day_first is None and interpretations.depends_on_order.any():
            return self._ask_for_day_order()
        parsed = interpretations.for_order(bool(day_first))
        datetimes, written = parsed.datetimes, parsed.written
        if (order_dependent := interpretations.depends_on_order & ~np.isnat(datetimes)).any():
            self._note_example(
                f"with the {'day' if day_first else 'month'} first", order_dependent, datetimes
            )
        if any("y" in form for form in written.days) and written.last_year != Written().last_year:
            years = f"{written.last_year - 99} to {written.last_year}"
            reader.notes.append(f"{reader.name} has two-digit years, read as {years}.")
        if "serial" in written.days:
            is_digits = fullmatch(reader.text_to_parse("date"), dates.FORMS["serial"])
            serials = is_digits & ~np.isnat(datetimes)
            written = written.replace(day_zero=self._day_zero())
            shift = np.datetime64(written.serial_origin) - np.datetime64(Written().serial_origin)
            datetimes = np.where(serials, datetimes + shift, datetimes)
            self._note_example("as a spreadsheet's day numbers", serials, datetimes)
        if interpretations.has_time_zones:
            reader.notes.append(f"{reader.name} has time zones, so its times are given in UTC.")
        if (stored := reader.spellings.is_stored_as("date")).any():
            datetimes = np.where(stored, self._stored_dates(order_dependent, datetimes), datetimes)
        values, markers = reader.expand_to_rows(datetimes, "date")
        order = day_first if interpretations.depends_on_order.any() else None
        written = written.replace(wide=reader.spellings.has_full_width)
        return _datetime_column(reader, values, markers, "date", written, order)

    def _day_zero(self) -> DayZero:
        """A workbook's own. In any other file, day numbers count as they did in training."""
        trained = self.reader.trained
        written = (trained and trained.written) or Written()
        if "serial" in written.days and not written.day_zero:  # The tree knew only one calendar.
            return written.serial_origin
        return self.reader.grid.day_zero or written.serial_origin

    def _note_example(self, how: str, mask: Bools, datetimes: Values) -> None:
        example = int(np.argmax(mask))
        self.reader.notes.append(
            f"{self.reader.name} is read {how}: "
            f"{shorten(self.reader.spellings.text[example].as_py())} is "
            f"{datetimes[example].astype('datetime64[D]')}."
        )

    def _ask_for_day_order(self) -> TypedColumn:
        reader = self.reader
        example = shorten(reader.spellings.select(self.interpretations.depends_on_order)[0])
        text = f"{reader.name} has dates such as {example}. Is the day or the month first?"
        choices = {"Day first": True, "Month first": False}
        question = Question(text, "day_first", choices, reader.name)
        if self.required:
            raise AmbiguousFileError(question)
        reader.questions.append(question)
        return replace(reader.read_as_text(), unused=AMBIGUOUS_DATES)

    def _stored_dates(self, order_dependent: Bools, parsed: Values) -> Values:
        """The dates that the file stores as dates, swapped back if a spreadsheet misread them.

        One that expects the other order swaps day and month where it can, and leaves the rest text.
        """
        reader, spellings = self.reader, self.reader.spellings
        stored, is_stored = spellings.stored["date"], spellings.is_stored_as("date")
        swapped = dates.swap_day_and_month(stored)
        if (
            order_dependent.sum() < 3
            or spellings.count_rows(order_dependent) < spellings.count_rows(is_stored) / 2
            or np.isnat(swapped[is_stored]).any()
            or not np.isnat(dates.swap_day_and_month(parsed[order_dependent])).all()
        ):
            return stored
        reader.notes.append(
            Note(
                f"{reader.name} has days above 12 as text, and all the others as dates. A "
                "spreadsheet that expected the other order has swapped the day and the month of "
                "those, so they are swapped back. Check them against the original file.",
                Impact.DOUBTFUL,
            )
        )
        return swapped


@dataclass(frozen=True)
class TimeCandidate:
    """A column's spellings as times of day or as durations, before its kind is decided."""

    reader: ColumnReader
    kind: Kind
    parsed: times.ParsedTimes
    values: Values

    @classmethod
    def of(cls, reader: ColumnReader, kind: Kind) -> "TimeCandidate":
        text, spellings = pc.utf8_lower(reader.text_to_parse("time", "duration")), reader.spellings
        if kind == "time":
            parsed = times.parse_times(text)
        else:
            parsed = times.parse_durations(text, _short_form(reader, text))
        values = parsed.values
        for stored in ("time", "duration"):
            if stored in spellings.stored:
                values = np.where(spellings.is_stored_as(stored), spellings.stored[stored], values)
        if kind == "time":
            outside = (values < np.timedelta64(0)) | (values >= np.timedelta64(1, "D"))
            values[outside] = np.timedelta64("NaT")
        return cls(reader, kind, parsed, values)

    @property
    def is_valid(self) -> Bools:
        return ~np.isnat(self.values)

    def are_labels(self) -> bool:
        """Whether they only look like times: the score `21:15`, the seat `12D`, or `5 min`."""
        reader, text = self.reader, self.reader.text_to_parse()
        if self.parsed.forms == ("words",):
            lettered = fullmatch(text.filter(self.is_valid), LETTERED_CODE).all()
            lower = pc.utf8_lower(text)
            has_months = fullmatch(lower, _ISO_MONTHS).any()
            return bool(lettered or has_months) or times.has_one_unit(lower)
        if "offset" in self.parsed.forms and self._are_time_ranges(text):
            return True
        pairs = fullmatch(text, "[0-9]+:[0-9]+")
        if reader.spellings.stored or (self.is_valid & ~pairs).any():
            return False
        n_not_times = reader.spellings.count_rows(pairs & ~fullmatch(text, times.DURATIONS["h:m"]))
        is_named_as_ratio = name_mentions(reader.name, f"(?:{_RATIO_NAMES})$")
        return is_named_as_ratio or n_not_times > max(2, len(reader.cells) / 50)

    def _are_time_ranges(self, text: pa.Array) -> bool:
        """Whether they are such as the shift `08:00-16:00`, whose end only looks like a zone."""
        ends = RegexGroups(text.filter(self.is_valid), _TIME_RANGE)
        return bool(
            ends.is_valid.all() and (ends.number("start") <= ends.number("end")).mean() > 0.5
        )

    def read(self) -> TypedColumn:
        """Return the column as times of day or durations, and note how they were read."""
        reader, forms = self.reader, self.parsed.forms
        for form, meaning in (("h:m", "hours and minutes"), ("m:s", "minutes and seconds")):
            if form in forms:
                reader.notes.append(f"{reader.name} is read with 12:30 as {meaning}.")
        if "offset" in forms:
            reader.notes.append(f"{reader.name} is read by the local clock, whatever the zone.")
        values, markers = reader.expand_to_rows(self.values, self.kind)
        written = Written(clocks=forms, wide=reader.spellings.has_full_width)
        return _datetime_column(reader, values, markers, self.kind, written)


def _short_form(reader: ColumnReader, text: pa.Array) -> ClockForm | None:
    """Whether 12:30 is `h:m` or `m:s`, by the training column or the name. None if unknown."""
    if not (trained := reader.trained):
        if name_mentions(reader.name, "hh? mm"):
            return None
        return "m:s" if name_mentions(reader.name, _MINUTE_SECOND_NAMES) else None
    for form in (trained.written or Written()).clocks:
        if form in ("h:m", "m:s"):
            return form
    seconds = times.parse_durations(text.filter(fullmatch(text, times.DURATIONS["m:s"])), "m:s")
    if trained.sizes is None or not seconds.forms:
        return None
    # The two readings differ 60-fold. Take the one nearer to the training median on a log scale.
    return "m:s" if np.median(np.abs(seconds.seconds)) > trained.sizes[1] / np.sqrt(60) else "h:m"


def time_kinds(reader: ColumnReader) -> tuple[Kind, Kind]:
    """Return `time` and `duration`, the likelier first, for cells such as 01:25:00."""
    if "duration" in reader.spellings.stored or name_mentions(reader.name, _DURATION_NAMES):
        return "duration", "time"
    return "time", "duration"


def _datetime_column(
    reader: ColumnReader,
    values: Values,
    markers: tuple[str, ...],
    kind: Kind,
    written: Written,
    day_first: bool | None = None,
) -> TypedColumn:
    missing = np.isnat(values)
    known = values[~missing] if missing.any() else values
    if kind == "date" and not any("y" in form for form in written.days):
        written = written.replace(
            last_year=dates.last_year_for_new_files(
                known, written.last_year, reader.options.this_year
            )
        )
    return reader.build_column(
        values,
        markers,
        kind=kind,
        has_missing=len(known) < len(values),
        timed=kind == "date" and has_time_of_day(known),
        day_first=day_first,
        sizes=typical_sizes(known / np.timedelta64(1, "s")) if kind == "duration" else None,
        written=written,
    )
