"""The settings of growth, each with scikit-learn's name for it."""

from typing import Any

import streamlit as st

from core.study import scores
from core.study.study import Study
from pages.widgets import sliders, state
from pages.widgets.options import CATEGORIES, CATEGORY_MEANINGS, CRITERIA

HEIGHT = 400
"""They scroll within the panel, so that the tree stays in sight as they change."""
ALPHA = (
    "Alpha is the price of a leaf: a branch is cut unless it lowers the tree's total impurity by "
    "more than alpha for each leaf that it adds."
)


def _named(ours: str, theirs: str) -> str:
    """With scikit-learn's name for it."""
    return f"{ours} ({theirs})"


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


def _number(
    label: str, name: str, tooltip: str, least: float, most: float = 1e15, **options: Any
) -> None:
    """The box itself has no limits, or a refused number would stay in it."""
    study = state.study()

    def enter(value: float | None) -> None:
        if "placeholder" in options if value is None else least <= value <= most:
            state.change({name: value} | ({"prune": True} if name == "alpha" else {}))
        else:
            limit = f"from {least:g} to {most:g}" if most < 1e15 else f"of at least {least:g}"
            state.notify(f"{label} takes a number {limit}.")

    theirs = {"alpha": "ccp_alpha", "folds": "cv"}.get(name, name.removeprefix("growth."))
    tie = sliders.following if name == "alpha" else state.tied
    value = scores.alpha(study) if name == "alpha" else study.settings.get(name)
    st.number_input(
        _named(label, theirs),
        value=None,
        help=tooltip,
        **{"step": 1, **options},
        **tie(f"train.{name}", value, enter),
    )


def _limits(study: Study) -> None:
    train = study.fit().train
    automatic = study.settings.growth.replace(min_samples_leaf=None)
    exact: dict[str, Any] = {"step": 0.001, "format": "%.15g"}
    _number("Alpha", "alpha", ALPHA, 0, **exact)
    _number(
        "Depth limit",
        "growth.max_depth",
        "The most questions on the way to a leaf.",
        1,
        placeholder="No limit",
    )
    _number(
        "Smallest leaf",
        "growth.min_samples_leaf",
        "The fewest training rows that a leaf may hold. Larger leaves give steadier rates.",
        1,
        placeholder=f"Automatic: {automatic.leaf_size(train.size, train.n_originals):,}",
    )
    _number("Smallest split", "growth.min_samples_split", "A smaller node stays a leaf.", 2)
    _number(
        "Most leaves",
        "growth.max_leaf_nodes",
        "Grows the most useful splits first, and stops at this many leaves.",
        2,
        placeholder="No limit",
    )
    _number(
        "Least gain",
        "growth.min_impurity_decrease",
        "A split must lower the whole tree's impurity by this much.",
        0,
        **exact,
    )
    _number(
        "Columns tried",
        "growth.max_features",
        "Each node chooses among this many columns drawn at random, as in a random forest.",
        1,
        placeholder="All",
    )
    _number(
        "Folds",
        "folds",
        "Cross-validation deals the training rows into this many parts, and scores each with a "
        "tree grown on the others.",
        2,
        20,
        placeholder=f"Automatic: {len(study.fit().resampling)}",
    )


def _rules(study: Study) -> None:
    model = study.model()
    if model.schema.target.classes:
        st.selectbox(
            _named("Criterion", "criterion"),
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
    if model.objective.has_one_scale:
        _effects(study)
    if model.schema.target.classes:
        st.toggle(
            _named("Balance the classes", "class_weight"),
            help="Weighs the rows so that every class counts equally. Use it for a rare class.",
            **state.bound("growth.class_weight", bool, lambda on: "balanced" if on else None),
        )
    st.toggle(
        _named("Random thresholds", "splitter"),
        help="Tries one random split of each column instead of all of them, as Extra Trees do.",
        **state.bound(
            "growth.splitter", lambda name: name == "random", lambda on: "random" if on else "best"
        ),
    )
    st.toggle(
        "Discount many categories",
        help="A column of many categories can split well by luck. This takes off the gain that "
        "chance alone would give it.",
        **state.bound("growth.level_penalty"),
    )


def _effects(study: Study) -> None:
    model, growth = study.model(), study.settings.growth
    ordered = [
        column.name for column in model.schema.columns if column.continuous or column.ordered
    ]
    for name, verb, other in (
        ("increasing", "rise", growth.decreasing),
        ("decreasing", "fall", growth.increasing),
    ):
        own = getattr(growth, name)
        st.multiselect(
            _named(f"May only {verb} with", "monotonic_cst"),
            [column for column in dict.fromkeys([*ordered, *own]) if column not in other],
            placeholder="No column",
            help=f"A monotone effect: as one of these columns grows and the others stay, the "
            f"predicted {model.objective.measure} may only {verb} or stay level.",
            **state.bound(f"growth.{name}", list, tuple),
        )
