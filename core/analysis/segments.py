"""Each leaf as a segment: its rate, its lift, what it earns, and whether other rows bear it out.

All of it follows from a model and `LeafSums`, so a saved project needs no rows for it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.schema import Target
from ..data.table import Table
from ..objective.roc import cumulative_gains
from ..objective.scores import Curve
from ..objective.summary import LeafSums, Rates
from ..tree.model import TreeModel
from ..tree.tree import Tree
from ..types import Bools, Floats, Ints
from .tally import Tally

Side = Literal["training", "test"]
Status = Literal["holds", "higher", "lower", "too few", "unclear"]
Order = Literal["interesting", "highest", "lowest", "largest", "changed", "profit"]

STATUSES: tuple[Status, ...] = ("holds", "higher", "lower", "too few", "unclear")
HOLDS, HIGHER, LOWER, TOO_FEW, UNCLEAR = range(len(STATUSES))
ENOUGH_ROWS = 5
LARGE_DIFFERENCE = 0.5
"""A difference in a rate matters from so many standard deviations of the target."""


def leaf_sums(model: TreeModel, tally: Tally, values: Floats | None = None) -> LeafSums:
    """What the tallied rows show in each leaf.

    `values` are the rows' own in the column that the model's costs name.
    """
    tree, data, reached = model.tree, tally.dataset, tally.reached()
    hits = model.objective.hits(data.y, model.objective.subjects(tree.rates)[reached])
    leaf = tree.leaf_position[reached]
    sums = model.objective.leaf_sums(leaf, tree.n_leaves, hits, data, values)
    if data.groups is None:
        return sums
    groups = data.count_groups(leaf, minlength=tree.n_leaves)
    return sums.replace(groups=groups.tolist(), shared_groups=int(groups.sum()) - data.n_units)


def leaf_sums_from_tree(model: TreeModel) -> LeafSums:
    """The training rows as the tree itself records them, which is without their groups."""
    return model.objective.sums_from_tree(model.tree, model.tree.leaves)


class Profit(NamedTuple):
    """What acting on the model's choice of segments earns on one set of rows."""

    each: Floats
    """For every segment, whether or not it is chosen."""
    chosen: float
    everyone: float
    acted_rows: int
    rows: int


