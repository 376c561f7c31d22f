"""The reader and every export must make the same, hand-worked value of each spelling."""

import math
import sqlite3
from datetime import date, datetime, time, timedelta

import numpy as np
import psycopg
import pytest
import sqlglot

from core.data.read_options import ReadOptions
from core.data.schema import Column
from core.export.python import to_python
from core.export.self_check import run_python, run_sqlite
from core.export.sql import select, sql_notes, to_sql
from core.reading.reader import read_table
from core.reading.scoring import parse_value
from core.settings.sharing import DIALECTS
from tests.engines import balanced, grown, source_of

H, M = 3_600, 60
SPELLINGS = {
    "codes": {"1 EUR": 1, "2,500.5 EUR": 2500.5, "-3 EUR": -3, "EUR 4": 4},
    "accounts": {"$1,200.50": 1200.5, "($4.25)": -4.25, "7-": -7, "−3": -3, "∞": math.inf},
    "comma": {"1.234,5 €": 1234.5, "12,5\u00a0€": 12.5, "3\r": 3, "2\u202f000": 2000},
    "unit": {"50.3 kg": 50.3, "7kg": 7, "500 g": 0.5, "80 kg": 80, "2 lbs": 2 * 453_592.37 / 1e6},
    "lakh": {"8.5 Lakh": 8.5, "21 Lakh": 21, "1.5 Cr": 150, "9 Lakh": 9},
    "multiples": {"$950": 950, "$1.5k": 1500, "$2M": 2e6, "$30k": 30_000},
    "limits": {"<0.5": 0.499, "0.5": 0.5, "1.25": 1.25, "10": 10, ">10": 10.001, ">=12": 12},
    "wide": {"１２": 12, "３．５": 3.5, "－７": -7, "8": 8},
    "month": {"02/1997": "1997-02-01", "11/2003": "2003-11-01", "1998-07": "1998-07-01"},
    "spaced": {"21. 02. 1997": "1997-02-21", "3. 4. 2001": "2001-04-03", "1.12.1999": "1999-12-01"},
    "far": {"0001-01-01": "0001-01-01", "9999-12-31": "9999-12-31", "1600-02-29": "1600-02-29"},
    "far slashed": {"31/12/9999": "9999-12-31", "02/01/0001": "0001-01-02"},
    "impossible": {
        **{f"1{n}/02/2023": f"2023-02-1{n}" for n in range(9)},
        **{"29/02/2023": None, "2023-02-30": None},
    },
    "named": {
        "Fri, 15 Mar 2024": "2024-03-15",
        "March 4th, 2024": "2024-03-04",
        "04DEC2021": "2021-12-04",
        "7-Aug-99": "1999-08-07",
        "Sept 2020": "2020-09-01",
        "2024年3月9日": "2024-03-09",
    },
    "born": {"20/04/35": "1935-04-20", "15/03/95": "1995-03-15", "01/02/03": "2003-02-01"},
    "zoned": {
        "2024/03/04 4:45:06 PM GMT+5:30": "2024-03-04T11:15:06",
        "2024/03/04 12:05:00 AM GMT-8": "2024-03-04T08:05:00",
        "2024/03/05 12:30 p.m. EST": "2024-03-05T17:30:00",
        "2024-03-06T10:00:00.25-0330": "2024-03-06T13:30:00.25",
        "2024-03-07T10:00+02:00": "2024-03-07T08:00:00",
        "2024-03-08T10:00:00Z": "2024-03-08T10:00:00",
    },
    "serial date": {
        "45510": "2024-08-06",
        "45510.75": "2024-08-06T18:00",
        "20240315": "2024-03-15",
    },
    "year date": {"1999": "1999-01-01", "2024": "2024-01-01"},
    "clock": {"05:15": 5 * H + 15 * M, "17:44:30": 17 * H + 44 * M + 30, "0:00": 0},
    "halves": {
        "12:05 AM": 5 * M,
        "12:30 pm": 12.5 * H,
        "5 PM": 17 * H,
        "4:45:06 PM GMT+5:30": 60_306,
    },
    "offsets": {"17:44-05:00": 17 * H + 44 * M, "02:00-05:00": 2 * H, "9:00-04:00": 9 * H},
    "dotted": {"18.00.00": 18 * H, "00.30.15": 30 * M + 15, "9.05.00": 9 * H + 5 * M},
    "hours": {"30:15:00": 30 * H + 15 * M, "-0:00:30": -30, "2 days, 1:00:00": 49 * H},
    "negative days": {  # As Python, pandas and PostgreSQL write them.
        "-1 day, 23:00:00": -H,
        "-2 days +01:30:00": -46.5 * H,
        "1 days 02:00:00": 26 * H,
        "-25:00:00": -25 * H,
    },
    "hours and minutes": {"30:15": 30 * H + 15 * M, "1:05": 65 * M},
    "laps": {"1:23.45": 83.45, "45:12": 45 * M + 12, "1:02:11": H + 2 * M + 11},
    "words": {
        "1h 25m": 85 * M,
        "45 mins": 45 * M,
        "2 days, 3 hours and 10 seconds": 51 * H + 10,
        "1.5 hrs": 90 * M,
        "PT2H5S": 2 * H + 5,
        "1 week": 168 * H,
    },
}


