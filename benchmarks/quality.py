"""The default tree's accuracy, ROC-AUC and size, beside rpart's and a tuned scikit-learn tree's.

    python -m benchmarks.quality FOLDER [--alone]

FOLDER holds the public tables named below, which cannot be shipped. Each figure is the mean of
five stratified 70/30 splits, with seeds 0 to 4.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from benchmarks import rpart
from core.data.dataset import Dataset
from core.data.examples import EXAMPLES
from core.data.source import Source
from core.study.study import Study
from core.types import Floats

TUNED_ON: dict[str, dict[str, Any]] = {
    "adult.data": {"target": "column_15"},
    "hmeq.csv": {"target": "BAD"},
    "Telco-Customer-Churn.csv": {"target": "Churn"},
    "bank.csv": {"target": "y"},
    "titanic_train.csv": {"target": "Survived"},
    "processed.cleveland.data": {"target": "column_14", "positive_above": 0},
    "agaricus-lepiota.data": {"target": "column_1"},
}
CHECKED_ON: dict[str, dict[str, Any]] = {
    "Bank_Personal_Loan_Modelling.xlsx": {"target": "Personal Loan"},
    "creditcard_small.csv": {"target": "Class", "used": {"Time": False}},
    "drug200.csv": {"target": "Drug"},
    "balance-scale.data": {"target": "column_1"},
    "house_prices_train.csv": {"target": "SalePrice", "positive_above": 163_000},
    "auto-mpg.data": {"target": "column_1", "positive_above": 23},
    "penguins": {"target": "species"},
}


def treelens(workspace: Study) -> tuple[Floats, int]:
    model = workspace.model()
    return model.probabilities(workspace.prepared().test.X), model.tree.n_leaves


def rpart_one_se(workspace: Study) -> tuple[Floats, int]:
    result = rpart.fit(workspace.prepared().train, workspace.prepared().test, rpart.FOR_QUALITY)
    return result.probabilities, result.leaves


def scikit_learn_one_se(workspace: Study) -> tuple[Floats, int]:
    def simplest(results: dict[str, Floats]) -> int:
        mean, error = results["mean_test_score"], results["std_test_score"] / np.sqrt(5)
        return int(np.flatnonzero(mean >= mean.max() - error[mean.argmax()])[-1])

    train, test = workspace.prepared().train, workspace.prepared().test
    tree, X = DecisionTreeClassifier(random_state=0), _one_hot(train)
    alphas = tree.cost_complexity_pruning_path(X, train.y).ccp_alphas
    grid = np.geomspace(alphas[alphas > 1e-12].min(), alphas.max(), 30)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(tree, {"ccp_alpha": grid}, cv=folds, refit=simplest, n_jobs=-1)
    search.fit(X, train.y)
    return search.predict_proba(_one_hot(test)), search.best_estimator_.get_n_leaves()


def _one_hot(data: Dataset) -> Floats:
    return np.hstack(
        [
            values[:, None] == np.arange(len(column.levels)) if column.levels else values[:, None]
            for column, values in zip(data.schema.columns, data.X.T, strict=True)
        ]
    )


def score(workspace: Study, method: Callable[[Study], tuple[Floats, int]]) -> Floats:
    figures = []
    for seed in range(5):
        split = workspace.with_settings(workspace.settings.set({"preparation.seed": seed}))
        shares, leaves = method(split)
        y = split.prepared().test.y
        area = roc_auc_score(y, shares[:, 1] if shares.shape[1] == 2 else shares, multi_class="ovr")
        figures.append([np.mean(shares.argmax(axis=1) == y), area, leaves])
    return np.mean(figures, axis=0)


def open_table(folder: Path, name: str, preparation: dict[str, Any]) -> Study:
    opened = Study(EXAMPLES[name].source() if name in EXAMPLES else Source.from_path(folder / name))
    return opened.with_settings(opened.settings.set({"preparation": preparation}))


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--alone", is_flag=True, help="Leave the peers out.")
def main(folder: Path, alone: bool) -> None:
    methods = [treelens] if alone else [treelens, rpart_one_se, scikit_learn_one_se]
    for tables in (TUNED_ON, CHECKED_ON):
        print(" | ".join(["table", *(method.__name__ for method in methods)]))
        rows = {
            name: [score(open_table(folder, name, preparation), method) for method in methods]
            for name, preparation in tables.items()
        }
        for name, row in (*rows.items(), ("mean", np.mean(list(rows.values()), axis=0))):
            print(" | ".join([name, *(f"{a:.4f} / {b:.4f} / {c:.1f}" for a, b, c in row)]))


if __name__ == "__main__":
    main()
