"""Uplift trees, against hand calculations on the two arms."""

import json
import os
import sqlite3
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import core
from core.analysis.scores import evaluate
from core.data.examples.generated import offer
from core.data.source import Source
from core.errors import UserError
from core.export.report_content import ReportContent
from core.present import report
from core.present.pruning import verdict_in_words
from core.present.segments import harm_in_words, profit_in_words
from core.settings import Settings
from core.study import inspection, scores, segments
from core.study.study import Study
from core.study.update_settings import set_role
from tests.pages.conftest import open_page  # noqa: F401


def experiment(rows=1_200, seed=0, main=0.0, chance=lambda x: 0.4):
    """Simulated: the treatment adds 2 where x is above 0, and takes 1 away elsewhere.

    Without a `main` effect no column predicts y, so effects are not adjusted.
    """
    random = np.random.default_rng(seed)
    x, other = random.standard_normal((2, rows)).round(2)
    treated = random.random(rows) < chance(other)
    y = main * other + np.where(x > 0, 2, -1) * (treated - 0.4) + 2 * random.standard_normal(rows)
    return pd.DataFrame({"x": x, "other": other, "arm": np.where(treated, "new", "old"), "y": y})


def study_of(frame, **changes):
    roles = {"preparation.target": "y", "preparation.treatment": "arm", "folds": 3}
    return Study(Source.from_frame(frame), Settings().set(roles | changes))


@pytest.fixture(scope="module")
def study():
    return study_of(experiment(), leaves=2)


def arms_by_leaf(study, side):
    frame = study.table().frame.iloc[study.rows(side).row_ids]
    for _, rows in frame.groupby(scores.tally(study, side).reached()):
        yield rows[rows.arm == "new"], rows[rows.arm == "old"]


def test_effects_are_differences_of_the_arms_with_welchs_variance(study):
    found, model = segments.table(study), study.model()
    for at, (treated, control) in enumerate(arms_by_leaf(study, "training")):
        assert found.totals["treated"][at] == pytest.approx(treated.y.mean())
        assert found.totals["control"][at] == pytest.approx(control.y.mean())
        assert model.outcomes[found.nodes[at]] == pytest.approx(treated.y.mean() - control.y.mean())
    for at, (treated, control) in enumerate(arms_by_leaf(study, "test")):
        welch = stats.ttest_ind(treated.y, control.y, equal_var=False)
        assert found.test.rate[at] / found.test.variance[at] ** 0.5 == pytest.approx(
            welch.statistic
        )
        ends = found.tested.low[at], found.tested.high[at]
        assert ends == pytest.approx(tuple(welch.confidence_interval()), abs=0.02)


def test_the_interaction_test_is_the_squared_z_of_two_effects(study):
    effects, variances = zip(
        *(
            (treated.y.mean() - control.y.mean(), treated.y.sem() ** 2 + control.y.sem() ** 2)
            for treated, control in arms_by_leaf(study, "training")
        ),
        strict=True,
    )
    branch = scores.tally(study, "training").reached() - 1
    found = study.model().objective.test_split(study.rows("training"), branch)
    assert found.statistic == pytest.approx(np.diff(effects)[0] ** 2 / sum(variances))
    assert found.p_value == pytest.approx(stats.chi2.sf(found.statistic, 1))


def test_qini_is_the_area_over_random_and_its_interval_is_the_jackknifes(study):
    random = np.random.default_rng(0)
    predicted, weights = random.integers(0, 4, 150) * 1.0, random.uniform(0.5, 2, 150)
    y = predicted + 3 * random.standard_normal(150)

    def area(kept):
        table = pd.DataFrame({"w": weights, "gain": weights * y})[kept]
        curve = table.groupby(-predicted[kept]).sum().cumsum().to_numpy() / table.w.sum()
        share, gain = np.vstack([[0, 0], curve]).T
        return np.trapezoid(gain - share * gain[-1], share)

    found = evaluate(study.model().schema.target, y, predicted, weights=weights)
    assert found.qini == pytest.approx(area(np.ones(150, bool)))
    error = np.std([area(np.arange(150) != row) for row in range(150)]) * 149**0.5
    assert np.ptp(found.intervals["qini"]) / 2 == pytest.approx(1.98 * error, rel=0.05)


