"""From training rows and settings to a tree, its pruning path and their cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from core.analysis.folds import make_folds
from core.analysis.settings import Alpha, Settings
from core.analysis.validation import Fold, Validation, typical_alphas, validate
from core.data.dataset import Dataset
from core.errors import UserError
from core.limits import limits
from core.threads import checkpoint, parallel_map
from core.tree.edits import Edit
from core.tree.grower import Pin, grow
from core.tree.model import Model
from core.tree.pruning import PruningPath
from core.tree.routing import branches_taken
from core.tree.search import Search
from core.tree.split import Path
from core.tree.tree import Tree
from core.types import Floats, Ints

SMALL_TABLE_ROWS = 50
"""With fewer training rows, cross-validation is too noisy to rule out every split."""


class Grower:
    """Grows unpruned trees, with the user's edits, on any of the training rows."""

    def __init__(self, train: Dataset, settings: Settings) -> None:
        self.search = Search.of(train, settings.growth)
        self.pins, self.voided = pins_for(train, settings.edits)
        self._seed = settings.preparation.seed
        self._most_bytes = (limits().visitor_bytes or np.inf) / 2 / (settings.folds + 1)

    def grow(self, rows: Ints | None = None) -> Tree:
        return grow(self.search, self.search.rows(rows), self.pins, self._seed, self._most_bytes)


@dataclass(frozen=True, eq=False)
class Fit:
    train: Dataset
    search: Search
    path: PruningPath
    folds: list[Fold]
    fold_of: Ints
    validation: Validation | None
    voided: dict[int, str]
    """The edits that no longer apply, by their position in the settings, each with the reason."""
    notes: tuple[str, ...]

    @property
    def full(self) -> Tree:
        return self.path.tree

    @cached_property
    def best(self) -> int:
        """The step with the lowest cross-validated loss; of several, the smallest tree."""
        return self._smallest_within(0.0)

    @cached_property
    def one_se(self) -> int:
        """The smallest tree within one standard error of the best."""
        return self._smallest_within(1.0)

    def _smallest_within(self, errors: float) -> int:
        if self.validation is None:
            return 0
        loss = self.validation.loss
        if len(self.train) < SMALL_TABLE_ROWS and len(loss) > 1 and self.path.leaves[-1] == 1:
            loss = loss[:-1]
        lowest = int(loss.argmin())
        allowed = loss[lowest] + errors * self.validation.loss_se[lowest] + 1e-12 * loss.max()
        return int(np.flatnonzero(loss <= allowed).max(initial=0))

    def step(self, alpha: Alpha) -> int:
        if isinstance(alpha, str):
            return self.best if alpha == "best" else self.one_se
        return self.path.step(alpha)

    def model(self, alpha: Alpha, cutoff: float | None = None) -> Model:
        two_classes = self.train.n_classes == 2
        tree = self.path.subtree(self.step(alpha))
        return Model(self.train.schema, tree, cutoff if two_classes else None)

    def held_out(self, alpha: Alpha) -> Floats:
        """For each training row, the leaf value given it by the fold's tree that never saw it."""
        typical = typical_alphas(self.path)[self.step(alpha)]
        values = np.tile(self.full.value[0], (len(self.train), 1))
        for fold in self.folds:
            tree = fold.path.tree
            values[fold.held_out] = tree.value[fold.path.stand_ins(typical)[fold.leaves]]
        return values


def fit_tree(train: Dataset, settings: Settings) -> Fit:
    grower = Grower(train, settings)
    fold_of, note = make_folds(train, settings.folds, settings.preparation.seed)
    n_folds = int(fold_of.max()) + 1 if fold_of.any() else 0
    finished = count(1)

    def fit_fold(fold: int) -> Fold:
        held_out = np.flatnonzero(fold_of == fold)
        tree = grower.grow(np.flatnonzero(fold_of != fold))
        checkpoint(next(finished) / n_folds)
        return Fold(PruningPath.of(tree), held_out, tree.apply(train.take(held_out).X))

    path = PruningPath.of(grower.grow())
    folds = parallel_map(fit_fold, range(n_folds))
    weights = grower.search.class_weights()
    validation = validate(path, folds, train.y, weights, train.groups) if folds else None
    notes = (note,) if note else ()
    return Fit(train, grower.search, path, folds, fold_of, validation, grower.voided, notes)


def pins_for(train: Dataset, edits: Sequence[Edit]) -> tuple[dict[Path, Pin], dict[int, str]]:
    """The pins of the edits that apply to these rows, and why each of the others does not."""
    pins: dict[Path, Pin] = {}
    voided = {}
    for position, edit in enumerate(edits):
        try:
            needed = _pins_of(edit, train)
            if any(pins[path].split != pin.split for path, pin in needed.items() if path in pins):
                raise UserError("another edit has changed the way to its node")
        except UserError as reason:
            voided[position] = str(reason)
            continue
        pins |= {path: pin for path, pin in needed.items() if pin.by_hand or path not in pins}
    return pins, voided


def _pins_of(edit: Edit, train: Dataset) -> dict[Path, Pin]:
    """The pins that an edit needs, or a UserError that says why it cannot have them."""
    if edit.target != train.schema.target.name:
        raise UserError(f"it was made to predict {edit.target}")
    pins: dict[Path, Pin] = {}
    rows = np.arange(len(train))
    for depth, named in enumerate((*edit.route, edit.split)):
        is_last = depth == len(edit.route)
        split = named.resolve(train.schema) if named else None
        pins[edit.path[:depth]] = Pin(split, by_hand=is_last and edit.action == "split")
        if named and split:
            taken = branches_taken(split, train.X[rows, split.column])
            if not np.bincount(taken, minlength=split.n_branches).all():
                raise UserError(f"a branch of the split on {named.column} now has no rows")
            rows = rows if is_last else rows[taken == edit.path[depth]]
    return pins
