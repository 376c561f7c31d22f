from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

from core.analysis.comparison import kernel_svm, svm
from core.analysis.comparison.inputs import Inputs
from core.analysis.comparison.recipe import Recipe
from core.analysis.comparison.rivals import train_rival
from core.analysis.sampling import row_weights, stratified_sample
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target


def fitted(workspace, rival):
    prepared = workspace.prepared()
    train, test = prepared.train, prepared.test
    trained = train_rival(Recipe.of(rival, workspace.settings), train, np.arange(len(train)))
    return trained, trained.answer(test, np.arange(len(test))), train, test


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("rival", "changes", "oracle"),
    [
        ("linear_svm", {"contest.C": 0.1}, LinearSVC(C=0.1)),
        ("linear_svm", {"growth.class_weight": "balanced"}, LinearSVC(class_weight="balanced")),
        ("kernel_svm", {"contest.gamma": 2.0}, SVC(gamma=2.0, break_ties=True)),
        (
            "kernel_svm",
            {"contest.kernel": "poly", "contest.degree": 2},
            SVC(kernel="poly", degree=2, coef0=1, break_ties=True),
        ),
    ],
)
def test_svms_are_scikit_learns(workspace_of, simulated, classes, rival, changes, oracle):
    _, answers, train, test = fitted(workspace_of(simulated(classes), changes), rival)
    oracle = make_pipeline(StandardScaler(), oracle).fit(train.X, train.y)
    assert answers.scores == pytest.approx(oracle.decision_function(test.X), abs=0.01)
    assert answers.predicted.tolist() == oracle.predict(test.X).tolist()


def test_the_forest_grown_in_batches_is_the_forest_grown_at_once(workspace_of, simulated):
    _, answers, train, test = fitted(workspace_of(simulated(3)), "forest")
    oracle = RandomForestClassifier(random_state=0).fit(train.X, train.y)
    assert answers.scores == pytest.approx(oracle.predict_proba(test.X))


def test_regression_scales_its_target(workspace_of, simulated):
    _, answers, train, test = fitted(workspace_of(simulated(0)), "kernel_svm")
    oracle = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler()
    )
    assert answers.predicted == pytest.approx(oracle.fit(train.X, train.y).predict(test.X), abs=5e3)


def test_rows_outside_the_fold_teach_nothing(workspace_of, simulated):
    frame = simulated()
    frame.loc[::7, "a"] = np.nan
    workspace = workspace_of(frame)
    train, rows = workspace.prepared().train, np.arange(100)
    spoiled = replace(train, X=np.vstack([train.X[:100], 1e6 + train.X[100:]]))
    recipe = Recipe.of("linear_svm", workspace.settings)
    assert train_rival(recipe, spoiled, rows).weights == train_rival(recipe, train, rows).weights


@pytest.mark.parametrize("rival", ["linear_svm", "kernel_svm", "forest", "sklearn_tree"])
def test_awkward_values_do_not_hide_the_signal(workspace_of, simulated, rival):
    frame = simulated()
    frame["a"] *= 1e300
    frame.loc[:7, "b"] = [np.inf, -np.inf, np.nan, np.nan] * 2
    frame.loc[:1, "noise"] = [1e308, -1e308]
    frame.insert(0, "day", pd.date_range("2020", periods=20).repeat(12))
    frame.insert(0, "shop", ["x", "y", None] * 80)
    _, answers, _, test = fitted(workspace_of(frame), rival)
    assert np.mean(answers.predicted == test.y) > 0.75


def dataset(columns, X, y, classes=2):
    label = Column(name="y", kind="number")
    target = Target(column=label, task="classification", classes=tuple(map(str, range(classes))))
    return Dataset(Schema(columns=columns, target=target), X, y, np.arange(len(y)))