def read(name):
    """The column, its cells with two gaps, what the reader made of them, and what is right."""
    cells = [*SPELLINGS[name], "?", ""]
    options = ReadOptions(header=True, columns={name: {"kind": "date"}} if " date" in name else {})
    table = read_table(source_of([name, "y"], [[cell, "a"] for cell in cells]), options)
    right = [
        (datetime.fromisoformat(v) - datetime(1970, 1, 1)).total_seconds() if type(v) is str else v
        for v in (*SPELLINGS[name].values(), None, None)
    ]
    column = table.columns[0]
    return column, cells, column.encode(table.frame[name]), np.array(right, float)


def sieve(column, values):
    """A tree that gives each of the values a leaf of its own, which no value near it reaches."""
    known = values[np.isfinite(values)]
    step = 0.002 if column.kind == "date" else 1e-7
    lower = [v - step for v in known if column.kind != "date" or v > -62_135_596_800]
    model = balanced({*known.tolist(), *map(float, lower), 1e10}, column)
    return model, model.tree.apply(values.reshape(-1, 1)).tolist()


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_reader_and_typing_back(name):
    column, _, found, right = read(name)
    np.testing.assert_allclose(found, right, rtol=1e-15)
    for value in found[np.isfinite(found)]:
        assert parse_value(column, column.spell(value)) == value


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_exports(run, name):
    column, cells, found, _ = read(name)
    model, leaves = sieve(column.replace(rare_markers=None), found)
    expected = [
        None if SPELLINGS[name].get(c, 0) is None else leaf
        for c, leaf in zip(cells, leaves, strict=True)
    ]
    assert run(model, [name], [[cell] for cell in (*cells, "soon")]) == [*expected, None]


def test_an_impossible_date_that_training_had_is_missing(run):
    column, cells, found, _ = read("impossible")
    model, leaves = sieve(column, found)
    assert run(model, ["impossible"], [[cell] for cell in cells]) == list(leaves)


@pytest.mark.parametrize("name", ["codes", "accounts", "month", "spaced", "named"])
def test_a_project_that_recorded_no_spellings_reads_the_common_ones(run, name):
    column, cells, found, _ = read(name)
    model, leaves = sieve(column.replace(written=None, unit=""), found)
    assert run(model, [name], [[cell] for cell in cells]) == leaves


