"""Explore: why was this split chosen, and what if I made my own?"""

import streamlit as st

from pages.widgets import layout, state, text
from pages.widgets.explore import arithmetic, sections, steering, steps
from pages.widgets.explore.focus import Focus
from pages.widgets.explore.trial import try_a_split
from pages.widgets.tree_view import tree_view

SECTIONS = {
    "Why": sections.why,
    "Try a split": try_a_split,
    steering.EDITS_TAB: steering.edit_list,
    "Regions": sections.region_picture,
    "Rows": sections.rows,
    "Calculator": arithmetic.calculator,
}


def explore() -> None:
    drawing, details = st.columns([4, 3], gap="medium")
    with drawing:
        heading = st.container(horizontal=True, vertical_alignment="center")
        heading.title("Explore", width="content", anchor=False)
        # Whatever comes and goes has a container, so the drawing keeps its place and its focus.
        with st.container():
            focus = Focus.get()
            text.alert(focus.sentence)
        all_steps, step = steps.current()
        with heading:
            steps.buttons(all_steps, step)
        steering.buttons(focus)
        tree_view(steps.grown(all_steps, step), key="explore.tree", height=440)
    with details:
        layout.tabs(SECTIONS, focus, key=steering.TAB_KEY)


if state.study().source is None:
    st.title("Explore")
    st.info("This is the saved tree. Its arithmetic needs its table: load it on the Data page.")
    tree_view(state.model(), key="explore.saved")
else:
    explore()
