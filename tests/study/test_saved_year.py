from core.data.source import Source
from core.reading import dates
from core.settings import Settings
from core.study.project import dumps, loads
from core.study.saving import gives_saved_tree, to_project, with_table
from core.study.study import Study

YEARS = range(100)
ROWS = "".join(f"25/03/{year:02},{'yes' if 25 < year < 55 else 'no'}\n" for year in YEARS)
SOURCE = Source.from_bytes("people.csv", f"date_of_birth,retired\n{ROWS}".encode())


def births(study):
    return sorted(set(study.table().frame["date_of_birth"].dt.year))


def test_saved_work_keeps_its_centuries_in_later_years(monkeypatch):
    settings = Settings().set({"preparation.target": "retired"})
    monkeypatch.setattr(dates, "current_year", lambda: 2027)
    saved = dumps(to_project(Study(SOURCE, settings)))
    assert with_table(loads(saved), SOURCE).settings == settings

    monkeypatch.setattr(dates, "current_year", lambda: 2030)
    assert births(Study(SOURCE, settings))[0] == 1931
    for _ in range(2):
        reopened = with_table(loads(saved), SOURCE)
        assert births(reopened)[:2] == [1928, 1929]
        assert gives_saved_tree(reopened)
        saved = dumps(to_project(reopened))
