"""The one split search. The grower takes each node's winner; the explorer ranks them all."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..data.schema import Column
from ..errors import UserError
from ..runtime.threads import available_threads, parallel_map
from ..types import Floats, Ints
from .criteria import POISSON, SQUARED_ERROR, Criterion
from .growth import Growth
from .kernels.best_splits import BestSplits, write_splits
from .kernels.bins import Bins, bin_table
from .kernels.buffers import Buffers
from .kernels.categories import FREE_LEVELS
from .kernels.class_counts import ClassCounts
from .kernels.criteria import COUNT, SLOTS, WEIGHT
from .kernels.nodes import Nodes, Rows, compacted, summarise
from .kernels.optional_inputs import OptionalInputs
from .kernels.routing import Splits
from .kernels.rules import CATEGORY_RULES, Rules
from .kernels.scan import TIE, scan
from .monotone import directions_of
from .split import Split
from .targets import Targets
from .tree import Tree

CELLS_WORTH_A_THREAD = 40_000
MOST_TRACED = 5_000
_NO_DRAWS = np.empty((0, 0))
_NO_COUNTS = ClassCounts.none()


@dataclass(frozen=True)
class Candidate:
    """A column's best split at a node."""

    split: Split
    gain: float
    penalty: float
    """The part of the gain that a category's many levels are not expected to keep on new rows."""
    score: float
    """What it is ranked by: the gain less the penalty, divided as gain ratio does if in use."""


class Level(NamedTuple):
    """Some nodes as the kernels need them: counting what rows stand for, and with every target."""

    rows: Rows
    nodes: Nodes
    optional: OptionalInputs


