"""Predicting, against scikit-learn with the same tree, and scoring a file from end to end.

Run with `python -m benchmarks.prediction`.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import race
from benchmarks.reading import write
from benchmarks.tables import classes, fraud_frame, fraud_shaped, signal
from core import TreeClassifier
from core.analysis.settings import Settings
from core.data.source import Source
from core.project import dumps
from core.workspace import Workspace
from core.workspace_file import to_project

ROWS = 2_000_000
TRAINING_ROWS = 30_000
FILE_ROWS = 280_000


def in_memory() -> None:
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


def from_a_file(folder: Path) -> None:
    frame = fraud_frame(FILE_ROWS).round(6)
    train = frame[:TRAINING_ROWS]
    source = Source.from_path(write(train, folder / "train.csv"))
    workspace = Workspace(source, Settings().set({"growth.max_depth": 4, "alpha": 0}))
    project, file = folder / "project.json", write(frame, folder / "rows.csv")
    project.write_text(dumps(to_project(workspace)), "utf-8")
    theirs = DecisionTreeClassifier(max_depth=4).fit(train.iloc[:, :-1], train["target"])

    def command() -> None:
        with (folder / "ours.csv").open("wb") as output:
            arguments = [sys.executable, "-m", "core", "predict", str(project), str(file)]
            subprocess.run(arguments, stdout=output, stderr=subprocess.DEVNULL, check=True)

    def script() -> None:
        rows = pd.read_csv(file)
        rows["probability"] = theirs.predict_proba(rows.iloc[:, :-1])[:, 1]
        rows.to_csv(folder / "theirs.csv", index=False)

    title = f"treelens predict on {FILE_ROWS:,} rows, with its start-up"
    race(title, command, {"pandas and scikit-learn, without theirs": script})


if __name__ == "__main__":
    in_memory()
    with tempfile.TemporaryDirectory() as scratch:
        from_a_file(Path(scratch))
