"""A model's decision regions, or its fitted curve, with the rows that it was refitted on."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..analysis.comparison.boundary import Boundary, Plane
from ..data.schema import Column
from ..types import Floats
from .style import (
    ACCENT,
    HIGHLIGHT,
    LEGEND_CLASSES,
    NEUTRAL,
    axis_of,
    class_colour,
    class_regions,
    figure,
    on_axis,
    plain,
    scattered,
    translucent,
)


def boundary_figure(plane: Plane, boundary: Boundary) -> go.Figure:
    schema, data = plane.data.schema, plane.data
    x = scattered(schema.columns[0], data.X[:, 0])
    if data.n_classes:
        y = scattered(schema.columns[1], data.X[:, 1])
        traces = [*_regions(plane, boundary), *_classes(plane, x, y)]
        y_title, y_axis = schema.names[1], _axis(schema.columns[1], plane.axes[1])
    else:
        y, y_title, y_axis = data.y, schema.target.name, {"zeroline": False}
        rows = _dots(x, y, "Rows", {"color": translucent(ACCENT, 0.6), "size": 5})
        traces = [rows, *_curve(plane, boundary)]
    if boundary.support is not None:
        ring = {"symbol": "circle-open", "size": 10, "color": translucent(NEUTRAL, 0.7)}
        rings = _dots(x[boundary.support], y[boundary.support], "Support vectors", ring)
        # Beneath the rows, whose colours a crowd of rings would hide.
        traces.insert(0, rings | {"legendrank": 1001})
    return figure(
        traces,
        x=schema.names[0],
        y=y_title,
        xaxis=_axis(schema.columns[0], plane.axes[0]),
        yaxis=y_axis,
        height=340,
    )


def _regions(plane: Plane, boundary: Boundary) -> list[dict[str, Any]]:
    classes, columns = plane.data.n_classes, plane.data.schema.columns
    x, y = map(on_axis, columns, plane.axes)
    shared = {"x": x, "y": y, "showscale": False, "hoverinfo": "skip"}
    fill = {"z": boundary.predicted.astype(np.uint8), **class_regions(classes, 0.25)}
    traces = [{"type": "heatmap", **fill, **shared}]
    if boundary.margins is not None:
        lines = [(0, 0, "solid"), (-1, 1, "dash")] if classes == 2 else [(1, 1, "dash")]
        for start, end, dash in lines:
            traces.append(
                {
                    "type": "contour",
                    "z": boundary.margins.astype(np.float32),
                    "contours": {"coloring": "none", "start": start, "end": end, "size": 2},
                    "line": {"color": NEUTRAL, "width": 2, "dash": dash},
                    "showlegend": False,
                    **shared,
                }
            )
    return traces


def _classes(plane: Plane, x: Floats, y: Floats) -> list[dict[str, Any]]:
    classes = plane.data.schema.target.classes
    return [
        _dots(x[own], y[own], plain(name, 20), {"color": class_colour(position), "size": 5})
        | {"showlegend": len(classes) <= LEGEND_CLASSES}
        for position, name in enumerate(classes)
        if (own := plane.data.y == position).any()
    ]


def _curve(plane: Plane, boundary: Boundary) -> list[dict[str, Any]]:
    column = plane.data.schema.columns[0]
    shape = "hvh" if column.kind == "category" else "linear"

    def line(name: str, shift: float, style: dict[str, Any]) -> dict[str, Any]:
        points = {"x": on_axis(column, plane.axes[0]), "y": boundary.predicted + shift}
        look = {"line": {"color": HIGHLIGHT, "shape": shape, **style}, "showlegend": shift >= 0}
        return {"type": "scatter", "mode": "lines", "name": name, **points, **look}

    shifts = (-boundary.tube, boundary.tube) if boundary.tube else ()
    tube = [line("Tube", shift, {"width": 1, "dash": "dash"}) for shift in shifts]
    return [line("Fitted", 0, {"width": 3}), *tube]


def _dots(x: Floats, y: Floats, name: str, marker: dict[str, Any]) -> dict[str, Any]:
    points = {"x": x, "y": y, "marker": marker, "hoverinfo": "name"}
    return {"type": "scatter", "mode": "markers", "name": name, **points}


def _axis(column: Column, values: Floats) -> dict[str, Any]:
    ends = [-0.5, len(values) - 0.5] if column.levels else on_axis(column, values[[0, -1]]).tolist()
    return axis_of(column) | {"showgrid": False, "range": ends}
