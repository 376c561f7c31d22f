"""Charts laid out for the report.

Positions are percentages from the top left, so that text keeps its size on any screen.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...objective.chart import Chart, Series
from ...objective.metrics import NumberFormat
from ...present.front_page import Bars
from ...present.pruning import ROUND_SIZES
from ...present.style import NEUTRAL, nth_colour
from ...types import Floats
from ...wording import compact, percent

MOST_TICKS = 6


class Axis(NamedTuple):
    ticks: list[tuple[float, str]]
    place: Callable[[Floats], Floats]


class Line(NamedTuple):
    name: str
    shape: str
    colour: str
    points: list[tuple[float, float]]
    low: list[tuple[float, float]]
    high: list[tuple[float, float]]
    """These two are the ends of the interval at each point, if there is one."""
    counts: dict[float, str]


class Plot(NamedTuple):
    chart: Chart
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    counted_at: dict[float, str]
    """The values of x at which the lines have `counts`, and their labels."""


def plot(chart: Chart, *, logarithmic: bool = False) -> Plot:
    """A chart's series as lines. Only the axis across can be `logarithmic`."""
    xs = np.concatenate([one.x for one in chart.series])
    whiskers = [end for one in chart.series if one.shape == "points" for end in one.interval or ()]
    ys = np.concatenate([*(one.y for one in chart.series), *whiskers])
    across = _log_axis(xs) if logarithmic else _axis(xs, chart.x_format)
    up = _axis(ys[np.isfinite(ys)], chart.y_format)

    def points(one: Series, y: Floats) -> list[tuple[float, float]]:
        x, y = one.corners(np.where(np.isnan(y), one.y, y))
        x, y = across.place(x), 100 - up.place(y)
        return list(zip(x.round(2).tolist(), y.round(2).tolist(), strict=True))

    lines = []
    for position, one in enumerate(chart.series):
        colour = NEUTRAL if one.shape == "reference" else nth_colour(position)
        low, high = (points(one, end) for end in one.interval) if one.interval else ([], [])
        counts = {x: compact(n) for x, n in zip(*one.counts, strict=True)} if one.counts else {}
        lines.append(Line(one.name, one.shape, colour, points(one, one.y), low, high, counts))
    counted_at = {x: compact(x) for x in sorted({x for line in lines for x in line.counts})}
    return Plot(chart, lines, across.ticks, [(100 - y, text) for y, text in up.ticks], counted_at)


def bar_spans(picture: Bars) -> list[tuple[float, float]]:
    """Where each bar starts, and its width. All grow from zero."""
    values = [bar.value for bar in picture.bars]
    low, high = min(0, *values), max(0, *values)
    scale = 100 / ((high - low) or 1)
    return [(round(scale * (min(v, 0) - low), 1), round(scale * abs(v), 1)) for v in values]


def _axis(values: Floats, form: NumberFormat) -> Axis:
    """From the round number below the values to the one above them."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    least = ((high - low) or abs(high) or 1) / (MOST_TICKS - 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= least * 0.999)
    first = math.floor(low / step + 1e-6)
    ticks: Floats = step * np.arange(first, max(math.ceil(high / step - 1e-6), first + 1) + 1.0)

    def place(values: Floats) -> Floats:
        return np.interp(values, ticks[[0, -1]], [0, 100])

    labels = [percent(tick) if form == "percent" else compact(tick, 5, step) for tick in ticks]
    return Axis(list(zip(place(ticks).round(2).tolist(), labels, strict=True)), place)


def _log_axis(values: Floats) -> Axis:
    def place(some: Floats) -> Floats:
        return np.interp(np.log(some), np.log([values.min(), values.max()]), [0, 100])

    ticks = [size for size in ROUND_SIZES if values.min() <= size <= values.max()]
    ticks = ticks if len(ticks) <= MOST_TICKS + 1 else ticks[::3]
    return Axis([(round(float(place(np.array(tick))), 2), f"{tick:,}") for tick in ticks], place)
