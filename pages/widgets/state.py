"""One visitor's workspace and selected node, and widgets tied to its settings."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st
from pydantic import ValidationError

from core.analysis.fitting import Fit
from core.data.prepare import Prepared
from core.data.table import Table
from core.errors import OverLimit, UserError
from core.study import link
from core.study.link import opening
from core.study.study import Study
from core.tree.model import TreeModel
from core.tree.split import Path
from pages.widgets import layout, text, work

T = TypeVar("T")

QUICK_TREE = {"growth.max_depth": 4, "folds": 3}


def workspace() -> Study:
    return st.session_state["workspace"]


def table() -> Table:
    return _stage("Reading the table", "table", workspace().table_key, workspace().table)


def prepared() -> Prepared:
    table()
    return _stage("Preparing the rows", "prepared", workspace().prepared_key, workspace().prepared)


def fit() -> Fit:
    prepared()
    try:
        fitted = _stage("Growing and cross-validating", "fit", workspace().fit_key, workspace().fit)
    except OverLimit as error:
        # Without a tree no page would draw the controls that could undo the change.
        last = st.session_state.pop("fitted", None) or workspace().settings.set(QUICK_TREE)
        if last == workspace().settings:
            raise
        st.session_state["workspace"] = workspace().with_settings(last)
        notify(f"{error} The settings were put back to some that it can manage.")
        st.rerun()
    st.session_state["fitted"] = workspace().settings
    return fitted


def model() -> TreeModel:
    if workspace().source:
        fit()
    return workspace().model()


def _stage(label: str, slot: str, key: tuple[object, ...], stage: Callable[[], T]) -> T:
    return stage() if work.ready(slot, key) else work.run(label, slot, key, stage)


def load(new: Study) -> None:
    """Make another table or project the visitor's. Check that it can be prepared first."""
    for name in ("sound", "fitted", "history", "before_void", "selected", "step", "comparison"):
        st.session_state.pop(name, None)
    st.session_state["workspace"] = new
    layout.redraw_all()


def change(changes: dict[str, Any]) -> None:
    """Change settings by their dotted names, from a callback or before an `st.rerun`.

    A change after which the table cannot be prepared is taken back, with a message.
    """
    try:
        settings = workspace().settings.set(changes)
    except ValidationError as error:
        notify(f"That setting was not changed. {error.errors()[0]['msg']}.")
    else:
        st.session_state["workspace"] = workspace().with_settings(settings)
        layout.redraw_all()


def bound(
    name: str,
    to_widget: Callable[[Any], Any] = lambda value: value,
    from_widget: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """Arguments that make a widget show and change a setting: `st.slider(..., **bound(name))`."""
    return tied(
        f"setting:{name}",
        to_widget(workspace().settings.get(name)),
        lambda value: change({name: from_widget(value)}),
    )


def tied(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and pass what the user enters to `on_change`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def stepped(
    key: str, labels: Mapping[T, str], value: T, on_change: Callable[[T], None]
) -> dict[str, Any]:
    """Like `tied`, for a select slider over labelled values, with its options.

    The browser knows a stop by its label alone, so it is told whenever that changes.
    """
    values = {label: stop for stop, label in labels.items()}
    tie = tied(key, labels[value], lambda label: on_change(values[label]))
    return {"options": list(values), **tie}


def following(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Like `tied`, for a box that shows what a slider also sets.

    Each value gets a new widget. An old one could otherwise send back the value that it had a
    moment ago, as if typed, and pull a fast-moving slider back.
    """
    key = f"{key}.{value}"
    return {"key": key, "value": value, "on_change": lambda: on_change(st.session_state[key])}


def selected() -> Path:
    """The selected node's path. `Tree.find` gives the node, or its nearest ancestor."""
    return st.session_state.get("selected", ())


def select(path: Path) -> None:
    st.session_state["selected"] = tuple(path)


def notify(problem: str) -> None:
    """Have the next page that is drawn open with this message."""
    st.session_state["problem"] = problem
    layout.redraw_all()


def begin() -> None:
    """Before each page: open the link on a first visit, and settle the latest changes."""
    if "workspace" not in st.session_state:
        try:
            load(opening(st.query_params.to_dict()))
        except UserError as error:
            load(link.from_params({}))
            notify(str(error))
    if workspace().source:
        _settle()
    if problem := st.session_state.pop("problem", None):
        with st.container(key="problem"):
            text.alert(problem, "error")
    if (params := link.to_params(workspace())) != st.query_params.to_dict():
        st.query_params.from_dict(params)
    layout.now_current()
    if problem:
        layout.redraw_all()  # Whatever the visitor does next takes the message away.


def _settle() -> None:
    try:
        prepared()
    except UserError as error:
        if "sound" not in st.session_state:
            st.session_state["workspace"] = link.from_params({})
        else:
            st.session_state["workspace"] = st.session_state["sound"]
        notify(f"{error} Nothing was changed.")
    st.session_state["sound"] = workspace()
