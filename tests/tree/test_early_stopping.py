"""Early stopping on a large table, against the tree that is grown in full."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency

import core as treelens
from core.analysis.fitting import fit_tree, stops_early
from core.data.source import Source
from core.settings import Settings
from core.study import scores
from core.study.migrations import MIGRATIONS
from core.study.study import Study
from core.tree.early_stopping import FEWEST_ROWS, LARGE_TABLE_ROWS, LARGEST_SHARE, TRIES_A_COLUMN
from core.tree.tree import Stop
from tests.fitted_trees import probabilities

IN_FULL = {"growth.early_stopping": False}


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    X = random.normal(size=(2 * LARGE_TABLE_ROWS, 3))
    y = X[:, 0] + X[:, 1] + random.logistic(size=len(X)) > 0
    return pd.DataFrame(X, columns=list("abc")).assign(y=y)


@pytest.fixture(scope="module")
def study(frame):
    return Study(Source.from_frame(frame), Settings().set({"preparation.target": "y"}))


@pytest.fixture(scope="module")
def in_full(study):
    return fit_tree(study.prepared().train, study.settings.set(IN_FULL))


def test_it_is_the_top_of_the_full_tree_and_stops_where_pearsons_test_says(study, in_full):
    early, full = study.fit().full, in_full.full
    assert early.n_leaves < full.n_leaves / 3
    critical = chi2.isf(1 / (3 * TRIES_A_COLUMN), 1)
    for node in range(len(early)):
        same = full.find(early.path(node))
        assert early.is_leaf[node] or early.split(node) == full.split(same)
        if full.is_leaf[same]:
            continue
        statistic = chi2_contingency(full.counts[full.children(same)], correction=False).statistic
        is_tested = FEWEST_ROWS <= early.rows[node] <= LARGEST_SHARE * early.rows[0]
        if abs(statistic / critical - 1) > 0.03:  # The quantile is approximate.
            assert (early.stop[node] == Stop.CHANCE) == (is_tested and statistic < critical)


def test_the_test_score_stays_level(study, in_full):
    test = study.prepared().test
    early, full = (
        np.mean((probabilities(model, test.X)[:, 1] - test.y) ** 2)
        for model in (study.model(), in_full.model(study.settings))
    )
    assert early == pytest.approx(full, rel=1e-3)


@pytest.mark.parametrize("within", [0, 2], ids=["everywhere", "in a quarter of the rows"])
def test_an_exclusive_or_that_only_small_nodes_show_is_found(within):
    random = np.random.default_rng(0)
    X = random.integers(2, size=(80_000, 14))
    rule = np.where(X[:, :within].all(axis=1), X[:, -4:].sum(axis=1) % 2, X[:, 2])
    frame = pd.DataFrame(X).add_prefix("x").assign(y=rule ^ (random.random(len(X)) < 0.1))
    early, full = (treelens.fit(frame, target="y", early_stopping=on) for on in (True, False))
    assert early.scores()["test"] == full.scores()["test"]
    without_it = 0.9 - 0.4 / 2**within
    assert early.scores()["test"]["intervals"]["accuracy"][0] > without_it
    assert not any(fold.path.tree.stopped_early for fold in early.study.fit().folds)


def test_a_smaller_table_is_grown_in_full(study):
    fewer = study.prepared().train.take(np.arange(LARGE_TABLE_ROWS - 1))
    assert not fit_tree(fewer, study.settings).full.stopped_early


def test_a_table_with_a_rare_class_is_grown_in_full_at_once(study):
    train = study.prepared().train
    rare = np.union1d(np.flatnonzero(train.y == 0), np.flatnonzero(train.y == 1)[:500])
    assert stops_early(train, study.settings.growth)
    assert not stops_early(train.take(np.tile(rare, 2)), study.settings.growth)


def test_only_the_sliders_last_stop_grows_the_rest(study):
    assert scores.sized(study, 0).items() >= IN_FULL.items()
    assert "growth.early_stopping" not in scores.sized(study, 1)
    assert "growth.early_stopping" not in scores.pruned_to(study, {"alpha": scores.alpha(study)})


def test_a_program_gets_the_size_that_it_asks_for(frame, in_full):
    def leaves(model):
        return model.fitted.model.tree.n_leaves

    assert leaves(treelens.fit(frame, target="y", alpha=0)) == in_full.path.leaves[0]
    large = treelens.fit(frame, target="y").prune(leaves=2_000)
    assert leaves(large) == in_full.path.leaves[in_full.path.within(2_000)]


def test_work_that_was_saved_before_keeps_its_full_trees():
    saved = {"preparation": {}, "alternatives": [{"name": "Other"}]}
    MIGRATIONS[2].settings(saved)
    trees = Settings.model_validate(saved).trees.values()
    assert [tree.growth.early_stopping for tree in trees] == [False, False]
