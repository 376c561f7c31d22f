"""The tree in Graphviz's DOT language, with the same words and colours as the drawing."""

import re
import textwrap

import graphviz

from ..present.drawing.cards import Card, Cards
from ..present.drawing.picture import printable
from ..present.drawing.scene import cards_of, heading, largest_splits, legend
from ..present.style import letter_widths
from ..tree.model import TreeModel

_ENTITY = re.compile(r"&(?=#?\w+;)")
DEEPEST = 160
"""The opacity, out of 255, of the strongest colour."""


def to_dot(model: TreeModel) -> str:
    cards, size = Cards(model), len(model.tree)
    font = {"fontname": "Helvetica", "fontsize": "11"}
    graph = graphviz.Digraph(
        "tree",
        graph_attr={
            **font,
            "label": _label([heading(cards), legend(cards)["key"]], 90),
            "labelloc": "t",
            "ordering": "out",
            "pad": "0.2",
        },
        node_attr={**font, "shape": "box", "style": "rounded,filled", "margin": "0.14,0.09"},
        edge_attr={**font, "color": "#B4B9C2", "arrowhead": "none"},
    )
    names: dict[str, str] = {}
    for card in cards_of(cards, largest_splits(cards, size, size)):
        name = names[card.id] = str(len(names))
        details = card.summary.removesuffix(".").split("; ")
        lines = [card.title, card.hint, *details]
        if card.by_hand:
            lines.append("made by hand")
        outline = card.colour if card.kind == "leaf" else "gray"
        graph.node(name, _label(lines, 40), color=outline, fillcolor=_fill(card))
        if card.edge:
            parent, width = names[card.id.rpartition(".")[0]], f"{1 + 8 * card.flow:.2f}"
            graph.edge(parent, name, _label([card.edge], 30, pad="  "), penwidth=width)
    return graph.source


def _fill(card: Card) -> str:
    tint = card.figures["lead"].tint
    return f"{tint.colour}{round(DEEPEST * tint.strength):02X}" if tint else "white"


def _label(lines: list[str], width: int, pad: str = "") -> str:
    """Text that Graphviz shows as it is: not as markup, escapes such as \\N, or entities."""
    parts = (part for line in lines if line for part in _wrapped(printable(line), width))
    escaped = (pad + _ENTITY.sub("&amp;", graphviz.escape(part)) for part in parts)
    return graphviz.nohtml(r"\n".join(escaped))


def _wrapped(text: str, width: int) -> list[str]:
    """Lines of about `width` Latin letters."""
    letters = round(width * len(text) / letter_widths(text))
    bound = text.replace("≤ ", "≤\0")  # A sign stays on the line of its number.
    lines = textwrap.wrap(bound, letters, max_lines=40, placeholder="…", break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]
