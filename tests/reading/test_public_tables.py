"""Real files, quirks and all, read with no option set. The figures are their publishers'."""

import pandas as pd
import pytest

from core.data.source import Source
from core.reading.reader import read_table

FILES = {
    # Rows, columns, missing cells, number columns, and the columns that start unused.
    "drug200.csv": (200, 6, 0, 2, set()),
    "processed.cleveland.data": (303, 14, 6, 14, set()),
    "balance-scale.data": (625, 5, 0, 4, set()),
    "creditcard_small.csv": (5492, 31, 0, 31, set()),
    "titanic_train.csv": (891, 12, 866, 7, {"PassengerId", "Name", "Ticket"}),
    "adult.data": (32561, 15, 4262, 6, set()),
    "adult.test": (16281, 15, 2203, 6, set()),
    "bank.csv": (4521, 17, 0, 7, set()),
    "Telco-Customer-Churn.csv": (7043, 21, 11, 4, {"customerID"}),
    "hmeq.csv": (5960, 13, 5271, 11, set()),
    "house_prices_train.csv": (1460, 81, 6965, 38, {"Id"}),
    "SeoulBikeData.csv": (8760, 14, 0, 10, set()),
    "Bank_Personal_Loan_Modelling.xlsx": (5000, 14, 0, 14, {"ID"}),
    "azodyn.csv": (188, 20, 0, 19, set()),
    "agaricus-lepiota.data": (8124, 23, 2480, 0, {"column_17"}),
    "auto-mpg.data": (398, 9, 6, 8, {"column_9"}),
    "StarWars.csv": (1186, 38, 13454, 7, {"RespondentID"}),
    "zoo.tab": (101, 18, 0, 16, {"name"}),
    "weather.nominal.arff": (7, 5, 0, 0, set()),  # This copy has only the first 7 of the 14.
    "hmeq.sas7bdat": (5960, 13, 5271, 11, set()),
}


@pytest.mark.parametrize("name", FILES)
def test_public_table(shared_data, name):
    table = read_table(Source.from_path(shared_data / name))
    numbers = sum(column.kind == "number" for column in table.columns)
    missing = table.frame.isna().sum().sum()
    assert (*table.frame.shape, missing, numbers, set(table.unused)) == FILES[name]


def test_day_first_dates_in_a_windows_file(shared_data):
    frame = read_table(Source.from_path(shared_data / "SeoulBikeData.csv")).frame
    assert "Temperature(°C)" in frame
    assert list(frame["Date"].unique()) == list(pd.date_range("2017-12-01", "2018-11-30"))


def test_a_chinese_file(shared_data):
    frame = read_table(Source.from_path(shared_data / "watermelon3_gbk.csv")).frame
    assert (frame.shape, frame.columns[-1]) == ((17, 9), "好瓜")
