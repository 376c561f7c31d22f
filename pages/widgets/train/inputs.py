"""Widgets whose value, or whose choices, other widgets change."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.widgets import state


def stepped(
    label: str, labels: dict[int, str], value: int, apply: Callable[[int], None], tooltip: str
) -> None:
    """A slider over labelled values.

    The browser knows a stop by its label alone, so it is told whenever that changes.
    """
    values = {name: stop for stop, name in labels.items()}
    tie = state.tied(f"train.{label}", labels[value], lambda name: apply(values[name]))
    st.select_slider(label, list(values), help=tooltip, **tie)


def typed(label: str, value: float | None, apply: Callable[[Any], None], **options: Any) -> None:
    """A number that follows a slider, and can also be typed.

    Each value gets a new widget. An old one could otherwise send back the value that it had a
    moment ago, as if typed, and pull a fast-moving slider back.
    """
    key = f"train.{label}.{value}"
    st.number_input(
        label,
        0.0,
        value=value,
        format="%g",
        key=key,
        on_change=lambda: apply(st.session_state[key]),
        **options,
    )
