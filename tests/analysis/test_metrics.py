import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from core.analysis.scores import evaluate
from core.data.schema import Column, Target
from core.objective.intervals import margin, wilson
from core.objective.scores import CURVE_POINTS, Scores

NUMBER = Target(column=Column(name="y", kind="number"), task="regression")


def classes(count, positive=None):
    names = tuple("abcdef"[:count])
    column = Column(name="y", kind="category", levels=names)
    return Target(column=column, task="classification", classes=names, positive=positive)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 1))
def test_two_classes_agree_with_scikit_learn(seed, positive):
    random = np.random.default_rng(seed)
    y = np.append([0.0, 1.0], random.random(60) < 0.3)
    score = (y + random.normal(size=62)).round(1)
    predicted = (score > 0.5).astype(float)
    scores = evaluate(classes(2, positive), y, predicted, score)
    ranked = score if positive else -score
    assert scores.figures == pytest.approx(
        {
            "accuracy": sk.accuracy_score(y, predicted),
            "balanced_accuracy": sk.balanced_accuracy_score(y, predicted),
            "precision": sk.precision_score(y, predicted, pos_label=positive),
            "recall": sk.recall_score(y, predicted, pos_label=positive),
            "f1": sk.f1_score(y, predicted, pos_label=positive),
            "roc_auc": sk.roc_auc_score(y, score),
            "average_precision": sk.average_precision_score(y == positive, ranked),
            "ks": stats.ks_2samp(score[y == 1], score[y == 0]).statistic,
        }
    )
    assert scores.as_json()["confusion"] == sk.confusion_matrix(y, predicted).tolist()
    for name, (low, high) in scores.intervals.items():
        assert 0 <= low <= getattr(scores, name) <= high <= 1


def test_many_classes_are_averaged_as_in_scikit_learn():
    random = np.random.default_rng(0)
    y = random.integers(0, 4, 2_000).astype(float)
    shares = random.dirichlet(np.ones(4), 2_000) + 0.3 * np.eye(4)[y.astype(int)]
    shares /= shares.sum(axis=1, keepdims=True)
    predicted = shares[:, :3].argmax(axis=1).astype(float)
    scores = evaluate(classes(4), y, predicted, shares)
    expected = sk.precision_recall_fscore_support(y, predicted, average="macro", zero_division=0)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])
    assert scores.roc_auc == pytest.approx(sk.roc_auc_score(y, shares, multi_class="ovr"))
    assert np.trapezoid(scores.roc.y, scores.roc.x) == pytest.approx(scores.roc_auc, abs=0.003)
    assert len(scores.roc.x) <= CURVE_POINTS
    assert scores.per_class[3].precision is None
    assert Scores.model_validate_json(scores.model_dump_json()) == scores


def test_numbers_agree_with_scikit_learn():
    y, predicted = np.random.default_rng(0).normal(size=(2, 50))
    assert evaluate(NUMBER, y, predicted).figures == pytest.approx(
        {
            "rmse": sk.root_mean_squared_error(y, predicted),
            "mae": sk.mean_absolute_error(y, predicted),
            "r2": sk.r2_score(y, predicted),
        }
    )


def test_undefined_figures_are_null():
    none, zeros = np.array([]), np.zeros(3)
    assert evaluate(classes(2, 1), none, none, none).as_json()["accuracy"] is None
    assert evaluate(NUMBER, none, none).as_json()["rmse"] is None
    assert evaluate(NUMBER, zeros, zeros + 1).as_json()["r2"] is None
    one_class = evaluate(classes(2, 1), zeros, zeros, zeros).as_json()
    assert [one_class[name] for name in ("accuracy", "recall", "roc_auc")] == [1, None, None]
    json.dumps(one_class, allow_nan=False)


@pytest.mark.parametrize(("hits", "rows"), [(0, 5), (5, 5), (81, 263)])
def test_wilson_agrees_with_scipy(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert wilson(hits, rows) == pytest.approx(tuple(expected))


def test_mean_interval_agrees_with_scipy():
    values = np.array([1.0, 4, 2, 8, 5])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert values.mean() + margin(values.var() / 5, 5) == pytest.approx(expected.high)
