"""One column while it is read: its cells, its gaps, and what there is to say about them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.read_options import ColumnOptions, Question, ReadOptions
from ..data.schema import Column, Kind, Stored
from ..errors import UserError
from ..types import Bools
from ..wording import listing
from . import labels
from .cells import (
    MARKERS,
    MISSING,
    Spellings,
    Values,
    added_markers,
    as_text,
    markers_for,
    matches,
    shorten,
)
from .grid import Grid
from .ordinal import is_no_answer, scale_of

COMMON = 5
"""A spelling in this many rows is the file's own habit, and no one's private detail."""
NOUNS = {"number": "number", "date": "date", "time": "time of day", "duration": "duration"}


@dataclass(frozen=True)
class Typed:
    column: Column
    values: Any
    """One a row, of the type that `Table.frame` has for the kind."""
    unused: str | None = None
    stored: dict[str, Stored] = field(default_factory=dict)


@dataclass
class ColumnReader:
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
    foreign: dict[str, int] = field(default_factory=dict)
    """The rows in each unit that does not convert to the trained column's."""

    @property
    def own(self) -> ColumnOptions:
        return self.options.column(self.name)

    @property
    def extra_markers(self) -> frozenset[str]:
        """Those beyond the usual ones."""
        return markers_for(self.name, self.options) - MARKERS

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings.of(self.cells)

    @cached_property
    def gaps(self) -> Bools:
        """The spellings that are missing among labels."""
        return self.spellings.among(markers_for(self.name, self.options))

    @cached_property
    def value_gaps(self) -> Bools:
        """The spellings that are missing among numbers, dates and times."""
        return self.spellings.among(markers_for(self.name, self.options, dashes=True))

    def to_parse(self, *stored: Kind) -> pa.Array:
        """Each spelling, with nulls for gaps and for values that are `stored` as these kinds."""
        skipped = np.any([self.value_gaps, *map(self.spellings.holds, stored)], axis=0)
        return pc.if_else(skipped, None, self.spellings.narrow)

    def describe(self, which: Bools) -> str:
        """Some spellings and where they are, such as `“oops” on line 7`."""
        words = [shorten(word) for word in self.spellings.text.filter(which)[:4].to_pylist()]
        rows = np.flatnonzero(which[self.spellings.codes])
        shown = ", ".join(words[:3]) + " and others" if len(words) > 3 else listing(words)
        return f"{shown} on {self.grid.where(rows)}"

    def spread(self, values: Values, kind: Kind) -> tuple[Values, tuple[str, ...]]:
        """From a value for each spelling to one for each row, with the column's markers."""
        spellings, gaps = self.spellings, self.value_gaps
        self.unreadable = strays = np.isnan(values) & ~gaps
        if strays.any():
            self.notes.append(
                f"{self.name} has {self.describe(strays)}: not a {NOUNS[kind]}, so read as missing."
            )
        common = strays & (spellings.counts >= COMMON)
        markers = (*spellings.list(gaps), *spellings.list(common)[:10])
        return np.where(gaps, MISSING[kind], values)[spellings.codes], markers

    def typed(self, values: Any, markers: tuple[str, ...], **facts: Any) -> Typed:
        markers = tuple(sorted({*markers, *self.extra_markers}))
        return Typed(Column(name=self.name, markers=markers, **facts), values)

    def as_text(self) -> Typed:
        cells = as_text(self.cells)
        text = pc.utf8_trim_whitespace(cells)
        gaps = pc.is_in(text, pa.array(markers_for(self.name, self.options), text.type))
        if markers := tuple(cells.filter(gaps).unique().to_pylist()):
            text = pc.if_else(gaps, None, text)
        return self.typed(pd.array(text, "str"), markers, kind="text", has_gaps=bool(markers))

    def as_category(self) -> Typed:
        known = ~self.gaps | self._namibia()
        spelled = self.spellings.list(known)
        rows_of: Counter[str] = Counter()
        for raw, rows in zip(spelled, self.spellings.counts[known].tolist(), strict=True):
            rows_of[raw] += rows
        merging = labels.merge(rows_of, self.own.merge_case)
        self._tell_of(merging)
        levels = [merging.level_of[raw] for raw in spelled]
        scale, others = self._scale(list(dict.fromkeys(levels)))
        values = self.categorical(levels, known, scale + others)
        return self.typed(
            values,
            tuple(self.spellings.list(~known)),
            kind="category",
            levels=tuple(values.categories),
            ordered=bool(scale),
            off_scale=tuple(others),
            aliases={raw: level for raw, level in sorted(merging.level_of.items()) if raw != level},
            has_gaps=not known.all(),
        )

    def categorical(
        self, levels: list[str], known: Bools, scale: list[str] | None = None
    ) -> pd.Categorical:
        """The rows, given the level of each spelling that is `known`."""
        order = pd.Index(scale or labels.in_order(set(levels)), dtype="str")
        codes = np.full(len(known), -1, np.min_scalar_type(-len(order) - 1))
        codes[known] = order.get_indexer(pd.Index(levels, dtype="str"))
        return pd.Categorical.from_codes(codes.take(self.spellings.codes), order, validate=False)

    def _namibia(self) -> Bools:
        """`NA` is a code beside `EMEA`, and among two-letter codes if gaps are marked otherwise."""
        found = self.spellings.among(["NA"]) & self.gaps
        if not found.any() or "NA" in added_markers(self.name, self.options):
            return found & False
        codes = self.spellings.text.filter(~self.gaps)
        if matches(codes, "EMEA|APAC|LATAM|EU").any():
            self.notes.append(f"“NA” in {self.name} is read as a region like the others.")
            return found
        if len(codes) < 2 or not matches(codes, "[A-Z]{2}").all():
            return found & False
        if (self.gaps & ~found).any():
            self.notes.append(
                f"“NA” in {self.name} is read as a code like the others, "
                "as the column marks its gaps in another way."
            )
            return found
        text = f"{self.name} has “NA” among two-letter codes. It is read as missing. Is it a code?"
        choices = {"It is a code": (*self.own.remove_markers, "NA")}
        self.questions.append(Question(text, "remove_markers", choices, self.name))
        return found & False

    def _tell_of(self, merging: labels.Merging) -> None:
        if merging.merged:
            groups = [" = ".join(f"“{raw[:80]}”" for raw in group[:4]) for group in merging.merged]
            self.notes.append(
                f"{self.name} has spellings that are one label: {listing(groups, 3)}."
            )
        if merging.apart and self.own.merge_case is None:
            codes = listing([shorten(code) for code in merging.apart[0]])
            text = f"{self.name} has codes that differ only in case: {codes}. Are they the same?"
            choices = {"Keep them apart": False, "Merge them": True}
            self.questions.append(Question(text, "merge_case", choices, self.name))
        levels = set(merging.level_of.values())
        if dotted := sorted(level for level in levels if f"{level}." in levels):
            pair = f"{shorten(dotted[0])} and {shorten(dotted[0] + '.')}"
            self.notes.append(f"{self.name} has labels that differ only by a full stop: {pair}.")

    def _scale(self, levels: list[str]) -> tuple[list[str], list[str]]:
        """The levels from low to high, as the user, the file or their words say. Empty if none.

        Then those that follow the scale and are no steps of it, such as `Don't know`.
        """
        if self.own.order is not None:
            return self._given_scale(levels, self.own.order), []
        stated = pa.types.is_dictionary(self.cells.type) and self.cells.type.ordered
        scale, others = (levels, []) if stated else scale_of(levels)
        if self.own.kind and not stated and all(map(str.isdigit, scale)):
            return [], []  # The user has said that they are codes.
        named = ", ".join(map(shorten, others))
        if not all(map(is_no_answer, others)):
            self.notes.append(
                f"{self.name} would be a scale without {named}. "
                "Mark that as missing, or set the order, for cuts to keep the scale's order."
            )
            return [], []
        if scale:
            steps = " < ".join(scale if len(scale) <= 7 else [*scale[:3], "…", *scale[-2:]])
            self.notes.append(
                f"{self.name} is read as a scale, so cuts keep its order: {steps}."
                + f" After its last step: {named}." * bool(others)
            )
        return scale, others

    def _given_scale(self, levels: list[str], order: tuple[str, ...]) -> list[str]:
        matcher = labels.Matcher.of(Column(name=self.name, kind="category", levels=tuple(levels)))
        scale = [
            level for level in dict.fromkeys(map(matcher.level, order)) if level in matcher.exact
        ]
        if order and (absent := [level for level in levels if level not in set(scale)]):
            raise UserError(
                f"The order of {self.name} leaves out {listing(list(map(shorten, absent[:50])))}. "
                "List every category, from low to high, or mark the others as missing."
            )
        return scale
