import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import (
    GridSearchCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from core.analysis.comparison import rivals, tuning
from core.analysis.comparison.guide import guide
from core.analysis.metrics import evaluate_model
from core.data.source import Source
from core.errors import UserError
from core.present.scores import spell
from core.runtime.threads import observer
from core.study.study import Study

LINEAR = {"contest.rivals": ["linear_svm"]}
SVMS = {"contest.rivals": ["linear_svm", "kernel_svm"]}


def linear_oracle():
    return make_pipeline(StandardScaler(), LinearSVC())


def test_the_fraud_recipe_gives_its_figures(shared_data, contest):
    recipe = {
        "preparation.target": "Class",
        "preparation.used": {"Time": False},
        "preparation.seed": 42,
        "preparation.group_copies": False,
        "growth.max_depth": 4,
        "growth.min_samples_leaf": 1,
        "growth.class_weight": "balanced",
        "alpha": 0,
        "contest.rivals": ["linear_svm", "sklearn_tree"],
        "contest.scaling": "standard_l1",
        "contest.loss": "hinge",
        "contest.intercept": False,
    }
    workspace = Study(Source.from_path(shared_data / "creditcard_small.csv"))
    results = contest(workspace, recipe).results()
    svm = results.find("linear_svm")
    assert svm.converged
    assert svm.scores.roc_auc == pytest.approx(0.985, abs=0.001)
    # Published: 0.135 and 0.947, with a scale that saw the test rows. These are scikit-learn's
    # figures with it fitted on the training rows, and its tree's on the unscaled rows.
    assert svm.margins.loss == pytest.approx(0.133, abs=0.001)
    assert results.find("sklearn_tree").scores.roc_auc == pytest.approx(0.941, abs=0.001)
    assert results.tree.scores.roc_auc == pytest.approx(0.919, abs=0.001)


def test_the_tree_is_the_train_pages(workspace_of, simulated, contest):
    workspace = workspace_of(simulated(), LINEAR | {"cutoff": 0.8})
    tree = contest(workspace).results().tree
    expected = evaluate_model(workspace.model(), workspace.prepared().test)
    assert tree.scores.figures == pytest.approx(expected.figures)
    assert tree.tuned
    assert tree.fit_seconds > 0


def test_scaling_matters_to_the_svm_and_not_to_the_tree(workspace_of, simulated, contest):
    workspace = workspace_of(simulated(), SVMS)
    scaled, raw = (
        contest(workspace, {"contest.scaling": s}).results() for s in ("standard", "none")
    )
    assert raw.tree.scores == scaled.tree.scores
    assert (
        raw.find("kernel_svm").scores.accuracy
        < 0.65
        < 0.8
        < scaled.find("kernel_svm").scores.accuracy
    )


def test_a_change_refits_only_what_it_touches(workspace_of, simulated, contest):
    workspace = workspace_of(simulated())

    def refitted(changes):
        comparison = contest(workspace, changes)
        comparison.results()
        return {slot.removeprefix("entry:") for slot in comparison.ran if slot.startswith("entry:")}

    assert len(refitted({})) == 5
    assert refitted({"alpha": 0.02}) == refitted({"growth.max_depth": 2}) == {"tree"}
    assert refitted({"contest.C": 3}) == {"linear_svm", "kernel_svm"}
    assert refitted({"contest.gamma": 3}) == {"kernel_svm"}
    assert refitted({"contest.degree": 5}) == set()


def test_results_arrive_one_by_one_and_outlive_a_failure(
    workspace_of, simulated, contest, monkeypatch
):
    def broken(*_):
        raise MemoryError

    monkeypatch.setitem(rivals.FITTERS, "kernel_svm", broken)
    stages = list(contest(workspace_of(simulated())).progress())
    assert [len(stage.pending) for stage in stages[:4]] == [3, 2, 1, 0]
    last = stages[-1]
    assert [entry.kind for entry in last.entries] == ["tree", "linear_svm", "forest", "baseline"]
    assert [failure.name for failure in last.failures] == ["Kernel SVM"]
    assert "MemoryError" in last.summary().models[-1].notes[0]


def test_a_fit_that_does_not_converge_says_so(workspace_of, simulated, contest):
    hard = LINEAR | {"contest.scaling": "none", "contest.loss": "hinge"}
    svm = contest(workspace_of(simulated(rows=60), hard)).results().find("linear_svm")
    assert not svm.converged
    assert "Did not converge" in svm.notes[0]


def test_folds_are_the_trees(workspace_of, simulated, contest):
    workspace = workspace_of(simulated(), LINEAR)
    comparison, fit = contest(workspace), workspace.fit()
    results = comparison.results()
    expected = cross_val_score(linear_oracle(), fit.train.X, fit.train.y, cv=list(fit.resampling))
    assert comparison.fold_scores(results.entries[1]).values == pytest.approx(expected)
    tree = np.mean(comparison.fold_scores(results.tree).values)
    assert tree == pytest.approx(fit.validation.accuracy[fit.best])


def test_without_test_rows_held_out_folds_are_judged(workspace_of, simulated, contest):
    workspace = workspace_of(simulated(3), LINEAR | {"preparation.test_size": 0})
    results, fit = contest(workspace).results(), workspace.fit()
    expected = cross_val_predict(linear_oracle(), fit.train.X, fit.train.y, cv=list(fit.resampling))
    assert results.entries[1].predicted.tolist() == expected.tolist()
    assert results.summary().basis == "240 cross-validated rows"
    assert results.as_json()["models"][1]["test"] is None


@pytest.mark.parametrize("classes", [2, 3])
def test_hinge_loss_and_weights_are_scikit_learns(workspace_of, simulated, contest, classes):
    results = contest(
        workspace_of(
            simulated(classes), LINEAR | ({"preparation.positive": "c00"} if classes == 2 else {})
        )
    ).results()
    train, test, svm = results.arena.train, results.arena.test, results.entries[1]
    oracle = linear_oracle().fit(train.X, train.y)
    loss = metrics.hinge_loss(test.y, oracle.decision_function(test.X))
    assert svm.margins.loss == pytest.approx(loss, abs=1e-3)
    assert svm.margins.counts.sum() == len(test)
    if classes == 2:
        assert list(dict(svm.weights).values()) == pytest.approx(-oracle[-1].coef_[0], abs=1e-3)


def test_tuning_picks_what_a_grid_search_picks(workspace_of, simulated, contest):
    workspace = workspace_of(simulated(3), LINEAR | {"contest.tune": True})
    svm, fit = contest(workspace).results().entries[1], workspace.fit()
    search = GridSearchCV(linear_oracle(), {"linearsvc__C": tuning.CS}, cv=list(fit.resampling))
    search.fit(fit.train.X, fit.train.y)
    assert svm.tuned
    assert f"C = {search.best_params_['linearsvc__C']:g}, the best of 6 settings" in svm.notes[0]
    assert svm.predicted.tolist() == search.predict(workspace.prepared().test.X).tolist()


def test_tuning_stops_at_its_budget(workspace_of, simulated, contest, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(tuning, "monotonic", lambda: next(ticks))
    changes = {"contest.rivals": ["kernel_svm"], "contest.tune": True, "contest.tune_seconds": 60}
    workspace = workspace_of(simulated(), changes)
    assert (
        "of 16 settings that fitted in 60 seconds"
        in contest(workspace).results().entries[1].notes[0]
    )
    hurried = contest(workspace, {"contest.tune_seconds": 1}).results().entries[1]
    assert not hurried.tuned
    assert hurried.notes[0].startswith("Not tuned.")


def test_cancelling_is_no_failure(workspace_of, simulated, contest):
    class Stop(BaseException):
        pass

    def stop(_):
        raise Stop

    stages = contest(workspace_of(simulated(), LINEAR | {"contest.tune": True})).progress()
    next(stages)
    token = observer.set(stop)
    with pytest.raises(Stop):
        next(stages)
    observer.reset(token)


def test_disagreements_are_the_tables_own_rows(workspace_of, simulated, contest):
    frame = simulated().rename(columns={"noise": "Actual"})
    workspace = workspace_of(frame, LINEAR)
    comparison = contest(workspace)
    pair = comparison.results().entries[:2]
    found = comparison.disagreement(*pair)
    table = found.table(workspace.table(), comparison.arena.judged, pair, whole=True)
    preview = found.table(workspace.table(), comparison.arena.judged, pair, whole=False)
    assert preview.to_csv() == table.head(100).to_csv()
    assert len(table) == (pair[0].predicted != pair[1].predicted).sum() > 0
    assert (table["Your tree"] != table["Linear SVM"]).all()
    assert table["Actual"].tolist() == frame["target"][table["Row"] - 1].tolist()
    assert table["Actual (column)"].tolist() == frame["Actual"][table["Row"] - 1].tolist()
    assert found.tree_wins == (table["Your tree"] == table["Actual"]).sum()


def test_a_boundary_is_the_model_refitted_on_two_columns(workspace_of, simulated, contest):
    comparison = contest(workspace_of(simulated(), LINEAR))
    svm, plane, train = (
        comparison.results().entries[1],
        comparison.plane((2, 0)),
        comparison.arena.train,
    )
    boundary = comparison.boundary(svm, plane)
    oracle = linear_oracle().fit(train.X[:, [2, 0]], train.y)
    corner = [[plane.axes[0][0], plane.axes[1][-1]]]
    assert boundary.margins[-1, 0] == pytest.approx(oracle.decision_function(corner)[0], abs=1e-3)
    margins = (2 * train.y - 1) * oracle.decision_function(train.X[:, [2, 0]])
    assert boundary.support.tolist() == np.flatnonzero(margins <= 1.001).tolist()


def test_a_learning_curve_ends_at_the_tables_figure(workspace_of, simulated, contest):
    comparison = contest(workspace_of(simulated(0), LINEAR))
    for entry in comparison.results().entries[:2]:
        curve = comparison.learning_curve(entry)
        assert curve.rows[0] < curve.rows[-1] == 168
        assert curve.scores[0] > curve.scores[-1] == pytest.approx(entry.scores.rmse)


def test_the_guide_cites_the_table(workspace_of, simulated, contest):
    results = contest(workspace_of(simulated(), LINEAR)).results()
    points, svm = {point.topic: point.here for point in guide(results, False)}, results.entries[1]
    assert (
        f"{spell('accuracy', svm.scores.accuracy)} for the linear SVM"
        in points["Shape of the boundary"]
    )
    assert "3 weights for the linear SVM" in points["Interpretability"]
    assert len(points) == 5


@pytest.mark.parametrize("test_size", [0, 0.3])
@pytest.mark.parametrize("name", ["class_of_one", "class_weights", "infinite"])
def test_tiny_tables_fail_no_model(cases, workspace_of, contest, name, test_size):
    workspace = workspace_of(
        pd.read_csv(cases / f"{name}.csv"), SVMS | {"preparation.test_size": test_size}
    )
    results = contest(workspace).results()
    assert not results.failures
    assert len(json.loads(json.dumps(results.as_json(), allow_nan=False))["models"]) == 4


def test_too_few_rows_are_refused_plainly(workspace_of, contest):
    frame = pd.DataFrame({"x": [0.5, 2.5, 1.5], "y": ["a", "b", "a"]})
    with pytest.raises(UserError, match="too few rows"):
        contest(workspace_of(frame, {"preparation.test_size": 0}))


def test_snap_ml_stays_off_a_public_server(workspace_of, simulated, contest, monkeypatch):
    monkeypatch.setenv("TREELENS_PUBLIC", "1")
    results = contest(workspace_of(simulated(), {"contest.rivals": ["snap_svm"]})).results()
    assert "public server" in results.failures[0].reason
