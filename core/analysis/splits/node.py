"""The training rows at one node, what the search makes of them, and the sums of any division."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Schema
from ...tree.conditions import Condition, path_conditions
from ...tree.criteria import Criterion
from ...tree.kernels.criteria import SLOTS, WEIGHT
from ...tree.kernels.nodes import Nodes, Rows, summarise
from ...tree.kernels.routing import branches_taken
from ...tree.search import Search
from ...tree.split import Path, Split
from ...tree.splitters import rank_splits
from ...tree.splitters.base import Candidate
from ...tree.tree import Tree
from ...types import Bools, Floats, Ints
from ..fitting import Fit


@dataclass(frozen=True, eq=False)
class Group:
    """A node, or one branch of a split."""

    rows: int
    weight: float
    impurity: float
    counts: Floats
    class_weights: Floats
    """Both by class, and empty where there are no classes."""
    mean: float = math.nan


@dataclass(frozen=True, eq=False)
class Division:
    """A node and the branches of one split, with the gain that follows from them."""

    classes: tuple[str, ...]
    parent: Group
    children: tuple[Group, ...] = ()
    empty: tuple[int, ...] = ()
    """The branches that no row takes. They are not among the children."""
    is_weighted: bool = False
    """Whether the user weighted the rows or the classes."""
    has_exposure: bool = False
    """Whether the response brings weights of its own."""
    by_target: dict[str, float] = field(default_factory=dict)
    """With several targets, each one's part of the `joint_gain`. All else is of the active one."""

    @property
    def weight_name(self) -> str:
        """What the groups' `weight` is a sum of."""
        name = "exposure" if self.has_exposure else "rows"
        return f"weighted {name}" if self.is_weighted else name

    @property
    def remaining(self) -> float:
        """The children's impurity, each weighted by its share."""
        return sum(child.weight * child.impurity for child in self.children) / self.parent.weight

    @property
    def gain(self) -> float:
        removed = self.parent.impurity - self.remaining if self.children else 0.0
        return removed if removed > 1e-12 * self.parent.impurity else 0.0

    @property
    def joint_gain(self) -> float:
        """The gain that the search goes by."""
        return sum(self.by_target.values()) if self.by_target else self.gain

    @property
    def split_information(self) -> float:
        shares = [child.weight / self.parent.weight for child in self.children]
        return -sum(share * math.log2(share) for share in shares)


class Sums(NamedTuple):
    """A node's rows, summed in ranges of a column, so that trying a cut reads few rows."""

    order: Ints
    """The rows' positions at the node, sorted by part."""
    views: list[Nodes]
    """The parts, as each target sees them."""
    lowest: Floats
    highest: Floats

    @property
    def sizes(self) -> Ints:
        return self.views[0].end - self.views[0].start


