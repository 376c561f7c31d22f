"""Train: which size of tree should I keep, and how far can I trust it?"""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from core.analysis.verdict import Conclusion
from core.present.overlay import FOLLOWING
from core.present.pruning import verdict_in_words
from core.study import inspection, scores
from core.study.study import Study
from core.wording import count
from pages.widgets import full_table, layout, state, text
from pages.widgets.heading import heading
from pages.widgets.inspect import findings
from pages.widgets.train import controls, size, stability
from pages.widgets.train.cutoff import cutoff
from pages.widgets.train.scores import scoring, within
from pages.widgets.tree_view import tree_view

# What lies above the tree is kept low, so that twenty leaves fit a laptop's window.
# Where the columns stack, the panel is dissolved, so that the tree can come before the curve.
COMPACT = f"""<style>
.st-key-verdict {{ margin: -.4rem 0 }}
@media (width < 1000px) {{
  .stColumn:has(.st-key-{FOLLOWING}), .stColumn div:has(.st-key-{FOLLOWING}), .st-key-{FOLLOWING} {{
    display: contents
  }}
  .st-key-{FOLLOWING} > div {{ min-width: 100% }}
  .st-key-{FOLLOWING} > :last-child {{ order: 1 }}
  .stHorizontalBlock:has(.st-key-{FOLLOWING}) {{ row-gap: .5rem }}
}}
</style>"""
TONES: dict[Conclusion, Literal["info", "success"]] = {"good": "success", "unchecked": "info"}
SECTIONS: dict[str, Callable[[Study], None]] = {
    "Tree": size.drawing,
    "Scores": scoring,
    "Cut-off": cutoff,
    "Subgroups": within,
    "Columns": stability.columns,
    "Stability": stability.stability,
    "Size": size.size,
}


def saved_tree() -> None:
    model = state.model()
    text.alert(
        f"This is the project's saved tree, with {count(model.tree.n_leaves, 'leaf')}. Pruning "
        "it again, scoring it and resampling need its table: load it on the Data page."
    )
    tree_view(model, key="train.saved")


def train(study: Study) -> None:
    st.html(COMPACT)
    # Whatever comes and goes has a container, so that the slider keeps its place and its focus.
    with st.container(key="verdict", gap="xsmall"):
        verdict, model, fit = scores.verdict(study), study.model(), study.fit()
        words = verdict_in_words(verdict, model.has_rule)
        text.alert(words, TONES.get(verdict.conclusion, "warning"))
        for question in inspection.questions_on_tree(study)[:1]:
            findings.answers(question)
    panel, evidence = st.columns([3, 7], gap="small")
    with panel:
        controls.panel(study)
        for note in fit.notes:
            text.caption(note)
        if len(study.settings.edits) > len(fit.voided):
            st.caption(
                "Pruning keeps your edits by hand. You made them with all training rows in view, "
                "so cross-validation may flatter them."
            )
    with evidence:
        shown = dict(SECTIONS)
        if not model.objective.has_cutoff:
            del shown["Cut-off"]
        layout.tabs(shown | full_table.tab(study), study, key="train.tab")


heading("Train")
if state.has_table():
    train(state.study())
else:
    saved_tree()
