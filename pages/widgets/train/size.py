"""The drawing with its cut branches, and the score against leaves, depth and alpha."""

import pandas as pd
import streamlit as st

from core.analysis import depths as criteria
from core.analysis.verdict import accuracy_name, stops
from core.present.pruning import alpha_figure, depth_figure, path_table, score_names, size_figure
from core.present.scores import spell
from core.tree.model import TreeModel
from core.wording import rounded
from pages.widgets import charts, grids, state, text, work
from pages.widgets.options import CRITERIA
from pages.widgets.train.controls import ALPHA
from pages.widgets.train.current import Current
from pages.widgets.tree_view import tree_view

DRAWING_HEIGHT = 480


def drawing(now: Current) -> None:
    full = TreeModel(now.model.schema, now.fit.full, now.model.cutoff)
    tree_view(full, key="train.tree", height=DRAWING_HEIGHT, cut=now.fit.path.cut(now.step))


def size(now: Current) -> None:
    views = {"By leaves": _by_leaves, "By depth and criterion": _by_depth, "By alpha": _by_alpha}
    if not now.fit.validation:
        _by_alpha(now)
        return
    view = st.segmented_control(
        "View",
        list(views),
        default="By leaves",
        required=True,
        key="train.view",
        persist_state="session",
        label_visibility="collapsed",
    )
    views[view](now)


def _by_leaves(now: Current) -> None:
    fit = now.fit
    assert fit.validation
    curve, key = st.columns([3, 1], gap="medium")
    with key:
        score = _score_choice(now)
        st.caption(
            f"From {len(fit.folds)} folds of the training rows; test rows choose nothing. The "
            "band is one standard error."
            + " A tree under the dotted line is about as good as the best."
            * (score == "loss")
        )
    with curve:
        drawn = size_figure(fit, fit.validation, stops(fit, now.step), now.step, score)
        charts.show(drawn, key="train.size", alt="Score against the number of leaves")


def _by_alpha(now: Current) -> None:
    st.markdown(f"**A higher alpha leaves a smaller tree.** {ALPHA}")
    drawn = alpha_figure(now.fit, stops(now.fit, now.step), now.step)
    charts.show(drawn, key="train.alphas", alt="Impurity, leaves and depth against alpha")
    table, digits = path_table(now.fit), st.column_config.NumberColumn(format="%.4g")
    numbers = dict.fromkeys(table.select_dtypes(float).columns, digits)
    choice = {"Choice": st.column_config.Column(width=80)}
    st.dataframe(table, hide_index=True, column_config=numbers | choice)
    with st.container(horizontal=True, vertical_alignment="center"):
        grids.download("Download as CSV", lambda: table, "pruning_path.csv")
        st.caption("Scores are cross-validated unless they say training. SE is the standard error.")


def _by_depth(now: Current) -> None:
    fit, settings = now.fit, now.settings
    others = settings.growth.replace(criterion="gini", max_depth=None)
    with st.container():
        trials = work.compute(
            "Cross-validating every depth",
            "train.criteria",
            (state.study().prepared_key, others.key, settings.folds),
            lambda: criteria.try_criteria(fit.train, settings),
        )
    if not trials:
        st.info("There are too few rows to cross-validate, so depths cannot be compared.")
        return
    text.say(criteria.compare_in_words(trials))
    chart, sides = st.columns(2)
    with chart:
        drawn = depth_figure(fit, trials, _score_choice(now))
        charts.show(drawn, key="train.depths", alt="Score against depth")
    with sides:
        st.markdown(
            "**The best pruned tree of each**" if trials[1:] else "**The best pruned tree**"
        )
        widths = {trial.name: st.column_config.Column(width=150) for trial in trials}
        st.dataframe(_side_by_side(now, trials), column_config=widths)
        if fit.train.n_classes:
            st.segmented_control(
                "Grow my tree with",
                CRITERIA,
                format_func=CRITERIA.__getitem__,
                required=True,
                **state.tied(
                    "train.criterion",
                    settings.growth.criterion,
                    lambda name: state.change({"growth.criterion": name}),
                ),
            )
    rows = trials[0].rows
    sampled = f" On a random sample of {rows:,} training rows." if rows < len(fit.train) else ""
    st.caption(
        f"Grown to depth {criteria.DEEPEST} at most, without your depth limit or edits.{sampled}"
    )


def _side_by_side(now: Current, trials: list[criteria.Trial]) -> pd.DataFrame:
    names, kind = score_names(now.fit), accuracy_name(now.fit)
    return pd.DataFrame(
        {
            trial.name: {
                "First question": trial.first_question,
                "Leaves": f"{trial.leaves:,}",
                "Depth": str(trial.depth),
                names[
                    "accuracy"
                ]: f"{spell(kind, trial.accuracy)} ± {spell(kind, trial.accuracy_se)}",
                names["loss"]: f"{rounded(trial.loss)} ± {rounded(float(f'{trial.loss_se:.2g}'))}",
            }
            for trial in trials
        }
    )


def _score_choice(now: Current) -> str:
    names = score_names(now.fit)
    return st.segmented_control(
        "Score",
        list(names),
        default="loss",
        required=True,
        format_func=names.__getitem__,
        key="train.score",
        persist_state="session",
        help="The first chooses the best size. The Brier score is the mean squared error of the "
        "predicted shares: unlike accuracy, it notices a tree that is too sure of itself.",
    )
