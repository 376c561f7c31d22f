"""The rows to act on: ranked by expected value, capped, and with some held back as a control."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..objective.summary import LeafSums, Outlook
from ..tree.model import TreeModel
from ..types import Bools, Floats, Ints
from .segments import ENOUGH_ROWS, Segments

ROUNDING = 1 + 1e-9
"""So that three contacts at 0.1 fit a budget of 0.3."""


@dataclass(frozen=True)
class ListOptions:
    top: int | None = None
    """The most rows on the list, with those that are held back."""
    budget: float | None = None
    """The most that acting may cost. Rows that are held back cost nothing."""
    holdout: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.top is not None and not (self.top >= 1 and self.top % 1 == 0):
            raise UserError("The number of rows on the list must be a whole number from 1.")
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise UserError("The budget must be a number above zero.")
        if not 0 <= self.holdout < 1:
            raise UserError("The holdout must be a share from 0 to below 100%, such as 10% (0.1).")
        if not (self.seed >= 0 and self.seed % 1 == 0):
            raise UserError("The seed must be a whole number from 0.")


@dataclass(frozen=True, eq=False)
class Candidates:
    """The rows of a table that a list is made from. Every array has an entry for each of them."""

    name: str
    is_training_table: bool
    leaves: Ints
    covered: Bools
    """The rows that meet the model's row filter."""
    had_outcome: Bools
    y: Floats
    """The encoded target so far, such as the time that a row has lasted. NaN if unknown."""
    exposure: Floats
    """One for each row where the objective has none, and NaN where a row lacks its own."""
    values: Floats
    """In the column that gives a hit's value. NaN where there is none."""
    notes: tuple[str, ...] = ()
    """What was odd about the rows."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class ActionList:
    """Every array has an entry for each listed row, best first."""

    segments: Segments
    candidates: Candidates
    options: ListOptions
    qualified: int
    """How many rows were worth acting on, before any cap."""
    rows: Ints
    """Positions among the candidates."""
    expected_value: Floats
    """The profit of acting on the row or, without money, its expected hits."""
    held_out: Bools

    @staticmethod
    def of(segments: Segments, candidates: Candidates, options: ListOptions) -> "ActionList":
        model, leaves = segments.model, candidates.leaves
        if not model.objective.has_one_scale:
            raise UserError("A list needs two classes, or a number. Group the target into two.")
        if options.budget and not model.costs:
            raise UserError("A budget needs the value of a success and the cost of acting.")
        gain, cost = _gain_and_cost(model, candidates)
        positions = model.tree.leaf_position[leaves]
        outlook = model.objective.outlook(segments.training, positions, candidates.y)
        value = gain * (outlook.rates if outlook else model.expected_rates[leaves]) - cost
        wanted = candidates.covered & ~candidates.had_outcome
        if model.costs or model.objective.is_causal:  # Never list those that it harms.
            wanted &= value >= 0
        elif model.acts is not None and (model.has_rule or options.top is None):
            wanted &= model.acts[leaves]

        # Ties are broken at random, so that a cap takes a fair part of a segment.
        random = np.random.default_rng(int(options.seed))
        rows = random.permutation(np.flatnonzero(wanted))
        rows = rows[np.argsort(-value[rows], kind="stable")][: options.top and int(options.top)]
        budget = (options.budget or math.inf) * ROUNDING
        rows = rows[cost[rows].cumsum() * (1 - options.holdout) <= budget]
        held_out = random.permutation(len(rows)) < round(options.holdout * len(rows))
        fits = (cost[rows] * ~held_out).cumsum() <= budget
        rows, held_out = rows[fits], held_out[fits]
        return ActionList(
            segments, candidates, options, int(wanted.sum()), rows, value[rows], held_out
        )

    @property
    def cost(self) -> float:
        return float(self._by_segment[1].sum())

    @cached_property
    def is_tested(self) -> Bools:
        """The segments with enough test rows to give their rate."""
        tested = self.segments.tested
        return (self.segments.test_rows >= ENOUGH_ROWS) & np.isfinite(tested.low + tested.high)

    @cached_property
    def total(self) -> Estimate:
        """The expected value of all rows that are acted on, with its 95% interval.

        It goes by the test rows' rates where there are enough, as the segments were chosen for
        their training rates. The segments' intervals are joined by recovering their variances
        (MOVER). It has no interval, but NaN, where a segment has none.
        """
        gain, _ = self._by_segment
        segments, test = self.segments, self.segments.test
        if trained := self.outlook(segments.training):
            tested = self.outlook(test) if test else None
            segments = replace(
                segments, training=trained.sums, test=tested.sums if tested else None
            )
        rates = np.where(self.is_tested, segments.tested, segments.trained)
        value, *ends = (rates * gain)[:, gain != 0]
        below, above = value - np.minimum(*ends), np.maximum(*ends) - value
        total = float(value.sum()) - self.cost
        return Estimate(total, total - math.hypot(*below), total + math.hypot(*above))

    def outlook(self, sums: LeafSums) -> Outlook | None:
        """The objective's, by those sums, for the rows that are acted on."""
        acted, objective = ~self.held_out, self.segments.model.objective
        return objective.outlook(sums, self.positions[acted], self.candidates.y[self.rows[acted]])

    @cached_property
    def positions(self) -> Ints:
        """Each row's place among the segments."""
        return self.segments.model.tree.leaf_position[self.candidates.leaves[self.rows]]

    @cached_property
    def _by_segment(self) -> list[Floats]:
        acted, size = ~self.held_out, len(self.segments)
        parts = _gain_and_cost(self.segments.model, self.candidates)
        sums = (np.bincount(self.positions, part[self.rows] * acted, size) for part in parts)
        return [one.astype(np.float64) for one in sums]


def _gain_and_cost(model: TreeModel, candidates: Candidates) -> tuple[Floats, Floats]:
    """For each row, what acting gains for each unit of its segment's rate, and what it costs."""
    exposure, costs = np.nan_to_num(candidates.exposure, nan=1.0), model.costs
    if costs is None:
        return exposure, np.zeros(len(exposure))
    hit: Floats | float = model.objective.hit_value(costs)
    if model.worth is not None:
        rates = model.objective.rate(model.tree.rates)
        usual = np.divide(model.worth, rates, out=np.zeros(len(rates)), where=rates > 0)
        own = candidates.values
        hit = costs.times * np.where(np.isfinite(own), own, usual[candidates.leaves])
    return costs.success * hit * exposure, costs.false_alarm * exposure
