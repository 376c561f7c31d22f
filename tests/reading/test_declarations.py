"""What SPSS, Stata and SAS files declare is kept: codes, kinds, dates and the weight.

The files are simulated.
"""

import json
import sqlite3
import struct
from contextlib import closing
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest

from core import fit, load
from core.data.source import Source
from core.reading.scoring import missing_if_marked
from core.study import link
from core.study.study import Study
from core.study.workspace import Workspace

TRUST = {"trust": {0: "No trust", 10: "Full trust"}}
REGIONS = {"region": {1: "North", 2: "Coast", 3: "Hills", 9: "Refused"}}


def saved(path, columns, **declared):
    write = {".sav": "write_sav", ".dta": "write_dta", ".xpt": "write_xport"}[path.suffix]
    getattr(pyreadstat, write)(pd.DataFrame(columns), path, **declared)
    return path


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
@pytest.mark.parametrize("kind", ["number", "category"])
def test_a_short_file_keeps_the_kind_of_training(tmp_path, suffix, kind):
    trust = np.arange(220) % 11
    columns = {"trust": trust, "voted": np.where(trust > 6, "Yes", "No")}
    path = saved(tmp_path / f"all{suffix}", columns, variable_value_labels=TRUST)
    model = fit(path, "voted", **{kind: ["trust"]})
    for few, expected in (([10, 9, 0], ["Yes", "Yes", "No"]), ([10], ["Yes"])):
        path = saved(tmp_path / f"few{suffix}", {"trust": few}, variable_value_labels=TRUST)
        assert model.predict(path).tolist() == expected


def test_a_file_of_codes_is_scored_as_its_labels_are(tmp_path):
    region = np.tile([1.0, 2, 3, 9], 50)
    columns = {"region": region, "voted": np.where(np.isin(region, [2, 9]), "Yes", "No")}
    path = saved(
        tmp_path / "all.sav", columns, variable_value_labels=REGIONS, missing_ranges={"region": [9]}
    )
    fit(path, "voted").save(tmp_path / "tree.json")
    model, expected = load(tmp_path / "tree.json"), ["No", "Yes", "No", "Yes"]
    (tmp_path / "codes.csv").write_text("region,age\n1,40\n2.0,40\n3,40\n9,40\n")
    assert model.predict(tmp_path / "codes.csv").tolist() == expected
    exec(model.export("python"), module := {})
    assert [module["predict"]({"region": code}) for code in (1, 2.0, "3", 9)] == expected


def test_codes_that_spell_other_labels_are_not_taken_for_them(tmp_path, read):
    labels = {"children": {1: "0", 2: "1", 3: "2 or more"}}
    path = saved(tmp_path / "all.sav", {"children": [1, 2, 3]}, variable_value_labels=labels)
    (column,) = read(path.read_bytes()).columns
    assert (column.levels, column.aliases) == (("0", "1", "2 or more"), {})


def test_a_labelled_column_can_be_read_as_its_codes(tmp_path, read):
    path = saved(tmp_path / "all.sav", {"region": [1, 2, 3]}, variable_value_labels=REGIONS)
    table = read(path.read_bytes(), columns={"region": {"kind": "number"}})
    assert table.frame.region.tolist() == [1, 2, 3]


MARCH = datetime(2024, 3, 1)
DAYS = (MARCH - datetime(1960, 1, 1)).days
SPSS_SECONDS = (MARCH - datetime(1582, 10, 14)).total_seconds()
QUARTER_PAST = timedelta(hours=17, minutes=15)


@pytest.mark.parametrize(
    ("suffix", "display_format", "number", "expected"),
    [
        (".dta", "%tdDD/NN/CCYY", DAYS, MARCH),
        (".dta", "%-td", DAYS, MARCH),
        (".dta", "%dM_d,_CY", DAYS, MARCH),
        (".dta", "%tw", 64 * 52 + 9, datetime(2024, 3, 4)),
        (".dta", "%tmMon_CCYY", 64 * 12 + 2, MARCH),
        (".dta", "%tq", -1, datetime(1959, 10, 1)),
        (".dta", "%tcDDmonCCYY_HH:MM", DAYS * 86_400_000 + 62_100_000, MARCH + QUARTER_PAST),
        (".dta", "%tcHH:MM", 62_100_000, QUARTER_PAST),
        (".dta", "%ty", 2024, 2024),
        (".sav", "MOYR8", SPSS_SECONDS, MARCH),
        (".sav", "QYR8", SPSS_SECONDS, MARCH),
        (".sav", "WKYR10", SPSS_SECONDS, MARCH),
        (".sav", "DATETIME20", SPSS_SECONDS + 62_100, MARCH + QUARTER_PAST),
        (".sav", "MONTH3", 3, 3),
        (".xpt", "MONYY7.", DAYS, MARCH),
        (".xpt", "YYQ6.", DAYS, MARCH),
        (".xpt", "DDMMYYP10.", DAYS, MARCH),
        (".xpt", "DTDATE9.", DAYS * 86_400, MARCH),
        (".xpt", "TIMEAMPM8.", 62_100, QUARTER_PAST),
        (".xpt", "DOLLAR8.", DAYS, DAYS),
    ],
)
def test_a_display_format_makes_a_date(tmp_path, read, suffix, display_format, number, expected):
    formats = {"x": display_format}
    path = saved(tmp_path / f"a{suffix}", {"x": [number, np.nan]}, variable_format=formats)
    found = read(path.read_bytes()).frame.x
    assert (found[0], found.isna().tolist()) == (expected, [False, True])


