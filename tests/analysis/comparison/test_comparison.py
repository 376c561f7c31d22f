import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from core.analysis.comparison import boundaries, rivals, solvers, tuning
from core.analysis.comparison.paired import Difference
from core.data.source import Source
from core.errors import UserError
from core.present.comparison import details
from core.present.comparison import results as words
from core.runtime.threads import observer
from core.settings import TreeSettings
from core.study import comparison
from core.study.comparison import compare, shared_folds
from core.study.scores import verdict
from core.study.study import Study
from tests.fitted_trees import model_of_kind

LINEAR = {"comparison.rivals": ["linear_svm"]}
SVMS = {"comparison.rivals": ["linear_svm", "kernel_svm"]}


def linear_oracle():
    return make_pipeline(StandardScaler(), LinearSVC())


def scores(found, kind):
    return model_of_kind(found, kind).evaluation.scores


def notes(found, kind):
    return words.notes(model_of_kind(found, kind), found)


def test_the_fraud_recipe_gives_its_figures(shared_data):
    recipe = {
        "preparation.target": "Class",
        "preparation.used": {"Time": False},
        "preparation.seed": 42,
        "preparation.group_copies": False,
        "growth.max_depth": 4,
        "growth.min_samples_leaf": 1,
        "growth.class_weight": "balanced",
        "alpha": 0,
        "folds": 2,
        "comparison.rivals": ["linear_svm", "sklearn_tree"],
        "comparison.scaling": "standard_l1",
        "comparison.loss": "hinge",
        "comparison.intercept": False,
    }
    found = compare(Study(Source.from_path(shared_data / "creditcard_small.csv")).set(recipe))
    svm = model_of_kind(found, "linear_svm").evaluation
    assert svm.info.converged
    assert svm.scores.roc_auc == pytest.approx(0.985, abs=0.001)
    # Published: 0.135 and 0.947, with a scale that saw the test rows. These are scikit-learn's
    # figures with it fitted on the training rows, and its tree's on the unscaled rows.
    assert svm.hinge_loss == pytest.approx(0.133, abs=0.001)
    assert scores(found, "sklearn_tree").roc_auc == pytest.approx(0.941, abs=0.001)
    assert scores(found, "tree").roc_auc == pytest.approx(0.919, abs=0.001)


def test_the_tree_keeps_its_cutoff_and_the_rows_their_weights(study_of, simulated):
    frame = simulated()
    frame.insert(0, "w", np.arange(240) % 7 + 0.5)
    study = study_of(frame, LINEAR | {"cutoff": 0.8, "preparation.weight": "w"})
    found, test = compare(study), study.rows("test")
    predicted = study.model().predict(test.X)
    expected = metrics.accuracy_score(test.y, predicted, sample_weight=test.weights)
    assert expected != metrics.accuracy_score(test.y, predicted)
    assert model_of_kind(found, "linear_svm").difference.first == pytest.approx(expected)
    assert scores(found, "tree").accuracy == pytest.approx(expected)
    assert "weighted" in words.basis_in_words(found, "")
    assert found.tree.tuned
    assert found.tree.evaluation.info.seconds > 0


def test_the_headline_metric_is_the_studys(study_of, simulated):
    frame = simulated()
    frame["target"] = np.where(frame["a"] + frame["b"] > 1, "yes", "no")
    study = study_of(frame, LINEAR)
    assert compare(study).metric == study.model().objective.headline == "roc_auc"
    found = compare(study.set({"metric": "balanced_accuracy"}))
    svm = model_of_kind(found, "linear_svm")
    assert svm.difference.second == pytest.approx(svm.evaluation.scores.balanced_accuracy)
    assert words.comparison_table(found)["Figure"][0] == "Balanced accuracy"


def test_scaling_matters_to_the_svm_and_not_to_the_tree(study_of, simulated):
    study = study_of(simulated(), SVMS)
    scaled, raw = (compare(study.set({"comparison.scaling": s})) for s in ("standard", "none"))
    assert scores(raw, "tree") == scores(scaled, "tree")
    assert scores(raw, "kernel_svm").accuracy < 0.65 < 0.8 < scores(scaled, "kernel_svm").accuracy