@pytest.mark.parametrize(
    ("name", "stored", "values"),
    [
        ("comma", [1234.5, 0.125], [1234.5, 0.125]),
        ("codes", [True, False], [1, 0]),
        ("spaced", [date(1997, 2, 3), date(1970, 1, 2)], [854_928_000, 86_400]),
        ("month", [datetime(1970, 1, 2, 0, 0, 30)], [86_430]),
        ("dotted", [time(17, 30), time(0, 0, 1, 500_000)], [17.5 * H, 1.5]),
        ("words", [timedelta(hours=30), timedelta(days=2)], [30 * H, 48 * H]),
    ],
)
def test_a_column_may_be_stored_with_its_type(run, name, stored, values):
    model, leaves = sieve(read(name)[0], np.array([*values, np.nan]))
    assert run(model, [name], [[value] for value in (*stored, None)]) == leaves


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark"])
def test_the_other_dialects_parse(dialect):
    for name in ("accounts", "multiples", "limits", "named", "zoned", "serial date", "words"):
        column, _, found, _ = read(name)
        assert sqlglot.parse_one(to_sql(sieve(column, found)[0], dialect), dialect).selects


@pytest.mark.parametrize("dialect", DIALECTS)
def test_only_the_spellings_that_the_column_had_are_read(dialect):
    codes, month = (to_sql(balanced([0.0], read(name)[0]), dialect) for name in ("codes", "month"))
    assert ("EUR" in codes, "USD" in codes, "€" in codes) == (True, False, False)
    assert "jan" not in month


def by_label(name, labels, **changes):
    rows = [[label, 1, f"is {label}"] for label in labels] * 3
    return grown(source_of([name, "one", "y"], rows), **{"reading.header": True}, **changes)[0]


@pytest.mark.parametrize(
    ("labels", "cells"),
    [
        (["02116", "10001", "01002"], ["2116", "10001.0", "01002\r"]),
        (["02116", "10001", "01002"], [2116, 10001, 1002]),
        (["TRUE", "FALSE"], ["t", "0"]),
        (["${java.version}", "two\nlines", "a\\n"], ["${java.version}", "two\nlines", "a\\n"]),
    ],
)
def test_spellings_of_one_label_match(run, labels, cells):
    found = run(by_label("x", labels), ["x"], [[cell] for cell in cells])
    assert found == [f"is {label}" for label in labels]


def test_a_renamed_column_is_read_under_the_files_name(run):
    model = by_label("Q1", ["a", "b"], **{"reading.names": ["answer"]})
    assert run(model, ["Q1"], [["b"], ["a"]]) == ["is b", "is a"]
    assert run_python(to_python(model), ["answer"], [["b"]]) == ["is b"]


def test_no_name_is_given_twice():
    names = ["x", "Prediction", "tl_x", "y"]
    model, _ = grown(source_of(names, [[n, "old", 1, "ab"[n > 4]] for n in range(10)]))
    database = sqlite3.connect(":memory:")
    database.executescript(f"CREATE TABLE data ({', '.join(names)})")
    found = [column[0] for column in database.execute(to_sql(model)).description]
    assert found == [*names, "tl_x_2", "tl_reason", "segment", "tl_prediction", "probability"]
    assert "the tree's is tl_prediction" in sql_notes(model, "sqlite")[0]
    assert run_sqlite(to_sql(model), names, [[7, "old", 1, "b"]]) == ["b"]


def test_other_outputs_and_another_table():
    model = balanced([1.0])
    outputs = {"leaf": (model, range(3)), "its name": (model, [None, "low", None])}
    query = "WITH data AS (SELECT 0 AS x UNION SELECT 5) " + select(model.schema, outputs, "sqlite")
    rows = sqlite3.connect(":memory:").execute(query).fetchall()
    assert rows == [(0, 0, None, 1, "low"), (5, 5, None, 2, None)]


def test_names_that_a_warehouse_changes_are_told():
    model = balanced([1.0], Column(name="size (cm)", kind="number"))
    assert "`size _cm_`" in to_sql(model, "bigquery")
    assert "size _cm_" in sql_notes(model, "bigquery")[0]
    assert not sql_notes(model, "snowflake")
    assert "looks for X." in sql_notes(balanced([1.0]), "snowflake")[0]


