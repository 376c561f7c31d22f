"""Placing edits on some rows: the nodes that they fix for the grower, or why they cannot."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..errors import UserError
from ..types import Ints
from .edits import Edit, NamedSplit, Subtree, is_frozen, is_within
from .grower import FixedNode
from .kernels.routing import branches_taken
from .split import ABSENT, Path, Split

FixedNodes = dict[Path, FixedNode]


class PlacedEdit(NamedTuple):
    """One edit on some rows."""

    fixed: FixedNodes
    left_out: list[NamedSplit]
    """The splits of its subtree that have lost a branch's rows, or their column."""


def fixed_nodes_for(train: Dataset, edits: Sequence[Edit]) -> tuple[FixedNodes, dict[int, str]]:
    """The fixed nodes of the edits that apply to these rows, and why each other does not."""
    fixed: FixedNodes = {}
    inapplicable = {}
    for position, edit in enumerate(edits):
        try:
            fixed = _with_edit(fixed, edit, train)
        except UserError as reason:
            inapplicable[position] = str(reason)
    if is_frozen(edits, train):
        for path, (split, *_) in list(fixed.items()):
            for branch in range(split.n_branches if split else 0):
                fixed.setdefault((*path, branch), FixedNode(None))
    return fixed, inapplicable


def place(edit: Edit, train: Dataset, by_hand: Collection[Path] = ()) -> PlacedEdit:
    """The fixed nodes that an edit needs, or a UserError that says why it cannot have them.

    `by_hand` has the nodes that earlier edits made. Those that it keeps stay so, wherever they go.
    """
    if not edit.is_for(train.schema):
        raise UserError(f"it was made to predict {edit.target}")
    fixed: FixedNodes = {}
    rows = np.arange(len(train))
    for depth, named in enumerate(filter(None, (*edit.route, edit.split))):
        split, is_own = named.resolve(train.schema), depth == len(edit.path)
        fixed[edit.path[:depth]] = FixedNode(split, by_hand=is_own and edit.action == "split")
        taken = branches_taken(split, train.X[rows, split.column])
        rows = rows if is_own else rows[taken == edit.path[depth]]
        if not len(rows) or not np.bincount(taken, minlength=split.n_branches).all():
            raise UserError(f"a branch of the split on {named.column} now has no rows")
    if edit.subtree is None:
        return PlacedEdit({edit.path: FixedNode(None, by_hand=True)} | fixed, [])
    if edit.action != "freeze":  # Were a frozen tree void for one column, all of it would regrow.
        for question in edit.subtree.questions:
            question.resolve(train.schema)
    is_bands = edit.action == "bands"
    own = {
        at
        for at, path in enumerate(edit.subtree.paths())
        if is_bands or at in edit.was or edit.path + path in by_hand
    }
    below, left_out = _place_subtree(edit.subtree, train, rows, own)
    fixed |= {edit.path + path: node for path, node in below.items() if node.split or not is_bands}
    return PlacedEdit(fixed, left_out)


def _with_edit(earlier: FixedNodes, edit: Edit, train: Dataset) -> FixedNodes:
    fixed = {path: node for path, node in earlier.items() if not is_within(path, edit.path)}
    by_hand = {path for path, node in earlier.items() if node.by_hand}
    for path, node in place(edit, train, by_hand).fixed.items():
        if fixed.get(path, node).split != node.split:
            raise UserError("another edit has changed the way to its node")
        before = earlier.get(path, node)
        fixed[path] = before if before.by_hand and before.split == node.split else node
    if edit.rest:
        agreed: set[Path] = set()
        for path, node in _place_subtree(edit.rest, train, np.arange(len(train)), ()).fixed.items():
            is_reached = (not path or path[:-1] in agreed) and path != edit.path
            if is_reached and fixed.setdefault(path, node).split == node.split:
                agreed.add(path)
    return fixed


def _place_subtree(
    subtree: Subtree, train: Dataset, rows: Ints, by_hand: Collection[int]
) -> PlacedEdit:
    """A subtree's fixed nodes, parents first, less the branches that none of these rows takes.

    A split with one branch left gives way to what lies below it. One with no column is a leaf.
    """
    splits, children = subtree.splits(), subtree.children()
    fixed: FixedNodes = {}
    whole = set()
    waiting: list[tuple[int, Path, Ints]] = [(0, (), rows)]
    while waiting:
        at, path, rows = waiting.pop()
        try:
            split = (named := splits[at]) and named.resolve(train.schema)
        except UserError:
            split = None
        if not split:
            fixed[path] = FixedNode(None, by_hand=not named and at in by_hand)
            continue
        taken = branches_taken(split, train.X[rows, split.column])
        sizes = np.bincount(taken)
        filled = np.flatnonzero(sizes).tolist()
        if len(filled) == 1:
            waiting.append((children[at][filled[0]], path, rows))
            continue
        if len(filled) == len(children[at]):
            whole.add(at)
        else:
            split = _with_branches(split, filled, int(sizes.argmax()))
        fixed[path] = FixedNode(split, by_hand=at in by_hand)
        for new, old in enumerate(filled):
            waiting.append((children[at][old], (*path, new), rows[taken == old]))
    return PlacedEdit(
        fixed, [split for at, split in enumerate(splits) if split and at not in whole]
    )


def _with_branches(split: Split, kept: list[int], largest: int) -> Split:
    new = {old: branch for branch, old in enumerate(kept)}
    missing = new.get(split.missing, new[largest])
    if not split.branches:
        bands = [band for band in kept if band <= len(split.thresholds)]
        cuts = [split.thresholds[band] for band in bands[:-1]]
        return Split.into_bands(split.column, cuts, missing)
    return replace(
        split,
        branches=tuple(new.get(branch, ABSENT) for branch in split.branches),
        missing=missing,
        unseen=new.get(split.unseen, new[largest]),
    )
