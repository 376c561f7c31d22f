"""The case being predicted: where it starts from, and a field for each column that matters."""

import datetime as dt
import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from core.analysis.explanation import case_of, leaf_of
from core.analysis.typical import Typical
from core.data.schema import UNSEEN, Column
from core.tree.model import TreeModel
from core.types import Floats
from pages.widgets import state, text

MOST_FIELDS = 16
"""A tree that asks about more columns shows only those on the case's path."""

EPOCH = dt.datetime(1970, 1, 1)
CALENDAR = (dt.datetime(1600, 1, 1), dt.datetime(2400, 1, 1))
UNKNOWN = "unknown"
FIELD_WIDTH = 220


@dataclass
class _Draft:
    """Kept by column name, so that it outlives a change of tree or page."""

    made_for: object
    row: int | None
    blank: bool = False
    changes: dict[str, float] = field(default_factory=dict)


def current_case(model: TreeModel, typical: Mapping[str, Typical]) -> Floats:
    draft, columns = _draft(), model.schema.columns
    if draft.row is not None:
        start = case_of(model, state.table().frame, draft.row)
    else:
        start = np.array([math.nan if draft.blank else typical[c.name].value for c in columns])
    return np.array([draft.changes.get(c.name, v) for c, v in zip(columns, start, strict=True)])


def alter(changes: Mapping[str, float]) -> None:
    _draft().changes.update(changes)


def show(model: TreeModel, case: Floats, typical: Mapping[str, Typical]) -> None:
    st.markdown("#### The case")
    _starting_point(model)
    asked = model.tree.splits.column
    scope = "These are the only columns that the tree asks about."
    if len(model.schema.columns) > MOST_FIELDS:
        asked = asked[model.tree.lineage(leaf_of(model, case))]
        scope = (
            f"The tree asks about {len(model.schema.columns):,} columns. These are the ones on "
            "this case's path; others appear when it comes to them."
        )
    shown = pd.unique(asked[asked >= 0])
    with st.container(horizontal=True):
        for position in shown:
            column = model.schema.columns[position]
            _field(column, float(case[position]), typical[column.name])
    if len(shown):
        st.caption(f"{scope} Clear a field to leave it unknown.")


def _draft() -> _Draft:
    study = state.study()
    made_for = (study.prepared_key, study.saved_model)
    draft = st.session_state.get("predict.draft")
    if draft is None or draft.made_for != made_for:
        row = None
        if study.source:
            prepared = state.prepared()
            row = int((prepared.test or prepared.train).row_ids[0])
        draft = st.session_state["predict.draft"] = _Draft(made_for, row)
    return draft


def _restart(row: int | None, blank: bool = False) -> None:
    st.session_state["predict.draft"] = _Draft(_draft().made_for, row, blank)


def _starting_point(model: TreeModel) -> None:
    draft = _draft()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if state.study().source:
            rows = len(state.table().frame)
            tie = state.tied(
                "predict.row",
                None if draft.row is None else draft.row + 1,
                lambda number: _restart(number and number - 1),
            )
            st.number_input("Start from row", 1, rows, None, placeholder="none", width=180, **tie)
            st.button("Random", on_click=lambda: _restart(random.randrange(rows)))
        else:
            st.button("Typical values", on_click=_restart, args=(None,))
        st.button("Clear", on_click=_restart, args=(None, True), help="Make every field unknown.")
    if draft.row is not None:
        changed = " You have changed it since." if draft.changes else ""
        text.caption(_about_row(model, draft.row) + changed)
    elif not draft.blank:
        st.caption("Started from the training rows' medians and commonest categories.")


def _about_row(model: TreeModel, row: int) -> str:
    prepared, target = state.prepared(), model.schema.target
    for rows, side in ((prepared.test, "a test row"), (prepared.train, "a training row")):
        place = np.searchsorted(rows.row_ids, row)
        if place < len(rows) and rows.row_ids[place] == row:
            y = rows.y[place]
            actual = target.classes[int(y)] if target.classes else target.column.spell(y)
            return f"Row {row + 1:,} is {side}. Its real {target.name} is {actual}."
    return f"Row {row + 1:,} was set aside, for neither training nor testing."


def _field(column: Column, value: float, typical: Typical) -> None:
    label, known = text.literal(column.name), math.isfinite(value)

    def tie(shown: object, encode: Callable[[Any], float]) -> dict[str, Any]:
        return {"width": FIELD_WIDTH} | state.tied(
            f"predict.field:{column.kind}:{column.name}",
            shown,
            lambda entry: alter({column.name: math.nan if entry is None else encode(entry)}),
        )

    if column.kind == "category":
        st.selectbox(
            label,
            [*range(len(column.levels)), int(UNSEEN)],
            None,
            lambda code: "(a new category)" if code == UNSEEN else column.levels[code],
            placeholder=UNKNOWN,
            **tie(int(value) if known else None, float),
        )
    elif column.kind == "number":
        st.number_input(
            label,
            value=None,
            step=max(typical.step, 10.0 ** math.floor(math.log10(typical.spread) - 1)),
            format="%g",
            placeholder=column.spell(value) if math.isinf(value) else UNKNOWN,
            **tie(value if known else None, float),
        )
    else:
        moment = EPOCH + dt.timedelta(minutes=value // 60) if known else None
        span = [min(CALENDAR[0], moment or EPOCH), max(CALENDAR[1], moment or EPOCH)]
        picker: Callable[..., object] = st.datetime_input if column.timed else st.date_input
        shown = moment if column.timed or moment is None else moment.date()
        picker(label, None, *span, format="YYYY-MM-DD", **tie(shown, _seconds))


def _seconds(moment: dt.date) -> float:
    return pd.Timestamp(moment).timestamp()
