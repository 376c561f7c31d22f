"""Reading a column as numbers: its decimal mark, its units and its limits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.notes import Impact, Note
from ..data.read_options import AmbiguousFileError, Question
from ..data.schema import DecimalMark, Written
from ..runtime.spill import array_of, batches, column_of
from ..types import Bools, Floats
from ..wording import listing, significant
from . import numbers
from .cells import (
    LETTERED_CODE,
    MAX_EXACT_INTEGER,
    as_mask,
    fullmatch,
    is_text,
    markers_for,
    name_mentions,
    shorten,
    stored_kind,
    stored_values,
)
from .columns import MIN_COMMON_ROWS, ColumnReader, TypedColumn
from .labels import BOOLEAN_VALUES
from .units import Conversion, count_rows, plan_conversion, unit_key, unit_sizes

SAMPLE_ROWS = 200
_CODE_NAMES = "(?:code|id|sku|no|seat|block|model|part|plan|product|room|flat|gate|route|class)$"
_THOUSANDS_AFTER_CURRENCY = "[-(]?(?:US[$]|[$£¥￥₹]|Rs[.]?) ?[0-9]+,[0-9]{3}.*"
"""In these currencies, a comma before three digits separates thousands."""
_MAX_PROPORTION = 2
"""Numbers up to this, beside percentages, are taken for shares: 0.8 is 80%."""


def read_plain_numbers(reader: ColumnReader, decimal: DecimalMark | None) -> TypedColumn | None:
    """The fast path for stored or bare numbers. Returns None if the cells need full parsing."""
    cells = reader.cells
    if stored_kind(cells) == "number":
        markers = reader.grid.markers if cells.null_count else ()
        if reader.options.as_version_2 and pa.types.is_float32(cells.type):
            cells = cells.cast(pa.float64())
        stored = array_of(lambda at: stored_values(cells[at]), len(cells))
        return _number_column(reader, stored, markers, ".", Written())
    if not is_text(cells):
        return None
    known_markers = pa.array(markers_for(reader.name, reader.options, dashes=True), cells.type)
    first = cells[:SAMPLE_ROWS]
    filled = first.filter(pc.invert(pc.is_in(first, known_markers)))
    if numbers.parse_plain(filled[:50], decimal) is None:
        return None
    markers = ()
    values = numbers.parse_plain(cells, decimal) if len(filled) == SAMPLE_ROWS else None
    if values is None:
        missing = pc.is_in(cells, known_markers)
        markers = tuple(cells.filter(missing).unique().to_pylist())
        written = cells
        cells = column_of(lambda at: pc.if_else(missing[at], None, written[at]), len(cells))
        if (values := numbers.parse_plain(cells, decimal)) is None:
            return None
    lookalikes = _find_lookalikes(cells[: 10 * SAMPLE_ROWS], values[: 10 * SAMPLE_ROWS])
    return _number_column(reader, values, markers, decimal or ".", Written(), lookalikes=lookalikes)


@dataclass(frozen=True)
class NumberCandidate:
    """A column's spellings parsed as numbers, before it is decided that the column is numeric."""

    reader: ColumnReader
    decimal: DecimalMark | None
    """None if the file does not tell."""
    parsed: numbers.ParsedNumbers

    @classmethod
    def of(cls, reader: ColumnReader, file_decimal: DecimalMark | None) -> "NumberCandidate":
        """Parse with the user's decimal mark, else the one that fits more cells, or the file's."""
        text, spellings = reader.text_to_parse("number"), reader.spellings
        with_point = spellings.count_rows(fullmatch(text, numbers.PATTERNS["."]))
        with_comma = spellings.count_rows(fullmatch(text, numbers.PATTERNS[","]))
        detected = file_decimal
        if with_point != with_comma:
            detected = "." if with_point > with_comma else ","
        if detected is None and fullmatch(text, _THOUSANDS_AFTER_CURRENCY).any():
            detected = "."
        decimal = reader.options.decimal or detected
        parsed = numbers.parse_with_units(text, decimal or ".")
        values = np.where(
            spellings.is_stored_as("number"), spellings.stored.get("number", 0), parsed.values
        )
        if reader.trained and reader.trained.is_flag:
            for word, value in BOOLEAN_VALUES.items():
                values[fullmatch(pc.utf8_lower(text), word)] = value
        return cls(reader, decimal, replace(parsed, values=values))

    @property
    def is_valid(self) -> Bools:
        return ~np.isnan(self.parsed.values)

    def are_labels(self) -> bool:
        """Whether they only look like numbers: codes, bands such as `<40`, or `1 Low`."""
        parsed, reader = self.parsed, self.reader
        n_exact_values = len(np.unique(parsed.values[self.is_valid & ~parsed.open_ended]))
        if parsed.open_ended.any() and n_exact_values <= (10 if "+" in parsed.signs else 1):
            n_numeric_rows = reader.spellings.count_rows(self.is_valid)
            if n_exact_values and n_numeric_rows > len(reader.cells) / 2:
                found = reader.describe(parsed.open_ended)
                reader.notes.append(
                    Note(
                        f"{reader.name} is not read as numbers, as it also has {found}.",
                        Impact.DOUBTFUL,
                        "not numbers",
                    )
                )
            return True
        units = count_rows(parsed.unit, reader.spellings.counts)
        n_unit_kinds = 1 if unit_sizes(units) else len(set(map(unit_key, units)))
        if units and (
            n_unit_kinds > 3
            or self.is_valid.sum() < 3 * n_unit_kinds
            or self._are_lettered_codes(set(units))
        ):
            return True
        return self._are_digit_codes()

    def _are_lettered_codes(self, units: set[str]) -> bool:
        """Whether they are such as `401K` and `403B`, whose letters only look like units."""
        text = self.reader.spellings.half_width.filter(self.is_valid)
        if name_mentions(self.reader.name, _CODE_NAMES):
            return bool(fullmatch(text, "[0-9]+ ?[A-Za-z]{0,2}").all())
        return len(units) > 1 and units != {"K", "M"} and bool(fullmatch(text, LETTERED_CODE).all())

    def _are_digit_codes(self) -> bool:
        """Whether the digits would lose something as numbers: leading zeros, or last places."""
        reader, text = self.reader, self.reader.spellings.half_width
        if not fullmatch(text.filter(self.is_valid), "[-+]?[0-9]+").all():
            return False
        loses_digits = self._loses_digits()
        if (zero_padded := fullmatch(text, numbers.LEADING_ZERO) & self.is_valid).any():
            cause = f"leading zeros, as in {shorten(reader.spellings.select(zero_padded)[0])}"
        elif (
            loses_digits.sum() > self.is_valid.sum() / 2
            or len(set(self.parsed.values[loses_digits])) < loses_digits.sum()
        ):
            cause = "more digits than a number holds"
        else:
            return False
        reader.notes.append(f"{reader.name} has {cause}, so it is read as codes.")
        return True

    def _loses_digits(self) -> Bools:
        spellings = self.reader.spellings
        whole = fullmatch(spellings.half_width, "[-+]?[0-9]+") & ~spellings.is_stored_as("number")
        return whole & (np.abs(self.parsed.values) >= MAX_EXACT_INTEGER)

    def read(self) -> TypedColumn:
        """Return the column as numbers, and note what was converted."""
        reader, parsed = self.reader, self.parsed
        if self.decimal is None:
            self._ask_for_decimal_mark()
        if (loses_digits := self._loses_digits()).any():
            reader.notes.append(
                f"{reader.name} has {reader.describe(loses_digits)}: rounded to 16 digits."
            )
        conversion = self._unit_conversion()
        values = self._in_one_unit(conversion)

        margin = parsed.margin
        if reader.trained and reader.trained.written:
            margin = reader.trained.written.margin or margin
        if parsed.side.any():
            reader.notes.append(
                Note(
                    f"{reader.name} has {reader.describe(parsed.side != 0)}: "
                    "each is placed just beyond its limit.",
                    topic="limits",
                )
            )
        rows, markers = reader.expand_to_rows(values + parsed.side * margin, "number")
        written = Written(
            signs=parsed.signs,
            units=conversion.sizes,
            margin=margin,
            wide=reader.spellings.has_full_width,
        )
        has_text = (self.is_valid & ~reader.spellings.is_stored_as("number")).any()
        decimal = self.decimal if has_text and self.decimal else "."
        # Values that stay in several units are shown with none.
        is_mixed = conversion.inconvertible and len(set(conversion.sizes.values())) == 1
        unit = "" if is_mixed and not reader.trained else conversion.unit
        return _number_column(reader, rows, markers, decimal, written, unit=unit)

    def _unit_conversion(self) -> Conversion:
        """Decide how the cells' units are converted, and say so in the notes."""
        reader, parsed, trained = self.reader, self.parsed, self.reader.trained
        units = count_rows(parsed.unit, reader.spellings.counts)
        currencies = count_rows(parsed.currency, reader.spellings.counts)
        bare = self.is_valid & fullmatch(parsed.unit, "") & fullmatch(parsed.currency, "")
        if "%" in currencies and not (trained and trained.unit) and self._are_proportions(bare):
            reader.notes.append(f"{reader.name} has percentages for shares: 80% is read as 0.8.")
            return Conversion("", {"%": 0.01}, {})
        conversion = plan_conversion(units, currencies, bool(bare.any()), trained)
        reader.inconvertible_units = conversion.inconvertible
        self._note_mixed_units(conversion)
        return conversion

    def _note_mixed_units(self, conversion: Conversion) -> None:
        name, notes = self.reader.name, self.reader.notes
        if conversion.inconvertible:
            mixed = listing(list(dict.fromkeys([conversion.unit, *conversion.inconvertible])))
            notes.append(
                Note(f"{name} mixes units: {mixed}. Nothing is converted.", Impact.DOUBTFUL)
            )
        if conversion.converted:
            notes.append(
                f"{name} mixes units: {listing(conversion.converted)} converted to "
                f"{conversion.unit or 'plain numbers'}."
            )

    def _in_one_unit(self, conversion: Conversion) -> Floats:
        """Each spelling's value in the column's unit."""
        parsed = self.parsed
        values, base = parsed.values.copy(), conversion.sizes.get(conversion.unit, 1.0)
        for name in conversion.converted:
            has_unit = as_mask(pc.or_(pc.equal(parsed.unit, name), pc.equal(parsed.currency, name)))
            values[has_unit] = values[has_unit] * conversion.sizes[name] / base
        return values

    def _are_proportions(self, bare: Bools) -> bool:
        """Whether the numbers without a percent sign, here or in training, are such as 0.8."""
        if trained := self.reader.trained:
            return trained.sizes is not None and trained.sizes[2] <= _MAX_PROPORTION
        stored = self.parsed.values[bare & self.reader.spellings.is_stored_as("number")]
        return bool(len(stored)) and bool(np.abs(stored).max() <= _MAX_PROPORTION)

    def _ask_for_decimal_mark(self) -> None:
        """Ask about cells such as 1,234 that fit either mark.

        1.234 is in doubt only in a file with semicolons. In a comma-separated file, 1,234 is read
        as thousands until the user answers.
        """
        reader, separator = self.reader, self.reader.grid.assumed.separator
        for mark in ",.":
            has_mark = fullmatch(reader.text_to_parse("number"), f".*[0-9][{mark}][0-9].*")
            ambiguous = has_mark & self.is_valid
            if not ambiguous.any() or (mark == "." and separator != ";"):
                continue
            text = f"{reader.name} has {reader.describe(ambiguous)}. Is “{mark}” the decimal mark?"
            other = "." if mark == "," else ","
            choices = {"It is the decimal mark": mark, "It separates thousands": other}
            if separator != ",":
                raise AmbiguousFileError(Question(text, "decimal", choices))
            text += " It is read as separating thousands."
            reader.questions.append(Question(text, "decimal", choices))


