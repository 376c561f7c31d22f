"""The rows drawn for a seed are those that scikit-learn draws."""

import math

import numpy as np
import pytest
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from core.prepare.splitters import draw_folds, draw_test_rows


def tables(count):
    """Seeds with labels. Classes skip codes, and often tie in size."""
    for seed in range(count):
        random = np.random.default_rng(seed)
        sizes = random.choice([10, 11, 49, random.integers(10, 300)], random.integers(1, 9))
        codes = random.choice(20, len(sizes), replace=False)
        yield seed, random.permutation(codes.repeat(sizes))


@pytest.mark.parametrize("stratified", [False, True])
def test_test_rows_are_those_of_train_test_split(stratified):
    for seed, labels in tables(300):
        share, rows = (0.1, 0.25, 0.3, 1 / 3, 0.5, 0.85)[seed % 6], np.arange(len(labels))
        labels = labels if stratified else None
        _, expected = train_test_split(rows, test_size=share, random_state=seed, stratify=labels)
        drawn = draw_test_rows(len(rows), math.ceil(share * len(rows)), seed, labels)
        assert sorted(drawn) == sorted(expected)


@pytest.mark.parametrize("splitter", [KFold, StratifiedKFold])
def test_folds_are_those_of_the_splitters(splitter):
    for seed, labels in tables(150):
        folds = 2 + seed % 9
        block = draw_folds(len(labels), folds, seed, None if splitter is KFold else labels)
        dealt = splitter(folds, shuffle=True, random_state=seed).split(labels, labels)
        for fold, (_, expected) in enumerate(dealt):
            assert np.array_equal(np.flatnonzero(block == fold), expected)
