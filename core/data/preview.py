"""The part of a table that is small enough to send to a browser."""

from collections.abc import Sequence

import pandas as pd

from core.data.table import Table
from core.types import Ints

ROWS = 100
COLUMNS = 100


def first_rows(table: Table, rows: Ints | range, first: Sequence[str] = ()) -> pd.DataFrame:
    """Numbered from 1 as in the table, with the columns named in `first` at the left."""
    names = list(dict.fromkeys([*first, *table.frame.columns]))[:COLUMNS]
    shown = table.frame[names].take(rows[:ROWS])
    # As categoricals they would send every level to the browser, shown or not.
    labels = [c.name for c in table.columns if c.kind == "category" and c.name in shown]
    shown = shown.astype(dict.fromkeys(labels, "str")) if labels else shown
    return shown.set_axis(shown.index + 1)
