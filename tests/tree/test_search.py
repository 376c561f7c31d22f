"""The search against brute force: every split is tried, and scored from the textbook formulas."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import xlogy

from core.data.schema import Column
from core.tree.criteria import Criterion
from core.tree.grower import grow
from core.tree.growth import Growth
from core.tree.kernels.bins import bin_table
from core.tree.kernels.routing import branches_taken
from core.tree.search import Search
from core.tree.splitters import rank_splits
from core.tree.splitters.cart import Cart


def impurity(y, weight, criterion):
    if criterion == "squared_error":
        return np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    if criterion == "poisson":
        mean = np.average(y, weights=weight)
        return np.average(xlogy(y, y) - xlogy(y, mean) - y + mean, weights=weight)
    shares = np.array([weight[y == label].sum() for label in set(y)]) / weight.sum()
    return 1 - (shares**2).sum() if criterion == "gini" else -(shares * np.log2(shares)).sum()


def gain(branches, y, weight, criterion):
    parts = [branches == branch for branch in set(branches)]
    left = sum(weight[p].sum() * impurity(y[p], weight[p], criterion) for p in parts)
    return impurity(y, weight, criterion) - left / weight.sum()


def every_threshold(x):
    for cut in np.unique(x[~np.isnan(x)]):
        yield x <= cut
        if np.isnan(x).any():
            yield ~(x > cut)


def every_subset(x):
    codes = np.unique(np.nan_to_num(x, nan=-1), return_inverse=True)[1]
    for sides in product([False, True], repeat=codes.max()):
        yield np.array([False, *sides])[codes]


def every_single_level(x):
    yield np.isnan(x)
    for level in np.unique(x[~np.isnan(x)]):
        yield x == level
        yield (x == level) | np.isnan(x)


def make_search(X, y, n_classes, n_levels=0, kind="number", ordered=False, **growth):
    X = np.array(X, float).reshape(len(y), -1)
    columns = [
        Column(name="", kind="category" if n else kind, levels=map(str, range(n)), ordered=ordered)
        for n in np.broadcast_to(n_levels, X.shape[1])
    ]
    bins = bin_table(X, columns)
    criterion = Criterion.named(growth.pop("criterion", "gini"))
    growth = Growth(**{"min_samples_leaf": 1, "level_penalty": False} | growth)
    return Search(bins, np.array(y, float), n_classes, growth, criterion)


def assert_best(search, x, weight, options):
    y, criterion, least = search.y, search.criterion.name, search.growth.min_samples_leaf
    allowed = [left for left in options if least <= left.sum() <= len(y) - least]
    ranked = rank_splits(search, search.rows(weight=weight))
    assert bool(ranked) == bool(allowed)
    if allowed:
        expected = max(gain(left, y, weight, criterion) for left in allowed)
        taken = branches_taken(ranked[0].split, x)
        assert ranked[0].gain == pytest.approx(expected, abs=1e-9)
        assert gain(taken, y, weight, criterion) == pytest.approx(expected, abs=1e-9)
        assert np.bincount(taken).min() >= least


def target(random, rows, n_classes, criterion):
    if criterion == "poisson":
        exposure = random.uniform(0.01, 1, rows) if random.random() < 0.5 else 1.0
        return random.poisson(random.choice([0.1, 1, 500]) * exposure, rows) / exposure
    if n_classes:
        return random.choice(n_classes, rows, p=random.dirichlet(np.ones(n_classes)))
    return random.standard_t(3, rows)


SPREADS = [
    lambda random, rows: random.normal(size=rows),
    lambda random, rows: random.integers(0, 6, rows) * 1.0,
    lambda random, rows: random.normal(size=rows) * 10.0 ** random.integers(-300, 300, rows),
    lambda random, rows: 20240315 + random.integers(0, 900, rows) * 2.0**-28,
    lambda random, rows: random.exponential(size=rows) * (random.random(rows) < 0.5),
    lambda random, rows: random.choice([-np.inf, -1e308, -0.0, 0.0, 5e-324, 1e308, np.inf], rows),
]
TASKS = st.sampled_from(
    [(0, "squared_error"), (0, "poisson"), *product([2, 4], ["gini", "entropy"])]
)
SEEDS = st.integers(0, 10**6)


@settings(max_examples=150)
@given(SEEDS, st.sampled_from(SPREADS), TASKS, st.sampled_from([2, 9, 60, 250]), st.integers(1, 6))
def test_no_threshold_beats_the_one_found(seed, spread, task, rows, least):
    random = np.random.default_rng(seed)
    x, y = spread(random, rows), target(random, rows, *task)
    x[random.random(rows) < random.choice([0, 0, 0.3, 0.95])] = np.nan
    weight = random.uniform(0.1, 3, rows) if seed % 2 else np.ones(rows)
    with pytest.MonkeyPatch.context() as patch:
        # A tiny sample makes for wide bins, so that the answer rests on their refinement.
        patch.setattr("core.tree.kernels.bins.SAMPLE_ROWS", int(random.choice([1, 5, 1000])))
        search = make_search(x, y, task[0], criterion=task[1], min_samples_leaf=least)
    assert_best(search, x, weight, every_threshold(x))


@given(SEEDS, TASKS, st.integers(1, 7), st.integers(1, 9), st.booleans())
def test_no_category_split_beats_the_one_found(seed, task, n_levels, least, one_hot):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, n_levels, 40) * 1.0, target(random, 40, *task)
    x[random.random(40) < random.choice([0, 0.2])] = np.nan
    rule, options = ("one_hot", every_single_level) if one_hot else ("subset", every_subset)
    search = make_search(
        x, y, task[0], n_levels, criterion=task[1], min_samples_leaf=least, categories=rule
    )
    assert_best(search, x, random.uniform(0.1, 3, 40), options(x))


@given(SEEDS, TASKS, st.integers(1, 9))
def test_a_multiway_split_has_the_gain_that_it_claims(seed, task, least):
    random = np.random.default_rng(seed)
    x, y = random.choice([0, 0, 0, 1, 1, 1, 2, 3, np.nan], 60), target(random, 60, *task)
    search = make_search(
        x, y, task[0], 5, criterion=task[1], categories="multiway", min_samples_leaf=least
    )
    (found,) = rank_splits(search)
    taken = branches_taken(found.split, x)
    assert np.bincount(taken).min() >= least
    assert found.gain == pytest.approx(gain(taken, y, np.ones(60), task[1]), abs=1e-9)
    if least == 1:
        assert found.split.n_branches == len(np.unique(x))


def test_many_classes_and_levels_find_a_planted_subset():
    x = np.tile(np.arange(30.0), 10)
    y = np.where(x % 3 == 0, 0, 1 + np.arange(300) // 30 % 2)
    split = rank_splits(make_search(x, y, 3, 30))[0].split
    assert split.branches == tuple(int(level % 3 != 0) for level in range(30))


@given(SEEDS, TASKS)
def test_the_grower_takes_the_first_of_the_ranking(seed, task):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.integers(0, 4, (30, 4)), random.normal(size=30)])
    y = target(random, 30, *task)
    search = make_search(X, y, task[0], [4, 0, 4, 0, 0], criterion=task[1], max_depth=1)
    assert grow(search).split(0) == (rank_splits(search)[0].split if len(set(y)) > 1 else None)


def test_ties_go_to_the_earlier_column_then_the_lower_threshold():
    x = np.repeat([1.0, 2, 3, 4], 30_000)
    search = make_search(np.column_stack([x * 0, x, x, x]), np.isin(x, [2, 3]), 2, max_depth=1)
    split = grow(search).split(0)
    assert (split.column, split.threshold) == (1, 1.5)


def test_gain_ratio_divides_by_the_entropy_of_the_branch_sizes():
    X = np.column_stack([np.arange(8), [0, 0, 0, 0, 1, 1, 1, 1]])
    search = make_search(X, X[:, 1], 2, [8, 2], criterion="gain_ratio", categories="multiway")
    assert [(c.split.column, c.score) for c in rank_splits(search)] == [
        (1, pytest.approx(1)),
        (0, pytest.approx(1 / 3)),
    ]


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_level_penalty_is_about_twice_what_chance_gains(criterion):
    random = np.random.default_rng(0)
    x, y = random.integers(0, 400, 20_000), random.integers(0, 2, 20_000)
    (found,) = rank_splits(make_search(x, y, 2, 400, criterion=criterion, level_penalty=True))
    assert found.penalty == pytest.approx(2 * found.gain, rel=0.15)


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (6.2, 6.4, 6.3),
        (14.589, 14.642, 14.6155),
        (20240315, 20240316, 20240315.5),
        (0.123456789, 0.323456789, 0.223457),
        (1.0, np.nextafter(1.0, 2), 1.0),
        (3.0, np.inf, 3.0),
    ],
)
def test_a_threshold_is_the_midpoint_written_short(low, high, threshold):
    assert rank_splits(make_search([low, high], [0, 1], 2))[0].split.threshold == threshold


@pytest.mark.parametrize(
    ("kind", "low", "high", "threshold"),
    [
        ("date", 10 * 86_400, 13 * 86_400, 11 * 86_400),
        ("date", 86_400 - 9_000, 86_400 + 60, 86_400),
        ("time", 9 * 3_600 + 20 * 60, 10 * 3_600 + 5 * 60, 10 * 3_600),
        ("duration", 125, 230, 180),
        ("duration", 125, 130, 127),
        ("duration", 0.25, 0.75, 0.5),
    ],
)
def test_dates_and_times_are_cut_at_the_coarsest_whole_step(kind, low, high, threshold):
    assert (
        rank_splits(make_search([low, high], [0, 1], 2, kind=kind))[0].split.threshold == threshold
    )


@given(SEEDS, TASKS, st.integers(1, 9), st.integers(1, 9), st.sampled_from(["subset", "one_hot"]))
def test_a_scale_gets_the_best_cut_that_keeps_its_order(seed, task, n_levels, least, rule):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, n_levels, 40) * 2.0, target(random, 40, *task)
    x[random.random(40) < random.choice([0, 0.2])] = np.nan
    growth = {"criterion": task[1], "min_samples_leaf": least, "categories": rule}
    search = make_search(x, y, task[0], 2 * n_levels, ordered=True, **growth)
    assert_best(search, x, random.uniform(0.1, 3, 40), every_threshold(x))
    for found in rank_splits(search):
        assert found.split.branches[0] == 0
        assert list(found.split.branches) == sorted(found.split.branches)


def test_a_level_absent_from_a_scale_goes_with_its_side():
    split = rank_splits(make_search([1, 2, 6, 7], [0, 0, 1, 1], 2, 9, ordered=True))[0].split
    assert split.branches == (0, 0, 0, 0, 0, 1, 1, 1, 1)


def test_a_small_level_of_a_scale_shares_a_branch_with_its_neighbour():
    x = np.repeat([0.0, 1, 2, 3, 4, np.nan], [1, 6, 6, 6, 1, 6])
    y = np.arange(26) % 3 == 0
    search = make_search(x, y, 2, 5, ordered=True, categories="multiway", min_samples_leaf=3)
    (found,) = rank_splits(search)
    assert found.split.branches[:4] == (0, 0, 1, 2)
    assert found.split.branches[4] >= 2
    taken = branches_taken(found.split, x)
    assert found.gain == pytest.approx(gain(taken, y, np.ones(26), "gini"))


def test_the_gain_curve_has_every_cut_of_a_small_column():
    random = np.random.default_rng(0)
    x, y = random.integers(0, 30, 200) * 1.0, random.integers(0, 3, 200)
    search = make_search(x, y, 3)
    cuts, gains = Cart(search).gain_curve(search.rows(), 0)
    assert list(cuts) == list(range(29))
    assert gains == pytest.approx([gain(x <= cut, y, np.ones(200), "gini") for cut in cuts])