def _number_column(
    reader: ColumnReader,
    values: Floats,
    markers: tuple[str, ...],
    decimal: DecimalMark,
    written: Written,
    **fields: Any,
) -> TypedColumn:
    for value in numbers.numeric_markers(reader.extra_markers, decimal).values():
        values = np.where(values == value, np.nan, values)
    if len(infinite := np.flatnonzero(np.isinf(values))):
        reader.notes.append(
            f"{reader.name} is infinite on {reader.grid.describe_rows(infinite)}. "
            "That is kept, as lying beyond every other value."
        )
        written = written.replace(signs=(*written.signs, "inf"))
    missing = np.isnan(values)
    whole = not len(infinite) and _are_whole(values[:SAMPLE_ROWS]) and _are_whole(values)
    least = float(np.fmin.reduce(values, initial=np.inf)) if whole else None
    return reader.build_column(
        values,
        markers,
        kind="number",
        has_missing=bool(missing.any()),
        decimal=decimal,
        written=written,
        whole=whole,
        least=least if least in (0, 1) else None,
        is_binary=least == 0 and not (values > 1).any(),
        sizes=typical_sizes(values),
        **fields,
    )


def _are_whole(values: Floats) -> bool:
    parts = (values[at] for at in batches(len(values)))
    return all(((part == np.floor(part)) | np.isnan(part)).all() for part in parts)


