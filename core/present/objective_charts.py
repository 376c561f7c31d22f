"""An objective's own charts as figures."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..analysis.segments import Segments
from ..objective.chart import Chart, Series
from ..types import Floats
from ..wording import compact
from .scores import axis_format
from .segments import judging_side
from .style import NEUTRAL, error_bars, figure, nth_colour, plain, translucent

LINE_HEIGHT = 18
MODES = {"line": "lines+markers", "steps": "lines", "points": "markers", "reference": "lines"}


def segment_charts(segments: Segments) -> list[Chart]:
    """Those of the Segments page, on the test rows if there are any."""
    model, side = segments.model, judging_side(segments)
    sums = segments.test if segments.test and side == "test" else segments.training
    names = [model.title(node) for node in segments.nodes]
    return model.objective.segment_charts(sums, segments.trained.rate, names, side)


def score_charts(segments: Segments) -> list[Chart]:
    """Those of the Scores tab."""
    return segments.model.objective.score_charts(
        segments.training, segments.test, segments.trained.rate
    )


def chart_figure(chart: Chart) -> go.Figure:
    x_format, y_format = axis_format(chart.x_format), axis_format(chart.y_format)
    hover = f"%{{x:{x_format}}}: %{{y:{y_format}}} %{{hovertext}}<extra>%{{fullData.name}}</extra>"
    traces: list[dict[str, Any]] = []
    for position, series in enumerate(chart.series):
        colour = NEUTRAL if series.shape == "reference" else nth_colour(position)
        line = {"color": colour, "shape": "hv" if series.shape == "steps" else "linear"}
        trace = {
            "x": series.x,
            "y": series.y,
            "name": plain(series.name, 40),
            "legendgroup": str(position),
            "mode": MODES[series.shape],
            "line": line | ({"dash": "dash"} if series.shape == "reference" else {}),
            "hovertext": [plain(note) for note in series.notes] or [""] * len(series.x),
            "hovertemplate": hover,
        }
        if series.interval and series.shape == "points":
            trace["error_y"] = error_bars(series.y, *series.interval)
        elif series.interval:
            traces += _band(series, line, str(position))
        traces.append(trace)
        if series.counts:
            traces.append(_counts(series.counts, position, colour))
    drawn = figure(
        traces,
        x=chart.x,
        y=chart.y,
        height=380,
        showlegend=True,
        xaxis={"tickformat": x_format},
        yaxis={"tickformat": y_format},
    )
    if names := [plain(series.name, 12) for series in chart.series if series.counts]:
        height = 380 + LINE_HEIGHT * (len(names) + 1)
        line_share = LINE_HEIGHT / (height - 120)
        table: dict[str, Any]
        table = {"domain": [0, line_share * len(names)], "range": [len(names) - 0.5, -0.5]}
        table |= {"tickvals": list(range(len(names))), "ticktext": names, "title": chart.counted}
        drawn.update_layout(
            height=height,
            xaxis_anchor="y2",
            yaxis_domain=[line_share * (len(names) + 1), 1],
            yaxis2=table | {"showgrid": False, "zeroline": False, "fixedrange": True},
        )
    return drawn


def _counts(counts: tuple[Floats, Floats], position: int, colour: str) -> dict[str, Any]:
    """One series' line of the table beneath the chart."""
    x, numbers = counts
    return {
        "x": x,
        "y": np.full(len(x), position),
        "yaxis": "y2",
        "mode": "text",
        "text": [compact(number) for number in numbers],
        "textfont": {"color": colour},
        "cliponaxis": False,
        "legendgroup": str(position),
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _band(series: Series, line: dict[str, str], group: str) -> list[dict[str, Any]]:
    assert series.interval
    shared = {"x": series.x, "mode": "lines", "line": line | {"width": 0}, "legendgroup": group}
    low, high = (
        shared | {"y": np.asarray(end), "showlegend": False, "hoverinfo": "skip"}
        for end in series.interval
    )
    return [low, high | {"fill": "tonexty", "fillcolor": translucent(line["color"], 0.15)}]
