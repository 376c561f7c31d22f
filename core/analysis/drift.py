"""Whether a tree still holds on new rows.

Both sides are aggregates by leaf and by bin: a `Population`, which a project keeps, and what is
`Observed` now. A change counts only if it is both beyond chance and large enough to matter.
The tests share one allowance for false alarms, of about one in twenty.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..objective import METRICS
from ..objective.scores import Scores
from ..objective.summary import LeafSums, Rates
from ..tree.model import TreeModel
from ..types import Floats, Ints
from .population import Population, units_of
from .scores import as_grown, evaluate_baseline, evaluate_tally
from .segments import ENOUGH_ROWS, HIGHER, HOLDS, LOWER, TOO_FEW, UNCLEAR, Segments, leaf_sums
from .tally import Tally

NOTABLE_PSI, LARGE_PSI = 0.1, 0.25
SHIFT_RISK, LEVEL_RISK, SEGMENT_RISK = 0.01, 0.01, 0.03
"""The chance of a false alarm in each test. That of the score follows from its 95% intervals."""
SMALLEST_MOVE = 0.05
"""Of a rate or a mean, in standard deviations of the target."""
LARGE_RATIO = 1.5
"""A rare event's overall rate has also moved if it, and so its variance, changes by this factor."""
SMALLEST_FALL = 0.01
OPTIMISM = 2.0
"""Standard errors by which a training rate may be off because the tree was chosen for it."""
FEW_UNITS = 30
FEW_LABELS, TOLERATED_LABELS = 3, 0.1
"""Unknown labels are passed over below so many rows, or this share of the smallest class's."""


class Results(NamedTuple):
    """How the tree does on the new rows that have a target."""

    units: float
    sums: LeafSums
    scores: Scores
    baseline: Scores
    impurity: float
    """The mean loss of the tree's root on these rows. For a mean, it is their variance about it."""


@dataclass(frozen=True, eq=False)
class Observed:
    """All that a check needs to know of the new rows."""

    units: float
    rows: Ints
    shares: Floats
    """These two are by leaf. Shares follow the rows' weights."""
    bins: dict[str, Floats]
    results: Results | None = None
    rows_a_group: float = 1.0
    """How many rows may belong together, where the table does not say which do."""

    @staticmethod
    def of(
        model: TreeModel, then: Population, rows: Dataset, labelled: Dataset | None
    ) -> "Observed":
        tree, columns = model.tree, dict(zip(model.schema.names, rows.X.T, strict=True))
        reached, results = tree.apply(rows.X), None
        weight = np.bincount(reached, rows.share_weights, len(tree))[tree.leaves]
        if labelled:
            tally = Tally.of(tree, labelled)
            scores = evaluate_tally(model, tally), evaluate_baseline(model, tally)
            sums, impurity = leaf_sums(model, tally), root_loss(model, tally.sums[:1])
            # Rows that were watched too briefly tell less than their number suggests.
            units = min(units_of(labelled), sum(sums.units)) if sums.details else units_of(labelled)
            results = Results(units, sums, *scores, impurity)
        return Observed(
            units_of(rows),
            np.bincount(reached, minlength=len(tree))[tree.leaves],
            weight / weight.sum(),
            {
                name: then.bins[name].shares_of(values, rows.share_weights)
                for name, values in columns.items()
                if name in then.bins
            },
            results,
            then.rows_a_group if rows.groups is None else 1.0,
        )


def root_loss(model: TreeModel, sums: Floats) -> float:
    """The mean loss of some rows at the tree's root, from their `sums` there: 1 × statistics."""
    losses, *_ = model.objective.loss_sums(as_grown(model).tree.value[:1], sums)
    return float(losses[0] / model.objective.weight_of(sums)[0])


class UnknownLabels(NamedTuple):
    """New rows whose label the tree does not know, where they are too many to leave out."""

    rows: int
    labels: str
    """The commonest of them in words, if they are known."""
    absent: tuple[str, ...]
    """The tree's classes that no new row has, and that those labels may be spellings of."""


