"""Explore: why was this split chosen, and what if I made my own?"""

import streamlit as st

from core.present.splits.explanation import explain
from core.study import splits
from pages.widgets import layout, state, text
from pages.widgets.explore import edits, sections, significance
from pages.widgets.explore.trial import try_a_split
from pages.widgets.tree_view import tree_view


def split(focus: splits.SelectedNode) -> None:
    try_a_split(focus)
    sections.region_picture(focus)


SECTIONS = {
    "Why": sections.why,
    "Split": split,
    edits.EDITS_TAB: edits.edit_list,
}


def explore() -> None:
    study = state.study()
    with st.container(gap="xsmall"):
        heading = st.container(horizontal=True, vertical_alignment="center")
        heading.title("Explore", width="content", anchor=False)
        heading.caption("Follow the tree split by split, and edit it: select a node to begin.")
        # Whatever comes and goes has a container, so the drawing keeps its place and its focus.
        with st.container():
            focus = splits.focus(study, state.selected(), sections.criterion())
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            sections.step_buttons()
            edits.buttons(focus)
        tree, growth = focus.model.tree, study.fit().search.growth
        so_far = splits.tree_at_step(study, sections.step())
        # A small tree leaves the arithmetic in sight.
        height = min(130 + 30 * so_far.tree.n_leaves, 520)
        tree_view(so_far, key="explore.tree", height=height, shows="impurity", finished=tree)
        text.alert(explain(tree, focus.node, focus.here, sections.impurity(focus), growth))
        with st.container():
            if tests := significance.tests(focus):
                text.say(tests)
        layout.tabs(SECTIONS, focus, key=edits.TAB_KEY)
    edits.question()


if not state.has_table():
    st.title("Explore")
    st.info("This is the saved tree. Its arithmetic needs its table: load it on the Data page.")
    tree_view(state.model(), key="explore.saved", shows="impurity")
else:
    explore()
