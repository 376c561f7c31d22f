"""Sliders that show a value of the study and change it, and the boxes that follow them."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

from pages.widgets import state

T = TypeVar("T")


def slider(
    label: str,
    stops: Mapping[T, str],
    value: T,
    on_change: Callable[[T], None],
    *,
    key: str,
    **options: Any,
) -> None:
    """A slider over `stops`, which maps each value to its label. The labels must differ."""
    values = {name: stop for stop, name in stops.items()}
    binding = state.bind_value(key, stops[value], lambda name: on_change(values[name]))
    st.select_slider(label, list(values), **binding, **options)
    st.space("xxsmall")  # The labels of its ends hang below its own box.


def linked_input(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Like `state.bind_value`, for a box that shows what a slider also sets.

    While a key is held, the browser is a few steps behind, and each step reports the box as it
    still shows it. Streamlit takes that old value for typing, which would pull the slider back.
    So each value gets a box of its own, and a box that reports its own value has not been typed in.
    """

    def on_entry(entered: Any) -> None:
        if entered != value:
            on_change(entered)

    return state.bind_value(f"{key}.{value}", value, on_entry)
