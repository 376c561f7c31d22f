"""The criteria that a tree can grow on."""

from dataclasses import dataclass

import numpy as np

from ..types import Floats
from .kernels import criteria as kernels


@dataclass(frozen=True)
class Criterion:
    name: str
    label: str
    code: int
    """What the kernels know its impurity by."""
    for_classes: bool
    by_ratio: bool = False
    """Whether columns are ranked by their gain over the entropy of the branches' sizes."""

    @staticmethod
    def named(name: str) -> "Criterion":
        """The criterion of that name. Any other name is a ValueError."""
        if name not in CRITERIA:
            raise ValueError(f"Unknown criterion {name!r}. Choose from {', '.join(CRITERIA)}.")
        return CRITERIA[name]

    @property
    def impurity(self) -> "Criterion":
        """What its gains are measured in: the criterion itself, or for gain ratio entropy."""
        return next(other for other in CRITERIA.values() if other.code == self.code)

    def class_impurity(self, weights: Floats) -> Floats:
        """The impurity of class weights, which lie along the last axis."""
        return kernels.class_impurity(self.code, weights)

    def loss(self, y: Floats, mean: Floats) -> Floats:
        """What each number or rate in `y` adds to the impurity of a node with that mean."""
        if self.for_classes:
            raise ValueError(f"{self.label} is measured on classes, which have no mean.")
        if self.code == kernels.POISSON:
            ratio = np.where(y > 0, y, 1.0) / np.where(mean > 0, mean, 1.0)
            return np.maximum(y * np.log(ratio) - (y - mean), 0.0)
        return (y - mean) ** 2

    def excess_loss(self, observed: Floats, predicted: Floats) -> Floats:
        """What nodes lose, on the scale of impurity, by predicting other values than they show.

        Both are nodes × classes, or nodes × 1.
        """
        if not self.for_classes:
            return self.loss(observed[:, 0], predicted[:, 0])
        if self.code == kernels.GINI:
            return ((observed - predicted) ** 2).sum(axis=1)
        ratio = np.where(observed > 0, observed, 1.0) / np.maximum(predicted, np.finfo(float).eps)
        return np.maximum((observed * np.log2(ratio)).sum(axis=1), 0.0)


GINI = Criterion("gini", "Gini impurity", kernels.GINI, for_classes=True)
ENTROPY = Criterion("entropy", "entropy", kernels.ENTROPY, for_classes=True)
GAIN_RATIO = Criterion("gain_ratio", "gain ratio", kernels.ENTROPY, for_classes=True, by_ratio=True)
SQUARED_ERROR = Criterion(
    "squared_error", "squared error", kernels.SQUARED_ERROR, for_classes=False
)
POISSON = Criterion("poisson", "Poisson deviance", kernels.POISSON, for_classes=False)
"""The response is a count over its exposure, and the exposure is in the row's weight.

As in scikit-learn, a node's impurity is half its mean deviance.
"""
CRITERIA = {each.name: each for each in (GINI, ENTROPY, GAIN_RATIO, SQUARED_ERROR, POISSON)}
