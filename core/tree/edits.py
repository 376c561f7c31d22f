"""Changes made to a tree by hand, kept in the table's own words so that they outlive a refit.

An edit names a node by the splits that lead to it, and says what stands there: a leaf, one split,
or a whole `Subtree`. Edits apply in order, each in place of whatever earlier ones put at and below
its node. Freezing is the edit that puts a whole tree at the root.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate
from typing import Any, Literal, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from ..data.dataset import Dataset
from ..data.schema import Kind, Schema
from ..errors import UserError
from ..types import Frozen
from .model import TreeModel
from .split import ABSENT, Path, Split
from .tree import Tree

Node = TypeVar("Node")
Action = Literal["split", "leaf", "grow", "move", "round", "bands", "freeze"]

LEAF = -1


class NamedSplit(Frozen):
    """A `Split` with names in place of positions."""

    column: str
    kind: Kind
    threshold: float | None = None
    branches: dict[str, int] = {}
    missing: int = Field(0, ge=0)
    unseen: int = Field(0, ge=0)
    higher_thresholds: tuple[float, ...] = ()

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
            higher_thresholds=split.higher_thresholds,
        )

    @property
    def n_branches(self) -> int:
        last_band = len(self.higher_thresholds) + 1
        return max(last_band, self.missing, self.unseen, *self.branches.values()) + 1

    def resolve(self, schema: Schema) -> Split:
        if self.column not in schema.names:
            raise UserError(f"the column {self.column} is no longer used")
        position = schema.names.index(self.column)
        column = schema.columns[position]
        if column.kind != self.kind:
            raise UserError(f"the column {self.column} is now a {column.kind}")
        if (self.threshold is not None) != column.continuous:
            raise UserError(f"its split does not suit the column {self.column}")
        if self.threshold is not None:
            cuts = (self.threshold, *self.higher_thresholds)
            split = Split.into_bands(position, cuts, self.missing)
            if not split.has_valid_bands or split.n_branches != self.n_branches:
                raise UserError(f"its split does not suit the column {self.column}")
            return split
        branches = tuple(self.branches.get(level, ABSENT) for level in column.levels)
        split = Split(position, branches=branches, missing=self.missing, unseen=self.unseen)
        needed = max(2, len(split.branches) + 1, len(self.branches) + 1)
        if split.n_branches > needed or min(split.branches, default=0) < ABSENT:
            raise UserError(f"the column {self.column} no longer has those categories")
        return split


class Subtree(Frozen):
    """The splits at and below a node, level by level, in about ten bytes of JSON a node."""

    questions: tuple[NamedSplit, ...]
    """The distinct splits, with 0 in place of each one's first threshold."""
    nodes: tuple[int, ...]
    """Each node's place among the questions, or -1 for a leaf."""
    thresholds: tuple[float, ...]
    """One for each node whose question has one."""

    @staticmethod
    def of(tree: Tree, schema: Schema, node: int = 0) -> "Subtree":
        def expand(at: int) -> tuple[NamedSplit | None, range]:
            split = tree.split(at)
            return NamedSplit.of(split, schema) if split else None, tree.children(at)

        return Subtree.walking(node, expand)

    @staticmethod
    def walking(
        root: Node, expand: Callable[[Node], tuple[NamedSplit | None, Iterable[Node]]]
    ) -> "Subtree":
        """From any tree. `expand` gives a node's split and its children."""
        places: dict[str, int] = {}
        questions: list[NamedSplit] = []
        nodes, thresholds, waiting = [], [], [root]
        for node in waiting:
            split, children = expand(node)
            if split is None:
                nodes.append(LEAF)
                continue
            if split.threshold is not None:
                thresholds.append(split.threshold)
                split = split.model_copy(update={"threshold": 0.0})
            if split.key not in places:
                places[split.key] = len(questions)
                questions.append(split)
            nodes.append(places[split.key])
            waiting.extend(children)
        return Subtree(questions=tuple(questions), nodes=tuple(nodes), thresholds=tuple(thresholds))

    @property
    def n_leaves(self) -> int:
        return self.nodes.count(LEAF)

    def splits(self) -> list[NamedSplit | None]:
        cuts = iter(self.thresholds)
        asked = (None if place == LEAF else self.questions[place] for place in self.nodes)
        return [
            split
            if split is None or split.threshold is None
            else split.model_copy(update={"threshold": next(cuts)})
            for split in asked
        ]

    def children(self) -> list[range]:
        widths = [*(question.n_branches for question in self.questions), 0]
        ends = list(accumulate((widths[place] for place in self.nodes), initial=1))
        return list(map(range, ends, ends[1:]))

    def paths(self) -> list[Path]:
        """Each node's path from the subtree's top."""
        paths: list[Path] = [()]
        for at, children in enumerate(self.children()):
            paths += [(*paths[at], branch) for branch in range(len(children))]
        return paths

    def edited(self, change: Callable[[int, NamedSplit], NamedSplit | None]) -> "Subtree":
        """With what a function makes of each split and its position. None makes it a leaf."""
        splits, children = self.splits(), self.children()

        def expand(at: int) -> tuple[NamedSplit | None, range]:
            split = splits[at]
            return change(at, split) if split else None, children[at]

        return Subtree.walking(0, expand)

    def with_splits(self, splits: dict[int, NamedSplit]) -> "Subtree":
        """With others, of as many branches, at some positions."""
        return self.edited(splits.get)

    @model_validator(mode="after")
    def _is_one_tree(self) -> Self:
        if not self.nodes or not LEAF <= min(self.nodes) <= max(self.nodes) < len(self.questions):
            raise ValueError("a subtree's nodes must be leaves or its own questions")
        nodes = np.array(self.nodes)
        widths = np.array([*(min(q.n_branches, len(nodes)) for q in self.questions), 0])
        has_cut = np.array([*(q.threshold is not None for q in self.questions), False])
        to_come = 1 + np.cumsum(widths[nodes] - 1)
        if to_come[-1] or not to_come[:-1].all() or has_cut[nodes].sum() != len(self.thresholds):
            raise ValueError("a subtree needs a node for each branch, and a threshold for each cut")
        return self


