"""Which models take part, what they are judged by, and how the SVMs are set."""

from typing import Any, get_args

import streamlit as st

from core.analysis.comparison.rival_settings import is_balanced, why_unavailable
from core.present.comparison.standings import rival_name
from core.settings.comparison import ComparisonSettings, Rival
from pages.widgets import state
from pages.widgets.train.controls import measure_choice

KERNELS = {"rbf": "RBF", "poly": "Polynomial"}
LOSSES = {"squared_hinge": "Squared hinge", "hinge": "Hinge"}
SCALINGS = {"standard": "Standard", "standard_l1": "Standard, then unit L1 rows", "none": "None"}


def controls() -> None:
    settings, train = state.study().settings, state.prepared().train
    contest, classes = settings.contest, bool(train.n_classes)
    offered = [
        one for one in get_args(Rival) if one in contest.rivals or not why_unavailable(one, train)
    ]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.pills(
            "Rivals",
            offered,
            selection_mode="multi",
            wrap=True,
            format_func=lambda kind: rival_name(kind, train.schema.target),
            help="Each gets the tree's training rows, test rows and folds.",
            **state.bound("contest.rivals", list, tuple),
        )
        with st.container(width=200):
            measure_choice(state.study())
        st.toggle(
            "Tune the SVMs",
            help="Choose C and gamma by cross-validation on the training rows, as the tree's "
            "alpha is chosen.",
            **state.bound("contest.tune"),
        )
    folded = st.expander("Settings", key="compare:settings", on_change="rerun")
    if folded.open:
        with folded:
            _svm_settings(contest, classes, is_balanced(settings))
            st.caption("Your tree and its rows. These change on every page.")
            _tree_settings(classes)


def _svm_settings(contest: ComparisonSettings, classes: bool, balanced: bool) -> None:
    both, linear, kernel = st.columns(3, gap="medium")
    with both:
        _choose(
            "Scaling",
            "scaling",
            SCALINGS,
            "An SVM measures distances, so a column in large units drowns the rest. Your tree "
            "only compares values within a column, and never needs scaling.",
        )
        st.number_input(
            "C",
            1e-6,
            1e6,
            step=0.5,
            format="%g",
            disabled=contest.tune,
            help="The price of a row inside the margin. Lower is smoother; higher fits closer.",
            **state.bound("contest.C"),
        )
        if contest.tune:
            st.number_input(
                "Seconds to tune each SVM", 1.0, 600.0, step=5.0, format="%g",
                **state.bound("contest.tune_seconds"),
            )  # fmt: skip
    with linear:
        _choose(
            "Linear SVM's loss",
            "loss",
            LOSSES,
            "Hinge is the classic loss. Squared hinge punishes large errors more, and is far "
            "quicker to solve. For regression they are the plain and the squared error beyond "
            "the tube.",
        )
        st.checkbox(
            "Intercept",
            help="Without one, the linear SVM's boundary passes through the origin.",
            **state.bound("contest.intercept"),
        )
        if classes:
            st.checkbox(
                "Balanced weights for the rivals",
                help="Every class weighs alike. Until you change this, they do as your tree does.",
                **state.bound("contest.balanced", lambda _: balanced),
            )
    with kernel:
        _choose("Kernel", "kernel", KERNELS, "RBF draws smooth islands, and a polynomial curves.")
        st.number_input(
            "Gamma",
            1e-9,
            1e6,
            value=None,
            step=0.05,
            format="%g",
            placeholder="To suit the data",
            disabled=contest.tune,
            help="How short one row's reach is. Higher makes a more winding boundary.",
            **state.bound("contest.gamma"),
        )
        if contest.kernel == "poly":
            st.number_input("Degree", 2, 6, **state.bound("contest.degree"))


def _choose(label: str, name: str, options: dict[str, str], explanation: str) -> None:
    bound = state.bound(f"contest.{name}")
    st.selectbox(label, list(options), format_func=options.__getitem__, help=explanation, **bound)


def _tree_settings(classes: bool) -> None:
    """The few settings of other pages that a published comparison usually states."""
    tree, rows, columns = st.columns(3, gap="medium")
    with tree:
        depth = state.bound("growth.max_depth")
        st.number_input("Greatest depth", 1, value=None, placeholder="No limit", **depth)
        leaf = state.bound("growth.min_samples_leaf")
        st.number_input("Fewest rows in a leaf", 1, value=None, placeholder="Automatic", **leaf)
    with rows:
        st.number_input("Test share", 0.0, 0.9, step=0.05, **state.bound("preparation.test_size"))
        st.number_input("Seed", 0, 2**32 - 1, **state.bound("preparation.seed"))
    with columns:
        _leave_out()
        st.checkbox(
            "Prune",
            help="Ticking it again brings back the size that you chose.",
            **state.bound("prune"),
        )
        if classes:
            weight = state.bound("growth.class_weight", bool, lambda on: "balanced" if on else None)
            st.checkbox("Balanced weights for your tree", **weight)
        st.checkbox("Keep copied rows together", **state.bound("preparation.group_copies"))


def _leave_out() -> None:
    schema = state.prepared().schema
    used = state.study().settings.preparation.used
    off = [name for name, on in used.items() if not on and name != schema.target.name]

    def change(chosen: list[Any]) -> None:
        switched = dict.fromkeys(off, True) | dict.fromkeys(chosen, False)
        state.change({"preparation.used": used | switched})

    options = sorted({*off, *schema.names})
    st.multiselect("Leave out", options, **state.tied("compare:left_out", off, change))
