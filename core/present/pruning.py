"""The verdict on a tree's size, the pruning path as figures and a table, and scores by depth."""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.depth_curves import Trial
from ..analysis.fitting import Fit
from ..analysis.harder import READABLE_LEAVES, UNREADABLE_LEAVES
from ..analysis.inspection.suspects import BEHIND_EVERY_RATE
from ..analysis.size_curves import ScoreCurve, short_alpha
from ..analysis.verdict import Verdict
from ..data.schema import Schema
from ..objective import objective_for
from ..tree.criteria import CRITERIA
from ..types import Floats, Ints
from ..wording import capitalised, count, exact, listing, rounded
from .conditions import question
from .inspection.findings import SUSPICIONS
from .overlay import Mark, share
from .scores import axis_format, before_the_cutoff
from .style import (
    ACCENT,
    HIGHLIGHT,
    NEUTRAL,
    PALETTE,
    SHARE_FORMAT,
    figure,
    guide_line,
    translucent,
)

ROUND_SIZES = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]
LOSS_AXIS = {"hoverformat": ".4~r", "zeroline": False}
KEY = {
    "text": f"<span style='color:{ACCENT}'>━</span> Cross-validated  "
    f"<span style='color:{NEUTRAL}'>╍</span> Training",
    "xref": "paper",
    "x": 0,
    "yref": "paper",
    "y": 1.02,
    "yanchor": "bottom",
    "showarrow": False,
}


def verdict_in_words(verdict: Verdict, has_rule: bool = False) -> str:
    """The conclusion, then its figures. With `has_rule`, they say that they precede a cut-off."""
    words = _conclusion_and_figures(verdict, has_rule)
    if verdict.flips:
        words = f"{_flips_in_words(verdict)} {words}"
    if verdict.guessed_target is not None:
        words += f" The target, {verdict.guessed_target}, is a guess."
    return words


def _flips_in_words(verdict: Verdict) -> str:
    largest, *others = verdict.flips
    objective, where = verdict.objective, f"segment {largest.segment}"
    if others:
        where = f"{count(len(verdict.flips), 'segment')}. The largest is {where}"
    return (
        f"A monotone effect reverses the decision in {where}: its "
        f"{count(largest.rows, 'training row')} show a {objective.measure} of "
        f"{objective.spell(largest.observed)}, which is bounded at "
        f"{objective.spell(largest.bounded)}."
    )


def _suspects_in_words(verdict: Verdict) -> str:
    names, suspicions = list(verdict.suspects), dict.fromkeys(verdict.suspects.values())
    doubts = listing([SUSPICIONS[suspicion] for suspicion in suspicions], len(SUSPICIONS), "or")
    them, they = ("it", "it") if len(names) == 1 else ("them", "they")
    are_all_in_tree = suspicions.keys().isdisjoint(BEHIND_EVERY_RATE)
    leaning = f"the tree leans on {them}, and " if are_all_in_tree else ""
    return f"Check {listing(names, 3)} first: {leaning}{they} may {doubts}."


