"""Reading a new file for a model: its columns are found, and typed, as the model's were."""

from collections import defaultdict

import pandas as pd

from ..data.options import ColumnOptions, ReadOptions
from ..data.schema import Column, DecimalMark, Schema
from ..errors import UserError
from . import kinds, labels
from .columns import ColumnReader
from .grid import Grid
from .layout import Expected
from .names import column_names


def expect(schema: Schema, every: int) -> Expected:
    columns = (*schema.columns, schema.target.column)
    names = {name.casefold() for c in columns for name in (c.name, c.header) if name}
    levels = frozenset(level for c in columns for level in c.levels)
    return Expected(frozenset(names), levels, every)


def locate(grid: Grid, schema: Schema) -> dict[str, int]:
    """Where each of the model's columns is in the file. One that is absent is left out."""
    columns = (*schema.columns, schema.target.column)
    if grid.header is None:
        return _by_place(grid, schema)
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


def _by_place(grid: Grid, schema: Schema) -> dict[str, int]:
    """With no header, it must have the training file's columns, with or without the target."""
    target = schema.target.column
    places = {column.name: column.place[0] for column in (*schema.columns, target) if column.place}
    position, width = target.place or (0, 0)
    found = len(grid.columns)
    if found == width + 1 and grid.is_blank(width):
        found = width
    if found == width:
        return places
    if found == width - 1:
        return {name: n - (n > position) for name, n in places.items() if n != position}
    raise UserError(
        f"The file has no header and {found} columns, unlike the training table. "
        "Add a header that names the columns."
    )


def read_as(reader: ColumnReader, column: Column, decimal: DecimalMark | None) -> pd.Series:
    """On the decimal mark and the order of dates, this file's own evidence counts first."""
    options = reader.options
    own = ColumnOptions(
        add_markers=(*options.column(column.name).add_markers, *column.markers),
        remove_markers=column.levels,
    )
    reader.options = ReadOptions(markers=options.markers, columns={column.name: own})
    if column.kind == "number":
        typed = kinds.read_numbers(reader, decimal or options.decimal or column.decimal, "number")
    elif column.kind == "date":
        orders = (options.column(column.name).day_first, options.day_first, column.day_first)
        typed = kinds.read_dates(reader, next((o for o in orders if o is not None), None), "date")
    else:
        merge_case = options.column(column.name).merge_case
        levels = _match(reader.spellings.list(~reader.gaps), column, merge_case)
        return pd.Series(reader.categorical(levels, ~reader.gaps), copy=False)
    assert typed
    return pd.Series(typed.values, copy=False)


def _match(spellings: list[str], column: Column, merge_case: bool | None) -> list[str]:
    """The level that each spelling stands for, or the spelling itself if it is new."""
    known = {level: level for level in column.levels} | column.aliases
    alike = defaultdict(set)
    for spelling, level in known.items():
        alike[labels.fold(labels.label_of(spelling))].add(level)

    def level_of(spelling: str) -> str:
        label = labels.label_of(spelling)
        for exact in (spelling, spelling.strip(), label):
            if exact in known:
                return known[exact]
        folded = labels.fold(label)
        caseless = labels.is_word(folded) if merge_case is None else merge_case
        if len(levels := alike.get(folded, set())) == 1 and (
            caseless or label.upper() == label.lower()
        ):
            return next(iter(levels))
        return spelling.strip()

    return list(map(level_of, spellings))
