"""A float32 means its shortest decimal."""

import numpy as np
import pandas as pd

from core import TreeClassifier, fit
from core.data.float32 import shortest_decimals


def test_it_is_the_decimal_that_numpy_prints():
    drawn = np.random.default_rng(0).integers(0, 2**32, 20_000, dtype=np.uint32)
    powers_of_two = np.arange(512, dtype=np.uint32) << 23
    values = np.concatenate([drawn, powers_of_two]).view(np.float32).reshape(-1, 2)
    for matrix in (values, values.T, values[::2]):
        printed = [[float(str(value)) for value in row] for row in matrix]
        np.testing.assert_array_equal(shortest_decimals(matrix), printed)


def rates():
    rate = np.tile(np.float32([0.1, 0.2, 0.3, 0.4]), 50)
    return pd.DataFrame({"rate": rate, "y": np.where(rate > 0.15, "yes", "no")})


def test_a_filter_keeps_the_rows_that_pandas_keeps():
    model = fit(rates(), "y", where="rate <= 0.3", test_size=0)
    assert model.segments()["rows"].sum() == (rates().rate <= 0.3).sum() == 150


def test_a_value_on_the_threshold_goes_left_from_every_source(tmp_path):
    frame, new = rates(), pd.DataFrame({"rate": np.float32([0.1, 0.15, 0.15000002])})
    new.to_csv(tmp_path / "new.csv", index=False)
    new.to_parquet(tmp_path / "new.parquet")
    model, expected = fit(frame, "y"), ["no", "no", "yes"]
    assert "0.15" in str(model)
    for table in (new, tmp_path / "new.csv", tmp_path / "new.parquet"):
        assert model.predict(table).tolist() == expected
    for form in (pd.DataFrame, np.asarray):
        estimator = TreeClassifier().fit(form(frame[["rate"]]), frame.y)
        assert estimator.predict(form(new)).tolist() == expected
        assert estimator.model_.predict(form(new)).tolist() == expected
