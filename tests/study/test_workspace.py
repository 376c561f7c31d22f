import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.analysis.fitting import fit_tree
from core.data.source import Source
from core.errors import OverLimit
from core.runtime import limits
from core.settings import Settings
from core.study import link, segments, trees, update_settings
from core.study.document import OpenProject
from core.study.project import dumps, loads
from core.study.saving import from_project, to_project
from core.study.study import Study
from core.study.workspace import Workspace
from core.tree.growth import Growth

PROJECTS = Path(__file__).parent.parent / "projects"
SAVED = loads((PROJECTS / "version_1.json").read_bytes())
LOANS = Source.from_path(PROJECTS / "loans.csv")
OTHER = Source.from_bytes("loans.csv", (PROJECTS / "loans.csv").read_bytes().replace(b"L0", b"M0"))


def settled(workspace, request, *arguments):
    getattr(workspace, request)(*arguments)
    assert workspace.apply_requests()
    return workspace.study


@pytest.fixture
def heart():
    return Workspace(link.from_params({"folds": "3"}))


@pytest.fixture
def workbook():
    file, x = io.BytesIO(), np.arange(60)
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"a": x, "b": x % 4, "y": x // 7 % 2}).to_excel(
            book, sheet_name="One", index=False
        )
        pd.DataFrame({"c": x[:40], "z": x[:40] > 9}).to_excel(book, sheet_name="Two", index=False)
    return Workspace(Study(Source.from_bytes("book.xlsx", file.getvalue())))


def on_sheet(workspace, name):
    return settled(workspace, "reread", workspace.study.settings.reading.replace(sheet=name))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"preparation.target": "absent"}, "no column named absent"), ({"folds": 1}, "greater than")],
)
def test_a_change_that_fails_leaves_everything_as_it_was(heart, changes, cause):
    before = heart.study
    assert settled(heart, "change", changes) is before
    assert cause in heart.refusal.message
    assert not heart.undo_stack


def test_a_request_sees_what_was_typed_just_before_it(heart):
    heart.change({"growth.max_depth": 2})
    settled(
        heart, "change", lambda study: {"growth.max_leaf_nodes": study.settings.growth.max_depth}
    )
    assert heart.study.settings.growth.max_leaf_nodes == 2


def test_undo_and_redo_pass_through_every_state_in_turn(heart):
    states = [heart.study.settings]
    for revision in (
        {"leaves": 5},
        {"leaves": 4},
        {"notes": "Mine"},
        lambda study: segments.name_segment(study, (0,), "Low"),
        {"sharing.unchangeable": ["age"]},
        lambda study: update_settings.rename(study, {"age": "years"}),
        lambda study: update_settings.with_target(study.settings, "sex"),
    ):
        states.append(settled(heart, "change", revision).settings)
    assert [settled(heart, "undo").settings for _ in states[1:]] == states[-2::-1]
    assert [settled(heart, "redo").settings for _ in states[1:]] == states[1:]
    settled(heart, "undo")
    settled(heart, "change", {"folds": 4})
    assert not heart.redo_stack


@pytest.mark.parametrize("in_another_tree", [False, True])
def test_a_second_target_is_refused_while_an_effect_is_monotone(heart, in_another_tree):
    settled(heart, "change", {"growth.increasing": ["age"]})
    if in_another_tree:
        settled(
            heart, "change", lambda study: trees.copied(study.settings).replace(growth=Growth())
        )
    before = heart.study
    settled(heart, "change", lambda study: update_settings.set_role(study, "sex", "target"))
    assert heart.study is before
    assert "Monotone effects need one target" in heart.refusal.message


def test_a_typed_alpha_becomes_a_size_under_another_criterion(heart):
    study = settled(heart, "change", {"growth.criterion": "entropy"})
    alpha = study.fit().path.alphas[-2] * 1.001
    assert settled(heart, "change", {"alpha": alpha}).model().tree.n_leaves == 2
    assert settled(heart, "change", {"growth.criterion": "gini"}).model().tree.n_leaves == 2


def test_another_sheet_has_nothing_of_the_last_and_the_last_keeps_its_settings(workbook):
    reading = workbook.study.settings.reading.with_column("b", kind="category")
    first = settled(workbook, "change", {"reading": reading, "leaves": 1}).settings
    workbook.view["selected"] = (0,)
    assert on_sheet(workbook, "Two").model().tree.n_leaves == 2
    assert (workbook.view, workbook.undo_stack) == ({}, [])
    assert on_sheet(workbook, "One").settings == first.set({"reading.sheet": "One"})


