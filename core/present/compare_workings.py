"""How an SVM works: rows against its margin, and its weights."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..analysis.comparison.entry import Entry
from ..analysis.comparison.margins import Margins, hinge
from .bars import MOST_BARS, named_bars
from .style import ACCENT, HIGHLIGHT, NEUTRAL, class_colour, figure, right_axis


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
    return figure(
        [*traces, {"type": "scatter", "mode": "lines", **curve, **line}],
        x="Error, in standard deviations" if margins.regression else "Margin",
        y="Rows",
        xaxis={"zeroline": False},
        barmode="overlay",
        **right_axis("Loss of one row", rangemode="tozero"),
    )


def weights_figure(svm: Entry) -> go.Figure:
    heaviest = sorted(svm.weights, key=lambda one: -abs(one[1]))[:MOST_BARS]
    names, weights = zip(*heaviest, strict=True)
    return named_bars(names, weights, "Weight", numbers=".3~r", colour=class_colour(1), longest=32)
