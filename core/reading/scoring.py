"""Reading a new file for a model: its columns are found, typed and checked as the model's were."""

import math
from collections.abc import Sized
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ..data.formulas import evaluate
from ..data.read_options import ColumnOptions, ReadOptions
from ..data.schema import DAY, HOUR, Column, DecimalMark, Schema
from ..data.source import Source
from ..errors import UserError
from ..runtime.spill import map_columns
from ..types import Floats
from ..wording import count, listing, rounded, significant
from . import kinds
from .cells import shorten
from .columns import NOUNS, ColumnReader
from .grid import Grid
from .header import column_names
from .labels import LevelMatcher
from .layout import ModelHints
from .loading import load_grid
from .numbers import numeric_markers

_MIN_ROWS_ALL_MISSING = 20
_EXAMPLES = {"number": 12.5, "date": 19_797 * DAY, "time": 17.5 * HOUR, "duration": 1.5 * HOUR}


class MismatchError(UserError):
    """Most of a column is unlike training, so predictions from it would be wrong."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(" ".join(problems.values()))
        self.problems = problems
        """Each such column's name, with what was found, its likely cause and the remedy."""


def _targets(schema: Schema) -> tuple[Column, ...]:
    return tuple(target.column for target in schema.each_target)


def _response_columns(schema: Schema) -> tuple[Column, ...]:
    """The targets, and the columns that go with them, such as the exposure."""
    return (*_targets(schema), *schema.target.auxiliary.values())


def _needed_columns(schema: Schema) -> tuple[Column, ...]:
    """The file's columns that the model needs, and then those that give its response."""
    return schema.with_columns(*schema.inputs, *_response_columns(schema)).inputs


def load(
    source: Source,
    schema: Schema,
    options: ReadOptions,
    row_step: int = 1,
    sheet: str | None = None,
) -> Grid:
    """Return the cells of a file to score. With `row_step`, only about one row in that many."""
    columns = _needed_columns(schema)
    by_name = {c.name.casefold(): c for c in columns}
    by_name |= {c.header.casefold(): c for c in columns if c.header}
    levels = frozenset(level for c in columns for level in c.levels)
    chosen = options.replace(sheet=sheet) if sheet else options
    grid = load_grid(source, chosen, ModelHints(frozenset(by_name), levels, row_step, by_name))
    if sheet and sheet not in grid.sheets:
        others = f"Choose from {listing(grid.sheets, 12)}" if grid.sheets else "Name none"
        raise UserError(f"{source.name} has no sheet named {sheet}. {others}.")
    if row_step > 1 and grid.format != "text":  # Text is thinned as it is parsed.
        grid.columns = [column[::row_step] for column in grid.columns]
        grid.lines = None if grid.lines is None else grid.lines[::row_step]
    if grid.long_lines:
        raise UserError(
            f"Too many cells on {grid.describe_lines(grid.long_lines)}, so they cannot be "
            "matched to columns. Put quotes around a cell that holds the separator."
        )
    return grid


def type_columns(
    grid: Grid, schema: Schema, options: ReadOptions
) -> tuple[pd.DataFrame, list[str], dict[str, str]]:
    """Read the model's columns and targets from a grid.

    Returns their frame, the notes, and a message for each column that is unlike training.
    """
    positions, decimal = locate(grid, schema), kinds.file_decimal_mark(grid)
    needed = {column.name for column in schema.inputs}

    def read(column: Column) -> tuple[pd.Series, list[str], str | None]:
        reader = ColumnReader(column.name, grid.columns[positions[column.name]], grid, options)
        values = _read_as(reader, column, decimal)
        checked = column.name in needed and column.kind != "text"
        problem = _mismatch(reader, column, values) if checked else None
        return values, reader.notes, problem

    columns = [c for c in _needed_columns(schema) if c.name in positions]
    results = map_columns(read, columns, len(grid))
    found = dict(zip((c.name for c in columns), results, strict=True))
    typed = {name: values for name, (values, _, _) in found.items()}
    frame = pd.DataFrame(typed, index=pd.RangeIndex(len(grid)), copy=False)
    for column in _response_columns(schema):
        sources = schema.inputs_of(column)
        if column.formula and all(source.name in typed for source in sources):
            frame[column.name] = evaluate(column.formula, frame)
    return (
        frame,
        [note for _, notes, _ in found.values() for note in notes],
        {name: problem for name, (_, _, problem) in found.items() if problem},
    )


