"""The first screen: what Treelens is, and the ways in."""

from pathlib import Path

import streamlit as st

from core.present import start_page
from core.runtime.limits import is_public
from core.runtime.owner import work_folder
from core.study import autosave, link
from core.study.study import Study
from pages.widgets import layout, saving, state, text
from pages.widgets.data import loading
from pages.widgets.tree_view import tree_view

PAGES = Path(__file__).parent
N_LISTED = 3


def recent(works: list[autosave.KeptWork]) -> None:
    for work in works:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
            if st.button(text.literal(work.data.name), key=f"start.{work.id}", width="stretch"):
                visit.resume(work)
                st.switch_page(PAGES / "data.py")
            st.button(
                "Forget",
                key=f"start-forget-{work.id}",
                help="Delete this work, and the kept copy of its table.",
                type="tertiary",
                on_click=state.forget,
                args=(work,),
            )
        text.caption(start_page.work_caption(work.settings, work.changed))


def unreadable_work() -> None:
    if visit.unreadable:
        layout.guard_double_click("start-delete", f"unreadable-{len(visit.unreadable)}")
    for work in visit.unreadable:
        text.alert(start_page.unreadable_work_message(work.path, work.problem), "warning")
        st.button(
            "Delete that file",
            key=f"start-delete-{work.id}",
            help="Delete it for good, with the kept copy of its table.",
            on_click=state.forget,
            args=(work,),
        )


def recent_work_and_projects() -> None:
    if visit.store:
        works = visit.store.recent()
        layout.guard_double_click("start-forget", f"kept-{len(works)}")
        recent(works[:N_LISTED])
        if works[N_LISTED:]:
            more = st.expander(f"{len(works) - N_LISTED} more", key="start.more", on_change="rerun")
            if more.open:
                with more:
                    recent(works[N_LISTED:])
    saving.open_project_control()
    if visit.store:
        text.caption(f"Your work is kept in {work_folder()}, until you press Forget.")


@state.with_table
def about_the_rows(study: Study) -> None:
    text.say(start_page.root_rows_note(len(study.table().frame), study.prepared()))


visit, document = state.visit(), state.document()
st.title("Treelens")
st.markdown(start_page.INTRODUCTION)
if visit.is_work_missing and not visit.is_work_unreadable:
    text.alert(start_page.missing_work_message(is_public(), bool(visit.settings_cookie)), "warning")
if visit.is_guest:
    st.info(start_page.GUEST_NOTE)
unreadable_work()
own, kept, learn = st.columns(3, gap="small", border=True)
with own:
    st.subheader("Your own table", anchor=False)
    loading.upload_control()
    loading.public_notice()
with kept:
    st.subheader("Recent work or a project" if visit.store else "A project", anchor=False)
    recent_work_and_projects()
with learn:
    st.subheader("A short lesson", anchor=False)
    for lesson in start_page.LESSONS:
        if st.button(lesson.title, width="stretch"):
            visit.lesson = lesson.example
            state.workspace_for_request().open(link.from_params({"example": lesson.example}))
            st.switch_page(PAGES / f"{lesson.page}.py")
    st.page_link(PAGES / "guide.py", label="Read the guide", icon=":material/menu_book:")

with st.container(horizontal=True, vertical_alignment="center"):
    st.subheader(text.literal(document.data.name), anchor=False, width="content")
    st.page_link(PAGES / "data.py", label="Go on with this table", icon=":material/arrow_forward:")
about_the_rows()
tree_view(document.model(), key="start.tree", height=500)
