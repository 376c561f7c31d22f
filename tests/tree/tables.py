"""Simulated rows with gaps, for the engine's tests."""

import numpy as np

from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target

COLUMNS = (
    Column(name="a", kind="number"),
    Column(name="b", kind="number"),
    Column(name="shop", kind="category", levels=map(str, range(11))),
    Column(name="grade", kind="category", levels=map(str, range(5)), ordered=True),
)


def dataset(n_classes, rows, seed=0, n_targets=1):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(size=(rows, 2)), random.integers(0, [11, 5], (rows, 2))])
    signals = np.column_stack([X[:, 0] + X[:, 2] % 2 + np.sin(2 * X[:, 3]), np.abs(X[:, 1]) * 2])
    ys = (signals + random.normal(size=signals.shape))[:, :n_targets]
    if n_classes:
        ys = np.digitize(ys, [1.2, 2][: n_classes - 1]) * 1.0
    X[random.random(X.shape) < 0.08] = np.nan
    targets = tuple(
        Target(
            column=Column(name=f"y{k}", kind="number"),
            task="classification" if n_classes else "regression",
            classes=map(str, range(n_classes)),
            positive=1 if n_classes == 2 else None,
        )
        for k in range(n_targets)
    )
    several = n_targets > 1
    schema = Schema(columns=COLUMNS, target=targets[0], targets=targets if several else ())
    X, y = np.asfortranarray(X), ys[:, 0].copy()
    return Dataset(schema, X, y, np.arange(rows), ys=ys if several else None)
