"""The part of a tree that is sent to the browser, with its legend.

However large the tree, the browser gets its largest nodes, the paths to those in focus, and what
lies just below those that the user opened. It asks for more when it needs them.
"""

import heapq
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ...tree.split import Path
from ...tree.tree import Tree
from .cards import IMPURITIES, RAMP, Card, Cards, card_id, path_of

BRANCHES_AT_A_TIME = 8
CUT_BRANCHES = 3
_FIELDS = [field.name for field in fields(Card)]


def scene(
    cards: Cards,
    *,
    height: int,
    selected: Path | None = None,
    lit: int | None = None,
    opened: Mapping[str, int] | None = None,
    most: int = 64,
    branches: int = BRANCHES_AT_A_TIME,
) -> dict[str, Any]:
    """What `TreeView.show` takes. `opened` gives the number of branches wanted, by card id."""
    tree, target = cards.model.tree, cards.model.schema.target
    chosen = None if selected is None else _find(cards, selected)
    shown = largest_splits(cards, most, branches)
    focus = [step for node in (chosen, lit) if node is not None for step in tree.lineage(node)]
    asked = {_find(cards, path_of(name)): number for name, number in (opened or {}).items()}
    for node, number in (dict.fromkeys(focus, 0) | asked).items():
        shown[node] = max(number, branches)
        # One level more than is open, so that the next click needs no round trip.
        for child in tree.children(node)[:BRANCHES_AT_A_TIME]:
            shown.setdefault(child, BRANCHES_AT_A_TIME)
    return {
        # Two trees with the same subject are the same tree to the view, which then holds still.
        "subject": f"{target.name} {target.classes} {tree.rows[0]}",
        "cards": [
            {name: getattr(card, name) for name in _FIELDS}
            for card in cards_of(cards, shown, frozenset(focus))
        ],
        "selected": None if chosen is None else card_id(tree.path(chosen)),
        "lit": None if lit is None else card_id(tree.path(lit)),
        "height": height,
        **legend(cards),
    }


def height_for(tree: Tree) -> int:
    """The height, within reason, at which every level of a tree is readable."""
    return min(760, 140 * (int(tree.depth.max()) + 1) + 10)


def largest_splits(cards: Cards, most: int, branches: int) -> dict[int, int]:
    """The splits to open, each with its number of branches, to show about `most` nodes."""
    tree = cards.model.tree
    shown: dict[int, int] = {}
    waiting = [(0, 0)]
    while waiting and most > 0:
        _, node = heapq.heappop(waiting)
        if not cards.is_leaf[node]:
            children = tree.children(node)[:branches]
            shown[node] = len(children)
            most -= len(children)
            for child in children:
                heapq.heappush(waiting, (-int(tree.rows[child]), child))
    return shown


def cards_of(
    cards: Cards, shown: Mapping[int, int], kept: frozenset[int] = frozenset()
) -> list[Card]:
    """The root, so many branches of each shown split, and any kept nodes; level by level."""
    listed = [(0, cards.card(0, card_id(())))]
    for node, card in listed:
        if card.kind == "cut":
            continue
        limit = CUT_BRANCHES if card.kind == "leaf" else shown.get(node, 0)
        listed += [
            (child, cards.card(child, f"{card.id}.{branch}"))
            for branch, child in enumerate(cards.model.tree.children(node))
            if branch < limit or child in kept
        ]
    return [card for _, card in listed]


def legend(cards: Cards) -> dict[str, Any]:
    tree, target = cards.model.tree, cards.model.schema.target
    if target.classes:
        entries = list(zip(cards.colours, target.classes, strict=True))
    else:
        entries = [(RAMP[0], "low"), (RAMP[-1], "high")]
    key = "Wider lines carry more rows."
    if tree.is_weighted:
        weighted = "shares" if target.classes else "means"
        impurity = f" and {IMPURITIES[tree.criterion]}" * cards.impurities
        key = f"Counts are real rows; {weighted}{impurity} are weighted."
    return {
        "legend": target.name if target.classes else f"Mean {target.name}",
        "classes": [{"colour": colour, "name": name} for colour, name in entries],
        "key": key,
    }


def _find(cards: Cards, path: Path) -> int:
    """The node at a path or, where the tree is cut sooner, the leaf on the way."""
    steps = cards.model.tree.lineage(cards.model.tree.find(path))
    return next((step for step in steps if cards.is_leaf[step]), steps[-1])
