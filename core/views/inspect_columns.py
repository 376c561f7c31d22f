"""Figures of the target and of single columns, all drawn from aggregates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from core.analysis.inspect.outcome import Outcome
from core.analysis.inspect.profiles import Profile
from core.data.schema import Target
from core.data.wording import percent
from core.views.style import (
    ACCENT,
    HIGHLIGHT,
    class_colour,
    class_series,
    figure,
    plain,
    translucent,
)

MOST_CLASSES = 30
LEGEND_CLASSES = 12


def named_axis(names: Sequence[str]) -> dict[str, Any]:
    """Names from the top down. They go by position, as two may be cut to the same text."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [plain(name, 24) + " " for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }


def named_bars(
    names: Sequence[str],
    shares: Sequence[float],
    labels: Sequence[str],
    colour: str | list[str],
    title: str,
) -> go.Figure:
    bars = go.Bar(
        x=list(shares),
        orientation="h",
        marker_color=colour,
        text=list(labels),
        textangle=0,
        constraintext="none",
        hovertext=[plain(name) for name in names],
        hoverinfo="text",
    )
    return figure(
        [bars],
        x=title,
        height=100 + 28 * len(names),
        xaxis={"tickformat": "~%", "rangemode": "nonnegative"},
        yaxis=named_axis(names),
    )


def class_balance(outcome: Outcome) -> go.Figure:
    rows = outcome.class_rows
    order = np.argsort(-rows, kind="stable")[:MOST_CLASSES]
    shares = rows[order] / rows.sum()
    part = f", for the {MOST_CLASSES} largest classes" if len(rows) > MOST_CLASSES else ""
    return named_bars(
        [outcome.target.classes[at] for at in order],
        shares.tolist(),
        [f"{rows[at]:,} ({percent(share)})" for at, share in zip(order, shares, strict=True)],
        [class_colour(at) for at in order],
        f"Share of rows{part}",
    )


def distribution(profile: Profile, target: Target, *, within_class: bool = False) -> go.Figure:
    """Rows by value, stacked by class. For regression, the target's mean is laid over them.

    `within_class` shows each class's own distribution, so that a rare class can be seen.
    """
    found, column = profile.distribution, profile.column
    layout: dict[str, Any] = {}
    if found.edges is None:
        x: Any = np.arange(len(found.labels))
        hover = [plain(label) for label in found.labels]
        ticks = [plain(label, 16) for label in found.labels]
        layout["xaxis"] = {"tickvals": x, "ticktext": ticks, "showgrid": False, "zeroline": False}
    else:
        x, hover = (found.edges[:-1] + found.edges[1:]) / 2, None
        layout |= {"bargap": 0.05, "xaxis": {"showgrid": False, "zeroline": False}}
        if column.kind == "date":
            x, layout["xaxis"]["type"] = x * 1_000, "date"  # Plotly counts milliseconds

    counts = found.counts.astype(np.float64)
    one_series = [("Rows", counts[:, 0], translucent(ACCENT, 0.55))]
    series = class_series(counts, target.classes) if target.classes else one_series
    where = "%{x}" if hover is None else "%{hovertext}"
    amount = "%{y:.1%} of the class" if within_class else "%{y:,} rows"
    traces: list[Any] = [
        go.Bar(
            x=x,
            y=rows / (rows.sum() or 1) if within_class else rows,
            name=label,
            marker_color=colour,
            hovertext=hover,
            hovertemplate=f"{where}: {amount}",
        )
        for label, rows, colour in series
    ]
    if not target.classes and column.name != target.name:
        name = plain(f"Mean {target.name}", 30)
        traces.append(
            go.Scatter(x=x, y=found.means, name=name, mode="markers", marker_color=HIGHLIGHT)
        )
        traces[-1].yaxis = "y2"
        layout["yaxis2"] = {
            "overlaying": "y",
            "side": "right",
            "showgrid": False,
            "tickmode": "auto",
        }
        layout["yaxis2"] |= {"title": {"text": name}, "automargin": True, "zeroline": False}
    return figure(
        traces,
        x=column.name,
        y="Share of the class" if within_class else "Rows",
        barmode="group" if within_class else "stack",
        showlegend=len(traces) > 1,
        steady=found.edges is not None,
        legend={"traceorder": "normal"},
        yaxis={"tickformat": "~%" if within_class else ",~r"},
        **layout,
    )