@dataclass(frozen=True, eq=False)
class Segments:
    """Every array has an entry for each of `model.tree.leaves`."""

    model: TreeModel
    training: LeafSums
    test: LeafSums | None = None
    """Of the test rows, or of new ones."""

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def nodes(self) -> Ints:
        return self.model.tree.leaves

    @cached_property
    def trained(self) -> Rates:
        return self.model.objective.summarise(self.training)

    @cached_property
    def observed(self) -> Floats:
        """The training rates, with NaN where no row tells one, so that it is only an estimate."""
        return np.where(np.array(self.training.units) > 0, self.trained.rate, np.nan)

    @cached_property
    def tested(self) -> Rates:
        """NaN where no row tells a segment's rate, as where none was watched for long enough."""
        rates = self.model.objective.summarise(self._test)
        return Rates(*np.where(np.array(self._test.units) > 0, rates, np.nan))

    @cached_property
    def rows(self) -> Ints:
        return np.array(self.training.rows)

    @cached_property
    def test_rows(self) -> Ints:
        return np.array(self._test.rows)

    @cached_property
    def share(self) -> Floats:
        """Of all the training rows, by their weights and exposure."""
        return np.array(self.training.weight) / sum(self.training.weight)

    @cached_property
    def hits(self) -> Floats:
        """The training rows' hits, or the sum of their targets."""
        return self.trained.rate * self.training.weight

    @cached_property
    def totals(self) -> dict[str, Floats]:
        """The amounts behind the training rates, by name, such as the events and the exposure."""
        objective, details = self.model.objective, self.training.details
        totals = objective.totals(self.trained.rate, np.array(self.training.weight))
        return totals | objective.detail_totals(details) if details else totals

    @cached_property
    def subjects(self) -> Ints:
        """The class that each rate is about."""
        return self.model.objective.subjects(self.model.tree.rates[self.nodes])

    @cached_property
    def overall(self) -> Floats:
        """The same rate among all the training rows."""
        return self.model.objective.prior[self.subjects]

    @cached_property
    def lift(self) -> Floats:
        """NaN where some means are negative, as ratios then mean nothing."""
        usable = (self.overall > 0) & (self.trained.rate.min() >= 0) & self.model.objective.has_lift
        return self.trained.rate / np.where(usable, self.overall, np.nan)

    @property
    def captured(self) -> Floats:
        """Each segment's share of all the training rows' hits, or of their total."""
        return np.minimum(self.lift * self.share, 1.0)

    @cached_property
    def status(self) -> Ints:
        """Positions in `STATUSES`. A rate holds if it has not moved, and a move would show."""
        few = np.round(self._test.units) < ENOUGH_ROWS
        moved = [self.tested.clearly_above(self.trained), self.trained.clearly_above(self.tested)]
        unclear = self.could_differ_from(self.trained.rate)
        return np.select([few, *moved, unclear], [TOO_FEW, HIGHER, LOWER, UNCLEAR], HOLDS)

    def could_differ_from(self, rates: Floats) -> Bools:
        """Where the test rows' interval reaches a figure that is far enough from these to matter.

        That is `LARGE_DIFFERENCE`, or for a rare outcome its overall rate. A segment that stands
        further out must lose or gain half of its distance from the overall rate. If a segment
        clearly differs from the overall rate, it also matters to lose all of that difference.
        """
        usual = np.full(len(self), LARGE_DIFFERENCE * self.standard_deviation)
        usual = np.where(np.isnan(self.lift), usual, np.minimum(usual, self.overall))
        matters = np.maximum(usual, np.abs(rates - self.overall) / 2)
        is_wide = np.maximum(self.tested.high - rates, rates - self.tested.low) > matters
        stands_out = (self.trained.low > self.overall) | (self.trained.high < self.overall)
        may_not = (self.tested.low < self.overall) & (self.overall < self.tested.high)
        return is_wide | (stands_out & may_not)

    @cached_property
    def standard_deviation(self) -> float:
        """That of one training row's target, by which a change in a rate is judged."""
        tree, objective = self.model.tree, self.model.objective
        mean_weight = tree.amounts[:1] / tree.rows[:1] / self.training.weight_scale
        rate = objective.rate(tree.rates[:1])
        variance = objective.row_variance(rate, tree.impurity[:1], mean_weight)[0]
        return float(np.sqrt(max(variance, 0))) * objective.difference_scale

    @property
    def statuses(self) -> dict[Status, int]:
        counts = np.bincount(self.status, minlength=len(STATUSES))
        return dict(zip(STATUSES, counts.tolist(), strict=True))

    def ranked(self, order: Order = "interesting") -> Ints:
        """Positions in that order. The most interesting have the highest rates that are also sure.

        Rates of different classes cannot be ranked, so there it is the most hits beyond chance.
        """
        rate = self.trained.rate
        if order == "profit" and (profit := self.profit("training")):
            first = profit.each
        elif order in ("highest", "lowest"):
            first = rate if order == "highest" else -rate
        elif order == "largest":
            first = self.share
        elif order == "changed":
            first = np.array([0.0, 2.0, 2.0, 1.0, 1.0])[self.status]
        elif self.model.objective.has_one_scale:
            first = np.nan_to_num(self.trained.low, nan=-np.inf)
        else:
            first = self.share * (rate - self.overall)
        return np.lexsort((self.model.numbers[self.nodes], -self.share, -first))

    def gains(self, side: Side) -> Curve | None:
        """The share of hits against the share of rows, from the highest training rate down."""
        sums = self.training if side == "training" else self._test
        hits = np.array(sums.rate) * sums.weight
        if not self.model.objective.has_one_scale or np.isnan(self.lift).any() or hits.sum() <= 0:
            return None
        share, gain = cumulative_gains(self.trained.rate, np.array(sums.weight), hits)
        return Curve.thinned(share, gain / gain[-1])

    @property
    def is_profit_expected(self) -> bool:
        """Whether some training profits go by a predicted rate, and not by the observed one."""
        return self.model.worth is None and bool(self.model.is_estimated[self.nodes].any())

    def profit(self, side: Side) -> Profit | None:
        """None without costs, or without the sums that they need.

        On the training rows it goes by the predicted rates, as the choice of segments does.
        """
        model, sums = self.model, self.training if side == "training" else self.test
        if sums is None or model.costs is None or model.acts is None:
            return None
        worth = None
        if model.worth is not None:
            if side == "test" and sums.worth is None:
                return None
            worth = model.worth[self.nodes] if side == "training" else np.array(sums.worth)
        rate = np.array(sums.rate)
        if side == "training":
            rate = np.where(model.is_estimated[self.nodes], model.expected_rates[self.nodes], rate)
        each = model.profit_per_row(rate, worth) * sums.weight
        acts, rows = model.acts[self.nodes], np.array(sums.rows)
        return Profit(each, each[acts].sum(), each.sum(), int(rows[acts].sum()), int(rows.sum()))

    @cached_property
    def _test(self) -> LeafSums:
        return self.test or LeafSums.counted(np.zeros(len(self)), np.zeros(len(self)))


def hit_values(cells: pd.Series, train: Dataset) -> Floats:
    """A number column's values for all rows. A missing value is the training hits' mean."""
    values = cells.to_numpy(np.float64, na_value=np.nan)
    known = values[train.row_ids[train.y == train.schema.target.positive]]
    known = known[np.isfinite(known)]
    return np.where(np.isfinite(values), values, known.mean() if len(known) else 0.0)


def value_columns(table: Table, target: Target) -> list[str]:
    """Those that can give the value of a hit."""
    numbers = [column.name for column in table.columns if column.kind == "number"]
    return numbers if target.positive is not None else []


def node_worth(tree: Tree, train: Dataset, table: Table, column: str) -> Floats | None:
    """`TreeModel.worth`, or None if that column cannot give it."""
    if column not in value_columns(table, train.schema.target):
        return None
    weights = train.row_weights
    values = hit_values(table.frame[column], train)[train.row_ids]
    hit_worth = (train.y == train.schema.target.positive) * values * weights
    reached = tree.apply(train.X)
    worth, weight = (np.bincount(reached, part, len(tree)) for part in (hit_worth, weights))
    return tree.subtree_sums(worth) / np.maximum(tree.subtree_sums(weight), np.finfo(float).tiny)
