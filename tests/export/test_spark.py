"""The exports' tests on real Spark, in local mode. They take minutes, and need pyspark and Java."""

from datetime import date, datetime, time, timedelta

import numpy as np
import pytest

from core.export.sql import to_sql
from tests.export.test_agreement import (  # noqa: F401
    test_a_messy_table_as_text,
    test_computed_columns_and_the_row_filter,
    test_dates_as_the_file_spells_them_and_typed,
    test_each_engine_reads_every_bit_of_a_threshold,
    test_typed_numbers_booleans_and_codes,
)
from tests.export.test_formulas import (  # noqa: F401
    test_a_result_that_is_not_finite_is_missing,
    test_each_function,
)
from tests.export.test_spellings import (  # noqa: F401
    test_a_column_may_be_stored_with_its_type,
    test_a_float32_means_its_shortest_decimal,
    test_a_project_that_recorded_no_spellings_reads_the_common_ones,
    test_only_what_training_took_for_missing_is_missing,
    test_spellings_of_one_label_match,
    test_the_exports,
)

TYPES = {
    **{str: "string", float: "double", int: "bigint", bool: "boolean", date: "date"},
    **{datetime: "timestamp_ntz", timedelta: "interval day to second", np.float32: "float"},
}


@pytest.fixture(scope="module")
def run(spark):
    def on_spark(model, names, rows):
        # Spark has no type for a time of day.
        rows = [[str(v) if isinstance(v, time) else v for v in row] for row in rows]
        kinds = [next(type(v) for v in c if v is not None) for c in zip(*rows, strict=True)]
        rows = [[float(v) if isinstance(v, np.float32) else v for v in row] for row in rows]
        schema = ", ".join(f"c{n} {TYPES[kind]}" for n, kind in enumerate(kinds))
        spark.createDataFrame(rows, schema).toDF(*names).createOrReplaceTempView("data")
        spark.conf.set("spark.sql.variable.substitute", "${" not in "".join(names))
        return [row[0] for row in spark.sql(to_sql(model, "spark")).select("prediction").collect()]

    return on_spark
