"""A tree with all that is needed to predict from a table's own values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.data.schema import Schema
from core.tree.tree import Tree
from core.types import Floats


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    tree: Tree
    cutoff: float | None = None
    """Two classes: a node is positive where its positive share is at least this.

    With None the largest share wins, and a tie goes to the earlier class.
    """

    @cached_property
    def outcomes(self) -> Floats:
        """What each node predicts, encoded like `Dataset.y`."""
        target, value = self.schema.target, self.tree.value
        if target.task == "regression":
            return value[:, 0]
        if self.cutoff is None or target.positive is None:
            return value.argmax(axis=1).astype(np.float64)
        caught = value[:, target.positive] >= self.cutoff
        return np.where(caught, target.positive, 1.0 - target.positive)

    def label(self, node: int) -> str:
        """What a node predicts, for people to read."""
        outcome, classes = self.outcomes[node], self.schema.target.classes
        if classes:
            return classes[int(outcome)]
        return f"{outcome:,.0f}" if 1_000 <= abs(outcome) < 1e15 else f"{outcome:.4g}"

    def predict(self, X: Floats) -> Floats:
        return self.outcomes[self.tree.apply(X)]

    def probabilities(self, X: Floats) -> Floats:
        """Rows × classes: the weighted class shares of each row's leaf."""
        return self.tree.value[self.tree.apply(X)]
