"""Reading and typing a CSV file, against `pandas.read_csv` with its defaults.

Run with `python -m benchmarks.reading`. pandas parses a path on several threads and an upload on
one, so both are timed. It does not type columns or take the file's digest, which is timed apart.
"""

import io
import multiprocessing
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import race, seconds
from benchmarks.tables import fraud_frame, write_csv
from core.data.source import Source
from core.reading.reader import read_table
from core.runtime.limits import MB

ROWS = 280_000


def mixed(rows: int) -> pd.DataFrame:
    """A customer table: an identifier, dates, labels, counts and amounts, some with gaps."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"customer": "C" + pd.Series(random.permutation(rows)).astype("str")})
    days = pd.date_range("2015-01-01", "2024-12-31").strftime("%Y-%m-%d")
    frame["joined"] = days[random.integers(len(days), size=rows)]
    for n in range(5):
        labels = pd.Index([f"group {level}" for level in range(3 ** (n + 1))])
        frame[f"label{n}"] = labels[random.integers(len(labels), size=rows)]
        frame[f"count{n}"] = random.integers(10 ** (n + 1), size=rows)
        amounts = pd.Series(random.lognormal(4, 1, rows).round(2))
        frame[f"amount{n}"] = amounts.mask(random.random(rows) < 0.05)
    return frame


def wide(rows: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2_000)).round(4)).add_prefix(
        "x"
    )


def read(path: Path) -> pd.DataFrame:
    return read_table(Source.from_path(path)).frame


def compare(title: str, path: Path) -> None:
    data = path.read_bytes()
    on_disk, uploaded = Source.from_path(path), Source.from_bytes(path.name, data)
    race(f"{title}, on disk", lambda: read_table(on_disk), {"pandas": lambda: pd.read_csv(path)})
    race(
        f"{title}, uploaded",
        lambda: read_table(uploaded),
        {"pandas": lambda: pd.read_csv(io.BytesIO(data))},
    )
    print(f"{title}, its digest: {seconds(lambda: Source.from_path(path)):.3g} s")


def memory_taken(path: Path) -> float:
    """How far reading raises a fresh process's peak, over the table's size as float64."""
    unit = 1 if sys.platform == "darwin" else 1024
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    cells = read(path).size
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * unit / (8 * cells)


def main() -> None:
    # Started first, as a process inherits the peak memory of its parent.
    with multiprocessing.get_context("spawn").Pool(1) as fresh, tempfile.TemporaryDirectory() as to:
        folder = Path(to)
        for title, make in {
            "30 columns of numbers": partial(fraud_frame, ROWS),
            "17 mixed columns": partial(mixed, 1_350_000),
            "2,000 columns": partial(wide, 10_000),
        }.items():
            path = write_csv(make(), folder / "table.csv")
            compare(f"{title}, {path.stat().st_size / MB:.0f} MB", path)

        small, large = (write_csv(fraud_frame(n), folder / f"{n}.csv") for n in (ROWS, 10 * ROWS))
        growth = seconds(partial(read, large)) / seconds(partial(read, small))
        print(f"Ten times the rows: {growth:.1f}x the time")
        print(
            f"Peak memory at {10 * ROWS:,} × 30: {fresh.apply(memory_taken, [large]):.1f}x float64"
        )


if __name__ == "__main__":
    main()
