"""The table as it was read, beside all that was assumed or asked in reading it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from core.data.notes import Impact, by_impact
from core.data.read_options import Question, ReadOptions
from core.data.table import Table
from core.settings.catalog import SETTINGS
from core.wording import count
from pages.widgets import state, text
from pages.widgets.grids import show_rows
from pages.widgets.setting import Widget, control

Apply = Callable[[ReadOptions], None]

_CHOICES = ("encoding", "separator", "decimal", "header", "day_first", "keep_totals", "fill_merged")
_COUNTS = ("skip_rows", "header_rows")
_QUESTIONS_SHOWN = 2
_NOTES_SHOWN = 3


def apply(options: ReadOptions) -> None:
    state.workspace_for_request().reread(options)


def notices() -> None:
    """Show the reader's questions and notes, above the tabs."""
    table, options = state.table(), state.study().settings.reading
    for question in table.questions[:_QUESTIONS_SHOWN]:
        ask(question, options, apply, "question")
    if waiting := table.questions[_QUESTIONS_SHOWN:]:
        st.caption(f"{count(len(waiting), 'more question')} will follow.")
    notes = by_impact([*table.notes, *state.prepared().warnings])
    shown = max(_NOTES_SHOWN, sum(note.impact == Impact.DOUBTFUL for note in notes))
    if notes:
        st.info("  \n".join(map(text.literal, notes[:shown])))
    with st.container(horizontal=True):
        for label, note in {note.remedy_label: note for note in notes if note.markers}.items():
            st.button(text.literal(label), on_click=apply, args=(note.remedy(options),))
    if rest := notes[shown:]:
        st.expander(count(len(rest), "more note")).markdown("  \n".join(map(text.literal, rest)))


def section() -> None:
    """Show the table beside the options that it was read with."""
    table, options = state.table(), state.study().settings.reading
    preview, assumed = st.columns([5, 2], gap="medium")
    with preview:
        show_rows(table, range(len(table.frame)))
        if table.preview:
            lines = st.expander("The file's first lines", key="reading.lines", on_change="rerun")
            if lines.open:
                lines.code("\n".join(table.preview), language=None)
    with assumed:
        controls(options, table, apply, "reading")


def controls(options: ReadOptions, table: Table | None, apply: Apply, key: str) -> None:
    """Show the reading options that suit the file's format, or all if `table` is None."""
    assumed = table.assumed if table else options

    def show(name: str, widget: Widget | None = None, **arguments: Any) -> None:
        control(
            SETTINGS[f"reading.{name}"],
            getattr(assumed, name),
            lambda value: apply(options.replace(**{name: value})),
            widget,
            key=f"{key}.{name}",
            **arguments,
        )

    if table and len(table.sheets) > 1:
        label = "Table" if table.format == "sqlite" else "Sheet"
        show("sheet", st.selectbox, label=label, options=table.sheets, index=0)
    for name in _CHOICES:
        if table is None or getattr(assumed, name) is not None:
            show(name, placeholder="Automatic", index=0 if table else None)
    for name in _COUNTS:
        if table is None or getattr(assumed, name) is not None:
            show(name, placeholder="Automatic")


def ask(question: Question, options: ReadOptions, apply: Apply, key: str) -> None:
    """Show a question, and call `apply` with the options that the answer gives."""

    def answer(label: str) -> None:
        apply(question.answer(options, label))

    key = f"{key}.{question.option}.{question.column}"
    text.alert(question.text, "warning")
    if len(question.choices) > 3:
        choices = list(question.choices)
        st.selectbox(
            "Your answer", choices, index=None, **state.bind_value(f"{key}.answer", None, answer)
        )
        return
    with st.container(horizontal=True):
        for label in question.choices:
            st.button(text.literal(label), key=f"{key}.{label}", on_click=answer, args=(label,))
