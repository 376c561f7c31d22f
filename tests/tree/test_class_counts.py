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
