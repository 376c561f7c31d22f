"""Compare on counts, and on an objective that the product does not know."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from core.analysis.comparison.rival_settings import RivalSettings
from core.analysis.comparison.rivals import fit_rival
from core.objective import METRICS, OBJECTIVES
from core.objective.base import Response
from core.objective.mean import MeanError
from core.objective.regression import SQUARED, Regression
from core.present.comparison import charts, details
from core.present.comparison import results as words
from core.study import comparison
from core.study.comparison import compare, shared_folds
from tests.fitted_trees import model_of_kind

COUNTS = {"preparation.exposure": "years"}


def policies(rows=900, rate=0.8):
    """Simulated claims, at a rate that is log-linear in `a`."""
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, rows))
    years = random.uniform(0.05, 2, rows)
    claims = random.poisson(rate * years * np.exp(0.7 * a))
    return pd.DataFrame({"a": a, "b": b, "years": years, "claims": claims})


def rates(study, kind):
    train, test = study.rows("training"), study.rows("test")
    model = fit_rival(RivalSettings.of(kind, study.settings), train, np.arange(len(train)))
    return model.predict(test, np.arange(len(test))).predicted


@pytest.mark.filterwarnings("error")
def test_counts_are_scored_by_scikit_learns_deviance_and_the_svms_are_left_out(study_of):
    found = compare(study_of(policies(), COUNTS))
    assert not found.failures
    assert found.metric == "deviance_explained"
    names = ["Your tree", "Random forest", "Gradient boosting", "Poisson regression", "Baseline"]
    assert [one.name for one in found.models] == names
    own = policies().take(found.scored.row_ids)
    for one in found.models:
        arguments = own["claims"] / own["years"], one.evaluation.predictions.predicted
        expected = metrics.d2_tweedie_score(*arguments, sample_weight=own["years"], power=1)
        assert one.evaluation.scores.deviance_explained == pytest.approx(expected)
        assert expected > 0.2 or one.kind == "baseline"
        assert not one.evaluation.scores.weighted
    assert model_of_kind(found, "baseline").difference.outcome == "better"
    assert words.notes(model_of_kind(found, "baseline"), found) == [
        "Always answers the overall rate."
    ]
    assert words.unsuitable_in_words(found) == (
        "The linear SVM and the kernel SVM are left out, as they cannot be fitted by Poisson "
        "deviance."
    )
    assert [one["name"] for one in words.as_json(found)["failures"]] == ["Linear SVM", "Kernel SVM"]


def test_poisson_regression_is_the_count_model_with_an_offset(study_of):
    frame = policies(4_000)
    study = study_of(frame, COUNTS)
    train, test = (frame.take(study.rows(side).row_ids) for side in ("training", "test"))

    def minus_log_likelihood(w):
        log_mean = w[0] + train[["a", "b"]] @ w[1:] + np.log(train["years"])
        return (np.exp(log_mean) - train["claims"] * log_mean).mean()

    w = minimize(minus_log_likelihood, np.zeros(3)).x
    expected = np.exp(w[0] + test[["a", "b"]].to_numpy() @ w[1:])
    assert rates(study, "linear_model") == pytest.approx(expected, rel=0.005)


def test_the_trees_of_counts_are_scikit_learns_poisson_trees(study_of):
    study = study_of(policies(), COUNTS | {"growth.max_depth": 3, "growth.min_samples_leaf": 30})
    train, test = study.rows("training"), study.rows("test")
    tree = DecisionTreeRegressor(criterion="poisson", max_depth=3, min_samples_leaf=30)
    scaler = StandardScaler().fit(train.X)
    tree.fit(scaler.transform(train.X), train.y, sample_weight=train.weights)
    assert rates(study, "sklearn_tree") == pytest.approx(tree.predict(scaler.transform(test.X)))
    forest = RandomForestRegressor(
        criterion="poisson",
        min_samples_leaf=10 * len(train) // np.count_nonzero(train.y),
        max_samples=len(train),
        random_state=0,
    ).fit(train.X, train.y, sample_weight=train.weights)
    assert rates(study, "forest") == pytest.approx(forest.predict(test.X))


@pytest.mark.parametrize("kind", ["linear_model", "boosting"])
def test_the_exposures_unit_changes_nothing(study_of, kind):
    frame = policies()
    in_days = study_of(frame.assign(years=frame["years"] * 365), COUNTS)
    assert rates(in_days, kind) * 365 == pytest.approx(rates(study_of(frame, COUNTS), kind))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("test_size", [0, 0.3])
@pytest.mark.parametrize("events", [1, 3])
def test_a_few_events_fail_no_model(study_of, events, test_size):
    frame = policies(40).assign(claims=2 * (np.arange(40) < events))
    changes = {
        "preparation.test_size": test_size,
        "comparison.rivals": ["linear_model", "boosting"],
    }
    found = compare(study_of(frame, COUNTS | changes))
    assert not found.failures
    assert len(json.loads(json.dumps(words.as_json(found), allow_nan=False))["models"]) == 4


def test_the_closer_model_has_the_lower_deviance(study_of):
    study = study_of(policies(), COUNTS | {"comparison.rivals": ["linear_model"]})
    found = compare(study)
    tree, other = found.without_baseline
    apart = comparison.disagreement(study, other.model, tree.model, shared_folds(study))
    table = details.disagreement_rows(apart, found, other, study.table(), whole=True)
    ours, theirs = (
        table[name] - table["Actual rate"] * np.log(table[name]) for name in (tree.name, other.name)
    )
    assert apart.first_wins == (ours < theirs).sum()


def test_a_curve_of_counts_is_drawn_over_each_values_events_per_exposure(study_of):
    frame = policies(2_000).assign(a=lambda table: table["a"].round() + 0.5)
    study = study_of(frame, COUNTS)
    boundary = comparison.boundary(study, comparison.tree_settings(study.settings), (0,))
    dots = charts.boundary_figure(comparison.plane(study, (0,)), boundary).data[0]
    totals = frame.take(study.rows("training").row_ids).groupby("a").sum()
    assert dots.x == pytest.approx(totals.index.to_numpy())
    assert dots.y == pytest.approx((totals["claims"] / totals["years"]).to_numpy())


def test_an_objective_on_squared_error_gets_every_rival(study_of, simulated, monkeypatch):
    error = MeanError("log_error", "Log error", "", "amount", loss=SQUARED)

    class LogAmount(Regression):
        task = "log_amount"
        metrics = (error,)
        baseline_label = "mean logarithm"

        @classmethod
        def response(cls, y, columns):
            return Response(np.log(y))

    monkeypatch.setitem(OBJECTIVES, "log_amount", LogAmount)
    monkeypatch.setitem(METRICS, "log_error", error)
    frame = simulated(0)
    frame["target"] = np.exp(frame["target"] / 1e6)
    found = compare(study_of(frame, {"preparation.task": "log_amount", "comparison.tune": True}))
    assert (len(found.models), found.failures, found.unsuitable) == (7, {}, ())
    actual = np.log(frame["target"].take(found.scored.row_ids))
    for one in found.models[1:]:
        expected = metrics.mean_squared_error(actual, one.evaluation.predictions.predicted)
        assert one.difference.second == pytest.approx(expected)
    assert "in log error" in words.summary(found).verdict
    assert list(words.summary(found).models[0].metrics) == ["Log error"]
