"""The pruning path as figures and a table, and scores against depth."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.depths import Trial
from ..analysis.fitting import Fit
from ..analysis.validation import Validation
from ..analysis.verdict import accuracy_name
from ..types import Floats, Ints
from .scores import LABELS
from .style import ACCENT, HIGHLIGHT, NEUTRAL, PALETTE, figure, guide_line, translucent

ROUND_SIZES = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]
KEY = {
    "text": f"<span style='color:{ACCENT}'>━</span> Cross-validated   "
    f"<span style='color:{NEUTRAL}'>╍</span> Training   "
    f"<span style='color:{HIGHLIGHT}'>┃</span>Yours",
    **{
        "xref": "paper",
        "x": 0,
        "yref": "paper",
        "y": 1.02,
        "yanchor": "bottom",
        "showarrow": False,
    },
}


def score_names(fit: Fit) -> dict[str, str]:
    """The two scores of a `Validation`, as they are labelled for this task."""
    loss = "Brier score" if fit.train.n_classes else "Squared error"
    weighted = "Weighted " if accuracy_name(fit) == "balanced_accuracy" else ""
    return {"loss": weighted + loss, "accuracy": LABELS[accuracy_name(fit)]}


def size_figure(fit: Fit, scores: Validation, steps: list[int], step: int, score: str) -> go.Figure:
    """Training and cross-validated `score` against leaves, at `steps`, with `step` marked."""
    leaves, held_out = fit.path.leaves, getattr(scores, score)
    traces = _lines(leaves, scores, steps, score, "Cross-validated", "Training", ACCENT, NEUTRAL)
    traces.append(_marks(fit, held_out))
    shapes = [guide_line("x", leaves[step], HIGHLIGHT)]
    if score == "loss":
        shapes.append(
            guide_line("y", held_out[fit.best] + scores.loss_se[fit.best], NEUTRAL, "dot")
        )
    axis: dict[str, Any] = {"dtick": 1 + int(leaves[0] > 10), "zeroline": False}
    if leaves[0] > 20:
        axis = {"type": "log", "tickvals": ROUND_SIZES[:: 1 if leaves[0] < 500 else 3]}
    # A legend or an automatic margin makes Plotly lay the chart out again on every slider step.
    return figure(
        traces,
        x="Leaves",
        y=score_names(fit)[score] + " (lower is better)" * (score == "loss"),
        height=360,
        shapes=shapes,
        hovermode="x unified",
        showlegend=False,
        annotations=[KEY],
        margin={"l": 62, "r": 36, "t": 30, "b": 44},
        steady=True,
        xaxis=axis,
        yaxis=_score_axis(fit, score),
    )


def _marks(fit: Fit, held_out: Floats) -> dict[str, Any]:
    """The simplest subtree within one standard error, and the best."""
    steps, colours = [fit.one_se, fit.best], [PALETTE[3], PALETTE[2]]
    return {
        "x": fit.path.leaves[steps],
        "y": held_out[steps],
        "mode": "markers+text",
        "text": ["Simplest", "Best"],
        "textposition": ["top right", "bottom right"],
        "textfont": {"color": colours, "weight": 600},
        "marker": {"symbol": ["diamond", "star"], "size": 13, "color": colours, "opacity": 1},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def alpha_figure(fit: Fit, steps: list[int], step: int) -> go.Figure:
    """Total impurity, leaves and depth against alpha, one above the other."""
    path, ascending = fit.path, steps[::-1]
    # Zero has no place on a log axis, so the unpruned tree stands just left of the first cut.
    place = np.maximum(path.alphas, path.alphas[1] / 2 if len(path.alphas) > 1 else 1e-3)
    panels = {"Total impurity": path.impurity, "Leaves": path.leaves, "Depth": path.depth}
    traces = []
    axes: dict[str, Any] = {}
    for position, (name, values) in enumerate(panels.items()):
        number, top = position + 1 if position else "", 1 - position * 0.35
        line = {"shape": "hv", "color": ACCENT}
        traces.append(
            {"x": place[ascending], "y": values[ascending], "yaxis": f"y{number}", "line": line}
            | {"customdata": path.alphas[ascending], "mode": "lines+markers", "marker": {"size": 4}}
            | {"hovertemplate": f"{name} %{{y:.4~g}} from alpha %{{customdata:.4g}}<extra></extra>"}
        )
        axes[f"yaxis{number}"] = {
            "title": {"text": name},
            "domain": [max(top - 0.3, 0), top],
            "rangemode": "tozero",
            "automargin": True,
        }
    return figure(
        traces,
        x="Alpha (log scale)",
        height=380,
        showlegend=False,
        shapes=[guide_line("x", place[step], HIGHLIGHT)],
        xaxis={"type": "log", "anchor": "y3", "dtick": 1, "exponentformat": "power"},
        **axes,
    )


def path_table(fit: Fit) -> pd.DataFrame:
    """Every subtree, smallest first. A score is cross-validated unless it says training."""
    path, marks = fit.path, np.full(len(fit.path.alphas), "", object)
    table = {"Leaves": path.leaves, "Alpha": path.alphas, "Depth": path.depth, "Choice": marks}
    table["Total impurity"] = path.impurity
    if scores := fit.validation:
        marks[fit.one_se], marks[fit.best] = "Simplest", "Best"
        for score, name in score_names(fit).items():
            table[name] = getattr(scores, score)
            table[f"{name}: SE"] = getattr(scores, f"{score}_se")
            table[f"{name}: training"] = getattr(scores, f"train_{score}")
    return pd.DataFrame(table)[::-1]


def depth_figure(fit: Fit, trials: list[Trial], score: str) -> go.Figure:
    traces = []
    for trial, colour in zip(trials, PALETTE, strict=False):
        steps = list(range(len(trial.depths)))[::-1]
        names = f"{trial.name}, cross-validated", f"{trial.name}, training"
        traces += _lines(trial.depths, trial.by_depth, steps, score, *names, colour, colour)
    return figure(
        traces,
        x="Depth",
        y=score_names(fit)[score] + " (lower is better)" * (score == "loss"),
        hovermode="x unified",
        xaxis={"dtick": 1 + int(max(trial.depths[0] for trial in trials) > 10), "zeroline": False},
        yaxis=_score_axis(fit, score),
    )


def _lines(
    sizes: Ints,
    scores: Validation,
    steps: list[int],
    score: str,
    held_out_name: str,
    training_name: str,
    held_out_colour: str,
    training_colour: str,
) -> list[dict[str, Any]]:
    """A band of one standard error, the cross-validated line and the training line."""
    x = sizes[steps]
    y, se, trained = (getattr(scores, n)[steps] for n in (score, f"{score}_se", f"train_{score}"))
    return [
        _band(x, y - se, y + se, held_out_colour),
        {"x": x, "y": y, "name": held_out_name, "line": {"color": held_out_colour}}
        | {"mode": "lines+markers" if len(x) <= 30 else "lines", "marker": {"size": 5}},
        {"x": x, "y": trained, "name": training_name, "mode": "lines"}
        | {"line": {"color": training_colour, "dash": "dash", "width": 1.5}},
    ]


def _band(x: Ints, low: Floats, high: Floats, colour: str) -> dict[str, Any]:
    outline = {"x": np.append(x, x[::-1]), "y": np.append(low, high[::-1]), "mode": "none"}
    fill = {"fill": "toself", "fillcolor": translucent(colour, 0.16)}
    return {**outline, **fill, "showlegend": False, "hoverinfo": "skip"}


def _score_axis(fit: Fit, score: str) -> dict[str, Any]:
    if score == "accuracy" and fit.train.n_classes:
        return {"tickformat": ".1~%", "hoverformat": ".1%", "zeroline": False}
    return {"hoverformat": ".4~g", "zeroline": False}
