"""Choosing the test rows, with scikit-learn's `train_test_split`.

Where rows are copies, the originals are split and each copy follows its original. A table copied
ten times therefore gets the very split that it had before.
"""

import math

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


def make_folds(train: Dataset, wanted: int, seed: int) -> tuple[Ints, str | None]:
    """Each row's fold, and a note if there are fewer folds than wanted.

    Classes are spread evenly, and copies of a row stay together. All rows get fold 0 where
    there are too few to part.
    """
    from sklearn.model_selection import KFold, StratifiedKFold

    groups = np.arange(len(train)) if train.groups is None else train.groups
    _, first, unit_of = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) < 4:
        return np.zeros(len(train), np.int64), "There are too few rows to cross-validate."
    folds, reason = min(wanted, len(first)), f"there are only {len(first)} training rows"
    labels = train.y[first].astype(np.intp) if train.n_classes else np.zeros(len(first), np.intp)
    counts = np.bincount(labels)
    # A class of one or two rows cannot be scored in any case, so it does not shrink the folds.
    smallest = int(np.where(counts >= 3, counts, len(first)).argmin())
    if 3 <= counts[smallest] < folds:
        folds = int(counts[smallest])
        name = train.schema.target.classes[smallest]
        reason = f"the class {name} has only {folds} training rows"
    labels = np.where(counts[labels] < folds, counts.argmax(), labels)
    splitter = StratifiedKFold if train.n_classes else KFold
    fold_of = np.empty(len(first), np.int64)
    dealt = splitter(folds, shuffle=True, random_state=seed).split(labels, labels)
    for fold, (_, held_out) in enumerate(dealt):
        fold_of[held_out] = fold
    note = f"Cross-validation uses {folds} folds, not {wanted}, because {reason}."
    return fold_of[unit_of], note if folds < wanted else None
