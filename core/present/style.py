"""Colours, literal text and the layout that every figure shares."""

import colorsys
import html
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..data.schema import Column, Target
from ..tree.vocabulary import Vocabulary
from ..types import LARGEST_AXIS, Floats
from ..wording import in_reading_order
from .names import LONG, WORD

# Okabe and Ito's palette, then Paul Tol's muted one. Both are safe for colour-blind readers.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#DDCC77"),
    *("#882255", "#44AA99", "#999933", "#AA4499", "#6E5BC6"),
)
ACCENT = PALETTE[0]
LOW, HIGH = PALETTE[:2]
"""The ends of a scale of rates or means."""
HIGHLIGHT = PALETTE[5]
NEUTRAL = "#8A919B"
"""Reads on both light and dark backgrounds."""
SEQUENTIAL = "Viridis"
SHARE_FORMAT = ".3~p"
"""A share on a chart. Significant digits keep ticks such as 0.05% and 0.1% apart."""
TITLE_WIDTH = 48
MOST_LINES = 3
LONGEST_WHOLE = 200
"""Longer text is a paragraph, and no chart has room for it."""
MOST_SERIES = 8
LEGEND_CLASSES = 12
JITTER = 0.3


def nth_colour(position: int) -> str:
    if position < len(PALETTE):
        return PALETTE[position]
    hue = position * 0.618034 % 1
    channels = colorsys.hls_to_rgb(hue, 0.4 + 0.12 * (position % 3), 0.5)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def class_colour(target: Target, position: int) -> str:
    """The colour of one of `Target.classes`, on every page. A positive class's is always `HIGH`.

    The steps of a `Target.scale` go from `LOW` to `HIGH`.
    """
    if target.scale:
        ends = (np.array(list(bytes.fromhex(end[1:]))) for end in (LOW, HIGH))
        steps = np.linspace(next(ends), next(ends), len(target.scale)).round().astype(np.uint8)
        return f"#{steps[position].tobytes().hex()}"
    if target.positive is None:
        return nth_colour(position)
    return HIGH if position == target.positive else LOW


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: str, longest: int | None = None) -> str:
    """Users' text, escaped so that Plotly shows it as typed: no tags, templates or TeX."""
    text = text if longest is None else shortened(text, longest)
    return (
        html.escape(in_reading_order(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")
    )


def letter_widths(text: str) -> float:
    """About how many small Latin letters take as much room as the text."""
    wide = (1 if unicodedata.east_asian_width(c) in "WF" else 0.3 * c.isupper() for c in text)
    return len(text) + sum(wide)


def shortened(text: str, longest: int) -> str:
    """The text in the room of so many small letters. A long phrase keeps its last words too.

    That is where a survey's questions differ.
    """
    if letter_widths(text[: longest + 1]) <= longest:
        return text
    last = _fitting(text[::-1], 2 * longest // 3)[::-1].partition(" ")[2]
    ending = f" {last}" if last and len(text) > LONG else ""
    return f"{_fitting(text, longest - 1 - letter_widths(ending))}…{ending}"


def lines_of(name: str, width: int) -> list[str]:
    """In lines of about `width` letters, or longer ones if it would take over `MOST_LINES`."""
    name = shortened(name, LONGEST_WHOLE)
    words = [
        part
        for word in WORD.findall(name)
        for part in (word if letter_widths(word.rstrip()) > width else [word])
    ]
    while True:
        lines = [""]
        for word in words:
            if lines[-1] and letter_widths(lines[-1] + word.rstrip()) > width:
                lines.append("")
            lines[-1] += word
        if len(lines) <= MOST_LINES:
            return [line.rstrip() for line in lines]
        width += 2


def wrapped(name: str, width: int) -> str:
    """As `plain`, for a column's name: it takes more lines, and loses no word."""
    return "<br>".join(map(plain, lines_of(name, width)))


def _fitting(text: str, room: float) -> str:
    ends = np.cumsum([letter_widths(letter) for letter in text[: int(room) + 1]])
    return text[: np.count_nonzero(ends <= room)]


def figure(
    traces: Sequence[Any],
    *,
    x: str = "",
    y: str = "",
    height: int = 320,
    steady: bool = False,
    **layout: Any,
) -> go.Figure:
    """A figure with the shared layout. `x` and `y` are axis titles, and are escaped here.

    Give an axis of users' labels `type="category"`, or "007" is read as a number.
    A `steady` figure never measures its labels, so it suits a chart that follows a control. Unless
    it is given a `margin`, they must be short numbers.
    """
    x, y = wrapped(x, TITLE_WIDTH), wrapped(y, height // 8)
    shared = {
        "template": "none",
        "height": height,
        # Plotly draws a figure twice if it has to widen a margin, so these start wide enough.
        "margin": {"l": title_margin(y, 64), "r": 16, "t": 32, "b": title_margin(x, 56)},
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
        "colorway": PALETTE,
        "dragmode": False,
        "xaxis": {"title": {"text": x}, "automargin": not steady},
        "yaxis": {"title": {"text": y}, "automargin": not steady},
    }
    for name, value in layout.items():
        known = shared.get(name)
        shared[name] = {**known, **value} if isinstance(known, dict) else value
    return go.Figure(list(traces), shared)


def title_margin(title: str, usual: int) -> int:
    """The margin for a `wrapped` axis title, where one line takes the `usual`."""
    return usual + 18 * title.count("<br>") if title else 8


def class_series(
    amounts: Floats, words: Vocabulary, alone: str = ACCENT
) -> list[tuple[str, Floats, str]]:
    """The name, column of `amounts` and colour of the largest classes, then of all the rest.

    Regression has one series, in the colour `alone`.
    """
    target, classes = words.target, words.brief.class_names
    if not classes:
        return [("Rows", amounts[:, 0], alone)]
    totals = amounts.sum(axis=0)
    most = min(MOST_SERIES, np.count_nonzero(totals))
    shown = np.sort(np.argsort(-totals, kind="stable")[:most])
    series = [(plain(classes[k], 24), amounts[:, k], class_colour(target, k)) for k in shown]
    rest = np.delete(amounts, shown, axis=1).sum(axis=1)
    return [*series, ("Other classes", rest, NEUTRAL)] if rest.any() else series


def on_axis(column: Column, values: Any) -> Any:
    """Encoded values as Plotly wants them: a date axis counts milliseconds."""
    return np.asarray(values) * (1_000 if column.kind == "date" else 1)


def axis_of(column: Column, longest: int = 18) -> dict[str, Any]:
    if column.kind != "category":
        return {"type": "date" if column.kind == "date" else "linear", "zeroline": False}
    labels = [plain(level, longest) for level in column.levels]
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "zeroline": False}


def scattered(column: Column, values: Floats, *, coarse: bool = False) -> Floats:
    """Where points go. Those of a category, or of a `coarse` number, would hide each other."""
    if column.kind != "category" and not coarse:
        return on_axis(column, np.where(np.abs(values) < LARGEST_AXIS, values, np.nan))
    random = np.random.default_rng(list(column.name.encode()))
    return (values + random.uniform(-JITTER, JITTER, len(values))).round(2)


def class_regions(target: Target, opacity: float) -> dict[str, Any]:
    """What makes a heatmap of class positions show each in its colour."""
    n_classes = len(target.classes)
    bands = [
        ((position + end) / n_classes, translucent(class_colour(target, position), opacity))
        for position in range(n_classes)
        for end in (0, 1)
    ]
    return {"colorscale": bands, "zmin": -0.5, "zmax": n_classes - 0.5, "showscale": False}


def guide_line(axis: str, value: Any, colour: str, dash: str = "solid") -> dict[str, Any]:
    """A line right across a figure, at a value on its `x` or `y` axis."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": value, f"{axis}1": value, f"{other}0": 0, f"{other}1": 1}
    line = {"color": colour, "dash": dash, "width": 1.5}
    return {"type": "line", f"{other}ref": "paper", "line": line, **ends}


def error_bars(values: Floats, low: Floats, high: Floats, **style: Any) -> dict[str, Any]:
    """A trace's `error_x` or `error_y`, from the ends of its values' intervals."""
    return {"array": high - values, "arrayminus": values - low, **style}


def right_axis(title: str, **more: Any) -> dict[str, Any]:
    """The layout of a second scale, for the traces that have `yaxis="y2"`."""
    plain_axis = {"showgrid": False, "zeroline": False, "tickmode": "auto", "automargin": False}
    axis = {"title": {"text": title}, "overlaying": "y", "side": "right", **plain_axis, **more}
    return {"yaxis2": axis, "margin": {"r": 72}}


def histogram(
    column: Column,
    edges: Floats,
    series: Sequence[tuple[str, Floats, str]],
    amount: str,
    *,
    stacked: bool = True,
) -> list[dict[str, Any]]:
    """Each name, heights and colour as one outline, which is drawn sooner than its many bars.

    `amount` is the hover template of a height.
    """
    ends = list(map(column.spell if column.kind == "date" else "{:,.6g}".format, edges))
    spans = [f"{low} to {high}" for low, high in pairwise(ends)]
    x = np.concatenate([edges[:1], edges[:-1] / 2 + edges[1:] / 2, edges[-1:]])
    shared = {
        "x": on_axis(column, x),
        "hovertext": [spans[0], *spans, spans[-1]],
        "hovertemplate": f"%{{fullData.name}}, %{{hovertext}}: {amount}<extra></extra>",
    }
    return [
        {**shared, "y": np.pad(heights, 1, "edge"), "name": name}
        | {"mode": "lines", "line": {"shape": "hvh", "color": colour, "width": 0 if stacked else 2}}
        | ({"stackgroup": "rows", "fillcolor": colour} if stacked else {})
        for name, heights, colour in series
    ]
