"""The tree as a still picture: the same cards as on the page, in SVG that needs no script."""

import re
import textwrap
from dataclasses import dataclass, field
from itertools import count as counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...tree.model import TreeModel
from ...wording import count
from ..style import letter_widths
from .cards import Card, Cards
from .scene import cards_of, largest_splits, legend

MOST_NODES = 1_000
WIDTH, GAP, LINE, MARGIN = 176, 12, 16, 20
NARROWEST = 560
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class Box:
    card: Card
    edge: list[str]
    title: list[str]
    lines: list[str]
    children: list["Box"] = field(default_factory=list)
    x: float = 0
    y: float = 0

    @property
    def height(self) -> int:
        return LINE * (len(self.title) + len(self.lines)) + 28


def wrapped(text: str, width: int, most: int = 8) -> list[str]:
    """Lines of about `width` Latin letters, without the control codes that XML forbids."""
    text = _CONTROL.sub("\ufffd", text)
    letters = round(width * len(text) / letter_widths(text)) if text else width
    bound = text.replace("≤ ", "≤\0")  # A sign stays on the line of its number.
    lines = textwrap.wrap(bound, letters, max_lines=most, placeholder="…", break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def heading(model: TreeModel) -> str:
    rows = count(int(model.tree.rows[0]), "row")
    return f"A decision tree for {model.schema.target.name}, from {rows}"


def still_cards(cards: Cards, most: int | None) -> list[tuple[Card, list[str]]]:
    """About `most` of the largest nodes, or all, each with the lines that go under its title."""
    tree, classes = cards.model.tree, cards.model.schema.target.classes
    most = most or len(tree)
    shown = cards_of(cards, largest_splits(cards, most, most))
    drawn = {card.id for card in shown}
    listed = []
    for card in shown:
        counts = [f"{rows:,} {classes[k]}" for k, rows in card.counts[:3]]
        is_cut_short = card.branches and f"{card.id}.{card.branches - 1}" not in drawn
        lines = [
            card.share,
            card.mean,
            " · ".join(counts + ["…"] * (len(card.counts) > 3)),
            f"{card.size} · {card.impurity}",
            card.hint,
            "made by hand" * card.by_hand,
            f"({card.leaves:,} leaves, not all drawn)" if is_cut_short else "",
        ]
        listed.append((card, [line for line in lines if line]))
    return listed


def to_svg(model: TreeModel) -> str:
    cards = Cards(model)
    boxes: dict[str, Box] = {}
    for card, lines in still_cards(cards, MOST_NODES):
        details = [part for line in lines for part in wrapped(line, 28)]
        box = boxes[card.id] = Box(card, wrapped(card.edge, 26), wrapped(card.title, 21), details)
        if parent := boxes.get(card.id.rpartition(".")[0]):
            parent.children.append(box)
    columns = counter()
    bottom = _place(boxes["r"], columns)
    spread = next(columns) * (WIDTH + GAP) - GAP
    width = max(NARROWEST, spread)
    key = legend(cards)
    swatches, top = _flow(key["classes"], min(width, 1_200))
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: _CONTROL.sub("\ufffd", value) if type(value) is str else value,
    )
    return environment.get_template("picture.svg.jinja").render(
        boxes=boxes.values(),
        heading=heading(model),
        key=key["key"],
        swatches=swatches,
        left=(width - spread) / 2,
        top=top + 2 * LINE,
        width=width + 2 * MARGIN,
        height=top + 2 * LINE + bottom + 2 * MARGIN,
        WIDTH=WIDTH,
        LINE=LINE,
        MARGIN=MARGIN,
    )


def _place(root: Box, columns: "counter[int]") -> float:
    """Give each leaf a column, and centre each parent over its children. Returns the height.

    Unlike the page, a picture has no edges to keep within, so subtrees need not interlock.
    """
    levels, bottom = [[root]], 0.0
    while level := levels[-1]:
        top = bottom + (44 + LINE * max(len(box.edge) for box in level) if bottom else 0)
        for box in level:
            box.y = top
        bottom = top + max(box.height for box in level)
        levels.append([child for box in level for child in box.children])
    waiting = [root]
    while waiting:
        box = waiting.pop()
        waiting += reversed(box.children)
        if not box.children:
            box.x = next(columns) * (WIDTH + GAP) + WIDTH / 2
    for box in (box for level in reversed(levels) for box in level if box.children):
        box.x = (box.children[0].x + box.children[-1].x) / 2
    return bottom


def _flow(entries: list[dict[str, str]], width: int) -> tuple[list[dict[str, Any]], int]:
    """The legend's entries set in rows, and the baseline of the last row."""
    placed, x, y = [], 0, 3 * LINE + 4
    for entry in entries:
        name = "".join(wrapped(entry["name"], 60, most=1))
        length = 30 + round(7.5 * letter_widths(name))
        if x and x + length > width:
            x, y = 0, y + LINE + 2
        placed.append({"colour": entry["colour"], "name": name, "x": x, "y": y})
        x += length
    return placed, y
