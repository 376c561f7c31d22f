"""Missing values: by column, their pattern, the rows that have them, and what they predict."""

import pandas as pd
import streamlit as st

from core.analysis.inspection.gaps import PATTERN_COLUMNS, Gaps, gap_pattern, rows_with_gaps
from core.present.inspect_gaps import (
    MOST_COLUMNS,
    gap_combinations,
    gaps_along_rows,
    gaps_by_column,
)
from pages.widgets import charts, grids, state, text
from pages.widgets.inspect import results


def section() -> None:
    gaps = results.examination().gaps
    text.say(gaps.summary)
    if not gaps.cells:
        st.caption("If a value such as -999 means missing, say so on the Data page's Columns tab.")
        return
    views = {"By column": _columns, "Pattern": _pattern, "Rows": _rows, "Effect": _effects}
    view = st.segmented_control(
        "View", list(views), default="By column", required=True, label_visibility="collapsed"
    )
    views[view](gaps)


def _columns(gaps: Gaps) -> None:
    charts.show(gaps_by_column(gaps), alt="Missing values in each column")
    if len(gaps.cells) > MOST_COLUMNS:
        st.caption(f"The {MOST_COLUMNS} with the most gaps. The Data page lists every column.")


def _pattern(gaps: Gaps) -> None:
    table = state.table()
    pattern = results.per_table("Finding patterns", "pattern", lambda: gap_pattern(table, gaps))
    together, along = st.columns(2, gap="medium")
    with together:
        st.caption("Which gaps come together: the commonest combinations.")
        charts.show(gap_combinations(pattern), alt="Combinations of missing values")
    with along:
        st.caption("Where they fall in the file: stronger means more gaps.")
        charts.show(gaps_along_rows(pattern, gaps.n_rows), alt="Missing values along the rows")
    if len(gaps.cells) > PATTERN_COLUMNS:
        st.caption(f"Only the {PATTERN_COLUMNS} columns with the most gaps are shown.")


def _rows(gaps: Gaps) -> None:
    table = state.table()
    name = st.selectbox("Rows with a gap in", list(gaps.cells), None, placeholder="Any column")
    rows = results.per_table(
        "Finding the rows", "gap rows", lambda: rows_with_gaps(table, gaps, name), name
    )
    first = [name] if name else list(gaps.cells)
    grids.show_rows(table, rows, first)
    grids.download_rows(table, rows, "missing.csv")


def _effects(gaps: Gaps) -> None:
    target = state.prepared().schema.target.name
    if gaps.telling:
        text.say(f"Being missing predicts {target}. {gaps.telling[0].sentence(target)}")
    else:
        text.say(f"No column's gaps tell more about {target} than chance would.")
    rows = [
        {
            "Column": effect.column,
            "Predicts": "yes" if effect.telling else "not clearly",
            "Compared": f"mean {target}" if effect.label is None else f"share of “{effect.label}”",
            "Where missing": effect.spell(effect.missing),
            "Where present": effect.spell(effect.present),
            "Gaps": gaps.cells[effect.column],
        }
        for effect in gaps.effects
    ]
    if rows:
        st.dataframe(pd.DataFrame(rows), hide_index=True)
