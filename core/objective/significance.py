"""Tests of whether some parts of a node's rows differ: chi-squared, F, and the Poisson deviance.

Rows are tallied by part, and a test reads only that table. Each part counts as the independent rows
that it is worth, as in Rao and Scott's first-order correction, so that weights and groups do not
inflate significance. Without them, the tests are the textbook ones.

The functions marked `register_jitable` are plain Python that CHAID's kernel compiles too.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numba.extending import register_jitable

from ..data.dataset import Dataset
from ..runtime.jit import in_place
from ..types import Floats, Ints
from .summary import SplitTest

CHI_SQUARED, F, POISSON = range(3)
NAMES = ("chi-squared test", "F test", "Poisson deviance test")
COUNT, WEIGHT, VARIANCE, SLOTS = range(4)
"""The columns of a table. A part is worth `WEIGHT² / VARIANCE` independent rows, or units of
exposure. The slots are each class's weight, or else the weighted sums of `y` and of its square."""
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Observations:
    """A node's rows, ready to be tallied in any parts."""

    kind: int
    y: Floats
    """Less the `centre`."""
    centre: float
    n_classes: int
    weights: Floats
    frequencies: Floats
    variances: Floats
    """What each row adds to its part's `VARIANCE`, if it shares no group."""
    groups: Ints | None

    @staticmethod
    def of(
        kind: int,
        y: Floats,
        n_classes: int = 0,
        weights: Floats | None = None,
        frequencies: Floats | None = None,
        exposure: Floats | None = None,
        groups: Ints | None = None,
    ) -> "Observations":
        """The arguments are by row, as in a `Dataset`: `weights` includes the two after it."""
        ones = np.ones(len(y))
        w, f, e = (ones if given is None else given for given in (weights, frequencies, exposure))
        centre = float(y[0] + np.average(y - y[0], weights=w)) if kind == F else 0.0
        y, variances = y - centre, ones.copy() if weights is None else w / f * w / e
        if kind == POISSON or weights is not None:
            variances *= _dispersion(kind, y, w, f, e)
        groups = None if groups is None else pd.factorize(groups)[0]
        return Observations(kind, y, centre, n_classes, w, f, variances, groups)

    def table(self, part: Ints, n_parts: int) -> Floats:
        """Parts × columns. `part` has each row's, from 0."""
        table = np.zeros((n_parts, SLOTS + (self.n_classes or 2)))
        by_row = self.y, self.frequencies, self.weights, self.variances
        _tally(part, *by_row, self.n_classes, table)
        if self.groups is not None:
            table[:, VARIANCE] *= self._design_effects(self.groups, part, table[:, WEIGHT])
        return table

    def _design_effects(self, groups: Ints, part: Ints, weight: Floats) -> Floats:
        """For each part against the rest: its sandwich variance, over that of independent rows."""
        n_parts, share = len(weight), weight / weight.sum()
        cell, pairs = pd.factorize(groups * n_parts + part)
        group_of, part_of = np.divmod(pairs, n_parts)
        grouped, alone = np.zeros((2, n_parts))
        for residuals in self._weighted_residuals:
            inside, whole = np.bincount(cell, residuals), np.bincount(groups, residuals)
            terms = inside * (inside - 2 * share[part_of] * whole[group_of])
            grouped += np.bincount(part_of, terms, n_parts) + share**2 * (whole @ whole)
            squares = np.bincount(part, residuals**2 / self.frequencies, n_parts)
            alone += squares * (1 - 2 * share) + share**2 * squares.sum()
        return np.maximum(grouped / np.where(alone > 0, alone, np.inf), 1.0)

    @cached_property
    def _weighted_residuals(self) -> list[Floats]:
        """Of the number, or of each class on the scale of chi-squared."""
        if self.kind != CHI_SQUARED:
            return [self.weights * (self.y - np.average(self.y, weights=self.weights))]
        shares = np.bincount(self.y.astype(np.intp), self.weights) / self.weights.sum()
        return [self.weights * ((self.y == k) - p) / p**0.5 for k, p in enumerate(shares) if p]


def compare_branches(kind: int, data: Dataset, branch: Ints) -> SplitTest:
    """Whether the branches that some rows take differ. Those without rows are left out."""
    by_row = data.weights, data.frequency_weights, data.response_weights, data.groups
    observations = Observations.of(kind, data.y, data.n_classes, *by_row)
    table = observations.table(branch.astype(np.int64), int(branch.max()) + 1)
    return outcome_of(kind, table[table[:, COUNT] > 0])


def _dispersion(kind: int, y: Floats, w: Floats, frequencies: Floats, exposure: Floats) -> float:
    """How many times as much the rows vary as the test assumes.

    Counts may vary more than Poisson's do, and heavy rows more than light ones. A few heavy rows
    can seem to vary little by luck, so only a class's mean weight may bring it below 1.
    """
    if kind == CHI_SQUARED:
        by_class = np.bincount(labels := y.astype(np.intp), w)
        squares = (by_class.sum() / by_class[labels] - 1) / max(np.count_nonzero(by_class) - 1, 1)
        typical = by_class[labels] / np.bincount(labels, frequencies)[labels]
        least = np.average(squares, weights=frequencies * typical**2) or 1.0
    else:
        squares, least = (y - (mean := np.average(y, weights=w))) ** 2, 1.0
        squares /= (mean if kind == POISSON else np.average(squares, weights=w)) or 1.0
    return max(np.average(squares * exposure, weights=w / frequencies * w / exposure), least)


