"""A tree as flat arrays, one entry a node. It holds statistics and no rows.

Nodes are numbered level by level from the root, which is node 0, so siblings are adjacent.
"""

from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..types import Bools, Floats, Ints
from .kernels import routing
from .split import Path, Split

AbsentLevels = dict[Path, dict[str, tuple[str, ...]]]


class Stop(IntEnum):
    """Why a node is a leaf."""

    CHANCE = -2
    SMALL_GROUP = -1
    NOT_A_LEAF = 0
    PURE = 1
    MAX_DEPTH = 2
    TOO_FEW_ROWS = 3
    NO_SPLIT = 4
    SMALL_GAIN = 5
    MAX_LEAVES = 6
    PRUNED = 7
    BY_HAND = 8
    FIXED = 9


class View(NamedTuple):
    """The fields of a `Tree` that belong to one of several targets."""

    counts: Ints
    value: Floats
    impurity: Floats
    observed: Floats | None = None


@dataclass(frozen=True, eq=False)
class Tree:
    criterion: str
    """What `impurity` measures: a name in `CRITERIA`. Entropy is in bits."""
    splits: routing.Splits
    parent: Ints
    rows: Ints
    counts: Ints
    """Nodes × classes: real rows, unweighted. No columns for regression."""
    weight: Floats
    """What the rows weighed in growth: their own weights times their classes'."""
    value: Floats
    """Nodes × classes: weighted shares. For regression, one column that holds the mean."""
    impurity: Floats
    stop: Ints
    by_hand: Bools
    pinned: Bools
    """Splits that pruning must keep: those made by hand, and those that lead to an edit."""
    n_missing: Ints | None = None
    """Each node's rows that have no value in the column of its parent's split. None if unknown."""
    row_weight: Floats | None = None
    """Where rows have weights of their own: each node's sum of them, without class weights."""
    has_case_weights: bool = True
    """False where those weights are only the response's own, such as the exposure."""
    observed: Floats | None = None
    """The `rates`, where they follow neither from `counts` nor from `value`."""
    bounds: Floats | None = None
    """With monotone effects: nodes × 2, between which the first column of `value` was kept."""
    bound_loss: Floats | None = None
    """Where pruning goes by the bounded values: what each one adds to its node's impurity."""
    unbounded: Floats | None = None
    """`value` as it was before that, before smoothing, and before the objective's estimates."""
    details: Floats | None = None
    """Nodes × finite numbers: what else the objective keeps of the training rows, for its leaves'
    charts. They are pruned and saved with the tree."""
    smoothed: bool = False
    """Whether `value` is an estimate that draws on more than each node's own rows."""
    views: tuple[View, ...] = ()
    importance: tuple[float, ...] = ()
    """With several targets: the figures of each, and what its impurity is multiplied by."""
    absent_levels: AbsentLevels = field(default_factory=dict)
    """By a node's path and a column's name: labels that its parent's rows have, and its own lack.
    Only for columns that are asked about further up."""

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def is_leaf(self) -> Bools:
        return self.splits.n_children == 0

    @cached_property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.is_leaf)

    @property
    def n_leaves(self) -> int:
        return len(self.leaves)

    @property
    def stopped_early(self) -> bool:
        """Whether there would be more to grow without `early_stopping`."""
        return bool((self.stop == Stop.CHANCE).any())

    @property
    def leaf_position(self) -> Ints:
        """For each node that is a leaf, its position in `leaves`."""
        return np.cumsum(self.is_leaf) - 1

    @cached_property
    def asked(self) -> Ints:
        """The columns that have a split, ascending."""
        return np.unique(self.splits.column[~self.is_leaf])

    @cached_property
    def depth(self) -> Ints:
        return routing.accumulate_down(self.parent, np.ones(len(self))).astype(np.int64) - 1

    @property
    def amounts(self) -> Floats:
        """How much of the table each node holds: its rows, or the sum of their own weights."""
        return self.rows.astype(np.float64) if self.row_weight is None else self.row_weight

    @property
    def is_row_weighted(self) -> bool:
        """Whether the user gave the rows weights."""
        return self.row_weight is not None and self.has_case_weights

    @cached_property
    def is_class_weighted(self) -> bool:
        return bool(self.counts.shape[1]) and not np.allclose(self.weight, self.amounts, atol=0)

    @property
    def is_weighted(self) -> bool:
        return self.is_row_weighted or self.is_class_weighted

    @cached_property
    def rates(self) -> Floats:
        """Like `value`, but what the rows themselves show: with their own weights and no others."""
        if self.observed is not None:
            return self.observed
        return self.counts / self.rows[:, None] if self.counts.shape[1] else self.value

    @cached_property
    def risk(self) -> Floats:
        """Each node's impurity times its share of all weight: R(t) in cost-complexity pruning.

        With several targets it is their mean impurity, whichever is active.
        """
        pairs = zip(self.importance, self.views, strict=True)
        impurities = [times * view.impurity / len(self.views) for times, view in pairs]
        return (np.array(impurities or [self.impurity]) * self.weight / self.weight[0]).sum(axis=0)

    @property
    def risk_left(self) -> float:
        """The impurity that remains in the leaves: R(T)."""
        return float(self.risk[self.leaves].sum())

    @cached_property
    def risk_drop(self) -> Floats:
        """How much each split lowers the tree's total impurity. Zero at leaves."""
        return self._drop(self.risk)

    @property
    def loss_drop(self) -> Floats:
        """How much each split lowers the loss of what the tree predicts. Pruning goes by it."""
        if self.bound_loss is None:
            return self.risk_drop
        return self._drop(self.risk + self.bound_loss * self.weight / self.weight[0])

    def _drop(self, amounts: Floats) -> Floats:
        below = np.bincount(self.parent[1:], amounts[1:], len(self))
        return np.where(self.is_leaf, 0.0, np.maximum(amounts - below, 0.0))

    @cached_property
    def is_bounded(self) -> Bools:
        """The nodes whose value a monotone effect holds at a bound."""
        if self.bound_loss is not None:
            return self.bound_loss > 0
        if self.observed is None or self.smoothed or self.is_class_weighted:
            return np.zeros(len(self), np.bool_)
        # Without the losses, a bound shows as a value that nothing else has moved.
        is_estimate = (self.rates[:, 0] == 0) & (self.criterion == "poisson")
        return ~np.isclose(self.value[:, 0], self.rates[:, 0], rtol=1e-6) & ~is_estimate

    def for_target(self, target: int) -> "Tree":
        """The same tree with the figures of another of its targets. Nothing is copied."""
        return replace(self, **self.views[target]._asdict()) if self.views else self

    def importances(self, n_columns: int) -> Floats:
        """Each column's share of the impurity that the splits remove."""
        removed = np.bincount(self.splits.column + 1, self.risk_drop, n_columns + 1)[1:]
        return removed / (removed.sum() or 1.0)

    def children(self, node: int) -> range:
        first = int(self.splits.first_child[node])
        return range(first, first + int(self.splits.n_children[node]))

    def split(self, node: int) -> Split | None:
        return None if self.is_leaf[node] else self.splits.at(node)

    def lineage(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        nodes = [int(node)]
        while nodes[-1]:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def branch(self, node: int) -> int:
        """Which of its parent's branches leads to a node."""
        return int(node - self.splits.first_child[self.parent[node]])

    def path(self, node: int) -> Path:
        return tuple(self.branch(step) for step in self.lineage(node)[1:])

    def find(self, path: Path) -> int:
        """The node at a path or, where the tree ends sooner, the last node on the way."""
        node = 0
        for branch in path:
            if not 0 <= branch < self.splits.n_children[node]:
                break
            node = self.children(node)[branch]
        return node

    def apply(self, X: NDArray[Any]) -> Ints:
        """The leaf that each row of an encoded matrix reaches."""
        return routing.route(self.splits, X)

    def narrowed(self) -> "Tree":
        """The same tree, for a matrix of only the `asked` columns."""
        column = np.where(self.is_leaf, -1, np.searchsorted(self.asked, self.splits.column))
        return replace(self, splits=self.splits._replace(column=column))

    def subtree_sums(self, amounts: NDArray[Any]) -> Floats:
        """For each node, the sum of `amounts` (one entry or row a node) over it and all below."""
        table = np.array(amounts, dtype=np.float64, order="C").reshape(len(self), -1)
        return routing.accumulate_up(self.parent, table).reshape(np.shape(amounts))

    def under(self, marked: Bools) -> Bools:
        """Which nodes lie strictly below a marked node."""
        return routing.accumulate_down(self.parent, marked.astype(np.float64)) > marked

    def below(self, node: int) -> Bools:
        """Which nodes lie strictly below this one."""
        return self.under(np.arange(len(self)) == node)

    def collapse(self, cut: Bools, reason: Stop = Stop.PRUNED) -> "Tree":
        """The tree with each marked node made a leaf."""
        cut = cut & ~self.is_leaf
        if not cut.any():
            return self
        kept = ~self.under(cut)
        renumbered = np.cumsum(kept) - 1
        arrays: dict[str, Any] = {
            each.name: values[kept]
            for each in fields(self)
            if isinstance(values := getattr(self, each.name), np.ndarray)
        }
        arrays["views"] = tuple(
            View._make(values if values is None else values[kept] for values in view)
            for view in self.views
        )
        arrays["parent"] = np.append(-1, renumbered[arrays["parent"][1:]])
        arrays["stop"] = np.where(cut[kept], reason, arrays["stop"])
        arrays["by_hand"] &= ~cut[kept]
        return replace(self, splits=self.splits.pruned(cut, kept), **arrays)
