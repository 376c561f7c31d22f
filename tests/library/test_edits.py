"""Looking into a model and editing it from Python, and estimators that choose their size."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

from core import TreeClassifier, TreeRegressor, UserError, fit, load
from core.cli import main


@pytest.fixture(scope="module")
def loans():
    """Simulated: debt above 42.3 and the job `self` each raise the risk."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "debt": random.uniform(10, 60, 1_200).round(2),
            "job": random.choice(["sales", "self", "mgr", "office"], 1_200),
            "noise": random.normal(size=1_200).round(2),
        }
    )
    risk = 0.05 + 0.55 * (frame["debt"] > 42.3) + 0.3 * (frame["job"] == "self")
    frame["debt"] = frame["debt"].mask(random.random(1_200) < 0.05)
    return frame.assign(bad=(random.random(1_200) < risk).astype(int))


@pytest.fixture(scope="module")
def model(loans):
    return fit(loans, "bad", test_size=0, folds=3)


def branch_rows(model):
    tree = model.fitted.model.tree
    return tree.rows[tree.children(0)].tolist()


def test_scores_are_those_of_the_command_and_the_verdict_is_printed_first(loans, tmp_path):
    loans.to_csv(file := tmp_path / "loans.csv", index=False)
    model = fit(file, "bad", folds=3)
    printed = CliRunner().invoke(main, ["fit", str(file), "--target=bad", "--folds=3", "--json"])
    scores = json.loads(json.dumps(model.scores()))
    assert {"verdict", "train", "test"} < scores.keys()
    assert scores.items() <= json.loads(printed.stdout).items()
    assert str(model).startswith(scores["verdict"])
    model.save(tmp_path / "tree.json")
    alone = load(tmp_path / "tree.json")
    assert alone.scores()["test"] == model.scores()["test"]
    assert "360" in str(alone).splitlines()[0]
    assert list(alone.importance()) == ["column", "impurity"]
    with pytest.raises(UserError, match="make_leaf needs the tree's table"):
        alone.make_leaf(2)


def test_candidates_and_importance_agree_with_scikit_learn(loans):
    X, y = loans[["debt", "noise"]], loans["bad"]
    model = fit(X.assign(bad=y), "bad", test_size=0, max_depth=2, alpha=0, min_samples_leaf=1)
    for _, found in model.candidates().iterrows():
        stump = DecisionTreeClassifier(max_depth=1).fit(X[[found["column"]]], y).tree_
        left = stump.impurity[1:] @ stump.n_node_samples[1:] / len(y)
        assert found["gain"] == pytest.approx(stump.impurity[0] - left)
    shares = DecisionTreeClassifier(max_depth=2).fit(X, y).feature_importances_
    importance = model.importance().set_index("column").reindex(X.columns, fill_value=0)
    np.testing.assert_allclose(importance["impurity"], shares)
    assert importance["permutation"].idxmax() == "debt"


def test_bands_and_groups_hold_the_rows_that_were_asked_for(model, loans):
    before = str(model)
    bands = pd.cut(loans["debt"], [0, 30, 45, 99]).value_counts(sort=False).tolist()
    banded = model.split(1, "debt", [45, 30], missing="apart", reason="Policy")
    assert branch_rows(banded) == [*bands, loans["debt"].isna().sum()]
    assert "Policy" in banded.export("html")
    jobs = loans["job"].value_counts()
    grouped = model.split(1, "job", [["sales", "self"], ["mgr"]])
    assert branch_rows(grouped) == [jobs["sales"] + jobs["self"], jobs["mgr"], jobs["office"]]
    assert branch_rows(model.split(1, "job", "mgr")) == [jobs["mgr"], 1_200 - jobs["mgr"]]
    assert jobs["self"] in branch_rows(model.split(1, "job"))
    assert str(model) == before


def test_edits_chain_and_are_saved(model, loans, tmp_path):
    assert model.make_leaf(1).n_leaves == 1
    assert model.prune(leaves=2).prune().n_leaves == model.n_leaves > 2
    stump = model.prune(leaves=2)
    cuts = [one.fitted.model.tree.split(0).threshold for one in (stump, stump.round())]
    assert cuts == [pytest.approx(42.3, abs=0.5), 40]
    banded = model.split(1, "debt", [30, 45])
    tree = banded.fitted.model
    edited = banded.make_leaf(tree.numbers[tree.tree.children(0)[-1]])
    assert edited.n_leaves < banded.n_leaves
    edited.save(tmp_path / "tree.json")
    assert str(load(tmp_path / "tree.json", loans)) == str(edited)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.make_leaf(999), "no node 999"),
        (lambda m: m.candidates(0), "1 is the root"),
        (lambda m: m.split(1, "bad", 1), "not one of the tree's predictors"),
        (lambda m: m.split(1, "debt", [30, 900], missing="first"), "at least one row"),
        (lambda m: m.split(1, "debt", "lots"), "not a number"),
        (lambda m: m.split(1, "debt", np.nan), "finite"),
        (lambda m: m.split(1, "debt", []), "at least one threshold"),
        (lambda m: m.split(1, "debt", [[30]]), "no categories"),
        (lambda m: m.split(1, "debt", 30, missing="left"), "missing must be"),
        (lambda m: m.split(1, "job", [["pilot"]]), "no category"),
        (lambda m: m.split(1, "job", [["mgr"], ["mgr", "self"]]), "two groups"),
        (lambda m: m.split(1, "job", [["mgr"], []]), "group is empty"),
        (lambda m: m.split(1, "job", ["mgr", "self", "sales", "office"]), "at least one row"),
        (lambda m: m.prune(leaves=0), "leaves"),
        (lambda m: m.prune(leaves=2, alpha=0.1), "not both"),
        (lambda m: m.split(1, "debt", [30, 45]).prune(leaves=2), "need 3 leaves"),
    ],
)
def test_a_bad_edit_says_what_is_wrong(model, edit, message):
    with pytest.raises(UserError, match=message):
        edit(model)


@pytest.mark.parametrize("rule", ["best", "1se"])
def test_an_estimator_chooses_the_size_that_fit_does(loans, rule):
    X, y = loans.drop(columns="bad"), loans["bad"]
    estimator = TreeClassifier(ccp_alpha=rule, min_samples_leaf=20, level_penalty=True).fit(X, y)
    model = fit(loans, "bad", test_size=0, min_samples_leaf=20, alpha=rule)
    assert estimator.get_n_leaves() == model.n_leaves < 10
    np.testing.assert_allclose(estimator.predict_proba(X), model.predict_proba(X))
    again = estimator.set_params(ccp_alpha=estimator.ccp_alpha_).fit(X, y)
    assert again.get_n_leaves() == model.n_leaves


@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
@pytest.mark.parametrize("targets", [1, 2])
def test_a_regressor_finds_one_step_among_the_rows_that_have_weight(criterion, targets):
    random = np.random.default_rng(0)
    X, weights = random.random((400, 2)), np.repeat([0.0, 2.0], 200)
    y = random.poisson(np.where(X[:, [0]] > 0.5, 30, 10), (400, targets)).astype(float)
    y[:200] += 100 * (X[:200, [1]] > 0.5)
    estimator = TreeRegressor(criterion=criterion, ccp_alpha="1se").fit(X, y, weights)
    assert estimator.get_n_leaves() == 2
