"""Figures and tables of one tree's errors, cut-offs, leaves and columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.cutoff import TradeOff
from ..analysis.importance import Importance
from ..analysis.segments import FLAGS, LeafTable
from ..types import Floats
from .bars import MOST_BARS, named_bars
from .score_charts import CHANCE, SHARES
from .scores import spell
from .style import ACCENT, HIGHLIGHT, PALETTE, figure, guide_line, translucent

MOST_CUTOFFS = 300
DOTS = {"color": translucent(ACCENT, 0.45), "size": 6}
SIGNS = {"fails": "✖ ", "weaker": "▼ ", "untested": "", "holds": "✓ "}


def predicted_figure(actual: Floats, predicted: Floats, name: str) -> go.Figure:
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    hover = "Predicted %{x:,.5~g}, actual %{y:,.5~g}<extra></extra>"
    traces = [
        {"x": predicted, "y": actual, "mode": "markers", "marker": DOTS, "hovertemplate": hover},
        {"x": ends, "y": ends, "mode": "lines", "line": CHANCE, "hoverinfo": "skip"},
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


def cutoff_figure(choices: TradeOff, cutoff: float) -> go.Figure:
    """Recall and precision on the training rows at every cut-off, with the chosen one marked."""
    count = len(choices.cutoffs)
    shown = np.linspace(0, count - 1, min(count, MOST_CUTOFFS)).round().astype(int)
    x = np.concatenate([[1], choices.cutoffs[shown], [0]])
    # Above the highest share nothing is caught, and precision is undefined.
    traces = [
        {"x": x, "y": np.concatenate([[start], values[shown], values[-1:]]), "name": name}
        | {"mode": "lines", "line": {"shape": "hv", "color": colour}}
        for name, start, values, colour in (
            ("Share caught (recall)", 0, choices.recall, PALETTE[0]),
            ("Alarms that are right (precision)", np.nan, choices.precision, PALETTE[1]),
        )
    ]
    return figure(
        traces,
        x="Cut-off",
        y="On training rows",
        hovermode="x unified",
        shapes=[guide_line("x", cutoff, HIGHLIGHT)],
        xaxis={"range": [0, 1], "hoverformat": ".3f"},
        yaxis=SHARES,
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


def leaf_frame(table: LeafTable, *, shares: bool, tested: bool) -> pd.DataFrame:
    """The leaves for a sortable grid. `shares` is false where the rates are means."""
    kind, rate = ("accuracy", "rate") if shares else ("rmse", "mean")
    rows = []
    for leaf in table.leaves:
        row = {"Rule": leaf.rule, "Predicts": leaf.prediction, "Rows": leaf.rows}
        row |= {f"Training {rate}": leaf.rate, "Lift": leaf.lift}
        if tested:
            ends = [spell(kind, end) for end in (leaf.low, leaf.high) if end is not None]
            row |= {
                "Test rows": leaf.test_rows,
                f"Test {rate}": leaf.test_rate,
                "95% interval": " to ".join(ends),
                "Check": SIGNS[leaf.flag] + FLAGS[leaf.flag],
            }
        rows.append(row)
    frame = pd.DataFrame(rows)
    return frame if shares else frame.drop(columns="Predicts")
