import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from core.data.source import Source
from core.library.model import fit
from core.remote import sampling
from core.remote.connect import open_table
from core.study import full_table
from core.study.options import settings_from
from core.study.study import Study


def drawn(columns, rows=40_000, size=1_000, **options):
    query = columns if "FROM" in columns else f"SELECT {columns} FROM RANGE({rows}) AS t(i)"
    settings = settings_from(options)
    return Study(sampling.read(open_table(None, "duckdb:///", query), settings, size), settings)


@pytest.mark.parametrize("join", ["", "JOIN RANGE(40000) AS u(i) USING (i)"])
def test_equal_rows_are_drawn_one_by_one(join):
    query = f"SELECT i % 4 AS x, i % 3 = 0 AS y FROM RANGE(40000) AS t(i) {join}"
    frame = drawn(query, target="y").table().frame
    assert frame["x"].value_counts().tolist() == pytest.approx([250] * 4, rel=0.2)


def test_a_join_is_seen_behind_a_view_and_not_in_a_name():
    engine = duckdb.connect()
    engine.execute("CREATE TABLE t AS SELECT i, 1 AS HASH_JOIN FROM RANGE(9) t(i)")
    engine.execute("CREATE VIEW v AS FROM t JOIN t AS u USING (i)")
    assert [open_table(engine.sql(f"FROM {name}")).has_stable_order for name in "tv"] == [
        True,
        False,
    ]


def test_rows_that_come_in_any_order_give_one_table():
    query = "SELECT DISTINCT i, NULLIF(i % 7, 0) AS y FROM RANGE(3000) AS t(i) ORDER BY RANDOM()"
    for size in (500, 5_000):
        assert len({drawn(query, size=size, target="y").source.digest for _ in range(3)}) == 1


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("CASE WHEN i > 39979 THEN 'rare' ELSE 'usual' END", {}),
        ("i > 39979", {"target": "y"}),
        ("CAST(i > 39979 AS DOUBLE)", {"target": "y"}),
        ("i * 1.5", {"target": "y", "positive_above": 39_979 * 1.5}),
    ],
)
def test_twenty_rows_at_the_end_of_the_table_are_all_kept(target, options):
    study = drawn(f"i // 100 AS x, {target} AS y", test_size=0, **options)
    train = study.prepared().train
    hits = train.y == train.schema.target.positive
    assert hits.sum() == 20
    assert np.average(hits, weights=train.weights) == pytest.approx(20 / 40_000)


@pytest.mark.parametrize("target", ["i % 2", "SQRT(i)"])
def test_with_no_rare_class_the_rows_count_alike(target):
    assert drawn(f"i // 100 AS x, {target} AS y", target="y").prepared().train.weights is None


def test_the_users_weights_multiply_the_samples():
    columns = "i // 100 AS x, 1 + 2 * (i < 400)::INT AS w, i < 400 AS y"
    train = drawn(columns, target="y", weight="w", test_size=0).prepared().train
    assert np.average(train.y, weights=train.weights) == pytest.approx(1_200 / 40_800)


def test_a_few_huge_groups_are_all_in_the_sample_and_stay_on_one_side():
    study = drawn("i % 20 AS shop, i // 100 AS x, i % 3 AS y", target="y", group="shop")
    shops = [set(study.table().frame["shop"].take(study.rows(s).row_ids)) for s in study.sides]
    assert len(study.table().frame) == pytest.approx(1_000, rel=0.1)
    assert (len(shops[0] | shops[1]), shops[0] & shops[1]) == (20, set())


def test_the_sample_spans_the_time_and_tests_on_its_end():
    prepared = drawn("i AS t, i % 50 AS x, i % 3 AS y", target="y", time="t").prepared()
    assert prepared.train.order.min() < 400 < 39_600 < prepared.test.order.max()
    assert prepared.train.order.max() < prepared.test.order.min() == pytest.approx(28_000, rel=0.1)


