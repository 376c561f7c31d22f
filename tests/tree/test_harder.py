"""The harder search on simulated rows: what it finds, and the rules that it must keep."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

from core.data.schema import Column
from core.errors import UserError
from core.estimators import TreeClassifier, TreeRegressor
from core.runtime.threads import observer
from core.tree.criteria import POISSON, SQUARED_ERROR
from core.tree.grower import FixedNode, grow
from core.tree.growth import Growth
from core.tree.harder import distillation, grow_harder
from core.tree.harder.binned_tree import LEAF, BinnedGrower, Limits, RowPool
from core.tree.harder.binning import _level_bins
from core.tree.harder.lookahead import best_subtrees
from core.tree.harder.synthetic_rows import synthetic_rows
from core.tree.kernels.bins import bin_table
from core.tree.pruning import PruningPath
from core.tree.search import Search
from core.tree.split import Split
from core.tree.tree import Stop
from tests.tree.tables import dataset
from tests.tree.test_monotone import EFFECTS, broken_on_a_grid


@pytest.fixture(scope="module", autouse=True)
def _fewer_synthetic_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distillation, "MOST_SYNTHETIC", 1_500)
        yield


def harder(data, growth, fixed=(), ids=None):
    search = Search.of(data, growth)
    return grow_harder(search, search.rows(ids), dict(fixed), groups=data.groups)


def random_tree(seed, depth):
    random = np.random.default_rng(seed)
    codes, y = random.integers(1, 100, (200, 3), np.uint8), random.normal(size=200)
    weights = random.uniform(0.5, 2, 200)
    tally = np.column_stack([np.ones(200), weights, weights * y])
    grower = BinnedGrower(RowPool(codes, tally, np.ones(3, bool), np.zeros(3, np.int64)), 64)
    tree = grower.regrow(grower.leaf, np.arange(200), Limits(depth, 5.0, 10.0, False))
    return tree, codes, y, weights


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_a_greedy_binned_tree_is_scikit_learns_tree(seed):
    tree, codes, y, weights = random_tree(seed, 4)
    theirs = DecisionTreeRegressor(max_depth=4, min_samples_leaf=5).fit(codes, y, weights)
    ours = tree.means[tree.apply(codes, np.arange(200)), 0]
    assert ours == pytest.approx(theirs.predict(codes))


def prunings(tree):
    """The leaves and the reduction in error of every one."""
    found = [(1, tree.reductions[0])]
    if tree.column[0] != LEAF:
        found += [(a + c, b + d) for (a, b), (c, d) in product(*map(prunings, tree.children()))]
    return found


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6), leaves=st.integers(2, 18))
def test_the_leaves_go_where_they_gain_most(seed, leaves):
    trees = [random_tree(seed + k, 3)[0] for k in (0, 1)]
    best = max(b + d for (a, b), (c, d) in product(*map(prunings, trees)) if a + c <= leaves)
    pruned, _ = best_subtrees(trees, leaves)
    assert sum(one.n_leaves for one in pruned) <= leaves
    assert sum(one.reduction() for one in pruned) == pytest.approx(best)


@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_it_finds_a_pair_of_splits_of_which_neither_gains_alone(kind):
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 3))
    truth = (X[:, 0] > 0) ^ (X[:, 1] > 0)
    y = truth ^ (random.random(3000) < 0.1)
    X[:, 2] += 0.4 * y  # A decoy.
    greedy, found = (
        kind(max_leaf_nodes=4, search=search, random_state=0).fit(X[:1000], y[:1000] * 1)
        for search in ("greedy", "harder")
    )
    right = [np.mean((one.predict(X[1000:]) > 0.5) == truth[1000:]) for one in (greedy, found)]
    assert found.get_n_leaves() == 4
    assert right[0] < 0.85 < 0.95 < right[1]


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10**6),
    n_classes=st.sampled_from([0, 2, 3]),
    n_targets=st.sampled_from([1, 1, 2]),
    weighted=st.booleans(),
    categories=st.sampled_from(["subset", "one_hot", "multiway"]),
    class_weight=st.sampled_from([None, "balanced"]),
    max_depth=st.sampled_from([None, 3]),
    max_leaf_nodes=st.integers(2, 14),
)
def test_it_is_a_plain_tree_within_every_limit(seed, n_classes, n_targets, weighted, **growth):
    data = dataset(n_classes, 250, seed, n_targets)
    weights = np.random.default_rng(seed).uniform(0.2, 3, 250) if weighted else None
    tree = harder(replace(data, weights=weights), Growth(min_samples_leaf=7, **growth))
    assert 1 < tree.n_leaves <= growth["max_leaf_nodes"]
    assert tree.depth.max() <= (growth["max_depth"] or 99)
    assert not tree.pinned.any()
    reached = tree.apply(data.X)
    for leaf in tree.leaves:
        own = reached == leaf
        assert tree.rows[leaf] == own.sum() >= 7
        y = data.y[own] == n_classes - 1 if n_classes else data.y[own]
        mean = np.average(y, weights=weights[own] if weighted else None)
        assert tree.rates[leaf, -1] == pytest.approx(mean)
    if n_classes:
        assert tree.value.sum(axis=1) == pytest.approx(1)
    if growth["categories"] == "one_hot":
        for node in np.flatnonzero(tree.splits.column == 2):
            split = tree.split(node)
            assert split.branches.count(0) + (split.missing == 0) == 1


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), n_classes=st.sampled_from([0, 2]))
def test_every_pruning_keeps_the_monotone_effects(seed, n_classes):
    tree = harder(dataset(n_classes, 300, seed), EFFECTS.replace(max_leaf_nodes=12))
    path = PruningPath.of(tree)
    assert tree.smoothed
    assert not any(broken_on_a_grid(path.subtree(step)) for step in range(len(path.alphas)))


def test_synthetic_rows_keep_columns_together_and_missing_values_apart():
    random = np.random.default_rng(0)
    first = random.integers(1, 120, 400)
    codes = np.column_stack([first, first, first * (np.arange(400) % 2)]).astype(np.uint8)
    parents, cells = synthetic_rows(codes, np.ones(3, bool), 4000, random)
    made = np.take_along_axis(codes, cells, axis=0)
    assert np.corrcoef(made[:, 0], made[:, 1])[0, 1] > 0.97
    assert (made[:, 0] != codes[parents, 0]).mean() > 0.5
    assert (made[:, 2] == 0).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("odd", [np.inf, 1e300, np.nan])
def test_it_follows_a_slope_beside_a_column_of_extreme_values(odd):
    random = np.random.default_rng(0)
    X = random.normal(size=(2300, 3))
    y = X[:, 0] + X[:, 1] + random.normal(size=2300)
    X[::3, 2] = odd
    greedy, found = (
        TreeRegressor(max_leaf_nodes=16, search=search, random_state=0).fit(X[:300], y[:300])
        for search in ("greedy", "harder")
    )
    assert found.score(X[300:], y[300:]) > greedy.score(X[300:], y[300:]) + 0.02


def test_it_does_not_fit_noise_with_a_column_of_many_levels():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=1500), "state": random.integers(50, size=1500)})
    frame["state"] = frame["state"].astype(str).astype("category")
    y = random.random(1500) < np.where(frame["x"] > 0, 0.8, 0.2)
    greedy, found = (
        TreeClassifier(max_leaf_nodes=4, min_samples_leaf=10, level_penalty=True, search=search)
        for search in ("greedy", "harder")
    )
    assert greedy.fit(frame, y).feature_importances_[1] == 0
    assert found.set_params(random_state=0).fit(frame, y).feature_importances_[1] == 0


def shops(n_shops):
    """Twelve months of each shop, which has a level of its own. Eight in twelve are learned."""
    random = np.random.default_rng(0)
    shop, month = np.divmod(np.arange(12 * n_shops), 12)
    frame = pd.DataFrame({"shop": pd.Categorical(shop.astype(str)), "month": month})
    y = random.normal(size=n_shops)[shop] + month / 6 + random.normal(0, 0.2, len(shop))
    return frame, y, random.permutation(len(y)) % 3 > 0


@pytest.mark.parametrize("n_shops", [100, 300])
def test_it_beats_the_greedy_tree_on_many_small_levels_that_matter(n_shops, monkeypatch):
    monkeypatch.setattr(distillation, "MOST_SYNTHETIC", 10_000)
    frame, y, learned = shops(n_shops)
    greedy, found = (
        TreeRegressor(max_leaf_nodes=24, min_samples_leaf=10, search=search, random_state=0)
        .fit(frame[learned], y[learned])
        .score(frame[~learned], y[~learned])
        for search in ("greedy", "harder")
    )
    assert found > greedy


def test_one_against_the_rest_holds_for_more_levels_than_bins():
    frame, y, _ = shops(300)
    found = TreeRegressor(max_leaf_nodes=12, categories="one_hot", search="harder", random_state=0)
    tree = found.fit(frame, y).tree_
    on_shop = [tree.split(node) for node in np.flatnonzero(tree.splits.column == 0)]
    assert {split.branches.count(0) for split in on_shop} == {1}


def test_too_many_levels_share_bins_by_their_responses_unless_too_rare_to_tell():
    level = np.append(np.arange(252).repeat(5), np.arange(252, 300))
    means = np.random.default_rng(0).permutation(300) - 150.0
    bins = _level_bins(level, means[level, None], one_hot=False)
    along = bins[:252][means[:252].argsort()]
    assert along.tolist() == np.arange(126).repeat(2).tolist()
    assert set(bins[252:]) == {126}


def test_a_pattern_too_fine_for_it_is_left_to_the_greedy_tree():
    day = np.arange(3000.0)[:, None]
    y = day[:, 0] % 30 + np.random.default_rng(0).normal(size=3000)
    greedy, found = (
        TreeRegressor(max_leaf_nodes=200, search=search, random_state=0)
        .fit(day[::2], y[::2])
        .score(day[1::2], y[1::2])
        for search in ("greedy", "harder")
    )
    assert found >= greedy - 0.01


def test_it_searches_only_below_the_users_splits():
    three_ways = Split(2, branches=(0, 1, 2) * 3 + (0, 1))
    fixed = {
        (): FixedNode(three_ways, True),
        (1,): FixedNode(None, True),
        (2,): FixedNode(Split(1, 0.5)),
    }
    tree = harder(dataset(0, 500), Growth(max_leaf_nodes=9), fixed)
    assert (tree.n_leaves, tree.split(0), tree.split(3)) == (9, three_ways, Split(1, 0.5))
    assert tree.stop[2] == Stop.BY_HAND
    assert np.flatnonzero(tree.pinned).tolist() == [0, 3]
    assert np.flatnonzero(tree.by_hand).tolist() == [0]


def test_it_learns_nothing_from_other_rows():
    data, growth = dataset(0, 400), Growth(max_leaf_nodes=8)
    other = replace(data, X=data.X.copy(order="F"), y=data.y.copy())
    other.X[300:, :2], other.y[300:] = 7.0, 100.0
    one, two = (harder(rows, growth, ids=np.arange(300)) for rows in (data, other))
    assert list(map(one.split, range(len(one)))) == list(map(two.split, range(len(two))))
    assert np.array_equal(one.value, two.value)


def test_weights_decide_which_rows_it_follows():
    data = dataset(0, 600)
    X, heavy = np.nan_to_num(data.X), np.arange(600) < 200
    y = np.where(heavy, X[:, 0] > 0, X[:, 1] > 0) + data.y / 100
    weights = (None, np.where(heavy, 9.5, 1))
    trees = [harder(replace(data, y=y, weights=w), Growth(max_leaf_nodes=2)) for w in weights]
    assert [tree.split(0).column for tree in trees] == [1, 0]


def test_an_estimator_keeps_the_least_weight_of_a_leaf():
    data = dataset(0, 200)
    model = TreeRegressor(min_weight_fraction_leaf=0.2, search="harder", random_state=0)
    assert 40 <= model.fit(data.X, data.y).tree_.rows.min() < 100


def test_counts_are_refused_rather_than_searched_on_squared_error():
    data = dataset(0, 100)
    search = replace(
        Search.of(replace(data, y=np.abs(data.y).round()), Growth()), criterion=POISSON
    )
    with pytest.raises(UserError, match="does not work on the Poisson deviance"):
        grow_harder(search, search.rows())


def test_a_tree_with_no_error_is_left_as_it_is():
    data = dataset(2, 200)
    tree = harder(replace(data, y=(data.X[:, 0] > 0) * 1.0), Growth(max_leaf_nodes=6))
    assert tree.value[tree.leaves].tolist() == [[1, 0], [0, 1]]


def test_on_a_sample_it_fits_all_the_rows_no_worse_than_the_greedy_tree(monkeypatch):
    monkeypatch.setattr(distillation, "MOST_ROWS", 100)
    data = dataset(0, 2000)
    tree = harder(data, Growth(max_leaf_nodes=30))
    path = PruningPath.of(grow(Search.of(data, Growth())))
    assert tree.rows[0] == 2000
    assert tree.risk[tree.leaves].sum() <= path.impurity[path.within(30)] + 1e-12


def test_it_can_be_cancelled_at_any_stage():
    def run(watch):
        token = observer.set(watch)
        try:
            harder(dataset(2, 200), Growth(max_leaf_nodes=6))
        finally:
            observer.reset(token)

    def stop_at_the_last(_):
        calls.pop()

    calls = []
    run(calls.append)
    assert len(calls) > 50
    calls.pop()
    with pytest.raises(IndexError):
        run(stop_at_the_last)


def test_an_edit_does_not_decide_whether_the_greedy_tree_is_kept():
    day = np.arange(0.0, 3000.0, 2)[:, None]
    y = day[:, 0] % 30 + np.random.default_rng(0).normal(size=len(day))
    bins = bin_table(day, [Column(name="day", kind="number")])
    search = Search(bins, y, 0, Growth(max_leaf_nodes=200, min_samples_leaf=1), SQUARED_ERROR)
    kept = grow_harder(search, search.rows())
    frozen = grow_harder(
        search,
        search.rows(),
        {kept.path(node): FixedNode(kept.split(node)) for node in range(len(kept))},
    )
    assert not kept.smoothed
    assert frozen.value == pytest.approx(kept.value)
