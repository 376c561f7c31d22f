"""An objective that the product does not have: successes out of trials.

docs/architecture.md walks through this file. The trials take the exposure's role.
"""

import numpy as np

from core.objective.base import Requirement, Response
from core.objective.intervals import CONFIDENCE, wilson
from core.objective.mean import Explained, MeanError, MeanObjective
from core.objective.regression import SQUARED
from core.objective.summary import Rates


class Proportion(MeanObjective):
    task = "proportion"
    label = "Proportion"
    question = "What share succeeds?"
    roles = ("exposure",)
    criteria = ("squared_error",)

    loss = SQUARED
    loss_name = "squared error"
    loss_goal = "come closest to the real shares"
    metrics = (
        Explained("skill", "Skill", "Error removed: 1 is all", "percent", loss=SQUARED),
        MeanError("miss", "Miss", "Typical error of a share", "percent", loss=SQUARED, power=0.5),
    )
    baseline_label = "overall proportion"
    measure = "proportion"
    measure_format = "percent"

    @classmethod
    def requirements(cls, y, columns):
        is_possible = (y >= 0) & (y <= columns["exposure"]) & (columns["exposure"] > 0)
        return [Requirement("target", is_possible, "impossible", "It must be within the trials.")]

    @classmethod
    def response(cls, y, columns):
        return Response(y / columns["exposure"], columns["exposure"])

    def summarise(self, sums, confidence=CONFIDENCE):
        trials = np.array(sums.weight)
        return Rates(sums.rates, *wilson(sums.rates * trials, trials, confidence))

    def row_variance(self, rate, impurity, mean_weight):
        return rate * (1 - rate) / mean_weight

    def totals(self, rate, weight):
        return {"successes": np.round(rate * weight, 6), "trials": weight}
