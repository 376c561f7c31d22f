"""Predicting, against scikit-learn with the same tree.

Run with `python -m benchmarks.prediction`.
"""

from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import race
from benchmarks.tables import classes, fraud_shaped, signal
from core import TreeClassifier

ROWS = 2_000_000
TRAINING_ROWS = 30_000


def main() -> None:
    X = fraud_shaped(ROWS)[0].astype(np.float32)
    train = X[:TRAINING_ROWS]
    y = classes(signal(train.astype(np.float64), noise=1.0), 2)
    for depth in (4, 10, None):
        ours = TreeClassifier(max_depth=depth, min_samples_leaf=20).fit(train, y)
        theirs = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=20).fit(train, y)
        # scikit-learn breaks ties at random, so deep trees can differ in a few small nodes.
        same = np.mean(ours.predict(X) == theirs.predict(X))
        for rows in (X, X.astype(np.float64)):
            race(
                f"{ROWS:,} {rows.dtype} rows, {theirs.get_n_leaves()} leaves, {same:.2%} alike",
                partial(ours.predict, rows),
                {"scikit-learn": partial(theirs.predict, rows)},
            )


if __name__ == "__main__":
    main()
