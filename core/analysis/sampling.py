"""Drawing rows at random: fewer of them to save time, or with repeats to see what would change."""

from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from ..types import Ints

RARE_SHARE = 0.2
"""The part of a sample that is shared equally among the classes, so that rare ones are kept."""


def sample(dataset: Dataset, most_rows: int, most_cells: int, seed: int) -> Dataset:
    """The dataset itself, if it is within both limits."""
    rows = min(most_rows, most_cells // dataset.X.shape[1])
    if len(dataset) <= rows:
        return dataset
    return dataset.take(random_rows(len(dataset), rows, seed))


def random_rows(n_rows: int, most: int, seed: int | np.random.Generator) -> Ints:
    """The positions of at most so many different rows, ascending."""
    return np.sort(np.random.default_rng(seed).choice(n_rows, min(n_rows, most), replace=False))


def without_columns(dataset: Dataset) -> Dataset:
    """Its targets, weights and groups, which are cheap to take rows of."""
    return replace(dataset, X=dataset.X[:, :0])


def stratified_sample(
    data: Dataset, rows: Ints, size: int, seed: int, rare_share: float = RARE_SHARE
) -> Ints:
    """`size` of the rows, or a few fewer, in their order. Every class keeps at least one."""
    if len(rows) <= size:
        return rows
    shuffled = np.random.default_rng(seed).permutation(rows)
    if not data.n_classes:
        return np.sort(shuffled[:size])
    labels = data.y[shuffled].astype(np.int16)
    counts = np.bincount(labels)
    reserved = np.minimum(counts, max(1, int(rare_share * size / np.count_nonzero(counts))))
    others = counts - reserved
    quotas = reserved + others * max(size - reserved.sum(), 0) // max(others.sum(), 1)
    by_class = shuffled[np.argsort(labels, kind="stable")]
    starts = np.cumsum(counts) - counts
    parts = [by_class[start : start + quota] for start, quota in zip(starts, quotas, strict=True)]
    return np.sort(np.concatenate(parts))


def bootstrap(unit_of: Ints, random: np.random.Generator) -> Ints:
    """The rows of as many units as there are, drawn with replacement."""
    count = int(unit_of.max()) + 1
    times = np.bincount(random.integers(count, size=count), minlength=count)
    return np.repeat(np.arange(len(unit_of)), times[unit_of])
