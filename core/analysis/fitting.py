"""From training rows and settings to a tree, its pruning path and their cross-validation."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from ..data.dataset import Dataset
from ..objective import objective_for
from ..prepare.resampling import Resampling
from ..runtime.jobs import reserve_memory
from ..runtime.limits import limits
from ..runtime.threads import available_threads, checkpoint, parallel_map
from ..settings import Settings, TreeSettings
from ..tree.absent_levels import with_absent_levels
from ..tree.apply_edits import fixed_nodes_for
from ..tree.early_stopping import LARGE_TABLE_ROWS, MOST_OF_ONE_CLASS
from ..tree.grower import grow
from ..tree.growth import Growth
from ..tree.harder import grow_harder
from ..tree.model import TreeModel
from ..tree.pruning import PruningPath
from ..tree.search import Search
from ..tree.tree import Stop, Tree
from ..types import Bools, Floats, Ints
from .cross_validation import FoldTree, LossCurve, cross_validate, joint_loss, typical_alphas
from .precompile import compile_ahead

SMALL_TABLE_ROWS = 50
"""With fewer training rows, cross-validation is too noisy to rule out every split."""
BOUNDED_TIE = 0.1
"""Monotone bounds keep needless splits from doing harm, so the loss stays level as the tree grows.
Losses within so many standard errors then count as equal."""
USUAL_FOLDS = 10
FEWER_FOLDS = ((500_000, 2), (150_000, 3), (50_000, 5))
"""From so many rows, so many folds choose the size as well as ten do."""
ROWS_A_RARE_ROW = 250
"""A table counts as no larger than this many rows for each row of its smallest class."""
HARDER_FOLDS, HARDER_ROWS = 3, 2_000
"""The harder search is slow, so it runs on only enough folds to hold out so many rows."""
ROWS_A_BLOCK = 16_384


def folds_wanted(train: Dataset, settings: Settings) -> int:
    """The user's number of folds, or else one that suits the table."""
    if settings.folds:
        return settings.folds
    rows = train.n_units
    for view in train.each_target if train.n_classes else ():
        by_class = np.bincount(view.y.astype(np.intp))
        rows = min(rows, ROWS_A_RARE_ROW * int(by_class[by_class > 0].min()))
    return next((folds for least, folds in FEWER_FOLDS if rows >= least), USUAL_FOLDS)


def folds_grown(resampling: Resampling, settings: Settings) -> range:
    """All or, for the harder search, the last few, unless the user has chosen their number."""
    every = range(len(resampling))
    if settings.folds or settings.growth.search == "greedy" or not every:
        return every
    needed = math.ceil(HARDER_ROWS * len(every) / np.count_nonzero(resampling.fold_of >= 0))
    return every[-max(needed, HARDER_FOLDS) :]


def stops_early(train: Dataset, growth: Growth) -> bool:
    """Whether trees on these rows are grown with `early_stopping`."""
    is_open_ended = growth.search == "greedy" and growth.max_leaf_nodes is None
    if not growth.early_stopping or not is_open_ended or len(train) < LARGE_TABLE_ROWS:
        return False
    classes = (view.y.astype(np.intp) for view in train.each_target if view.n_classes)
    return all(np.bincount(y).max() <= MOST_OF_ONE_CLASS * len(y) for y in classes)


class Grower:
    """Grows unpruned trees, with the user's edits, on any of the training rows."""

    def __init__(self, train: Dataset, settings: Settings, search: Search | None = None) -> None:
        self.search = search or replace(
            Search.of(train, settings.growth), stops_early=stops_early(train, settings.growth)
        )
        self.fixed, self.voided = fixed_nodes_for(train, settings.edits)
        self._seed, self._train = settings.preparation.seed, train
        self.folds = folds_wanted(train, settings)
        self._most_bytes = (limits().visitor_bytes or np.inf) / 2 / (self.folds + 1)

    def grow(self, rows: Ints | None = None, in_full: bool = False) -> Tree:
        search = replace(self.search, stops_early=False) if in_full else self.search
        given = search, search.rows(rows), self.fixed, self._seed, self._most_bytes
        is_harder = self.search.growth.search == "harder"
        tree = grow_harder(*given, self._train.groups) if is_harder else grow(*given)
        return with_details(tree, self._train) if rows is None else tree


def with_details(tree: Tree, train: Dataset) -> Tree:
    """The tree with what else its objective keeps of the training rows at each node."""
    objective = objective_for(train.schema.target)
    if (details := objective.node_details(tree, train)) is None:
        return tree
    is_small = objective.smallest_groups(tree.rows, details) < objective.smallest_group
    has_small_child = np.isin(np.arange(len(tree)), tree.parent[is_small])
    tree = replace(tree, details=details).collapse(has_small_child & ~tree.pinned, Stop.SMALL_GROUP)
    return objective.as_shown(tree)


