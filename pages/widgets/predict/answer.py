"""One case's prediction, its reasons, what would change it, and the rows behind it."""

from collections.abc import Mapping
from html import escape

import numpy as np
import streamlit as st

from core.analysis.counterfactual import smallest_changes
from core.analysis.explanation import reasons, support
from core.analysis.typical import Typical
from core.present.style import class_colour
from core.tree.model import TreeModel
from core.types import Floats
from core.wording import count, percent
from pages.widgets import grids, state, text, work
from pages.widgets.predict import form

CLASSES_NAMED = 6
DISTANCE = (
    "Found by searching every leaf. The change to the fewest columns wins. Among those, the "
    "shortest wins: numbers and dates move in standard deviations of the training rows, and any "
    "other move counts as one. It shows how the tree behaves, not what causes what."
)


def prediction(model: TreeModel, leaf: int) -> None:
    with st.container(border=True):
        name = model.schema.target.name
        st.subheader(text.literal(f"Predicted {name}: {model.label(leaf)}"), anchor=False)
        text.say(support(model, leaf))
        if model.schema.target.classes:
            st.html(_shares(model, leaf))


def _shares(model: TreeModel, leaf: int) -> str:
    """The leaf's probabilities as one bar, with the largest few named under it."""
    shares, classes = model.tree.value[leaf], model.schema.target.classes
    order = [int(k) for k in np.argsort(-shares, kind="stable") if shares[k] > 0]
    bar = "".join(f'<i style="flex:{shares[k]:f};background:{class_colour(k)}"></i>' for k in order)
    names = "".join(
        f'<span><b style="color:{class_colour(k)}">■</b> '
        f"{escape(classes[k])} {percent(shares[k])}</span>"
        for k in order[:CLASSES_NAMED]
    )
    names += "<span>(weighted)</span>" * model.tree.is_weighted
    return (
        f'<div style="display:flex;height:12px;border-radius:6px;overflow:hidden">{bar}</div>'
        f'<div style="display:flex;flex-wrap:wrap;gap:0 1.2em;font-size:.875em">{names}</div>'
    )


def why(model: TreeModel, case: Floats) -> None:
    st.markdown("#### Why")
    # As HTML, which is drawn much sooner than a long list in Markdown.
    steps = "".join(
        f"<li><b>{escape(reason.fact)}.</b><br>{escape(reason.effect)}.</li>"
        for reason in reasons(model, case)
    )
    listed = f'<ol style="padding-left:1.5em;overflow-wrap:anywhere">{steps}</ol>'
    st.html(listed if steps else "The tree is a single leaf, so it asks nothing.")


def what_would_change_it(model: TreeModel, case: Floats, typical: Mapping[str, Typical]) -> None:
    st.markdown("#### The smallest change that would alter it")
    study = state.study()
    changes = work.compute(
        "Searching the leaves",
        "predict.changes",
        (study.model_key, case.tobytes()),
        lambda: smallest_changes(model, case, typical),
    )
    if not changes:
        st.markdown("None would: this tree gives every case the same answer.")
    for number, change in enumerate(changes):
        moves = " and ".join(move.words for move in change.moves)
        values = {model.schema.columns[move.column].name: move.value for move in change.moves}
        with st.container(horizontal=True, vertical_alignment="center"):
            text.say(f"If {moves}, it would be {model.label(change.leaf)}.")
            st.button("Try it", key=f"predict.try{number}", on_click=form.alter, args=(values,))
    if changes:
        st.caption("The fewest columns, moved the least.", help=DISTANCE)


def rows_behind(leaf: int) -> None:
    model, train, table = state.model(), state.prepared().train, state.table()
    title = f"The {count(int(model.tree.rows[leaf]), 'training row')} behind it"
    section = st.expander(title, key="predict.rows", on_change="rerun")
    if not section.open:
        return
    rows = work.compute(
        "Finding the rows",
        "predict.rows",
        (state.study().model_key, leaf),
        lambda: train.row_ids[np.flatnonzero(model.tree.apply(train.X) == leaf)],
    )
    with section:
        grids.show_rows(table, rows, first=[model.schema.target.name])
        grids.download_rows(table, rows, "rows.csv")
