"""The table as it was read, beside all that was assumed or asked in reading it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from core.data.read_options import ENCODINGS, SEPARATORS, Question, ReadOptions
from core.data.table import Table
from core.wording import count
from pages.widgets import state, text
from pages.widgets.grids import show_rows

Apply = Callable[[ReadOptions], None]

DAY_FIRST = {True: "Day first (31/12/2024)", False: "Month first (12/31/2024)"}
_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "encoding": ("Encoding", ENCODINGS),
    "separator": ("Separator", {sign: name.capitalize() for sign, name in SEPARATORS.items()}),
    "decimal": ("Decimal mark", {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}),
    "header": ("First row", {True: "Column names", False: "Data"}),
    "day_first": ("Dates", DAY_FIRST),
    "keep_totals": ("Totals and remarks", {False: "Skipped", True: "Kept as rows"}),
    "fill_merged": ("Merged cells", {True: "Fill every row they cover", False: "First row only"}),
}
_COUNTS = {
    "skip_rows": ("Lines before the table", 0, 10**9, "Titles and comments to skip."),
    "header_rows": ("Rows in the header", 1, 20, "With any group titles, units or questions."),
}
OPEN_QUESTIONS = 2
OPEN_NOTES = 3


def apply(options: ReadOptions) -> None:
    state.changing().reread(options)


def notices() -> None:
    """What must not go unseen, whichever tab is open."""
    table, options = state.table(), state.study().settings.reading
    for question in table.questions[:OPEN_QUESTIONS]:
        ask(question, options, apply, "question")
    if waiting := table.questions[OPEN_QUESTIONS:]:
        st.caption(f"{count(len(waiting), 'more question')} will follow.")
    notes = [text.literal(note) for note in (*table.notes, *state.prepared().warnings)]
    if notes:
        st.info("  \n".join(notes[:OPEN_NOTES]))
    if rest := notes[OPEN_NOTES:]:
        st.expander(count(len(rest), "more note")).markdown("  \n".join(rest))


def section() -> None:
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
    """Those that suit the file's format, or all if it could not be read."""
    assumed = table.assumed if table else options

    def tied(name: str) -> dict[str, Any]:
        return state.tied(
            f"{key}.{name}",
            getattr(assumed, name),
            lambda value: apply(options.replace(**{name: value})),
        )

    if table and len(table.sheets) > 1:
        st.selectbox(
            "Table" if table.format == "sqlite" else "Sheet", table.sheets, **tied("sheet")
        )
    for name, (label, choices) in _CHOICES.items():
        value = getattr(assumed, name)
        if table is None or value is not None:
            labels = choices if value is None or value in choices else {value: value} | choices
            st.selectbox(
                label,
                list(labels),
                index=0 if table else None,
                format_func=labels.__getitem__,
                placeholder="Automatic",
                accept_new_options=name in ("encoding", "separator"),
                **tied(name),
            )
    for name, (label, least, most, help) in _COUNTS.items():
        if table is None or getattr(assumed, name) is not None:
            st.number_input(
                label, least, most, None, placeholder="Automatic", help=help, **tied(name)
            )


def ask(question: Question, options: ReadOptions, apply: Apply, key: str) -> None:
    def answer(label: str) -> None:
        apply(question.answer(options, label))

    key = f"{key}.{question.option}.{question.column}"
    text.alert(question.text, "warning")
    if len(question.choices) > 3:
        choices = list(question.choices)
        st.selectbox(
            "Your answer", choices, index=None, **state.tied(f"{key}.answer", None, answer)
        )
        return
    with st.container(horizontal=True):
        for label in question.choices:
            st.button(text.literal(label), key=f"{key}.{label}", on_click=answer, args=(label,))
