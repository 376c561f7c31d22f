"""How well each column separates the target on its own. All of it is from training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...data.resampling import Resampling
from ...data.schema import Schema
from ...present.conditions import question
from ...settings import Settings
from ...tree.grower import grow
from ...tree.growth import Growth
from ...tree.search import Search
from ...types import Floats
from ..sampling import stratified_sample

SUSPECTS = 5
LEAST_ROWS = 40
MOST_ROWS = 50_000
LEAKING = {"classification": 0.85, "regression": 0.95}
"""The skill from which a column is suspect. Honest measurements often correlate closely."""
SCATTER_ROWS = 1_000


@dataclass(frozen=True)
class Ranked:
    name: str
    share: float
    """Of the root's impurity, that the column's best split removes."""
    question: str


@dataclass(frozen=True)
class Leak:
    column: str
    skill: float
    rows: int


def rank_columns(train: Dataset, settings: Settings) -> list[Ranked]:
    """Every column in use, in the order in which the engine ranks them at the root."""
    search, schema = Search.of(train, settings.growth), train.schema
    rows = search.rows()
    impurity = float(search.node(rows).impurity[0])
    found = {}
    for candidate in search.rank(rows) if impurity > 0 else ():
        name = schema.columns[candidate.split.column].name
        found[name] = Ranked(name, candidate.gain / impurity, question(candidate.split, schema))
    return [*found.values(), *(Ranked(name, 0.0, "") for name in schema.names if name not in found)]


def find_leaks(train: Dataset, ranking: list[Ranked]) -> list[Leak]:
    """The columns from which alone a tree predicts held-out rows almost perfectly."""
    if len(train) < LEAST_ROWS or len(ranking) < 2:
        return []
    drawn = np.random.default_rng(0).choice(len(train), min(len(train), MOST_ROWS), replace=False)
    # Ranks, so that a few extreme values of a numeric target do not decide the test.
    y = train.y[drawn]
    if not train.n_classes:
        y = np.asarray(pd.Series(y).rank(), np.float64)
    groups = None if train.groups is None else train.groups[drawn]
    leaks = []
    for ranked in ranking[:SUSPECTS] if y.min() < y.max() else ():
        position = train.schema.names.index(ranked.name)
        schema = Schema(columns=(train.schema.columns[position],), target=train.schema.target)
        errors = _relative_errors(Dataset(schema, train.X[drawn, position, None], y, drawn, groups))
        skill = 1 - errors.mean()
        if skill - 3 * errors.std() / np.sqrt(len(errors)) >= LEAKING[schema.target.task]:
            leaks.append(Leak(ranked.name, float(skill), len(drawn)))
    return leaks


def _relative_errors(data: Dataset) -> Floats:
    """Each row's squared error under two-fold cross-validation, over that of a plain guess."""
    fold_of = Resampling.of(data, 2, 0).block
    if not fold_of.any():
        return np.ones(len(data))
    search = Search.of(data, Growth(min_samples_leaf=3, max_leaf_nodes=32 + 2 * data.n_classes))
    errors = np.empty(len(data))
    for held_out in (fold_of == 0, fold_of == 1):
        tree = grow(search, search.rows(np.flatnonzero(~held_out)))
        leaves, y = tree.apply(data.X)[held_out], data.y[held_out]
        if data.n_classes:
            right = tree.value[leaves, y.astype(np.intp)]
            errors[held_out] = (tree.value**2).sum(axis=1)[leaves] - 2 * right + 1
        else:
            errors[held_out] = (tree.value[leaves, 0] - y) ** 2
    if not data.n_classes:
        return errors / data.y.var()
    return errors / (1 - ((np.bincount(data.y.astype(np.intp)) / len(data)) ** 2).sum())


def scatter_sample(train: Dataset) -> Dataset:
    """Rows few enough to draw, in random order. A rare class keeps enough of its own to be seen."""
    rows = stratified_sample(train, np.arange(len(train)), SCATTER_ROWS, seed=0)
    return train.take(np.random.default_rng(0).permutation(rows))
