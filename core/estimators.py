"""The engine as scikit-learn estimators, with its parameter names and defaults."""

import math
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils import Bunch, Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d, validate_data

from .data.schema import Column
from .reading.frames import describe_frame, encode_frame
from .tree.grower import grow
from .tree.growth import Growth
from .tree.kernels.bins import bin_table
from .tree.pruning import PruningPath, prune
from .tree.search import Search
from .types import Floats, Ints


class _Tree(BaseEstimator):
    _criteria: dict[str, str]

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        categories: str = "subset",
        level_penalty: bool = False,
    ) -> None:
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.categories = categories
        self.level_penalty = level_penalty

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow a tree on an array, or on a DataFrame that may hold categories, dates and gaps."""
        validate_data(self, X, y, skip_check_array=True)
        self.columns_ = describe_frame(X) if isinstance(X, pd.DataFrame) else None
        matrix = self._encode(X)
        self.n_features_in_ = matrix.shape[1]
        y = column_or_1d(y, warn=True)
        check_consistent_length(matrix, y)
        weight = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        target, n_classes, weight = self._targets(y, weight)
        plain = [Column(name="", kind="number")] * matrix.shape[1]
        bins = bin_table(matrix, self.columns_ or plain)
        growth = self._growth(*matrix.shape)
        least = self.min_weight_fraction_leaf * (len(y) if weight is None else weight.sum())
        search = Search(bins, target, n_classes, growth, least)
        if weight is None or weight.all():
            rows = search.rows(weight=weight)
        elif weight.any():
            rows = search.rows(np.flatnonzero(weight), weight[weight > 0])
        else:
            raise ValueError("Sample weights must contain at least one non-zero number.")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        tree = grow(search, rows, seed=seed)
        self.tree_ = prune(tree, self.ccp_alpha) if self.ccp_alpha else tree
        return self

    def apply(self, X: Any) -> Ints:
        """The index in `tree_` of the leaf that each row reaches."""
        check_is_fitted(self)
        matrix = None if isinstance(X, pd.DataFrame) else self._encode(X)
        validate_data(self, X if matrix is None else matrix, reset=False, skip_check_array=True)
        return self.tree_.apply(self._encode(X) if matrix is None else matrix)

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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _targets(self, y: NDArray[Any], weight: Floats | None) -> tuple[Floats, int, Floats | None]:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"), 0, weight

    def _encode(self, X: Any) -> NDArray[Any]:
        columns = self.columns_
        if columns and any(column.kind != "number" for column in columns):
            X = encode_frame(pd.DataFrame(X), columns)
        types = [np.float64, np.float32]
        return check_array(X, dtype=types, ensure_all_finite=False, estimator=self, input_name="X")

    def _growth(self, n_rows: int, n_columns: int) -> Growth:
        if self.criterion not in self._criteria:
            raise ValueError(f"criterion must be one of {list(self._criteria)}.")
        if not (isinstance(self.ccp_alpha, Real) and float(self.ccp_alpha) >= 0):
            raise ValueError("ccp_alpha must be a number that is not negative.")
        if not 0 <= self.min_weight_fraction_leaf <= 0.5:
            raise ValueError("min_weight_fraction_leaf must be from 0 to 0.5.")
        named = {"sqrt": math.isqrt(n_columns), "log2": max(1, int(math.log2(n_columns)))}
        parameters = {name: getattr(self, name, None) for name in Growth.model_fields} | {
            "criterion": self._criteria[self.criterion],
            "class_weight": None,
            "min_samples_split": _count(self.min_samples_split, n_rows, math.ceil, 2),
            "min_samples_leaf": _count(self.min_samples_leaf, n_rows, math.ceil, 1),
            "max_features": named.get(self.max_features)
            or _count(self.max_features, n_columns, math.floor, 1),
        }
        try:
            return Growth(**parameters)
        except ValidationError as error:
            problem = error.errors()[0]
            raise ValueError(f"Bad value for {problem['loc'][0]}: {problem['msg']}.") from None


class TreeClassifier(ClassifierMixin, _Tree):
    """An exact classification tree.

    The parameters are those of scikit-learn's `DecisionTreeClassifier`, and:

    - `criterion` can also be `"gain_ratio"`.
    - `categories` is how a category splits: by `"subset"`, `"one_hot"` or `"multiway"`.
    - `level_penalty` ranks a column of many levels by the gain that it should keep on new rows.
    """

    _criteria = {name: name for name in ("gini", "entropy", "gain_ratio")} | {"log_loss": "entropy"}

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        categories: str = "subset",
        level_penalty: bool = False,
    ) -> None:
        super().__init__(
            criterion=criterion,
            splitter=splitter,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_features=max_features,
            random_state=random_state,
            max_leaf_nodes=max_leaf_nodes,
            min_impurity_decrease=min_impurity_decrease,
            ccp_alpha=ccp_alpha,
            categories=categories,
            level_penalty=level_penalty,
        )
        self.class_weight = class_weight

    def predict(self, X: Any) -> NDArray[Any]:
        leaves = self.apply(X)
        return self.classes_[self.tree_.value.argmax(axis=1)].take(leaves)

    def predict_proba(self, X: Any) -> Floats:
        leaves = self.apply(X)
        return self.tree_.value.take(leaves, axis=0)

    def _targets(self, y: NDArray[Any], weight: Floats | None) -> tuple[Floats, int, Floats | None]:
        codes, classes = pd.factorize(y, sort=True, use_na_sentinel=False)
        if pd.isna(classes).any():
            raise ValueError("Input y contains NaN. Drop the rows that have no target.")
        if classes.dtype.kind == "f":
            assert_all_finite(classes, input_name="y")
        self.classes_ = np.asarray(classes).astype(y.dtype)
        self.n_classes_ = len(classes)
        # Repeated, or every label being distinct would be taken for a regression target.
        check_classification_targets(np.repeat(self.classes_, 3))
        if self.class_weight is not None:
            by_class = compute_class_weight(
                self.class_weight,
                classes=self.classes_,
                y=self.classes_,
                sample_weight=np.bincount(codes),
            )
            weight = by_class[codes] * (1.0 if weight is None else weight)
        return codes.astype(np.float64), self.n_classes_, weight


class TreeRegressor(RegressorMixin, _Tree):
    """An exact regression tree, with the parameters of `TreeClassifier` that apply to one."""

    _criteria = {"squared_error": "gini"}

    def predict(self, X: Any) -> Floats:
        leaves = self.apply(X)
        return self.tree_.value[:, 0].take(leaves)


def _checked_weights(weights: Any, n_rows: int) -> Floats:
    if isinstance(weights, Real):
        weights = np.full(n_rows, weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,) or weights.min() < 0:
        raise ValueError(f"sample_weight must be {n_rows} numbers, none of them negative.")
    return weights


def _count(value: Any, whole: int, rounding: Any, least: int) -> Any:
    """A count that may be given as a share of a whole."""
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1:
        return max(least, rounding(value * whole))
    return value
