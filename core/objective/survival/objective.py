"""The objective of a time to an event.

The tree grows as one for counts does, with the event as the count and the training rows' cumulative
hazard at each row's time as its exposure (LeBlanc and Crowley, 1992). A node's rate is then its
hazard against that of all the rows. It is scored by that, and shows its Kaplan–Meier curve.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...types import Bools, Floats, Ints
from ...wording import count, rounded
from ..base import Nodes, Requirement
from ..chart import Chart, Series
from ..counts import POISSON
from ..intervals import CONFIDENCE, wilson
from ..leaf_chart import Curve, LeafChart
from ..mean import MeanObjective
from ..summary import LeafSums, NodeSummary, Outlook, Rates, SplitTest
from .charts import curves
from .concordance import CONCORDANCE
from .details import (
    CURVE,
    EVENTS,
    HAZARD,
    KNOWN,
    MEDIAN,
    RISK,
    VARIANCE,
    WEIGHT,
    KeptCurve,
    figures_of,
    log_log_interval,
    node_details,
)
from .follow_up import (
    Baseline,
    FollowUp,
    event_codes,
    guess_event,
    nelson_aalen,
    shrunk_ratios,
    with_hazard,
)
from .kaplan_meier import NOT_REACHED, log_influences, log_rank_test
from .residual_risk import residual_risks

USUAL_EVENTS, LARGEST_USUAL_SHARE = 10, 1 / 8
"""By default a leaf is large enough to expect so many events, up to this share of the rows."""
MOST_KEPT_CURVES = 200
LEAF_CHART_STEP = 4
"""A leaf's small chart has one in so many of the baseline's times."""


class Survival(MeanObjective):
    task = "survival"
    label = "Time to an event"
    question = "How soon?"
    roles = label_roles = ("event",)
    criteria = ("poisson",)
    allows_monotone = False

    loss = POISSON
    metrics = (CONCORDANCE,)
    loss_name = "Poisson deviance"
    loss_goal = "fit the times best"
    loss_meaning = (
        "The deviance says how far the events are from those that were expected, given how long "
        "each row was watched."
    )
    baseline_label = "overall risk"
    totals_at_nodes = True
    measure = "risk"
    measure_format = "percent"
    hit_name = "one event"
    response_meaning = (
        "A row's exposure is the events that it would be expected to have in its time, at the "
        "overall hazard. So a rate is a hazard ratio: at 2, the event comes twice as fast."
    )
    why_estimated = (
        "None of its rows was watched for that long, so from its last row on it goes by the "
        "overall curve and its own hazard ratio."
    )

    # The response

    @classmethod
    def requirements(cls, y: Floats, columns: Mapping[str, Floats]) -> list[Requirement]:
        return [Requirement("target", y >= 0, "negative", "A time must be zero or more.")]

    @classmethod
    def label_codes(
        cls, name: str, labels: Mapping[str, int], choices: Mapping[str, Any]
    ) -> dict[str, int]:
        return event_codes(name, labels, choices["event_value"])

    @classmethod
    def first_choices(cls, labels: Mapping[str, int]) -> dict[str, Any]:
        return {} if guess_event("", labels) else {"event_value": max(labels, default=None)}

    @classmethod
    def usual_leaf(cls, data: Dataset) -> int:
        share = max(float(np.average(data.raw["event"], weights=data.case_weights)), 1e-9)
        return max(1, int(min(USUAL_EVENTS / share, LARGEST_USUAL_SHARE * data.size)))

    @classmethod
    def learn(
        cls, train: Dataset, test: Dataset, choices: Mapping[str, Any], seed: int
    ) -> tuple[Dataset, Dataset]:
        target = train.schema.target
        if "event" not in target.auxiliary:
            raise UserError(
                f"A time to an event needs the column that says whether {target.name} ended in "
                "the event. Name it."
            )
        rows = FollowUp.of(train)
        if not rows.event.any() or not rows.time[-1]:
            raise UserError(
                "No training row has the event, or a time above zero. Keep more rows, or choose "
                "the test rows another way."
            )
        hazard = nelson_aalen(rows)
        baseline = Baseline.learn(rows, hazard, choices["horizon"], target)
        target = baseline.kept_in(target)
        return (
            with_hazard(train, rows.unsorted(hazard), target),
            with_hazard(test, baseline.hazard_at(test.raw["target"]), target),
        )

    @classmethod
    def with_learned(cls, data: Dataset) -> Dataset:
        target = data.schema.target
        return with_hazard(data, Baseline.of(target).hazard_at(data.raw["target"]), target)

    def had_outcome(self, raw: Mapping[str, Floats]) -> Bools:
        return raw["event"] == 1 if "event" in raw else super().had_outcome(raw)

    def estimates(self, parent: Ints, values: Floats, weight: Floats) -> Floats:
        return shrunk_ratios(parent, np.ascontiguousarray(values[:, 0]), weight)[:, None]

    @cached_property
    def _baseline(self) -> Baseline:
        return Baseline.of(self.target)

    # The sums

    def node_details(self, tree: Nodes, train: Dataset) -> Floats:
        details = node_details(train, tree.apply(train.X), tree.parent, self._leaf_chart_times)
        details[:, HAZARD] = tree.value[:, 0]
        return details

    def as_shown(self, tree: Any) -> Any:
        """With the risks as its values, and with the rows' weights less the hazard."""
        details = tree.details
        weight = None if (details[:, WEIGHT] == tree.rows).all() else details[:, WEIGHT]
        own = {"observed": None, "unbounded": None, "smoothed": False}
        return replace(tree, value=details[:, [RISK]], row_weight=weight, **own)

    def as_grown(self, tree: Any) -> Any:
        return tree if tree.details is None else replace(tree, value=tree.details[:, [HAZARD]])

    def leaf_sums(
        self, leaf: Ints, size: int, hits: Floats, data: Dataset, values: Floats | None = None
    ) -> LeafSums:
        """Each rate is one less the curve at the horizon, and its variance is the jackknife's."""
        details = node_details(data, leaf, np.full(size, -1), self._baseline.times)
        weight, risk, rows = details[:, WEIGHT], details[:, RISK], FollowUp.of(data)
        moves = rows.unsorted(log_influences(rows, leaf[rows.order], size, self._baseline.horizon))
        moves = np.where(risk[leaf] < 1, moves, 0.0) * ((1 - risk) * weight)[leaf]
        cases = data.with_response(data.y, None, self.target)
        found = LeafSums.of_rows(leaf, size, -moves, cases)
        is_large = np.array(found.rows) * MOST_KEPT_CURVES >= len(data)
        has_curve = is_large | (size <= MOST_KEPT_CURVES)
        return found.replace(
            rate=np.where(weight > 0, risk, 0.0).tolist(),
            units=(found.units * details[:, KNOWN]).tolist(),
            details=[
                (one if keeps else one[:CURVE]).tolist()
                for one, keeps in zip(details, has_curve, strict=True)
            ],
        )

    def test_split(self, data: Dataset, branch: Ints) -> SplitTest | None:
        return log_rank_test(data, branch)

    # A node's summary

    def sums_from_tree(self, tree: Nodes, nodes: Ints) -> LeafSums:
        assert tree.details is not None
        details = tree.details[nodes, :CURVE]
        return LeafSums.counted(tree.rows[nodes], details[:, RISK]).replace(
            weight=details[:, WEIGHT].tolist(),
            variance=details[:, VARIANCE].tolist(),
            units=(tree.rows[nodes] * details[:, KNOWN]).tolist(),
            details=details.tolist(),
        )

    def summarise(self, sums: LeafSums, confidence: float = CONFIDENCE) -> Rates:
        """The log-log interval or, where the risk is 0 or 1, Wilson's.

        An estimate's runs from 0 to 1, as the rows cannot bear it out.
        """
        risk, units = sums.rates, np.array(sums.units)
        least, most = log_log_interval(1 - risk, np.array(sums.variance), confidence)
        is_inside = (risk > 0) & (risk < 1) & (units > 0)
        low, high = np.where(
            is_inside, (1 - most, 1 - least), wilson(risk * units, units, confidence)
        )
        is_estimate = (units == 0) & ~np.isnan(risk)
        return Rates(risk, np.where(is_estimate, 0.0, low), np.where(is_estimate, 1.0, high))

    def outlook(self, sums: LeafSums, leaf: Ints, y: Floats) -> Outlook:
        """The risk within one horizon from the time that each row has already lasted."""
        found, name = residual_risks(sums, leaf, y, self._baseline), self.target.name
        further = self.target.column.spell(self._baseline.horizon)
        said = (
            f"Each risk is that of {self.event} while {name} grows by {further} from the row's "
            f"own {name}, by its segment's curve."
        )
        if found.moved_back:
            said += (
                f" For {count(found.moved_back, 'row')} the curve does not reach that far, so its "
                "latest such period is assumed to hold."
            )
        if unknown := int(np.isnan(y).sum()):
            said += f" {name} is missing in {count(unknown, 'row')}: each counts as new, from zero."
        return Outlook(found.risks, found.sums, said)

    def estimated_nodes(self, tree: Nodes, nodes: Any = slice(None)) -> Bools:
        if tree.details is None:
            return super().estimated_nodes(tree, nodes)
        return tree.details[nodes, KNOWN] == 0

    def node_summary(self, tree: Nodes, node: int) -> NodeSummary:
        """Where the curve ends before the horizon, the rows show no risk."""
        summary = super().node_summary(tree, node)
        return summary._replace(rate=np.nan) if summary.why_estimated else summary

    def spell(self, rate: float | None) -> str:
        return "unknown" if rate is None or np.isnan(rate) else super().spell(rate)

    def detail_totals(self, details: Any) -> dict[str, Floats]:
        """A median that the curve does not reach is infinite."""
        figures = figures_of(details)
        median = np.where(figures[MEDIAN] == NOT_REACHED, np.inf, figures[MEDIAN])
        return {"events": figures[EVENTS].round(6), "median": median}

    def spell_total(self, name: str, amount: float | None) -> str:
        if name != "median":
            return super().spell_total(name, amount)
        return "not reached" if amount in (None, np.inf) else rounded(amount)

    def describe_rows(self, rate: float, weight: float, impurity: float) -> str:
        return f"for {self.event} by {self.horizon}"

    def row_variance(self, rate: Floats, impurity: Floats, mean_weight: Floats) -> Floats:
        return rate * (1 - rate)

    def leaf_charts(self, tree: Nodes, nodes: Ints, fewest: int = 1) -> list[LeafChart | None]:
        assert tree.details is not None
        kept = (KeptCurve.of(one, self._leaf_chart_times, fewest) for one in tree.details[nodes])
        return [
            Curve(tuple(one.times.tolist()), tuple(one.survival.tolist()))
            if len(one.times)
            else None
            for one in kept
        ]

    @cached_property
    def _leaf_chart_times(self) -> Floats:
        times = self._baseline.times
        return np.append(times[:-1:LEAF_CHART_STEP], times[-1])

    def segment_charts(
        self, sums: LeafSums, predicted: Floats, names: Sequence[str], side: str, fewest: int = 1
    ) -> list[Chart]:
        series, others = curves(sums, predicted, names, self._baseline, fewest)
        if not series:
            return []
        end = f"where under {fewest} rows remain" if fewest > 1 else "at its last row"
        caption = f"The {side} rows, with 95% intervals. Each curve ends {end}."
        if others:
            caption += f" Not drawn: {count(others, 'smaller segment')}."
        horizon = Series("Horizon", np.full(2, self._baseline.horizon), np.arange(2.0), "reference")
        axes = self.target.name, f"Share without {self.event}"
        title = "Kaplan–Meier curves"
        return [Chart(title, [*series, horizon], *axes, "amount", "percent", caption, "At risk")]

    def score_charts(
        self, training: LeafSums, test: LeafSums | None, predicted: Floats
    ) -> list[Chart]:
        names = [f"Predicted risk {self.spell(risk)}" for risk in predicted]
        side = "test" if test else "training"
        return self.segment_charts(test or training, predicted, names, side)

    @property
    def event(self) -> str:
        """`status = 1`"""
        codes = self.target.codes["event"]
        return f"{self.target.auxiliary['event'].name} = {max(codes, key=codes.__getitem__)}"

    @property
    def horizon(self) -> str:
        """`tenure 24`"""
        return f"{self.target.name} {self.target.column.spell(self._baseline.horizon)}"

    @property
    def response_measure(self) -> str:
        return "hazard ratio"

    @property
    def quantity(self) -> str:
        return f"risk of {self.event} by {self.horizon}"

    @property
    def how_measured(self) -> str:
        return (
            f"A risk is that of {self.event} by {self.horizon}, from the Kaplan–Meier curve. Rows "
            "without the event count for as long as they were watched. The median is the time by "
            "which half have had it."
        )

    @property
    def hits_name(self) -> str:
        return f"events by {self.horizon}"
