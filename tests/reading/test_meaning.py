"""Small tables whose cells are easy to misread, with the right values. All are simulated."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data.read_options import ReadOptions
from core.data.schema import Column
from core.data.source import Source
from core.errors import UserError
from core.export import python, scoring_plan
from core.export.scored_file import score_file
from core.reading import dates, labels, numbers, times
from core.reading.ordinal import find_scale
from core.reading.reader import read_table
from core.reading.scoring import parse_value
from core.settings import Settings
from core.study.study import Study


def study_of(cases, name, **changes):
    return Study(Source.from_path(next(cases.glob(f"{name}.*"))), Settings().set(changes))


@pytest.mark.parametrize(
    "name",
    [
        *("far_date", "time_of_day", "duration", "units", "detection_limit", "namibia"),
        *("birth_years", "percent", "decimal_marks", "booleans", "postcodes", "diagnosis_codes"),
    ],
)
def test_new_rows_get_the_right_answers(cases, name):
    codes = {"icd": {"kind": "category"}} if name == "diagnosis_codes" else {}
    study = study_of(cases, name, **{"reading.columns": codes})
    new = Source.from_path(next(cases.glob(f"{name}_new.*")))
    scored = score_file(study.model(), new, study.settings.reading).frame
    assert scored["prediction"].tolist() == scored["y"].tolist()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("typed_numbers", r"11(\.\d+)?"),
        ("time_of_day", r"(16:5|17:0)\d"),
        ("duration", r"(29|30) h.*"),
        ("units", r"(79|80)(\.\d+)? kg"),
        ("half_swapped", r"2023-0(6-30|7-01)"),
    ],
)
def test_one_cut_in_the_columns_own_form(cases, name, shown):
    model = study_of(cases, name).model()
    assert model.tree.n_leaves == 2
    assert re.fullmatch(shown, model.schema.columns[0].spell(model.tree.split(0).threshold))


def test_what_is_said_of_doubtful_columns(cases):
    def table(name):
        return study_of(cases, name).table()

    assert "swapped the day and the month" in table("half_swapped").notes[0]
    assert table("diagnosis_codes").columns[0].lookalikes == ("250.0", "250.00")
    assert table("multiselect").columns[0].levels == ("1", "1,2", "1,3", "2", "2,3", "3")
    assert table("likert").columns[0].ordered
    limits = table("detection_limit")
    assert limits.columns[0].shown(limits.frame["crp"])[:3].tolist() == ["1.96", ">10", "4.89"]


def test_the_public_tables(shared_data):
    cars = read_table(Source.from_path(shared_data / "cars_train.xlsx"))
    units = {column.name: column.unit for column in cars.columns if column.unit}
    assert units == {"Engine": "CC", "Power": "bhp", "New_Price": "Lakh"}
    assert cars.frame.loc[0, ["Mileage", "Engine", "Power"]].tolist() == [26.6, 998, 58.16]
    assert sum("mixes units" in note for note in cars.notes) == 2
    air = read_table(Source.from_path(shared_data / "AirQualityUCI.csv"))
    assert (air.columns[1].kind, air.frame["Time"][0]) == ("time", timedelta(hours=18))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["<=50K", ">50K"], "category"),
        (["1 Low", "2 Medium", "3 High"], "category"),
        (["1A", "2A", "3A", "4A"], "category"),
        (["2D", "3D"], "category"),
        (["1st", "2nd", "3rd"], "category"),
        (["1.2.3", "1.2.4", "2.0.1"], "category"),
        (["5 min", "10 min", "25 min"], "number"),
        ([*map(str, range(20)), "20+"], "number"),
        (["1,3", "1,7", "2,0", "3,3"], "number"),
        (["1", "1,5", "2", "2,5"], "number"),
        (["10.03.04", "11.03.04"], "date"),
        (["23:10", "25:40"], "duration"),
    ],
)
def test_what_only_looks_like_another_kind(read_cells, cells, kind):
    assert read_cells(cells * 3)[0].columns[0].kind == kind


def test_stored_values_keep_their_types(values):
    stored = pa.table(
        {
            "price": pa.array([Decimal("11.377"), None, Decimal("0.100")]),
            "took": pa.array([90, None, 108_900], pa.duration("s")),
            "at": [time(17), time(0, 0, 1), None],
            "ends": [date(9999, 12, 31), date(1, 1, 1), None],
            "sent": pa.array([0, 1, None], pa.timestamp("s", "Asia/Kolkata")),
            "size": pa.DictionaryArray.from_arrays([2, 0, None], ["z", "y", "x"], ordered=True),
            "text": ["0,5", "1,5", "2,5"],
        }
    )
    table = read_table(Source.from_frame(stored))
    assert values(table.frame) == {
        "price": [11.377, None, 0.1],
        "took": [timedelta(seconds=90), None, timedelta(hours=30, minutes=15)],
        "at": [timedelta(hours=17), timedelta(seconds=1), None],
        "ends": [datetime(9999, 12, 31), datetime(1, 1, 1), None],
        "sent": [datetime(1970, 1, 1), datetime(1970, 1, 1, 0, 0, 1), None],
        "size": ["x", "z", None],
        "text": [0.5, 1.5, 2.5],
    }
    assert (table.columns[5].levels, table.columns[5].ordered) == (("z", "x"), True)
    assert table.columns[1].shown(table.frame["took"])[2] == "30 h 15 min"


def test_stored_values_among_text(values):
    mixed = {
        "weight": [11.377, "n/a", "1,5", 2],
        "share": [0.8, "50%", 0.1, None],
        "day": [datetime(2024, 8, 5), 45510, "2024-08-07", "?"],
        "took": [time(5), timedelta(hours=30), "1h 25m", None],
    }
    assert values(read_table(Source.from_frame(pd.DataFrame(mixed))).frame) == {
        "weight": [11.377, None, 1.5, 2],
        "share": [0.8, 0.5, 0.1, None],
        "day": [*(datetime(2024, 8, day) for day in (5, 6, 7)), None],
        "took": [*(timedelta(minutes=n) for n in (300, 1_800, 85)), None],
    }
    days = Source.from_frame(pd.DataFrame({"day": [45510, 45511]}))
    frame = read_table(days, ReadOptions(columns={"day": {"kind": "date"}})).frame
    assert frame["day"][0] == datetime(2024, 8, 6)


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree|Somewhat disagree|Neither agree nor disagree|Agree|Strongly agree",
        "Not at all likely|Not very likely|Somewhat likely|Extremely likely",
        "very_low|LOW|Medium|high",
        "Never|Rarely|Sometimes|Often|Always",
        "XS|S|M|L|XL",
        "1 - Poor|2|3|4|5 - Excellent",
        "Under 18|18-24|25 to 34|100+",
        "$0 - $24,999|$25,000 - $49,999|$150,000+",
        "<10k|10k-50k|50k-1m|>1m",
        "(-5, 0]|(0, 10]|(10, 20]",
        "0|1|2|3+",
        "< 1 year|1 year|2 years|10+ years",
    ],
)
def test_scales_are_put_in_order(scale):
    steps = scale.split("|")
    assert find_scale(sorted(steps)) == (steps, [])


@pytest.mark.parametrize(
    "levels", ["red|green|blue", "hot|mild|cool", "1-5|3-9|10-12", "1|2|3", "S|C|Q", "A-1|B-2|C-3"]
)
def test_other_labels_are_no_scale(levels):
    assert find_scale(levels.split("|")) == ([], [])


def test_the_user_has_the_last_word_on_order(read_cells):
    def column(order):
        return read_cells(["low", "high", "mid"], columns={"x": {"order": order}})[0].columns[0]

    assert (column(None).levels, column(None).ordered) == (("low", "mid", "high"), True)
    assert column(["High", "none", "low", "mid"]).levels == ("high", "low", "mid")
    assert not column([]).ordered
    with pytest.raises(UserError, match="leaves out “mid”"):
        column(["low", "high"])


@given(
    st.datetimes().map(lambda moment: moment.replace(microsecond=0)),
    st.integers(-(10**9), 10**9),
    st.floats(allow_nan=False),
    st.sampled_from(["", "kg", "$", "%", "m", "EUR"]),
)
@settings(max_examples=15)
def test_what_is_shown_can_be_typed_back(moment, milliseconds, number, unit):
    seconds = (moment - datetime(1970, 1, 1)).total_seconds()
    for facts, value in (
        ({"kind": "date"}, seconds),
        ({"kind": "time"}, seconds % 86_400),
        ({"kind": "duration"}, milliseconds / 1_000),
        ({"kind": "number", "unit": unit, "decimal": ","}, number),
    ):
        column = Column(name="x", **facts)
        assert parse_value(column, column.spell(value)) == value


def test_a_typed_value_that_does_not_fit_is_explained():
    assert np.isnan(parse_value(Column(name="x", kind="time"), " "))
    with pytest.raises(UserError, match="Write it as in “17:30”"):
        parse_value(Column(name="x", kind="time"), "25:00")
    with pytest.raises(UserError, match=r"12\.5 kg"):
        parse_value(Column(name="x", kind="number", unit="kg"), "5 EUR")


PIECES = [*"-1 ,.:/a<$(hé０", "1,", "00", " 111", "1h ", "jan", "mon", "--a", "1-", " to "]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=2), st.sampled_from(PIECES))
@settings(max_examples=25)
def test_no_pattern_is_stalled_by_repetitive_text(read_cells, pieces, ending):
    """A pattern that backtracks would not finish on these, however long the test were given."""
    for repeats in (35, 20_000):
        cell = "".join(pieces) * repeats + ending + " please select"
        for test in (numbers.is_quantity, dates.is_date, times.is_time_or_duration, labels.is_word):
            assert test(cell) in (True, False)
        column = read_cells([cell, cell.upper(), "other"] * 2, header=True)[0].columns[0]
        assert scoring_plan.LabelSteps.of(column).missing
        for kind, (read, *_) in python.READERS.items():
            found = read(cell, **python._spellings(Column(name="x", kind=kind)))
            assert found == (cell.strip() if kind in ("category", "text") else None)
