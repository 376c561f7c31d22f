"""A tree of scikit-learn's, alone or in a pipeline, in the original columns and units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree

from ..data.schema import Column, Schema, Target
from ..errors import UserError
from ..objective import OBJECTIVES
from ..tree.criteria import CRITERIA
from ..tree.kernels.routing import Splits
from ..tree.model import TreeModel
from ..tree.tree import Stop, Tree, View
from ..types import Bools, Floats, Ints
from .sklearn_pipeline import PipelineTracer, label_of

SYNONYMS = {"log_loss": "entropy", "friedman_mse": "squared_error"}
"""scikit-learn's other names for our criteria."""


def schema_of(
    columns: Sequence[Column],
    names: Sequence[str],
    classes: Sequence[NDArray[Any] | None],
    criterion: str,
) -> Schema:
    """An estimator's schema. `names` may be empty, and `classes` has each target's `classes_`.

    The task is the first that grows on the estimator's criterion.
    """
    task = next(task for task, objective in OBJECTIVES.items() if criterion in objective.criteria)
    names = names or (
        ["target"] if len(classes) == 1 else [f"target{at}" for at in range(len(classes))]
    )
    taken = {column.name for column in columns}
    targets = tuple(
        _target(f"{name}_" if name in taken else name, labels, task)
        for name, labels in zip(names, classes, strict=True)
    )
    return Schema(columns=tuple(columns), target=targets[0], targets=targets if targets[1:] else ())


def _target(name: str, classes: NDArray[Any] | None, task: str) -> Target:
    if classes is None:
        return Target(column=Column(name=name, kind="number"), task=task)
    labels = tuple(map(label_of, classes.tolist()))
    if len(labels) < 2:
        raise UserError(f"{name} has only one class, so there is no tree to show.")
    kind = (
        {"kind": "number"}
        if classes.dtype.kind in "iuf"
        else {"kind": "category", "levels": labels}
    )
    return Target(
        column=Column.model_validate({"name": name, **kind}),
        task=task,
        classes=labels,
        positive=1 if len(labels) == 2 else None,
    )


def import_tree(tracer: PipelineTracer, estimator: Any, names: Sequence[str]) -> TreeModel:
    """The model of a tree's own `estimator`. `names` are the targets', if they have any."""
    order = _level_by_level(estimator.tree_, tracer.swapped)
    splits = Splits.of([tracer.splits.get(node) for node in order.tolist()])
    classes = getattr(estimator, "classes_", [None] * estimator.n_outputs_)
    classes = [classes] if isinstance(classes, np.ndarray) else classes
    columns = [
        _as_boolean(column, tracer.rows) if _is_cut_at_one_half(splits, at) else column
        for at, column in enumerate(tracer.columns)
    ]
    schema = schema_of(columns, names, classes, _criterion_of(estimator))
    return TreeModel(schema, _tree(estimator, order, splits, schema.each_target))


def _criterion_of(estimator: Any) -> str:
    return SYNONYMS.get(estimator.criterion, estimator.criterion)


def _is_cut_at_one_half(splits: Splits, column: int) -> bool:
    return bool(np.isclose(splits.threshold[splits.column == column], 0.5, 0, 1e-4).any())


def _as_boolean(column: Column, rows: pd.DataFrame | None) -> Column:
    """The column, marked to be read from booleans too, which scikit-learn takes for 0 and 1."""
    cells = None if rows is None else rows.get(column.name)
    return column.replace(least=0, whole=cells is not None and cells.dtype.kind == "b")


def best_of_search(fitted: Any) -> Any:
    """The estimator that a search such as `GridSearchCV` chose. Any other is returned as it is."""
    while hasattr(fitted, "best_estimator_"):
        fitted = fitted.best_estimator_
    if hasattr(fitted, "cv_results_") and hasattr(fitted, "best_params_"):
        raise UserError(f"This {type(fitted).__name__} kept no tree. Fit it with refit=True.")
    return fitted


def split_pipeline(fitted: Any) -> tuple[Pipeline | None, Any]:
    """The steps before the tree, if any, and the tree's own estimator."""
    steps: list[Any] = []
    estimator = best_of_search(fitted)
    while isinstance(estimator, Pipeline):
        steps += [step for _, step in estimator.steps[:-1]]
        estimator = best_of_search(estimator[-1])
    if not isinstance(estimator, BaseDecisionTree):
        raise UserError(
            f"{type(estimator).__name__} is not one of scikit-learn's decision trees. Give a "
            "DecisionTreeClassifier or DecisionTreeRegressor, or a pipeline that ends in one."
        )
    if not hasattr(estimator, "tree_"):
        raise UserError(f"This {type(estimator).__name__} is not fitted. Call its fit first.")
    if _criterion_of(estimator) not in CRITERIA:
        raise UserError(
            f"The criterion {estimator.criterion} cannot be translated. "
            "Use squared_error or poisson."
        )
    return Pipeline([(str(n), step) for n, step in enumerate(steps)]) if steps else None, estimator


def _level_by_level(tree: Any, swapped: Bools) -> Ints:
    order = [0]
    for node in order:
        if tree.children_left[node] >= 0:
            children = [tree.children_left[node], tree.children_right[node]]
            order += reversed(children) if swapped[node] else children
    return np.array(order)


def _tree(estimator: Any, order: Ints, splits: Splits, targets: Sequence[Target]) -> Tree:
    own, count = estimator.tree_, len(order)
    rows, weight = own.n_node_samples[order], own.weighted_n_node_samples[order]
    tree = Tree(
        criterion=_criterion_of(estimator),
        splits=splits,
        parent=np.append(-1, np.repeat(np.arange(count), splits.n_children)),
        rows=rows.astype(np.int64),
        counts=np.empty((count, 0), np.int64),
        weight=weight,
        value=own.value[order, 0],
        impurity=np.maximum(own.impurity[order], 0),
        stop=np.where(splits.n_children, Stop.NOT_A_LEAF, Stop.NO_SPLIT),
        by_hand=np.zeros(count, bool),
        pinned=np.zeros(count, bool),
    )
    views, is_exact = [], True
    for at, target in enumerate(targets):
        value = np.ascontiguousarray(own.value[order, at, : len(target.classes) or 1])
        counts, exact = _class_counts(tree, value) if target.classes else (tree.counts, False)
        views.append(View(counts, value, tree.impurity))
        is_exact &= exact
    if not (is_exact or np.array_equal(weight, rows)):
        views = [view._replace(observed=view.value) for view in views]
        tree = replace(tree, row_weight=weight)
    several = tuple(views) if views[1:] else ()
    return replace(tree, **views[0]._asdict(), views=several, importance=(1.0,) * len(several))


def _class_counts(tree: Tree, shares: Floats) -> tuple[Ints, bool]:
    """The rows of each class, and whether they are exact.

    scikit-learn keeps only weights. If those go by class, each node's rows give an equation for
    them. Otherwise a leaf's rows are shared out as its weight is.
    """
    weights, leaves = shares * tree.weight[:, None], tree.leaves
    found = weights * np.linalg.lstsq(weights, tree.rows)[0]
    found = weights if np.array_equal(tree.weight, tree.rows) else found
    exact = (
        np.allclose(found, found.round(), 0, 1e-6)
        and (found.round().sum(axis=1) == tree.rows).all()
    )
    ends = (found if exact else shares * tree.rows[:, None])[leaves].cumsum(axis=1).round()
    at_leaves = np.zeros(shares.shape)
    at_leaves[leaves] = np.diff(ends, axis=1, prepend=0)
    return tree.subtree_sums(at_leaves).astype(np.int64), bool(exact)
