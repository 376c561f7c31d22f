"""Explore: why was this split chosen, and what if I made my own?"""

import streamlit as st

from core.present.splits.explanation import explain
from core.study import splits
from pages.widgets import layout, state, text
from pages.widgets.explore import edits, sections
from pages.widgets.explore.trial import try_a_split
from pages.widgets.tree_view import tree_view

SECTIONS = {
    "Why": sections.why,
    "Try a split": try_a_split,
    edits.EDITS_TAB: edits.edit_list,
    "Regions": sections.region_picture,
    "Rows": sections.rows,
    "Calculator": sections.calculator,
}


def explore() -> None:
    study = state.study()
    drawing, details = st.columns([3, 2], gap="small")
    with drawing, st.container(gap="xsmall"):
        heading = st.container(horizontal=True, vertical_alignment="center")
        heading.title("Explore", width="content", anchor=False)
        # Whatever comes and goes has a container, so the drawing keeps its place and its focus.
        with st.container():
            focus = splits.focus(study, state.selected(), sections.criterion())
            tree, growth = focus.model.tree, study.fit().search.growth
            text.alert(explain(tree, focus.node, focus.here, sections.impurity(focus), growth))
        with heading:
            sections.step_buttons()
        edits.buttons(focus)
        so_far = splits.tree_at_step(study, sections.step())
        tree_view(so_far, key="explore.tree", shows="impurity", finished=tree)
    with details:
        layout.tabs(SECTIONS, focus, key=edits.TAB_KEY)
    edits.question()


if not state.has_table():
    st.title("Explore")
    st.info("This is the saved tree. Its arithmetic needs its table: load it on the Data page.")
    tree_view(state.model(), key="explore.saved", shows="impurity")
else:
    explore()
