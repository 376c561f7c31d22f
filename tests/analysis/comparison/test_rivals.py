import subprocess
import sys
import tracemalloc
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from core.analysis.comparison import rivals, solvers, svm
from core.analysis.comparison.preprocessing import Preprocessor
from core.analysis.comparison.rival_settings import RivalSettings
from core.analysis.comparison.rivals import fit_rival, sample_weights
from core.analysis.sampling import stratified_sample
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target
from core.runtime.threads import observer
from core.settings import Settings
from core.settings.comparison import ComparisonSettings


def fitted(study, rival):
    prepared = study.prepared()
    train, test = prepared.train, prepared.test
    model = fit_rival(RivalSettings.of(rival, study.settings), train, np.arange(len(train)))
    return model, model.predict(test, np.arange(len(test))), train, test


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("rival", "changes", "oracle"),
    [
        ("linear_svm", {"comparison.C": 0.1}, LinearSVC(C=0.1)),
        ("linear_svm", {"growth.class_weight": "balanced"}, LinearSVC(class_weight="balanced")),
        ("kernel_svm", {"comparison.gamma": 2.0}, SVC(gamma=2.0, break_ties=True)),
        (
            "kernel_svm",
            {"comparison.kernel": "poly", "comparison.degree": 2},
            SVC(kernel="poly", degree=2, coef0=1, break_ties=True),
        ),
    ],
)
def test_svms_are_scikit_learns(study_of, simulated, classes, rival, changes, oracle):
    _, answers, train, test = fitted(study_of(simulated(classes), changes), rival)
    oracle = make_pipeline(StandardScaler(), oracle).fit(train.X, train.y)
    assert answers.scores == pytest.approx(oracle.decision_function(test.X), abs=0.01)
    assert answers.predicted.tolist() == oracle.predict(test.X).tolist()


def test_the_forest_grown_in_batches_is_the_forest_grown_at_once(study_of, simulated):
    _, answers, train, test = fitted(study_of(simulated(3)), "forest")
    oracle = RandomForestClassifier(random_state=0).fit(train.X, train.y)
    assert answers.scores == pytest.approx(oracle.predict_proba(test.X))


def test_regression_scales_its_target(study_of, simulated):
    _, answers, train, test = fitted(study_of(simulated(0)), "kernel_svm")
    oracle = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler()
    )
    assert answers.predicted == pytest.approx(oracle.fit(train.X, train.y).predict(test.X), abs=5e3)


def test_rows_outside_the_fold_teach_nothing(study_of, simulated):
    frame = simulated()
    frame.loc[::7, "a"] = np.nan
    study = study_of(frame)
    train, rows = study.prepared().train, np.arange(100)
    spoiled = replace(train, X=np.vstack([train.X[:100], 1e6 + train.X[100:]]))
    rival = RivalSettings.of("linear_svm", study.settings)
    first, second = (fit_rival(rival, data, rows).predict(train, rows) for data in (spoiled, train))
    assert first.scores.tolist() == second.scores.tolist()


@pytest.mark.parametrize("rival", [*ComparisonSettings().rivals, "sklearn_tree"])
def test_awkward_values_do_not_hide_the_signal(study_of, simulated, rival):
    frame = simulated()
    frame["a"] *= 1e300
    frame.loc[:7, "b"] = [np.inf, -np.inf, np.nan, np.nan] * 2
    frame.loc[:1, "noise"] = [1e308, -1e308]
    frame.insert(0, "day", pd.date_range("2020", periods=20).repeat(12))
    frame.insert(0, "shop", ["x", "y", None] * 80)
    _, answers, _, test = fitted(study_of(frame), rival)
    assert np.mean(answers.predicted == test.y) > 0.75


def dataset(columns, X, y, classes=2):
    label = Column(name="y", kind="number")
    target = Target(column=label, task="classification", classes=tuple(map(str, range(classes))))
    return Dataset(Schema(columns=columns, target=target), X, y, np.arange(len(y)))


