"""A table that could not be read or prepared, with the answers that could still get it in."""

import streamlit as st

from core.data.options import AmbiguousFileError, ReadOptions
from core.study.revising import retarget
from pages.widgets import state, text
from pages.widgets.data import assumptions


def settle() -> None:
    refusal = state.workspace().refusal
    if not (refusal and refusal.tried):
        return

    def retry(reading: ReadOptions) -> None:
        state.changing().retry(reading)

    def aim(target: str) -> None:
        state.changing().retry(changes=retarget(target))

    problem, table, reading = refusal.error, refusal.table, refusal.tried.settings.reading
    with st.container(border=True, key=None if refusal.is_new else "problem-reading"):
        if isinstance(problem, AmbiguousFileError):
            text.say(f"{refusal.tried.data.name} needs an answer before it can be loaded.")
            assumptions.ask(problem.question, reading, retry, "arrival")
        else:
            text.alert(refusal.message, "error")
        if table is not None and len(table.columns) > 1:
            st.selectbox(
                "Predict another column",
                [column.name for column in table.columns],
                index=None,
                **state.tied("arrival.target", None, aim),
            )
        with st.expander("Change how it is read"):
            assumptions.controls(reading, table, retry, "arrival")
        st.button("Cancel", on_click=state.workspace().dismiss)
    if refusal.is_new:
        st.stop()  # What follows is about the loaded table, and would pass for this one.
