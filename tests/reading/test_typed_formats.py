"""Formats that store types give them to the grid unchanged, and cannot exhaust a server."""

import io
import json
import sqlite3
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import parquet

from core.data.arrow_columns import MIXED
from core.data.read_options import AmbiguousFileError, ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.reading.loading import load_grid
from core.runtime import limits


def grid_of(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return load_grid(Source.from_bytes("table", data), ReadOptions(**options))


def cells(grid):
    """Each column's values, with those of a mixed column out of their fields."""

    def value(cell):
        return next(v for v in cell.values() if v is not None) if isinstance(cell, dict) else cell

    pairs = zip(grid.header, grid.columns, strict=True)
    return {name: list(map(value, column.to_pylist())) for name, column in pairs}


def as_parquet(table, **options):
    parquet.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def as_workbook(**sheets):
    styles = {datetime: "yyyy-mm-dd", time: "hh:mm", timedelta: "[h]:mm"}
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        styles = {kind: book.add_format({"num_format": style}) for kind, style in styles.items()}
        for name, columns in sheets.items():
            sheet = book.add_worksheet(name)
            for position, (header, column) in enumerate(columns.items()):
                for row, cell in enumerate([header, *column]):
                    sheet.write(row, position, cell, styles.get(type(cell)))
    return file.getvalue()


def as_database(script):
    database = sqlite3.connect(":memory:")
    database.executescript(script)
    return database.serialize()


@pytest.fixture
def public(monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")


def test_a_workbook_keeps_each_cell_as_it_is_stored():
    columns = {
        "dose": [11.377, "n/a", 2.5],
        "day": [datetime(9999, 12, 31), datetime(1900, 3, 1), "soon"],
        "at": [time(17, 5), None, time(0, 30)],
        "took": [timedelta(hours=30, minutes=15), timedelta(hours=1), None],
    }
    grid = grid_of(as_workbook(Data=columns))
    assert cells(grid) == columns
    assert [c.type for c in grid.columns] == [MIXED, MIXED, pa.time64("us"), pa.duration("us")]


def test_a_total_leaves_a_column_of_numbers_behind():
    grid = grid_of(as_workbook(Data={"year": [2020, 2021, 2022, "Total"], "n": [1, 2, 4, 7]}))
    assert grid.columns[0].to_pylist() == [2020, 2021, 2022]


def test_an_empty_sheet_is_named():
    with pytest.raises(UserError, match="only sheet, Blank, is empty"):
        grid_of(as_workbook(Blank={}))
    with pytest.raises(AmbiguousFileError, match="sheet Blank is empty") as raised:
        grid_of(as_workbook(Blank={}, Data={"a": [1]}), sheet="Blank")
    assert list(raised.value.question.choices) == ["Data"]


@pytest.mark.parametrize("is_public", ["", "1"])
def test_parquet_keeps_its_types(monkeypatch, is_public):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, is_public)
    columns = {
        "price": [Decimal("11.377"), None],
        "took": [timedelta(hours=30), timedelta(seconds=1)],
        "until": [datetime(9999, 12, 31), datetime(1, 1, 1)],
    }
    data = as_parquet(pa.table(columns), use_deprecated_int96_timestamps=True)
    assert cells(grid_of(data)) == columns
    frame = pd.DataFrame(
        {
            "month": pd.PeriodIndex(["2024-02", None], freq="M"),
            "size": pd.Categorical(["big", "small"], ["small", "mid", "big"], ordered=True),
        }
    )
    month, size = grid_of(frame.to_parquet()).columns
    assert month.to_pylist() == [datetime(2024, 2, 1), None]
    assert size.type.ordered
    assert size.chunk(0).dictionary.to_pylist() == ["small", "mid", "big"]


def test_frames_of_each_library():
    polars = pytest.importorskip("polars")
    columns = {"n": [1, None], "word": ["a", None], "day": [date(1, 1, 1), date(2024, 1, 2)]}
    enum = polars.Enum(["b", "a"])
    frames = [pa.table(columns), polars.DataFrame(columns, schema_overrides={"word": enum})]
    at_midnight = columns | {"day": [datetime(1, 1, 1), datetime(2024, 1, 2)]}
    for frame in (*frames, polars.DataFrame(columns)):
        assert cells(load_grid(Source.from_frame(frame), ReadOptions())) == at_midnight


def test_a_pandas_frame_keeps_every_row_and_type():
    frame = pd.DataFrame(
        {
            "code": pd.Categorical([3, None, 1], [3, 1], ordered=True),
            "price": [Decimal("11.377"), None, "n/a"],
            "day": [date(9999, 12, 31), None, date(1, 1, 1)],
            "band": pd.cut([1, float("nan"), 7], [0, 5, 10]),
            7: pd.PeriodIndex(["2024Q2", None, "2024Q1"], freq="Q"),
        }
    )
    source = Source.from_frame(frame)
    assert source.digest == Source.from_frame(frame.copy()).digest
    frame.loc[0, "code"] = 1
    assert source.digest != Source.from_frame(frame).digest
    assert cells(load_grid(source, ReadOptions())) == {
        "code": [3, None, 1],
        "price": [11.377, None, "n/a"],
        "day": [datetime(9999, 12, 31), None, datetime(1, 1, 1)],
        "band": ["(0, 5]", None, "(5, 10]"],
        "7": [datetime(2024, 4, 1), None, datetime(2024, 1, 1)],
    }
    with pytest.raises(UserError, match="list is no table"):
        Source.from_frame([1, 2])


def test_spss_labels_order_and_declared_missing_values(tmp_path):
    frame = pd.DataFrame({"mood": [3, 1, 9, 2], "age": [31, 99, 45, 98], "day": date(2024, 1, 2)})
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        variable_value_labels={
            "mood": {1: "Sad", 2: "Calm", 3: "Glad", 9: "Refused"},
            "age": {98: "Unsure", 99: "Refused"},
        },
        missing_ranges={"mood": [9], "age": [99]},
        variable_measure={"mood": "ordinal"},
    )
    grid = grid_of((tmp_path / "a.sav").read_bytes())
    assert cells(grid) == {
        "mood": ["Glad", "Sad", None, "Calm"],
        "age": [31, None, 45, 98],
        "day": [datetime(2024, 1, 2)] * 4,
    }
    assert grid.columns[0].type.ordered
    assert grid.columns[0].chunk(0).dictionary.to_pylist() == ["Sad", "Calm", "Glad"]
    assert "98 is “Unsure”" in grid.notes[0]


