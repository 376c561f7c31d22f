"""Undoing, saving and opening, and asking before any work is replaced."""

import streamlit as st

from core.data.source import Source
from core.study.project import dumps, loads
from core.study.saving import to_project
from core.study.workspace import Workspace
from pages.widgets import downloads, state, text
from pages.widgets.uploads import uploader


def history_buttons(key: str) -> None:
    """Undo and Redo, each with the change that it would make as its help."""
    workspace = state.workspace()
    for name, steps, on_click in (
        ("Undo", workspace.undo_stack, lambda: state.workspace_for_request().undo()),
        ("Redo", workspace.redo_stack, lambda: state.workspace_for_request().redo()),
    ):
        change = text.literal(steps[-1].label) if steps else None
        st.button(
            name, key=f"{key}.{name}", help=change or None, disabled=not steps, on_click=on_click
        )


def save_project_button(key: str) -> bool:
    """Give each button on a page its own key."""
    return downloads.button(
        "Save project",
        lambda document: dumps(to_project(document)),
        f"{state.document().data.stem}.treelens.json",
        "application/json",
        on_arrival=state.workspace().mark_downloaded,
        key=key,
        help="One small file with your settings, edits and trees, and none of the rows.",
        icon=":material/save:",
    )


def open_project_control() -> None:
    uploader("Open a saved project", "saving.open", open_project, type="json")


def open_project(source: Source) -> None:
    """Request that an uploaded project file be opened."""
    state.workspace_for_request().open_project(loads(source.open().read()))


def ask_before_replacing() -> None:
    """Open a dialog if the workspace waits for the visitor to choose."""
    if (workspace := state.workspace()).offer:
        st.dialog("Before you go on", on_dismiss=workspace.dismiss)(_ask)(workspace)


def _ask(workspace: Workspace) -> None:
    if not (offer := workspace.offer):
        st.rerun()
    if offer.warning:
        text.alert(offer.warning, "warning")
    if workspace.would_lose_work(offer):
        st.markdown("This replaces work that you have not saved. To keep it, save it first.")
        if save_project_button("saving.first") and downloads.are_pending():
            st.rerun()
    elif workspace.is_downloaded:
        st.success("Your browser has the project file.")
    with st.container(horizontal=True):
        for label in offer.choices:
            if st.button(label, type="primary" if len(offer.choices) == 1 else "secondary"):
                workspace.accept(label)
                st.rerun()
        if st.button("Cancel"):
            workspace.dismiss()
            st.rerun()
