"""How a tree does within parts of the rows: by a column's values, and by what it predicted."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ..data.schema import Column
from ..objective import METRICS
from ..objective.base import Objective
from ..objective.scores import Scores
from ..objective.summary import LeafSums, Rates
from ..runtime.threads import checkpoint
from ..tree.conditions import Condition
from ..tree.model import TreeModel
from ..types import Bools, Floats, Ints
from .sampling import without_columns
from .scores import evaluate_tally
from .segments import ENOUGH_ROWS
from .tally import Tally

MOST_LEVELS, BANDS, BINS = 12, 5, 10
ENOUGH_TO_SCORE = 20


@dataclass(frozen=True)
class Subgroup:
    value: str | Condition | None
    """A value as it is spelled, a band or the missing values, or None for all the other values."""
    scores: Scores

    def lags(self, whole: Scores, metric: str) -> bool:
        """Whether its whole interval is worse than the figure of all the rows."""
        ends, overall = self.scores.intervals.get(metric), whole.figures[metric]
        if not ends or overall is None or self.scores.rows < ENOUGH_TO_SCORE:
            return False
        return all(METRICS[metric].lead(end, overall) < 0 for end in ends)


def subgroups(model: TreeModel, tally: Tally, column: Column, cells: pd.Series) -> list[Subgroup]:
    """`cells` are that column's for the tally's rows. The tree need not use it."""
    data, reached, found = without_columns(tally.dataset), tally.reached(), []
    parts = [*_parts(column, cells), (Condition(0, True, above=np.inf), cells.isna().to_numpy())]
    for done, (value, inside) in enumerate(parts):
        checkpoint(done / len(parts))
        if len(rows := np.flatnonzero(inside)):
            part = Tally.of(model.tree, data.take(rows), reached[rows])
            found.append(Subgroup(value, evaluate_tally(model, part)))
    return found


def _parts(column: Column, cells: pd.Series) -> list[tuple[str | Condition | None, Bools]]:
    if not column.continuous:
        codes, levels = pd.factorize(cells, sort=True)
        rows = np.bincount(codes[codes >= 0], minlength=len(levels))
        shown = np.sort(np.argsort(-rows, kind="stable")[:MOST_LEVELS])
        others = (codes >= 0) & ~np.isin(codes, shown)
        return [*((str(levels[code]), codes == code) for code in shown), (None, others)]
    values = column.encode(cells)
    known = values[~np.isnan(values)]
    if len(distinct := np.unique(known)) <= MOST_LEVELS:
        return [(column.spell(value), values == value) for value in distinct]
    cuts = np.unique(np.quantile(known, np.arange(1, BANDS) / BANDS, method="lower"))
    cuts = cuts[np.isfinite(cuts)]
    band = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    ends = pairwise([None, *cuts.tolist(), None])
    return [(Condition(0, False, *pair), band == at) for at, pair in enumerate(ends)]


@dataclass(frozen=True, eq=False)
class Calibration:
    """Predicted against actual rates, for leaves pooled by their predictions."""

    predicted: Floats
    actual: Rates
    rows: Ints
    mean_error: float
    """The mean absolute difference between the two, over the rows."""
    off: Bools
    """Where the predicted rate lies outside the interval of the actual one."""

    @staticmethod
    def of(model: TreeModel, tally: Tally) -> "Calibration":
        tree, objective, data = model.tree, model.objective, tally.dataset
        leaves = tree.leaves[tally.rows[tree.leaves] > 0]
        reached, predictions = tally.reached(), objective.rate(tree.value[leaves])
        weight = np.bincount(reached, data.share_weights, len(tree))[leaves].astype(np.float64)
        level = calibration_bins(predictions, weight)
        place = np.zeros(len(tree), np.int64)
        place[leaves] = level
        hits = objective.hits(data.y, objective.subjects(tree.value)[reached])
        sums = objective.leaf_sums(place[reached], int(level.max()) + 1, hits, data)
        predicted = np.bincount(level, predictions * weight) / sums.weight
        return Calibration.of_sums(objective, predicted, sums)

    @staticmethod
    def of_sums(objective: Objective, predicted: Floats, sums: LeafSums) -> "Calibration":
        """From the mean prediction and the sums of each bin."""
        actual = objective.summarise(sums)
        rows, amounts, units = np.array([sums.rows, sums.weight, sums.units])
        known = units > 0  # Rows may all have been watched too briefly.
        predicted, actual = predicted[known], Rates(*np.array(actual)[:, known])
        errors = np.abs(predicted - actual.rate)
        error = float(np.average(errors, weights=amounts[known])) if known.any() else np.nan
        outside = ~np.isclose(predicted, np.clip(predicted, actual.low, actual.high), atol=0)
        off = outside & (units[known] >= ENOUGH_ROWS)
        return Calibration(predicted, actual, rows[known].astype(np.int64), error, off)


def calibration_bins(predictions: Floats, weight: Floats) -> Ints:
    """Each leaf's bin: one for each prediction or, of more than ten, for each tenth of the rows."""
    levels, level = np.unique(predictions, return_inverse=True)
    if len(levels) <= BINS:
        return level
    share = np.bincount(level, weight) / weight.sum()
    tenth = ((share.cumsum() - share / 2) * BINS).astype(np.int64)
    return np.unique(tenth, return_inverse=True)[1][level]