class Shift(NamedTuple):
    """How far rows have moved between some bins."""

    psi: float
    p_value: float
    """The chance of so large a difference between two samples of one population."""

    @staticmethod
    def between(then: Floats, now: Floats, then_units: float, now_units: float) -> "Shift":
        from scipy.special import chdtrc

        # An empty bin would make the index infinite, so it counts as half a row.
        old = np.where(then > 0, then, np.minimum(0.5 / then_units, now))
        new = np.where(now > 0, now, np.minimum(0.5 / now_units, then))
        psi = float((new - old)[old > 0] @ np.log(new[old > 0] / old[old > 0]))

        # Pearson's test needs a few rows in each bin, so small neighbours are joined. To choose
        # them by their new rows would find shifts in noise, unless those rows are many.
        both = (then * then_units + now * now_units) / (then_units + now_units)
        expected, found = np.array([then, now]) * min(then_units, now_units)
        joined, last, filled = np.zeros(len(both), np.intp), 0, 0.0
        for at, rows in enumerate(np.where(found >= 3 * ENOUGH_ROWS, found, expected)):
            joined[at] = last
            filled += rows
            if filled >= ENOUGH_ROWS:
                last, filled = last + 1, 0.0
        joined = np.minimum(joined, max(last - 1, 0))
        difference, share = np.bincount(joined, now - then), np.bincount(joined, both)
        statistic = (difference**2 / share).sum() / (1 / then_units + 1 / now_units)
        freedom = len(difference) - 1
        return Shift(psi, float(chdtrc(freedom, statistic)) if freedom else 1.0)

    @property
    def is_notable(self) -> bool:
        return self.psi >= NOTABLE_PSI and self.p_value < SHIFT_RISK


