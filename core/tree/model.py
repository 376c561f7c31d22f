"""A tree with all that is needed to predict from a table's own values."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..data.schema import Schema
from ..types import Floats
from ..wording import rounded
from .objective import Classification, Costs, Metric, Objective
from .tree import Tree


@dataclass(frozen=True, eq=False)
class TreeModel:
    schema: Schema
    tree: Tree
    cutoff: float | None = None
    metric: Metric | None = None
    """These two are for the `objective`."""

    @cached_property
    def objective(self) -> Objective:
        return Objective.of(self.schema.target, self.tree.rates[0], self.metric, self.cutoff)

    def deciding(self, cutoff: float | None, costs: Costs | None = None) -> "TreeModel":
        """With a cut-off or, if there are costs, the one that makes errors cheapest."""
        if not isinstance(self.objective, Classification) or self.schema.target.positive is None:
            return self
        if costs:
            cutoff = self.objective.cheapest_cutoff(costs, self.tree.value[0])
        return replace(self, cutoff=cutoff)

    @cached_property
    def outcomes(self) -> Floats:
        """What each node predicts, encoded like `Dataset.y`."""
        return self.objective.decide(self.tree.value)

    @cached_property
    def narrowed(self) -> "TreeModel":
        """With only the columns that the tree asks about, which is all that predicting needs."""
        columns = tuple(self.schema.columns[column] for column in self.tree.asked)
        schema = self.schema.model_copy(update={"columns": columns})
        return replace(self, schema=schema, tree=self.tree.narrowed())

    def label(self, node: int) -> str:
        """What a node predicts, for people to read."""
        outcome, classes = self.outcomes[node], self.schema.target.classes
        return classes[int(outcome)] if classes else rounded(outcome)

    def predict(self, X: Floats) -> Floats:
        return self.outcomes[self.tree.apply(X)]

    def probabilities(self, X: Floats) -> Floats:
        """Rows × classes: the weighted class shares of each row's leaf."""
        return self.tree.value[self.tree.apply(X)]
