"""Choosing the target, the task and the positive class, and grouping a target into two classes."""

from functools import partial
from typing import Any, cast

import streamlit as st

from core.data.schema import Target
from core.objective import OBJECTIVES
from core.prepare.preparation import Role
from core.settings.catalog import SETTINGS
from core.study.study import Study
from core.study.update_settings import redefine_target, two_classes, with_target
from core.tree.vocabulary import LONGEST_TERM
from pages.widgets import state, text
from pages.widgets.data import label_roles
from pages.widgets.setting import described, setting_widget

TWO_CLASSES = "two"
"""Offered beside the tasks: classification, with the target's values put in two groups."""
QUESTIONS_HELP = (
    "These are the questions that the column to predict can answer. How much, how often and how "
    "soon need a column of numbers, and a scale needs levels in order. Where other columns suggest "
    "a question, a note below offers it."
)
EVERY_ROW = {
    "preparation.drop_labels": (),
    "preparation.target_min": None,
    "preparation.target_max": None,
}


def _first() -> Target:
    return state.prepared().for_target(0).schema.target


def target_control() -> None:
    def choose(name: str) -> None:
        state.change(lambda study: with_target(study.settings, name), f"Predict {name}")

    name = _first().name
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.selectbox(
            "Column to predict",
            [column.name for column in state.table().columns],
            format_func=state.column_label(),
            help="The target. To predict several at once, give them that role on the Columns tab.",
            **state.bind_value("data.target", name, choose),
        )
        if state.study().settings.preparation.target is None:
            st.button(
                ":orange[Guessed.] Confirm it",
                on_click=state.change,
                args=({"preparation.target": name}, f"Predict {name}"),
            )


def section() -> None:
    target, settings = _first(), state.study().settings
    if state.prepared().schema.targets:
        text.caption(f"The targets share one task. The other choices are about {target.name}.")
    with st.container(horizontal=True, gap="medium"):
        with st.container(width="content", gap="xsmall"):
            task = _task(target)
        with st.container(horizontal=True):
            for role in OBJECTIVES[task].label_roles:
                label_roles.controls(target, cast(Role, role))
            _positive(target)
            if target.positive is not None:
                _true_rate()
    if any(settings.get(name) != blank for name, blank in EVERY_ROW.items()):
        label = "Bring back the rows that were set aside"
        st.button(label, on_click=state.change, args=(EVERY_ROW, label))
    terms()


def terms() -> None:
    """What the rows, the outcome and the currency are called. It needs no table."""

    def enter(name: str, word: str) -> None:
        changes = {name: word}
        if name == "terms.outcome" and state.has_table():  # So that no new guess takes the word.
            changes["preparation.target"] = _first().name
        state.change_document(changes, "Change the wording")

    with st.container(horizontal=True):
        for name in ("terms.unit", "terms.outcome", "terms.currency"):
            setting_widget(name, on_change=partial(enter, name), max_chars=LONGEST_TERM, width=200)


def _task(target: Target) -> str:
    """Returns the task on show. One that reads a column of labels waits until that is chosen."""

    def choose(task: str) -> None:
        state.view().pop(label_roles.WANTED, None)
        if task != target.task and task in OBJECTIVES and OBJECTIVES[task].label_roles:
            state.view()[label_roles.WANTED] = task
        elif task != current:
            state.change(partial(as_task, task=task), "Change the task")

    def as_task(study: Study, task: str) -> Any:
        choices = two_classes(study) if task == TWO_CLASSES else {"task": task}
        return redefine_target(study, **choices)

    has_several_targets = bool(state.prepared().schema.targets)
    offered = {
        task: (objective.question, objective.label)
        for task, objective in OBJECTIVES.items()
        if (
            objective.predicts_classes
            or objective.takes_two_classes
            or (objective.needs_scale and target.column.ordered)
            or target.column.kind == "number"
        )
        and (objective.allows_several_targets or not has_several_targets)
    }
    is_grouped = target.above is not None or bool(target.chosen)
    current = TWO_CLASSES if is_grouped else target.task
    wanted = state.view().get(label_roles.WANTED)
    wanted = wanted if wanted in offered else None
    if is_grouped or len((target.two_classes or target).classes) != 2:
        offered[TWO_CLASSES] = ("In one group, or not?", "Two classes")
    st.radio(
        "The question",
        list(offered),
        format_func=lambda task: offered[task][0],
        horizontal=True,
        captions=[name for _, name in offered.values()],
        help=QUESTIONS_HELP,
        **state.bind_value("target.task", wanted or current, choose),
    )
    objective = OBJECTIVES[wanted or target.task]
    for role in objective.roles:
        if column := target.auxiliary.get(role):
            text.caption(f"The column “{column.name}” is the {role}.")
        elif role in objective.label_roles:
            st.caption(f"Choose the {role} column. Until then, the tree stays as it is.")
        else:
            st.caption(f"No column is the {role}. You can give one that role below.")
    return objective.task


def _positive(target: Target) -> None:
    task: dict[str, Any] = {"task": target.task} if target.two_classes else {}
    target = target.two_classes or target

    def tied(name: str, value: object) -> dict[str, Any]:
        def choose(chosen: Any) -> None:
            if chosen not in (None, []):
                state.change(
                    partial(redefine_target, **{name: chosen}, **task), "Change the positive class"
                )

        return state.bind_value(f"target.{name}", value, choose)

    if target.above is not None:
        st.number_input(
            **described("preparation.positive_above"),
            step=1.0,
            format="%g",
            **tied("positive_above", target.above),
        )
    elif target.chosen:
        labels = target.column.levels or target.chosen  # A number column has no list of levels.
        st.multiselect(
            **described("preparation.positive_labels"),
            options=labels,
            **tied("positive_labels", list(target.chosen)),
        )
    elif target.positive is not None:
        st.selectbox(
            **described("preparation.positive"),
            options=target.classes,
            **tied("positive", target.classes[target.positive]),
        )


def _true_rate() -> None:
    setting = SETTINGS["preparation.true_rate"]
    st.number_input(
        f"{setting.label}, in %",
        min_value=0.0001,
        max_value=99.9999,
        value=None,
        step=1.0,
        format="%g",
        placeholder=setting.placeholder,
        help=setting.help,
        **state.bind_setting(
            setting.name,
            lambda share: share and min(max(round(100 * share, 10), 0.0001), 99.9999),
            lambda typed: typed and typed / 100,
        ),
    )
