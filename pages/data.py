"""Data: what is loaded, what is predicted, and how the table was read and prepared."""

from pathlib import Path

import streamlit as st

from core.data.examples import EXAMPLES
from core.data.schema import Schema
from core.present.inspection import sentences as words
from core.wording import count, listing
from pages.widgets import layout, state, text
from pages.widgets.data import columns, loading, reading, rows, target
from pages.widgets.tree_view import tree_view

PAGES = Path(__file__).parent
OPENED = "data.opened"


def targets_in_words(schema: Schema) -> str:
    return listing(
        [
            f"**{text.literal(each.name)}** ({text.literal(words.answers(each))})"
            for each in schema.targets or [schema.target]
        ]
    )


def introduce() -> None:
    if not state.has_table():
        st.markdown(
            f"This saved tree predicts {targets_in_words(state.model().schema)}. Its project holds "
            "no rows: upload the table that it was made from to restore every page."
        )
        return
    schema, size = state.prepared().schema, words.rows_in_use(state.table(), state.prepared())
    st.markdown(
        f"**{text.literal(state.study().data.name)}** has {size}. The tree predicts "
        f"{targets_in_words(schema)} from {count(len(schema.columns), 'column')}."
    )


def question_and_roles() -> None:
    target.section()
    columns.section()


has_table = state.has_table()
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Data", width="content", anchor=False)
    with st.container(key="beside-title"):
        introduce()
    if has_table:
        st.page_link(
            PAGES / "inspect.py",
            label="Next: check the table",
            icon=":material/arrow_forward:",
            icon_position="right",
        )
upload, example, aim = st.columns([5, 4, 7])
with upload:
    loading.upload_control()
with example:
    loading.example_control()
if has_table:
    with aim:
        target.target_control()
loading.public_notice()
with st.container():
    loading.retry_panel()

if not has_table:
    target.terms()
    tree_view(state.model(), key="data.tree")
    loading.project_control()
    st.stop()

with st.container():
    if shown := EXAMPLES.get(state.study().data.example or ""):
        text.caption(f"{shown.teaches} Source: {shown.credit}")
    reading.notices()

SECTIONS = {"Columns": question_and_roles, "Table": reading.section, "Rows": rows.section}
if not state.view().get(OPENED):
    state.view()[OPENED] = True
    st.session_state["data.tab"] = "Columns"
layout.fragment_tabs(SECTIONS, key="data.tab")

loading.project_control()
