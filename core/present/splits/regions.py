"""A tree's regions, or its step function, over the training points."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...analysis.scores import as_grown
from ...analysis.splits.regions import PlotData, Regions, pooled_rates
from ...data.dataset import Dataset
from ...data.schema import DAY, Column, Target
from ...objective import objective_for
from ...tree.model import TreeModel
from ...tree.vocabulary import Vocabulary
from ...types import Floats
from ...wording import listing
from ..names import abridged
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
    wrapped,
)

HEIGHT = 400


def response_column(target: Target) -> Column:
    """`Dataset.y` as a column, for an axis. If other columns enter it, it is named as a rate is."""
    name = target.name
    if target.auxiliary:
        name += f" {objective_for(target).response_measure}"
    return Column(name=name, kind="category" if target.classes else "number", levels=target.classes)


def regions_figure(model: TreeModel, plot_data: PlotData, regions: Regions) -> go.Figure:
    """The tree's answers over one or two columns, under a sample of the training rows."""
    model = as_grown(model)
    if _is_step_function(model, regions):
        return _step_function(model, plot_data, regions)
    columns = [model.schema.columns[at] for at in regions.columns]
    points = [
        scattered(c, plot_data.points.X[:, at])
        for c, at in zip(columns, regions.columns, strict=True)
    ]
    edges = [on_axis(column, cuts) for column, cuts in zip(columns, regions.edges, strict=True)]
    target, y, leaves = model.schema.target, plot_data.points.y, regions.leaves
    if len(columns) == 1:
        columns.append(response_column(target))
        points.append(scattered(columns[1], y))
        edges.append(np.array([-0.5, len(target.classes) - 0.5]))
        leaves = leaves[:, None]
    style = {"size": 7 if len(y) < 500 else 4, "line": {"width": 0.5, "color": "white"}}
    if target.classes:
        colours, dots = class_regions(target, 0.3), _class_dots(model.words, points, y, style)
    else:
        # Single rows' rates can be far larger than any leaf's, and would wash the regions out.
        spanned = y if plot_data.train.response_weights is None else np.append(model.outcomes, 0)
        low, high = spanned.min(), spanned.max()
        bar = {"title": {"text": wrapped(response_column(target).name, 40), "side": "right"}}
        colours = {"colorscale": SEQUENTIAL, "zmin": low, "zmax": high}
        colours |= {"colorbar": bar, "opacity": 0.55}
        marker = style | {"color": y, "colorscale": SEQUENTIAL, "cmin": low, "cmax": high}
        dots = [
            go.Scatter(x=points[0], y=points[1], mode="markers", marker=marker, showlegend=False)
        ]
    cells = go.Heatmap(
        x=edges[0], y=edges[1], z=model.outcomes[leaves].T, hoverinfo="skip", **colours
    )
    xaxis, yaxis = (
        axis_over(column, cuts[0], cuts[-1]) | {"showgrid": False}
        for column, cuts in zip(columns, edges, strict=True)
    )
    traces = [cells, _borders(leaves, *edges), *dots]
    across, up = (abridged(column.name, model.schema.names) for column in columns)
    return figure(traces, x=across, y=up, height=HEIGHT, xaxis=xaxis, yaxis=yaxis)


def _is_step_function(model: TreeModel, regions: Regions) -> bool:
    return len(regions.columns) == 1 and not model.schema.target.classes


def _step_function(model: TreeModel, plot_data: PlotData, regions: Regions) -> go.Figure:
    (at,), leaves = regions.columns, regions.leaves
    column = model.schema.columns[at]
    if plot_data.train.response_weights is None:
        name, x, y = "Rows", scattered(column, plot_data.points.X[:, at]), plot_data.points.y
    else:
        means, y = pooled_rates(plot_data.train, at)
        name, x = "Pools of rows", on_axis(column, means)
    dots = go.Scatter(x=x, y=y, mode="markers", marker={"color": ACCENT, "opacity": 0.6}, name=name)
    edges = on_axis(column, regions.edges[0])
    steps = np.append(model.outcomes[leaves], model.outcomes[leaves[-1]])
    line = {"shape": "hv", "color": HIGHLIGHT, "width": 3}
    return figure(
        [dots, go.Scatter(x=edges, y=steps, mode="lines", line=line, name="The tree")],
        x=abridged(column.name, model.schema.names),
        y=response_column(model.schema.target).name,
        height=HEIGHT,
        xaxis=axis_over(column, edges[0], edges[-1]),
    )


def regions_notes(model: TreeModel, plot_data: PlotData, regions: Regions) -> list[str]:
    """What the picture leaves out."""
    notes, columns = [], model.schema.columns
    if held := [f"{columns[at].name} = {columns[at].spell(v)}" for at, v in regions.held.items()]:
        notes.append(
            f"The tree uses other columns too. The picture holds {listing(held, 8)}, so a point "
            "with other values may belong to another leaf than the one under it."
        )
    objective = model.objective
    if objective.is_estimated(objective.rate(model.tree.rates[regions.leaves.ravel()])).any():
        notes.append(f"At least one leaf shows an estimate. {objective.why_estimated}")
    if plot_data.train.response_weights is not None:
        if _is_step_function(model, regions):
            return [*notes, "Each point pools the training rows with neighbouring values."]
        notes.append("Points beyond the scale have the colour of its end.")
    if regions.undrawn:
        notes.append(f"Points left out for a missing or infinite value: {regions.undrawn:,}.")
    return notes + sample_note(plot_data.points, len(plot_data.train))


def sample_note(points: Dataset, n_rows: int) -> list[str]:
    rare = ", favouring rare classes" if points.n_classes else ""
    note = f"The points are a sample of {len(points):,} of the {n_rows:,} training rows{rare}."
    return [note] if len(points) < n_rows else []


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


def _borders(leaves: Any, x: Floats, y: Floats) -> go.Scatter:
    """A line wherever two neighbouring cells belong to different leaves."""
    i, j = np.nonzero(leaves[1:] != leaves[:-1])
    k, m = np.nonzero(leaves[:, 1:] != leaves[:, :-1])
    breaks = np.full(len(i) + len(k), np.nan)
    xs = np.column_stack([np.append(x[i + 1], x[k]), np.append(x[i + 1], x[k + 1]), breaks])
    ys = np.column_stack([np.append(y[j], y[m + 1]), np.append(y[j + 1], y[m + 1]), breaks])
    line = {"color": NEUTRAL, "width": 2}
    return go.Scatter(
        x=xs.ravel(), y=ys.ravel(), mode="lines", line=line, hoverinfo="skip", showlegend=False
    )


def _class_dots(
    words: Vocabulary, points: list[Floats], y: Floats, style: dict[str, Any]
) -> list[go.Scatter]:
    (across, up), target, classes = points, words.target, words.brief.class_names
    return [
        go.Scatter(
            x=across[y == k],
            y=up[y == k],
            mode="markers",
            name=plain(name, 24),
            marker=style | {"color": class_colour(target, k), "symbol": k % 5},
            showlegend=len(classes) <= LEGEND_CLASSES,
        )
        for k, name in enumerate(classes)
    ]
