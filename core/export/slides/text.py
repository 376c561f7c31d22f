"""Text on a slide. Lengths are in pixels, of which a slide has 1280 × 720, as a picture does."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pptx.dml.color import RGBColor
from pptx.util import Emu

from ...present.drawing.picture import printable
from ...wording import in_reading_order

FONT = "Arial"
"""It has the widths by which the tree's layout measures its words."""
INK, FAINT = "#1a1f2b", "#565d6b"
LETTER_WIDTH, LINE_HEIGHT, SMALLEST_TYPE = 0.53, 1.2, 10


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Emu]:
        return list(map(pixels, self))


class Paragraph(NamedTuple):
    text: str
    size: float
    bold: bool = False
    colour: str = INK
    gap: float = 0
    """The space above it."""


def pixels(length: float) -> Emu:
    return Emu(round(9525 * length))


def rgb(colour: str) -> RGBColor:
    """From `#0072B2`."""
    return RGBColor.from_string(colour.removeprefix("#"))


def set_font(font: Any, size: float, bold: bool = False, colour: str = INK) -> None:
    font.name, font.size, font.bold, font.color.rgb = FONT, pixels(size), bold, rgb(colour)


def write(frame: Any, paragraphs: Sequence[Paragraph], scale: float = 1) -> None:
    for position, one in enumerate(paragraphs):
        written = frame.add_paragraph() if position else frame.paragraphs[0]
        written.text = printable(in_reading_order(one.text))
        written.space_before = pixels(scale * one.gap if position else 0)
        for font in (written.font, *(run.font for run in written.runs)):
            set_font(font, scale * one.size, one.bold, one.colour)


def height_of(paragraphs: Sequence[Paragraph], width: float, scale: float = 1) -> float:
    """About how tall some text is. No font is at hand to measure it by."""
    height = 0.0
    for one in paragraphs:
        size = scale * one.size
        lines = sum(len(line) * size * LETTER_WIDTH // width + 1 for line in one.text.split("\n"))
        height += scale * one.gap + lines * size * LINE_HEIGHT
    return height


def fill(shape: Any, box: Box, paragraphs: Sequence[Paragraph], *, shrinks: bool = True) -> None:
    """Put a shape in a box, with text that `shrinks` as far as it must to fit."""
    paragraphs, scale = [one for one in paragraphs if one.text], 1.0
    least = SMALLEST_TYPE / min((one.size for one in paragraphs), default=1)
    while shrinks and scale > least and height_of(paragraphs, box.width, scale) > box.height:
        scale -= 0.05
    shape.left, shape.top, shape.width, shape.height = box.lengths
    frame = shape.text_frame
    frame.word_wrap = True
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    write(frame, paragraphs, scale)


def add_text(slide: Any, box: Box, paragraphs: Sequence[Paragraph]) -> None:
    if any(one.text for one in paragraphs):
        fill(slide.shapes.add_textbox(*box.lengths), box, paragraphs)
