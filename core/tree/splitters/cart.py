"""CART's search (Breiman et al., 1984): of all a node's splits, the one that gains most.

A candidate's score is its gain less the level penalty, and under gain ratio divided by the entropy
of its branches' sizes. The kernels search all the nodes of a level at once.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...runtime.threads import available_threads, parallel_map
from ...types import Floats, Ints
from ..criteria import POISSON
from ..early_stopping import ChanceTest, critical_gain
from ..kernels.best_splits import BestSplits, write_splits
from ..kernels.bins import Bins
from ..kernels.buffers import Buffers
from ..kernels.categories import FREE_LEVELS
from ..kernels.class_counts import ClassCounts
from ..kernels.criteria import WEIGHT
from ..kernels.nodes import Nodes, Rows, compacted
from ..kernels.optional_inputs import OptionalInputs
from ..kernels.routing import Splits
from ..kernels.rules import CATEGORY_RULES, Rules
from ..kernels.scan import TIE, scan
from ..search import Frontier, Search
from .base import Candidate, Choices, Splitter

CELLS_WORTH_A_THREAD = 40_000
MOST_TRACED = 5_000
_NO_DRAWS = np.empty((0, 0))


class Inputs(NamedTuple):
    """A frontier as the kernels take it."""

    bins: Bins
    rows: Rows
    nodes: Nodes
    optional: OptionalInputs
    class_counts: ClassCounts


class _Share(NamedTuple):
    """What one thread found among its columns, and the nodes at which that is the best of all."""

    best: BestSplits
    won: Ints


class Cart(Splitter):
    label = "CART"
    searches_thresholds = True

    def __init__(self, search: Search, seed: int = 0) -> None:
        super().__init__(search, seed)
        self._class_counts: ClassCounts | None = None
        self._rules = Rules(
            criterion=search.criterion.code,
            by_ratio=search.criterion.by_ratio,
            categories=CATEGORY_RULES[search.growth.categories],
            level_penalty=search.growth.level_penalty,
            min_leaf=search.min_leaf,
            min_weight=float(search.min_weight),
            require_events=search.require_events and search.criterion == POISSON,
            random=search.growth.splitter == "random",
            n_targets=search.n_targets,
            has_frequencies=search.sizes is not None,
        )

    def candidate(self, frontier: Frontier, node: int, column: int) -> Candidate | None:
        inputs, nodes = self.inputs(frontier, np.array([column])), np.array([node])
        best = self._scan(inputs, nodes, np.array([column]))
        if best.column[node] < 0:
            return None
        splits = self.search.blank_splits(best.column)
        self.write(inputs, nodes, best, splits)
        weight = frontier.nodes.total[node, WEIGHT] * self.search.n_targets
        gain, penalty, score = (
            float(figure[node] / weight) for figure in (best.gain, best.penalty, best.score)
        )
        return Candidate(splits.at(node), gain, penalty, score)

    def tolerance(self, frontier: Frontier, node: int) -> float:
        return float(TIE * frontier.nodes.impurity[node] / self.search.n_targets)

    def choose(self, frontier: Frontier, nodes: Ints) -> Choices:
        inputs = self.inputs(frontier, np.arange(self.search.n_columns))
        if self._tries_everything:
            inputs = inputs._replace(class_counts=self._next_class_counts(frontier, nodes))
            shares = self._search(inputs, nodes) if len(nodes) else []
        else:
            shares = self._search_at_random(inputs, nodes)
        n_nodes = len(frontier.nodes.start)
        column, (gain, penalty) = np.full(n_nodes, -1), np.zeros((2, n_nodes))
        for best, won in shares:
            column[won], gain[won] = best.column[won], best.gain[won]
            penalty[won] = best.penalty[won]

        def write(kept: Ints, splits: Splits) -> None:
            is_kept = np.zeros(n_nodes, np.bool_)
            is_kept[kept] = True
            for best, won in shares:
                self.write(inputs, won[is_kept[won]], best, splits)

        if not (self.search.stops_early and self._tries_everything):
            return Choices(column, gain, write)
        test = ChanceTest(gain - penalty, critical_gain(self.search, inputs.nodes))
        return Choices(column, gain, write, chance_test=test)

    def gain_curve(self, rows: Rows, column: int) -> tuple[Floats, Floats]:
        """The cuts of a number that the search tries on some rows, ascending, and their gains.

        The values up to a cut go left. With few distinct values every cut is there; with many,
        the bins' edges and the finer cuts around the best.
        """
        cart, columns = Cart(self.search.using(splitter="best")), np.array([column])
        inputs = cart.inputs(self.search.root(rows), columns)
        buffers = self._buffers(inputs, MOST_TRACED)
        best = cart._scan(inputs, np.array([0]), columns, buffers=buffers)
        traced = buffers.trace[1 : 1 + int(buffers.trace[0, 0])]
        if best.column[0] >= 0:
            traced = np.vstack([traced, [best.cut[0], best.gain[0]]])
        traced = traced[np.lexsort((-traced[:, 1], traced[:, 0]))]
        cuts, first = np.unique(traced[:, 0], return_index=True)
        return cuts, traced[first, 1] / (inputs.nodes.total[0, WEIGHT] * self.search.n_targets)

    def inputs(self, frontier: Frontier, columns: Ints) -> Inputs:
        """What the kernels need to search some columns at a frontier."""
        search, nodes = self.search, frontier.nodes
        n_levels = search.bins.n_levels[columns].max() + 1  # Being missing is one more level.
        if search.stops_early or (search.growth.level_penalty and n_levels > FREE_LEVELS):
            nodes = nodes._replace(chance_scale=self._chance_scale(frontier) * search.copies)
        optional = self._optional._replace(means=frontier.means)
        return Inputs(search.bins, frontier.rows, nodes, optional, ClassCounts.none())

    def write(self, inputs: Inputs, nodes: Ints, best: BestSplits, splits: Splits) -> None:
        """Turn the best that was found at some nodes into their entries of `splits`."""
        bins, rows, all_nodes, optional, _ = inputs
        write_splits(bins, rows, optional, all_nodes, nodes, best, not self._rules.random, splits)

    @property
    def _tries_everything(self) -> bool:
        n_drawn = self.search.growth.max_features or np.inf
        return n_drawn >= self.search.n_columns and not self._rules.random

    def _chance_scale(self, frontier: Frontier) -> Floats:
        """`Nodes.chance_scale`, allowing for frequency weights. For a rate it is the dispersion."""
        search = self.search
        if search.sizes is None and search.criterion != POISSON:
            return frontier.nodes.chance_scale
        rows, nodes = compacted(frontier.rows, frontier.nodes)
        squares = rows.weight**2 / (1.0 if search.sizes is None else search.sizes[rows.ids])
        if search.criterion != POISSON:
            return np.add.reduceat(squares, nodes.start) / nodes.total[:, WEIGHT]
        # The variance of each node's counts, over what it would be if they were Poisson.
        rates = search.targets.encoded[rows.ids] if search.targets else rows.y[:, None]
        residuals = rates - np.repeat(frontier.means, nodes.end - nodes.start, axis=0)
        variance = np.add.reduceat(squares[:, None] * residuals**2, nodes.start)
        expected = frontier.means * nodes.total[:, [WEIGHT]]
        return (variance / np.where(expected > 0, expected, 1.0)).mean(axis=1)

    def _next_class_counts(self, frontier: Frontier, nodes: Ints) -> ClassCounts:
        """The class counts of some nodes, from those of the level above."""
        search = self.search
        if search.sizes is not None or not search.n_classes:
            return ClassCounts.none()
        targets, rows = search.targets, frontier.rows
        n_classes = targets.n_classes if targets else (search.n_classes,)
        above = self._class_counts or ClassCounts.above_root(search.bins, len(rows.ids), n_classes)
        if targets and len(above.place):  # The places between the nodes hold any number as an id.
            rows = rows._replace(y=targets.joint_class.take(rows.ids, mode="clip"))
        self._class_counts = above.descend(
            search.bins, rows, frontier.nodes, frontier.n_siblings, nodes
        )
        return self._class_counts

    def _search_at_random(self, inputs: Inputs, nodes: Ints) -> list[_Share]:
        """As in scikit-learn, more columns are drawn at a node until one of them can split it."""
        n_columns = self.search.n_columns
        n_drawn = min(n_columns, self.search.growth.max_features or n_columns)
        turn = self.random.permuted(np.tile(np.arange(n_columns), (len(nodes), 1)), axis=1)
        shares: list[_Share] = []
        while len(nodes) and n_drawn <= n_columns:
            is_drawn = turn == n_drawn - 1 if shares else turn < n_drawn
            draws = np.where(is_drawn, self.random.random(turn.shape), np.nan)
            new = self._search(inputs, nodes, draws)
            shares += new
            unsplit = ~np.isin(nodes, np.concatenate([share.won for share in new]))
            nodes, turn, n_drawn = nodes[unsplit], turn[unsplit], n_drawn + 1
        return shares

    def _search(self, inputs: Inputs, nodes: Ints, draws: Floats = _NO_DRAWS) -> list[_Share]:
        """Search every column at some nodes, with the columns shared out among the threads."""
        n_columns, all_nodes = self.search.n_columns, inputs.nodes
        n_rows = int((all_nodes.end[nodes] - all_nodes.start[nodes]).sum())
        work = (n_rows + 100 * len(nodes)) * n_columns
        n_threads = max(1, min(available_threads(), n_columns, work // CELLS_WORTH_A_THREAD))
        by_thread: list[Ints] = [np.arange(k, n_columns, n_threads) for k in range(n_threads)]
        tolerance = TIE * all_nodes.impurity * all_nodes.total[:, WEIGHT]
        least = self._lower_bound(inputs, by_thread) - 3 * tolerance
        results = parallel_map(lambda own: self._scan(inputs, nodes, own, draws, least), by_thread)
        if n_threads == 1:
            return [_Share(results[0], nodes[results[0].column[nodes] >= 0])]
        scores = np.array([best.score[nodes] for best in results])
        columns = np.array([best.column[nodes] for best in results])
        tied = scores >= scores.max(axis=0) - tolerance[nodes]
        winner = np.where(tied & (columns >= 0), columns, n_columns).argmin(axis=0)
        return [
            _Share(best, nodes[(winner == thread) & (columns[thread] >= 0)])
            for thread, best in enumerate(results)
        ]

    def _lower_bound(self, inputs: Inputs, by_thread: list[Ints]) -> Floats:
        """A score that each node's winner will reach: at large nodes, the best at a bin's edge.

        The class counts give it without reading a row, and most columns are then ruled out
        without a look inside their bins.
        """
        large = np.flatnonzero(inputs.class_counts.place >= 0)
        if not len(large) or self._rules.by_ratio:  # A cut that gains more can have a lower ratio.
            return np.full(len(inputs.nodes.start), -np.inf)
        bins = inputs.bins._replace(mixed=np.zeros_like(inputs.bins.mixed))
        edges_only = inputs._replace(bins=bins)
        results = parallel_map(lambda columns: self._scan(edges_only, large, columns), by_thread)
        return np.max([best.score for best in results], axis=0)

    def _scan(
        self,
        inputs: Inputs,
        nodes: Ints,
        columns: Ints,
        draws: Floats = _NO_DRAWS,
        least: Floats | float = -np.inf,
        buffers: Buffers | None = None,
    ) -> BestSplits:
        """The best of some columns at some nodes, among the splits that score over `least`."""
        bins, rows, all_nodes, optional, counts = inputs
        best = BestSplits.nothing(len(all_nodes.start), len(rows.ids))
        best.score[:] = least
        buffers, rules = buffers or self._buffers(inputs), self._rules
        scan(bins, rows, all_nodes, nodes, columns, draws, counts, optional, rules, buffers, best)
        return best

    def _buffers(self, inputs: Inputs, n_traced: int = 0) -> Buffers:
        n_bins, width = int(inputs.bins.n_bins.max()), inputs.nodes.total.shape[1]
        n_columns = inputs.bins.by_row.shape[1]
        return Buffers.allocate(n_bins, width, len(inputs.rows.ids), n_columns, n_traced)

    @cached_property
    def _optional(self) -> OptionalInputs:
        search, nothing = self.search, np.empty((0, 0))
        no_directions = np.zeros(search.n_columns, np.int64)
        return OptionalInputs(
            frequencies=np.require(
                () if search.sizes is None else search.sizes, np.float64, ["C", "W"]
            ),
            targets=search.targets.encoded if search.targets else nothing,
            means=nothing,
            directions=no_directions if search.directions is None else search.directions,
        )
