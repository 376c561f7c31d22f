"""Cross-validating every subtree at once, as rpart does.

One tree is grown for each fold. Its held-out rows are routed once, which gives the loss that
each node would have as a leaf; the loss at any alpha is then a sum over the leaves at that alpha.
A step of the main tree is judged at the geometric mean of the alphas at which it begins and ends.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..data.dataset import Dataset
from ..objective import objective_for
from ..runtime.jit import kernel
from ..tree.pruning import PruningPath
from ..types import Floats, Ints


@dataclass(frozen=True, eq=False)
class LossCurve:
    """The cross-validated loss at each step of a pruning path, weighted as the tree's rows are."""

    mean: Floats
    error: Floats
    """Its standard error."""
    root: float
    """The loss of a single leaf, which the path does not reach where edits pin a split."""


@dataclass(frozen=True, eq=False)
class FoldTree:
    path: PruningPath
    held_out: Ints
    leaves: Ints
    """The leaf of the fold's unpruned tree that each held-out row reaches."""

    def for_target(self, target: int) -> "FoldTree":
        return replace(self, path=self.path.for_target(target))


def typical_alphas(path: PruningPath) -> Floats:
    """The alpha at which each step is judged in the folds' trees."""
    return np.append(np.sqrt(path.alphas[:-1]) * np.sqrt(path.alphas[1:]), np.finfo(float).max / 2)


def cross_validate(
    path: PruningPath, folds: list[FoldTree], train: Dataset, weights: Floats
) -> LossCurve:
    """The objective's loss on the rows that the folds held out. `weights` has one for each row."""
    objective = objective_for(train.schema.target)

    def loss_sums(fold: FoldTree, by_row: Floats) -> Floats:
        tree, rows = fold.path.tree, fold.held_out
        sums = objective.node_sums(tree, fold.leaves, train.y[rows], by_row[rows])
        return objective.loss_sums(tree.value, sums)

    return _curve(path, folds, loss_sums, train, weights)


def training_loss(path: PruningPath, leaves: Ints, train: Dataset, weights: Floats) -> Floats:
    """The same loss on the training rows, which reach those `leaves` of the unpruned tree."""
    objective = objective_for(train.schema.target)
    tree = objective.as_grown(path.tree)
    losses, *_ = objective.loss_sums(
        tree.value, objective.node_sums(tree, leaves, train.y, weights)
    )
    return np.maximum(path.sum_over_leaves(losses), 0.0) / weights.sum()


def joint_loss(
    path: PruningPath, folds: list[FoldTree], train: Dataset, weights: Floats
) -> LossCurve:
    """The mean squared distance between the nodes' values and the rows', over several targets.

    Each target counts by its importance.
    """
    scales = np.sqrt(np.array(path.tree.importance) / len(train.schema.targets))
    targets = [(objective_for(one.schema.target), one.y) for one in train.each_target]

    def side_by_side(values: list[Floats]) -> Floats:
        return np.hstack([scale * own for scale, own in zip(scales, values, strict=True)])

    def loss_sums(fold: FoldTree, by_row: Floats) -> Floats:
        tree, rows = fold.path.tree, fold.held_out
        given = side_by_side([view.value for view in tree.views])
        actual = side_by_side([objective.as_values(y[rows]) for objective, y in targets])
        return _squared_distances(tree.parent, given, fold.leaves, actual, by_row[rows])

    return _curve(path, folds, loss_sums, train, weights)


def _curve(
    path: PruningPath,
    folds: list[FoldTree],
    loss_sums: Callable[[FoldTree, Floats], Floats],
    train: Dataset,
    weights: Floats,
) -> LossCurve:
    """`loss_sums` gives a fold's `Objective.loss_sums` under some weights of the training rows.

    If they have a third row, of squared differences from the root's losses, the errors go by that.
    """
    alphas = typical_alphas(path)
    held_out = np.concatenate([fold.held_out for fold in folds])

    def moments(by_row: Floats) -> tuple[Floats, float]:
        """The weighted means of those sums at each step, and the mean loss at the root."""
        sums, whole = [loss_sums(fold, by_row) for fold in folds], by_row[held_out].sum()
        by_fold = [
            [fold.path.sum_over_leaves(by_node, alphas) for by_node in own]
            for fold, own in zip(folds, sums, strict=True)
        ]
        at_root = sum(own[0, 0] for own in sums)
        return np.maximum(np.sum(by_fold, axis=0), 0.0) / whole, at_root / whole

    found, root = moments(weights)
    mean = found[0]
    if train.response_weights is not None:
        # A row adds its loss for one unit of exposure, times its exposure, and so the exposure's
        # square to the variance. An event in a short exposure would otherwise swamp all the others.
        found, _ = moments(weights * train.response_weights)
    centre, squares, *paired = found
    variance = paired[0] if paired else np.maximum(squares - centre**2, 0.0) + (centre - mean) ** 2
    return LossCurve(mean, np.sqrt(variance / _independent_rows(train, weights, held_out)), root)


def _independent_rows(train: Dataset, weights: Floats, rows: Ints) -> float:
    """Kish's effective size: groups and uneven weights make for fewer rows than there seem."""
    by_unit = weights[rows]
    if train.groups is not None:
        by_unit = np.asarray(np.bincount(train.units[rows], by_unit), np.float64)
    elif train.frequency_weights is not None and train.n_originals == train.size:
        return float(by_unit.sum() ** 2 / (by_unit**2 / train.frequency_weights[rows]).sum())
    return float(by_unit.sum() ** 2 / (by_unit**2).sum())


@kernel
def _squared_distances(
    parent: Ints, given: Floats, leaves: Ints, actual: Floats, weight: Floats
) -> Floats:
    """`Objective.loss_sums`, where a loss is the squared distance from a node to a row."""
    sums = np.zeros((len(parent), 2))
    for row in range(len(leaves)):
        node = leaves[row]
        while node >= 0:
            loss = 0.0
            for k in range(given.shape[1]):
                loss += (given[node, k] - actual[row, k]) ** 2
            sums[node, 0] += weight[row] * loss
            sums[node, 1] += weight[row] * loss**2
            node = parent[node]
    return sums.T
