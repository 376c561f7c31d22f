"""Searching harder as users meet it: a named tree, its comparison, and its exports."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import ttest_rel
from sklearn.metrics import r2_score

import core
from core.analysis import fitting
from core.analysis.splits.editing import Request
from core.cli.fit import fit
from core.data.source import Source
from core.export.python import to_python
from core.export.rules import rules_text
from core.export.self_check import run_python
from core.present.drawing.cards import Cards
from core.present.harder import gain_in_words
from core.present.pruning import verdict_in_words
from core.study import comparison, editing, harder, project, scores
from core.study.document import OpenProject
from core.study.saving import to_project
from core.study.study import Study
from core.study.workspace import Workspace
from core.tree.edits import frozen_as
from core.wording import rounded


def simulated(rows, seed=0):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(draw.normal(size=(rows, 3)).round(2), columns=[*"abc"])
    signal = 2.0 * ((frame.a > 0) ^ (frame.b > 0)) + 0.5 * frame.c
    return frame.assign(y=(signal + draw.normal(0, 0.5, rows)).round(3))


def study_of(frame, **changes):
    source = Source.from_bytes("simulated.csv", frame.to_csv(index=False).encode())
    return Study(source).set({"preparation.target": "y", "folds": 2, **changes})


@pytest.fixture(scope="module")
def greedy():
    return study_of(simulated(400), leaves=12)


@pytest.fixture(scope="module")
def found(greedy):
    return greedy.with_settings(harder.with_harder_tree(greedy))


def test_it_is_added_beside_the_greedy_tree_once(greedy, found):
    size = greedy.model().tree.n_leaves
    assert list(found.settings.trees) == ["Harder", "Tree 1"]
    assert found.model().tree.n_leaves == size
    assert found.settings.trees["Tree 1"] == greedy.settings.trees["Tree 1"]
    assert (
        harder.with_harder_tree(found)
        == harder.with_harder_tree(found.switched("Tree 1"))
        == found.settings
    )
    assert harder.reason_not_to_search(found)
    assert "frozen" in harder.reason_not_to_search(greedy.set(frozen_as(greedy.model())))
    assert not harder.reason_not_to_search(greedy)


def test_the_difference_is_the_paired_one_on_the_test_rows(greedy, found):
    test, gain = found.rows("test"), harder.gain(found)
    ours, theirs = ((one.model().predict(test.X) - test.y) ** 2 for one in (found, greedy))
    assert (gain.loss.first, gain.loss.second) == pytest.approx((ours.mean(), theirs.mean()))
    student = ttest_rel(theirs, ours).confidence_interval()
    assert np.mean(gain.loss.interval) == pytest.approx(np.mean(student))
    # Ours has fewer degrees of freedom, as a few rows make up much of the variance.
    assert 1 <= np.ptp(gain.loss.interval) / np.ptp(student) < 1.1
    assert f"{1 - ours.mean() / theirs.mean():.0%} lower" in gain_in_words(gain)
    assert harder.gain(greedy) is None


@pytest.mark.parametrize("action", ["freeze", "leaf"])
def test_an_edit_changes_no_estimate_outside_its_branch(found, action):
    request, X = Request(action, (0,) * (action == "leaf")), found.rows("test").X
    edited, tree = found.set(editing.apply_edit(found, request)), found.model().tree
    outside = ~tree.under(np.arange(len(tree)) == (1 if request.path else -1))[tree.apply(X)]
    assert edited.settings.edits
    assert outside.any()
    assert edited.model().predict(X)[outside] == pytest.approx(found.model().predict(X)[outside])


def test_cross_validation_finds_nothing_in_noise():
    noise = simulated(200).assign(y=np.random.default_rng(1).normal(size=200))
    study = study_of(noise, leaves=12, **{"preparation.test_size": 0, "folds": 3})
    study = study.with_settings(harder.with_harder_tree(study))
    assert scores.sizes(study).held_out[0] < 0 < scores.sizes(study).trained[0]
    assert "200 cross-validated rows" in gain_in_words(harder.gain(study))


def test_on_a_larger_table_it_runs_on_few_folds_and_compare_fills_in_the_rest(monkeypatch):
    monkeypatch.setattr(fitting, "HARDER_ROWS", 100)
    changes = {"preparation.test_size": 0, "folds": None, "comparison.rivals": []}
    greedy = study_of(simulated(300), leaves=4, **changes)
    found = greedy.with_settings(harder.with_harder_tree(greedy))
    for own, usual in zip(found.fit().folds, greedy.fit().folds[-4:], strict=True):
        assert np.array_equal(own.held_out, usual.held_out)
    assert "4 of the 10 folds, which hold out 120 rows" in found.fit().notes[0]
    assert harder.gain(found).rows == 120
    answers = comparison.compare(found).models[0].evaluation.predictions.predicted
    assert np.isfinite(answers).sum() == 300
    assert len(found.set({"folds": 5}).fit().folds) == 5


def test_a_project_without_its_table_predicts_and_explains_the_same(found):
    model = OpenProject.of(project.loads(project.dumps(to_project(found)))).model()
    X, tree = found.rows("test").X, model.tree
    exported = run_python(to_python(model), [*"abc"], X.tolist())
    assert exported == pytest.approx(found.model().predict(X))
    leaf = int(tree.leaves[0])
    train = found.rows("training")
    mean = train.y[found.model().tree.apply(train.X) == leaf].mean()
    assert tree.value[leaf, 0] != pytest.approx(mean)
    note = Cards(model).card(leaf, "n." + ".".join(map(str, tree.path(leaf)))).note
    assert (
        f"is {rounded(tree.value[leaf, 0])}, where the training rows show {rounded(mean)}" in note
    )
    assert f"training rows is {rounded(mean)}" in rules_text(model)


def test_the_command_and_python_give_the_buttons_tree(found, tmp_path):
    (path := tmp_path / "simulated.csv").write_text(simulated(400).to_csv(index=False))
    options = "--target y --folds 2 --leaves 12 --search harder --json"
    printed = json.loads(CliRunner().invoke(fit, [str(path), *options.split()]).stdout)
    assert printed["test"] == scores.scores(found, "test").as_json()
    assert gain_in_words(harder.gain(found)) in printed["notes"]
    model, X = core.fit(path, "y", folds=2, leaves=12, search="harder"), found.rows("test").X
    said = model.predict(pd.DataFrame(X, columns=[*"abc"]))
    assert list(said) == pytest.approx(found.model().predict(X))


def held_out_r2(fit, step):
    return r2_score(fit.train.y, fit.held_out(step)[:, 0])


def test_a_readable_size_is_offered_only_beside_a_large_best(greedy):
    frame = simulated(3000)
    study = study_of(frame.assign(y=frame.a + frame.b + frame.c))
    offer, fitted = harder.readable(study), study.fit()
    assert offer.leaves[0] <= 20 < 50 <= offer.leaves[1] == study.model().tree.n_leaves
    assert offer.figures == pytest.approx(
        [held_out_r2(fitted, step) for step in (offer.step, fitted.best)], 0.01
    )
    assert harder.readable(greedy) is None
    small = study.set(scores.sized(study, offer.step))
    assert "can be read, but it errs more" in verdict_in_words(scores.verdict(small))


def test_once_an_edit_fixes_its_splits_the_test_rows_judge_it(found):
    held = frozen_as(found.model())["edits"][0].subtree
    leaf = editing.apply_edit(found, Request("leaf", found.model().tree.path(3)))["edits"][0]
    edited = found.set({"edits": [leaf.replace(rest=held)]})
    words = verdict_in_words(scores.verdict(edited))
    assert f"R² is {scores.scores(edited, 'test').figures['r2']:.3f} there" in words
    assert "cross-validation" not in words


def test_its_comparison_says_that_it_leaves_a_cutoff_aside():
    frame = simulated(400)
    study = study_of(frame.assign(y=frame.y > 1), leaves=6, metric="accuracy", cutoff=0.1)
    gain = harder.gain(study.with_settings(harder.with_harder_tree(study)))
    assert "Accuracy, before your cut-off, is" in gain_in_words(gain)


def test_counts_say_why_they_cannot_be_searched_harder():
    frame = simulated(200).assign(y=lambda frame: frame.y.abs().round())
    study = study_of(frame, **{"preparation.task": "counts"})
    assert "Poisson deviance" in harder.reason_not_to_search(study)
    with pytest.raises(core.UserError, match="does not work on the Poisson deviance"):
        core.fit(frame, "y", task="counts", search="harder").predict(frame)


def test_a_study_with_a_harder_tree_is_not_turned_to_counts():
    study = study_of(simulated(200).assign(y=lambda frame: frame.y.abs()), leaves=4)
    workspace = Workspace(study.with_settings(harder.with_harder_tree(study)))
    workspace.change({"preparation.task": "counts"})
    workspace.apply_requests()
    assert "first remove the tree “Harder”" in workspace.refusal.message
    assert workspace.study.model().tree.criterion == "squared_error"
