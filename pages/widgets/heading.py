"""A page's title, beside what the tree predicts and the way back to change that."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.study.study import Study
from core.tree.vocabulary import predicted_name
from pages.widgets import state, text

DATA_PAGE = Path(__file__).parent.parent / "data.py"


def heading(title: str) -> DeltaGenerator:
    """Returns the place beside the title. On a narrow screen, it is below."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, width="content", anchor=False)
        beside = st.container(key="beside-title")
        _target_link()
    return beside


@state.with_table
def _target_link(study: Study) -> None:
    label = f"Predicting **{text.literal(predicted_name(study.prepared().schema.target))}**"
    if study.settings.preparation.target is None:
        label += " :orange[(a guess)]"
    st.page_link(DATA_PAGE, label=label, icon=":material/edit:", icon_position="right")
