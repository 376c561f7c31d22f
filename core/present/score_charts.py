"""Scores as figures and tables. Most take several named `Scores`, to show them side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.importance import Importance
from ..objective import METRICS
from ..objective.classification import is_imbalanced
from ..objective.scores import Scores
from ..types import Floats
from .bars import MOST_BARS, named_bars
from .scores import spell_range
from .style import ACCENT, NEUTRAL, figure, nth_colour, plain, translucent

MOST_WRITTEN_CLASSES = 12
SHARES = {"range": [-0.02, 1.02], "tickformat": ".0%", "zeroline": False}
DOTS = {"color": translucent(ACCENT, 0.45), "size": 6}
RARE_FIRST = (
    "recall",
    "precision",
    "f1",
    "average_precision",
    "balanced_accuracy",
    "roc_auc",
    "ks",
)


def chance_line(x: Sequence[float], y: Sequence[float], name: str | None = None) -> dict[str, Any]:
    """The dotted line that a figure's other traces are read against."""
    line = {"color": NEUTRAL, "dash": "dot", "width": 1}
    return {"x": x, "y": y, "mode": "lines", "line": line, "name": name, "hoverinfo": "skip"}


def roc_figure(models: Mapping[str, Scores]) -> go.Figure:
    """Models without a curve are left out, here and in `precision_recall_figure`."""
    traces = _curves(models, "roc", "roc_auc", "Catches %{y:.1%} at %{x:.1%} false alarms")
    return figure(
        [*traces, chance_line([0, 1], [0, 1], "Guessing")],
        x="False-alarm rate",
        y="Share caught (recall)",
        xaxis=SHARES,
        yaxis=SHARES,
        height=340,
    )


def precision_recall_figure(models: Mapping[str, Scores]) -> go.Figure:
    hover = "Catches %{x:.1%} with a precision of %{y:.1%}"
    traces = _curves(models, "precision_recall", "average_precision", hover, shape="vh")
    if drawn := [scores for scores in models.values() if scores.precision_recall]:
        shares, positive = drawn[0].shares, drawn[0].positive
        rate = 1 / np.count_nonzero(shares) if positive is None else shares[positive]
        traces.append(chance_line([0, 1], [rate, rate], "Guessing"))
    return figure(
        traces, x="Share caught (recall)", y="Precision", xaxis=SHARES, yaxis=SHARES, height=340
    )


def confusion_figure(name: str, scores: Scores, classes: Sequence[str] = ()) -> go.Figure:
    """A cell gives its rows, and their share of the actual class. `classes` renames them."""
    classes = classes or scores.classes
    few = len(classes) <= MOST_WRITTEN_CLASSES
    ticks = {
        "tickvals": list(range(len(classes))),
        "ticktext": [plain(label, 16) for label in classes],
        "showticklabels": len(classes) <= 3 * MOST_WRITTEN_CLASSES,
        "showgrid": False,
        "zeroline": False,
        "ticklabeloverflow": "allow",
    }
    above = {"x": 0.5, "xref": "paper", "y": 1, "yref": "paper", "yanchor": "bottom"}
    return figure(
        [_matrix(scores, classes, few)],
        x="Predicted",
        y="Actual",
        height=min(620, 190 + 42 * len(classes)),
        annotations=[{**above, "text": plain(name), "showarrow": False}],
        xaxis={**ticks, "autotickangles": [0, -35, -90]},
        yaxis={**ticks, "autorange": "reversed"},
    )


def predicted_figure(actual: Floats, predicted: Floats, name: str) -> go.Figure:
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    hover = "Predicted %{x:,.5~g}, actual %{y:,.5~g}<extra></extra>"
    traces = [
        {"x": predicted, "y": actual, "mode": "markers", "marker": DOTS, "hovertemplate": hover},
        chance_line(ends, ends),
    ]
    return figure(traces, x="Predicted", y=f"Actual {name}", showlegend=False)


