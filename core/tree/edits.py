"""Changes made to a tree by hand, kept in the table's own words so that they outlive a refit."""

from collections.abc import Callable, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..data.dataset import Dataset
from ..data.schema import Kind, Schema
from ..errors import UserError
from ..types import Frozen
from .grower import Pin
from .kernels.routing import branches_taken
from .split import ABSENT, Path, Split
from .tree import Tree


class NamedSplit(Frozen):
    """A `Split` with names in place of positions."""

    column: str
    kind: Kind
    threshold: float | None = None
    branches: dict[str, int] = {}
    missing: int = Field(0, ge=0)
    unseen: int = Field(0, ge=0)

    @staticmethod
    def of(split: Split, schema: Schema) -> "NamedSplit":
        column = schema.columns[split.column]
        pairs = zip(column.levels, split.branches, strict=False)
        return NamedSplit(
            column=column.name,
            kind=column.kind,
            threshold=None if split.branches else split.threshold,
            branches={level: branch for level, branch in pairs if branch != ABSENT},
            missing=split.missing,
            unseen=split.unseen,
        )

    def resolve(self, schema: Schema) -> Split:
        if self.column not in schema.names:
            raise UserError(f"the column {self.column} is no longer used")
        position = schema.names.index(self.column)
        column = schema.columns[position]
        if column.kind != self.kind:
            raise UserError(f"the column {self.column} is now a {column.kind}")
        if (self.threshold is None) != (column.kind == "category"):
            raise UserError(f"its split does not suit the column {self.column}")
        if self.threshold is not None:
            split = Split(position, self.threshold, missing=self.missing)
        else:
            branches = tuple(self.branches.get(level, ABSENT) for level in column.levels)
            split = Split(position, branches=branches, missing=self.missing, unseen=self.unseen)
        needed = max(2, len(split.branches) + 1)
        if split.n_branches > needed or min(split.branches, default=0) < ABSENT:
            raise UserError(f"the column {self.column} no longer has those categories")
        return split


class Edit(Frozen):
    action: Literal["split", "leaf", "grow"]
    """The user's own split, a leaf, or the engine's best split kept against pruning."""
    path: Path
    route: tuple[NamedSplit, ...]
    """The splits from the root to the node. They are pinned too, so the node stays the same."""
    split: NamedSplit | None = None
    target: str
    summary: str
    """The edit in words, as it was when it was made."""
    reason: str = ""

    @property
    def columns(self) -> set[str]:
        return {split.column for split in (*self.route, self.split) if split}

    def renamed(self, new: Callable[[str], str]) -> Self:
        """With each column under the name that `new` gives it."""

        def moved(split: NamedSplit) -> NamedSplit:
            return split.replace(column=new(split.column))

        route, split = tuple(map(moved, self.route)), self.split and moved(self.split)
        return self.replace(target=new(self.target), route=route, split=split)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.path) != len(self.route) or (self.split is None) != (self.action == "leaf"):
            raise ValueError("an edit needs a split for each step of its path, and one of its own")
        return self


def route_to(tree: Tree, node: int, schema: Schema) -> tuple[NamedSplit, ...]:
    return tuple(NamedSplit.of(tree.splits.at(step), schema) for step in tree.lineage(node)[:-1])


def pins_for(train: Dataset, edits: Sequence[Edit]) -> tuple[dict[Path, Pin], dict[int, str]]:
    """The pins of the edits that apply to these rows, and why each of the others does not."""
    pins: dict[Path, Pin] = {}
    voided = {}
    for position, edit in enumerate(edits):
        try:
            needed = _pins_of(edit, train)
            if any(pins[path].split != pin.split for path, pin in needed.items() if path in pins):
                raise UserError("another edit has changed the way to its node")
        except UserError as reason:
            voided[position] = str(reason)
            continue
        pins |= {path: pin for path, pin in needed.items() if pin.by_hand or path not in pins}
    return pins, voided


def _pins_of(edit: Edit, train: Dataset) -> dict[Path, Pin]:
    """The pins that an edit needs, or a UserError that says why it cannot have them."""
    if edit.target != train.schema.target.name:
        raise UserError(f"it was made to predict {edit.target}")
    pins: dict[Path, Pin] = {}
    rows = np.arange(len(train))
    for depth, named in enumerate((*edit.route, edit.split)):
        is_last = depth == len(edit.route)
        split = named.resolve(train.schema) if named else None
        pins[edit.path[:depth]] = Pin(split, by_hand=is_last and edit.action == "split")
        if named and split:
            taken = branches_taken(split, train.X[rows, split.column])
            if not np.bincount(taken, minlength=split.n_branches).all():
                raise UserError(f"a branch of the split on {named.column} now has no rows")
            rows = rows if is_last else rows[taken == edit.path[depth]]
    return pins
