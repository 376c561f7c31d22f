"""Stepping through the growth, and the parts that only show: why, the calculator and regions."""

from dataclasses import replace

import streamlit as st

from core.analysis.splits.calculator import calculate
from core.analysis.splits.node import Division, NodeRows
from core.analysis.splits.regions import suggested
from core.data.table import rows_as_shown
from core.objective import objective_for
from core.present.splits import explanation
from core.present.splits.arithmetic import (
    LOGARITHMS,
    Impurity,
    branch_names,
    effects_html,
    working_html,
    working_notes,
)
from core.present.splits.impurity_curve import curve_html
from core.present.splits.regions import regions_figure, regions_notes
from core.settings.catalog import SETTINGS
from core.study import splits
from core.study.splits import SelectedNode
from core.tree.growth import ClassCriterion
from core.tree.split import Split
from pages.widgets import charts, grids, layout, state, text
from pages.widgets.explore.significance import merging, tests

TARGET = -1
CRITERION_HELP = (
    "Entropy and Gini impurity are zero where all rows share a class, and largest for an even "
    "mix. A split's gain is how much it lowers them. Gain ratio divides the gain in entropy by "
    "the entropy of the branch sizes, so that many small branches count for less."
)


def criterion() -> ClassCriterion:
    """The one that was picked since the tree was last grown by another, or else the tree's own."""
    view, own = state.view(), state.study().settings.growth.criterion
    if view.get("grown_by") != own:
        view.update({"grown_by": own, "explore.criterion": own})
    return view["explore.criterion"]


def impurity(focus: SelectedNode) -> Impurity:
    return Impurity.at(focus.here, state.view().get("explore.base", "2"))


def own_impurity(focus: SelectedNode) -> Impurity:
    """That which the tree was grown by, whichever is on show."""
    shown = impurity(focus)
    own = state.study().settings.growth.criterion
    return shown._replace(criterion=own) if shown.for_classes else shown


def step() -> int:
    """The step on show, which moves on as far as the selected node's split."""
    steps, view = splits.steps(state.study()), state.view()
    view["step"] = max(view.get("step", 1), steps.first_showing(state.selected()))
    return min(view["step"], steps.last)


def show_every_step() -> None:
    state.view()["step"] = 10**9


def step_buttons() -> None:
    steps, now = splits.steps(state.study()), step()

    def go(by: int) -> None:
        to = min(max(min(state.view()["step"], steps.last) + by, 0), steps.last)
        state.view()["step"] = to
        state.select(steps.node_split_at(to))

    moves = (("Root", -steps.last), ("Back", -1), ("Next", 1), ("End", steps.last))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        for label, by in moves:
            st.button(
                label,
                type="primary" if label == "Next" else "secondary",
                disabled=now == (steps.last if by > 0 else 0),
                on_click=go,
                args=(by,),
            )
        st.caption(f"Split {now:,} of {steps.last:,}", width="content")


def _named(division: Division) -> Division:
    """With the user's words for the classes."""
    return replace(division, classes=state.study().words.brief.class_names)


def working(here: NodeRows, cut: Split | None, division: Division, way: Impurity) -> None:
    names = ["This node", *map(state.column_label(), branch_names(here, cut))]
    st.html(working_html(_named(division), way, names, state.study().words.rows))
    meaning = objective_for(here.schema.target).response_meaning
    for note in filter(None, [*working_notes(division, way), meaning]):
        st.caption(note)
    if division.by_target:
        text.caption(
            f"The lines up to Gain are those of {here.schema.target.name}. Each target's part is "
            "its own gain over the number of targets"
            + ("." if division.classes else ", and over its variance in all training rows.")
        )


def why(focus: SelectedNode) -> None:
    shown, positive = impurity(focus), focus.model.schema.target.positive
    left, right = st.columns([3, 2], gap="medium")
    with left, st.container(gap="xsmall"):
        merging(focus)
        if focus.model.objective.is_causal:
            st.html(effects_html(focus.model, focus.node, branch_names(focus.here, focus.split)))
        working(focus.here, focus.split, focus.division, shown)
        with st.container():
            if tested := tests(focus):
                text.say(tested)
    with right:
        _criterion_controls(shown)
        if focus.here.ranking and focus.here.best:
            st.html(explanation.ranking_html(focus.here, shown))
            _all_columns(focus.here, shown)
        _impurity_left(focus)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if positive is not None:
            st.html(curve_html(_named(focus.division), positive, shown))
            if focus.division.children:
                st.caption(
                    "Blue dots are the branches. The gain is the drop to their weighted mean."
                )
    with right:
        table, at_node = state.table(), focus.here.train.row_ids[focus.here.rows.ids]
        grids.download(
            "Download this node's rows", lambda: rows_as_shown(table, at_node), "node-rows.csv"
        )
    calculator(shown._replace(criterion="entropy"))


