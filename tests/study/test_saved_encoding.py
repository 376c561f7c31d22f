import json

import pytest

from core.data.source import Source
from core.runtime.owner import FOLDER_VARIABLE
from core.settings import Settings
from core.study import visit
from core.study.opening import offer_project, offer_table
from core.study.results import run_directly
from core.study.saving import from_project, to_project, with_table
from core.study.study import Study

OPENINGS = {
    "together": with_table,
    "project first": lambda project, source: offer_table(
        from_project(project), Study(source)
    ).choices["Open the project"],
    "table first": lambda project, source: offer_project(Study(source), project).choices[
        "Open the project"
    ],
}


def saved_without_encoding(header, cities, encoding):
    """A table, and its project as saved by a release that detected this encoding."""
    text = f"{header}\n" + f"{cities[0]},yes\n{cities[1]},no\n" * 20
    source = Source.from_bytes("cities.csv", text.encode(encoding))
    settings = Settings().set({"preparation.target": header.split(",")[1]})
    project = to_project(Study(source, settings.set({"reading.encoding": encoding})))
    evidence = project.evidence.model_copy(update={"text_encoding": None})
    return project.model_copy(update={"settings": settings, "evidence": evidence}), source


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize(
    ("header", "cities", "encoding"),
    [
        ("city,late", ("Gdańsk", "Łódź"), "cp1250"),
        ("city,spóźniony", ("Lublin", "Radom"), "cp1250"),
        ("城市,遲到", ("臺北", "高雄"), "big5"),
    ],
)
def test_a_project_gets_its_table_in_the_same_letters(opening, header, cities, encoding):
    study = OPENINGS[opening](*saved_without_encoding(header, cities, encoding))
    assert list(study.table().frame) == header.split(",")
    assert study.table().columns[0].levels == cities


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_detected_encoding_that_fits_is_not_set(encoding):
    project, source = saved_without_encoding("city,late", ("Málaga", "Zürich"), encoding)
    assert with_table(project, source).settings == project.settings


def detect_as(monkeypatch, encoding):
    monkeypatch.setattr("chardetng_py.detect", lambda *_, **__: encoding)


# No tree uses the constant column, so its label is saved nowhere.
ROWS = "late,n,city\n" + "yes,1,Łódź\nno,2,Łódź\n" * 20
POLISH = Source.from_bytes("cities.csv", ROWS.encode("cp1250"))
LATE = Settings().set({"preparation.target": "late"})


@pytest.mark.parametrize("opening", OPENINGS)
def test_a_project_does_not_depend_on_detection(monkeypatch, opening):
    detect_as(monkeypatch, "cp1250")
    project = to_project(Study(POLISH, LATE))
    detect_as(monkeypatch, "cp1251")
    assert OPENINGS[opening](project, POLISH).table().columns[2].levels == ("Łódź",)


@pytest.fixture
def reopened(tmp_path, monkeypatch):
    """Keeps a study while cp1250 is detected, and opens it again when that is not so."""
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "work"))
    monkeypatch.setattr(visit, "_visits", {})

    def reopen(study, is_recorded=True, meanwhile=lambda: None):
        with monkeypatch.context() as earlier:
            detect_as(earlier, "cp1250")
            first = visit.Visit({}, run_directly, "a" * 43, "")
            first.workspace.open(study)
            first.apply_requests()
        if not is_recorded:
            (path,) = tmp_path.glob("work/*/*.json")
            fields = json.loads(path.read_bytes())
            del fields["text_encoding"]
            path.write_text(json.dumps(fields), encoding="utf-8")
        meanwhile()
        second = visit.Visit({}, run_directly, "a" * 43, "")
        second.apply_requests()
        return second.workspace

    return reopen


def test_kept_work_does_not_depend_on_detection(reopened):
    workspace = reopened(Study(POLISH, LATE))
    assert (workspace.study.table().columns[2].levels, workspace.notice) == (("Łódź",), None)


def test_kept_work_without_a_record_says_so(reopened):
    assert "set the encoding" in reopened(Study(POLISH, LATE), is_recorded=False).notice


def test_kept_work_without_a_record_is_read_so_that_its_names_are_found(reopened):
    source = Source.from_bytes("cities.csv", ROWS.replace("late", "spóźniony").encode("cp1250"))
    study = Study(source, Settings().set({"preparation.target": "spóźniony"}))
    table = reopened(study, is_recorded=False).study.table()
    assert (table.columns[0].name, table.columns[2].levels) == ("spóźniony", ("Łódź",))


def test_a_file_that_has_changed_is_detected_afresh(reopened, tmp_path):
    path = tmp_path / "cities.csv"
    path.write_bytes(ROWS.encode("cp1250"))
    study = Study(Source.from_path(path), LATE)
    workspace = reopened(study, meanwhile=lambda: path.write_bytes(ROWS.encode()))
    assert workspace.study.table().columns[2].levels == ("Łódź",)
