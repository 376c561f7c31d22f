"""A tree as a list of nodes that can be saved as JSON, and checked before it is used again.

Compiled kernels index a tree's arrays without checking bounds, so every index is checked here.
"""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, FiniteFloat

from ..data.schema import SECONDS_OF_YEAR_1, SECONDS_OF_YEAR_10000, Column, Schema, Target
from ..tree.kernels.routing import Splits
from ..tree.split import ABSENT, Path, Split
from ..tree.tree import Stop, Tree, View
from ..types import Frozen

Count = Annotated[int, Field(ge=0, lt=2**53)]


class SavedSplit(Frozen):
    column: Count
    threshold: float | None = None
    branches: tuple[Annotated[int, Field(ge=ABSENT)], ...] = ()
    missing: Count
    unseen: Count
    higher_thresholds: tuple[float, ...] = ()

    @staticmethod
    def of(split: Split) -> "SavedSplit":
        threshold = None if split.branches else split.threshold
        return SavedSplit(**{**vars(split), "threshold": threshold})

    def restore(self) -> Split:
        threshold = math.nan if self.threshold is None else self.threshold
        return Split(**{**vars(self), "threshold": threshold})

    def suits(self, schema: Schema) -> bool:
        if self.column >= len(schema.columns):
            return False
        column, split = schema.columns[self.column], self.restore()
        if column.continuous:
            can_cut = all(can_hold(column, cut) for cut in split.thresholds)
            return can_cut and not self.branches and split.has_valid_bands
        has_no_cut = self.threshold is None and not self.higher_thresholds
        return has_no_cut and 0 < len(self.branches) == len(column.levels)


class SavedNode(Frozen):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    rows: Annotated[Count, Field(ge=1)]
    counts: tuple[Count, ...]
    weight: Annotated[FiniteFloat, Field(gt=0)]
    value: tuple[FiniteFloat, ...]
    impurity: FiniteFloat
    stop: Stop
    by_hand: bool
    pinned: bool
    split: SavedSplit | None
    n_missing: Count | None = Field(None, validation_alias="gaps", serialization_alias="gaps")
    row_weight: Annotated[FiniteFloat, Field(gt=0)] | None = None
    observed: tuple[FiniteFloat, ...] | None = None
    bound_loss: Annotated[FiniteFloat, Field(ge=0)] | None = None
    details: tuple[FiniteFloat, ...] | None = None


class SavedView(Frozen):
    """One of several targets: its figures, with an entry for each node."""

    counts: tuple[tuple[Count, ...], ...]
    value: tuple[tuple[FiniteFloat, ...], ...]
    impurity: tuple[FiniteFloat, ...]
    observed: tuple[tuple[FiniteFloat, ...], ...] | None
    importance: FiniteFloat

    @staticmethod
    def of(view: View, importance: float) -> "SavedView":
        lists = {name: None if a is None else a.tolist() for name, a in view._asdict().items()}
        return SavedView.model_validate(lists | {"importance": importance})

    def restore(self) -> View:
        observed = None if self.observed is None else np.array(self.observed)
        return View(
            np.array(self.counts, np.int64), np.array(self.value), np.array(self.impurity), observed
        )

    def suits(self, target: Target, n_nodes: int) -> bool:
        view, width = self.restore(), len(target.classes)
        shapes = {array.shape for array in (view.value, view.observed) if array is not None}
        return (shapes, view.counts.shape, len(view.impurity)) == (
            {(n_nodes, width or 1)},
            (n_nodes, width),
            n_nodes,
        )


