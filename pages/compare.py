"""The Compare page: what do I give up by choosing a model that I can explain?"""

import streamlit as st

from core.study.comparison import summary
from pages.widgets import layout, state
from pages.widgets.compare import evidence, workings
from pages.widgets.compare.controls import controls
from pages.widgets.compare.standings import run_contest
from pages.widgets.heading import heading

heading("Compare")
st.caption("What do you give up by choosing a model that you can explain?")
state.fit()

verdict = st.container()
controls()
comparison, results = run_contest(verdict, progress=st.container(), table=st.container())
summary(state.study())

if results.arena.train.n_classes:
    sections = {
        "Curves": evidence.curves,
        "Folds": evidence.folds,
        "Confusion": evidence.confusion,
        "Disagreements": evidence.disagreements,
        "Boundaries": workings.boundaries,
        "Hinge loss": workings.margins,
    }
else:
    sections = {
        "Fitted curves": workings.boundaries,
        "Folds": evidence.folds,
        "Disagreements": evidence.disagreements,
        "SVM loss": workings.margins,
    }
sections |= {
    "Weights": workings.weights,
    "Training size": evidence.learning,
    "How they differ": workings.differences,
}
layout.tabs_apart(sections, comparison, results, key="compare:tab")