def residual_figure(actual: Floats, predicted: Floats) -> go.Figure:
    """Residuals against the prediction, beside their histogram."""
    residual, hover = actual - predicted, "Predicted %{x:,.5~g}, off by %{y:,.4~g}<extra></extra>"
    traces = [
        {"x": predicted, "y": residual, "mode": "markers", "marker": DOTS, "hovertemplate": hover},
        {"type": "histogram", "y": residual, "xaxis": "x2", "marker": {"color": ACCENT}}
        | {"nbinsy": 40, "hovertemplate": "%{x} rows<extra></extra>"},
    ]
    return figure(
        traces,
        x="Predicted",
        y="Residual (actual − predicted)",
        showlegend=False,
        xaxis={"domain": [0, 0.82]},
        xaxis2={"domain": [0.85, 1], "visible": False},
    )


def importance_figure(
    columns: Sequence[Importance],
    title: str = "Share of the impurity removed",
    numbers: str = ".0%",
) -> go.Figure:
    """Bars for the leading columns. `numbers` is the d3 format of their values."""
    shown = columns[:MOST_BARS]
    names, values = [one.column for one in shown], [one.value for one in shown]
    return named_bars(names, values, title, numbers=numbers, spreads=[one.spread for one in shown])


def score_table(
    models: Mapping[str, Scores], with_interval: str | None = None, headline: str | None = None
) -> pd.DataFrame:
    """Spelled figures, a column a model. Imbalanced classes lead with the figures that suit them.

    The model named in `with_interval` is followed by its 95% intervals.
    """
    first = next(iter(models.values()))
    names = list(first.figures)
    if is_imbalanced(first.shares):
        names = [*RARE_FIRST, *(name for name in names if name not in RARE_FIRST)]
    names.sort(key=lambda name: name != headline)
    table = {"Figure": [METRICS[name].label for name in names]}
    for title, scores in models.items():
        table[title] = [METRICS[name].spell(scores.figures[name]) for name in names]
        if title == with_interval:
            table["95% interval"] = [
                spell_range(METRICS[name].spell, scores.intervals.get(name)) for name in names
            ]
    return pd.DataFrame(table | {"Meaning": [METRICS[name].meaning for name in names]})


def target_table(targets: Mapping[str, tuple[str, Scores, Scores]], side: str) -> pd.DataFrame:
    """A row for each of several targets, from its headline measure, its scores and guessing's."""
    return pd.DataFrame(
        {
            "Target": name,
            "Measure": METRICS[metric].label,
            side.title(): METRICS[metric].spell(scores.figures[metric]),
            "95% interval": spell_range(METRICS[metric].spell, scores.intervals.get(metric)),
            "Guessing": METRICS[metric].spell(guessing.figures[metric]),
        }
        for name, (metric, scores, guessing) in targets.items()
    )


def class_table(models: Mapping[str, Scores]) -> pd.DataFrame:
    """A row for each class and model, with shares left as numbers so that they sort."""
    rows = [
        {"Class": one.name, "On": title, "Rows": one.rows}
        | {
            METRICS[name].label: getattr(one, name)
            for name in ("precision", "recall", "f1", "roc_auc")
        }
        for same in zip(*(scores.per_class for scores in models.values()), strict=True)
        for title, one in zip(models, same, strict=True)
    ]
    return pd.DataFrame(rows)


def _curves(
    models: Mapping[str, Scores], kind: str, area: str, hover: str, shape: str = "linear"
) -> list[dict[str, Any]]:
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "x": curve.x,
            "y": curve.y,
            "name": f"{plain(name)} ({METRICS[area].spell(scores.figures[area])})",
            "line": {"color": nth_colour(position), "shape": shape},
            "hovertemplate": hover,
        }
        for position, (name, scores) in enumerate(models.items())
        if (curve := getattr(scores, kind))
    ]


def _matrix(scores: Scores, classes: Sequence[str], written: bool) -> dict[str, Any]:
    counts = np.array(scores.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [plain(name, 24) for name in classes]
    return {
        "type": "heatmap",
        "z": shares,
        "text": counts.tolist(),
        "texttemplate": "<b>%{text:,}</b><br>%{z:.0%}" if written else None,
        "hovertext": [[f"{actual} called {called}" for called in names] for actual in names],
        "hovertemplate": "%{hovertext}: %{text:,} rows, %{z:.1%}<extra></extra>",
        # Opaque and pale, so that one colour of text reads on every cell in either theme.
        "colorscale": [[0, "#EEF3F7"], [1, "#5FB0E0" if written else ACCENT]],
        "textfont": {"color": "#14202B"},
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 2 if written else 0,
        "ygap": 2 if written else 0,
    }
