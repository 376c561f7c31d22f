"""The tree as SQL and as Python, each checked against the tree on the user's rows."""

from typing import Literal

import streamlit as st

from core.export.check import check_exports
from core.export.sql import DIALECTS
from core.wording import listing
from pages.widgets import state, text, work
from pages.widgets.share.files import Files


def sql(files: Files) -> None:
    st.markdown(
        "**Score a table where it lives:** one `SELECT` that adds `prediction` to a table "
        "named `data`."
    )
    verdict = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dialect = st.selectbox(
            "Database",
            DIALECTS,
            format_func=DIALECTS.__getitem__,
            **state.bound("sharing.dialect"),
            width=200,
        )
        files.button("sql", "Download the SQL", "primary")
    _columns_needed(files)
    files.preview("sql", "sql")
    with verdict:
        _self_check("sql")
        if dialect != "sqlite" and state.study().source:
            st.caption(f"The check ran the SQLite version. It did not run in {DIALECTS[dialect]}.")


def python(files: Files) -> None:
    st.markdown(
        "**A function with no dependencies:** `predict(row)` takes a dict, in which "
        "`None` is missing."
    )
    verdict = st.container()
    files.button("python", "Download the Python", "primary")
    _columns_needed(files)
    files.preview("python", "python")
    with verdict:
        _self_check("python")


def _columns_needed(files: Files) -> None:
    names = [
        f"{column.name} ({column.header} in your file)" if column.header else column.name
        for column in files.handover.model.narrowed.schema.columns
    ]
    if names:
        text.caption(f"It looks for these names: {listing(names, 12)}.")


def _self_check(which: Literal["sql", "python"]) -> None:
    study = state.study()
    model, source = study.model(), study.source
    if source is None:
        st.info("Not checked: this project has no rows. Add its table on the Data page.")
        return
    rows = len(state.table().frame)
    checks = work.compute(
        "Running the exports on your rows",
        "share.check",
        study.model_key,
        lambda: check_exports(model, source, study.settings.reading, rows),
    )
    check = getattr(checks, which)
    sentence = f"{check.name}, run on your rows beside the tree: {check.sentence}"
    text.alert(sentence, "success" if check.passed else "error")
