"""Choosing the target, the task and the positive class, and grouping a target into two classes."""

from typing import Any

import streamlit as st

from core.data.schema import Target
from core.study.revising import retarget, two_classes
from pages.widgets import state
from pages.widgets.inspect import balance

TASKS = {
    "classification": "Classification",
    "two": "Two classes: one group against the rest",
    "regression": "Regression",
}


def target_control() -> None:
    name = state.prepared().schema.target.name
    with st.container(gap="xsmall"):
        st.selectbox(
            "Column to predict",
            [column.name for column in state.table().columns],
            help="The target. The tree learns to tell it from the other columns.",
            **state.tied("data.target", name, lambda other: state.change(retarget(other))),
        )
        if state.study().settings.preparation.target is None:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.badge("A guess. Is it right?", color="orange")
                confirm = ({"preparation.target": name},)
                st.button("Yes", on_click=state.change, args=confirm)


def section() -> None:
    prepared = state.prepared()
    controls, picture = st.columns([2, 3], gap="medium")
    with controls:
        _task(prepared.schema.target)
        _positive(prepared.schema.target)
    with picture:
        balance.section()


def _task(target: Target) -> None:
    train = state.prepared().train

    def choose(task: str) -> None:
        chosen = two_classes(train) if task == "two" else {"preparation.task": task}
        state.change(retarget(target.name) | chosen)

    grouped = target.above is not None or bool(target.chosen)
    suits = {
        "classification": True,
        "two": grouped or len(target.classes) != 2,
        "regression": target.column.kind == "number",
    }
    st.radio(
        "Task",
        [task for task in TASKS if suits[task]],
        format_func=TASKS.__getitem__,
        help="Classification predicts a label, and regression a number.",
        **state.tied("target.task", "two" if grouped else target.task, choose),
    )


def _positive(target: Target) -> None:
    def tied(name: str, value: object) -> dict[str, Any]:
        def choose(chosen: Any) -> None:
            if chosen not in (None, []):
                state.change(retarget(target.name) | {f"preparation.{name}": chosen})

        return state.tied(f"target.{name}", value, choose)

    if target.above is not None:
        st.number_input(
            "Positive if above", step=1.0, format="%g", **tied("positive_above", target.above)
        )
    if target.chosen:
        st.multiselect(
            "Positive labels", _labels(target), **tied("positive_labels", list(target.chosen))
        )
    elif target.above is None and target.positive is not None:
        st.selectbox(
            "Positive class",
            target.classes,
            help="The class to catch. Precision, recall and the cut-off are about this one.",
            **state.tied(
                "target.positive",
                target.classes[target.positive],
                lambda label: state.change(
                    {
                        "preparation.target": target.name,
                        "preparation.positive": label,
                        "cutoff": None,
                    }
                ),
            ),
        )


def _labels(target: Target) -> tuple[str, ...]:
    """A number column has no list of levels, and offers only those that were chosen."""
    return target.column.levels or target.chosen