def region_picture(focus: SelectedNode) -> None:
    study, view, schema = state.study(), state.view(), focus.model.schema
    st.subheader("The tree's regions", anchor=False)
    if not (order := suggested(focus.model)):
        st.caption("Every column has too many categories to draw.")
        return
    # By the name in the file, which outlasts a renaming and the dropping of other columns.
    headers = {at: schema.columns[at].header or schema.columns[at].name for at in order}
    label_of = state.column_label()
    names = {at: label_of(schema.columns[at].name) for at in order}
    names[TARGET] = f"{schema.target.name} (the target)"

    def axis(label: str, options: list[int]) -> int:
        chosen = (at for at in options if label in view and headers.get(at) == view[label])
        tie = state.bind_choice(
            f"explore.{label}",
            {at: names[at] for at in options},
            next(chosen, options[0]),
            lambda at: view.update({label: headers.get(at)}),
        )
        return st.selectbox(label, **tie)

    with st.container(horizontal=True):
        across = axis("Across", order)
        up = axis("Up", [*(column for column in order if column != across), TARGET])
    picture = splits.regions(study, step(), (across,) if up == TARGET else (across, up))
    drawn = (splits.tree_at_step(study, step()), splits.plot_data(study), picture)
    alt = "The tree's regions over the training rows"
    charts.show(regions_figure(*drawn), key="explore.regions", alt=alt)
    for note in regions_notes(*drawn):
        text.caption(note)


def calculator(shown: Impurity) -> None:
    st.subheader("Calculator", anchor=False)
    st.caption("The entropy of any labels, and the gain from dividing them into groups.")
    left, right = st.columns([2, 3], gap="medium")
    labels = left.text_input(
        "Labels, or probabilities such as 1/6, 5/6",
        "NNYYYNYN",
        max_chars=2_000,
        key="explore.labels",
        persist_state="session",
        help="Use commas, as in New York, Paris, Paris. With no comma, each word is "
        "a label, and with no space either, each character, as in 1123.",
    )
    groups = left.text_input(
        "Division into groups (optional)",
        placeholder="NNN | YYYYN",
        max_chars=2_000,
        key="explore.groups",
        persist_state="session",
        help="The same labels with bars between groups, or a group's letter for each label.",
    )
    with left:
        _base_control(shown, "calculator.base")
    with right, layout.show_user_errors():
        division, names = calculate(labels, groups)
        st.html(working_html(division, shown, ["All labels", *(f"Group {n}" for n in names)]))


def _impurity_left(focus: SelectedNode) -> None:
    st.html(explanation.remaining_html(splits.steps(state.study()), step(), own_impurity(focus)))


def _criterion_controls(shown: Impurity) -> None:
    if not shown.for_classes:
        st.caption(
            f"This tree's impurity is the {shown.name} of the target.",
            help=f"{shown.terms.meaning} The gain is how much a split lowers it.",
        )
        return
    criteria = SETTINGS["growth.criterion"].labels()
    with st.container(horizontal=True, gap="xsmall"):
        st.segmented_control(
            "Criterion",
            list(criteria),
            format_func=criteria.__getitem__,
            required=True,
            size="small",
            help=CRITERION_HELP,
            **state.bind_view("explore.criterion", shown.criterion),
        )
        if shown.is_entropy:
            _base_control(shown)
    if shown.criterion != state.study().settings.growth.criterion:
        label = f"Grow the tree by {explanation.criterion_name(shown.criterion)}"
        st.button(
            label,
            on_click=state.change,
            args=({"growth.criterion": shown.criterion}, label),
            type="tertiary",
            icon=":material/refresh:",
        )


def _base_control(shown: Impurity, key: str = "explore.base") -> None:
    view = state.view()
    st.segmented_control(
        "Base",
        LOGARITHMS,
        format_func=LOGARITHMS.__getitem__,
        required=True,
        size="small",
        help="The logarithm's base changes only the unit, never the winner.",
        **state.bind_value(key, shown.base, lambda base: view.update({"explore.base": base})),
    )


def _all_columns(here: NodeRows, shown: Impurity) -> None:
    n_columns = len(here.schema.columns)
    if any(candidate.penalty for candidate in here.ranking[: explanation.MAX_RANKED]):
        st.caption("A column of many levels is ranked by the gain that should hold on new rows.")
    elif n_columns == len(here.ranking) <= explanation.MAX_RANKED:
        return
    label = f"All {n_columns:,} columns"
    details = st.expander(label, key="explore.every", on_change="rerun")
    if details.open:
        details.dataframe(explanation.ranking_table(here, shown), hide_index=True)
