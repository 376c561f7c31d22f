"""A tree of scikit-learn's, alone or at the end of a pipeline, in the original columns and units.

Every step that is accepted works on one column at a time, and keeps the order of numbers. So the
steps' arithmetic is never repeated here. The pipeline itself is asked which way each category goes,
and by bisection for the largest number that goes left, which is then the exact threshold.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree

from ..data.schema import Column, Schema, Target, Written
from ..errors import UserError
from ..reading.cells import as_text
from ..tree.kernels.routing import Splits
from ..tree.model import TreeModel
from ..tree.split import Split
from ..tree.tree import Stop, Tree, View
from ..types import Bools, Floats, Ints

SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
CRITERIA = {"gini": "gini", "entropy": "entropy", "log_loss": "entropy"} | dict.fromkeys(
    ("squared_error", "friedman_mse"), "squared_error"
)
LARGEST = float(np.finfo(np.float32).max)
NEW_LABEL = "\0new"


class Feature(NamedTuple):
    """One column of what a step gives."""

    origin: int
    levels: tuple[Any, ...] | None = None
    """The original column's categories, once an encoder has taken it."""
    scaled: bool = False
    is_flag: bool = False
    """Whether it only says if the value was missing."""


def schema_of(
    columns: Sequence[Column], names: Sequence[str], classes: Sequence[NDArray[Any] | None]
) -> Schema:
    """That of an estimator, with each target's name, if it has one, and `classes_`."""
    names = names or (
        ["target"] if len(classes) == 1 else [f"target{at}" for at in range(len(classes))]
    )
    taken = {column.name for column in columns}
    targets = tuple(
        _target(name + "_" * (name in taken), labels)
        for name, labels in zip(names, classes, strict=True)
    )
    return Schema(columns=tuple(columns), target=targets[0], targets=targets if targets[1:] else ())


def _target(name: str, classes: NDArray[Any] | None) -> Target:
    if classes is None:
        return Target(column=Column(name=name, kind="number"), task="regression")
    labels = tuple(map(_label, classes.tolist()))
    if len(labels) < 2:
        raise UserError(f"{name} has only one class, so there is no tree to show.")
    kind = (
        {"kind": "number"}
        if classes.dtype.kind in "iuf"
        else {"kind": "category", "levels": labels}
    )
    return Target(
        column=Column.model_validate({"name": name, **kind}),
        task="classification",
        classes=labels,
        positive=1 if len(labels) == 2 else None,
    )


def translate(
    fitted: Any, rows: pd.DataFrame | None, names: Sequence[str]
) -> tuple[TreeModel, Any]:
    """The model, and the tree's own estimator. `names` are the targets', if they have any."""
    steps, estimator = _parts(fitted)
    features = [Feature(origin) for origin in range(fitted.n_features_in_)]
    features = features if steps is None else _trace(steps, features)
    probe = _Probe(fitted, steps, estimator.tree_, features, rows)
    order = _level_by_level(estimator.tree_)
    splits = probe.splits(order)
    classes = getattr(estimator, "classes_", [None] * estimator.n_outputs_)
    classes = [classes] if isinstance(classes, np.ndarray) else classes
    columns = [
        _as_flag(column, rows) if _is_cut_as_a_flag(splits, at) else column
        for at, column in enumerate(probe.columns)
    ]
    schema = schema_of(columns, names, classes)
    return TreeModel(schema, _tree(estimator, order, splits, schema.each_target)), estimator


def _is_cut_as_a_flag(splits: Splits, column: int) -> bool:
    return bool(np.isclose(splits.threshold[splits.column == column], 0.5, 0, 1e-4).any())


def _as_flag(column: Column, rows: pd.DataFrame | None) -> Column:
    """So that it is read from booleans too, which scikit-learn takes for 0 and 1."""
    cells = None if rows is None else rows.get(column.name)
    return column.replace(least=0, whole=cells is not None and cells.dtype.kind == "b")


def _parts(fitted: Any) -> tuple[Pipeline | None, Any]:
    estimator = fitted
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    if not isinstance(estimator, BaseDecisionTree):
        raise UserError(
            f"{type(estimator).__name__} is not one of scikit-learn's decision trees. Give a "
            "DecisionTreeClassifier or DecisionTreeRegressor, or a pipeline that ends in one."
        )
    if not hasattr(estimator, "tree_"):
        raise UserError(f"This {type(estimator).__name__} is not fitted. Call its fit first.")
    if estimator.criterion not in CRITERIA:
        raise UserError(
            f"The criterion {estimator.criterion} cannot be translated. Use squared_error."
        )
    steps: list[Any] = []
    while isinstance(fitted, Pipeline):
        steps, fitted = [*steps, *(step for _, step in fitted.steps[:-1])], fitted[-1]
    return Pipeline([(str(n), step) for n, step in enumerate(steps)]) if steps else None, estimator


