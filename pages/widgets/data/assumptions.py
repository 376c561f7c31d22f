"""Controls for what the reader assumed about a file, and for the questions that it asks."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from core.data.options import ENCODINGS, SEPARATORS, Question, ReadOptions
from core.data.table import Table
from pages.widgets import state, text

Apply = Callable[[ReadOptions], None]

DAY_FIRST = {True: "Day first (31/12/2024)", False: "Month first (12/31/2024)"}
_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "encoding": ("Encoding", ENCODINGS),
    "separator": ("Separator", {sign: name.capitalize() for sign, name in SEPARATORS.items()}),
    "decimal": ("Decimal mark", {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}),
    "header": ("First row", {True: "Column names", False: "Data"}),
    "day_first": ("Dates", DAY_FIRST),
}


def controls(options: ReadOptions, table: Table | None, apply: Apply, key: str) -> None:
    """Those that suit the file's format, or all those of a text file if it could not be read."""
    assumed = table.assumed if table else options

    def tied(name: str) -> dict[str, Any]:
        return state.tied(
            f"{key}.{name}",
            getattr(assumed, name),
            lambda value: apply(options.replace(**{name: value})),
        )

    if table and len(table.sheets) > 1:
        st.selectbox("Sheet", table.sheets, **tied("sheet"))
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
    if table is None or assumed.skip_rows is not None:
        st.number_input(
            "Lines before the table",
            min_value=0,
            value=None,
            placeholder="Automatic",
            help="Titles and comments to skip.",
            **tied("skip_rows"),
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
