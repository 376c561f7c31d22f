"""Simulated tables of the shapes that the benchmarks time."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from core.types import Floats, Ints

FRAUD_TRAINING_ROWS = 1_993_649


def fraud_shaped(rows: int, seed: int = 0) -> tuple[Floats, Ints]:
    """29 heavy-tailed columns, row by row, and 0.173% positives that differ in ten of them."""
    random = np.random.default_rng(seed)
    X = random.standard_t(4, (rows, 29))
    y = np.zeros(rows, np.int64)
    frauds = random.choice(rows, max(10, round(rows * 0.00173)), replace=False)
    y[frauds] = 1
    boldness = random.gamma(2.0, 0.5, (len(frauds), 1))
    X[frauds, 2:22:2] += boldness * np.linspace(3.0, 1.0, 10) * np.tile([1, -1], 5)
    X[:, -1] = np.round(np.exp(3 + X[:, -1].clip(-6, 6)), 2)
    return X, y


def fraud_frame(rows: int) -> pd.DataFrame:
    X, y = fraud_shaped(rows)
    return _frame(X).assign(target=y)


def noisy_frame(rows: int) -> pd.DataFrame:
    """20 normal columns, whose class is the sign of `x0 * x1 + x2` plus as much noise."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 20))
    return _frame(X).assign(target=1 * (X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=rows) > 0))


def mixed_frame(rows: int) -> pd.DataFrame:
    """10 categories of 2 to 300 levels, 10 whole numbers, 10 decimals with a tenth missing, and
    two noisy classes, `target` and `other`."""
    random = np.random.default_rng(0)
    columns: dict[str, Any] = {}
    z = []
    for n, count in enumerate((2, 3, 4, 5, 8, 12, 25, 50, 120, 300)):
        codes = random.integers(count, size=rows)
        labels = pd.Index([f"level {level}" for level in range(count)])
        columns[f"category{n}"] = pd.Categorical.from_codes(codes, labels)
        z.append(random.normal(size=count)[codes])
    for n, mean in enumerate((1, 2, 5, 12, 30, 45, 100, 400, 900, 20_000)):
        columns[f"whole{n}"] = random.poisson(mean, rows)
        z.append((columns[f"whole{n}"] - mean) / np.sqrt(mean))
    for n in range(10):
        z.append(random.normal(size=rows))
        columns[f"decimal{n}"] = np.where(random.random(rows) < 0.1, np.nan, 50 + 12 * z[-1])
    risk = 0.6 * z[2] + 0.3 * z[7] + 0.5 * z[13] + 0.7 * z[20] + 0.5 * z[21] * (z[15] > 0)
    other = 0.6 * z[4] + 0.5 * z[13] - 0.7 * z[22]
    for name, score in {"target": risk, "other": other}.items():
        columns[name] = (score + random.logistic(size=rows) > 0.5).astype(int)
    return pd.DataFrame(columns)


def signal(X: Floats, noise: float, seed: int = 0) -> Floats:
    """A smooth function of the first five columns, with an interaction, plus normal noise."""
    exact = 2 * np.sin(X[:, 0]) + X[:, 1] * (X[:, 2] > 0) + np.abs(X[:, 3]) + 0.5 * X[:, 4]
    return exact + np.random.default_rng(seed + 1).normal(0, noise, len(X))


def classes(values: Floats, count: int) -> Ints:
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def shape(name: str, rows: int) -> pd.DataFrame:
    """A table of one of the `SHAPES`, whose last column is `target`."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 1_000 if name == "wide" else 20))
    values = signal(X, noise=1.0)
    frame = _frame(X)
    if name == "levels":
        level = random.integers(5_000, size=rows)
        values += random.normal(size=5_000)[level]
        frame["shop"] = pd.Categorical.from_codes(level, pd.Index([f"s{n}" for n in range(5_000)]))
    if name == "gaps":
        frame = frame.mask(random.random(X.shape) < 0.5)
    if name == "regression":
        return frame.assign(target=values)
    labels = classes(values, 50 if name == "classes" else 2)
    return frame.assign(target=pd.Series(labels).map("c{:02}".format))


SHAPES = {
    "wide": "1,000 columns",
    "classes": "50 classes",
    "levels": "5,000 categories",
    "gaps": "half the cells missing",
    "regression": "regression",
}


def write_csv(frame: pd.DataFrame, path: Path) -> Path:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
    return path


def _frame(X: Floats) -> pd.DataFrame:
    return pd.DataFrame(X, columns=[f"x{n}" for n in range(X.shape[1])])
