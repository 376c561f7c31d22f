"""Showing a figure."""

import plotly.graph_objects as go
import streamlit as st

from core.objective.chart import Chart
from core.present.objective_charts import chart_figure
from core.present.overlay import MARKED, Marks, marks_html
from pages.widgets import text


def show(figure: go.Figure, *, key: str | None = None, alt: str | None = None) -> None:
    """Give a `key` to a chart that a control changes: it is then updated, not rebuilt."""
    st.plotly_chart(figure, key=key, alt=alt, config={"displayModeBar": False})


def marked(
    figure: go.Figure, marks: Marks, stop: int | None, stops: str, *, key: str, alt: str
) -> None:
    """A figure under the marks of a slider's `stop`. `stops` is `stops_html` of all of them."""
    with st.container(key=MARKED, gap=None):
        show(figure, key=key, alt=alt)
        st.html(stops)
        st.html(marks_html(figure, marks, stop))


def show_own(own: list[Chart], key: str) -> None:
    """An objective's own charts, each under its title."""
    for position, chart in enumerate(own):
        st.subheader(text.literal(chart.title), anchor=False)
        show(chart_figure(chart), key=f"{key}.{position}", alt=chart.title)
        text.caption(chart.caption)
