"""What each cut-off of a two-class tree catches, and how many false alarms it raises."""

from dataclasses import dataclass

import numpy as np

from ..objective.roc import Ranking
from ..tree.tree import Tree
from ..types import Floats


@dataclass(frozen=True, eq=False)
class TradeOff:
    """Each distinct cut-off that a tree allows, strictest first, on its training rows."""

    cutoffs: Floats
    """The highest cut-off that makes the choice."""
    ranking: Ranking

    @staticmethod
    def of(tree: Tree, positive: int) -> "TradeOff":
        leaves = tree.leaves
        shares = tree.value[leaves, positive]
        weight = tree.rates[leaves][:, [positive, 1 - positive]].T * tree.amounts[leaves]
        ranking = Ranking.of(shares, *weight)
        return TradeOff(np.unique(shares)[::-1], ranking)

    def best_f1(self) -> float:
        """A short cut-off that gives the highest F1."""
        caught, alarms = self.ranking.caught[1:], self.ranking.alarms[1:]
        best = int(np.argmax(caught / (caught + alarms + caught[-1])))
        high, low = self.cutoffs[best], np.append(self.cutoffs, 0.0)[best + 1]
        short = (round(float(high + low) / 2, digits) for digits in range(2, 16))
        return next((cutoff for cutoff in short if low < cutoff < high), float(high))
