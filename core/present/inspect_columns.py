"""Figures of the target and of single columns, all drawn from aggregates."""

from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..analysis.inspection.outcome import Outcome
from ..analysis.inspection.profiles import Profile
from ..data.schema import Target
from ..wording import percent
from .bars import named_bars
from .style import (
    ACCENT,
    HIGHLIGHT,
    axis_of,
    class_colour,
    class_series,
    figure,
    histogram,
    on_axis,
    plain,
    right_axis,
    translucent,
)

MOST_CLASSES = 30
_FIGURES = """<style>
.figures { width: 100%; font-size: .875rem }
.figures :is(th, td) { padding: .4rem 0; border-bottom: 1px solid #8884 }
.figures th { font-weight: 400; text-align: left }
.figures td { font-weight: 600; text-align: right; overflow-wrap: anywhere }
</style>"""


def class_balance(outcome: Outcome) -> go.Figure:
    rows = outcome.class_rows
    order = np.argsort(-rows, kind="stable")[:MOST_CLASSES]
    shares = rows[order] / rows.sum()
    part = f", for the {MOST_CLASSES} largest classes" if len(rows) > MOST_CLASSES else ""
    return named_bars(
        [outcome.target.classes[at] for at in order],
        shares.tolist(),
        f"Share of rows{part}",
        colour=[class_colour(at) for at in order],
        labels=[f"{rows[at]:,} ({percent(s)})" for at, s in zip(order, shares, strict=True)],
    )


def distribution(profile: Profile, target: Target, *, within_class: bool = False) -> go.Figure:
    """Rows by value, stacked by class. For regression, the target's mean is laid over them.

    `within_class` shows each class's own distribution, so that a rare class can be seen.
    """
    found, column = profile.distribution, profile.column
    counts = found.counts.astype(np.float64)
    series = class_series(counts, target.classes, translucent(ACCENT, 0.55))
    if within_class:
        series = [(name, rows / (rows.sum() or 1), colour) for name, rows, colour in series]
    amount = "%{y:.1%} of the class" if within_class else "%{y:,} rows"
    if found.edges is None:
        x: Any = np.arange(len(found.labels))
        ticks = [plain(label, 16) for label in found.labels]
        layout: dict[str, Any] = {"xaxis": {"tickvals": x, "ticktext": ticks, "zeroline": False}}
        bar = {"type": "bar", "x": x, "hovertext": [plain(label) for label in found.labels]}
        traces = [
            bar
            | {"y": rows, "name": name, "marker": {"color": colour}}
            | {"hovertemplate": f"%{{hovertext}}: {amount}"}
            for name, rows, colour in series
        ]
    else:
        edges = on_axis(column, found.edges)
        x, layout = edges[:-1] / 2 + edges[1:] / 2, {"xaxis": axis_of(column), "hoverdistance": -1}
        traces = histogram(column, found.edges, series, amount, stacked=not within_class)
    layout["xaxis"]["showgrid"] = False
    if not target.classes and column.name != target.name:
        name = plain(f"Mean {target.name}", 30)
        dots = {"mode": "markers", "marker": {"color": HIGHLIGHT}, "yaxis": "y2"}
        traces.append({"x": x, "y": found.means, "name": name, **dots})
        layout |= right_axis(name)
    return figure(
        traces,
        x=column.name,
        y="Share of the class" if within_class else "Rows",
        barmode="group" if within_class else "stack",
        showlegend=len(traces) > 1,
        steady=found.edges is not None,
        legend={"traceorder": "normal"},
        yaxis={"tickformat": "~%" if within_class else ",~r", "rangemode": "tozero"},
        **layout,
    )


def figures_html(profile: Profile) -> str:
    """As HTML, which is drawn much sooner than a grid."""
    rows = "".join(
        f'<tr><th scope="row">{name}</th><td>{escape(value)}</td></tr>'
        for name, value in profile.figures.items()
    )
    return f'{_FIGURES}<table class="figures">{rows}</table>'
