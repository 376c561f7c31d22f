"""A tree's regions, or its step function, over the training points."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...analysis.splits.regions import Backdrop, Regions
from ...data.schema import Column
from ...tree.model import TreeModel
from ...types import Floats
from ..style import (
    ACCENT,
    HIGHLIGHT,
    LEGEND_CLASSES,
    NEUTRAL,
    SEQUENTIAL,
    axis_of,
    class_colour,
    class_regions,
    figure,
    on_axis,
    plain,
    scattered,
)

HEIGHT = 400


def regions_figure(model: TreeModel, backdrop: Backdrop, regions: Regions) -> go.Figure:
    columns = [model.schema.columns[at] for at in regions.columns]
    points = [
        scattered(c, backdrop.points.X[:, at])
        for c, at in zip(columns, regions.columns, strict=True)
    ]
    edges = [on_axis(column, cuts) for column, cuts in zip(columns, regions.edges, strict=True)]
    target, y, leaves = model.schema.target, backdrop.points.y, regions.leaves
    if len(columns) == 1 and not target.classes:
        dots = go.Scatter(
            x=points[0], y=y, mode="markers", marker={"color": ACCENT, "opacity": 0.6}, name="Rows"
        )
        steps = np.append(model.outcomes[leaves], model.outcomes[leaves[-1]])
        line = {"shape": "hv", "color": HIGHLIGHT, "width": 3}
        fitted = go.Scatter(x=edges[0], y=steps, mode="lines", line=line, name="The tree")
        return figure(
            [dots, fitted],
            x=columns[0].name,
            y=target.name,
            height=HEIGHT,
            xaxis=axis_of(columns[0]),
        )
    if len(columns) == 1:
        columns.append(Column(name=target.name, kind="category", levels=target.classes))
        points.append(scattered(columns[1], y))
        edges.append(np.array([-0.5, len(target.classes) - 0.5]))
        leaves = leaves[:, None]
    cells = go.Heatmap(
        x=edges[0],
        y=edges[1],
        z=model.outcomes[leaves].T,
        hoverinfo="skip",
        **_colours(model, y),
    )
    xaxis, yaxis = (
        axis_of(column) | {"range": [cuts[0], cuts[-1]], "showgrid": False}
        for column, cuts in zip(columns, edges, strict=True)
    )
    traces = [cells, _borders(leaves, *edges), *_dots(model, points[0], points[1], y)]
    return figure(
        traces, x=columns[0].name, y=columns[1].name, height=HEIGHT, xaxis=xaxis, yaxis=yaxis
    )


def _colours(model: TreeModel, y: Floats) -> dict[str, Any]:
    if classes := model.schema.target.classes:
        return class_regions(len(classes), 0.3)
    bar = {"title": {"text": plain(model.schema.target.name, 16)}}
    scale = {"colorscale": SEQUENTIAL, "zmin": y.min(), "zmax": y.max()}
    return {**scale, "colorbar": bar, "opacity": 0.55}


def _borders(leaves: Any, x: Floats, y: Floats) -> go.Scatter:
    """A line wherever two neighbouring cells belong to different leaves."""
    i, j = np.nonzero(leaves[1:] != leaves[:-1])
    k, m = np.nonzero(leaves[:, 1:] != leaves[:, :-1])
    gaps = np.full(len(i) + len(k), np.nan)
    xs = np.column_stack([np.append(x[i + 1], x[k]), np.append(x[i + 1], x[k + 1]), gaps])
    ys = np.column_stack([np.append(y[j], y[m + 1]), np.append(y[j + 1], y[m + 1]), gaps])
    line = {"color": NEUTRAL, "width": 2}
    return go.Scatter(
        x=xs.ravel(), y=ys.ravel(), mode="lines", line=line, hoverinfo="skip", showlegend=False
    )


def _dots(model: TreeModel, across: Floats, up: Floats, y: Floats) -> list[go.Scatter]:
    style = {"size": 7 if len(y) < 500 else 4, "line": {"width": 0.5, "color": "white"}}
    if not (classes := model.schema.target.classes):
        marker = style | {"color": y, "colorscale": SEQUENTIAL}
        return [go.Scatter(x=across, y=up, mode="markers", marker=marker, showlegend=False)]
    return [
        go.Scatter(
            x=across[y == k],
            y=up[y == k],
            mode="markers",
            name=plain(name, 24),
            marker=style | {"color": class_colour(k), "symbol": k % 5},
            showlegend=len(classes) <= LEGEND_CLASSES,
        )
        for k, name in enumerate(classes)
    ]
