"""A file after reading: typed columns, and what was assumed on the way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ..errors import UserError
from ..types import Ints
from ..wording import listing
from .read_options import Format, Question, ReadOptions
from .sample import Drawn
from .schema import Column, Stored


@dataclass(frozen=True, eq=False)
class Table:
    """The typed values of a file, with a description of each column."""

    name: str
    frame: pd.DataFrame
    """Numbers as float64, categories as categoricals of text, dates as datetime64, text as str."""
    columns: tuple[Column, ...]
    unused: dict[str, str] = field(default_factory=dict)
    """Columns that start unused, each with the reason."""
    notes: tuple[str, ...] = ()
    """All that was skipped, merged or retyped. They quote cells, so they are not for reports."""
    questions: tuple[Question, ...] = ()
    """Still open, though the table can be used meanwhile."""
    format: Format = "generated"
    assumed: ReadOptions = field(default_factory=ReadOptions)
    """The options with the reader's choices filled in. Those that the format lacks stay None."""
    sheets: tuple[str, ...] = ()
    """A workbook's sheets, a database's tables or an archive's files, for the option `sheet`."""
    preview: tuple[str, ...] = ()
    """The first lines as they are in the file, title rows included."""
    test_rows: int = 0
    """How many of the last rows came from a second file, to be tested on."""
    drawn: Drawn | None = None
    """Where the rows are a sample of a larger table."""
    stored: dict[str, dict[str, Stored]] = field(default_factory=dict)
    """For each column that needs it, what `Target.stored` is if that column is predicted."""
    declared_weight: str | None = None
    """The column that the file declares as its weight."""

    def find_column(self, name: str) -> Column:
        """The column of that name. Raises a `UserError` that lists the columns if there is none."""
        for column in self.columns:
            if column.name == name:
                return column
        names = listing([column.name for column in self.columns], 12)
        raise UserError(f"The table has no column named {name}. Choose from {names}.")


@dataclass(frozen=True, eq=False)
class ScoringTable:
    """A file read for a model that already exists. Both frames have all its rows, in order."""

    frame: pd.DataFrame
    """The model's columns, and its target if the file has it, typed as in `Table.frame`."""
    cells: pd.DataFrame
    """The file's columns as text: every one, unless only some were asked for."""
    notes: tuple[str, ...] = ()


def name_as_spelled(name: str, names: Collection[str]) -> str:
    """Return the only one of `names` that is `name` in another letter case, or else `name`."""
    alike = [other for other in names if other.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


ROWS = 100
COLUMNS = 100
"""The most that a grid shows."""


def rows_as_shown(table: Table, rows: Ints | range, names: Sequence[str] = ()) -> pd.DataFrame:
    """Return rows formatted for a grid or a download, with the named columns or else all."""
    shown = (table.frame[list(names)] if names else table.frame).take(rows)
    for column in table.columns:
        if column.name in shown:
            shown[column.name] = column.shown(shown[column.name])
    return shown


def first_rows(table: Table, rows: Ints | range, first: Sequence[str] = ()) -> pd.DataFrame:
    """Return as many of the rows as a grid shows, numbered from 1, with `first` at the left."""
    names = list(dict.fromkeys([*first, *table.frame.columns]))[:COLUMNS]
    shown = rows_as_shown(table, rows[:ROWS], names)
    # As categoricals they would send every level to the browser, shown or not.
    labels = [c.name for c in table.columns if c.kind == "category" and c.name in shown]
    shown = shown.astype(dict.fromkeys(labels, "str")) if labels else shown
    return shown.set_axis(shown.index + 1)
