"""`treelens fit` and `predict` on a simulated customer file, from start to exit, beside peers.

python -m benchmarks.customers [--rows N] [--file KEPT.csv] [--beside OTHER_CLONE]
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import click

ONE_LIGHTGBM_TREE = """
import sys, lightgbm, pandas as pd
table = pd.read_csv(sys.argv[1], engine="pyarrow")
y = table.pop("churned") == "yes"
X = table.drop(columns=["customer_id", "account_id", "email", "comment"])
for name in ("joined", "last_order", "last_login"):
    X[name] = (pd.to_datetime(X[name]) - pd.Timestamp(0)).dt.days
for name in ("balance", "monthly_fee", "lifetime_value", "discount", "utilisation"):
    X[name] = X[name].str.replace(r"[$,%]", "", regex=True).astype(float)
for name in ("call_time", "wait_time"):
    X[name] = X[name].astype("category").map(lambda t: t.hour * 3600 + t.minute * 60 + t.second,
                                             na_action="ignore").astype(float)
X = X.astype(dict.fromkeys(X.select_dtypes("str"), "category"))
rows = len(X) * 7 // 10
settings = {"objective": "binary", "num_leaves": 200, "verbose": -1}
tree = lightgbm.train(settings, lightgbm.Dataset(X[:rows], y[:rows]), 1)
print(((tree.predict(X[rows:]) > 0.5) == y[rows:]).mean())
"""
DUCKDB_COPY = """
import sys, duckdb
duckdb.read_csv(sys.argv[1], all_varchar=True).write_csv(sys.argv[2])
"""


def write_customers(path: Path, rows: int) -> None:
    """40 columns: identifiers, free text, dates, money, percentages, durations, categories of 3 to
    900 levels and numbers, some with gaps. The class, `churned`, is noisy."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)

    def spelled(values: Any, pattern: str) -> "pd.Categorical[str]":
        distinct, codes = np.unique(values, return_inverse=True)
        return pd.Categorical.from_codes(codes, pd.Index(map(pattern.format, distinct.tolist())))

    def one_of(labels: Any) -> pd.Categorical:
        shares = 1 / np.arange(3, len(labels) + 3)
        codes = random.choice(len(labels), rows, p=shares / shares.sum())
        return pd.Categorical.from_codes(codes, pd.Index(labels))

    words = "asked about late bill refund order moved house called twice happy with new plan"
    text = [pd.Series(one_of(words.split())).astype("str") for _ in range(9)]
    columns: dict[str, Any] = {
        "customer_id": spelled(random.permutation(rows), "C{:08}"),
        "account_id": spelled(random.integers(2**62, size=rows), "{:016x}"),
        "email": spelled(random.permutation(rows), "user{}@example.com"),
        "comment": text[0].str.cat(pd.concat(text[1:], axis=1), sep=" "),
    }
    drivers: dict[str, Any] = {}
    for name, days in {"joined": 3_650, "last_order": 730, "last_login": 365}.items():
        drivers[name] = random.integers(days, size=rows)
        columns[name] = spelled(np.datetime64("2025-01-01") - drivers[name], "{}")
    for name, size in {"balance": 6.5, "monthly_fee": 3.5, "lifetime_value": 7.5}.items():
        drivers[name] = random.normal(size, 0.8, rows)
        columns[name] = spelled(np.exp(drivers[name]).round(2), "${:,.2f}")
    for name in ("discount", "utilisation"):
        drivers[name] = (100 * random.beta(2, 5, rows)).round(1)
        columns[name] = spelled(drivers[name], "{}%")
    clock = pd.to_datetime(np.arange(7_200), unit="s").strftime("%H:%M:%S")
    for name in ("call_time", "wait_time"):
        drivers[name] = random.exponential(600, rows).astype(int).clip(max=len(clock) - 1)
        columns[name] = pd.Categorical.from_codes(drivers[name], clock)
    levels = {"plan": 3, "channel": 4, "payment": 5, "device": 6, "tier": 8, "region": 12}
    levels |= {"industry": 25, "country": 50, "campaign": 120, "product": 300, "city": 900}
    for name, count in levels.items():
        columns[name] = one_of([f"{name.title()} {level}" for level in range(count)])
        drivers[name] = random.normal(size=count)[columns[name].codes]
    means = {"age": 45, "orders": 12, "returns": 1, "tickets": 2, "logins": 30, "seats": 5}
    for name, mean in (means | {"points": 900}).items():
        columns[name] = pd.array(random.poisson(mean, rows), "Int64")
        drivers[name] = columns[name].to_numpy(float)
    for name in ("score", "usage", "distance", "tenure", "margin", "rating", "growth"):
        columns[name] = drivers[name] = random.normal(50, 12, rows).round(2)

    z = {name: (values - values.mean()) / values.std() for name, values in drivers.items()}
    risk = 0.8 * z["plan"] + 0.6 * z["last_login"] + 0.6 * z["tickets"] * (z["monthly_fee"] > 0)
    risk += 0.5 * z["usage"] * z["score"] + 0.4 * z["discount"] + 0.3 * (z["region"] - z["joined"])
    risk += 0.2 * (z["city"] + z["wait_time"]) + random.logistic(size=rows)
    frame = pd.DataFrame(columns)
    for name in ("last_order", "balance", "discount", "industry", "age", "score", "rating"):
        frame[name] = frame[name].mask(random.random(rows) < 0.08)
    frame.assign(churned=np.where(risk > 1, "yes", "no")).to_csv(path, index=False)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} s of CPU), {self.gigabytes:.2f} GB"