class Edit(Frozen):
    action: Action
    """`split` is the user's own and `grow` the search's best, each with automatic growth below it.
    `bands`, in older projects, is a subtree of cuts with growth below it too.
    `move`, `round` and `freeze` end where theirs does."""
    path: Path
    route: tuple[NamedSplit, ...]
    """The splits from the root to the node. They are pinned too, so the node stays the same."""
    split: NamedSplit | None = None
    subtree: Subtree | None = None
    was: dict[int, NamedSplit] = {}
    """The splits that were moved, as they were before, by their node's place in the subtree."""
    left_out: int = Field(0, ge=0)
    """How many splits of the subtree the user knows to have lost their rows."""
    rest: Subtree | None = None
    """The whole tree as it stood, where its other branches would otherwise have changed."""
    target: str
    reason: str = ""

    @property
    def top(self) -> NamedSplit | None:
        """The split that it puts at its own node."""
        if not self.subtree or self.subtree.nodes[0] == LEAF:
            return self.split
        question = self.subtree.questions[self.subtree.nodes[0]]
        is_cut = question.threshold is not None
        return question.replace(threshold=self.subtree.thresholds[0]) if is_cut else question

    def is_for(self, schema: Schema) -> bool:
        """Whether it was made to predict one of these targets."""
        return any(self.target == target.name for target in schema.each_target)

    def renamed(self, new: Callable[[str], str]) -> Self:
        """With each column under the name that `new` gives it."""

        def moved(split: NamedSplit) -> NamedSplit:
            return split.replace(column=new(split.column))

        route, split = tuple(map(moved, self.route)), self.split and moved(self.split)
        subtrees = {
            name: tree.replace(questions=tuple(map(moved, tree.questions)))
            for name, tree in self._subtrees.items()
        }
        was = {at: moved(split) for at, split in self.was.items()}
        return self.replace(target=new(self.target), route=route, split=split, was=was, **subtrees)

    def limited_to(self, used: Collection[str]) -> Self | None:
        """With the same effect on a table of these columns, and no other's name. None if void."""
        if not self._needed <= set(used):
            return None
        subtrees = {
            name: tree.edited(lambda _, split: split if split.column in used else None)
            for name, tree in self._subtrees.items()
        }
        return self.replace(**subtrees)

    @property
    def _subtrees(self) -> dict[str, Subtree]:
        return {name: tree for name in ("subtree", "rest") if (tree := getattr(self, name))}

    @property
    def _needed(self) -> set[str]:
        below = self.subtree.questions if self.subtree and self.action != "freeze" else ()
        return {split.column for split in (*self.route, self.split, *below) if split}

    @model_validator(mode="before")
    @classmethod
    def _without_its_sentence(cls, fields: Any) -> Any:
        """Version 1 files and links hold the edit in words as well."""
        is_plain = isinstance(fields, dict)
        return {k: v for k, v in fields.items() if k != "summary"} if is_plain else fields

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.path) != len(self.route) or (self.action == "freeze" and self.path):
            raise ValueError("an edit needs a split for each step of its path")
        has_one = self.action in ("split", "grow")
        has_many = not has_one and self.action != "leaf"
        if (has_one, has_many) != (bool(self.split), bool(self.subtree)):
            raise ValueError("an edit needs the splits that its action calls for, and no others")
        now = self.subtree.splits() if self.subtree and self.was else []
        for at, old in self.was.items():
            new = now[at] if 0 <= at < len(now) else None
            if not new or (new.column, new.n_branches) != (old.column, old.n_branches):
                raise ValueError("a moved split keeps its column and its branches")
        if self.action == "move" and 0 not in self.was:
            raise ValueError("a move needs the split as it was")
        return self


def frozen_as(model: TreeModel, edits: Sequence[Edit] = ()) -> dict[str, Any]:
    """The change of settings that fixes a model's splits, whatever the other settings become.

    Any model will do whose columns the table has by name. Its nodes' counts and predictions are
    those of the training rows. `edits` that went into it stay listed, with their reasons.
    """
    subtree, target = Subtree.of(model.tree, model.schema), model.schema.target.name
    freeze = Edit(action="freeze", path=(), route=(), subtree=subtree, target=target)
    return {"edits": (*edits, freeze), "numbering": model.numbering_up_to(model.numbers.max())}


def is_frozen(edits: Sequence[Edit], train: Dataset) -> bool:
    return any(edit.action == "freeze" and edit.is_for(train.schema) for edit in edits)


def is_within(path: Path, top: Path) -> bool:
    """Whether a node is another, or lies below it."""
    return path[: len(top)] == top


def route_to(tree: Tree, node: int, schema: Schema) -> tuple[NamedSplit, ...]:
    return tuple(NamedSplit.of(tree.splits.at(step), schema) for step in tree.lineage(node)[:-1])
