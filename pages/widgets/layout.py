"""The frame around every page, and tabs that draw only the open one."""

from collections.abc import Callable, Mapping
from pathlib import Path

import streamlit as st

LOGO = (Path(__file__).parent / "logo.svg").read_text(encoding="utf-8")
# Streamlit's wide margins would cost the tree a fifth of a laptop's screen. The top one must
# still clear its toolbar. A grid's own download is hidden: it holds only the rows on show, and
# leaves cells such as =1+1 for a spreadsheet to run.
STYLE = """<style>
[data-testid=stMainBlockContainer] {
  padding: 3.75rem clamp(1rem, 3vw, 3rem) 4rem; max-width: 1500px
}
[data-testid=stMainBlockContainer] h1 { padding-top: 0 }
[data-testid=stElementToolbarButton]:has([aria-label="Download as CSV"]) { display: none }
</style>"""


def frame() -> None:
    st.set_page_config("Treelens", ":material/account_tree:", "wide", initial_sidebar_state=220)
    st.logo(LOGO, size="large")
    st.html(STYLE)


def tabs(sections: Mapping[str, Callable[..., None]], *arguments: object, key: str) -> None:
    """Call the open tab's section with the arguments."""
    opened = st.tabs(list(sections), key=key, on_change="rerun")
    for section, tab in zip(sections.values(), opened, strict=True):
        if tab.open:
            with tab:
                section(*arguments)
