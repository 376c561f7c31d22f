"""One column while it is read: its cells, its missing values, and the notes on them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.notes import Note
from ..data.read_options import ColumnOptions, Question, ReadOptions
from ..data.schema import Column, Kind, Stored
from ..runtime.spill import looked_up
from ..types import Bools
from ..wording import listing
from . import labels
from .cells import (
    MARKERS,
    MISSING_VALUE,
    Spellings,
    Values,
    as_text,
    fullmatch,
    markers_for,
    recoded,
    shorten,
)
from .grid import Grid

MIN_COMMON_ROWS = 5
"""A spelling in this many rows is a convention of the file, and safe to save in a project."""
NOUNS = {"number": "number", "date": "date", "time": "time of day", "duration": "duration"}


@dataclass(frozen=True)
class TypedColumn:
    """A column after reading."""

    column: Column
    values: Any
    """One a row, of the type that `Table.frame` has for the kind."""
    unused: str | None = None
    """Why the column starts unused, if it does."""
    stored: dict[str, Stored] = field(default_factory=dict)


@dataclass
class ColumnReader:
    """One column's cells and options. It collects the notes and questions that arise."""

    name: str
    cells: pa.ChunkedArray
    grid: Grid
    options: ReadOptions
    trained: Column | None = None
    """The model's column, if this one is to be scored."""
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    unreadable: Bools | None = None
    """The spellings that were neither of the column's kind nor markers."""
    inconvertible_units: dict[str, int] = field(default_factory=dict)
    """The rows in each unit that does not convert to the trained column's."""

    @property
    def column_options(self) -> ColumnOptions:
        return self.options.column(self.name)

    @property
    def extra_markers(self) -> frozenset[str]:
        """The missing markers that are not among the default ones."""
        return markers_for(self.name, self.options) - MARKERS

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings.of(self.cells)

    @cached_property
    def is_missing_label(self) -> Bools:
        """The spellings that are missing among labels."""
        return self.spellings.isin(markers_for(self.name, self.options))

    @cached_property
    def is_missing_value(self) -> Bools:
        """The spellings that are missing among numbers, dates and times."""
        return self.spellings.isin(markers_for(self.name, self.options, dashes=True))

    def text_to_parse(self, *stored: Kind) -> pa.Array:
        """Return each spelling, with nulls for missing values and those `stored` as these kinds."""
        skipped = np.any([self.is_missing_value, *map(self.spellings.is_stored_as, stored)], axis=0)
        return pc.if_else(skipped, None, self.spellings.half_width)

    def describe(self, mask: Bools) -> str:
        """Name the spellings in `mask` and where they are, such as `“oops” on line 7`."""
        words = [shorten(word) for word in self.spellings.text.filter(mask)[:4].to_pylist()]
        rows = np.flatnonzero(mask[self.spellings.codes])
        shown = ", ".join(words[:3]) + " and others" if len(words) > 3 else listing(words)
        return f"{shown} on {self.grid.describe_rows(rows)}"

    def expand_to_rows(self, values: Values, kind: Kind) -> tuple[Values, tuple[str, ...]]:
        """Given a value for each spelling, return one for each row, and the missing markers seen.

        A spelling whose value is NaN is read as missing, with a note.
        """
        spellings, missing = self.spellings, self.is_missing_value
        self.unreadable = unparsed = np.isnan(values) & ~missing
        if unparsed.any():
            self.notes.append(
                Note(
                    f"{self.name} has {self.describe(unparsed)}: "
                    f"not a {NOUNS[kind]}, so read as missing.",
                    topic="unreadable",
                )
            )
        common = unparsed & (spellings.counts >= MIN_COMMON_ROWS)
        markers = (*spellings.select(missing), *spellings.select(common)[:10])
        return looked_up(np.where(missing, MISSING_VALUE[kind], values), spellings.codes), markers

    def build_column(self, values: Any, markers: tuple[str, ...], **fields: Any) -> TypedColumn:
        """Return the result of reading, given its values and the other fields of its `Column`."""
        markers = tuple(sorted({*markers, *self.extra_markers}))
        if self.unreadable is not None and self.unreadable.any():
            rare = self.unreadable & ~self.spellings.isin([marker.strip() for marker in markers])
            if rare.any():
                are_words = fullmatch(self.spellings.half_width.filter(rare), "[^0-9]*").all()
                fields["rare_markers"] = "words" if are_words else "any"
        return TypedColumn(Column(name=self.name, markers=markers, **fields), values)

    def read_as_text(self) -> TypedColumn:
        """Return the column as trimmed text, which no tree uses."""
        cells = as_text(self.cells)
        text = pc.utf8_trim_whitespace(cells)
        missing = pc.is_in(text, pa.array(markers_for(self.name, self.options), text.type))
        if markers := tuple(cells.filter(missing).unique().to_pylist()):
            text = pc.if_else(missing, None, text)
        return self.build_column(
            pd.array(text, "str"), markers, kind="text", has_missing=bool(markers)
        )

    def categorical(
        self, levels: list[str], present: Bools, scale: list[str] | None = None
    ) -> pd.Categorical:
        """Return the rows as a categorical, given the level of each spelling that is `present`."""
        order = pd.Index(scale or labels.natural_sort(set(levels)), dtype="str")
        positions = np.full(len(present), -1)
        positions[present] = order.get_indexer(pd.Index(levels, dtype="str"))
        return recoded(order, positions, self.spellings.codes)
