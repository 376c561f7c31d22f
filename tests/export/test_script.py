"""The exported script is run, and the tree that it grows is set against the saved one."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import core
from tests.analysis.test_new_counts import policies

CASES = {
    "numbers": ({"ignore": ["home"]}, "DecisionTreeClassifier", "pd.read_csv"),
    "one-hot": (
        {"one_hot": True, "criterion": "entropy", "leaves": 6},
        "DecisionTreeClassifier",
        "pd.read_csv",
    ),
    "regression": (
        {"target": "loss", "ignore": ["home", "late"]},
        "DecisionTreeRegressor",
        "pd.read_csv",
    ),
    "several numbers": (
        {"target": ["loss", "cost"], "ignore": ["home", "late"]},
        "DecisionTreeRegressor",
        "training_rows",
    ),
    "words and codes": ({"target": ["late", "code"]}, " TreeClassifier", "training_rows"),
    "subsets": ({"class_weight": "balanced"}, " TreeClassifier", "pd.read_csv"),
    "monotone": ({"increasing": "debt", "positive": "no"}, " TreeClassifier", "pd.read_csv"),
    "monotone in a group of labels": (
        {
            "target": "home",
            "positive_labels": ["a", "b"],
            "increasing": "late",
            "order": {"late": ["no", "yes"]},
            "leaves": 4,
        },
        " TreeClassifier",
        "training_rows",
    ),
    "filtered": (
        {"where": "debt > -1", "ignore": ["home"]},
        "DecisionTreeClassifier",
        "training_rows",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_script_grows_the_same_tree(case, tmp_path, monkeypatch):
    settings, estimator, reader = CASES[case]
    draw = np.random.default_rng(1)
    table = pd.DataFrame(draw.normal(size=(600, 2)).round(3), columns=["debt", 'it\'s "age"'])
    table["home"] = draw.choice([*"abcd"], 600)
    loss = (
        table["debt"] + table.iloc[:, 1] ** 2 + table["home"].isin([*"ab"]) + draw.normal(size=600)
    )
    table["late"] = np.where(loss > 1.5, "yes", "no")
    cost = (1e4 * (table["debt"] + draw.normal(size=600))).round()
    more = {"loss": loss.round(3), "cost": cost, "code": (cost > 0) * 1}
    table = table.assign(**{n: more[n] for n in np.ravel(settings.get("target", [])) if n in more})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "treelens", core)
    table.to_csv("loans.csv", index=False)
    core.fit("loans.csv", **{"target": "late", "folds": 3, **settings}).save("loans.json")

    saved = core.load(Path("loans.json"))
    script, ran = saved.export("sklearn"), {}
    exec(script, ran)
    assert (estimator in script, reader in script) == (True, True)
    assert ("so this uses Treelens's" in " ".join(script.replace("#", "").split())) == (
        estimator[0] == " "
    )
    leaves, tree = ran["model"].apply(ran["X"]), saved.fitted.model.tree
    assert sorted(np.unique(leaves, return_counts=True)[1]) == sorted(tree.rows[tree.leaves])
    assert tree.n_leaves > 2


@pytest.mark.parametrize(
    "settings", [{"exposure": "years"}, {"task": "counts", "ignore": ["years"]}]
)
def test_the_script_for_counts_grows_the_same_tree(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "treelens", core)
    policies(0, 1_500).to_csv("policies.csv", index=False)
    model = core.fit("policies.csv", "claims", folds=3, leaves=4, no_group=True, **settings)
    script, ran = model.export("sklearn"), {}
    exec(script, ran)
    rows = ran["X"].assign(channel=np.where(ran["X"]["channel_web"], "web", "broker"))
    assert ran["model"].predict(ran["X"]) == pytest.approx(model.predict(rows))
    assert "DecisionTreeRegressor" in script
    assert "does not have splits that leave a branch without events" in " ".join(
        script.replace("#", "").split()
    )
