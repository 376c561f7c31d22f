"""Data: what is loaded, what is predicted, and how the table was read and prepared."""

import streamlit as st

from pages.widgets import state, text
from pages.widgets.data import arrival, columns, loading, preparing, reading, summary, target
from pages.widgets.tree_view import tree_view

st.title("Data")
intro = st.container()
has_table = state.workspace().source is not None

upload, choice = st.columns([3, 2], gap="medium")
with upload:
    loading.upload_control()
with choice:
    loading.example_control()
    if has_table:
        target.target_control()
loading.public_notice()
with intro:
    summary.introduce()
with st.container():
    arrival.settle()

if not has_table:
    tree_view(state.model(), key="data.tree", height=440)
    loading.project_control()
    st.stop()

with st.container():
    reading.notices()

sections = {
    "Table": reading.section,
    "Columns": columns.section,
    "Target": target.section,
    "Preparing": preparing.section,
}
tree, *tabs = st.tabs(["Tree", *sections], key="data.tab", on_change="rerun")
if tree.open:
    with tree:
        model = state.model()
        text.say(summary.tree_sentence(model))
        tree_view(model, key="data.tree", height=440)
for tab, section in zip(tabs, sections.values(), strict=True):
    if tab.open:
        with tab:
            section()

with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("**Next**", width="content")
    st.page_link("pages/inspect.py", label="Check the table", icon=":material/search:")
    st.page_link("pages/explore.py", label="See why it splits", icon=":material/account_tree:")
    st.page_link("pages/train.py", label="Prune and test it", icon=":material/content_cut:")
loading.project_control()