def _conclusion_and_figures(verdict: Verdict, has_rule: bool) -> str:
    size, best = count(verdict.leaves, "leaf"), count(verdict.best, "leaf")
    guessing = "" if verdict.beats_guessing else " and is no better than guessing"
    metric = verdict.objective.headline_metric
    tested = [metric.spell(value) for value in verdict.tested or (None, None)]
    lead = {
        "unsound": verdict.objective.target.objection,
        "suspect": _suspects_in_words(verdict) if verdict.suspects else "",
        "unchecked": f"This tree has {size}, and it could not be cross-validated. Read it as a "
        "description of these rows, not as a prediction for others.",
        "guessing": verdict.objective.no_better_than_guessing
        or f"With {size}, this tree is no better than guessing, as far as "
        "cross-validation can tell.",
        "overfits": f"With {size}, this tree overfits{guessing}: cut to {best}.",
        "underfits": f"With {size}, this tree is too simple{guessing}: try {best}.",
        "falls": f"This tree does much worse on the test rows: {metric.in_sentence} is "
        f"{tested[0]} there, against {tested[1]} for guessing.",
        "bounded": f"Keep this tree of {size} only if the effect matters more than that.",
        "good": f"Keep this tree: {size} {verdict.objective.loss_goal}."
        if verdict.leaves == verdict.best
        else f"With {size}, this tree is about as good as the best, which has {best}.",
    }[verdict.conclusion]
    is_readable = verdict.leaves <= READABLE_LEAVES and verdict.best >= UNREADABLE_LEAVES
    if verdict.conclusion == "underfits" and verdict.beats_guessing and is_readable:
        lead = f"With {size}, this tree can be read, but it errs more than the best, of {best}."
    if verdict.ranks:
        lead = (
            f"With {size}, this tree is no better than guessing by {metric.in_sentence}, but its "
            "segments' rates do differ. To find segments, make ROC-AUC the headline measure."
        )
    if verdict.held_out is None:
        return lead
    before = before_the_cutoff(metric.name, has_rule)
    if verdict.is_fixed and verdict.conclusion in ("good", "bounded"):
        return f"This tree is fixed at {size}. Its splits have seen all the training rows, so " + (
            f"judge it by the test rows: {metric.in_sentence}{before} is {tested[0]} there, "
            f"against {tested[1]} for guessing."
            if verdict.tested
            else "only new rows can judge it."
        )
    words = (
        f"{lead} {metric.label}{before} is {metric.spell(verdict.held_out)} in "
        f"cross-validation and {metric.spell(verdict.trained)} in training, against "
        f"{metric.spell(verdict.guess)} for guessing."
    )
    if verdict.nearly_perfect and not verdict.suspects:
        words += " That is nearly perfect, so check that no column gives the answer away."
    return words


def stop_labels(fit: Fit, steps: list[int]) -> dict[int, str]:
    path = fit.path
    return {
        step: f"{count(path.leaves[step], 'leaf')} · α {exact(short_alpha(path, step))}"
        for step in steps
    }


def loss_name(fit: Fit) -> str:
    """The name of the loss that chooses the size."""
    name = objective_for(fit.train.schema.target).loss_name
    return f"Weighted {name}" if fit.full.is_class_weighted else capitalised(name)


def headline_figure(fit: Fit, sizes: ScoreCurve) -> go.Figure:
    """The headline measure against leaves. It is low, to go beside the slider."""
    leaves = fit.path.leaves[sizes.steps]
    marked = sizes.held_out[np.searchsorted(sizes.steps, [fit.one_se, fit.best])]
    traces = _lines(leaves, sizes.held_out, sizes.error, sizes.trained)
    numbers = SHARE_FORMAT if sizes.metric.format == "percent" else ".4~r"
    ticks = ".3~s" if sizes.metric.format == "amount" and sizes.guess > 1_000 else numbers
    axis = {"tickformat": ticks, "hoverformat": numbers, "zeroline": False}
    drawn = _by_leaves(fit, [*traces, _marks(fit, marked)], [], 124, "", axis | {"nticks": 4})
    drawn.update_annotations(text=f"{sizes.metric.label} by leaves:  {KEY['text']}")
    return drawn.update_layout(margin={"t": 22, "b": 24}, xaxis_title_text="")


def size_marks(fit: Fit, step: int) -> list[Mark]:
    """The line over `headline_figure` at one size."""
    place = _across(fit, step)
    return [Mark("line", (place, place))]


def _across(fit: Fit, step: int) -> float:
    """How far along the axis of leaves a size lies, from 0 to 1."""
    axis, leaves = _leaves_axis(fit), float(fit.path.leaves[step])
    return share(math.log10(leaves) if axis["type"] == "log" else leaves, axis["range"])


def loss_figure(fit: Fit, training_loss: Floats, steps: list[int], step: int) -> go.Figure:
    """The loss that chooses the size, with a line at one standard error above the best."""
    loss = fit.target_loss
    assert loss
    traces = _lines(
        fit.path.leaves[steps], loss.mean[steps], loss.error[steps], training_loss[steps]
    )
    traces.append(_marks(fit, loss.mean[[fit.one_se, fit.best]]))
    near = guide_line("y", loss.mean[fit.best] + loss.error[fit.best], NEUTRAL, "dot")
    yours = guide_line("x", fit.path.leaves[step], HIGHLIGHT)
    title = f"{loss_name(fit)} (lower is better)"
    return _by_leaves(fit, traces, [yours, near], 360, title, LOSS_AXIS)


