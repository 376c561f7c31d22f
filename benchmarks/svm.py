"""The default linear SVM, as the Compare page fits it, against Snap ML's on two threads.

All have balanced weights. The peers are handed rows that are already scaled, so the first line
charges the pipeline to Treelens alone, and the second times the solvers on the same inputs.
Snap ML keeps its defaults: hinge loss and no intercept. With one, it is many times slower.
One call of LinearSVC shows what solving in parts gains, and that it costs no ROC-AUC.
"""

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from snapml import SupportVectorMachine

from benchmarks.harness import report, seconds
from benchmarks.tables import FRAUD_TRAINING_ROWS, fraud_shaped
from core.analysis.comparison.inputs import Inputs
from core.analysis.comparison.learner import Problem
from core.analysis.comparison.recipe import Recipe
from core.analysis.comparison.rivals import train_rival
from core.analysis.comparison.svm import fit_linear
from core.analysis.sampling import row_weights
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target
from core.settings import Settings

TEST_ROWS = 854_421


def simulated(rows: int, seed: int) -> Dataset:
    X, y = fraud_shaped(rows, seed)
    label = Column(name="target", kind="number")
    schema = Schema(
        columns=tuple(Column(name=f"x{n}", kind="number") for n in range(X.shape[1])),
        target=Target(column=label, task="classification", classes=("0", "1"), positive=1),
    )
    return Dataset(schema, np.asfortranarray(X), y.astype(np.float64), np.arange(rows))


def main() -> None:
    train, test = simulated(FRAUD_TRAINING_ROWS, 0), simulated(TEST_ROWS, 1)
    recipe = Recipe.of("linear_svm", Settings().set({"growth.class_weight": "balanced"}))
    rows = train.row_ids
    trained = train_rival(recipe, train, rows)
    assert len(trained.rows) == len(train), "the SVM must learn from every row"
    inputs = Inputs.fit(train, rows, "standard")
    scaled = inputs.matrix(train.X, rows)
    problem = Problem(scaled, train.y, row_weights(train, rows, True, rows), 2)
    snap = SupportVectorMachine(class_weight="balanced", n_jobs=2, random_state=0)
    whole = LinearSVC(class_weight="balanced")

    peers = {
        "Snap ML": seconds(lambda: snap.fit(scaled, train.y)),
        "one call of LinearSVC": seconds(lambda: whole.fit(scaled, train.y), repeats=1),
    }
    title = f"Linear SVM, {len(train):,} × 29"
    report(f"{title}, with its pipeline", seconds(lambda: train_rival(recipe, train, rows)), peers)
    report(f"{title}, solver alone", seconds(lambda: fit_linear(recipe, problem)), peers)
    ours = roc_auc_score(test.y, trained.answer(test, test.row_ids).scores)
    unseen = inputs.matrix(test.X, test.row_ids)
    theirs = (
        f"{name} {roc_auc_score(test.y, peer.decision_function(unseen)):.5f}"
        for name, peer in zip(peers, (snap, whole), strict=True)
    )
    print(f"Test ROC-AUC: Treelens {ours:.5f}; {'; '.join(theirs)}")


if __name__ == "__main__":
    main()
