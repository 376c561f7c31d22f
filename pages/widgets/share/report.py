"""The report: its title and notes, what it withholds, and a preview of the very file."""

import streamlit as st

from core.export.report.page import default_title
from core.export.report.privacy import SMALLEST_GROUP, what_is_withheld
from pages.widgets import state, text
from pages.widgets.share.files import Files

LARGEST_PREVIEW = 2_000_000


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
        least = _smallest_group(files)
    content = files.content("html")
    with download:
        st.markdown(
            "**One file for people who know no statistics.** It opens in any browser, "
            "offline, and prints to PDF."
        )
        files.button("html", f"Download the report ({len(content) / 1000:,.0f} kB)", "primary")
        text.caption(
            f"It holds no rows. {what_is_withheld(model.tree, evidence.rare_levels, least)}"
        )
    if evidence.comparison is None and state.study().source:
        _without_comparison()
    with st.container(border=True, gap="xsmall"):
        if len(content) > LARGEST_PREVIEW:
            st.caption("This report is too large to preview here. Download it to read it.")
        else:
            st.caption("Preview of the file")
            st.iframe(content.decode(), height=720, alt="The report")


def _smallest_group(files: Files) -> int:
    tree = files.handover.model.tree
    with st.expander("Small groups", expanded=bool(tree.rows.min() < SMALLEST_GROUP)):
        least = st.number_input(
            "Smallest group shown",
            min_value=1,
            **state.bound("sharing.smallest_group"),
            help="Figures about fewer rows than this could point at particular people, so the "
            "report leaves them out.",
        )
        st.caption("For public data or teaching, set 1 to show every figure.")
    return least


def _without_comparison() -> None:
    opened = state.study().saved
    if opened and opened.evidence.comparison:
        st.warning(
            "The report leaves out your comparison, as the tree or its settings have changed "
            "since. Run the Compare page again to include it."
        )
    else:
        st.caption("To include a comparison with other methods, run the Compare page first.")
