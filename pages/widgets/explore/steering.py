"""Editing the tree: the buttons, the list of edits with their prices, and edits made void."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.analysis.splits.node import NodeRows
from core.analysis.splits.steering import (
    Edits,
    History,
    grow_below,
    held_back,
    make_leaf,
    price,
    price_in_words,
    remove,
    with_reason,
)
from core.errors import UserError
from core.tree.edits import Edit, pins_for
from pages.widgets import state, text, work
from pages.widgets.explore import steps
from pages.widgets.explore.focus import Focus

TAB_KEY, EDITS_TAB = "explore.tab", "Edits"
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
    else:
        # What an edit costs is the next thing to see.
        if _edits():
            st.session_state[TAB_KEY] = EDITS_TAB


def buttons(focus: Focus) -> None:
    model, path, history, edits = focus.model, focus.path, _history(), _edits()
    is_leaf = bool(model.tree.is_leaf[focus.node])
    can_grow = is_leaf or bool(held_back(edits, path))

    def grow(edits: Edits) -> Edits:
        return grow_below(edits, model, NodeRows.at(focus.fit, path), path)

    actions: list[tuple[str, bool, Callable[[], None]]] = [
        ("Make this a leaf", not is_leaf, lambda: apply(lambda e: make_leaf(e, model, path))),
        ("Grow automatically below", can_grow, lambda: apply(grow)),
        ("Undo", bool(history.past or edits), lambda: _set(*history.undo(edits))),
        ("Redo", bool(history.future), lambda: _set(*history.redo(edits))),
        ("Reset", bool(edits), lambda: apply(lambda _: ())),
    ]
    with st.container(horizontal=True, gap="xsmall"):
        for label, enabled, action in actions:
            st.button(label, disabled=not enabled, on_click=action)


def edit_list(focus: Focus) -> None:
    edits = _edits()
    if not edits:
        st.caption(
            "This tree is all the search's own. Select a node, then make it a leaf or use a split "
            "from **Try a split**. Each edit is listed here with its price."
        )
        return
    for position, edit in reversed(list(enumerate(edits))):
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{text.literal(edit.summary)}**")
            text.say(_price(focus, position))
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text_input(
                    "Reason",
                    placeholder="Your reason, for the report",
                    label_visibility="collapsed",
                    max_chars=500,
                    **state.tied(
                        f"explore.reason.{position}", edit.reason, partial(_explain, edit)
                    ),
                )
                st.button(
                    "Remove",
                    type="tertiary",
                    key=f"explore.remove.{position}",
                    on_click=apply,
                    args=(partial(remove, edit),),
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


def _explain(edit: Edit, reason: str) -> None:
    st.session_state["history"] = _history().with_reason(edit, reason)
    state.change({"edits": with_reason(_edits(), edit, reason)})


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
