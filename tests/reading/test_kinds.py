"""What each column is taken for, and what its cells become."""

import math

import pandas as pd
import pytest

from core.data.read_options import AmbiguousFileError
from core.data.source import Source
from core.reading.reader import read_table


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], ",", [1234.5, 12, 1e6]),
        (["1.234,5", "12", "1.000"], ";", [1234.5, 12, 1000]),
        (["1,5", "2,25", "3,125"], ",", [1.5, 2.25, 3.125]),
        (["1 234,5", "2\u00a0000", "3"], ";", [1234.5, 2000, 3]),
        (["1'234.5", "12,34,567", "3"], ";", [1234.5, 1234567, 3]),
        (["$1,200.50", "-$3", "($4.25)"], ",", [1200.5, -3, -4.25]),
        (["12,5 €", "−3 €", "EUR 4"], ";", [12.5, -3, 4]),
        (["12%", "0.5 %", "-3%"], ",", [12, 0.5, -3]),
        (["1e-3", "+2", "5.", ".5", "7-"], ",", [0.001, 2, 5, 0.5, -7]),
        (["1E-3", "$2", "-inf"], ",", [0.001, 2, -math.inf]),
        (["1", " ", "?", "NA", "N/A", "null", "#N/A", "-", "2"], ",", [1, *[None] * 7, 2]),
        (["20240315", "20240316", "9007199254740991"], ",", [20240315, 20240316, 2**53 - 1]),
    ],
)
def test_numbers(read_cells, cells, separator, expected):
    table, found = read_cells(cells, separator)
    assert (table.columns[0].kind, found) == ("number", expected)


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1,234", "2,500"], "\t"), (["1.234", "987"], ";")]
)
def test_an_unclear_decimal_mark_is_asked_for(read_cells, cells, separator):
    with pytest.raises(AmbiguousFileError, match="line") as raised:
        read_cells(cells, separator)
    choices = raised.value.question.choices.values()
    assert [read_cells(cells, separator, decimal=mark)[1][0] for mark in choices] == [1.234, 1234]


def test_another_column_settles_the_decimal_mark(read, values):
    assert values(read("a;b\n1.234;0,5\n2.500;1,5\n").frame)["a"] == [1234, 2500]
    assert values(read("a;b\n1.234;0.5\n2.500;1.5\n").frame)["a"] == [1.234, 2.5]


def test_a_stray_word_is_named_and_stays_out_of_the_schema(read_cells):
    table, found = read_cells([1, 2, "ask Ann", 4, 5])
    assert found == [1, 2, None, 4, 5]
    assert table.notes == ("x has “ask Ann” on line 4: not a number, so read as missing.",)
    assert table.columns[0].markers == ()


def test_a_label_among_few_numbers_is_no_stray(read_cells):
    table, _ = read_cells(["0", "1", "2"] * 20 + ["3+"] * 4)
    assert table.columns[0].levels == ("0", "1", "2", "3+")
    assert "“3+” on lines 62, 63, 64 and 65" in table.notes[0]


@pytest.mark.parametrize(
    "cells", [["01234", "90210", "1234"], ["9007199254740993", "9007199254740992"]]
)
def test_codes_keep_their_digits(read_cells, cells):
    table, found = read_cells(cells * 2)
    assert found == cells * 2
    assert "read as codes" in table.notes[0]


def test_markers_can_be_added_and_removed(read_cells):
    labels = ["None", "unknown", "NA", "-", "Na"]
    assert read_cells(labels)[1] == ["None", "unknown", None, "-", "Na"]
    assert read_cells(labels, columns={"x": {"remove_markers": ["NA"]}})[1] == labels
    assert read_cells(labels, markers=["unknown"])[1][1] is None
    table, found = read_cells(["1.5", "-999", "-999.0"], columns={"x": {"add_markers": ["-999"]}})
    assert found == [1.5, None, None]
    assert table.columns[0].markers == ("-999",)


def test_words_that_differ_in_case_or_spaces_are_one_label(read_cells):
    table, found = read_cells(["Yes", "yes ", "Yes", "NO", "No", "No", "Yes\u00a0"])
    assert found == ["Yes", "Yes", "Yes", "No", "No", "No", "Yes"]
    assert table.columns[0].aliases == {"NO": "No", "Yes\u00a0": "Yes", "yes ": "Yes"}
    assert "one label" in table.notes[0]


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["AABB", "AaBb", "aabb"], ["M", "m"]])
def test_short_codes_stay_apart_until_merged(read_cells, codes):
    table, found = read_cells(codes * 2)
    assert found == codes * 2
    answered = table.questions[0].answer(table.assumed, "Merge them")
    merged, found = read_cells(codes * 2, columns=answered.columns)
    assert len(set(found)) == 1
    assert not merged.questions