@dataclass(frozen=True, eq=False)
class Drift:
    then: Segments
    population: Population
    test: Scores | None
    guess: Scores | None
    """The tree and guessing on the original test rows, if there were any."""
    now: Observed
    targets: int = 1
    """How many are checked, and so share the allowance for false alarms."""
    unknown: UnknownLabels | None = None
    """Where there are such, `now` has no results, as every rate would be biased."""

    def with_unknown_labels(self, rows: int, labels: str = "") -> "Drift":
        """The same check, given that so many more rows have a label that the tree does not know."""
        if not rows:
            return self
        prior, results = self.model.objective.prior, self.now.results
        found = np.sum(results.scores.confusion, axis=1) if results else np.zeros(len(prior))
        expected = prior * (found.sum() + rows)
        absent = np.flatnonzero((found == 0) & (expected >= FEW_LABELS))
        if not len(absent) and rows < max(FEW_LABELS, TOLERATED_LABELS * expected.min()):
            return self
        names = tuple(self.model.schema.target.classes[k] for k in absent)
        unknown = UnknownLabels(rows, labels, names)
        return replace(self, now=replace(self.now, results=None), unknown=unknown)

    def repeats(self, *sides: LeafSums | None) -> bool:
        """Whether the new rows are those of some earlier sums, by every leaf's rows and total."""
        if not self.now.results:
            return False
        then, now = (
            sum(np.array([one.rows, np.multiply(one.rate, one.weight)]) for one in sums if one)
            for sums in (sides, [self.now.results.sums])
        )
        return np.allclose(then, now, rtol=1e-9, atol=1e-9)

    @property
    def model(self) -> TreeModel:
        return self.then.model

    @property
    def holds(self) -> bool:
        changes = (self.moved, self.level, self.score_fell, self.lost_to_guessing, self.unknown)
        return not any(changes) and not self.shift.is_notable

    @property
    def is_thin(self) -> bool:
        """Whether the rows are so few that only a very large change could show."""
        return (self.now.results or self.now).units / self.now.rows_a_group < FEW_UNITS

    @cached_property
    def shift(self) -> Shift:
        """Between the segments."""
        return self._shift(self.then.share, self.now.shares)

    @cached_property
    def columns(self) -> dict[str, Shift]:
        """The largest shift first."""
        bins = self.population.bins
        found = {n: self._shift(np.array(bins[n].shares), now) for n, now in self.now.bins.items()}
        return dict(sorted(found.items(), key=lambda pair: -pair[1].psi))

    @cached_property
    def segments(self) -> Segments:
        """With the new rows in place of the test rows."""
        if not self.now.results:
            return replace(self.then, test=None)
        sums, times = self.now.results.sums, self.now.rows_a_group
        variance, units = np.multiply(sums.variance, times), np.divide(sums.units, times)
        units = np.maximum(units, np.minimum(sums.units, 1))
        return replace(self.then, test=sums.replace(variance=[*variance], units=[*units]))

    @property
    def status(self) -> Ints:
        """Positions in `STATUSES`."""
        return self._judged[0]

    @property
    def was(self) -> Floats:
        """The rate that each segment was judged against."""
        return self._judged[1]

    @cached_property
    def moved(self) -> list[int]:
        """The segments whose rate has changed, those that miss by most in all first."""
        miss = np.nan_to_num(np.abs(self.segments.tested.rate - self.was)) * self.now.shares
        return [
            int(at) for at in np.argsort(-miss, kind="stable") if self.status[at] in (HIGHER, LOWER)
        ]

    @cached_property
    def level(self) -> tuple[float, float] | None:
        """The rate expected over all the new rows and the one found, if they clearly differ."""
        results, objective = self.now.results, self.model.objective
        if not results or not objective.has_one_scale:
            return None
        is_known = np.minimum(results.sums.units, self.then.training.units) > 0
        if not (known := results.sums.weight * is_known).any():
            return None
        both = np.average([self.then.trained.rate, results.sums.rate], 1, known)
        units = np.ceil([self.population.units, results.units / self.now.rows_a_group])
        sides = self.then.training, results.sums
        weight = np.array([sum(sums.weight) / sums.weight_scale for sums in sides])
        impurity = np.full(2, max(self.model.tree.impurity[0], results.impurity))
        spread = objective.row_variance(both, impurity, weight / units)
        # The rows may vary more than the objective supposes, as overdispersed counts do.
        variance = np.maximum(spread / units, [_variance_of_overall_rate(sums) for sums in sides])
        overall = LeafSums.counted(units, both).replace(
            weight=weight.tolist(), variance=variance.tolist()
        )
        rates = objective.summarise(overall, 1 - LEVEL_RISK / self.targets)
        flipped = Rates(*np.fliplr(rates))
        unit_variance = objective.row_variance(both, impurity, np.ones(2))
        is_multiplied = unit_variance.max() > LARGE_RATIO * unit_variance.min()
        differ = rates.clearly_above(flipped) if is_multiplied else self._above(rates, flipped)
        return (both[0], both[1]) if differ.any() else None

    @cached_property
    def score_fell(self) -> bool:
        metric, now = self.model.objective.headline, self._score_now
        if now is None or not self.test or metric not in self.test.intervals:
            return False
        # Test rows that missed a skewed target's tail seem surer than the new rows show them to be.
        assert self.now.results
        rows = self.now.results.units / self.now.rows_a_group * self.population.rows_a_group
        then = _as_rates(self.test, metric)
        if rows > self.test.rows:
            reach = (now.rate - now.low) * np.sqrt(rows / self.test.rows)
            then = then._replace(low=np.minimum(then.low, then.rate - reach))
        least = SMALLEST_FALL * (abs(then.rate) if METRICS[metric].lower_is_better else 1)
        return bool(then.clearly_above(now) and then.rate - now.rate > least)

    @cached_property
    def lost_to_guessing(self) -> bool:
        """Whether the tree is now clearly worse than guessing, and was not known to be."""
        metric, results = self.model.objective.headline, self.now.results
        if self._score_now is None or not results or self.was_guessing:
            return False
        return bool(self._score_now.high < _as_rates(results.baseline, metric).rate)

    @property
    def was_guessing(self) -> bool:
        """Whether the tree was no better than guessing on its own test rows."""
        lead = _lead(self.model.objective.headline, self.test, self.guess)
        return lead is not None and lead <= 0

    @property
    def is_unproven(self) -> bool:
        """Whether the tree clearly beats guessing on neither the test rows nor the new ones."""
        metric, results = self.model.objective.headline, self.now.results
        if self._score_now is None or not results:
            return False
        pairs = [(self._score_now, _as_rates(results.baseline, metric))]
        if self.test and self.guess:
            pairs.append((_as_rates(self.test, metric), _as_rates(self.guess, metric)))
        return not any(own.clearly_above(guess) for own, guess in pairs)

    @property
    def behind(self) -> list[str]:
        """The measures on which the tree does not beat guessing now, by chance or not."""
        if not (results := self.now.results):
            return []
        names, first = [self.model.objective.headline], self.model.objective.metrics[0]
        # A tree can rank the rows well, and yet give worse answers than guessing does.
        was_ahead = not self.test or (_lead(first.name, self.test, self.guess) or 0) > 0
        if first.follows_cutoff and was_ahead:
            names.append(first.name)
        leads = {name: _lead(name, results.scores, results.baseline) for name in names}
        return [name for name, lead in leads.items() if lead is not None and lead <= 0]

    @cached_property
    def _judged(self) -> tuple[Ints, Floats]:
        """The test rows are the fair reference. Training rows are more, but flatter the tree.

        So a rate has also moved if it is much further from its training rate, unless the test rows
        had already gone that way.
        """
        from scipy.special import ndtr, ndtri

        then, sums = self.then, self.segments.test
        if sums is None:
            return np.full(len(then), TOO_FEW), then.trained.rate
        enough = np.round(sums.units) >= ENOUGH_ROWS
        risk = SEGMENT_RISK / self.targets / max(1, enough.sum())
        now = self._rates(sums, risk)
        trained = self._rates(then.training, 2 * ndtr(ndtri(risk / 2) - OPTIMISM))
        up, down = self._above(now, trained), self._above(trained, now)
        was = then.trained.rate
        if then.test:
            tested, known = self._rates(then.test, risk), then.status != TOO_FEW
            up &= ~known | (then.status != HIGHER) & (now.rate > tested.rate)
            down &= ~known | (then.status != LOWER) & (now.rate < tested.rate)
            was = np.where(known & ~up & ~down, tested.rate, was)
            up |= known & self._above(now, tested)
            down |= known & self._above(tested, now)
        cases = [~enough, up, down, self.segments.could_differ_from(was)]
        return np.select(cases, [TOO_FEW, HIGHER, LOWER, UNCLEAR], HOLDS), was

    def _rates(self, sums: LeafSums, risk: float) -> Rates:
        """Each leaf's rate, with at least the variance that the tree leads one to expect.

        A few rows of a skewed target mostly miss its tail, and seem surer than they are.
        """
        variance = np.maximum(sums.variance, self._dispersion * self._expected_variance(sums))
        return self.model.objective.summarise(sums.replace(variance=variance.tolist()), 1 - risk)

    def _expected_variance(self, sums: LeafSums) -> Floats:
        """That of each leaf's rate, by the objective's `row_variance`."""
        units = np.maximum(sums.units, 1)
        mean_weight = np.where(np.array(sums.rows) > 0, sums.weight, 1) / sums.weight_scale / units
        impurity = self.model.tree.impurity[self.then.nodes]
        return self.model.objective.row_variance(np.array(sums.rate), impurity, mean_weight) / units

    @cached_property
    def _dispersion(self) -> float:
        """How many times more the training rows varied than expected, as counts may. At least 1."""
        training = self.then.training
        weights = np.square(training.weight)
        expected = weights @ self._expected_variance(training)
        return max(1.0, float(weights @ training.variance / expected)) if expected > 0 else 1.0

    def _above(self, one: Rates, other: Rates) -> np.ndarray:
        least = SMALLEST_MOVE * self.then.standard_deviation
        return one.clearly_above(other) & (one.rate - other.rate > least)

    def _shift(self, then: Floats, now: Floats) -> Shift:
        units = max(1.0, self.now.units / self.now.rows_a_group)
        return Shift.between(then, now, self.population.units, units)

    @cached_property
    def _score_now(self) -> Rates | None:
        metric, results = self.model.objective.headline, self.now.results
        if not results or metric not in results.scores.intervals:
            return None
        if results.units / self.now.rows_a_group < ENOUGH_ROWS:
            return None
        found = np.array(_as_rates(results.scores, metric))
        return Rates(*(found[0] + (found - found[0]) * np.sqrt(self.now.rows_a_group)))


def _variance_of_overall_rate(sums: LeafSums) -> float:
    """That of the weighted mean of the leaves' rates, from what the rows show within each leaf."""
    shares = np.array(sums.weight) / sum(sums.weight)
    return float(shares**2 @ sums.variance)


def _as_rates(scores: Scores, metric: str) -> Rates:
    """A figure and its interval, turned so that higher is better."""
    sign = -1 if METRICS[metric].lower_is_better else 1
    ends = np.sort(sign * np.array(scores.intervals.get(metric, (np.nan, np.nan))))
    return Rates(sign * np.array(scores.figures[metric], np.float64), *ends)


def _lead(metric: str, scores: Scores | None, guess: Scores | None) -> float | None:
    own, other = (one.figures.get(metric) if one else None for one in (scores, guess))
    return None if own is None or other is None else METRICS[metric].lead(own, other)
