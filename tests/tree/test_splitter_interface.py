"""A many-way splitter defined here, and used by all that grows or ranks, with no other change."""

from dataclasses import replace

import numpy as np
import pytest

from core.analysis.fitting import fit_tree
from core.analysis.inspection.checks import rank_columns
from core.analysis.splits.node import NodeRows
from core.analysis.stability import split_stability
from core.errors import UserError
from core.settings import Settings
from core.tree.grower import FixedNode, grow
from core.tree.growth import Growth
from core.tree.pruning import PruningPath
from core.tree.search import Search
from core.tree.split import ABSENT, Split
from core.tree.splitters import SPLITTERS, rank_splits
from core.tree.splitters.base import Candidate, Splitter
from core.tree.tree import Stop
from tests.tree.tables import dataset

SHOP, GRADE = 2, 3


class Thirds(Splitter):
    """Sorts a category's levels by their mean, and gives each third of them a branch."""

    label = "Thirds"

    def candidate(self, frontier, node, column):
        n_levels, rows = self.search.bins.n_levels[column], frontier.rows_at(node)
        codes = self.search.bins.codes[column, rows.ids]  # 0 is missing, and then the levels.
        sizes = np.bincount(codes, minlength=n_levels + 1)
        present = np.flatnonzero(sizes)
        if not n_levels or len(present) < 3:
            return None
        means = np.bincount(codes, rows.y)[present] / sizes[present]
        branch = np.full(len(sizes), ABSENT)
        branch[present[np.argsort(means)]] = np.arange(len(present)) * 3 // len(present)
        children = [rows.y[branch[codes] == third] for third in range(3)]
        if min(map(len, children)) < self.search.min_leaf:
            return None
        gain = rows.y.var() - sum(len(y) * y.var() for y in children) / len(rows.y)
        split = Split(column, branches=tuple(branch[1:].tolist()), missing=max(int(branch[0]), 0))
        return Candidate(split, gain, penalty=0.0, score=gain / rows.y.var())

    def accepts(self, candidate):
        return candidate.score > 0.02


@pytest.fixture
def data():
    return dataset(0, 1_500)


@pytest.fixture
def search(data, monkeypatch):
    monkeypatch.setitem(SPLITTERS, "thirds", Thirds)
    return replace(Search.of(data, Growth()), method="thirds")


def test_it_grows_the_first_of_its_ranking_and_stops_where_it_says(data, search):
    tree = grow(search)
    reached, n_declined = tree.apply(data.X), 0
    assert set(tree.splits.n_children) == {0, 3}
    assert tree.depth.max() > 1
    for node in range(len(tree)):
        ids = np.flatnonzero((reached == node) | tree.below(node)[reached])
        assert tree.value[node, 0] == pytest.approx(data.y[ids].mean())
        ranking = rank_splits(search, search.rows(ids))
        if not tree.is_leaf[node]:
            assert tree.split(node) == ranking[0].split
            assert tree.risk_drop[node] == pytest.approx(ranking[0].gain * len(ids) / len(data))
        elif ranking:
            assert ranking[0].score <= 0.02
            assert tree.stop[node] == Stop.NO_SPLIT
            n_declined += 1
    assert n_declined


def test_its_tree_is_pruned_to_the_cheapest_subtree(search):
    tree = grow(search)
    path = PruningPath.of(tree)

    def least_cost(node, alpha):
        below = [least_cost(child, alpha) for child in tree.children(node)]
        return min(tree.risk[node] + alpha, sum(below) or np.inf)

    assert len(path.alphas) > 3
    for alpha in path.alphas * 1.01:
        pruned = path.subtree(path.step(alpha))
        assert pruned.risk_left + alpha * pruned.n_leaves == pytest.approx(least_cost(0, alpha))


def test_the_limits_of_growth_and_edits_hold(search):
    assert grow(search.using(max_depth=1)).n_leaves == 3
    assert grow(search.using(max_leaf_nodes=6)).n_leaves == 5
    limited = grow(search.using(min_impurity_decrease=0.02))
    assert limited.risk_drop[~limited.is_leaf].min() >= 0.02
    assert Stop.SMALL_GAIN in limited.stop
    drawn = search.using(max_features=1, max_depth=1)
    assert {grow(drawn, seed=seed).split(0).column for seed in range(12)} == {SHOP, GRADE}
    edited = grow(search, fixed={(): FixedNode(Split(0, 0.0), by_hand=True)})
    assert edited.splits.n_children[:3].tolist() == [2, 3, 3]


def test_cross_validation_explore_stability_and_inspect_use_it(data, monkeypatch):
    monkeypatch.setitem(SPLITTERS, "cart", Thirds)
    settings = Settings(folds=3)
    fit = fit_tree(data, settings)
    errors = np.empty(len(data))
    for learned, held_out in fit.resampling:
        tree = grow(fit.search, fit.search.rows(learned))
        errors[held_out] = data.y[held_out] - tree.value[tree.apply(data.X[held_out]), 0]
    assert all(set(fold.path.tree.splits.n_children) == {0, 3} for fold in fit.folds)
    assert fit.loss.mean[0] == pytest.approx(np.mean(errors**2))
    assert fit.loss.mean[fit.best] < 0.9 * data.y.var()

    root = fit.full.split(0)
    assert NodeRows.at(fit, ()).ranking[0].split == root
    assert rank_columns(data, settings.growth)[0].split == root
    stump = fit.model(settings.replace(leaves=3))
    assert set(split_stability(stump, data, settings).nodes[0].wins) <= {SHOP, GRADE}


@pytest.mark.parametrize(
    ("growth", "setting"),
    [
        (Growth(increasing=("a",)), "monotone effects"),
        (Growth(splitter="random"), "random thresholds"),
        (Growth(search="harder"), "the harder search"),
    ],
)
def test_a_setting_that_it_cannot_honour_is_refused(data, search, growth, setting):
    with pytest.raises(UserError, match=f"Thirds does not work with {setting}"):
        grow(replace(Search.of(data, growth), method=search.method))


def test_an_unknown_method_is_an_error(search):
    with pytest.raises(ValueError, match="Unknown method 'id4'"):
        grow(replace(search, method="id4"))
