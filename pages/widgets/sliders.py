"""Sliders that show a value of the study, and change it."""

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
    st.select_slider(label, **state.stepped(key, stops, value, on_change), **options)
