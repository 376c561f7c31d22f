"""Sliders that show a value of the study and change it."""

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
