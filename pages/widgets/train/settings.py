"""The settings of growth, above the tree that they shape."""

from typing import Any

import streamlit as st

from core.settings.catalog import SETTINGS
from core.study import scores
from core.study.study import Study
from core.tree.search import usual_leaf
from pages.widgets import state
from pages.widgets.setting import Widget, control, setting_widget
from pages.widgets.train.size import drawing

WIDTH = 180


def settings(study: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _usual(study)
    with st.expander("More of scikit-learn's parameters"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _rarer(study)
        with st.container(horizontal=True):
            _presets()
    drawing(study)


def _presets() -> None:
    for label, changes, tooltip in (
        ("Our defaults", scores.OUR_DEFAULTS, "Pruned to the best size."),
        (
            "scikit-learn's defaults",
            scores.SKLEARN_DEFAULTS,
            "Grown until the leaves are pure, on one-hot categories, and not pruned.",
        ),
    ):
        tooltip += " It resets growth, pruning and the cut-off, and keeps your edits."
        st.button(label, help=tooltip, on_click=state.change, args=(changes, label))


def _setting(name: str, widget: Widget | None = None, **arguments: Any) -> None:
    """Its tooltip gives any name that scikit-learn has for it."""
    setting = SETTINGS[name]
    if setting.sklearn and not setting.meanings:
        arguments["help"] = f"{setting.help} In scikit-learn: `{setting.sklearn}`."
    setting_widget(name, widget, width="content" if widget else WIDTH, **arguments)


def _usual(study: Study) -> None:
    train, growth = study.fit().train, study.settings.growth
    leaf_size = usual_leaf(train, growth)
    ordered = [c.name for c in train.schema.columns if c.continuous or c.ordered]
    _setting("growth.method")
    _setting("growth.significance")
    _setting(
        "growth.max_depth",
        placeholder=str(growth.replace(max_depth=None).depth_limit or "No limit"),
    )
    _setting("growth.min_samples_leaf", placeholder=f"Automatic: {leaf_size:,}")
    _effect("growth.increasing", [*ordered, *growth.increasing], growth.decreasing)
    _effect("growth.decreasing", [*ordered, *growth.decreasing], growth.increasing)
    _setting("growth.criterion")
    _setting("growth.categories")
    _setting("folds", placeholder=f"Automatic: {len(study.fit().resampling)}")
    _setting("growth.class_weight", st.toggle)


def _rarer(study: Study) -> None:
    _alpha(study)
    _setting("growth.min_samples_split")
    _setting("growth.max_leaf_nodes")
    _setting("growth.min_impurity_decrease")
    _setting("growth.max_features")
    _setting("growth.splitter", st.toggle)
    _setting("growth.level_penalty", st.toggle)
    _setting("growth.early_stopping", st.toggle)


def _alpha(study: Study) -> None:
    """It shows the alpha of the present size, however that was chosen."""
    control(
        SETTINGS["alpha"],
        scores.alpha(study),
        lambda alpha: state.change(lambda now: scores.pruned_to(now, {"alpha": alpha})),
        label=f"{SETTINGS['alpha'].label} (ccp_alpha)",
        width=WIDTH,
        key="train.alpha",
    )


def _effect(name: str, columns: list[str], opposite: tuple[str, ...]) -> None:
    _setting(
        name,
        options=[column for column in dict.fromkeys(columns) if column not in opposite],
        format_func=state.column_label(),
    )
