"""Choosing the test rows, with scikit-learn's `train_test_split`.

Where rows are copies, the originals are split and each copy follows its original. A table copied
ten times therefore gets the very split that it had before.
"""

import math

import numpy as np

from core.data.preparation import Preparation
from core.types import Bools, Floats, Ints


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
