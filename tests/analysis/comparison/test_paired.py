from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from core.analysis.comparison.models import Predictions, fitted_tree
from core.analysis.comparison.paired import difference
from core.analysis.comparison.scoring import score
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target

CLASS_METRICS = ("accuracy", "balanced_accuracy", "roc_auc")
LABEL = Column(name="y", kind="number")
NUMBERS = Schema(columns=(), target=Target(column=LABEL, task="regression"))
COUNTS = Schema(columns=(), target=Target(column=LABEL, task="counts"))
CLASSES = Schema(columns=(), target=Target(column=LABEL, task="classification", classes=("a", "b")))


def rows(y, schema=CLASSES, **roles):
    return Dataset(schema, np.empty((len(y), 0)), y, np.arange(len(y)), **roles)


def by_hits(first, second, **roles):
    y = np.ones(len(first))
    return difference("accuracy", rows(y, **roles), Predictions(first), Predictions(second))


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3), st.integers(1, 9)), max_size=40))
def test_weighted_scores_are_scikit_learns(cells):
    y, scores, weights = np.array([(0, 0, 1), (1, 0, 1), *cells], float).T
    found = Predictions(1.0 * (scores > 0), scores)
    oracles = {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "roc_auc": metrics.roc_auc_score,
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
    }
    for metric, oracle in oracles.items():
        expected = oracle(
            y, scores if metric == "roc_auc" else found.predicted, sample_weight=weights
        )
        data = rows(y, CLASSES if metric in CLASS_METRICS else NUMBERS, weights=weights)
        assert score(metric, data, found) == pytest.approx(expected)


def test_the_area_of_many_classes_is_the_mean_of_each_against_the_rest():
    y, scores = np.arange(60.0) % 3, np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    expected = metrics.roc_auc_score(y, scores, multi_class="ovr")
    three = CLASSES.replace(target=CLASSES.target.replace(classes=("a", "b", "c")))
    assert score("roc_auc", rows(y, three), Predictions(y, scores)) == pytest.approx(expected)


def test_the_roc_interval_has_delongs_variance():
    random = np.random.default_rng(1)
    y = np.repeat([1.0, 0.0], [300, 700])
    scores = [(y + random.normal(0, spread, 1_000)).round(1) for spread in (0.7, 1.2)]
    wins = [(np.sign(s[:300, None] - s[None, 300:]) + 1) / 2 for s in scores]
    gap = wins[0] - wins[1]
    error = np.sqrt(gap.mean(axis=1).var(ddof=1) / 300 + gap.mean(axis=0).var(ddof=1) / 700)
    low, high = difference("roc_auc", rows(y), *(Predictions(y, s) for s in scores)).interval
    assert (low + high) / 2 == pytest.approx(gap.mean())
    assert (high - low) / 2 == pytest.approx(1.96 * error, rel=0.005)


def test_the_mae_interval_is_the_paired_t_interval():
    first, second = np.random.default_rng(2).uniform(0, [[1.0], [1.5]], (2, 50))
    found = difference("mae", rows(np.zeros(50), NUMBERS), Predictions(first), Predictions(second))
    assert found.lead > 0
    assert found.interval == pytest.approx(stats.ttest_rel(second, first).confidence_interval())
    assert found.p_value == pytest.approx(stats.ttest_rel(second, first).pvalue)


def simulate(random, metric, units, size, weighted):
    """Simulated groups of rows that are much alike, and two models of which one is better."""
    group = np.repeat(np.arange(units), random.integers(1, 2 * size, units))
    shared, own = random.normal(size=(4, units))[:, group], random.normal(size=(4, len(group)))
    signal, noise, *errors = 0.9 * shared + 0.44 * own
    roles = {"groups": group if size > 1 else None}
    roles["weights"] = random.lognormal(0, 0.8, units)[group] if weighted else None
    guesses = signal + 0.4 * errors[0], signal + 0.8 * errors[1]
    if metric.startswith("deviance"):
        counts = 1.0 * random.poisson(np.exp(signal / 2))
        return rows(counts, COUNTS, **roles), *(Predictions(np.exp(one / 2)) for one in guesses)
    if metric not in CLASS_METRICS:
        return rows(signal + 0.5 * noise, NUMBERS, **roles), *map(Predictions, guesses)
    y = 1.0 * (signal + 0.5 * noise > 0.6)
    return rows(y, **roles), *(Predictions(1.0 * (guess > 0.6), guess) for guess in guesses)


@pytest.mark.parametrize(("size", "weighted"), [(1, False), (4, True)])
@pytest.mark.parametrize(
    "metric", [*CLASS_METRICS, "r2", "rmse", "mae", "deviance", "deviance_explained"]
)
def test_intervals_cover_the_true_lead(metric, size, weighted):
    random = np.random.default_rng(0)
    truth = difference(metric, *simulate(random, metric, 100_000, 1, False)).lead
    samples = [simulate(random, metric, 100, size, weighted) for _ in range(400)]

    def coverage(samples):
        low, high = np.array([difference(metric, *one).interval for one in samples]).T
        return np.mean((low <= truth) & (truth <= high))

    assert 0.915 < coverage(samples) < 0.985  # 95%, give or take three standard errors
    # Counts vary so much by themselves that their groups make little difference.
    if size > 1 and not metric.startswith("deviance"):
        assert coverage([(replace(data, groups=None), *two) for data, *two in samples[:200]]) < 0.88


@pytest.mark.parametrize("size", [12, 30])
def test_equally_good_models_are_rarely_told_apart_on_few_rows(size):
    hits = 1.0 * (np.random.default_rng(size).random((400, 2, size)) < 0.8)
    assert np.mean([by_hits(*pair).outcome != "too close to call" for pair in hits]) < 0.065


def test_copies_of_a_row_add_no_certainty():
    first, second = (np.random.default_rng(3).random((2, 60)) < 0.7) * 1.0
    copied = by_hits(np.tile(first, 10), np.tile(second, 10), groups=np.tile(np.arange(60), 10))
    assert copied.interval == pytest.approx(by_hits(first, second).interval)


def test_a_few_lucky_rows_decide_nothing():
    assert by_hits(np.ones(5), np.zeros(5)).interval is None
    assert by_hits(np.ones(90), 1.0 * (np.arange(90) > 3)).outcome == "too close to call"


def test_rounding_is_no_difference():
    y = np.linspace(1, 2, 30)
    found = difference("rmse", rows(y, NUMBERS), Predictions(y / 2), Predictions(y / 2 + 1e-15))
    assert found.interval == (0, 0)


def test_two_trees_differ_in_the_headline_metric(study_of, simulated):
    study = study_of(simulated(0, rows=600), {"metric": "mae"})
    grown, stump, test = study.model(), study.set({"leaves": 2}).model(), study.rows("test")
    ours, theirs = (metrics.mean_absolute_error(test.y, m.predict(test.X)) for m in (grown, stump))
    found = tree_difference(grown, stump, test)
    assert (found.lead, found.outcome) == (pytest.approx(theirs - ours), "better")
    assert tree_difference(stump, grown, test).outcome == "worse"


def tree_difference(first, second, rows):
    every = np.arange(len(rows))
    ours, theirs = (fitted_tree(model, every).predict(rows, every) for model in (first, second))
    return difference(first.objective.headline, rows, ours, theirs)