class SavedTree(Frozen):
    criterion: Literal["gini", "entropy", "squared_error", "poisson"]
    nodes: tuple[SavedNode, ...] = Field(min_length=1)
    """Level by level from the root, so each split's children are the next nodes not yet placed."""
    views: tuple[SavedView, ...] = ()
    smoothed: bool = False
    has_case_weights: bool = True
    absent_levels: tuple[tuple[Path, dict[str, tuple[str, ...]]], ...] = ()

    @staticmethod
    def of(tree: Tree) -> "SavedTree":
        arrays = {name: getattr(tree, name) for name in _STATISTICS}
        columns = {name: array.tolist() for name, array in arrays.items() if array is not None}
        columns["split"] = [
            split and SavedSplit.of(split) for split in map(tree.split, range(len(tree)))
        ]
        nodes = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        views = list(map(SavedView.of, tree.views, tree.importance))
        return SavedTree.model_validate(
            {
                "criterion": tree.criterion,
                "nodes": nodes,
                "views": views,
                "smoothed": tree.smoothed,
                "has_case_weights": tree.has_case_weights,
                "absent_levels": [
                    (path, labels)
                    for path, labels in tree.absent_levels.items()
                    if tree.depth[tree.find(path)] == len(path)
                ],
            }
        )

    def restore(self) -> Tree:
        splits = Splits.of([node.split.restore() if node.split else None for node in self.nodes])
        parent = np.append(-1, np.repeat(np.arange(len(self.nodes)), splits.n_children))
        arrays: dict[str, Any] = {
            name: np.array([getattr(node, name) for node in self.nodes], dtype)
            for name, dtype in _STATISTICS.items()
            if getattr(self.nodes[0], name) is not None
        }
        arrays["views"] = tuple(view.restore() for view in self.views)
        arrays["importance"] = tuple(view.importance for view in self.views)
        return Tree(
            self.criterion,
            splits,
            parent,
            smoothed=self.smoothed,
            has_case_weights=self.has_case_weights,
            absent_levels=dict(self.absent_levels),
            **arrays,
        )

    def shape(self) -> list[tuple[object, ...]]:
        """The splits and counts, which are exact where sums of floats may differ by machine."""
        return [(node.split, node.rows, node.counts) for node in self.nodes]

    def check(self, schema: Schema) -> None:
        """Raise ValueError unless the nodes form one whole tree on these columns."""
        pairs = zip(self.views, schema.targets, strict=True)
        if not all(view.suits(target, len(self.nodes)) for view, target in pairs):
            raise ValueError("the figures of a target do not suit it")
        placed = 1
        for number, node in enumerate(self.nodes):
            if number >= placed:
                raise ValueError(f"node {number} has no parent")
            if _layout(node) != _layout(self.nodes[0]) or not _statistics_suit(
                node, len(schema.target.classes)
            ):
                raise ValueError(f"the figures of node {number} do not suit the target")
            if node.split is None:
                continue
            if not node.split.suits(schema):
                raise ValueError(f"the split of node {number} does not suit its column")
            first, placed = placed, placed + node.split.restore().n_branches
            if placed > len(self.nodes):
                raise ValueError(f"node {number} lacks a child")
            if sum(child.rows for child in self.nodes[first:placed]) != node.rows:
                raise ValueError(f"the rows of node {number} are not those of its children")


_STATISTICS = {
    "rows": np.int64,
    "counts": np.int64,
    "weight": np.float64,
    "value": np.float64,
    "impurity": np.float64,
    "stop": np.int64,
    "by_hand": np.bool_,
    "pinned": np.bool_,
    "n_missing": np.int64,
    "row_weight": np.float64,
    "observed": np.float64,
    "bound_loss": np.float64,
    "details": np.float64,
}


def can_hold(column: Column, value: float) -> bool:
    """Whether an encoded value stands for something in this column."""
    if column.kind == "date":
        return SECONDS_OF_YEAR_1 <= value < SECONDS_OF_YEAR_10000
    if column.continuous:
        return not math.isnan(value)
    return column.kind == "category" and value in range(len(column.levels))


def _layout(node: SavedNode) -> list[int]:
    """Which figures a node lacks, and how many details it has."""
    return [*(getattr(node, name) is None for name in _STATISTICS), len(node.details or ())]


def _statistics_suit(node: SavedNode, n_classes: int) -> bool:
    if node.observed is not None and len(node.observed) != len(node.value):
        return False
    if not n_classes:
        return not node.counts and len(node.value) == 1
    return (
        len(node.counts) == len(node.value) == n_classes
        and sum(node.counts) == node.rows
        and min(node.value) >= -1e-9
        and math.isclose(sum(node.value), 1, abs_tol=1e-6)
    )
