"""The report: its title and notes, what it withholds, and a preview of the very file."""

import time
from collections.abc import Callable

import streamlit as st

from core.export.formats import Handover
from core.export.report.page import default_title
from core.export.report.privacy import SMALLEST_GROUP, what_is_withheld
from pages.widgets import state, text
from pages.widgets.share.files import Files

LARGEST_PREVIEW = 2_000_000
RERUN_SECONDS = 0.6


def report(files: Files) -> None:
    model, evidence = files.handover.model, files.handover.evidence
    left, right = st.columns(2, gap="medium")
    with right:
        st.text_input("Title", placeholder=default_title(model), **state.bound("title"))
        st.text_area(
            "Notes",
            placeholder="What should the reader know first?",
            height=68,
            **state.bound("notes"),
        )
    with left:
        download = st.container()
        with st.expander("Small groups"):
            least = st.number_input(
                "Smallest group shown",
                min_value=1,
                value=SMALLEST_GROUP,
                key="share.least",
                persist_state="page",
                help="Figures about fewer rows than this could point at particular people, so the "
                "report leaves them out. With 1, nothing is withheld.",
            )
    files = files.choosing(least=least)
    latest = _latest(files.handover)
    content = files.content("html")
    with download:
        st.markdown(
            "**One file for people who know no statistics.** It opens in any browser, "
            "offline, and prints to PDF."
        )
        files.button(
            "html", f"Download the report ({len(content) / 1000:,.0f} kB)", "primary", latest
        )
        text.caption(
            f"It holds no rows. {what_is_withheld(model.tree, evidence.rare_levels, least)}"
        )
        if evidence.comparison is None and state.workspace().source:
            st.caption("Run the Compare page first to include its verdict.")
    with st.container(border=True, gap="xsmall"):
        if len(content) > LARGEST_PREVIEW:
            st.caption("This report is too large to preview here. Download it to read it.")
        else:
            st.caption("Preview of the file")
            st.iframe(content.decode(), height=720, alt="The report")


def _latest(handover: Handover) -> Callable[[], Handover]:
    """A click on Download also sends what was just typed, so wait for that rerun's choices."""
    newest = st.session_state.setdefault("share.newest", {})
    newest["handover"] = handover

    def after_rerun() -> Handover:
        time.sleep(RERUN_SECONDS)
        return newest["handover"]

    return after_rerun
