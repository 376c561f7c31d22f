"""Data: what is loaded, what is predicted, and how the table was read and prepared."""

from pathlib import Path

import streamlit as st

from pages.widgets import layout, state, text
from pages.widgets.data import arrival, columns, loading, preparing, reading, summary, target
from pages.widgets.tree_view import tree_view

PAGES = Path(__file__).parent


def tree() -> None:
    model = state.model()
    text.say(summary.tree_sentence(model))
    tree_view(model, key="data.tree", height=440)


has_table = state.study().source is not None
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Data")
    if has_table:
        st.page_link(
            PAGES / "inspect.py",
            label="Next: check the table",
            icon=":material/arrow_forward:",
            icon_position="right",
        )
with st.container():
    summary.introduce()

upload, example, aim = st.columns([2, 1, 1])
with upload:
    loading.upload_control()
with example:
    loading.example_control()
if has_table:
    with aim:
        target.target_control()
loading.public_notice()
with st.container():
    arrival.settle()

if not has_table:
    tree_view(state.model(), key="data.tree", height=440)
    loading.project_control()
    st.stop()

with st.container():
    reading.notices()

sections = {
    "Tree": tree,
    "Table": reading.section,
    "Columns": columns.section,
    "Target": target.section,
    "Preparing": preparing.section,
}
layout.tabs_apart(sections, key="data.tab")

loading.project_control()
