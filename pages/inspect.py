"""Inspect: what is wrong with this table, and what it holds."""

import streamlit as st

from pages.widgets import layout
from pages.widgets.heading import heading
from pages.widgets.inspect import findings, sections


def overview() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        with st.container():
            sections.balance()
        findings.section()
    with right:
        sections.missing()
    sections.missing_in_detail()


def columns() -> None:
    sections.ranking()
    sections.one_column()


SECTIONS = {"Balance and missing values": overview, "Columns": columns, "Pairs": sections.pairs}

heading("Inspect")
with st.container():
    findings.headline()
layout.fragment_tabs(SECTIONS, key="inspect.tab")
