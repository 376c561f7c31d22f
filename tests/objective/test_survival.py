"""Trees for a time to an event. Figures marked R are those of its survival package."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import core
from core.analysis.disclosure import Disclosure
from core.analysis.scores import evaluate
from core.analysis.segments import leaf_sums_from_tree
from core.data.examples.generated import subscribers
from core.data.source import Source
from core.objective import objective_of
from core.objective.survival.follow_up import guess_event
from core.present.report_charts import own_charts
from core.settings import Settings
from core.study import inspection
from core.study.study import Study
from tests.pages.conftest import open_page  # noqa: F401

WHOLE = {"test_size": 0, "alpha": 0, "folds": 2}
BY_X = {"event": "e", "horizon": 10, "group_copies": False, **WHOLE}


def patients(seed=1):
    """Simulated, with many tied times, and times of zero. The hazard is proportional to 1 + x."""
    random, n = np.random.RandomState(seed), 300
    x, z = random.randint(0, 3, n), random.randint(0, 2, n)
    due, watched = random.exponential(30 / (1 + x)), random.uniform(0, 40, n)
    times = {"t": np.floor(np.minimum(due, watched)), "e": (due <= watched) * 1}
    frame = pd.DataFrame({"x": x, "z": z, **times, "w": random.uniform(0.5, 2, n).round(2)})
    return frame.assign(f=random.randint(1, 4, n), g=random.randint(0, 60, n))


def by_x(frame=None, **options):
    """A tree with a leaf for each x."""
    frame = patients() if frame is None else frame
    columns = ["x", "t", "e", *(options[role] for role in ("weight", "group") if role in options)]
    return core.fit(frame[columns], "t", **BY_X | options)


def test_the_breast_cancer_tree_is_rparts(shared_data):
    options = {"event": "status", "horizon": 1825, "max_depth": 2, "min_samples_leaf": 20}
    model = core.fit(shared_data / "gbsg.csv", "rfstime", **options, **WHOLE)
    found = model.segments().sort_values("rows")
    assert list(found.rows) == [33, 144, 166, 343]
    assert list(found.events) == [2, 103, 77, 117]
    assert list(found["median"].fillna(-1)) == [-1, 624, 1701, 2372]
    assert list(1 - found.risk) == pytest.approx([0.9293, 0.1875, 0.4473, 0.5922], abs=5e-5)
    assert model.scores()["train"]["concordance"] == pytest.approx(0.6669, abs=5e-5)
    train = model.study.prepared().train
    nodes = train.X[:, train.schema.names.index("nodes")]
    tested = objective_of(train).test_split(train, (nodes > 3.5) * 1)
    assert tested.statistic == pytest.approx(67.906, abs=5e-4)


def test_tenures_of_zero_count(shared_data):
    path = shared_data / "Telco-Customer-Churn.csv"
    model = core.fit(path, "tenure", event="Churn", max_depth=1, ignore="TotalCharges", **WHOLE)
    assert model.segments()[["rows", "events"]].sum().tolist() == [7_043, 1_869]


@pytest.mark.parametrize(
    ("options", "risks", "lows", "highs", "concordance", "error"),
    [  # R: survfit(conf.type = "log-log") and concordance(), with robust variances if need be.
        ({}, [0.247071, 0.540012, 0.654582], [0.172381, 0.433643, 0.539999],
         [0.346653, 0.653786, 0.766636], 0.639360, 0.022110),
        ({"weight": "w"}, [0.231456, 0.518478, 0.688330], [0.157438, 0.407240, 0.570955],
         [0.332730, 0.639851, 0.799342], 0.650281, 0.022446),
        ({"group": "g"}, [0.247071, 0.540012, 0.654582], [0.170181, 0.427581, 0.547247],
         [0.350598, 0.660723, 0.759730], 0.639360, 0.019699),
    ],
)  # fmt: skip
def test_risks_and_concordance_are_rs(options, risks, lows, highs, concordance, error):
    model = by_x(**options)
    assert model.predict(pd.DataFrame({"x": [0, 1, 2]})) == pytest.approx(risks, abs=1e-6)
    found = np.sort(model.fitted.segments.trained, axis=1)
    np.testing.assert_allclose(found, [risks, lows, highs], atol=1e-6)
    assert sorted(model.segments()["median"]) == [7, 9, 22]
    scores = model.scores()["train"]
    assert scores["concordance"] == pytest.approx(concordance, abs=1e-6)
    # Student's quantile widens the interval a little where the groups are few.
    assert 1.96 < np.ptp(scores["intervals"]["concordance"]) / 2 / error < 2.04


def test_a_tree_alone_gives_greenwoods_intervals():
    model = by_x().fitted.model
    found = model.objective.summarise(leaf_sums_from_tree(model))
    assert sorted(found.low) == pytest.approx([0.172381, 0.433643, 0.539999], abs=1e-6)


@pytest.mark.parametrize(
    ("options", "statistic"),
    [  # R: survdiff(), with rows repeated for counts, or else coxph()'s robust score test.
        ({}, 35.347150),
        ({"weight": "f", "group": "row"}, 74.890701),
        ({"weight": "w"}, 35.207164),
        ({"group": "g"}, 25.180805),
    ],
)
def test_the_log_rank_test_is_rs(options, statistic):
    train = by_x(patients().assign(row=range(300)), **options).study.prepared().train
    found = objective_of(train).test_split(train, train.X[:, 0].astype(int))
    assert (found.statistic, found.df) == (pytest.approx(statistic), 2)


@pytest.mark.parametrize("seed", range(3))
def test_any_predictions_concordance_is_that_of_every_pair(seed):
    rows = by_x(patients(seed), weight="w").study.prepared().train
    predicted = 1 + np.random.default_rng(seed).integers(0, 40, len(rows)) / 10
    t, e, w = rows.raw["target"], rows.raw["event"] == 1, rows.case_weights
    pairs = np.outer(w, w) * (e[:, None] & ((t[:, None] < t) | ((t[:, None] == t) & ~e)))
    expected = np.average((np.sign(predicted[:, None] - predicted) + 1) / 2, weights=pairs)
    found = evaluate(rows.schema.target, rows.y, predicted, weights=rows.weights, rows=rows)
    assert found.concordance == pytest.approx(expected)


def test_test_rows_teach_nothing():
    frame = patients()[["x", "z", "t", "e"]].assign(part=np.resize(["train", "train", "test"], 300))
    changed = frame.assign(t=frame.t.mask(frame.part == "test", 3 * frame.t + 7))
    first, second = (core.fit(one, "t", event="e", partition="part") for one in (frame, changed))
    assert first.fitted.model.schema.target.learned == second.fitted.model.schema.target.learned
    assert list(first.predict(frame)) == list(second.predict(frame))


def test_a_curve_is_never_extended_past_its_last_row():
    frame = patients()
    frame.loc[(frame.x == 2) & (frame.t > 5), ["t", "e"]] = 5, 0
    model = by_x(frame)
    short = model.segments().sort_values("estimate").iloc[0]
    assert np.isnan(short.risk)
    fitted = model.fitted
    charts = fitted.model.objective.leaf_charts(fitted.model.tree, fitted.segments.nodes)
    curve = min(charts, key=lambda one: one.times[-1])
    assert curve.times[-1] == 5
    assert model.predict(pd.DataFrame({"x": [2]}))[0] == short.estimate > 1 - curve.levels[-1]


@pytest.mark.parametrize(
    ("name", "labels", "event"),
    [
        ("status", "0 1", "1"),
        ("status", "1 2", "2"),
        ("Churn", "No Yes", "Yes"),
        ("state", "alive dead", "dead"),
        ("state", "censored transplanted", "transplanted"),
        ("censored", "0 1", "0"),
        ("status", "0 1 2", None),
    ],
)
def test_the_event_is_guessed(name, labels, event):
    assert guess_event(name, dict.fromkeys(labels.split(), 10)) == event


def test_the_event_can_be_changed():
    words = patients().replace({"e": {1: "north", 0: "south"}})
    assert by_x(words, event_value="north").segments().events.sum() == patients().e.sum()
    assert by_x(words, event_value="south").segments().events.sum() == 300 - patients().e.sum()


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"t": np.append(-1, np.arange(299))}, {}, "t is negative in row 1"),
        ({"e": 0}, {}, "No row has the event in e"),
        ({"e": np.arange(300) % 3}, {}, "Say which value of e is the event"),
        ({}, {"horizon": 99}, "No training row was watched beyond t 3"),
        ({}, {"increasing": "x"}, "no time to an event|no monotone effects"),
    ],
)
def test_refusals(changes, options, message):
    with pytest.raises(core.UserError, match=message):
        by_x(patients().assign(**changes), **options)


def test_a_saved_tree_predicts_exports_and_checks(tmp_path):
    model, new = by_x(test_size=0.3), patients(2)
    model.save(tmp_path / "tree.json")
    saved = core.load(tmp_path / "tree.json")
    pd.testing.assert_frame_equal(saved.segments(), model.segments())
    saved.export("sql", tmp_path / "tree.sql")
    database = sqlite3.connect(":memory:")
    new[["x"]].to_sql("data", database, index=False)
    scored = pd.read_sql((tmp_path / "tree.sql").read_text(encoding="utf-8"), database)
    database.close()
    np.testing.assert_allclose(scored.prediction, model.predict(new))
    assert saved.check(new)["holds"]
    assert saved.check(new.assign(e=new.e * (new.t < 4), t=new.t.clip(upper=4)))["holds"]
    assert not saved.check(new.assign(t=new.t / 4))["holds"]


def test_a_report_withholds_small_segments_curves_and_thin_tails():
    frame = patients()
    frame.loc[:2, ["x", "t", "e"]] = 3, 0, 1
    fitted = by_x(frame, min_samples_leaf=1).fitted
    shown = Disclosure.of(fitted.segments, fitted.evidence, 20)
    lines = {line.name: line for line in own_charts(shown)[0].series if line.counts}
    titles = np.array([fitted.model.title(node) for node in fitted.segments.nodes])
    assert shown.hidden.sum() == 2  # The three rows, and another so that subtraction tells nothing.
    assert set(lines) == set(titles[~shown.hidden])
    assert min(line.counts[1].min() for line in lines.values()) >= 20
    nodes = fitted.segments.nodes[~shown.hidden]
    small_charts = fitted.model.objective.leaf_charts(fitted.model.tree, nodes, 20)
    for node, curve in zip(nodes, small_charts, strict=True):
        own = frame[fitted.model.tree.apply(frame[["x"]].to_numpy(float)) == node]
        assert (own.t >= curve.times[-1]).sum() >= 20


@pytest.mark.parametrize(
    ("target", "options", "title"),
    [
        ("months", {}, "cancelled may say which times ended in an event"),
        ("cancelled", {}, "months and cancelled look like a time to an event"),
        ("months", {"event": "cancelled"}, "billed may add up over the time"),
    ],
)
def test_the_question_is_suggested_where_the_columns_fit(target, options, title):
    frame = subscribers()[:600]
    frame = frame.assign(billed=frame.months * frame.age) if options else frame
    settings = Settings().set({"preparation": {"target": target, **options}})
    found = inspection.findings(Study(Source.from_frame(frame), settings))
    assert title in [finding.title for finding in found.found]


def test_the_pages_show_curves_and_estimates(open_page):  # noqa: F811
    frame = patients()[["x", "t", "e"]]
    frame.loc[(frame.x == 2) & (frame.t > 5), ["t", "e"]] = 5, 0
    study = by_x(frame, test_size=0.3).study
    test = open_page("segments", study)
    assert not test.exception
    assert not test.error
    shown = " ".join(part.proto.body for part in test.get("html"))
    assert "unknown (est." in shown
    assert "not reached" in shown
    assert "At risk" in test.get("plotly_chart")[0].proto.spec


def test_one_standard_error_is_not_swamped_by_early_events():
    frame = subscribers()[:1_000]
    frame["months"] -= np.random.default_rng(0).random(len(frame))
    fit = core.fit(frame, "months", event="cancelled", folds=3).study.fit()
    assert fit.path.leaves[fit.one_se] > 1
