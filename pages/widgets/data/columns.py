"""The editable table of columns, computed columns, pasted names, and how cells are read."""

from functools import partial
from typing import Any, get_args

import pandas as pd
import streamlit as st

from core.data.read_options import DATE_ORDERS
from core.data.schema import Column, Kind
from core.present.inspection.findings import Finding
from core.present.inspection.sentences import EFFECTS, ROLES
from core.present.names import short_names
from core.study import inspection, update_settings
from core.wording import count
from pages.widgets import state, text
from pages.widgets.data import reading
from pages.widgets.inspect import findings

EDITS = "columns.edits"
MERGING = {"Merge words, keep short codes apart": None, "Merge all": True, "Keep all apart": False}
MOST_ORDERED = 100
SUGGESTIONS = 3
_EDITS: dict[str, Any] = {
    "kind": update_settings.set_kind,
    "role": update_settings.set_role,
    "effect": lambda study, name, effect: update_settings.set_monotone_effect(
        study, name, EFFECTS[effect]
    ),
    "name": lambda study, name, new: update_settings.rename(study, {name: new}),
}


def section() -> None:
    questions = inspection.findings(state.study()).about_roles
    asking, roles = st.columns([2, 3]) if questions else (st.container(), st.container())
    with asking:
        _suggestions(questions)
    with roles:
        is_nameless = state.table().columns[0].name == "column_1"
        with st.expander("Paste column names", expanded=is_nameless):
            _paste()
        _editor()
    for label, part in (
        ("Computed columns", _computed),
        ("Order, missing markers and spellings", _cells),
    ):
        opened = st.expander(label, key=f"columns.{part.__name__}", on_change="rerun")
        if opened.open:
            with opened:
                part()


def _suggestions(questions: list[Finding]) -> None:
    with st.container(gap="xsmall"):
        findings.cards(questions[:SUGGESTIONS])
        if more := len(questions[SUGGESTIONS:]):
            st.caption(f"Inspect has {count(more, 'more question')}.")


def expression_help() -> str:
    from core.data.expressions import FUNCTIONS

    return (
        "SQL, with a label in 'single quotes' and a name with spaces in \"double quotes\". It may "
        "use `+ - * / %`, comparisons, AND, OR, NOT, IN, BETWEEN, IS NULL, CASE, and "
        f"{', '.join(FUNCTIONS)}."
    )


def _editor() -> None:
    frame = inspection.columns(state.study())
    names = frame["name"].tolist()
    short = pd.Series(short_names(names), frame.index)
    whole = (frame["name"] + "  ").where(short != frame["name"], "")
    frame = frame.assign(name=short, note=whole + frame["note"])
    key = _editor_key(frame)

    def request(edit: Any, name: str, value: str, label: str) -> None:
        state.change(lambda study: edit(study, name, value), label)

    def edited() -> None:
        for row, cells in _unapplied(key, frame).items():
            name = names[row]
            for field, edit in _EDITS.items():
                if value := cells.get(field):
                    request(edit, name, value, f"Change the {field} of {name}")

    def choice(label: str, options: Any, help: str) -> Any:
        return st.column_config.SelectboxColumn(
            label, options=list(options), required=True, help=help, width=110
        )

    name_width = min(max(160, 7 * max(map(len, short))), 380)
    st.caption("Double-click a role, a name, a kind or an effect to change it.")
    st.data_editor(
        frame,
        key=key,
        on_change=edited,
        hide_index=True,
        height=min(560, 38 + 35 * len(frame)),
        column_order=["name", "role", "kind", "effect", "missing", "note"],
        disabled=["missing", "note"],
        column_config={
            "name": st.column_config.TextColumn("Name", required=True, width=name_width),
            "role": choice("Role", ROLES, "  \n".join(f"**{r}**: {m}" for r, m in ROLES.items())),
            "kind": choice(
                "Kind",
                get_args(Kind),
                "Numbers, dates, times of day and durations are cut at a threshold, and categories "
                "are split into groups. A spreadsheet's day numbers, such as 45510, can be dates.",
            ),
            "effect": choice(
                "Effect",
                EFFECTS,
                "Whether a larger value may only raise, or only lower, the predicted number or the "
                "chance of the positive class.",
            ),
            "missing": st.column_config.NumberColumn("Missing", format="localized", width=80),
            "note": st.column_config.TextColumn("Note", width="large"),
        },
    )


def _editor_key(frame: pd.DataFrame) -> str:
    """The editor keeps its place, and starts anew only if it shows an edit that does not hold."""
    turn = st.session_state.setdefault(EDITS, 0)
    if any(_unapplied(state.table_key(f"{EDITS}.{turn}"), frame).values()):
        turn = st.session_state[EDITS] = turn + 1
    return state.table_key(f"{EDITS}.{turn}")


