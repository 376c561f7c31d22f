"""How often each split survives resampling, as a table and as figures of one node."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.stability import NO_SPLIT, SplitStability, Variation, Votes
from ..data.schema import Column, Schema
from ..tree.model import TreeModel
from ..wording import percent, points, rounded
from .bars import named_bars
from .conditions import question, rule
from .names import abridger
from .style import ACCENT, HIGHLIGHT, NEUTRAL, figure, guide_line

MOST_RIVALS = 8


def root_in_words(root: Votes, schema: Schema) -> str:
    name, share = _name(root.split.column, schema), percent(root.share, 0)
    if root.is_firm:
        return f"The first column is firm: {name} wins the first split in {share} of resamples."
    rivals = [
        f", {_name(column, schema)} in {percent(wins, 0)}"
        for column, wins in root.wins.items()
        if column not in (root.split.column, NO_SPLIT)
    ]
    return (
        f"The first question could easily have been another: {name} wins it in {share} of "
        f"resamples{''.join(rivals[:2])}. Do not read {name} as the one thing that matters most."
    )


def variation_in_words(varies: Variation) -> tuple[str, str]:
    """A figure, and the words that follow it."""
    if varies.disagreement is None:
        moves = "is how far a row's prediction typically moves between refits."
        return f"± {rounded(varies.spread)}", moves
    return percent(varies.disagreement), (
        "of rows change class from one refit to another. A row's predicted share typically moves "
        f"by ± {points(varies.spread)}."
    )


def votes_table(stability: SplitStability, model: TreeModel) -> pd.DataFrame:
    rows, schema = [], model.schema
    for votes in stability.nodes:
        own = votes.split.column
        rivals = (
            f"{_name(c, schema)} ({percent(share, 0)})"
            for c, share in votes.wins.items()
            if c != own
        )
        ends = np.quantile(votes.thresholds or 0, [0.05, 0.95], method="nearest")
        spelled = dict.fromkeys(map(schema.columns[own].spell, ends)) if votes.thresholds else {}
        rows.append(
            {
                "Question": question(votes.split, schema),
                "Its column wins": votes.share,
                "Main rival": next(rivals, ""),
                "Threshold, 9 times in 10": " to ".join(spelled),
                "Asked of": rule(model.tree, votes.node, schema, most=3),
            }
        )
    brief = abridger(schema.names)
    return pd.DataFrame(rows).map(lambda cell: brief(cell) if isinstance(cell, str) else cell)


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
