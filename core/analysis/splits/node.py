"""The training rows at one node, and what the engine's search makes of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...data.schema import Schema
from ...errors import UserError
from ...present.conditions import describe, question
from ...tree.conditions import Condition, branch_condition, path_conditions
from ...tree.kernels.nodes import Nodes, Rows
from ...tree.kernels.routing import branches_taken
from ...tree.search import Candidate, Search
from ...tree.split import Path, Split
from ...types import Floats
from ..fitting import Fit
from .arithmetic import Division, Measure, Name
from .parts import Parts, branches, merged


@dataclass(frozen=True, eq=False)
class NodeRows:
    schema: Schema
    search: Search
    rows: Rows
    above: list[Condition]

    @staticmethod
    def at(fit: Fit, path: Path) -> "NodeRows":
        search, tree = fit.search, fit.full
        ids = np.arange(len(fit.train))
        for node, branch in zip(tree.lineage(tree.find(path))[:-1], path, strict=False):
            split = tree.splits.at(node)
            ids = ids[branches_taken(split, search.bins.values[split.column, ids]) == branch]
        # The weights are those of the whole tree, not balanced anew within the node.
        weight = search.class_weights()[search.y[ids].astype(np.intp)] if search.n_classes else None
        above = path_conditions(tree, tree.find(path), fit.train.schema)
        return NodeRows(fit.train.schema, search, search.rows(ids, weight), above)

    def measured_by(self, measure: Measure) -> "NodeRows":
        if measure.name == "variance":
            return self
        return replace(self, search=self.search.using(criterion=measure.name))

    def question(self, split: Split) -> str:
        return question(split, self.schema, self.above)

    def quoted(self, split: Split) -> str:
        """The question within a sentence, where “Humidity is High” would run into the words."""
        asked = self.question(split)
        return asked if asked == self.schema.names[split.column] else f"“{asked}”"

    def values(self, column: int) -> Floats:
        return self.search.bins.values[column, self.rows.ids]

    @cached_property
    def ranking(self) -> list[Candidate]:
        return self.search.rank(self.rows)

    def divide(self, split: Split | None, parts: Parts | None = None) -> Division:
        """The node and a split's branches. A split that leaves one empty is refused.

        `parts`, of the split's column, give the same result sooner.
        """
        search, node = self.search, self._node
        parent = merged("This node", node, np.array([True]), search.criterion)
        if split is None:
            return Division(self.schema.target.classes, parent)
        if parts:
            sums, taken = parts.branches(search, self.rows, split)
        else:
            sums, taken = branches(search, self.rows, node, split)
        children = []
        for branch in range(split.n_branches):
            condition = branch_condition(split, branch, self.schema, self.above)
            name = describe(condition, self.schema, most=3)
            if branch not in taken:
                empty = f"No row here would take the branch “{name}”."
                if split.branches and branch not in split.branches:
                    empty = "One branch has no level."
                raise UserError(f"{empty} Every branch of a split needs at least one row.")
            children.append(merged(name, sums, taken == branch, search.criterion))
        return Division(self.schema.target.classes, parent, tuple(children))

    @cached_property
    def _node(self) -> Nodes:
        return self.search.node(self.rows)


def own_measure(fit: Fit) -> Name:
    """The measure that the tree was grown by."""
    return fit.search.growth.criterion if fit.train.n_classes else "variance"
