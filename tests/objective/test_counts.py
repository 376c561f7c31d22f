"""Trees for counts: rates, estimates, intervals and refusals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import core
from core.data.source import Source
from core.objective import objective_of
from core.objective.summary import LeafSums
from core.settings import Settings
from core.study import segments
from core.study.study import Study

WHOLE = {"test_size": 0, "alpha": 0}


def policies():
    """Simulated: plan A has no claims in 100 years, and plan B has 20 in 50."""
    claims = np.append(np.zeros(50), np.arange(50) % 5 < 2)
    frame = {"plan": np.repeat(["A", "B"], 50), "years": np.repeat([2.0, 1.0], 50)}
    return pd.DataFrame(frame).assign(claims=claims)


def study_of(frame, **preparation):
    chosen = {"target": "claims", "exposure": "years", "test_size": 0, **preparation}
    return Study(Source.from_frame(frame), Settings(alpha=0).set({"preparation": chosen}))


def test_the_car_claims_tree_is_rparts(shared_data):
    model = core.fit(
        shared_data / "dataCar.csv.gz",
        "numclaims",
        exposure="exposure",
        ignore=["clm", "claimcst0"],
        max_depth=2,
        min_samples_leaf=1_000,
        **WHOLE,
    )
    found = model.segments().sort_values("rows")
    assert list(found.rows) == [1_932, 15_351, 19_661, 30_912]
    assert list(found.rate) == pytest.approx([0.19053, 0.11728, 0.14955, 0.17589], abs=5e-6)
    assert found.events.sum() / found.exposure.sum() == pytest.approx(0.155248, abs=5e-7)


def test_the_exposure_shows_which_channel_is_riskier(cases):
    model = core.fit(
        cases / "claims.csv", "claims", exposure="exposure", ignore="driver_age", **WHOLE
    )
    new = pd.DataFrame({"channel": ["online", "broker"]})
    assert list(model.predict(new)) == pytest.approx([0.416, 0.227], abs=5e-4)


@pytest.mark.parametrize("scale", [None, 1234.5])
def test_a_leaf_with_no_events_predicts_an_estimate_and_shows_zero(scale):
    weighted = {"weight": "w"} if scale else {}
    study = study_of(policies().assign(w=scale or 1), **weighted)
    tree = study.model().tree
    assert sorted(tree.rates[tree.leaves, 0]) == pytest.approx([0, 0.4])
    # Half an event, in the leaf's 100 years and the 3.75 in which the root's rate gives half.
    assert sorted(tree.value[tree.leaves, 0]) == pytest.approx([0.5 / 103.75, 0.4])
    rates = segments.table(study).trained
    assert rates.high[rates.rate == 0] == pytest.approx(stats.chi2.ppf(0.975, 2) / 2 / 100)


def test_whole_exposures_are_not_taken_for_repeated_rows():
    train = study_of(policies()).rows("training")
    assert (train.size, train.case_weights) == (100, None)


@pytest.mark.parametrize("dispersion", [0, 1.5])
def test_intervals_cover_the_true_rate(dispersion):
    random, leaves, rows = np.random.default_rng(0), 400, 300
    years = random.uniform(0.1, 2, leaves * rows)
    frailty = random.gamma(1 / dispersion, dispersion, len(years)) if dispersion else 1
    frame = pd.DataFrame({"x": random.random(len(years)), "years": years})
    study = study_of(frame.assign(claims=random.poisson(0.8 * years * frailty)))
    train, objective = study.rows("training"), objective_of(study.rows("training"))
    rates = objective.summarise(LeafSums.of_rows(train.row_ids % leaves, leaves, train.y, train))
    assert 0.92 < np.mean((rates.low < 0.8) & (rates.high > 0.8)) < 0.99


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("claims", -1, "claims is negative in rows 4 and 61"),
        ("years", 0, "years is missing or not positive in rows 4 and 61"),
        ("years", -2, "years is missing or not positive in rows 4 and 61"),
        ("years", np.nan, "years is missing or not positive in rows 4 and 61"),
    ],
)
def test_an_impossible_row_is_named(column, value, message):
    frame = policies()
    frame.loc[[3, 60], column] = value
    with pytest.raises(core.UserError, match=message):
        core.fit(frame, "claims", exposure="years")


def test_the_advised_filter_works_and_new_rows_need_no_exposure():
    frame = policies()
    frame.loc[[3, 60], "years"] = 0
    model = core.fit(frame, "claims", exposure="years", where="years > 0", **WHOLE)
    assert model.predict(pd.DataFrame({"plan": ["B"]}))[0] == pytest.approx(19 / 49)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "claims", "task": "regression"}, "years|exposure"),
        ({"target": "plan"}, "needs numbers"),
        ({"target": ["claims", "plan"]}, "one target"),
    ],
)
def test_an_exposure_that_cannot_be_used_is_refused(options, message):
    with pytest.raises(core.UserError, match=message):
        core.fit(policies(), exposure="years", **options)
