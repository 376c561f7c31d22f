"""Dealing the training rows into folds, once, for every model."""

import numpy as np

from core.data.dataset import Dataset
from core.types import Ints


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
