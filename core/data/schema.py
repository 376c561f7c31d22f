"""What a table's columns are, and how their values become the numbers that a tree reads.

A number is itself, a date is seconds since 1970, a category is its position in `levels`, and a
missing value is NaN. One-hot coding is a rule of the split search, so it adds no columns here.
"""

from typing import Literal

import numpy as np
import pandas as pd

from ..errors import UserError
from ..types import Floats, Frozen

Kind = Literal["number", "category", "date", "text"]
Task = Literal["classification", "regression"]
DecimalMark = Literal[".", ","]

UNSEEN = -1.0
"""The code of a category that is not among a column's levels."""


class Column(Frozen):
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    ordered: bool = False
    """Whether the levels are a scale, from low to high, which every cut must keep."""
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
    header: str | None = None
    """The column's name in the file, if it was renamed."""
    place: tuple[int, int] | None = None
    """Its position in the file and the file's width, for scoring a file with no header."""
    fill: float | None = None
    """The encoded value that stands in for a missing one, where gaps are imputed."""

    @property
    def continuous(self) -> bool:
        """Whether its values lie on a line, and are cut at a threshold."""
        return self.kind not in ("category", "text")

    def encode(self, values: pd.Series) -> Floats:
        """Typed values, as the reader gives them, as numbers."""
        if self.kind == "number":
            encoded = values.to_numpy(dtype=np.float64, na_value=np.nan)
        elif self.kind == "date":
            seconds = (pd.to_datetime(values) - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
            encoded = seconds.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            found = values.astype("category").cat
            if len(values) < len(found.categories):
                found = found.remove_unused_categories().cat
            position = {level: float(code) for code, level in enumerate(self.levels)}
            codes = [
                position.get(self.aliases.get(label, label), UNSEEN)
                for label in map(str, found.categories)
            ]
            encoded = np.array([*codes, np.nan])[found.codes.to_numpy()]
        return encoded if self.fill is None else np.where(np.isnan(encoded), self.fill, encoded)

    def spell(self, value: float) -> str:
        """One encoded value in the column's own words, exactly."""
        if np.isnan(value):
            return "missing"
        if self.kind == "number":
            return repr(float(value) + 0.0).removesuffix(".0")
        if self.kind == "date":
            moment = pd.Timestamp(round(value * 1e6), unit="us")
            return str(moment if self.timed or value % 86_400 else moment.date())
        return "unseen" if value == UNSEEN else self.levels[int(value)]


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

    @property
    def name(self) -> str:
        return self.column.name

    def encode(self, values: pd.Series) -> Floats:
        """Class positions or numbers, with NaN where missing and UNSEEN for an unknown label."""
        encoded = self.column.encode(values)
        if self.task == "regression":
            return encoded
        if self.above is not None:
            return np.where(np.isnan(encoded), np.nan, encoded > self.above)
        distinct, inverse = np.unique(encoded, return_inverse=True)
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

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def encode(self, frame: pd.DataFrame) -> Floats:
        """A rows × columns matrix, stored column by column. Other columns are ignored."""
        if absent := [name for name in self.names if name not in frame.columns]:
            raise UserError(f"The table has no column named {', '.join(absent)}. Add or rename it.")
        matrix = np.empty((len(frame), len(self.columns)), order="F")
        for position, column in enumerate(self.columns):
            matrix[:, position] = column.encode(frame[column.name])
        return matrix
