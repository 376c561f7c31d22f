"""Cells, rows and columns that resemble something else, each beside the real thing. Simulated."""

import csv
import io
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

import core
from core.data.read_options import ReadOptions
from core.data.source import Source
from core.export.self_check import run_python, run_sqlite
from core.reading.frames import encode_frame
from core.reading.layout import ModelHints
from core.reading.loading import load_grid
from core.reading.ordinal import find_scale
from core.reading.reader import read_table
from core.reading.scoring import MismatchError


def text_of(rows):
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", "401K|403B|457B"),
        ("x", "10D|12H|3S|2D"),
        ("x", "1W|3M|6M|1D"),
        ("product_code", "3M|7M|12M"),
        ("x", "08:00-12:00|08:00-16:00|9:00-17:00|18:00-02:00"),
        ("x", "P1W|P1M|P3M"),
        ("score", "21:15|21:19|18:21"),
        ("x", "|".join([f"21:{n}" for n in range(8, 20)])),
        ("x", "Market 2023|Marathon 2024|Junior 2022"),
        ("region", "NA|EMEA|APAC"),
    ],
)
def test_codes_stay_as_written(read_cells, name, cells):
    assert read_cells(cells.split("|") * 3, name=name)[1] == cells.split("|") * 3


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("x", "$10/hr|$12.50/hr|$20/hr", 10),
        ("x", "Rs. 1,20,000|Rs. 500|Rs 7", 120_000),
        ("x", "2,000 sq. ft.|850 sq ft|900 sq ft", 2_000),
        ("x", "7 μg/l|5 µg/l|6 µg/l", 7),
        ("voltage", "12 V|24 V|5 V", 12),
        ("x", "5.30 p.m.|9 a.m.|10.15am", timedelta(hours=17.5)),
        ("x", "09:30 Uhr|14:05 Uhr", timedelta(hours=9.5)),
        ("song_length", "3:45|4:02", timedelta(seconds=225)),
        ("took (mm:ss)", "3:45|4:02", timedelta(seconds=225)),
        ("duration (hh:mm)", "3:45|4:02", timedelta(minutes=225)),
        ("x", "Mar-24|Dec-23", datetime(2024, 3, 1)),
        ("x", "0000-00-00|2024-03-04|2024-03-05", None),
        ("D.O.B.", "20/04/45|14/02/88", datetime(1945, 4, 20)),
        ("snack_date", "20/04/45|14/02/88", datetime(2045, 4, 20)),
        ("maturity", "20/04/55|14/02/45|14/02/30", datetime(2055, 4, 20)),
        ("OrderDate", "45510|45000", datetime(2024, 8, 6)),
        ("sales to date", "45510|45000", 45_510),
        ("date", "2024|1999", 2_024),
    ],
)
def test_values_as_people_write_them(read_cells, name, cells, first):
    assert read_cells(cells.split("|") * 3, name=name)[1][0] == first


@pytest.mark.parametrize("cell", ["1 - Very poor", "020 7946 0958", "2024. 3. 14."])
def test_spaces_inside_cells_are_no_separator(read, cell):
    assert list(read("x,y\n" + f"{cell},a\n{cell},b\n" * 5).frame) == ["x", "y"]


@pytest.mark.parametrize(
    "scale",
    ["6-11 months|1-2 years|3-5 years", "25-50K|50-100K|100K+", "500-1k|1k-5k|5k+", "L|M|H"],
)
def test_bands_in_mixed_units(scale):
    assert find_scale(sorted(scale.split("|"))) == (scale.split("|"), [])


def test_a_scale_keeps_its_order_beside_a_label_for_no_answer():
    answers = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree", "Don't know"]
    frame = pd.DataFrame({"view": answers * 30, "y": list("aaabba") * 30})
    model = core.fit(frame, "y")
    assert model.study.table().columns[0].levels == tuple(answers)
    assert model.n_leaves == 3
    assert "Agree or higher" in model.export("rules")
    assert model.predict(frame[:6]).tolist() == list("aaabba")


def test_a_rating_keeps_its_order_too_unless_it_is_set_to_codes(read_cells):
    cells = ["1", "2", "3", "Refused"] * 5
    assert read_cells(cells)[0].columns[0].ordered
    assert not read_cells(cells, columns={"x": {"kind": "category"}})[0].columns[0].ordered


ROWS = [[f"Firm {chr(65 + n)}", n * 7 % 23 + 1, n * 5 % 17 + 1.5] for n in range(18)]


