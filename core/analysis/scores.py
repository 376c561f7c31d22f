"""Scoring any model's predictions, or a tree from its tally, by the objective's metrics."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..data.schema import Target
from ..objective import objective_for
from ..objective.intervals import Design
from ..objective.metrics import Cells, Sample
from ..objective.scores import Scores
from ..tree.model import TreeModel
from ..types import Floats, Ints
from .tally import Tally


def sample_of_predictions(
    target: Target,
    y: Floats,
    predicted: Floats,
    scores: Floats | None = None,
    *,
    weights: Floats | None = None,
    groups: Ints | None = None,
    baseline: Floats | None = None,
    rows: Dataset | None = None,
) -> Sample:
    """Any model's predictions, which are encoded like `y`, in the form that a `Metric` reads.

    `scores` ranks the rows, and need not be probabilities. It is rows × classes or, as
    scikit-learn gives it for two classes, one value a row that rises with the second class.
    In cross-validation, `baseline` is what guessing in its fold predicts for each row.
    `rows` are needed by a metric that reads more of them than `y`, such as the concordance.
    """
    if scores is not None and scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    objective, design = objective_for(target), Design.of(len(y), weights, groups)
    sample = objective.sample_of_rows(y, predicted, scores, design)
    if rows is not None:
        sample = replace(sample, cells=replace(sample.cells, rows=lambda: (rows, sample.cell)))
    if baseline is None:
        return sample
    guessed = objective.row_sums(y, baseline, design.weight).sum(axis=0)
    return replace(sample, cells=replace(sample.cells, baseline=guessed))


def evaluate(
    target: Target, y: Floats, predicted: Floats, scores: Floats | None = None, **by_row: Any
) -> Scores:
    """Every metric of any model's predictions. The arguments are `sample_of_predictions`'s."""
    sample = sample_of_predictions(target, y, predicted, scores, **by_row)
    return objective_for(target).score(sample, weighted=by_row.get("weights") is not None)


def as_grown(model: TreeModel) -> TreeModel:
    """The model whose predictions are in the units of the response."""
    tree = model.objective.as_grown(model.tree)
    return model if tree is model.tree else replace(model, tree=tree)


def evaluate_tally(model: TreeModel, tally: Tally) -> Scores:
    """Score a tree from its leaves' sums. Only weights and groups make it read the rows again."""
    model = as_grown(model)
    tree, leaves, data, objective = model.tree, model.tree.leaves, tally.dataset, model.objective
    figures = tree.value[leaves], model.outcomes[leaves], tally.sums[leaves]
    cells = Cells(*figures, objective.target.positive, rows=tally.leaf_rows)
    if tally.is_plain:
        return objective.score(objective.sample_of_sums(cells))
    design = Design.of(len(data), data.weights, data.groups)
    sample = objective.sample_of_leaves(cells, tree.leaf_position[tally.reached()], data.y, design)
    return objective.score(sample, weighted=data.case_weights is not None)


def evaluate_baseline(model: TreeModel, tally: Tally) -> Scores:
    """Score always answering with the training rows' commonest class, or their mean."""
    root = as_grown(model).tree.collapse(np.arange(len(model.tree)) == 0)
    root = replace(root, value=root.rates)
    routed_nodes = len(model.tree if tally.pruned_leaf_of is None else tally.pruned_leaf_of)
    whole = replace(
        tally,
        tree=root,
        rows=tally.rows[:1],
        sums=tally.sums[:1],
        pruned_leaf_of=np.zeros(routed_nodes, np.int64),
    )
    return evaluate_tally(TreeModel(model.schema, root), whole)


def headline_and_baseline(model: TreeModel, tally: Tally) -> tuple[float, float]:
    """The headline metric of a tree before any cut-off, and that of guessing. Either may be NaN."""
    objective = model.objective
    tree = objective.as_grown(tally.tree)
    own = objective.cells(tree.value[tree.leaves], tally.sums[tree.leaves], rows=tally.leaf_rows)
    guessed = objective.cells(tree.rates[:1], tally.sums[:1])
    return objective.headline_metric.value(own), objective.headline_metric.value(guessed)
