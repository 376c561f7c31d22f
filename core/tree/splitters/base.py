"""What a splitter must do, and what it gets for free."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import UserError
from ...runtime.threads import checkpoint, parallel_map
from ...types import Floats, Ints
from ..early_stopping import ChanceTest
from ..growth import Growth
from ..kernels.criteria import WEIGHT
from ..kernels.routing import Splits
from ..kernels.scan import TIE
from ..search import Frontier, Search
from ..split import Split


@dataclass(frozen=True)
class Candidate:
    """A column's best split at a node."""

    split: Split
    gain: float
    """The node's impurity less its children's, by the search's criterion. Pruning goes by that."""
    penalty: float
    """The part of the gain that a category's many levels are not expected to keep on new rows."""
    score: float
    """What it is ranked by, highest first. Each splitter has its own."""
    log_p: float | None = None
    """Where the splitter goes by a test: the logarithm of the adjusted p-value."""


class Choices(NamedTuple):
    """The split that a splitter wants at each node of a frontier. The grower may decline some."""

    column: Ints
    """-1 where it wants none."""
    gain: Floats
    """Times the node's weight, and summed over the targets."""
    write: Callable[[Ints, Splits], None]
    """Puts the splits of some of those nodes into arrays that have room for them."""
    most_thresholds: int = 1
    """That room: the most that any of the splits has."""
    chance_test: ChanceTest | None = None
    """Where the search `stops_early`, and the splitter can tell."""


class Splitter(ABC):
    """Chooses the splits of one tree, and may keep what it learns from one level to the next.

    A subclass needs only a `label` and `candidate`. It may override `accepts` to stop early, and
    `choose` to search many nodes at once.
    """

    label: ClassVar[str]
    searches_thresholds: ClassVar[bool] = False
    """Whether it cuts numbers in two, as monotone effects, random thresholds and the harder search
    all need."""
    takes_several_targets: ClassVar[bool] = True

    def __init__(self, search: Search, seed: int = 0) -> None:
        self.search, self.random = search, np.random.default_rng(seed)
        self.check(search.growth, search.directions is not None, search.n_targets)

    @classmethod
    def check(cls, growth: Growth, is_monotone: bool, n_targets: int) -> None:
        """Raise a UserError if something is asked for that this splitter cannot honour."""
        conflicts = {
            "monotone effects": is_monotone and not cls.searches_thresholds,
            "random thresholds": growth.splitter == "random" and not cls.searches_thresholds,
            "the harder search": growth.search == "harder" and not cls.searches_thresholds,
            "several targets": n_targets > 1 and not cls.takes_several_targets,
        }
        for setting in filter(conflicts.get, conflicts):
            raise UserError(f"{cls.label} does not work with {setting}. Choose one of them.")

    @abstractmethod
    def candidate(self, frontier: Frontier, node: int, column: int) -> Candidate | None:
        """A column's best split of one node, or None. Threads may call it at the same time.

        Every branch must hold at least `search.min_leaf` rows and `search.min_weight`.
        """

    def accepts(self, candidate: Candidate) -> bool:
        """Whether a node should be split, if this is its best candidate."""
        return True

    def rank(self, frontier: Frontier, node: int, columns: Ints | None = None) -> list[Candidate]:
        """The candidates of some columns, by default all. A tie goes to the earlier column."""
        tried = range(self.search.n_columns) if columns is None else columns.tolist()
        results = parallel_map(partial(self.candidate, frontier, node), tried)
        ranked = sorted(filter(None, results), key=lambda candidate: -candidate.score)
        scores = np.array([candidate.score for candidate in ranked])
        tiers = np.cumsum(-np.diff(scores, prepend=scores[:1]) > self.tolerance(frontier, node))
        earlier = np.array([candidate.split.column for candidate in ranked])
        return [ranked[k] for k in np.lexsort((earlier, tiers))]

    def best(self, frontier: Frontier, node: int, columns: Ints) -> Candidate | None:
        """The first of the ranking of some columns."""
        return next(iter(self.rank(frontier, node, columns)), None)

    def levels(self, ids: Ints, column: int) -> NDArray[Any]:
        """Some rows' values of a column, as finely as this splitter tells them apart."""
        return self.search.bins.values[column, ids]

    def tolerance(self, frontier: Frontier, node: int) -> float:
        """Scores closer than this differ only by rounding, and are tied."""
        return TIE

    def choose(self, frontier: Frontier, nodes: Ints) -> Choices:
        """The first of the ranking at each of some `nodes`. It is called once for every level."""
        weights = frontier.nodes.total[:, WEIGHT] * self.search.n_targets
        column, gain, chosen = np.full(len(weights), -1), np.zeros(len(weights)), {}
        for node in nodes.tolist():
            checkpoint()
            best = self._best_of_drawn_columns(frontier, node)
            if best and self.accepts(best):
                column[node], gain[node] = best.split.column, best.gain * weights[node]
                chosen[node] = best.split

        def write(kept: Ints, splits: Splits) -> None:
            for node in kept.tolist():
                splits.put(node, chosen[node])

        most = max((len(split.thresholds) for split in chosen.values()), default=1)
        return Choices(column, gain, write, most)

    def _best_of_drawn_columns(self, frontier: Frontier, node: int) -> Candidate | None:
        """Of `max_features` columns, and then of one more at a time until one can split."""
        n_columns = self.search.n_columns
        n_drawn = self.search.growth.max_features or n_columns
        for columns in np.split(self.random.permutation(n_columns), np.arange(n_drawn, n_columns)):
            if best := self.best(frontier, node, columns):
                return best
        return None
