import numpy as np
import pytest

from core.analysis import stability
from core.analysis.sampling import bootstrap, sample
from core.present.stability import root_in_words
from core.settings import Settings
from core.study import link


def test_copies_are_drawn_together(rows_of):
    groups = np.repeat(np.arange(50) * 7, 3)
    unit_of = rows_of(groups, groups, 0, groups).units
    times = np.bincount(bootstrap(unit_of, np.random.default_rng(0)), minlength=150).reshape(50, 3)
    assert (times == times[:, :1]).all()
    assert times.sum() == 150
    assert times.min() == 0


def test_a_sample_keeps_within_both_limits(simulated):
    rows = simulated(2)
    assert sample(rows, 400, 1_600, 0) is rows
    assert [len(sample(rows, *limits, 0)) for limits in ((90, 1_600), (400, 200))] == [90, 50]


def test_votes_are_taken_among_the_rows_of_each_node(rows_of, fitted):
    X = np.random.default_rng(0).random((600, 3))
    train = rows_of(X, np.where(X[:, 0] > 0.5, 10 + (X[:, 1] > 0.3), X[:, 2] > 0.7), 0)
    found = stability.split_stability(fitted(train).model(Settings(alpha=0)), train, Settings())
    assert [votes.wins for votes in found.nodes] == [{0: 1}, {2: 1}, {1: 1}]
    for votes, truth in zip(found.nodes, (0.5, 0.7, 0.3), strict=True):
        assert len(set(votes.thresholds)) > 1
        assert votes.thresholds == pytest.approx([truth] * found.resamples, abs=0.03)
    assert "is firm" in root_in_words(found.nodes[0], train.schema)


def test_no_column_owns_the_root_of_the_heart_data():
    heart = link.from_params({"preparation.test_size": "0", "growth.max_depth": "1", "alpha": "0"})
    model = heart.model()
    (root,) = stability.split_stability(model, heart.prepared().train, heart.settings).nodes
    assert max(root.wins.values()) < 0.6
    assert root.thresholds == ()
    assert "could easily have been another" in root_in_words(root, model.schema)


def test_variation_by_hand(rows_of, fitted):
    model = fitted(rows_of(range(4), [0, 0, 1, 1], 2)).model(Settings(alpha=0))
    positive = np.array([[0.2, 0.9], [0.4, 0.9], [0.6, 0.9]])
    varies = stability.variation(np.stack([1 - positive, positive], axis=2), model)
    # Two of the three pairs of refits differ, on one of the two rows.
    assert (varies.disagreement, varies.spread) == pytest.approx((1 / 3, np.sqrt(0.04 / 2)))


def test_a_forest_varies_less_than_a_tree(simulated, fitted, monkeypatch):
    monkeypatch.setattr(stability, "REFITS", 4)
    train, probes = simulated(0, rows=150), simulated(0, seed=1)
    found = stability.prediction_stability(
        fitted(train).model(Settings(alpha=0)), 0, train, probes, Settings()
    )
    assert 0 < found.forest.spread < 0.7 * found.tree.spread
