"""A column's encoded values on a Plotly axis, and marks that several figures share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from core.data.schema import Column
from core.types import Floats
from core.views.style import class_colour, plain, translucent

JITTER = 0.3


def on_axis(column: Column, values: Any) -> Any:
    """Encoded values as Plotly wants them: a date axis counts milliseconds."""
    return np.asarray(values) * (1_000 if column.kind == "date" else 1)


def axis_of(column: Column, longest: int = 18) -> dict[str, Any]:
    if column.kind != "category":
        return {"type": "date" if column.kind == "date" else "linear", "zeroline": False}
    labels = [plain(level, longest) for level in column.levels]
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "zeroline": False}


def scattered(column: Column, values: Floats, *, coarse: bool = False) -> Floats:
    """Where points go. Those of a category, or of a `coarse` number, would hide each other."""
    if column.kind != "category" and not coarse:
        return on_axis(column, np.where(np.abs(values) < 1e150, values, np.nan))
    random = np.random.default_rng(list(column.name.encode()))
    return (values + random.uniform(-JITTER, JITTER, len(values))).round(2)


def class_regions(n_classes: int, opacity: float) -> dict[str, Any]:
    """What makes a heatmap of class positions show each in its colour."""
    bands = [
        ((position + end) / n_classes, translucent(class_colour(position), opacity))
        for position in range(n_classes)
        for end in (0, 1)
    ]
    return {"colorscale": bands, "zmin": -0.5, "zmax": n_classes - 0.5, "showscale": False}


def rule(axis: str, value: Any, colour: str, dash: str = "solid") -> dict[str, Any]:
    """A line right across a figure, at a value on its `x` or `y` axis."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": value, f"{axis}1": value, f"{other}0": 0, f"{other}1": 1}
    line = {"color": colour, "dash": dash, "width": 1.5}
    return {"type": "line", f"{other}ref": "paper", "line": line, **ends}


def right_axis(title: str, **more: Any) -> dict[str, Any]:
    """The layout of a second scale, for the traces that have `yaxis="y2"`."""
    plain_axis = {"showgrid": False, "zeroline": False, "tickmode": "auto", "automargin": False}
    axis = {"title": {"text": title}, "overlaying": "y", "side": "right", **plain_axis, **more}
    return {"yaxis2": axis, "margin": {"r": 72}}


def histogram(
    column: Column,
    edges: Floats,
    series: Sequence[tuple[str, Floats, str]],
    amount: str,
    *,
    stacked: bool = True,
) -> list[dict[str, Any]]:
    """Each name, heights and colour as one outline, which is drawn sooner than its many bars.

    `amount` is the hover template of a height.
    """
    ends = list(map(column.spell if column.kind == "date" else "{:,.6g}".format, edges))
    spans = [f"{low} to {high}" for low, high in pairwise(ends)]
    x = np.concatenate([edges[:1], edges[:-1] / 2 + edges[1:] / 2, edges[-1:]])
    shared = {
        "x": on_axis(column, x),
        "hovertext": [spans[0], *spans, spans[-1]],
        "hovertemplate": f"%{{fullData.name}}, %{{hovertext}}: {amount}<extra></extra>",
    }
    return [
        {**shared, "y": np.pad(heights, 1, "edge"), "name": name}
        | {"mode": "lines", "line": {"shape": "hvh", "color": colour, "width": 0 if stacked else 2}}
        | ({"stackgroup": "rows", "fillcolor": colour} if stacked else {})
        for name, heights, colour in series
    ]
