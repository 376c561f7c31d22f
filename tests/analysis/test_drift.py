import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from benchmarks.drift import churn, drift, fitted
from core.analysis.drift import Shift
from core.analysis.population import Bins
from core.analysis.segments import Segments
from core.data.schema import Column
from core.data.source import Source
from core.objective.summary import LeafSums
from core.study.document import OpenProject
from core.study.predict import check
from core.study.project import dumps, loads
from core.study.saving import to_project
from tests.fitted_trees import as_file, grown

USUAL = {"preparation__test_size": 0.3, "growth__min_samples_leaf": None, "alpha": "best"}


def saved(frame, **changes):
    return OpenProject.of(loads(dumps(to_project(grown(frame, **USUAL | changes)))))


@pytest.fixture(scope="module")
def old():
    return churn(np.random.default_rng(0), 4000)


@pytest.fixture(scope="module")
def project(old):
    return saved(old, leaves=3)


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_rows_of_the_same_population_pass_about_19_times_in_20(random):
    passed = []
    for rows, each in [(400, 1), (400, 5), (2000, 1), (2000, 5)] * 4:
        study = fitted(churn(random, rows, each), {})
        passed += [drift(study, churn(random, n, each)).holds for n in (50, 300, 3000) * 3]
    assert np.mean(passed) >= 0.9


def test_hundreds_of_tiny_segments_show_no_shift_by_chance(old, random):
    study = fitted(old, {"prune": False, "preparation.test_size": 0})
    assert sum(drift(study, churn(random, 400)).shift.is_notable for _ in range(20)) <= 1


@pytest.mark.parametrize("each", [1, 5], ids=["rows", "groups"])
def test_a_fall_from_70_to_40_percent_fails(random, each):
    study = saved(churn(random, 3000 * each, each), leaves=3)
    for _ in range(3):
        checked = check(study, as_file(churn(random, 1000 * each, each, (0.4, 0.35, 0.1))))
        assert (checked.drift.holds, checked.tone) == (False, "error")
        assert checked.as_json()["segments"][0]["status"] == "lower"


def test_the_figures_are_those_of_the_rows(project, random):
    new = churn(random, 1000, rates=(0.4, 0.35, 0.1), monthly=0.7)
    checked, model = check(project, as_file(new)), project.model()
    found = checked.as_json()
    number = model.numbers[model.tree.apply(model.schema.encode(new))]
    hits = (new["churn"] == "yes").groupby(number)
    segments = pd.DataFrame(found["segments"]).set_index("id")
    assert segments["test_rate"].to_dict() == pytest.approx(hits.mean().to_dict())
    assert segments["test_rows"].to_dict() == hits.size().to_dict()
    then, now = segments["rows"] / 2800, hits.size() / 1000
    assert found["psi"] == pytest.approx(((now - then) * np.log(now / then)).sum())
    assert list(found["psi_by_column"]) == ["plan", "tenure"]
    # From a half to 70%, by hand: 0.2 ln(0.7 / 0.5) + 0.2 ln(0.5 / 0.3).
    assert found["psi_by_column"]["plan"] == pytest.approx(0.169, abs=0.05)

    first = segments.iloc[0]
    assert f"fell from {first['rate']:.1%} to {first['test_rate']:.1%}" in checked.verdict
    bars = {bar.name: list(bar.y) for bar in checked.figure("rate").data}
    assert (bars["Then"][0], bars["Now, changed"]) == (first["rate"], [first["test_rate"]])
    bars = {bar.name: list(bar.y) for bar in checked.figure("share").data}
    assert bars["Now"] == pytest.approx(now[segments.index].tolist())


@pytest.mark.parametrize(("monthly", "holds"), [(0.5, True), (0.85, False)])
def test_without_the_target_it_still_shows_the_shift(project, random, monthly, holds):
    checked = check(project, as_file(churn(random, 500, monthly=monthly).drop(columns="churn")))
    found = checked.as_json()
    assert (found["holds"], found["test"], found["psi"] < 0.1) == (holds, None, holds)
    assert ("a shift in plan" in found["verdict"]) != holds
    assert checked.tone != "success"


def test_a_small_rise_in_every_segment_is_seen_in_the_whole(project, random):
    found = check(project, as_file(churn(random, 1500, rates=(0.77, 0.42, 0.16)))).drift
    assert found.level[1] - found.level[0] == pytest.approx(0.065, abs=0.03)
    assert not found.holds


@pytest.mark.parametrize("rows", [1, 2, 12])
def test_a_few_rows_never_get_a_green_box(project, random, rows):
    checked = check(project, as_file(churn(random, rows)))
    assert (checked.drift.holds, checked.tone) == (True, "warning")


def test_a_tree_that_never_beat_guessing_gets_no_green_box(random):
    noise = churn(random, 2000, rates=(0.5, 0.5, 0.5))
    study = saved(noise[:1000], leaves=8)
    assert check(study, as_file(noise[1000:])).tone != "success"


def test_the_new_rows_weights_are_used(old, random):
    new = churn(random, 600)
    new["age"] = np.where(new["churn"] == "yes", 300, 30)
    study = saved(old, leaves=3, preparation__weight="age")
    assert not check(study, as_file(new)).drift.holds
    unweighted = check(study, as_file(new.drop(columns="age")))
    assert unweighted.drift.holds
    assert "The file has no age" in unweighted.notes[0]


