"""Encoding the predictors. Their levels and imputed values are learned from the training rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.schema import Column
from ..data.table import Table
from ..errors import UserError
from ..runtime.limits import limits
from ..runtime.threads import parallel_map
from ..types import Floats, Ints
from .preparation import Preparation


class EncodedPredictors(NamedTuple):
    columns: tuple[Column, ...]
    """With what was learned from the training rows."""
    train: Floats
    test: Floats


def encode_predictors(
    table: Table,
    predictors: list[Column],
    training_rows: Ints,
    test_rows: Ints,
    preparation: Preparation,
) -> EncodedPredictors:
    """Return the fitted columns, and the rows × predictors matrices of the two sets of rows.

    Each column is written straight into both matrices, which spares a third copy of the data.
    """
    train = np.empty((len(training_rows), len(predictors)), order="F")
    test = np.empty((len(test_rows), len(predictors)), order="F")
    series = [table.frame[column.name] for column in predictors]

    def encode(position: int) -> Column:
        values = series[position]
        column = _with_training_levels(predictors[position], values, training_rows)
        if preparation.missing == "impute":
            training_values = column.encode(values)[training_rows]
            column = column.replace(fill=column.imputed_value(training_values))
        elif preparation.missing == "drop":
            column = column.replace(has_missing=False)
        encoded = column.encode(values)
        # With the default mode, "raise", NumPy would write to a buffer first.
        np.take(encoded, training_rows, out=train[:, position], mode="clip")
        np.take(encoded, test_rows, out=test[:, position], mode="clip")
        return column

    columns = parallel_map(encode, range(len(predictors)))
    return EncodedPredictors(tuple(columns), train, test)


def _with_training_levels(column: Column, values: pd.Series, training_rows: Ints) -> Column:
    """The column with only the levels that occur in the training rows."""
    if column.continuous:
        return column
    counts = values.take(training_rows).value_counts(sort=False)
    counts = counts[counts > 0]
    if len(counts) > limits().levels:
        raise UserError(
            f"{column.name} has {len(counts):,} categories, and the limit is "
            f"{limits().levels:,}. Leave it unused."
        )
    levels = tuple(map(str, counts.index))
    seen = set(levels)
    return column.replace(
        kind="category",
        levels=levels,
        aliases={alias: level for alias, level in column.aliases.items() if level in seen},
    )
