"""Reading a column as numbers: its decimal mark, its units and its limits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.read_options import AmbiguousFileError, Question
from ..data.schema import DecimalMark, Written
from ..types import Bools, Floats
from ..wording import listing, significant
from . import numbers
from .cells import (
    EXACT,
    LETTERED,
    flags,
    is_text,
    markers_for,
    matches,
    shorten,
    speaks_of,
    stored_kind,
    stored_values,
)
from .columns import COMMON, ColumnReader, Typed
from .labels import FLAGS

SAMPLE = 200
_CODES = "(?:code|id|sku|no|seat|block|model|part|plan|product|room|flat|gate|route|class)$"
_POINTED = "[-(]?(?:US[$]|[$£¥￥₹]|Rs[.]?) ?[0-9]+,[0-9]{3}.*"
"""In these currencies, a comma before three digits separates thousands."""
_LARGEST_SHARE = 2
"""Numbers up to this, beside percentages, are taken for shares: 0.8 is 80%."""


def read_plain(reader: ColumnReader, decimal: DecimalMark | None) -> Typed | None:
    """Stored or bare numbers, which most large columns are, without finding distinct values."""
    cells = reader.cells
    if stored_kind(cells) == "number":
        markers = reader.grid.markers if cells.null_count else ()
        return _typed(reader, stored_values(cells), markers, ".", Written())
    if not is_text(cells):
        return None
    missing = pa.array(markers_for(reader.name, reader.options, dashes=True), cells.type)
    first = cells[:SAMPLE]
    filled = first.filter(pc.invert(pc.is_in(first, missing)))
    if numbers.parse_plain(filled[:50], decimal) is None:
        return None
    values, seen = numbers.parse_plain(cells, decimal) if len(filled) == SAMPLE else None, []
    if values is None:
        gaps = pc.is_in(cells, missing)
        seen, cells = cells.filter(gaps).unique().to_pylist(), pc.if_else(gaps, None, cells)
        if (values := numbers.parse_plain(cells, decimal)) is None:
            return None
    twins = _lookalikes(cells[: 10 * SAMPLE], values[: 10 * SAMPLE])
    return _typed(reader, values, tuple(seen), decimal or ".", Written(), lookalikes=twins)


@dataclass(frozen=True)
class Amounts:
    """A column's spellings as numbers, before it is settled that they are."""

    reader: ColumnReader
    decimal: DecimalMark | None
    """None if the file does not tell."""
    parsed: numbers.Numbers

    @classmethod
    def of(cls, reader: ColumnReader, usual: DecimalMark | None) -> "Amounts":
        """The mark is the user's, or that under which more cells are numbers, or the file's."""
        text, spellings = reader.to_parse("number"), reader.spellings
        point, comma = (spellings.rows(matches(text, numbers.PATTERNS[m])) for m in (".", ","))
        own: DecimalMark | None = usual if point == comma else "." if point > comma else ","
        if own is None and matches(text, _POINTED).any():
            own = "."
        decimal = reader.options.decimal or own
        parsed = numbers.examine(text, decimal or ".")
        values = np.where(
            spellings.holds("number"), spellings.stored.get("number", 0), parsed.values
        )
        if reader.trained and reader.trained.is_flag:
            for word, value in FLAGS.items():
                values[matches(pc.utf8_lower(text), word)] = value
        return cls(reader, decimal, replace(parsed, values=values))

    @property
    def fit(self) -> Bools:
        return ~np.isnan(self.parsed.values)

    def are_labels(self) -> bool:
        """Whether they only look like numbers: codes, bands such as `<40`, or `1 Low`."""
        parsed, reader = self.parsed, self.reader
        plain = len(np.unique(parsed.values[self.fit & ~parsed.open_ended]))
        if parsed.open_ended.any() and plain <= (10 if "+" in parsed.signs else 1):
            if plain and reader.spellings.rows(self.fit) > len(reader.cells) / 2:
                found = reader.describe(parsed.open_ended)
                reader.notes.append(
                    f"{reader.name} is not read as numbers, as it also has {found}."
                )
            return True
        units = numbers.tally(parsed.unit, reader.spellings.counts)
        kinds = 1 if numbers.unit_sizes(units) else len(set(map(numbers.unit_key, units)))
        if units and (kinds > 3 or self.fit.sum() < 3 * kinds or self._are_lettered(set(units))):
            return True
        return self._are_codes()

    def _are_lettered(self, units: set[str]) -> bool:
        """Whether they are such as `401K` and `403B`, whose letters only look like units."""
        text = self.reader.spellings.narrow.filter(self.fit)
        if speaks_of(self.reader.name, _CODES):
            return bool(matches(text, "[0-9]+ ?[A-Za-z]{0,2}").all())
        return len(units) > 1 and units != {"K", "M"} and bool(matches(text, LETTERED).all())

    def _are_codes(self) -> bool:
        """Whether the digits would lose something as numbers: leading zeros, or last places."""
        reader, text = self.reader, self.reader.spellings.narrow
        if not matches(text.filter(self.fit), "[-+]?[0-9]+").all():
            return False
        long = self._too_long()
        if (padded := matches(text, numbers.ZERO_LED) & self.fit).any():
            cause = f"leading zeros, as in {shorten(reader.spellings.list(padded)[0])}"
        elif long.sum() > self.fit.sum() / 2 or len(set(self.parsed.values[long])) < long.sum():
            cause = "more digits than a number holds"
        else:
            return False
        reader.notes.append(f"{reader.name} has {cause}, so it is read as codes.")
        return True

    def _too_long(self) -> Bools:
        spellings = self.reader.spellings
        whole = matches(spellings.narrow, "[-+]?[0-9]+") & ~spellings.holds("number")
        return whole & (np.abs(self.parsed.values) >= EXACT)

    def read(self) -> Typed:
        reader, parsed = self.reader, self.parsed
        if self.decimal is None:
            self._ask_for_the_mark()
        if (long := self._too_long()).any():
            reader.notes.append(f"{reader.name} has {reader.describe(long)}: rounded to 16 digits.")
        unit, sizes = self._units()
        values, base = parsed.values.copy(), sizes.get(unit, 1.0)
        for name, size in sizes.items():
            if size != base:
                where = flags(pc.equal(parsed.unit, name)) | flags(pc.equal(parsed.currency, name))
                values[where] = values[where] * size / base

        trained = reader.trained and reader.trained.written
        margin = (trained and trained.margin) or parsed.margin
        if parsed.side.any():
            reader.notes.append(
                f"{reader.name} has {reader.describe(parsed.side != 0)}: "
                "each is placed just beyond its limit."
            )
        rows, markers = reader.spread(values + parsed.side * margin, "number")
        wide = reader.spellings.wide
        written = Written(signs=parsed.signs, units=sizes, margin=margin, wide=wide)
        spelled = (self.fit & ~reader.spellings.holds("number")).any()
        return _typed(reader, rows, markers, (spelled and self.decimal) or ".", written, unit=unit)

    def _units(self) -> tuple[str, dict[str, float]]:
        """The unit that values are given in, and the size of each that the cells have."""
        reader, parsed, trained = self.reader, self.parsed, self.reader.trained
        counts = reader.spellings.counts
        units, currencies = (numbers.tally(n, counts) for n in (parsed.unit, parsed.currency))
        bare = self.fit & matches(parsed.unit, "") & matches(parsed.currency, "")
        own = trained.unit if trained else next(iter(units or currencies), "")
        known = trained.written.units if trained and trained.written else {}
        if "%" in currencies and (not trained or not own) and self._are_shares(bare):
            reader.notes.append(f"{reader.name} has percentages for shares: 80% is read as 0.8.")
            return "", {"%": 0.01}

        multiples = numbers.multiples(units)
        counted = (not own or own in numbers.CURRENCIES) if trained else currencies or bare.any()
        metres = set(units) == {"m"} and not currencies and "m" not in known
        if multiples and counted and not metres:
            own = own if trained else next(iter(currencies), "")
            sizes, names = dict.fromkeys(currencies, 1.0) | multiples, currencies
        else:
            names = units or currencies
            base = known.get(own, 1.0)
            sizes = dict.fromkeys([own, *currencies, *units] if own else names, base)
            for name in names:
                pair = numbers.unit_sizes([own, name])
                sizes[name] = known.get(name) or (base * pair[name] / pair[own] if pair else base)
            if not trained and (family := numbers.unit_sizes(names)):
                sizes = dict.fromkeys(currencies, family[own]) | family
        foreign = {
            name: rows
            for name, rows in names.items()
            if own and name not in known and not numbers.unit_sizes([own, name])
        }
        reader.foreign = foreign
        if foreign:
            mixed = listing(list(dict.fromkeys([own, *foreign])))
            reader.notes.append(f"{reader.name} mixes units: {mixed}. Nothing is converted.")
        if converted := [name for name, size in sizes.items() if size != sizes.get(own, 1.0)]:
            reader.notes.append(
                f"{reader.name} mixes units: {listing(converted)} converted to "
                f"{own or 'plain numbers'}."
            )
        return ("" if foreign and not trained and len(set(sizes.values())) == 1 else own), sizes

    def _are_shares(self, bare: Bools) -> bool:
        if trained := self.reader.trained:
            return trained.sizes is not None and trained.sizes[2] <= _LARGEST_SHARE
        stored = self.parsed.values[bare & self.reader.spellings.holds("number")]
        return bool(len(stored)) and bool(np.abs(stored).max() <= _LARGEST_SHARE)

    def _ask_for_the_mark(self) -> None:
        """Where 1,234 or 1.234 is all there is to go by, the separator may hint at the country."""
        reader, separator = self.reader, self.reader.grid.assumed.separator
        for mark in ",.":
            unsure = matches(reader.to_parse("number"), f".*[0-9][{mark}][0-9].*") & self.fit
            if not unsure.any() or (mark == "." and separator != ";"):
                continue
            text = f"{reader.name} has {reader.describe(unsure)}. Is “{mark}” the decimal mark?"
            other = "." if mark == "," else ","
            choices = {"It is the decimal mark": mark, "It separates thousands": other}
            if separator != ",":
                raise AmbiguousFileError(Question(text, "decimal", choices))
            text += " It is read as separating thousands."
            reader.questions.append(Question(text, "decimal", choices))


