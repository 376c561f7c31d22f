"""A lesson's few steps, above the page on which it takes place."""

import streamlit as st

from core.present.visiting import Lesson
from pages.widgets import state

KEY = "lesson"


def begin(lesson: Lesson) -> None:
    st.session_state[KEY] = lesson


def show(page: str) -> None:
    lesson: Lesson | None = st.session_state.get(KEY)
    if not lesson or (lesson.page, lesson.example) != (page, state.study().data.example):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        steps = " ".join(f"**{number}.** {step}" for number, step in enumerate(lesson.steps, 1))
        st.markdown(steps)
        st.button(
            "End the lesson", type="tertiary", on_click=st.session_state.pop, args=(KEY, None)
        )