def sums(label, rows):
    return [label, sum(row[1] for row in rows), sum(row[2] for row in rows)]


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, ["Total", 12, 3.5]],
        [*ROWS, ["Max", 12, 3.5]],
        [*ROWS[:9], ["Colgate Total", "", 3.5], *ROWS[9:]],
        [*ROWS[:9], ["", 12, 3.5], *ROWS[9:]],
        [*([name, 52 + a / 999, 13 + b / 999] for name, a, b in ROWS), ["", 52.02, 13.002]],
        [["Firm Z", "absent", "ND"], *ROWS],
        [["S1", "broken", "lost"], *([f"S{n}", *row[1:]] for n, row in enumerate(ROWS, 2))],
        [["purple", "huge", "maybe"], *[["red", "big", "yes"], ["blue", "small", "no"]] * 12],
    ],
)
def test_real_rows_are_kept(read, rows):
    assert len(read(text_of([["name", "staff", "sales"], *rows])).frame) == len(rows)


@pytest.mark.parametrize(
    "rows",
    [
        [sums("", ROWS), *ROWS],
        [*ROWS[:9], sums("", ROWS[:9]), *ROWS[9:], sums("", ROWS[9:]), sums("Total", ROWS)],
        [["", 2, 2.5], *ROWS[1:], sums("", [["", 2, 2.5], *ROWS[1:]])],
        [*ROWS, ["Total", 9_000, 8_000]],
        [*ROWS, ["Median", 11, 9.5], ["Std dev", 6.1, 4.2], ["Min", 1, 1.5], ["Max", 23, 17.5]],
    ],
)
def test_sums_without_a_label_and_statistics_are_skipped(read, rows):
    assert len(read(text_of([["name", "staff", "sales"], *rows])).frame) == len(ROWS)


def test_a_survey_whose_second_row_names_its_answers(read):
    rows = [[100 + n, "Car" * (n % 2), "Bus" * (n % 3 > 0), "uv"[n % 2]] for n in range(20)]
    header = [["ID", "Which?", "", "Age"], ["", "Car", "Bus", "Response"]]
    assert read(text_of([*header, *rows])).frame.shape == (20, 4)


def test_times_periods_and_ratings_of_statistical_files(read, values, tmp_path):
    frame = pd.DataFrame({"took": [100_000.0, 5, 5, None], "at": 60.0, "rating": [1.0, 2, 3, 4]})
    pyreadstat.write_sav(
        frame,
        str(path := tmp_path / "table"),
        variable_format={"took": "TIME8", "at": "TIME8"},
        variable_value_labels={"rating": {1: "Bad", 4: "Great"}},
    )
    found = values((table := read(path.read_bytes())).frame)
    assert found["took"] == [timedelta(seconds=n) for n in (100_000, 5, 5)] + [None]
    assert [column.kind for column in table.columns] == ["duration", "time", "number"]

    labels = {"rating": {1: "Bad", 3: "So so", 5: "Great"}}
    pyreadstat.write_sav(
        pd.DataFrame({"rating": range(1, 6)}), str(path), variable_value_labels=labels
    )
    assert read(path.read_bytes()).columns[0].ordered

    months = pd.DataFrame(dict.fromkeys("mq", pd.to_datetime(["2024-04-01", "1959-10-01"])))
    months.to_stata(path, convert_dates={"m": "tm", "q": "tq"}, write_index=False)
    assert values(read(path.read_bytes()).frame) == values(months)


def test_infinite_dates_are_the_ends_of_the_calendar(values):
    days = pa.array([2**31 - 1, 0, None, 1 - 2**31], pa.date32())
    moments = pa.array([2**62, 0, None, -(2**62)], pa.timestamp("ms", "UTC"))
    found = values(read_table(Source.from_frame(pa.table({"a": days, "b": moments}))).frame)
    ends = [datetime(9999, 12, 31, 23, 59, 59), datetime(1970, 1, 1), None, datetime(1, 1, 1)]
    assert found == {"a": ends, "b": ends}


def test_an_arff_row_may_end_in_a_comma(read):
    text = "@relation r\n@attribute a real\n@attribute b {u,v}\n@data\n1,u\n2,v,\n"
    assert read(text).frame.shape == (2, 2)


SIZES = range(10, 50)
ANSWERS = ["high" if n >= 30 else "low" for n in SIZES]


