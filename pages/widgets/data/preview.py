"""The first few of a table's rows."""

from collections.abc import Sequence

import streamlit as st

from core.data.table import Table
from core.types import Ints

ROWS = 100
CELLS = 10_000


def show_rows(table: Table, rows: Ints | range, first: Sequence[str] = ()) -> None:
    """Numbered from 1, with the columns named in `first` at the left."""
    shown = table.frame.take(rows[: min(ROWS, max(5, CELLS // len(table.columns)))])
    # As categoricals they would send every level to the browser, shown or not.
    labels = [column.name for column in table.columns if column.kind == "category"]
    shown = shown.astype(dict.fromkeys(labels, "str")).set_axis(shown.index + 1)
    days = [column.name for column in table.columns if column.kind == "date" and not column.timed]
    st.dataframe(
        shown[list(dict.fromkeys([*first, *shown.columns]))],
        placeholder="–",
        column_config={name: st.column_config.DateColumn() for name in days},
    )
    part = f"The first {len(shown):,} of" if len(shown) < len(rows) else "All"
    st.caption(f"{part} {len(rows):,} rows. A dash is a missing value.")
