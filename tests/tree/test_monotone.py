"""Monotone effects, checked by predicting a grid of rows. The estimators' tests have the oracle."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import UserError
from core.tree.grower import FixedNode, grow
from core.tree.growth import Growth
from core.tree.monotone import broken_effects
from core.tree.pruning import PruningPath
from core.tree.search import Search
from core.tree.split import Split
from core.tree.splitters import rank_splits
from tests.tree.tables import dataset

EFFECTS = Growth(increasing=("a", "grade"), decreasing=("b",))


def broken_on_a_grid(tree):
    """Tries a row from every cell into which the tree's splits cut the columns."""
    axes = [np.unique([*tree.splits.threshold[tree.splits.column == k], 99]) for k in (0, 1)]
    axes = [np.append(axis[axis < np.inf], np.nan) for axis in (*axes, np.arange(11), np.arange(5))]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    answers = tree.value[tree.apply(grid.reshape(-1, 4)), -1].reshape(grid.shape[:-1])
    return [
        name
        for name, axis, sign in (("a", 0, 1), ("b", 1, -1), ("grade", 3, 1))
        if (sign * np.diff(np.delete(answers, -1, axis), axis=axis) < -1e-9).any()
    ]


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    n_classes=st.sampled_from([0, 2]),
    categories=st.sampled_from(["subset", "multiway"]),
    splitter=st.sampled_from(["best", "random"]),
    class_weight=st.sampled_from([None, "balanced"]),
)
def test_every_pruning_keeps_the_effects(seed, n_classes, **growth):
    data = dataset(n_classes, 300, seed)
    path = PruningPath.of(grow(Search.of(data, EFFECTS.replace(**growth))))
    for tree in map(path.subtree, range(len(path.alphas))):
        assert broken_on_a_grid(tree) == broken_effects(tree, data.schema, EFFECTS) == []
    tree, reached = path.tree, path.tree.apply(data.X)
    for leaf in tree.leaves:
        assert tree.rates[leaf, -1] == pytest.approx(data.y[reached == leaf].mean())


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0, 2]), st.integers(2, 9))
def test_the_effects_that_a_free_tree_breaks_are_named(seed, n_classes, leaves):
    data = dataset(n_classes, 200, seed)
    tree = grow(Search.of(data, Growth(max_leaf_nodes=leaves)))
    assert broken_effects(tree, data.schema, EFFECTS) == broken_on_a_grid(tree)


def test_a_split_by_hand_may_go_against_its_effect():
    data, growth = dataset(2, 400), Growth(decreasing=("a",), max_depth=1)
    search = Search.of(data, growth)
    assert broken_effects(grow(search), data.schema, growth) == []
    edited = grow(search, fixed={(): FixedNode(Split(0, 0.0), by_hand=True)})
    assert edited.value[1, 1] < edited.value[2, 1]
    assert broken_effects(edited, data.schema, growth) == ["a"]


def test_an_effect_is_towards_the_positive_class():
    data = dataset(2, 400)
    target = data.schema.target.replace(positive=0)
    flipped = replace(data, schema=data.schema.replace(target=target))
    growth = Growth(increasing=("a",))
    assert grow(Search.of(data, growth)).split(0).column == 0
    assert grow(Search.of(flipped, growth)).split(0).column != 0


def test_the_ranking_at_a_node_keeps_to_its_bounds():
    data = dataset(0, 600)
    search = Search.of(data, EFFECTS)
    tree = grow(search)
    reached = tree.apply(data.X)
    for node in np.flatnonzero(~tree.is_leaf):
        ids = np.flatnonzero(tree.under(np.arange(len(tree)) == node)[reached])
        assert rank_splits(search.at(tree, node), search.rows(ids))[0].split == tree.split(node)


@pytest.mark.parametrize(
    ("n_classes", "n_targets", "growth", "message"),
    [
        (3, 1, EFFECTS, "two classes"),
        (2, 2, EFFECTS, "one target"),
        (2, 1, Growth(increasing=("shop",)), "shop is a category with no order"),
        (2, 1, Growth(increasing=("a",), decreasing=("a",)), "a cannot both"),
    ],
)
def test_an_effect_that_has_no_meaning_is_refused(n_classes, n_targets, growth, message):
    with pytest.raises(UserError, match=message):
        Search.of(dataset(n_classes, 50, n_targets=n_targets), growth)


def simulated_loans():
    """Defaults rise with `a`, and are common where it is missing."""
    data = dataset(2, 3000)
    a = data.X[:, 0]
    chance = np.where(np.isnan(a), 0.6, np.where(a > 1.5, 0.95, 0.05))
    return replace(data, y=1.0 * (np.random.default_rng(1).random(len(a)) < chance))


@pytest.mark.parametrize(
    "fixed",
    [
        {(): Split(0, np.inf, missing=1)},
        {(): Split(0, 1.5, missing=0), (0,): Split(0, np.inf, missing=1)},
        {(): Split(0, 1.5, missing=1), (1,): Split(0, np.inf, missing=1)},
    ],
)
def test_missing_values_have_no_place_in_the_order(fixed):
    data = simulated_loans()
    search = Search.of(data, Growth(increasing=("a",), max_depth=2))
    tree = grow(search, fixed={path: FixedNode(split, True) for path, split in fixed.items()})
    a, risk = data.X[:, 0], tree.value[tree.apply(data.X), 1]
    assert risk[a > 1.6].mean() == pytest.approx(data.y[a > 1.6].mean(), abs=0.02)
    assert risk[np.isnan(a)].mean() == pytest.approx(data.y[np.isnan(a)].mean())
    assert "a" not in broken_on_a_grid(tree)


def test_a_scale_s_missing_values_set_no_bound_either():
    data = dataset(0, 1000)
    data = replace(data, y=np.nan_to_num(data.X[:, 3], nan=2.5))
    apart = FixedNode(Split(3, branches=(0,) * 5, missing=1), True)
    tree = grow(
        Search.of(data, Growth(increasing=("grade",))),
        fixed={(): apart},
    )
    np.testing.assert_allclose(tree.value[tree.apply(data.X), 0], data.y)


@pytest.mark.parametrize(("n_classes", "criterion"), [(0, "gini"), (2, "gini"), (2, "entropy")])
def test_pruning_goes_by_the_loss_of_the_predictions(n_classes, criterion):
    data = dataset(n_classes, 1500)
    path = PruningPath.of(grow(Search.of(data, EFFECTS.replace(criterion=criterion))))
    losses = []
    for tree in map(path.subtree, range(len(path.alphas))):
        predicted = tree.value[tree.apply(data.X), -1]
        if criterion == "entropy":
            losses.append(-np.log2(np.where(data.y, predicted, 1 - predicted)).mean())
        else:
            losses.append((n_classes or 1) * ((data.y - predicted) ** 2).mean())
        for node in np.flatnonzero(~tree.is_leaf):
            assert np.ptp(tree.value[tree.below(node) & tree.is_leaf, 0]) > 0
    assert path.tree.is_bounded.any()
    np.testing.assert_allclose(np.diff(losses) / -np.diff(path.leaves), path.alphas[1:], rtol=1e-6)
