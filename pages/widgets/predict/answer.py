"""One case's prediction, its reasons, what would change it, and the rows behind it."""

from collections.abc import Mapping

import numpy as np
import streamlit as st

from core.analysis.counterfactual import smallest_changes
from core.analysis.explanation import reasons, support
from core.analysis.typical import Typical
from core.data.wording import count
from core.export.spreadsheet import to_csv
from core.tree.model import Model
from core.types import Floats
from pages.widgets import state, text, work
from pages.widgets.predict import form

ROWS_SHOWN = 200
DISTANCE = (
    "Found by searching every leaf. The change to the fewest columns wins. Among those, the "
    "shortest wins: numbers and dates move in standard deviations of the training rows, and any "
    "other move counts as one. It shows how the tree behaves, not what causes what."
)


def prediction(model: Model, leaf: int) -> None:
    with st.container(border=True):
        name = model.schema.target.name
        st.subheader(text.literal(f"Predicted {name}: {model.label(leaf)}"), anchor=False)
        text.say(support(model, leaf))


def why(model: Model, case: Floats) -> None:
    st.subheader("Why", anchor=False, help="Each question on the way, with the training rows left.")
    steps = [
        f"{number}. **{text.literal(reason.fact)}**.  \n   {text.literal(reason.effect)}."
        for number, reason in enumerate(reasons(model, case), 1)
    ]
    st.markdown("\n".join(steps) or "The tree is a single leaf, so it asks nothing.")


def what_would_change_it(model: Model, case: Floats, typical: Mapping[str, Typical]) -> None:
    st.subheader("The smallest change that would alter it", anchor=False, help=DISTANCE)
    workspace = state.workspace()
    changes = work.compute(
        "Searching the leaves",
        "predict.changes",
        (workspace.model_key, case.tobytes()),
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


def rows_behind(leaf: int) -> None:
    model, train, frame = state.model(), state.prepared().train, state.table().frame
    title = f"The {count(int(model.tree.rows[leaf]), 'training row')} behind it"
    section = st.expander(title, key="predict.rows", on_change="rerun")
    if not section.open:
        return
    rows = work.compute(
        "Finding the rows",
        "predict.rows",
        (state.workspace().model_key, leaf),
        lambda: train.row_ids[np.flatnonzero(model.tree.apply(train.X) == leaf)],
    )
    with section:
        first = frame.iloc[rows[:ROWS_SHOWN]]
        st.dataframe(first.set_axis(rows[:ROWS_SHOWN] + 1).rename_axis("row"))
        if len(rows) > ROWS_SHOWN:
            st.caption(f"The first {ROWS_SHOWN} are shown.")
        st.download_button(
            "Download these rows",
            lambda: to_csv(frame.iloc[rows]),
            "rows.csv",
            "text/csv",
            on_click="ignore",
        )
