"""A query on simulated rows gives what its author sees: the same rows, order and types."""

import io
import os
import shutil
import socket
import subprocess
import time
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd
import psycopg
import pytest

from core.data.read_options import ReadOptions
from core.export.sql import to_sql
from core.library.model import fit, load, source_of
from core.reading.reader import read_table
from core.remote import sampling
from core.remote.connect import open_table
from core.remote.postgres import Postgres
from tests.remote.test_commands import run

PLAIN = {"folds": 2, "no_group": True, "no_group_copies": True}
SERIES = "FROM generate_series(0, 599) AS s(i)"
ANSWERS = ["b"] * 300 + ["a"] * 300
SORTED = {
    "join": "SELECT i AS x FROM t JOIN t AS u USING (i) ORDER BY i DESC",
    "grouping": "SELECT i AS x FROM t GROUP BY i ORDER BY 1 DESC",
    "a word in a string": "SELECT i AS x FROM t WHERE 'Credit Union' <> '' ORDER BY i DESC",
}


@pytest.fixture(params=["duckdb", "postgres"])
def database(request, tmp_path):
    """Runs some statements, and gives the address of their database."""

    def create(statements):
        if request.param == "postgres":
            connection, url = request.getfixturevalue("postgres")
            connection.execute(statements)
            return url
        with duckdb.connect(tmp_path / "shop.duckdb") as file:
            file.execute(statements)
        return f"duckdb:///{tmp_path}/shop.duckdb"

    return create


@pytest.fixture(scope="module")
def model():
    return fit(pd.DataFrame({"x": [0, 299, 300, 599] * 20, "y": list("aabb") * 20}), "y", **PLAIN)


def table_of(url, query):
    return read_table(sampling.read_whole(open_table(None, url, query)), ReadOptions())


def rows_by_rate(model):
    return model.segments().groupby("all_rate")["all_rows"].sum().to_dict()


@pytest.mark.parametrize("query", SORTED)
def test_predictions_keep_the_querys_order(database, query, model, tmp_path):
    url = database(f"CREATE TABLE t AS SELECT i {SERIES}")
    model.save(tmp_path / "tree.json")
    done = run("predict", tmp_path / "tree.json", "--database", url, "--query", SORTED[query])
    assert pd.read_csv(io.StringIO(done.stdout))["prediction"].tolist() == ANSWERS


def test_a_relations_predictions_keep_its_order(model):
    engine = duckdb.connect()
    engine.execute(f"CREATE TABLE t AS SELECT i {SERIES}")
    assert model.predict(engine.sql(SORTED["join"])).tolist() == ANSWERS


@pytest.mark.parametrize(
    "order", ["t.i DESC", "2, 1 DESC", "rest DESC, id", "NULLIF(t.i % 7, 0) NULLS FIRST, ID"]
)
def test_training_rows_keep_the_querys_order(database, order):
    url = database(f"CREATE TABLE t AS SELECT i {SERIES}")
    query = "SELECT t.i AS id, NULLIF(t.i % 7, 0) AS rest FROM t JOIN t AS u ON t.i = u.i"
    remote = open_table(None, url, f"{query} ORDER BY {order}")
    expected = remote.fetch(remote.query)["id"].to_pylist()
    assert table_of(url, remote.query).frame["id"].tolist() == expected


def test_ties_in_the_querys_order_are_broken_alike_each_time():
    query = f"SELECT DISTINCT i % 3 AS x, i {SERIES} ORDER BY x DESC, RANDOM()"
    first, second = (
        read_table(sampling.read_whole(open_table(duckdb.connect().sql(query))), ReadOptions())
        for _ in range(2)
    )
    assert first.frame["x"].is_monotonic_decreasing
    assert first.frame.equals(second.frame)


def test_a_word_in_a_string_is_no_union_and_a_project_that_took_it_for_one_opens(
    postgres, tmp_path, monkeypatch
):
    url = postgres[1]
    query = f"""SELECT i AS "over", i % 3 AS y {SERIES} WHERE 'Credit Union' <> '' -- no join"""
    assert table_of(url, query).frame["over"].tolist() == list(range(600))
    with monkeypatch.context() as patch:
        patch.setattr(Postgres, "has_stable_order", False)
        model = fit(database=url, query=query, target="y", use="over", **PLAIN)
    model.save(tmp_path / "tree.json")
    opened = load(tmp_path / "tree.json", database=url, query=query)
    assert opened.study.source.digest == model.study.source.digest


def test_a_query_runs_in_its_users_zone_and_date_style_and_instants_come_in_utc(postgres):
    connection, url = postgres
    url += "%20-cTimeZone%3DAmerica/Los_Angeles"
    connection.execute(
        "CREATE TABLE t AS SELECT TIMESTAMPTZ '2024-03-01 00:00Z' + i * INTERVAL '10 minutes' "
        f"AS seen, i < 200 AS y {SERIES}"
    )
    evening = "EXTRACT(hour FROM seen) >= 16 AND CAST(CAST(seen AS date) AS text) = '29.02.2024'"
    found = table_of(url, f"SELECT seen FROM t WHERE {evening}").frame["seen"]
    assert found.tolist() == list(pd.date_range("2024-03-01", periods=48, freq="10min"))
    model = fit(database=url, query="TABLE t", target="y", sample=599, use="seen", **PLAIN)
    assert rows_by_rate(model) == {0: 400, 1: 200}


