"""Bars that lie on their side, each beside its name."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from .names import short_names
from .style import ACCENT, PALETTE, SHARE_FORMAT, figure, letter_widths, plain, shortened

MOST_BARS = 15
LONGEST_NAME = 24
_BOTTOM_RIGHT = {
    "x": 1, "xref": "paper", "xanchor": "right",
    "y": 0, "yref": "paper", "yanchor": "top", "yshift": -30,
    "showarrow": False,
}  # fmt: skip


def _lines(names: Sequence[str], longest: int) -> list[list[str]]:
    """Each name in one line or two. Only one that overflows both loses its middle."""
    return [
        [name] if letter_widths(name) <= longest else _halves(shortened(name, 2 * longest))
        for name in short_names(names)
    ]


def _halves(name: str) -> list[str]:
    """Parted at the space or underscore nearest to the middle, if there is one."""
    breaks = [at + 1 for at, letter in enumerate(name[:-1]) if letter in " _"] or [len(name) // 2]
    at = min(breaks, key=lambda at: abs(at - len(name) / 2))
    return [name[:at].rstrip(), name[at:]]


def named_axis(names: Sequence[str], longest: int = LONGEST_NAME) -> dict[str, Any]:
    """Names from the top down. They go by position, as two may be shortened to the same text."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [" <br>".join(map(plain, lines)) + " " for lines in _lines(names, longest)],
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
    longest: int = LONGEST_NAME,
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
    labelled = _lines(names, longest)
    return figure(
        [bars],
        # As an axis title it would be centred under the bars, and run off a narrow screen.
        annotations=[{"text": plain(title), **_BOTTOM_RIGHT}],
        height=100 + (26 if max(map(len, labelled)) == 1 else 36) * len(names),
        steady=True,
        margin={
            "b": 56,
            "l": 20 + 6.5 * max(letter_widths(line) for lines in labelled for line in lines),
        },
        xaxis={"tickformat": numbers},
        yaxis=named_axis(names, longest),
    )
