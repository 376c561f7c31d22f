"""PNG and PDF pictures, made from the SVG. The converter brings its own font."""

from typing import Literal
from xml.etree import ElementTree

from ..present.drawing.cards import Cards
from ..present.drawing.picture import to_svg
from ..present.drawing.scene import Shows

MOST_NODES = 200
MOST_PIXELS_ACROSS = 8_000


def to_image(
    cards: Cards, kind: Literal["png", "pdf"], shows: Shows = "rate", *, slide: bool = False
) -> bytes:
    """As `to_svg`. A PNG has two pixels to each of the SVG's, unless it would be very large."""
    import vl_convert

    svg = to_svg(cards, shows, slide=slide, most=MOST_NODES)
    if kind == "pdf":
        return vl_convert.svg_to_pdf(svg)
    size = ElementTree.fromstring(svg).attrib
    longest = max(float(size["width"]), float(size["height"]))
    return vl_convert.svg_to_png(svg, scale=min(2, MOST_PIXELS_ACROSS / longest))