@in_place
def _tally(
    part: Ints,
    y: Floats,
    frequencies: Floats,
    weights: Floats,
    variances: Floats,
    n_classes: int,
    table: Floats,
) -> None:
    for row in range(len(y)):
        at = part[row]
        table[at, COUNT] += frequencies[row]
        table[at, WEIGHT] += weights[row]
        table[at, VARIANCE] += variances[row]
        if n_classes:
            table[at, SLOTS + int(y[row])] += weights[row]
        else:
            table[at, SLOTS] += weights[row] * y[row]
            table[at, SLOTS + 1] += weights[row] * y[row] ** 2


def effective(table: Floats) -> Floats:
    """The table with each part scaled to what it is worth, which is how the tests read it."""
    return table * (table[:, [WEIGHT]] / table[:, [VARIANCE]])


def outcome_of(kind: int, table: Floats) -> SplitTest:
    value, df, error_df = statistic(kind, table)
    p_value = math.exp(log_p_value(kind, value, df, error_df))
    return SplitTest(NAMES[kind], float(value), df, p_value, float(error_df) or None)


@register_jitable
def statistic(kind: int, table: Floats) -> tuple[float, int, float]:
    """With its degrees of freedom and, for F, those of the error. No part may be empty."""
    n_parts, size, value, n_filled = len(table), 0.0, 0.0, 0
    for part in range(n_parts):
        size += _effective(table, part, WEIGHT)
    for slot in range(SLOTS, table.shape[1] if kind == CHI_SQUARED else SLOTS + 1):
        total = 0.0
        for part in range(n_parts):
            total += _effective(table, part, slot)
        if total <= 0 and kind != F:
            continue
        n_filled += 1
        for part in range(n_parts):
            observed, own_size = _effective(table, part, slot), _effective(table, part, WEIGHT)
            expected = total * own_size / size
            if kind != POISSON:
                value += (observed - expected) ** 2 / (own_size if kind == F else expected)
            elif observed > 0:
                value += 2 * observed * math.log(observed / expected)
    if kind != F:
        return max(value, 0.0), (n_parts - 1) * (n_filled - 1 if kind == CHI_SQUARED else 1), 0.0
    squares = within = 0.0
    for part in range(n_parts):
        squares += _effective(table, part, SLOTS + 1)
        within += _effective(table, part, SLOTS) ** 2 / _effective(table, part, WEIGHT)
    within, df, error_df = max(squares - within, ROUNDING * squares), n_parts - 1, size - n_parts
    if within <= 0 or df == 0 or error_df < 0.5:
        return 0.0, df, 0.0
    return value / df / (within / error_df), df, error_df


@register_jitable
def _effective(table: Floats, part: int, column: int) -> float:
    return table[part, column] * (table[part, WEIGHT] / table[part, VARIANCE])


@register_jitable
def log_p_value(kind: int, value: float, df: int, error_df: float) -> float:
    """SciPy's underflows from a statistic of about 1,500, and columns must still be ranked."""
    if value < ROUNDING or df == 0:
        return 0.0
    if kind != F:
        return min(_log_chi_squared_tail(value, df), 0.0)
    a, b, ratio = error_df / 2, df / 2, df * value / error_df
    log_front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    log_front += b * math.log(ratio) - (a + b) * math.log1p(ratio)
    if ratio > (b + 1) / (a + 1):
        return log_front + math.log(_beta_fraction(a, b, 1 / (1 + ratio)) / a)
    return math.log1p(-math.exp(log_front) * _beta_fraction(b, a, ratio / (1 + ratio)) / b)


@register_jitable
def _log_chi_squared_tail(value: float, df: int) -> float:
    """The tail on one or two degrees of freedom, and a Poisson term for each further two."""
    half = value / 2
    if df % 2 == 0:
        tail = -half
    elif half < 600:
        tail = math.log(math.erfc(math.sqrt(half)))
    else:
        tail = -half - math.log(math.pi * half) / 2 + math.log1p(-1 / value + 3 / value**2)
    for below in range(2 - df % 2, df, 2):
        term = below / 2 * math.log(half) - half - math.lgamma(below / 2 + 1)
        tail = max(tail, term) + math.log1p(math.exp(-abs(tail - term)))
    return tail


@register_jitable
def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function, by Lentz's method."""
    value, c, d = 1.0, math.inf, 1.0
    for step in range(1, 10_000):
        m = step // 2
        term = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term *= x / ((a + step - 1) * (a + step))
        c, d = 1 + term / c, 1 / (1 + term * d)
        value *= c * d
        if abs(c * d - 1) < ROUNDING:
            break
    return value
