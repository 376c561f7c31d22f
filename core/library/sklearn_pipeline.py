"""The splits of scikit-learn's tree, traced back through a pipeline to the original columns.

Every step that is accepted works on one column at a time, and keeps the order of numbers. So the
steps' arithmetic is never repeated here. The pipeline itself is asked which way each category goes,
and by bisection for the largest number that goes left, which is then the exact threshold.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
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

from ..data.schema import Column, Written
from ..errors import UserError
from ..reading.cells import as_text
from ..tree.kernels.routing import Splits
from ..tree.split import Split
from ..types import Bools, Floats, Ints

SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
NEW_LABEL = "\0new"


class Feature(NamedTuple):
    """One column of what a step gives."""

    origin: int
    levels: tuple[Any, ...] | None = None
    """The original column's categories, once an encoder has taken it."""
    scaled: bool = False
    is_indicator: bool = False
    """Whether it only says if the value was missing."""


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
        return [given[at]._replace(is_indicator=True) for at in step.features_]
    if type(step) is SimpleImputer and pd.isna(step.missing_values):
        kept = ~pd.isna(step.statistics_) | step.keep_empty_features
        flags = _trace(step.indicator_, given) if step.add_indicator else []
        return [*(feature for feature, keep in zip(given, kept, strict=True) if keep), *flags]
    if type(step) in (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder):
        return _trace_encoder(step, given)
    name = type(step).__name__
    if isinstance(step, SimpleImputer | MissingIndicator):
        name += " with missing_values other than NaN"
    raise UserError(
        f"The step {name} cannot be translated to the original columns. "
        "Give the tree alone, with the rows as the steps before it leave them."
    )


def _positions(step: ColumnTransformer, chosen: Any) -> list[int]:
    """The columns that a selection of names, positions or flags picks."""
    names = getattr(step, "feature_names_in_", None)
    columns = pd.Series(range(step.n_features_in_), names)
    ends = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.ravel(chosen).tolist()
    by_name = any(isinstance(end, str) for end in ends)
    return np.ravel((columns.loc if by_name else columns.iloc)[chosen]).tolist()


def _trace_encoder(step: Any, given: list[Feature]) -> list[Feature]:
    if any(feature.scaled or feature.levels for feature in given):
        raise UserError(
            f"A {type(step).__name__} after a scaler or an encoder cannot be translated."
        )
    coded = [
        feature if feature.is_indicator else feature._replace(levels=tuple(found[~pd.isna(found)]))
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


@dataclass
class PipelineTracer:
    """Sends synthetic values of a column through the steps, to see which branch each takes."""

    fitted: Any
    steps: Pipeline | None
    tree: Any
    rows: pd.DataFrame | None

    @cached_property
    def features(self) -> list[Feature]:
        return _trace(self.steps, [Feature(at) for at in range(self.fitted.n_features_in_)])

    @cached_property
    def levels(self) -> dict[int, tuple[Any, ...]]:
        found = {f.origin: f.levels for f in self.features if f.levels is not None}
        for feature in self.features:
            if not feature.is_indicator and feature.levels != found.get(feature.origin):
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
            levels = tuple(map(label_of, self.levels.get(at, ())))
            has_missing = (
                self.rows is not None and name in self.rows and bool(self.rows[name].hasnans)
            )
            if at in self.levels:
                columns.append(
                    Column(name=name, kind="category", levels=levels, has_gaps=has_missing)
                )
            else:
                columns.append(
                    Column(name=name, kind="number", has_gaps=has_missing, written=Written())
                )
        return tuple(columns)

    def splits(self, order: Ints) -> Splits:
        inner = order[self.tree.children_left[order] >= 0]
        origins = np.array([self.features[at].origin for at in self.tree.feature[inner]], np.int64)
        found: dict[int, Split] = {}
        for origin in np.unique(origins).tolist():
            nodes = inner[origins == origin]
            ask = self._category_splits if origin in self.levels else self._number_splits
            found |= zip(nodes.tolist(), ask(origin, nodes), strict=True)
        return Splits.of([found.get(node) for node in order.tolist()])

    def _category_splits(self, origin: int, nodes: Ints) -> list[Split]:
        levels = self.levels[origin]
        new = NEW_LABEL if isinstance(levels[0], str) else max(levels) + 1
        outputs = self._outputs(origin, list(levels))
        missing, unseen = (self._branch_of(origin, nodes, value) for value in (np.nan, new))
        return [
            Split(
                origin,
                0.0,
                tuple(self._goes_right(outputs[:, at], node).astype(int).tolist()),
                *fallbacks,
            )
            for node, at, *fallbacks in zip(
                nodes, self.tree.feature[nodes], missing, unseen, strict=True
            )
        ]

    def _number_splits(self, origin: int, nodes: Ints) -> list[Split]:
        def goes_right(values: Floats) -> Bools:
            own = self._outputs(origin, values)[np.arange(len(nodes)), self.tree.feature[nodes]]
            return self._goes_right(own, nodes)

        thresholds = _largest_left(goes_right, len(nodes))
        missing = self._branch_of(origin, nodes, np.nan)
        return [
            Split(origin, float(cut), missing=branch)
            for cut, branch in zip(thresholds, missing, strict=True)
        ]

    def _branch_of(self, origin: int, nodes: Ints, value: Any) -> list[int]:
        """Each node's branch for a value. If the steps refuse it, the branch with more rows."""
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
        frame = frame.astype(types | dict.fromkeys(self._float32_columns, np.float32))
        named = hasattr(self.fitted, "feature_names_in_")
        given = frame.set_axis(self.names, axis=1) if named else frame.to_numpy()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of unknown categories, which is what is being asked.
            outputs: Any = given if self.steps is None else self.steps.transform(given)
        return np.asarray(outputs.toarray() if issparse(outputs) else outputs, np.float64)

    @property
    def _float32_columns(self) -> list[int]:
        """The columns that are float32, in which a scaler then computes."""
        types = {} if self.rows is None else self.rows.dtypes.to_dict()
        return [at for at, name in enumerate(self.names) if types.get(name) == np.float32]


def _largest_left(goes_right: Callable[[Floats], Bools], count: int) -> Floats:
    """For each node, the largest float that goes left. Infinity where all do."""

    def floats(ranks: Ints) -> Floats:
        return np.copysign(np.abs(ranks).view(np.float64), ranks)

    # Steps refuse what would overflow a float32, so the search stays well within one.
    reach = np.array(LARGEST_FLOAT32**0.75).view(np.int64)
    low, high = np.full(count, -reach), np.full(count, reach)
    with np.errstate(over="ignore"):
        never = ~goes_right(floats(high))
        while (low + 1 < high).any():
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            right = goes_right(floats(middle))
            low, high = np.where(right, low, middle), np.where(right, middle, high)
    return np.where(never, np.inf, floats(low))


def label_of(value: Any) -> str:
    """A category as the reader spells it."""
    is_float = isinstance(value, float | np.floating)
    return as_text(pa.array([value]))[0].as_py() if is_float else str(value)
