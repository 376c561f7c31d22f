"""The contest's table, and the figures of its verdict, its folds and its learning curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.comparison.entry import FoldScores
from ..analysis.comparison.guide import seconds
from ..analysis.comparison.learning import LearningCurve
from ..analysis.comparison.paired import Measure
from ..analysis.comparison.results import Results, hinge_loss
from ..analysis.comparison.verdict import Duel, measure_name
from .score_charts import score_table
from .scores import LABELS
from .style import ACCENT, HIGHLIGHT, NEUTRAL, class_colour, figure, guide_line, translucent

OUTCOME_COLOURS = {"better": ACCENT, "worse": HIGHLIGHT, "too close to call": NEUTRAL}


def contest_table(results: Results) -> pd.DataFrame:
    """A column a model: the Train page's figures, then what each model costs."""
    entries = results.entries
    table = score_table({entry.name: entry.scores for entry in entries}).drop(columns="Meaning")
    losses = [hinge_loss(entry) for entry in entries]
    rows = {
        "Hinge loss": ["–" if loss is None else f"{loss:.3g}" for loss in losses],
        "Time to fit": [seconds(entry.fit_seconds) for entry in entries],
        "Time to predict": [seconds(entry.predict_seconds) for entry in entries],
        "Size": [entry.size for entry in entries],
        "Tuned": ["yes" if entry.tuned else "no" for entry in entries[:-1]] + ["–"],
        "Converged": ["yes" if entry.converged else "NO" for entry in entries],
    }
    if all(loss is None for loss in losses):
        del rows["Hinge loss"]
    if all(entry.converged for entry in entries):
        del rows["Converged"]
    more = pd.DataFrame([[label, *cells] for label, cells in rows.items()], columns=table.columns)
    return pd.concat([table, more], ignore_index=True)


def verdict_figure(duels: Sequence[Duel], pending: Sequence[str] = ()) -> go.Figure:
    """The tree's lead over each model with its interval. One that crosses zero decides nothing."""
    measure = duels[0].measure
    scale = 100 if measure.endswith("accuracy") else 1
    traces = []
    for outcome, colour in OUTCOME_COLOURS.items():
        if not (chosen := [duel for duel in duels if duel.outcome == outcome]):
            continue
        leads = scale * np.array([duel.difference.lead for duel in chosen])
        ends = scale * np.array([duel.difference.interval or (np.nan,) * 2 for duel in chosen])
        whiskers = {"array": ends[:, 1] - leads, "arrayminus": leads - ends[:, 0]}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": outcome.capitalize() if " " in outcome else f"Tree is {outcome}",
                "x": leads,
                "y": [f"vs {duel.rival}" for duel in chosen],
                "marker": {"color": colour, "size": 11},
                "error_x": {**whiskers, "color": colour, "thickness": 2.5, "width": 0},
                "hovertemplate": "%{y}: %{x:+.3~r}<extra></extra>",
            }
        )
    names = [*(duel.rival for duel in duels[:-1]), *pending, duels[-1].rival]
    order = [f"vs {name}" for name in reversed(names)]
    if pending:
        waiting = {"x": [0] * len(pending), "y": [f"vs {name}" for name in pending]}
        words = {"mode": "text", "text": " still to come", "textposition": "middle right"}
        quiet = {"showlegend": False, "hoverinfo": "skip", "textfont": {"color": NEUTRAL}}
        traces.append({"type": "scatter", **waiting, **words, **quiet})
    return figure(
        traces,
        x=f"Tree's lead in {measure_name(measure)}{' (points)' if scale > 1 else ''}",
        yaxis={"type": "category", "categoryorder": "array", "categoryarray": order},
        xaxis={"zeroline": False},
        shapes=[guide_line("x", 0, NEUTRAL, "dot")],
        showlegend=True,
        height=110 + 30 * len(names),
    )


def folds_figure(folds: Mapping[str, FoldScores], measure: Measure) -> go.Figure:
    """A faint line joins the models' scores on each fold, as the folds are shared."""
    names, values = list(folds), np.array([one.values for one in folds.values()], dtype=float)
    count = values.shape[1]
    offsets = np.linspace(-0.12, 0.12, count)
    gaps = np.full((count, 1), np.nan)
    threads = {
        "type": "scatter",
        "mode": "lines",
        "x": np.hstack([np.arange(len(names)) + offsets[:, None], gaps]).ravel(),
        "y": np.hstack([values.T, gaps]).ravel(),
        "line": {"color": translucent(NEUTRAL, 0.3), "width": 1},
        "hoverinfo": "skip",
    }
    dots = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": at + offsets,
            "y": values[at],
            "customdata": np.arange(count) + 1,
            "marker": {"color": class_colour(at), "size": 8},
            "hovertemplate": "Fold %{customdata}: %{y}",
        }
        for at, name in enumerate(names)
    ]
    means = [
        {"type": "line", "x0": at - 0.25, "x1": at + 0.25, "y0": mean, "y1": mean}
        | {"line": {"color": class_colour(at), "width": 3}}
        for at, mean in enumerate(pd.DataFrame(values).mean(axis=1))
        if np.isfinite(mean)
    ]
    wrapped = ["<br>".join(name.rsplit(" ", 1)) for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": wrapped, "zeroline": False}
    return figure(
        [threads, *dots],
        y=LABELS[measure],
        xaxis=ticks | {"showgrid": False, "range": [-0.5, len(names) - 0.5]},
        yaxis=_score_axis(measure),
        shapes=means,
        showlegend=False,
    )


def learning_figures(
    curves: Mapping[str, LearningCurve], measure: Measure
) -> tuple[go.Figure, go.Figure]:
    """The score, and the time to fit."""

    def lines(field: str) -> list[dict[str, Any]]:
        return [
            {"type": "scatter", "mode": "lines+markers", "name": name}
            | {"x": curve.rows, "y": getattr(curve, field), "line": {"color": class_colour(at)}}
            for at, (name, curve) in enumerate(curves.items())
        ]

    log = {"type": "log", "dtick": "D2", "tickformat": ",~r"}
    shared: dict[str, Any] = {"x": "Training rows", "xaxis": log | {"tickformat": "~s"}}
    return (
        figure(lines("scores"), y=LABELS[measure], yaxis=_score_axis(measure), **shared),
        figure(lines("seconds"), y="Seconds to fit", yaxis=log, **shared),
    )


def _score_axis(measure: Measure) -> dict[str, Any]:
    shown = {"rmse": ",.4~r", "roc_auc": ".3~f"}.get(measure, ".1~%")
    return {"tickformat": shown, "zeroline": False}
