"""The tree's picture as shapes that can be edited. It only translates what the layout has drawn."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR
from pptx.oxml.ns import qn

from ...present.drawing.cards import Cards
from ...present.drawing.picture import shapes
from ..images import MOST_NODES
from .text import Box, Paragraph, fill, pixels, rgb

_NUMBER = r"-?\d*\.?\d+(?:e-?\d+)?"
_ALONG_A_CURVE = np.linspace(0, 1, 13)[1:, None]


class Place(NamedTuple):
    """Where a group's origin is on the slide, and its scale."""

    x: float = 0
    y: float = 0
    scale: float = 1

    def box(self, x: float, y: float, width: float = 0, height: float = 0) -> Box:
        by = self.scale
        return Box(self.x + by * x, self.y + by * y, by * width, by * height)


def add_tree(slide: Any, cards: Cards) -> None:
    """Below the slide's title, for which a blank heading keeps the room."""
    _, _, contents = shapes(cards, " ", "rate", True, MOST_NODES)
    for group in (one for one in contents if one[0] == "g"):
        _add(slide.shapes, Place(), *group)


def _add(to: Any, place: Place, tag: str, looks: dict[str, Any], contents: Any = ()) -> list[Any]:
    """The shapes that one SVG element makes. Those of a node are grouped, to move together."""
    if tag == "g":
        x, y, scale = [*map(float, re.findall(_NUMBER, looks.get("transform", "0 0"))), 1.0][:3]
        inner = Place(*place.box(x, y)[:2], place.scale * scale)
        made = [shape for one in contents for shape in _add(to, inner, *one)]
        return [to.add_group_shape(made)] if made and "data-id" in looks else made
    if tag == "text" and contents.strip():
        return [_text(to, place, looks, contents)]
    if looks.get("fill", "none") == "none" and "stroke" not in looks:
        return []
    if tag == "rect":
        box = place.box(*(looks[name] for name in ("x", "y", "width", "height")))
        shape = to.add_shape(MSO_SHAPE.ROUNDED_RECTANGLE, *box.lengths)
        shape.adjustments[0] = min(0.5, looks["rx"] / max(min(looks["width"], looks["height"]), 1))
    elif tag == "circle":
        radius = looks["r"]
        box = place.box(looks["cx"] - radius, looks["cy"] - radius, 2 * radius, 2 * radius)
        shape = to.add_shape(MSO_SHAPE.OVAL, *box.lengths)
    elif tag == "path":
        shape = _path(to, place, looks["d"])
    else:
        return []
    _paint(shape, looks, place.scale)
    return [shape]


def _text(to: Any, place: Place, looks: dict[str, Any], text: str) -> Any:
    size, width = looks["font-size"], looks["textLength"]
    left = looks["x"] - width * {"middle": 0.5, "end": 1}.get(looks.get("text-anchor", ""), 0)
    box = place.box(left, looks["y"] - size, width, 1.3 * size)
    shape = to.add_textbox(*box.lengths)
    words = Paragraph(text, place.scale * size, "font-weight" in looks, looks["fill"])
    fill(shape, box, [words], shrinks=False)
    frame = shape.text_frame
    frame.word_wrap, frame.vertical_anchor = False, MSO_ANCHOR.MIDDLE
    frame.paragraphs[0].runs[0].font.italic = "font-style" in looks
    return shape


def _path(to: Any, place: Place, route: str) -> Any:
    builder = None
    for command, point in _corners(route):
        x, y = place.box(*point).lengths[:2]
        builder = builder or to.build_freeform(x, y)
        if command == "M":
            builder.move_to(x, y)
        else:
            builder.add_line_segments([(x, y)], close=command == "Z")
    assert builder
    return builder.convert_to_shape()


def _corners(route: str) -> Iterator[tuple[str, Any]]:
    """An SVG path as straight lines. Its only arcs are small corners, which are cut across."""
    at = start = np.zeros(2)
    for letter, given in re.findall(r"([MLHVCAZ])([^MLHVCAZ]*)", route, re.IGNORECASE):
        numbers, command = np.array(re.findall(_NUMBER, given), float), letter.upper()
        origin = at if letter.islower() else np.zeros(2)
        if command == "Z":
            at = start
        elif command in "HV":
            at = np.where([command == "H", command == "V"], origin + numbers[0], at)
        elif command == "C":
            t, (a, b, c) = _ALONG_A_CURVE, origin + numbers.reshape(3, 2)
            *before, at = (1 - t) ** 3 * at + 3 * t * (1 - t) * ((1 - t) * a + t * b) + t**3 * c
            yield from ((command, point) for point in before)
        else:
            at = origin + numbers[-2:]
        start = at if command == "M" else start
        yield command, at


def _paint(shape: Any, looks: dict[str, Any], scale: float) -> None:
    shape._element.remove(shape._element.find(qn("p:style")))  # The theme's shadow.
    for name, paint in (("fill", shape.fill), ("stroke", shape.line.fill)):
        if (colour := looks.get(name, "none")) == "none":
            paint.background()
            continue
        paint.solid()
        paint.fore_color.rgb = rgb(colour)
        written = shape._element.spPr.findall(f".//{qn('a:srgbClr')}")[-1]
        opacity = round(100_000 * looks.get(f"{name}-opacity", 1))
        written.append(written.makeelement(qn("a:alpha"), val=str(opacity)))
    shape.line.width = pixels(scale * looks.get("stroke-width", 1))
    if "stroke-dasharray" in looks:
        shape.line.dash_style = MSO_LINE.DASH
