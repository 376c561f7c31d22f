"""The one split search. The grower takes each node's winner; the explorer ranks them all."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.dataset import Dataset
from ..runtime.threads import available_threads, parallel_map
from ..types import Floats, Ints
from .growth import Growth
from .kernels.bins import Bins, bin_table
from .kernels.counts import Counts
from .kernels.criteria import CODES, SLOTS, WEIGHT
from .kernels.found import Found, write_splits
from .kernels.nodes import Nodes, Rows, summarise
from .kernels.routing import Splits
from .kernels.scan import TIE, scan
from .kernels.scratch import CATEGORY_RULES, Rules, Scratch
from .split import Split

CELLS_WORTH_A_THREAD = 40_000
MOST_TRACED = 5_000
_NO_DRAWS = np.empty((0, 0))
_NO_COUNTS = Counts.none()


@dataclass(frozen=True)
class Candidate:
    """A column's best split at a node."""

    split: Split
    gain: float
    penalty: float
    """The part of the gain that a category's many levels are not expected to keep on new rows."""
    score: float
    """What it is ranked by: the gain less the penalty, divided as gain ratio does if in use."""


@dataclass(frozen=True, eq=False)
class Search:
    bins: Bins
    y: Floats
    n_classes: int
    growth: Growth
    """Its `min_samples_leaf` is set."""
    min_weight: float = 0.0
    """The least weight that a leaf may hold."""

    @staticmethod
    def of(data: Dataset, growth: Growth) -> "Search":
        bins = bin_table(data.X, data.schema.columns)
        growth = growth.replace(min_samples_leaf=growth.leaf_size(len(data), data.n_units))
        return Search(bins, data.y, data.n_classes, growth)

    def using(self, **changes: object) -> "Search":
        """The same rows under other growth settings."""
        return replace(self, growth=self.growth.replace(**changes))

    @property
    def criterion(self) -> str:
        """The impurity that gains are measured in."""
        if not self.n_classes:
            return "squared_error"
        return "gini" if self.growth.criterion == "gini" else "entropy"

    @cached_property
    def rules(self) -> Rules:
        return Rules(
            criterion=CODES[self.criterion],
            by_ratio=bool(self.n_classes) and self.growth.criterion == "gain_ratio",
            categories=CATEGORY_RULES[self.growth.categories],
            level_penalty=self.growth.level_penalty,
            min_leaf=self.growth.leaf_size(len(self.y)),
            min_weight=float(self.min_weight),
            random=self.growth.splitter == "random",
        )

    def class_weights(self, ids: Ints | None = None) -> Floats:
        """The weight of a row of each class, in a tree that grows from those rows."""
        if self.growth.class_weight is None or not self.n_classes:
            return np.ones(self.n_classes)
        y = self.y if ids is None else self.y[ids]
        counts = np.bincount(y.astype(np.intp), minlength=self.n_classes)
        return len(y) / (np.count_nonzero(counts) * np.maximum(counts, 1))

    def rows(self, ids: Ints | None = None, weight: Floats | None = None) -> Rows:
        """Some rows, by default all, with their weights, by default those of their classes."""
        y = np.array(self.y if ids is None else self.y[ids], np.float64)
        if weight is None and self.growth.class_weight and self.n_classes:
            weight = self.class_weights(ids)[y.astype(np.intp)]
        return Rows(
            np.arange(len(y), dtype=np.uint32) if ids is None else ids.astype(np.uint32),
            y,
            np.ones(len(y)) if weight is None else np.array(weight, np.float64),
        )

    def node(self, rows: Rows) -> Nodes:
        """The one node that holds all of `rows`."""
        start, end = np.array([0]), np.array([len(rows.ids)])
        return summarise(rows, start, end, self.criterion, self.n_classes)

    def best(
        self,
        rows: Rows,
        nodes: Nodes,
        which: Ints,
        draws: Floats = _NO_DRAWS,
        counts: Counts = _NO_COUNTS,
    ) -> list[tuple[Found, Ints]]:
        """Search every column at the nodes `which`, in parts. Gives each and the nodes it won."""
        n_columns = len(self.bins.values)
        sizes = nodes.end[which] - nodes.start[which]
        work = (int(sizes.sum()) + 100 * len(which)) * n_columns
        n_parts = max(1, min(available_threads(), n_columns, work // CELLS_WORTH_A_THREAD))
        shares: list[Ints] = [np.arange(part, n_columns, n_parts) for part in range(n_parts)]
        tolerance = TIE * nodes.impurity * nodes.total[:, WEIGHT]
        least = self._assured(rows, nodes, counts, shares) - 3 * tolerance
        parts = parallel_map(
            lambda columns: self._scan(rows, nodes, which, columns, draws, counts, least), shares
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

    def write(self, rows: Rows, nodes: Nodes, which: Ints, found: Found, splits: Splits) -> None:
        write_splits(self.bins, rows, nodes, which, found, not self.rules.random, splits)

    def rank(self, rows: Rows | None = None) -> list[Candidate]:
        """Each column's best split of some rows, best first. One that has none is left out."""
        search = self.using(splitter="best")
        rows = self.rows() if rows is None else rows
        node = self.node(rows)
        columns = range(len(self.bins.values))
        results = parallel_map(lambda column: search._candidate(rows, node, column), columns)
        ranked = sorted(filter(None, results), key=lambda candidate: -candidate.score)
        # As in growth, a tie goes to the earlier column.
        scores = np.array([candidate.score for candidate in ranked])
        tiers = np.cumsum(-np.diff(scores, prepend=scores[:1]) > TIE * node.impurity[0])
        earlier = np.array([candidate.split.column for candidate in ranked])
        return [ranked[k] for k in np.lexsort((earlier, tiers))]

    def gain_curve(self, rows: Rows, column: int) -> tuple[Floats, Floats]:
        """The cuts of a number that the search tries, ascending, and the gain of each.

        The values up to a cut go left. With few distinct values every cut is there; with many,
        the bins' edges and the finer cuts around the best.
        """
        node, scratch = self.node(rows), self._scratch(len(rows.ids), MOST_TRACED)
        found, root, columns = Found.nothing(1, len(rows.ids)), np.array([0]), np.array([column])
        rules = self.rules._replace(random=False)
        scan(self.bins, rows, node, root, columns, _NO_DRAWS, _NO_COUNTS, rules, scratch, found)
        traced = scratch.trace[1 : 1 + int(scratch.trace[0, 0])]
        if found.column[0] >= 0:
            traced = np.vstack([traced, [found.cut[0], found.gain[0]]])
        traced = traced[np.lexsort((-traced[:, 1], traced[:, 0]))]
        cuts, first = np.unique(traced[:, 0], return_index=True)
        return cuts, traced[first, 1] / node.total[0, WEIGHT]

    def _candidate(self, rows: Rows, node: Nodes, column: int) -> Candidate | None:
        root = np.array([0])
        found = self._scan(rows, node, root, np.array([column]))
        if found.column[0] < 0:
            return None
        splits = self.blank_splits(found.column)
        self.write(rows, node, root, found, splits)
        gain, penalty, score = (
            float(figure[0] / node.total[0, WEIGHT])
            for figure in (found.gain, found.penalty, found.score)
        )
        return Candidate(splits.at(0), gain, penalty, score)

    def _assured(self, rows: Rows, nodes: Nodes, counts: Counts, shares: list[Ints]) -> Floats:
        """A score that each node's winner will reach: at large nodes, the best at a bin's edge.

        It takes no row to find, and spares most columns a look inside their bins.
        """
        large = np.flatnonzero(counts.place >= 0)
        if not len(large) or self.rules.by_ratio:  # A cut that gains more can have a lower ratio.
            return np.full(len(nodes.start), -np.inf)
        rough = replace(self, bins=self.bins._replace(mixed=np.zeros_like(self.bins.mixed)))
        parts = parallel_map(
            lambda columns: rough._scan(rows, nodes, large, columns, _NO_DRAWS, counts), shares
        )
        return np.max([found.score for found in parts], axis=0)

    def _scan(
        self,
        rows: Rows,
        nodes: Nodes,
        which: Ints,
        columns: Ints,
        draws: Floats = _NO_DRAWS,
        counts: Counts = _NO_COUNTS,
        least: Floats | float = -np.inf,
    ) -> Found:
        found = Found.nothing(len(nodes.start), len(rows.ids))
        scratch = self._scratch(len(rows.ids))
        found.score[:] = least
        scan(self.bins, rows, nodes, which, columns, draws, counts, self.rules, scratch, found)
        return found

    def _scratch(self, n_rows: int, traced: int = 0) -> Scratch:
        return Scratch.allocate(self._most_bins, SLOTS + max(self.n_classes, 2), n_rows, traced)

    @cached_property
    def _most_bins(self) -> int:
        return int(self.bins.n_bins.max())
