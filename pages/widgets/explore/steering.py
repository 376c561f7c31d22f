"""Editing the tree: the buttons, the list of edits with their prices, and edits made void."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.analysis.splits.node import NodeRows
from core.analysis.splits.steering import (
    Edits,
    grow_below,
    held_back,
    make_leaf,
    price,
    price_in_words,
    remove,
    with_reason,
)
from core.study.study import Study
from core.tree.edits import Edit, pins_for
from pages.widgets import saving, state, text, work
from pages.widgets.explore import steps
from pages.widgets.explore.focus import Focus

TAB_KEY, EDITS_TAB = "explore.tab", "Edits"
SEEN_ALL = (
    "A split made by hand has seen all training rows, so cross-validation may flatter it. "
    "Only the test rows judge it fairly."
)


def _edits() -> Edits:
    return state.study().settings.edits


def apply(edit: Callable[[Edits], Edits]) -> None:
    """Replace the edits with what a function makes of them."""
    state.change(lambda study: {"edits": edit(study.settings.edits)})
    steps.show_all()
    st.session_state[TAB_KEY] = EDITS_TAB  # What an edit costs is the next thing to see.


def buttons(focus: Focus) -> None:
    model, path, edits = focus.model, focus.path, _edits()
    is_leaf = bool(model.tree.is_leaf[focus.node])
    can_grow = is_leaf or bool(held_back(edits, path))

    def grow(edits: Edits) -> Edits:
        return grow_below(edits, model, NodeRows.at(focus.fit, path), path)

    actions: list[tuple[str, bool, Callable[[], None]]] = [
        ("Make this a leaf", not is_leaf, lambda: apply(lambda e: make_leaf(e, model, path))),
        ("Grow automatically below", can_grow, lambda: apply(grow)),
        ("Reset", bool(edits), lambda: apply(lambda _: ())),
    ]
    with st.container(horizontal=True, gap="xsmall"):
        for label, enabled, action in actions:
            st.button(label, disabled=not enabled, on_click=action)
        saving.history_buttons("explore")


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
            st.markdown(f"**{edit.action}**")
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
    study = state.study()
    if position in focus.fit.voided:
        return f"Not in force: {focus.fit.voided[position]}."
    so_far = study.with_settings(study.settings.replace(edits=_edits()[: position + 1]))
    paid = work.compute(
        "Cross-validating the edit",
        f"explore.price.{position}",
        (so_far.fit_key, study.settings.alpha),
        lambda: price(focus.fit, study.settings, position),
    )
    return price_in_words(paid, focus.fit)


def _explain(edit: Edit, reason: str) -> None:
    state.change({"edits": with_reason(_edits(), edit, reason)})


def void_notice() -> None:
    """On any page: name the edits that a change has made void, and offer the way back."""
    study, edits = state.study(), _edits()
    voided = {}
    if edits and study.source:
        train = state.prepared().train
        voided = study.memo.get("voided", study.fit_key, lambda: pins_for(train, edits)[1])
    if not voided:
        return
    for position, reason in voided.items():
        text.alert(f"Edit {position + 1} no longer applies: {reason}.", "warning")
    kept = tuple(edit for position, edit in enumerate(edits) if position not in voided)
    with st.container(horizontal=True):
        if state.workspace().past:
            st.button("Undo that change", on_click=lambda: state.changing().undo(_all_apply))
        st.button("Drop the void edits", on_click=apply, args=(lambda _: kept,))


def _all_apply(study: Study) -> bool:
    return not pins_for(study.prepared().train, study.settings.edits)[1]