def test_stata_and_sas_transport(tmp_path):
    frame = pd.DataFrame({"sex": pd.Categorical(["f", None, "m"]), "size": [1.5, None, 3]})
    frame.to_stata(file := io.BytesIO(), write_index=False)
    assert cells(grid_of(file.getvalue())) == {"sex": ["f", None, "m"], "size": [1.5, None, 3]}
    pyreadstat.write_xport(frame[["size"]], tmp_path / "a.xpt")
    assert cells(grid_of((tmp_path / "a.xpt").read_bytes())) == {"size": [1.5, None, 3]}
    with pytest.raises(UserError, match="Stata file is damaged"):
        grid_of(file.getvalue()[:150])


def test_arff():
    header = (
        "% Simulated\n@RELATION shop\n@attribute 'due date' date \"yyyy-MM-dd\"\n"
        "@attribute\tn\tinteger\n@attribute k {1, 'a, b'}\n@data\n"
    )
    assert cells(grid_of(header + "2024-01-02,11.377,'a, b'\n% remark\n?,?,1\n")) == {
        "due date": ["2024-01-02", None],
        "n": [11.377, None],
        "k": ["a, b", "1"],
    }
    with pytest.raises(UserError, match="ARFF file has a fault on line 8"):
        grid_of(header + "?,1,1\n?,1,unheard\n")


def test_json_lines_and_an_array_of_objects():
    rows = [
        {"n": 11.377, "at": {"city": "Zürich"}},
        {"at": None, "n": "n/a", "tags": [1]},
        {"n": 2},
    ]
    lines = "\n".join(map(json.dumps, rows))
    for text in (lines, f"// exported today\n{lines}", json.dumps(rows, indent=1)):
        assert cells(grid_of(text)) == {
            "n": [11.377, "n/a", 2],
            "at.city": ["Zürich", None, None],
            "tags": [None, "[1]", None],
        }
    with pytest.raises(UserError, match="fault on line 3"):
        grid_of(lines[:-2])
    with pytest.raises(UserError, match="one nested document"):
        grid_of(json.dumps({"rows": rows}))


def test_a_database_offers_its_tables():
    data = as_database(
        'CREATE TABLE notes (a); CREATE TABLE "the ""sales""" (n, k);'
        'INSERT INTO "the ""sales""" VALUES (11.377, 1), (\'n/a\', NULL);'
        'CREATE VIEW keys AS SELECT k FROM "the ""sales""";'
    )
    grid = grid_of(data)
    assert cells(grid) == {"n": [11.377, "n/a"], "k": [1, None]}
    assert (grid.sheets, grid.assumed.sheet) == (("notes", 'the "sales"', "keys"), 'the "sales"')
    assert cells(grid_of(data, sheet="keys")) == {"k": [1, None]}
    with pytest.raises(UserError, match="table notes has a header and no rows"):
        grid_of(data, sheet="notes")
    with pytest.raises(AmbiguousFileError, match="no table named sale"):
        grid_of(data, sheet="sale")


def test_a_project_is_told_from_a_table():
    project = json.dumps({"format": "treelens-project", "version": 1}, indent=2)
    assert Source.from_bytes("tree.json", project.encode()).is_project
    assert not Source.from_bytes("a.jsonl", b'{"format": "paperback"}').is_project
    with pytest.raises(UserError, match="saved Treelens project, not a table"):
        grid_of(project)


@pytest.mark.usefixtures("public")
@pytest.mark.parametrize("store_schema", [True, False])
def test_long_labels_in_a_parquet_dictionary_are_refused(store_schema):
    labels = pa.DictionaryArray.from_arrays([0, 1] * 50_000, ["a" * 20_000, "b" * 20_000])
    with pytest.raises(UserError, match="unpacks to more"):
        grid_of(as_parquet(pa.table({"label": labels}), store_schema=store_schema))


@pytest.mark.usefixtures("public")
def test_many_levels_in_many_columns_are_within_the_public_limits():
    levels = [f"level {n}" for n in range(4_900)]
    labels = pa.DictionaryArray.from_arrays([n % 4_900 for n in range(100_000)], levels)
    grid = grid_of(as_parquet(pa.table({f"c{n}": labels for n in range(20)})))
    assert grid.columns[-1][99_999].as_py() == "level 1999"


@pytest.mark.usefixtures("public")
def test_a_long_shared_string_is_refused():
    with pytest.raises(UserError, match="unpacks to more"):
        grid_of(as_workbook(Data={"label": ["a" * 30_000] * 2_000}))


def test_a_view_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "LOCAL", replace(limits.LOCAL, job_seconds=0.5))
    data = as_database(
        "CREATE VIEW v AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) "
        "SELECT max(n) FROM r"
    )
    with pytest.raises(UserError, match="takes too long"):
        grid_of(data, sheet="v")
