"""The checks for what spoils a tree or its scores, beyond those that preparing the rows makes."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...data.schema import Column, Schema, Target, words_of
from ...data.table import Table
from ...objective import objective_of
from ...objective.regression import Regression
from ...prepare.preparation import Preparation, Role
from ...prepare.prepare import Prepared
from ...prepare.resampling import Resampling
from ...prepare.roles import partition_meanings
from ...runtime.threads import checkpoint
from ...tree.grower import grow
from ...tree.growth import Growth
from ...tree.search import Search
from ...tree.split import Split
from ...tree.splitters import rank_splits
from ...types import Bools, Floats, Ints
from ..sampling import sample
from .summaries import RowsInUse

SUSPECTS = 5
MIN_ROWS = 40
MAX_ROWS, MAX_CELLS = 50_000, 5_000_000
LEAKING_CLASSES, LEAKING_RANKS = 0.85, 0.95
"""The skill from which a column is suspect. Honest measurements often correlate closely."""

JUDGED_TARGETS = 20
FAR = 10
"""An extreme target is this many times as far from the median as 95% of the others are."""
_SENTINEL = re.compile(r"-[1-9]0*|-?9{2,}(?:\.9+|[78])?|-9\.9+|-?(?:7{3,}|8{3,})")

FEW_CODES = 10
MAX_NAMED_CODES = 1_000
CODE_WORDS = frozenset({"code", "zip", "zipcode", "postcode", "id", "type", "class", "category"})
AMOUNT_WORDS = frozenset({"count", "num", "number", "n", "total", "age", "year", "years"})

_WEIGHT = re.compile(
    r"(?:sample|sampling|survey|case|row|obs|design|final|person|household|p|f) ?(?:weights?|wt)"
    r"|[a-z]{0,8} ?wgt|freq"
)
_WEIGHT_ALONE = ("weight", "weights", "wt", "w")
_COUNT = ("count", "n", "frequency")
_TIME = ("year", "period", "time", "timestamp", "date", "yyyymm", "vintage")
_BIRTH = frozenset({"birth", "birthday", "birthdate", "born", "dob"})


@dataclass(frozen=True)
class BestSplit:
    name: str
    share: float
    """Of the root's impurity, that the column's best split removes."""
    split: Split | None


@dataclass(frozen=True)
class Leak:
    column: str
    skill: float
    rows: int


@dataclass(frozen=True)
class Sentinel:
    """A number that seems to stand for a missing value."""

    value: float
    cells: dict[str, int]
    """The columns in which it does, each with how often."""
    elsewhere: bool
    """Whether another column has it as an ordinary value."""


@dataclass(frozen=True, eq=False)
class Extremes:
    rows: Ints
    values: Floats
    """The targets that lie far from all the others, the furthest first."""
    share: float
    """The share of the loss of guessing that goes with them."""
    least: float
    most: float
    """The range of the others."""


def rank_columns(train: Dataset, growth: Growth) -> list[BestSplit]:
    """Every column in use, in the order in which the engine ranks them at the root."""
    search, names = Search.of(train, growth), train.schema.names
    rows = search.rows()
    root = search.root(rows).nodes  # Of all targets, as the gains are.
    impurity = float(root.impurity[0]) / search.n_targets
    found = {}
    for candidate in rank_splits(search, rows) if impurity > 0 else ():
        name = names[candidate.split.column]
        found[name] = BestSplit(name, candidate.gain / impurity, candidate.split)
    return [*found.values(), *(BestSplit(name, 0.0, None) for name in names if name not in found)]


def find_leaks(train: Dataset) -> list[Leak] | None:
    """The columns from which alone a tree predicts held-out rows almost perfectly.

    None where there are too few rows or columns to tell.
    """
    if train.n_units < MIN_ROWS or len(train.schema.columns) < 2:
        return None
    data = sample(train, MAX_ROWS, MAX_CELLS, seed=0)
    if data.y.min() == data.y.max():
        return None
    data = Dataset(data.schema, data.X, data.y, data.row_ids, data.groups)
    data, least_skill = (
        (data, LEAKING_CLASSES) if data.n_classes else (_ranked(data), LEAKING_RANKS)
    )
    folds, leaks = Resampling.of(data, 2, 0), []
    for best in rank_columns(data, Growth())[:SUSPECTS]:
        at = data.schema.names.index(best.name)
        schema = Schema(columns=(data.schema.columns[at],), target=data.schema.target)
        errors = _relative_errors(Dataset(schema, data.X[:, [at]], data.y, data.row_ids), folds)
        skill = 1 - errors.mean()
        if skill - 3 * errors.std() / np.sqrt(data.n_units) >= least_skill:
            leaks.append(Leak(best.name, float(skill), len(data)))
    return leaks


def _ranked(data: Dataset) -> Dataset:
    """A regression on the response's ranks, so that a few extreme values do not decide a test."""
    target = Target(column=data.schema.target.column, task=Regression.task)
    ranks = np.asarray(pd.Series(data.y).rank(), np.float64)
    return replace(data, schema=Schema(columns=data.schema.columns, target=target), y=ranks)


