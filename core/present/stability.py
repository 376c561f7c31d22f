"""How often each split survives resampling, as a table and as figures of one node."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.stability import NO_SPLIT, SplitStability, Votes
from ..data.schema import Column, Schema
from .bars import named_bars
from .style import ACCENT, HIGHLIGHT, NEUTRAL, figure, guide_line

MOST_RIVALS = 8


def votes_table(stability: SplitStability, schema: Schema) -> pd.DataFrame:
    rows = []
    for votes in stability.nodes:
        own = votes.split.column
        rivals = (
            f"{_name(c, schema)} ({share:.0%})" for c, share in votes.wins.items() if c != own
        )
        ends = np.quantile(votes.thresholds or 0, [0.05, 0.95], method="nearest")
        spelled = dict.fromkeys(map(schema.columns[own].spell, ends)) if votes.thresholds else {}
        rows.append(
            {
                "Question": votes.question,
                "Its column wins": votes.share,
                "Main rival": next(rivals, ""),
                "Threshold, 9 times in 10": " to ".join(spelled),
                "Asked of": votes.where,
            }
        )
    return pd.DataFrame(rows)


def wins_figure(votes: Votes, schema: Schema) -> go.Figure:
    """The columns that win at a node, with the tree's own in colour."""
    leading = list(votes.wins)[:MOST_RIVALS]
    drawn = named_bars(
        [_name(column, schema) for column in leading],
        [votes.wins[column] for column in leading],
        "Share of resamples won",
        colour=[ACCENT if column == votes.split.column else NEUTRAL for column in leading],
    )
    return drawn.update_xaxes(range=[0, 1])


def threshold_figure(votes: Votes, column: Column) -> go.Figure:
    """Where a number or a date was cut, with the tree's own threshold marked."""
    cuts = np.array([*votes.thresholds, votes.split.threshold])
    cuts[np.isinf(cuts)] = np.nan
    *found, own = pd.to_datetime(cuts, unit="s") if column.kind == "date" else cuts
    bars = {"type": "histogram", "x": found, "nbinsx": 30, "marker": {"color": ACCENT}}
    return figure(
        [bars | {"hovertemplate": "%{y} resamples near %{x}<extra></extra>"}],
        x=f"Threshold of {column.name}",
        y="Resamples",
        height=260,
        bargap=0.05,
        shapes=[] if pd.isna(own) else [guide_line("x", own, HIGHLIGHT)],
    )


def _name(column: int, schema: Schema) -> str:
    return "no split" if column == NO_SPLIT else schema.columns[column].name
