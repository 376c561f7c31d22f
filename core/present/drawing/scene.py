"""The part of a tree that is sent to the browser, with its legend.

However large the tree, the browser gets its largest nodes, the paths to those in focus, and what
lies just below those that the user opened. It asks for more when it needs them.
"""

import heapq
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Literal, NamedTuple

import numpy as np

from ...tree.split import Path
from ...tree.tree import Tree
from ...types import Ints
from ...wording import listing
from ..node_summary import exposure_in_words
from ..style import class_colour
from .cards import Card, Cards, card_id, path_of
from .distribution import Distribution
from .scale import Figure, Tint

Shows = Literal["rate", "counts", "impurity", "test"]

BRANCHES_AT_A_TIME = 20
BRANCHES_AHEAD = 6
_FIELDS = [field.name for field in fields(Card)]


class FigureSet(NamedTuple):
    """One choice of what nodes show."""

    name: str
    lines: dict[str, str]
    """The figures on a card, each with the words that follow it."""
    columns: dict[str, str]
    """The figures in a row, each with its heading."""


def views(cards: Cards) -> dict[Shows, FigureSet]:
    """What this tree's nodes can show."""
    scale, objective = cards.scale, cards.model.objective
    if scale.has_centre:
        title, line = objective.measure.capitalize(), {"lead": scale.name}
    else:
        title, line = scale.name.capitalize(), {"lead": ""}
    heading = scale.words.class_name() if scale.has_centre and scale.is_share else scale.name
    column, counts = {"lead": heading}, {"counts": ""}
    totals = {name: name for name in objective.node_summary(cards.model.tree, 0).totals}
    share = {"share": f"of {cards.model.words.weight_name}"}
    each = {name: one.target.name for name, one in cards.scales.items()}
    sizes = {"rows": cards.model.words.unit}
    if cards.model.tree.row_weight is not None:
        sizes["share"] = f"share of {cards.model.words.weight_name}"
    arms = totals if objective.is_causal else {}
    rate = FigureSet(title, line | arms | share, column | arms | sizes)
    offered: dict[Shows, FigureSet] = {
        "rate": FigureSet("All targets", each | share, each | {"share": "share"}) if each else rate,
        "counts": FigureSet(
            "Counts", line | counts | totals, column | {"counts": cards.model.words.unit} | totals
        ),
    }
    if cards.impurities:
        impurity = {"impurity": cards.impurity_name}
        offered["impurity"] = FigureSet(
            "Impurity", impurity | counts, impurity | {"rows": cards.model.words.unit}
        )
    if cards.test is not None:
        both = {"lead": "training", "test": "test"}
        rows = both | {"test_rows": "test rows"}
        offered["test"] = FigureSet("Training and test", both | {"test_size": ""}, rows)
    return offered


def scene(
    cards: Cards,
    *,
    height: int | None = None,
    shows: Shows = "rate",
    selected: Path | None = None,
    lit: int | None = None,
    opened: Mapping[str, int] | None = None,
    sought: str | None = None,
    distributions: Mapping[Path, Distribution | None] | None = None,
    most: int = 64,
    branches: int = BRANCHES_AT_A_TIME,
) -> dict[str, Any]:
    """What `TreeView.show` takes.

    The view aims at a `height`, or fills the window. `opened` gives the number of branches
    wanted, by card id, and `sought` is a column whose splits are to be listed.
    """
    tree, schema = cards.model.tree, cards.model.schema
    chosen = None if selected is None else _find(cards, selected)
    splits = np.flatnonzero(cards.is_kept & ~cards.is_leaf)
    asked_about = [schema.names[at] for at in np.unique(tree.splits.column[splits])]
    found = _largest_asking(cards, splits, sought)
    # The matches beside the selected one are sent too, so that a step to either shows at once.
    at = found.index(chosen) if chosen in found else 0
    ends = [node for node in (chosen, lit, *found[max(0, at - 1) : at + 2]) if node is not None]
    focus = [step for node in ends for step in tree.lineage(node)]
    shown = largest_splits(cards, most, branches)
    asked = {_find(cards, path_of(name)): number for name, number in (opened or {}).items()}
    for node, number in (dict.fromkeys(focus, 0) | asked).items():
        shown[node] = max(number, branches)
        # One level more than is open, so that the next click needs no round trip.
        for child in tree.children(node)[:BRANCHES_AT_A_TIME]:
            shown.setdefault(child, BRANCHES_AHEAD)
    return {
        # Two trees with the same subject are the same tree to the view, which then holds still.
        "subject": f"{schema.target.name} {schema.target.classes} {tree.rows[0]}",
        "cards": [
            {name: value for name in _FIELDS if _is_set(name, value := getattr(card, name))}
            for card in cards_of(cards, shown, frozenset(focus))
        ],
        "views": {key: view._asdict() for key, view in views(cards).items()},
        "shows": shows,
        # A leaf that predicts a number has said it already.
        "predicts": cards.model.objective.predicts_classes,
        "columns": [[name, cards.short_names[name]] for name in asked_about],
        "sought": sought,
        "found": [card_id(tree.path(node)) for node in found],
        "distributions": {
            card_id(path): one._asdict() for path, one in (distributions or {}).items() if one
        },
        "measure": cards.scale.name,
        "selected": None if chosen is None else card_id(tree.path(chosen)),
        "lit": None if lit is None else card_id(tree.path(lit)),
        "height": height,
        **legend(cards),
    }


