"""Random splits and folds, with the same results that scikit-learn's splitters give for a seed.

Importing those takes a third of a short command's time, and they draw row by row into lists. Here
the draws rest only on NumPy's `RandomState`, whose stream is frozen, so a saved project gets the
same rows under every version of the libraries.
"""

import numpy as np
import pandas as pd

from ..types import Ints


def draw_test_rows(n_rows: int, n_test: int, seed: int, labels: Ints | None = None) -> Ints:
    """Return the test rows of `train_test_split`, stratified by any `labels`, in no set order."""
    random = np.random.RandomState(seed)
    if labels is None:
        return random.permutation(n_rows)[:n_test]
    counts = np.bincount(labels)
    counts = counts[counts > 0]
    n_train = _allocate(counts, n_rows - n_test, random)
    # The test rows are all the rest, but scikit-learn may use up random numbers to allocate them.
    _allocate(counts - n_train, n_test, random)
    classes = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    return np.concatenate(
        [random.permutation(rows)[n:] for rows, n in zip(classes, n_train, strict=True)]
    )


def draw_folds(n_rows: int, n_folds: int, seed: int, labels: Ints | None = None) -> Ints:
    """Return each row's fold in a shuffled `KFold`, or with `labels` in a `StratifiedKFold`."""
    random = np.random.RandomState(seed)
    fold_of = np.empty(n_rows, np.int8)
    if labels is None:
        fold_of[random.permutation(n_rows)] = _round_robin(0, n_rows, n_folds)
        return fold_of
    n_assigned = 0
    for label in pd.unique(labels):
        rows = np.flatnonzero(labels == label)
        fold_of[rows] = random.permutation(_round_robin(n_assigned, len(rows), n_folds))
        n_assigned += len(rows)
    return fold_of


def _round_robin(first: int, n_rows: int, n_folds: int) -> Ints:
    """The sorted folds of `n_rows` that are assigned in turn, after `first` earlier rows."""
    numbers = np.arange(n_folds)
    gets_extra_row = (numbers - first) % n_folds < n_rows % n_folds
    return numbers.repeat(np.where(gets_extra_row, n_rows // n_folds + 1, n_rows // n_folds))


def _allocate(counts: Ints, total: int, random: np.random.RandomState) -> Ints:
    """Allocate a total in proportion to counts, by largest remainders, breaking ties at random."""
    remainders, whole = np.modf(counts / counts.sum() * total)
    quotas: Ints = whole.astype(np.int64)
    for remainder in np.unique(remainders)[::-1]:
        if spare := total - quotas.sum():
            tied = np.flatnonzero(remainders == remainder)
            quotas[random.permutation(tied)[:spare]] += 1
    return quotas
