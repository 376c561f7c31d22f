"""The engine's other settings, folded away."""

from typing import Any

import streamlit as st

from core.settings import Settings
from pages.widgets import state
from pages.widgets.options import CATEGORIES, CATEGORY_MEANINGS, CRITERIA
from pages.widgets.train.current import Current


def more_settings(now: Current) -> None:
    fold = st.popover("More settings", icon=":material/tune:", key="train.more", on_change="rerun")
    if not fold.open:
        return
    with fold:
        rules, limits = st.columns(2, gap="medium")
        with rules:
            _rules(bool(now.fit.train.n_classes))
        with limits:
            _limits()
        defaults = {name: Settings().get(name) for name in ("folds", "alpha", "cutoff")}
        st.button(
            "Reset to the defaults",
            help="Growth, pruning and the cut-off. Your edits by hand are kept.",
            on_click=state.change,
            args=({**defaults, "growth": Settings().growth.model_dump()},),
        )


def _rules(classes: bool) -> None:
    if classes:
        st.selectbox(
            "Criterion",
            CRITERIA,
            format_func=CRITERIA.__getitem__,
            help="How mixed a node's classes are. Gain ratio is entropy's gain, discounted for "
            "splits into many branches.",
            **state.bound("growth.criterion"),
        )
    st.selectbox(
        "Split categories",
        CATEGORIES,
        format_func=CATEGORIES.__getitem__,
        help="  \n".join(f"**{CATEGORIES[way]}.** {CATEGORY_MEANINGS[way]}" for way in CATEGORIES),
        **state.bound("growth.categories"),
    )
    st.number_input(
        "Folds",
        2,
        20,
        help="Cross-validation deals the training rows into this many parts, and scores each "
        "with a tree grown on the others.",
        **state.bound("folds"),
    )
    if classes:
        st.toggle(
            "Balance the classes",
            help="Weighs the rows so that every class counts equally. Use it for a rare class.",
            **state.bound("growth.class_weight", bool, lambda on: "balanced" if on else None),
        )
    st.toggle(
        "Discount many categories",
        help="A column of many categories can split well by luck. This takes off the gain that "
        "chance alone would give it.",
        **state.bound("growth.level_penalty"),
    )
    st.toggle(
        "Random thresholds",
        help="Tries one random split of each column instead of all of them, as Extra Trees do.",
        **state.bound(
            "growth.splitter", lambda name: name == "random", lambda on: "random" if on else "best"
        ),
    )


def _limits() -> None:
    def limit(label: str, name: str, tooltip: str, least: float, **options: Any) -> None:
        st.number_input(label, least, help=tooltip, **options, **state.bound(f"growth.{name}"))

    limit(
        "Most leaves",
        "max_leaf_nodes",
        "Grows the most useful splits first, and stops at this many leaves.",
        2,
        value=None,
        placeholder="No limit",
    )
    limit("Fewest rows to split", "min_samples_split", "A smaller node stays a leaf.", 2)
    limit(
        "Least fall in impurity",
        "min_impurity_decrease",
        "A split must lower the whole tree's impurity by this much.",
        0.0,
        step=0.001,
        format="%g",
    )
    limit(
        "Columns tried at a node",
        "max_features",
        "Each node chooses among this many columns drawn at random, as in a random forest.",
        1,
        value=None,
        placeholder="All",
    )