def _relative_errors(data: Dataset, folds: Resampling) -> Floats:
    """Each row's held-out squared error, over that of a plain guess."""
    search = Search.of(data, Growth(min_samples_leaf=3, max_leaf_nodes=32 + 2 * data.n_classes))
    objective = objective_of(data)
    values = np.tile(objective.prior, (len(data), 1))
    guessing = objective.losses(values, data.y).mean()
    for learned, held_out in folds:
        tree = grow(search, search.rows(learned))
        values[held_out] = tree.value[tree.apply(data.X)[held_out]]
    return objective.losses(values, data.y) / guessing


def find_sentinels(table: Table, prepared: Prepared, in_use: RowsInUse) -> list[Sentinel]:
    """Values such as -200 or 9999 that stand apart at one end of a column in use."""
    numbers = [column.name for column in table.columns if column.kind == "number"]
    cells: dict[float, dict[str, int]] = defaultdict(dict)
    for done, name in enumerate(numbers):
        checkpoint(done / len(numbers))
        if prepared.roles[name] in ("predictor", "target"):
            values = in_use.column(table, name).to_numpy()
            for end in {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}:
                if _SENTINEL.fullmatch(repr(end).removesuffix(".0")) and _stands_apart(end, values):
                    cells[end][name] = int(np.count_nonzero(values == end))
    found = [
        Sentinel(value, own, any((table.frame[n] == value).any() for n in numbers if n not in own))
        for value, own in cells.items()
    ]
    return sorted(found, key=lambda sentinel: -sum(sentinel.cells.values()))


def _stands_apart(end: float, values: Floats) -> bool:
    """Far from the other values, or the only one below zero, and no mere accident."""
    others = pd.unique(values[(values != end) & np.isfinite(values)])
    times = np.count_nonzero(values == end)
    if len(others) < 3 or times < (1 if "999" in repr(end) else 2):
        return False
    low, high = float(others.min()), float(others.max())
    distance = max(low - end, end - high)
    if end < 0 <= low and times >= 3:
        return distance > (high - low) / 2 or len(others) > FEW_CODES
    return distance > high - low


def find_extremes(table: Table, in_use: RowsInUse) -> Extremes | None:
    """A few targets so far out that they make up most of the loss, and would decide the tree."""
    target = in_use.target
    if target.classes or len(in_use) < JUDGED_TARGETS:
        return None
    values = target.encode(in_use.column(table, target.name))
    distance = np.abs(values - np.median(values))
    if not distance.any():
        return None
    is_far = distance > FAR * np.quantile(distance[distance > 0], 0.95, method="lower")
    if not is_far.any():
        return None
    share = 1 - _loss_of_mean(in_use, ~is_far) / _loss_of_mean(in_use, np.ones_like(is_far))
    if share < 0.5:
        return None
    far, rest = np.flatnonzero(is_far), values[~is_far]
    far = far[np.argsort(-distance[far], kind="stable")]
    return Extremes(in_use.rows[far], values[far], share, float(rest.min()), float(rest.max()))


def _loss_of_mean(in_use: RowsInUse, among: Bools) -> float:
    """The summed loss of some rows from their own mean, without the user's weights."""
    y = in_use.y[among]
    weights = np.ones(len(y)) if in_use.response_weights is None else in_use.response_weights[among]
    mean = np.array([[np.average(y, weights=weights)]])
    return float(weights @ in_use.objective.losses(mean, y))


def looks_coded(column: Column, values: pd.Series) -> bool:
    """Two values split the same way as numbers or as categories, so it takes three."""
    words = set(words_of(column.name))
    most = MAX_NAMED_CODES if words & CODE_WORDS else 0 if words & AMOUNT_WORDS else FEW_CODES
    if not column.whole or column.unit or values.iloc[: 2 * MAX_NAMED_CODES].nunique() > most:
        return False
    return 3 <= values.nunique() <= min(most, len(values) / 5)


def suggest_roles(table: Table, prepared: Prepared, preparation: Preparation) -> dict[Role, str]:
    """For each role that is free, the first column that seems made for it."""
    has_test_rows = bool(table.test_rows or preparation.partition or preparation.time)
    taken = {"partition": has_test_rows, "time": has_test_rows, "weight": preparation.weight}
    found: dict[Role, str] = {}
    for column in table.columns:
        is_open = prepared.roles[column.name] == "predictor" and not column.formula
        if is_open and column.name not in preparation.used:
            role = _apparent_role(column, table.frame[column.name])
            if role and not taken[role]:
                found.setdefault(role, column.name)
    return found


def _apparent_role(column: Column, values: pd.Series) -> Role | None:
    words = words_of(column.name)
    name, labels = " ".join(words), column.levels
    if column.kind == "date":
        return None if _BIRTH.intersection(words) else "time"
    if column.kind == "number" and column.whole and {"test", "train"}.intersection(words):
        labels = tuple(map(column.spell, values.dropna().unique()[:5]))
    if 2 <= len(labels) <= 4 and partition_meanings(column.name, list(labels)):
        return "partition"
    if column.kind != "number" or column.unit:
        return None
    if name in _TIME:
        return "time"
    is_weight = (
        _WEIGHT.fullmatch(name)
        or (name in _COUNT and column.whole)
        or (name in _WEIGHT_ALONE and 0.5 < values.median() < 2.5)  # Otherwise, a thing's weight.
    )
    return "weight" if is_weight and values.min() >= 0 else None
