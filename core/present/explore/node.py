"""Figures of one column at a node: its values by class, and the gain of each cut."""

import numpy as np
import plotly.graph_objects as go

from ...analysis.splits.arithmetic import Measure
from ...analysis.splits.trial import GAPS, CategoryTrial, NumberTrial
from ...data.schema import Column, Schema
from ...tree.split import Split
from ..style import (
    HIGHLIGHT,
    NEUTRAL,
    axis_of,
    class_series,
    figure,
    guide_line,
    histogram,
    on_axis,
    plain,
)

MOST_LABELS = 24


def threshold_figure(
    trial: NumberTrial, split: Split, schema: Schema, measure: Measure, weighted: bool
) -> go.Figure:
    column = schema.columns[trial.column]
    edges = on_axis(column, trial.edges)
    bars = histogram(
        column, trial.edges, class_series(trial.bars, schema.target.classes), "%{y:,.4~r}"
    )
    curve = {
        "x": on_axis(column, trial.thresholds),
        "y": trial.gains * measure.scale,
        "yaxis": "y2",
        "mode": "lines+markers" if len(trial.gains) < 30 else "lines",
        "line": {"color": HIGHLIGHT},
        "showlegend": False,
        "hovertemplate": "Cut at %{x}: gain %{y:.4g}<extra></extra>",
    }
    cut = float(on_axis(column, split.threshold))
    return figure(
        [*bars, curve],
        x=column.name,
        y="Weighted rows" if weighted else "Rows",
        height=260,
        steady=True,
        showlegend=bool(schema.target.classes),
        legend={"traceorder": "normal"},
        hoverdistance=-1,
        xaxis=axis_of(column) | {"range": [edges[0], edges[-1]]},
        yaxis={"domain": [0, 0.52]},
        yaxis2={
            "domain": [0.58, 1],
            "title": {"text": "Gain"},
            "rangemode": "tozero",
            "automargin": False,
        },
        shapes=[guide_line("x", cut, NEUTRAL)] if np.isfinite(cut) else [],
    )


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
            for name, rows, colour in class_series(trial.bars[order], schema.target.classes)
        ],
        x=column.name,
        y="Weighted rows" if weighted else "Rows",
        height=240,
        legend={"traceorder": "normal"},
        annotations=sides,
        yaxis={"range": [0, 1.2 * trial.bars.sum(axis=1).max()]},
        barmode="stack",
        xaxis={"tickvals": place, "ticktext": labels, "showticklabels": len(labels) <= MOST_LABELS},
    )