def test_a_project_that_took_dates_for_numbers_still_does(tmp_path):
    week = np.arange(3_000.0, 3_100)
    columns = {"week": week, "y": np.where(week > 3_049, "late", "early")}
    path = saved(tmp_path / "a.dta", columns, variable_format={"week": "%tw"})
    fit(path, "y", number=["week"], use=["week"], test_size=0).save(tmp_path / "tree.json")
    project = json.loads((tmp_path / "tree.json").read_text()) | {"version": 2}
    project["settings"]["reading"]["columns"] = {}
    (tmp_path / "tree.json").write_text(json.dumps(project))
    model = load(tmp_path / "tree.json", path)
    assert model.study.table().find_column("week").kind == "number"
    assert model.predict(path).tolist() == columns["y"].tolist()


def test_the_weight_is_found_behind_text_labels_and_missing_codes(tmp_path, read):
    columns = {"name": ["a" * 20, "b"], "age": [30, 40], "adjustment": [0.5, 1.5], "y": [0, 1]}
    path = saved(
        tmp_path / "a.sav",
        columns,
        column_labels={"age": "Years"},
        missing_ranges={"age": [98, 99]},
    )
    data = bytearray(path.read_bytes())
    assert read(bytes(data)).declared_weight is None
    struct.pack_into("<i", data, 76, 5)  # The name takes three records of eight bytes.
    assert read(bytes(data)).declared_weight == "adjustment"
    assert read(bytes(data), names=("", "", "w")).declared_weight == "w"


def test_the_weight_of_statas_svyset_is_found(tmp_path, read):
    """No library writes this characteristic, so it is put in before the rows by hand."""
    data = saved(tmp_path / "a.dta", {"adjustment": [0.5], "y": [1.0]}, version=10).read_bytes()
    field = b"_dta".ljust(33, b"\0") + b"_svy_wvar".ljust(33, b"\0") + b"adjustment\0"
    end = data.index(struct.pack("<d", 0.5)) - 5
    data = data[:end] + struct.pack("<bi", 1, len(field)) + field + data[end:]
    assert read(data).declared_weight == "adjustment"


def test_the_declared_weight_is_the_weight_unless_it_is_given_another_role(tmp_path):
    columns = {"age": np.arange(60) % 7, "adjustment": np.arange(60) % 4 + 0.5, "y": [0, 1] * 30}
    data = bytearray((path := saved(tmp_path / "a.sav", columns)).read_bytes())
    struct.pack_into("<i", data, 76, 2)
    path.write_bytes(data)
    for options, role in (
        ({}, "weight"),
        ({"ignore": ["adjustment"]}, "unused"),
        ({"use": ["adjustment"]}, "predictor"),
    ):
        assert fit(path, "y", **options).study.prepared().roles["adjustment"] == role
    workspace = Workspace(link.from_params({}))
    workspace.open(Study(Source.from_bytes("upload.sav", bytes(data))))
    workspace.apply_requests()
    assert workspace.study.prepared().roles["adjustment"] == "weight"


@pytest.mark.parametrize(("low", "high"), [(97, 99), (90.5, np.inf), (-np.inf, -1)])
def test_a_range_of_missing_codes_is_missing_in_a_file_of_codes(tmp_path, low, high):
    inside = [-1, -9.5] if high < 0 else [97.5, 99]
    age = np.tile([20.0, 30, 60, 70, *inside], 30)
    voted = np.where((age == 20) | (age == 30), "No", np.where(np.isin(age, inside), "?!", "Yes"))
    declared = {"missing_ranges": {"age": [{"lo": low, "hi": high}]}}
    path = saved(tmp_path / "all.sav", {"age": age, "voted": voted}, **declared)
    fit(path, "voted", no_group=True, no_group_copies=True).save(tmp_path / "tree.json")
    model, codes = load(tmp_path / "tree.json"), pd.DataFrame({"age": [20, 70, *inside]})
    codes.to_csv(tmp_path / "codes.csv", index=False)
    expected = ["No", "Yes", "?!", "?!"]
    assert model.predict(tmp_path / "codes.csv").tolist() == expected
    typed = [missing_if_marked(model.fitted.model.schema.columns[0], one) for one in codes["age"]]
    assert np.isnan(typed).tolist() == [False, False, True, True]
    exec(model.export("python"), module := {})
    assert [module["predict"]({"age": code}) for code in codes["age"]] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        codes.to_sql("data", database)
        assert pd.read_sql(model.export("sql"), database)["prediction"].tolist() == expected
    counted = model.count(duckdb.connect().from_df(codes[2:]))
    assert counted.groupby("prediction")["rows"].sum()["?!"] == 2


def test_a_category_keeps_its_range_of_missing_codes(tmp_path, read):
    for low, high, markers in ((7, 9, ("7", "8", "9")), (7, np.inf, ("9",))):
        declared = {
            "variable_value_labels": REGIONS,
            "missing_ranges": {"region": [{"lo": low, "hi": high}]},
        }
        path = saved(tmp_path / "all.sav", {"region": [1.0, 2, 3, 9]}, **declared)
        assert read(path.read_bytes()).columns[0].markers == ("", *markers)
