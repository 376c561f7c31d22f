"""The impurity curve of two classes, with a node and its branches marked on it.

The branches' weighted impurity lies on their chord, so the gain is the drop from the node to it.
It is a plain picture because it changes with every click, and Plotly would double the wait.
"""

import base64
from html import escape

import numpy as np

from ...analysis.splits.node import Division
from ...tree.criteria import ENTROPY, GINI
from ...wording import percent, rounded
from ..style import ACCENT, HIGHLIGHT, NEUTRAL
from .arithmetic import Impurity

LEFT, RIGHT, TOP, BOTTOM = 52, 400, 24, 190
LABEL = 32
"""Half the width of the node's label, with a little room."""
MAX_BRANCHES = 30


def curve_svg(division: Division, positive: int, impurity: Impurity) -> str:
    criterion = ENTROPY if impurity.is_entropy else GINI
    shares = np.linspace(0, 1, 101)
    curve = criterion.class_impurity(np.column_stack([shares, 1 - shares]))

    def place(share: float, height: float) -> tuple[float, float]:
        return LEFT + (RIGHT - LEFT) * share, BOTTOM - (BOTTOM - TOP) * height / curve.max()

    node, *branches = (
        place(group.class_weights[positive] / group.weight, group.impurity)
        for group in (division.parent, *division.children[:MAX_BRANCHES])
    )
    # Where the curve slopes, the node's label moves outwards and the gain's inwards, off the lines.
    outwards = float(np.clip((node[0] - (LEFT + RIGHT) / 2) / 50, -1, 1))
    share_of = "Weighted share of" if division.is_weighted else "Share of"
    upright = impurity.name.capitalize() + impurity.unit.replace(" ", ", in ")
    parts = [
        _line([(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)], NEUTRAL, 0.5),
        _line(list(map(place, shares, curve)), NEUTRAL, 2),
        *(_text(place(share, 0)[0], BOTTOM + 18, percent(share)) for share in (0, 0.5, 1)),
        _text(LEFT - 24, TOP + 4, rounded(curve.max() * impurity.scale, 3)),
        _text(LEFT - 24, BOTTOM, "0"),
        _text((LEFT + RIGHT) / 2, BOTTOM + 36, f"{share_of} {division.classes[positive][:30]}"),
        f'<g transform="rotate(-90)">{_text(-110, 30, upright)}</g>',
    ]
    if branches:
        chord = (node[0], place(0, division.remaining)[1])
        parts += [_line([chord, branch], ACCENT, 1) for branch in branches]
        parts += [
            _line([node, chord], HIGHLIGHT, 4),
            _text(chord[0] - 18 * outwards, chord[1] + 16, "Gain"),
        ]
        parts += [_dot(*branch, ACCENT) for branch in branches]
    label = node[0] + 30 * outwards, node[1] - 11
    if not LEFT + LABEL <= label[0] <= RIGHT:  # With no room outside the curve, it goes inside.
        label = node[0] - (LABEL + 14) * outwards, min(node[1] + 4, BOTTOM - 6)
    parts += [_dot(*node, HIGHLIGHT), _text(*label, "This node")]
    font = f'font-family="sans-serif" font-size="12" text-anchor="middle" fill="{NEUTRAL}"'
    frame = 'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 440 232"'
    return f"<svg {frame} {font}>{''.join(parts)}</svg>"


def curve_html(division: Division, positive: int, impurity: Impurity) -> str:
    picture = base64.b64encode(curve_svg(division, positive, impurity).encode()).decode()
    about = "The node and its branches on the impurity curve"
    size = "width: 100%; max-width: 520px; aspect-ratio: 440 / 232"
    return f'<img alt="{about}" style="{size}" src="data:image/svg+xml;base64,{picture}">'


def _line(points: list[tuple[float, float]], colour: str, width: float) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5.5" fill="{colour}"/>'


def _text(x: float, y: float, words: str) -> str:
    shown = escape("".join(filter(str.isprintable, words)))
    return f'<text x="{x:.1f}" y="{y:.1f}">{shown}</text>'
