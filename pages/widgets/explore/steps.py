"""Stepping through the tree's growth."""

from dataclasses import replace

import streamlit as st

from core.analysis.splits.node import own_measure
from core.analysis.splits.story import Steps
from core.present.explore.sums import remaining_html
from core.tree.model import TreeModel
from pages.widgets import state
from pages.widgets.explore.focus import Focus


def current() -> tuple[Steps, int]:
    """The steps, and the one on show, which moves on as far as the selected node's split."""
    study, tree = state.study(), state.model().tree
    steps = study.memo.get("explore.steps", study.model_key, lambda: Steps(tree))
    wanted = max(state.view().get("step", 1), steps.first_showing(state.selected()))
    state.view()["step"] = wanted
    return steps, min(wanted, steps.last)


def grown(steps: Steps, step: int) -> TreeModel:
    study = state.study()
    return study.memo.get(
        "explore.grown",
        (study.model_key, step),
        lambda: replace(study.model(), tree=steps.tree_at(step)),
    )


def show_all() -> None:
    state.view()["step"] = 10**9


def chart(focus: Focus) -> None:
    grown_by = focus.measure._replace(name=own_measure(focus.fit))
    st.html(remaining_html(*current(), grown_by))


def buttons(steps: Steps, step: int) -> None:
    def go(to: int) -> None:
        state.view()["step"] = to
        state.select(steps.node_split_at(to))

    moves = (
        ("Root", "first_page", 0),
        ("Back", "chevron_left", step - 1),
        ("Next", "chevron_right", step + 1),
        ("End", "last_page", steps.last),
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        for label, icon, to in moves:
            st.button(
                label,
                icon=f":material/{icon}:",
                type="primary" if label == "Next" else "secondary",
                disabled=to == step or not 0 <= to <= steps.last,
                on_click=go,
                args=(to,),
            )
        st.caption(f"Split {step:,} of {steps.last:,}", width="content")
