"""The column that a task reads as labels, such as the treatment, and what its labels mean."""

from functools import partial

import streamlit as st

from core.data.schema import Target
from core.prepare.experiment import labels_of
from core.prepare.preparation import ROLE_CHOICES, Role
from core.study.label_roles import choose_label, label_columns
from core.study.update_settings import set_role
from pages.widgets import state
from pages.widgets.setting import described, setting_widget

WIDTH = 200
WANTED = "target.wanted_task"
CODES = {"control": 0, "treated": 1, "event_value": 1}
"""The settings that name a label, each with the code that its label gets."""


def controls(target: Target, role: Role) -> None:
    """Until the column is chosen, the target still has its earlier task."""

    def choose(name: str) -> None:
        state.view().pop(WANTED, None)
        state.change(partial(set_role, name=name, role=role), f"Make {name} the {role}")

    column = target.auxiliary.get(role)
    st.selectbox(
        **described(f"preparation.{role}"),
        placeholder="Choose the column",
        options=label_columns(state.study(), role),
        width=WIDTH,
        **state.bind_value(f"target.{role}", column and column.name, choose),
    )
    for field in ROLE_CHOICES[role] if column else ():
        if field in CODES:
            _label(target, role, field)
        else:
            setting_widget(f"preparation.{field}", width=WIDTH)


def _label(target: Target, role: Role, field: str) -> None:
    by_code = {code: label for label, code in target.codes[role].items()}
    now = {name: by_code[CODES[name]] for name in ROLE_CHOICES[role] if name in CODES}

    def choose(label: str) -> None:
        state.change(choose_label(now, field, label), f"Change the {role}'s labels")

    st.selectbox(
        **described(f"preparation.{field}"),
        options=list(labels_of(state.table(), target.auxiliary[role].name)),
        width=WIDTH,
        **state.bind_value(f"target.{field}", now[field], choose),
    )
