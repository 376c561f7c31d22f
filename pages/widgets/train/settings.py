"""The settings of growth, each with scikit-learn's name for it."""

from typing import Any

import streamlit as st

from core.settings.catalog import SETTINGS
from core.study import scores
from core.study.study import Study
from pages.widgets import state
from pages.widgets.setting import Widget, control, setting_widget

HEIGHT = 400
"""They scroll within the panel, so that the tree stays in sight as they change."""


def settings(study: Study) -> None:
    with st.container(height=HEIGHT, border=True):
        with st.container(horizontal=True, gap="xsmall"):
            _presets()
        _limits(study)
        _rules(study)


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


def _label(name: str) -> str:
    """A setting's label, with any name that scikit-learn has for it."""
    setting = SETTINGS[name]
    return f"{setting.label} ({setting.sklearn})" if setting.sklearn else setting.label


def _setting(name: str, widget: Widget | None = None, **arguments: Any) -> None:
    setting_widget(name, widget, label=_label(name), **arguments)


def _limits(study: Study) -> None:
    train = study.fit().train
    automatic = study.settings.growth.replace(min_samples_leaf=None)
    leaf_size = automatic.leaf_size(train.size, train.n_originals)
    _alpha(study)
    _setting("growth.max_depth")
    _setting("growth.min_samples_leaf", placeholder=f"Automatic: {leaf_size:,}")
    _setting("growth.min_samples_split")
    _setting("growth.max_leaf_nodes")
    _setting("growth.min_impurity_decrease")
    _setting("growth.max_features")
    _setting("folds", placeholder=f"Automatic: {len(study.fit().resampling)}")


def _alpha(study: Study) -> None:
    """It shows the alpha of the present size, however that was chosen."""
    control(
        SETTINGS["alpha"],
        scores.alpha(study),
        lambda alpha: state.change({"alpha": alpha, "prune": True}),
        label=_label("alpha"),
        key="train.alpha",
    )


def _rules(study: Study) -> None:
    model, growth = study.model(), study.settings.growth
    ordered = [c.name for c in model.schema.columns if c.continuous or c.ordered]
    _setting("growth.criterion")
    _setting("growth.categories")
    _effect("growth.increasing", [*ordered, *growth.increasing], growth.decreasing)
    _effect("growth.decreasing", [*ordered, *growth.decreasing], growth.increasing)
    _setting("growth.class_weight", st.toggle)
    _setting("growth.splitter", st.toggle)
    _setting("growth.level_penalty", st.toggle)


def _effect(name: str, columns: list[str], opposite: tuple[str, ...]) -> None:
    _setting(name, options=[column for column in dict.fromkeys(columns) if column not in opposite])
