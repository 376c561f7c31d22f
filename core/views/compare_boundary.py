"""A model's decision regions, or its fitted curve, with the rows that it was refitted on."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from core.analysis.compare.boundary import Boundary, Plane
from core.data.schema import Column
from core.types import Floats
from core.views.style import ACCENT, HIGHLIGHT, NEUTRAL, class_colour, figure, plain, translucent

MOST_IN_LEGEND = 8
JITTER = 0.3


def boundary_figure(plane: Plane, boundary: Boundary) -> go.Figure:
    schema, data = plane.data.schema, plane.data
    x = _spread(schema.columns[0], data.X[:, 0], seed=0)
    if data.n_classes:
        y = _spread(schema.columns[1], data.X[:, 1], seed=1)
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
        x=schema.names[0][:40],
        y=y_title[:40],
        xaxis=_axis(schema.columns[0], plane.axes[0]),
        yaxis=y_axis,
        height=340,
    )


def _regions(plane: Plane, boundary: Boundary) -> list[dict[str, Any]]:
    classes, columns = plane.data.n_classes, plane.data.schema.columns
    x, y = map(_placed, columns, plane.axes)
    shared = {"x": x, "y": y, "showscale": False, "hoverinfo": "skip"}
    bands = [
        [(position + end) / classes, translucent(class_colour(position), 0.25)]
        for position in range(classes)
        for end in (0, 1)
    ]
    fill = {"z": boundary.predicted.astype(np.uint8), "zmin": -0.5, "zmax": classes - 0.5}
    traces = [{"type": "heatmap", "colorscale": bands, **fill, **shared}]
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
        | {"showlegend": len(classes) <= MOST_IN_LEGEND}
        for position, name in enumerate(classes)
        if (own := plane.data.y == position).any()
    ]


def _curve(plane: Plane, boundary: Boundary) -> list[dict[str, Any]]:
    column = plane.data.schema.columns[0]
    shape = "hvh" if column.kind == "category" else "linear"

    def line(name: str, shift: float, style: dict[str, Any]) -> dict[str, Any]:
        points = {"x": _placed(column, plane.axes[0]), "y": boundary.predicted + shift}
        look = {"line": {"color": HIGHLIGHT, "shape": shape, **style}, "showlegend": shift >= 0}
        return {"type": "scatter", "mode": "lines", "name": name, **points, **look}

    shifts = (-boundary.tube, boundary.tube) if boundary.tube else ()
    tube = [line("Tube", shift, {"width": 1, "dash": "dash"}) for shift in shifts]
    return [line("Fitted", 0, {"width": 3}), *tube]


def _dots(x: Floats, y: Floats, name: str, marker: dict[str, Any]) -> dict[str, Any]:
    points = {"x": x, "y": y, "marker": marker, "hoverinfo": "name"}
    return {"type": "scatter", "mode": "markers", "name": name, **points}


def _placed(column: Column, values: Floats) -> Floats:
    """Plotly's dates are in milliseconds."""
    return values * 1000 if column.kind == "date" else values


def _spread(column: Column, values: Floats, seed: int) -> Floats:
    """The rows of one category are scattered within its band, or they would hide each other."""
    if column.kind != "category":
        return _placed(column, values)
    return values + np.random.default_rng(seed).uniform(-JITTER, JITTER, len(values))


def _axis(column: Column, values: Floats) -> dict[str, Any]:
    bare = {"showgrid": False, "zeroline": False}
    if column.kind == "category":
        labels = {"tickvals": values, "ticktext": [plain(level, 16) for level in column.levels]}
        return bare | labels | {"range": [-0.5, len(values) - 0.5]}
    kind = "date" if column.kind == "date" else "linear"
    return bare | {"type": kind, "range": _placed(column, values[[0, -1]]).tolist()}
