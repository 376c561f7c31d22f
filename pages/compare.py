"""The Compare page: what do I give up by choosing a model that I can explain?"""

import streamlit as st

from core.analysis.comparison.evaluation import Comparison
from core.present.comparison import standings as words
from core.present.comparison.charts import verdict_figure
from core.study import comparison
from pages.widgets import charts, layout, state, text
from pages.widgets.compare.controls import controls
from pages.widgets.compare.tabs import sections
from pages.widgets.heading import heading

PAIRED = (
    "The models are compared row by row on the same rows, so the luck of the draw cancels out. "
    "A line is a 95% interval: where it crosses zero, the rows cannot tell the two apart. To set "
    "another tree of yours beside this one, copy the tree in the sidebar and change it."
)
FIGURES = (
    "The figures are the Train page's. Hinge loss is what an SVM minimises: 0 for a row beyond "
    "the margin, 1 on the boundary, and more on the wrong side. The times include imputing and "
    "scaling, and leave out tuning."
)


def show_verdict(found: Comparison, key: str) -> None:
    for outcome, sentence in words.verdicts(found):
        text.alert(sentence, words.TONES[outcome])
    for name, reason in found.failures.items():
        text.alert(f"{name} is left out. {reason}", "error")
    charts.show(verdict_figure(found), key=key, alt=" ".join(words.every_verdict(found)))
    st.caption(text.literal(words.basis_in_words(found, study.settings.name)), help=PAIRED)


def show_table(found: Comparison) -> None:
    st.subheader("Scores and costs", help=FIGURES, anchor=False)
    st.dataframe(
        words.comparison_table(found),
        hide_index=True,
        height="content",
        row_height=30,
        column_config={"Figure": st.column_config.TextColumn("", pinned=True)},
    )
    notes = [
        f"**{text.literal(one.name)}.** {text.literal(' '.join(said))}"
        for one in found.models
        if (said := words.notes(one, found))
    ]
    st.caption("  \n".join(notes))


heading("Compare")
st.caption("What do you give up by choosing a model that you can explain?")
study = state.study()
study.model()

above = st.container()
controls()
progress, below = st.container(), st.container()
with progress:
    for stage, found in enumerate(comparison.stages(study)):
        # An empty place blanks the last standings, so it is made only where one is redrawn.
        if not stage and not found.finished:
            above, below = above.empty(), below.empty()
        with above.container():
            show_verdict(found, "compare:verdict" if found.finished else f"compare:verdict:{stage}")
        with below.container():
            show_table(found)
    comparison.summary(study)

layout.tabs_apart(sections(found), found, key="compare:tab")