def whole_scene(cards: Cards, most: int | None = None, **choices: Any) -> dict[str, Any]:
    """Every node, or about `most` of the largest, for where there is no server to ask."""
    most = most or len(cards.model.tree)
    return scene(cards, most=most, branches=most, **choices)


def height_for(tree: Tree) -> int:
    """A height that suits a tree in a document, where there is no window to fill."""
    return int(np.clip(max(220 + 125 * tree.depth.max(), 120 + 28 * tree.n_leaves), 220, 680))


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
        if card.kind == "split":
            listed += [
                (child, cards.card(child, f"{card.id}.{branch}"))
                for branch, child in enumerate(cards.model.tree.children(node))
                if branch < shown.get(node, 0) or child in kept
            ]
    cards.add_charts(dict(listed))
    return [card for _, card in listed]


def legend(cards: Cards) -> dict[str, Any]:
    """The title, the colours and the key that go beneath a drawing."""
    target, scale = cards.model.schema.target, cards.scale
    classes = [] if scale.has_centre else list(enumerate(target.classes))
    classes += enumerate(target.scale_labels)
    return {
        "legend": scale.name
        if f" with {target.name} " in scale.name
        else f"{target.name}: {scale.name}",
        "scale": scale.marks(),
        "classes": [Figure(name, Tint(class_colour(target, k), 1.0)) for k, name in classes],
        "key": _key(cards),
    }


def _key(cards: Cards) -> str:
    """What a reader must know to read the figures rightly."""
    tree, objective = cards.model.tree, cards.model.objective
    sentences, weighted = [], []
    if objective.has_exposure:
        sentences.append(f"{exposure_in_words(objective)} Shares are of the exposure.")
    if tree.is_row_weighted:
        weighted += [f"{objective.measure}s", "shares", *objective.node_summary(tree, 0).totals]
    if tree.is_weighted and objective.predicts_classes:
        weighted.append("predictions")
    if tree.is_weighted and cards.impurities:
        weighted.append(cards.impurity_name)
    if weighted:
        sentences.append(f"Counts are real rows; {listing(weighted)} are weighted.")
    if tree.smoothed:
        sentences.append("Few rows can mislead, so a boosted model steadies each prediction.")
    if cards.scales:
        sentences.append("Each target has a colour scale of its own.")
    return " ".join(sentences)


def heading(cards: Cards) -> str:
    """A title for a picture."""
    rows = cards.model.words.rows(cards.model.tree.rows[0])
    return f"A decision tree for {cards.model.schema.target.name}, from {rows}"


def _is_set(name: str, value: object) -> bool:
    return value is not None if name == "rate" else bool(value)


def _largest_asking(cards: Cards, splits: Ints, name: str | None) -> list[int]:
    tree, names = cards.model.tree, cards.model.schema.names
    if name is None or name not in names:
        return []
    asking = splits[tree.splits.column[splits] == names.index(name)]
    return asking[np.argsort(-tree.rows[asking], kind="stable")].tolist()


def _find(cards: Cards, path: Path) -> int:
    """The node at a path or, where the tree is cut sooner, the leaf on the way."""
    steps = cards.model.tree.lineage(cards.model.tree.find(path))
    return next((step for step in steps if cards.is_leaf[step]), steps[-1])