def test_the_sessions_settings_do_not_change_the_table(postgres):
    moment = "TIMESTAMP '2024-03-01' + i * INTERVAL '61.5 minutes'"
    query = f"SELECT DISTINCT {moment} AS at, CAST({moment} AS date) AS day, "
    query += f"({moment}) AT TIME ZONE 'UTC' AS instant {SERIES}"
    digests = {
        sampling.read_whole(open_table(None, f"{postgres[1]}%20{settings}", query)).digest
        for settings in ("-cTimeZone%3DUTC", "-cDateStyle%3DISO%20-cTimeZone%3DAsia/Kolkata")
    }
    assert len(digests) == 1


@pytest.mark.parametrize(
    "value",
    [
        "ARRAY['a b', 'c' || i % 3]",
        "ARRAY[i % 3, NULL]",
        "TO_JSONB('tier ' || i % 3)",
        "JSONB_BUILD_OBJECT('tier', i % 3)",
        "CAST(CASE i % 3 WHEN 0 THEN 'null' ELSE '\"some\"' END AS jsonb)",
        "JSON_BUILD_ARRAY(i % 3, 'a')",
        "i % 3 * INTERVAL '1 month 2 hours'",
        "CAST(10000000000000000000 + i % 3 AS numeric(20, 0))",
    ],
)
def test_postgres_routes_each_type_as_the_reader_does(postgres, value):
    connection, url = postgres
    connection.execute(f"CREATE TABLE data AS SELECT {value} AS x, i % 3 = 0 AS y {SERIES}")
    model = fit(database=url, query="TABLE data", target="y", sample=300, **PLAIN)
    assert rows_by_rate(model) == {0: 400, 1: 200}
    scored = to_sql(model.fitted.model, "postgres").rstrip("; \n")
    agreed = f"SELECT COUNT(*) FROM ({scored}) AS s WHERE CAST(prediction AS boolean) = y"
    assert connection.execute(agreed).fetchone() == (600,)


def test_intervals_long_ids_and_enums_keep_their_types(database):
    url = database(
        "CREATE TYPE tier AS ENUM ('wood', 'iron', 'unused', 'opal'); CREATE TABLE t AS SELECT "
        "i % 3 * INTERVAL '1 month' - INTERVAL '1.5 seconds' AS wait, "
        "CAST(10000000000000000000 + i % 300 AS numeric(20, 0)) AS customer_id, "
        "CAST(i / 4.0 AS numeric(9, 2)) AS price, "
        f"CAST((ARRAY['opal', 'wood', 'iron', NULL])[1 + i % 4] AS tier) AS tier {SERIES}"
    )
    table = table_of(url, "SELECT * FROM t")
    assert set(table.frame["wait"].dt.total_seconds()) == {
        days * 86_400 - 1.5 for days in (0, 30, 60)
    }
    assert table.frame["customer_id"].nunique() == 300
    assert table.frame["price"].tolist() == [i / 4 for i in range(600)]
    tier = table.find_column("tier")
    assert (tier.levels, tier.ordered) == (("wood", "iron", "opal"), True)


def test_an_unordered_pandas_category_stays_unordered_in_duckdb():
    frame = pd.DataFrame({"fruit": pd.Categorical(["pear", "fig", "plum"] * 9)})
    table = read_table(source_of(duckdb.connect().from_df(frame)), ReadOptions())
    assert not table.find_column("fruit").ordered


@pytest.fixture
def pooled(postgres):
    """The address of a PgBouncer that has one connection, and lends it for a transaction."""
    if not (program := shutil.which("pgbouncer")):
        pytest.skip("no pgbouncer on PATH")
    info = postgres[0].info
    server = f"host={info.host} port={info.port} dbname={info.dbname} user={info.user}"
    if info.password:
        server += f" password={info.password}"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as folder:
        with open(settings := f"{folder}/pgbouncer.ini", "w") as file:
            file.write(
                f"[databases]\nshop = {server}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
                f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\n"
                "pool_mode = transaction\ndefault_pool_size = 1\n"
            )
        not_as_root = ["--user", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([program, "--quiet", *not_as_root, settings]) as pool:
            try:
                for _ in range(200):
                    with socket.socket() as client:
                        if client.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.05)
                yield f"postgresql://{info.user}@127.0.0.1:{port}/shop"
            finally:
                pool.kill()


def test_a_pooled_connection_is_handed_on_as_it_was(pooled):
    def state():
        with psycopg.connect(pooled, autocommit=True) as other:
            return [
                other.execute(sql).fetchall()
                for sql in ("SHOW ALL", "TABLE pg_prepared_statements")
            ]

    before, query = state(), f"SELECT i % 3 AS x, i % 3 = 0 AS y {SERIES}"
    model = fit(database=pooled, query=query, target="y", sample=300, **PLAIN)
    assert rows_by_rate(model) == {0: 400, 1: 200}
    assert state() == before
