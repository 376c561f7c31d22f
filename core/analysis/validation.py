"""Cross-validating every subtree at once, as rpart does.

One tree is grown for each fold. Its held-out rows are routed once, which gives the loss that
each node would have as a leaf; the loss at any alpha is then a sum over the leaves at that alpha.
A step of the main tree is judged at the geometric mean of the alphas at which it begins and ends.
"""

from dataclasses import dataclass

import numpy as np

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


def typical_alphas(path: PruningPath) -> Floats:
    return np.append(np.sqrt(path.alphas[:-1]) * np.sqrt(path.alphas[1:]), np.finfo(float).max / 2)


def validate(
    path: PruningPath, folds: list[FoldTree], y: Floats, class_weights: Floats, groups: Ints | None
) -> Validation:
    tree, alphas = path.tree, typical_alphas(path)
    sums = np.zeros((3, len(alphas)))
    for fold in folds:
        amounts = _held_out_losses(fold.path.tree, fold.leaves, y[fold.held_out], class_weights)
        sums += [fold.path.sum_over_leaves(amount, alphas) for amount in amounts]
    weights = class_weights[y.astype(np.intp)] if len(class_weights) else np.ones(len(y))
    # Copies and heavy weights make for fewer independent rows than there seem to be.
    by_unit = weights if groups is None else np.bincount(groups - groups.min(), weights)
    n_independent = by_unit.sum() ** 2 / (by_unit**2).sum()
    loss, squares, right = np.maximum(sums, 0.0) / weights.sum()
    loss_se = np.sqrt(np.maximum(squares - loss**2, 0.0) / n_independent)
    if not len(class_weights):
        variance = tree.impurity[0] or 1.0
        train_r2, r2 = 1 - path.impurity / variance, 1 - loss / variance
        return Validation(path.impurity, loss, loss_se, train_r2, r2, loss_se / variance)
    share = tree.weight / tree.weight[0]
    return Validation(
        train_loss=path.sum_over_leaves(share * (1 - (tree.value**2).sum(axis=1)) / 2).clip(0),
        loss=loss,
        loss_se=loss_se,
        train_accuracy=path.sum_over_leaves(share * tree.value.max(axis=1)).clip(0, 1),
        accuracy=right.clip(0, 1),
        accuracy_se=np.sqrt(np.maximum(right * (1 - right), 0.0) / n_independent),
    )


def _held_out_losses(
    tree: Tree, leaves: Ints, y: Floats, class_weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each node as a leaf: its rows' loss, squared loss, and weight called right."""
    if n_classes := len(class_weights):
        cells = np.bincount(leaves * n_classes + y.astype(np.intp), minlength=tree.value.size)
        weight = tree.subtree_sums(cells.reshape(-1, n_classes)) * class_weights
        brier = ((tree.value**2).sum(axis=1, keepdims=True) + 1) / 2 - tree.value
        right = weight[np.arange(len(tree)), tree.value.argmax(axis=1)]
        return (weight * brier).sum(axis=1), (weight * brier**2).sum(axis=1), right
    loss, squares = np.zeros((2, len(tree)))
    nodes = leaves
    while len(nodes):
        error = (y - tree.value[nodes, 0]) ** 2
        np.add.at(loss, nodes, error)
        np.add.at(squares, nodes, error**2)
        y, nodes = y[nodes > 0], tree.parent[nodes[nodes > 0]]
    return loss, squares, np.zeros(len(tree))
