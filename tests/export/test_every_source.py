"""One simulated table, from every source and through every export, gets the same predictions."""

import csv
import io
import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat

from core.export.python import to_python
from core.export.self_check import run_python, run_sqlite
from core.export.sql import to_sql
from core.library.model import fit, load
from tests.engines import on_postgres
from tests.pmml_scorer import needs_scorer, on_jpmml
from tests.warehouses import WAREHOUSE_TYPES, on_stand_in

ROWS = 240
SIZES = ["small", "medium", "large"]
SETTINGS = {"test_size": 0, "alpha": 0, "folds": 2, "min_samples_leaf": 1, "max_depth": 30}
DERIVED = {
    "quarter": "CEIL(MONTH(day) / 3)",
    "ratio": "amount / visits",
    "band": "CASE WHEN visits > 3 THEN 'many' WHEN visits > 0 THEN town END",
}


def random_table(seed):
    """Columns of each kind, with missing values, and a target that is noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": random.normal(0, 500, ROWS).round(2),
            "share": (random.integers(1, 20, ROWS) / 20).astype(np.float32),
            "visits": pd.array(random.integers(0, 7, ROWS), "Int64"),
            "member": pd.array(random.random(ROWS) < 0.5, "boolean"),
            "town": random.choice(["Ayr", "O'Hare", "Credit Union", "Zürich"], ROWS),
            "size": pd.Categorical(random.choice(SIZES, ROWS), SIZES, ordered=True),
            "day": pd.to_datetime(random.integers(28e6, 29e6, ROWS), unit="m").as_unit("us"),
            "wait": pd.to_timedelta(random.integers(1, 200_000, ROWS), unit="s").as_unit("us"),
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.08)
    return frame.assign(y=random.choice(["red", "green", "blue"], ROWS))


def write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("rows", database, index=False)


def sources(frame, folder):
    """The table in each form that Treelens reads, by name."""
    text = pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str)
    # These formats have no float32, boolean or duration.
    plain = text.astype({"amount": float, "share": float, "visits": float}).assign(day=frame["day"])
    filled = plain.fillna(dict.fromkeys(["member", "town", "size", "wait"], ""))
    writers = {
        "csv": lambda path: frame.to_csv(path, index=False),
        "tsv.gz": lambda path: frame.to_csv(path, index=False, sep="\t"),
        "jsonl": lambda path: plain.to_json(path, orient="records", lines=True, date_format="iso"),
        "parquet": frame.to_parquet,
        "feather": frame.to_feather,
        "xlsx": lambda path: plain.to_excel(path, index=False),
        "sav": lambda path: pyreadstat.write_sav(filled, str(path)),
        "db": lambda path: write_sqlite(text, path),
        "dta": lambda path: filled.to_stata(path, write_index=False, version=118),
    }
    found = {ending: folder / f"table.{ending}" for ending in writers}
    for ending, write in writers.items():
        write(found[ending])
    arrow = pa.Table.from_pandas(frame, preserve_index=False)
    (parts := folder / "parts").mkdir()
    for number in range(2):
        pq.write_table(arrow.slice(number * ROWS // 2, ROWS // 2), parts / f"00000{number}_0")
    return found | {
        "pandas": frame,
        "polars": pl.from_pandas(frame),
        "arrow": arrow,
        "folder": parts,
        "duckdb": duckdb.connect().from_arrow(arrow),
    }


def exports(model, frame):
    """Each export's predictions, on the table as text and with its types, by name."""
    names, *text = csv.reader(io.StringIO(frame.to_csv(index=False)))
    arrow = pa.Table.from_pandas(frame, preserve_index=False)
    typed = [list(row.values()) for row in arrow.to_pylist()]
    python = to_python(model)
    found = {
        "Python on text": run_python(python, names, text),
        "Python on pandas": run_python(python, names, list(frame.itertuples(index=False))),
        "SQLite": run_sqlite(to_sql(model), names, text),
    }
    with duckdb.connect() as database:
        scored = database.register("data", arrow).sql(to_sql(model, "duckdb"))
        found["DuckDB"] = scored.to_arrow_table()["prediction"].to_pylist()
    for dialect in WAREHOUSE_TYPES:
        found[f"{dialect} stand-in"] = on_stand_in(dialect, model, names, text)
    if address := os.environ.get("TREELENS_TEST_POSTGRES"):
        with psycopg.connect(address, options="-c jit=off") as database:
            found["PostgreSQL on text"] = on_postgres(database, model, names, text)
            found["PostgreSQL"] = on_postgres(database, model, names, typed)
    return found


def test_every_source_and_export_gives_each_row_the_same_prediction(tmp_path):
    frame = random_table(seed=26)
    tables = sources(frame, tmp_path)
    model = fit(tables["parquet"], "y", derive=DERIVED, **SETTINGS)
    assert set(model.fitted.model.narrowed.schema.names) == {*frame.columns[:-1], *DERIVED}
    model.save(tmp_path / "tree.json")
    saved = load(tmp_path / "tree.json")
    found = {name: saved.predict(table).tolist() for name, table in tables.items()}
    found |= exports(model.fitted.model, frame)
    # The tree is grown until its leaves are pure, so each row must get its own label.
    wrong = {name: int((frame["y"] != labels).sum()) for name, labels in found.items()}
    assert wrong == dict.fromkeys(found, 0)


@needs_scorer
def test_the_pmml_gives_each_row_the_same_prediction():
    """PMML has no calendar, so this tree goes without the quarter."""
    frame = random_table(seed=26)
    model = fit(frame, "y", derive={name: DERIVED[name] for name in ("ratio", "band")}, **SETTINGS)
    assert on_jpmml(model.fitted.model, frame)["prediction"].tolist() == frame["y"].tolist()