@dataclass(frozen=True, eq=False)
class Search:
    bins: Bins
    y: Floats
    n_classes: int
    growth: Growth
    """Its `min_samples_leaf` is set."""
    criterion: Criterion
    min_weight: float = 0.0
    """The least weight that a leaf may hold."""
    require_events: bool = False
    """With the Poisson deviance: whether, as in scikit-learn, every child must have an event."""
    weights: Floats | None = None
    sizes: Floats | None = None
    """These two are the `Dataset`'s."""
    copies: float = 1.0
    """How many rows there are for each original."""
    directions: Ints | None = None
    """Of the columns' monotone effects: see `monotone`."""
    bounds: tuple[float, float] = (-np.inf, np.inf)
    """Those of the node that the search starts from."""
    targets: Targets | None = None
    """Where there are several. `y` and `n_classes` are then those of the one in view."""

    def __post_init__(self) -> None:
        by_row = (self.y, self.weights, self.sizes, self.targets and self.targets.values)
        n_columns, n_rows = self.bins.values.shape
        if any(values is not None and len(values) != n_rows for values in by_row) or (
            self.directions is not None and len(self.directions) != n_columns
        ):  # Kernels check no index.
            raise ValueError("The parts of a search must describe the same rows and columns.")
        if self.criterion.for_classes != bool(self.n_classes):
            raise ValueError(f"The criterion {self.criterion.name} is for another kind of target.")

    @staticmethod
    def of(data: Dataset, growth: Growth, criterion: str | None = None) -> "Search":
        """The search of a dataset by the named criterion.

        By default that is the one in `growth` for classes, and squared error for a number.
        """
        default = growth.criterion if data.n_classes else SQUARED_ERROR.name
        chosen = Criterion.named(criterion or default)
        directions, targets = directions_of(growth, data.schema), Targets.of(data, chosen)
        if targets and directions is not None:
            raise UserError("Monotone effects need one target. Remove them, or the other targets.")
        return Search(
            bin_table(data.X, data.schema.columns),
            data.y,
            data.n_classes,
            growth.replace(min_samples_leaf=growth.leaf_size(data.size, data.n_originals)),
            chosen,
            weights=data.weights,
            sizes=data.sizes,
            copies=data.size / data.n_originals,
            directions=directions,
            targets=targets,
        )

    def at(self, tree: Tree, node: int) -> "Search":
        """The search as it was at a node of its tree, within that node's monotone bounds."""
        return self if tree.bounds is None else replace(self, bounds=tuple(tree.bounds[node]))

    def of_column(self, rows: Rows, column: int, described: Column, values: Floats) -> "Search":
        """The search of some rows' values of one column, binned afresh. It numbers them from 0."""
        targets = self.targets and replace(self.targets, values=self.targets.values[rows.ids])
        return replace(
            self,
            bins=bin_table(values[:, None], [described]),
            y=rows.y,
            weights=None if self.weights is None else self.weights[rows.ids],
            sizes=None if self.sizes is None else self.sizes[rows.ids],
            directions=None if self.directions is None else self.directions[[column]],
            targets=targets,
        )

    def viewing(self, target: int) -> "Search":
        """With another of several targets in view."""
        if not self.targets:
            return self
        y, n_classes = self.targets.values[:, target], self.targets.n_classes[target]
        targets = replace(self.targets, in_view=target)
        return replace(self, y=np.ascontiguousarray(y), n_classes=n_classes, targets=targets)

    def using(self, **changes: object) -> "Search":
        """The same rows under other growth settings. Their `criterion` is only for classes."""
        search = replace(self, growth=self.growth.replace(**changes))
        if "criterion" in changes and self.criterion.for_classes:
            return replace(search, criterion=Criterion.named(search.growth.criterion))
        return search

    @cached_property
    def rules(self) -> Rules:
        return Rules(
            criterion=self.criterion.code,
            by_ratio=self.criterion.by_ratio,
            categories=CATEGORY_RULES[self.growth.categories],
            level_penalty=self.growth.level_penalty,
            min_leaf=self.growth.leaf_size(len(self.y)),
            min_weight=float(self.min_weight),
            require_events=self.require_events and self.criterion == POISSON,
            random=self.growth.splitter == "random",
            n_targets=len(self.targets or [self.y]),
            has_frequencies=self.sizes is not None,
        )

    def class_weights(self, ids: Ints | None = None) -> Floats:
        """What a row of each class is multiplied by, in a tree that grows from those rows."""
        if self.growth.class_weight is None or not self.n_classes:
            return np.ones(self.n_classes)
        own = slice(None) if ids is None else ids
        weights = None if self.weights is None else self.weights[own]
        sums = np.bincount(self.y[own].astype(np.intp), weights, self.n_classes)
        return sums.sum() / (np.count_nonzero(sums) * np.where(sums > 0, sums, 1))

    def row_weights(self, ids: Ints | None = None) -> Floats:
        """What each of those rows weighs in a tree that grows from them, by default from all."""
        own = slice(None) if ids is None else ids
        weights = np.ones(len(self.y if ids is None else ids))
        if self.weights is not None:
            weights *= self.weights[own]
        if self.growth.class_weight and self.n_classes:
            for view in map(self.viewing, range(self.rules.n_targets)):
                weights *= view.class_weights(ids)[view.y[own].astype(np.intp)]
        return weights

    def rows(self, ids: Ints | None = None, weight: Floats | None = None) -> Rows:
        """Some rows, by default all, with their weights, by default their `row_weights`."""
        y = np.array(self.y if ids is None else self.y[ids], np.float64)
        return Rows(
            np.arange(len(y), dtype=np.uint32) if ids is None else ids.astype(np.uint32),
            y,
            self.row_weights(ids) if weight is None else np.array(weight, np.float64),
        )

    def node(self, rows: Rows) -> Nodes:
        """The one node that holds all of `rows`."""
        start, end = np.array([0]), np.array([len(rows.ids)])
        node = summarise(rows, start, end, self.criterion.code, self.n_classes)
        node.bounds[:] = self.bounds
        return node

    def views(self, rows: Rows, nodes: Nodes) -> list[Nodes]:
        """The same nodes as each target sees them."""
        if self.targets:
            return self.targets.summarise(*compacted(rows, nodes))
        return [nodes]

    def level(self, rows: Rows, nodes: Nodes, views: list[Nodes] | None = None) -> Level:
        """Make nodes ready to be searched. `views` spares working theirs out again."""
        means = nodes.mean.reshape(-1, 1)
        if self.targets:
            joint, means = self.targets.join(views or self.views(rows, nodes))
            nodes = joint._replace(start=nodes.start, end=nodes.end)
        chance_scale = nodes.chance_scale
        if self.sizes is not None:
            own, ranges = compacted(rows, nodes)
            sizes, total = self.sizes[own.ids], nodes.total.copy()
            total[:, COUNT] = np.add.reduceat(sizes, ranges.start)
            chance_scale = np.add.reduceat(own.weight**2 / sizes, ranges.start) / total[:, WEIGHT]
            nodes = nodes._replace(total=total)
        if self.criterion == POISSON and self._has_level_penalty:
            chance_scale = self._dispersion(rows, nodes, means)
        nodes = nodes._replace(chance_scale=chance_scale * self.copies)
        return Level(rows, nodes, self._optional._replace(means=means))

    @property
    def _has_level_penalty(self) -> bool:
        # Being missing is one more level.
        return self.growth.level_penalty and self.bins.n_levels.max() + 1 > FREE_LEVELS

    def _dispersion(self, rows: Rows, nodes: Nodes, means: Floats) -> Floats:
        """The variance of each node's counts, over what it would be if they were Poisson."""
        rows, nodes = compacted(rows, nodes)
        rates = self.targets.encoded[rows.ids] if self.targets else rows.y[:, None]
        excess = rows.weight[:, None] * (rates - np.repeat(means, nodes.end - nodes.start, axis=0))
        squares = excess**2 if self.sizes is None else excess**2 / self.sizes[rows.ids, None]
        expected = means * nodes.total[:, [WEIGHT]]
        variance = np.add.reduceat(squares, nodes.start)
        return (variance / np.where(expected > 0, expected, 1.0)).mean(axis=1)

    def best(
        self, level: Level, which: Ints, draws: Floats = _NO_DRAWS, counts: ClassCounts = _NO_COUNTS
    ) -> list[tuple[BestSplits, Ints]]:
        """Search every column at the nodes `which`, in parts. Gives each and the nodes it won."""
        nodes = level.nodes
        n_columns = len(self.bins.values)
        sizes = nodes.end[which] - nodes.start[which]
        work = (int(sizes.sum()) + 100 * len(which)) * n_columns
        n_parts = max(1, min(available_threads(), n_columns, work // CELLS_WORTH_A_THREAD))
        shares: list[Ints] = [np.arange(part, n_columns, n_parts) for part in range(n_parts)]
        tolerance = TIE * nodes.impurity * nodes.total[:, WEIGHT]
        least = self._assured(level, counts, shares) - 3 * tolerance
        parts = parallel_map(
            lambda columns: self._scan(level, which, columns, draws, counts, least), shares
        )
        if n_parts == 1:
            return [(parts[0], which[parts[0].column[which] >= 0])]
        scores = np.array([found.score[which] for found in parts])
        columns = np.array([found.column[which] for found in parts])
        tied = scores >= scores.max(axis=0) - tolerance[which]
        winner = np.where(tied & (columns >= 0), columns, n_columns).argmin(axis=0)
        return [
            (found, which[(winner == part) & (columns[part] >= 0)])
            for part, found in enumerate(parts)
        ]

    def blank_splits(self, column: Ints) -> Splits:
        return Splits.blank(column, np.where(column < 0, 0, self.bins.n_levels[column]))

    def write(self, level: Level, which: Ints, found: BestSplits, splits: Splits) -> None:
        rows, nodes, optional = level
        write_splits(self.bins, rows, optional, nodes, which, found, not self.rules.random, splits)

    def rank(self, rows: Rows | None = None) -> list[Candidate]:
        """Each column's best split of some rows, best first. One that has none is left out."""
        search = self.using(splitter="best")
        rows = self.rows() if rows is None else rows
        level = self.level(rows, self.node(rows))
        columns = range(len(self.bins.values))
        results = parallel_map(lambda column: search._candidate(level, column), columns)
        ranked = sorted(filter(None, results), key=lambda candidate: -candidate.score)
        # As in growth, a tie goes to the earlier column.
        scores = np.array([candidate.score for candidate in ranked])
        tolerance = TIE * level.nodes.impurity[0] / self.rules.n_targets
        tiers = np.cumsum(-np.diff(scores, prepend=scores[:1]) > tolerance)
        earlier = np.array([candidate.split.column for candidate in ranked])
        return [ranked[k] for k in np.lexsort((earlier, tiers))]

    def gain_curve(self, rows: Rows, column: int) -> tuple[Floats, Floats]:
        """The cuts of a number that the search tries, ascending, and the gain of each.

        The values up to a cut go left. With few distinct values every cut is there; with many,
        the bins' edges and the finer cuts around the best.
        """
        _, node, optional = self.level(rows, self.node(rows))
        buffers = self._buffers(len(rows.ids), MOST_TRACED)
        found, root, columns = (
            BestSplits.nothing(1, len(rows.ids)),
            np.array([0]),
            np.array([column]),
        )
        rules = self.rules._replace(random=False)
        scan(
            self.bins,
            rows,
            node,
            root,
            columns,
            _NO_DRAWS,
            _NO_COUNTS,
            optional,
            rules,
            buffers,
            found,
        )
        traced = buffers.trace[1 : 1 + int(buffers.trace[0, 0])]
        if found.column[0] >= 0:
            traced = np.vstack([traced, [found.cut[0], found.gain[0]]])
        traced = traced[np.lexsort((-traced[:, 1], traced[:, 0]))]
        cuts, first = np.unique(traced[:, 0], return_index=True)
        return cuts, traced[first, 1] / (node.total[0, WEIGHT] * rules.n_targets)

    def _candidate(self, level: Level, column: int) -> Candidate | None:
        root = np.array([0])
        found = self._scan(level, root, np.array([column]))
        if found.column[0] < 0:
            return None
        splits = self.blank_splits(found.column)
        self.write(level, root, found, splits)
        gain, penalty, score = (
            float(figure[0] / (level.nodes.total[0, WEIGHT] * self.rules.n_targets))
            for figure in (found.gain, found.penalty, found.score)
        )
        return Candidate(splits.at(0), gain, penalty, score)

    def _assured(self, level: Level, counts: ClassCounts, shares: list[Ints]) -> Floats:
        """A score that each node's winner will reach: at large nodes, the best at a bin's edge.

        It takes no row to find, and spares most columns a look inside their bins.
        """
        large = np.flatnonzero(counts.place >= 0)
        if not len(large) or self.rules.by_ratio:  # A cut that gains more can have a lower ratio.
            return np.full(len(level.nodes.start), -np.inf)
        rough = replace(self, bins=self.bins._replace(mixed=np.zeros_like(self.bins.mixed)))
        parts = parallel_map(
            lambda columns: rough._scan(level, large, columns, _NO_DRAWS, counts), shares
        )
        return np.max([found.score for found in parts], axis=0)

    def _scan(
        self,
        level: Level,
        which: Ints,
        columns: Ints,
        draws: Floats = _NO_DRAWS,
        counts: ClassCounts = _NO_COUNTS,
        least: Floats | float = -np.inf,
    ) -> BestSplits:
        (rows, nodes, optional), rules = level, self.rules
        found = BestSplits.nothing(len(nodes.start), len(rows.ids))
        buffers = self._buffers(len(rows.ids))
        found.score[:] = least
        scan(self.bins, rows, nodes, which, columns, draws, counts, optional, rules, buffers, found)
        return found

    def _buffers(self, n_rows: int, traced: int = 0) -> Buffers:
        slots = self.targets.width if self.targets else max(self.n_classes, 2)
        return Buffers.allocate(self._most_bins, SLOTS + slots, n_rows, traced)

    @cached_property
    def _optional(self) -> OptionalInputs:
        nothing, free = np.empty((0, 0)), np.zeros(len(self.bins.values), np.int64)
        return OptionalInputs(
            frequencies=np.empty(0) if self.sizes is None else np.array(self.sizes, np.float64),
            targets=self.targets.encoded if self.targets else nothing,
            means=nothing,
            directions=free if self.directions is None else self.directions,
        )

    @cached_property
    def _most_bins(self) -> int:
        return int(self.bins.n_bins.max())
