"""The SQL for BigQuery and Snowflake, run on the stand-in of `tests/warehouses.py`."""

from functools import partial

import pytest

from tests.engines import balanced
from tests.export.test_agreement import test_typed_numbers_booleans_and_codes  # noqa: F401
from tests.export.test_formulas import test_a_result_that_is_not_finite_is_missing  # noqa: F401
from tests.export.test_spellings import (  # noqa: F401
    read,
    test_a_column_may_be_stored_with_its_type,
    test_the_exports,
)
from tests.warehouses import WAREHOUSE_TYPES, on_stand_in


@pytest.fixture(scope="module", params=WAREHOUSE_TYPES)
def run(request):
    return partial(on_stand_in, request.param)


def test_a_null_boolean_is_missing(run):
    assert run(balanced([0.5]), ["x"], [[False], [True], [None]]) == [1, 2, 2]


def test_a_stored_float_keeps_every_digit(run):
    assert run(balanced([0.3]), ["x"], [[0.3], [0.1 + 0.2]]) == [1, 2]


def test_an_iso_time_needs_no_seconds(run):
    column = read("far")[0]
    cells = ["2024-03-04 16:45", "2024-03-04T16:46", "2024-03-04 16:44:59.1234567"]
    model = balanced([1_709_570_699.5, 1_709_570_730.0], column)
    assert run(model, ["far"], [[cell] for cell in cells]) == [4, 2, 3]