@pytest.mark.parametrize(
    ("name", "definition", "literal", "value"),
    [
        ("Age", "Age int", "40", 40),
        ("Age", '"Age" text', "'40'", 40),
        ("Price", "Price money", "1234.5", 1234.5),
        ("day", "day date", "'1970-02-03'", 33 * 86_400),
        ("day", "day timestamptz", "'1970-02-03 02:00+02'", 33 * 86_400),
    ],
)
def test_postgres_tables_as_people_create_them(postgres, name, definition, literal, value):
    column = Column(name=name, kind="date" if name == "day" else "number")
    model, leaves = sieve(column, np.array([float(value)]))
    with postgres.transaction(force_rollback=True):
        postgres.execute("SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL TimeZone = 'Asia/Kolkata'")
        postgres.execute(f"CREATE TEMPORARY TABLE data ({definition})")
        postgres.execute(f"INSERT INTO data VALUES ({literal})")
        query = f"SELECT prediction FROM ({to_sql(model, 'postgres')}) AS scored"
        assert [row[0] for row in postgres.execute(query)] == leaves


def test_postgres_names_a_column_that_is_absent_in_either_case(postgres):
    query = to_sql(balanced([1.0], Column(name="Age", kind="number")), "postgres")
    with pytest.raises(psycopg.Error, match="There is no column Age"), postgres.transaction():
        postgres.execute(f"WITH data AS (SELECT 1 AS other) {query}")


def test_only_what_training_took_for_missing_is_missing(run):
    rows = [[f"{n} kg", "ab"[n > 40]] for n in range(80)] + [["refused", "c"], ["-9", "c"]] * 12
    model, _ = grown(source_of(["Mass", "y"], rows), **{"reading.markers": ["-9"]})
    cells = ["3 kg", "refused", "-9", "-9.0 kg", " N/A", None, "3 stone", "declined"]
    assert run(model, ["Mass"], [[cell] for cell in cells]) == [*"accccc", None, None]


@pytest.mark.parametrize(("rare", "with_digit"), [("Ann Lee", None), ("Ann Lee 07.1.2", "c")])
def test_a_rare_spelling_is_missing_without_being_named(run, rare, with_digit):
    rows = [[str(n), "ab"[n > 40]] for n in range(80)] + [["", "c"]] * 12 + [[rare, "c"]]
    model, _ = grown(source_of(["Mass", "y"], rows))
    cells = ["3", rare, "declined", "3 stone"]
    assert run(model, ["Mass"], [[cell] for cell in cells]) == [*"acc", with_digit]
    assert "Lee" not in to_sql(model) + to_python(model) + model.schema.model_dump_json()


def test_a_row_with_an_unreadable_cell_gets_a_reason():
    model, module = balanced([1.0]), {}
    exec(to_python(model), module)
    query = "WITH data AS (SELECT 0 AS x UNION SELECT '1,5') " + to_sql(model)
    found = sqlite3.connect(":memory:").execute(f"SELECT tl_reason, segment FROM ({query})")
    assert found.fetchall() == [(None, 2), ("x cannot be read as a number", None)]
    assert [module["reason"]({"x": x}) for x in (0, "1,5")] == [
        None,
        "x cannot be read as a number",
    ]


@pytest.mark.parametrize("name", ["x", "codes"])
def test_a_float32_means_its_shortest_decimal(run, name):
    model = balanced([0.3], read(name)[0] if name in SPELLINGS else None)
    assert run(model, [name], [[np.float32(0.3)], [np.float32(0.31)]]) == [1, 2]


def test_a_flag_may_come_back_as_words(run):
    model, _ = grown(source_of(["flag", "y"], [[n % 2, "ab"[n % 2]] for n in range(20)]))
    assert run(model, ["flag"], [["True"], [" no"], ["1"], ["F"], ["yes"]]) == list("babab")
