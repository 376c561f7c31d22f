"""Cross-validating every subtree at once, as rpart does.

One tree is grown for each fold. Its held-out rows are routed once, which gives the loss that
each node would have as a leaf; the loss at any alpha is then a sum over the leaves at that alpha.
A step of the main tree is judged at the geometric mean of the alphas at which it begins and ends.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..data.dataset import Dataset
from ..tree.kernels.jit import kernel
from ..tree.pruning import PruningPath
from ..tree.tree import Tree
from ..types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Validation:
    """Scores for each step of a pruning path, weighted as the tree's rows are.

    The loss is the Brier score (from 0 to 1, halved from its usual sum over classes) or the mean
    squared error. For regression, R² stands in for accuracy.
    """

    train_loss: Floats
    loss: Floats
    loss_se: Floats
    train_accuracy: Floats
    accuracy: Floats
    accuracy_se: Floats


@dataclass(frozen=True, eq=False)
class FoldTree:
    path: PruningPath
    held_out: Ints
    leaves: Ints
    """The leaf of the fold's unpruned tree that each held-out row reaches."""

    def viewing(self, target: int) -> "FoldTree":
        return replace(self, path=self.path.viewing(target))


def typical_alphas(path: PruningPath) -> Floats:
    return np.append(np.sqrt(path.alphas[:-1]) * np.sqrt(path.alphas[1:]), np.finfo(float).max / 2)


def cross_validate(
    path: PruningPath, folds: list[FoldTree], train: Dataset, weights: Floats
) -> Validation:
    """The scores of the target in view, on the rows that a fold held out, each with its weight."""
    tree, y = path.tree, train.y
    answered = np.concatenate([fold.held_out for fold in folds])
    n_independent = _independent_rows(train, weights, answered)
    amounts = [
        _losses(fold.path.tree, fold.leaves, y[fold.held_out], weights[fold.held_out])
        for fold in folds
    ]
    loss, squares, right = _over_steps(path, folds, amounts) / weights[answered].sum()
    loss_se = np.sqrt(np.maximum(squares - loss**2, 0.0) / n_independent)

    share = tree.weight / tree.weight[0]
    found = tree.value if tree.unbounded is None else tree.unbounded
    moved = ((tree.value - found) ** 2).sum(axis=1)
    if not tree.counts.shape[1]:
        train_loss = path.sum_over_leaves(share * (tree.impurity + moved)).clip(0)
        centred = y[answered] - y[answered[0]]
        centred -= np.average(centred, weights=weights[answered])
        variance = np.average(centred**2, weights=weights[answered]) or 1.0
        train_r2 = 1 - train_loss / (tree.impurity[0] or 1.0)
        r2, r2_se = 1 - loss / variance, loss_se / variance
        return Validation(train_loss, loss, loss_se, train_r2, r2, r2_se)
    called = found[np.arange(len(tree)), tree.value.argmax(axis=1)]
    return Validation(
        train_loss=path.sum_over_leaves(share * (1 - (found**2).sum(axis=1) + moved) / 2).clip(0),
        loss=loss,
        loss_se=loss_se,
        train_accuracy=path.sum_over_leaves(share * called).clip(0, 1),
        accuracy=right.clip(0, 1),
        accuracy_se=np.sqrt(np.maximum(right * (1 - right), 0.0) / n_independent),
    )


def joint_loss(
    path: PruningPath, folds: list[FoldTree], train: Dataset, weights: Floats
) -> tuple[Floats, Floats]:
    """The mean loss of several targets, each by its importance, and its standard error."""
    scales = np.sqrt(np.array(path.tree.importance) / len(train.schema.targets))
    scales /= np.sqrt(2) if train.n_classes else 1.0
    views = train.each_target

    def amounts(fold: FoldTree) -> Floats:
        tree, rows = fold.path.tree, fold.held_out
        wanted = [
            view.y[rows, None] == np.arange(view.n_classes)
            if view.n_classes
            else view.y[rows, None]
            for view in views
        ]
        given, actual = (
            np.hstack([scale * values for scale, values in zip(scales, side, strict=True)])
            for side in ([view.value for view in tree.views], wanted)
        )
        return _distances(tree.parent, given, fold.leaves, actual, weights[rows])

    answered = np.concatenate([fold.held_out for fold in folds])
    loss, squares, _ = _over_steps(path, folds, list(map(amounts, folds))) / weights[answered].sum()
    variance = np.maximum(squares - loss**2, 0.0)
    return loss, np.sqrt(variance / _independent_rows(train, weights, answered))


def _independent_rows(train: Dataset, weights: Floats, rows: Ints) -> float:
    """Kish's effective size: groups and uneven weights make for fewer rows than there seem."""
    by_unit = weights[rows]
    if train.groups is not None:
        by_unit = np.asarray(np.bincount(train.units[rows], by_unit), np.float64)
    elif train.sizes is not None and train.n_originals == train.size:
        return float(by_unit.sum() ** 2 / (by_unit**2 / train.sizes[rows]).sum())
    return float(by_unit.sum() ** 2 / (by_unit**2).sum())


def _over_steps(path: PruningPath, folds: list[FoldTree], amounts: list[Floats]) -> Floats:
    """Each fold's kinds of amounts, one a node, summed over all the folds' leaves at each step."""
    alphas = typical_alphas(path)
    sums = [
        [fold.path.sum_over_leaves(amount, alphas) for amount in own]
        for fold, own in zip(folds, amounts, strict=True)
    ]
    return np.maximum(np.sum(sums, axis=0), 0.0)


def _losses(tree: Tree, leaves: Ints, y: Floats, weights: Floats) -> Floats:
    """For each node as a leaf: its held-out rows' loss, squared loss, and weight called right."""
    if not (n_classes := tree.counts.shape[1]):
        means = np.ascontiguousarray(tree.value)
        return _distances(tree.parent, means, leaves, y.reshape(-1, 1), weights)
    cells = np.bincount(leaves * n_classes + y.astype(np.intp), weights, tree.value.size)
    weight = tree.subtree_sums(cells.reshape(-1, n_classes))
    brier = ((tree.value**2).sum(axis=1, keepdims=True) + 1) / 2 - tree.value
    right = weight[np.arange(len(tree)), tree.value.argmax(axis=1)]
    return np.array([(weight * brier).sum(axis=1), (weight * brier**2).sum(axis=1), right])


@kernel
def _distances(parent: Ints, given: Floats, leaves: Ints, actual: Floats, weight: Floats) -> Floats:
    """`_losses`, where a loss is the squared distance from a node's answer to a row's."""
    sums = np.zeros((len(parent), 3))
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