@dataclass(frozen=True, eq=False)
class Fit:
    train: Dataset
    search: Search
    path: PruningPath
    folds: list[FoldTree]
    resampling: Resampling
    loss: LossCurve | None
    """What sizes are chosen by, over all the targets. None where the rows are too few for folds."""
    voided: dict[int, str]
    """The edits that no longer apply, by their position in the settings, each with the reason."""

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [self.resampling.note]
        if len(self.folds) < len(self.resampling):
            notes.append(
                f"To save time, the harder search ran on {len(self.folds)} of the "
                f"{len(self.resampling)} folds, which hold out {self.was_held_out.sum():,} rows."
            )
        return tuple(filter(None, notes))

    @cached_property
    def target_loss(self) -> LossCurve | None:
        """The loss of the active target alone."""
        if not self.folds or not self.train.schema.targets:
            return self.loss
        return cross_validate(self.path, self.folds, self.train, self.search.row_weights())

    def for_target(self, target: int) -> "Fit":
        """The same trees and sizes, with another of several targets active."""
        if target == self.train.active_target:
            return self
        return replace(
            self,
            train=self.train.for_target(target),
            search=self.search.for_target(target),
            path=self.path.for_target(target),
            folds=[fold.for_target(target) for fold in self.folds],
        )

    @property
    def full(self) -> Tree:
        return self.path.tree

    @cached_property
    def best(self) -> int:
        """The step with the lowest cross-validated loss; of several, the smallest tree."""
        loss = self.full.bound_loss
        return self._smallest_within(BOUNDED_TIE if loss is not None and loss.any() else 0.0)

    @cached_property
    def one_se(self) -> int:
        """The smallest tree within one standard error of the best."""
        return self._smallest_within(1.0)

    def _smallest_within(self, errors: float) -> int:
        if self.loss is None:
            return 0
        loss, loss_se = self.loss.mean, self.loss.error
        if len(self.train) < SMALL_TABLE_ROWS and len(loss) > 1 and self.path.leaves[-1] == 1:
            loss = loss[:-1]
        lowest = int(loss.argmin())
        allowed = loss[lowest] + errors * loss_se[lowest] + 1e-12 * loss.max()
        return int(np.flatnonzero(loss <= allowed).max(initial=0))

    def step(self, settings: TreeSettings) -> int:
        """The step of the pruning path that the settings ask for."""
        if not settings.prune:
            return 0
        if settings.leaves:
            return self.path.within(settings.leaves)
        if isinstance(settings.alpha, str):
            return self.best if settings.alpha == "best" else self.one_se
        return self.path.step(settings.alpha)

    def model(self, settings: Settings) -> TreeModel:
        tree = self.path.subtree(self.step(settings))
        model = TreeModel(self.train.schema, tree, metric=settings.metric)
        return model.with_decision_rule(settings.cutoff, settings.costs)

    @cached_property
    def was_held_out(self) -> Bools:
        """Which training rows a grown fold held out. Forward folds never hold out the earliest."""
        answered = np.zeros(len(self.train), np.bool_)
        for fold in self.folds:
            answered[fold.held_out] = True
        return answered

    def held_out(self, step: int) -> Floats:
        """For each training row, the leaf value given it by the fold's tree that never saw it.

        It is NaN for the rows that are not held out.
        """
        typical = typical_alphas(self.path)[step]
        values = np.full((len(self.train), self.full.value.shape[1]), np.nan)
        for fold in self.folds:
            tree = fold.path.tree
            values[fold.held_out] = tree.value[fold.path.pruned_leaf_of(typical)[fold.leaves]]
        return values


def fit_tree(train: Dataset, settings: Settings, search: Search | None = None) -> Fit:
    """An estimator gives its own `search` of these rows, in place of that of the settings."""
    compile_ahead()
    with reserve_memory(2 * train.X.size + 100 * len(train) * available_threads()):
        grower = Grower(train, settings, search)
        resampling = Resampling.of(train, grower.folds, settings.preparation.seed)
        are_small = resampling.forward or (not settings.folds and grower.folds < USUAL_FOLDS)
        grown = folds_grown(resampling, settings)
        path, folds = _grow_all(grower, train, resampling, grown, are_small)
    loss = None
    if folds:
        validate = joint_loss if train.schema.targets else cross_validate
        loss = validate(path, folds, train, grower.search.row_weights())
    return Fit(train, grower.search, path, folds, resampling, loss, grower.voided)


def _grow_all(
    grower: Grower, train: Dataset, resampling: Resampling, grown: range, are_small: bool
) -> tuple[PruningPath, list[FoldTree]]:
    """The main tree and the folds' trees, side by side.

    What chance gains is a fixed amount, so it is a larger share of fewer rows. Where the folds
    `are_small` beside the table, their alphas are scaled to the table's size to make up for that.
    """
    finished = count(1)

    def grow_one(fold: int, in_full: bool = False) -> FoldTree:
        learned, held_out = resampling[fold] if fold >= 0 else (None, np.empty(0, np.intp))
        path = PruningPath.of(grower.grow(learned, in_full))
        if learned is None:
            path = replace(path, tree=with_absent_levels(path.tree, train))
        elif are_small:
            path = PruningPath(path.tree, path.collapse_alpha * (len(learned) / len(train)))
        leaves = np.empty(len(held_out), np.int64)
        for first in range(0, len(held_out), ROWS_A_BLOCK):
            block = slice(first, first + ROWS_A_BLOCK)
            leaves[block] = path.tree.apply(train.X.T.take(held_out[block], axis=1).T)
        checkpoint(min(1.0, next(finished) / (len(grown) + 1)))
        return FoldTree(path, held_out, leaves)

    main, *folds = parallel_map(grow_one, [-1, *grown])
    if not main.path.tree.stopped_early:  # Folds without their noise would make it look harmless.
        again = [at for at, fold in enumerate(folds) if fold.path.tree.stopped_early]
        in_full = parallel_map(lambda at: grow_one(grown[at], in_full=True), again)
        for at, fold in zip(again, in_full, strict=True):
            folds[at] = fold
    return main.path, folds
