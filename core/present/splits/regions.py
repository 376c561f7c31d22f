"""A tree's regions, or its step function, over the training points."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...analysis.splits.regions import Backdrop, Regions
from ...data.dataset import Dataset
from ...data.schema import DAY, Column
from ...tree.model import TreeModel
from ...types import Floats
from ...wording import listing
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
            xaxis=axis_over(columns[0], edges[0][0], edges[0][-1]),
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
        axis_over(column, cuts[0], cuts[-1]) | {"showgrid": False}
        for column, cuts in zip(columns, edges, strict=True)
    )
    traces = [cells, _borders(leaves, *edges), *_dots(model, points[0], points[1], y)]
    return figure(
        traces, x=columns[0].name, y=columns[1].name, height=HEIGHT, xaxis=xaxis, yaxis=yaxis
    )


def regions_notes(model: TreeModel, backdrop: Backdrop, regions: Regions) -> list[str]:
    """What the picture leaves out."""
    notes, columns = [], model.schema.columns
    if held := [f"{columns[at].name} = {columns[at].spell(v)}" for at, v in regions.held.items()]:
        notes.append(
            f"The tree uses other columns too. The picture holds {listing(held, 8)}, so a point "
            "with other values may belong to another leaf than the one under it."
        )
    if regions.undrawn:
        notes.append(f"Points left out for a missing or infinite value: {regions.undrawn:,}.")
    return notes + sample_note(backdrop.points, backdrop.n_rows)


def sample_note(points: Dataset, n_rows: int) -> list[str]:
    rare = ", favouring rare classes" if points.n_classes else ""
    note = f"The points are a sample of {len(points):,} of the {n_rows:,} training rows{rare}."
    return [note] * (len(points) < n_rows)


def axis_over(column: Column, low: float, high: float) -> dict[str, Any]:
    """An axis between two of its own values, with times and durations in their own form."""
    axis = axis_of(column) | {"range": [low, high]}
    if column.kind not in ("time", "duration"):
        return axis
    step = next((step for step in column.steps if 2 * step <= high - low), high - low)
    step *= math.ceil((high - low) / step / 4)
    ticks = np.arange(math.ceil(low / step), high // step + 1) * step
    ticks = ticks[(ticks >= 0) & (ticks < DAY)] if column.kind == "time" else ticks
    return axis | {"tickvals": ticks, "ticktext": list(map(column.spell, ticks))}


def _colours(model: TreeModel, y: Floats) -> dict[str, Any]:
    if model.schema.target.classes:
        return class_regions(model.schema.target, 0.3)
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
            marker=style | {"color": class_colour(model.schema.target, k), "symbol": k % 5},
            showlegend=len(classes) <= LEGEND_CLASSES,
        )
        for k, name in enumerate(classes)
    ]
