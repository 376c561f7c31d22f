"""Placing edits on some rows: the pins that make the grower follow them, or why it cannot."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..errors import UserError
from ..types import Ints
from .edits import Edit, NamedSplit, Subtree, is_frozen, is_within
from .grower import Pin
from .kernels.routing import branches_taken
from .split import ABSENT, Path, Split

Pins = dict[Path, Pin]


class Placed(NamedTuple):
    """One edit on some rows."""

    pins: Pins
    left_out: list[NamedSplit]
    """The splits of its subtree that have lost a branch's rows, or their column."""


def pins_for(train: Dataset, edits: Sequence[Edit]) -> tuple[Pins, dict[int, str]]:
    """The pins of the edits that apply to these rows, and why each of the others does not."""
    pins: Pins = {}
    voided = {}
    for position, edit in enumerate(edits):
        try:
            pins = _overlaid(pins, edit, train)
        except UserError as reason:
            voided[position] = str(reason)
    if is_frozen(edits, train):
        for path, (split, *_) in list(pins.items()):
            for branch in range(split.n_branches if split else 0):
                pins.setdefault((*path, branch), Pin(None))
    return pins, voided


def place(edit: Edit, train: Dataset) -> Placed:
    """The pins that an edit needs, or a UserError that says why it cannot have them."""
    if not edit.is_for(train.schema):
        raise UserError(f"it was made to predict {edit.target}")
    pins: Pins = {}
    rows = np.arange(len(train))
    for depth, named in enumerate(filter(None, (*edit.route, edit.split))):
        split, is_own = named.resolve(train.schema), depth == len(edit.path)
        pins[edit.path[:depth]] = Pin(split, by_hand=is_own and edit.action == "split")
        taken = branches_taken(split, train.X[rows, split.column])
        rows = rows if is_own else rows[taken == edit.path[depth]]
        if not len(rows) or not np.bincount(taken, minlength=split.n_branches).all():
            raise UserError(f"a branch of the split on {named.column} now has no rows")
    if edit.subtree is None:
        return Placed({edit.path: Pin(None, by_hand=True)} | pins, [])
    if edit.action != "freeze":  # Were a frozen tree void for one column, all of it would regrow.
        for question in edit.subtree.questions:
            question.resolve(train.schema)
    is_bands = edit.action == "bands"
    own = range(len(edit.subtree.nodes)) if is_bands else edit.was
    below, left_out = _fitted(edit.subtree, train, rows, own)
    pins |= {edit.path + path: pin for path, pin in below.items() if pin.split or not is_bands}
    return Placed(pins, left_out)


def _overlaid(earlier: Pins, edit: Edit, train: Dataset) -> Pins:
    pins = {path: pin for path, pin in earlier.items() if not is_within(path, edit.path)}
    for path, pin in place(edit, train).pins.items():
        if pins.get(path, pin).split != pin.split:
            raise UserError("another edit has changed the way to its node")
        before = earlier.get(path, pin)
        pins[path] = before if before.by_hand and before.split == pin.split else pin
    if edit.rest:
        agreed: set[Path] = set()
        for path, pin in _fitted(edit.rest, train, np.arange(len(train)), ()).pins.items():
            is_reached = (not path or path[:-1] in agreed) and path != edit.path
            if is_reached and pins.setdefault(path, pin).split == pin.split:
                agreed.add(path)
    return pins


def _fitted(subtree: Subtree, train: Dataset, rows: Ints, by_hand: Collection[int]) -> Placed:
    """A subtree's pins, parents first, less the branches that none of these rows takes.

    A split with one branch left gives way to what lies below it. One with no column is a leaf.
    """
    splits, children = subtree.splits(), subtree.children()
    pins: Pins = {}
    whole = set()
    waiting: list[tuple[int, Path, Ints]] = [(0, (), rows)]
    while waiting:
        at, path, rows = waiting.pop()
        try:
            split = (named := splits[at]) and named.resolve(train.schema)
        except UserError:
            split = None
        if not split:
            pins[path] = Pin(None)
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
        pins[path] = Pin(split, by_hand=at in by_hand)
        for new, old in enumerate(filled):
            waiting.append((children[at][old], (*path, new), rows[taken == old]))
    return Placed(pins, [split for at, split in enumerate(splits) if split and at not in whole])


def _with_branches(split: Split, kept: list[int], largest: int) -> Split:
    new = {old: branch for branch, old in enumerate(kept)}
    return replace(
        split,
        branches=tuple(new.get(branch, ABSENT) for branch in split.branches),
        missing=new.get(split.missing, new[largest]),
        unseen=new.get(split.unseen, new[largest]),
    )
