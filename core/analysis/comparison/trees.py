"""Other libraries' trees and the random forest, bounded like the SVMs in the work of one call."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...runtime.threads import CORES, available_threads, checkpoint
from ...wording import count
from .learner import Fitted, Problem
from .recipe import Recipe
from .snap import load_snapml

FOREST_TREES = 100
FOREST_BATCH = 10
FOREST_POOL_CELLS = 5_000_000
TREE_WORK = 60_000
"""The rows that one tree of the forest draws, times the inputs that it tries at a split."""
TREE_VALUES = 50_000
"""The leaves of one tree times the classes, which is what a forest's memory grows with."""
PEER_NOTE = "Grown on the SVMs' inputs with your tree's depth and leaf size, and not pruned."


def fit_forest(recipe: Recipe, problem: Problem) -> Fitted:
    rows, width = problem.X.shape
    # Breiman's choices, except that a third of a few inputs is too few for regression.
    tried = int(width**0.5 if problem.n_classes else min(width, np.clip(width / 3, 10, 30)))
    drawn = min(
        rows, int(np.clip(TREE_WORK / tried / max(1, problem.n_classes / 15), 2_000, 15_000))
    )
    leaves = TREE_VALUES // max(problem.n_classes, 1)
    forest = (RandomForestClassifier if problem.n_classes else RandomForestRegressor)(
        max_features=tried,
        max_samples=drawn,
        max_leaf_nodes=leaves if leaves < drawn / 2 else None,
        n_jobs=available_threads() if drawn > 2_000 else 1,
        random_state=recipe.seed,
        warm_start=True,
    )
    X = np.asfortranarray(problem.X, dtype=np.float32)
    for trees in range(FOREST_BATCH, FOREST_TREES + 1, FOREST_BATCH):
        checkpoint()
        forest.set_params(n_estimators=trees).fit(X, problem.y, sample_weight=problem.weights)
    forest.set_params(n_jobs=1)  # Runs of rows are scored side by side instead.
    total = int(sum(tree.get_n_leaves() for tree in forest.estimators_))
    notes = [f"Each tree draws {drawn:,} rows."] if drawn < rows else []
    if forest.max_leaf_nodes:
        notes.append(f"Each tree has at most {leaves:,} leaves.")
    size = f"{FOREST_TREES} trees, {count(total, 'leaf')}"
    return Fitted(forest, size, notes=tuple(notes))


def fit_sklearn_tree(recipe: Recipe, problem: Problem) -> Fitted:
    growth = recipe.growth
    shape = growth.model_dump(include={"max_depth", "min_samples_split", "max_leaf_nodes"})
    shape |= {"min_samples_leaf": growth.leaf_size(len(problem.y)), "random_state": recipe.seed}
    if problem.n_classes:
        criterion = "gini" if growth.criterion == "gini" else "entropy"
        tree = DecisionTreeClassifier(criterion=criterion, **shape)
    else:
        tree = DecisionTreeRegressor(**shape)
    tree.fit(problem.X, problem.y, sample_weight=problem.weights)
    return Fitted(tree, count(tree.get_n_leaves(), "leaf"), notes=(PEER_NOTE,))


def fit_snap_tree(recipe: Recipe, problem: Problem) -> Fitted:
    snapml = load_snapml()
    tree = (snapml.DecisionTreeClassifier if problem.n_classes else snapml.DecisionTreeRegressor)(
        max_depth=recipe.growth.max_depth,
        min_samples_leaf=recipe.growth.leaf_size(len(problem.y)),
        random_state=recipe.seed,
        n_jobs=min(CORES, 2),
    )
    tree.fit(problem.X, problem.y, sample_weight=problem.weights)
    return Fitted(tree, "not reported", notes=(PEER_NOTE,))
