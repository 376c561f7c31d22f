"""The editable table of columns, pasted names, and missing markers and spellings."""

from collections.abc import Callable
from typing import Any, get_args

import pandas as pd
import streamlit as st

from core.analysis.inspection.overview import summarise_columns
from core.data.schema import Kind
from core.data.target import find_column
from core.errors import UserError
from core.settings import Settings
from core.study.revising import pasted_names, remark, rename, retype
from pages.widgets import state, work
from pages.widgets.data import reading
from pages.widgets.data.assumptions import DAY_FIRST

EDITS = "columns.edits"
MERGING = {"Merge words, keep short codes apart": None, "Merge all": True, "Keep all apart": False}


def section() -> None:
    with st.expander("Paste column names", expanded=state.table().columns[0].name == "column_1"):
        _paste()
    _editor()
    with st.expander("Missing markers and spellings"):
        _every_column()
        _one_column()


def _revise(revision: Callable[[], Settings]) -> None:
    try:
        revised = revision()
    except UserError as error:
        state.notify(str(error))
    else:
        state.change(dict(revised))


def _editor() -> None:
    study, table, target = state.study(), state.table(), state.prepared().schema.target.name
    summaries = work.compute(
        "Counting gaps",
        "columns",
        study.prepared_key,
        lambda: summarise_columns(table, study.settings.preparation, target),
    )
    frame = pd.DataFrame(summaries)[["used", "name", "kind", "missing", "reason"]]
    frame.loc[frame["name"] == target, "reason"] = "The target"
    key = _editor_key(frame)

    def edited() -> Settings:
        settings, names = study.settings, {}
        for row, cells in _unapplied(key, frame).items():
            name = table.columns[row].name
            if "used" in cells and name == target:
                raise UserError(f"{name} is the target. Choose another before leaving it out.")
            if "used" in cells:
                used = settings.preparation.used | {name: bool(cells["used"])}
                settings = settings.set({"preparation.used": used})
            if cells.get("kind"):
                settings = retype(settings, target, name, cells["kind"])
            if cells.get("name"):
                names[name] = cells["name"]
        return rename(settings, table, target, names) if names else settings

    st.caption("Tick the columns to use. Double-click a name or a kind to change it.")
    st.data_editor(
        frame,
        key=key,
        on_change=_revise,
        args=(edited,),
        hide_index=True,
        height=min(560, 38 + 35 * len(frame)),
        disabled=["missing", "reason"],
        column_config={
            "used": st.column_config.CheckboxColumn("Used", width=72, pinned=True),
            "name": st.column_config.TextColumn("Name", required=True),
            "kind": st.column_config.SelectboxColumn(
                "Kind",
                options=get_args(Kind),
                required=True,
                help="Numbers and dates are cut at a threshold; categories are split into groups.",
            ),
            "missing": st.column_config.NumberColumn("Missing", format="localized"),
            "reason": st.column_config.TextColumn("Note", width="large"),
        },
    )


def _editor_key(frame: pd.DataFrame) -> str:
    """The editor keeps its place, and starts anew only if it shows an edit that does not hold."""
    turn = st.session_state.setdefault(EDITS, 0)
    if any(_unapplied(f"{EDITS}.{turn}", frame).values()):
        turn = st.session_state[EDITS] = turn + 1
    return f"{EDITS}.{turn}"


def _unapplied(key: str, frame: pd.DataFrame) -> dict[int, dict[str, Any]]:
    return {
        row: {name: value for name, value in cells.items() if value != frame[name].get(row)}
        for row, cells in st.session_state.get(key, {}).get("edited_rows", {}).items()
    }


def _every_column() -> None:
    options = state.study().settings.reading
    st.multiselect(
        "Also missing, in every column",
        options.markers,
        accept_new_options=True,
        placeholder="Type one, such as -999",
        help="Blank, ?, NA, N/A, null and the like already count as missing.",
        **state.tied(
            "reading.markers",
            list(options.markers),
            lambda markers: reading.apply(options.replace(markers=markers)),
        ),
    )


def _one_column() -> None:
    table, options = state.table(), state.study().settings.reading
    name = st.selectbox("Or in one column", [column.name for column in table.columns])
    column, own = find_column(table, name), options.column(name)

    def tied(option: str, choices: dict[str, bool | None], value: bool | None) -> dict[str, Any]:
        return state.tied(
            f"column.{option}",
            next(label for label in choices if choices[label] == value),
            lambda label: reading.apply(options.with_column(name, **{option: choices[label]})),
        )

    markers = list(dict.fromkeys(filter(str.strip, (*column.markers, *own.add_markers))))
    st.multiselect(
        "Spellings that mean missing",
        [*markers, *(marker for marker in own.remove_markers if marker not in markers)],
        accept_new_options=True,
        placeholder="Type one, such as -999",
        help="Remove one to read it as a value, such as NA where it means “has none”.",
        **state.tied(
            "column.markers",
            markers,
            lambda chosen: reading.apply(remark(options, name, markers, chosen)),
        ),
    )
    if column.kind == "category":
        st.radio(
            "Labels that differ only in case",
            list(MERGING),
            help="Yes and yes are one word, but AA and Aa may be different codes.",
            **tied("merge_case", MERGING, own.merge_case),
        )
    if column.day_first is not None:
        orders: dict[str, bool | None] = {label: order for order, label in DAY_FIRST.items()}
        st.radio("Dates", list(orders), **tied("day_first", orders, column.day_first))


def _paste() -> None:
    settings, table = state.study().settings, state.table()
    target = state.prepared().schema.target.name

    def renamed() -> Settings:
        names = pasted_names(st.session_state[state.own_key("columns.names")], table)
        return rename(settings, table, target, names)

    with st.form("columns.paste", border=False):
        st.text_area(
            f"{len(table.columns):,} names, from the left",
            key=state.own_key("columns.names"),
            placeholder="Separated by commas, or one on each line",
        )
        st.form_submit_button("Use these names", on_click=_revise, args=(renamed,))
