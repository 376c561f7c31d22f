"""The tree with its cut branches, and its scores against leaves, depth and alpha."""

import streamlit as st

from core.analysis.depth_curves import DEEPEST
from core.analysis.size_curves import stops
from core.present import pruning
from core.settings.catalog import SETTINGS
from core.study import scores
from core.study.study import Study
from core.wording import places_for
from pages.widgets import charts, grids, text
from pages.widgets.train import controls
from pages.widgets.tree_view import tree_view


def tree(study: Study) -> None:
    with st.container(gap="xsmall"):
        controls.pruning(study)
        drawing(study)
    controls.notes(study)


def drawing(study: Study) -> None:
    test = scores.routed(study, "test") if "test" in study.sides else None
    cut = study.fit().path.cut(study.step)
    tree_view(scores.unpruned(study), key="train.tree", cut=cut, test=test)


def size(study: Study) -> None:
    controls.pruning(study)
    left, right = st.columns(2, gap="medium")
    if study.fit().folds:
        with left:
            _by_leaves(study)
    with right if study.fit().folds else left:
        _by_alpha(study)
    _subtrees(study)
    if study.fit().folds:
        _by_depth(study)


def _by_leaves(study: Study) -> None:
    fit = study.fit()
    meaning = study.model().objective.loss_meaning
    st.markdown("**The best size has the lowest error in cross-validation**", help=meaning or None)
    drawn = pruning.loss_figure(fit, scores.loss_in_training(study), stops(fit), study.step)
    charts.show(drawn, key="train.size", alt="The error against the number of leaves")
    st.caption(
        f"From {len(fit.folds)} folds of the training rows; test rows play no part. The band is "
        "one standard error. A tree under the dotted line is about as good as the best."
    )


def _by_alpha(study: Study) -> None:
    st.markdown("**A higher alpha leaves a smaller tree**", help=SETTINGS["alpha"].help)
    drawn = pruning.alpha_figure(study.fit(), stops(study.fit()), study.step)
    charts.show(drawn, key="train.alphas", alt="Impurity, leaves and depth against alpha")


def _subtrees(study: Study) -> None:
    table = scores.subtrees(study)
    numbers = {
        str(name): st.column_config.NumberColumn(format=f"%,.{places_for(values)}f")
        for name, values in table.select_dtypes(float).items()
    }
    st.dataframe(table, height=250, hide_index=True, column_config=numbers, placeholder="")
    with st.container(horizontal=True, vertical_alignment="center"):
        grids.download("Download as CSV", lambda: table, "pruning_path.csv")
        caption = "Scores are cross-validated unless they say training. SE is the standard error."
        if study.fit().folds and len(stops(study.fit())) < len(table):
            headline = study.model().objective.headline_metric.label
            caption += f" {headline} is given only at the slider's stops, as the path is long."
        st.caption(caption)


def _by_depth(study: Study) -> None:
    fit = study.fit()
    st.subheader("Depth and criterion", anchor=False)
    with st.container():
        trials = scores.criteria(study)
    if not trials:
        st.info("There are too few rows to cross-validate, so depths cannot be compared.")
        return
    text.say(pruning.criteria_in_words(trials))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        drawn = pruning.depth_figure(trials)
        charts.show(drawn, key="train.depths", alt="Score by depth")
    right.markdown("**The best pruned tree of each**" if trials[1:] else "**The best pruned tree**")
    right.dataframe(pruning.criteria_table(fit, trials, fit.train.schema))
    rows = trials[0].rows
    sampled = f" On a random sample of {rows:,} training rows." if rows < len(fit.train) else ""
    st.caption(f"Grown to depth {DEEPEST} at most, without your depth limit or edits.{sampled}")
