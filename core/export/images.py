"""PNG and PDF pictures, made from the SVG. The converter has one font, and uses the machine's."""

import unicodedata
from functools import lru_cache
from typing import Literal
from xml.etree import ElementTree

from ..present.drawing.cards import Cards
from ..present.drawing.picture import to_svg
from ..present.drawing.scene import Shows
from ..tree.model import TreeModel
from ..wording import listing

MOST_NODES = 200
MOST_PIXELS_ACROSS = 8_000
LAST_LATIN_LETTER = "\u017f"
NO_LETTER = "\U0010fffd"
"""For private use, so it is drawn as a letter without a font is."""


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


def font_notes(model: TreeModel) -> list[str]:
    """A note if this machine has no font for a script in the tree's names and labels."""
    schema = model.narrowed.schema
    columns = (*schema.columns, *(target.column for target in schema.each_target))
    texts = [text for column in columns for text in (column.name, column.unit, *column.levels)]
    texts += [model.name(node) or "" for node in range(len(model.tree))]
    letters = sorted({letter for letter in "".join(texts) if letter > LAST_LATIN_LETTER})
    examples = {_script(letter): letter for letter in reversed(letters)}
    examples.pop("", None)
    if lacking := [letter for letter in examples.values() if _drawn(letter) == _drawn(NO_LETTER)]:
        return [
            f"This machine has no font for characters such as {listing(lacking, 5)}, so PNG and "
            "PDF show them as boxes. Use SVG, or install a font that has them, such as Noto."
        ]
    return []


def _script(letter: str) -> str:
    """Such as THAI or CJK, or a symbol's block. Blank for punctuation, marks and spaces."""
    if letter.isalpha():
        return unicodedata.name(letter, "unnamed").split()[0]
    return f"block {ord(letter) // 256}" if unicodedata.category(letter) == "So" else ""


@lru_cache(maxsize=256)
def _drawn(letter: str) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(
        '<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32">'
        f'<text x="4" y="24" font-size="20" font-family="Liberation Sans">{letter}</text></svg>'
    )
