"""A lesson's few steps, above the page on which it takes place."""

import streamlit as st

from core.present.start_page import LESSONS
from pages.widgets import state


def show(page: str) -> None:
    """Show the steps, if a lesson is under way and takes place on the page of this name."""
    example = state.document().data.example
    lesson = next((one for one in LESSONS if (one.page, one.example) == (page, example)), None)
    if not lesson or state.visit().lesson != example:
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown("\n".join(f"{number}. {step}" for number, step in enumerate(lesson.steps, 1)))
        st.button("End the lesson", type="tertiary", on_click=_end)


def _end() -> None:
    state.visit().lesson = None