def test_missing_values_get_an_input_and_rare_levels_share_one():
    shop = Column(name="shop", kind="category", levels=tuple(f"s{n}" for n in range(5_000)))
    codes = np.append(np.arange(5_000.0), [4_000, 4_000, np.nan, np.nan])
    size = np.append(np.ones(5_003), np.nan)
    data = dataset((shop, Column(name="size", kind="number")), np.column_stack([codes, size]), size)
    inputs = Preprocessor.fit(data, data.row_ids, "none")
    commonest = [f"shop = s{level}" for level in (*range(97), 4_000)]
    names = np.array(["size", "size is missing", *commonest, "shop = missing", "shop: rarer"])
    unusual = np.array([[4_000, 1], [np.nan, np.nan], [-1, 1]])
    assert len(names) == inputs.width == 102
    assert [names[row > 0].tolist() for row in inputs.of(unusual, np.arange(3))] == [
        ["size", "shop = s4000"],
        ["size", "size is missing", "shop = missing"],
        ["size", "shop: rarer"],
    ]


@given(st.lists(st.integers(0, 400), min_size=2, max_size=6), st.integers(30, 300))
def test_a_sample_keeps_every_class_and_its_weights_restore_their_shares(counts, size):
    counts = np.array([*counts, 1])
    y = np.repeat(np.arange(len(counts)), counts)
    data = dataset((), np.empty((len(y), 0)), y * 1.0, len(counts))
    rows = stratified_sample(data, data.row_ids, size, seed=0)
    assert min(size - len(counts), len(y)) <= len(set(rows)) == len(rows) <= size
    assert set(y[rows]) == set(y)
    own = np.linspace(1, 9, len(y))
    weights = sample_weights(replace(data, weights=own), rows, among=data.row_ids)
    shares = np.bincount(y, own) / own.sum()
    assert np.bincount(y[rows], weights) / len(rows) == pytest.approx(shares)


