"""Marks that lie over a chart, and follow a slider while it is dragged.

A slider tells the server nothing until it is let go. So the marks of all its stops go to the
browser as a style sheet, whose rules choose among them by the slider's position. The chart itself
stays as it is, which also spares Plotly's redrawing.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import plotly.graph_objects as go

from .style import HIGHLIGHT

FOLLOWING, MARKED = "following", "marked"
"""The keys of the container of a slider and its chart, and of that of the chart and its marks."""
STYLE = f"""
.st-key-{MARKED} {{ position: relative; isolation: isolate }}
.st-key-{MARKED} > :not(:first-child) {{ position: absolute; inset: 0; pointer-events: none }}
.st-key-{MARKED} [data-testid=stElementToolbar] {{ display: none }}
.st-key-{FOLLOWING}:has([data-dragging]) :is(.stMarkdown, .stTextInput) {{ opacity: .35 }}
.marks, .marks b, .marks i {{ position: absolute }}
.marks i {{ font-style: normal; font-weight: normal; white-space: nowrap }}
.marks b {{ inset: 0 }}
.marks .line {{ outline: 1px solid {HIGHLIGHT} }}
.marks .dot {{ outline: 5px solid {HIGHLIGHT}; border-radius: 50%; min-width: 1px; height: 1px }}
.marks .area, .marks .note {{ display: flex; font-size: 12px; line-height: 16px }}
.marks .area {{ justify-content: safe center; overflow: hidden; z-index: -1 }}
.marks .note {{ justify-content: center; align-items: end; font-weight: 600 }}
.marks i::after {{ content: var(--text) }}
.marks .area::after {{ overflow: hidden; text-overflow: ellipsis }}
"""


class Mark(NamedTuple):
    """A box, in shares of the chart's plot from its lower left corner."""

    kind: Literal["line", "dot", "area", "note"]
    across: tuple[float, float]
    up: tuple[float, float] = (0, 1)
    colour: str = ""
    text: str = ""


Marks = Sequence[Mark]


def share(value: float, ends: Sequence[float], panel: Sequence[float] = (0, 1)) -> float:
    """How far along the plot a value lies, on an axis with these `ends` that spans a `panel`."""
    along = (value - ends[0]) / (ends[1] - ends[0] or 1)
    return panel[0] + (panel[1] - panel[0]) * min(max(along, 0.0), 1.0)


def marks_html(figure: go.Figure, marks: Marks, stop: int | None) -> str:
    """For a `steady` figure with no legend. The marks stand in for those of the slider's `stop`."""
    margin = figure.layout.margin
    style = f"inset: {margin.t}px {margin.r}px {margin.b}px {margin.l}px; {_variables(marks)}"
    shown = "".join(
        f'<i class="{mark.kind}" style="inset: var(--box{at}); background: var(--fill{at}); '
        f'--text: var(--text{at})"></i>'
        for at, mark in enumerate(marks)
    )
    return f'<div class="marks" data-stop="{stop}" style="{style}"><b>{shown}</b></div>'


def stops_html(stops: Sequence[Marks]) -> str:
    """For the slider and the marks in the container `FOLLOWING`. Every stop has the same kinds."""
    rules = (
        f'&:has([type=range][value="{at}"]) .marks:not([data-stop="{at}"]) b{{{_variables(marks)}}}'
        for at, marks in enumerate(stops)
    )
    # Streamlit would move a style sheet that stands alone out of its section.
    return f"<br hidden><style>{STYLE}.st-key-{FOLLOWING}{{{''.join(rules)}}}</style>"


def _variables(marks: Marks) -> str:
    variables = []
    for at, mark in enumerate(marks):
        (left, right), (bottom, top) = mark.across, mark.up
        variables.append(f"--box{at}:{1 - top:.2%} {1 - right:.2%} {bottom:.2%} {left:.2%};")
        if mark.colour:
            variables.append(f"--fill{at}:{mark.colour};")
        if mark.kind in ("area", "note"):
            variables.append(f"--text{at}:'{_literal(mark.text)}';")
    return "".join(variables)


def _literal(text: str) -> str:
    """Users' text, safe in a CSS string, and that in HTML."""
    return re.sub(r"[^\w .,%]", lambda sign: f"\\{ord(sign[0]):06x} ", text)