def typical_sizes(values: Floats) -> tuple[float, ...] | None:
    """Return the 5th, 50th and 95th percentiles of the absolute values, to one digit.

    None for so few rows that the figures would disclose their values.
    """
    sizes = np.abs(values[:: len(values) // 2_000 + 1])
    sizes = sizes[(sizes > 1e-300) & (sizes < 1e300)]
    if len(sizes) < 2 * MIN_COMMON_ROWS:
        return None
    ranks = [len(sizes) * percent // 100 for percent in (5, 50, 95)]
    return tuple(significant(size, 1) for size in np.sort(sizes)[ranks].tolist())


def _find_lookalikes(cells: pa.ChunkedArray, values: Floats) -> tuple[str, ...]:
    """Two common spellings of one number, such as 345.1 and 345.10, which may be codes."""
    if len(np.unique(values)) > len(values) / MIN_COMMON_ROWS:
        return ()
    counted = pc.value_counts(cells.drop_null())
    is_common = pc.greater_equal(counted.field("counts"), MIN_COMMON_ROWS)
    common = counted.field("values").filter(is_common)
    seen: dict[str, str] = {}
    for cell in sorted(common.filter(fullmatch(common, "[0-9]+[.][0-9]+")).to_pylist()):
        if (first := seen.setdefault(cell.rstrip("0"), cell)) != cell:
            return first, cell
    return ()
