"""Scores as figures and tables. Most take several named `Scores`, to show them side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.scores import Scores
from ..tree.objective import is_imbalanced
from .scores import LABELS, spell
from .style import ACCENT, NEUTRAL, class_colour, figure, plain

MOST_WRITTEN_CLASSES = 12
CHANCE = {"color": NEUTRAL, "dash": "dot", "width": 1}
SHARES = {"range": [-0.02, 1.02], "tickformat": ".0%", "zeroline": False}
RARE_FIRST = ("recall", "precision", "f1", "average_precision", "balanced_accuracy", "roc_auc")
MEANINGS = {
    "accuracy": "Rows that get the right class",
    "balanced_accuracy": "Accuracy if all classes were equally common",
    "precision": "Of the rows called a class, those that are",
    "recall": "Of a class's rows, those that are caught",
    "f1": "Precision and recall in one figure",
    "roc_auc": "Ranking: 0.5 is chance, 1 is perfect",
    "average_precision": "Area under the precision-recall curve",
    "rmse": "Typical error, with large ones counting more",
    "mae": "Average size of the error",
    "r2": "Variation explained: 0 is none, 1 is all",
}


def roc_figure(models: Mapping[str, Scores]) -> go.Figure:
    """Models without a curve are left out, here and in `precision_recall_figure`."""
    traces = _curves(models, "roc", "roc_auc", "Catches %{y:.1%} at %{x:.1%} false alarms")
    return figure(
        [*traces, _chance(0, 1)],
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
        rows, positive = np.sum(drawn[0].confusion, axis=1), drawn[0].positive
        rate = 1 / np.count_nonzero(rows) if positive is None else rows[positive] / rows.sum()
        traces.append(_chance(rate, rate))
    return figure(
        traces, x="Share caught (recall)", y="Precision", xaxis=SHARES, yaxis=SHARES, height=340
    )


def confusion_figure(name: str, scores: Scores) -> go.Figure:
    """A cell gives its rows, and their share of the actual class."""
    classes = scores.classes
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
        [_matrix(scores, few)],
        x="Predicted",
        y="Actual",
        height=min(620, 190 + 42 * len(classes)),
        annotations=[{**above, "text": plain(name), "showarrow": False}],
        xaxis={**ticks, "autotickangles": [0, -35, -90]},
        yaxis={**ticks, "autorange": "reversed"},
    )


def score_table(models: Mapping[str, Scores], with_interval: str | None = None) -> pd.DataFrame:
    """Spelled figures, a column a model. Imbalanced classes lead with the figures that suit them.

    The model named in `with_interval` is followed by its 95% intervals.
    """
    first = next(iter(models.values()))
    names = list(first.figures)
    if is_imbalanced(map(sum, first.confusion)):
        names = [*RARE_FIRST, "accuracy"]
    table = {"Figure": [LABELS[name] for name in names]}
    for title, scores in models.items():
        table[title] = [spell(name, scores.figures[name]) for name in names]
        if title == with_interval:
            ends = [[spell(name, end) for end in scores.intervals.get(name, ())] for name in names]
            table["95% interval"] = [" to ".join(pair) or "–" for pair in ends]
    return pd.DataFrame(table | {"Meaning": [MEANINGS[name] for name in names]})


def class_table(models: Mapping[str, Scores]) -> pd.DataFrame:
    """A row for each class and model, with shares left as numbers so that they sort."""
    rows = [
        {"Class": one.name, "On": title, "Rows": one.rows}
        | {LABELS[name]: getattr(one, name) for name in ("precision", "recall", "f1", "roc_auc")}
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
            "name": f"{plain(name)} ({spell(area, getattr(scores, area))})",
            "line": {"color": class_colour(position), "shape": shape},
            "hovertemplate": hover,
        }
        for position, (name, scores) in enumerate(models.items())
        if (curve := getattr(scores, kind))
    ]


def _chance(start: float, end: float) -> dict[str, Any]:
    line = {"x": [0, 1], "y": [start, end], "line": CHANCE, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "name": "Guessing", **line}


def _matrix(scores: Scores, written: bool) -> dict[str, Any]:
    counts = np.array(scores.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [plain(name, 24) for name in scores.classes]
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
        "xgap": 2 * written,
        "ygap": 2 * written,
    }
