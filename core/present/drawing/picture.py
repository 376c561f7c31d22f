"""The tree as a still picture: the page's own layout, as SVG that needs no script."""

import re
from typing import Any
from xml.etree.ElementTree import Element, tostring

from ...errors import UserError
from . import still_script
from .cards import Cards
from .scene import Shows, heading, views, whole_scene

MOST_NODES = 1_000
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_svg(
    cards: Cards, shows: Shows = "rate", *, slide: bool = False, most: int = MOST_NODES
) -> str:
    """A 16:9 picture, which grows where it must to hold about `most` of the largest nodes.

    A `slide` never grows: it folds the smallest branches, so that its type stays large.
    """
    return tostring(_element(*shapes(cards, heading(cards), shows, slide, most)), "unicode")


def shapes(cards: Cards, title: str, shows: Shows, slide: bool, most: int) -> list[Any]:
    """That picture as data: an SVG tag, its attributes, and its text or more such shapes."""
    import dukpy

    if shows not in (offered := views(cards)):
        raise UserError(f"These nodes cannot show “{shows}”. Choose from {', '.join(offered)}.")
    drawing = whole_scene(cards, most, shows=shows) | {"heading": title}
    program = f"{still_script()}\nstill(dukpy.drawing, dukpy.slide)"
    return dukpy.evaljs(program, drawing=drawing, slide=slide)


def printable(text: str) -> str:
    """Without the control codes that XML forbids."""
    return _CONTROL.sub("\ufffd", text)


def _element(tag: str, attributes: dict[str, Any], contents: str | list[Any] = "") -> Element:
    made = Element(tag, {name: printable(str(value)) for name, value in attributes.items()})
    if isinstance(contents, str):
        made.text = printable(contents)
    else:
        made.extend(_element(*shape) for shape in contents)
    return made