def test_a_change_refits_only_what_it_touches(study_of, simulated):
    ran = []

    def wait(label, slot, key, function):
        ran.append(slot)
        return function()

    study = replace(study_of(simulated(), SVMS), wait=wait)

    def refitted(changes):
        ran.clear()
        compare(study.set(changes))
        return {slot.partition(":")[2] for slot in ran if slot.startswith("comparison.evaluation")}

    assert len(refitted({})) == 4
    for changes in ({"alpha": 0.02}, {"growth.max_depth": 2}, {"metric": "roc_auc"}):
        assert refitted(changes) == {"tree Tree 1"}
    assert refitted({"comparison.C": 3}) == {"linear_svm", "kernel_svm"}
    assert refitted({"comparison.gamma": 3}) == {"kernel_svm"}
    assert refitted({"comparison.degree": 5, "notes": "New"}) == set()


def test_models_arrive_quickest_first_and_outlive_a_failure(study_of, simulated, monkeypatch):
    def broken(*_):
        raise MemoryError

    monkeypatch.setitem(rivals.SOLVERS, "kernel_svm", broken)
    monkeypatch.setattr(comparison, "QUICK_CELLS", 0)
    study = study_of(simulated(), {"comparison.rivals": ["forest", "kernel_svm", "linear_model"]})
    *waits, last = comparison.stages(study)
    assert [stage.pending for stage in waits[1:3]] == [
        ("Kernel SVM", "Random forest"),
        ("Random forest",),
    ]
    assert words.verdicts(waits[0])[0][1].startswith(
        "So far: Your tree is better than the baseline"
    )
    assert [one.kind for one in last.models] == ["tree", "forest", "linear_model", "baseline"]
    assert "MemoryError" in last.failures["Kernel SVM"]
    assert len(list(comparison.stages(study))) == 1


@pytest.mark.filterwarnings("error")
def test_a_fit_that_does_not_converge_says_so_once(study_of, simulated):
    hard = LINEAR | {"comparison.scaling": "none", "comparison.loss": "hinge"}
    assert "Did not converge" in notes(compare(study_of(simulated(rows=60), hard)), "linear_svm")[0]


def test_folds_are_the_trees(study_of, simulated):
    study = study_of(simulated(), LINEAR)
    fit = study.fit()
    tree, svm = (
        comparison.cross_validation(study, one.model, shared_folds(study)).scores["accuracy"]
        for one in compare(study).without_baseline
    )
    expected = cross_val_score(linear_oracle(), fit.train.X, fit.train.y, cv=list(fit.resampling))
    assert svm == pytest.approx(expected)
    assert np.mean(tree) == pytest.approx(verdict(study).held_out)


def test_without_test_rows_held_out_folds_are_judged(study_of, simulated):
    study = study_of(simulated(3), LINEAR | {"preparation.test_size": 0})
    found, fit = compare(study), study.fit()
    expected = cross_val_predict(linear_oracle(), fit.train.X, fit.train.y, cv=list(fit.resampling))
    predicted = found.models[1].evaluation.predictions.predicted
    assert predicted.tolist() == expected[found.scored.row_ids].tolist()
    assert words.basis(found) == "240 cross-validated rows"
    assert words.as_json(found)["models"][1]["test"] is None


@pytest.mark.parametrize(
    ("classes", "metric", "in_time_order"),
    [
        (0, "r2", True),
        (0, "r2", False),
        (0, "rmse", True),
        (2, "roc_auc", False),
        (3, "roc_auc", False),
    ],
)
def test_without_test_rows_the_tree_has_the_train_pages_score(
    study_of, simulated, classes, metric, in_time_order
):
    frame, changes = simulated(classes), {"preparation.test_size": 0, "metric": metric}
    if in_time_order:
        frame["target"] += 2e4 * np.arange(240)
        frame.insert(0, "day", pd.date_range("2020", periods=240))
        changes["preparation.time"] = "day"
    study = study_of(frame, LINEAR | changes)
    found, expected = compare(study), pytest.approx(verdict(study).held_out)
    assert scores(found, "tree").figures[metric] == expected
    assert model_of_kind(found, "linear_svm").difference.first == expected
    low, high = scores(found, "tree").intervals[metric]
    assert low < scores(found, "tree").figures[metric] < high