def cost(*arguments: object, folder: Path | None = None, repeats: int = 1) -> Cost:
    """The best of a few runs of Python with these arguments, with its peak memory."""
    quiet, costs = subprocess.DEVNULL, []
    for _ in range(repeats):
        start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
        with subprocess.Popen(command, stdout=quiet, stderr=quiet, cwd=folder) as process:
            _, status, used = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, command)
        peak = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        costs.append(Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak))
    return min(costs)


def report(title: str, ours: Cost, peer: str, theirs: Cost) -> None:
    print(f"{title}: {ours}. That is {ours.seconds / theirs.seconds:.2f} times {peer}: {theirs}")


@click.command()
@click.option("--rows", default=1_000_000)
@click.option("--repeats", default=2)
@click.option("--file", type=Path, help="Keep the table here, and use it again if it is there.")
@click.option("--beside", type=Path, help="Another clone of Treelens, to time as well.")
def main(rows: int, repeats: int, file: Path | None, beside: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project, out = Path(scratch) / "project.json", Path(scratch) / "out.csv"
        file = (file or Path(scratch) / "customers.csv").resolve()
        if not file.exists():  # In another process, as each command inherits this one's peak.
            with multiprocessing.get_context("spawn").Pool(1) as other:
                other.apply(write_customers, (file, rows))
        print(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB")
        script = cost("-c", ONE_LIGHTGBM_TREE, file, repeats=repeats)
        copy = cost("-c", DUCKDB_COPY, file, out, repeats=repeats)
        small = Path(__file__).parents[1] / "core" / "data" / "examples" / "heart.csv"
        for clone in (None, *filter(None, [beside])):

            def treelens(*arguments: object, clone: Path | None = clone) -> Cost:
                return cost("-m", "core", *arguments, folder=clone, repeats=1 if clone else repeats)

            print(clone or "This clone")
            treelens("fit", small)  # The first one may compile.
            print("fit, 303 rows:", treelens("fit", small, "--out", project))
            print("predict, 303 rows:", treelens("predict", project, small, "--out", out))
            fit = treelens("fit", file, "--target", "churned", "--out", project)
            report("fit", fit, "pandas and one LightGBM tree", script)
            report("predict", treelens("predict", project, file, "--out", out), "DuckDB", copy)


if __name__ == "__main__":
    main()
