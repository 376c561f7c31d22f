"""One visitor's workspace, and widgets that are tied to it."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import streamlit as st
from starlette.responses import Response

from core.data.table import Table
from core.errors import UserError
from core.prepare.prepare import Prepared
from core.present.names import abridger
from core.settings import Changes, Settings
from core.study import trees
from core.study.autosave import KeptWork, UnreadableWork
from core.study.document import Document, require_table
from core.study.study import Study
from core.study.visit import Visit
from core.study.workspace import Revision, Workspace
from core.tree.model import TreeModel
from core.tree.split import Path
from pages.widgets import layout, text, work
from pages.widgets.gateway import KEY_COOKIE, SETTINGS_COOKIE, Delivery, is_owner, with_cookie

P = ParamSpec("P")
T = TypeVar("T")

SETTINGS_COOKIE_SECONDS = 30 * 86_400
REPLACEMENTS = "state.replacements"
KEPT_WIDGETS = 20
"""No browser is this many values behind."""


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


def column_label() -> Callable[[str], str]:
    """For columns' names, also in a sentence: long ones show the part in which they differ."""
    names = [column.name for column in table().columns] if has_table() else model().schema.names
    return abridger(names)


def prepared() -> Prepared:
    return study().prepared()


def model() -> TreeModel:
    return document().model()


def workspace_for_request() -> Workspace:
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
    workspace_for_request().change(revision, label)


def change_tree(tree_id: int, revision: Callable[[Document], Changes], label: str) -> None:
    """As `change_document`, for the tree of this id, even if another is the current one by then."""

    def revise(document: Document) -> Settings:
        chosen = document.with_settings(trees.switched(document.settings, tree_id))
        return trees.switched(chosen.settings.set(revision(chosen)), document.settings.tree_id)

    change_document(revise, label)


def report_error(problem: str) -> None:
    """Have the next page that is drawn open with this refusal."""
    workspace_for_request().refuse(UserError(problem))


def view() -> dict[str, Any]:
    """What the pages remember about the open table. Another table starts with nothing."""
    return workspace().view


def table_key(key: str) -> str:
    """A key for a widget whose content belongs to the open table."""
    return f"{key}@{workspace().table_number}"


def tree_key(key: str) -> str:
    """A key for a widget whose content belongs to the current tree."""
    return table_key(f"{key}@{document().settings.tree_id}")


def selected() -> Path:
    """The selected node's path. `Tree.find` gives the node, or its nearest ancestor."""
    return view().get("selected", ())


def select(path: Path) -> None:
    """Select the node at this path, on every page."""
    view()["selected"] = tuple(path)


def bind_setting(
    name: str,
    to_widget: Callable[[Any], Any] = lambda value: value,
    from_widget: Callable[[Any], Any] = lambda value: value,
) -> dict[str, Any]:
    """Arguments that tie a widget to a setting, as in `st.slider(..., **bind_setting(name))`."""
    return bind_value(
        f"setting:{name}",
        to_widget(document().settings.get(name)),
        lambda value: change({name: from_widget(value)}),
    )


def bind_value(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and pass what the user enters to `on_change`.

    With every click the browser reports all widgets as it shows them, which may be a drawing or
    two behind. Streamlit would take an old value for an entry, and so revert the latest change.
    So a value that the user did not enter here gets a new widget, and the old one keeps its own.
    """
    if st.session_state.get(_widget_key(key), value) != value:
        st.session_state[REPLACEMENTS][key] += 1
        st.session_state.pop(_widget_key(key, back=KEPT_WIDGETS), None)
    own_key = _widget_key(key)
    st.session_state.setdefault(own_key, value)
    return {
        "key": own_key,
        "on_change": lambda: on_change(st.session_state[own_key]),
        "persist_state": "session",  # Sends the value again if a run was cut short before it went.
    }


def _widget_key(key: str, back: int = 0) -> str:
    """The key of the widget that is bound under `key`, or of one that it has replaced."""
    times = st.session_state.setdefault(REPLACEMENTS, Counter())[key] - back
    return f"{key}#{times}" if times else key


def bound_value(key: str) -> Any:
    """What the widget that was bound under this key holds now."""
    return st.session_state.get(_widget_key(key))


def bind_choice(
    key: str, labels: Mapping[int, str], value: int, on_change: Callable[[int], None]
) -> dict[str, Any]:
    """As `bind_value`, for a select box of ids whose `labels` can change.

    The browser holds and reports a label. One from before a renaming is not a choice.
    """

    def choose(choice: int | str) -> None:
        if not isinstance(choice, str):
            on_change(choice)

    binding = bind_value(key, value, choose)
    if st.session_state.get(f"{key}.label") != labels[value]:
        st.session_state.update({binding["key"]: value, f"{key}.label": labels[value]})
    return binding | {"options": list(labels), "format_func": labels.__getitem__}


def bind_view(key: str, value: object) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and puts what is entered in the view."""
    table_view = view()
    return bind_value(key, value, lambda entered: table_view.update({key: entered}))


def begin_page(page_params: Mapping[str, str]) -> bool:
    """Carry out and keep the requested changes. The address then names the work, for a reload,
    beside the page's own `page_params`.

    Returns whether the Data page should open: for a table that the visitor has just brought in, or
    one that needs an answer before it can be read.
    """
    if "visit" not in st.session_state:
        _start_visit()
    table_before = workspace().table_number
    had_requests = visit().apply_requests()
    follow_new_table = st.session_state.pop("follow_new_table", True)
    refusal, notice = workspace().refusal, workspace().notice
    needs_answer = False
    if had_requests:
        if refusal and refusal.tried:
            needs_answer = refusal.is_new
        elif refusal:
            st.session_state["message"] = (refusal.message, "error")
        elif notice:
            st.session_state["message"] = (notice, "info")
    params = {**visit().params, **page_params}
    if params != st.query_params.to_dict():
        st.query_params.from_dict(params)
    layout.clear_redraw()
    _send_settings_cookie()
    return needs_answer or (workspace().table_number != table_before and follow_new_table)


def forget(work: KeptWork | UnreadableWork) -> None:
    """Delete kept work, and stay on this page."""
    visit().forget(work)
    st.session_state["follow_new_table"] = False


def show_message() -> None:
    """Show the outcome of the latest request, until the visitor does something else."""
    if message := st.session_state.pop("message", None):
        with st.container(key="problem"):
            text.alert(*message)
        layout.redraw_all()


def _start_visit() -> None:
    key = str(st.context.cookies.get(KEY_COOKIE, ""))
    cookie = str(st.context.cookies.get(SETTINGS_COOKIE, ""))
    new = Visit(
        st.query_params.to_dict(), work.run, key, cookie, is_owner=is_owner(st.context.cookies)
    )
    new.workspace = st.session_state.setdefault("workspace", new.workspace)
    st.session_state.update(visit=new, sent_cookie=cookie, follow_new_table=new.has_destination)


def _send_settings_cookie() -> None:
    """Only an HTTP response can set a cookie, so a hidden image has the browser ask for one."""
    cookie = visit().settings_cookie
    if cookie != st.session_state["sent_cookie"]:
        response = Response(status_code=204)
        with_cookie(response, SETTINGS_COOKIE, cookie, SETTINGS_COOKIE_SECONDS)
        st.session_state.update(sent_cookie=cookie, cookie_delivery=Delivery(visit().key, response))
    delivery = st.session_state.get("cookie_delivery")
    if delivery and not delivery.arrived.is_set():
        st.container(key="unseen-cookie").html(f'<img alt="" src="{delivery.address}">')
