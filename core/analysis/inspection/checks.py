"""The checks for what spoils a tree or its scores, beyond those that preparing the rows makes."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...data.schema import Column, Schema, Target, words_of
from ...data.table import Table
from ...objective import objective_of
from ...objective.regression import Regression
from ...prepare.apparent_roles import apparent_role
from ...prepare.preparation import Preparation, Role
from ...prepare.prepare import Prepared
from ...prepare.resampling import Resampling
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
_BESIDE_SENTINEL = re.compile(r"-?9+[4-8]|-?(?:66|77|88)")
MAX_CODES = 9
"""The most codes in a run at one end of a column, such as -9, -8 and -7."""

FEW_CODES = 10
MAX_NAMED_CODES = 1_000
CODE_WORDS = frozenset({"code", "zip", "zipcode", "postcode", "id", "type", "class", "category"})
AMOUNT_WORDS = frozenset({"count", "num", "number", "n", "total", "age", "year", "years"})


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
            while codes := _codes_at_an_end(values):
                for code in codes:
                    cells[code][name] = int(np.count_nonzero(values == code))
                values = values[~np.isin(values, codes)]
    found = [
        Sentinel(value, own, any((table.frame[n] == value).any() for n in numbers if n not in own))
        for value, own in cells.items()
    ]
    return sorted(found, key=lambda sentinel: -sum(sentinel.cells.values()))


def _codes_at_an_end(values: Floats) -> list[float]:
    """The least or greatest values, if they look like codes and stand apart, alone or together."""
    for side, extreme in ((1, np.fmin), (-1, np.fmax)):
        if not _SENTINEL.fullmatch(_digits(extreme.reduce(values))):
            continue
        distinct = np.unique(values[np.isfinite(values)])[::side]
        if _SENTINEL.fullmatch(_digits(distinct[-1])):  # A code there would widen the range.
            distinct = distinct[:-1]
        run = list(takewhile(_may_be_code, distinct[:MAX_CODES].tolist()))
        for size in range(1, len(run) + 1):
            if _stand_apart(run[:size], distinct[size:], values):
                return run[:size]
    return []


def _digits(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _may_be_code(value: float) -> bool:
    return any(pattern.fullmatch(_digits(value)) for pattern in (_SENTINEL, _BESIDE_SENTINEL))


def _stand_apart(codes: list[float], others: Floats, values: Floats) -> bool:
    """Far from the other distinct values, or the only ones below zero, and no mere accident."""
    nearest, times = codes[-1], np.count_nonzero(np.isin(values, codes))
    if len(others) < 3 or times < len(codes) * (1 if "999" in repr(nearest) else 2):
        return False
    low, high = float(others.min()), float(others.max())
    distance = max(low - nearest, nearest - high)
    if nearest < 0 <= low and times >= 3 * len(codes):
        # A scale that runs on below zero, as -2, -1, 0 does, leaves no gap.
        has_gap = len(codes) == 1 or distance > 3 * np.median(np.abs(np.diff(others)))
        return distance > (high - low) / 2 or (len(others) > FEW_CODES and bool(has_gap))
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
    """The first columns that seem made to choose the test rows, unless something does."""
    if table.test_rows or preparation.partition or preparation.time:
        return {}
    found: dict[Role, str] = {}
    for column in table.columns:
        is_open = prepared.roles[column.name] == "predictor" and not column.formula
        if is_open and column.name not in preparation.used:
            role = apparent_role(table, column)
            if role in ("partition", "time"):
                found.setdefault(role, column.name)
    return found
