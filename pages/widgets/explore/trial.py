"""Trying a split of one's own. Its controls rerun only this section."""

import math
import zlib
from datetime import UTC, datetime
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.splits.parts import Parts
from core.analysis.splits.steering import use_split
from core.analysis.splits.trial import GAPS, CategoryTrial, GapsGo, NumberTrial, trial
from core.data.schema import Column
from core.errors import UserError
from core.present.explore.node import level_name, levels_figure, threshold_figure
from core.tree.split import Split
from pages.widgets import charts, layout, state, text, work
from pages.widgets.explore import steering
from pages.widgets.explore.arithmetic import working
from pages.widgets.explore.focus import Focus

GAPS_GO: dict[GapsGo, str] = {
    "best": "The better side",
    "first": "With ≤",
    "second": "With >",
    "alone": "Alone",
}


@layout.apart
def try_a_split(focus: Focus) -> None:
    here, schema = focus.here, focus.model.schema
    own = focus.model.tree.split(focus.node)
    ranked = [candidate.split.column for candidate in here.ranking]
    order = list(
        dict.fromkeys([*([own.column] if own else []), *ranked, *range(len(schema.columns))])
    )
    # Each node starts from its own best split, so its widgets get keys of their own.
    key = f"explore.try.{zlib.crc32(repr(focus.key).encode())}"
    names = schema.names
    choices = st.container(horizontal=True, vertical_alignment="bottom")
    column = choices.selectbox(
        "Column", order, format_func=names.__getitem__, **_kept(f"{key}.column")
    )
    with st.container(gap="xsmall"):
        found = work.compute(
            "Trying every cut", "explore.trial", (focus.key, column), lambda: trial(here, column)
        )
        if found.best is None:
            text.alert(f"All rows here have the same {names[column]}, so it cannot split them.")
            return
        start = own if own and own.column == column else found.best
        if isinstance(found, NumberTrial):
            split = _number(focus, found, start, f"{key}.{column}", choices)
        else:
            split = _category(focus, found, start, f"{key}.{column}")
    _outcome(focus, split, found.parts)


def _kept(key: str) -> dict[str, Any]:
    """A draft outlasts a look at another tab."""
    return {"key": key, "persist_state": "session"}


def _number(
    focus: Focus, found: NumberTrial, start: Split, key: str, choices: DeltaGenerator
) -> Split:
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
            "Move the threshold",
            options,
            format_func=column.spell,
            label_visibility="collapsed",
            **state.tied(f"{key}.slider", nearest, move),
        )
    with choices:
        if column.kind == "date":
            st.datetime_input(
                "Threshold",
                min_value=datetime(1, 1, 2),
                max_value=datetime(9999, 1, 1),
                **state.following(
                    f"{key}.typed",
                    np.datetime64(int(threshold), "s").item(),
                    lambda moment: move(moment and moment.replace(tzinfo=UTC).timestamp()),
                ),
            )
        else:
            typed = state.following(f"{key}.typed", threshold, move)
            st.number_input("Threshold", format="%.12g", width=170, **typed)
    gaps_go = _gaps_go(focus, found, start, key) if found.gaps.any() else "best"
    split = found.split(focus.here, threshold, gaps_go)
    with chart:
        figure = threshold_figure(found, split, schema, focus.measure, focus.division.is_weighted)
        charts.show(figure, key="explore.gains", alt="Gain against threshold, over the histogram")
    return split


def _gaps_go(focus: Focus, found: NumberTrial, start: Split, key: str) -> GapsGo:
    classes = focus.model.schema.target.classes
    counts = [f"{n:,} × {name}" for n, name in zip(found.gaps, classes, strict=False) if n]
    label = f"Rows with no value: {found.gaps.sum():,}"
    if 0 < len(counts) <= 3:
        label += f" ({', '.join(counts)})"
    first: GapsGo = "best" if math.isfinite(start.threshold) else "alone"
    if start != found.best and first == "best":
        first = "second" if start.missing else "first"
    return st.segmented_control(
        text.literal(label),
        GAPS_GO,
        default=first,
        format_func=GAPS_GO.__getitem__,
        required=True,
        size="small",
        **_kept(f"{key}.gaps"),
    )


def _category(focus: Focus, found: CategoryTrial, start: Split, key: str) -> Split:
    schema = focus.model.schema
    column = schema.columns[found.column]
    chart = st.container()
    each = st.toggle("Give each level its own branch", start.n_branches > 2, **_kept(f"{key}.each"))
    if each and found.one_each:
        split = _one_each(column, found, found.one_each, key)
    else:
        first = st.multiselect(
            "Levels in the first branch",
            found.levels.tolist(),
            found.first_branch(start),
            format_func=lambda level: level_name(column, level),
            help="All other levels take the second branch.",
            **_kept(f"{key}.first"),
        )
        split = found.split(focus.here, first)
    if found.n_present > len(found.levels):
        st.caption(
            f"These are the {len(found.levels)} most common of {found.n_present:,} levels. "
            "The others stay where the best split has them."
        )
    with chart:
        figure = levels_figure(found, split, schema, focus.division.is_weighted)
        charts.show(figure, key="explore.levels", alt="Rows of each level, by branch")
    return split


def _one_each(column: Column, found: CategoryTrial, best: Split, key: str) -> Split:
    levels = found.levels.tolist()
    if GAPS not in levels:
        return best
    # GAPS comes last, so it is the start only where no level shares the branch.
    start = next(at for at in levels if at == GAPS or best.branches[at] == best.missing)
    companion = st.selectbox(
        "Rows with no value go",
        levels,
        index=levels.index(start),
        format_func=lambda level: "Alone" if level == GAPS else f"With {column.levels[level]}",
        **_kept(f"{key}.gaps"),
    )
    return found.one_each_with(companion)


def _outcome(focus: Focus, split: Split, parts: Parts) -> None:
    here, measure = focus.here, focus.measure
    try:
        division = here.divide(split, parts)
    except UserError as error:
        text.alert(str(error), "warning")
        return
    verdict = f"Your split gains {measure.spell(division.gain)}{measure.unit}."
    if here.ranking:
        best = here.ranking[0]
        verdict += (
            f" The search's choice, {here.quoted(best.split)}, gains {measure.spell(best.gain)}."
        )

    def use() -> None:
        steering.apply(lambda edits: use_split(edits, focus.model, here, focus.path, split))

    said, button = st.columns([5, 2], vertical_alignment="center")
    with said:
        text.caption(verdict)
    button.button("Use my split", type="primary", on_click=use, width="stretch")
    working(division, measure)
