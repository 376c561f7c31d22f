"""A setting's widget, built from its declaration."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from core.settings.catalog import SETTINGS, Setting
from core.study.relevance import has_effect, suited_choices
from pages.widgets import state

Widget = Callable[..., Any]
LARGEST = 1e15
"""A browser does not hold every whole number much beyond this."""


def setting_widget(
    name: str, widget: Widget | None = None, *, stays: bool = False, **arguments: Any
) -> None:
    """Draw the widget that shows and changes the setting of this dotted name.

    Where the setting would have no effect, it is left out or, if it `stays`, disabled. `widget` and
    `arguments` are as for `control`: a `value` among them is shown in place of the setting's own.
    """
    document, setting = state.document(), SETTINGS[name]
    is_used = has_effect(setting, document)
    if is_used or stays:
        usual = {
            "value": document.settings.get(name),
            "on_change": lambda value: state.change({name: value}),
            "key": f"setting:{name}",
            "disabled": not is_used,
        }
        if setting.suited:
            usual["options"] = suited = suited_choices(setting, document)
            usual["value"] = usual["value"] if usual["value"] in suited else suited[0]
        control(setting, widget=widget, **(usual | arguments))


def described(name: str) -> dict[str, Any]:
    """The `label` and `help` of a setting, for a widget that is made by hand."""
    return {"label": SETTINGS[name].label, "help": SETTINGS[name].help}


def control(
    setting: Setting,
    value: Any,
    on_change: Callable[[Any], None],
    widget: Widget | None = None,
    *,
    key: str,
    **arguments: Any,
) -> None:
    """Draw a setting's widget with this `value`, and pass `on_change` what the user enters.

    `widget` is one of Streamlit's, such as `st.radio`, in place of the usual one for the setting's
    type. `arguments` go to it, and overrule those that the declaration gives.
    """
    widget = widget or _usual_widget(setting)
    declared: dict[str, Any] = {"label": setting.label, "help": setting.help}
    enter = on_change
    if widget in (st.checkbox, st.toggle):
        value, enter = _as_switch(setting, value, on_change)
    elif widget == st.number_input:
        declared |= _number_arguments(setting)
        enter = _within_bounds(setting, on_change)
    elif widget in (st.text_input, st.text_area):
        declared["placeholder"] = setting.placeholder
    else:
        declared |= _choice_arguments(setting, widget, value)
        value = list(value) if setting.is_list else value
    widget(**(declared | arguments), **state.bind_value(key, value, enter))


def _usual_widget(setting: Setting) -> Widget:
    if setting.is_list:
        return st.multiselect
    if setting.value_type in (int, float):
        return st.number_input
    if setting.labels():
        return st.selectbox
    return st.checkbox if setting.value_type is bool else st.text_input


def _as_switch(
    setting: Setting, value: Any, on_change: Callable[[Any], None]
) -> tuple[bool, Callable[[bool], None]]:
    """A setting with one choice besides its default is on where it has that choice."""
    if setting.value_type is bool:
        return value, on_change
    (choice,) = setting.labels().keys() - {setting.default}
    return value == choice, lambda is_on: on_change(choice if is_on else setting.default)


def _number_arguments(setting: Setting) -> dict[str, Any]:
    """The box itself has no limits, or a refused number would stay in it."""
    is_whole = setting.value_type is int
    return {
        "value": None,  # Otherwise an emptied box would report 0. The binding gives the value.
        "placeholder": setting.placeholder or None,
        "step": int(setting.step or 1) if is_whole else setting.step or 0.01,
        "format": "%d" if is_whole else "%.15g",
    }


def _within_bounds(setting: Setting, on_change: Callable[[Any], None]) -> Callable[[Any], None]:
    def enter(number: float | None) -> None:
        if number is None and setting.is_optional:
            on_change(None)
        elif number is None or not setting.is_within_bounds(number):
            state.report_error(f"{setting.label} takes {setting.numbers_accepted()}.")
        elif abs(number) > LARGEST:
            state.report_error(f"{setting.label} takes no number as large as that.")
        else:
            on_change(number)

    return enter


def _choice_arguments(setting: Setting, widget: Widget, value: Any) -> dict[str, Any]:
    labels = dict(setting.labels())
    if setting.other_values and value is not None:
        labels.setdefault(value, value)
    found: dict[str, Any] = {
        "options": list(labels),
        "format_func": lambda choice: labels.get(choice, choice),
    }
    if setting.meanings and widget == st.radio:
        found["captions"] = [setting.meanings[choice] for choice in labels]
    elif setting.meanings:
        lines = (f"**{labels[choice]}.** {setting.meanings[choice]}" for choice in labels)
        found["help"] = "  \n".join([setting.help, *lines])
    if widget == st.selectbox and setting.is_optional:
        found["index"] = None
    if widget in (st.selectbox, st.multiselect):
        found["placeholder"] = setting.placeholder or None
        found["accept_new_options"] = setting.other_values
    return found
