"""The Compare page: what do I give up by choosing a model that I can explain?"""

import streamlit as st

from core.analysis.comparison.evaluation import Comparison
from core.present.comparison import results as words
from core.present.comparison.charts import verdict_figure
from core.study import comparison
from pages.widgets import charts, state, text
from pages.widgets.compare.controls import controls
from pages.widgets.compare.tabs import score_table, show_tabs
from pages.widgets.heading import heading

PAIRED = (
    "The models are compared row by row on the same rows, so the luck of the draw cancels out. "
    "A line is a 95% interval: where it crosses zero, the rows cannot tell the two apart. To set "
    "another tree of yours beside this one, copy the tree in the sidebar and change it."
)


def show_verdict(found: Comparison, key: str) -> None:
    for outcome, sentence in words.verdicts(found):
        text.alert(sentence, words.TONES[outcome])
    for name, reason in found.failures.items():
        text.alert(f"{name} is left out. {reason}", "error")
    charts.show(verdict_figure(found), key=key, alt=" ".join(words.every_verdict(found)))
    st.caption(text.literal(words.basis_in_words(found, study.settings.name)), help=PAIRED)
    if found.unsuitable:
        text.caption(words.unsuitable_in_words(found))


heading("Compare")
st.caption("What do you give up by choosing a model that you can explain?")
study = state.study()
study.model()

above = st.container()
controls()
progress, below = st.container(), st.container()
with progress:
    for stage, found in enumerate(comparison.stages(study)):
        # A placeholder blanks what was on show, so it is used only if partial results come.
        if not stage and not found.finished:
            above, below = above.empty(), below.empty()
        with above.container():
            show_verdict(found, "compare:verdict" if found.finished else f"compare:verdict:{stage}")
        if not found.finished:
            with below.container():
                score_table(found)
        elif stage:
            below.empty()  # The table moves into its tab.
    comparison.summary(study)

show_tabs(found)
