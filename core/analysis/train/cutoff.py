"""Where to draw the line between two classes, and what a line means in people's terms.

A cut-off is compared with a leaf's weighted share, while costs and counts are about real rows.
Class weights multiply every leaf's odds by one factor, which converts between the two.
"""

import math
from dataclasses import dataclass

import numpy as np

from core.analysis.scores import Scores
from core.data.wording import count
from core.tree.model import Model
from core.tree.tree import Tree
from core.types import Floats


@dataclass(frozen=True, eq=False)
class TradeOff:
    """Each distinct choice that a tree allows, strictest first, on its training rows."""

    cutoffs: Floats
    """The highest cut-off that makes the choice."""
    caught: Floats
    alarms: Floats

    @staticmethod
    def of(model: Model, positive: int) -> "TradeOff":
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


def in_words(scores: Scores) -> str:
    """What a two-class model does to the positive class, in one sentence."""
    if (positive := scores.positive) is None:
        raise ValueError("A cut-off needs exactly two classes.")
    name, actual = f"“{scores.classes[positive]}”", sum(scores.confusion[positive])
    caught, alarms = (scores.confusion[k][positive] for k in (positive, 1 - positive))
    raised = count(alarms, "false alarm") if alarms else "no false alarms"
    if not actual:
        return f"There is no {name} row to catch; it raises {raised}."
    if not caught:
        return f"Catches none of the {actual:,} {name} rows, and raises {raised}."
    catches = f"Catches {caught:,} of {actual:,} {name} rows ({caught / actual:.0%})"
    if not alarms:
        return f"{catches}, with no false alarms."
    if alarms >= caught:
        each = _short(alarms / caught)
        return f"{catches}, with {each} false alarm{'' if each == '1' else 's'} for each."
    return f"{catches}, with one false alarm for every {_short(caught / alarms)} caught."


def _odds_factor(tree: Tree, positive: int) -> float:
    weights = class_weights(tree)
    return float(weights[positive] / weights[1 - positive]) if weights.all() else 1.0


def _short(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}".removesuffix(".0")
