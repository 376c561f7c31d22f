"""Predict: what does the tree say about this case or this file, and does it still hold?"""

import streamlit as st

from pages.widgets import layout
from pages.widgets.predict import case, files

SECTIONS = {"One case": case.show, "Score a file": files.score, "Next month": files.check}

st.title("Predict")
layout.fragment_tabs(SECTIONS, key="predict.tab")
