"""For a sample of a larger table: the line that says so, and the tree on all the rows."""

import streamlit as st

from core.analysis.full_table import can_be_counted
from core.present.full_table import MOST_LISTED, NOT_COUNTABLE, UNCOUNTED, sample_in_words
from core.present.segment_table import STYLE
from core.study import full_table
from core.study.document import Document
from pages.widgets import grids, state, text


def sample_line(document: Document) -> None:
    if sample := document.data.sample:
        st.caption(text.literal(sample_in_words(sample)), help=text.literal(sample.note))


def all_rows(document: Document) -> None:
    """The engine counts only when asked to, as that reads the whole table."""
    if not document.data.sample:
        return
    st.subheader("All rows", anchor=False)
    is_slow = state.has_table() and full_table.would_count(state.study())
    if is_slow and not st.button("Count these segments in the whole table"):
        return
    if not (found := full_table.all_rows(document)):
        text.alert(UNCOUNTED if can_be_counted(document.model()) else NOT_COUNTABLE)
        return
    if found.doubt:
        text.alert(found.doubt, "warning")
    text.say(found.summary)
    st.html(STYLE + found.html)
    if len(found.sampled) > MOST_LISTED:
        st.caption(f"The first {MOST_LISTED} of {len(found.sampled):,}. The download has them all.")
    grids.download("Every node", found.nodes, "all_rows.csv")
