"""Inspect: what is wrong with this table, and what it holds."""

import streamlit as st

from pages.widgets.inspect import balance, columns, findings, gaps

st.title("Inspect")
with st.container():
    findings.section()

sections = {
    "Target": balance.section,
    "Missing values": gaps.section,
    "Best columns": columns.ranking,
    "One column": columns.one_column,
    "Pairs": columns.pairs,
}
tabs = st.tabs(list(sections), key="inspect.tab", on_change="rerun")
for tab, section in zip(tabs, sections.values(), strict=True):
    if tab.open:
        with tab:
            section()
