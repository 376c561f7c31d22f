from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from benchmarks.intervals import DESIGNS, MODELS, coverage
from core.analysis.scores import evaluate, evaluate_baseline, evaluate_tally
from core.analysis.segments import leaf_sums
from core.analysis.subgroups import Calibration, subgroups
from core.analysis.tally import Tally
from core.data.schema import Column
from core.present.subgroups import calibration_figure, subgroup_figure, subgroup_names
from core.settings import Settings
from tests.fitted_trees import probabilities


def surveyed(rows):
    random = np.random.default_rng(1)
    return replace(rows, weights=random.lognormal(size=len(rows)), groups=np.arange(len(rows)) // 3)


@pytest.mark.parametrize("design", [lambda rows: rows, surveyed])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_every_subtree_scores_as_if_the_rows_were_sent_again(simulated, fitted, n_classes, design):
    fit = fitted(simulated(n_classes), class_weight="balanced", min_samples_leaf=25)
    test = design(simulated(n_classes, seed=1))
    routed = Tally.of(fit.full, test)
    for alpha in fit.path.alphas:
        model = fit.model(Settings(alpha=alpha, cutoff=0.3))
        tally = routed.pruned(model.tree)
        assert np.array_equal(tally.reached(), model.tree.apply(test.X))
        looked_up = evaluate_tally(model, tally)
        answers = model.predict(test.X), probabilities(model, test.X)
        direct = evaluate(
            test.schema.target, test.y, *answers, weights=test.weights, groups=test.groups
        )
        assert looked_up.figures == pytest.approx(direct.figures)
        assert looked_up.confusion == direct.confusion
        for name, ends in direct.intervals.items():
            assert looked_up.intervals[name] == pytest.approx(ends)


def test_weighted_figures_agree_with_scikit_learn(simulated, fitted):
    test = surveyed(simulated(2, seed=1))
    model, weights = fitted(simulated(2)).model(Settings()), {"sample_weight": test.weights}
    found, called = evaluate_tally(model, Tally.of(model.tree, test)), model.predict(test.X)
    shares = probabilities(model, test.X)[:, 1]
    alarms, caught, _ = sk.roc_curve(test.y, shares, **weights)
    assert found.figures == pytest.approx(
        {
            "accuracy": sk.accuracy_score(test.y, called, **weights),
            "balanced_accuracy": sk.balanced_accuracy_score(test.y, called, **weights),
            "precision": sk.precision_score(test.y, called, **weights),
            "recall": sk.recall_score(test.y, called, **weights),
            "f1": sk.f1_score(test.y, called, **weights),
            "roc_auc": sk.roc_auc_score(test.y, shares, **weights),
            "average_precision": sk.average_precision_score(test.y, shares, **weights),
            "ks": (caught - alarms).max(),
        }
    )
    assert np.array_equal(found.confusion, sk.confusion_matrix(test.y, called))
    test, model = surveyed(simulated(0, seed=1)), fitted(simulated(0)).model(Settings())
    expected = sk.r2_score(test.y, model.predict(test.X), **weights)
    assert evaluate_tally(model, Tally.of(model.tree, test)).r2 == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_copying_the_rows_ten_times_narrows_no_interval(simulated, fitted, n_classes):
    rows = simulated(n_classes)
    model = fitted(rows, max_depth=2, min_samples_leaf=10).model(Settings(alpha=0.0))
    originals = np.tile(np.arange(len(rows)), 10)
    both = rows, replace(rows.take(originals), groups=originals)
    tallies = [Tally.of(model.tree, one) for one in both]
    before, after = (evaluate_tally(model, one).intervals for one in tallies)
    assert before.keys() == after.keys()
    np.testing.assert_allclose(list(after.values()), list(before.values()))
    np.testing.assert_allclose(
        *(model.objective.summarise(leaf_sums(model, one)) for one in tallies)
    )


@pytest.mark.parametrize(
    ("model", "design"),
    [
        ("R² 0.1", "groups and weights"),
        ("R² 0.9", "300 rows"),
        ("two classes", "30 groups of 30 unlike rows"),
        ("two classes", "oversampled"),
        ("three classes", "100 groups of 6 like rows"),
    ],
)
def test_every_interval_covers_about_19_times_in_20(model, design):
    for name, share in coverage(MODELS[model], DESIGNS[design], 200).items():
        assert 0.9 <= share <= 0.99, name


def test_the_baseline_is_learned_from_training_rows_without_class_weights(rows_of, fitted):
    train = rows_of(range(4), [1, 1, 1, 0], 2)
    model = fitted(train, class_weight="balanced").model(Settings(alpha=0, cutoff=0.99))
    baseline = evaluate_baseline(model, Tally.of(model.tree, rows_of(range(4), [0, 0, 0, 1], 2)))
    assert (baseline.accuracy, baseline.roc_auc) == (0.25, 0.5)
    model = fitted(rows_of(range(4), [1, 2, 3, 6], 0)).model(Settings(alpha=0))
    assert evaluate_baseline(model, Tally.of(model.tree, rows_of([0, 1], [4, 10], 0))).mae == 4


def test_calibration_and_its_chart_agree_with_scikit_learn(simulated, fitted):
    model, test = fitted(simulated(2), max_depth=2).model(Settings(alpha=0)), simulated(2, seed=1)
    shares = probabilities(model, test.X)[:, 1]
    real, said = calibration_curve(test.y, shares, n_bins=10_000)
    found = Calibration.of(model, Tally.of(model.tree, test))
    dots = calibration_figure(found, model.objective).data[0]
    np.testing.assert_allclose([dots.x, dots.y], [said, real])
    top = test.y[shares == shares.max()]
    high = stats.binomtest(int(top.sum()), len(top)).proportion_ci(method="wilson").high
    assert dots.y[-1] + dots.error_y.array[-1] == pytest.approx(high)


def test_a_subgroup_that_the_tree_fails_is_named(simulated, fitted):
    model, test = fitted(simulated(2)).model(Settings()), simulated(2, seed=1, rows=900)
    cells = pd.Series(["a", "b", None] * 300, dtype="category")
    test = replace(test, y=np.where(cells == "b", 1 - test.y, test.y))
    tally, column = Tally.of(model.tree, test), Column(name="g", kind="category", has_missing=True)
    found, whole = subgroups(model, tally, column, cells), evaluate_tally(model, tally)
    names = subgroup_names(found, column, test.schema.target)
    right = model.predict(test.X) == test.y
    assert names == ["a", "b", "missing"]
    assert [one.lags(whole, "accuracy") for one in found] == [False, True, False]
    dots = subgroup_figure(found, names, whole, "accuracy").data[0]
    assert list(dots.x) == pytest.approx([right[k::3].mean() for k in range(3)])

    bands = subgroups(model, tally, Column(name="n", kind="number"), pd.Series(np.arange(900.0)))
    assert [one.scores.accuracy for one in bands] == pytest.approx(
        right.reshape(5, -1).mean(axis=1)
    )
