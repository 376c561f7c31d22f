"""A page's title, beside what the tree predicts and the way back to change that."""

from pathlib import Path

import streamlit as st

from pages.widgets import state, text

DATA_PAGE = Path(__file__).parent.parent / "data.py"


def heading(title: str) -> None:
    study = state.study()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title)
        if study.source:
            name = text.literal(state.prepared().schema.target.name)
            guess = " :orange[(a guess)]" * (study.settings.preparation.target is None)
            st.page_link(
                DATA_PAGE,
                label=f"Predicting **{name}**{guess}",
                icon=":material/edit:",
                icon_position="right",
            )
