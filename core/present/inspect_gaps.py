"""Figures of missing values."""

import numpy as np
import plotly.graph_objects as go

from ..analysis.inspection.gaps import Gaps, Pattern
from ..wording import count, percent
from .bars import named_axis, named_bars
from .style import HIGHLIGHT, NEUTRAL, figure, translucent

MOST_COLUMNS = 25
SCALE = [[0, translucent(NEUTRAL, 0.15)], [1, HIGHLIGHT]]


def gaps_by_column(gaps: Gaps) -> go.Figure:
    names = list(gaps.cells)[:MOST_COLUMNS]
    shares = [gaps.cells[name] / gaps.n_rows for name in names]
    labels = [f"{gaps.cells[n]:,} ({percent(s)})" for n, s in zip(names, shares, strict=True)]
    bars = named_bars(
        names, shares, "Share of rows that are missing", colour=HIGHLIGHT, labels=labels
    )
    # On an axis of its own length, a trifle would look like the whole column.
    return bars.update_xaxes(range=[0, 1])


def gap_combinations(pattern: Pattern) -> go.Figure:
    """Which columns are missing together: a strip for each of the commonest combinations."""
    cells = go.Heatmap(
        z=pattern.combinations.T.astype(np.int8),
        zmin=0,
        zmax=1,
        colorscale=SCALE,
        showscale=False,
        xgap=3,
        ygap=3,
        hoverinfo="skip",
    )
    labels = [count(int(rows), "row") for rows in pattern.rows]
    return figure(
        [cells],
        height=90 + 26 * len(pattern.columns),
        xaxis={"tickvals": list(range(len(labels))), "ticktext": labels, "side": "top"}
        | {"showgrid": False, "zeroline": False},
        yaxis=named_axis(pattern.columns),
    )


def gaps_along_rows(pattern: Pattern, n_rows: int) -> go.Figure:
    cells = go.Heatmap(
        z=pattern.bands.round(3),
        x=np.append(pattern.band_starts, n_rows) + 0.5,
        zmin=0,
        zmax=float(pattern.bands.max()),
        colorscale=SCALE,
        showscale=False,
        ygap=3,
        hovertemplate="Near row %{x:,.0f}: %{z:.1%} missing<extra></extra>",
    )
    return figure(
        [cells],
        x="Row of the table",
        height=90 + 26 * len(pattern.columns),
        xaxis={"showgrid": False, "zeroline": False},
        yaxis=named_axis(pattern.columns),
    )
