"""One visitor's workspace, and widgets that are tied to it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import streamlit as st
from starlette.responses import Response

from core.data.table import Table
from core.errors import UserError
from core.prepare.prepare import Prepared
from core.settings import Changes, Settings
from core.study.autosave import KeptWork, UnreadableWork
from core.study.document import Document, require_table
from core.study.study import Study
from core.study.visit import Visit
from core.study.workspace import Revision, Workspace
from core.tree.model import TreeModel
from core.tree.split import Path
from pages.widgets import layout, text, work
from pages.widgets.gateway import KEY_COOKIE, SETTINGS_COOKIE, Delivery, with_cookie

P = ParamSpec("P")
T = TypeVar("T")

REMEMBERED_SECONDS = 30 * 86_400


def visit() -> Visit:
    return st.session_state["visit"]


def workspace() -> Workspace:
    return st.session_state["workspace"]


def document() -> Document:
    """What is open, for a page that works without the table too."""
    return workspace().study


def study() -> Study:
    """For a page that needs the table. Without one, the page ends here and asks for it."""
    return require_table(document())


def has_table() -> bool:
    return isinstance(document(), Study)


def with_table(part: Callable[Concatenate[Study, P], T]) -> Callable[P, T | None]:
    """A part of a page that is given the study, and is left out where there is no table."""

    @wraps(part)
    def draw(*arguments: P.args, **named: P.kwargs) -> T | None:
        return part(study(), *arguments, **named) if has_table() else None

    return draw


def table() -> Table:
    return study().table()


def prepared() -> Prepared:
    return study().prepared()


def model() -> TreeModel:
    return document().model()


def changing() -> Workspace:
    """The workspace, for a request that the next run of the whole page will carry out."""
    layout.redraw_all()
    return workspace()


def change(revision: Changes | Callable[[Study], Changes | Settings], label: str = "") -> None:
    """Request a change, from a callback or before an `st.rerun`."""
    if callable(revision):
        change_document(lambda document: revision(require_table(document)), label)
    else:
        change_document(revision, label)


def change_document(revision: Revision, label: str = "") -> None:
    """As `change`, with a revision that can be worked out without the table."""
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
        to_widget(document().settings.get(name)),
        lambda value: change({name: from_widget(value)}),
    )


def tied(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and pass what the user enters to `on_change`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def remembered(key: str, value: object) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and puts what is entered in the view."""
    kept = view()
    return tied(key, value, lambda entered: kept.update({key: entered}))


def begin(*, linked: bool) -> bool:
    """Before each page: carry out what was requested, and keep it. A `linked` page's address then
    names the work. Says whether a table has just been brought in, or has just asked for an answer.
    """
    if "visit" not in st.session_state:
        _arrive()
    now, before = workspace(), workspace().turn
    fresh = visit().settle()
    is_expected = st.session_state.pop("expected", True)
    is_waiting = bool(fresh and now.refusal and now.refusal.tried and now.refusal.is_new)
    problem = now.refusal.message if now.refusal and not now.refusal.tried else None
    if fresh and (problem or now.notice):
        st.session_state["message"] = (problem, "error") if problem else (now.notice, "info")
    if linked and visit().params != st.query_params.to_dict():
        st.query_params.from_dict(visit().params)
    layout.now_current()
    _have_remembered()
    return is_waiting or (now.turn != before and is_expected)


def forget(work: KeptWork | UnreadableWork) -> None:
    visit().forget(work)
    st.session_state["expected"] = False


def tell() -> None:
    """Show the outcome of the latest request, until the visitor does something else."""
    if message := st.session_state.pop("message", None):
        with st.container(key="problem"):
            text.alert(*message)
        layout.redraw_all()


def _arrive() -> None:
    key, remembered = (str(st.context.cookies.get(n, "")) for n in (KEY_COOKIE, SETTINGS_COOKIE))
    new = Visit(st.query_params.to_dict(), work.run, key, remembered)
    new.workspace = st.session_state.setdefault("workspace", new.workspace)
    st.session_state.update(visit=new, remembered=remembered, expected=new.has_destination)


def _have_remembered() -> None:
    """Have the browser hold the settings, which it can be told to only in answer to a request."""
    if (wanted := visit().settings_cookie) != st.session_state["remembered"]:
        answer = with_cookie(Response(status_code=204), SETTINGS_COOKIE, wanted, REMEMBERED_SECONDS)
        st.session_state.update(remembered=wanted, reminder=Delivery(visit().key, answer))
    if (reminder := st.session_state.get("reminder")) and not reminder.arrived.is_set():
        st.container(key="unseen-reminder").html(f'<img alt="" src="{reminder.address}">')
