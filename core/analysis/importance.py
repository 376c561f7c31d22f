"""Which columns a tree leans on: by the impurity that they remove, and by shuffling them."""

from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from ..runtime.threads import checkpoint
from ..tree.model import TreeModel
from ..types import Frozen
from .sampling import random_rows, without_columns
from .scores import headline_and_baseline
from .tally import Tally

SHUFFLES = 5
MOST_ROWS = 100_000
MOST_CELLS = 5_000_000


class Importance(Frozen):
    column: str
    value: float
    spread: float = 0.0
    """The standard deviation over the shuffles."""


class PermutationImportance(Frozen):
    figure: str
    """The name, in `Scores`, of the figure whose fall is measured."""
    rows: int
    columns: tuple[Importance, ...]


def impurity_importance(model: TreeModel) -> tuple[Importance, ...]:
    """Each column's share of all the impurity that the splits remove, largest first."""
    tree, names = model.tree, model.schema.names
    shares = tree.importances(len(names))
    return _ranked([Importance(column=names[c], value=shares[c]) for c in tree.asked])


def permutation_importance(
    model: TreeModel, dataset: Dataset, seed: int = 0
) -> PermutationImportance:
    """How much the headline worsens when each column that the tree uses is shuffled."""
    tree, random = model.tree, np.random.default_rng(seed)
    used = tree.asked
    rows = random_rows(len(dataset), min(MOST_ROWS, MOST_CELLS // max(len(used), 1)), random)
    sample = replace(without_columns(dataset).take(rows), X=dataset.X.T[np.ix_(used, rows)].T)
    figure = model.objective.headline

    def score() -> float:
        tally = Tally.of(tree, sample, model.narrowed.tree.apply(sample.X))
        return headline_and_baseline(model, tally)[0]

    if not np.isfinite(intact := score()):
        return PermutationImportance(figure=figure, rows=len(rows), columns=())
    found = []
    for position, column in enumerate(used):
        checkpoint(position / len(used))
        original, falls = sample.X[:, position].copy(), []
        for _ in range(SHUFFLES):
            sample.X[:, position] = random.permutation(original)
            falls.append(model.objective.headline_metric.lead(intact, score()))
        sample.X[:, position] = original
        name = model.schema.names[column]
        found.append(Importance(column=name, value=np.mean(falls), spread=np.std(falls, ddof=1)))
    return PermutationImportance(figure=figure, rows=len(rows), columns=_ranked(found))


def _ranked(found: list[Importance]) -> tuple[Importance, ...]:
    return tuple(sorted(found, key=lambda one: -one.value))
