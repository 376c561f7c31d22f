"""The frame around every page, and ways to redraw only a part of one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from itertools import count
from pathlib import Path

import streamlit as st

from core.errors import UserError
from pages.widgets import text

LOGO = (Path(__file__).parent / "logo.svg").read_text(encoding="utf-8")
# In the order of the rules:
# - Streamlit's wide margins would cost the tree a fifth of a laptop's screen. The top margin must
#   still clear the toolbar. Beside an open sidebar that holds only a menu, which fits the margin.
# - Streamlit stacks columns only on a phone, which leaves them too narrow on a tablet.
# - A grid's own download is hidden: it holds only the rows on show, and leaves cells such as =1+1
#   for a spreadsheet to run.
# - An error stays in sight, as the control that caused it may be far down the page.
# - A finished progress bar or download takes no room.
# - The dark theme's blue, which suits text, is too light to lie under a button's white label.
# A tab that is still empty keeps the page long, or it would scroll under a double-click.
STYLE = """<style>
[data-testid=stMainBlockContainer] {
  padding: 3.75rem clamp(1rem, 3vw, 3rem) 4rem; max-width: 1500px
}
[data-testid=stMainBlockContainer] h1 { padding: 0 0 .25rem }
@media (width >= 1000px) {
  .stApp:has([data-testid=stSidebar][data-collapsed=false]) {
    [data-testid=stMainBlockContainer] { padding-top: .75rem }
    [data-testid=stHeader] { background: none; visibility: hidden }
    [data-testid=stToolbar] { visibility: hidden }
    [data-testid=stMainMenu] { visibility: visible; position: fixed; top: 1.1rem; right: .1rem }
    [data-testid=stStatusWidget] { visibility: visible; position: fixed; bottom: 8px; right: 8px }
  }
}
@media (width < 1000px) {
  [data-testid=stColumn] { min-width: min(100%, 16rem) }
  div:has(> .st-key-beside-title) { order: 1; min-width: 100% }
}
[data-testid=stElementToolbarButton]:has([aria-label="Download as CSV"]) { display: none }
[data-testid=stMainBlockContainer] > div > div:has([class*=st-key-problem]) {
  position: sticky; top: 3.75rem; z-index: 99; background: Canvas; border-radius: .5rem;
  max-height: 70vh; overflow: auto
}
div:has(> [class*=st-key-unseen]) { position: absolute; width: 0; height: 0; overflow: hidden }
div:has(> .st-key-notices, > .st-key-doubt):not(
  :has(.stElementContainer:not([class*=st-key-unseen] *) > :not(.stEmpty))
) { position: absolute }
[data-testid=stAlertContainer] { padding: .5rem .75rem }
[data-testid=stFileUploaderDropzone] {
  padding: 0; min-height: 0; height: auto; gap: .6rem;
  flex-flow: row !important; align-items: center !important
}
[data-testid^=stBaseButton-primary]:enabled { background: #0072B2; border-color: #0072B2 }
[role=tabpanel] { padding-top: .5rem }
[role=tabpanel]:not(:has(.stElementContainer)) { min-height: 100vh }
[data-testid=stCaptionContainer] { opacity: .8 }
</style>"""

NEEDS_REDRAW = "layout.stale"


def frame() -> None:
    """Set the page's title, logo and style sheet."""
    st.set_page_config("Treelens", LOGO, "wide", initial_sidebar_state=220)
    st.logo(LOGO, size="large")
    st.html(STYLE)


def guard_double_click(key: str, state: str) -> None:
    """Have the widgets whose keys start with `key` ignore clicks just after `state` changes.

    A click can put another button under the pointer before the second half of a double-click.
    The browser may keep the old button's element, and only another name starts an animation again.
    """
    keyframes = f"@keyframes {state} {{ from, to {{ pointer-events: none }} }}"
    st.html(f"<style>{keyframes} [class*=st-key-{key}] {{ animation: {state} .6s }}</style>")


@contextmanager
def show_user_errors() -> Iterator[None]:
    """Show a user's error in place of the rest of the block."""
    try:
        yield
    except UserError as error:
        text.alert(str(error), "warning")


def redraw_all() -> None:
    """Say that something has changed which shows outside the section that changed it."""
    st.session_state[NEEDS_REDRAW] = True


def clear_redraw() -> None:
    """Say that the whole page is being drawn, which meets any `redraw_all`."""
    st.session_state.pop(NEEDS_REDRAW, None)


def fragment(section: Callable[..., None]) -> Callable[..., None]:
    """A section whose controls redraw it alone, unless one of them calls `redraw_all`."""

    @wraps(section)
    def wrapper(*arguments: object, **keywords: object) -> None:
        calls = count()  # Each call but the first is a redrawing of the section alone.

        @st.fragment
        @wraps(section)
        def draw() -> None:
            if next(calls) > 0 and st.session_state.get(NEEDS_REDRAW):
                st.rerun()
            with show_user_errors():
                section(*arguments, **keywords)

        draw()

    return wrapper


def tabs(sections: Mapping[str, Callable[..., None]], *arguments: object, key: str) -> None:
    """Call the open tab's section with the arguments."""
    containers = st.tabs(list(sections), key=key, on_change="rerun")
    for section, tab in zip(sections.values(), containers, strict=True):
        if tab.open:
            with tab:
                section(*arguments)


fragment_tabs = fragment(tabs)
"""For tabs that seldom change a setting. Where one does, the page takes two runs to redraw."""
