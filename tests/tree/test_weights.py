"""Weights against the rows that they stand for."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.fitting import Grower
from core.settings import Settings
from tests.tree.tables import dataset


def grown(data, **growth):
    return Grower(data, Settings().set({"growth": growth})).grow()


def assert_same(tree, other):
    assert list(map(tree.split, range(len(tree)))) == list(map(other.split, range(len(other))))
    for figure in ("rates", "value", "risk"):
        np.testing.assert_allclose(getattr(tree, figure), getattr(other, figure), atol=1e-9)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    n_classes=st.sampled_from([0, 2, 3]),
    n_targets=st.sampled_from([1, 1, 2]),
    min_samples_leaf=st.sampled_from([None, 1, 7]),
    min_samples_split=st.sampled_from([2, 40]),
    class_weight=st.sampled_from([None, "balanced"]),
    categories=st.sampled_from(["subset", "one_hot", "multiway"]),
)
def test_whole_weights_grow_the_tree_of_the_repeated_rows(seed, n_classes, n_targets, **growth):
    data = dataset(n_classes, 400, seed, n_targets)
    times = np.random.default_rng(seed).integers(1, 6, len(data))
    rows = np.repeat(np.arange(len(data)), times)
    weighted = grown(replace(data, weights=times * 1.0), **growth)
    repeated = grown(replace(data.take(rows), groups=rows), **growth)
    assert_same(weighted, repeated)
    assert list(weighted.amounts) == list(repeated.rows)
    assert weighted.rows[0] == len(data)
    assert (weighted.is_row_weighted, repeated.is_row_weighted) == (True, False)
    balanced = bool(n_classes and growth["class_weight"])
    assert weighted.is_class_weighted == repeated.is_class_weighted == balanced


def test_a_table_of_counts_gets_the_default_leaf_size_of_its_rows():
    cells = np.array(np.meshgrid(*[[0.0, 1, 2]] * 4, [0.0, 1])).reshape(5, -1).T
    data = replace(dataset(2, len(cells)), X=np.asfortranarray(cells[:, :4]), y=cells[:, 4])
    times = np.random.default_rng(0).geometric(0.15, len(data))
    weighted = grown(replace(data, weights=times * 1.0))
    assert_same(weighted, grown(data.take(np.repeat(np.arange(len(data)), times))))
    assert 10 <= weighted.amounts.min() < 15
    assert replace(data, weights=times * 1_000.0 + 1).frequency_weights is not None


@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_scale_of_survey_weights_changes_nothing(n_classes):
    data = dataset(n_classes, 500)
    weights = np.random.default_rng(0).integers(1_000, 9_000, len(data)) * 1.0
    whole, *others = (grown(replace(data, weights=weights * k)) for k in (1, 1e-13, np.pi))
    assert whole.rows.min() == 10
    for other in others:
        assert_same(whole, other)
        assert not other.is_class_weighted


def test_a_few_large_groups_do_not_make_leaves_large():
    data = dataset(2, 500)
    assert_same(grown(replace(data, groups=np.arange(500) % 5)), grown(data))


def test_gaps_are_counted_at_the_branch_that_takes_them():
    data = dataset(2, 500)
    tree = grown(data)
    reached = tree.apply(data.X)
    assert tree.n_missing[0] == 0 < tree.n_missing.max()
    for node in range(1, len(tree)):
        here = np.array([node in tree.lineage(leaf) for leaf in range(len(tree))])[reached]
        assert (
            tree.n_missing[node]
            == np.isnan(data.X[here, tree.splits.column[tree.parent[node]]]).sum()
        )