def _unapplied(key: str, frame: pd.DataFrame) -> dict[int, dict[str, Any]]:
    return {
        row: {name: value for name, value in cells.items() if value != frame[name].get(row)}
        for row, cells in st.session_state.get(key, {}).get("edited_rows", {}).items()
    }


def _paste() -> None:
    key = state.table_key("columns.names")

    def use() -> None:
        state.change(
            partial(update_settings.paste_names, text=st.session_state[key]), "Paste names"
        )

    with st.form("columns.paste", border=False):
        st.text_area(
            f"{len(state.study().as_read().columns):,} names, from the left",
            key=key,
            placeholder="Separated by commas, or one on each line",
        )
        st.form_submit_button("Use these names", on_click=use)


def _computed() -> None:
    derived = state.study().settings.preparation.derived
    for name, expression in derived.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{text.literal(name)}** = {text.literal(expression)}")
            removal = (partial(update_settings.remove_computed_column, name=name), f"Remove {name}")
            st.button("Remove", key=f"computed.{name}", on_click=state.change, args=removal)
    # New keys empty the boxes, so what was refused stays in them to be mended.
    keys = [state.table_key(f"computed.{box}.{hash(tuple(derived.items()))}") for box in "ne"]

    def add() -> None:
        name, expression = (st.session_state[key] for key in keys)
        state.change(
            partial(update_settings.set_computed_column, name=name, expression=expression),
            f"Compute {name}",
        )

    with st.form("columns.computed", border=False):
        left, right = st.columns([1, 3])
        left.text_input("Name", key=keys[0], placeholder="debt_ratio", max_chars=100)
        right.text_input(
            "Expression", key=keys[1], placeholder="debt / income", help=expression_help()
        )
        st.form_submit_button("Add the column", on_click=add)
    st.caption("It is part of the model: scoring and exports compute it from the file's columns.")


def _cells() -> None:
    table, options = state.study().as_read(), state.study().settings.reading

    def set_markers(option: str, chosen: list[str]) -> None:
        reading.apply(options.replace(**{option: chosen}))

    one, every = st.columns(2, gap="medium")
    with one:
        names = [column.name for column in table.columns]
        name = st.selectbox(
            "In one column",
            names,
            format_func=state.column_label(),
            key=state.table_key("columns.one"),
        )
        _one_column(table.find_column(name))
    for option, label, example, help in (
        ("markers", "Also missing", "-999", "Blank, ?, NA, N/A and null already count as missing."),
        ("keep_markers", "Never missing", "NA", "For a real value, such as NA for Namibia."),
    ):
        every.multiselect(
            f"{label}, in every column",
            getattr(options, option),
            accept_new_options=True,
            placeholder=f"Type one, such as {example}",
            help=help,
            **state.bind_value(
                f"reading.{option}",
                list(getattr(options, option)),
                partial(set_markers, option),
            ),
        )


def _one_column(column: Column) -> None:
    options, name = state.study().settings.reading, column.name
    own = options.column(name)

    def tied(option: str, choices: dict[str, bool | None], value: bool | None) -> dict[str, Any]:
        return state.bind_value(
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
        **state.bind_value(
            "column.markers",
            markers,
            lambda chosen: reading.apply(
                update_settings.with_markers(options, name, markers, chosen)
            ),
        ),
    )
    if column.kind == "category":
        if len(column.levels) <= MOST_ORDERED:
            _order(column)
        st.radio(
            "Labels that differ only in case",
            list(MERGING),
            help="Yes and yes are one word, but AA and Aa may be different codes.",
            **tied("merge_case", MERGING, own.merge_case),
        )
    if column.day_first is not None:
        orders: dict[str, bool | None] = {v: order for order, v in DATE_ORDERS.items()}
        st.radio("Dates", list(orders), **tied("day_first", orders, column.day_first))


def _order(column: Column) -> None:
    current = column.levels if column.ordered else ()
    key = state.table_key(f"column.order.{hash((column.name, current))}")

    def use() -> None:
        order = st.session_state[key]
        revision = partial(update_settings.set_kind, name=column.name, kind="category", order=order)
        state.change(revision, f"Order {column.name}")

    with st.form("columns.order", border=False):
        st.multiselect(
            "Order, from low to high",
            column.levels,
            current,
            key=key,
            placeholder="No order. Pick the lowest label first",
            help="Splits keep the order of a scale. Pick every label, or none for no order.",
        )
        st.form_submit_button("Use this order", on_click=use)
