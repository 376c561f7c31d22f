"""The figures of a comparison."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...analysis.comparison.boundaries import Boundary, Plane, spacing
from ...analysis.comparison.disagreements import Moves
from ...analysis.comparison.evaluation import Comparison, Margins, hinge
from ...data.schema import Column
from ...objective import METRICS
from ...types import Floats
from ...wording import rounded, signed
from ..bars import named_axis
from ..conditions import rule
from ..style import (
    ACCENT,
    HIGHLIGHT,
    LEGEND_CLASSES,
    NEUTRAL,
    axis_of,
    class_colour,
    class_regions,
    error_bars,
    figure,
    guide_line,
    nth_colour,
    on_axis,
    plain,
    right_axis,
    scattered,
    translucent,
)
from .details import response_name

OUTCOMES = {
    "better": ("Your tree is better", ACCENT),
    "worse": ("Your tree is worse", HIGHLIGHT),
    "too close to call": ("Too close to call", NEUTRAL),
}
MOST_SEGMENTS = 12
DISC = 0.36
"""The radius of the largest disc of equal rows, in gaps between neighbouring values."""


def verdict_figure(comparison: Comparison) -> go.Figure:
    """The tree's lead over each model with its interval. One that crosses zero decides nothing."""
    differences = {one.name: one.difference for one in comparison.models if one.difference}
    *ended, baseline = differences
    names = [*ended, *comparison.pending, baseline]
    scale = 100 if METRICS[comparison.metric].format == "percent" else 1
    title = f"Lead in {METRICS[comparison.metric].in_sentence}"
    in_words = dict.fromkeys(comparison.pending, " still to come")
    reach = [abs(end) for name in ended for end in differences[name].interval or ()]
    if reach and differences[baseline].lead > max(reach):  # It would squeeze the others together.
        lead = signed(rounded(scale * differences.pop(baseline).lead, 3))
        in_words[baseline] = f" {lead}, off this scale"
    traces: list[dict[str, Any]] = []
    for outcome, (label, colour) in OUTCOMES.items():
        chosen = {name: one for name, one in differences.items() if one.outcome == outcome}
        if not chosen:
            continue
        leads = scale * np.array([difference.lead for difference in chosen.values()])
        ends = scale * np.array(
            [difference.interval or (np.nan,) * 2 for difference in chosen.values()]
        )
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": label,
                "x": leads,
                "y": [names.index(name) for name in chosen],
                "marker": {"color": colour, "size": 11},
                "error_x": error_bars(leads, *ends.T, color=colour, thickness=2.5, width=0),
                "hovertemplate": "%{x:+.3~r}<extra></extra>",
            }
        )
    if places := [names.index(name) for name in in_words]:
        words = {
            "mode": "text",
            "text": [*in_words.values()],
            "textposition": "middle right",
            "cliponaxis": False,
        }
        quiet = {"showlegend": False, "hoverinfo": "skip", "textfont": {"color": NEUTRAL}}
        traces.append({"type": "scatter", "x": [0] * len(places), "y": places, **words, **quiet})
    return figure(
        traces,
        x=f"{title} (points)" if scale > 1 else title,
        yaxis=named_axis([f"vs {name}" for name in names]),
        xaxis={"zeroline": False},
        shapes=[guide_line("x", 0, NEUTRAL, "dot")],
        showlegend=True,
        height=110 + 26 * len(names),
    )


def moves_figure(moves: Moves) -> go.Figure:
    """Your tree's segments at the left and the other's at the right. Grey bands do not move."""
    labels: list[str] = []
    rules: list[str] = []
    ends = []
    for model, leaves in zip((moves.first, moves.second), moves.leaves.T, strict=True):
        rows = np.bincount(leaves, moves.rows)
        largest = np.argsort(-rows, kind="stable")[: min(MOST_SEGMENTS, np.count_nonzero(rows))]
        place = np.full(len(rows), len(largest))
        place[largest] = np.arange(len(largest))
        ends.append(len(labels) + place[leaves])
        labels += [f"{plain(model.title(n), 28)} · {plain(model.label(n), 14)}" for n in largest]
        labels.append("Smaller segments")
        rules += [plain(rule(model.tree, leaf, model.schema, most=3), 90) for leaf in largest]
        rules.append("Smaller segments")
    classes = bool(moves.first.schema.target.classes)
    kinds = np.where(moves.changed & classes, 2, moves.moved)
    bands, band = np.unique(np.column_stack([*ends, kinds]), axis=0, return_inverse=True)
    colours = [translucent(NEUTRAL, 0.25), translucent(ACCENT, 0.4), translucent(HIGHLIGHT, 0.6)]
    sankey = {
        "type": "sankey",
        "arrangement": "fixed",
        "valueformat": ",",
        "valuesuffix": " rows",
        "textfont": {"shadow": "none"},
        "node": {
            "label": labels,
            "customdata": rules,
            "hovertemplate": "%{customdata}",
            "color": NEUTRAL,
            "thickness": 10,
            "pad": 14,
            "line": {"width": 0},
        },
        "link": {
            "source": bands[:, 0],
            "target": bands[:, 1],
            "value": np.bincount(band.ravel(), moves.rows),
            "color": [colours[kind] for kind in bands[:, 2]],
            "hovertemplate": "%{source.label} → %{target.label}",
        },
    }
    most = max(len(np.unique(side)) for side in ends)
    return figure([sankey], height=140 + 28 * most, margin={"t": 8, "b": 16})


