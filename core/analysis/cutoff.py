"""Where to draw the line between two classes, and what a line means in people's terms.

A cut-off is compared with a leaf's weighted share, while costs and counts are about real rows.
Class weights multiply every leaf's odds by one factor, which converts between the two.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..tree.model import TreeModel
from ..tree.tree import Tree
from ..types import Floats


@dataclass(frozen=True, eq=False)
class TradeOff:
    """Each distinct choice that a tree allows, strictest first, on its training rows."""

    cutoffs: Floats
    """The highest cut-off that makes the choice."""
    caught: Floats
    alarms: Floats

    @staticmethod
    def of(model: TreeModel, positive: int) -> "TradeOff":
        tree = model.tree
        shares, rank = np.unique(-tree.value[tree.leaves, positive], return_inverse=True)
        caught, alarms = (
            np.bincount(rank, tree.counts[tree.leaves, k]).cumsum()
            for k in (positive, 1 - positive)
        )
        return TradeOff(-shares, caught, alarms)

    @property
    def recall(self) -> Floats:
        return self.caught / max(self.caught[-1], 1)

    @property
    def precision(self) -> Floats:
        return self.caught / (self.caught + self.alarms)

    def best_f1(self) -> float:
        """A short cut-off that gives the highest F1."""
        best = int(np.argmax(self.caught / (self.caught + self.alarms + self.caught[-1])))
        high, low = self.cutoffs[best], np.append(self.cutoffs, 0.0)[best + 1]
        short = (round(float(high + low) / 2, digits) for digits in range(2, 16))
        return next((cutoff for cutoff in short if low < cutoff < high), float(high))


def class_weights(tree: Tree) -> Floats:
    """What one row of each class weighed while the tree grew."""
    return tree.value[0] * tree.weight[0] / np.maximum(tree.counts[0], 1)


def cutoff_for_costs(tree: Tree, positive: int, miss: float, false_alarm: float) -> float:
    """The cut-off that makes the training rows' errors cheapest, at every size of the tree."""
    odds = false_alarm / miss * _odds_factor(tree, positive)
    return float(f"{odds / (1 + odds):.12g}")


def implied_cost(tree: Tree, positive: int, cutoff: float) -> float:
    """How many false alarms one miss must be worth for this cut-off to be the cheapest."""
    return (1 - cutoff) / cutoff * _odds_factor(tree, positive) if cutoff else math.inf


def _odds_factor(tree: Tree, positive: int) -> float:
    weights = class_weights(tree)
    return float(weights[positive] / weights[1 - positive]) if weights.all() else 1.0
