"""The engine as scikit-learn estimators, with its parameter names and defaults."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin, clone
from sklearn.utils import Bunch, Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from .data.dataset import Dataset
from .data.float32 import float32_thresholds, shortest_decimals
from .data.schema import Column, Written
from .errors import UserError
from .reading.frames import encode_frame, has_names, is_frame, learn_frame
from .settings import Settings, bad_value
from .tree.criteria import CRITERIA, ENTROPY, POISSON, Criterion
from .tree.grower import grow
from .tree.growth import Growth
from .tree.harder import grow_harder
from .tree.kernels.bins import bin_table
from .tree.pruning import PruningPath, prune
from .tree.search import Search
from .tree.targets import Targets
from .types import Floats, Ints

if TYPE_CHECKING:
    from .library.model import Model

MAX_SPARSE_CELLS = 100_000_000
"""A sparse matrix is made dense, which at this size takes 800 MB."""


@dataclass(kw_only=True, eq=False, repr=False)
class _Tree(MultiOutputMixin, BaseEstimator):
    _criteria: ClassVar[dict[str, Criterion]]

    criterion: str = "squared_error"
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    random_state: Any = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float | str = 0.0
    monotonic_cst: Any = None
    monotone_rule: str = "sklearn"
    categories: str = "subset"
    level_penalty: bool = False
    search: str = "greedy"
    method: str = "cart"
    significance: float = 0.05

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow a tree on an array, or on a pandas, polars or Arrow table of mixed kinds.

        A two-dimensional `y` gives one tree for all of its columns.
        """
        if self.criterion not in self._criteria:
            raise ValueError(f"criterion must be one of {list(self._criteria)}.")
        validate_data(self, X, y, skip_check_array=True)
        self.columns_: list[Column] | None
        self.columns_, X = learn_frame(X) if is_frame(X) else (None, X)
        matrix = self._checked(X)
        if matrix.dtype == np.float32:
            matrix = shortest_decimals(matrix)
        self.n_features_in_ = matrix.shape[1]
        self._y_header = deepcopy(y.head(0)) if hasattr(y, "head") else None  # Names, no rows.
        y = np.asarray(y)
        if y.ndim not in (1, 2) or not y.size:
            raise ValueError(f"y must have one column or several, not the shape {y.shape}.")
        check_consistent_length(matrix, y)
        y = y.reshape(len(y), -1)
        self.n_outputs_ = y.shape[1]
        ys, n_classes, by_class = self._targets(y)
        own = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        weight = own if by_class is None else by_class * (1.0 if own is None else own)
        search = self._search(matrix, ys, n_classes, own, weight)
        if weight is None or weight.all():
            rows = search.rows(weight=weight)
        elif weight.any():
            rows = search.rows(np.flatnonzero(weight), weight[weight > 0])
        else:
            raise ValueError("Sample weights must contain at least one non-zero number.")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        is_harder = self.search == "harder"
        tree = grow(search, deepcopy(rows) if is_harder else rows, seed=seed)
        alpha = self.ccp_alpha
        self.ccp_alpha_ = (
            self._cross_validated_alpha(matrix, ys, n_classes, weight, seed)
            if isinstance(alpha, str)
            else float(alpha)
        )
        self.tree_ = prune(tree, self.ccp_alpha_) if self.ccp_alpha_ else tree
        if is_harder and (size := self.tree_.n_leaves) > 1:
            self.tree_ = grow_harder(search.using(max_leaf_nodes=size), rows, seed=seed)
        return self

    def apply(self, X: Any) -> Ints:
        """The index in `tree_` of the leaf that each row reaches."""
        check_is_fitted(self)
        if has_names(X) and hasattr(self, "feature_names_in_"):
            return self.tree_.apply(self._encode(X))  # Its columns are found by name.
        matrix = None if is_frame(X) else self._encode(X)
        validate_data(self, X if matrix is None else matrix, reset=False, skip_check_array=True)
        matrix, tree = self._encode(X) if matrix is None else matrix, self.tree_
        if matrix.dtype == np.float32:
            higher = tree.splits.higher_thresholds
            splits = tree.splits._replace(
                threshold=float32_thresholds(tree.splits.threshold),
                higher_thresholds=float32_thresholds(higher.ravel()).reshape(higher.shape),
            )
            tree = replace(tree, splits=splits)
        return tree.apply(matrix)

    def decision_path(self, X: Any) -> csr_array:
        """Rows × the nodes of `tree_`, with a one at each node that a row passes through."""
        nodes = self.apply(X)
        ends = np.cumsum(self.tree_.depth[nodes] + 1)
        passed, places = np.empty(ends[-1], np.int64), ends - 1
        while len(nodes):
            passed[places] = nodes
            places, nodes = places[nodes > 0] - 1, self.tree_.parent[nodes[nodes > 0]]
        entries = np.ones(len(passed), np.int64), passed, np.append(0, ends)
        return csr_array(entries, shape=(len(ends), len(self.tree_)))

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """`ccp_alphas`, distinct and ascending, and the leaves' total `impurities` at each."""
        path = PruningPath.of(clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_)
        return Bunch(ccp_alphas=path.alphas, impurities=path.impurity)

    def get_depth(self) -> int:
        check_is_fitted(self)
        return int(self.tree_.depth.max())

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.tree_.n_leaves

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the impurity that the tree removes."""
        check_is_fitted(self)
        return self.tree_.importances(self.n_features_in_)

    @property
    def model_(self) -> "Model":
        """The fitted tree as a model that draws, explains, exports and saves itself."""
        from .library.estimator_model import model_of, target_names

        check_is_fitted(self)
        return model_of(self.tree_, self._columns, target_names(self._y_header), self._classes)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    @property
    def _columns(self) -> list[Column]:
        return self.columns_ or [
            Column(name=f"x{k}", kind="number", written=Written())
            for k in range(self.n_features_in_)
        ]

    @property
    def _classes(self) -> list[NDArray[Any]]:
        """Each target's, or none for regression."""
        classes = getattr(self, "classes_", [])
        return classes if isinstance(classes, list) else [classes]

    def _search(
        self,
        matrix: Floats,
        ys: Floats,
        n_classes: tuple[int, ...],
        own: Floats | None,
        weight: Floats | None,
    ) -> Search:
        """`own` are the rows' own weights, and `weight` is those times their classes'."""
        criterion, columns = self._criteria[self.criterion], self._columns
        several = len(n_classes) > 1
        growth = self._growth(*matrix.shape)
        return Search(
            bin_table(matrix, columns, growth.depth_limit),
            ys[:, 0],
            n_classes[0],
            growth,
            criterion,
            self.min_weight_fraction_leaf * (len(ys) if weight is None else weight.sum()),
            require_events=True,
            weights=own,
            response_weights=own if criterion == POISSON else None,
            directions=self._directions(columns, n_classes),
            targets=Targets(ys, n_classes, criterion, np.ones(len(n_classes))) if several else None,
            method=self.method,
        )

    def _cross_validated_alpha(
        self,
        matrix: Floats,
        ys: Floats,
        n_classes: tuple[int, ...],
        weight: Floats | None,
        seed: int,
    ) -> float:
        """The alpha that `treelens.fit` would choose by the rule `ccp_alpha`."""
        from .analysis.fitting import fit_tree
        from .analysis.size_curves import short_alpha
        from .library.sklearn_import import schema_of

        if 1 in n_classes:
            return 0.0
        if weight is not None:
            matrix, ys, weight = matrix[weight > 0], ys[weight > 0], weight[weight > 0]
        search = self._search(matrix, ys, n_classes, weight, weight).using(search="greedy")
        classes = [np.arange(count) if count else None for count in n_classes]
        schema = schema_of(self._columns, [], classes, search.criterion.name)
        several = ys if schema.targets else None
        X = np.asfortranarray(matrix)
        train = Dataset(schema, X, ys[:, 0].copy(), np.arange(len(ys)), weights=weight, ys=several)
        seeded = {} if self.random_state is None else {"preparation.seed": seed}
        settings = Settings().set({"alpha": self.ccp_alpha, **seeded})
        fit = fit_tree(train, settings, search)
        return short_alpha(fit.path, fit.step(settings))

    def _targets(self, y: NDArray[Any]) -> tuple[Floats, tuple[int, ...], Floats | None]:
        """Rows × targets as numbers, each target's number of classes, and rows' class weights."""
        raise NotImplementedError

    def _values(self) -> list[Floats]:
        """For each target, its value at every node."""
        return [self.tree_.for_target(target).value for target in range(self.n_outputs_)]

    def _directions(self, columns: list[Column], n_classes: tuple[int, ...]) -> Ints | None:
        signs = self.monotonic_cst
        if signs is None:
            return None
        if len(n_classes) > 1:
            raise ValueError("monotonic_cst is not supported with multiple outputs.")
        if n_classes[0] > 2:
            raise ValueError("monotonic_cst is not supported with multiclass classification.")
        if isinstance(signs, Mapping):
            names = list(getattr(self, "feature_names_in_", ()))
            if unknown := [name for name in signs if name not in names]:
                raise ValueError(f"monotonic_cst names {unknown[0]!r}, which is no column of X.")
            signs = [signs.get(name, 0) for name in names] or [0] * len(columns)
        if np.shape(signs) != (len(columns),) or not np.isin(signs, (-1, 0, 1)).all():
            raise ValueError(f"monotonic_cst must be {len(columns)} values, each -1, 0 or 1.")
        for sign, column in zip(signs, columns, strict=True):
            if sign and not (column.continuous or column.ordered):
                raise ValueError(f"monotonic_cst must be 0 for {column.name}, which has no order.")
        return np.array(signs, np.int64) * (-1 if n_classes[0] else 1)

    def _encode(self, X: Any) -> NDArray[Any]:
        columns = self.columns_
        if columns and (is_frame(X) or any(column.kind != "number" for column in columns)):
            X = encode_frame(X, columns)
        return self._checked(X)

    def _checked(self, X: Any) -> NDArray[Any]:
        if issparse(X):
            if math.prod(X.shape) > MAX_SPARSE_CELLS:
                raise UserError(
                    f"X is sparse, with {math.prod(X.shape):,} cells, and at most "
                    f"{MAX_SPARSE_CELLS:,} are made dense. Pass categories without encoding them."
                )
            X = X.toarray()
        types = [np.float64, np.float32]
        return check_array(X, dtype=types, ensure_all_finite=False, estimator=self, input_name="X")

    def _growth(self, n_rows: int, n_columns: int) -> Growth:
        is_number = isinstance(self.ccp_alpha, Real) and float(self.ccp_alpha) >= 0
        if not is_number and self.ccp_alpha not in ("best", "1se"):
            raise ValueError("ccp_alpha must be 'best', '1se', or a number that is not negative.")
        if not 0 <= self.min_weight_fraction_leaf <= 0.5:
            raise ValueError("min_weight_fraction_leaf must be from 0 to 0.5.")
        named = {"sqrt": math.isqrt(n_columns), "log2": max(1, int(math.log2(n_columns)))}
        # The search is given the criterion, and the class weights are in the rows' weights.
        given = {"criterion", "class_weight"}
        shared = [name for name in Growth.model_fields if hasattr(self, name) and name not in given]
        parameters = {name: getattr(self, name) for name in shared} | {
            "min_samples_split": _as_count(self.min_samples_split, n_rows, math.ceil, 2),
            "min_samples_leaf": _as_count(self.min_samples_leaf, n_rows, math.ceil, 1),
            "max_features": named.get(str(self.max_features))
            or _as_count(self.max_features, n_columns, math.floor, 1),
        }
        try:
            return Growth(**parameters)
        except ValidationError as error:
            raise bad_value(error) from None


