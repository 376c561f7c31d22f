"""Explore: why was this split chosen, and what if I made my own?"""

import streamlit as st

from core.present.splits.explanation import explain
from core.study import splits
from pages.widgets import layout, state, text
from pages.widgets.explore import edits, sections
from pages.widgets.explore.trial import try_a_split
from pages.widgets.tree_view import tree_view

TEACHING_LEAVES = 5
"""A tree this small is drawn from the top down in half the width, beside all its arithmetic."""
BESIDE = "explore.beside"
STYLE = """<style>
.st-key-explore-tabs .stColumn { min-width: min(100%, 20rem) }
.st-key-explore-winner [data-testid=stAlertContainer] {
  padding-block: .2rem; p { font-size: .9rem; line-height: 1.25rem }
}
</style>"""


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
    st.html(STYLE)
    with st.container(gap="xsmall"):
        heading = st.container(horizontal=True, vertical_alignment="center")
        heading.title("Explore", width="content", anchor=False)
        heading.caption("This is where you edit the tree: select a node to begin.")
        # Whatever comes and goes has a container, so the drawing keeps its place and its focus.
        with st.container():
            focus = splits.focus(study, state.selected(), sections.criterion())
        with heading:
            sections.step_buttons()
        tree, growth = focus.model.tree, study.fit().search.growth
        if not study.settings.edits or BESIDE not in state.view():  # No edit moves the tree.
            state.view()[BESIDE] = tree.n_leaves <= TEACHING_LEAVES
        is_small = state.view()[BESIDE]
        drawing, details = st.columns(2) if is_small else (st.container(), st.container())
        with drawing, st.container(gap="xsmall"):
            so_far = splits.tree_at_step(study, sections.step())
            tree_view(so_far, key="explore.tree", height=520, shows="impurity", finished=tree)
            with st.container(horizontal=not is_small, vertical_alignment="center", gap="xsmall"):
                with st.container(key="explore-winner"):
                    shown = sections.impurity(focus)
                    why = explain(tree, focus.node, focus.here, shown, growth)
                    text.alert(state.column_label()(why))
                edits.buttons(focus)
        with details, st.container(key="explore-tabs"):
            layout.tabs(SECTIONS, focus, key=edits.TAB_KEY)
    edits.question()


if not state.has_table():
    st.title("Explore")
    st.info("This is the saved tree. Its arithmetic needs its table: load it on the Data page.")
    tree_view(state.model(), key="explore.saved", shows="impurity")
else:
    explore()
