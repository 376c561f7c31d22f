"""A programmer's frame is read by its types, whichever library made it."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from core.errors import UserError
from core.reading.frames import encode_frame, learn_frame

CELLS = {
    "price": [Decimal("11.377"), Decimal("0.100"), None],
    "day": [date(1970, 1, 2), date(9999, 12, 31), None],
    "sent": [datetime(1970, 1, 1, 1, tzinfo=UTC), None, datetime(1970, 1, 1, tzinfo=UTC)],
    "took": [timedelta(hours=30), timedelta(seconds=1), None],
    "flag": [True, None, False],
    "word": ["NA", "", " 1"],
}
ENCODED = [
    [11.377, 86_400, 3_600, 108_000, 1, 2],
    [0.1, 253_402_214_400, np.nan, 1, np.nan, 0],
    [np.nan, np.nan, 0, np.nan, 0, 1],
]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_kinds_and_values_in_any_order_of_columns(library):
    columns, _ = learn_frame(library(CELLS))
    assert [c.kind for c in columns] == ["number", "date", "date", "duration", "number", "category"]
    assert columns[-1].levels == ("", " 1", "NA")
    backwards = library(dict(reversed(CELLS.items())))
    np.testing.assert_array_equal(encode_frame(backwards, columns), ENCODED)


def test_a_missing_value_does_not_hide_an_integer_category():
    columns, _ = learn_frame(pd.DataFrame({"shop": pd.Categorical([10, 2, 10])}))
    encoded = encode_frame(pd.DataFrame({"shop": [2, None, 10, 7]}), columns)
    np.testing.assert_array_equal(encoded.ravel(), [0, np.nan, 1, -1])


def test_order_and_periods():
    sizes = ["small", "medium", "large"]
    months = pd.period_range("1970-01", periods=3, freq="M")
    frame = pd.DataFrame({"size": pd.Categorical(sizes, sizes, ordered=True), "month": months})
    columns, _ = learn_frame(frame)
    assert encode_frame(frame, columns).tolist() == [[0, 0], [1, 31 * 86_400], [2, 59 * 86_400]]
    (listed,), _ = learn_frame(pl.DataFrame({"size": pl.Series(sizes, dtype=pl.Enum(sizes))}))
    assert (listed.levels, listed.ordered) == (columns[0].levels, True) == (tuple(sizes), True)


def test_a_column_that_is_absent_or_of_another_type_is_named():
    columns, _ = learn_frame(pd.DataFrame({"day": [date(2024, 1, 1)]}))
    with pytest.raises(UserError, match="no column named day"):
        encode_frame(pd.DataFrame({"other": [1]}), columns)
    with pytest.raises(UserError, match="day held a date"):
        encode_frame(pd.DataFrame({"day": [45510]}), columns)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_a_column_of_nans_is_missing_whatever_it_held_in_training(library):
    columns, _ = learn_frame(library(CELLS))
    assert np.isnan(encode_frame(library(dict.fromkeys(CELLS, (np.nan,) * 2)), columns)).all()
