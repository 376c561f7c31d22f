"""The sidebar: the table, its trees, undoing, and where the work is kept."""

from functools import partial

import streamlit as st

from core.present.start_page import STORAGE_CAPTIONS, unreadable_work_notice
from core.runtime.owner import work_folder
from core.study import trees
from core.study.study import Study
from pages.widgets import layout, saving, state, text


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
    settings = state.document().settings
    if settings.alternatives:
        names = settings.tree_names
        st.selectbox(
            "Tree",
            label_visibility="collapsed",
            **state.bind_choice("sidebar.tree", names, settings.tree_id, partial(_switch, names)),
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
            **state.bind_value(state.tree_key("sidebar.name"), name, partial(_rename, tree_id)),
        )
        with st.container(horizontal=True):
            st.button("Copy", icon=":material/content_copy:", on_click=_copy)
            layout.guard_double_click("delete-tree", f"deleting-{tree_id}")
            st.button(
                "Delete",
                key=state.tree_key("delete-tree"),
                icon=":material/delete:",
                disabled=not study.settings.alternatives,
                on_click=partial(_delete, tree_id, name),
            )


@state.with_table
def _targets(study: Study) -> None:
    if targets := study.prepared().schema.targets:
        st.selectbox(
            "Target in view",
            help="One tree predicts them all. Views that need one target are about this one.",
            **state.bind_choice(
                "setting:active_target",
                {at: target.name for at, target in enumerate(targets)},
                study.active_target,
                lambda at: state.change({"active_target": at}),
            ),
        )


def _switch(names: dict[int, str], tree_id: int) -> None:
    state.change_document(
        lambda document: trees.switched(document.settings, tree_id), f"Switch to {names[tree_id]}"
    )


def _rename(tree_id: int, name: str) -> None:
    state.change(lambda study: trees.renamed(study.settings, tree_id, name), "Rename the tree")


def _copy() -> None:
    state.change(lambda study: trees.copied(study.settings), "Copy the tree")


def _delete(tree_id: int, name: str) -> None:
    state.change(lambda study: trees.deleted(study.settings, tree_id), f"Delete {name}")
