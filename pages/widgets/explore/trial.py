"""Trying a split of one's own. Its controls rerun only this section."""

import math
import zlib
from datetime import UTC, datetime

import numpy as np
import streamlit as st

from core.analysis.explore.steering import use_split
from core.analysis.explore.trial import CategoryTrial, GapsGo, NumberTrial, trial
from core.errors import UserError
from core.tree.split import Split
from core.views.explore.node import level_name, levels_figure, threshold_figure
from pages.widgets import charts, state, text, work
from pages.widgets.explore import steering
from pages.widgets.explore.arithmetic import working
from pages.widgets.explore.focus import Focus

GAPS_GO: dict[GapsGo, str] = {
    "best": "The better side",
    "first": "With ≤",
    "second": "With >",
    "alone": "Alone",
}


@st.fragment
def try_a_split(focus: Focus) -> None:
    here, schema = focus.here, focus.model.schema
    own = focus.model.tree.split(focus.node)
    ranked = [candidate.split.column for candidate in here.ranking]
    order = list(
        dict.fromkeys([*([own.column] if own else []), *ranked, *range(len(schema.columns))])
    )
    # Each node starts from its own best split, so its widgets get keys of their own.
    key = f"explore.try.{zlib.crc32(repr(focus.key).encode())}"
    controls, result = st.columns([3, 2], gap="medium")
    with controls:
        names = schema.names
        column = st.selectbox("Column", order, format_func=names.__getitem__, key=f"{key}.column")
        found = work.compute(
            "Trying every cut", "explore.trial", (focus.key, column), lambda: trial(here, column)
        )
        if found.best is None:
            text.alert(
                f"All rows at this node have the same {names[column]}, so it cannot split them."
            )
            return
        start = own if own and own.column == column else found.best
        if isinstance(found, NumberTrial):
            split = _number(focus, found, start, f"{key}.{column}")
        else:
            split = _category(focus, found, start, f"{key}.{column}")
    with result:
        _outcome(focus, split)


def _number(focus: Focus, found: NumberTrial, start: Split, key: str) -> Split:
    schema = focus.model.schema
    column = schema.columns[found.column]
    fallback = found.thresholds[found.gains.argmax()] if len(found.gains) else 0.0
    first = start.threshold if math.isfinite(start.threshold) else float(fallback)
    threshold: float = st.session_state.get(f"{key}.cut", first)

    def move(to: float | None) -> None:
        if to is not None:
            st.session_state[f"{key}.cut"] = to

    chart = st.container()
    if len(found.thresholds) > 1:
        nearest = float(found.thresholds[np.abs(found.thresholds - threshold).argmin()])
        options = found.thresholds.tolist()
        st.select_slider(
            "Threshold",
            options,
            format_func=column.spell,
            **state.tied(f"{key}.slider", nearest, move),
        )
    gaps_go: GapsGo = "best"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if column.kind == "date":
            st.datetime_input(
                "Or type a threshold",
                min_value=datetime(1, 1, 2),
                max_value=datetime(9999, 1, 1),
                **state.tied(
                    f"{key}.typed",
                    np.datetime64(int(threshold), "s").item(),
                    lambda moment: move(moment and moment.replace(tzinfo=UTC).timestamp()),
                ),
            )
        else:
            typed = state.tied(f"{key}.typed", threshold, move)
            st.number_input("Or type a threshold", format="%.12g", width=180, **typed)
        if found.gaps.any():
            gaps_go = st.selectbox(
                f"The {found.gaps.sum():,} rows with no value go",
                list(GAPS_GO),
                index=0 if math.isfinite(start.threshold) else 3,
                format_func=GAPS_GO.__getitem__,
                key=f"{key}.gaps",
            )
    if found.gaps.any() and schema.target.classes:
        pairs = zip(found.gaps, schema.target.classes, strict=True)
        text.caption("No value: " + ", ".join(f"{n:,} × {name}" for n, name in pairs if n) + ".")
    split = found.split(focus.here, threshold, gaps_go)
    with chart:
        figure = threshold_figure(found, split, schema, focus.measure, focus.division.is_weighted)
        charts.show(figure, key="explore.gains", alt="Gain against threshold, over the histogram")
    return split


def _category(focus: Focus, found: CategoryTrial, start: Split, key: str) -> Split:
    schema = focus.model.schema
    column = schema.columns[found.column]
    chart = st.container()
    each = st.toggle("Give each level its own branch", start.n_branches > 2, key=f"{key}.each")
    first = st.multiselect(
        "Levels in the first branch",
        found.levels.tolist(),
        found.first_branch(start),
        format_func=lambda level: level_name(column, level),
        disabled=each,
        help="All other levels take the second branch.",
        key=f"{key}.first",
    )
    if found.n_present > len(found.levels):
        st.caption(
            f"These are the {len(found.levels)} most common of {found.n_present:,} levels. "
            "The others stay where the best split has them."
        )
    split = found.one_each if each and found.one_each else found.split(focus.here, first)
    with chart:
        figure = levels_figure(found, split, schema, focus.division.is_weighted)
        charts.show(figure, key="explore.levels", alt="Rows of each level, by branch")
    return split


def _outcome(focus: Focus, split: Split) -> None:
    here, measure = focus.here, focus.measure
    try:
        division = here.divide(split)
    except UserError as error:
        text.alert(str(error), "warning")
        return
    working(division, measure)
    if here.ranking:
        best = here.ranking[0]
        asked = here.question(best.split)
        text.caption(f"The search's best, {asked}, gains {measure.spell(best.gain)}{measure.unit}.")
    if st.button("Use my split", type="primary", icon=":material/edit:"):
        steering.apply(lambda edits: use_split(edits, focus.model, here, focus.path, split))
        st.rerun()
