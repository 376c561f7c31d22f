"""Editing the tree: the buttons, the list of edits with their prices, and edits made void."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.analysis.explore.node import NodeRows
from core.analysis.explore.steering import (
    Edits,
    History,
    grow_below,
    make_leaf,
    price,
    price_in_words,
)
from core.analysis.fitting import pins_for
from core.errors import UserError
from pages.widgets import state, text, work
from pages.widgets.explore import steps
from pages.widgets.explore.focus import Focus

SEEN_ALL = (
    "A split made by hand has seen all training rows, so cross-validation may flatter it. "
    "Only the test rows judge it fairly."
)


def _edits() -> Edits:
    return state.workspace().settings.edits


def _history() -> History:
    return st.session_state.get("history", History())


def _set(history: History, edits: Edits) -> None:
    st.session_state["history"] = history
    state.change({"edits": edits})
    steps.show_all()


def apply(edit: Callable[[Edits], Edits]) -> None:
    """Replace the edits with what a function makes of them, so that it can be undone."""
    try:
        _set(_history().record(_edits()), edit(_edits()))
    except UserError as error:
        state.notify(str(error))


def buttons(focus: Focus) -> None:
    model, path, history, edits = focus.model, focus.path, _history(), _edits()
    is_leaf = bool(model.tree.is_leaf[focus.node])
    edited_below = any(edit.path[: len(path)] == path for edit in edits)

    def grow(edits: Edits) -> Edits:
        return grow_below(edits, model, NodeRows.at(focus.fit, path), path)

    actions: list[tuple[str, str, bool, Callable[[], None]]] = [
        (
            "Make this a leaf",
            "content_cut",
            not is_leaf,
            lambda: apply(lambda e: make_leaf(e, model, path)),
        ),
        ("Grow automatically below", "forest", is_leaf or edited_below, lambda: apply(grow)),
        ("Undo", "undo", bool(history.past or edits), lambda: _set(*history.undo(edits))),
        ("Redo", "redo", bool(history.future), lambda: _set(*history.redo(edits))),
        ("Reset", "restart_alt", bool(edits), lambda: apply(lambda _: ())),
    ]
    with st.container(horizontal=True, gap="xsmall"):
        for label, icon, enabled, action in actions:
            st.button(label, icon=f":material/{icon}:", disabled=not enabled, on_click=action)


def edit_list(focus: Focus) -> None:
    edits = _edits()
    if not edits:
        return
    with st.expander(f"Your edits ({len(edits)})", expanded=True):
        for position, edit in enumerate(edits):
            about, reason = st.columns([3, 2], vertical_alignment="center")
            with about:
                st.markdown(f"**{text.literal(edit.summary)}**")
                text.caption(_price(focus, position))
            reason.text_input(
                "Reason",
                placeholder="Why? The report shows your reason.",
                label_visibility="collapsed",
                max_chars=500,
                **state.tied(
                    f"explore.reason.{position}", edit.reason, partial(_explain, position)
                ),
            )
        st.caption(SEEN_ALL)


def _price(focus: Focus, position: int) -> str:
    workspace = state.workspace()
    if position in focus.fit.voided:
        return f"Not in force: {focus.fit.voided[position]}."
    so_far = workspace.with_settings(workspace.settings.replace(edits=_edits()[: position + 1]))
    paid = work.compute(
        "Cross-validating the edit",
        f"explore.price.{position}",
        (so_far.fit_key, workspace.settings.alpha),
        lambda: price(focus.fit, workspace.settings, position),
    )
    return price_in_words(paid, focus.fit)


def _explain(position: int, reason: str) -> None:
    edits = list(_edits())
    edits[position] = edits[position].replace(reason=reason)
    state.change({"edits": edits})


def void_notice() -> None:
    """On any page: name the edits that a change has made void, and offer the way back."""
    workspace, edits = state.workspace(), _edits()
    voided = {}
    if edits and workspace.source:
        train = state.prepared().train
        voided = workspace.memo.get("voided", workspace.fit_key, lambda: pins_for(train, edits)[1])
    if not voided:
        st.session_state["before_void"] = workspace.settings
        return
    for position, reason in voided.items():
        text.alert(f"The edit “{edits[position].summary}” no longer applies: {reason}.", "warning")
    kept = tuple(edit for position, edit in enumerate(edits) if position not in voided)
    with st.container(horizontal=True):
        if before := st.session_state.get("before_void"):
            earlier = {"reading": before.reading, "preparation": before.preparation}
            st.button(
                "Undo that change", on_click=state.change, args=(earlier | {"edits": before.edits},)
            )
        st.button("Drop the void edits", on_click=apply, args=(lambda _: kept,))
