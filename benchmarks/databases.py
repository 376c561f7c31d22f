"""From a folder of Parquet files to a tree counted on all its rows, against one DuckDB scan.

Run with `python -m benchmarks.databases [ROWS]`. The rows are simulated, and 100 million take about
2 GB in the temporary folder. Each side runs in a fresh process, with its libraries loaded and the
files in the system's cache. The scan decodes every value, by taking each column's sum of hashes.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import duckdb

ROWS, FILES = 100_000_000, 10
ORDERS = """
SELECT * EXCLUDE (luck), CAST(luck < 0.002 + CASE
    WHEN amount > 300 AND account_days < 90 THEN 0.3
    WHEN channel = 'phone' AND hour < 6 THEN 0.08
    WHEN country IN ('c3', 'c11', 'c17') AND items > 6 THEN 0.04
    WHEN distance > 900 THEN 0.02 ELSE 0 END AS INTEGER) AS fraud
FROM (SELECT
    ROUND(EXP(7 * u(i, 1)), 2) AS amount,
    ROUND(1000 * u(i, 2), 1) AS distance,
    u(i, 3) AS risk,
    CAST(2000 * u(i, 4) AS INTEGER) AS account_days,
    CAST(FLOOR(24 * u(i, 5)) AS INTEGER) AS hour,
    CAST(1 + 9 * u(i, 6) AS INTEGER) AS items,
    CASE WHEN u(i, 7) > 0.05 THEN CAST(18 + 60 * u(i, 8) AS INTEGER) END AS age,
    ['web', 'app', 'phone', 'shop'][CAST(FLOOR(1 + 4 * u(i, 9)) AS INTEGER)] AS channel,
    'c' || CAST(FLOOR(30 * u(i, 10)) AS INTEGER) AS country,
    u(i, 11) AS luck
FROM RANGE({start}, {stop}) AS t(i))
"""


def write(folder: Path, rows: int) -> None:
    with duckdb.connect() as engine:
        engine.execute("SET enable_progress_bar = false")
        engine.execute("CREATE MACRO u(i, k) AS (HASH(HASH(i * 16 + k)) >> 11) / 2 ** 53")
        for part in range(FILES):
            query = ORDERS.format(start=rows * part // FILES, stop=rows * (part + 1) // FILES)
            engine.sql(query).write_parquet(str(folder / f"part-{part}.parquet"))


def timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


def scan(folder: Path) -> tuple[float, float]:
    duckdb.execute("SET enable_progress_bar = false")
    query = f"SELECT SUM(HASH(COLUMNS(*))) FROM READ_PARQUET('{folder}/*.parquet')"
    runs = [timed(lambda: duckdb.execute(query).fetchall())[1:] for _ in range(3)]
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def counted_tree(folder: Path) -> tuple[dict[str, tuple[float, float]], str]:
    from core.remote.connect import open_table
    from core.study import full_table
    from core.study.link import warm_up
    from core.study.options import settings_from
    from core.study.study import Study

    warm_up()
    settings = settings_from({"target": "fraud"})
    source, *drawing = timed(lambda: full_table.read_for_training(open_table(folder), settings))
    model, *growing = timed((study := Study(source, settings)).model)
    counted, *counting_ = timed(lambda: full_table.counted(study))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    steps = {"Drawing the sample": drawing, "Growing": growing, "Counting": counting_}
    return {name: (wall, cpu) for name, (wall, cpu) in steps.items()}, (
        f"{source.drawn.sample.rows:,} rows drawn, {model.tree.n_leaves} leaves, "
        f"{sum(counted.rows):,} rows counted, peak memory {peak / 1e9:.2f} GB"
    )


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        apart(write, folder := Path(name), rows)
        wall, cpu = apart(scan, folder)
        steps, outcome = apart(counted_tree, folder)
    print(f"One scan of {rows:,} rows and 10 columns: {wall:.1f} s, CPU {cpu:.1f} s")
    steps["In all"] = tuple(map(sum, zip(*steps.values(), strict=True)))
    for step, (own, busy) in steps.items():
        print(f"{step}: {own:.1f} s ({own / wall:.1f}x), CPU {busy:.1f} s ({busy / cpu:.1f}x)")
    print(outcome)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROWS)