def test_the_interval_from_sums_is_that_from_rows(study):
    test, model = study.rows("test"), study.model()
    by_row = evaluate(model.schema.target, test.y, model.predict(test.X))
    assert scores.scores(study, "test").intervals["qini"] == pytest.approx(by_row.intervals["qini"])


def test_weights_count_in_each_arm():
    frame = experiment().assign(w=lambda rows: np.where(rows.x > 0, 3.5, 0.5))
    weighted = study_of(frame, **{"preparation.weight": "w", "leaves": 1})
    (arms,) = arms_by_leaf(weighted, "training")
    treated, control = (np.average(rows.y, weights=rows.w) for rows in arms)
    assert weighted.model().outcomes[0] == pytest.approx(treated - control)


def test_a_main_effect_is_removed_and_nothing_is_learned_from_test_rows():
    frame = experiment(main=8)
    first = study_of(frame)
    assert first.model().narrowed.schema.names == ["x"]
    assert first.model().predict(np.array([[-1.0, 0], [1, 0]])) == pytest.approx([-1, 2], abs=0.6)
    assert "adjusted" in first.model().objective.how_measured
    frame.loc[first.rows("test").row_ids, ["y", "other"]] *= -3
    assert np.array_equal(study_of(frame).rows("training").y, first.rows("training").y)


def test_every_leaf_has_both_arms():
    whole = study_of(experiment(), **{"growth.min_samples_leaf": 1, "prune": False})
    assert whole.model().tree.n_leaves > 2
    assert min(len(arm) for arms in arms_by_leaf(whole, "training") for arm in arms) >= 10


def test_a_constant_effect_is_said_to_be_the_same_for_all():
    verdict = scores.verdict(study_of(experiment().drop(columns="x")))
    assert verdict.conclusion == "guessing"
    assert "the same for all" in verdict_in_words(verdict)


def test_a_treatment_that_columns_predict_leads_the_verdict_and_the_report():
    chosen = study_of(experiment(chance=lambda other: np.where(other > 0, 0.7, 0.3)))
    verdict = scores.verdict(chosen)
    assert verdict.conclusion == "unsound"
    assert verdict_in_words(verdict).startswith("The treatment does not look randomised: other ")
    model = core.fit(chosen.table().frame, "y", treatment="arm", folds=3)
    assert "not look randomised" in ReportContent(model.fitted).summary.warning


def test_money_treats_only_where_the_effect_pays_and_harm_is_named(study):
    priced = study.set(segments.with_money(study, segments.Money(10, 4)))
    found = segments.table(priced)
    assert priced.model().acts[found.nodes].tolist() == [False, True]
    treated, control = list(arms_by_leaf(priced, "test"))[1]
    each = 10 * (treated.y.mean() - control.y.mean()) - 4
    assert found.profit("test").chosen == pytest.approx(each * (len(treated) + len(control)))
    assert "with not treating it" in profit_in_words(found)
    assert "harms segment 2," in harm_in_words(found)


def test_a_report_withholds_a_segment_with_a_small_arm():
    frame = experiment(chance=lambda _: 0.1)
    options = {"treatment": "arm", "leaves": 3, "folds": 3, "min_samples_leaf": 200}
    fitted = core.fit(frame, "y", **options).fitted
    fitted = replace(fitted, settings=fitted.settings.set({"sharing.smallest_group": 100}))
    assert fitted.segments.rows.min() >= 100
    assert all("treated" not in one for one in report.shown_records(ReportContent(fitted).shown))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"arm": "new"}, {}, "only one value"),
        ({}, {"control": "none"}, "no value “none”"),
        ({}, {"control": "old", "treated": "old"}, "cannot be both"),
        ({"arm": ["p", "q"] * 600}, {}, "which value of arm is the control"),
        ({"arm": ["control", "p", "q"] * 400}, {}, "several treatments"),
        ({"arm": ["old"] * 1_195 + ["new"] * 5}, {}, "too few to measure"),
        ({"y": ["a", "b", "c"] * 400}, {}, "two classes or a number"),
    ],
)
def test_bad_input_is_refused_clearly(change, options, message):
    with pytest.raises(UserError, match=message):
        core.fit(experiment().assign(**change), "y", treatment="arm", **options)


