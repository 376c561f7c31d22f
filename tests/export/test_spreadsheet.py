import csv
import io
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import UserError
from core.export import spreadsheet
from core.export.spreadsheet import csv_blocks, csv_download, to_csv

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1", "-inf", "＝1", "-E1", "+x,y"]
HARMLESS = ["-5", "+3.5", "-1e-3", "-1,234.5", "-5,3", "-$4", "-5%", "-", "a=b", " x", "", "é"]


def read(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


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
    assert read(to_csv(frame)) == [
        ["n", "x", "flag", "day", "code", "7"],
        ["-5", "-0.1", "True", "2024-03-01", "-1.5", "a;=b"],
        ["2", "", "False", "", "", ""],
        ["3", "'-inf", "True", "2024-03-02", "2", 'say "hi"'],
    ]


def test_a_semicolon_cannot_start_a_cell_where_it_is_the_list_separator():
    frame = pd.DataFrame({"n": [1], "note": pd.Categorical(["a;=b"])})
    assert b"".join(csv_blocks(frame)) == b'n,note\n1,"a;=b"\n'


def test_a_download_has_a_byte_order_mark_and_a_stream_has_none():
    frame = pd.DataFrame([["é", None]], columns=["a", "a"])
    assert b"".join(csv_blocks(frame)) == "a,a\né,\n".encode()
    assert to_csv(frame) == "a,a\né,\n".encode("utf-8-sig")
    assert read(to_csv(frame[:0])) == [["a", "a"]]


def test_a_lone_gap_keeps_its_row():
    assert read(to_csv(pd.DataFrame({"x": [1.5, None]}))) == [["x"], ["1.5"], [""]]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.text('=+-@ 1e.,"\n\ré', max_size=4)] * 2), min_size=1, max_size=12))
def test_cells_survive_in_order_across_blocks(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spreadsheet, "BYTES_A_BLOCK", 10 * 6)
        found = read(to_csv(pd.DataFrame(rows)))[1:]
    assert [tuple(cell.removeprefix("'") for cell in row) for row in found] == rows
    assert not any(cell.lstrip().startswith(("=", "@")) for row in found for cell in row)


def test_a_download_comes_in_small_blocks_and_a_public_server_limits_it(monkeypatch):
    frame = pd.DataFrame({"rule": pd.Categorical.from_codes([0] * 100_000, ["x" * 10_000])})
    _, first = islice(csv_download(frame), 2)
    assert 0 < len(first) < 10_000_000
    assert b"".join(csv_download(frame[:3])) == to_csv(frame[:3])
    monkeypatch.setenv("TREELENS_PUBLIC", "1")
    with pytest.raises(UserError, match="about 1,000 MB, and this server allows 100"):
        csv_download(frame)
