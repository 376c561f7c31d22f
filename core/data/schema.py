"""What a table's columns are, and how their values become the numbers that a tree reads.

A number is itself, a date is seconds since 1970, a time of day is seconds since midnight, a
duration is seconds, a category is its position in `levels`, and a missing value is NaN. One-hot
coding is a rule of the split search, so it adds no columns here.
"""

import re
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, FiniteFloat

from ..errors import UserError
from ..types import Floats, Frozen
from ..wording import exact, rounded, significant

Kind = Literal["number", "category", "date", "time", "duration", "text"]
DecimalMark = Literal[".", ","]
DayForm = Literal[
    "Y m d", "d m Y", "m d Y", "d m y", "m d y", "d b Y", "d b y", "b d Y", "b d y", "Y b d",
    "b Y", "b y", "Y m", "m Y", "Ymd", "Y", "serial",
]  # fmt: skip
"""The order of a date's parts, in the letters of `strftime`, or a spreadsheet's day number."""
DayZero = Literal["1899-12-30", "1904-01-01"]
"""The dates from which spreadsheets count their day numbers."""
ClockForm = Literal["h:m:s", "h:m", "m:s", "h.m.s", "words", "am/pm", "offset"]
Stored = str | int | float
Size = Annotated[FiniteFloat, Field(gt=0)]

UNSEEN = -1.0
"""The code of a category that is not among a column's levels."""

MINUTE, HOUR, DAY = 60, 3_600, 86_400
EPOCH = datetime(1970, 1, 1)
SECONDS_OF_YEAR_1, SECONDS_OF_YEAR_10000 = -62_135_596_800, 253_402_300_800
_LAST_SECOND = SECONDS_OF_YEAR_10000 - 0.001
_CLOCK_STEPS = (HOUR, 30 * MINUTE, 15 * MINUTE, 5 * MINUTE, MINUTE, 1)
_STEPS = {"date": (DAY, HOUR, MINUTE, 1), "time": _CLOCK_STEPS, "duration": (DAY, *_CLOCK_STEPS)}


def words_of(name: str) -> list[str]:
    """Split a name into lower-case words: `customerID` and `Customer_id` give `customer`, `id`."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())


def spaced(name: str) -> str:
    """A name's `words_of` with a space between each, for a pattern to match."""
    return " ".join(words_of(name))


def are_booleans(labels: tuple[str, ...]) -> bool:
    """Whether the labels are true and false, in any case."""
    return set(map(str.lower, labels)) == {"true", "false"}


class Written(Frozen):
    """The spellings that a column's cells had, beyond bare numbers and ISO dates.

    The reader records them. The reader of a file to score, the SQL and the Python follow them.
    """

    signs: tuple[str, ...] = ()
    """What stood among the digits of numbers: thousands separators, `(`, `−`, `<`, `>`."""
    units: dict[str, Size] = {}
    """Each unit and currency, with its size. Values are converted to the column's own unit."""
    margin: FiniteFloat = 0.0
    """How far `>10` is put above 10, and `<0.5` below 0.5: less than the last written digit."""
    days: tuple[DayForm, ...] = ()
    day_zero: DayZero | None = None
    """What its day numbers counted from. None if it had none, or before that was recorded."""
    last_year: int = Field(2049, ge=100, le=9999)
    """The latest year that two digits can stand for."""
    clocks: tuple[ClockForm, ...] = ()
    zones: tuple[str, ...] = ()
    """Time zones that were given by name, such as `est`."""
    wide: bool = False
    """Whether there were full-width digits."""

    @property
    def serial_origin(self) -> DayZero:
        """The date that the day number 0 stands for."""
        return self.day_zero or "1899-12-30"


class Formula(Frozen):
    """The SQL expression of a computed column or of the row filter."""

    sql: str = Field(max_length=2_000)
    inputs: tuple["Column", ...]
    """The columns that it names. A computed one has a formula of its own."""


