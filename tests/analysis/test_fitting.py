from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.class_weight import compute_sample_weight

from core import TreeClassifier, TreeRegressor
from core.analysis.cross_validation import typical_alphas
from core.analysis.size_curves import FoldSums
from core.analysis.tally import Tally
from core.data.source import Source
from core.objective import METRICS
from core.prepare.resampling import Resampling
from core.present.conditions import question
from core.settings import Settings
from core.study import link
from core.study.study import Study
from tests.fitted_trees import probabilities


def curve_of(fit, metric):
    sums = FoldSums.of(fit, Tally.of(fit.full, fit.train))
    return sums.curve(METRICS[metric], range(len(fit.path.alphas)))


def workspace(frame, **changes):
    source = Source.from_bytes("table.csv", frame.to_csv(index=False).encode())
    return Study(source, Settings().set({"preparation.test_size": 0, **changes}))


def noisy(n_classes, rows=300):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=list("abc"))
    y = frame.a + frame.b * frame.c + random.normal(size=rows)
    labels = [f"k{k}" for k in np.digitize(y, [-1, 1][: n_classes - 1] if n_classes else [])]
    return frame.mask(random.random(frame.shape) < 0.1).assign(y=labels if n_classes else y)


@pytest.mark.parametrize(("n_classes", "weights"), [(0, None), (2, None), (3, "balanced")])
def test_fast_cross_validation_equals_refitting_at_every_alpha(n_classes, weights):
    changes = {"growth.class_weight": weights, "growth.min_samples_leaf": 8, "folds": 4}
    fit = workspace(noisy(n_classes), **changes).fit()
    X, y = fit.train.X, fit.train.y
    weight = compute_sample_weight(weights, y)
    model = TreeClassifier(class_weight=weights) if n_classes else TreeRegressor()
    assert len(fit.path.alphas) > 10
    curve = curve_of(fit, ("balanced_accuracy" if weights else "accuracy") if n_classes else "r2")
    folds = [fit.resampling.fold_of == fold for fold in range(4)]
    guessed = np.select(folds, [y[~held_out].mean() for held_out in folds])
    for step, alpha in enumerate(typical_alphas(fit.path)):
        model.set_params(min_samples_leaf=8, ccp_alpha=alpha)
        values = np.empty((len(y), n_classes or 1))
        for held_out in folds:
            tree = model.fit(X[~held_out], y[~held_out]).tree_
            values[held_out] = tree.value[tree.apply(X[held_out])]
        if n_classes:
            losses = ((values - np.eye(n_classes)[y.astype(int)]) ** 2).sum(axis=1) / 2
            right = np.average(values.argmax(axis=1) == y, weights=weight)
        else:
            losses = (values[:, 0] - y) ** 2
            right = 1 - losses.mean() / np.mean((y - guessed) ** 2)
        assert fit.loss.mean[step] == pytest.approx(np.average(losses, weights=weight))
        assert curve.held_out[step] == pytest.approx(right)
        np.testing.assert_allclose(fit.held_out(step), values)
        if weights is None:
            assert fit.loss.error[step] == pytest.approx(losses.std() / np.sqrt(len(y)))


def test_training_scores_are_scikit_learns():
    fit = workspace(noisy(0), **{"growth.min_samples_leaf": 8}).fit()
    X, y = fit.train.X, fit.train.y
    for step in (0, 5, 10):
        theirs = DecisionTreeRegressor(min_samples_leaf=8, ccp_alpha=typical_alphas(fit.path)[step])
        assert curve_of(fit, "r2").trained[step] == pytest.approx(theirs.fit(X, y).score(X, y))


def test_the_one_standard_error_tree_is_the_smallest_close_to_the_best():
    fit = workspace(noisy(2, rows=2_000)).fit()
    loss = fit.loss.mean
    limit = loss.min() + fit.loss.error[loss.argmin()]
    assert loss[fit.best] == pytest.approx(loss.min())
    assert fit.one_se > fit.best
    assert loss[fit.one_se] <= limit < loss[fit.one_se + 1 :].min()


