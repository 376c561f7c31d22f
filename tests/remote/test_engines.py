"""Simulated orders, and what must hold for them in any engine."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from core.errors import UserError
from core.library.model import Model, fit
from core.reading.scoring import MismatchError
from core.remote.connect import open_table
from core.scoring import engines, files
from core.study import full_table

ROWS, SAMPLE = 8_000, 1_500
IN_ONE_ENGINE = pytest.mark.parametrize("stored", ["folder"], indirect=True)


def orders(seed=0, rows=ROWS):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Amount": random.lognormal(4, 1, rows).round(2),
            "the channel": random.choice(["web", "it's app", "100% phone", None], rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 365, rows), "D"),
            "is_new": random.random(rows) < 0.3,
            "shopper": random.integers(0, rows // 3, rows),
            "exposure": random.integers(0, 5, rows) / 2,
        }
    )
    frame.loc[random.random(rows) < 0.05, "Amount"] = np.nan
    large, phone = frame["Amount"] > 100, frame["the channel"] == "100% phone"
    late = frame["day"] > "2024-09-01"
    risk = 0.002 + (large & frame["is_new"]) * np.where(phone, 0.9, 0.6 * late)
    frame["fraud"] = np.where(random.random(rows) < risk, "yes", "no")
    frame["cost"] = (10 + 20 * large + 9 * phone + 6 * late + random.normal(size=rows)).round(3)
    return frame


def grown(table, target="fraud", **settings):
    others = {"fraud", "cost", "shopper", "exposure"} - {target, *map(str, settings.values())}
    chosen = {"sample": SAMPLE, "ignore": others, "folds": 3, "no_group": "group" not in settings}
    return fit(target=target, **table, **chosen | settings)


def sample_of(model):
    return model.study.table().frame


def test_a_table_that_fits_gives_the_frames_tree(stored):
    frame = orders(rows=1_500)
    model, twin = (grown(table, "cost", sample=None) for table in (stored(frame), {"table": frame}))
    assert model.study.data.sample is None
    assert model.segments().equals(twin.segments())


def test_a_rare_class_is_kept_and_weighted_back_and_all_rows_are_counted(stored):
    frame = orders()
    model = grown(table := stored(frame))
    rare, drawn, study = (frame["fraud"] == "yes").mean(), sample_of(model), model.study
    assert len(drawn) == pytest.approx(SAMPLE, rel=0.1)
    assert (drawn["fraud"] == "yes").mean() > 2 * rare
    assert study.model().tree.rates[0, 1] == pytest.approx(rare, rel=0.02)
    assert grown(table).study.source.digest == study.source.digest

    found = model.segments().set_index("id").sort_index()
    by_segment = (frame["fraud"] == "yes").groupby(model.explain(frame)["segment"].astype(int))
    assert len(found) > 3
    assert found["all_rows"].tolist() == by_segment.size().tolist()
    assert found["all_rate"].tolist() == pytest.approx(by_segment.mean().tolist())
    area = metrics.roc_auc_score(frame["fraud"], model.predict_proba(frame)[:, 1])
    assert full_table.counted(study).scores.roc_auc == pytest.approx(area)


def test_groups_are_drawn_whole(stored):
    frame = orders()
    drawn = sample_of(grown(stored(frame), group="shopper"))
    sizes = drawn["shopper"].astype(int).value_counts()
    assert len(drawn) == pytest.approx(SAMPLE, rel=0.25)
    assert sizes.tolist() == frame["shopper"].value_counts()[sizes.index].tolist()
    assert (drawn["fraud"] == "yes").mean() > 2 * (frame["fraud"] == "yes").mean()


CHECKED = {
    "classes": ("fraud", {}),
    "numbers": ("cost", {"missing": "impute", "target_min": 9.5, "target_max": 40}),
    "weights and a filter": ("cost", {"weight": "exposure", "where": "day > '2024-02-01'"}),
    "a cut target": (
        "cost",
        {
            "positive_above": 37,
            "weight": "exposure",
            "group": "shopper",
            "derive": {"less": "0 - Amount"},
        },
    ),
}


@pytest.mark.parametrize("case", CHECKED)
def test_a_check_in_the_engine_equals_one_on_the_rows(stored, case):
    target, settings = CHECKED[case]
    model = grown({"table": orders(rows=2_000)}, target, sample=None, leaves=8, **settings)
    new = orders(1, 2_000)
    new.loc[:40, "the channel"], new.loc[30:90, target] = "post", None
    new["Amount"] *= 1.3
    there, here = model.check(**stored(new)), model.check(new)
    assert (there["rows"], there["holds"]) == (here["rows"], here["holds"])
    assert there["psi"] == pytest.approx(here["psi"])
    assert there["psi_by_column"] == pytest.approx(here["psi_by_column"])
    for side in ("test", "baseline"):
        ours, theirs = (
            found[side] | dict.fromkeys(["intervals", "confusion", "classes"])
            for found in (there, here)
        )
        assert ours == pytest.approx(theirs)
        assert there[side].get("confusion") == here[side].get("confusion")
    for name in ("test_rows", "labelled_rows", "test_rate"):
        ours, theirs = (
            {one["id"]: one[name] for one in found["segments"]} for found in (there, here)
        )
        assert ours == pytest.approx(theirs)
    assert any("the channel has a label that the tree never saw" in n for n in there["notes"])


@pytest.mark.parametrize("change", [lambda amount: amount * 100, lambda amount: amount * np.nan])
def test_a_column_that_stops_a_file_stops_an_engine(stored, change, monkeypatch):
    monkeypatch.setattr(engines, "COMPARED_ROWS", 300)
    model = grown({"table": orders(rows=1_000).dropna()}, "cost", sample=None, leaves=4)
    new = orders(1, 1_000).dropna()
    table = stored(new := new.assign(Amount=change(new["Amount"])))
    for use, rows in ((model.check, {"table": new}), (model.check, table), (model.count, table)):
        with pytest.raises(MismatchError, match=r"Amount is (about .* times larger|missing in)"):
            use(**rows)
    assert any(note.startswith("Amount is") for note in model.check(**table, force=True)["notes"])


@IN_ONE_ENGINE
def test_unusual_first_rows_do_not_stop_an_engine(stored, monkeypatch):
    monkeypatch.setattr(engines, "COMPARED_ROWS", 100)
    model = grown({"table": orders(rows=1_000)}, "cost", sample=None, leaves=4)
    new = orders(1, 1_000)
    new.loc[:200, "Amount"] *= 100
    assert model.check(**stored(new))["rows"] == 1_000


@IN_ONE_ENGINE
@pytest.mark.parametrize("active", [0, 1])
def test_an_engine_checks_every_target(stored, active):
    old, new = (orders(seed, 1_000) for seed in (0, 1))
    old["tax"], new["tax"] = old["cost"] / 5, new["cost"] / 5 + 3
    ignored = ["fraud", "shopper", "exposure"]
    model = fit(old, ["cost", "tax"], ignore=ignored, target_max=40, no_group=True, folds=3)
    fitted = Model(model.study.set({"active_target": active})).fitted
    there = engines.check(fitted, open_table(**stored(new))).as_json()
    here = files.check(fitted, open_table(new)).as_json()
    assert there["target"] == ["cost", "tax"][active]
    assert {one["target"]: one["holds"] for one in there["targets"]} == {"cost": True, "tax": False}
    assert there["rows"] == (new["cost"] <= 40).sum()
    assert there["verdict"] == here["verdict"]


@IN_ONE_ENGINE
@pytest.mark.parametrize(
    "question",
    [{"event": "is_new", "horizon": 20}, {"treatment": "is_new", "control": "False"}],
    ids=["time to an event", "experiment"],
)
def test_a_tree_that_no_engine_counts_is_answered_here_or_refused(stored, question, monkeypatch):
    frame = orders(rows=1_500)
    model = grown(table := stored(frame), "cost", sample=1_000, leaves=3, **question)
    assert model.check(**table)["test"] == model.check(frame)["test"]
    assert "all_rows" not in model.segments()
    assert not full_table.would_count(model.study)
    with pytest.raises(UserError, match="cannot count"):
        model.count(**table)
    monkeypatch.setattr("core.remote.sampling.WHOLE_ROWS", 1_499)
    with pytest.raises(UserError, match="too large to bring here"):
        model.check(**table)