def test_a_large_table_gets_the_approximation(study_of, simulated, monkeypatch):
    monkeypatch.setattr(svm, "EXACT_KERNEL_WORK", 0)
    monkeypatch.setattr(svm, "LANDMARKS", 40)
    study = study_of(simulated(), {"comparison.gamma": 0.5})
    model, answers, train, test = fitted(study, "kernel_svm")
    mapping = Nystroem(gamma=0.5, n_components=40, random_state=0)
    oracle = make_pipeline(StandardScaler(), mapping, LinearSVC()).fit(train.X, train.y)
    assert answers.scores == pytest.approx(oracle.decision_function(test.X), abs=0.01)
    assert model.info.size == {"landmark": 40}
    monkeypatch.setattr(rivals, "kernel_rows", lambda *_: 100)
    model, *_ = fitted(study, "kernel_svm")
    assert model.info.rows <= 100 < model.info.available_rows == 168


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(
    seed=st.integers(0, 10_000),
    classes=st.sampled_from([0, 2, 3]),
    C=st.sampled_from([0.01, 1, 30]),
    intercept=st.booleans(),
)
def test_newton_steps_end_where_liblinear_does(seed, classes, C, intercept):
    random = np.random.default_rng(seed)
    X, weights = random.standard_t(3, (60, 4)), random.uniform(0.1, 3, 60)
    y = X[:, 0] + random.normal(0, 0.3, 60)
    shared = {"C": C, "fit_intercept": intercept, "dual": False, "tol": 1e-10}
    oracle = LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.1, **shared)
    if classes:
        y, oracle = 1.0 * (y.argsort().argsort() * classes // 60), LinearSVC(**shared)
    oracle.fit(X, y, sample_weight=weights)
    found = svm.fit_linear(
        ComparisonSettings(C=C, intercept=intercept), svm.Problem(X, y, weights, classes)
    )
    assert found.info.converged
    expected = getattr(oracle, "decision_function", oracle.predict)(X)
    assert found.decide(X) == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_the_line_search_ends_a_cycle_of_full_steps(monkeypatch):
    """Separable rows and a high C make a full step overshoot."""

    def failures():
        problems = [
            svm.Problem(X, 1.0 * (X[:, 0] > 0), None, 2)
            for X in np.random.default_rng(0).standard_cauchy((60, 30, 5))
        ]
        return sum(
            not svm.fit_linear(ComparisonSettings(C=1e4), one).info.converged for one in problems
        )

    assert failures() == 0
    monkeypatch.setattr(svm._SquaredLoss, "_line_search", lambda *_: 1.0)
    assert failures() > 0


def test_many_rows_in_single_precision_get_the_same_answer_and_can_be_cancelled():
    random = np.random.default_rng(0)
    X = random.standard_t(4, (120_000, 5)).astype(np.float32)
    y = 1.0 * (X[:, 0] + random.normal(size=len(X)) > 5)
    problem = svm.Problem(X, y, None, 2)
    oracle = LinearSVC(tol=1e-8).fit(X, y)
    expected = [*oracle.coef_[0], *oracle.intercept_]
    assert svm.fit_linear(ComparisonSettings(), problem).coefficients[0] == pytest.approx(
        expected, abs=1e-5
    )

    def stop(_):
        raise KeyboardInterrupt

    token = observer.set(stop)
    with pytest.raises(KeyboardInterrupt):
        svm.fit_linear(ComparisonSettings(), problem)
    observer.reset(token)


@pytest.mark.parametrize(
    ("kind", "classes", "oracle"),
    [
        ("linear_svm", 2, LinearSVC()),
        ("kernel_svm", 2, SVC()),
        ("linear_model", 2, LogisticRegression()),
        ("linear_model", 0, Ridge()),
    ],
)
def test_row_weights_reach_the_rivals(study_of, simulated, kind, classes, oracle):
    train = study_of(simulated(classes)).prepared().train
    weights, rows = np.where(train.X[:, 0] > 0, 900.0, 100.0), np.arange(len(train))
    X = StandardScaler().fit_transform(train.X)
    oracle.fit(X, train.y, sample_weight=weights / weights.mean())
    model = fit_rival(RivalSettings.of(kind, Settings()), replace(train, weights=weights), rows)
    found = model.predict(train, rows)
    if classes:
        assert found.scores == pytest.approx(oracle.decision_function(X), abs=0.01)
    else:
        assert found.predicted == pytest.approx(oracle.predict(X))


def test_boosting_is_scikit_learns_with_categories_as_categories(study_of, simulated):
    frame = simulated(3, rows=600)
    frame["b"] = pd.cut(frame["b"], 5, labels=list("daceb")).astype(str)
    _, answers, train, test = fitted(study_of(frame), "boosting")
    oracle = HistGradientBoostingClassifier(
        max_leaf_nodes=6, l2_regularization=1, categorical_features=[1]
    )
    with solvers.one_openmp_thread():
        expected = oracle.fit(train.X, train.y).predict_proba(test.X)
    assert answers.scores == pytest.approx(expected, abs=1e-6)


def test_inputs_are_those_of_scikit_learns_pipeline():
    X = np.random.default_rng(0).lognormal(size=(50, 3))
    X[::5, 1], X[:, 2] = np.nan, 0.1
    data = dataset([Column(name=name, kind="number") for name in "abc"], X, np.zeros(50))
    steps = SimpleImputer(strategy="median", add_indicator=True), StandardScaler(), Normalizer("l1")
    expected = make_pipeline(*steps).fit(X[:30]).transform(X)
    inputs = Preprocessor.fit(data, np.arange(30), "standard_l1")
    assert inputs.matrix(X, data.row_ids) == pytest.approx(expected)


def test_many_levels_are_never_held_as_one_wide_table():
    levels = tuple(map(str, range(4_900)))
    columns = [Column(name=f"c{n}", kind="category", levels=levels) for n in range(20)]
    X = np.asfortranarray(np.random.default_rng(0).integers(4_900, size=(20_000, 20)), float)
    data = dataset(columns, X, X[:, 0] % 30, classes=30)
    tracemalloc.start()
    model = fit_rival(RivalSettings.of("linear_svm", Settings()), data, data.row_ids)
    model.predict(data, data.row_ids)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 2_000 * 8 / 4


def test_importing_loads_no_scikit_learn_and_filters_no_warning():
    script = (
        "import sys, warnings, core.study.study; before = list(warnings.filters);"
        "import core.study.comparison;"
        "assert warnings.filters == before and 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_class_that_was_never_seen_is_never_predicted(study_of, simulated):
    study = study_of(simulated(50, rows=500))
    train = study.prepared().train
    rival = RivalSettings.of("kernel_svm", study.settings)
    answers = fit_rival(rival, train, np.flatnonzero(train.y != 7)).predict(train, np.arange(350))
    oracle = make_pipeline(StandardScaler(), SVC(break_ties=True))
    oracle.fit(train.X[train.y != 7], train.y[train.y != 7])
    assert answers.predicted.tolist() == oracle.predict(train.X).tolist()
    assert np.abs(answers.margins).max() < 10


@pytest.mark.parametrize("rival", ["snap_tree", "snap_svm"])
def test_snap_ml_takes_part_where_installed(study_of, simulated, rival):
    if find_spec("snapml") is None:
        pytest.skip("Snap ML is not installed")
    _, answers, _, test = fitted(study_of(simulated()), rival)
    assert np.mean(answers.predicted == test.y) > 0.75