def test_noise_is_pruned_to_one_leaf_unless_the_table_is_tiny():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(3_000), "y": random.choice(["a", "b"], 3_000)})
    assert workspace(frame).model().tree.n_leaves == 1
    assert workspace(frame[:15], **{"preparation.test_size": 0.3}).model().tree.n_leaves > 1


def test_a_noise_column_of_many_levels_does_not_win():
    random = np.random.default_rng(0)
    x = random.normal(size=3_000).round(2)
    shop = [f"s{n}" for n in random.integers(0, 200, 3_000)]
    y = np.where(0.2 * x + random.normal(size=3_000) > 0, "yes", "no")
    frame = pd.DataFrame({"shop": shop, "x": x, "y": y})
    assert workspace(frame).model().tree.split(0).column == 1
    assert workspace(frame, **{"growth.level_penalty": False}).fit().full.split(0).column == 0


def test_folds_shrink_for_a_small_class_and_keep_copies_together():
    frame = noisy(2, rows=100).assign(y=["rare"] * 4 + ["common"] * 96)
    train = workspace(frame).prepared().train
    folds = Resampling.of(train, 10, seed=0)
    fold_of, note = folds.fold_of, folds.note
    assert sorted(fold_of[:4]) == [0, 1, 2, 3]
    assert "4 folds" in note
    assert "rare" in note
    copied = replace(train.take(np.tile(np.arange(100), 3)), groups=np.tile(np.arange(100), 3))
    assert (Resampling.of(copied, 10, seed=0).fold_of.reshape(3, 100) == fold_of).all()


def test_the_default_tree_on_rare_frauds_is_useful():
    fraud = link.from_params({"example": "fraud"})
    plain = fraud.with_settings(Settings(preparation=fraud.settings.preparation).replace(folds=3))
    test = plain.prepared().test
    positive = test.schema.target.positive
    called = plain.model().predict(test.X) == positive
    assert np.mean(test.y[called] == positive) > 0.7
    assert np.mean(called[test.y == positive]) > 0.4


def test_iris_is_the_textbook_tree():
    model = link.from_params({"example": "iris"}).model()
    tree = model.tree
    questions = [question(tree.split(node), model.schema) for node in (0, 2)]
    assert questions == ["petal_length ≤ 2.45", "petal_width ≤ 1.75"]
    assert tree.counts[tree.leaves].tolist() == [[50, 0, 0], [0, 49, 5], [0, 1, 45]]


def test_the_quadratic_is_the_textbook_step_function():
    tree = link.from_params({"example": "quadratic"}).model().tree
    assert sorted(tree.splits.threshold[:3]) == pytest.approx([-0.4083, -0.3027, 0.2718], abs=5e-5)
    assert tree.value[3:, 0] == pytest.approx([0.2135, 0.1381, 0.0277, 0.1537], abs=5e-5)


@pytest.mark.parametrize("levels_matter", [True, False])
def test_rare_levels_are_pooled_only_where_they_do_not_differ(levels_matter):
    random = np.random.default_rng(0)
    shop = random.integers(0, 600, 3_000)
    y = shop % 2 if levels_matter else random.integers(0, 2, 3_000)
    frame = pd.DataFrame({"shop": [f"s{n}" for n in shop], "y": y})
    fit = workspace(frame, **{"preparation.used": {"shop": True}, "growth.max_depth": 1}).fit()
    sizes = np.bincount(fit.train.X[:, 0].astype(int))
    taken = set(np.array(fit.full.split(0).branches)[sizes < 10])
    assert len(taken) == (2 if levels_matter else 1)
    assert (curve_of(fit, "accuracy").held_out[0] > 0.95) == levels_matter


def test_copying_every_row_ten_times_changes_no_prediction():
    frame = link.from_params({}).table().frame
    plain, copied = (
        workspace(rows, **{"preparation.test_size": 0.3})
        for rows in (frame, pd.concat([frame] * 10))
    )
    X = plain.prepared().test.X
    assert plain.model().tree.n_leaves > 2
    np.testing.assert_allclose(probabilities(copied.model(), X), probabilities(plain.model(), X))
