"""How much? A node predicts the mean of a number, and is judged by squared error."""

import numpy as np

from ..data.dataset import Dataset
from ..types import Floats, Ints
from . import significance
from .base import Nodes
from .leaf_chart import LeafChart, Spread
from .mean import ABSOLUTE_ERROR, Explained, Loss, MeanError, MeanObjective
from .summary import SplitTest

SQUARED = Loss(of=lambda y, predicted: (y - predicted) * (y - predicted), link=lambda x: 2 * x)

RMSE = MeanError(
    "rmse",
    "RMSE",
    "Typical error; large ones count more",
    "amount",
    loss=SQUARED,
    power=0.5,
    definition="the typical error, with large misses counting extra",
)
MAE = MeanError(
    "mae",
    "MAE",
    "Average size of the error",
    "amount",
    loss=SQUARED,
    statistic=ABSOLUTE_ERROR,
    definition="the average error",
)
R2 = Explained(
    "r2",
    "R²",
    "Variation explained: 1 is all",
    loss=SQUARED,
    definition="the share of the variation that is explained: 1 is perfect",
)


class Regression(MeanObjective):
    task = "regression"
    label = "Regression"
    question = "How much?"
    criteria = ("squared_error",)
    allows_several_targets = True

    loss = SQUARED
    metrics = (RMSE, MAE, R2)
    loss_name = "squared error"
    loss_goal = "give the least squared error"
    baseline_label = "mean"
    measure = "mean"

    def test_split(self, data: Dataset, branch: Ints) -> SplitTest:
        return significance.compare_branches(significance.F, data, branch)

    def row_variance(self, rate: Floats, impurity: Floats, mean_weight: Floats) -> Floats:
        return impurity

    def leaf_charts(self, tree: Nodes, nodes: Ints, fewest: int = 1) -> list[LeafChart | None]:
        mean, deviation = tree.rates[nodes, 0], np.sqrt(np.maximum(tree.impurity[nodes], 0))
        spreads = np.column_stack([mean, mean - deviation, mean + deviation])
        return [Spread(*one) for one in spreads.tolist()]

    def describe_rows(self, rate: float, weight: float, impurity: float) -> str:
        return f"whose standard deviation is {self.spell(max(impurity, 0) ** 0.5)}"

    def totals(self, rate: Floats, weight: Floats) -> dict[str, Floats]:
        return {"total": rate * weight}
