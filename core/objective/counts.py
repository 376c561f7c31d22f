"""How often? A node predicts the rate of events for one unit of exposure.

The response is each row's count over its exposure, weighted by that exposure. A node's mean is then
its events over its exposure, and the loss is the Poisson deviance.
"""

from collections.abc import Mapping

import numpy as np

from ..data.dataset import Dataset
from ..types import Bools, Floats, Ints
from ..wording import rounded
from . import significance
from .base import Requirement, Response
from .intervals import CONFIDENCE, poisson_interval
from .mean import Explained, Loss, MeanError, MeanObjective
from .summary import LeafSums, Rates, SplitTest

PRIOR_EVENTS = 0.5
"""A node with no events is given this many, over the exposure in which its parent expects them."""
LEAST_RATE = 1e-100
"""For a tree whose rows have no events at all, as one fold's may."""


def poisson_deviance(y: Floats, predicted: Floats) -> Floats:
    return 2 * (y * np.log(np.where(y > 0, y / predicted, 1.0)) - y + predicted)


POISSON = Loss(of=poisson_deviance, link=lambda rate: 2 * np.log(rate))

DEVIANCE_EXPLAINED = Explained(
    "deviance_explained",
    "Deviance explained",
    "R² for counts: 1 is all",
    "percent",
    loss=POISSON,
    definition="the share of the error of guessing that is removed; for rare events it is small",
)
DEVIANCE = MeanError(
    "deviance",
    "Deviance",
    "Mean Poisson deviance: lower is better",
    "amount",
    loss=POISSON,
    definition="how far the counts are from those that were expected: lower is better",
)


class Counts(MeanObjective):
    task = "counts"
    label = "Counts"
    question = "How often?"
    roles = ("exposure",)
    criteria = ("poisson",)

    loss = POISSON
    metrics = (DEVIANCE_EXPLAINED, DEVIANCE)
    loss_name = "Poisson deviance"
    loss_goal = "give the least Poisson deviance"
    loss_meaning = (
        "The Poisson deviance is the error that suits counts: it allows for larger counts varying "
        "more than small ones."
    )
    baseline_label = "overall rate"
    measure = "rate"
    hit_name = "one event"
    totals_at_nodes = True
    why_estimated = "With no events, it is drawn from the branch above, so that it is not zero."

    @classmethod
    def requirements(cls, y: Floats, columns: Mapping[str, Floats]) -> list[Requirement]:
        found = [Requirement("target", y >= 0, "negative", "A count must be zero or more.")]
        if (exposure := columns.get("exposure")) is not None:
            is_usable = (exposure > 0) & (exposure < np.inf)
            rule = "An exposure must be a number above zero."
            found.append(Requirement("exposure", is_usable, "missing or not positive", rule))
        return found

    @classmethod
    def response(cls, y: Floats, columns: Mapping[str, Floats]) -> Response:
        exposure = columns.get("exposure")
        return Response(y) if exposure is None else Response(y / exposure, exposure)

    def estimates(self, parent: Ints, values: Floats, weight: Floats) -> Floats:
        """The posterior mean under a gamma prior at the parent's rate, where there are no events.

        A rate of zero would call an event impossible, and its deviance would be infinite.
        """
        empty = np.flatnonzero(values[:, 0] <= 0)
        if not len(empty):
            return values
        rates = np.maximum(values[:, 0], LEAST_RATE)
        empty = empty[empty > 0]
        # Only a split made by hand can lie below a node with no events. Parents come first.
        nested = np.isin(parent[empty], empty)
        for nodes in (empty[~nested], *empty[nested, None]):
            rates[nodes] = PRIOR_EVENTS / (weight[nodes] + PRIOR_EVENTS / rates[parent[nodes]])
        return rates[:, None]

    def test_split(self, data: Dataset, branch: Ints) -> SplitTest:
        return significance.compare_branches(significance.POISSON, data, branch)

    def is_estimated(self, rate: Floats) -> Bools:
        return rate <= 0

    @property
    def quantity(self) -> str:
        return f"rate of {self.target.name} per {self.weight_unit}"

    @property
    def hits_name(self) -> str:
        return "events"

    def summarise(self, sums: LeafSums, confidence: float = CONFIDENCE) -> Rates:
        """The exact Poisson interval, widened where the counts vary more than Poisson's do."""
        rate, variance = sums.rates, np.array(sums.variance)
        exposure = np.array(sums.weight) / sums.weight_scale
        with np.errstate(invalid="ignore", divide="ignore"):
            exposure = np.fmin(exposure, rate / variance)
        return Rates(rate, *poisson_interval(rate * exposure, exposure, confidence))

    def row_variance(self, rate: Floats, impurity: Floats, mean_weight: Floats) -> Floats:
        return rate / mean_weight

    def describe_rows(self, rate: float, weight: float, impurity: float) -> str:
        events = rounded(rate * weight)
        noun = "event" if events == "1" else "events"
        return f"with {events} {noun} in an exposure of {rounded(weight)}"

    def totals(self, rate: Floats, weight: Floats) -> dict[str, Floats]:
        return {"events": np.round(rate * weight, 6), "exposure": weight}
