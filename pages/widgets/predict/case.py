"""One case: its form, its prediction, the reasons, and what would change it."""

import math
import random
from collections.abc import Callable
from html import escape
from typing import Any

import streamlit as st

from core.analysis.counterfactual import leaf_of
from core.analysis.typical_values import Typical
from core.data.schema import UNSEEN, Column
from core.errors import UserError
from core.present import predict as words
from core.present import reasons
from core.reading.scoring import missing_if_marked, parse_value
from core.study import predict
from core.study.predict import CaseDraft
from core.study.study import Study
from core.tree.model import TreeModel
from core.types import Floats
from core.wording import count
from pages.widgets import grids, state, text
from pages.widgets.tree_view import tree_view

UNKNOWN = "missing"
FIELD_WIDTH = 220
DISTANCE = (
    "Found by searching every leaf. The change to the fewest columns wins. Among those, the "
    "shortest wins: numbers, dates and times move in standard deviations of the training rows, and "
    "any other move counts as one. It shows how the tree behaves, not what causes what."
)


def show() -> None:
    document = state.document()
    model, case = document.model().narrowed, _draft().case(document)
    leaf = leaf_of(model, case)
    with st.container(border=True):
        for one in model.each_target:
            st.subheader(text.literal(words.prediction_in_words(one, leaf)), anchor=False)
        text.say(f"{model.title(leaf)}. {words.support(model, leaf)} {words.scope(model)}")
        if model.objective.predicts_classes:
            st.html(words.shares_bar(model, leaf))

    fields, explanation = st.columns(2, gap="medium")
    with fields:
        _form(model, case)
    with explanation:
        _why(model, case)
        _smallest_change(model, case)

    st.markdown("#### Its path through the tree")
    tree_view(document.model(), key="predict.tree", height=440, lit=leaf)
    _rows_behind(model, leaf)


def _draft() -> CaseDraft:
    if "predict.draft" not in state.view():
        state.view()["predict.draft"] = (
            CaseDraft.first(state.study()) if state.has_table() else CaseDraft()
        )
    return state.view()["predict.draft"]


def _restart(row: int | None, blank: bool = False) -> None:
    state.view()["predict.draft"] = CaseDraft(row, blank)


def _alter(values: dict[str, float]) -> None:
    _draft().alter(state.document(), values)


def _form(model: TreeModel, case: Floats) -> None:
    document, columns = state.document(), model.schema.columns
    st.markdown("#### The case")
    _starting_point()
    shown = predict.fields(document, case)
    with st.container(horizontal=True):
        for at in shown:
            _field(columns[at], float(case[at]), document.typical()[columns[at].name])
    if shown:
        scope = "These are the only columns that the tree asks about."
        if len(shown) < len(columns):
            scope = (
                f"The tree asks about {len(columns):,} columns. These are the ones on this case's "
                "path; others appear when it comes to them."
            )
        st.caption(f"{scope} Clear a field for a missing value.")


def _starting_point() -> None:
    draft = _draft()
    rows = len(state.table().frame) if state.has_table() else 0
    row = draft.row if draft.row is not None and draft.row < rows else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if rows:
            tie = state.bind_value(
                state.table_key("predict.row"),
                None if row is None else row + 1,
                lambda number: _restart(number and number - 1),
            )
            st.number_input("Start from row", 1, rows, None, placeholder="none", width=180, **tie)
            st.button("Random", on_click=lambda: _restart(random.randrange(rows)))
        else:
            st.button("Typical values", on_click=_restart, args=(None,))
        st.button("Clear", on_click=_restart, args=(None, True), help="Make every value missing.")
    if row is not None:
        changed = " You have changed it since." if draft.changes else ""
        text.caption(words.about_row(state.table(), state.prepared(), row) + changed)
    elif not draft.blank:
        st.caption("Started from the training rows' medians and commonest categories.")


