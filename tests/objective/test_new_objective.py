"""An objective defined outside the product works everywhere, once it is registered."""

import json
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
import streamlit as st
from click.testing import CliRunner
from sklearn.metrics import r2_score

import core
from core import objective
from core.cli import main
from core.data.source import Source
from core.settings import Settings
from core.study.study import Study
from tests.objective.proportion import Proportion
from tests.pages.conftest import open_page  # noqa: F401

OPTIONS = {"task": "proportion", "exposure": "sent"}
PAGES = ["data", "inspect", "explore", "train", "segments", "compare", "predict", "share"]


@pytest.fixture(autouse=True)
def _registered():
    tables = [(table, dict(table)) for table in (objective.OBJECTIVES, objective.METRICS)]
    objective.register(Proportion)
    yield
    for table, before in tables:
        table.clear()
        table.update(before)


def mailings(seed=0, mobile=0.5):
    """Simulated: 50% of the mails are opened on mobile, 20% elsewhere, and 10% more at night."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "device": random.choice(["mobile", "desktop", "tablet"], 600),
            "hour": random.uniform(0, 24, 600).round(2),
            "sent": random.integers(5, 60, 600),
        }
    )
    share = np.where(frame.device == "mobile", mobile, 0.2) + 0.1 * (frame.hour > 18)
    return frame.assign(opened=random.binomial(frame.sent, share))


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.stdout


@pytest.fixture
def model():
    return core.fit(mailings(), "opened", **OPTIONS)


def test_leaves_and_scores_are_those_of_its_own_response(tmp_path):
    frame, path, saved = mailings(), tmp_path / "mail.csv", tmp_path / "mail.json"
    frame.to_csv(path, index=False)
    options = ["--target=opened", "--task=proportion", "--exposure=sent", "--test-size=0"]
    found = json.loads(run("fit", path, *options, "--json", "--out", saved))
    frame["predicted"] = core.load(saved).predict(frame.drop(columns=["sent", "opened"]))
    by_leaf = frame.groupby("predicted")[["opened", "sent"]].sum()
    assert list(by_leaf.index) == pytest.approx(list(by_leaf.opened / by_leaf.sent))
    segments = sorted(found["segments"], key=lambda segment: segment["proportion"])
    assert [[one["successes"], one["trials"]] for one in segments] == by_leaf.to_numpy().tolist()
    skill = r2_score(frame.opened / frame.sent, frame.predicted, sample_weight=frame.sent)
    assert (found["headline"], found["train"]["skill"]) == ("skill", pytest.approx(skill))
    assert "come closest to the real shares" in found["verdict"]


def test_its_requirement_names_the_rows():
    frame = mailings()
    frame.loc[[2, 9], "opened"] = 99
    with pytest.raises(core.UserError, match="opened is impossible in rows 3 and 10"):
        core.fit(frame, "opened", **OPTIONS)


def test_the_report_and_the_sql_speak_of_it(model, tmp_path):
    model.export("html", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Skill" in report
    assert f"{model.segments().proportion.max():.1%}" in report
    model.export("xlsx", tmp_path / "report.xlsx")
    model.export("sql", tmp_path / "tree.sql")
    new, database = mailings(seed=1), sqlite3.connect(":memory:")
    new.to_sql("data", database, index=False)
    scored = pd.read_sql((tmp_path / "tree.sql").read_text(encoding="utf-8"), database)
    database.close()
    np.testing.assert_allclose(scored.prediction, model.predict(new))


def test_a_saved_project_checks_files_and_databases(model, tmp_path):
    model.save(tmp_path / "mail.json")
    saved, changed = core.load(tmp_path / "mail.json"), mailings(seed=1, mobile=0.3)
    assert saved.check(mailings(seed=1))["holds"]
    in_memory, in_database = saved.check(changed), saved.check(duckdb.from_df(changed))
    assert not in_memory["holds"]
    assert not in_database["holds"]
    share, predicted = changed.opened / changed.sent, saved.predict(changed)
    skill = r2_score(share, predicted, sample_weight=changed.sent)
    for found in (in_memory, in_database):
        assert found["test"]["skill"] == pytest.approx(skill)


@pytest.mark.parametrize("page", PAGES)
def test_every_tab_of_every_page_draws(page, open_page, monkeypatch):  # noqa: F811
    offered, real_tabs = [], st.tabs

    def tabs(labels, key, **options):
        offered.extend((key, label) for label in labels if (key, label) not in offered)
        return real_tabs(labels, key=key, **options)

    monkeypatch.setattr(st, "tabs", tabs)
    changes = {f"preparation.{name}": value for name, value in OPTIONS.items()}
    settings = Settings().set({"preparation.target": "opened", **changes})
    test = open_page(page, Study(Source.from_frame(mailings()), settings))
    shown, visited = [], set()
    # The tabs that were offered last come first, so a tab's own tabs are opened while it is open.
    while waiting := [tab for tab in offered if tab not in visited]:
        key, label = waiting[-1]
        visited.add((key, label))
        test.session_state[key] = label
        test.run()
        assert not test.exception, (label, test.exception[0].stack_trace)
        assert not test.error, (label, test.error[0].value)
        shown += [text.value for text in (*test.markdown, *test.caption, *test.success)]
        shown += [frame.value.to_string() for frame in test.dataframe]
    assert visited
    assert not [text for text in shown if "R²" in text or "RMSE" in text or "Accuracy" in text]
    if page in ("train", "compare"):
        assert any("skill" in text.lower() for text in shown)
