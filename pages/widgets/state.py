"""One visitor's workspace, and widgets that are tied to it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

from core.analysis.fitting import Fit
from core.data.prepare import Prepared
from core.data.table import Table
from core.errors import UserError
from core.study import link
from core.study.study import Study
from core.study.workspace import Revision, Workspace
from core.tree.model import TreeModel
from core.tree.split import Path
from pages.widgets import layout, text, work

T = TypeVar("T")


def workspace() -> Workspace:
    return st.session_state["workspace"]


def study() -> Study:
    return workspace().study


def table() -> Table:
    return study().table()


def prepared() -> Prepared:
    return study().prepared()


def fit() -> Fit:
    return study().fit()


def model() -> TreeModel:
    return study().model()


def changing() -> Workspace:
    """The workspace, for a request that the next run of the whole page will carry out."""
    layout.redraw_all()
    return workspace()


def change(revision: Revision, label: str = "") -> None:
    """Request a change, from a callback or before an `st.rerun`."""
    changing().change(revision, label)


def notify(problem: str) -> None:
    """Have the next page that is drawn open with this refusal."""
    changing().refuse(UserError(problem))


def view() -> dict[str, Any]:
    """What the pages remember about the table in hand. Another table starts with nothing."""
    return workspace().view


def own_key(key: str) -> str:
    """A key for a widget whose content belongs to the table in hand."""
    return f"{key}@{workspace().turn}"


def selected() -> Path:
    """The selected node's path. `Tree.find` gives the node, or its nearest ancestor."""
    return view().get("selected", ())


def select(path: Path) -> None:
    view()["selected"] = tuple(path)


def bound(
    name: str,
    to_widget: Callable[[Any], Any] = lambda value: value,
    from_widget: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """Arguments that make a widget show and change a setting: `st.slider(..., **bound(name))`."""
    return tied(
        f"setting:{name}",
        to_widget(study().settings.get(name)),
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
    return tied(f"{key}.{value}", value, on_change)


def begin() -> None:
    """Before each page: open the link on a first visit, and carry out what was requested."""
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = link.first_workspace(st.query_params.to_dict(), work.run)
    now = workspace()
    fresh = now.settle()
    problem = now.refusal.message if now.refusal and not now.refusal.tried else now.notice
    if problem and fresh:
        with st.container(key="problem"):
            text.alert(problem, "error")
    if (params := link.to_params(now.study)) != st.query_params.to_dict():
        st.query_params.from_dict(params)
    layout.now_current()
    if problem and fresh:
        layout.redraw_all()  # Whatever the visitor does next takes the message away.
