"""Showing some of a table's rows, and downloading a frame."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from core.data.table import COLUMNS, Table, first_rows, rows_as_shown
from core.export.spreadsheet import csv_download
from core.study.sharing import download_name
from core.types import Ints
from core.wording import DASH, count
from pages.widgets import downloads, state

AUTO_SIZED_COLUMNS = 16


def show_rows(table: Table, rows: Ints | range, first: Sequence[str] = ()) -> None:
    """The first few of the rows, with the columns named in `first` at the left."""
    shown = first_rows(table, rows, first)
    days = [c.name for c in table.columns if c.kind == "date" and not c.timed and c.name in shown]
    # The grid would measure every column's cells, even of those far out of sight.
    sizes = {
        name: st.column_config.Column(width=min(250, max(110, 8 * len(name))))
        for name in shown.columns[AUTO_SIZED_COLUMNS:]
    }
    dates = {name: st.column_config.DateColumn() for name in days}
    st.dataframe(shown, placeholder=DASH, column_config=sizes | dates)
    st.caption(f"{extent(len(shown), len(rows), len(table.columns))} A dash is a missing value.")


def extent(shown: int, rows: int, columns: int) -> str:
    """A sentence on how many of the `rows` and `columns` a preview shows."""
    part = f"The first {shown:,} of" if shown < rows else "All"
    wide = f", and {COLUMNS} of {columns:,} columns" if columns > COLUMNS else ""
    return f"{part} {count(rows, 'row')}{wide}."


def download_rows(table: Table, rows: Ints, name: str) -> None:
    """A button that downloads some of the table's rows as the CSV file `name`."""
    download("Download these rows", lambda: rows_as_shown(table, rows), name)


def download(label: str, frame: Callable[[], pd.DataFrame], name: str) -> None:
    """A CSV file, which is written only on a click."""
    whole = download_name(state.document(), name)
    downloads.button(label, lambda _: csv_download(frame()), whole, "text/csv", key=f"{name}.get")
