"""The findings, each with its remedy one click away."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from core.prepare.preparation import RESPONSE_ROLES, Role
from core.present.inspection.findings import Finding, Remedy
from core.settings import Settings
from core.study import inspection
from core.study.study import Study
from core.study.update_settings import set_role, with_target
from pages.widgets import layout, state, text

BADGES = {
    "problem": ":red-badge[:material/error: Problem]",
    "check": ":orange-badge[:material/help: Check]",
    "handled": ":green-badge[:material/check: Handled]",
}
BUTTONS = 3
DONE = "inspect.done"


def headline() -> None:
    text.say(inspection.findings(state.study()).headline)


def section() -> None:
    findings = inspection.findings(state.study())
    cards(findings.found)
    text.caption(findings.coverage)


def cards(findings: Sequence[Finding]) -> None:
    """A card for each finding, below the way back from the latest remedy."""
    turn, brief = _guarded_turn(), state.column_label()
    with st.container():
        _offer_undo(turn)
    for finding in findings:
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"{BADGES[finding.level]} **{text.literal(brief(finding.title))}**")
            text.say(brief(finding.detail))
            _remedies(finding, f"{turn}.{finding.title}")


def answers(finding: Finding) -> None:
    """One finding's reason and buttons, to go under a verdict that names it."""
    turn, brief = _guarded_turn(), state.column_label()
    text.caption(brief(f"{finding.title}. {finding.detail}"))
    _remedies(finding, f"{turn}.{finding.title}")


def _guarded_turn() -> str:
    """The start of the buttons' keys. They ignore clicks just after a change."""
    workspace = state.workspace()
    turn = f"remedy-{workspace.table_number}-{len(workspace.undo_stack)}"
    layout.guard_double_click("remedy", turn)
    return turn


def _remedies(finding: Finding, key: str) -> None:
    many, brief = len(finding.remedies) > BUTTONS, state.column_label()
    with st.container(horizontal=True):
        for at, remedy in enumerate(finding.remedies[: 1 if many else None]):
            st.button(
                text.literal(brief(remedy.label)),
                key=f"{key}.{remedy.label}",
                type="primary" if at == 0 and finding.level == "problem" else "secondary",
                on_click=_apply,
                args=(remedy,),
            )
        if many:
            others = {remedy.label: remedy for remedy in finding.remedies[1:]}
            st.selectbox(
                "Or one of them",
                list(others),
                index=None,
                format_func=brief,
                placeholder="Or just one…",
                label_visibility="collapsed",
                width=300,
                **state.bind_value(f"{key}.one", None, lambda label: _apply(others[label])),
            )


def _apply(remedy: Remedy) -> None:
    state.view()[DONE] = remedy.label
    for role in RESPONSE_ROLES:  # Such a role changes the task too, and all that depends on it.
        if name := remedy.changes.get(f"preparation.{role}"):
            target = remedy.changes.get("preparation.target")
            state.change(partial(_giving_role, target, name, role), remedy.label)
            return
    state.change(remedy.changes, remedy.label)


def _giving_role(target: str | None, name: str, role: Role, study: Study) -> Settings:
    if target is None:
        return set_role(study, name, role)
    return with_target(study.settings, target).set({f"preparation.{role}": name})


def _offer_undo(key: str) -> None:
    """A remedy can remove its own finding, so the way back is kept apart."""
    past = state.workspace().undo_stack
    if past and past[-1].label == state.view().get(DONE):
        with st.container(horizontal=True, vertical_alignment="center"):
            done = text.literal(past[-1].label)
            st.markdown(f":green[:material/check:] Done: {done}", width="content")
            st.button(
                "Undo",
                f"{key}.undo",
                icon=":material/undo:",
                on_click=lambda: state.workspace_for_request().undo(),
            )
