"""Trying a split of one's own. Its controls rerun only this section.

A draft lives in the view, under its node and column, so it outlasts a look at another tab.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.splits.editing import Request, can_move
from core.analysis.splits.node import Bands
from core.analysis.splits.trial import (
    MAX_BANDS,
    MISSING_LEVEL,
    CategoryTrial,
    MissingGoes,
    NumberTrial,
)
from core.errors import UserError
from core.present.overlay import FOLLOWING
from core.present.splits.arithmetic import empty_branch
from core.present.splits.explanation import trial_verdict
from core.present.splits.regions import sample_note
from core.present.splits.trial import level_name, levels_figure, missing_label
from core.study import splits
from core.study.splits import SelectedNode
from core.tree.split import Split
from core.wording import count
from pages.widgets import charts, layout, sliders, state, text
from pages.widgets.explore import edits, sections

Cut = Callable[[], Split | Bands]
"""Gives the draft as it then is. A click can arrive together with what was typed before it."""

MISSING_GOES: dict[MissingGoes, str] = {
    "best": "Where best",
    "first": "Low",
    "last": "High",
    "alone": "Alone",
}


@layout.fragment
def try_a_split(focus: SelectedNode) -> None:
    here, schema, own = focus.here, focus.model.schema, focus.split
    at_node = state.view().setdefault("drafts", {}).setdefault(focus.question, {})
    left, right = st.container(key=FOLLOWING).columns(2, gap="medium")
    following = left.container(gap="xsmall")
    choices = following.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
    column = choices.selectbox(
        "Column",
        **state.bind_choice(
            "explore.try.column",
            {at: schema.names[at] for at in focus.columns},
            at_node.setdefault("column", focus.columns[0]),
            lambda at: at_node.update(column=at),
        ),
    )
    draft = at_node.setdefault(column, {})
    with following:
        found = splits.trial(state.study(), focus.path, focus.criterion, column)
        if found.best is None:
            text.alert(
                f"All rows here have the same {schema.names[column]}, so it cannot split them."
            )
            return
        start = own if own and own.column == column else found.best
        if isinstance(found, NumberTrial):
            latest, drawn, notes = _number(focus, found, start, draft, choices)
        else:
            latest, drawn, notes = _category(focus, found, start, draft)
    with right:
        _buttons(focus, latest, can_move(focus.model.tree, focus.node, drawn))
        division, shown = here.divide(drawn, found.sums), sections.impurity(focus)
        if problem := draft.get("problem") or (
            division.empty and empty_branch(here, drawn, division.empty[0])
        ):
            text.alert(problem, "warning")
            return
        text.say(trial_verdict(here, division, shown))
        sections.working(here, drawn, division, shown)
        for note in notes:
            text.caption(note)


def _drafted(draft: dict[Any, Any], name: str, first: object) -> dict[str, Any]:
    """Arguments for a widget that shows and sets one part of a draft."""
    value = draft.setdefault(name, first)
    return state.bind_value(
        f"explore.try.{name}", value, lambda entered: draft.update({name: entered})
    )


def _buttons(focus: SelectedNode, latest: Cut, movable: bool) -> None:
    def offer(label: str, action: Any, primary: bool, meaning: str) -> None:
        go = partial(edits.ask, label, lambda: Request(action, focus.path, latest()))
        st.button(label, type="primary" if primary else "secondary", on_click=go, help=meaning)

    below = count(focus.splits_below, "split")
    fate = "Its branches are leaves." if focus.is_frozen else "The tree grows anew below it."
    if focus.splits_below:
        fate = f"Replaces this node's split and the {below} below it. {fate}"
    with st.container(horizontal=True, gap="xsmall"):
        offer("Use my split", "split", not movable, fate)
        if movable:
            offer("Move, and keep what is below", "move", True, f"The {below} below will stay.")


def _number(
    focus: SelectedNode,
    found: NumberTrial,
    start: Split,
    draft: dict[str, Any],
    choices: DeltaGenerator,
) -> tuple[Cut, Split | Bands, list[str]]:
    here, study = focus.here, state.study()
    thresholds = draft.setdefault("thresholds", [found.threshold_of(start)])
    missing_goes = draft.setdefault(
        "missing", found.missing_goes_in(start) if found.missing_rows.any() else "best"
    )
    is_idle = missing_goes == "alone"

    def move(to: list[float]) -> None:
        draft.update(thresholds=to, problem=None)

    def read(typed: str) -> None:
        try:
            move(found.parse(typed))
        except UserError as error:
            draft.update(problem=str(error), typed=typed)

    def latest() -> Split | Bands:
        if problem := draft.get("problem"):
            raise UserError(problem)
        return found.cut(here, draft["thresholds"], draft["missing"])

    with choices:
        shown = draft["typed"] if draft.get("problem") else found.spell(thresholds)
        st.text_input(
            "Threshold",
            max_chars=200,
            disabled=is_idle,
            help="Values up to it take the first branch. Part several by semicolons, for bands.",
            **state.bind_value("explore.try.typed", shown, read),
        )
        if found.described.continuous:
            st.selectbox(
                "Bands",
                range(2, MAX_BANDS + 1),
                width=72,
                disabled=is_idle,
                **state.bind_value(
                    "explore.try.bands",
                    len(thresholds) + 1,
                    lambda n_bands: move(found.even_bands(here, n_bands)),
                ),
            )
    place, stop = st.container(gap=None), None
    if len(found.thresholds) > 1 and len(thresholds) == 1:
        stop = int(np.abs(found.thresholds - thresholds[0]).argmin())
        sliders.slider(
            "Move the threshold",
            {at: found.spell([at]) for at in found.thresholds.tolist()},
            float(found.thresholds[stop]),
            lambda to: move([to]),
            key="explore.try.slider",
            label_visibility="collapsed",
            disabled=is_idle,
        )
    if found.missing_rows.any():
        st.segmented_control(
            text.literal(missing_label(found, focus.division.classes)),
            MISSING_GOES,
            format_func=MISSING_GOES.__getitem__,
            required=True,
            size="small",
            help="With the branch where they gain most, the lowest or the highest, or alone "
            "against all rows that have a value.",
            **_drafted(draft, "missing", missing_goes),
        )
    asked = study, focus.path, focus.criterion
    cut, points = found.cut(here, thresholds, missing_goes), splits.points(*asked)
    base = sections.impurity(focus).base
    chart = splits.chart(*asked, found.column, base)
    with place:
        st.html(chart.legend)
        charts.marked(
            chart.figure,
            chart.marks([] if is_idle else thresholds, here.divide(cut, found.sums)),
            stop,
            splits.slider_marks(*asked, found.column, base, missing_goes),
            key="explore.gains",
            alt="The gain of each threshold, the regions of yours, and the histogram",
        )
    if focus.division.has_exposure:
        return latest, cut, ["Each point pools the rows of one bar of the histogram."]
    return latest, cut, sample_note(points, focus.division.parent.rows)


def _category(
    focus: SelectedNode, found: CategoryTrial, start: Split, draft: dict[str, Any]
) -> tuple[Cut, Split, list[str]]:
    schema, levels = focus.model.schema, found.levels.tolist()
    name = partial(level_name, schema.columns[found.column])

    def latest() -> Split:
        if not (draft["each"] and found.one_each):
            return found.split(focus.here, draft.get("first", found.first_branch(start)))
        return found.one_each_with(draft["with"]) if "with" in draft else found.one_each

    chart = st.container()
    each = st.toggle(
        "Give each level its own branch", **_drafted(draft, "each", start.n_branches > 2)
    )
    if not (each and (best := found.one_each)):
        st.multiselect(
            "Levels in the first branch",
            levels,
            format_func=name,
            help="All other levels take the second branch.",
            **_drafted(draft, "first", found.first_branch(start)),
        )
    elif MISSING_LEVEL in levels:
        # MISSING_LEVEL comes last, so it is the start only where no level shares the branch.
        companion = next(
            at for at in levels if at == MISSING_LEVEL or best.branches[at] == best.missing
        )
        st.selectbox(
            "Rows with no value go",
            levels,
            format_func=lambda level: "Alone" if level == MISSING_LEVEL else f"With {name(level)}",
            **_drafted(draft, "with", companion),
        )
    with chart:
        figure = levels_figure(found, latest(), schema, focus.division.weight_name)
        charts.show(figure, key="explore.levels", alt="Each level, by branch")
    note = (
        f"These are the {len(levels)} most common of {found.n_present:,} levels. "
        "The others stay where the best split has them."
    )
    return latest, latest(), [note] if found.n_present > len(levels) else []
