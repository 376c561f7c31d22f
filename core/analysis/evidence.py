"""What is known of a tree besides the tree itself. It is all aggregates, so a project keeps it."""

from typing import Literal

import numpy as np
from pydantic import Field

from ..objective.scores import Scores
from ..objective.summary import LeafSums
from ..prepare.prepare import Prepared
from ..tree.model import TreeModel
from ..types import Frozen
from .comparison.summary import ComparisonSummary
from .population import Population
from .reproduction import Refit
from .segments import Segments

RARE_BELOW = 3
"""A category that only one or two rows have can point at them, as a name does."""


class Size(Frozen):
    """One subtree on the pruning path."""

    leaves: int = Field(ge=1)
    score: float
    """Cross-validated."""


class Pruning(Frozen):
    curve: tuple[Size, ...]
    """Smallest tree first. Empty where there were too few rows to cross-validate."""
    grown: int
    """The leaves of the unpruned tree."""
    best: int
    """The leaves of the subtree with the lowest cross-validated loss."""
    metric: str | None = None
    """That of the curve. In version 1 it is unnamed, and is accuracy or the RMSE."""
    beats_guessing: bool | None = None
    """Whether this size does so in cross-validation."""


class Evidence(Frozen):
    test: Scores | None = None
    baseline: Scores | None = None
    """Always giving the commonest class, or the mean, on the test rows."""
    training: Scores | None = None
    """Before version 3, it was not saved."""
    leaf_tests: tuple[tuple[int, float], ...] = ()
    """Version 1 only: each leaf's test rows, and how many it gets right or else their mean."""
    pruning: Pruning | None = None
    notes: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()
    """The columns that the tree asks about, and that seem to give the answer away."""
    rare_levels: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """For each column that the tree asks about, the positions of its rare levels."""
    comparison: ComparisonSummary | None = None
    population: Population | None = None
    refit: Refit | None = None
    roles: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The names of the columns that have each role."""
    sheet: str | None = None
    """Of a file that has several."""
    year: int | None = Field(None, ge=2000, le=2999)
    """In which the table was read."""
    text_encoding: str | None = None
    """The encoding that a text file was read in. Before version 3, it was not saved."""
    others: dict[str, "OtherTarget"] = Field(default_factory=dict)
    """Of several targets, those that are not active."""

    def of_others(self, model: TreeModel) -> list[tuple[Segments, "Evidence"]]:
        return [
            (Segments(one, other.sums["training"], other.sums.get("test")), other.evidence)
            for one in model.each_target
            if (other := self.others.get(one.schema.target.name)) and "training" in other.sums
        ]

    def trained_on(self, model: TreeModel) -> Population:
        """The `population` or, where an older project kept none, only its size."""
        return self.population or Population(units=int(model.tree.rows[0]))

    def leaf_sums(self, model: TreeModel) -> LeafSums | None:
        """The test rows as far as `leaf_tests` tells, which is all that version 1 kept."""
        if not self.leaf_tests:
            return None
        tree, (rows, found) = model.tree, np.array(self.leaf_tests).T
        if not model.schema.target.classes:
            return LeafSums.counted(rows, found, tree.impurity[tree.leaves])
        about_answer = (model.objective.subjects(tree.rates) == model.outcomes)[tree.leaves]
        if not model.objective.has_one_scale and not about_answer.all():
            return None
        hits = np.where(about_answer, found, rows - found)
        return LeafSums.counted(rows, hits / np.maximum(rows, 1))


class OtherTarget(Frozen):
    evidence: Evidence
    """Only its test scores: the rest is the same for every target."""
    sums: dict[Literal["training", "test"], LeafSums]


def rare_levels(prepared: Prepared, model: TreeModel) -> dict[str, tuple[int, ...]]:
    """Rows count by their groups, where a column gives those. No group is on both sides."""
    rare, is_grouped = {}, bool(prepared.grouping.column or prepared.grouping.by)
    for position in model.tree.asked:
        column = model.schema.columns[position]
        if column.levels:
            size = len(column.levels)
            held = np.zeros(size + 1, np.int64)
            for side in (prepared.train, prepared.test):
                codes = np.where(side.X[:, position] >= 0, side.X[:, position], size).astype(int)
                count = side.count_groups if is_grouped else np.bincount
                held += count(codes, minlength=size + 1)
            rare[column.name] = tuple(np.flatnonzero(held[:size] < RARE_BELOW).tolist())
    return rare