def _leaves_axis(fit: Fit) -> dict[str, Any]:
    most = int(fit.path.leaves[0])
    ends = np.array([fit.path.leaves[-1], most], np.float64)
    axis: dict[str, Any] = {"type": "linear", "dtick": 1 + most // 6, "zeroline": False}
    if most > 20:
        axis = {"type": "log", "tickvals": ROUND_SIZES[:: 1 if most < 200 else 3]}
        ends = np.log10(ends)
    room = (ends[1] - ends[0]) / 20 or 1
    return axis | {"range": [ends[0] - room, ends[1] + room], "tickangle": 0}


def _by_leaves(
    fit: Fit, traces: list[Any], shapes: list[Any], height: int, y: str, yaxis: Any
) -> go.Figure:
    # A legend or an automatic margin makes Plotly lay the chart out again on every slider step.
    return figure(
        traces,
        x="Leaves",
        y=y,
        height=height,
        shapes=shapes,
        hovermode="x unified",
        showlegend=False,
        annotations=[KEY | {"xshift": 0 if y else -44}],
        margin={"l": 62 if y else 44, "r": 14, "t": 26, "b": 44, "autoexpand": False},
        steady=True,
        xaxis=_leaves_axis(fit),
        yaxis=yaxis,
    )


def _marks(fit: Fit, held_out: Floats) -> dict[str, Any]:
    """The simplest subtree within one standard error, and the best."""
    colours = [PALETTE[3], PALETTE[2]]
    simplest = "top right" if _across(fit, fit.one_se) < 0.2 else "top left"
    best = "bottom left" if _across(fit, fit.best) > 0.85 else "bottom right"
    return {
        "x": fit.path.leaves[[fit.one_se, fit.best]],
        "y": held_out,
        "mode": "markers+text",
        "text": ["Simplest", "Best"],
        "textposition": [simplest, best],
        "textfont": {"color": colours, "weight": 600},
        "marker": {"symbol": ["diamond", "star"], "size": 12, "color": colours, "opacity": 1},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def alpha_figure(fit: Fit, steps: list[int], step: int) -> go.Figure:
    """Total impurity, leaves and depth against alpha, one above the other."""
    path, ascending = fit.path, steps[::-1]
    # Zero has no place on a log axis, so the unpruned tree stands just left of the first cut.
    place = np.maximum(path.alphas, path.alphas[1] / 2 if len(path.alphas) > 1 else 1e-3)
    panels = {"Total impurity": path.impurity, "Leaves": path.leaves, "Depth": path.depth}
    listed, traces = [exact(short_alpha(path, one)) for one in ascending], []
    axes: dict[str, Any] = {}
    for position, (name, values) in enumerate(panels.items()):
        number, top = position + 1 if position else "", 1 - position * 0.35
        line = {"shape": "hv", "color": ACCENT}
        traces.append(
            {"x": place[ascending], "y": values[ascending], "yaxis": f"y{number}", "line": line}
            | {"customdata": listed, "mode": "lines+markers", "marker": {"size": 4}}
            | {"hovertemplate": f"{name} %{{y:.4~r}} from alpha %{{customdata}}<extra></extra>"}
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


def path_table(fit: Fit, headline: ScoreCurve | None, training_loss: Floats) -> pd.DataFrame:
    """Every subtree, smallest first. A score is cross-validated unless it says training.

    The headline metric is given at the steps of its curve, and is missing at any others.
    Alphas are text, so that a grid cannot round one down to the tree before.
    """
    path, marks = fit.path, np.full(len(fit.path.alphas), "", object)
    alphas = [exact(short_alpha(path, step)) for step in range(len(marks))]
    table: dict[str, Any] = {
        "Leaves": path.leaves,
        "Alpha": alphas,
        "Depth": path.depth,
        "Choice": marks,
    }
    table["Total impurity"] = path.impurity
    if headline and (loss := fit.target_loss):
        marks[fit.one_se], marks[fit.best] = "Simplest", "Best"
        scores = np.full((3, len(marks)), np.nan)
        scores[:, headline.steps] = headline.held_out, headline.error, headline.trained
        for name, (held_out, error, trained) in (
            (headline.metric.label, scores),
            (loss_name(fit), (loss.mean, loss.error, training_loss)),
        ):
            table |= {name: held_out, f"{name}: SE": error, f"{name}: training": trained}
    return pd.DataFrame(table)[::-1]


def _criterion_name(trial: Trial) -> str:
    """`Gini`, or `Poisson deviance`."""
    return capitalised(CRITERIA[trial.criterion].label.removesuffix(" impurity"))


def criteria_in_words(trials: list[Trial]) -> str:
    better, *others = sorted(trials, key=lambda trial: trial.loss)
    depth = better.best_depth
    peak = (
        f"Without pruning, depth {depth} does best." if depth else "No depth beats a single leaf."
    )
    if not others:
        return peak
    if others[0].is_level_with(better):
        return (
            f"Gini and entropy are within one standard error of each other: either will do. {peak}"
        )
    name = _criterion_name(better)
    return f"{name} does better here, by more than one standard error. {peak}"


def criteria_table(fit: Fit, trials: list[Trial], schema: Schema) -> pd.DataFrame:
    """Each criterion's best pruned tree."""
    metric = trials[0].by_depth.headline.metric

    def column(trial: Trial) -> dict[str, str]:
        return {
            "First question": question(trial.first_split, schema) if trial.first_split else "none",
            "Leaves": f"{trial.leaves:,}",
            "Depth": str(trial.depth),
            metric.label: f"{metric.spell(trial.score)} ± {metric.spell(trial.score_se)}",
            loss_name(fit): f"{rounded(trial.loss)} ± {rounded(trial.loss_se, 2)}",
        }

    return pd.DataFrame({_criterion_name(trial): column(trial) for trial in trials})


def depth_figure(trials: list[Trial]) -> go.Figure:
    """The headline metric against depth, with a line for each criterion."""
    metric, traces = trials[0].by_depth.headline.metric, []
    for trial, colour in zip(trials, PALETTE, strict=False):
        curve = trial.by_depth.headline
        scores = curve.held_out, curve.error, curve.trained
        traces += _lines(trial.depths, *scores, _criterion_name(trial), colour)
    numbers = axis_format(metric.format)
    metric_axis = {"tickformat": numbers, "hoverformat": numbers, "zeroline": False}
    return figure(
        traces,
        x="Depth",
        y=metric.label,
        hovermode="x unified",
        xaxis={"dtick": 1 + int(max(trial.depths[0] for trial in trials) > 10), "zeroline": False},
        yaxis=metric_axis,
    )


def _lines(
    x: Ints, y: Floats, se: Floats, trained: Floats, name: str = "", colour: str = ACCENT
) -> list[dict[str, Any]]:
    """A band of one standard error, the cross-validated line and the training line."""
    names = [
        f"{name}, {kind}" if name else kind.capitalize() for kind in ("cross-validated", "training")
    ]
    return [
        _band(x, y - se, y + se, colour),
        {"x": x, "y": y, "name": names[0], "line": {"color": colour}}
        | {"mode": "lines+markers" if len(x) <= 30 else "lines", "marker": {"size": 5}},
        {"x": x, "y": trained, "name": names[1], "mode": "lines"}
        | {"line": {"color": colour if name else NEUTRAL, "dash": "dash", "width": 1.5}},
    ]


def _band(x: Ints, low: Floats, high: Floats, colour: str) -> dict[str, Any]:
    outline = {"x": np.append(x, x[::-1]), "y": np.append(low, high[::-1]), "mode": "none"}
    fill = {"fill": "toself", "fillcolor": translucent(colour, 0.16)}
    return {**outline, **fill, "showlegend": False, "hoverinfo": "skip"}