class Column(Frozen):
    """A column's type, how the file wrote it, and how its values are encoded."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    ordered: bool = False
    """Whether the levels are a scale, from low to high, which every cut must keep."""
    off_scale: tuple[str, ...] = ()
    """Labels that follow a scale's last step and are no part of it, such as `Don't know`."""
    aliases: dict[str, str] = {}
    """Other spellings in the file, each with the level that it was merged into."""
    markers: tuple[str, ...] = ()
    """Spellings that mean a missing value in this column, such as `?` or `-999`."""
    missing_range: tuple[float, float] | None = None
    """The numbers, with both ends, that an SPSS file declares missing."""
    rare_markers: Literal["words", "any"] | None = None
    """What else was taken for missing, in too few rows to be saved among the `markers`.

    `words` if none of those cells had a digit, and None if there were none.
    """
    has_missing: bool = Field(False, validation_alias="has_gaps", serialization_alias="has_gaps")
    """Whether any value is missing. Saved files have it under its alias."""
    timed: bool = False
    """Whether a date column holds times of day."""
    day_first: bool | None = None
    """How the file wrote dates such as 01/02/2024. None if it had no such dates."""
    decimal: DecimalMark = "."
    """The decimal mark of a number column in the file."""
    unit: str = ""
    """What a number column counts in, such as `kg`, `%` or `€`."""
    whole: bool = False
    """Whether every value of a number column is a whole number."""
    least: float | None = None
    """0 or 1, where whole numbers start from there, as counts and ratings do."""
    is_binary: bool = False
    """Whether every value is known to be 0 or 1."""
    written: Written | None = None
    """None where that was not recorded, so that any common spelling must be expected."""
    sizes: tuple[Size, Size, Size] | None = None
    """A small, a typical and a large magnitude, to one digit, to check new files against."""
    lookalikes: tuple[str, ...] = ()
    """Two common spellings of one number, such as 345.1 and 345.10: a sign that they are codes."""
    header: str | None = None
    """The column's name in the file, if it was renamed."""
    place: tuple[int, int] | None = None
    """Its position in the file and the file's width, for scoring a file with no header."""
    taken: tuple[str, ...] = ()
    """The file's names that an export might also give to a column, such as `prediction`."""
    formula: Formula | None = None
    """How it is computed. None for a column of the file."""
    fill: float | None = None
    """The encoded value that replaces a missing one, if missing values are imputed."""

    @property
    def continuous(self) -> bool:
        """Whether its values lie on a line, and are cut at a threshold."""
        return self.kind not in ("category", "text")

    @property
    def is_flag(self) -> bool:
        """Whether it held only 0 and 1, so that it may come back as true and false."""
        return self.least == 0 and self.sizes in (None, (1, 1, 1))

    @property
    def steps(self) -> tuple[int, ...]:
        """What a tidy threshold is a multiple of, coarsest first. Empty for powers of ten."""
        return _STEPS.get(self.kind, ())

    @property
    def name_in_file(self) -> str:
        """The name before any renaming, unless the file gave the column none."""
        nameless = self.header is None or re.fullmatch("column_[0-9]+", self.header)
        return self.name if nameless else str(self.header)

    def encode(self, values: pd.Series) -> Floats:
        """Return the reader's typed values as numbers, with missing ones as NaN or imputed."""
        if not self.continuous:
            found = values.astype("category").cat
            if len(values) < len(found.categories):
                found = found.remove_unused_categories().cat
            position = {level: float(code) for code, level in enumerate(self.levels)}
            codes = [
                position.get(self.aliases.get(label, label), UNSEEN)
                for label in map(str, found.categories)
            ]
            encoded = np.array([*codes, np.nan])[found.codes.to_numpy()]
        elif self.kind == "date":
            since = pd.to_datetime(values).to_numpy("datetime64[us]") - np.datetime64(EPOCH)
            encoded = np.clip(since / np.timedelta64(1, "s"), SECONDS_OF_YEAR_1, _LAST_SECOND)
        elif values.dtype.kind == "m":
            encoded = values.to_numpy("timedelta64[us]") / np.timedelta64(1, "s")
        else:
            encoded = values.to_numpy(dtype=np.float64, na_value=np.nan)
        if self.missing_range:
            low, high = self.missing_range
            encoded = np.where((low <= encoded) & (encoded <= high), np.nan, encoded)
        return encoded if self.fill is None else np.where(np.isnan(encoded), self.fill, encoded)

    def imputed_value(self, encoded: Floats) -> float | None:
        """Return the median or the mode of encoded values, or None if all are missing."""
        known = encoded[np.isfinite(encoded)]
        if len(known) == 0:
            return None
        if self.continuous:
            return float(np.median(known))
        return float(np.bincount(known.astype(int)).argmax())

    def spell(self, value: float) -> str:
        """Format one encoded value exactly: as a label, a date, or a number with its unit."""
        if np.isnan(value):
            return "missing"
        if not self.continuous:
            return "unseen" if value == UNSEEN else self.levels[int(value)]
        if np.isinf(value):
            return exact(value)
        if self.kind == "number":
            return self.with_unit(exact(float(value)))
        if self.kind == "duration":
            return _spell_duration(value)
        if self.kind == "time":
            return datetime_of(value).time().isoformat("auto" if value % MINUTE else "minutes")
        return str(datetime_of(value) if self.timed or value % DAY else datetime_of(value).date())

    def label_of(self, value: Any) -> str:
        """One typed value, as the reader gives it, as the label of a class."""
        return self.spell(value) if self.kind == "number" else str(value)

    def format_rounded(self, value: float, digits: int = 4) -> str:
        """Format an encoded statistic, such as a median, rounded to suit the column."""
        if self.kind == "number":
            return self.with_unit(rounded(value, digits, beside=0))
        is_day = self.kind == "date" and not self.timed
        return self.spell(value - value % DAY if is_day else round(value))

    def with_unit(self, digits: str) -> str:
        """A formatted number with the column's unit: `50.3 kg`, `12%` or `-$3`."""
        if self.unit.endswith(tuple("$€£¥￥₹₩₱")):
            sign = "-" if digits.startswith("-") else ""
            return sign + self.unit + digits.removeprefix("-")
        if self.unit in ("", "%", "°"):
            return digits + self.unit
        return f"{digits} {self.unit}"

    def shown(self, values: pd.Series) -> pd.Series:
        """Typed values for a grid or a download: as text where their type would lose their form."""
        margin = self.written.margin if self.written else 0.0
        if self.kind not in ("time", "duration") and not (self.unit or margin):
            return values
        codes, distinct = pd.factorize(self.model_copy(update={"fill": None}).encode(values))

        def spell(value: float) -> str:
            # `>10` was read as 10 plus the margin, and `<10` as 10 less it. No other value has a
            # digit as fine as the margin.
            has_margin_digit = margin and abs(value) < margin * 1e14
            last_digit = round(value / margin) % 10 if has_margin_digit else 0
            if last_digit not in (1, 9):
                return self.spell(value)
            sign, limit = (">", value - margin) if last_digit == 1 else ("<", value + margin)
            return sign + self.spell(significant(limit, 14))

        words = np.array([*map(spell, distinct.tolist()), None], object)
        return pd.Series(words[codes], values.index, "str", values.name)


def datetime_of(seconds: float) -> datetime:
    """An encoded date, to the microsecond, and within the years 1 to 9999."""
    return EPOCH + timedelta(seconds=min(max(float(seconds), SECONDS_OF_YEAR_1), _LAST_SECOND))


def _spell_duration(seconds: float) -> str:
    """In hours up to three days, as `30 h 15 min` is easier to compare than `1 d 6 h 15 min`."""
    units = {"h": HOUR, "min": MINUTE}
    if abs(seconds) >= 3 * DAY:
        units = {"d": DAY, **units}
    microseconds = round(abs(float(seconds)) * 1e6)
    parts = []
    for unit, size in units.items():
        number, microseconds = divmod(microseconds, size * 10**6)
        if number:
            parts.append(f"{number} {unit}")
    if microseconds or not parts:
        parts.append(f"{microseconds / 1e6:f}".rstrip("0").removesuffix(".") + " s")
    sign = "-" if seconds < 0 else ""
    return sign + " ".join(parts)


class Target(Frozen):
    """A column to predict, and its classes if it has any."""

    column: Column
    """The column as it is in the table, before any grouping into two classes."""
    task: str
    """The name of its objective."""
    classes: tuple[str, ...] = ()
    positive: int | None = None
    """Which of two classes is the one to catch. None unless there are exactly two."""
    above: float | None = None
    """If set, class 1 is the values above this, and class 0 the rest."""
    chosen: tuple[str, ...] = ()
    """If set, class 1 is these levels, and class 0 the rest."""
    stored: dict[str, Stored] = {}
    """What a frame held for each class, where its label suggests another type, as `"9"` does."""
    auxiliary: dict[str, Column] = {}
    """The other columns that the objective's response reads, by role, such as the exposure."""
    codes: dict[str, dict[str, int]] = {}
    """For each of those that holds labels, by role: the number that each label stands for."""
    learned: dict[str, tuple[FiniteFloat, ...]] = {}
    """What the objective learned from the training rows, to give any row its response."""
    objection: str = ""
    """Why no tree of it can be trusted, if learning showed that. It leads the verdict."""
    two_classes: "Target | None" = None
    """Where the numbers stand for two classes: those. The positive one is 1, and the other 0."""
    scale: tuple[FiniteFloat, ...] = ()
    """Where it is grown on its order: the column's encoded values, from rank 1 up."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def scale_labels(self) -> list[str]:
        return [self.column.spell(step) for step in self.scale]

    @property
    def typed_classes(self) -> np.ndarray:
        """The labels in the type that the table had them in."""
        if self.stored:
            return pd.Series([self.stored.get(label, label) for label in self.classes]).to_numpy()
        labels = pd.Series(self.classes, dtype=object)
        if self.column.kind == "number" and self.above is None and not self.chosen:
            numbers = pd.to_numeric(labels, errors="coerce")
            return (labels if numbers.isna().any() else numbers).to_numpy()
        return (labels.str.lower() == "true" if are_booleans(self.classes) else labels).to_numpy()

    def encode(self, values: pd.Series) -> Floats:
        """Class positions, ranks or numbers. NaN is missing, and UNSEEN an unknown class."""
        if two := self.two_classes:
            codes = two.encode(values)
            return np.where(codes >= 0, codes == two.positive, np.nan)
        encoded = self.column.encode(values)
        if self.scale:  # A value that is off the scale has no rank.
            place = pd.Index(self.scale).get_indexer(pd.Index(encoded))
            return np.where(place >= 0, place + 1.0, np.nan)
        if not self.classes:
            return encoded
        if self.above is not None:
            return np.where(np.isnan(encoded), np.nan, encoded > self.above)
        inverse, distinct = pd.factorize(encoded, use_na_sentinel=False)
        return np.array([self._class_of(value) for value in distinct])[inverse]

    def encode_auxiliary(self, role: str, values: pd.Series) -> Floats:
        """An auxiliary column as numbers, with NaN for a label that has none of the `codes`."""
        column = self.auxiliary[role]
        encoded = column.encode(values)
        if role not in self.codes:
            return encoded
        inverse, distinct = pd.factorize(encoded)
        codes = [self.codes[role].get(column.spell(value), np.nan) for value in distinct]
        return np.array([*codes, np.nan], np.float64)[inverse]  # A missing value has the code -1.

    def _class_of(self, value: float) -> float:
        if np.isnan(value) or (self.column.kind == "category" and value == UNSEEN):
            return value
        label = self.column.spell(value)
        if self.chosen:
            return float(label in self.chosen)
        return float(self.classes.index(label)) if label in self.classes else UNSEEN


class Schema(Frozen):
    """The predictors and targets of a model."""

    columns: tuple[Column, ...]
    """The columns that the tree may split on, in the table's order."""
    target: Target
    targets: tuple[Target, ...] = ()
    """All of them, in order, where there are several. `target` is then the active one."""
    where: Formula | None = None
    """The rows that the model is about, if not all."""

    @property
    def inputs(self) -> tuple[Column, ...]:
        """The file's columns that are needed: to split on, to compute others, or to filter rows."""
        found: dict[str, Column] = {}
        queue = list(self.columns)
        if self.where:
            queue += self.where.inputs
        for column in queue:
            if column.formula:
                queue += column.formula.inputs
            else:
                found.setdefault(column.name, column)
        return tuple(found.values())

    def with_columns(self, *columns: Column) -> "Schema":
        """Return the same schema with these predictors."""
        return self.model_copy(update={"columns": columns})

    def inputs_of(self, *columns: Column) -> tuple[Column, ...]:
        """The file's columns that are needed for these columns, which may be computed."""
        return self.model_copy(update={"columns": columns, "where": None}).inputs

    @property
    def each_target(self) -> tuple[Target, ...]:
        """All the targets in order, whether there is one or several."""
        return self.targets or (self.target,)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def encode(self, frame: pd.DataFrame) -> Floats:
        """Return a frame's predictors as a rows × columns matrix, stored column by column.

        The frame must hold the computed ones too, which `formulas.add_computed_columns` gives.
        """
        if absent := [name for name in self.names if name not in frame.columns]:
            raise UserError(f"The table has no column named {', '.join(absent)}. Add or rename it.")
        matrix = np.empty((len(frame), len(self.columns)), order="F")
        for position, column in enumerate(self.columns):
            matrix[:, position] = column.encode(frame[column.name])
        return matrix