def _field(column: Column, value: float, typical: Typical) -> None:
    label, known = text.literal(state.column_label()(column.name)), not math.isnan(value)

    def tie(shown: object, encode: Callable[[Any], float]) -> dict[str, Any]:
        def enter(entry: Any) -> None:
            try:
                entered = math.nan if entry is None else encode(entry)
                _alter({column.name: missing_if_marked(column, entered)})
            except UserError as error:
                state.report_error(str(error))

        key = state.table_key(f"predict.field:{column.kind}:{column.name}")
        return {"width": FIELD_WIDTH, "placeholder": UNKNOWN} | state.bind_value(key, shown, enter)

    if not column.continuous:
        st.selectbox(
            label,
            [*range(len(column.levels)), int(UNSEEN)],
            None,
            lambda code: "(a new category)" if code == UNSEEN else column.levels[code],
            **tie(int(value) if known else None, float),
        )
    elif column.kind == "number" and not column.unit and not math.isinf(value):
        step = max(typical.step, 10.0 ** math.floor(math.log10(typical.spread) - 1))
        tied = tie(value if known else None, float)
        st.number_input(label, value=None, step=step, format="%g", **tied)
    else:
        st.text_input(
            label,
            help=text.literal(f"Write it as in {column.spell(typical.value)}."),
            **tie(column.spell(value) if known else "", lambda typed: parse_value(column, typed)),
        )


def _why(model: TreeModel, case: Floats) -> None:
    st.markdown("#### Why", help=reasons.METHOD)
    summary, found = reasons.explanation(model, leaf_of(model, case))
    brief = state.column_label()

    def items(raises: bool) -> str:
        return "".join(
            f"<li><b>{escape(brief(one.condition))}</b>: {escape(one.change)}. "
            f"{escape(reasons.value_note(model.schema.columns[one.column], case[one.column]))}</li>"
            for one in found
            if one.raises == raises
        )

    # As HTML, which is drawn much sooner than a long list in Markdown.
    style = 'style="padding-left:1.5em;overflow-wrap:anywhere"'
    lists = f"<p>{escape(summary)}</p><ol {style}>{items(True)}</ol><ul {style}>{items(False)}</ul>"
    st.html(lists if found else "The tree is a single leaf, so it asks nothing.")


def _smallest_change(model: TreeModel, case: Floats) -> None:
    st.markdown("#### The smallest change that would alter the prediction", help=DISTANCE)
    names, chosen = model.schema.names, state.document().settings.sharing.unchangeable
    fixed = [name for name in chosen if name in names]
    changes = predict.changes(state.document(), case)
    if not changes and fixed:
        st.markdown("None would, without changing a column that cannot change.")
    elif not changes:
        st.markdown("None would: this tree gives every case the same answer.")
    for number, change in enumerate(changes):
        values = {names[move.column]: move.value for move in change.moves}
        with st.container(horizontal=True, vertical_alignment="center"):
            text.say(state.column_label()(words.change_in_words(model, case, change)))
            st.button("Try it", key=f"predict.try{number}", on_click=_alter, args=(values,))
    if names:
        others = [name for name in chosen if name not in names]
        st.multiselect(
            "Columns that cannot change",
            names,
            format_func=state.column_label(),
            placeholder="None",
            help="Such as age. The search leaves these as they are.",
            **state.bind_setting(
                "sharing.unchangeable", lambda _: fixed, lambda new: [*others, *new]
            ),
        )


@state.with_table
def _rows_behind(study: Study, model: TreeModel, leaf: int) -> None:
    title = f"The {count(int(model.tree.rows[leaf]), 'training row')} behind it"
    section = st.expander(title, key="predict.rows", on_change="rerun")
    if section.open:
        table, rows = study.table(), predict.training_rows_of(study, leaf)
        with section:
            grids.show_rows(table, rows, first=[model.schema.target.name])
            grids.download_rows(table, rows, "rows.csv")
