"""Gini against entropy, and each one's score against depth, on the same folds.

Cutting a tree level by level is a pruning path too, so one set of fold trees scores every depth.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..data.dataset import Dataset
from ..settings import Settings
from ..tree.pruning import PruningPath
from ..tree.split import Split
from ..tree.tree import Tree
from ..types import Ints
from .cross_validation import Validation, cross_validate
from .fitting import Fit, fit_tree
from .sampling import sample

MOST_ROWS = 200_000
MOST_CELLS = 6_000_000
DEEPEST = 20


@dataclass(frozen=True, eq=False)
class Trial:
    """What one criterion makes of the rows, without a limit on depth or edits by hand."""

    criterion: str
    rows: int
    depths: Ints
    by_depth: Validation
    first_split: Split | None
    leaves: int
    """This and what follows are of the best subtree by cost-complexity pruning."""
    depth: int
    accuracy: float
    accuracy_se: float
    loss: float
    loss_se: float

    @property
    def best_depth(self) -> int:
        """Without pruning. Of equals, the least."""
        loss = self.by_depth.loss
        return int(self.depths[np.flatnonzero(loss <= loss.min() + 1e-12 * loss.max())[-1]])

    def is_level_with(self, better: "Trial") -> bool:
        return self.loss <= better.loss + better.loss_se


def try_criteria(train: Dataset, settings: Settings) -> list[Trial]:
    """Gini and entropy, or squared error alone. Empty where the rows are too few."""
    rows = sample(train, MOST_ROWS, MOST_CELLS, settings.preparation.seed)
    trials = []
    for criterion in ("gini", "entropy") if train.n_classes else ("gini",):
        free = {"growth.criterion": criterion, "growth.max_depth": DEEPEST, "edits": ()}
        fit = fit_tree(rows, settings.greedy.set(free))
        if scores := fit.validation:
            trials.append(_trial(fit, scores))
    return trials


def _trial(fit: Fit, scores: Validation) -> Trial:
    deepest, best = int(fit.full.depth.max()), fit.best

    def by_level(tree: Tree) -> PruningPath:
        return PruningPath(tree, np.where(tree.is_leaf, 0.0, np.maximum(deepest - tree.depth, 0)))

    levels = by_level(fit.full)
    folds = [replace(fold, path=by_level(fold.path.tree)) for fold in fit.folds]
    return Trial(
        criterion=fit.full.criterion,
        rows=len(fit.train),
        depths=levels.depth,
        by_depth=cross_validate(levels, folds, fit.train, fit.search.row_weights()),
        first_split=fit.full.split(0),
        leaves=int(fit.path.leaves[best]),
        depth=int(fit.path.depth[best]),
        accuracy=float(scores.accuracy[best]),
        accuracy_se=float(scores.accuracy_se[best]),
        loss=float(scores.loss[best]),
        loss_se=float(scores.loss_se[best]),
    )
