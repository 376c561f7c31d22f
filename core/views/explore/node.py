"""Figures of one column at a node: its values by class, and the gain of each cut."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from core.analysis.explore.arithmetic import Measure
from core.analysis.explore.trial import GAPS, CategoryTrial, NumberTrial
from core.data.schema import Column, Schema
from core.tree.split import Split
from core.types import Floats
from core.views.style import ACCENT, HIGHLIGHT, NEUTRAL, class_series, figure, plain

MOST_LABELS = 24


def on_axis(column: Column, values: Any) -> Any:
    """Encoded values as Plotly wants them: a date axis counts milliseconds."""
    return np.asarray(values) * (1_000 if column.kind == "date" else 1)


def axis_of(column: Column) -> dict[str, Any]:
    if column.kind != "category":
        return {"type": "date" if column.kind == "date" else "linear", "zeroline": False}
    labels = [plain(level, 18) for level in column.levels]
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "zeroline": False}


def threshold_figure(
    trial: NumberTrial, split: Split, schema: Schema, measure: Measure, weighted: bool
) -> go.Figure:
    column = schema.columns[trial.column]
    edges = on_axis(column, trial.edges)
    bars = _class_bars(trial.bars, schema, x=edges[:-1] / 2 + edges[1:] / 2, width=np.diff(edges))
    curve = go.Scatter(
        x=on_axis(column, trial.thresholds),
        y=trial.gains * measure.scale,
        yaxis="y2",
        mode="lines+markers" if len(trial.gains) < 30 else "lines",
        line={"color": HIGHLIGHT},
        showlegend=False,
        hovertemplate="Cut at %{x}: gain %{y:.4g}<extra></extra>",
    )
    cut = float(on_axis(column, split.threshold))
    line = {"type": "line", "x0": cut, "x1": cut, "y0": 0, "y1": 1, "yref": "paper"}
    return figure(
        [*bars, curve],
        x=column.name,
        y="Weighted rows" if weighted else "Rows",
        height=260,
        steady=True,
        legend={"traceorder": "normal"},
        barmode="stack",
        xaxis=axis_of(column) | {"range": [edges[0], edges[-1]]},
        yaxis={"domain": [0, 0.52]},
        yaxis2={
            "domain": [0.58, 1],
            "title": {"text": "Gain"},
            "rangemode": "tozero",
            "automargin": False,
        },
        shapes=[line | {"line": {"color": NEUTRAL, "width": 2}}] if np.isfinite(cut) else [],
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
    return figure(
        _class_bars(trial.bars[order], schema, x=place, hovertext=labels, hoverinfo="text+y+name"),
        x=column.name,
        y="Weighted rows" if weighted else "Rows",
        height=240,
        legend={"traceorder": "normal"},
        annotations=sides,
        yaxis={"range": [0, 1.2 * trial.bars.sum(axis=1).max()]},
        barmode="stack",
        xaxis={"tickvals": place, "ticktext": labels, "showticklabels": len(labels) <= MOST_LABELS},
    )


def _class_bars(bars: Floats, schema: Schema, **where: Any) -> list[go.Bar]:
    """Stacked bars of the heaviest classes, and one for all the rest."""
    classes = schema.target.classes
    if not classes:
        return [
            go.Bar(y=bars[:, 0], marker={"color": ACCENT}, name="Rows", showlegend=False, **where)
        ]
    stacks = class_series(bars, classes)
    return [go.Bar(y=y, name=name, marker={"color": colour}, **where) for name, y, colour in stacks]
