"""The sections of the Compare page, and its outcome for the report and the project file."""

import streamlit as st

from core.analysis.comparison.summary import ComparisonSummary
from pages.widgets import state


def keep_summary(summary: ComparisonSummary) -> None:
    st.session_state["comparison"] = (_key(), summary)


def latest_summary() -> ComparisonSummary | None:
    """The finished contest, unless the table, the tree or the contest has changed since."""
    key, summary = st.session_state.get("comparison", (None, None))
    return summary if key == _key() else None


def _key() -> tuple[object, ...]:
    workspace = state.workspace()
    return (workspace.model_key, workspace.settings.contest.key)
