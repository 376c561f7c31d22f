"""The Predict page: what does the tree say about this case, or about every row of this file?"""

import streamlit as st

from core.analysis.explanation import leaf_of
from core.tree.model import TreeModel
from pages.widgets import layout, state, work
from pages.widgets.predict import answer, batch, form
from pages.widgets.tree_view import tree_view


def one_case(model: TreeModel) -> None:
    study = state.study()
    typical = work.compute(
        "Summarising the columns",
        "predict.form",
        study.model_key,
        lambda: study.typical(),
    )
    case = form.current_case(model, typical)
    leaf = leaf_of(model, case)
    answer.prediction(model, leaf)

    fields, explanation = st.columns(2, gap="medium")
    with fields:
        form.show(model, case, typical)
    with explanation:
        answer.why(model, case)
        answer.what_would_change_it(model, case, typical)

    st.markdown("#### Its path through the tree")
    tree_view(state.model(), key="predict.tree", height=440, lit=leaf)
    if study.source:
        answer.rows_behind(leaf)


st.title("Predict")
SECTIONS = {"One case": one_case, "Score a file": batch.show}
layout.tabs_apart(SECTIONS, state.model().narrowed, key="predict.tab")
