"""The same path on real Spark. It takes a minute or two, and needs pyspark and Java."""

import pytest

from core.library.model import fit
from tests.remote.test_engines import (  # noqa: F401
    test_a_check_in_the_engine_equals_one_on_the_rows,
    test_a_rare_class_is_kept_and_weighted_back_and_all_rows_are_counted,
    test_a_table_that_fits_gives_the_frames_tree,
    test_groups_are_drawn_whole,
)


@pytest.fixture
def stored(spark, tmp_path):
    def store(frame):
        frame.to_parquet(path := tmp_path / "orders.parquet", coerce_timestamps="us")
        return {"table": spark.read.parquet(str(path))}

    return store


def test_three_million_shuffled_rows_are_sampled_unasked(spark):
    shuffled = spark.range(3_000_000).repartition(3)
    table = shuffled.selectExpr("id % 1000", "id % 1000 IN (0, 2)").toDF("x ${y}", "y")
    model = fit(table, "y", no_group_copies=True, folds=2)
    assert model.study.data.sample.rows == pytest.approx(200_000, rel=0.02)
    rows = model.segments().groupby("all_rate")["all_rows"].sum()
    assert rows.to_dict() == {0: 2_994_000, 1: 6_000}
    assert spark.catalog.listTables() == []


def test_instants_are_counted_in_utc_whatever_the_sessions_zone(spark):
    table = spark.range(2_000).selectExpr(
        "TIMESTAMP_SECONDS(1.7e9 + id % 10 * 3600) AS seen", "id % 10 < 3 AS y"
    )
    found = fit(table, "y", sample=500, no_group_copies=True, folds=2).segments()
    assert found[["all_rows", "all_rate"]].to_numpy().tolist() == [[600, 1], [1_400, 0]]


def test_a_frames_order_holds_in_training_and_in_predictions(spark):
    rows = spark.range(600).join(spark.range(600), "id").groupBy("id").count()
    table = rows.selectExpr("id % 300 AS x", "id DIV 300 AS half", "id % 300 < 100 AS y")
    table = table.orderBy(table["half"].desc(), "x")
    model = fit(table, "y", use="x", no_group=True, no_group_copies=True, folds=2)
    assert model.study.table().frame["x"].tolist() == [*range(300)] * 2
    assert model.predict(table).tolist() == ([True] * 100 + [False] * 200) * 2


@pytest.mark.parametrize(
    "value",
    [
        "MAKE_DT_INTERVAL(n, 2)",
        "CAST(10000000000000000000 + n AS DECIMAL(20, 0))",
        "ARRAY('a b', 'c' || n)",
    ],
)
def test_spark_routes_each_type_as_the_reader_does(spark, value):
    table = spark.range(600).selectExpr("CAST(id % 3 AS INT) AS n")
    table = table.selectExpr(f"{value} AS x", "n = 0 AS y")
    found = fit(table, "y", sample=300, no_group_copies=True, folds=2).segments()
    assert found.groupby("all_rate")["all_rows"].sum().to_dict() == {0: 400, 1: 200}
