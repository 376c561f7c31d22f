"""The band above the tree: the pruning slider, and its curve."""

import streamlit as st

from core.objective import METRICS
from core.present.overlay import FOLLOWING
from core.present.pruning import size_marks
from core.settings.catalog import SETTINGS
from core.study import scores
from core.study.study import Study
from core.tree.edits import is_frozen
from core.wording import count
from pages.widgets import charts, harder, sliders, state, text


def pruning(study: Study) -> None:
    with st.container(key=FOLLOWING):
        left, right = st.columns([3, 2], gap="medium")
        with left, st.container(gap="xsmall"):
            _slider(study)
            with st.container(horizontal=True, gap="xsmall"):
                _shortcuts(study)
                _steps(study)
                wanted = harder.button(study)
            below = st.container(gap="xsmall")
        with right:
            _curve(study)
        with below:
            (harder.search if wanted else harder.outcome)(study)


def notes(study: Study) -> None:
    fit = study.fit()
    for note in fit.notes:
        text.caption(note)
    if fit.full.stopped_early:
        st.caption(
            "Growth stopped early at small nodes whose best split is no better than chance. "
            "The slider's last stop grows the rest."
        )
    if len(study.settings.edits) > len(fit.voided):
        st.caption(
            "Pruning keeps your edits by hand. You made them with all training rows in view, "
            "so cross-validation may flatter them."
        )


def _curve(study: Study) -> None:
    if curve := scores.curve(study):
        steps = tuple(scores.slider_stops(study))
        charts.marked(
            curve,
            size_marks(study.fit(), study.step),
            steps.index(study.step),
            scores.stop_marks(study, steps),
            key="train.curve",
            alt="The score against the number of leaves. The upright line is your tree.",
        )


def measure_choice(study: Study) -> None:
    objective = study.model().objective
    setting, metrics = SETTINGS["metric"], [METRICS[name] for name in objective.headline_choices]
    meanings = (f"**{metric.label}.** {metric.meaning}." for metric in metrics)
    st.selectbox(
        setting.label,
        objective.headline_choices,
        format_func=setting.labels().__getitem__,
        help="  \n".join([setting.help, *meanings]),
        **state.bind_value(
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
        elif fit.full.pinned.any():
            st.info(f"Your edits fix all {size}. Remove them on Explore to prune the tree.")
        else:
            st.caption(f"Nothing to prune: the tree has {size}.")
        return
    sliders.slider(
        "Size after pruning",
        labels,
        step,
        lambda to: state.change(scores.sized(study, to)),
        key="train.pruning",
        help=f"Each stop is one step of cost-complexity pruning. {SETTINGS['alpha'].help}",
    )


def _shortcuts(study: Study) -> None:
    fit, step, loss = study.fit(), study.step, study.model().objective.loss_name
    if fit.folds and len(fit.path.alphas) > 1:
        for rule, name, marked, tooltip in (
            ("best", "Best", fit.best, f"The least {loss} in cross-validation."),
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
    fit = study.fit()
    largest = -1 if fit.full.stopped_early else 0  # One step before the first grows the rest.
    for label, icon, by in (("Cut", "remove", 1), ("Regrow", "add", -1)):
        st.button(
            label,
            key=f"train.{icon}",
            help="The next smaller tree." if by > 0 else "The next larger tree.",
            disabled=not largest <= study.step + by < len(fit.path.alphas),
            on_click=state.change,
            args=(lambda now, by=by: scores.sized(now, now.step + by), label),
            width="stretch",
        )