def test_forward_folds_judge_only_rows_that_they_held_out(study_of, simulated):
    frame = simulated()
    frame.insert(0, "day", pd.date_range("2020", periods=240))
    changes = {"preparation.test_size": 0, "preparation.time": "day", "comparison.tune": True}
    found = compare(study_of(frame, LINEAR | changes))
    assert not found.failures
    assert 0 < found.scored.row_ids.min() == 240 - len(found.scored)
    assert model_of_kind(found, "linear_svm").tuned
    assert scores(found, "tree").accuracy > 0.65


@pytest.mark.parametrize("classes", [2, 3])
def test_hinge_loss_is_scikit_learns(study_of, simulated, classes):
    study = study_of(
        simulated(classes), LINEAR | {"preparation.positive": "c00"} if classes == 2 else LINEAR
    )
    train, test, svm = (
        study.rows("training"),
        study.rows("test"),
        compare(study).models[1].evaluation,
    )
    oracle = linear_oracle().fit(train.X, train.y)
    loss = metrics.hinge_loss(test.y, oracle.decision_function(test.X))
    assert svm.hinge_loss == pytest.approx(loss, abs=1e-3)


def test_tuning_picks_what_a_grid_search_picks(study_of, simulated):
    study = study_of(simulated(3), LINEAR | {"comparison.tune": True})
    found, fit = compare(study), study.fit()
    search = GridSearchCV(linear_oracle(), {"linearsvc__C": tuning.CS}, cv=list(fit.resampling))
    best = search.fit(fit.train.X, fit.train.y).best_params_["linearsvc__C"]
    assert f"C = {best:g}, the best of 6 settings" in notes(found, "linear_svm")[0]
    predicted = found.models[1].evaluation.predictions.predicted
    assert predicted.tolist() == search.predict(study.rows("test").X).tolist()


