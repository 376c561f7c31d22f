"""Bars that lie on their side, each beside its name."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from .names import short_names
from .style import ACCENT, PALETTE, SHARE_FORMAT, figure, letter_widths, lines_of, plain

MOST_BARS = 15
NAME_WIDTH = 24
_BOTTOM_RIGHT = {
    "x": 1, "xref": "paper", "xanchor": "right",
    "y": 0, "yref": "paper", "yanchor": "top", "yshift": -30,
    "showarrow": False,
}  # fmt: skip


def _lines(names: Sequence[str]) -> list[list[str]]:
    return [lines_of(name, NAME_WIDTH) for name in short_names(names)]


def row_height(names: Sequence[str]) -> int:
    """In pixels, for each name along a `named_axis`."""
    return 12 + 14 * max(map(len, _lines(names)))


def named_axis(names: Sequence[str]) -> dict[str, Any]:
    """Names from the top down. They go by position, as two may be the same."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [" <br>".join(map(plain, lines)) + " " for lines in _lines(names)],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }


def named_bars(
    names: Sequence[str],
    values: Sequence[float],
    title: str,
    *,
    numbers: str = SHARE_FORMAT,
    colour: str | list[str] = ACCENT,
    labels: Sequence[str] = (),
    spreads: Sequence[float] = (),
) -> go.Figure:
    """`numbers` is the values' d3 format. `labels` go on the bars, and `spreads` are whiskers."""
    bars: dict[str, Any] = {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        "marker": {"color": colour},
        "hovertext": [plain(name) for name in names],
        "hovertemplate": f"%{{hovertext}}: %{{x:{numbers}}}<extra></extra>",
    }
    if labels:
        bars |= {"text": list(labels), "textangle": 0, "constraintext": "none"}
    if any(spreads):
        bars["error_x"] = {"array": list(spreads), "color": PALETTE[1]}
    labelled = _lines(names)
    return figure(
        [bars],
        # As an axis title it would be centred under the bars, and run off a narrow screen.
        annotations=[{"text": plain(title), **_BOTTOM_RIGHT}],
        height=100 + row_height(names) * len(names),
        steady=True,
        margin={
            "b": 56,
            "l": 20 + 6.5 * max(letter_widths(line) for lines in labelled for line in lines),
        },
        xaxis={"tickformat": numbers},
        yaxis=named_axis(names),
    )
