"""A tree for counts on new rows. The policies are simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import d2_tweedie_score, mean_poisson_deviance

from core.analysis.counterfactual import case_of, leaf_of, smallest_changes
from core.errors import UserError
from core.export.self_check import check_exports
from core.library.model import fit, source_of
from core.present.predict import about_row, change_in_words, prediction_in_words, support
from core.present.reasons import explanation
from core.scoring import files
from core.study import predict
from core.study.evidence import gather_evidence


def policies(seed, rows=4_000, times=1.0, dispersion=0.0):
    random = np.random.default_rng(seed)
    age, channel = random.integers(18, 80, rows), random.choice(["broker", "web"], rows)
    years = random.uniform(0.02, 1, rows).round(3)
    rate = times * 0.15 * np.where(age < 30, 3, 1) * np.where(channel == "web", 1.6, 1)
    if dispersion:
        rate = rate * random.gamma(1 / dispersion, dispersion, rows)
    claims = random.poisson(rate * years)
    return pd.DataFrame({"age": age, "channel": channel, "years": years, "claims": claims})


def grown(table, **settings):
    return fit(table, "claims", exposure="years", folds=3, no_group=True, **settings)


@pytest.fixture(scope="module")
def model():
    return grown(policies(0), leaves=4)


def test_the_prediction_is_a_rate_and_needs_no_exposure(model):
    new = policies(1)
    rates = model.predict(new[["age", "channel"]])
    assert rates.tolist() == model.predict(new.assign(years=-1)).tolist()
    assert rates @ new["years"] == pytest.approx(new["claims"].sum(), rel=0.15)


def test_a_check_scores_events_over_exposure(model):
    new = policies(1)
    found, rates = model.check(new), model.predict(new)
    arguments = {"y_true": new["claims"] / new["years"], "y_pred": rates}
    arguments["sample_weight"] = new["years"]
    assert found["test"]["deviance"] == pytest.approx(mean_poisson_deviance(**arguments))
    explained = d2_tweedie_score(**arguments, power=1)
    assert found["test"]["deviance_explained"] == pytest.approx(explained)
    assert not found["test"]["weighted"]
    assert f"{explained:.1%}" in files.score(model.fitted, source_of(new)).summary
    sums = new.groupby(model.explain(new)["segment"].astype(int))[["claims", "years"]].sum()
    by_segment = {one["id"]: one["test_rate"] for one in found["segments"]}
    assert by_segment == pytest.approx((sums["claims"] / sums["years"]).to_dict())


def test_an_absent_exposure_is_named(model):
    new = policies(1).drop(columns="years")
    scored = files.score(model.fitted, source_of(new))
    assert scored.summary == "Predicted 4,000 rows."
    assert "The file has no years, so it is not scored against claims." in scored.notes
    with pytest.raises(UserError, match="no column named years, which is needed to check claims"):
        model.check(new)
    assert model.check(new.drop(columns="claims"))["test"] is None


def test_unusable_rows_are_named_and_left_unscored(model):
    new = policies(1)
    new.loc[[1, 4], "years"], new.loc[6, "claims"] = [0, np.nan], -1
    found = model.check(new)
    assert "years is missing or not positive in rows 2 and 5." in " ".join(found["notes"])
    assert "claims is negative in row 7." in " ".join(found["notes"])
    assert found["test"] == model.check(new.drop([1, 4, 6]))["test"]
    with pytest.raises(UserError, match=r"no row to check.* years is missing or not positive"):
        model.check(new.assign(years=0))


@pytest.mark.parametrize("dispersion", [0, 4])
def test_false_alarms_are_rare_and_a_doubled_rate_is_caught(dispersion):
    model = grown(policies(0, dispersion=dispersion), leaves=4)
    holds = [model.check(policies(seed, 2_000, 1, dispersion))["holds"] for seed in range(1, 21)]
    assert holds.count(False) <= 2
    assert not any(model.check(policies(seed, 2_000, 2, dispersion))["holds"] for seed in range(5))


def test_a_doubled_rate_is_caught_where_events_are_rare():
    model = grown(policies(0, 100_000, 0.01), leaves=2)
    assert not model.check(policies(1, 100_000, 0.02))["holds"]


def test_a_leaf_with_no_events_says_that_it_is_an_estimate():
    table = pd.DataFrame({"young": ["no", "yes"] * 50, "years": 0.5, "claims": [0, 2] * 50})
    model = grown(table.assign(years=[0.25] * 50 + [0.75] * 50), leaves=2, test_size=0)
    study = model.study
    tree, frame = study.model().narrowed, study.table().frame
    empty, other = (case_of(tree, frame, row) for row in (0, 1))
    assert prediction_in_words(tree, leaf_of(tree, other)).endswith("for one unit of years: 4")
    (change,) = smallest_changes(tree, other, study.typical())
    assert change_in_words(tree, other, change).endswith("0.0198 (an estimate; observed 0).")
    assert support(tree, leaf_of(tree, empty)).startswith(
        "That is an estimate from 50 training rows like this case, with 0 events in an exposure "
        "of 25. The estimated rate is 0.0198, where the training rows show 0."
    )
    assert support(tree, leaf_of(tree, other)) == (
        "That is the rate of 50 training rows like this case, with 100 events in an exposure of 25."
    )
    assert explanation(tree, leaf_of(tree, empty)).reasons[0].change == "−1.98"
    assert about_row(study.table(), study.prepared(), 1).endswith("claims is 2, with years 0.25.")
    note = "In segment 2 the prediction is an estimate: the training rows' own rate is 0."
    assert note in files.score(model.fitted, source_of(table)).notes
    assert note in model.export("sql")
    assert note in model.export("python")
    checks = check_exports(study.model(), study.source, study.settings.reading, len(table))
    assert (checks.sql.matching, checks.python.matching) == (100, 100)


def test_scoring_a_file_does_not_wait_for_the_evidence():
    model = grown(table := policies(0, 500), leaves=2)
    scored = predict.score(model.study, source_of(table))
    assert scored.frame["segment"].tolist() == model.explain(table)["segment"].tolist()
    assert not gather_evidence.ready(model.study)
