from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from core import TreeClassifier
from core.data.schema import Column
from core.tree.criteria import Criterion
from core.tree.grower import FixedNode, grow
from core.tree.growth import Growth
from core.tree.kernels import class_counts
from core.tree.kernels.bins import bin_table
from core.tree.search import Search
from core.tree.split import Split
from core.tree.targets import Targets


def splits_of(search, fixed, cells_a_count):
    with patch.object(class_counts, "CELLS_A_COUNT", cells_a_count):
        tree = grow(search, fixed=fixed)
    return [tree.split(node) for node in range(len(tree))]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    n_classes=st.integers(2, 4),
    criterion=st.sampled_from(["gini", "entropy", "gain_ratio"]),
    categories=st.sampled_from(["subset", "one_hot", "multiway"]),
    class_weight=st.sampled_from([None, "balanced"]),
    cells_a_count=st.sampled_from([0, 0.1]),
    by_hand=st.booleans(),
)
def test_inherited_counts_grow_the_tree_that_tallying_every_row_does(
    seed, n_classes, cells_a_count, by_hand, **growth
):
    random, rows = np.random.default_rng(seed), 900
    X = np.column_stack([random.normal(size=(rows, 2)), random.integers(12, size=(rows, 2))])
    X = np.column_stack([X, X[:, 0]])  # A twin, which must lose every tie.
    y = np.digitize(X[:, 0] + X[:, 3] % 3 + random.normal(size=rows), [2, 2.5, 4][: n_classes - 1])
    X[random.random(rows) < 0.1, 1] = X[random.random(rows) < 0.1, 3] = np.nan
    number = Column(name="", kind="number")
    category = Column(name="", kind="category", levels=map(str, range(12)))
    bins = bin_table(X, [number, number, number, category, number])
    growth = Growth(min_samples_leaf=5, **growth)
    search = Search(bins, y.astype(float), n_classes, growth, Criterion.named(growth.criterion))
    fixed = {(): FixedNode(Split(2, 3.5), by_hand=True)} if by_hand else {}
    assert splits_of(search, fixed, cells_a_count) == splits_of(search, fixed, np.inf)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_counts_of_several_targets_grow_the_tree_that_tallying_every_row_does(class_weight):
    random, rows = np.random.default_rng(0), 3_000
    X = random.normal(size=(rows, 3))
    noisy = X + random.normal(size=X.shape)
    ys = np.column_stack([noisy[:, 0] > 1, np.zeros(rows), np.digitize(noisy[:, 1], [-1, 0])])
    gini, growth = Criterion.named("gini"), Growth(min_samples_leaf=5, class_weight=class_weight)
    bins = bin_table(X, [Column(name="", kind="number")] * 3)
    search = Search(
        bins, ys[:, 0], 2, growth, gini, targets=Targets(ys, (2, 1, 3), gini, np.ones(3))
    )
    assert splits_of(search, {}, 0.1) == splits_of(search, {}, np.inf)


@pytest.mark.parametrize("n_targets", [1, 2])
@pytest.mark.parametrize("criterion", ["gini", "squared_error", "poisson"])
def test_reading_codes_by_row_grows_the_tree_that_reading_by_column_does(criterion, n_targets):
    random, rows, criterion = np.random.default_rng(0), 10_000, Criterion.named(criterion)
    X = np.column_stack([random.normal(size=(rows, 68)), random.integers(400, size=rows)])
    ys = random.poisson(np.exp(X[:, [0, 67][:n_targets]] / 2 + X[:, [-1]] % 2)).astype(float)
    ys, n_classes = (ys.clip(max=2), 3) if criterion.for_classes else (ys, 0)
    X[random.random(X.shape) < 0.1] = np.nan
    category = Column(name="", kind="category", levels=map(str, range(400)))
    columns = [Column(name="", kind="number")] * 68 + [category]
    targets = Targets(ys, (n_classes,) * 2, criterion, np.ones(2)) if n_targets > 1 else None
    by_row, by_column = (
        Search(bins, ys[:, 0], n_classes, Growth(min_samples_leaf=50), criterion, targets=targets)
        for bins in (bin_table(X, columns), bin_table(X, columns, depth=1))
    )
    assert (by_row.bins.by_row.shape, by_column.bins.by_row.shape) == (X.shape, (0, 0))
    assert splits_of(by_row, {}, 1) == splits_of(by_column, {}, np.inf)


@pytest.mark.parametrize("weights", ["none", "by class", "by row"])
def test_a_large_table_with_a_rare_class_gets_scikit_learns_leaves(weights):
    random, rows = np.random.default_rng(0), 40_000
    X = random.standard_t(4, (rows, 5)).astype(np.float32)
    y = (X[:, 1] + X[:, 2] / 2 + random.normal(size=rows) > 3.5).astype(int)
    weight = {"by class": 1 + 19.3 * y, "by row": random.random(rows) + 0.1}.get(weights)
    shape = {"max_depth": 5, "min_samples_leaf": 200}
    ours = TreeClassifier(**shape).fit(X, y, weight)
    theirs = DecisionTreeClassifier(**shape, random_state=0).fit(X, y, weight)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
