"""The scatter matrix: every pair of a few columns, on a sample of the training rows."""

from itertools import combinations
from typing import Any

import numpy as np
import plotly.graph_objects as go

from core.data.dataset import Dataset
from core.data.schema import Column
from core.types import Floats
from core.views.inspect_columns import LEGEND_CLASSES
from core.views.style import NEUTRAL, SEQUENTIAL, class_colour, figure, plain, translucent

LABELLED_LEVELS = 8
GAP = 0.02


def scatter_matrix(sample: Dataset, positions: list[int]) -> go.Figure:
    """The lower triangle, in SVG: Plotly's own matrix needs WebGL."""
    columns = [sample.schema.columns[position] for position in positions]
    values = [_placed(sample.X[:, at], sample.schema.columns[at], at) for at in positions]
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


def _placed(values: Floats, column: Column, seed: int) -> Floats:
    """Levels and a few whole numbers are spread out, or each would be a single line of points."""
    values = np.where(np.isfinite(values), values, np.nan)
    if column.kind == "date":
        return values * 1_000  # Plotly counts milliseconds
    distinct = np.unique(values[~np.isnan(values)])
    if column.kind == "category" or (len(distinct) <= LABELLED_LEVELS and not any(distinct % 1)):
        return (values + np.random.default_rng(seed).uniform(-0.25, 0.25, len(values))).round(2)
    return values


def _axis(column: Column, domain: list[float], anchor: str) -> dict[str, Any]:
    axis: dict[str, Any] = {
        "domain": domain,
        "anchor": anchor,
        "title": {"text": plain(column.name, 18), "font": {"size": 11}},
        "type": "date" if column.kind == "date" else "linear",
        "zeroline": False,
        "showgrid": False,
        "automargin": True,
    }
    if column.kind == "category":
        shown = column.levels if len(column.levels) <= LABELLED_LEVELS else ()
        axis |= {"tickvals": list(range(len(shown))), "ticktext": [plain(s, 12) for s in shown]}
    return axis
