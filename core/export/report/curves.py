"""An objective's own chart of step curves, laid out for the report, without withheld segments."""

from typing import NamedTuple

import numpy as np

from ...analysis.disclosure import Disclosure
from ...objective.metrics import spell
from ...present.style import nth_colour
from ...types import Floats


class Line(NamedTuple):
    name: str
    colour: str
    points: str
    band: str
    """Both as SVG lists points, in percentages from the top left."""
    counts: list[str]
    """At each of the chart's `x_ticks`, or empty once the curve has ended."""


class Curves(NamedTuple):
    title: str
    caption: str
    counted: str
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def curves_of(shown: Disclosure) -> Curves | None:
    """Those of the training rows, as in the drawing. None if the objective has no such chart."""
    segments, model = shown.segments, shown.model
    sums = segments.training.replace(rows=np.where(shown.hidden, 0, segments.rows).tolist())
    names = [model.title(node) for node in segments.nodes]
    charts = model.objective.segment_charts(
        sums, segments.trained.rate, names, "training", shown.least
    )
    for chart in charts:
        steps = [one for one in chart.series if one.shape == "steps" and len(one.x) > 1]
        if not steps:
            continue
        end = max(one.x[-1] for one in steps)
        listed = [dict(zip(*one.counts, strict=True)) if one.counts else {} for one in steps]
        ticks = sorted({x for counts in listed for x in counts})
        lines = []
        for position, (one, counts) in enumerate(zip(steps, listed, strict=True)):
            low, high = one.interval or (one.y, one.y)
            points, below, above = (_corners(one.x / end, y) for y in (one.y, low, high))
            drawn = " ".join(points), " ".join(below + above[::-1])
            numbers = [f"{counts[x]:,.0f}" if x in counts else "" for x in ticks]
            lines.append(Line(one.name, nth_colour(position), *drawn, numbers))
        return Curves(
            chart.title,
            f"Across: {chart.x}. Up: {chart.y[0].lower()}{chart.y[1:]}. {chart.caption}",
            chart.counted,
            lines,
            [(round(100 * x / end, 1), spell(chart.x_format, x)) for x in ticks],
            [(100 - share, f"{share}%") for share in range(0, 101, 25)],
        )
    return None


def _corners(x: Floats, y: Floats) -> list[str]:
    """Of a step curve whose coordinates run from 0 to 1."""
    corners = zip(np.repeat(x, 2)[1:], np.repeat(y, 2), strict=False)
    return [f"{100 * across:.1f},{100 - 100 * up:.1f}" for across, up in corners]
