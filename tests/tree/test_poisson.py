"""The Poisson deviance, against brute force and scikit-learn. All the counts here are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

from core.data.schema import Column
from core.tree.criteria import POISSON, Criterion
from core.tree.grower import FixedNode, grow
from core.tree.growth import Growth
from core.tree.kernels.bins import bin_table
from core.tree.kernels.routing import branches_taken
from core.tree.pruning import PruningPath
from core.tree.search import Search
from core.tree.split import Split
from core.tree.splitters import rank_splits
from core.tree.targets import Targets
from tests.tree.tables import dataset
from tests.tree.test_search import (
    SEEDS,
    assert_best,
    every_single_level,
    every_subset,
    every_threshold,
    gain,
    impurity,
    make_search,
)

RATES = st.sampled_from([0.05, 0.5, 5, 1e4])


def rates_and_exposures(random, rate):
    exposure = 10 ** random.uniform(-2, 0.5, len(rate))
    return random.poisson(rate * exposure) / exposure, exposure


def poisson_search(X, y, n_levels=0, **growth):
    return make_search(X, y, 0, n_levels, criterion="poisson", **growth)


def with_events_on_both_sides(options, y):
    return [left for left in options if y[left].any() and y[~left].any()]


@settings(max_examples=150)
@given(SEEDS, RATES, st.sampled_from([8, 60, 300]), st.integers(1, 6), st.booleans())
def test_no_threshold_inside_a_wide_bin_beats_the_one_found(seed, rate, rows, least, need_events):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    y, exposure = rates_and_exposures(random, rate * random.choice([0, 0.9, 1]) ** (x > 0.7))
    x[random.random(rows) < random.choice([0, 0.3])] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.tree.kernels.bins.SAMPLE_ROWS", int(random.choice([1, 5, 30])))
        search = replace(poisson_search(x, y, min_samples_leaf=least), require_events=need_events)
    options = every_threshold(x)
    assert_best(
        search, x, exposure, with_events_on_both_sides(options, y) if need_events else options
    )


@given(SEEDS, RATES, st.integers(1, 7), st.sampled_from(["subset", "one_hot", "ordered"]))
def test_the_best_split_of_levels_with_events_on_both_sides_is_found(seed, rate, n_levels, rule):
    random = np.random.default_rng(seed)
    x = random.integers(0, n_levels, 40) * 1.0
    y, exposure = rates_and_exposures(random, rate * (x % 3))
    x[random.random(40) < random.choice([0, 0.2])] = np.nan
    every = {"subset": every_subset, "one_hot": every_single_level, "ordered": every_threshold}
    growth = {"ordered": True} if rule == "ordered" else {"categories": rule}
    search = replace(poisson_search(x, y, n_levels, **growth), require_events=True)
    assert_best(search, x, exposure, with_events_on_both_sides(every[rule](x), y))


@pytest.mark.parametrize("ordered", [False, True])
def test_a_level_without_events_has_its_own_branch_unless_events_are_required(ordered):
    x, y = np.repeat([0.0, 1, 2, 3], 5), np.tile([0.0, 1, 0, 2, 1], 4) * np.repeat([1, 0, 3, 9], 5)
    search = poisson_search(x, y, 4, categories="multiway", ordered=ordered)
    assert rank_splits(search)[0].split.n_branches == 4
    (found,) = rank_splits(replace(search, require_events=True))
    taken = branches_taken(found.split, x)
    assert np.count_nonzero(np.bincount(taken, y)) == found.split.n_branches == 3
    assert found.gain == pytest.approx(gain(taken, y, np.ones(20), "poisson"))


@given(SEEDS, RATES, st.sampled_from([-1, 1]))
def test_a_monotone_cut_is_the_best_in_its_direction(seed, rate, direction):
    random = np.random.default_rng(seed)
    x = random.normal(size=80)
    y, exposure = rates_and_exposures(random, rate * (1 + x**2))
    y[[x.argmin(), x.argmax()]] += [0.01, 0.02]  # So that no two sides' rates are equal.
    search = replace(poisson_search(x, y), directions=np.array([direction]))

    def rise(left):
        first, second = (np.average(y[side], weights=exposure[side]) for side in (left, ~left))
        return second - first

    options = [left for left in every_threshold(x) if not left.all() and direction * rise(left) > 0]
    assert_best(search, x, exposure, options)


@given(SEEDS, RATES, st.sampled_from([0, 1e-3, 1e3]))
def test_several_targets_count_equally_whatever_their_scale(seed, rate, scale):
    random = np.random.default_rng(seed)
    data = dataset(0, 70, seed, n_targets=2)
    ys = random.poisson(rate * np.exp(data.ys / 4)) * np.array([1.0, scale])
    exposure, x = random.uniform(0.1, 2, 70), data.X[:, 0]
    data = replace(data, y=ys[:, 0].copy(), ys=ys, weights=exposure)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.tree.kernels.bins.SAMPLE_ROWS", 4)
        target = data.schema.target.replace(task="counts")
        data = replace(data, schema=data.schema.replace(target=target))
        search = Search.of(data, Growth(min_samples_leaf=1))
    (found,) = (each for each in rank_splits(search) if each.split.column == 0)
    expected = max(
        sum(
            gain(left, y, exposure, "poisson") / (impurity(y, exposure, "poisson") or 1) / 2
            for y in ys.T
        )
        for left in every_threshold(x)
    )
    assert found.gain == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n_targets", [1, 2])
@pytest.mark.parametrize("rate", [0.2, 30])
def test_the_tree_and_its_alphas_are_scikit_learns(rate, n_targets):
    random = np.random.default_rng(0)
    X = random.normal(size=(3_000, 4)).astype(np.float32)
    exposure = random.uniform(0.05, 1, len(X))
    expected = rate * np.exp(X[:, :n_targets] + X[:, [2]] / 2) * exposure[:, None]
    ys = random.poisson(expected) / exposure[:, None]
    shape = {"max_depth": 6, "min_samples_leaf": 20}
    search = replace(poisson_search(X, ys[:, 0], **shape), require_events=True, weights=exposure)
    if n_targets > 1:
        search = replace(search, targets=Targets(ys, (0, 0), POISSON, np.ones(2)))
    tree = grow(search)
    theirs = DecisionTreeRegressor(criterion="poisson", **shape, random_state=0)
    path = theirs.cost_complexity_pruning_path(X, ys, exposure)
    predicted = theirs.fit(X, ys, exposure).predict(X).reshape(len(X), -1)
    assert tree.value[tree.apply(X), 0] == pytest.approx(predicted[:, 0])
    assert PruningPath.of(tree).alphas == pytest.approx(path.ccp_alphas)
    assert PruningPath.of(tree).impurity == pytest.approx(path.impurities)


def test_a_child_with_no_events_is_a_pure_leaf():
    tree = grow(poisson_search([1, 2, 3, 4], [0, 0, 3, 3]))
    assert tree.split(0).threshold == 2.5
    assert (tree.value[1:, 0].tolist(), tree.impurity[1:].tolist()) == ([0, 3], [0, 0])
    assert tree.impurity[0] == pytest.approx(1.5 * np.log(2))


def test_a_monotone_bound_never_holds_an_estimate_at_zero():
    data = dataset(0, 200)
    schema = data.schema.replace(target=data.schema.target.replace(task="counts"))
    data = replace(data, schema=schema, y=np.where(data.X[:, 0] > 0, 2.0, 0.0))
    by_hand = {(): FixedNode(Split(0, 0.0), True), (0,): FixedNode(Split(0, -1.0), True)}
    tree = grow(Search.of(data, Growth(increasing=("a",))), fixed=by_hand)
    assert tree.rates[tree.children(1), 0].tolist() == [0, 0]
    assert tree.value.min() > 0


@pytest.mark.parametrize(("cluster", "unit"), [(1, 1), (1, 365), (4, 1)])
def test_the_level_penalty_is_about_twice_what_chance_gains(cluster, unit):
    """Whatever the unit of exposure, and where events come in clusters."""
    random = np.random.default_rng(0)
    x = random.integers(0, 400, 40_000)
    y, exposure = rates_and_exposures(random, np.full(len(x), 0.5))
    search = poisson_search(x, cluster * y / unit, 400, level_penalty=True)
    (found,) = rank_splits(search, search.rows(weight=exposure * unit))
    assert found.penalty == pytest.approx(2 * found.gain, rel=0.15)


@pytest.mark.parametrize(("effect", "n_sides"), [(1, 1), (20, 2)])
def test_rare_levels_move_together_unless_their_rates_differ(effect, n_sides):
    random = np.random.default_rng(0)
    x = np.append(np.repeat(np.arange(200), 5), np.repeat([200, 201], 500))
    y, exposure = rates_and_exposures(random, np.where(x % 2, effect, 1) * (1 + (x == 200)))
    search = poisson_search(x, y, 202, level_penalty=True, min_samples_leaf=10)
    (found,) = rank_splits(search, search.rows(weight=exposure))
    assert len(set(found.split.branches[:200])) == n_sides


def test_car_insurance_claims_give_rparts_tree(shared_data):
    table = pd.read_csv(shared_data / "dataCar.csv.gz")
    names = ["veh_value", "veh_body", "veh_age", "gender", "area", "agecat"]
    columns = [Column(name=name, kind="number") for name in names]
    for at in (1, 3, 4):
        table[names[at]], levels = pd.factorize(table[names[at]])
        columns[at] = Column(name=names[at], kind="category", levels=levels)
    bins, exposure = bin_table(table[names].to_numpy(float), columns), table.exposure.to_numpy()
    growth = Growth(max_depth=2, min_samples_leaf=1_000)
    rates = table.numclaims.to_numpy() / exposure
    tree = grow(Search(bins, rates, 0, growth, POISSON, weights=exposure))
    splits = [(names[split.column], split.threshold) for split in map(tree.split, range(3))]
    assert splits == [("agecat", 4.5), ("veh_value", 1.315), ("veh_value", 2.895)]
    assert tree.rows[tree.leaves].tolist() == [19_661, 30_912, 15_351, 1_932]
    assert tree.value[tree.leaves, 0] == pytest.approx(
        [0.14955, 0.17589, 0.11728, 0.19053], abs=5e-6
    )


def test_a_criterion_that_is_unknown_or_for_another_target_is_an_error():
    with pytest.raises(ValueError, match="Unknown criterion 'entropie'"):
        Criterion.named("entropie")
    with pytest.raises(ValueError, match="poisson is for another kind of target"):
        replace(Search.of(dataset(2, 20), Growth()), criterion=POISSON)