def boundary_figure(plane: Plane, boundary: Boundary) -> go.Figure:
    schema, data = plane.data.schema, plane.data
    if data.n_classes:
        x, y = _jittered(plane)
        traces = [*_regions(plane, boundary), *_classes(plane, x, y)]
        y_title, y_axis = schema.names[1], _axis(schema.columns[1], plane.axes[1])
    else:
        y_title, y_axis = response_name(schema.target), {"zeroline": False}
        if plane.is_binned:
            centres, y = plane.binned_means()
            x = on_axis(schema.columns[0], centres)
            observed = _dots(x, y, "Observed", {"color": ACCENT, "size": 8})
        else:
            x, y = scattered(schema.columns[0], data.X[:, 0]), data.y
            observed = _dots(x, y, "Rows", {"color": translucent(ACCENT, 0.6), "size": 5})
        traces = [observed, *_curve(plane, boundary)]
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


def _jittered(plane: Plane) -> list[Floats]:
    """Each row's x and y. Rows with equal values form a disc, with a wedge for each class."""
    data = plane.data
    _, spot, sizes = np.unique(data.X, axis=0, return_inverse=True, return_counts=True)
    gaps = [1 if c.levels else spacing(data.X[:, at]) for at, c in enumerate(data.schema.columns)]
    places = data.X.copy()
    for crowded in np.flatnonzero(sizes > 1):
        rows = np.flatnonzero(spot.ravel() == crowded)
        seeds = np.arange(len(rows))  # As in a sunflower's head, which they fill evenly.
        angles = seeds * np.pi * (3 - 5**0.5) % (2 * np.pi)
        reach = DISC * max(0.6, (len(rows) / sizes.max()) ** 0.5)
        radii = reach * np.sqrt((seeds + 1) / len(rows))
        offsets = radii[:, None] * np.column_stack([np.sin(angles), np.cos(angles)])
        places[rows[np.argsort(data.y[rows])]] += offsets[np.argsort(angles)] * gaps
    return list(map(on_axis, data.schema.columns, places.T))


def _regions(plane: Plane, boundary: Boundary) -> list[dict[str, Any]]:
    classes, columns = plane.data.n_classes, plane.data.schema.columns
    x, y = map(on_axis, columns, plane.axes)
    shared = {"x": x, "y": y, "showscale": False, "hoverinfo": "skip"}
    fill = {
        "z": boundary.predicted.astype(np.uint8),
        **class_regions(plane.data.schema.target, 0.25),
    }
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
    """The commonest first, so that it hides no other."""
    target, labels = plane.data.schema.target, plane.data.y
    classes = target.classes
    rows = np.bincount(labels.astype(np.intp))
    return [
        _dots(x[own], y[own], plain(classes[k], 20), {"color": class_colour(target, k), "size": 5})
        | {"showlegend": len(classes) <= LEGEND_CLASSES, "legendrank": k + 1}
        for k in np.argsort(-rows, kind="stable").tolist()
        if (own := labels == k).any()
    ]


def _curve(plane: Plane, boundary: Boundary) -> list[dict[str, Any]]:
    column = plane.data.schema.columns[0]
    shape = "linear" if column.continuous else "hvh"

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


def hinge_figure(margins: Margins) -> go.Figure:
    """The loss as a line, over the number of rows at each margin."""
    centres = (margins.edges[1:] + margins.edges[:-1]) / 2
    costly = hinge(centres, margins.regression) > 0
    wrong = (centres < 0) & (not margins.regression)
    zones = {
        "No loss": (~costly, ACCENT),
        "Outside the tube" if margins.regression else "Inside the margin": (
            costly & ~wrong,
            nth_colour(1),
        ),
        "Wrong side": (wrong, HIGHLIGHT),
    }
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": name,
            "x": centres[inside],
            "y": margins.counts[inside],
            "width": 0.9 * (centres[1] - centres[0]),
            "marker": {"color": colour},
            "hovertemplate": "%{y:,} rows near %{x:.2f}<extra></extra>",
        }
        for name, (inside, colour) in zones.items()
        if inside.any()
    ]
    along = np.linspace(margins.edges[0], margins.edges[-1], 81)
    curve = {"x": along, "y": hinge(along, margins.regression), "yaxis": "y2", "hoverinfo": "skip"}
    line = {"name": "Loss", "line": {"color": NEUTRAL, "width": 3}}
    return figure(
        [*traces, {"type": "scatter", "mode": "lines", **curve, **line}],
        x="Error, in standard deviations" if margins.regression else "Margin",
        y="Rows",
        xaxis={"zeroline": False},
        barmode="overlay",
        **right_axis("Loss of one row", rangemode="tozero"),
    )
