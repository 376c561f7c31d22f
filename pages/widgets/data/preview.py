"""The first few of a table's rows."""

from collections.abc import Sequence

import streamlit as st

from core.data.table import Table
from core.types import Ints

ROWS = 100
COLUMNS = 100


def show_rows(table: Table, rows: Ints | range, first: Sequence[str] = ()) -> None:
    """Numbered from 1, with the columns named in `first` at the left."""
    names = list(dict.fromkeys([*first, *table.frame.columns]))[:COLUMNS]
    columns = [column for column in table.columns if column.name in names]
    shown = table.frame[names].take(rows[:ROWS])
    # As categoricals they would send every level to the browser, shown or not.
    labels = [column.name for column in columns if column.kind == "category"]
    shown = shown.astype(dict.fromkeys(labels, "str")).set_axis(shown.index + 1)
    days = [column.name for column in columns if column.kind == "date" and not column.timed]
    st.dataframe(
        shown,
        placeholder="–",
        column_config={name: st.column_config.DateColumn() for name in days},
    )
    part = f"The first {len(shown):,} of" if len(shown) < len(rows) else "All"
    wide = f", and {COLUMNS} of {len(table.columns):,} columns" * (len(table.columns) > COLUMNS)
    st.caption(f"{part} {len(rows):,} rows{wide}. A dash is a missing value.")
