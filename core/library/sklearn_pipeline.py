"""The splits of scikit-learn's tree, traced back through a pipeline to the original columns.

Every step that is accepted works on one column at a time, and keeps or reverses the order of
numbers. So the steps' arithmetic is never repeated here. The pipeline itself is asked which way
each category goes, and searched for the largest number that goes left: the exact threshold.
"""

import warnings
from collections.abc import Callable, Mapping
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
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import Pipeline

from ..data.schema import UNSEEN, Column, Written
from ..errors import UserError
from ..reading.cells import as_text
from ..tree.split import Split
from ..types import Bools, Floats, Ints
from ..wording import listing

SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
NEW_LABEL = "\0new"
PROBES = 512
"""The values sent through the steps at once, which takes hardly longer than sending one."""

Blank = str | float | None
"""None, NaN, or text with only spaces. They are one missing value here, but not to an encoder."""


class Feature(NamedTuple):
    """One column of what a step gives."""

    origin: int
    levels: tuple[Any, ...] | None = None
    """The original column's categories, once an encoder has taken it."""
    blanks: tuple[Blank, ...] = ()
    """The blanks that the encoder found among them."""
    scaled: bool = False
    is_indicator: bool = False
    """Whether it only says if the value was missing."""
    descending: bool = False
    """Whether it falls as the original column rises."""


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
    if isinstance(step, SelectorMixin):
        return [given[at] for at in step.get_support(indices=True)]
    if isinstance(step, ColumnTransformer):
        weights = step.transformer_weights or {}
        return [
            _weighted(feature, weights.get(name, 1))
            for name, inner, chosen in step.transformers_
            if (step.output_indices_[name].stop > step.output_indices_[name].start)
            for feature in _trace(inner, [given[at] for at in _positions(step, chosen)])
        ]
    if type(step) in SCALERS:
        return [feature._replace(scaled=True) for feature in given]
    if type(step) is MissingIndicator and pd.isna(step.missing_values):
        return [given[at]._replace(is_indicator=True, descending=False) for at in step.features_]
    if type(step) is SimpleImputer and pd.isna(step.missing_values):
        kept = ~pd.isna(step.statistics_) | step.keep_empty_features
        flags = _trace(step.indicator_, given) if step.add_indicator else []
        return [*(feature for feature, keep in zip(given, kept, strict=True) if keep), *flags]
    if type(step) in ENCODERS:
        return _trace_encoder(step, given)
    name = type(step).__name__
    if isinstance(step, SimpleImputer | MissingIndicator):
        name += " with missing_values other than NaN"
    raise UserError(
        f"The step {name} cannot be translated to the original columns. "
        "Give the tree alone, with the rows as the steps before it leave them."
    )


def _weighted(feature: Feature, weight: float) -> Feature:
    return feature._replace(
        scaled=feature.scaled or weight != 1, descending=feature.descending != (weight < 0)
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
        feature if feature.is_indicator else _with_categories(feature, found)
        for feature, found in zip(given, step.categories_, strict=True)
    ]
    if isinstance(step, preprocessing.OrdinalEncoder):
        return coded
    if isinstance(step, preprocessing.TargetEncoder):
        width = len(step.encodings_) // len(given)  # One for each class, if there are over two.
        return [feature for feature in coded for _ in range(width)]
    rare = getattr(step, "infrequent_categories_", [None] * len(given))
    dropped = [None] * len(given) if step.drop_idx_ is None else step.drop_idx_
    widths = [
        len(found) - (0 if pooled is None else len(pooled) - 1) - (drop is not None)
        for found, pooled, drop in zip(step.categories_, rare, dropped, strict=True)
    ]
    return [feature for feature, width in zip(coded, widths, strict=True) for _ in range(width)]


def _with_categories(feature: Feature, found: NDArray[Any]) -> Feature:
    return feature._replace(
        levels=tuple(value for value in found if not _is_blank(value)), blanks=_blanks_in(found)
    )


def _is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else bool(pd.isna(value))


def _blanks_in(values: Any) -> tuple[Blank, ...]:
    """The distinct blanks among some values, with `np.nan` for every kind of NaN."""
    blanks = filter(_is_blank, dict.fromkeys(np.asarray(values, object).tolist()))
    return tuple({b if b is None or isinstance(b, str) else np.nan: None for b in blanks})


