"""A number cut into several bands by one split."""

from dataclasses import replace

import numpy as np
import pytest

from core.errors import UserError
from core.export.saved_tree import SavedTree
from core.tree.apply_edits import fixed_nodes_for
from core.tree.conditions import own_condition
from core.tree.edits import Edit, NamedSplit, Subtree
from core.tree.grower import FixedNode, grow
from core.tree.growth import Growth
from core.tree.kernels.routing import branches_taken
from core.tree.monotone import broken_effects
from core.tree.search import Search
from core.tree.split import Split
from tests.tree.tables import dataset

CUTS = [-1.0, 0.0, 0.5]
APART = Split.into_bands(0, CUTS, missing=4)


def grown(data, fixed, **growth):
    return grow(Search.of(data, Growth(max_depth=3, **growth)), fixed=fixed)


@pytest.mark.parametrize(("cuts", "missing"), [(CUTS, 0), (CUTS, 2), (CUTS, 4), ([0], 2), ([], 1)])
def test_routing_and_conditions_agree_with_searchsorted(cuts, missing):
    data, split = dataset(2, 200), Split.into_bands(0, cuts, missing)
    values = np.append(data.X[:, 0], [*CUTS, np.inf, -np.inf])
    expected = np.where(np.isnan(values), missing, np.searchsorted(cuts, values))
    assert branches_taken(split, values).tolist() == expected.tolist()
    assert split.n_branches == expected.max() + 1
    for branch in range(split.n_branches):
        condition = own_condition(split, branch, data.schema)
        passes = ~np.isnan(values)
        for sign, end in condition.bounds:
            passes &= values > end if sign == ">" else values <= end
        assert ((passes | (np.isnan(values) & condition.missing)) == (expected == branch)).all()


def test_bands_survive_growth_pruning_and_saving():
    data, lower = dataset(2, 600), Split.into_bands(1, [-0.5, 0.5], missing=1)
    tree = grown(data, {(): FixedNode(APART), (3,): FixedNode(lower)})
    assert np.bincount(tree.apply(data.X))[tree.leaves].tolist() == tree.rows[tree.leaves].tolist()
    saved = SavedTree.model_validate_json(
        SavedTree.of(tree.collapse(np.arange(len(tree)) == 1)).model_dump_json()
    )
    saved.check(data.schema)
    assert (saved.restore().split(0), saved.restore().split(4)) == (APART, lower)


def test_frozen_bands_lose_only_the_band_that_has_no_rows():
    data = dataset(0, 600)
    subtree = Subtree.of(grown(data, {(): FixedNode(APART)}), data.schema)
    freeze = Edit(action="freeze", path=(), route=(), subtree=subtree, target="y0")
    assert fixed_nodes_for(data, [freeze])[0][()].split == APART
    X = data.X.copy()
    X[(X[:, 0] > -1) & (X[:, 0] <= 0), 0] = -2
    fixed, _ = fixed_nodes_for(replace(data, X=X), [freeze])
    assert fixed[()].split == Split.into_bands(0, [-1, 0.5], missing=3)


@pytest.mark.parametrize("bad", [Split.into_bands(0, [1, 0]), Split.into_bands(0, [0, 1], 4)])
def test_bands_out_of_order_or_with_an_unused_branch_are_refused(bad):
    schema = dataset(0, 10).schema
    with pytest.raises(UserError):
        NamedSplit.of(bad, schema).resolve(schema)


def test_bands_bound_what_grows_below_them():
    data = dataset(0, 3_000)
    tree = grown(data, {(): FixedNode(APART)}, increasing=("a",))
    grid = np.repeat(data.X[:200], 30, axis=0)
    grid[:, 0] = np.tile(np.linspace(-2, 2, 30), 200)
    assert (np.diff(tree.value[tree.apply(grid), 0].reshape(200, 30)) >= 0).all()
    assert np.isinf(tree.bounds[5]).all()
    assert broken_effects(tree, data.schema, Growth(increasing=("a",))) == []
    assert broken_effects(tree, data.schema, Growth(decreasing=("a",))) == ["a"]
