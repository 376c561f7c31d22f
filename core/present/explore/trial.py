"""Figures of one column at a node: the gain of each cut, its regions, and the values by class."""

from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...analysis.splits.node import Division
from ...analysis.splits.trial import GAPS, CategoryTrial, NumberTrial
from ...data.dataset import Dataset
from ...data.schema import Column, Schema, Target
from ...tree.split import Split
from ...wording import percent
from ..style import (
    HIGHLIGHT,
    NEUTRAL,
    axis_of,
    class_colour,
    class_series,
    figure,
    guide_line,
    histogram,
    on_axis,
    plain,
    scattered,
    translucent,
)
from .arithmetic import Impurity
from .regions import axis_over

MOST_LABELS = 24


def threshold_figure(
    trial: NumberTrial,
    thresholds: list[float],
    division: Division,
    points: Dataset,
    up: int | None,
    impurity: Impurity,
) -> go.Figure:
    """Three panels on one axis: the gain of every cut, the regions of this one, and a histogram.

    The regions lie under some `points` of the node, against the column `up` or else the target.
    """
    column, target = trial.described, points.schema.target
    edges, cuts = on_axis(column, trial.edges), on_axis(column, thresholds).tolist()
    bars = histogram(column, trial.edges, class_series(trial.bars, target), "%{y:,.4~r}")
    if column.levels:
        names = [plain(level) for level in column.levels]
        bars = [bar | {"hovertext": [names[0], *names, names[-1]]} for bar in bars]
    curve = {
        "name": "Gain",
        "x": on_axis(column, trial.thresholds) + 0.5 * bool(column.levels),
        "y": trial.gains * impurity.scale,
        "yaxis": "y3",
        "mode": "lines+markers" if len(trial.gains) < 30 else "lines",
        "line": {"color": NEUTRAL},
        "showlegend": False,
        "hovertemplate": "Gain %{y:,.4~r}<extra></extra>",
    }
    cuts = [cut + 0.5 for cut in cuts] if column.levels else cuts
    classes = target.classes
    upright = Column(name=target.name, kind="category" if classes else "number", levels=classes)
    upright = upright if up is None else points.schema.columns[up]
    across = scattered(column, points.X[:, trial.column])
    heights = scattered(upright, points.y if up is None else points.X[:, up])
    borders = np.clip([edges[0], *cuts, edges[-1]], edges[0], edges[-1])
    is_cut = bool(cuts) and not division.empty
    shapes, labels = _regions(division, target, borders) if is_cut else ([], [])
    gained = division.joint_gain * impurity.scale
    tried = {
        "name": "Yours",
        "x": cuts,
        "y": [gained] * len(cuts),
        "yaxis": "y3",
        "mode": "markers",
    }
    tried |= {"marker": {"color": HIGHLIGHT, "size": 10}, "showlegend": False, "hoverinfo": "skip"}
    side = axis_of(upright, 7)
    if upright.kind in ("time", "duration") and np.isfinite(heights).any():
        side = axis_over(upright, np.nanmin(heights) - 1, np.nanmax(heights) + 1)
    elif upright.kind == "date":
        side["tickformat"] = "%b %y"
    side |= {"domain": [0.23, 0.7], "showgrid": False, "nticks": 5}
    return figure(
        [*bars, *_dots(across, heights, points), curve, *[tried] * is_cut],
        x=column.name,
        y="Weight" if division.is_weighted else "Rows",
        height=350,
        steady=True,
        showlegend=bool(classes),
        margin={"t": 26, "b": 46, "r": 8},
        legend={"traceorder": "normal"},
        xaxis=axis_over(column, edges[0], edges[-1]),
        yaxis={"domain": [0, 0.19], "nticks": 3},
        yaxis2=side | {"title": {"text": plain(upright.name, 22)}},
        yaxis3={"domain": [0.77, 1], "title": {"text": "Gain"}, "rangemode": "tozero", "nticks": 3},
        shapes=[*shapes, *(guide_line("x", cut, HIGHLIGHT) for cut in cuts)],
        annotations=labels,
    )


