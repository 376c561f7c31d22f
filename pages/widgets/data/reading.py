"""The table as it was read, beside all that was assumed in reading it."""

import streamlit as st

from core.data.options import ReadOptions
from core.wording import count
from pages.widgets import state, text
from pages.widgets.data import assumptions
from pages.widgets.grids import show_rows

OPEN_QUESTIONS = 2
OPEN_NOTES = 3


def apply(options: ReadOptions) -> None:
    state.changing().reread(options)


def notices() -> None:
    """What must not go unseen, whichever tab is open."""
    table, options = state.table(), state.study().settings.reading
    for question in table.questions[:OPEN_QUESTIONS]:
        assumptions.ask(question, options, apply, "question")
    if waiting := table.questions[OPEN_QUESTIONS:]:
        st.caption(f"{count(len(waiting), 'more question')} will follow.")
    notes = [text.literal(note) for note in (*table.notes, *state.prepared().warnings)]
    if notes:
        st.info("  \n".join(notes[:OPEN_NOTES]))
    if rest := notes[OPEN_NOTES:]:
        st.expander(count(len(rest), "more note")).markdown("  \n".join(rest))


def section() -> None:
    table, options = state.table(), state.study().settings.reading
    preview, assumed = st.columns([3, 1], gap="medium")
    with preview:
        show_rows(table, range(len(table.frame)))
        if table.preview:
            lines = st.expander("The file's first lines", key="reading.lines", on_change="rerun")
            if lines.open:
                lines.code("\n".join(table.preview), language=None)
    with assumed:
        assumptions.controls(options, table, apply, "reading")
