"""The scatter matrix: every pair of a few columns, on a sample of the training rows."""

from itertools import combinations
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..data.dataset import Dataset
from ..data.schema import Column
from ..types import Floats
from .style import (
    LEGEND_CLASSES,
    NEUTRAL,
    SEQUENTIAL,
    axis_of,
    class_colour,
    figure,
    plain,
    scattered,
    translucent,
)

LABELLED_LEVELS = 8
GAP = 0.02


def scatter_matrix(sample: Dataset, positions: list[int]) -> go.Figure:
    """The lower triangle, in SVG: Plotly's own matrix needs WebGL."""
    columns = [sample.schema.columns[position] for position in positions]
    values = [_placed(sample.X[:, at], sample.schema.columns[at]) for at in positions]
    side = len(columns) - 1
    layout: dict[str, Any] = {}
    for place in range(side):
        domain = [place / side + GAP, (place + 1) / side - GAP]
        suffix = place + 1 if place else ""
        layout[f"xaxis{suffix}"] = _axis(columns[place], domain, "y")
        layout[f"yaxis{suffix}"] = _axis(columns[side - place], domain, "x")

    classes = sample.schema.target.classes
    marker: dict[str, Any] = {"size": 5, "opacity": 0.7, "color": sample.y.astype(np.float32)}
    if classes:
        colours = [class_colour(at) for at in range(len(classes))]
        marker |= {"colorscale": colours, "cmin": 0, "cmax": len(classes) - 1}
    else:
        marker["coloraxis"] = "coloraxis"
        title = {"text": plain(sample.schema.target.name, 30), "side": "right"}
        layout["coloraxis"] = {
            "colorscale": SEQUENTIAL,
            "colorbar": {"title": title, "thickness": 12},
        }
    traces = [
        go.Scatter(
            x=values[across],
            y=values[down],
            xaxis=f"x{across + 1}",
            yaxis=f"y{side - down + 1}",
            mode="markers",
            marker=marker,
            showlegend=False,
            hoverinfo="x+y",
        )
        for across, down in combinations(range(len(columns)), 2)
    ]
    if len(classes) <= LEGEND_CLASSES:
        traces += [
            go.Scatter(
                x=[None], y=[None], mode="markers", name=plain(name, 30), marker_color=colours[at]
            )
            for at, name in enumerate(classes)
        ]
    return figure(traces, height=220 + 130 * side, plot_bgcolor=translucent(NEUTRAL, 0.1), **layout)


def _placed(values: Floats, column: Column) -> Floats:
    distinct = np.unique(values[np.isfinite(values)])
    few_wholes = len(distinct) <= LABELLED_LEVELS and not any(distinct % 1)
    return scattered(column, values, coarse=few_wholes and column.kind == "number")


def _axis(column: Column, domain: list[float], anchor: str) -> dict[str, Any]:
    levels = column.levels if len(column.levels) <= LABELLED_LEVELS else ()
    return axis_of(column.model_copy(update={"levels": levels}), 12) | {
        "domain": domain,
        "anchor": anchor,
        "title": {"text": plain(column.name, 18), "font": {"size": 11}},
        "showgrid": False,
        "automargin": True,
    }
