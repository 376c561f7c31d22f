"""The tree in Graphviz's DOT language, with the same words as the drawing."""

import re

import graphviz

from ..present.drawing.cards import Cards
from ..present.drawing.picture import heading, still_cards, wrapped
from ..present.drawing.scene import legend
from ..tree.model import TreeModel

_ENTITY = re.compile(r"&(?=#?\w+;)")


def to_dot(model: TreeModel, most: int | None = None) -> str:
    """The whole tree, or about `most` of its largest nodes."""
    cards = Cards(model)
    font = {"fontname": "Helvetica", "fontsize": "11"}
    graph = graphviz.Digraph(
        "tree",
        graph_attr={
            **font,
            "label": _label([heading(model), legend(cards)["key"]], 90),
            "labelloc": "t",
            "ordering": "out",
            "pad": "0.2",
        },
        node_attr={**font, "shape": "box", "style": "rounded,filled", "margin": "0.14,0.09"},
        edge_attr={**font, "color": "#B4B9C2", "arrowhead": "none"},
    )
    names: dict[str, str] = {}
    for card, lines in still_cards(cards, most):
        name = names[card.id] = str(len(names))
        line, fill = (card.colour, f"{card.colour}30") if card.kind == "leaf" else ("gray", "white")
        graph.node(name, _label([card.title, *lines], 40), color=line, fillcolor=fill)
        if card.edge:
            parent, width = names[card.id.rpartition(".")[0]], f"{1 + 8 * card.flow:.2f}"
            graph.edge(parent, name, _label([card.edge], 30, pad="  "), penwidth=width)
    return graph.source


def _label(lines: list[str], width: int, pad: str = "") -> str:
    """Text that Graphviz shows as it is: not as markup, escapes such as \\N, or entities."""
    parts = (part for line in lines for part in wrapped(line, width, most=40))
    escaped = (pad + _ENTITY.sub("&amp;", graphviz.escape(part)) for part in parts)
    return graphviz.nohtml(r"\n".join(escaped))
