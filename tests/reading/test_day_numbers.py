"""A workbook's day numbers count from 1900, or in the old Mac calendar from 1904."""

import io
from datetime import datetime, timedelta

import pytest
import xlsxwriter

from core import fit
from core.export.self_check import run_python, run_sqlite

DAY_ZERO = {False: datetime(1899, 12, 30), True: datetime(1904, 1, 1)}
DAYS = [datetime(2024, 1, 1) + timedelta(days) for days in range(0, 300, 3)]
HALVES = ["early" if day.month < 6 else "late" for day in DAYS]


def numbers(from_1904):
    return [(day - DAY_ZERO[from_1904]).days for day in DAYS]


def workbook(from_1904):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["order_date", *numbers(from_1904)])
        sheet.write_column(0, 1, ["half", *HALVES])
    return file.getvalue()


@pytest.mark.parametrize("from_1904", [False, True])
def test_day_numbers_follow_the_workbooks_calendar(read, from_1904):
    assert read(workbook(from_1904)).frame.order_date.tolist() == DAYS


def test_a_file_to_score_has_its_own_calendar_or_else_that_of_training(tmp_path):
    (tmp_path / "1904.xlsx").write_bytes(workbook(True))
    (tmp_path / "1900.xlsx").write_bytes(workbook(False))
    (tmp_path / "1904.csv").write_text("\n".join(map(str, ["order_date", *numbers(True)])))
    model = fit(tmp_path / "1904.xlsx", "half", use=["order_date"], test_size=0)
    for name in ("1904.xlsx", "1900.xlsx", "1904.csv"):
        assert model.predict(tmp_path / name).tolist() == HALVES
    rows = [(number,) for number in numbers(True)]
    assert run_python(model.export("python"), ["order_date"], rows) == HALVES
    assert run_sqlite(model.export("sql", dialect="sqlite"), ["order_date"], rows) == HALVES
