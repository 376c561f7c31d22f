"""Train: which size of tree should I keep, and how far can I trust it?"""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from core.analysis.verdict import Finding, verdict
from core.wording import count
from pages.widgets import layout, state, text
from pages.widgets.heading import heading
from pages.widgets.train import size
from pages.widgets.train.columns import columns
from pages.widgets.train.controls import controls
from pages.widgets.train.current import Current
from pages.widgets.train.cutoff import cutoff
from pages.widgets.train.leaves import leaves
from pages.widgets.train.scores import scores
from pages.widgets.train.stability import stability
from pages.widgets.tree_view import tree_view

TONES: dict[Finding, Literal["info", "success", "warning"]] = {
    "good": "success",
    "overfits": "warning",
    "underfits": "warning",
    "guessing": "warning",
    "unchecked": "info",
}
SECTIONS: dict[str, Callable[[Current], None]] = {
    "Tree": size.drawing,
    "Size": size.size,
    "Scores": scores,
    "Cut-off": cutoff,
    "Leaves": leaves,
    "Columns": columns,
    "Stability": stability,
}


def saved_tree() -> None:
    model = state.model()
    text.alert(
        f"This is the project's saved tree, with {count(model.tree.n_leaves, 'leaf')}. Pruning "
        "it again, scoring it and resampling need its table: load it on the Data page."
    )
    tree_view(model, key="train.saved")


def train() -> None:
    # Whatever comes and goes has a container, so that the slider keeps its place and its focus.
    with st.container():
        now = Current.get()
        found = verdict(now.fit, now.step, now.model.cutoff)
        text.alert(found.text, TONES[found.finding])
        for note in now.fit.notes:
            text.caption(note)
        if len(now.settings.edits) > len(now.fit.voided):
            st.caption(
                "Pruning keeps your edits by hand. You made them with all training rows in view, "
                "so cross-validation may flatter them."
            )
    controls(now)
    two_classes = now.model.schema.target.positive is not None
    sections = {name: draw for name, draw in SECTIONS.items() if two_classes or name != "Cut-off"}
    layout.tabs(sections, now, key="train.tab")


heading("Train")
if state.study().source is None:
    saved_tree()
else:
    train()
