"""What a report tells besides the tree itself. It is all aggregates, so a project can keep it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from ...analysis.comparison.summary import ComparisonSummary
from ...analysis.metrics import evaluate_baseline, evaluate_tally
from ...analysis.scores import Scores
from ...analysis.tally import Tally
from ...tree.model import TreeModel
from ...types import Frozen

if TYPE_CHECKING:
    from ...analysis.fitting import Fit
    from ...data.prepare import Prepared

CURVE_POINTS = 60
RARE_BELOW = 3
"""A category that only one or two rows have can point at them, as a name does."""


class Size(Frozen):
    """One subtree on the pruning path."""

    leaves: int
    score: float
    """Cross-validated: the share of rows predicted right or, for regression, the RMSE."""


class Pruning(Frozen):
    curve: tuple[Size, ...]
    """Smallest tree first. Empty where there were too few rows to cross-validate."""
    grown: int
    """The leaves of the unpruned tree."""
    best: int
    """The leaves of the subtree with the lowest cross-validated loss."""


class Evidence(Frozen):
    test: Scores | None = None
    baseline: Scores | None = None
    """Always giving the commonest class, or the mean, on the test rows."""
    leaf_tests: tuple[tuple[int, float], ...] = ()
    """For each leaf: its test rows, and how many it gets right or, for regression, their mean."""
    pruning: Pruning | None = None
    notes: tuple[str, ...] = ()
    rare_levels: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """For each column that the tree asks about, the positions of its rare levels."""
    comparison: ComparisonSummary | None = None


def gather(
    prepared: Prepared, fit: Fit, model: TreeModel, comparison: ComparisonSummary | None = None
) -> Evidence:
    evidence = Evidence(
        pruning=_pruning(fit, model),
        notes=(*prepared.notes, *fit.notes),
        rare_levels=_rare_levels(prepared, model),
        comparison=comparison,
    )
    if not len(prepared.test):
        return evidence
    tally, leaves = Tally.of(model.tree, prepared.test), model.tree.leaves
    rows, outcomes = tally.rows[leaves], model.outcomes[leaves]
    if model.schema.target.classes:
        found = tally.sums[leaves, outcomes.astype(np.int64)]
    else:
        found = outcomes + tally.sums[leaves, 1] / np.maximum(rows, 1)
    no_curves = {"roc": None, "precision_recall": None}
    return evidence.replace(
        test=evaluate_tally(model, tally).replace(**no_curves),
        baseline=evaluate_baseline(model, tally).replace(**no_curves, per_class=(), confusion=()),
        leaf_tests=tuple(zip(rows.tolist(), found.tolist(), strict=True)),
    )


def _pruning(fit: Fit, model: TreeModel) -> Pruning:
    leaves, validation = fit.path.leaves, fit.validation
    curve = []
    if validation is not None:
        scores = validation.accuracy if model.schema.target.classes else np.sqrt(validation.loss)
        # Evenly spread on the chart's logarithmic axis, with the chosen and best sizes for certain.
        wanted = [*np.geomspace(leaves[-1], leaves[0], CURVE_POINTS), model.tree.n_leaves]
        steps = {fit.best, *(int(np.abs(leaves - size).argmin()) for size in wanted)}
        curve = [Size(leaves=leaves[s], score=scores[s]) for s in sorted(steps, reverse=True)]
    return Pruning(curve=curve, grown=leaves[0], best=leaves[fit.best])


def _rare_levels(prepared: Prepared, model: TreeModel) -> dict[str, tuple[int, ...]]:
    rare = {}
    for position in model.tree.asked:
        column = model.schema.columns[position]
        if column.levels:
            codes = np.append(prepared.train.X[:, position], prepared.test.X[:, position])
            rows = np.bincount(codes[codes >= 0].astype(np.int64), minlength=len(column.levels))
            rare[column.name] = tuple(np.flatnonzero(rows < RARE_BELOW).tolist())
    return rare
