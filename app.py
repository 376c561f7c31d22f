"""The dashboard's entry point: navigation and the sidebar."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from pages.widgets import layout, server
from pages.widgets.gateway import Gateway

FOLDER = Path(__file__).parent / "pages"
PAGES = {
    "start": ":material/home:",
    "data": ":material/table:",
    "inspect": ":material/search:",
    "explore": ":material/account_tree:",
    "train": ":material/content_cut:",
    "segments": ":material/pie_chart:",
    "compare": ":material/compare_arrows:",
    "predict": ":material/online_prediction:",
    "share": ":material/ios_share:",
    "guide": ":material/menu_book:",
}


def page_params(name: str) -> dict[str, str]:
    """What a page's address holds besides the work."""
    from core.study.visit import STAY

    if name == "guide" and "topic" in st.query_params:
        return {"topic": st.query_params["topic"]}
    return {STAY: "1"} if name == "start" else {}


def main() -> None:
    layout.frame()
    page = st.navigation(
        [
            st.Page(FOLDER / f"{name}.py", title=name.title(), icon=icon, default=name == "start")
            for name, icon in PAGES.items()
        ],
        expanded=True,
    )
    server.admit()
    # Imported here so that the server answers while the libraries are still loading.
    from core.present.start_page import GUEST_NOTE
    from pages.widgets import downloads, full_table, lessons, sidebar, state
    from pages.widgets.explore import edits

    name = page.title.lower()
    with st.container(key="notices"):
        has_new_table = state.begin_page(page_params(name))
        if state.visit().is_work_missing and name != "start":
            st.switch_page(FOLDER / "start.py")
        if name == "start" and has_new_table:
            st.switch_page(FOLDER / "data.py")
        state.show_message()
        downloads.deliver()
        with layout.show_user_errors():
            edits.void_notice()
        lessons.show(name)
        if name not in ("start", "guide"):
            full_table.sample_line(state.document())
    with st.sidebar:
        sidebar.sidebar()
        if state.visit().is_guest and name != "start":
            st.caption(GUEST_NOTE)
    with layout.show_user_errors():
        page.run()


app = st.App(
    main,
    lifespan=server.lifespan,
    middleware=[Middleware(Gateway)],
    on_script_error=server.on_error,
)
