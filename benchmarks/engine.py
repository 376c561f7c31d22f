"""The estimators and the pruning table, beside Snap ML, scikit-learn and rpart.

    python -m benchmarks.engine [PART...] [--adult FILE]

Snap ML is on PyPI as snapml. It gets as many threads as Treelens uses.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
import snapml
from sklearn import tree as sklearn_tree
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks import rpart, tables
from benchmarks.harness import race, report, seconds
from core import TreeClassifier, TreeRegressor
from core.analysis.fitting import fit_tree
from core.data.source import Source
from core.prepare.resampling import Resampling
from core.runtime.threads import CORES
from core.settings import Settings
from core.study.study import Study


def three_ways(title: str, X: Any, y: Any, weight: Any = None, **parameters: Any) -> list[Any]:
    """Race the fits, and give our model and scikit-learn's. The peers get categories as codes."""
    kind = "DecisionTreeRegressor" if y.dtype.kind == "f" else "DecisionTreeClassifier"
    ours = (TreeRegressor if y.dtype.kind == "f" else TreeClassifier)(**parameters)
    theirs = getattr(sklearn_tree, kind)(**parameters, random_state=0)
    plain = X
    if isinstance(X, pd.DataFrame):
        plain = np.column_stack([x.cat.codes if x.dtype == "category" else x for _, x in X.items()])
    peers: dict[str, Callable[[], object]] = {"scikit-learn": lambda: theirs.fit(plain, y, weight)}
    if "max_leaf_nodes" not in parameters and not np.isnan(plain).any():
        snap = getattr(snapml, kind)(**parameters, n_jobs=CORES, random_state=0)
        peers["Snap ML"] = lambda: snap.fit(plain, y, sample_weight=weight)
    race(title, lambda: ours.fit(X, y, weight), peers)
    return [ours, theirs]


def depth_four() -> None:
    X, y = tables.fraud_shaped(tables.FRAUD_TRAINING_ROWS)
    weight = compute_sample_weight("balanced", y)
    X = X.astype(np.float32)
    for values in (X, X.astype(np.float64)):
        title = f"{len(X):,} × 29 {values.dtype}"
        ours, theirs = three_ways(f"Depth 4, {title}", values, y, weight, max_depth=4)
        pairs = pd.unique(ours.apply(values) * 1_000 + theirs.apply(values))
        print(f"  the same leaves: {len(pairs) == ours.get_n_leaves() == theirs.get_n_leaves()}")


def sizes() -> None:
    for rows in (300, 30_000, 284_807, 2_800_000):
        X, y = tables.fraud_shaped(rows)
        three_ways(f"Classifier, depth 4, {rows:,} rows", X, y, max_depth=4)
        three_ways(f"Regressor, depth 4, {rows:,} rows", X, tables.signal(X, 1.0), max_depth=4)


def shapes() -> None:
    for name, title in tables.SHAPES.items():
        frame = tables.shape(name, 20_000 if name == "wide" else 100_000)
        target = frame.pop("target")
        y = target.to_numpy() if name == "regression" else pd.factorize(target)[0]
        three_ways(f"{title}, depth 6", frame, y, max_depth=6)
        three_ways(f"{title}, full depth", frame, y)
        if name == "regression":
            three_ways("10,000 leaves", frame, y, max_leaf_nodes=10_000)
            noise = np.random.default_rng(1).normal(size=len(y))
            three_ways("a target of pure noise, depth 6", frame, noise, max_depth=6)


def pruning_table(title: str, source: Source) -> None:
    changes = {
        "preparation.test_size": 0,
        "growth.min_samples_leaf": 7,
        "growth.level_penalty": False,
        "folds": 10,
    }
    settings = Settings().set(changes)
    train = Study(source, settings).prepared().train
    folds = Resampling.of(train, 10, 0).fold_of
    theirs = rpart.fit(train, train.take(np.arange(10)), rpart.FOR_SPEED, folds).seconds
    ours = seconds(lambda: fit_tree(train, settings))
    report(f"Full tree and 10-fold pruning table, {title}", ours, {"rpart": theirs})


def pruning() -> None:
    frame = tables.fraud_frame(200_000)
    pruning_table("200,000 × 29", Source.from_bytes("fraud.parquet", frame.to_parquet()))


PARTS = {"depth-four": depth_four, "pruning": pruning, "sizes": sizes, "shapes": shapes}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--adult", type=click.Path(exists=True, path_type=Path), help="UCI's adult.data.")
def main(parts: tuple[str, ...], adult: Path | None) -> None:
    TreeClassifier().fit([[0], [1]], [0, 1])  # Compiling or loading the kernels is not timed.
    for part in parts or PARTS:
        PARTS[part]()
    if adult:
        pruning_table("adult.data", Source.from_path(adult))


if __name__ == "__main__":
    main()
