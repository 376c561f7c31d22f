"""Inspect: what is wrong with this table, and what it holds."""

import streamlit as st

from pages.widgets import layout
from pages.widgets.heading import heading
from pages.widgets.inspect import findings, sections

heading("Inspect")
with st.container():
    findings.section()

tabs = {
    "Target": sections.balance,
    "Missing values": sections.missing,
    "Best columns": sections.ranking,
    "One column": sections.one_column,
    "Pairs": sections.pairs,
}
layout.fragment_tabs(tabs, key="inspect.tab")
