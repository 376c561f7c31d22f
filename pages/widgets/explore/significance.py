"""The selected split's test, and the steps by which CHAID merged a column there."""

import streamlit as st

from core.present.splits.significance import merging_html, merging_notes, tests_in_words
from core.study import significance
from core.study.splits import SelectedNode
from pages.widgets import state, text


def tests(focus: SelectedNode) -> str:
    """The split's tests in words. Empty at a leaf."""
    study, level = state.study(), focus.here.search.growth.significance
    tested = significance.split_at(study, focus.path)
    return tests_in_words(tested, level, "test" in study.sides) if tested else ""


def merging(focus: SelectedNode) -> None:
    """It shows the node's own column until another is chosen there."""
    view, schema = state.view(), focus.model.schema
    question, column = view.get("explore.merged", (None, 0))
    column = column if question == focus.question else focus.columns[0]
    steps = significance.merging(state.study(), focus.path, focus.criterion, column)
    if steps is None:
        return
    label = state.column_label()
    choice = state.bind_choice(
        "explore.merging",
        {at: label(schema.names[at]) for at in focus.columns},
        column,
        lambda at: view.update({"explore.merged": (focus.question, at)}),
    )
    st.selectbox("How CHAID merges", width=260, **choice)
    st.html(merging_html(steps, schema, state.study().words))
    for note in merging_notes(steps, significance.split_at(state.study(), focus.path)):
        text.caption(note)
    if focus.split:
        st.caption("Pruning goes by the split's gain:")