def test_inputs_are_named_and_rare_levels_pooled():
    shop = Column(name="shop", kind="category", levels=tuple(f"s{n}" for n in range(5_000)))
    codes = np.append(np.arange(5_000.0), [4_000, 4_000, np.nan, np.nan])
    size = np.append(np.ones(5_003), np.nan)
    data = dataset((shop, Column(name="size", kind="number")), np.column_stack([codes, size]), size)
    inputs = Inputs.fit(data, data.row_ids, "none")
    names = np.array(inputs.names())
    unusual = np.array([[4_000, 1], [np.nan, np.nan], [-1, 1]])
    assert len(names) == inputs.width == 102
    assert [names[row > 0].tolist() for row in inputs.of(unusual, np.arange(3))] == [
        ["size", "shop = s4000"],
        ["size", "size is missing", "shop = missing"],
        ["size", "shop: rarer levels"],
    ]


@given(st.lists(st.integers(0, 400), min_size=2, max_size=6), st.integers(30, 300))
def test_a_sample_keeps_every_class_and_its_weights_restore_their_shares(counts, size):
    counts = np.array([*counts, 1])
    y = np.repeat(np.arange(len(counts)), counts)
    data = dataset((), np.empty((len(y), 0)), y * 1.0, len(counts))
    rows = stratified_sample(data, data.row_ids, size, seed=0)
    assert min(size - len(counts), len(y)) <= len(set(rows)) == len(rows) <= size
    assert set(y[rows]) == set(y)
    weights = row_weights(data, rows, balanced=False, among=data.row_ids)
    assert np.bincount(y[rows], weights) / len(rows) == pytest.approx(counts / len(y))


def test_a_large_table_gets_the_approximation_and_says_so(workspace_of, simulated, monkeypatch):
    monkeypatch.setattr(kernel_svm, "EXACT_KERNEL_WORK", 0)
    monkeypatch.setattr(kernel_svm, "LANDMARKS", 40)
    workspace = workspace_of(simulated(), {"contest.gamma": 0.5})
    trained, answers, train, test = fitted(workspace, "kernel_svm")
    mapping = Nystroem(gamma=0.5, n_components=40, random_state=0)
    oracle = make_pipeline(StandardScaler(), mapping, LinearSVC()).fit(train.X, train.y)
    assert answers.scores == pytest.approx(oracle.decision_function(test.X), abs=0.01)
    assert "approximation (Nyström, 40 landmarks" in trained.notes[0]
    monkeypatch.setattr(kernel_svm, "kernel_rows", lambda *_: 100)
    trained, *_ = fitted(workspace, "kernel_svm")
    assert f"stratified sample of {len(trained.rows)} of the 168 training rows" in trained.notes[1]


@pytest.mark.parametrize("balanced", [True, False])
def test_solving_in_parts_is_close_to_solving_at_once(
    workspace_of, simulated, monkeypatch, balanced
):
    frame = simulated(0, rows=40_000)
    frame["target"] = np.where(frame["target"] > 3.4e6, "rare", "usual")
    workspace = workspace_of(frame, {"contest.balanced": balanced})
    _, whole, _, _ = fitted(workspace, "linear_svm")
    monkeypatch.setattr(svm, "PART_CELLS", 25_000)
    trained, parts, _, _ = fitted(workspace, "linear_svm")
    assert "in 4 parts" in trained.notes[0]
    assert np.abs(parts.scores - whole.scores).mean() < 0.05 * np.abs(whole.scores).mean()
    assert np.mean(parts.predicted == whole.predicted) > 0.998


def test_a_class_that_was_never_seen_is_never_predicted(workspace_of, simulated):
    workspace = workspace_of(simulated(50, rows=500))
    train = workspace.prepared().train
    recipe = Recipe.of("kernel_svm", workspace.settings)
    answers = train_rival(recipe, train, np.flatnonzero(train.y != 7)).answer(train, np.arange(350))
    oracle = make_pipeline(StandardScaler(), SVC(break_ties=True))
    oracle.fit(train.X[train.y != 7], train.y[train.y != 7])
    assert answers.predicted.tolist() == oracle.predict(train.X).tolist()
    assert np.abs(answers.margins).max() < 10


@pytest.mark.parametrize("rival", ["snap_tree", "snap_svm"])
def test_snap_ml_takes_part_where_installed(workspace_of, simulated, rival):
    if find_spec("snapml") is None:
        pytest.skip("Snap ML is not installed")
    _, answers, _, test = fitted(workspace_of(simulated()), rival)
    assert np.mean(answers.predicted == test.y) > 0.75