def _trace(step: Any, given: list[Feature]) -> list[Feature]:
    """Where each of a step's outputs comes from."""
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            given = _trace(inner, given)
        return given
    if step is None or step == "passthrough":
        return given
    if isinstance(step, preprocessing.FunctionTransformer) and step.func is None:
        return given
    if isinstance(step, ColumnTransformer):
        return [
            feature
            for name, inner, chosen in step.transformers_
            if (step.output_indices_[name].stop > step.output_indices_[name].start)
            for feature in _trace(inner, [given[at] for at in _positions(step, chosen)])
        ]
    if type(step) in SCALERS:
        return [feature._replace(scaled=True) for feature in given]
    if type(step) is MissingIndicator and pd.isna(step.missing_values):
        return [given[at]._replace(is_flag=True) for at in step.features_]
    if type(step) is SimpleImputer and pd.isna(step.missing_values):
        kept = ~pd.isna(step.statistics_) | step.keep_empty_features
        flags = _trace(step.indicator_, given) if step.add_indicator else []
        return [*(feature for feature, keep in zip(given, kept, strict=True) if keep), *flags]
    if type(step) in (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder):
        return _encoded(step, given)
    sentinel = " with missing_values other than NaN" * isinstance(
        step, SimpleImputer | MissingIndicator
    )
    raise UserError(
        f"The step {type(step).__name__}{sentinel} cannot be translated to the original columns. "
        "Give the tree alone, with the rows as the steps before it leave them."
    )


def _positions(step: ColumnTransformer, chosen: Any) -> list[int]:
    """The columns that a selection of names, positions or flags picks."""
    names = getattr(step, "feature_names_in_", None)
    columns = pd.Series(range(step.n_features_in_), names)
    ends = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.ravel(chosen).tolist()
    by_name = any(isinstance(end, str) for end in ends)
    return np.ravel((columns.loc if by_name else columns.iloc)[chosen]).tolist()


def _encoded(step: Any, given: list[Feature]) -> list[Feature]:
    if any(feature.scaled or feature.levels for feature in given):
        raise UserError(
            f"A {type(step).__name__} after a scaler or an encoder cannot be translated."
        )
    coded = [
        feature if feature.is_flag else feature._replace(levels=tuple(found[~pd.isna(found)]))
        for feature, found in zip(given, step.categories_, strict=True)
    ]
    if isinstance(step, preprocessing.OrdinalEncoder):
        return coded
    rare = getattr(step, "infrequent_categories_", [None] * len(given))
    dropped = [None] * len(given) if step.drop_idx_ is None else step.drop_idx_
    widths = [
        len(found) - (0 if pooled is None else len(pooled) - 1) - (drop is not None)
        for found, pooled, drop in zip(step.categories_, rare, dropped, strict=True)
    ]
    return [feature for feature, width in zip(coded, widths, strict=True) for _ in range(width)]


def _level_by_level(tree: Any) -> Ints:
    order = [0]
    for node in order:
        if tree.children_left[node] >= 0:
            order += [tree.children_left[node], tree.children_right[node]]
    return np.array(order)


