"""Inspect: what is wrong with this table, and what it holds."""

import streamlit as st

from pages.widgets import layout
from pages.widgets.heading import heading
from pages.widgets.inspect import balance, columns, findings, gaps

heading("Inspect")
with st.container():
    findings.section()

sections = {
    "Target": balance.section,
    "Missing values": gaps.section,
    "Best columns": columns.ranking,
    "One column": columns.one_column,
    "Pairs": columns.pairs,
}
layout.tabs_apart(sections, key="inspect.tab")
