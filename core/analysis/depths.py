"""Gini against entropy, and each one's score against depth, on the same folds.

Cutting a tree level by level is a pruning path too, so one set of fold trees scores every depth.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..data.dataset import Dataset
from ..present.conditions import question
from ..settings import Settings
from ..tree.pruning import PruningPath
from ..tree.tree import Tree
from ..types import Ints
from .fitting import Fit, fit_tree
from .sampling import sample
from .validation import Validation, validate

MOST_ROWS = 200_000
MOST_CELLS = 6_000_000
DEEPEST = 20
NAMES = {"gini": "Gini", "entropy": "Entropy"}


@dataclass(frozen=True, eq=False)
class Trial:
    """What one criterion makes of the rows, without a limit on depth or edits by hand."""

    name: str
    rows: int
    depths: Ints
    by_depth: Validation
    first_question: str
    leaves: int
    """This and what follows are of the best subtree by cost-complexity pruning."""
    depth: int
    accuracy: float
    accuracy_se: float
    loss: float
    loss_se: float


def try_criteria(train: Dataset, settings: Settings) -> list[Trial]:
    """Gini and entropy, or squared error alone. Empty where the rows are too few."""
    rows = sample(train, MOST_ROWS, MOST_CELLS, settings.preparation.seed)
    trials = []
    for criterion, name in (NAMES if train.n_classes else {"gini": "Squared error"}).items():
        free = {"growth.criterion": criterion, "growth.max_depth": DEEPEST, "edits": ()}
        fit = fit_tree(rows, settings.set(free))
        if scores := fit.validation:
            trials.append(_trial(name, fit, scores))
    return trials


def _trial(name: str, fit: Fit, scores: Validation) -> Trial:
    deepest, best, root = int(fit.full.depth.max()), fit.best, fit.full.split(0)

    def by_level(tree: Tree) -> PruningPath:
        return PruningPath(tree, np.where(tree.is_leaf, 0.0, np.maximum(deepest - tree.depth, 0)))

    levels = by_level(fit.full)
    folds = [replace(fold, path=by_level(fold.path.tree)) for fold in fit.folds]
    return Trial(
        name=name,
        rows=len(fit.train),
        depths=levels.depth,
        by_depth=validate(levels, folds, fit.train.y, fit.search.class_weights(), fit.train.groups),
        first_question=question(root, fit.train.schema) if root else "none",
        leaves=int(fit.path.leaves[best]),
        depth=int(fit.path.depth[best]),
        accuracy=float(scores.accuracy[best]),
        accuracy_se=float(scores.accuracy_se[best]),
        loss=float(scores.loss[best]),
        loss_se=float(scores.loss_se[best]),
    )


def compare_in_words(trials: list[Trial]) -> str:
    better, *others = sorted(trials, key=lambda trial: trial.loss)
    loss = better.by_depth.loss
    depth = better.depths[np.flatnonzero(loss <= loss.min() + 1e-12 * loss.max())[-1]]
    peak = (
        f"Without pruning, depth {depth} does best." if depth else "No depth beats a single leaf."
    )
    if not others:
        return peak
    if others[0].loss <= better.loss + better.loss_se:
        return (
            f"Gini and entropy are within one standard error of each other: either will do. {peak}"
        )
    return f"{better.name} does better here, by more than one standard error. {peak}"
