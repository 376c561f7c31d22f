"""Which rows are held out: the test rows, and the folds that every model shares.

The units that are dealt out are groups, or else single rows. So a table that was copied ten times
gets the very split that it had before.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..types import Bools, Floats, Ints
from .dataset import Dataset
from .preparation import Preparation


def choose_test_rows(
    y: Floats, classify: bool, groups: Ints | None, preparation: Preparation
) -> tuple[Bools, bool]:
    """Whether each row is a test row, and whether the choice was stratified."""
    is_test = np.zeros(len(y), dtype=bool)
    units = np.arange(len(y))
    if groups is not None:
        units = units[groups == units]
    labels = None
    if classify and preparation.stratify:
        labels = y[units].astype(np.int16)
        divisible = np.bincount(labels)[labels] > 1  # a class of one row stays in training
        units, labels = units[divisible], labels[divisible]

    n_test = math.ceil(preparation.test_size * len(units))
    smaller_side = min(n_test, len(units) - n_test)
    if smaller_side == 0:
        return is_test, False
    if labels is not None and smaller_side < np.count_nonzero(np.bincount(labels)):
        labels = None

    from sklearn.model_selection import train_test_split

    _, test = train_test_split(
        units, test_size=preparation.test_size, random_state=preparation.seed, stratify=labels
    )
    is_test[test] = True
    return (is_test if groups is None else is_test[groups]), labels is not None


class Fold(NamedTuple):
    train: Ints
    held_out: Ints


@dataclass(frozen=True, eq=False)
class Resampling:
    """Pairs of training and held-out rows. Where the rows are too few to part, there are none."""

    block: Ints
    """Each row's block. Fold `k` holds out block `k`."""
    count: int
    forward: bool = False
    """Whether a fold learns only from earlier blocks. Block -1 is then never held out."""
    note: str | None = None
    """Why there are fewer folds than were wanted."""

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, fold: int) -> Fold:
        learned = self.block < fold if self.forward else self.block != fold
        return Fold(np.flatnonzero(learned), np.flatnonzero(self.block == fold))

    def __iter__(self) -> Iterator[Fold]:
        return map(self.__getitem__, range(self.count))

    def take(self, rows: Ints) -> "Resampling":
        """The same folds among some of the rows, less any that are then empty."""
        kept, block = np.unique(self.block[rows], return_inverse=True)
        return Resampling(block - self.forward, len(kept) - self.forward, self.forward)

    @staticmethod
    def of(train: Dataset, wanted: int, seed: int) -> "Resampling":
        """Classes are spread evenly, and the rows of a group stay together."""
        from sklearn.model_selection import KFold, StratifiedKFold

        first = np.unique(train.units, return_index=True)[1]
        if len(first) < 4:
            note = "There are too few rows to cross-validate."
            return Resampling(np.zeros(len(train), np.int8), 0, note=note)
        folds, reason = min(wanted, len(first)), f"there are only {len(first)} training rows"
        labels = (
            train.y[first].astype(np.intp) if train.n_classes else np.zeros(len(first), np.intp)
        )
        counts = np.bincount(labels)
        # A class of one or two rows cannot be scored in any case, so it does not shrink the folds.
        smallest = int(np.where(counts >= 3, counts, len(first)).argmin())
        if 3 <= counts[smallest] < folds:
            folds = int(counts[smallest])
            name = train.schema.target.classes[smallest]
            reason = f"the class {name} has only {folds} training rows"
        labels = np.where(counts[labels] < folds, counts.argmax(), labels)
        splitter = StratifiedKFold if train.n_classes else KFold
        block = np.empty(len(first), np.int8)
        dealt = splitter(folds, shuffle=True, random_state=seed).split(labels, labels)
        for fold, (_, held_out) in enumerate(dealt):
            block[held_out] = fold
        note = f"Cross-validation uses {folds} folds, not {wanted}, because {reason}."
        return Resampling(block[train.units], folds, note=note if folds < wanted else None)
