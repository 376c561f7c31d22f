"""Which columns a tree leans on: by the impurity that they remove, and by shuffling them."""

from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from ..runtime.threads import checkpoint
from ..tree.model import TreeModel
from ..types import Frozen
from .metrics import evaluate_tally
from .tally import Tally

SHUFFLES = 5
MOST_ROWS = 100_000
MOST_CELLS = 5_000_000


class Importance(Frozen):
    column: str
    value: float
    spread: float = 0.0
    """The standard deviation over the shuffles."""


class Shuffled(Frozen):
    figure: str
    """The name, in `Scores`, of the figure whose fall is measured."""
    rows: int
    columns: tuple[Importance, ...]


def impurity_importance(model: TreeModel) -> tuple[Importance, ...]:
    """Each column's share of all the impurity that the splits remove, largest first."""
    tree, names = model.tree, model.schema.names
    shares = tree.importances(len(names))
    return _ranked([Importance(column=names[c], value=shares[c]) for c in tree.asked])


def permutation_importance(model: TreeModel, dataset: Dataset, seed: int = 0) -> Shuffled:
    """How far the score falls when each column that the tree uses is shuffled among the rows."""
    tree, random = model.tree, np.random.default_rng(seed)
    used = tree.asked
    count = min(len(dataset), MOST_ROWS, MOST_CELLS // max(len(used), 1))
    rows = np.sort(random.choice(len(dataset), count, replace=False))
    sample = replace(dataset, X=dataset.X.T[np.ix_(used, rows)].T, y=dataset.y[rows])
    figure = {0: "r2", 2: "roc_auc"}.get(dataset.n_classes, "balanced_accuracy")

    def score() -> float | None:
        tally = Tally.of(tree, sample, model.narrowed.tree.apply(sample.X))
        return evaluate_tally(model, tally, ranked=figure == "roc_auc").figures[figure]

    if (intact := score()) is None:
        return Shuffled(figure=figure, rows=count, columns=())
    found = []
    for position, column in enumerate(used):
        checkpoint(position / len(used))
        original, falls = sample.X[:, position].copy(), []
        for _ in range(SHUFFLES):
            sample.X[:, position] = random.permutation(original)
            falls.append(intact - (score() or 0.0))
        sample.X[:, position] = original
        name = model.schema.names[column]
        found.append(Importance(column=name, value=np.mean(falls), spread=np.std(falls, ddof=1)))
    return Shuffled(figure=figure, rows=count, columns=_ranked(found))


def _ranked(found: list[Importance]) -> tuple[Importance, ...]:
    return tuple(sorted(found, key=lambda one: -one.value))