@dataclass(kw_only=True, eq=False, repr=False)
class TreeClassifier(ClassifierMixin, _Tree):
    """An exact classification tree.

    The parameters are those of scikit-learn's `DecisionTreeClassifier`, and:

    - `criterion` can also be `"gain_ratio"`.
    - `ccp_alpha` can also be `"best"`, or `"1se"` for the smallest tree within one standard error
      of the best. Cross-validation then chooses the size, and `ccp_alpha_` is its alpha.
    - `monotonic_cst` can also be a dict by column name, and applies to ordered categories too.
    - `monotone_rule="predictions"` bounds and prunes a monotone tree as the dashboard does.
    - `categories` is how a category splits: by `"subset"`, `"one_hot"` or `"multiway"`.
    - `level_penalty` ranks a column of many levels by the gain that it should keep on new rows.
    - `search="harder"` looks for a better tree of the size that the other parameters give.
    - `method="chaid"` merges values into groups that differ at the `significance` level. It takes
      `sample_weight` for sampling weights, whose scale changes no test.
    """

    _criteria = {name: each for name, each in CRITERIA.items() if each.for_classes}
    _criteria["log_loss"] = ENTROPY

    criterion: str = "gini"
    class_weight: dict[Any, float] | list[dict[Any, float]] | str | None = None

    def predict(self, X: Any) -> NDArray[Any]:
        leaves = self.apply(X)
        classes = self.classes_ if self.n_outputs_ > 1 else [self.classes_]
        pairs = zip(classes, self._values(), strict=True)
        return _at_leaves([labels[value.argmax(axis=1)] for labels, value in pairs], leaves)

    def predict_proba(self, X: Any) -> Any:
        """Rows × classes or, with several targets, a list of those."""
        leaves = self.apply(X)
        shares = [value.take(leaves, axis=0) for value in self._values()]
        return shares if self.n_outputs_ > 1 else shares[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _targets(self, y: NDArray[Any]) -> tuple[Floats, tuple[int, ...], Floats | None]:
        codes, classes = zip(*map(_encode_labels, y.T), strict=True)
        n_classes, several = tuple(map(len, classes)), y.shape[1] > 1
        self.classes_: Any = list(classes) if several else classes[0]
        self.n_classes_ = np.array(n_classes) if several else n_classes[0]
        ys = np.array(codes, np.float64).T
        if self.class_weight is None:
            return ys, n_classes, None
        rules: Any = self.class_weight
        if not isinstance(rules, list):
            rules = [rules] * (y.shape[1] if isinstance(rules, str) else 1)
        if len(rules) != y.shape[1]:
            raise ValueError("class_weight must be 'balanced', or have a dict for each target.")
        weight = np.ones(len(y))
        for rule, own, labels in zip(rules, codes, classes, strict=True):
            weight *= _class_weights(rule, labels, np.bincount(own))[own]
        return ys, n_classes, weight


class TreeRegressor(RegressorMixin, _Tree):
    """An exact regression tree, with the parameters of `TreeClassifier` that apply to one.

    `criterion` is `"squared_error"` or, for counts, `"poisson"`. For a rate, give each count over
    its exposure as `y`, and the exposure as `sample_weight`.
    """

    _criteria = {name: each for name, each in CRITERIA.items() if not each.for_classes}

    def predict(self, X: Any) -> Floats:
        leaves = self.apply(X)
        return _at_leaves([value[:, 0] for value in self._values()], leaves)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.criterion == POISSON.name
        return tags

    def _targets(self, y: NDArray[Any]) -> tuple[Floats, tuple[int, ...], Floats | None]:
        ys = check_array(y, dtype=np.float64, input_name="y")
        if self.criterion == POISSON.name and ys.min() < 0:  # The messages are scikit-learn's.
            raise ValueError(
                "Some value(s) of y are negative which is not allowed for Poisson regression."
            )
        if self.criterion == POISSON.name and not ys.any():
            raise ValueError("Sum of y is not positive which is necessary for Poisson regression.")
        return ys, (0,) * y.shape[1], None


def _at_leaves(answers: list[NDArray[Any]], leaves: Ints) -> NDArray[Any]:
    """Each target's answer at each row's leaf: a column for each, unless there is only one."""
    return (np.column_stack(answers) if len(answers) > 1 else answers[0]).take(leaves, axis=0)


def _encode_labels(y: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """Each label's position among the sorted classes, and those."""
    codes, found = pd.factorize(y, sort=True, use_na_sentinel=False)
    if pd.isna(found).any():
        raise ValueError("Input y contains NaN. Drop the rows that have no target.")
    if found.dtype.kind == "f":
        assert_all_finite(found, input_name="y")
    classes = np.asarray(found).astype(y.dtype)
    # Repeated, or every label being distinct would be taken for a regression target.
    check_classification_targets(np.repeat(classes, 3))
    return codes, classes


def _class_weights(rule: Any, labels: NDArray[Any], rows: Ints) -> Floats:
    """Each class's weight, given its rows. A dict may name the class `"1"` as `"1"` or as 1."""
    if not isinstance(rule, Mapping):
        return compute_class_weight(rule, classes=labels, y=labels, sample_weight=rows)
    by_text = {str(key): weight for key, weight in rule.items()}
    found = [rule.get(label, by_text.get(str(label))) for label in labels.tolist()]
    absent = [label for label, own in zip(labels.tolist(), found, strict=True) if own is None]
    if absent and len(labels) - len(absent) != len(rule):  # The message is scikit-learn's.
        raise ValueError(f"The classes, {absent}, are not in class_weight")
    return np.array([1 if own is None else own for own in found], np.float64)


def _checked_weights(weights: Any, n_rows: int) -> Floats:
    if isinstance(weights, Real):
        weights = np.full(n_rows, weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,) or weights.min() < 0:
        raise ValueError(f"sample_weight must be {n_rows} numbers, none of them negative.")
    return weights


def _as_count(value: Any, whole: int, rounding: Any, least: int) -> Any:
    """A count that may be given as a share of a whole."""
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1:
        return max(least, rounding(value * whole))
    return value
