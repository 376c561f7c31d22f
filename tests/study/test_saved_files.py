"""Projects and kept work that an earlier release wrote open whole. See tests/projects/README.md."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from core.data.source import Source
from core.library.model import load
from core.runtime.owner import FOLDER_VARIABLE
from core.study import autosave
from core.study.project import dumps, loads
from core.study.results import run_directly
from core.study.saving import gives_saved_tree, with_table
from core.study.visit import Visit
from tests.study.test_project import places, under_new_names

FOLDER = Path(__file__).parent.parent / "projects" / "version_2"
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())
READING = FOLDER.with_name("version_2_reading")
EXPECTED_READING = json.loads((READING / "expected.json").read_bytes())
KEY = "a" * 43


@pytest.fixture
def kept_folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    return shutil.copytree(FOLDER / "kept", autosave.WorkStore(KEY).folder)


def lost_values(before, after):
    """The values in one JSON text that the other lacks, or has changed. Two have new names."""
    before = under_new_names(before.decode())
    kept = places(json.loads(after))
    return {at: was for at, was in places(json.loads(before)).items() if kept.get(at, ...) != was}


def assert_has_leaves(model, expected):
    tree = model.tree
    found = [[model.title(leaf), tree.rows[leaf], model.label(leaf)] for leaf in tree.leaves]
    assert found == [leaf[:3] for leaf in expected]
    np.testing.assert_allclose(tree.value[tree.leaves], [leaf[3:] for leaf in expected], atol=1e-7)


@pytest.mark.parametrize("name", EXPECTED["kept"])
def test_kept_work_opens_with_all_its_settings_and_trees(name, kept_folder):
    expected = EXPECTED["kept"][name]
    path = kept_folder / f"{expected['id']}.json"
    before = path.read_bytes()
    visit = Visit({"work": expected["id"]}, run_directly, KEY)
    visit.apply_requests()
    workspace = visit.workspace
    assert (workspace.refusal, workspace.notice, visit.id) == (None, None, expected["id"])
    assert list(workspace.study.settings.trees) == list(expected["trees"])
    for tree, leaves in expected["trees"].items():
        assert_has_leaves(workspace.study.switched(tree).model(), leaves)
    # Opening it has written it again.
    assert lost_values(before, path.read_bytes()).keys() == {("changed",)}


def test_the_owner_finds_their_browsers_kept_work_in_any_other(kept_folder):
    Visit({}, run_directly, KEY, is_owner=True)
    store = Visit({}, run_directly, "b" * 43, is_owner=True).store
    found = {work.id: store.has_copies(work) for work in store.recent()}
    assert found == {work["id"]: True for work in EXPECTED["kept"].values()}


@pytest.mark.parametrize("name", EXPECTED["projects"])
def test_a_project_loses_no_value_and_predicts_as_it_did(name):
    path, expected = FOLDER / f"{name}.json", EXPECTED["projects"][name]
    assert lost_values(path.read_bytes(), dumps(loads(path.read_bytes()))).keys() <= {("version",)}
    rows = pd.read_csv(FOLDER / "members.csv", keep_default_na=False, nrows=len(expected))
    model = load(path)
    predict = model.predict if name == "weighted_regression" else model.predict_proba
    found = predict(rows, force=True)
    found = np.hstack(found) if name == "two_targets" else found
    np.testing.assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("name", EXPECTED["projects"])
def test_a_project_grows_its_trees_again_from_its_table(name):
    project = loads((FOLDER / f"{name}.json").read_bytes())
    content = (FOLDER / "kept" / project.data.digest).read_bytes()
    study = with_table(project, Source.from_bytes(project.data.name, content))
    assert all(gives_saved_tree(study.switched(tree)) for tree in project.settings.trees)


@pytest.mark.parametrize("name", EXPECTED_READING)
def test_a_project_reads_its_table_as_it_did(name):
    path, table = READING / f"{name}.project.json", READING / name
    study = with_table(loads(path.read_bytes()), Source.from_path(table))
    assert gives_saved_tree(study)
    assert_has_leaves(study.model(), EXPECTED_READING[name]["leaves"])
    found = [None if pd.isna(label) else label for label in load(path).predict(table, force=True)]
    assert found == EXPECTED_READING[name]["predictions"]


@pytest.mark.parametrize("name", EXPECTED_READING)
def test_kept_work_reads_its_table_as_it_did(name, kept_folder):
    digest = Source.from_path(READING / name).digest
    work_id = digest[:12]
    shutil.copy(READING / f"{name}.kept.json", kept_folder / f"{work_id}.json")
    shutil.copy(READING / name, kept_folder / digest)
    visit = Visit({"work": work_id}, run_directly, KEY)
    visit.apply_requests()
    workspace, expected = visit.workspace, EXPECTED_READING[name]
    assert (workspace.refusal, workspace.notice, visit.id) == (None, None, work_id)
    assert_has_leaves(workspace.study.model(), expected["leaves"])
    saved = loads((READING / f"{name}.project.json").read_bytes())
    assert gives_saved_tree(
        with_table(saved, workspace.study.source).with_settings(workspace.study.settings)
    )
