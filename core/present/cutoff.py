"""The decision rule, in words and as a figure."""

import numpy as np
import plotly.graph_objects as go

from ..analysis.cutoff import TradeOff
from ..tree.model import TreeModel
from ..wording import percent, rounded
from .score_charts import SHARES
from .style import HIGHLIGHT, PALETTE, figure, guide_line

MOST_CUTOFFS = 300


def decision_in_words(model: TreeModel) -> str:
    """How a leaf gets its answer. Empty where there is no choice to tell of."""
    target, costs = model.schema.target, model.costs
    if target.positive is None:
        if costs is None:
            return ""
        least = rounded(costs.false_alarm / (costs.times * costs.success))
        quantity = model.words.measured
        return f"A segment is worth acting on if its {quantity} is at least {least}."
    name = f"“{model.words.class_name()}”"
    if costs and costs.column:
        multiple = costs.times * costs.success
        times = "" if multiple == 1 else f"{rounded(multiple)} × "
        return (
            f"A segment is called {name} if its {model.words.members()}, each worth "
            f"{times}{costs.column}, bring in at least {model.words.money(costs.false_alarm)} for "
            f"each training {model.words.one}."
        )
    if model.cutoff is None:
        return ""
    share = "class-weighted share" if model.tree.is_class_weighted else "share"
    members, cutoff = model.words.members(), percent(model.cutoff)
    return f"A segment is called {name} if its {share} of {members} is at least {cutoff}."


def cutoff_figure(choices: TradeOff, cutoff: float | None) -> go.Figure:
    """Recall and precision on the training rows at every cut-off, with the chosen one marked."""
    count = len(choices.cutoffs)
    shown = np.linspace(0, count - 1, min(count, MOST_CUTOFFS)).round().astype(int)
    x = np.concatenate([[1], choices.cutoffs[shown], [0]])
    # Above the highest share nothing is caught, and precision is undefined.
    traces = [
        {"x": x, "y": np.concatenate([[start], values[shown], values[-1:]]), "name": name}
        | {"mode": "lines", "line": {"shape": "hv", "color": colour}}
        for name, start, values, colour in (
            ("Share caught (recall)", 0, choices.ranking.recall[1:], PALETTE[0]),
            (
                "Alarms that are right (precision)",
                np.nan,
                choices.ranking.precision[1:],
                PALETTE[1],
            ),
        )
    ]
    return figure(
        traces,
        x="Cut-off",
        y="On training rows",
        height=280,
        hovermode="x unified",
        shapes=[] if cutoff is None else [guide_line("x", cutoff, HIGHLIGHT)],
        xaxis={"range": [0, 1], "tickformat": ".0%", "hoverformat": ".1%"},
        yaxis=SHARES,
    )
