"""The sidebar: what is open, undoing, saving, and asking before any work is replaced."""

import streamlit as st

from core.errors import UserError
from core.study import link
from core.study.project import dumps, loads
from core.study.saving import to_project
from core.study.workspace import Workspace
from pages.widgets import state, text
from pages.widgets.fresh_download import fresh_download


def sidebar() -> None:
    workspace = state.workspace()
    lacking = "" if workspace.study.source else ", without its rows"
    st.markdown(f"**{text.literal(workspace.study.data.name)}**{lacking}")
    st.caption(_standing(workspace))
    save_project_button("saving.sidebar")
    if workspace.offer:
        st.dialog("Before you go on", on_dismiss=workspace.dismiss)(_ask)(workspace)


def history_buttons(key: str) -> None:
    workspace = state.workspace()
    for name, steps, go in (
        ("Undo", workspace.past, lambda: state.changing().undo()),
        ("Redo", workspace.future, lambda: state.changing().redo()),
    ):
        st.button(name, key=f"{key}.{name}", disabled=not steps, on_click=go)


def save_project_button(key: str = "saving.save") -> None:
    """Download the work as a project file. Give each button on a page its own key."""
    study = state.study()
    fresh_download(
        "Save project",
        lambda: dumps(to_project(study)),
        f"{study.data.stem}.treelens.json",
        "application/json",
        key=key,
        help="One small file with your settings, edits and trees, and none of the rows.",
        on_click=lambda: state.workspace().downloaded(state.study()),
        icon=":material/save:",
    )


def open_project_control() -> None:
    """An uploader for a project file. A fresh key empties it after each, ready for the next."""
    key = f"saving.open{st.session_state.setdefault('saving.turn', 0)}"

    def receive() -> None:
        if upload := st.session_state[key]:
            st.session_state["saving.turn"] += 1
            try:
                state.changing().open_project(loads(upload.getvalue()))
            except UserError as error:
                state.changing().refuse(error)

    st.file_uploader("Open a saved project", "json", key=key, on_change=receive)


def _ask(workspace: Workspace) -> None:
    if not (offer := workspace.offer):
        st.rerun()
    if offer.warning:
        text.alert(offer.warning, "warning")
    if workspace.would_lose_work(offer):
        st.markdown("This replaces work that you have not saved. To keep it, save it first.")
        save_project_button("saving.first")
    with st.container(horizontal=True):
        for label in offer.choices:
            if st.button(label, type="primary" if len(offer.choices) == 1 else "secondary"):
                workspace.accept(label)
                st.rerun()
        if st.button("Cancel"):
            workspace.dismiss()
            st.rerun()


def _standing(workspace: Workspace) -> str:
    study = workspace.study
    if link.carries(study):
        return "This page's address is a link to this example, with your settings and edits."
    if study.source is None:
        beyond = "A link does not carry this project."
    elif study.source.example:
        beyond = "Your changes are too long for a link."
    else:
        beyond = "A link does not carry your table or its settings."
    if workspace.is_saved:
        return f"{beyond} It is saved: after a reload, open the project file again."
    return f"{beyond} **A reload would lose this work**, unless you save the project."
