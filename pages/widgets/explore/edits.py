"""Editing the tree: the buttons, the question before a loss, the list of edits, and stale ones."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.analysis.splits.editing import Draft, Request
from core.present.splits import edits as words
from core.settings import Changes
from core.study import editing
from core.study.document import require_table
from core.study.splits import SelectedNode
from core.study.study import Study
from core.tree.edits import Action, Edit
from core.wording import count
from pages.widgets import layout, state, text
from pages.widgets.explore import sections

TAB_KEY, EDITS_TAB = "explore.tab", "Edits"
MAX_LISTED = 20
AT_A_TIME = 6
"""So many edits are listed at first, and twice as many after each click."""
PRICED = 2
"""A price takes two fits, so only the latest edits show theirs unasked."""
Plan = Callable[[Study], tuple[Draft, Callable[[Study], Changes]]]
"""Gives what a change would lose, and the way to make it."""


def ask(label: str, request: Callable[[], Request]) -> None:
    """Make an edit. It is worked out once all that was typed before the click has arrived."""

    def plan(study: Study) -> tuple[Draft, Callable[[Study], Changes]]:
        wanted = request()
        return editing.draft(study, wanted), partial(editing.apply_edit, request=wanted)

    _propose(label, plan)


def buttons(focus: SelectedNode) -> None:
    below = f" and the {count(focus.splits_below, 'split')} below it" if focus.splits_below else ""
    actions = (
        (
            "Make this a leaf",
            partial(_at_selected_node, "leaf"),
            bool(focus.split),
            f"Takes away this node's split{below}.",
        ),
        (
            "Grow automatically below",
            partial(_at_selected_node, "grow"),
            focus.can_grow,
            "A leaf gets its best split. Below any other node, the tree grows anew.",
        ),
    )
    with st.container(horizontal=True, gap="xsmall", width="content"):
        for label, request, enabled, meaning in actions:
            st.button(
                label,
                key=f"explore.{label}",
                disabled=not enabled,
                on_click=ask,
                args=(label, request),
                help=meaning,
            )
        layout.guard_double_click("freezing", f"frozen-{focus.is_frozen}")
        if focus.is_frozen:
            st.button(
                "Unfreeze", key="freezing.off", icon=":material/lock_open:", on_click=_unfreeze
            )
        else:
            st.button(
                "Freeze",
                key="freezing.on",
                icon=":material/lock:",
                on_click=partial(ask, "Freeze the tree", partial(Request, "freeze")),
                help="Keeps every split as it is, so that no later setting regrows or prunes it.",
            )


def _at_selected_node(action: Action) -> Request:
    """The selection may be newer than the page on which the button was drawn."""
    tree = state.model().tree
    return Request(action, tree.path(tree.find(state.selected())))


def question() -> None:
    """Name all that the edit which is waiting would discard, and make it only if told to."""
    view = state.view()

    @st.dialog("This would discard", on_dismiss=lambda: view.pop("waiting", None))
    def dialog(label: str, draft: Draft, revision: Callable[[Study], Changes]) -> None:
        _bullets(words.losses(draft, state.model()))
        with st.container(horizontal=True):
            go, cancel = st.button("Discard and go on", type="primary"), st.button("Cancel")
        if go or cancel:
            was_waiting = view.pop("waiting", None)  # A second click finds nothing.
            if go and was_waiting:
                _show_outcome()
                state.change(revision, label)
            st.rerun()

    if waiting := view.get("waiting"):
        dialog(*waiting)


def edit_list(focus: SelectedNode) -> None:
    study = state.study()
    edits, void = study.settings.edits, editing.stale_edits(study).void
    _rounding(focus)
    if not edits:
        st.caption(
            "You have not edited this tree. Select a node, then make it a leaf or use a split "
            "from **Split**. Each edit is listed here with its effect on the score."
        )
        return
    ids, standing = editing.edit_ids(edits), editing.standing_edits(study)
    asked = state.view().setdefault("explore.priced", set())
    layout.guard_double_click("remove-edit", f"edits-{len(edits)}")
    listed = state.view().get("explore.listed", AT_A_TIME)
    for position, edit in list(enumerate(edits))[::-1][:listed]:
        with st.container(border=True, gap="xsmall"):
            now = None if position in void else standing[position]
            title = (
                words.describe_edit(now, focus.model) if now else words.describe_edit(edit, None)
            )
            st.markdown(f"**{text.literal(title)}**")
            if position in void:
                text.say(f"No longer applies: {void[position]}.")
            elif not now:
                text.say(words.NOTHING_LEFT)
            elif edit.action == "freeze":
                st.markdown("No setting regrows or prunes it. You can still edit it.")
            elif position < len(edits) - PRICED and ids[position] not in asked:
                key = state.tree_key(f"explore.price.{ids[position]}")
                st.button(
                    "Show its price",
                    key=key,
                    type="tertiary",
                    on_click=asked.add,
                    args=(ids[position],),
                )
            else:
                price = editing.price_of(study, position)
                text.say(
                    words.price_in_words(price, edit, sections.own_impurity(focus), focus.model)
                )
            _reason_and_removal(edit, ids[position])
    if (earlier := len(edits) - listed) > 0:
        st.button(
            f"Show earlier edits ({earlier:,} more)",
            key="explore.earlier",
            on_click=state.view().update,
            args=({"explore.listed": 2 * listed},),
        )
    st.caption(words.SEEN_ALL)
    st.button("Remove all edits", on_click=_remove_all)


@state.with_table
def void_notice(study: Study) -> None:
    """On any page: name the edits that a change has overtaken, and offer the way back."""
    edits, stale = study.settings.edits, editing.stale_edits(study)
    for position, reason in stale.void.items():
        text.alert(words.void_in_words(edits[position], reason), "warning")
    for position, lost in stale.cut_short.items():
        text.alert(words.cut_short_in_words(edits[position], lost), "warning")
    if stale:
        with st.container(horizontal=True):
            if state.workspace().undo_stack:
                st.button("Undo that change", on_click=_undo_until_none_is_stale)
            label = "Keep the tree as it is now"
            st.button(label, on_click=state.change, args=(editing.accept_stale_edits, label))
    with layout.show_user_errors():
        if broken := editing.broken_effects(study):
            text.alert(words.broken_in_words(broken), "warning")


def _bullets(items: list[str]) -> None:
    more = [f"and {len(items) - MAX_LISTED:,} more"] if len(items) > MAX_LISTED else []
    st.markdown("\n".join(f"- {text.literal(item)}" for item in (*items[:MAX_LISTED], *more)))


def _undo_until_none_is_stale() -> None:
    state.workspace_for_request().undo(
        lambda document: not editing.stale_edits(require_table(document))
    )


def _propose(label: str, plan: Plan) -> None:
    view = state.view()

    def revise(study: Study) -> Changes:
        draft, revision = plan(study)
        if draft.loses_work:
            view["waiting"] = (label, draft, revision)
            return {}
        changes = revision(study)
        _show_outcome()
        return changes

    state.change(revise, label)


def _show_outcome() -> None:
    sections.show_every_step()
    st.session_state[TAB_KEY] = EDITS_TAB  # What an edit costs is the next thing to see.


def _taking_back(draft: Draft) -> tuple[Draft, Callable[[Study], Changes]]:
    return draft, partial(editing.keep_edits, kept=draft.edits)


def _remove(edit_id: str) -> None:
    _propose("Remove an edit", lambda study: _taking_back(editing.without_edit(study, edit_id)))


def _remove_all() -> None:
    _propose("Remove all edits", lambda study: _taking_back(Draft((), study.settings.edits)))


def _unfreeze() -> None:
    def without_freeze(study: Study) -> Changes:
        return editing.keep_edits(
            study, tuple(e for e in study.settings.edits if e.action != "freeze")
        )

    state.change(without_freeze, "Unfreeze the tree")


def _reason_and_removal(edit: Edit, edit_id: str) -> None:
    tree_id = state.study().settings.tree_id

    def explain(reason: str) -> None:
        state.change_tree(
            tree_id, partial(editing.with_reason, edit_id=edit_id, reason=reason), "Give a reason"
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        st.text_input(
            "Reason",
            placeholder="Your reason, for the report",
            label_visibility="collapsed",
            max_chars=500,
            **state.bind_value(state.tree_key(f"explore.reason.{edit_id}"), edit.reason, explain),
        )
        key = state.tree_key(f"remove-edit.{edit_id}")
        st.button("Remove", type="tertiary", key=key, on_click=_remove, args=(edit_id,))


def _rounding(focus: SelectedNode) -> None:
    box = st.expander("Round thresholds", key="explore.rounding", on_change="rerun")
    if not box.open:
        return
    with box:
        study, scopes = state.study(), ("All", "The selected node's")
        scope = st.segmented_control(
            "Thresholds to round",
            scopes,
            required=True,
            size="small",
            help="Each goes to the roundest value that sends at most 5% of its node's rows the "
            "other way. The splits below it stay. All leaves your own thresholds alone.",
            **state.bind_view("explore.scope", state.view().get("explore.scope", "All")),
        )
        request = Request("round") if scope == "All" else Request("round", focus.path, alone=True)
        if not (price := editing.preview_price(study, request)):
            st.caption("There is no threshold here that a rounder one could replace.")
            return
        edit = editing.draft(study, request).edits[-1]
        text.say(words.price_in_words(price, edit, sections.own_impurity(focus), focus.model))
        st.button("Round", type="primary", on_click=ask, args=("Round thresholds", lambda: request))
        _bullets(words.moves(edit, focus.model))
