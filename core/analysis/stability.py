"""What would change with a slightly different table: the splits, and the predictions.

Each resample draws the training rows with replacement, with the rows of a group kept together.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

import numpy as np

from ..data.dataset import Dataset
from ..runtime.threads import checkpoint, parallel_map
from ..settings import Settings
from ..tree.grower import best_first, grow
from ..tree.model import TreeModel
from ..tree.pruning import prune
from ..tree.search import Search
from ..tree.split import Split
from ..types import Floats, Ints
from .fitting import Grower
from .sampling import bootstrap, sample

T = TypeVar("T")

MOST_SPLITS = 12
VOTE_ROWS, VOTE_CELLS = 200_000, 6_000_000
SMALL_CELLS = 200_000
REFIT_ROWS, REFIT_CELLS = 30_000, 900_000
REFITS, FOREST_TREES, PROBES = 12, 40, 1_000
FIRM = 0.8
NO_SPLIT = -1


@dataclass(frozen=True)
class Votes:
    """Which column wins among the resampled rows that reach one node of the user's tree."""

    node: int
    split: Split
    wins: dict[int, float]
    """The share of resamples that each column, or NO_SPLIT, won: largest first."""
    thresholds: tuple[float, ...]
    """Where the node's own column was cut, each time that it won."""

    @property
    def share(self) -> float:
        return self.wins.get(self.split.column, 0.0)

    @property
    def is_firm(self) -> bool:
        return self.share >= FIRM


@dataclass(frozen=True)
class SplitStability:
    rows: int
    resamples: int
    nodes: list[Votes]


@dataclass(frozen=True)
class Variation:
    disagreement: float | None
    """Classes: the chance that two refits give one row different classes."""
    spread: float
    """The typical standard deviation of one row's predicted number, or of a class's share."""


@dataclass(frozen=True)
class PredictionStability:
    rows: int
    probes: int
    tree: Variation
    forest: Variation


def split_stability(model: TreeModel, train: Dataset, settings: Settings) -> SplitStability:
    """Votes at the tree's most important splits, from the root down."""
    tree, seed = model.tree, settings.preparation.seed
    data = sample(train, VOTE_ROWS, VOTE_CELLS, seed)
    resamples = 200 if data.X.size <= SMALL_CELLS else 40
    stumps = Search.of(data, settings.growth).using(
        max_depth=1,
        max_leaf_nodes=None,
        min_impurity_decrease=0,
        max_features=None,
        splitter="best",
    )
    nodes, reached = np.sort(best_first(tree)[:MOST_SPLITS]), tree.apply(data.X)
    members = [tree.below(node)[reached] for node in nodes]

    def winners(rows: Ints, _: np.random.Generator) -> list[Split | None]:
        weights = stumps.rows(rows).weight
        return [
            grow(stumps, stumps.rows(rows[here], weights[here])).split(0) if here.any() else None
            for here in (member[rows] for member in members)
        ]

    by_node = zip(*_on_resamples(winners, data, resamples, seed), strict=True)
    votes = []
    for node, splits in zip(nodes, by_node, strict=True):
        own = tree.splits.at(node)
        won = Counter(split.column if split else NO_SPLIT for split in splits)
        cuts = [split.threshold for split in splits if split and split.column == own.column]
        votes.append(
            Votes(
                node=int(node),
                split=own,
                wins={column: times / resamples for column, times in won.most_common()},
                thresholds=() if own.branches else tuple(sorted(filter(math.isfinite, cuts))),
            )
        )
    return SplitStability(len(data), resamples, votes)


def prediction_stability(
    model: TreeModel, alpha: float, train: Dataset, probes: Dataset, settings: Settings
) -> PredictionStability:
    """Refit the tree at one alpha, and a random forest, on the same resamples."""
    seed, columns = settings.preparation.seed, train.X.shape[1]
    data = sample(train, REFIT_ROWS, REFIT_CELLS, seed)
    X = sample(probes, PROBES, PROBES * columns, seed).X
    grower = Grower(data, settings)
    forest = replace(grower.search, method="cart").using(
        max_features=max(1, math.isqrt(columns) if train.n_classes else columns // 3),
        max_depth=None,
        max_leaf_nodes=None,
        min_impurity_decrease=0,
        splitter="best",
    )

    def predictions(rows: Ints, random: np.random.Generator) -> tuple[Floats, Floats]:
        tree = prune(grower.grow(rows), alpha)
        members = (
            grow(forest, forest.rows(random.choice(rows, len(rows))), seed=int(member_seed))
            for member_seed in random.integers(2**32, size=FOREST_TREES)
        )
        return tree.value[tree.apply(X)], np.mean([m.value[m.apply(X)] for m in members], axis=0)

    of_trees, of_forests = zip(*_on_resamples(predictions, data, REFITS, seed), strict=True)
    return PredictionStability(
        len(data),
        len(X),
        variation(np.array(of_trees), model),
        variation(np.array(of_forests), model),
    )


def variation(values: Floats, model: TreeModel) -> Variation:
    """`values` is refits × rows × class shares, or × 1 for regression."""
    refits = len(values)
    variance = values.var(axis=0, ddof=1)
    if not model.objective.predicts_classes:
        return Variation(None, math.sqrt(variance.mean()))
    called = np.array([model.objective.decide(one) for one in values])
    differing = (called[:, None] != called[None]).mean() * refits / (refits - 1)
    return Variation(float(differing), math.sqrt(variance.sum(axis=1).mean() / 2))


def _on_resamples(
    work: Callable[[Ints, np.random.Generator], T], data: Dataset, times: int, seed: int
) -> list[T]:
    unit_of, finished = data.units, count(1)

    def run(random: np.random.Generator) -> T:
        result = work(bootstrap(unit_of, random), random)
        checkpoint(next(finished) / times)
        return result

    return parallel_map(run, np.random.default_rng(seed).spawn(times))