def _typed(
    reader: ColumnReader,
    values: Floats,
    markers: tuple[str, ...],
    decimal: DecimalMark,
    written: Written,
    **facts: Any,
) -> Typed:
    for value in numbers.marked_values(reader.extra_markers, decimal).values():
        values = np.where(values == value, np.nan, values)
    if len(infinite := np.flatnonzero(np.isinf(values))):
        reader.notes.append(
            f"{reader.name} is infinite on {reader.grid.where(infinite)}. "
            "That is kept, as lying beyond every other value."
        )
        written = written.replace(signs=(*written.signs, "inf"))
    gaps = np.isnan(values)
    whole = all(
        ((part == np.floor(part)) | np.isnan(part)).all() for part in (values[:SAMPLE], values)
    ) and not len(infinite)
    least = float(np.fmin.reduce(values, initial=np.inf)) if whole else None
    return reader.typed(
        values,
        markers,
        kind="number",
        has_gaps=bool(gaps.any()),
        decimal=decimal,
        written=written,
        whole=whole,
        least=least if least in (0, 1) else None,
        sizes=typical_sizes(values),
        **facts,
    )


def typical_sizes(values: Floats) -> tuple[float, ...] | None:
    """Too few rows have none, as theirs could be told from them."""
    sizes = np.abs(values[:: len(values) // 2_000 + 1])
    sizes = sizes[(sizes > 1e-300) & (sizes < 1e300)]
    if len(sizes) < 2 * COMMON:
        return None
    places = [len(sizes) * share // 20 for share in (1, 10, 19)]
    return tuple(significant(size, 1) for size in np.sort(sizes)[places].tolist())


def _lookalikes(cells: pa.ChunkedArray, values: Floats) -> tuple[str, ...]:
    if len(np.unique(values)) > len(values) / COMMON:
        return ()
    counted = pc.value_counts(cells.drop_null())
    common = counted.field("values").filter(pc.greater_equal(counted.field("counts"), COMMON))
    seen: dict[str, str] = {}
    for cell in sorted(common.filter(matches(common, "[0-9]+[.][0-9]+")).to_pylist()):
        if (first := seen.setdefault(cell.rstrip("0"), cell)) != cell:
            return first, cell
    return ()
