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
from pydantic import Field, FiniteFloat

from ..errors import UserError
from ..types import Bools, Floats, Frozen
from ..wording import exact, rounded, significant

Kind = Literal["number", "category", "date", "time", "duration", "text"]
Task = Literal["classification", "regression"]
DecimalMark = Literal[".", ","]
DayForm = Literal[
    "Y m d", "d m Y", "m d Y", "d m y", "m d y", "d b Y", "d b y", "b d Y", "b d y", "Y b d",
    "b Y", "b y", "Y m", "m Y", "Ymd", "Y", "serial",
]  # fmt: skip
"""The order of a date's parts, in the letters of `strftime`, or a spreadsheet's day number."""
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
    """`customerID` and `Customer_id` are both `customer`, `id`."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())


def are_truths(labels: tuple[str, ...]) -> bool:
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
    last_year: int = Field(2049, ge=100, le=9999)
    """The latest year that two digits can stand for."""
    clocks: tuple[ClockForm, ...] = ()
    zones: tuple[str, ...] = ()
    """Time zones that were given by name, such as `est`."""
    wide: bool = False
    """Whether there were full-width digits."""


class Formula(Frozen):
    sql: str = Field(max_length=2_000)
    inputs: tuple["Column", ...]
    """The columns that it names. A computed one has a formula of its own."""


class Column(Frozen):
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
    has_gaps: bool = False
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
    written: Written | None = None
    """None where that was not recorded, so that any common spelling must be expected."""
    sizes: tuple[Size, Size, Size] | None = None
    """A small, a middling and a large value, without sign and to one digit, to check new files."""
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
    """The encoded value that stands in for a missing one, where gaps are imputed."""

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
        """Typed values, as the reader gives them, as numbers."""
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
        return encoded if self.fill is None else np.where(np.isnan(encoded), self.fill, encoded)

    def fill_from(self, encoded: Floats) -> float | None:
        """The value to impute: the median or the commonest level, if any value is known."""
        if not len(known := encoded[np.isfinite(encoded)]):
            return None
        usual = np.median(known) if self.continuous else np.bincount(known.astype(int)).argmax()
        return float(usual)

    def spell(self, value: float) -> str:
        """One encoded value in the column's own words, exactly."""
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
            return moment_of(value).time().isoformat("auto" if value % MINUTE else "minutes")
        return str(moment_of(value) if self.timed or value % DAY else moment_of(value).date())

    def label_of(self, value: Any) -> str:
        """One typed value, as the reader gives it, as the label of a class."""
        return self.spell(value) if self.kind == "number" else str(value)

    def about(self, value: float, digits: int = 4) -> str:
        """A computed value, such as a median, in the column's own form."""
        if self.kind == "number":
            return self.with_unit(rounded(value, digits, beside=0))
        is_day = self.kind == "date" and not self.timed
        return self.spell(value - value % DAY if is_day else round(value))

    def with_unit(self, digits: str) -> str:
        """A formatted number with the column's unit: `50.3 kg`, `12%` or `-$3`."""
        if self.unit.endswith(tuple("$€£¥￥₹₩₱")):
            return "-" * digits.startswith("-") + self.unit + digits.removeprefix("-")
        return digits + " " * (self.unit not in ("", "%", "°")) + self.unit

    def shown(self, values: pd.Series) -> pd.Series:
        """Typed values for a grid or a download: as text where their type would lose their form."""
        margin = self.written.margin if self.written else 0.0
        if self.kind not in ("time", "duration") and not (self.unit or margin):
            return values
        codes, distinct = pd.factorize(self.model_copy(update={"fill": None}).encode(values))

        def spell(value: float) -> str:
            # Only a limit has a digit as fine as the margin.
            last = round(value / margin) % 10 if margin and abs(value) < margin * 1e14 else 0
            if last not in (1, 9):
                return self.spell(value)
            sign, limit = (">", value - margin) if last == 1 else ("<", value + margin)
            return sign + self.spell(significant(limit, 14))

        words = np.array([*map(spell, distinct.tolist()), None], object)
        return pd.Series(words[codes], values.index, "str", values.name)


def moment_of(seconds: float) -> datetime:
    """An encoded date, to the microsecond, and within the years 1 to 9999."""
    return EPOCH + timedelta(seconds=min(max(float(seconds), SECONDS_OF_YEAR_1), _LAST_SECOND))


