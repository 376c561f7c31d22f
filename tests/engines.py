"""Running an export on rows, in Python and on real databases."""

import csv
import io
import os
from datetime import date, datetime, time, timedelta

import duckdb
import numpy as np
import psycopg
import pyarrow as pa
import pytest

from core.data.schema import Column, Schema, Target
from core.data.source import Source
from core.export.python import to_python
from core.export.scored_file import score_file
from core.export.self_check import run_python, run_sqlite
from core.export.sql import to_sql
from core.settings import Settings
from core.study.study import Study
from core.tree.kernels.routing import Splits
from core.tree.model import TreeModel
from core.tree.split import Split
from core.tree.tree import Tree

POSTGRES_TYPES = {
    str: "text",
    float: "float8",
    np.float32: "real",
    int: "bigint",
    bool: "boolean",
    date: "date",
    datetime: "timestamp",
    time: "time",
    timedelta: "interval",
}


@pytest.fixture(scope="module", params=["python", "sqlite", "duckdb", "postgres"])
def run(request):
    """`run(model, names, rows)` gives the export's prediction for each row."""
    if request.param == "python":
        yield lambda model, *table: run_python(to_python(model), *table)
    elif request.param == "sqlite":
        yield lambda model, names, rows: run_sqlite(
            to_sql(model),
            names,
            [
                [str(v) if isinstance(v, date | time | timedelta | np.float32) else v for v in r]
                for r in rows
            ],
        )
    elif request.param == "duckdb":
        with duckdb.connect() as database:
            yield lambda *given: on_duckdb(database, *given)
    else:
        database = request.getfixturevalue("postgres")
        yield lambda *given: on_postgres(database, *given)


def on_duckdb(database, model, names, rows):
    database.register("data", pa.table(list(map(list, zip(*rows, strict=True))), names))
    return database.sql(to_sql(model, "duckdb")).to_arrow_table()["prediction"].to_pylist()


def on_postgres(database, model, names, rows):
    kinds = [
        next(type(v) for v in (*cells, "") if v is not None) for cells in zip(*rows, strict=True)
    ]
    quoted = [psycopg.sql.Identifier(name).as_string() for name in names]
    columns = [f"{name} {POSTGRES_TYPES[kind]}" for name, kind in zip(quoted, kinds, strict=True)]
    with database.transaction(force_rollback=True), database.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE data ({', '.join(columns)})")
        with cursor.copy("COPY data FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        cursor.execute(to_sql(model, "postgres"))
        position = [column.name for column in cursor.description].index("prediction")
        return [row[position] for row in cursor]


def source_of(names, rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([names, *rows])
    return Source.from_bytes("table.csv", text.getvalue().encode())


def grown(source, **changes):
    whole = {"preparation.test_size": 0, "growth.min_samples_leaf": 1, "alpha": 0, "folds": 2}
    workspace = Study(source, Settings().set(whole | changes))
    return workspace.model(), workspace.settings.reading


def engine(model, names, rows, reading):
    return score_file(model, source_of(names, rows), reading).frame["prediction"].tolist()


def ladder(splits, column=None):
    """A regression tree on one column, in which each node predicts its own number."""
    arrays, size = Splits.of(splits), len(splits)
    parent = np.append(-1, np.repeat(np.arange(size), arrays.n_children))
    ones, value = np.ones(size, int), np.arange(size, dtype=float).reshape(-1, 1)
    tree = Tree(
        "squared_error", arrays, parent, ones, ones[:, None][:, :0], ones, value, *[ones] * 4
    )
    target = Target(column=Column(name="y", kind="number"), task="regression")
    return TreeModel(
        Schema(columns=(column or Column(name="x", kind="number"),), target=target), tree
    )


def balanced(cuts, column=None):
    splits, queue = [], [sorted(cuts)]
    for part in queue:
        middle = len(part) // 2
        splits.append(Split(0, part[middle], missing=len(part) % 2) if part else None)
        queue += [part[:middle], part[middle + 1 :]] if part else []
    return ladder(splits, column)


@pytest.fixture(scope="module")
def postgres():
    if not (address := os.environ.get("TREELENS_TEST_POSTGRES")):
        pytest.skip("no PostgreSQL; TREELENS_TEST_POSTGRES gives the DSN of one")
    with psycopg.connect(address, options="-c jit=off") as database:
        yield database


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """Real Spark, in local mode on loopback."""
    session = pytest.importorskip("pyspark.sql", reason="pyspark is not installed").SparkSession
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with session.builder.master("local[1]").config(map=settings).getOrCreate() as running:
        yield running
