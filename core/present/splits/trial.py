"""Figures of one column at a node: the gain of each cut, its regions, and the values by class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ...analysis.splits.node import Division, Group, class_codes
from ...analysis.splits.trial import MISSING_LEVEL, CategoryTrial, NumberTrial
from ...data.dataset import Dataset
from ...data.schema import Column, Target
from ...tree.model import TreeModel
from ...tree.split import Split
from ...tree.vocabulary import Vocabulary
from ...types import Floats, Ints
from ..drawing.scale import Scale, class_name
from ..names import abridged
from ..overlay import Mark, share
from ..style import (
    NEUTRAL,
    TITLE_WIDTH,
    axis_of,
    class_colour,
    class_series,
    figure,
    histogram,
    on_axis,
    plain,
    scattered,
    shortened,
    title_margin,
    translucent,
    wrapped,
)
from .arithmetic import Impurity
from .regions import axis_over, response_column

MAX_LABELS = 24
CLEAR = "rgba(0,0,0,0)"
"""So that the regions show from beneath the points."""
HISTOGRAM, ROWS, GAINS = (0, 0.19), (0.23, 0.7), (0.79, 1)
"""Where each panel lies, from the foot of the plot."""
_LEGEND = "display: flex; flex-wrap: wrap; gap: 0 1em; margin-left: 76px; font-size: 12px"


@dataclass(frozen=True, eq=False)
class ThresholdChart:
    """Three panels on one axis: the gain of every cut, some of the node's rows, and a histogram.

    A tried cut is not part of the figure: its `marks` lie over it.
    """

    figure: go.Figure
    trial: NumberTrial
    scale: Scale
    impurity: Impurity

    @staticmethod
    def of(
        trial: NumberTrial,
        points: Dataset,
        up: int | None,
        impurity: Impurity,
        whole: Division,
        words: Vocabulary,
    ) -> "ThresholdChart":
        """The `points` are drawn against the column `up`, or else the target.

        With an exposure, one row's rate says little, so each bar's rate is drawn in their place.
        """
        column, target, gains = trial.described, points.schema.target, trial.gains * impurity.scale
        bars = histogram(column, trial.edges, class_series(trial.bars, words), "%{y:,.4~r}")
        if column.levels:
            names = [plain(level) for level in column.levels]
            bars = [bar | {"hovertext": [names[0], *names, names[-1]]} for bar in bars]
        curve = {
            "name": "Gain",
            "x": _places(column, trial.thresholds),
            "y": gains,
            "yaxis": "y3",
            "mode": "lines+markers" if len(gains) < 30 else "lines",
            "line": {"color": NEUTRAL},
            "hovertemplate": "Gain %{y:,.4~r}<extra></extra>",
        }
        upright = response_column(target) if up is None else points.schema.columns[up]
        if whole.has_exposure:
            across = on_axis(column, trial.edges[:-1] / 2 + trial.edges[1:] / 2)
            heights, labels = trial.bar_means, np.zeros(len(across), int)
        else:
            across = scattered(column, points.X[:, trial.column])
            heights = scattered(upright, points.y if up is None else points.X[:, up])
            labels = class_codes(points.y, points.n_classes)
        side = axis_of(upright, 8)
        if np.isfinite(heights).any():
            low, high = np.nanmin(heights), np.nanmax(heights)
            room = (high - low) / 16 or 1
            side = axis_over(upright, low - room, high + room) | side
        if upright.kind == "date":
            side["tickformat"] = "%b ’%y"
        side |= {"domain": ROWS, "showgrid": False, "nticks": 5}
        top = 1.15 * gains.max(initial=0) or 1
        name = abridged(column.name, points.schema.names)
        beside = wrapped(abridged(upright.name, points.schema.names), 22)
        margin = {"l": title_margin(beside, 76), "b": title_margin(wrapped(name, TITLE_WIDTH), 46)}
        drawn = figure(
            [*bars, *_dots(across, heights, labels, target), curve],
            x=name,
            y="Weight" if whole.is_weighted else words.weight_name.capitalize(),
            height=340,
            steady=True,
            showlegend=False,
            margin=margin | {"t": 16, "r": 8, "autoexpand": False},
            plot_bgcolor=CLEAR,
            paper_bgcolor=CLEAR,
            xaxis=axis_over(column, *on_axis(column, trial.edges[[0, -1]])),
            yaxis={"domain": HISTOGRAM, "nticks": 3},
            yaxis2=side | {"title": {"text": beside}},
            yaxis3={"domain": GAINS, "title": {"text": "Gain"}, "range": [0, top], "nticks": 3},
        )
        rates = whole.parent.class_weights[None] / whole.parent.weight
        scale = Scale(target, rates, np.array([True]), words.terms)
        return ThresholdChart(drawn, trial, scale, impurity)

    def marks(self, thresholds: Sequence[float], division: Division) -> list[Mark]:
        """Each branch's region, each cut's line, and the gain. A branch with no rows has none."""
        across, up, gains = self._ranges
        cuts = [share(cut, across) for cut in _places(self.trial.described, thresholds).tolist()]
        lines = [Mark("line", (cut, cut)) for cut in cuts]
        if division.empty or not cuts:
            return lines
        branches = zip(division.children, pairwise([0.0, *cuts, 1.0]), strict=False)
        height = share(division.joint_gain * self.impurity.scale, gains, GAINS)
        gain = f"Gain {self.impurity.spell(division.joint_gain, unit=True)}"
        middle = min(max(cuts[0], 0.2), 0.8)
        return [
            *lines,
            *(self._region(child, span, up) for child, span in branches),
            *(Mark("dot", (cut, cut), (height, height)) for cut in cuts),
            Mark("note", (middle, middle), (1, 1), text=gain),
        ]

    @property
    def legend(self) -> str:
        """As HTML: Plotly's own would move the plot from under the marks when it wraps."""
        words = self.scale.words
        series = class_series(self.trial.bars, words) if words.target.classes else []
        keys = (f'<span><b style="color: {hue}">■</b> {name}</span>' for name, _, hue in series)
        return f'<div style="{_LEGEND}">{"".join(keys)}</div>'

    @cached_property
    def _ranges(self) -> list[Any]:
        return [self.figure.layout[axis].range for axis in ("xaxis", "yaxis2", "yaxis3")]

    def _region(self, child: Group, span: tuple[float, float], up: Sequence[float]) -> Mark:
        """With the figure and the colour that its node would have, or as a line at its mean."""
        if not self.scale.target.classes:
            level = share(child.mean, up, ROWS)
            return Mark("line", span, (level, level))
        text, tint = self.scale.figure(child.class_weights / child.weight)
        room = span[1] - span[0]
        assert tint
        if self.scale.target.positive is not None and room > 0.3:
            text = self.scale.words.brief.figure(text)
        colour = translucent(tint.colour, round(0.08 + 0.3 * tint.strength, 2))
        return Mark(
            "area", span, (ROWS[0], 0.76), colour, shortened(text, 24) if room > 0.12 else ""
        )