def test_numbers_as_a_category_stay_as_written_in_numeric_order(read_cells):
    table, found = read_cells(["10.0", "2.50", "2.5", "?"], columns={"x": {"kind": "category"}})
    assert table.columns[0].levels == ("2.5", "2.50", "10.0")
    assert found == ["10.0", "2.50", "2.5", None]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-04", "2024-12-25"],
        ["2024/3/4", "2024/12/25"],
        ["04/03/2024", "25/12/2024"],
        ["3/4/24", "12/25/24"],
        ["4.3.2024", "25.12.2024"],
        ["04-Mar-24", "25-DEC-24"],
        ["March 4th, 2024", "Wed, 25 December 2024"],
        ["2024年3月4日", "2024-12-25 00:00"],
    ],
)
def test_dates(read_cells, cells):
    table, found = read_cells([*cells, "?"])
    assert found == [pd.Timestamp("2024-03-04"), pd.Timestamp("2024-12-25"), None]
    assert (table.columns[0].kind, table.columns[0].timed) == ("date", False)


def test_two_digit_years_turn_at_fifty(read_cells):
    assert [day.year for day in read_cells(["15/03/49", "15/03/50"])[1]] == [2049, 1950]


def test_times_of_day(read_cells):
    table, found = read_cells(
        ["1/13/2024 12:05 AM", "1/13/2024 1:30:15 PM", "2024-01-13T10:00+02:00"]
    )
    assert found == [pd.Timestamp(f"2024-01-13 {time}") for time in ("0:05", "13:30:15", "8:00")]
    assert table.columns[0].timed


def test_dates_of_unclear_order_wait_unused_for_an_answer(read_cells):
    cells = ["01/02/2024", "03/04/2024"]
    table, _ = read_cells(cells)
    assert "x" in table.unused
    answered = table.questions[0].answer(table.assumed, "Month first")
    table, found = read_cells(cells, columns=answered.columns)
    assert found == [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-03-04")]
    assert not table.unused
    assert read_cells(cells, day_first=True)[1][0] == pd.Timestamp("2024-02-01")


def test_another_column_settles_the_order(read):
    table = read("a,b\n01/02/2024,13/02/2024\n03/04/2024,14/04/2024\n")
    assert table.frame["a"][0] == pd.Timestamp("2024-02-01")


def test_an_impossible_date_is_named(read_cells):
    table, found = read_cells(["2024-01-01", "2024-02-30", "2024-03-01", "2024-04-01"])
    assert found[1] is None
    assert "“2024-02-30” on line 3" in table.notes[0]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("CustomerId", [n * 7 for n in range(20)], "identifier"),
        ("id", list(range(60)) * 3, "identifier"),
        ("ref", [f"T{n}" for n in range(20)], "identifier"),
        ("ref", [f"T{n}" for n in range(100_000)], "identifier"),
        ("remark", [f"it came {n} days too late" for n in range(15)] + [""] * 30, "free text"),
        ("site", ["north"] * 5, "constant"),
        ("dose", [2.5] * 5, "constant"),
        ("spare", [""] * 5, "empty"),
        ("age", range(18, 90), None),
        ("hours", range(100), None),
        ("paid", range(100), None),
        ("price index", range(100, 200), None),
        ("fluid id", [n / 7 for n in range(50)], None),
        ("shop id", [1, 2, 3] * 20, None),
        ("ticked", ["x", "", ""] * 3, None),
        ("shop", [f"s{n}" for n in range(5_000)] * 20, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_which_columns_start_unused(read_cells, name, cells, reason):
    unused = read_cells(cells, name=name)[0].unused
    assert reason in unused[name] if reason else not unused


def test_the_small_cases(cases):
    paths = [path for path in cases.glob("*.csv") if not path.stem.endswith("_new")]
    tables = {path.stem: read_table(Source.from_path(path)) for path in paths}
    assert {name: set(table.unused) for name, table in tables.items() if table.unused} == {
        "identifiers": {"row_id", "ticket"}
    }
    special = tables["special_characters"]
    assert list(special.frame.columns) == ["R&D <spend>", 'pipe 3" \\', "band"]
    assert set(special.columns[-1].levels) == {"<5 kg", "A&B", '"top" >20'}
    assert "debt_ratio is infinite on line 8" in tables["infinite"].notes[0]