def rows_holding(blank: Blank, cells: NDArray[Any]) -> Bools:
    """A mask of the cells, which are Python objects, that are this very kind of blank."""
    if isinstance(blank, str):
        return np.where(pd.isna(cells), None, cells) == blank  # type: ignore[call-overload]
    is_none = np.array([cell is None for cell in cells], bool)
    return is_none if blank is None else pd.isna(cells) & ~is_none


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
                    Column(name=name, kind="category", levels=levels, has_missing=has_missing)
                )
            else:
                columns.append(
                    Column(name=name, kind="number", has_missing=has_missing, written=Written())
                )
        return tuple(columns)

    @cached_property
    def swapped(self) -> Bools:
        """For each node, whether its low values go right, so that its children change places."""
        descending = np.array([feature.descending for feature in self.features])
        is_cut = (self.tree.children_left >= 0) & np.isfinite(self.tree.threshold)
        return is_cut & descending[self.tree.feature.clip(0)]

    @cached_property
    def nodes_by_column(self) -> dict[int, Ints]:
        """For each original column that is split on, the nodes that do so."""
        inner = np.flatnonzero(self.tree.children_left >= 0)
        origins = np.array([self.features[at].origin for at in self.tree.feature[inner]], np.int64)
        return {origin: inner[origins == origin] for origin in np.unique(origins).tolist()}

    @cached_property
    def splits(self) -> dict[int, Split]:
        """The split of each inner node, by scikit-learn's number for the node."""
        found: dict[int, Split] = {}
        for origin, nodes in self.nodes_by_column.items():
            ask = self._category_splits if origin in self.levels else self._number_splits
            found |= zip(nodes.tolist(), ask(origin, nodes), strict=True)
        return found

    @cached_property
    def blank_codes(self) -> dict[str, dict[Blank, float]]:
        """By column, the blanks that the steps treat as some other value, with that one's code.

        If they were fitted on None, for example, they take NaN for a new category.
        """
        found: dict[str, dict[Blank, float]] = {}
        for origin, nodes in self.nodes_by_column.items():
            if not self._holds_objects(origin):
                continue
            splits = [self.splits[node] for node in nodes.tolist()]
            branches = np.array([(s.missing, s.unseen, *s.branches) for s in splits]).T
            codes = [np.nan, UNSEEN, *range(len(self.levels[origin]))]
            for blank in self.blanks(origin):
                is_alike = (branches == self._branch_of(origin, nodes, blank)).all(axis=1)
                code = codes[is_alike.argmax()] if self.accepts(origin, blank) else np.nan
                if isinstance(blank, str) or not np.isnan(code):
                    found.setdefault(self.names[origin], {})[blank] = code
        return found

    def blanks(self, origin: int) -> tuple[Blank, ...]:
        """Every blank that the column could hold, starting with those that it did."""
        if not self._holds_objects(origin):
            return (np.nan,)
        return tuple(dict.fromkeys([*self._known_blanks[origin], np.nan, None, ""]))

    def new_category(self, origin: int) -> Any:
        """A value of the column's type that is none of its categories."""
        levels = self.levels[origin]
        return max(levels) + 1 if levels and not isinstance(levels[0], str) else NEW_LABEL

    def accepts(self, origin: int, value: Any) -> bool:
        """Whether the pipeline predicts for this value in the column, rather than refuse it."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.fitted.predict(self.as_input(self.frame_of({origin: [value]})))
        except (ValueError, TypeError):
            return False
        return True

    def frame_of(self, values: Mapping[int, Any]) -> pd.DataFrame:
        """Rows with these values, by column. Other columns hold a value that the steps take."""
        length, columns = max(map(len, values.values()), default=1), {}
        for at, name in enumerate(self.names):
            levels = self.levels.get(at, (0.0,)) or self._known_blanks[at]
            dtype = np.float32 if at in self._float32_columns else None
            cells = list(values[at]) if at in values else levels[0]
            columns[name] = pd.Series(
                cells, range(length), object if self._holds_objects(at) else dtype
            )
        return pd.DataFrame(columns)

    def as_input(self, frame: pd.DataFrame) -> Any:
        """The rows as the pipeline was given them: with names, or as an array."""
        named = hasattr(self.fitted, "feature_names_in_")
        return frame[self.names] if named else frame.to_numpy()

    @cached_property
    def _known_blanks(self) -> dict[int, tuple[Blank, ...]]:
        """For each encoded column, the blanks that an encoder found or that the rows hold."""
        found = {}
        for origin in self.levels:
            encoded = [b for each in self.features if each.origin == origin for b in each.blanks]
            given = () if self.rows is None else self.rows.get(self.names[origin], ())
            found[origin] = tuple(dict.fromkeys([*encoded, *_blanks_in(given)]))
        return found

    def _holds_objects(self, origin: int) -> bool:
        if origin not in self.levels:
            return False
        return self.new_category(origin) == NEW_LABEL or None in self._known_blanks[origin]

    def _category_splits(self, origin: int, nodes: Ints) -> list[Split]:
        levels, blanks = self.levels[origin], self._known_blanks[origin] or (np.nan,)
        outputs = self._outputs(origin, list(levels))
        missing, *others = (self._branch_of(origin, nodes, blank) for blank in blanks)
        if any(other != missing for other in others):
            raise UserError(
                f"The tree tells {listing(list(map(repr, blanks)))} apart in {self.names[origin]}, "
                "and they are all one missing value here. Write them in one way, and fit again."
            )
        unseen = self._branch_of(origin, nodes, self.new_category(origin))
        return [
            Split(
                origin,
                0.0,
                tuple(self._goes_right(outputs[:, at], node).astype(int).tolist()),
                of_missing,
                of_unseen,
            )
            for node, at, of_missing, of_unseen in zip(
                nodes, self.tree.feature[nodes], missing, unseen, strict=True
            )
        ]

    def _number_splits(self, origin: int, nodes: Ints) -> list[Split]:
        def goes_right(values: Floats) -> Bools:
            features = np.resize(self.tree.feature[nodes], values.size)
            own = self._outputs(origin, values.ravel())[np.arange(values.size), features]
            return self._goes_right(own.reshape(values.shape), nodes)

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
            right ^= self.swapped[nodes]
        else:
            right = self._goes_right(own, nodes)
        return right.astype(int).tolist()

    def _goes_right(self, values: NDArray[Any], nodes: Any) -> Bools:
        beyond = values.astype(np.float32).astype(np.float64) > self.tree.threshold[nodes]
        right = np.where(np.isnan(values), self.tree.missing_go_to_left[nodes] == 0, beyond)
        return right ^ self.swapped[nodes]

    def _outputs(self, origin: int, values: Any) -> NDArray[Any]:
        given = self.as_input(self.frame_of({origin: values}))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of unknown categories, which is what is being asked.
            outputs: Any = given if self.steps is None else self.steps.transform(given)
        return np.asarray(outputs.toarray() if issparse(outputs) else outputs, np.float64)

    @cached_property
    def _float32_columns(self) -> list[int]:
        """The columns that are float32, in which a scaler then computes."""
        types = {} if self.rows is None else self.rows.dtypes.to_dict()
        return [at for at, name in enumerate(self.names) if types.get(name) == np.float32]


def _largest_left(goes_right: Callable[[Floats], Bools], count: int) -> Floats:
    """For each node, the largest float that goes left. Infinity where all do.

    `goes_right` is given rows of probes, with a column for each node.
    """

    def floats(ranks: Ints) -> Floats:
        return np.copysign(np.abs(ranks).view(np.float64), ranks)

    # Steps refuse what would overflow a float32, so the search stays well within one.
    reach = np.array(LARGEST_FLOAT32**0.75).view(np.int64)
    low, high = np.full(count, -reach), np.full(count, reach)
    parts, nodes = max(2, PROBES // count), np.arange(count)
    with np.errstate(over="ignore"):
        never = ~goes_right(floats(high[None]))[0]
        while (low + 1 < high).any():
            step = np.maximum(high // parts - low // parts - 1, 1)  # high − low may overflow.
            strides = np.tile(step, (parts - 1, 1))
            edges = np.minimum(np.vstack([low, strides]).cumsum(axis=0), high)
            last_left = (~goes_right(floats(edges[1:]))).sum(axis=0)
            low, high = edges[last_left, nodes], np.vstack([edges[1:], high])[last_left, nodes]
    return np.where(never, np.inf, floats(low))


def label_of(value: Any) -> str:
    """A category as the reader spells it."""
    is_float = isinstance(value, float | np.floating)
    return as_text(pa.array([value]))[0].as_py() if is_float else str(value)
