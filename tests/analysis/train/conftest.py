import numpy as np
import pytest

from core.analysis.fitting import fit_tree
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target
from core.settings import Settings


@pytest.fixture(scope="session")
def rows_of():
    """`rows_of(X, y, 2)` is a Dataset of numbers with two classes; 0 classes is regression."""

    def build(X, y, n_classes, groups=None):
        X = np.asfortranarray(np.reshape(X, (len(y), -1)), np.float64)
        target = Target(
            column=Column(name="y", kind="number"),
            task="classification" if n_classes else "regression",
            classes=tuple(map(str, range(n_classes))),
            positive=1 if n_classes == 2 else None,
        )
        columns = [Column(name=f"x{k}", kind="number") for k in range(X.shape[1])]
        schema = Schema(columns=columns, target=target)
        return Dataset(schema, X, np.array(y, np.float64), np.arange(len(y)), groups)

    return build


@pytest.fixture(scope="session")
def simulated(rows_of):
    """Noisy rows whose target follows x0, and less so x1. x2 and x3 are noise."""

    def build(n_classes, seed=0, rows=400, signal=1.0):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows, 4)).astype(np.float32)
        y = signal * (2 * X[:, 0] + X[:, 1]) + random.normal(size=rows)
        if n_classes:
            y = np.digitize(y, np.quantile(y, np.sqrt(np.arange(1, n_classes) / n_classes)))
        return rows_of(X, y, n_classes)

    return build


@pytest.fixture(scope="session")
def fitted():
    def build(train, **growth):
        changes = {f"growth.{name}": value for name, value in growth.items()}
        return fit_tree(train, Settings(folds=5).set(changes))

    return build