def test_a_table_that_fails_waits_for_an_answer(heart):
    constant = Source.from_bytes("t.csv", b"a,b,c\n" + b"1,2,x\n2,1,x\n3,4,x\n" * 5)
    before = heart.study
    settings = Settings().set({"preparation.target": "c"})
    assert settled(heart, "open", Study(constant, settings)) is before
    assert heart.refusal.message.startswith("t.csv was not loaded. c has only one value")
    heart.is_autosaved = True
    assert settled(heart, "retry", None, {"preparation.target": "b"}).source is constant


def test_a_project_and_its_table_find_each_other_in_either_order():
    workspace = Workspace(link.from_params({}))
    assert settled(workspace, "open_project", SAVED).source is None
    assert settled(workspace, "open", Study(LOANS)).settings == SAVED.settings
    workspace = Workspace(Study(LOANS))
    workspace.is_autosaved = True
    assert settled(workspace, "open_project", SAVED).source is LOANS


def test_notes_added_to_a_project_are_not_discarded_unasked():
    workspace = Workspace(from_project(SAVED))
    settled(workspace, "change", {"notes": "Mine"})
    assert settled(workspace, "open", Study(LOANS)).settings.notes == "Mine"
    assert not workspace.is_saved
    assert settled(workspace, "open", Study(OTHER)).source is LOANS
    assert workspace.would_lose_work(workspace.offer)
    workspace.mark_downloaded(workspace.study)
    assert not workspace.would_lose_work(workspace.offer)
    assert settled(workspace, "accept", "Replace it").source is OTHER


def test_a_different_table_is_noticed():
    workspace = Workspace(from_project(SAVED))
    assert settled(workspace, "open", Study(OTHER)).source is None
    assert workspace.offer.warning.startswith("This is a different table")


def test_a_saved_tree_that_no_longer_grows_can_be_frozen():
    edited = SAVED.replace(settings=SAVED.settings.set({"growth.max_depth": 1}))
    workspace = Workspace(from_project(edited))
    assert settled(workspace, "open", Study(LOANS)).source is None
    model = settled(workspace, "accept", "Freeze the saved tree").model()
    assert model.tree.rows.tolist() == [node.rows for node in SAVED.tree.nodes]


def test_named_trees_are_copied_renamed_saved_and_deleted(heart):
    settled(heart, "change", {"leaves": 2})
    settled(heart, "change", lambda study: trees.renamed(trees.copied(study.settings), 2, "Stump"))
    settled(heart, "change", {"leaves": 1})
    settled(heart, "change", lambda study: trees.renamed(study.settings, 2, "Tree 1"))
    assert "Another tree is named" in heart.refusal.message
    project = loads(dumps(to_project(heart.study)))
    for study in (heart.study, OpenProject.of(project)):
        sizes = {n: study.switched(n).model().tree.n_leaves for n in study.settings.trees}
        assert sizes == {"Stump": 1, "Tree 1": 2}
    for _ in range(2):  # A double click
        left = settled(heart, "change", lambda study: trees.deleted(study.settings, 2))
    assert heart.refusal is None
    assert (list(left.settings.trees), left.settings.leaves) == (["Tree 1"], 2)


def test_trees_that_come_without_ids_get_their_own_and_keep_them():
    settings = Settings.model_validate({"alternatives": [{"name": "B"}, {"name": "C"}]})
    assert settings.tree_names == {2: "B", 3: "C", 1: "Tree 1"}
    settings = trees.renamed(trees.switched(settings, 3), 2, "Z")
    assert (settings.name, settings.tree_names) == ("C", {3: "C", 1: "Tree 1", 2: "Z"})


def test_a_public_server_refuses_a_setting_that_takes_too_long(monkeypatch):
    def slow_unless_shallow(train, settings):
        if (settings.growth.max_depth or 99) > 4:
            raise OverLimit("Too long.")
        return fit_tree(train, settings)

    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    monkeypatch.setattr("core.study.study.fit_tree", slow_unless_shallow)
    workspace = Workspace(link.from_params({}))
    assert settled(workspace, "open", Study(LOANS)).settings.growth.max_depth == 4
    assert workspace.notice == "Too long. It starts with a tree of depth 4."
    assert settled(workspace, "change", {"growth.max_depth": 9}).settings.growth.max_depth == 4
    assert workspace.refusal.message == "Nothing was changed. Too long."


def test_a_public_server_refuses_a_tree_that_outgrows_a_visitors_memory(monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    monkeypatch.setattr(limits, "PUBLIC", replace(limits.PUBLIC, visitor_bytes=1 * limits.MB))
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(3_000, 2)), columns=["x", "y"])
    workspace = Workspace(Study(Source.from_frame(noise), Settings().set({"growth.max_depth": 3})))
    assert settled(workspace, "change", {"growth.max_depth": None}).settings.growth.max_depth == 3
    assert "does not fit in the 1 MB" in workspace.refusal.message
