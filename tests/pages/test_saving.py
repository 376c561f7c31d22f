import json
from pathlib import Path

import pytest

from core.data.source import Source
from core.study.project import loads
from core.study.saving import from_project
from core.study.study import Study

PROJECT = Path(__file__).parent.parent / "projects" / "version_1.json"
LOANS = PROJECT.with_name("loans.csv")


def upload(page, label, content):
    uploader = next(found for found in page.file_uploader if found.label.startswith(label))
    uploader.set_value(
        (f"given.{'json' if 'project' in label else 'csv'}", content, "text/plain")
    ).run()
    assert not page.exception
    return page.session_state["workspace"].study


@pytest.fixture
def alone(open_page):
    return open_page("data", from_project(loads(PROJECT.read_bytes())))


def test_the_sidebar_says_what_a_link_and_a_reload_keep(open_page):
    assert "address is a link" in open_page("data").sidebar.caption[0].value
    warning = open_page("data", Study(Source.from_path(LOANS))).sidebar.caption[0].value
    assert "A link does not carry your table" in warning
    assert "A reload would lose this work" in warning


def test_a_project_opens_alone_and_its_table_restores_the_rest(open_page):
    page = open_page("data")
    workspace = upload(page, "Open a saved project", PROJECT.read_bytes())
    assert (workspace.source, workspace.settings.title) == (None, "Simulated loans")
    workspace = upload(page, "Upload your own table", LOANS.read_bytes())
    assert (len(workspace.table().frame), len(workspace.settings.edits)) == (120, 1)


def test_a_different_table_is_noticed(alone):
    assert (
        upload(alone, "Upload your own table", LOANS.read_bytes().replace(b"L0", b"M0")).source
        is None
    )
    assert "This is a different table" in alone.warning[0].value


def test_settings_that_no_longer_give_the_saved_tree_are_noticed(open_page):
    edited = json.loads(PROJECT.read_bytes())
    edited["settings"]["growth"]["max_depth"] = 1
    page = open_page("data", from_project(loads(json.dumps(edited))))
    assert upload(page, "Upload your own table", LOANS.read_bytes()).source is None
    assert "different tree" in page.warning[0].value


def test_a_damaged_file_changes_nothing(open_page):
    page = open_page("data", example="golf")
    assert upload(page, "Open a saved project", PROJECT.read_bytes()[:500]).source.example == "golf"
    assert "damaged" in page.error[0].value


def test_unsaved_work_is_not_replaced_unasked(open_page):
    page = open_page("data", example="golf", notes="Mine")
    assert upload(page, "Open a saved project", PROJECT.read_bytes()).settings.notes == "Mine"
    assert any("work that you have not saved" in line.value for line in page.markdown)


def test_a_project_finds_the_loaded_table_or_says_that_it_is_another(open_page):
    page = open_page("data", from_project(loads(PROJECT.read_bytes()), Source.from_path(LOANS)))
    before = page.session_state["workspace"].study
    reopened = upload(page, "Open a saved project", PROJECT.read_bytes())
    assert reopened is not before
    assert reopened.source is before.source

    other = Study(Source.from_bytes("loans.csv", LOANS.read_bytes().replace(b"L0", b"M0")))
    page = open_page("data", other)
    assert upload(page, "Open a saved project", PROJECT.read_bytes()) is other
    assert any("This is a different table" in alert.value for alert in page.warning)
