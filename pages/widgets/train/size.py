"""The tree with its cut branches, and its scores against leaves, depth and alpha."""

import streamlit as st

from core.analysis.depth_curves import DEEPEST
from core.analysis.size_curves import stops
from core.present import pruning
from core.settings.catalog import SETTINGS
from core.study import scores
from core.study.study import Study
from core.wording import places_for
from pages.widgets import charts, grids, state, text
from pages.widgets.setting import setting_widget
from pages.widgets.tree_view import tree_view


def drawing(study: Study) -> None:
    test = scores.routed(study, "test") if "test" in study.sides else None
    cut = study.fit().path.cut(study.step)
    tree_view(scores.unpruned(study), key="train.tree", cut=cut, test=test)


def size(study: Study) -> None:
    if not study.fit().folds:
        _by_alpha(study)
        return
    views = {"By leaves": _by_leaves, "By depth and criterion": _by_depth, "By alpha": _by_alpha}
    view = st.segmented_control(
        "View",
        list(views),
        default="By leaves",
        required=True,
        key="train.view",
        persist_state="session",
        label_visibility="collapsed",
    )
    views[view](study)


def _by_leaves(study: Study) -> None:
    fit = study.fit()
    meaning = study.model().objective.loss_meaning
    st.markdown(f"**The best size has the lowest error in cross-validation.** {meaning}".strip())
    drawn = pruning.loss_figure(fit, scores.loss_in_training(study), stops(fit), study.step)
    charts.show(drawn, key="train.size", alt="The error against the number of leaves")
    st.caption(
        f"From {len(fit.folds)} folds of the training rows; test rows choose nothing. The band is "
        "one standard error. A tree under the dotted line is about as good as the best."
    )


def _by_alpha(study: Study) -> None:
    st.markdown(f"**A higher alpha leaves a smaller tree.** {SETTINGS['alpha'].help}")
    drawn = pruning.alpha_figure(study.fit(), stops(study.fit()), study.step)
    charts.show(drawn, key="train.alphas", alt="Impurity, leaves and depth against alpha")
    table = scores.subtrees(study)
    numbers = {
        str(name): st.column_config.NumberColumn(format=f"%,.{places_for(values)}f")
        for name, values in table.select_dtypes(float).items()
    }
    st.dataframe(table, hide_index=True, column_config=numbers, placeholder="")
    with st.container(horizontal=True, vertical_alignment="center"):
        grids.download("Download as CSV", lambda: table, "pruning_path.csv")
        caption = "Scores are cross-validated unless they say training. SE is the standard error."
        if study.fit().folds and len(stops(study.fit())) < len(table):
            headline = study.model().objective.headline_metric.label
            caption += f" {headline} is given only at the slider's stops, as the path is long."
        st.caption(caption)


def _by_depth(study: Study) -> None:
    fit = study.fit()
    with st.container():
        trials = scores.criteria(study)
    if not trials:
        st.info("There are too few rows to cross-validate, so depths cannot be compared.")
        return
    text.say(pruning.criteria_in_words(trials))
    objective = study.model().objective
    names = {"headline": objective.headline_metric.label, "loss": pruning.loss_name(fit)}
    score = st.segmented_control(
        "Score",
        list(names),
        default="headline",
        required=True,
        format_func=names.__getitem__,
        key="train.score",
        persist_state="session",
        label_visibility="collapsed",
    )
    drawn = pruning.depth_figure(fit, trials, of_loss=score == "loss")
    charts.show(drawn, key="train.depths", alt="Score by depth")
    st.markdown("**The best pruned tree of each**" if trials[1:] else "**The best pruned tree**")
    st.dataframe(pruning.criteria_table(fit, trials, fit.train.schema))
    setting_widget(
        "growth.criterion",
        st.segmented_control,
        label="Grow my tree with",
        key="train.criterion",
        required=True,
        on_change=lambda name: state.change({"growth.criterion": name}, "Change the criterion"),
    )
    rows = trials[0].rows
    sampled = f" On a random sample of {rows:,} training rows." if rows < len(fit.train) else ""
    st.caption(f"Grown to depth {DEEPEST} at most, without your depth limit or edits.{sampled}")
