"""Stepping through the tree's growth."""

from dataclasses import replace

import streamlit as st

from core.analysis.explore.story import Steps
from core.tree.model import Model
from pages.widgets import state


def current() -> tuple[Steps, int]:
    """The steps, and the one on show, which is never before the selected node appears."""
    workspace, tree = state.workspace(), state.model().tree
    steps = workspace.memo.get("explore.steps", workspace.model_key, lambda: Steps(tree))
    wanted = max(st.session_state.get("step", 1), steps.first_showing(state.selected()))
    return steps, min(wanted, steps.last)


def grown(steps: Steps, step: int) -> Model:
    workspace = state.workspace()
    return workspace.memo.get(
        "explore.grown",
        (workspace.model_key, step),
        lambda: replace(workspace.model(), tree=steps.tree_at(step)),
    )


def show_all() -> None:
    st.session_state["step"] = 10**9


def buttons(steps: Steps, step: int, key: str) -> None:
    def go(to: int) -> None:
        st.session_state["step"] = to
        state.select(steps.node_split_at(to))

    moves = (
        ("Root", "first_page", 0),
        ("Back", "chevron_left", step - 1),
        ("Next", "chevron_right", step + 1),
        ("End", "last_page", steps.last),
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for label, icon, to in moves:
            st.button(
                label,
                icon=f":material/{icon}:",
                type="primary" if label == "Next" else "secondary",
                disabled=to == step or not 0 <= to <= steps.last,
                on_click=go,
                args=(to,),
                key=f"explore.{key}.{label}",
            )
        st.caption(f"Split {step:,} of {steps.last:,}", width="content")
