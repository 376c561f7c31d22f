"""The sidebar: the table, its trees, undoing, and where the work is kept."""

from functools import partial

import streamlit as st

from core.present.start_page import STORAGE_CAPTIONS, unreadable_work_notice
from core.study import trees
from core.study.autosave import work_folder
from core.study.study import Study
from pages.widgets import saving, state, text


def sidebar() -> None:
    visit, document = state.visit(), state.document()
    st.markdown(
        f"**{text.literal(document.data.name)}**{'' if state.has_table() else ', without its rows'}"
    )
    _trees()
    _tree_menu()
    _targets()
    with st.container(horizontal=True, gap="xsmall"):
        saving.history_buttons("sidebar")
    saving.save_project_button("saving.sidebar")
    if visit.save_error:
        text.alert(f"{STORAGE_CAPTIONS['failed']} {visit.save_error}", "error")
    else:
        where = text.literal(f"In {work_folder()}") if visit.storage == "disk" else None
        st.caption(STORAGE_CAPTIONS[visit.storage], help=where)
    if visit.unreadable:
        text.alert(unreadable_work_notice(len(visit.unreadable)), "warning")
    saving.ask_before_replacing()


def _trees() -> None:
    document = state.document()
    name = document.settings.name
    if document.settings.alternatives:
        st.selectbox(
            "Tree",
            list(document.settings.trees),
            label_visibility="collapsed",
            **state.bind_value("sidebar.tree", name, _switch),
        )


@state.with_table
def _tree_menu(study: Study) -> None:
    name, tree_id = study.settings.name, study.settings.tree_id
    menu = st.popover("Trees", icon=":material/forest:", key="sidebar.trees", on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.caption("Keep several trees on this table, and set them side by side on Compare.")
        st.text_input(
            "Name",
            max_chars=60,
            **state.bind_value("sidebar.name", name, partial(_rename, tree_id)),
        )
        with st.container(horizontal=True):
            st.button("Copy", icon=":material/content_copy:", on_click=_copy)
            st.button(
                "Delete",
                icon=":material/delete:",
                disabled=not study.settings.alternatives,
                on_click=partial(_delete, tree_id, name),
            )


@state.with_table
def _targets(study: Study) -> None:
    if targets := study.prepared().schema.targets:
        st.selectbox(
            "Target in view",
            range(len(targets)),
            format_func=lambda at: targets[at].name,
            help="One tree predicts them all. Views that need one target are about this one.",
            **state.bind_setting("in_view", lambda _: study.active_target),
        )


def _switch(name: str) -> None:
    state.change_document(lambda document: document.settings.switched(name), f"Switch to {name}")


def _rename(tree_id: int, name: str) -> None:
    state.change(lambda study: trees.renamed(study.settings, tree_id, name), "Rename the tree")


def _copy() -> None:
    state.change(lambda study: trees.copied(study.settings), "Copy the tree")


def _delete(tree_id: int, name: str) -> None:
    state.change(lambda study: trees.deleted(study.settings, tree_id), f"Delete {name}")
