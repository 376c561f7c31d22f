import pytest

from core.data.source import Source
from core.settings import Settings
from core.study.opening import offer_project, offer_table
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
    return project.model_copy(update={"settings": settings}), source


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
