"""A tree with all that is needed to predict from a table's own values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.schema import Schema
from ..types import Floats
from ..wording import rounded
from .tree import Tree


@dataclass(frozen=True, eq=False)
class TreeModel:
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

    @cached_property
    def narrowed(self) -> "TreeModel":
        """With only the columns that the tree asks about, which is all that predicting needs."""
        columns = tuple(self.schema.columns[column] for column in self.tree.asked)
        schema = self.schema.model_copy(update={"columns": columns})
        return TreeModel(schema, self.tree.narrowed(), self.cutoff)

    def label(self, node: int) -> str:
        """What a node predicts, for people to read."""
        outcome, classes = self.outcomes[node], self.schema.target.classes
        if classes:
            return classes[int(outcome)]
        return rounded(outcome)

    def predict(self, X: Floats) -> Floats:
        return self.outcomes[self.tree.apply(X)]

    def probabilities(self, X: Floats) -> Floats:
        """Rows × classes: the weighted class shares of each row's leaf."""
        return self.tree.value[self.tree.apply(X)]
