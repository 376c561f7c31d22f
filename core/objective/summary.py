"""What some rows show in each leaf: the sums that a project keeps, and the rates they give."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, FiniteFloat, NonNegativeInt, model_validator

from ..data.dataset import Dataset
from ..types import Bools, Floats, Frozen, Ints


class LeafSums(Frozen):
    """What some rows show in each of a tree's leaves, in the order of `Tree.leaves`."""

    rows: tuple[NonNegativeInt, ...]
    weight: tuple[FiniteFloat, ...]
    rate: tuple[FiniteFloat, ...]
    """The share of the leaf's subject class, or the mean. Zero where there are no rows."""
    variance: tuple[FiniteFloat, ...]
    """That of the rate itself."""
    units: tuple[FiniteFloat, ...]
    """How many equal, independent groups the rows are worth."""
    worth: tuple[FiniteFloat, ...] | None = None
    """As `TreeModel.worth`, on these rows."""
    weight_scale: FiniteFloat = Field(1.0, gt=0)
    """As `Dataset.weight_scale`."""
    details: tuple[tuple[FiniteFloat, ...], ...] | None = None
    """What else the objective keeps of each leaf's rows. Their lengths may differ."""
    groups: tuple[NonNegativeInt, ...] | None = None
    """How many different groups the rows are of. None without groups, and in older projects."""
    shared_groups: NonNegativeInt = 0
    """How many too many those add up to, as a group may have rows in several leaves."""

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if len({len(figures) for _, figures in self if isinstance(figures, tuple)}) > 1:
            raise ValueError("each leaf needs all of its figures")
        return self

    @property
    def rates(self) -> Floats:
        """As `rate`, with NaN where there are no rows."""
        return np.where(np.array(self.rows) > 0, self.rate, np.nan)

    @staticmethod
    def of_rows(
        leaf: Ints, size: int, hits: Floats, data: Dataset, values: Floats | None = None
    ) -> "LeafSums":
        """For rows in any `size` sets, of which `leaf` gives each row's."""
        weights = data.row_weights
        weight = np.bincount(leaf, weights, size)
        share = weights / weight[leaf]
        rate = np.bincount(leaf, weights * hits, size) / np.where(weight > 0, weight, 1)
        worth = None if values is None else np.bincount(leaf, share * hits * values, size).tolist()
        influence, owner = share * (hits - rate[leaf]), leaf
        if data.groups is not None:
            pair, pairs = pd.factorize(data.groups.astype(np.int64) * size + leaf)
            influence, share = (
                np.bincount(pair, part).astype(np.float64) for part in (influence, share)
            )
            owner = pairs % size
        squared_shares = np.bincount(owner, share**2, size)
        return LeafSums(
            rows=np.bincount(leaf, minlength=size).tolist(),
            weight=weight.tolist(),
            rate=np.nan_to_num(rate).tolist(),
            variance=np.nan_to_num(np.bincount(owner, influence**2, size)).tolist(),
            units=(1 / np.where(squared_shares > 0, squared_shares, np.inf)).round(6).tolist(),
            worth=worth,
            weight_scale=data.weight_scale,
        )

    @staticmethod
    def counted(rows: ArrayLike, rate: ArrayLike, spread: ArrayLike | None = None) -> "LeafSums":
        """Of independent rows that count alike. For means, `spread` is the rows' variance."""
        rows, rate = np.asarray(rows, np.int64), np.nan_to_num(np.asarray(rate, np.float64))
        spread = rate * (1 - rate) if spread is None else np.nan_to_num(spread)
        variance, counts = np.nan_to_num(spread / np.maximum(rows, 1)), rows.tolist()
        return LeafSums(
            rows=counts, weight=counts, rate=rate.tolist(), variance=variance.tolist(), units=counts
        )


class NodeSummary(NamedTuple):
    """What one node of a tree shows, for the drawing, the rules and the report to put in words."""

    rate: float
    """What its training rows show."""
    estimate: float
    """What it predicts for the same subject."""
    subject: str
    """The class that those two are about, or empty."""
    totals: dict[str, float]
    """Those that belong beside the rate, such as the events and the exposure."""
    why_estimated: str
    """A sentence, where the rate is one that the objective will not predict. Otherwise empty."""


class Outlook(NamedTuple):
    """What to expect of some current rows, where that is not simply their leaves' rates."""

    rates: Floats
    """By row."""
    sums: LeafSums
    """By leaf, with the mean of those as each rate."""
    assumption: str
    """What they rest on, in whole sentences."""


class SplitTest(NamedTuple):
    """A test of whether the branches of a split differ."""

    name: str
    """As in a sentence, such as `log-rank test`."""
    statistic: float
    df: int
    p_value: float
    """As if the split had been chosen before seeing the rows."""
    error_df: float | None = None
    """An F test's second degrees of freedom."""


class Rates(NamedTuple):
    """Rates with their intervals. All are NaN where there are no rows."""

    rate: Floats
    low: Floats
    high: Floats

    def clearly_above(self, other: "Rates") -> Bools:
        """Whether Newcombe's interval for the difference lies above zero."""
        # A mean of one row has no interval of its own, so it is taken at its word.
        reach = np.hypot(*np.nan_to_num([self.rate - self.low, other.high - other.rate]))
        return self.rate - other.rate > reach + 1e-9 * np.abs(other.rate)