def test_tuning_stops_at_its_budget(study_of, simulated, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(tuning, "monotonic", lambda: next(ticks))
    changes = {
        "comparison.rivals": ["kernel_svm"],
        "comparison.tune": True,
        "comparison.tune_seconds": 13,
    }
    study = study_of(simulated(), changes)
    assert (
        "the 4 of 16 settings that fitted in 13 seconds" in notes(compare(study), "kernel_svm")[0]
    )
    hurried = compare(study.set({"comparison.tune_seconds": 1}))
    assert not hurried.models[1].tuned
    assert notes(hurried, "kernel_svm")[0].startswith("Not tuned.")


def test_cancelling_reaches_the_search_and_is_no_failure(study_of, simulated):
    class Stop(BaseException):
        pass

    def stop(_):
        raise Stop

    stages = comparison.stages(study_of(simulated(), LINEAR | {"comparison.tune": True}))
    next(stages)
    token = observer.set(stop)
    with pytest.raises(Stop):
        next(stages)
    observer.reset(token)


def test_a_download_spells_times_and_limits_as_the_preview_does(study_of, simulated):
    frame = simulated()
    frame.insert(0, "at", [f"{8 + row % 12}:30" for row in range(len(frame))])
    frame.insert(0, "dose", [str(row % 20) if row % 3 else ">20" for row in range(len(frame))])
    study = study_of(frame, LINEAR)
    found = compare(study)
    tree, svm = found.without_baseline
    apart = comparison.disagreement(study, svm.model, tree.model, shared_folds(study))
    table = details.disagreement_rows(apart, found, svm, study.table(), whole=True)
    own = frame.take(table["Row"] - 1)
    assert table["at"].tolist() == own["at"].str.zfill(5).tolist()
    assert table["dose"].tolist() == own["dose"].tolist()
    assert ">20" in own["dose"].tolist()


def test_disagreements_are_the_tables_own_rows(study_of, simulated):
    frame = simulated().rename(columns={"noise": "Actual"})
    study = study_of(frame, LINEAR)
    found = compare(study)
    tree, svm = found.without_baseline
    apart = comparison.disagreement(study, svm.model, tree.model, shared_folds(study))
    table, preview = (
        details.disagreement_rows(apart, found, svm, study.table(), whole=whole) for whole in (1, 0)
    )
    assert preview.to_csv() == table.head(100).to_csv()
    differ = tree.evaluation.predictions.predicted != svm.evaluation.predictions.predicted
    assert len(table) == differ.sum() > 0
    assert (table["Your tree"] != table["Linear SVM"]).all()
    assert table["Actual"].tolist() == frame["target"][table["Row"] - 1].tolist()
    assert table["Actual (column)"].tolist() == frame["Actual"][table["Row"] - 1].tolist()
    assert apart.first_wins == (table["Your tree"] == table["Actual"]).sum()


def test_other_trees_stand_beside_the_one_in_hand(study_of, simulated):
    stump = TreeSettings(name="Baseline", leaves=1)
    study = study_of(simulated(), LINEAR)
    alone, study = comparison.summary(study), study.set({"alternatives": [stump]})
    found = compare(study)
    assert [one.name for one in found.models] == [
        "Your tree",
        "“Baseline”",
        "Linear SVM",
        "Baseline",
    ]
    assert found.alternatives[0].difference.second == 0.5
    assert words.verdicts(found)[1][1].startswith("Your tree is better than “Baseline”, by")
    assert comparison.summary.ready(study)
    assert comparison.summary(study) is alone
    switched = compare(study.switched("Baseline")).alternatives[0]
    assert switched.difference.lead == -found.alternatives[0].difference.lead


def test_rows_move_where_one_tree_splits_further(study_of):
    x = np.repeat([0.5, 1.5, 2.5], [50, 30, 10])
    frame = pd.DataFrame({"x": x, "z": np.arange(90) / 7, "y": np.where(x == 1.5, "yes", "no")})
    study = study_of(frame, {"leaves": 2, "preparation.positive": "yes"})
    trees = [comparison.tree_settings(one.settings) for one in (study.set({"leaves": 3}), study)]
    moves = comparison.moves(study, *trees)
    assert details.moves_in_words(moves, "B") == (
        "Of all 90 rows, B regroups 40 (44.4%). The other 50 are in segments that the two trees "
        "share. The answer changes for 10 rows."
    )
    listed = details.moves_table(moves, "B")[["Rows", "Rate", "Answer"]]
    assert listed.to_numpy().tolist() == [[30, "100.0%", "yes"], [10, "0.0%", "yes → no"]]
    rows = details.moved_rows(moves, "B", study.table(), 1, whole=True)
    assert rows["Row"].tolist() == list(range(81, 91))
    assert set(zip(rows["Your tree"], rows["B"], rows["x"], strict=True)) == {("yes", "no", 2.5)}


def test_a_boundary_is_the_model_refitted_on_two_columns(study_of, simulated):
    study = study_of(simulated(), LINEAR)
    plane, train = comparison.plane(study, (2, 0)), study.rows("training")
    boundary = comparison.boundary(study, compare(study).models[1].model, (2, 0))
    oracle = linear_oracle().fit(train.X[:, [2, 0]], train.y)
    corner = [[plane.axes[0][0], plane.axes[1][-1]]]
    assert boundary.margins[-1, 0] == pytest.approx(oracle.decision_function(corner)[0], abs=1e-3)
    margins = (2 * train.y - 1) * oracle.decision_function(train.X[:, [2, 0]])
    assert boundary.support.tolist() == np.flatnonzero(margins <= 1.001).tolist()


@pytest.mark.parametrize("changes", [{"comparison.tune": True}, {"comparison.gamma": 0.01}])
def test_a_gamma_for_many_inputs_does_not_straighten_a_curve_on_one(study_of, changes):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (120, 80))).add_prefix("x")
    study = study_of(
        frame.assign(y=np.sin(5 * frame["x0"])), {"comparison.rivals": ["kernel_svm"]} | changes
    )
    svm = compare(study).models[1]
    curve = comparison.boundary(study, boundaries.for_few_columns(svm), (0,)).predicted
    assert np.corrcoef(curve, np.sin(5 * comparison.plane(study, (0,)).axes[0]))[0, 1] > 0.85


