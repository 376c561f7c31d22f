"""The tabs that show how the models work: boundaries, margins, weights, and the guide."""

import streamlit as st

from core.analysis.comparison.boundary import MOST_LEVELS, Plane, drawable_columns
from core.analysis.comparison.comparison import Comparison
from core.analysis.comparison.guide import guide
from core.analysis.comparison.recipe import is_balanced
from core.analysis.comparison.results import Results
from core.analysis.importance import impurity_importance
from core.errors import UserError
from core.present.compare_boundary import boundary_figure
from core.present.compare_workings import hinge_figure, weights_figure
from core.present.evaluation_detail import importance_figure
from core.wording import listing
from pages.widgets import charts, state, text
from pages.widgets.compare.evidence import each, in_pairs, unconverged


def boundaries(comparison: Comparison, results: Results) -> None:
    model, axes = state.model(), ("Across", "Up") if results.arena.train.n_classes else ("Column",)
    svm, columns = results.find("linear_svm"), model.schema.columns
    ranked = drawable_columns(model, dict(svm.weights if svm else ()))
    offered = {columns[at].name: at for at in ranked}
    if len(offered) < len(axes):
        needed = "two columns" if len(axes) == 2 else "a column"
        st.info(f"This picture needs {needed} of numbers, or of up to {MOST_LEVELS} categories.")
        return
    chosen: list[str] = []
    with st.container(horizontal=True):
        for axis in axes:
            rest = [name for name in offered if name not in chosen]
            chosen.append(st.selectbox(axis, rest, key=f"compare:axis:{axis}", width=260))
    try:
        plane = comparison.plane(tuple(offered[name] for name in chosen))
    except UserError as error:
        text.alert(str(error))
        return
    text.caption(_refitted(plane))
    drawn = each(lambda entry: comparison.boundary(entry, plane), (results.tree, *results.rivals))
    found = list(drawn.values())
    for place, boundary in in_pairs(found):
        with place:
            st.markdown(f"**{boundary.name}**, refitted · {boundary.size}")
            charts.show(boundary_figure(plane, boundary), key=f"compare:boundary:{boundary.name}")
    unconverged([boundary.name for boundary in found if not boundary.converged])


def _refitted(plane: Plane) -> str:
    data = plane.data
    rows = f"the {plane.complete_rows:,} training rows that have values there"
    if len(data) < plane.complete_rows:
        favouring = ", with rare classes favoured" if data.n_classes else ""
        rows = f"a sample of {len(data):,} of {rows}{favouring}"
    lines = "Dashed lines are an SVM's margins. " if data.n_classes else ""
    if any(column.kind == "category" for column in data.schema.columns):
        lines = ""
    return (
        f"Each model is refitted on {listing(data.schema.names)} alone, so these are not the "
        f"models scored above. They use {rows}. {lines}"
        "Rings mark the support vectors: the rows that hold an SVM in place."
    )


def margins(comparison: Comparison, results: Results) -> None:
    svms = {entry.name: entry.margins for entry in results.entries if entry.margins}
    if not svms:
        st.info("Add the linear SVM to the rivals to see its margins.")
        return
    found = svms[st.selectbox("Model", list(svms), key="compare:margins", width=260)]
    text.say(found.sentence)
    charts.show(hinge_figure(found), key="compare:hinge")
    meaning = "A margin is how far a row lies on its own class's side. "
    if results.arena.train.n_classes > 2:
        meaning = "A margin is the lead of a row's own class over its closest rival. "
    st.caption(
        f"{'' if found.regression else meaning}The bars count the {results.arena.basis}; the "
        "outermost take in all that lie beyond."
    )


def weights(comparison: Comparison, results: Results) -> None:
    left, right = st.columns(2, gap="medium")
    target = results.arena.train.schema.target
    with left:
        st.markdown("**Your tree's importances**")
        if state.model().tree.n_leaves == 1:
            st.info("The tree is a single leaf, so it uses no column.")
        else:
            drawn = importance_figure(impurity_importance(state.model()))
            charts.show(drawn, key="compare:importance")
    with right:
        st.markdown("**The linear SVM's largest weights**")
        if (svm := results.find("linear_svm")) is None:
            st.info("Add the linear SVM to the rivals to see its weights.")
            return
        charts.show(weights_figure(svm), key="compare:weights")
        if len(target.classes) > 2:
            meaning = "Each class has its own weights; a bar is their root mean square."
        else:
            towards = target.classes[target.positive or 0] if target.classes else None
            meaning = f"A positive weight pushes towards {towards or f'a higher {target.name}'}."
        if state.study().settings.contest.scaling == "none":
            meaning += " Without scaling, weights are in different units and cannot be compared."
        text.caption(meaning)


def differences(comparison: Comparison, results: Results) -> None:
    for point in guide(results, is_balanced(state.study().settings)):
        st.markdown(f"**{point.topic}.** {point.general}  \n:gray[{text.literal(point.here)}]")
