"""The findings, each with its remedy one click away."""

import streamlit as st

from core.analysis.inspection.findings import Finding, Remedy
from pages.widgets import state, text
from pages.widgets.inspect import results

BADGES = {
    "problem": ":red-badge[:material/error: Problem]",
    "check": ":orange-badge[:material/help: Check]",
    "handled": ":green-badge[:material/check: Handled]",
}
BUTTONS = 3


def section() -> None:
    examination = results.examination()
    text.say(examination.headline)
    _offer_undo()
    for position, finding in enumerate(examination.findings):
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"{BADGES[finding.level]} **{text.literal(finding.title)}**")
            text.say(finding.detail)
            _remedies(finding, f"remedy.{position}")


def _remedies(finding: Finding, key: str) -> None:
    def button(at: int) -> None:
        remedy = finding.remedies[at]
        st.button(
            text.literal(remedy.label),
            key=f"{key}.{at}",
            type="primary" if at == 0 and finding.level == "problem" else "secondary",
            on_click=_apply,
            args=(remedy,),
        )

    many = len(finding.remedies) > BUTTONS
    with st.container(horizontal=True):
        for at in range(1 if many else len(finding.remedies)):
            button(at)
        if many:
            others = {remedy.label: remedy for remedy in finding.remedies[1:]}
            st.selectbox(
                "Or one of them",
                list(others),
                index=None,
                placeholder="Or just one…",
                label_visibility="collapsed",
                width=300,
                **state.tied(f"{key}.one", None, lambda label: _apply(others[label])),
            )


def _apply(remedy: Remedy) -> None:
    state.change(remedy.changes, remedy.label)


def _offer_undo() -> None:
    """A remedy can remove its own finding, so the way back is kept apart."""
    past = state.workspace().past
    if past and past[-1].label:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f":green[:material/check:] Done: {text.literal(past[-1].label)}", width="content"
            )
            st.button("Undo", icon=":material/undo:", on_click=lambda: state.changing().undo())
