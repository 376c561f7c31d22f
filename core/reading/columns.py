"""Reading one column's cells as a given kind, and saying what that did to them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.options import Question, ReadOptions
from ..data.schema import Column, DecimalMark
from ..types import Bools, Floats, Ints
from ..wording import listing
from . import dates, labels, numbers
from .cells import Spellings, as_text, is_text, shorten
from .grid import Grid
from .markers import MARKERS, markers_for

_COMMON = 5
"""A stray word in this many rows is the file's own marker, and no one's private detail."""


@dataclass
class ColumnReader:
    """The cells of one column, and the notes and questions that reading them has raised."""

    name: str
    cells: pa.ChunkedArray
    grid: Grid
    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings.of(self.cells)

    @cached_property
    def gaps(self) -> Bools:
        """The spellings that are missing among labels."""
        return self.spellings.among(markers_for(self.name, self.options))

    @cached_property
    def value_gaps(self) -> Bools:
        """The spellings that are missing among numbers or dates."""
        return self.spellings.among(markers_for(self.name, self.options, dashes=True))

    def plain_numbers(self, decimal: DecimalMark | None) -> "Typed | None":
        """Bare numbers and gaps, which most large columns are, without finding distinct values."""
        markers = self.grid.markers if self.cells.null_count else ()
        if pa.types.is_floating(self.cells.type):
            return self._numbers(np.asarray(self.cells), markers, ".")
        if pa.types.is_integer(self.cells.type):
            return self._numbers(np.asarray(self.cells, np.float64), markers, decimal or ".")
        if not is_text(self.cells):
            return None
        missing = pa.array(markers_for(self.name, self.options, dashes=True), self.cells.type)
        first = self.cells[:50]
        if numbers.parse_plain(first.filter(pc.invert(pc.is_in(first, missing))), decimal) is None:
            return None
        gaps = pc.is_in(self.cells, missing)
        seen, cells = [], self.cells
        if pc.any(gaps).as_py():
            seen, cells = cells.filter(gaps).unique().to_pylist(), pc.if_else(gaps, None, cells)
        values = numbers.parse_plain(cells, decimal)
        return None if values is None else self._numbers(values, tuple(seen), decimal or ".")

    def as_numbers(self, values: Floats, decimal: DecimalMark) -> "Typed":
        """`values` has each spelling's number, or NaN."""
        gaps = self.value_gaps
        markers = self._set_aside(np.isnan(values) & ~gaps, "number")
        text = self.spellings.text.filter(~np.isnan(values) & ~gaps)
        units = pc.struct_field(pc.extract_regex(text, f"(?P<unit>{numbers.UNIT})"), "unit")
        if signs := sorted(units.unique().drop_null().to_pylist()):
            unconverted = ", and nothing is converted" * (len(signs) > 1)
            self.notes.append(f"{self.name} is read without its {listing(signs)}{unconverted}.")
        return self._numbers(np.where(gaps, np.nan, values)[self.spellings.codes], markers, decimal)

    def _numbers(self, values: Floats, markers: tuple[str, ...], decimal: DecimalMark) -> "Typed":
        # The marker -999 also stands for -999.0.
        for marker in filter(numbers.is_number, markers_for(self.name, self.options) - MARKERS):
            value = numbers.parse(pa.array([marker]), numbers.decimal_mark([marker]) or decimal)[0]
            if (marked := values == value).any():
                values, markers = np.where(marked, np.nan, values), (*markers, marker)
        if len(infinite := np.flatnonzero(np.isinf(values))):
            self.notes.append(
                f"{self.name} is infinite on {self.grid.where(infinite)}. "
                "That is kept, as lying beyond every other value."
            )
        gaps = bool(np.isnan(values).any())
        return self._typed(values, markers, kind="number", has_gaps=gaps, decimal=decimal)

    def as_dates(self, readings: dates.Readings, day_first: bool) -> "Typed":
        moments = np.where(self.value_gaps, np.datetime64("NaT"), readings.under(day_first))
        markers = self._set_aside(np.isnat(moments) & ~self.value_gaps, "date")
        order = day_first if readings.differ.any() else None
        if order is not None:
            example = int(np.argmax(readings.differ & ~np.isnat(moments)))
            self.notes.append(
                f"{self.name} is read with the {'day' if order else 'month'} first: "
                f"{shorten(self.spellings.text[example].as_py())} is "
                f"{moments[example].astype('datetime64[D]')}."
            )
        if readings.zoned:
            self.notes.append(f"{self.name} has time zones, so its times are given in UTC.")
        return self.moments(moments, markers, order, self.spellings.codes)

    def moments(
        self,
        values: dates.Moments,
        markers: tuple[str, ...] = (),
        day_first: bool | None = None,
        rows: Ints | slice = slice(None),
    ) -> "Typed":
        """`values` has one moment a row, or one for each of the `rows`' positions."""
        known = values[~np.isnat(values)]
        timed = bool((known != known.astype("datetime64[D]")).any())
        gaps = len(known) < len(values)
        return self._typed(
            values[rows], markers, kind="date", has_gaps=gaps, timed=timed, day_first=day_first
        )

    def as_category(self) -> "Typed":
        counts = self.spellings.counts[~self.gaps].tolist()
        rows_of = dict(zip(self.spellings.list(~self.gaps), counts, strict=True))
        merge_case = self.options.column(self.name).merge_case
        merging = labels.merge(rows_of, merge_case)
        if merging.merged:
            groups = [" = ".join(f"“{raw}”" for raw in group[:4]) for group in merging.merged]
            self.notes.append(
                f"{self.name} has spellings that are one label: {listing(groups, 3)}."
            )
        if merging.apart and merge_case is None:
            codes = listing([shorten(code) for code in merging.apart[0]])
            text = f"{self.name} has codes that differ only in case: {codes}. Are they the same?"
            choices = {"Keep them apart": False, "Merge them": True}
            self.questions.append(Question(text, "merge_case", choices, self.name))
        levels = set(merging.level_of.values())
        if dotted := sorted(level for level in levels if f"{level}." in levels):
            pair = f"{shorten(dotted[0])} and {shorten(dotted[0] + '.')}"
            self.notes.append(f"{self.name} has labels that differ only by a full stop: {pair}.")
        values = self.categorical(list(merging.level_of.values()), ~self.gaps)
        return self._typed(
            values,
            tuple(self.spellings.list(self.gaps)),
            kind="category",
            levels=tuple(values.categories),
            aliases={raw: level for raw, level in sorted(merging.level_of.items()) if raw != level},
            has_gaps=bool(self.gaps.any()),
        )

    def categorical(self, levels: list[str], known: Bools) -> pd.Categorical:
        """The rows, given the level of each spelling that is `known`."""
        order = pd.Index(labels.in_order(set(levels)), dtype="str")
        codes = np.full(len(known), -1, np.min_scalar_type(-len(order) - 1))
        codes[known] = order.get_indexer(pd.Index(levels, dtype="str"))
        return pd.Categorical.from_codes(codes.take(self.spellings.codes), order, validate=False)

    def as_text(self) -> "Typed":
        cells = as_text(self.cells)
        text = pc.utf8_trim_whitespace(cells)
        gaps = pc.is_in(text, pa.array(markers_for(self.name, self.options), text.type))
        if markers := tuple(cells.filter(gaps).unique().to_pylist()):
            text = pc.if_else(gaps, None, text)
        return self._typed(pd.array(text, "str"), markers, kind="text", has_gaps=bool(markers))

    def describe(self, which: Bools) -> str:
        """Some spellings and where they are, such as `“oops” on line 7`."""
        words = [shorten(word) for word in self.spellings.text.filter(which)[:4].to_pylist()]
        rows = np.flatnonzero(which[self.spellings.codes])
        shown = ", ".join(words[:3]) + " and others" if len(words) > 3 else listing(words)
        return f"{shown} on {self.grid.where(rows)}"

    def _set_aside(self, strays: Bools, kind: str) -> tuple[str, ...]:
        """Note the cells that are not of the column's kind, and return its markers."""
        if strays.any():
            self.notes.append(
                f"{self.name} has {self.describe(strays)}: not a {kind}, so read as missing."
            )
        common = strays & (self.spellings.counts >= _COMMON)
        return (*self.spellings.list(self.value_gaps), *self.spellings.list(common)[:10])

    def _typed(self, values: Any, markers: tuple[str, ...], **facts: Any) -> "Typed":
        added = markers_for(self.name, self.options) - MARKERS
        return Typed(
            Column(name=self.name, markers=tuple(sorted({*markers, *added})), **facts), values
        )


@dataclass(frozen=True)
class Typed:
    column: Column
    values: Any
    """One a row, of the type that `Table.frame` has for the kind."""
    unused: str | None = None
