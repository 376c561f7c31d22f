"""Drawing rows by lot, with the very results that scikit-learn's splitters give for a seed.

Importing those takes a third of a short command's time, and they draw row by row into lists. Here
the draws rest only on NumPy's `RandomState`, whose stream is frozen, so a saved project gets the
same rows under every version of the libraries.
"""

import numpy as np
import pandas as pd

from ..types import Ints


def draw_test_rows(n_rows: int, n_test: int, seed: int, labels: Ints | None = None) -> Ints:
    """The test rows of `train_test_split`, stratified if there are labels, in no special order."""
    random = np.random.RandomState(seed)
    if labels is None:
        return random.permutation(n_rows)[:n_test]
    sizes = np.bincount(labels)
    sizes = sizes[sizes > 0]
    trained = _quotas(sizes, n_rows - n_test, random)
    _quotas(sizes - trained, n_test, random)  # All the rest, but it may use up random numbers.
    classes = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
    return np.concatenate(
        [random.permutation(rows)[n:] for rows, n in zip(classes, trained, strict=True)]
    )


def draw_folds(n_rows: int, folds: int, seed: int, labels: Ints | None = None) -> Ints:
    """The fold that holds each row out in a shuffled `KFold`, or with labels `StratifiedKFold`."""
    random, block = np.random.RandomState(seed), np.empty(n_rows, np.int8)
    if labels is None:
        block[random.permutation(n_rows)] = _turns(0, n_rows, folds)
        return block
    dealt = 0
    for label in pd.unique(labels):
        rows = np.flatnonzero(labels == label)
        block[rows] = random.permutation(_turns(dealt, len(rows), folds))
        dealt += len(rows)
    return block


def _turns(first: int, n_rows: int, folds: int) -> Ints:
    """The folds that get a row, in ascending order, when rows are dealt round from the `first`."""
    each = np.arange(folds)
    return each.repeat(n_rows // folds + ((each - first) % folds < n_rows % folds))


def _quotas(sizes: Ints, total: int, random: np.random.RandomState) -> Ints:
    """Share out a total in proportion to sizes, by largest remainders, with ties settled by lot."""
    remainders, whole = np.modf(sizes / sizes.sum() * total)
    quotas: Ints = whole.astype(np.int64)
    for remainder in np.unique(remainders)[::-1]:
        if spare := total - quotas.sum():
            quotas[random.permutation(np.flatnonzero(remainders == remainder))[:spare]] += 1
    return quotas
