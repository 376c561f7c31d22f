"""One column while it is read: its cells, its missing values, and the notes on them."""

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
    MISSING_VALUE,
    Spellings,
    Values,
    added_markers,
    as_text,
    fullmatch,
    markers_for,
    shorten,
)
from .grid import Grid
from .ordinal import find_scale, is_no_answer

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
        skipped = np.any([self.is_missing_value, *map(self.spellings.holds, stored)], axis=0)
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
                f"{self.name} has {self.describe(unparsed)}: "
                f"not a {NOUNS[kind]}, so read as missing."
            )
        common = unparsed & (spellings.counts >= MIN_COMMON_ROWS)
        markers = (*spellings.select(missing), *spellings.select(common)[:10])
        return np.where(missing, MISSING_VALUE[kind], values)[spellings.codes], markers

    def build_column(self, values: Any, markers: tuple[str, ...], **fields: Any) -> TypedColumn:
        """Return the result of reading, given its values and the other fields of its `Column`."""
        markers = tuple(sorted({*markers, *self.extra_markers}))
        return TypedColumn(Column(name=self.name, markers=markers, **fields), values)

    def read_as_text(self) -> TypedColumn:
        cells = as_text(self.cells)
        text = pc.utf8_trim_whitespace(cells)
        missing = pc.is_in(text, pa.array(markers_for(self.name, self.options), text.type))
        if markers := tuple(cells.filter(missing).unique().to_pylist()):
            text = pc.if_else(missing, None, text)
        return self.build_column(
            pd.array(text, "str"), markers, kind="text", has_gaps=bool(markers)
        )

    def read_as_category(self) -> TypedColumn:
        present = ~self.is_missing_label | self._na_as_label()
        raw_labels = self.spellings.select(present)
        row_counts: Counter[str] = Counter()
        for raw, rows in zip(raw_labels, self.spellings.counts[present].tolist(), strict=True):
            row_counts[raw] += rows
        merged = labels.merge(row_counts, self.column_options.merge_case)
        self._note_merged_labels(merged)
        levels = [merged.level_of[raw] for raw in raw_labels]
        scale, others = self._ordinal_scale(list(dict.fromkeys(levels)))
        values = self.categorical(levels, present, scale + others)
        return self.build_column(
            values,
            tuple(self.spellings.select(~present)),
            kind="category",
            levels=tuple(values.categories),
            ordered=bool(scale),
            off_scale=tuple(others),
            aliases={raw: level for raw, level in sorted(merged.level_of.items()) if raw != level},
            has_gaps=not present.all(),
        )

    def categorical(
        self, levels: list[str], present: Bools, scale: list[str] | None = None
    ) -> pd.Categorical:
        """Return the rows as a categorical, given the level of each spelling that is `present`."""
        order = pd.Index(scale or labels.natural_sort(set(levels)), dtype="str")
        codes = np.full(len(present), -1, np.min_scalar_type(-len(order) - 1))
        codes[present] = order.get_indexer(pd.Index(levels, dtype="str"))
        return pd.Categorical.from_codes(codes.take(self.spellings.codes), order, validate=False)

    def _na_as_label(self) -> Bools:
        """A mask of the spelling `NA` where it is a real label, and otherwise an empty mask.

        It is North America beside `EMEA`, and Namibia among two-letter codes if missing values are
        marked in another way.
        """
        is_na = self.spellings.isin(["NA"]) & self.is_missing_label
        nowhere = np.zeros_like(is_na)
        if not is_na.any() or "NA" in added_markers(self.name, self.options):
            return nowhere
        codes = self.spellings.text.filter(~self.is_missing_label)
        if fullmatch(codes, "EMEA|APAC|LATAM|EU").any():
            self.notes.append(f"“NA” in {self.name} is read as a region like the others.")
            return is_na
        if len(codes) < 2 or not fullmatch(codes, "[A-Z]{2}").all():
            return nowhere
        if (self.is_missing_label & ~is_na).any():
            self.notes.append(
                f"“NA” in {self.name} is read as a code like the others, "
                "as the column marks its missing values in another way."
            )
            return is_na
        text = f"{self.name} has “NA” among two-letter codes. It is read as missing. Is it a code?"
        choices = {"It is a code": (*self.column_options.remove_markers, "NA")}
        self.questions.append(Question(text, "remove_markers", choices, self.name))
        return nowhere

    def _note_merged_labels(self, merged: labels.MergedLabels) -> None:
        if merged.groups:
            groups = [" = ".join(f"“{raw[:80]}”" for raw in group[:4]) for group in merged.groups]
            self.notes.append(
                f"{self.name} has spellings that are one label: {listing(groups, 3)}."
            )
        if merged.kept_apart and self.column_options.merge_case is None:
            codes = listing([shorten(code) for code in merged.kept_apart[0]])
            text = f"{self.name} has codes that differ only in case: {codes}. Are they the same?"
            choices = {"Keep them apart": False, "Merge them": True}
            self.questions.append(Question(text, "merge_case", choices, self.name))
        levels = set(merged.level_of.values())
        if with_full_stop := sorted(level for level in levels if f"{level}." in levels):
            pair = f"{shorten(with_full_stop[0])} and {shorten(with_full_stop[0] + '.')}"
            self.notes.append(f"{self.name} has labels that differ only by a full stop: {pair}.")

    def _ordinal_scale(self, levels: list[str]) -> tuple[list[str], list[str]]:
        """The levels from low to high, and the levels off the scale, such as `Don't know`.

        The order is the user's, the file's, or that of the words. Both are empty if there is none.
        """
        if self.column_options.order is not None:
            return self._user_scale(levels, self.column_options.order), []
        is_declared = pa.types.is_dictionary(self.cells.type) and self.cells.type.ordered
        scale, others = (levels, []) if is_declared else find_scale(levels)
        if self.column_options.kind and not is_declared and all(map(str.isdigit, scale)):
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
            note = f"{self.name} is read as a scale, so cuts keep its order: {steps}."
            self.notes.append(f"{note} After its last step: {named}." if others else note)
        return scale, others

    def _user_scale(self, levels: list[str], order: tuple[str, ...]) -> list[str]:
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
