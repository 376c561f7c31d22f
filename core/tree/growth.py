"""The settings that shape a tree as it grows."""

from typing import Literal

from pydantic import Field

from ..types import Frozen

Criterion = Literal["gini", "entropy", "gain_ratio"]
Categories = Literal["subset", "one_hot", "multiway"]


class Growth(Frozen):
    """The dashboard's defaults. A name that scikit-learn has means what it does there."""

    criterion: Criterion = "gini"
    """Regression always uses squared error."""
    categories: Categories = "subset"
    level_penalty: bool = True
    """Rank a column of many levels by its gain less what chance alone would give it."""
    max_depth: int | None = Field(None, ge=1)
    min_samples_split: int = Field(2, ge=2)
    min_samples_leaf: int | None = Field(None, ge=1)
    """None suits it to the number of rows: see `leaf_size`."""
    max_leaf_nodes: int | None = Field(None, ge=2)
    min_impurity_decrease: float = Field(0.0, ge=0, allow_inf_nan=False)
    max_features: int | None = Field(None, ge=1)
    splitter: Literal["best", "random"] = "best"
    search: Literal["greedy", "harder"] = "greedy"
    """Harder looks for the best tree of `max_leaf_nodes` leaves, and not each node's best split."""
    class_weight: Literal["balanced"] | None = None
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    """Columns that may only raise, or only lower, the mean or the positive class's share."""

    def leaf_size(self, n_rows: int, n_originals: int | None = None) -> int:
        """The fewest rows that a leaf may hold. By default, copies of a row count as one."""
        originals = n_originals or n_rows
        return self.min_samples_leaf or round(max(1, min(10, originals // 20)) * n_rows / originals)
