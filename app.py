"""The dashboard's entry point: navigation and the sidebar."""

from pathlib import Path

import streamlit as st

from pages.widgets import layout, server

PAGES = {
    "data": ":material/table:",
    "inspect": ":material/search:",
    "explore": ":material/account_tree:",
    "train": ":material/content_cut:",
    "compare": ":material/compare_arrows:",
    "predict": ":material/online_prediction:",
    "share": ":material/ios_share:",
}


def main() -> None:
    layout.frame()
    folder = Path(__file__).parent / "pages"
    page = st.navigation(
        [
            st.Page(folder / f"{name}.py", title=name.title(), icon=icon, default=name == "data")
            for name, icon in PAGES.items()
        ]
    )
    # Imported here so that the server answers while the libraries are still loading.
    from pages.widgets import saving, state
    from pages.widgets.explore import steering

    with st.container():
        state.begin()
        steering.void_notice()
    with st.sidebar:
        saving.sidebar()
    with layout.explaining():
        page.run()


app = st.App(main, lifespan=server.lifespan, on_script_error=server.on_error)
