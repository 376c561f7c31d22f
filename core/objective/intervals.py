"""95% intervals in closed form, for rows that may have weights and come in groups.

A figure's variance is the sandwich estimate: each row's influence on the figure is summed within
its group, and the sums are squared. For a share, that variance is turned into the number of
independent rows that would give it, as Korn and Graubard do, and Wilson's interval takes over.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..types import Bools, Floats, Ints

CONFIDENCE = 0.95
Interval = tuple[float, float]


class Grouped(NamedTuple):
    """The rows that share a group with another."""

    group: Ints
    cell: Ints
    weight: Floats


@dataclass(frozen=True, eq=False)
class Design:
    """Rows pooled in cells, within which every row has the same influence on a figure."""

    rows: Floats
    weight: Floats
    squares: Floats
    """The sum of the squared weights of each cell's rows that are in no group."""
    grouped: Grouped | None = None

    @staticmethod
    def counted(rows: Floats) -> "Design":
        """Cells of so many independent rows of equal weight."""
        return Design(rows, rows, rows)

    @staticmethod
    def of(n_rows: int, weights: Floats | None = None, groups: Ints | None = None) -> "Design":
        """A cell for each row."""
        rows = np.ones(n_rows)
        weight = rows if weights is None else weights
        if groups is None:
            return Design(rows, weight, weight**2)
        shared = np.bincount(groups)[groups] > 1
        grouped = Grouped(groups[shared], np.flatnonzero(shared), weight[shared])
        return Design(rows, weight, np.where(shared, 0.0, weight**2), grouped)

    def pooled(self, cell: Ints, size: int) -> "Design":
        """With each cell put into one of `size` new ones."""
        rows, weight, squares = (
            np.bincount(cell, sums, size).astype(np.float64)
            for sums in (self.rows, self.weight, self.squares)
        )
        grouped = self.grouped and self.grouped._replace(cell=cell[self.grouped.cell])
        return Design(rows, weight, squares, grouped)

    def variance(self, influence: Floats) -> float:
        """That of a figure which moves by `influence` for each unit of weight added to a cell."""
        alone = float(self.squares @ influence**2)
        if not self.grouped:
            return alone
        sums = np.bincount(self.grouped.group, self.grouped.weight * influence[self.grouped.cell])
        return alone + float(sums @ sums)

    def units(self, among: Bools | None = None) -> float:
        """How many equal groups some cells are worth, by Kish's formula."""
        inside = np.ones(len(self.weight)) if among is None else among.astype(np.float64)
        total = float(self.weight @ inside)
        return total**2 / self.variance(inside) if total else 0.0

    def share(self, part: Bools, whole: Bools) -> "Share":
        """The share that some cells have of others."""
        if not (total := self.weight @ whole):
            return Share(np.nan, np.zeros(len(whole)), 0.0)
        value = min(1.0, float(self.weight @ (part & whole) / total))
        return Share(value, whole * (part - value) / total, self.units(whole))

    def interval(self, share: "Share") -> Interval:
        rows = effective_rows(share.value, self.variance(share.influence), share.units)
        low, high = wilson(share.value * rows, rows)
        return float(low), float(high)


class Share(NamedTuple):
    """A figure from 0 to 1."""

    value: float
    influence: Floats
    units: float


def critical(freedom: ArrayLike = np.inf, confidence: float = CONFIDENCE) -> Floats:
    """How many standard errors an interval reaches to each side, by Student's distribution."""
    from scipy.special import stdtrit

    return stdtrit(freedom, (1 + confidence) / 2)


def effective_rows(share: ArrayLike, variance: ArrayLike, units: ArrayLike) -> Floats:
    """The independent rows that would know a share as well as this.

    A variance from few `units` is itself unsure, so any claim to more rows than units is marked
    down. A share of 0 or 1 shows no variance, and is worth its units.
    """
    share, variance, units = (np.asarray(one, np.float64) for one in (share, variance, units))
    freedom = np.maximum(units - 1, 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        claimed = np.where(variance > 1e-24, share * (1 - share) / variance, units)
    doubted = claimed * (critical() / critical(freedom)) ** 2 * freedom / (freedom + 1)
    return np.minimum(claimed, np.maximum(units, doubted))


def wilson(
    hits: ArrayLike, rows: ArrayLike, confidence: float = CONFIDENCE
) -> tuple[Floats, Floats]:
    """Wilson's interval for each share `hits / rows`. NaN where there are no rows."""
    k, n = np.asarray(hits, np.float64), np.asarray(rows, np.float64)
    n, z = np.where(n > 0, n, np.nan), critical(confidence=confidence)
    middle = (k + z**2 / 2) / (n + z**2)
    half = z / (n + z**2) * np.sqrt(np.maximum(k * (n - k) / n, 0) + z**2 / 4)
    return np.where(k == 0, 0 * n, middle - half), np.where(k == n, 1.0, middle + half)


def poisson_interval(
    events: Floats, exposure: Floats, confidence: float = CONFIDENCE
) -> tuple[Floats, Floats]:
    """Garwood's exact interval for each rate `events / exposure`. NaN without exposure."""
    from scipy.special import gammaincinv

    tail, exposure = (1 - confidence) / 2, np.where(exposure > 0, exposure, np.nan)
    low = np.where(events > 0, gammaincinv(events, tail), 0.0)
    return low / exposure, gammaincinv(events + 1, 1 - tail) / exposure


def margin(variance: ArrayLike, units: ArrayLike, confidence: float = CONFIDENCE) -> Floats:
    """Half the width of Student's interval, from a sandwich variance. NaN for a single unit."""
    units = np.asarray(units, np.float64)
    freedom = np.where(units > 1 + 1e-9, units - 1, np.nan)
    return critical(freedom, confidence) * np.sqrt(np.maximum(variance, 0) * units / freedom)
