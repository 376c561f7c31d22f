"""A new file is typed as the model's table was, whatever it would look like alone."""

import pandas as pd
import pytest

from core.data.read_options import ReadOptions
from core.data.schema import Schema, Target
from core.data.source import Source
from core.errors import UserError
from core.reading.reader import read_for_scoring
from core.reading.scoring import MismatchError

TRAINING = """Orders
late;grade;city;gene;day;price
yes;1;Lyon;AA;25/12/2024;1,5
no;2;Paris;aa;01/02/2024;2,5
no;2;NA;aa;01/02/2024;-999
"""
OPTIONS = ReadOptions(
    skip_rows=1,
    separator=";",
    names=("", "", "town"),
    columns={
        "grade": {"kind": "category"},
        "town": {"remove_markers": ["NA"]},
        "price": {"add_markers": ["-999"]},
    },
)
ROW = {
    "grade": ["1"], "town": ["Lyon"], "gene": ["AA"], "day": [pd.Timestamp("2024-04-03")],
    "price": [1.25],
}  # fmt: skip


@pytest.fixture(scope="module")
def score(read):
    target, *columns = read(TRAINING, **dict(OPTIONS)).columns
    schema = Schema(columns=columns, target=Target(column=target, task="classification"))
    return lambda text, options=OPTIONS, **choices: read_for_scoring(
        Source.from_bytes("new", text.encode()), schema, options, **choices
    )


@pytest.mark.parametrize("options", [OPTIONS, None])
@pytest.mark.parametrize(
    "text",
    [
        "grade;city;gene;day;price\n1;Lyon;AA;03/04/2024;1,250\n",
        "price,extra,day,gene,town,grade\n1.25,x,2024-04-03,AA, LYON ,1.0\n",
        "New orders\n\nGRADE\tCity\tgene\tday\tprice\n1\tLyon\tAA\t03/04/2024\t1,25\n",
        "1;Lyon;AA;03/04/2024;1,25\n",
    ],
)
def test_one_row(score, values, text, options):
    assert values(score(text, options).frame) == ROW


def test_a_file_with_no_header_is_matched_by_position(score, values):
    table = score("|junk\nno., 1, Lyon, AA, 03/04/2024, 1.25\nyes., 2, Paris, aa, ?, 2\n")
    assert values(table.frame[:1]) == ROW | {"late": ["no."]}
    assert list(table.cells.columns) == ["late", *ROW]
    with pytest.raises(UserError, match="no header and 2 columns"):
        score("1,Lyon\n2,Paris\n")


@pytest.mark.parametrize(("spelled", "cells"), [((), {}), (("ID", "absent"), {"Id": ["007"]})])
def test_only_the_cells_that_are_wanted_are_spelled(score, values, spelled, cells):
    text = "Id;grade;city;gene;day;price\n007;1;Lyon;AA;03/04/2024;1,25\n"
    table = score(text, spelled=spelled)
    assert table.cells.to_dict("list") == cells
    assert values(table.frame) == ROW


def test_no_row_is_lost_and_cells_stay_as_written(score, values):
    table = score("id,city,gene,price\n007,NA,Aa,1.50\n,,,\n8,Rome,?,-999\n9,Lyon,aa,oops\nTotal\n")
    assert values(table.frame) == {
        "town": ["NA", None, "Rome", "Lyon", None],
        "gene": ["Aa", None, None, "aa", None],
        "price": [1.5, None, None, None, None],
    }
    assert table.cells.iloc[0].tolist() == ["007", "NA", "Aa", "1.50"]
    assert any("“oops” on line 5" in note for note in table.notes)


def test_a_blank_line_of_one_column_is_a_row(score, values):
    assert values(score("price\n1,5\n\n2,5\n").frame) == {"price": [1.5, None, 2.5]}


def test_a_row_that_cannot_be_matched_stops_the_scoring(score):
    with pytest.raises(UserError, match="line 3"):
        score("grade,city\n1,Lyon\n2,Paris, France\n1,Lyon\n")


def test_the_files_own_date_order_wins(score):
    days = score("day,price\n03/04/2024,1\n12/25/2024,1\n").frame["day"]
    assert days[0] == pd.Timestamp("2024-03-04")


@pytest.fixture(scope="module")
def against(read_cells):
    """Read some cells as the column of a model that was trained on others."""

    def against(trained, cells, **choices):
        column, target = read_cells(trained)[0].columns
        schema = Schema(columns=[column], target=Target(column=target, task="classification"))
        text = "".join(f'"{cell}",1\n' for cell in ["x", *cells])
        return read_for_scoring(Source.from_bytes("new", text.encode()), schema, **choices)

    return against


KILOS = [f"{n} kg" for n in range(40, 100)]
PERCENTS = [f"{n}%" for n in range(5, 95)]


@pytest.mark.parametrize(
    ("trained", "cells", "cause"),
    [
        (["male", "female"], ["M", "F", "M"], "codes them another way"),
        (KILOS, ["heavy", "light", "50"], "cannot be read as a number"),
        (KILOS, ["yes", "no"], "cannot be read as a number"),
        (KILOS, ["$50", "$60"], r"is in \$, and the tree learned it in kg"),
        (KILOS, [50_000, 61_000, 75_000], "about 900 times larger.*another unit"),
        (KILOS, [50_000], "times larger.* 50,000 kg here"),
        (PERCENTS, [0.05, 0.3, 0.8], "percentages in one file and shares in the other"),
        (["2024-01-01", "2024-01-02"], [3, 12], "cannot be read as a date"),
    ],
)
def test_a_column_unlike_training_stops_the_scoring(against, trained, cells, cause):
    with pytest.raises(MismatchError, match=cause) as raised:
        against(trained, cells)
    assert against(trained, cells, force=True).notes[0] == raised.value.problems["x"]


@pytest.mark.parametrize(
    ("trained", "cells", "expected"),
    [
        (["Lyon", "Paris"], ["Rome"], ["Rome"]),
        (["Lyon", "Paris"], ["Rome", "Lyon", "Oslo", "Paris"], ["Rome", "Lyon", "Oslo", "Paris"]),
        (["TRUE", "FALSE"], ["t", "0", "Yes"], ["TRUE", "FALSE", "TRUE"]),
        ([0, 1, 1], ["TRUE", "f"], [1, 0]),
        (KILOS, [400], [400]),
        (KILOS, [110, 120, 140], [110, 120, 140]),
        (KILOS, ["50000 g", "61"], [50, 61]),
        (PERCENTS, [5, "30 %"], [5, 30]),
    ],
)
def test_what_is_no_reason_to_stop(against, trained, cells, expected):
    assert against(trained, cells).frame["x"].tolist() == expected


def test_a_sheet_that_is_absent_is_not_replaced_by_another(against):
    with pytest.raises(UserError, match="no sheet named June"):
        against(KILOS, [50], sheet="June")
