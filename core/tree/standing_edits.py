"""What is left of each edit in a tree, once later edits have moved, lifted or cut its splits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .edits import Edit, NamedSplit, Subtree, route_to
from .model import TreeModel
from .split import Path
from .tree import Stop


class _Place(NamedTuple):
    """Where a node was when an edit was made."""

    path: Path
    columns: tuple[str, ...]
    """Of the splits on the way to it."""


def as_they_stand(edits: Sequence[Edit], model: TreeModel) -> list[Edit | None]:
    """Each edit with the place and the splits that it has in this tree, or None if it has none.

    The results are for describing and pricing, and keep their reasons.
    """
    return [_standing(edit, edits[at + 1 :], model) for at, edit in enumerate(edits)]


def is_as_made(edit: Edit, standing: Edit) -> bool:
    """Whether an edit still has the rows and all the splits of its own that it was made with."""

    def own(one: Edit) -> tuple[object, ...]:
        bands = one.subtree.thresholds if one.subtree and one.action == "bands" else ()
        return one.path, one.route, one.top, len(one.was), bands

    return own(edit) == own(standing)


def _standing(edit: Edit, later: Sequence[Edit], model: TreeModel) -> Edit | None:
    tree, schema = model.tree, model.schema
    if not edit.is_for(schema):
        return None
    if edit.action == "freeze":
        return edit.replace(subtree=Subtree.of(tree, schema))
    place = _Place(edit.path, tuple(split.column for split in edit.route))
    if edit.action == "leaf":
        top = next((n for n in _nodes_at(place, model) if tree.stop[n] == Stop.BY_HAND), None)
        return None if top is None else _at(top, edit, model)

    found: dict[int, int] = {}  # Each node of the tree, and its position in the edit's subtree.
    for position, own_place, split in _own_splits(edit, place):
        # A rounded threshold that has since been moved is no longer the rounding's.
        forms = [split] if edit.action == "round" else _later_forms(split, later)
        if (node := _find(own_place, forms, model, edit.action != "grow")) is not None:
            found[node] = position
    if not found:
        return None
    top = min(found)
    if edit.split:
        return _at(top, edit, model, split=_named(top, model))
    if edit.action == "bands":
        bands = Subtree.walking(
            top, lambda n: (_named(n, model) if n in found else None, tree.children(n))
        )
        return _at(top, edit, model, subtree=bands)
    if edit.action == "round":
        above = [tree.lineage(node) for node in found]
        shared = (n for n in _nodes_at(place, model) if all(n in line for line in above))
        top = next(shared, 0)
    position_of = np.cumsum(tree.below(top))
    was = {
        int(position_of[node]): edit.was[position]
        for node, position in found.items()
        if edit.was[position].n_branches == tree.splits.n_children[node]
    }
    return _at(top, edit, model, subtree=Subtree.of(tree, schema, top), was=was) if was else None


def _own_splits(edit: Edit, place: _Place) -> Iterator[tuple[int, _Place, NamedSplit]]:
    """The splits that an edit made or changed, each with its position in the edit's subtree."""
    if edit.split:
        yield 0, place, edit.split
    if not edit.subtree:
        return
    places = {0: place}
    nodes = zip(edit.subtree.splits(), edit.subtree.children(), strict=True)
    for position, (split, children) in enumerate(nodes):
        path, columns = here = places.pop(position)
        if split:
            for branch, child in enumerate(children):
                places[child] = _Place((*path, branch), (*columns, split.column))
            if edit.action == "bands" or position in edit.was:
                yield position, here, split


def _later_forms(split: NamedSplit, later: Sequence[Edit]) -> list[NamedSplit]:
    """A split, and all that later edits have moved it to."""
    forms = [split]
    for edit in later:
        moved = [at for at, old in edit.was.items() if any(_is_same(old, form) for form in forms)]
        now = edit.subtree.splits() if edit.subtree and moved else []
        forms += filter(None, (now[at] for at in moved))
    return forms


def _find(place: _Place, forms: list[NamedSplit], model: TreeModel, by_hand: bool) -> int | None:
    """The node from a place that holds a split in one of its forms."""
    is_held = model.tree.by_hand if by_hand else model.tree.pinned
    for node in _nodes_at(place, model):
        if is_held[node] and not model.tree.is_leaf[node]:
            split = _named(node, model)
            if any(_is_same(split, form) for form in forms):
                return node
    return None


def _nodes_at(place: _Place, model: TreeModel) -> Iterator[int]:
    """The nodes that may be the one from a place, the likeliest first.

    A split on the way that has lost a branch's rows is gone, or has renumbered its branches.
    """
    tree, names = model.tree, model.schema.names
    waiting, seen = [(0, 0)], set()
    while waiting:
        node, step = state = waiting.pop()
        if state in seen:
            continue
        seen.add(state)
        if step == len(place.path):
            yield node
            continue
        waiting.append((node, step + 1))
        if not tree.is_leaf[node] and names[tree.splits.column[node]] == place.columns[step]:
            children, branch = tree.children(node), place.path[step]
            reached = children[: branch + 1] if branch > 1 else children[branch : branch + 1]
            waiting += [(child, step + 1) for child in reached]


def _is_same(split: NamedSplit, made: NamedSplit) -> bool:
    """Whether a split is the one that was made, perhaps without branches that have no rows."""
    cuts, made_cuts = ({one.threshold, *one.higher_thresholds} for one in (split, made))
    has_lost_bands = split.n_branches < made.n_branches and cuts <= {*made_cuts, np.inf}
    if split.column != made.column or not (cuts == made_cuts or has_lost_bands):
        return False
    return split.n_branches < made.n_branches or all(
        made.branches.get(level, branch) == branch for level, branch in split.branches.items()
    )


def _named(node: int, model: TreeModel) -> NamedSplit:
    return NamedSplit.of(model.tree.splits.at(node), model.schema)


def _at(node: int, edit: Edit, model: TreeModel, **content: object) -> Edit:
    route = route_to(model.tree, node, model.schema)
    return edit.replace(path=model.tree.path(node), route=route, **content)