def test_a_table_past_the_limit_is_sampled_unasked(monkeypatch):
    monkeypatch.setattr(sampling, "WHOLE_ROWS", 3_000)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 500)
    sizes = [len(drawn("i AS x, i % 2 AS y", n, None).table().frame) for n in (3_000, 3_001)]
    assert sizes == [3_000, pytest.approx(500, rel=0.15)]


def test_a_copy_of_a_sample_is_one_until_its_rows_change():
    source = drawn("i // 100 AS x, i < 50 AS y", target="y").source
    assert Source.from_bytes("copy", source.content).drawn.sample == source.drawn.sample
    rows, file = pa.ipc.open_file(source.content).read_all()[:100], pa.BufferOutputStream()
    with pa.ipc.new_file(file, rows.schema) as writer:
        writer.write_table(rows)
    assert Source.from_bytes("cut", file.getvalue().to_pybytes()).drawn is None


def test_folders_give_columns_and_files_may_differ_in_theirs(tmp_path):
    for year, extra in ((2023, {}), (2024, {"late": 1.0})):
        (part := tmp_path / f"year={year}").mkdir()
        frame = pd.DataFrame({"y": np.arange(900) % 2 + 10.5 * (year == 2024), **extra})
        frame.to_parquet(part / "0.parquet")
    model = fit(tmp_path, "y", sample=400, task="regression", ignore="late", no_group_copies=True)
    assert set(model.study.table().frame) == {"y", "late", "year"}
    found = model.segments()[["all_rows", "all_mean"]].to_numpy()
    assert found == pytest.approx(np.array([[900, 11], [900, 0.5]]))


def test_the_count_leaves_out_the_targets_that_were_set_aside():
    query = "SELECT i // 100 AS x, IF(i % 5 = 0, -1, IF(i < 1000, 20, 7) + i % 2 / 2) AS y"
    table = duckdb.connect().sql(f"{query} FROM RANGE(2000) AS t(i)")
    found = fit(table, "y", sample=500, target_min=0, leaves=2).segments()
    assert found["all_rows"].tolist() == [1_000, 1_000]
    assert found["all_mean"].tolist() == pytest.approx([20.25, 7.25])


@pytest.mark.parametrize(
    "value",
    [
        "(n / 10)::FLOAT",
        "(n / 10)::DECIMAL(9, 2)",
        "IF(n = 1, 'NaN'::DOUBLE, n)",
        "'$' || n * 100",
        "TIMESTAMPTZ '2024-01-01 00:00:00+02' + TO_HOURS(n)",
        "TIME '01:00' + TO_MINUTES(7 * n)",
        "TO_HOURS(n) + TO_DAYS(n // 9)",
        "[' ' || n % 3, NULL]",
        "{'a': n % 3 = 0}",
    ],
)
def test_the_engine_routes_each_type_as_the_reader_does(value):
    rows = f"SELECT {value} AS x, n % 3 = 0 AS y FROM (SELECT i % 12 AS n FROM RANGE(1200) t(i))"
    found = fit(duckdb.connect().sql(rows), "y", sample=400, folds=2, no_group_copies=True)
    found = found.segments()
    assert found.groupby("all_rate")["all_rows"].sum().to_dict() == {0: 800, 1: 400}


def test_a_count_that_contradicts_the_sample_is_doubted():
    engine = duckdb.connect()
    engine.execute("CREATE TABLE t AS SELECT i // 10 AS x, i < 500 AS y FROM RANGE(2000) t(i)")
    study = fit(engine.table("t"), "y", sample=400).study
    assert full_table.all_rows(study).doubt == ""
    engine.execute("DELETE FROM t WHERE y")
    assert "In 1 segment," in full_table.all_rows(study.set({"leaves": 2})).doubt


def test_a_check_leaves_out_the_labels_that_training_did():
    query = "SELECT i // 100 AS x, IF(i % 5 = 0, 'void', IF(i < 1000, 'a', 'b')) AS y"
    table = duckdb.connect().sql(f"{query} FROM RANGE(2000) AS t(i)")
    checked = fit(table, "y", sample=500, drop_labels="void", leaves=2).check(table)
    assert checked["rows"] == 1_600
    assert "Left out, as in training: 400 rows, for their y." in checked["notes"]
