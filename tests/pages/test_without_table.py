"""The dashboard on a project whose table is not at hand."""

import pytest

from core.study.document import NO_TABLE, OpenProject
from core.study.saving import to_project
from tests.fitted_trees import grown, mixed_table


@pytest.fixture(scope="module")
def project():
    return to_project(grown(mixed_table(0, classes=2), leaves=4, preparation__test_size=0.25))


def problems(page):
    assert not page.exception
    alerts = [alert.value for alert in (*page.warning, *page.error)]
    return [words for words in alerts if "has no font" not in words]  # That depends on the machine.


@pytest.mark.parametrize("name", ["segments", "predict", "share"])
def test_every_tab_of_these_pages_works(open_page, project, name):
    page = open_page(name, OpenProject.of(project))
    labels = [tab.label for tab in page.tabs]
    assert len(labels) > 1
    for label in labels:
        page.session_state[f"{name}.tab"] = label
        assert problems(page.run()) == [], label


@pytest.mark.parametrize("name", ["start", "data", "explore", "train"])
def test_these_pages_show_the_saved_tree(open_page, project, name):
    page = open_page(name, OpenProject.of(project))
    assert problems(page) == []
    assert page.get("bidi_component")


@pytest.mark.parametrize("name", ["inspect", "compare"])
def test_these_pages_ask_for_the_table(open_page, project, name):
    page = open_page(name, OpenProject.of(project))
    assert [words.replace("\\", "") for words in problems(page)] == [NO_TABLE]
    assert [title.value for title in page.title] == [name.title()]