@dataclass(frozen=True, eq=False)
class NodeRows:
    """The training rows at one node, and the search over them."""

    train: Dataset
    search: Search
    rows: Rows
    above: list[Condition]
    is_weighted: bool

    @staticmethod
    def at(fit: Fit, path: Path, criterion: str | None = None) -> "NodeRows":
        tree, node = fit.full, fit.full.find(path)
        search = fit.search.at(tree, node).using(criterion=criterion or fit.search.growth.criterion)
        ids = rows_at(tree, node, fit.train)
        # The weights are those of the whole tree, not balanced anew within the node.
        weights = search.row_weights()
        above = path_conditions(tree, node, fit.train.schema)
        exposure = fit.train.response_weights
        weighted = not np.allclose(weights if exposure is None else weights / exposure, 1)
        return NodeRows(fit.train, search, search.rows(ids, weights[ids]), above, weighted)

    @property
    def schema(self) -> Schema:
        return self.train.schema

    def values(self, column: int) -> Floats:
        return self.train.X[self.rows.ids, column]

    @cached_property
    def ranking(self) -> list[Candidate]:
        return rank_splits(self.search, self.rows)

    @cached_property
    def best(self) -> Candidate | None:
        """The best split that gains anything, with smaller leaves than allowed if it must."""
        ranking = self.ranking or rank_splits(self.search.using(min_samples_leaf=1), self.rows)
        return ranking[0] if ranking and ranking[0].gain > 0 else None

    def sums(self, values: Floats, part_of: Ints, among: Ints | None = None) -> Sums:
        """A part must hold one level, or a range of numbers, or else only missing values."""
        sizes = np.bincount(part_of)
        order = np.argsort(part_of.astype(np.min_scalar_type(len(sizes))), kind="stable")
        end = np.cumsum(sizes)[sizes > 0]
        start, values = end - sizes[sizes > 0], values[order]
        order = (order if among is None else among[order]).astype(np.uint32)
        rows = Rows._make(field.take(order) for field in self.rows)
        parts = summarise(rows, start, end, self.search.criterion.code, self.search.n_classes)
        ends = (extreme.reduceat(values, start) for extreme in (np.minimum, np.maximum))
        return Sums(order, self.search.views(rows, parts), *ends)

    def divide(self, cut: Split | None, sums: Sums | None = None) -> Division:
        """The node and a cut's branches. `sums` along its column give the same result sooner."""
        if cut is None:
            return self._divisions(self._whole, np.zeros((1, 1), np.intp), 0)[0]
        views, taken = self._branch_sums(cut, sums)
        return self._divisions(views, taken[None], cut.n_branches)[0]

    def divide_each(self, cuts: Sequence[Split], sums: Sums) -> list[Division]:
        """For cuts of as many branches, which all fall between the parts of `sums`."""
        taken = np.array([branches_taken(cut, sums.lowest) for cut in cuts])
        return self._divisions(sums.views, taken, cuts[0].n_branches)

    def _divisions(self, views: Sequence[Nodes], taken: Ints, n_branches: int) -> list[Division]:
        """`taken` is cuts × parts: the branch of each part."""
        criterion, targets = self.search.criterion, self.search.targets
        members = taken[:, None] == np.arange(n_branches)[:, None]
        is_filled = members.any(axis=2)
        classes, has_exposure = self.schema.target.classes, self.train.response_weights is not None

        def of_target(whole: Nodes, parts: Nodes) -> Iterator[Division]:
            (parent,) = _merged(whole, np.array([[True]]), criterion)
            groups = iter(_merged(parts, members[is_filled], criterion))
            for filled in is_filled.tolist():
                children = tuple(islice(groups, sum(filled)))
                empty = tuple(branch for branch, has_rows in enumerate(filled) if not has_rows)
                yield Division(classes, parent, children, empty, self.is_weighted, has_exposure)

        def joined(*each: Division) -> Division:
            if not targets:
                return each[0]
            named = zip(self.schema.targets, targets.importance / len(each), each, strict=True)
            parts = {target.name: float(share * own.gain) for target, share, own in named}
            return replace(each[targets.active_target], by_target=parts)

        return list(map(joined, *map(of_target, self._whole, views)))

    def _branch_sums(self, cut: Split, sums: Sums | None) -> tuple[Sequence[Nodes], Ints]:
        """Sums that cover all the rows, and each one's branch. Only a part that is cut is read."""
        if sums is None:
            values = self.values(cut.column)
            taken = branches_taken(cut, values)
            return self.sums(values, taken).views, np.flatnonzero(np.bincount(taken))
        taken, parts = branches_taken(cut, sums.lowest), sums.views[0]
        whole = taken == branches_taken(cut, sums.highest)
        if whole.all():
            return sums.views, taken
        ranges = zip(parts.start[~whole], parts.end[~whole], strict=True)
        inside = np.concatenate([sums.order[start:end] for start, end in ranges])
        values = self.train.X[self.rows.ids[inside], cut.column]
        sides = branches_taken(cut, values)
        views = [
            Nodes._make(np.concatenate([a[whole], b]) for a, b in zip(kept, new, strict=True))
            for kept, new in zip(sums.views, self.sums(values, sides, inside).views, strict=True)
        ]
        return views, np.append(taken[whole], np.unique(sides))

    @cached_property
    def _whole(self) -> list[Nodes]:
        return self.search.views(self.rows, self.search.node(self.rows))


def rows_at(tree: Tree, node: int, data: Dataset) -> Ints:
    ids = np.arange(len(data))
    for step in tree.lineage(node)[1:]:
        split = tree.splits.at(int(tree.parent[step]))
        ids = ids[branches_taken(split, data.X[ids, split.column]) == tree.branch(step)]
    return ids


def class_codes(y: Floats, n_classes: int) -> Ints:
    """Each row's class, by its position. Without classes, all rows have class 0."""
    return y.astype(np.intp) if n_classes else np.zeros(len(y), np.intp)


def weighted_means(bins: Ints, y: Floats, weights: Floats, n_bins: int) -> Floats:
    """The weighted mean of `y` in each bin, with NaN in an empty one."""
    with np.errstate(invalid="ignore"):
        return np.bincount(bins, y * weights, n_bins) / np.bincount(bins, weights, n_bins)


def _merged(sums: Nodes, members: Bools, criterion: Criterion) -> list[Group]:
    """Each row of `members` picks one group's sums.

    The impurity of a number or a rate is that within the parts plus that between their means.
    """
    n_classes, picked = sums.counts.shape[1], members.astype(np.float64)
    counts, class_weights = picked @ sums.counts, picked @ sums.total[:, SLOTS : SLOTS + n_classes]
    shares = picked * sums.total[:, WEIGHT]
    weights = shares.sum(axis=1)
    shares /= weights[:, None]
    # Summed from the first mean, so that a constant group's variance is exactly zero.
    first = sums.mean[members.argmax(axis=1), None]
    means = first + (shares * (sums.mean - first)).sum(axis=1, keepdims=True)
    if criterion.for_classes:
        impurities = criterion.class_impurity(class_weights)
    else:
        impurities = (shares * (sums.impurity + criterion.loss(sums.mean, means))).sum(axis=1)
    rows = members @ (sums.end - sums.start)
    figures = rows.tolist(), weights.tolist(), impurities.tolist()
    return list(map(Group, *figures, counts, class_weights, means[:, 0].tolist()))
