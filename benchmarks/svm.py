"""The default linear SVM, as the Compare page fits it, against Snap ML's on two threads.

All have balanced weights, on simulated rows. The peers are handed rows that are already scaled, so
the first line charges the scaling to Treelens alone, and the second times the solvers on the same
inputs. Snap ML keeps its defaults: hinge loss and no intercept. With one, it is many times slower.
The last lines say when each model appears on Compare, for a table the size of the fraud example.
"""

import time

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from snapml import SupportVectorMachine

from benchmarks.harness import report, seconds
from benchmarks.tables import FRAUD_TRAINING_ROWS, fraud_frame, fraud_shaped
from core.analysis.comparison.preprocessing import Preprocessor
from core.analysis.comparison.rival_settings import RivalSettings
from core.analysis.comparison.rivals import fit_rival, sample_weights
from core.analysis.comparison.svm import Problem, fit_linear
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target
from core.data.source import Source
from core.settings import Settings
from core.study.comparison import stages
from core.study.study import Study

TEST_ROWS = 854_421
EXAMPLE_ROWS = 284_807
SETTINGS = Settings().set({"growth.class_weight": "balanced", "preparation.target": "target"})


def simulated(rows: int, seed: int) -> Dataset:
    X, y = fraud_shaped(rows, seed)
    label = Column(name="target", kind="number")
    schema = Schema(
        columns=tuple(Column(name=f"x{n}", kind="number") for n in range(X.shape[1])),
        target=Target(column=label, task="classification", classes=("0", "1"), positive=1),
    )
    return Dataset(schema, np.asfortranarray(X), y.astype(np.float64), np.arange(rows))


def linear_svm() -> None:
    train, test = simulated(FRAUD_TRAINING_ROWS, 0), simulated(TEST_ROWS, 1)
    rival, rows = RivalSettings.of("linear_svm", SETTINGS), train.row_ids
    fitted = fit_rival(rival, train, rows)
    assert len(fitted.rows) == len(train), "the SVM must learn from every row"
    inputs = Preprocessor.fit(train, rows, "standard")
    scaled = inputs.matrix(train.X, rows)
    problem = Problem(scaled, train.y, sample_weights(train, rows, rows, balanced=True), 2)
    snap = SupportVectorMachine(class_weight="balanced", n_jobs=2, random_state=0)
    liblinear = LinearSVC(class_weight="balanced")

    peers = {
        "Snap ML": seconds(lambda: snap.fit(scaled, train.y)),
        "LinearSVC": seconds(lambda: liblinear.fit(scaled, train.y), repeats=1),
    }
    title = f"Linear SVM, {len(train):,} × 29"
    report(f"{title}, with its scaling", seconds(lambda: fit_rival(rival, train, rows)), peers)
    report(f"{title}, solver alone", seconds(lambda: fit_linear(rival.options, problem)), peers)
    coefficients = fit_linear(rival.options, problem).coefficients
    assert coefficients is not None
    gap = np.abs(coefficients[0, :-1] - liblinear.coef_[0]).max()
    print(f"Largest difference from LinearSVC's weights: {gap:.1e}")
    ours = roc_auc_score(test.y, fitted.predict(test, test.row_ids).scores)
    unseen = inputs.matrix(test.X, test.row_ids)
    theirs = (
        f"{name} {roc_auc_score(test.y, peer.decision_function(unseen)):.5f}"
        for name, peer in zip(peers, (snap, liblinear), strict=True)
    )
    print(f"Test ROC-AUC: Treelens {ours:.5f}; {'; '.join(theirs)}")


def first_view() -> None:
    source = Source.from_bytes("fraud.parquet", fraud_frame(EXAMPLE_ROWS).to_parquet())
    study = Study(source, SETTINGS)
    study.model()
    start, shown = time.perf_counter(), set()
    print(f"Compare, {EXAMPLE_ROWS:,} rows, from when the tree is grown:")
    for comparison in stages(study):
        if new := [one.name for one in comparison.models if one.name not in shown]:
            print(f"  {time.perf_counter() - start:.2f} s: {', '.join(new)}")
            shown.update(new)


if __name__ == "__main__":
    linear_svm()
    first_view()
