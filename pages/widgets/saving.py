"""Saving and opening projects, and making sure that no work is lost unannounced."""

from pathlib import PurePath

import streamlit as st

from core import link
from core.errors import UserError
from core.project import dumps, loads
from core.workspace import Workspace
from core.workspace_file import from_project, to_project
from pages.widgets import state

PENDING = "saving.pending"


def save_project_button(key: str = "save_project") -> None:
    """Download the work as a project file. Give each button on a page its own key."""
    workspace = state.workspace()
    name = PurePath(workspace.source.name).stem if workspace.source else "project"
    st.download_button(
        "Save project",
        lambda: dumps(to_project(workspace)),
        f"{name}.treelens.json",
        "application/json",
        key=key,
    )


def open_project_control(key: str = "open_project") -> None:
    """An uploader that opens a project file."""

    def open_it() -> None:
        if upload := st.session_state[key]:
            try:
                replace_workspace(from_project(loads(upload.getvalue())))
            except UserError as error:
                st.text(str(error))

    st.file_uploader("Open a project", type="json", key=key, on_change=open_it)


def replace_workspace(new: Workspace) -> None:
    """Go over to other work, first letting the user keep theirs. It reruns the app.

    Call it once for each request: from a callback, or under a button.
    """
    current = state.workspace()
    if link.carries(current) and not current.settings.edits:
        state.load(new)
    else:
        st.session_state[PENDING] = new
    st.rerun()


def sidebar() -> None:
    """What a reload would lose, and the way to keep it."""
    if not link.carries(state.workspace()):
        st.sidebar.caption("A reload would lose this work. Save the project to keep it.")
    with st.sidebar:
        save_project_button("save_project_sidebar")
    if new := st.session_state.pop(PENDING, None):
        _ask(new)


@st.dialog("Keep your work first?")
def _ask(new: Workspace) -> None:
    save_project_button("save_project_first")
    if st.button("Replace it"):
        state.load(new)
        st.rerun()
