"""How the models work: rows against an SVM's margin, its weights, and the tree's importances."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from core.analysis.compare.entry import Entry
from core.analysis.compare.margins import Margins, hinge
from core.analysis.train.importance import impurity_importance
from core.tree.model import Model
from core.views.style import ACCENT, HIGHLIGHT, NEUTRAL, class_colour, figure, plain

MOST_BARS = 12


def hinge_figure(margins: Margins) -> go.Figure:
    """The loss as a line, over the number of rows at each margin."""
    centres = (margins.edges[1:] + margins.edges[:-1]) / 2
    costly = hinge(centres, margins.regression) > 0
    wrong = (centres < 0) & (not margins.regression)
    zones = {
        "No loss": (~costly, ACCENT),
        "Outside the tube" if margins.regression else "Inside the margin": (
            costly & ~wrong,
            class_colour(1),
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
    right = {"title": {"text": "Loss of one row"}, "overlaying": "y", "side": "right"}
    return figure(
        [*traces, {"type": "scatter", "mode": "lines", **curve, **line}],
        x="Error, in standard deviations" if margins.regression else "Margin",
        y="Rows",
        yaxis2=right
        | {"showgrid": False, "rangemode": "tozero", "tickmode": "auto", "automargin": True},
        xaxis={"zeroline": False},
        barmode="overlay",
    )


def weights_figure(svm: Entry) -> go.Figure:
    heaviest = sorted(svm.weights, key=lambda one: -abs(one[1]))[:MOST_BARS]
    return _bars(heaviest, "Weight", class_colour(1), "")


def importance_figure(model: Model) -> go.Figure:
    shares = [(one.column, one.value) for one in impurity_importance(model)[:MOST_BARS]]
    return _bars(shares, "Share of the impurity removed", class_colour(0), ".0%")


def _bars(values: list[tuple[str, float]], title: str, colour: str, shown: str) -> go.Figure:
    places = list(range(len(values)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [value for _, value in values],
        "y": places,
        "hovertext": [plain(name) for name, _ in values],
        "hovertemplate": "%{hovertext}: %{x:.3~r}<extra></extra>",
        "marker": {"color": colour},
    }
    names = {"tickvals": places, "ticktext": [plain(name, 34) for name, _ in values]}
    return figure(
        [bars],
        x=title,
        xaxis={"tickformat": shown},
        yaxis=names | {"autorange": "reversed", "showgrid": False, "zeroline": False},
        height=120 + 22 * len(values),
    )