@dataclass
class _Probe:
    """Sends made-up values of one column through the steps, and sees which way nodes send them."""

    fitted: Any
    steps: Pipeline | None
    tree: Any
    features: list[Feature]
    rows: pd.DataFrame | None

    @cached_property
    def levels(self) -> dict[int, tuple[Any, ...]]:
        found = {f.origin: f.levels for f in self.features if f.levels is not None}
        for feature in self.features:
            if not feature.is_flag and feature.levels != found.get(feature.origin):
                name = self.names[feature.origin]
                raise UserError(f"{name} enters the tree in two forms, which cannot be translated.")
        return found

    @cached_property
    def names(self) -> list[str]:
        given = [] if self.rows is None else list(self.rows.columns)
        numbered = [f"x{at}" for at in range(self.fitted.n_features_in_)]
        return list(getattr(self.fitted, "feature_names_in_", given or numbered))

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        columns = []
        for at, name in enumerate(self.names):
            levels = tuple(map(_label, self.levels.get(at, ())))
            gaps = self.rows is not None and name in self.rows and bool(self.rows[name].hasnans)
            if at in self.levels:
                columns.append(Column(name=name, kind="category", levels=levels, has_gaps=gaps))
            else:
                columns.append(Column(name=name, kind="number", has_gaps=gaps, written=Written()))
        return tuple(columns)

    def splits(self, order: Ints) -> Splits:
        inner = order[self.tree.children_left[order] >= 0]
        origins = np.array([self.features[at].origin for at in self.tree.feature[inner]], np.int64)
        found: dict[int, Split] = {}
        for origin in np.unique(origins).tolist():
            nodes = inner[origins == origin]
            ask = self._categories if origin in self.levels else self._numbers
            found |= zip(nodes.tolist(), ask(origin, nodes), strict=True)
        return Splits.of([found.get(node) for node in order.tolist()])

    def _categories(self, origin: int, nodes: Ints) -> list[Split]:
        levels = self.levels[origin]
        new = NEW_LABEL if isinstance(levels[0], str) else max(levels) + 1
        outputs = self._outputs(origin, list(levels))
        missing, unseen = (self._default(origin, nodes, value) for value in (np.nan, new))
        return [
            Split(
                origin,
                0.0,
                tuple(self._goes_right(outputs[:, at], node).astype(int).tolist()),
                *odd,
            )
            for node, at, *odd in zip(nodes, self.tree.feature[nodes], missing, unseen, strict=True)
        ]

    def _numbers(self, origin: int, nodes: Ints) -> list[Split]:
        def goes_right(values: Floats) -> Bools:
            own = self._outputs(origin, values)[np.arange(len(nodes)), self.tree.feature[nodes]]
            return self._goes_right(own, nodes)

        thresholds = _largest_left(goes_right, len(nodes))
        missing = self._default(origin, nodes, np.nan)
        return [
            Split(origin, float(cut), missing=gaps)
            for cut, gaps in zip(thresholds, missing, strict=True)
        ]

    def _default(self, origin: int, nodes: Ints, value: Any) -> list[int]:
        """Each node's branch for a value that the steps may refuse: then the one with more rows."""
        try:
            own = self._outputs(origin, [value])[0, self.tree.feature[nodes]]
        except (ValueError, TypeError):
            rows, tree = self.tree.n_node_samples, self.tree
            right = rows[tree.children_right[nodes]] > rows[tree.children_left[nodes]]
        else:
            right = self._goes_right(own, nodes)
        return right.astype(int).tolist()

    def _goes_right(self, values: NDArray[Any], nodes: Any) -> Bools:
        beyond = values.astype(np.float32).astype(np.float64) > self.tree.threshold[nodes]
        return np.where(np.isnan(values), self.tree.missing_go_to_left[nodes] == 0, beyond)

    def _outputs(self, origin: int, values: Any) -> NDArray[Any]:
        cells = {at: self.levels.get(at, (0.0,))[0] for at in range(len(self.names))}
        frame = pd.DataFrame(cells | {origin: pd.Series(values)})
        types = {at: object for at, levels in self.levels.items() if isinstance(levels[0], str)}
        frame = frame.astype(types | dict.fromkeys(self._singles, np.float32))
        named = hasattr(self.fitted, "feature_names_in_")
        given = frame.set_axis(self.names, axis=1) if named else frame.to_numpy()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of unknown categories, which is what is being asked.
            outputs: Any = given if self.steps is None else self.steps.transform(given)
        return np.asarray(outputs.toarray() if issparse(outputs) else outputs, np.float64)

    @property
    def _singles(self) -> list[int]:
        """The columns that are float32, in which a scaler then computes."""
        types = {} if self.rows is None else self.rows.dtypes.to_dict()
        return [at for at, name in enumerate(self.names) if types.get(name) == np.float32]


def _largest_left(goes_right: Callable[[Floats], Bools], count: int) -> Floats:
    """For each node, the largest float that goes left. Infinity where all do."""

    def floats(ranks: Ints) -> Floats:
        return np.copysign(np.abs(ranks).view(np.float64), ranks)

    # Steps refuse what would overflow a float32, so the search stays well within one.
    reach = np.array(LARGEST**0.75).view(np.int64)
    low, high = np.full(count, -reach), np.full(count, reach)
    with np.errstate(over="ignore"):
        never = ~goes_right(floats(high))
        while (low + 1 < high).any():
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            right = goes_right(floats(middle))
            low, high = np.where(right, low, middle), np.where(right, middle, high)
    return np.where(never, np.inf, floats(low))


def _tree(estimator: Any, order: Ints, splits: Splits, targets: Sequence[Target]) -> Tree:
    own, count = estimator.tree_, len(order)
    rows, weight = own.n_node_samples[order], own.weighted_n_node_samples[order]
    tree = Tree(
        criterion=CRITERIA[estimator.criterion],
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
        counts, exact = _counts(tree, value) if target.classes else (tree.counts, False)
        views.append(View(counts, value, tree.impurity))
        is_exact &= exact
    if not (is_exact or np.array_equal(weight, rows)):
        views = [view._replace(observed=view.value) for view in views]
        tree = replace(tree, row_weight=weight)
    several = tuple(views) if views[1:] else ()
    return replace(tree, **views[0]._asdict(), views=several, importance=(1.0,) * len(several))


def _counts(tree: Tree, shares: Floats) -> tuple[Ints, bool]:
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


def _label(value: Any) -> str:
    """A category as the reader spells it."""
    is_float = isinstance(value, float | np.floating)
    return as_text(pa.array([value]))[0].as_py() if is_float else str(value)