def _places(column: Column, thresholds: Any) -> Floats:
    """A scale is cut between two of its levels."""
    return on_axis(column, thresholds) + (0.5 if column.levels else 0.0)


def _dots(across: Any, heights: Any, labels: Ints, target: Target) -> list[dict[str, Any]]:
    shared = {"mode": "markers", "yaxis": "y2", "hoverinfo": "skip"}
    return [
        shared
        | {"x": across[labels == k], "y": heights[labels == k]}
        | {"marker": {"color": class_colour(target, k), "size": 5}}
        for k in np.unique(labels).tolist()
    ]


def missing_label(trial: NumberTrial, classes: tuple[str, ...]) -> str:
    pairs = zip(trial.missing_rows, classes, strict=False)
    counts = [f"{n:,} × {class_name(name)}" for n, name in pairs if n]
    among = f" ({', '.join(counts)})" if 0 < len(counts) <= 3 else ""
    return f"Missing values: {trial.missing_rows.sum():,}{among}"


def level_name(column: Column, level: int) -> str:
    return "(missing)" if level == MISSING_LEVEL else column.levels[level]


def levels_figure(trial: CategoryTrial, split: Split, model: TreeModel, amount: str) -> go.Figure:
    """Each level's weight, which `amount` names, gathered by the branch that it takes."""
    column = model.schema.columns[trial.column]
    branch = np.array([*split.branches, split.missing])[trial.levels]
    order = np.argsort(branch, kind="stable")
    is_grouped = split.n_branches == 2 or split.n_branches < len(order)
    place = np.arange(len(order)) + branch[order] * is_grouped
    labels = [plain(level_name(column, level), 18) for level in trial.levels[order]]
    sides = [
        {
            "x": place[branch[order] == side].mean(),
            "y": 1,
            "yref": "paper",
            "text": f"Branch {side + 1}" if split.n_branches < 5 else str(side + 1),
            "showarrow": False,
        }
        for side in np.unique(branch).tolist()
        if is_grouped
    ]
    bar = {"type": "bar", "x": place, "hovertext": labels}
    series = class_series(trial.bars[order], model.words)
    bar["hoverinfo"] = "text+y+name" if len(series) > 1 else "text+y"
    return figure(
        [
            bar | {"y": rows, "name": name, "marker": {"color": colour}}
            for name, rows, colour in series
        ],
        x=abridged(column.name, model.schema.names),
        y=amount.capitalize(),
        height=280,
        legend={"traceorder": "normal"},
        annotations=sides,
        yaxis={"range": [0, 1.2 * trial.bars.sum(axis=1).max()]},
        barmode="stack",
        xaxis={"tickvals": place, "ticktext": labels, "showticklabels": len(labels) <= MAX_LABELS}
        | {"tickangle": -30 if sum(map(len, labels)) > 30 else 0, "ticklabeloverflow": "allow"},
    )
