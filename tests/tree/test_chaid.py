"""CHAID against a plain rewriting with SciPy's tests, and against published figures."""

import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core.errors import UserError
from core.estimators import TreeClassifier, TreeRegressor
from core.tree.grower import grow
from core.tree.growth import Growth
from core.tree.search import Search
from core.tree.splitters import rank_splits
from core.tree.splitters.chaid import Chaid, log_bonferroni
from tests.tree.tables import dataset

CHAID = Growth(method="chaid")


def p_value(samples, has_classes):
    if not has_classes:
        return stats.f_oneway(*samples).pvalue
    counts = np.array([np.bincount(y.astype(int), minlength=3) for y in samples])
    return stats.chi2_contingency(counts[:, counts.any(axis=0)], correction=False).pvalue


def merged_by_hand(level_of, y, is_ordered, has_classes, least):
    """The groups of levels, of which 0 is missing, and their p-value."""
    groups, known = [(level,) for level in np.unique(level_of)], {}

    def sample(group):
        return y[np.isin(level_of, group)]

    while len(groups) > 2:
        places = combinations(range(len(groups)), 2)
        allowed = [(a, b) for a, b in places if not is_ordered or b == a + 1 or groups[a] == (0,)]
        pairs = [(groups[a], groups[b]) for a, b in allowed]
        known |= {p: p_value([*map(sample, p)], has_classes) for p in pairs if p not in known}
        if max(map(known.get, pairs)) <= 0.05:
            smallest = min(groups, key=lambda group: len(sample(group)))
            if len(sample(smallest)) >= least:
                break
            pairs = [pair for pair in pairs if smallest in pair]
        first, second = max(pairs, key=known.get)
        groups = [first + g if g == second else g for g in groups if g != first]
    return set(map(frozenset, groups)), p_value([*map(sample, groups)], has_classes)


@pytest.mark.parametrize(("n_classes", "least"), [(0, 10), (0, 190), (2, 10), (3, 150)])
def test_it_merges_as_kass_describes(n_classes, least):
    data = dataset(n_classes, 900, seed=least)
    search = Search.of(data, CHAID.replace(min_samples_leaf=least))
    chaid, rows = Chaid(search), search.rows()
    for column in range(4):
        merging = chaid.merging(rows, column, chaid.observations(rows))
        groups = merging.groups()
        expected, p = merged_by_hand(merging.level_of, data.y, column != 2, n_classes, least)
        assert {frozenset(merging.levels[groups == g]) for g in groups} == expected
        assert merging.log_p == pytest.approx(math.log(p))


@pytest.mark.parametrize(("is_ordered", "has_missing"), [(0, 1), (1, 0), (1, 1)])
def test_the_multiplier_counts_the_ways_to_merge(is_ordered, has_missing):
    def is_allowed(labels):
        known = labels[has_missing:]
        return not is_ordered or np.count_nonzero(np.diff(known)) < len(set(known))

    ways = {tuple(map(labels.index, labels)) for labels in product(range(5), repeat=5)}
    for n_groups in range(2, 6):
        expected = sum(len(set(way)) == n_groups and is_allowed(way) for way in ways)
        ours = log_bonferroni(5, n_groups, is_ordered, has_missing)
        assert math.exp(ours) == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_the_tree_takes_the_most_significant_column_and_routes_as_it_merged(n_classes):
    data = dataset(n_classes, 3_000)
    search = Search.of(data, CHAID)
    tree, chaid = grow(search), Chaid(search)
    reached = tree.apply(data.X)
    assert (tree.depth.max(), tree.rows.min() >= 50) == (3, True)
    assert len(tree.split(0).thresholds) > 2
    for node in np.flatnonzero(tree.depth < 3):
        rows = search.rows(np.flatnonzero((reached == node) | tree.below(node)[reached]))
        ranking = rank_splits(search, rows)
        significant = [one for one in ranking if math.exp(one.log_p) <= 0.05]
        assert tree.split(node) == (significant[0].split if significant else None)
        if significant:
            best = significant[0]
            merging = chaid.merging(rows, best.split.column, chaid.observations(rows))
            assert merging.final_table()[:, 0].tolist() == tree.rows[tree.children(node)].tolist()
            assert tree.risk_drop[node] == pytest.approx(best.gain * tree.rows[node] / len(data))


def test_balancing_the_classes_and_scaling_the_weights_change_no_test():
    data = dataset(2, 600)
    plain = [one.score for one in rank_splits(Search.of(data, CHAID))]
    heavy = replace(data, weights=np.full(len(data), 250.5))
    balanced = Search.of(heavy, CHAID.replace(class_weight="balanced"))
    assert [one.score for one in rank_splits(balanced)] == pytest.approx(plain)
    assert rank_splits(balanced)[0].gain == pytest.approx(grow(balanced).risk_drop[0])


def test_copies_of_rows_in_groups_grow_the_tree_of_the_originals():
    data = dataset(0, 400)
    copies = replace(data, groups=np.arange(400)).take(np.repeat(np.arange(400), 4))
    once, copied = (grow(Search.of(d, CHAID.replace(max_depth=1))) for d in (data, copies))
    assert copied.split(0).column == once.split(0).column
    assert abs(copied.n_leaves - once.n_leaves) <= 1
    ungrouped = grow(Search.of(replace(copies, groups=None), CHAID))
    assert ungrouped.n_leaves > 1.5 * grow(Search.of(copies, CHAID)).n_leaves


def test_the_estimators_find_groups_among_hundreds_of_levels_and_missing_values_alone():
    random = np.random.default_rng(0)
    shop = np.arange(9_000) % 300
    y = 10 * (shop % 3) + random.normal(size=len(shop))
    X = pd.DataFrame({"shop": pd.Categorical([f"s{n}" for n in shop])})
    tree = TreeRegressor(method="chaid", significance=1e-12, max_depth=1).fit(X, y)
    assert tree.predict(X) == pytest.approx(10 * (shop % 3), abs=1)
    assert tree.get_n_leaves() < 10
    X = np.where(shop % 3, random.normal(size=len(shop)), np.nan)[:, None]
    tree = TreeClassifier(method="chaid").fit(X, shop % 3 == 0)
    assert (tree.get_n_leaves(), tree.score(X, shop % 3 == 0)) == (2, 1)


def test_a_poisson_estimator_takes_its_weights_for_the_exposure():
    # 1,100 events against 900 in equal exposures: z is about 4.5.
    X, rate = np.repeat([[0], [1]], 10, axis=0), np.repeat([1.1, 0.9], 10)
    tree = TreeRegressor(method="chaid", criterion="poisson")
    assert [tree.fit(X, rate, exposure).get_n_leaves() for exposure in (1, 100)] == [1, 2]


def test_several_targets_are_refused():
    with pytest.raises(UserError, match="CHAID does not work with several targets"):
        grow(Search.of(dataset(2, 100, n_targets=2), CHAID))