def test_a_saved_tree_predicts_exports_and_checks(tmp_path):
    frame = offer()
    old, new = frame[:3_000], frame[3_000:6_000]
    options = {"treatment": "email", "positive": "no", "max_depth": 1, "alpha": 0, "folds": 2}
    core.fit(old, "bought", **options).save(tmp_path / "tree.json")
    model = core.load(tmp_path / "tree.json")
    predicted = np.asarray(model.predict(new.drop(columns=["email", "bought"])))
    assert predicted[new.months_since_order > 20].max() < -0.08  # More buy, so fewer say no.
    with sqlite3.connect(":memory:") as database:
        new.to_sql("data", database)
        in_sql = pd.read_sql(model.export("sql"), database).prediction
    assert in_sql.to_numpy() == pytest.approx(predicted)
    assert (model.action_list(new.drop(columns="bought")).prediction.astype(float) >= 0).all()
    swapped = new.assign(email=new.email.map({"offer": "control", "control": "offer"}))
    assert model.check(new)["holds"]
    assert not model.check(swapped)["holds"]
    one_arm = model.check(new[new.email == "offer"])
    assert one_arm["holds"]
    assert "that takes rows where email is" in json.dumps(one_arm)
    with duckdb.connect(str(tmp_path / "new.duckdb")) as database:
        database.execute("CREATE TABLE t AS SELECT * FROM swapped")
    address = f"duckdb:///{tmp_path / 'new.duckdb'}"
    assert not model.check(database=address, query="SELECT * FROM t")["holds"]


def test_an_experiment_is_suggested_and_its_role_can_be_taken_away():
    plain = Study(
        Source.from_frame(offer()[:600]), Settings().set({"preparation.target": "bought"})
    )
    (finding,) = (one for one in inspection.findings(plain).questions if one.kind == "experiment")
    assert finding.remedies[0].command == "pass --treatment email --control control --treated offer"
    asked = plain.with_settings(set_role(plain, "email", "treatment"))
    assert asked.prepared().schema.target.task == "uplift"
    back = asked.with_settings(set_role(asked, "email", "predictor"))
    assert back.prepared().schema.target.task == "classification"


def test_data_asks_for_the_treatment_and_swaps_the_arms(open_page):  # noqa: F811
    def choose(widgets, label, value):
        next(one for one in widgets if one.label == label).set_value(value).run()
        assert not app.exception
        return app.session_state["workspace"].study.prepared().schema.target

    app = open_page("data", example="heart")
    assert choose(app.radio, "The question", "uplift").task == "classification"
    control, treated = choose(app.selectbox, "Treatment", "sex").codes["treatment"]
    assert choose(app.selectbox, "Control", treated).codes["treatment"] == {treated: 0, control: 1}


@pytest.mark.skipif("TREELENS_TEST_DATA" not in os.environ, reason="needs the public tables")
def test_hillstroms_email_works_on_those_who_bought_womens_goods():
    table = pd.read_csv(Path(os.environ["TREELENS_TEST_DATA"], "hillstrom.csv.gz"))
    arms = {"treatment": "segment", "control": "No E-Mail", "treated": "Womens E-Mail"}
    model = core.fit(table, "visit", **arms, test_size=0, max_depth=1, alpha=0, folds=2)
    effects = pd.Series(np.asarray(model.predict(table))).groupby(table.womens).unique()
    assert np.concatenate(effects.to_list()) == pytest.approx([0.0111, 0.0731], abs=5e-5)


def test_the_error_of_a_size_is_paired_with_the_roots(study):
    tree, objective, tally = (
        study.model().tree,
        study.model().objective,
        scores.tally(study, "test"),
    )
    y = tally.dataset.y[tally.reached() == 1]
    differences = (y - tree.value[1, 0]) ** 2 - (y - tree.value[0, 0]) ** 2
    assert objective.loss_sums(tree.value, tally.sums)[2, 1] == pytest.approx(
        (differences**2).sum()
    )
