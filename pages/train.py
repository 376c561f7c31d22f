"""Train: which size of tree should I keep, and how far can I trust it?"""

from collections.abc import Callable
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.analysis.verdict import Conclusion
from core.present.pruning import verdict_in_words
from core.study import inspection, scores
from core.study.study import Study
from core.wording import count
from pages.widgets import layout, state, text
from pages.widgets.heading import heading
from pages.widgets.inspect import findings
from pages.widgets.train import size, stability
from pages.widgets.train.scores import scoring
from pages.widgets.train.settings import settings
from pages.widgets.tree_view import tree_view

# The verdict has room for two lines, so that the slider and the tree stay put when it wraps.
COMPACT = """<style>
div:has(> .st-key-beside-title) { min-width: min(100%, 36rem) }
.st-key-beside-title [data-testid=stAlertContainer] {
  min-height: 3rem; padding-block: .2rem; display: grid; align-content: center;
  p { font-size: .9rem; line-height: 1.25rem }
}
.st-key-doubt { margin-top: -.6rem }
.st-key-train-tab { margin-top: -.9rem }
</style>"""
TONES: dict[Conclusion, Literal["info", "success"]] = {"good": "success", "unchecked": "info"}
SECTIONS: dict[str, Callable[[Study], None]] = {
    "Tree": size.tree,
    "Size": size.size,
    "Scores": scoring,
    "Stability": stability.section,
    "Settings": settings,
}


def saved_tree() -> None:
    model = state.model()
    text.alert(
        f"This is the project's saved tree, with {count(model.tree.n_leaves, 'leaf')}. Pruning "
        "it again, scoring it and resampling need its table: load it on the Data page."
    )
    tree_view(model, key="train.saved")


def train(study: Study, beside_title: DeltaGenerator) -> None:
    st.html(COMPACT)
    # Whatever comes and goes has a container, so that the slider keeps its place and its focus.
    with st.container(key="doubt", gap="xsmall"):
        verdict, model = scores.verdict(study), study.model()
        words = verdict_in_words(verdict, model.has_rule)
        with beside_title:
            text.alert(state.column_label()(words), TONES.get(verdict.conclusion, "warning"))
        for question in inspection.questions_on_tree(study)[:1]:
            findings.answers(question)
    layout.tabs(SECTIONS, study, key="train.tab")


beside = heading("Train")
if state.has_table():
    train(state.study(), beside)
else:
    saved_tree()
