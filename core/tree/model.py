"""A tree with all that is needed to predict from a table's own values, and to name its segments."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from pydantic import Field

from ..data.schema import Schema
from ..objective import objective_for
from ..objective.base import Objective
from ..objective.costs import Costs
from ..types import Bools, Floats, Frozen, Ints
from ..wording import rounded
from .conditions import path_conditions
from .pruning import PruningPath
from .split import Path
from .tree import Tree
from .vocabulary import Terms, Vocabulary

LONGEST_NAME = 60


class SegmentName(Frozen):
    path: Path
    rule: str
    """A digest of the rule that was named. Another rule at the same path is another segment."""
    name: str = Field(min_length=1, max_length=LONGEST_NAME)


@dataclass(frozen=True, eq=False)
class TreeModel:
    schema: Schema
    tree: Tree
    cutoff: float | None = None
    metric: str | None = None
    """These two are for the `objective`."""
    costs: Costs | None = None
    worth: Floats | None = None
    """Where the costs name a column: for each node, the mean over its training rows of that column
    where the row is a hit, and zero where it is not."""
    names: tuple[SegmentName, ...] = ()
    numbering: tuple[int, ...] = ()
    """The segment numbers that are spoken for: from 2 on, the number of each one's parent."""
    terms: Terms = field(default_factory=Terms)

    @cached_property
    def words(self) -> Vocabulary:
        """What its rows, classes and money are called in sentences."""
        return Vocabulary.of(self.schema, self.terms)

    @cached_property
    def objective(self) -> Objective:
        return objective_for(self.schema.target, self.tree.rates[0], self.metric, self.cutoff)

    def with_decision_rule(
        self, cutoff: float | None, costs: Costs | None = None, worth: Floats | None = None
    ) -> "TreeModel":
        """With a cut-off or, if there are costs, the rule that earns most on the training rows.

        Costs that name a column count only with its `worth`. They decide node by node.
        """
        objective = self.objective
        if not objective.has_one_scale or (costs and costs.column and worth is None):
            costs = None
        worth = worth if costs and costs.column else None
        if not objective.has_cutoff:
            cutoff = None
        elif costs:
            cutoff = None if costs.column else objective.cheapest_cutoff(costs, self.tree.value[0])
        return replace(self, cutoff=cutoff, costs=costs, worth=worth)

    def for_target(self, target: int) -> "TreeModel":
        """With another of several targets active. The decision rule stays with its own target."""
        targets = self.schema.targets
        if not targets or targets[target].name == self.schema.target.name:
            return self
        schema = self.schema.model_copy(update={"target": targets[target]})
        plain = TreeModel(schema, self.tree.for_target(target), metric=self.metric)
        return plain.labelled(self.names, self.numbering, self.terms)

    @cached_property
    def each_target(self) -> tuple["TreeModel", ...]:
        return tuple(map(self.for_target, range(len(self.schema.each_target))))

    @cached_property
    def outcomes(self) -> Floats:
        """What each node predicts, encoded like `Dataset.y`."""
        positive = self.schema.target.positive
        if self.worth is None or positive is None:
            return self.objective.decide(self.tree.value)
        return np.where(self._pays, positive, 1.0 - positive)

    @cached_property
    def acts(self) -> Bools | None:
        """The nodes worth acting on: those called positive or, in regression, those that pay."""
        if (positive := self.schema.target.positive) is not None:
            return self.outcomes == positive
        return self._pays if self.costs else None

    @cached_property
    def is_estimated(self) -> Bools:
        """The nodes that predict other than their rows show: smoothed, bounded or estimated."""
        tree, objective = self.tree, self.objective
        return objective.estimated_nodes(tree) | tree.is_bounded | tree.smoothed

    @cached_property
    def expected_rates(self) -> Floats:
        """The rate that each node predicts for real rows, so without any class weights."""
        tree, value = self.tree, self.tree.value
        if tree.is_class_weighted:
            value = value * np.divide(
                tree.rates[0], value[0], out=np.ones_like(value[0]), where=value[0] > 0
            )
            value /= value.sum(axis=1, keepdims=True)
        return value[np.arange(len(tree)), self.objective.subjects(tree.rates)]

    @cached_property
    def flipped_by_bounds(self) -> Ints:
        """The leaves whose class, or whether they are acted on, would differ but for a bound."""
        tree = self.tree
        if tree.unbounded is None or self.acts is None:
            return np.empty(0, np.int64)
        value = np.where(tree.is_bounded[:, None], tree.unbounded, tree.value)
        free = replace(self, tree=replace(tree, value=value))
        return np.flatnonzero(tree.is_leaf & (free.acts != self.acts))

    @property
    def has_rule(self) -> bool:
        """Whether a cut-off or money decides the answers, and not the larger share."""
        return self.cutoff is not None or self.worth is not None

    def profit_per_row(self, rates: Floats, worth: Floats | None) -> Floats:
        """The profit of acting on one row, where rows have these rates and this `worth`."""
        costs = self.costs
        assert costs
        gain = self.objective.hit_value(costs) * rates if worth is None else costs.times * worth
        return costs.success * gain - costs.false_alarm

    @property
    def _pays(self) -> Bools:
        return self.profit_per_row(self.objective.rate(self.tree.value), self.worth) >= 0

    @cached_property
    def numbers(self) -> Ints:
        """Each node's segment number: the one that the `numbering` has for its path, if any.

        The others follow in the order in which they return as pruning is undone. So pruning
        changes no number, and a small tree has small numbers.
        """
        branches = defaultdict(list)
        for number, parent in enumerate(self.numbering, 2):
            branches[parent].append(number)
        numbers, known = np.zeros(len(self.tree), np.int64), [(0, 1)]
        for node, number in known:
            numbers[node] = number
            known.extend(zip(self.tree.children(node), branches[number], strict=False))
        order = np.argsort(-PruningPath.of(self.tree).vanishing_alpha, kind="stable")
        others = order[numbers[order] == 0]
        numbers[others] = len(self.numbering) + 2 + np.arange(len(others))
        return numbers

    def numbering_up_to(self, last: int) -> tuple[int, ...]:
        """The `numbering` that holds this tree's numbers in their places, as far as the `last`."""
        new = np.flatnonzero((self.numbers > len(self.numbering) + 1) & (self.numbers <= last))
        parents = self.tree.parent[new[np.argsort(self.numbers[new])]]
        return (*self.numbering, *self.numbers[parents].tolist())

    def name(self, node: int) -> str:
        """The name that the user gave a node's rule, or an empty one."""
        return self._names.get(int(node), "")

    def title(self, node: int) -> str:
        """`Segment 7`, or `Segment 7: New fibre customers`."""
        return ": ".join(filter(None, [f"Segment {self.numbers[node]}", self.name(node)]))

    def naming(self, node: int, name: str) -> tuple[SegmentName, ...]:
        """The `names` once a node has this name. An empty one takes its name away."""
        path, rule, name = self.tree.path(node), self._digest(node), " ".join(name.split())
        others = tuple(one for one in self.names if (one.path, one.rule) != (path, rule))
        return (*others, SegmentName(path=path, rule=rule, name=name)) if name else others

    def with_names(self, names: Sequence[SegmentName]) -> "TreeModel":
        return replace(self, names=tuple(names))

    def labelled(
        self, names: Sequence[SegmentName], numbering: tuple[int, ...], terms: Terms
    ) -> "TreeModel":
        """With all that the user calls things, none of which changes a prediction."""
        return replace(self, names=tuple(names), numbering=numbering, terms=terms)

    @cached_property
    def _names(self) -> dict[int, str]:
        found = ((self.tree.find(one.path), one) for one in self.names)
        return {node: one.name for node, one in found if self._digest(node) == one.rule}

    def _digest(self, node: int) -> str:
        parts = []
        for condition in path_conditions(self.tree, node, self.schema):
            column = self.schema.columns[condition.column]
            levels = sorted(column.levels[level] for level in condition.levels or ())
            bounds = [
                end if end is None else float(end) for end in (condition.above, condition.up_to)
            ]
            takes_missing = bool(condition.missing and column.has_missing)
            parts.append(repr((column.header or column.name, bounds, levels, takes_missing)))
        return hashlib.sha256(repr(sorted(parts)).encode()).hexdigest()[:12]

    @cached_property
    def narrowed(self) -> "TreeModel":
        """With only the columns that the tree asks about, which is all that predicting needs."""
        schema = self.schema.with_columns(*(self.schema.columns[at] for at in self.tree.asked))
        return replace(self, schema=schema, tree=self.tree.narrowed())

    def label(self, node: int) -> str:
        """What a node predicts, for people to read."""
        outcome, target = self.outcomes[node], self.schema.target
        if target.classes:
            return target.classes[int(outcome)]
        return self.objective.spell(outcome) if target.codes else rounded(outcome)

    def predict(self, X: Floats) -> Floats:
        return self.outcomes[self.tree.apply(X)]
