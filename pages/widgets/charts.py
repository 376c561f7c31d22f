"""Showing a figure."""

import plotly.graph_objects as go
import streamlit as st


def show(figure: go.Figure, *, key: str | None = None, alt: str | None = None) -> None:
    """Give a `key` to a chart that a control changes: it is then updated, not rebuilt."""
    st.plotly_chart(figure, key=key, alt=alt, config={"displayModeBar": False})