def fitted(spell, name="x"):
    return core.fit(pd.DataFrame({name: list(map(spell, SIZES)) * 3, "y": ANSWERS * 3}), "y")


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (lambda n: f"{n}m 5s", lambda n: f"{n}:05"),
        (lambda n: f"{n}h 5m", lambda n: f"{n}:05"),
        (lambda n: date(2024, 1, 1) + timedelta(n), lambda n: 45_292 + n),
        (lambda n: "18-24" if n < 30 else "won't", lambda n: "18–24" if n < 30 else "won’t"),
    ],
)
def test_a_file_to_score_in_another_spelling(trained, new):
    assert fitted(trained).predict(pd.DataFrame({"x": map(new, SIZES)})).tolist() == ANSWERS


def test_minutes_that_a_spreadsheet_took_for_hours_stop_the_scoring():
    model = fitted(lambda n: f"{n // 4}m {n % 4 * 15}s")
    with pytest.raises(MismatchError, match="minutes and seconds taken for hours"):
        model.predict(pd.DataFrame({"x": [time(n // 4, n % 4 * 15) for n in SIZES]}))


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("x", lambda n: f"Rs. {n},000"),
        ("x", lambda n: f"${n}/hr"),
        ("x", lambda n: f"{n // 5}.{n % 5}0 p.m."),
        ("x", lambda n: f"{n // 5}:{n % 5}0 Uhr"),
        ("x", lambda n: f"{date(1990 + n, 1 + n % 12, 1):%b-%y}"),
        ("order_date", lambda n: 45_000 + n),
        ("song", lambda n: f"{n}:30"),
    ],
)
def test_the_exports_read_these_spellings_too(name, spell):
    model, rows = fitted(spell, name), [[spell(n)] for n in SIZES]
    assert model.study.table().columns[0].continuous
    assert run_python(model.export("python"), [name], rows) == ANSWERS
    assert run_sqlite(model.export("sql", dialect="sqlite"), [name], rows) == ANSWERS


@pytest.mark.parametrize(
    ("name", "role"),
    [
        *((name, "group") for name in ("MRN", "email", "customer_name", "USUBJID", "order_id")),
        *((name, "predictor") for name in ("store_id", "ProductID")),
    ],
)
def test_people_are_groups_and_stores_are_predictors(name, role):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: np.arange(600) % 60, "y": random.choice(["a", "b"], 600)})
    assert core.fit(frame.assign(x=random.random(600)), "y").study.prepared().roles[name] == role


@pytest.mark.parametrize(
    ("name", "fixed", "role"),
    [("k", True, "group"), ("k", False, "predictor"), ("city", True, "predictor")],
)
def test_labels_that_can_only_be_memorised_are_the_group(name, fixed, role):
    random, owner = np.random.default_rng(0), np.arange(600) % 150
    y = random.choice(["a", "b"], 600)
    frame = pd.DataFrame({name: [f"K{n}" for n in owner], "y": y[owner] if fixed else y})
    assert core.fit(frame.assign(x=random.random(600)), "y").study.prepared().roles[name] == role


def test_a_column_that_has_lost_all_its_values_stops_the_scoring():
    model = fitted(str)
    assert len(model.predict(pd.DataFrame({"x": [None] * 3}))) == 3
    with pytest.raises(MismatchError, match="missing in all 40 rows"):
        model.predict(pd.DataFrame({"x": [None] * 40}))


def test_two_digit_years_fall_where_the_training_dates_did():
    model = fitted(lambda n: date(1920 + n, 3, 14))
    new = pd.DataFrame({"x": [f"14/03/{20 + n}" for n in SIZES]})
    assert model.predict(new).tolist() == ANSWERS


def test_an_estimators_booleans_can_come_back_as_words():
    X, y = pd.DataFrame({"flag": [True, False] * 5}), ["u", "v"] * 5
    model = core.TreeClassifier().fit(X, y).model_
    for new in (X, X.astype(str)):
        assert model.explain(new)["prediction"].tolist() == y
    assert run_python(model.export("python"), ["flag"], [["True"], ["false"]]) == y[:2]


def test_a_model_that_took_one_row_of_a_longer_header_finds_its_columns():
    rows = [[n, n % 3, n % 5] for n in range(20)]
    source = Source.from_bytes(
        "new", text_of([["id", "Rank", ""], ["", "Tea", "Milk"], *rows]).encode()
    )
    expected = ModelHints(frozenset({"id", "rank", "column_3"}), frozenset())
    assert load_grid(source, ReadOptions(), expected).header == ["id", "Rank", ""]


def test_a_model_that_asks_about_no_column_takes_any_frame():
    assert encode_frame(pd.DataFrame({"a": [1, 2]}), []).shape == (2, 0)