def test_of_several_targets_the_one_in_view_is_compared(study_of, simulated):
    frame = simulated(0)
    frame.insert(0, "second", frame["a"] - frame["b"])
    changes = {"preparation.more_targets": ["second"], "leaves": 3, "metric": "mae"}
    study = study_of(frame, LINEAR | changes).for_target(1)
    found = compare(study)
    assert "predict second" in words.basis_in_words(found, "")
    assert scores(found, "linear_svm").r2 > 0.95
    test = study.rows("test")
    assert scores(found, "tree").mae == pytest.approx(
        metrics.mean_absolute_error(frame["second"][test.row_ids], study.model().predict(test.X))
    )


def difference_of(lead, half):
    ends = (lead - half, lead + half)
    return Difference(metric="accuracy", first=0.8, second=0.8 - lead, lead=lead, interval=ends)


def test_the_verdict_says_which_way_and_by_how_much():
    assert words.verdict(difference_of(-0.05, 0.02), "Random forest") == (
        "Your tree is worse than the random forest, by 5.0 points in accuracy: "
        "80.0% against 85.0% (95% interval 3.0 to 7.0 points)."
    )
    assert "3.0 points behind to 5.0 points ahead" in words.verdict(
        difference_of(0.01, 0.04), "Linear SVM"
    )


def test_a_clear_loss_leads_before_a_larger_unclear_one(study_of, simulated):
    found = compare(study_of(simulated(), SVMS))

    def leader(*gaps):
        others = [replace(m, difference=g) for m, g in zip(found.models[1:], gaps, strict=True)]
        return replace(found, models=(found.tree, *others)).strongest_rival.kind

    assert (
        leader(difference_of(-0.09, 0.1), difference_of(-0.04, 0.01), difference_of(0.2, 0.1))
        == "kernel_svm"
    )
    assert (
        leader(difference_of(-0.09, 0.1), difference_of(0.04, 0.01), difference_of(0.2, 0.1))
        == "linear_svm"
    )
    assert (
        leader(difference_of(-0.09, 0.01), difference_of(0.04, 0.01), difference_of(-0.05, 0.01))
        == "baseline"
    )


@pytest.mark.parametrize("test_size", [0, 0.3])
@pytest.mark.parametrize("name", ["class_of_one", "class_weights", "infinite"])
def test_tiny_tables_fail_no_model(cases, study_of, monkeypatch, name, test_size):
    monkeypatch.setattr(solvers, "FOREST_TREES", 10)
    monkeypatch.setattr(solvers, "BOOSTED_TREES", 5)
    found = compare(
        study_of(pd.read_csv(cases / f"{name}.csv"), {"preparation.test_size": test_size})
    )
    assert not found.failures
    assert len(json.loads(json.dumps(words.as_json(found), allow_nan=False))["models"]) == 7


def test_too_few_rows_are_refused_plainly(study_of):
    frame = pd.DataFrame({"x": [0.5, 2.5, 1.5], "y": ["a", "b", "a"]})
    with pytest.raises(UserError, match="too few rows"):
        compare(study_of(frame, {"preparation.test_size": 0}))


def test_a_public_server_refuses_snap_ml_and_what_it_has_no_room_for(
    study_of, simulated, monkeypatch
):
    monkeypatch.setenv("TREELENS_PUBLIC", "1")
    monkeypatch.setattr(rivals, "MB", 10**9)
    found = compare(study_of(simulated(), {"comparison.rivals": ["snap_svm", "linear_svm"]}))
    assert "public server" in found.failures["Snap ML SVM"]
    assert "MB of memory" in found.failures["Linear SVM"]


def test_another_tree_is_judged_on_the_target_in_view(study_of):
    x = np.arange(90.0)
    frame = pd.DataFrame({"x": x % 30 + 0.5, "big": 1000 * (x % 30), "y": x % 30 + x / 90})
    targets = {"preparation.target": "y", "preparation.more_targets": ["big"]}
    study = study_of(frame, LINEAR | targets)
    twin = study.settings.trees[study.settings.name].replace(name="Twin", active_target=1)
    assert compare(study.set({"alternatives": [twin]})).alternatives[0].difference.lead == 0