def locate(grid: Grid, schema: Schema) -> dict[str, int]:
    """Return the position of each of the model's columns in the file, if it is there."""
    columns = _needed_columns(schema)
    if grid.header is None:
        return _locate_by_position(grid, schema)
    names = column_names(grid.header, len(grid.columns))
    found: dict[str, int] = {}
    for fold in (str, str.casefold):
        positions = {fold(name): n for n, name in enumerate(names) if n not in found.values()}
        for spelling in ("header", "name"):
            for column in columns:
                name = fold(getattr(column, spelling) or "")
                if column.name not in found and name in positions:
                    found[column.name] = positions.pop(name)
    return found


def _locate_by_position(grid: Grid, schema: Schema) -> dict[str, int]:
    """With no header, it must have the training file's columns, with or without the target."""
    placed = {column.name: column.place for column in _needed_columns(schema) if column.place}
    places = {name: position for name, (position, _) in placed.items()}
    width = max((width for _, width in placed.values()), default=0)
    found = len(grid.columns)
    if found == width + 1 and grid.is_blank(width):
        found = width
    if found == width:
        return places
    for optional in (_targets(schema), _response_columns(schema)):
        absent = {places[column.name] for column in optional if column.name in places}
        if found == width - len(absent):
            kept = {name: n for name, n in places.items() if n not in absent}
            return {name: n - sum(place < n for place in absent) for name, n in kept.items()}
    raise UserError(
        f"The file has no header and {found} columns, unlike the training table. "
        "Add a header that names the columns."
    )


def _read_as(reader: ColumnReader, column: Column, decimal: DecimalMark | None) -> pd.Series:
    """On the decimal mark and the order of dates, this file's own evidence counts first."""
    options, chosen = reader.options, reader.column_options
    with_markers = ColumnOptions(
        add_markers=(*chosen.add_markers, *column.markers), remove_markers=column.levels
    )
    reader.trained = column
    reader.options = ReadOptions(
        markers=options.markers,
        keep_markers=options.keep_markers,
        as_version_2=options.as_version_2,
        columns={column.name: with_markers},
    )
    if not column.continuous:
        matcher = LevelMatcher.of(column, chosen.merge_case)
        levels = list(map(matcher.level, reader.spellings.select(~reader.is_missing_label)))
        return pd.Series(reader.categorical(levels, ~reader.is_missing_label), copy=False)
    orders = (chosen.day_first, options.day_first, column.day_first)
    day_first = next((order for order in orders if order is not None), None)
    mark = decimal or options.decimal or column.decimal

    def read(reader: ColumnReader, mark: DecimalMark) -> Floats:
        typed = kinds.read_values(reader, column.kind, mark, day_first)
        assert typed
        return typed.values

    values = read(reader, mark)
    if column.kind == "number" and not decimal and _scale_factor(values, column):
        # 1.204 fits either mark, and then the sizes in training tell which is meant.
        other: DecimalMark = "," if mark == "." else "."
        if not _scale_factor(reread := read(replace(reader, notes=[]), other), column):
            reader.notes.append(
                f"{column.name} is read with “{other}” as its decimal mark, "
                "as only that gives values of the size seen in training."
            )
            values = reread
    return pd.Series(values, copy=False)


def _mismatch(reader: ColumnReader, column: Column, values: pd.Series) -> str | None:
    """What is wrong with most of a column, with the likely cause."""
    name, n_present = column.name, int(values.notna().sum())
    if (
        not column.has_missing
        and len(values) >= _MIN_ROWS_ALL_MISSING
        and not n_present
        and reader.is_missing_value.all()
    ):
        return (
            f"{name} is missing in all {len(values):,} rows, and in none that the tree learned "
            "from. It was probably lost when the file was made. Fill it in."
        )
    if not column.continuous:
        row_counts = values.value_counts()
        unseen = row_counts[~row_counts.index.isin(column.levels) & (row_counts > 0)]
        if unseen.sum() <= max(1, n_present / 2):
            return None
        return (
            f"{name} has labels that the tree never saw in {unseen.sum():,} of "
            f"{count(n_present, 'row')}, such as {listing(list(map(shorten, unseen.index[:3])))}. "
            f"It knows {listing(list(map(shorten, column.levels[:50])))}. "
            "The file probably codes them another way, or this is another column. Recode it."
        )
    if reader.unreadable is not None and reader.spellings.count_rows(reader.unreadable) > n_present:
        return (
            f"Most of {name} cannot be read as a {NOUNS[column.kind]}: it has "
            f"{reader.describe(reader.unreadable)}. It is probably in another format, or another "
            f"column. Write it as in {shorten(column.spell(_EXAMPLES[column.kind]))}."
        )
    if sum(reader.inconvertible_units.values()) > n_present / 2:
        return (
            f"{name} is in {listing(list(reader.inconvertible_units))}, and the tree learned it in "
            f"{column.unit}. Convert it to that unit."
        )
    encoded = column.replace(fill=None).encode(values.iloc[_sample(values)])
    if column.sizes and (factor := _scale_factor(encoded, column)):
        return _describe_scale_factor(factor, column)
    return None


