"""PNG and PDF pictures, drawn by the Graphviz inside pygraphviz, which is an extra."""

import threading
from importlib.util import find_spec
from typing import Literal

from ..errors import UserError
from ..tree.model import TreeModel
from .dot import to_dot

MOST_NODES = 200
NEEDS_EXTRA = "PNG and PDF need the images extra: run pip install 'pygraphviz>=2'. SVG does not."

# Graphviz keeps its state in globals.
_ONE_AT_A_TIME = threading.Lock()


def can_draw() -> bool:
    return find_spec("pygraphviz") is not None


def to_image(model: TreeModel, kind: Literal["png", "pdf"]) -> bytes:
    if not can_draw():
        raise UserError(NEEDS_EXTRA)
    import pygraphviz

    source = to_dot(model, MOST_NODES)
    with _ONE_AT_A_TIME:
        graph = pygraphviz.AGraph(string=source)
        # In inches: at most 12,000 pixels across, and within the largest page that PDF allows.
        graph.graph_attr.update({"dpi": 150, "size": "80,30"} if kind == "png" else {"size": "190"})
        return graph.draw(format=kind, prog="dot")
