"""Computed columns must have the dashboard's values in every export."""

import csv
import io
import math

import numpy as np
import pytest

from core.data.formulas import with_derived
from core.reading.reader import read_table
from core.tree.split import Split
from tests.data.test_formulas import AS_IN_DUCKDB, FRAME, TABLE
from tests.engines import balanced, ladder, source_of


def assert_exported(run, table, text, names, rows, values=None):
    """A tree with a leaf for each value of the formula, and for none, must sort the rows alike."""
    table = with_derived(table, {"new": text})
    column = table.columns[-1]
    found = column.encode(table.frame["new"])
    if values is not None:
        np.testing.assert_array_equal(found, values)
    if column.continuous:
        known = np.unique(found[np.isfinite(found)].round(6) + 0.0)
        model = balanced([*(known - 1e-4).tolist(), *(known + 1e-4).tolist(), -1e300], column)
    else:
        branches = tuple(range(len(column.levels)))
        split = Split(0, branches=branches, missing=len(branches), unseen=0)
        model = ladder([split, *[None] * split.n_branches], column)
    assert run(model, names, rows) == model.tree.apply(found.reshape(-1, 1)).tolist()


@pytest.mark.parametrize("text", [text for text, _ in AS_IN_DUCKDB])
def test_each_function(run, text):
    names, *rows = csv.reader(io.StringIO(FRAME.to_csv(index=False)))
    assert_exported(run, TABLE, text, names, rows)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x + 1", [math.nan, math.nan, 3, 401]),
        ("COALESCE(x - x, -1)", [-1, -1, 0, 0]),
        ("COALESCE(FLOOR(x), -1)", [-1, -1, 2, 400]),
        ("COALESCE(POWER(10, x), -1)", [-1, 0, 100, -1]),
        ("POWER(0.01, x)", [0, math.nan, 0.0001, 0]),
        ("x * 2 > 0", [math.nan, math.nan, 1, 1]),
        ("x > 0", [1, 0, 1, 1]),
        ("800 / x", [0, 0, 400, 2]),
        ("GREATEST(x, 3)", [math.inf, 3, 3, 400]),
    ],
)
def test_a_result_that_is_not_finite_is_missing(run, text, values):
    rows = [[math.inf], [-math.inf], [2.0], [400.0]]
    table = read_table(source_of(["x", "y"], [[*row, "a"] for row in rows]))
    assert_exported(run, table, text, ["x"], rows, values)


def test_a_date_beyond_the_calendar_is_missing(run):
    rows = [["9999-12-31"], ["1970-01-01"], ["1970-01-02"]]
    table = read_table(source_of(["day", "y"], [[*row, "a"] for row in rows]))
    assert_exported(run, table, "day + 1", ["day"], rows, [math.nan, 86_400, 172_800])
