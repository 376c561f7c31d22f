"""A programmer's DataFrame as columns and numbers, going by its dtypes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from ..data.schema import Column
from ..types import Floats


def describe_frame(frame: pd.DataFrame) -> list[Column]:
    columns = []
    for name, values in frame.items():
        if is_numeric_dtype(values.infer_objects()):
            columns.append(Column(name=str(name), kind="number"))
        elif is_datetime64_any_dtype(values):
            columns.append(Column(name=str(name), kind="date"))
        else:
            levels = dict.fromkeys(map(str, values.astype("category").cat.categories))
            columns.append(Column(name=str(name), kind="category", levels=tuple(levels)))
    return columns


def encode_frame(frame: pd.DataFrame, columns: Sequence[Column]) -> Floats:
    """The frame's columns, by position, as a rows × columns matrix."""
    pairs = zip(columns, frame.items(), strict=True)
    return np.array([column.encode(_in_utc(values)) for column, (_, values) in pairs]).T


def _in_utc(values: pd.Series) -> pd.Series:
    return values.dt.tz_convert(None) if isinstance(values.dtype, pd.DatetimeTZDtype) else values
