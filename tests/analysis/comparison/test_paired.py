import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from core.analysis.comparison.learner import Answers
from core.analysis.comparison.paired import Difference, figure_of, paired_difference, row_credits
from core.analysis.comparison.verdict import Duel, headline


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), max_size=40))
def test_credits_add_up_to_scikit_learns_figures(rows):
    y, scores = np.array([(0, 0), (1, 0), *rows], float).T
    answers = Answers((scores > 0).astype(float), scores)
    expected = {
        "accuracy": metrics.accuracy_score(y, answers.predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, answers.predicted),
        "roc_auc": metrics.roc_auc_score(y, scores),
        "rmse": metrics.root_mean_squared_error(y, answers.predicted),
    }
    for measure, value in expected.items():
        assert figure_of(measure, y, row_credits(measure, y, answers)) == pytest.approx(value)


def test_the_roc_interval_has_delongs_variance():
    random = np.random.default_rng(1)
    y = np.repeat([1.0, 0.0], [30, 70])
    scores = [(y + random.normal(0, spread, 100)).round(1) for spread in (0.7, 1.2)]
    wins = [(np.sign(s[:30, None] - s[None, 30:]) + 1) / 2 for s in scores]
    gap = wins[0] - wins[1]
    error = np.sqrt(gap.mean(axis=1).var(ddof=1) / 30 + gap.mean(axis=0).var(ddof=1) / 70)
    found = paired_difference(
        "roc_auc", y, *(row_credits("roc_auc", y, Answers(y, s)) for s in scores)
    )
    assert found.interval == pytest.approx(stats.t.interval(0.95, 29, gap.mean(), error))


def test_the_rmse_interval_is_the_paired_t_interval_of_squared_errors():
    first, second = np.random.default_rng(2).normal(0, [[1.0], [1.5]], (2, 50)) ** 2
    found = paired_difference("rmse", np.ones(50), first, second)
    squared = np.array(stats.ttest_rel(second, first).confidence_interval())
    assert found.lead > 0
    assert found.interval == pytest.approx(squared / (first.mean() ** 0.5 + second.mean() ** 0.5))


@pytest.mark.parametrize("rows", [12, 30, 300])
def test_equally_good_models_are_rarely_told_apart(rows):
    hits = np.random.default_rng(rows).random((600, 2, rows)) < 0.8
    ends = np.array(
        [paired_difference("accuracy", np.zeros(rows), *pair).interval for pair in hits * 1.0]
    )
    assert np.mean((ends[:, 0] > 0) | (ends[:, 1] < 0)) < 0.065


def test_copies_of_a_row_add_no_certainty():
    first, second = (np.random.default_rng(3).random((2, 60)) < 0.7) * 1.0
    once = paired_difference("accuracy", np.zeros(60), first, second)
    copied = [np.tile(array, 10) for array in (np.zeros(60), first, second, np.arange(60))]
    assert paired_difference("accuracy", *copied).interval == pytest.approx(once.interval)


def test_a_few_lucky_rows_decide_nothing():
    assert paired_difference("accuracy", np.zeros(5), np.ones(5), np.zeros(5)).interval is None
    low, _ = paired_difference(
        "accuracy", np.zeros(90), np.ones(90), 1.0 * (np.arange(90) > 3)
    ).interval
    assert low < 0


def test_rounding_is_no_difference():
    errors = np.linspace(1, 2, 30)
    assert paired_difference("rmse", errors, errors**2, (errors + 1e-15) ** 2).interval == (0, 0)


def duel(name, lead, half, kind="forest"):
    gap = Difference(lead=lead, interval=(lead - half, lead + half))
    return Duel(name, kind, "accuracy", 0.8, 0.8 - lead, gap)


def test_the_verdict_says_which_way_and_by_how_much():
    assert duel("Random forest", -0.05, 0.02).sentence == (
        "Your tree is worse than the random forest, by 5.0 points in accuracy: "
        "80.0% against 85.0% (95% interval 3.0 to 7.0 points)."
    )
    assert duel("Linear SVM", 0.05, 0.02).outcome == "better"
    assert "3.0 points behind to 5.0 points ahead" in duel("Linear SVM", 0.01, 0.04).sentence


def test_the_headline_is_a_clear_loss_before_a_larger_unclear_one():
    duels = [duel("A", -0.09, 0.1), duel("B", -0.04, 0.01), duel("C", 0.2, 0.1, "baseline")]
    assert headline(duels).rival == "B"
    assert headline(duels[::2]).rival == "A"
    assert headline(duels[2:]).rival == "C"
