"""A target that is grown on its order. The answers are simulated."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import r2_score

import core
from core.cli import main

SCALE = ["Too Little", "About Right", "Too Much"]


def answers(labels):
    random = np.random.default_rng(0)
    age = random.integers(18, 80, 500)
    step = np.digitize(age / 20 + random.normal(size=500), [2, 3])
    return pd.DataFrame({"age": age, "view": np.array(labels)[step]}), step + 1


@pytest.mark.parametrize("labels", [SCALE, [0, 5, 100]])
def test_leaves_have_their_mean_rank_and_distribution(labels, tmp_path):
    frame, rank = answers(labels)
    core.fit(frame, "view", task="ordinal", test_size=0).save(tmp_path / "tree.json")
    model = core.load(tmp_path / "tree.json")
    predicted = np.asarray(model.predict(frame))
    means = pd.Series(rank).groupby(predicted).mean()
    assert len(means) > 1
    assert means.tolist() == pytest.approx(means.index.tolist())
    counts = model.segments()[[f"“{label}”" for label in labels]].to_numpy().tolist()
    assert sorted(counts) == sorted(pd.crosstab(predicted, rank).to_numpy().tolist())
    for table in (frame, duckdb.from_df(frame)):
        assert model.check(table)["test"]["r2"] == pytest.approx(r2_score(rank, predicted))
    for form in ("html", "xlsx", "sql", "svg"):
        model.export(form, tmp_path / f"tree.{form}")


def test_labels_without_an_order_are_refused():
    with pytest.raises(core.UserError, match="have no order"):
        core.fit(answers(["red", "green", "blue"])[0], "view", task="ordinal")


def test_inspect_gives_the_mean_rank_by_bin(tmp_path):
    frame, rank = answers(SCALE)
    frame.to_csv(tmp_path / "survey.csv", index=False)
    options = ["--target=view", "--task=ordinal", "--test-size=0", "--json"]
    result = CliRunner().invoke(main, ["inspect", str(tmp_path / "survey.csv"), *options])
    (ranked,) = json.loads(result.stdout)["ranking"]
    assert sum(one["rows"] * one["rate"] for one in ranked["bins"]) == pytest.approx(rank.sum())
    assert ranked["information_value"] is None
