"""Colours, literal text and the layout that every figure shares."""

import colorsys
import html
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from core.types import Floats

# Okabe and Ito's palette, then Paul Tol's muted one. Both are safe for colour-blind readers.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#DDCC77"),
    *("#882255", "#44AA99", "#999933", "#AA4499", "#6E5BC6"),
)
ACCENT = PALETTE[0]
HIGHLIGHT = PALETTE[5]
NEUTRAL = "#8A919B"
"""Reads on both light and dark backgrounds."""
SEQUENTIAL = "Viridis"
MOST_SERIES = 8
LEGEND_CLASSES = 12


def class_colour(position: int) -> str:
    """The colour of the class at this position in `Target.classes`, on every page."""
    if position < len(PALETTE):
        return PALETTE[position]
    hue = position * 0.618034 % 1
    channels = colorsys.hls_to_rgb(hue, 0.4 + 0.12 * (position % 3), 0.5)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: str, longest: int | None = None) -> str:
    """Users' text, escaped so that Plotly shows it as typed: no tags, templates or TeX."""
    text = text if longest is None else shortened(text, longest)
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def letter_widths(text: str) -> float:
    """About how many small Latin letters take as much room as the text."""
    wide = (1 if unicodedata.east_asian_width(c) in "WF" else 0.3 * c.isupper() for c in text)
    return len(text) + sum(wide)


def shortened(text: str, longest: int) -> str:
    """The text, cut to the room of so many small letters."""
    if letter_widths(text[: longest + 1]) <= longest:
        return text
    ends = np.cumsum([letter_widths(letter) for letter in text[:longest]])
    return text[: np.count_nonzero(ends <= longest - 1)] + "…"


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
    shared = {
        "template": "none",
        "height": height,
        # Plotly draws a figure twice if it has to widen a margin, so these start wide enough.
        "margin": {"l": 64 if y else 8, "r": 16, "t": 32, "b": 56 if x else 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
        "colorway": PALETTE,
        "dragmode": False,
        "xaxis": {"title": {"text": plain(x, 44)}, "automargin": not steady},
        "yaxis": {"title": {"text": plain(y, height // 8)}, "automargin": not steady},
    }
    for name, value in layout.items():
        known = shared.get(name)
        shared[name] = {**known, **value} if isinstance(known, dict) else value
    return go.Figure(list(traces), shared)


def class_series(
    amounts: Floats, classes: Sequence[str], alone: str = ACCENT
) -> list[tuple[str, Floats, str]]:
    """The name, column of `amounts` and colour of the largest classes, then of all the rest.

    Regression has one series, in the colour `alone`.
    """
    if not classes:
        return [("Rows", amounts[:, 0], alone)]
    totals = amounts.sum(axis=0)
    most = min(MOST_SERIES, np.count_nonzero(totals))
    shown = np.sort(np.argsort(-totals, kind="stable")[:most])
    series = [(plain(classes[k], 24), amounts[:, k], class_colour(k)) for k in shown]
    rest = np.delete(amounts, shown, axis=1).sum(axis=1)
    return [*series, ("Other classes", rest, NEUTRAL)] if rest.any() else series