def _regions(division: Division, target: Target, borders: Any) -> tuple[list[Any], list[Any]]:
    """Each branch in the colour of its largest class, or with a line at its mean, and its label."""
    shapes, labels = [], []
    for child, (low, high) in zip(division.children, pairwise(borders), strict=True):
        span = {"x0": low, "x1": high}
        if not division.classes:
            level = {"yref": "y2", "y0": child.mean, "y1": child.mean}
            shapes.append(span | level | {"type": "line", "line": {"color": HIGHLIGHT, "width": 3}})
            continue
        largest = int(child.class_weights.argmax())
        share = child.class_weights[largest] / child.weight
        colour = translucent(class_colour(target, largest), 0.3 * share)
        fill = {"fillcolor": colour, "line": {"width": 0}}
        shapes.append(span | fill | {"yref": "y2 domain", "y0": 0, "y1": 1.14, "layer": "below"})
        if (room := (high - low) / (borders[-1] - borders[0])) > 0.1:
            name = f" {plain(division.classes[largest], 10)}" * bool(room > 0.3)
            place = {"x": low / 2 + high / 2, "y": 1, "yref": "y2 domain", "yanchor": "bottom"}
            labels.append(place | {"text": percent(share, 0) + name, "showarrow": False})
    return shapes, labels


def _dots(across: Any, heights: Any, points: Dataset) -> list[dict[str, Any]]:
    labels = points.y.astype(int) if points.n_classes else np.zeros(len(points), int)
    shared = {"mode": "markers", "yaxis": "y2", "showlegend": False, "hoverinfo": "skip"}
    return [
        shared
        | {"x": across[labels == k], "y": heights[labels == k]}
        | {"marker": {"color": class_colour(points.schema.target, k), "size": 5}}
        for k in np.unique(labels).tolist()
    ]


def gaps_label(trial: NumberTrial, classes: tuple[str, ...]) -> str:
    counts = [f"{n:,} × {name}" for n, name in zip(trial.gaps, classes, strict=False) if n]
    among = f" ({', '.join(counts)})" if 0 < len(counts) <= 3 else ""
    return f"Rows with no value: {trial.gaps.sum():,}{among}"


def level_name(column: Column, level: int) -> str:
    return "(missing)" if level == GAPS else column.levels[level]


def levels_figure(trial: CategoryTrial, split: Split, schema: Schema, weighted: bool) -> go.Figure:
    """Each level's rows, gathered by the branch that it takes."""
    column = schema.columns[trial.column]
    branch = np.array([*split.branches, split.missing])[trial.levels]
    order = np.argsort(branch, kind="stable")
    place = np.arange(len(order)) + branch[order] * (1.0 if split.n_branches == 2 else 0.0)
    labels = [plain(level_name(column, level), 18) for level in trial.levels[order]]
    sides = [
        {
            "x": place[branch[order] == side].mean(),
            "y": 1,
            "yref": "paper",
            "text": name,
            "showarrow": False,
        }
        for side, name in enumerate(("First branch", "Second branch"))
        if split.n_branches == 2 and side in branch
    ]
    bar = {"type": "bar", "x": place, "hovertext": labels, "hoverinfo": "text+y+name"}
    return figure(
        [
            bar | {"y": rows, "name": name, "marker": {"color": colour}}
            for name, rows, colour in class_series(trial.bars[order], schema.target)
        ],
        x=column.name,
        y="Weighted rows" if weighted else "Rows",
        height=280,
        legend={"traceorder": "normal"},
        annotations=sides,
        yaxis={"range": [0, 1.2 * trial.bars.sum(axis=1).max()]},
        barmode="stack",
        xaxis={"tickvals": place, "ticktext": labels, "showticklabels": len(labels) <= MOST_LABELS}
        | {"tickangle": -30 * (sum(map(len, labels)) > 30), "ticklabeloverflow": "allow"},
    )
