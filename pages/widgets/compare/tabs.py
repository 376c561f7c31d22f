"""The tabs that look closer at the models: their answers, and how they come by them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.comparison.boundaries import MOST_LEVELS, drawable_columns, for_few_columns
from core.analysis.comparison.evaluation import Compared, Comparison, Failure
from core.analysis.comparison.rival_settings import is_balanced
from core.analysis.importance import impurity_importance
from core.present.comparison import charts as figures
from core.present.comparison import details as words
from core.present.score_charts import (
    confusion_figure,
    importance_figure,
    precision_recall_figure,
    roc_figure,
)
from core.study import comparison
from core.wording import listing
from pages.widgets import charts, grids, state, text

T = TypeVar("T")


def sections(found: Comparison) -> dict[str, Callable[[Comparison], None]]:
    trees = {"Rows that move": moves} if found.alternatives else {}
    shared = {"Folds": folds, "Disagreements": disagreements}
    if found.judged.n_classes:
        own = {"Curves": curves, "Confusion": confusion, **shared}
        own |= {"Boundaries": boundaries, "Hinge loss": margins}
    else:
        own = {"Fitted curves": boundaries, **shared, "SVM loss": margins}
    last = {"Weights": weights, "Training size": learning, "How they differ": differences}
    return {**trees, **own, **last}


def moves(found: Comparison) -> None:
    other, table = _choose("Your tree against", found.alternatives, "moves"), state.table()
    flows = comparison.moves(state.study(), other.model, found.tree.model)
    text.say(words.moves_in_words(flows, other.name))
    charts.show(figures.moves_figure(flows), key="compare:moves")
    text.caption(words.moves_caption(flows, other.name))
    if not flows.moved.any():
        return
    listed = words.moves_table(flows, other.name)
    picked = st.dataframe(listed, hide_index=True, on_select="rerun", selection_mode="single-row")
    flow = next(iter(picked["selection"]["rows"]), None)
    if flow is None:
        st.caption(
            f"The largest moves come first, up to {words.MOST_FLOWS}. Tick one to see its rows."
        )
    else:
        shown = words.moved_rows(flows, other.name, table, flow, whole=False)
        st.dataframe(shown, hide_index=True, placeholder="")
        st.caption(grids.extent(len(shown), flows.rows[flow], len(table.columns)))
    grids.download(
        "Download all rows that move" if flow is None else "Download these rows",
        lambda: words.moved_rows(flows, other.name, table, flow, whole=True),
        "moved_rows.csv",
    )


def curves(found: Comparison) -> None:
    scores = {one.name: one.evaluation.scores for one in found.learned}
    if found.tree.evaluation.scores.roc is None:
        st.info("These rows hold only one class, so there are no curves to draw.")
        return
    averaged = " Each is the average over the classes." * (found.judged.n_classes > 2)
    st.caption(f"How well each model ranks the rows, whatever the cut-off.{averaged}")
    left, right = st.columns(2)
    with left:
        st.markdown("**ROC**", help="Higher and further left is better. The area is in brackets.")
        charts.show(roc_figure(scores), key="compare:roc")
    with right:
        st.markdown("**Precision and recall**", help="The one to trust where a class is rare.")
        charts.show(precision_recall_figure(scores), key="compare:precision")


def confusion(found: Comparison) -> None:
    st.caption("Each cell counts rows, and gives their share of the actual class.")
    for place, one in _in_pairs(found.learned):
        with place:
            figure = confusion_figure(one.name, one.evaluation.scores)
            charts.show(figure, key=f"compare:confusion:{one.name}")


def folds(found: Comparison) -> None:
    st.caption(
        "Each model is refitted on the tree's own folds of the training rows. A dot is a fold, a "
        "faint line follows one fold across the models, and a bar is the mean. A tuned model "
        "was chosen on these folds, which flatters it slightly."
    )
    study = state.study()
    dealt = comparison.shared_folds(study)
    if runs := _each(
        lambda one: comparison.cross_validation(study, one.model, dealt), found.models
    ):
        scores = {name: run.scores[found.metric] for name, run in runs.items()}
        charts.show(figures.folds_figure(scores, found.metric), key="compare:folds")
        _unconverged([name for name, run in runs.items() if not run.converged])


def disagreements(found: Comparison) -> None:
    other, study = _choose("Your tree against", found.models[1:], "other"), state.study()
    dealt, table = comparison.shared_folds(study), study.table()
    apart = comparison.disagreement(study, other.model, found.tree.model, dealt)
    text.say(words.disagreement_in_words(apart, found, other))
    if not len(apart.rows):
        return
    shown = words.disagreement_rows(apart, found, other, table, whole=False)
    st.dataframe(shown, hide_index=True, placeholder="")
    st.caption(grids.extent(len(shown), len(apart.rows), len(table.columns)))
    grids.download(
        "Download them all",
        lambda: words.disagreement_rows(apart, found, other, table, whole=True),
        "disagreements.csv",
    )


def boundaries(found: Comparison) -> None:
    study, svm = state.study(), found.find("linear_svm")
    axes = ("Across", "Up") if found.judged.n_classes else ("Column",)
    offered = drawable_columns(study.model(), svm.evaluation.facts.coefficients if svm else {})
    if len(offered) < len(axes):
        needed = "two columns" if len(axes) == 2 else "a column"
        st.info(f"This picture needs {needed} of numbers, or of up to {MOST_LEVELS} categories.")
        return
    chosen: list[str] = []
    with st.container(horizontal=True):
        for axis in axes:
            rest = [name for name in offered if name not in chosen]
            chosen.append(_remembered(axis, rest, f"axis:{axis}"))
    columns = tuple(offered[name] for name in chosen)
    plane = comparison.plane(study, columns)
    text.caption(words.plane_in_words(plane))
    drawn = _each(
        lambda one: comparison.boundary(study, for_few_columns(one), columns), found.learned
    )
    for place, (name, boundary) in _in_pairs(list(drawn.items())):
        with place:
            st.markdown(
                f"**{text.literal(name)}**, refitted · {words.refitted_title(boundary.facts)}"
            )
            charts.show(figures.boundary_figure(plane, boundary), key=f"compare:boundary:{name}")
    _unconverged([name for name, boundary in drawn.items() if not boundary.facts.converged])


def margins(found: Comparison) -> None:
    if not (svms := [one for one in found.models if one.evaluation.margins]):
        st.info("Add the linear SVM to the rivals to see its margins.")
    elif shown := _choose("Model", svms, "margins").evaluation.margins:
        text.say(words.margins_in_words(shown))
        charts.show(figures.hinge_figure(shown), key="compare:hinge")
        st.caption(words.margins_caption(found))


def weights(found: Comparison) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Your tree's importances**")
        if importances := impurity_importance(state.model()):
            charts.show(importance_figure(importances), key="compare:importance")
        else:
            st.info("The tree is a single leaf, so it uses no column.")
    with right:
        st.markdown("**The linear SVM's largest weights**")
        if (svm := found.find("linear_svm")) and svm.evaluation.facts.coefficients:
            drawn = figures.weights_figure(svm.evaluation.facts.coefficients)
            charts.show(drawn, key="compare:weights")
            text.caption(words.weights_caption(found.judged.schema.target, state.study().settings))
        else:
            st.info("Add the linear SVM to the rivals to see its weights.")


def learning(found: Comparison) -> None:
    st.caption(
        "Would more rows help, and what would they cost? Each model is refitted on growing "
        "samples of the training rows, with its alpha or C held as it is."
    )
    if not st.toggle("Refit at each size", key="compare:learning"):
        return
    study, metric = state.study(), found.metric
    dealt = comparison.shared_folds(study)
    runs = _each(
        lambda one: comparison.learning_curve(study, one.model, dealt, metric), found.learned
    )
    if not runs:
        return
    drawn = figures.learning_figures(runs, metric)
    for place, figure, key in zip(st.columns(2), drawn, ("score", "time"), strict=True):
        with place:
            charts.show(figure, key=f"compare:learning:{key}")
    st.caption(words.learning_caption(next(iter(runs.values())), found))
    _unconverged([name for name, run in runs.items() if not run.converged])


def differences(found: Comparison) -> None:
    for topic, general, here in words.differences(found, is_balanced(state.study().settings)):
        st.markdown(f"**{topic}.** {general}  \n:gray[{text.literal(here)}]")


def _choose(label: str, models: Sequence[Compared], key: str) -> Compared:
    by_name = {one.name: one for one in models}
    return by_name[_remembered(label, list(by_name), key)]


def _remembered(label: str, options: list[str], key: str) -> str:
    """A choice that outlasts a visit to another tab or page."""
    key = f"compare:choice:{key}"
    chosen = last if (last := state.view().get(key)) in options else options[0]
    st.selectbox(label, options, width=260, **state.remembered(key, chosen))
    return chosen


def _each(step: Callable[[Compared], T | Failure], models: Sequence[Compared]) -> dict[str, T]:
    """A step's result for each model that survives it. The others say why they did not."""
    results: dict[str, T] = {}
    failed: dict[str, list[str]] = {}
    with st.container():
        for one in models:
            if isinstance(result := step(one), Failure):
                failed.setdefault(result.reason, []).append(one.name)
            else:
                results[one.name] = result
        for reason, names in failed.items():
            text.alert(f"{listing(names)}: {reason}", "warning")
    return results


def _in_pairs(items: Sequence[T]) -> Iterator[tuple[DeltaGenerator, T]]:
    """Each item with its place in a grid of two columns, which a phone stacks in order."""
    for start in range(0, len(items), 2):
        yield from zip(st.columns(2), items[start:], strict=False)


def _unconverged(names: list[str]) -> None:
    if names:
        text.caption(f"Did not always converge: {listing(names)}.")
