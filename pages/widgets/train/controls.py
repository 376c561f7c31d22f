"""The pruning slider and what stands beside it."""

import streamlit as st

from core.analysis.verdict import short_alpha, stops
from core.wording import count
from pages.widgets import state
from pages.widgets.train.current import Current
from pages.widgets.train.settings import more_settings

UNSET = 0
DEPTHS = (*range(1, 13), 15, 20, 30)
LEAF_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
ALPHA = (
    "Alpha is the price of a leaf: a branch is cut unless it lowers the tree's total impurity by "
    "more than alpha for each leaf that it adds."
)


def controls(now: Current) -> None:
    pruning, depth, leaf = st.columns([2, 1, 1], gap="medium")
    with pruning:
        _pruning_slider(now)
    growth, rows = now.settings.growth, len(now.fit.train)
    with depth:
        _limit(
            "Depth limit",
            "growth.max_depth",
            {most: str(most) for most in sorted({*DEPTHS, growth.max_depth or 1})}
            | {UNSET: "none"},
            "The most questions on the way to a leaf. The tree is grown again, then pruned.",
        )
    with leaf:
        sizes = {size for size in LEAF_SIZES if size <= rows // 2} | {growth.min_samples_leaf or 1}
        automatic = growth.replace(min_samples_leaf=None).leaf_size(rows, now.fit.train.n_units)
        _limit(
            "Smallest leaf",
            "growth.min_samples_leaf",
            {UNSET: f"auto ({automatic})"} | {size: f"{size:,}" for size in sorted(sizes)},
            "The fewest training rows that a leaf may hold. Larger leaves give steadier rates.",
        )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _shortcuts(now)
        more_settings(now)


def _pruning_slider(now: Current) -> None:
    fit = now.fit
    alphas = {step: short_alpha(fit, step) for step in stops(fit, now.step)}
    if len(alphas) == 1:
        st.caption(f"Nothing to prune: the grown tree has {count(fit.path.leaves[0], 'leaf')}.")
        return
    leaves = fit.path.leaves
    labels = {step: f"{count(leaves[step], 'leaf')} · α {alphas[step]:,.15g}" for step in alphas}
    st.select_slider(
        "Size after pruning",
        help=f"Each stop is a real subtree of cost-complexity pruning. {ALPHA}",
        **state.stepped(
            "train.pruning",
            labels,
            now.step,
            lambda step: state.change({"leaves": int(leaves[step]), "prune": True}),
        ),
    )


def _limit(label: str, name: str, labels: dict[int, str], tooltip: str) -> None:
    value = state.study().settings.get(name) or UNSET
    tie = state.stepped(f"train.{name}", labels, value, lambda to: state.change({name: to or None}))
    st.select_slider(label, help=tooltip, **tie)


def _shortcuts(now: Current) -> None:
    fit, step = now.fit, now.step
    if fit.validation:
        for rule, name, tooltip in (
            ("best", "Best", "The size with the lowest error in cross-validation."),
            ("1se", "Simplest", "The smallest tree within one standard error of the best."),
        ):
            marked = fit.best if rule == "best" else fit.one_se
            st.button(
                f"{name}: {count(fit.path.leaves[marked], 'leaf')}",
                key=f"train.{rule}",
                help=tooltip,
                type="primary" if marked == step else "secondary",
                on_click=state.change,
                args=({"alpha": rule},),
            )
    for label, icon, to in (("Cut", "remove", step + 1), ("Regrow", "add", step - 1)):
        exists = 0 <= to < len(fit.path.alphas)
        st.button(
            label,
            key=f"train.{icon}",
            icon=f":material/{icon}:",
            disabled=not exists,
            on_click=state.change,
            args=({"leaves": int(fit.path.leaves[to if exists else step]), "prune": True},),
        )
    alpha = now.settings.alpha
    shown = short_alpha(fit, step) if isinstance(alpha, str) or now.settings.leaves else alpha
    st.markdown("&ensp;Alpha", width="content", help=f"Type an exact alpha. {ALPHA}")
    st.number_input(
        "Alpha",
        0.0,
        format="%g",
        width=110,
        label_visibility="collapsed",
        **state.following("train.alpha", shown, lambda exact: state.change({"alpha": exact})),
    )
