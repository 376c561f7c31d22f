import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.export import spreadsheet
from core.export.spreadsheet import to_csv

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1", "-inf", "＝1", "-E1", "+x,y"]
HARMLESS = ["-5", "+3.5", "-1e-3", "-1,234.5", "-5,3", "-$4", "-5%", "-", "a=b", " x", "", "é"]


def read(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_become_text_and_nothing_else_changes(dtype):
    frame = pd.DataFrame({"=name": pd.Series(FORMULAS + HARMLESS, dtype=dtype)})
    expected = ["'=name", *(f"'{cell}" for cell in FORMULAS), *HARMLESS]
    assert read(to_csv(frame)) == [[cell] for cell in expected]


def test_each_kind_of_column():
    frame = pd.DataFrame(
        {
            "n": [-5, 2, 3],
            "x": [-0.1, np.nan, -np.inf],
            "flag": [True, False, True],
            "day": pd.to_datetime(["2024-03-01", None, "2024-03-02"]),
            "code": pd.Categorical([-1.5, None, 2.0]),
            7: ["a;=b", None, 'say "hi"'],
        }
    )
    assert to_csv(frame).decode().splitlines() == [
        "n,x,flag,day,code,7",
        '-5,-0.1,True,2024-03-01,-1.5,"a;=b"',
        "2,,False,,,",
        '3,\'-inf,True,2024-03-02,2,"say ""hi"""',
    ]


def test_no_rows_and_repeated_names():
    assert to_csv(pd.DataFrame(columns=["a", "a"])) == b"a,a\n"
    assert to_csv(pd.DataFrame([[1, None]], columns=["a", "a"])) == b"a,a\n1,\n"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.text('=+-@ 1e.,"\n\ré', max_size=4)] * 2), min_size=1, max_size=12))
def test_cells_survive_in_order_across_blocks(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spreadsheet, "CELLS_A_BLOCK", 6)
        found = read(to_csv(pd.DataFrame(rows)))[1:]
    assert [tuple(cell.removeprefix("'") for cell in row) for row in found] == rows
    assert not any(cell.lstrip().startswith(("=", "@")) for row in found for cell in row)
