"""Gini against entropy, and each one's score against depth, on the same folds.

Cutting a tree level by level is a pruning path too, so one set of fold trees scores every depth.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..objective import objective_of
from ..objective.metrics import Metric
from ..settings import Settings
from ..tree.pruning import PruningPath
from ..tree.split import Split
from ..tree.tree import Tree
from ..types import Ints
from .cross_validation import LossCurve, cross_validate
from .fitting import Fit, fit_tree
from .sampling import sample
from .size_curves import FoldSums, ScoreCurve
from .tally import Tally

MOST_ROWS = 200_000
MOST_CELLS = 6_000_000
DEEPEST = 20


@dataclass(frozen=True, eq=False)
class Curves:
    """The loss and the headline metric at every step of a path."""

    loss: LossCurve
    headline: ScoreCurve


@dataclass(frozen=True, eq=False)
class Trial:
    """What one criterion makes of the rows, without a limit on depth or edits by hand."""

    criterion: str
    rows: int
    depths: Ints
    by_depth: Curves
    first_split: Split | None
    leaves: int
    """This and what follows are of the best subtree by cost-complexity pruning."""
    depth: int
    score: float
    score_se: float
    loss: float
    loss_se: float

    @property
    def best_depth(self) -> int:
        """Without pruning. Of equals, the least."""
        loss = self.by_depth.loss.mean
        return int(self.depths[np.flatnonzero(loss <= loss.min() + 1e-12 * loss.max())[-1]])

    def is_level_with(self, better: "Trial") -> bool:
        return self.loss <= better.loss + better.loss_se


def try_criteria(train: Dataset, settings: Settings) -> list[Trial]:
    """A trial of each of the objective's first two criteria. Empty where the rows are too few."""
    rows = sample(train, MOST_ROWS, MOST_CELLS, settings.preparation.seed)
    objective, trials = objective_of(train, settings.metric), []
    for criterion in objective.criteria[:2]:
        free: dict[str, Any] = {"growth.max_depth": DEEPEST, "edits": ()}
        if len(objective.criteria) > 1:
            free["growth.criterion"] = criterion
        fit = fit_tree(rows, settings.greedy.set(free))
        if fit.folds:
            trials.append(_trial(fit, objective.headline_metric))
    return trials


def _trial(fit: Fit, metric: Metric) -> Trial:
    assert fit.target_loss
    train, deepest, best = fit.train, int(fit.full.depth.max()), fit.best
    tally, weights = Tally.of(fit.full, train), fit.search.row_weights()

    def by_level(tree: Tree) -> PruningPath:
        return PruningPath(tree, np.where(tree.is_leaf, 0.0, np.maximum(deepest - tree.depth, 0)))

    levels = by_level(fit.full)
    folds = [replace(fold, path=by_level(fold.path.tree)) for fold in fit.folds]
    by_depth = Curves(
        loss=cross_validate(levels, folds, train, weights),
        headline=FoldSums(levels, folds, train, tally).curve(metric, range(len(levels.alphas))),
    )
    pruned = FoldSums.of(fit, tally).curve(metric, [best])
    return Trial(
        criterion=fit.full.criterion,
        rows=len(train),
        depths=levels.depth,
        by_depth=by_depth,
        first_split=fit.full.split(0),
        leaves=int(fit.path.leaves[best]),
        depth=int(fit.path.depth[best]),
        score=float(pruned.held_out[0]),
        score_se=float(pruned.error[0]),
        loss=float(fit.target_loss.mean[best]),
        loss_se=float(fit.target_loss.error[best]),
    )
