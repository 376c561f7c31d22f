"""Explore: why was this split chosen, and what if I made my own?"""

import streamlit as st

from core.analysis.explore.arithmetic import Measure
from core.analysis.explore.node import own_measure
from core.tree.conditions import rule
from core.views.explore.node import remaining_figure
from pages.widgets import charts, layout, state, text
from pages.widgets.explore import arithmetic, sections, steering, steps
from pages.widgets.explore.focus import Focus
from pages.widgets.explore.trial import try_a_split
from pages.widgets.tree_view import tree_view

SECTIONS = {
    "Columns ranked": sections.ranking,
    "Try a split": try_a_split,
    "Regions": sections.region_picture,
    "Rows": sections.rows,
    "Calculator": arithmetic.calculator,
}


def explore() -> None:
    # Whatever comes and goes has a container, so that the drawing keeps its place and its focus.
    with st.container():
        focus = Focus.get()
        text.alert(focus.sentence)
    all_steps, step = steps.current()
    drawing, sums = st.columns([3, 2], gap="medium")
    with drawing:
        steps.buttons(all_steps, step, key="tree")
        tree_view(steps.grown(all_steps, step), key="explore.tree", height=400)
    with sums:
        with st.container():
            arithmetic.measure_controls(focus)
        where = rule(focus.model.tree, focus.node, focus.model.schema, most=3)
        text.caption(f"Selected: {where if focus.path else 'the root, with all training rows'}.")
        with st.container():
            arithmetic.working(focus.division, focus.measure)
        charts.show(
            remaining_figure(all_steps, step, Measure(own_measure(focus.fit))),
            key="explore.remaining",
            alt="Impurity left after each split",
        )
    steering.buttons(focus)
    edits = st.container()
    layout.tabs(SECTIONS, focus, key="explore.tab")
    with edits:
        steering.edit_list(focus)


st.title("Explore")
if state.workspace().source is None:
    st.info("This is the saved tree. Its arithmetic needs its table: load it on the Data page.")
    tree_view(state.model(), key="explore.saved")
else:
    explore()
