"""The panel beside the tree: the pruning slider, its curve, and the settings."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from core.analysis.verdict import stops
from core.present.pruning import headline_figure, stop_labels
from core.present.scores import LABELS, MEANINGS
from core.study import scores
from core.study.study import Study
from core.tree.edits import is_frozen
from core.wording import count
from pages.widgets import charts, sliders, state
from pages.widgets.options import CATEGORIES, CATEGORY_MEANINGS, CRITERIA

ALPHA = (
    "Alpha is the price of a leaf: a branch is cut unless it lowers the tree's total impurity by "
    "more than alpha for each leaf that it adds."
)


def panel(study: Study) -> None:
    _slider(study)
    with st.container(horizontal=True, gap="xsmall"):
        _shortcuts(study)
    with st.container(horizontal=True, gap="xsmall"):
        _steps(study)
        fold = st.popover("Settings", key="train.more", on_change="rerun", width="stretch")
    with st.container(gap="xsmall"):
        if sizes := scores.sizes(study):
            measure_choice(study)
            drawn = headline_figure(study.fit(), sizes, study.step)
            charts.show(drawn, key="train.curve", alt="The score against the number of leaves")
    if fold.open:
        with fold:
            _settings(study)


def measure_choice(study: Study) -> None:
    objective = study.model().objective
    st.selectbox(
        "Headline measure",
        objective.metrics,
        format_func=LABELS.__getitem__,
        help="The figure that Train, Compare and the report lead with.  \n"
        + "  \n".join(f"**{LABELS[name]}.** {MEANINGS[name]}." for name in objective.metrics),
        **state.tied(
            "headline",
            objective.headline,
            lambda name: state.change({"metric": name}, "Change the headline measure"),
        ),
    )


def _slider(study: Study) -> None:
    fit, step, labels = study.fit(), study.step, scores.slider_stops(study)
    if len(labels) == 1:
        size = count(fit.path.leaves[0], "leaf")
        if is_frozen(study.settings.edits, fit.train):
            st.info(f"The tree is frozen at {size}. Unfreeze it on Explore to prune or regrow it.")
        else:
            st.caption(f"Nothing to prune: the tree has {size}.")
        return
    if step not in labels:
        labels = stop_labels(fit, sorted({*stops(fit), step}, reverse=True))
    sliders.slider(
        "Size after pruning",
        labels,
        step,
        lambda to: state.change(scores.sized(study, to)),
        key="train.pruning",
        help=f"Each stop is a real subtree of cost-complexity pruning. {ALPHA}",
    )


def _shortcuts(study: Study) -> None:
    fit, step = study.fit(), study.step
    if fit.folds:
        for rule, name, marked, tooltip in (
            ("best", "Best", fit.best, "The size with the lowest error in cross-validation."),
            ("1se", "Simplest", fit.one_se, "The smallest within one standard error of the best."),
        ):
            st.button(
                f"{name}: {count(fit.path.leaves[marked], 'leaf')}",
                key=f"train.{rule}",
                help=tooltip,
                type="primary" if marked == step else "secondary",
                on_click=state.change,
                args=({"alpha": rule, "prune": True}, f"Prune to the {name.lower()} size"),
                width="stretch",
            )


def _steps(study: Study) -> None:
    for label, icon, by in (("Cut", "remove", 1), ("Regrow", "add", -1)):
        st.button(
            label,
            key=f"train.{icon}",
            help="One subtree smaller." if by > 0 else "One subtree larger.",
            disabled=not 0 <= study.step + by < len(study.fit().path.alphas),
            on_click=state.change,
            args=(lambda now, by=by: scores.sized(now, now.step + by), label),
            width="stretch",
        )


def _named(ours: str, theirs: str) -> str:
    """With scikit-learn's name for it."""
    return f"{ours} :gray[`{theirs}`]"


def _settings(study: Study) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for label, changes, tooltip in (
            ("Treelens' defaults", scores.OUR_DEFAULTS, "Pruned to the best size."),
            (
                "scikit-learn's defaults",
                scores.SKLEARN_DEFAULTS,
                "Grown until the leaves are pure, on one-hot categories, and not pruned.",
            ),
        ):
            tooltip += " It resets growth, pruning and the cut-off, and keeps your edits."
            st.button(label, help=tooltip, on_click=state.change, args=(changes, label))
    limits, rules = st.columns(2, gap="medium")
    with limits:
        _limits(study)
    with rules:
        _rules(study)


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
    tie: Callable[..., dict[str, Any]] = sliders.following if name == "alpha" else state.tied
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
    exact = {"step": 0.001, "format": "%.15g"}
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
    _number("Fewest rows to split", "growth.min_samples_split", "A smaller node stays a leaf.", 2)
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
        "Columns tried at a node",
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
        placeholder=f"Automatic: {len(study.fit().folds)}",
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
