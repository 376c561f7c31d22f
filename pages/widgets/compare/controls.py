"""Which models take part, what they are judged by, and how the SVMs are set."""

from typing import Any, get_args

import streamlit as st

from core.analysis.comparison.rival_settings import is_balanced, why_unavailable
from core.present.comparison.results import rival_name
from core.settings.comparison import Rival
from pages.widgets import state
from pages.widgets.setting import setting_widget
from pages.widgets.train.controls import measure_choice


def controls() -> None:
    settings, train = state.study().settings, state.prepared().train
    chosen = settings.comparison.rivals
    offered = [one for one in get_args(Rival) if one in chosen or not why_unavailable(one, train)]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        setting_widget(
            "comparison.rivals",
            st.pills,
            options=offered,
            format_func=lambda kind: rival_name(kind, train.schema.target),
            selection_mode="multi",
            wrap=True,
        )
        with st.container(width=200):
            measure_choice(state.study())
        setting_widget("comparison.tune", st.toggle, stays=True)
    folded = st.expander("Settings", key="compare:settings", on_change="rerun")
    if folded.open:
        with folded:
            _svm_settings(is_balanced(settings))
            st.caption("Changing these changes your tree on every page.")
            _tree_settings()


def _svm_settings(balanced: bool) -> None:
    both, linear, kernel = st.columns(3, gap="medium")
    with both:
        setting_widget("comparison.scaling")
        setting_widget("comparison.C", stays=True)
        setting_widget("comparison.tune_seconds")
    with linear:
        setting_widget("comparison.loss", stays=True)
        setting_widget("comparison.intercept", stays=True)
        setting_widget("comparison.balanced", value=balanced)
    with kernel:
        setting_widget("comparison.kernel", stays=True)
        setting_widget("comparison.gamma", stays=True)
        setting_widget("comparison.degree")


def _tree_settings() -> None:
    """The few settings of other pages that a published comparison usually states."""
    tree, rows, columns = st.columns(3, gap="medium")
    with tree:
        setting_widget("growth.max_depth")
        setting_widget("growth.min_samples_leaf")
    with rows:
        setting_widget("preparation.test_size")
        setting_widget("preparation.seed")
    with columns:
        _leave_out()
        st.checkbox(
            "Prune",
            help="Ticking it again brings back the size that you chose.",
            **state.bind_setting("prune"),
        )
        setting_widget("growth.class_weight", st.checkbox, label="Balanced weights for your tree")
        setting_widget("preparation.group_copies")


def _leave_out() -> None:
    schema = state.prepared().schema
    used = state.study().settings.preparation.used
    off = [name for name, on in used.items() if not on and name != schema.target.name]

    def change(chosen: list[Any]) -> None:
        switched = dict.fromkeys(off, True) | dict.fromkeys(chosen, False)
        state.change({"preparation.used": used | switched})

    options = sorted({*off, *schema.names})
    st.multiselect(
        "Leave out",
        options,
        format_func=state.column_label(),
        **state.bind_value("compare:left_out", off, change),
    )