def test_a_mean_that_moves_fails(old, random):
    def spend(frame, rise):
        mean = np.where(frame["plan"] == "monthly", 50 + rise, 20)
        return frame.drop(columns="churn").assign(spend=random.normal(mean, 10).round(2))

    study = saved(spend(old, 0))
    assert check(study, as_file(spend(churn(random, 400), 0))).drift.holds
    assert "the mean rose from" in check(study, as_file(spend(churn(random, 400), 8))).verdict


def test_the_chance_of_a_shift_is_pearsons():
    then, now = np.array([300, 500, 200]), np.array([50, 40, 30])
    shift = Shift.between(then / 1000, now / 120, 1000, 120)
    assert shift.p_value == pytest.approx(chi2_contingency([then, now]).pvalue)


VALUES = st.lists(st.floats(width=16), min_size=1, max_size=80).map(np.array)


@given(VALUES, VALUES)
def test_every_value_has_one_bin_and_the_index_is_finite(then, now):
    bins = Bins.of(Column(name="x", kind="number"), then, None)
    shares = bins.shares_of(now, None)
    assert (shares.sum(), shares[-1]) == pytest.approx((1, np.isnan(now).mean()))
    assert 0 <= Shift.between(np.array(bins.shares), shares, len(then), len(now)).psi < np.inf


def test_a_category_that_goes_missing_is_a_shift():
    assert Shift.between(
        np.array([0.5, 0.499, 0, 0.001]), np.array([0.5, 0, 0, 0.5]), 1000, 200
    ).is_notable


def test_every_target_is_checked(random):
    def with_late(frame, flipped=False):
        late = ((frame["age"] > 50) != flipped) ^ (random.random(len(frame)) < 0.1)
        return frame.assign(late=np.where(late, "late", "paid"))

    targets = {"preparation.target": "churn", "preparation.more_targets": ["late"]}
    project = OpenProject.of(
        loads(dumps(to_project(fitted(with_late(churn(random, 900)), targets))))
    )
    new = churn(random, 400)
    broken = check(project, as_file(with_late(new, flipped=True)))
    assert [one["holds"] for one in broken.as_json()["targets"]] == [True, False]
    assert (broken.as_json()["holds"], broken.tone) == (False, "error")
    assert broken.headline.startswith("The tree for late no longer holds")
    assert check(project, as_file(with_late(new))).holds
    assert "late was not checked" in check(project, as_file(new)).verdict


@pytest.mark.parametrize("changes", [{"target_min": 0}, {"drop_labels": ["-200"]}])
def test_rows_that_training_set_aside_for_their_target_are_not_checked(random, changes):
    def readings(rows):
        frame = churn(random, rows).drop(columns="churn")
        level = (frame["tenure"] + random.normal(20, 3, rows)).round(1)
        return frame.assign(level=np.where(np.arange(rows) % 10, level, -200))

    study = fitted(readings(600), {f"preparation.{name}": v for name, v in changes.items()})
    found = check(study, as_file(readings(300))).as_json()
    assert (found["rows"], found["test"]["r2"] > 0.9) == (270, True)


def test_a_class_that_is_spelled_anew_gets_no_verdict_on_rates(project, random):
    new = churn(random, 1000).replace({"churn": {"yes": "Churned"}})
    checked = check(project, as_file(new))
    assert (checked.tone, checked.holds, checked.as_json()["test"]) == ("warning", False, None)
    assert "“Churned”" in checked.headline
    assert "No row is “yes”" in checked.headline
    assert "fell" not in checked.verdict


def test_a_new_class_leads_the_verdict(cases):
    project = saved(pd.read_csv(cases / "new_class.csv"))
    checked = check(project, as_file(pd.read_csv(cases / "new_class.new.csv")))
    assert (checked.tone, checked.holds) == ("error", False)
    assert checked.verdict.startswith("In 188 of the 500 new rows, status has a label")


def test_a_few_mistyped_labels_are_only_left_out(project, random):
    new = churn(random, 1000)
    new.loc[:3, "churn"] = "maybe"
    assert check(project, as_file(new)).as_json()["test"]["rows"] == 996


def test_the_training_rows_are_known_however_they_are_saved(project, old, random):
    resaved = old.sample(frac=1, random_state=0).to_csv(index=False, sep=";", lineterminator="\r\n")
    checked = check(project, Source.from_bytes("again.csv", resaved.encode()))
    assert (checked.learned_from, checked.tone) == (True, "warning")
    assert not check(project, as_file(churn(random, len(old)))).learned_from


@pytest.mark.parametrize(
    ("rows", "rate", "status"), [(7, 5 / 7, "unclear"), (9, 1 / 3, "unclear"), (90, 0.36, "holds")]
)
def test_a_rate_holds_only_where_a_large_difference_would_have_shown(project, rows, rate, status):
    training, test = (
        LeafSums.counted([30] * 3, [1 / 3] * 3),
        LeafSums.counted([rows] * 3, [rate] * 3),
    )
    assert Segments(project.model(), training, test).statuses[status] == 3
