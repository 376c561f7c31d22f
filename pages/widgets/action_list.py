"""The list of rows to act on: where they come from, its caps and holdout, and its download."""

from functools import partial
from typing import Any

import streamlit as st

from core.analysis.action_list import ListOptions
from core.export.spreadsheet import csv_download
from core.present import action_list as words
from core.study import action_list
from pages.widgets import downloads, layout, state, text
from pages.widgets.predict import files

TABLE, FILE = "This table's rows", "A file of current rows"
MOST_UNASKED = 200_000
"""A larger table is ranked only once it is chosen, so that the controls above stay quick."""
BOXES = {
    "top": ("At most so many", "All that qualify", "It counts those that are held back."),
    "budget": ("Budget", "No limit", "The most that acting may cost in all."),
    "holdout": (
        "Holdout, in %",
        "None",
        "A random share of the list is marked to be left alone, as a control group. Comparing "
        "the two afterwards shows what acting achieved.",
    ),
    "seed": ("Seed", "0", "The same seed gives the same list and the same holdout."),
}


def section() -> None:
    view = state.view()
    st.subheader("The list", anchor=False)
    controls, outcome = st.columns([2, 3], gap="medium")
    with controls:
        file = _rows()
        with st.container(horizontal=True):
            for name, (label, placeholder, tooltip) in BOXES.items():
                st.number_input(
                    label,
                    value=None,
                    step=1.0,
                    format="%.12g",
                    placeholder=placeholder,
                    help=tooltip,
                    width=170,
                    **state.bind_view(f"list.{name}", view.get(f"list.{name}")),
                )
    if not file:
        return
    with outcome, layout.show_user_errors():
        if not (found := files.attempt(file, partial(action_list.listed, options=_options(view)))):
            return
        is_good = len(found.rows) and found.total.value > 0
        text.alert(words.list_in_words(found), "success" if is_good else "warning")
        text.say(words.source_in_words(found))
        if found.candidates.notes:
            text.alert(" ".join(found.candidates.notes), "warning")
        downloads.button(
            "Download the list",
            # The options are read on the click, which may come with what was just typed.
            lambda now: csv_download(
                file.given_to(partial(action_list.frame, options=_options(view)), now)
            ),
            "list.csv",
            "text/csv",
            type="primary",
            disabled=not len(found.rows),
        )
        if assumed := words.assumptions(found):
            st.caption("\n".join(["**Assumptions**", *(f"- {text.literal(a)}" for a in assumed)]))


def _rows() -> files.File | None:
    """The table, or the file of new rows that the Predict page has too."""
    view = state.view()
    origin: str | None = FILE
    if state.has_table():
        usual = TABLE if len(state.table().frame) <= MOST_UNASKED else None
        tie = state.bind_view("list.origin", origin := view.get("list.origin", usual))
        st.radio("Make it from", (TABLE, FILE), None, horizontal=True, **tie)
    if origin == FILE:
        files.upload("Rows with the tree's columns")
        return view.get(files.KEPT)
    return files.File(state.study().source) if origin else None


def _options(view: dict[str, Any]) -> ListOptions:
    top, budget, holdout, seed = (view.get(f"list.{name}") for name in BOXES)
    return ListOptions(top, budget, (holdout or 0) / 100, seed or 0)