def _sample(values: Sized) -> slice:
    return slice(None, None, len(values) // 50_000 + 1)


def _scale_factor(values: Floats, column: Column) -> float | None:
    """How many times larger than in training the values are, if most are far from those.

    A few rows may be unusual ones, so they must be much further out, and only too large.
    """
    sizes = np.abs(values[_sample(values)])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if column.sizes is None or not len(sizes):
        return None
    (small, typical, large), median = column.sizes, float(np.median(sizes))
    factor = median / typical
    if len(sizes) < 3:
        return factor if sizes.min() > 30 * large or _are_proportions(sizes, column) else None
    is_far_out = not small / 3 <= median <= large * 3 and not 1 / 8 < factor < 8
    return factor if is_far_out or (len(sizes) >= 20 and not 1 / 50 < factor < 50) else None


def _are_proportions(sizes: Floats, column: Column) -> bool:
    """Whether 0.8 seems to stand for the 80% of training."""
    small = column.sizes[0] if column.sizes else 0
    return column.unit == "%" and sizes.max() < min(1, small / 3)


def _describe_scale_factor(factor: float, column: Column) -> str:
    assert column.sizes
    times = max(factor, 1 / factor)
    cause = {
        2: "percentages in one file and shares in the other, or another unit",
        3: "another decimal mark, or another unit",
    }.get(round(math.log10(times)), "another unit")
    about = rounded(significant(times, 1))
    here, there = (
        column.format_rounded(significant(column.sizes[1] * by, 2)) for by in (factor, 1)
    )
    if column.kind == "duration":
        cause = "minutes and seconds taken for hours and minutes, or the reverse"
    return (
        f"{column.name} is about {about} times {'larger' if factor > 1 else 'smaller'} "
        f"than in training: typically {here} here, and {there} there. "
        f"The likely cause is {cause}. Convert the column."
    )


def missing_if_marked(column: Column, value: float) -> float:
    """An encoded value, or NaN where a file's cell would be read as missing, as -999 may be."""
    if column.kind != "number":
        return value
    if value in numeric_markers(column.markers, column.decimal).values():
        return math.nan
    return float(column.replace(fill=None).encode(pd.Series([value]))[0])


def parse_value(column: Column, text: str) -> float:
    """One typed value, encoded: the inverse of `Column.spell`. A blank is missing."""
    if not column.continuous:
        if (level := LevelMatcher.of(column).level(text)) in column.levels:
            return float(column.levels.index(level))
        if not level:
            return math.nan
        known = listing(list(map(shorten, column.levels[:50])) or ["none"])
        raise UserError(f"{column.name} has no category {shorten(text)}. It has {known}.")
    cells = pa.chunked_array([[text]], pa.string())
    grid = Grid("text", [column.name], [cells], ReadOptions())
    reader = ColumnReader(column.name, cells, grid, ReadOptions())
    as_typed = {"markers": (), "missing_range": None, "fill": None, "sizes": None}
    plain = column.model_copy(update=as_typed)
    try:
        # What `spell` writes has a point, whatever the file had.
        value = float(plain.encode(_read_as(reader, plain, "." if "." in text else None))[0])
    except UserError:
        value = math.nan
    if reader.inconvertible_units or (math.isnan(value) and not reader.is_missing_value.all()):
        raise UserError(
            f"{shorten(text)} is not a {NOUNS[column.kind]} that {column.name} can hold. "
            f"Write it as in {shorten(column.spell(_EXAMPLES[column.kind]))}."
        )
    return value