def _spell_duration(seconds: float) -> str:
    """In hours up to three days, as `30 h 15 min` is easier to compare than `1 d 6 h 15 min`."""
    left, parts = round(abs(float(seconds)) * 1e6), []
    days = {"d": DAY} if abs(seconds) >= 3 * DAY else {}
    for unit, size in (days | {"h": HOUR, "min": MINUTE}).items():
        number, left = divmod(left, size * 10**6)
        parts += [f"{number} {unit}"] * bool(number)
    if left or not parts:
        parts.append(f"{left / 1e6:f}".rstrip("0").removesuffix(".") + " s")
    return "-" * int(seconds < 0) + " ".join(parts)


class Target(Frozen):
    column: Column
    """The column as it is in the table, before any grouping into two classes."""
    task: Task
    classes: tuple[str, ...] = ()
    positive: int | None = None
    """Which of two classes is the one to catch. None unless there are exactly two."""
    above: float | None = None
    """If set, class 1 is the values above this, and class 0 the rest."""
    chosen: tuple[str, ...] = ()
    """If set, class 1 is these levels, and class 0 the rest."""
    stored: dict[str, Stored] = {}
    """What a frame held for each class, where its label suggests another type, as `"9"` does."""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def typed_classes(self) -> np.ndarray:
        """The labels in the type that the table had them in."""
        if self.stored:
            return pd.Series([self.stored.get(label, label) for label in self.classes]).to_numpy()
        labels = pd.Series(self.classes, dtype=object)
        if self.column.kind == "number" and self.above is None and not self.chosen:
            numbers = pd.to_numeric(labels, errors="coerce")
            return (labels if numbers.isna().any() else numbers).to_numpy()
        return (labels.str.lower() == "true" if are_truths(self.classes) else labels).to_numpy()

    def encode(self, values: pd.Series) -> Floats:
        """Class positions or numbers, with NaN where missing and UNSEEN for an unknown label."""
        encoded = self.column.encode(values)
        if self.task == "regression":
            return encoded
        if self.above is not None:
            return np.where(np.isnan(encoded), np.nan, encoded > self.above)
        inverse, distinct = pd.factorize(encoded, use_na_sentinel=False)
        return np.array([self._class_of(value) for value in distinct])[inverse]

    def _class_of(self, value: float) -> float:
        if np.isnan(value) or (self.column.kind == "category" and value == UNSEEN):
            return value
        label = self.column.spell(value)
        if self.chosen:
            return float(label in self.chosen)
        return float(self.classes.index(label)) if label in self.classes else UNSEEN


class Schema(Frozen):
    columns: tuple[Column, ...]
    """The columns that the tree may split on, in the table's order."""
    target: Target
    targets: tuple[Target, ...] = ()
    """All of them, in order, where there are several. `target` is then the one in view."""
    where: Formula | None = None
    """The rows that the model is about, if not all."""

    @property
    def inputs(self) -> tuple[Column, ...]:
        """The file's columns that are needed: to split on, to compute others, or to filter rows."""
        found: dict[str, Column] = {}
        for column in (queue := [*self.columns, *(self.where.inputs if self.where else ())]):
            if column.formula:
                queue += column.formula.inputs
            else:
                found.setdefault(column.name, column)
        return tuple(found.values())

    def with_columns(self, *columns: Column) -> "Schema":
        return self.model_copy(update={"columns": columns})

    def inputs_of(self, *columns: Column) -> tuple[Column, ...]:
        """The file's columns that give these, which may be computed."""
        return self.model_copy(update={"columns": columns, "where": None}).inputs

    @property
    def each_target(self) -> tuple[Target, ...]:
        """In order, be there one or several."""
        return self.targets or (self.target,)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def encode(self, frame: pd.DataFrame) -> Floats:
        """A rows × columns matrix, stored column by column. Other columns are ignored."""
        if absent := [name for name in self._needed(frame) if name not in frame.columns]:
            raise UserError(f"The table has no column named {', '.join(absent)}. Add or rename it.")
        matrix = np.empty((len(frame), len(self.columns)), order="F")
        for position, column in enumerate(self.columns):
            if column.formula and column.name not in frame.columns:
                from .formulas import evaluate

                matrix[:, position] = column.encode(evaluate(column.formula, frame))
            else:
                matrix[:, position] = column.encode(frame[column.name])
        return matrix

    def _needed(self, frame: pd.DataFrame) -> list[str]:
        absent = (column for column in self.columns if column.name not in frame.columns)
        return [column.name for column in self.inputs_of(*absent)]

    def covers(self, frame: pd.DataFrame) -> Bools:
        """The rows that the model is about."""
        if self.where is None:
            return np.ones(len(frame), bool)
        from .formulas import holds

        return holds(self.where, frame)
