"""Saving and opening projects, and making sure that no work is lost unannounced."""

from dataclasses import dataclass

import streamlit as st

from core.data.source import Source
from core.errors import UserError
from core.settings import Settings
from core.settings.examples import example_settings
from core.study import link
from core.study.project import Project, dumps, loads
from core.study.saving import (
    data_of,
    from_project,
    gives_saved_tree,
    project_of,
    to_project,
    without_table,
)
from core.study.study import Study
from pages.widgets import state, text, work
from pages.widgets.compare import latest_summary
from pages.widgets.fresh_download import fresh_download


@dataclass(frozen=True)
class _Offer:
    """What to go over to, once the user has chosen."""

    choices: dict[str, Study]
    """By the label of each one's button."""
    warning: str = ""


def sidebar() -> None:
    """What is open, what a link or a reload would keep of it, and the way to keep the rest."""
    workspace = state.workspace()
    lacking = "" if workspace.source else ", without its rows"
    st.markdown(f"**{text.literal(data_of(workspace).name)}**{lacking}")
    st.caption(_standing(workspace))
    save_project_button("saving.sidebar")
    if offer := st.session_state.pop("saving.offer", None):
        st.dialog("Before you go on")(_ask)(offer, _would_lose_work(workspace, offer))


def save_project_button(key: str = "saving.save") -> None:
    """Download the work as a project file. Give each button on a page its own key."""
    workspace, comparison = state.workspace(), latest_summary()
    fresh_download(
        "Save project",
        lambda: dumps(to_project(workspace, comparison)),
        f"{data_of(workspace).stem}.treelens.json",
        "application/json",
        key=key,
        help="One small file with your settings, edits and tree, and none of the rows.",
        on_click=lambda: st.session_state.update({"saving.saved": _identity(state.workspace())}),
        icon=":material/save:",
    )


def open_project_control() -> None:
    """An uploader for a project file. A fresh key empties it after each, ready for the next."""
    turn = st.session_state.get("saving.turn", 0)
    if upload := st.file_uploader("Open a saved project", "json", key=f"saving.open{turn}"):
        st.session_state["saving.turn"] = turn + 1
        try:
            _propose(_opening(loads(upload.getvalue())))
        except UserError as error:
            state.notify(f"{error} Nothing was changed.")
            st.rerun()


def replace_workspace(new: Study) -> None:
    """Go over to other work, first letting the user keep theirs. It reruns the app.

    Call it once for each request: from a callback, or under a button. A table given to a
    project that lacks one is taken for the project's own.
    """
    current, source = state.workspace(), new.source
    if current.source or source is None or source.example:
        _propose(_Offer({"Replace it": new}))
    elif source.digest == (project := to_project(current)).data.digest:
        _propose(_restored(project, source))
    else:
        _propose(_mismatch(project, source, {"Start afresh on this table": new}))


def _opening(project: Project) -> _Offer:
    source = state.workspace().source
    if source and source.digest == project.data.digest:
        return _restored(project, source)
    if source and not (source.example or project.data.example):
        return _mismatch(project, source, {"Open it without rows": without_table(project)})
    return _restored(project, None)


def _restored(project: Project, source: Source | None) -> _Offer:
    new = from_project(project, source)
    if new.source is None or work.run(
        "Growing the saved tree", "saving", new, lambda: gives_saved_tree(new, project)
    ):
        return _Offer({"Open the project": new})
    return _Offer(
        {"Use the saved tree, without rows": without_table(project)}
        | ({"Use the new tree": new} if _can_prepare(new) else {}),
        "With its table, this project's settings now give a different tree from the saved one. "
        "The file may have been edited, or made by another release.",
    )


def _mismatch(project: Project, source: Source, choices: dict[str, Study]) -> _Offer:
    settings = project.settings.set({"preparation.target": project.encoding.target.name})
    if _can_prepare(regrown := Study(source, settings)):
        choices = {**choices, "Grow a new tree with the project's settings": regrown}
    return _Offer(
        choices,
        f"This is a different table: {source.name} does not have the same content as the "
        f"{project.data.name} that the project was made from.",
    )


def _can_prepare(workspace: Study) -> bool:
    try:
        work.run("Reading the table", "saving", workspace, workspace.prepared)
    except UserError:
        return False
    return True


def _propose(offer: _Offer) -> None:
    if offer.warning or _would_lose_work(state.workspace(), offer):
        st.session_state["saving.offer"] = offer
    else:
        state.load(*offer.choices.values())
    st.rerun()


def _ask(offer: _Offer, was_unsaved: bool) -> None:
    if offer.warning:
        text.alert(offer.warning, "warning")
    if _would_lose_work(state.workspace(), offer):
        st.markdown("This replaces work that you have not saved. To keep it, save it first.")
    elif was_unsaved:
        st.success("Saved. You can open that file on the Data page.")
    if was_unsaved:
        save_project_button("saving.first")
    with st.container(horizontal=True):
        for label, new in offer.choices.items():
            if st.button(label, type="primary" if len(offer.choices) == 1 else "secondary"):
                state.load(new)
                st.rerun()
        if st.button("Cancel"):
            st.rerun()


def _identity(workspace: Study) -> tuple[object, Settings]:
    return workspace.source and workspace.source.digest, workspace.settings


def _is_saved(workspace: Study) -> bool:
    project = project_of(workspace)
    as_opened = project is not None and project.settings == workspace.settings
    return as_opened or st.session_state.get("saving.saved") == _identity(workspace)


def _would_lose_work(current: Study, offer: _Offer) -> bool:
    """An example that is as it came is not worth a question. Anything else unsaved is."""
    example = current.source and current.source.example
    if example and current.settings == example_settings(example):
        return False
    carried_on = current.source is None and all(
        new.settings == current.settings for new in offer.choices.values()
    )
    return not (carried_on or _is_saved(current))


def _standing(workspace: Study) -> str:
    if link.carries(workspace):
        return "This page's address is a link to this example, with your settings and edits."
    if workspace.source is None:
        beyond = "A link does not carry this project."
    elif workspace.source.example:
        beyond = "Your changes are too long for a link."
    else:
        beyond = "A link does not carry your table or its settings."
    if _is_saved(workspace):
        return f"{beyond} It is saved: after a reload, open the project file again."
    return f"{beyond} :orange[**A reload would lose this work**], unless you save the project."
