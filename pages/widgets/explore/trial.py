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
from core.analysis.splits.trial import (
    MISSING_LEVEL,
    CategoryTrial,
    MissingGoes,
    NumberTrial,
    best_branches,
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

Cut = Callable[[], Split]
"""Gives the draft as it then is. A click can arrive together with what was typed before it."""

OFFERED_BRANCHES = 12


@layout.fragment
def try_a_split(focus: SelectedNode) -> None:
    here, schema, own = focus.here, focus.model.schema, focus.split
    at_node = state.view().setdefault("drafts", {}).setdefault(focus.question, {})
    left, right = st.container(key=FOLLOWING).columns(2, gap="medium")
    following = left.container(gap="xsmall")
    choices = following.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
    label = state.column_label()
    column = choices.selectbox(
        "Column",
        **state.bind_choice(
            "explore.try.column",
            {at: label(schema.names[at]) for at in focus.columns},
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
            latest, drawn, notes = _category(focus, found, start, draft, choices)
    with right:
        _buttons(focus, latest, can_move(focus.model.tree, focus.node, drawn))
        division, shown = here.divide(drawn, found.sums), sections.impurity(focus)
        if problem := draft.get("problem") or (
            division.empty and empty_branch(here, drawn, division.empty[0])
        ):
            text.alert(problem, "warning")
            return
        text.say(state.column_label()(trial_verdict(here, division, shown)))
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


def _how_many(
    name: str, now: int, most: int, take_best: Callable[[int | None], None], disabled: bool
) -> None:
    """The controls that replace a draft by the best bands or groups."""
    st.selectbox(
        name.capitalize(),
        range(2, max(now, min(most, OFFERED_BRANCHES)) + 1),
        width=72,
        disabled=disabled,
        **state.bind_value(f"explore.try.{name}", now, take_best),
    )
    st.button(
        f"Best {name}",
        on_click=take_best,
        args=(None,),
        help=f"As many {name} as differ clearly, with missing values apart.",
    )


def _ways_for_missing(n_bands: int) -> dict[MissingGoes, str]:
    ways: dict[MissingGoes, str] = {"best": "Where best", "first": "Low"}
    ways.update((band, f"Band {band + 1}") for band in range(1, n_bands - 1))
    ways.update({"last": "High", "apart": "Apart", "alone": "Against the rest"})
    return ways


def _number(
    focus: SelectedNode,
    found: NumberTrial,
    start: Split,
    draft: dict[str, Any],
    choices: DeltaGenerator,
) -> tuple[Cut, Split, list[str]]:
    here, study = focus.here, state.study()
    thresholds = draft.setdefault("thresholds", found.thresholds_of(start))
    ways = _ways_for_missing(len(thresholds) + 1)
    if draft.setdefault("missing", found.missing_goes_in(start)) not in ways:
        draft.update(missing="best")
    missing_goes = draft["missing"]
    is_idle = missing_goes == "alone"

    def move(to: list[float]) -> None:
        draft.update(thresholds=to, problem=None)

    def take_best(n_bands: int | None) -> None:
        split = best_branches(here, found.column, n_bands)
        move(found.thresholds_of(split))
        if n_bands is None:
            draft.update(missing=found.missing_goes_in(split))

    def read(typed: str) -> None:
        try:
            move(found.parse(typed))
        except UserError as error:
            draft.update(problem=str(error), typed=typed)

    def latest() -> Split:
        if problem := draft.get("problem"):
            raise UserError(problem)
        return found.cut(here, draft["thresholds"], draft["missing"])

    with choices:
        shown = draft["typed"] if draft.get("problem") else found.spell(thresholds)
        st.text_input(
            "Threshold",
            max_chars=600,
            disabled=is_idle,
            help="Values up to it take the first branch. For bands, type several: 30; 45.",
            **state.bind_value("explore.try.typed", shown, read),
        )
        _how_many("bands", len(thresholds) + 1, len(found.thresholds) + 1, take_best, is_idle)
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
            text.literal(missing_label(found, focus.model.words.brief.class_names)),
            ways,
            format_func=ways.__getitem__,
            required=True,
            size="small",
            help="With the band where they gain most, or one that you choose; in a further "
            "branch; or as one of two branches, against all rows that have a value.",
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
    focus: SelectedNode,
    found: CategoryTrial,
    start: Split,
    draft: dict[str, Any],
    choices: DeltaGenerator,
) -> tuple[Cut, Split, list[str]]:
    schema, levels = focus.model.schema, found.levels.tolist()
    name = partial(level_name, schema.columns[found.column])

    def start_from(split: Split | None) -> None:
        assert split
        draft.update(base=split, groups=found.groups(split), by_hand=False)

    def take_best(n_groups: int | None) -> None:
        if n_groups and draft["by_hand"]:  # New groups start empty, and spare ones join the last.
            draft.update(groups=[*draft["groups"], *[[]] * n_groups][: n_groups - 1])
            return
        n_bins = n_groups and n_groups - (MISSING_LEVEL in levels)
        start_from(found.best if n_groups == 2 else best_branches(focus.here, found.column, n_bins))
        draft.update(each=False)

    def regroup(branch: int, chosen: list[int]) -> None:
        groups = [[level for level in group if level not in chosen] for group in draft["groups"]]
        groups[branch : branch + 1] = [chosen]
        draft.update(groups=groups, by_hand=True)

    if "groups" not in draft:
        draft["each"] = start.n_branches > 2 and (
            start == found.one_each or start.n_branches > OFFERED_BRANCHES
        )
        start_from(found.best if draft["each"] else start)
    with choices:
        _how_many("groups", len(draft["groups"]) + 1, len(levels), take_best, draft["each"])

    def latest() -> Split:
        if not (draft["each"] and found.one_each):
            return found.regrouped(draft["base"], draft["groups"])
        return found.one_each_with(draft["with"]) if "with" in draft else found.one_each

    chart = st.container()
    each = st.toggle("Give each level its own branch", **_drafted(draft, "each", False))
    if not (each and (best := found.one_each)):
        for branch, group in enumerate(draft["groups"]):
            st.multiselect(
                f"Levels in branch {branch + 1}",
                levels,
                format_func=name,
                **state.bind_value(f"explore.try.group{branch}", group, partial(regroup, branch)),
            )
        st.caption(f"All other levels take branch {len(draft['groups']) + 1}.")
    elif MISSING_LEVEL in levels:
        # MISSING_LEVEL comes last, so it is the start only where no level shares the branch.
        companion = next(
            at for at in levels if at == MISSING_LEVEL or best.branches[at] == best.missing
        )
        st.selectbox(
            "Missing values go",
            levels,
            format_func=lambda level: "Alone" if level == MISSING_LEVEL else f"With {name(level)}",
            **_drafted(draft, "with", companion),
        )
    with chart:
        figure = levels_figure(found, latest(), focus.model, focus.division.weight_name)
        charts.show(figure, key="explore.levels", alt="Each level, by branch")
    note = (
        f"These are the {len(levels)} most common of {found.n_present:,} levels. "
        "The others stay in the branch that they had."
    )
    return latest, latest(), [note] if found.n_present > len(levels) else []
