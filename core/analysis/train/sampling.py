"""Drawing rows at random: fewer of them to save time, or with repeats to see what would change."""

import numpy as np

from core.data.dataset import Dataset
from core.types import Ints


def sample(dataset: Dataset, most_rows: int, most_cells: int, seed: int) -> Dataset:
    """The dataset itself, if it is within both limits."""
    rows = min(most_rows, most_cells // dataset.X.shape[1])
    if len(dataset) <= rows:
        return dataset
    return dataset.take(np.sort(np.random.default_rng(seed).choice(len(dataset), rows, False)))


def units(dataset: Dataset) -> Ints:
    """Each row's unit of resampling, numbered from 0. Copies of a row are one unit."""
    if dataset.groups is None:
        return np.arange(len(dataset))
    return np.unique(dataset.groups, return_inverse=True)[1]


def bootstrap(unit_of: Ints, random: np.random.Generator) -> Ints:
    """The rows of as many units as there are, drawn with replacement."""
    count = int(unit_of.max()) + 1
    times = np.bincount(random.integers(count, size=count), minlength=count)
    return np.repeat(np.arange(len(unit_of)), times[unit_of])
