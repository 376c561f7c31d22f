"""Cross-validation with weights, groups, forward folds and several targets, against refitting."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

import core
from core.analysis.cross_validation import training_loss, typical_alphas
from core.analysis.fitting import Grower, fit_tree, folds_wanted
from core.analysis.splits.node import NodeRows
from core.prepare.resampling import Resampling
from core.settings import Settings
from core.tree.pruning import prune
from core.tree.splitters import rank_splits
from tests.tree.tables import dataset

SETTINGS = Settings(folds=3)


def losses(values, data):
    if data.n_classes:
        return ((values - np.eye(data.n_classes)[data.y.astype(int)]) ** 2).sum(axis=1) / 2
    return (values[:, 0] - data.y) ** 2


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("growth", [{}, {"decreasing": ["b"], "class_weight": "balanced"}], ids=str)
def test_forward_folds_score_only_the_rows_that_they_hold_out(n_classes, growth, monkeypatch):
    settings, block = SETTINGS.set({"growth": growth}), np.arange(400) // 100 - 1
    monkeypatch.setattr(
        Resampling, "of", lambda *_: Resampling(block, 3, is_training=block < np.arange(3)[:, None])
    )
    data = replace(dataset(n_classes, 400), weights=np.random.default_rng(0).uniform(1, 5, 400))
    weights = data.weights.copy()
    if growth and n_classes:
        weights /= np.bincount(data.y.astype(int), weights)[data.y.astype(int)]
    fit, later = fit_tree(data, settings), data.take(np.arange(100, 400))
    trees = [Grower(data, settings).grow(np.flatnonzero(block < fold)) for fold in range(3)]
    trained = training_loss(fit.path, fit.full.apply(data.X), data, weights)
    assert list(fit.was_held_out) == list(block >= 0)
    for step, alpha in enumerate(typical_alphas(fit.path)):
        pruned = [prune(tree, min(alpha, 1e9) * 4 / (k + 1)) for k, tree in enumerate(trees)]
        values = np.vstack([t.value[t.apply(data.X[block == k])] for k, t in enumerate(pruned)])
        np.testing.assert_allclose(fit.held_out(step)[100:], values)
        assert np.isnan(fit.held_out(step)[:100]).all()
        expected = np.average(losses(values, later), weights=weights[100:])
        assert fit.loss.mean[step] == pytest.approx(expected)
        tree = fit.path.subtree(step)
        expected = np.average(losses(tree.value[tree.apply(data.X)], data), weights=weights)
        assert trained[step] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "rare", "asked", "folds"),
    [
        (49_000, 20_000, None, 10),
        (60_000, 20_000, None, 5),
        (600_000, 2_500, None, 2),
        (600_000, 700, None, 3),
        (600_000, 100, None, 10),
        (600_000, 2_500, 10, 10),
    ],
)
def test_only_tables_with_much_evidence_get_fewer_folds(rows, rare, asked, folds):
    data = replace(dataset(2, 10), y=(np.arange(rows) < rare) * 1.0)
    assert folds_wanted(data, SETTINGS.model_copy(update={"folds": asked})) == folds


def test_standard_errors_count_groups():
    data, rows = dataset(0, 200), np.tile(np.arange(200), 4)
    plain = fit_tree(data, SETTINGS).loss
    grouped = fit_tree(replace(data.take(rows), groups=rows), SETTINGS).loss
    weighted = fit_tree(replace(data, weights=np.full(200, 4.0)), SETTINGS).loss
    np.testing.assert_allclose(grouped.error, plain.error)
    np.testing.assert_allclose(weighted.error, plain.error)


@pytest.mark.parametrize("roles", [{"target": "n", "exposure": "t"}, {"target": "t", "event": "n"}])
def test_short_exposures_do_not_inflate_the_standard_error(roles):
    random = np.random.default_rng(0)
    x, watched = random.integers(2, size=600), random.uniform(0, 2, 600)
    due = random.exponential(np.where(x, 0.3, 3))
    frame = pd.DataFrame({"x": x, "t": np.minimum(due, watched), "n": (due < watched) * 1})
    fit = core.fit(frame, **roles, folds=3, test_size=0).study.fit()
    exposure, events = fit.train.weights, frame["n"].to_numpy()[fit.train.row_ids]
    expected = fit.held_out(fit.best)[:, 0] * exposure
    deviances = 2 * (xlogy(events, events / expected) - events + expected)
    resampled = random.integers(600, size=(2_000, 600))
    bootstrap = (deviances[resampled].sum(axis=1) / exposure[resampled].sum(axis=1)).std()
    assert fit.loss.error[fit.best] == pytest.approx(bootstrap, rel=0.05)
    assert fit.path.leaves[fit.one_se] == 2


@pytest.mark.parametrize("n_classes", [0, 3])
def test_several_targets_choose_one_size_by_their_mean_loss(n_classes):
    data = dataset(n_classes, 400, n_targets=2)
    fit = fit_tree(data, SETTINGS)
    views = [fit.for_target(0), fit.for_target(1)]
    scales = [1, 1] if n_classes else 1 / data.ys.var(axis=0)
    for step in range(len(fit.path.alphas)):
        each = [losses(view.held_out(step), view.train) for view in views]
        assert [view.target_loss.mean[step] for view in views] == pytest.approx(np.mean(each, 1))
        joint = np.dot(scales, each) / 2
        joint *= 2 if n_classes else 1  # The whole squared distance, which the Brier score halves.
        assert [fit.loss.mean[step], fit.loss.error[step]] == pytest.approx(
            [joint.mean(), joint.std() / 20]
        )
    assert views[0].best == views[1].best == fit.loss.mean.argmin()
    assert views[1].model(SETTINGS).schema.target.name == "y1"


def test_number_targets_count_equally_whatever_their_units():
    data = dataset(0, 400, n_targets=2)
    tree = fit_tree(data, SETTINGS).full
    fit = fit_tree(replace(data, ys=data.ys * [1, 1e6]), SETTINGS)
    assert list(fit.full.apply(data.X)) == list(tree.apply(data.X))
    np.testing.assert_allclose(fit.full.for_target(1).value, tree.for_target(1).value * 1e6)
    first = tree.under(np.arange(len(tree)) == 1)[tree.apply(data.X)]
    left = sum(side.mean() * data.ys[side].var(axis=0) for side in (first, ~first))
    parts = list(NodeRows.at(fit, ()).divide(fit.full.split(0)).by_target.values())
    assert parts == pytest.approx((1 - left / data.ys.var(axis=0)) / 2)
    assert rank_splits(fit.search)[0].gain == pytest.approx(sum(parts))
