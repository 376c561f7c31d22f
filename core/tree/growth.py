"""The settings that shape a tree as it grows."""

from typing import Literal

from pydantic import FiniteFloat

from ..declaration import Switch, setting
from ..objective.needs import CLASSES, MONOTONE
from ..types import Frozen

ClassCriterion = Literal["gini", "entropy", "gain_ratio"]
Categories = Literal["subset", "one_hot", "multiway"]
CHAID_DEPTH, CHAID_LEAF = 3, 50
"""SPSS's limits, which hold unless the user sets others."""


class Growth(Frozen):
    """The dashboard's defaults. A name that scikit-learn has means what it does there."""

    method: Literal["cart", "chaid"] = setting(
        "cart",
        "Method",
        "How each split is chosen.",
        choices={"cart": "CART", "chaid": "CHAID"},
        meanings={
            "cart": "Takes the split that removes the most impurity, usually into two branches.",
            "chaid": "Merges a column's values until the groups differ significantly, and takes "
            "the most significant column. It has no monotone effects and no harder search.",
        },
    )
    significance: FiniteFloat = setting(
        0.05,
        "Significance level",
        "CHAID merges two groups if their p-value is above this, and splits a node only if the "
        "adjusted p-value is not.",
        gt=0,
        lt=1,
        metavar="P",
        needs={"method": ("chaid",)},
    )
    criterion: ClassCriterion = setting(
        "gini",
        "Criterion",
        "How mixed a node's classes are. Gain ratio is entropy's gain, discounted for splits into "
        "many branches.",
        only_for=CLASSES,
        suited=lambda objective: objective.criteria,
        sklearn="criterion",
    )
    categories: Categories = setting(
        "subset",
        "Split categories",
        "How a split may divide a column's labels.",
        choices={"subset": "Two groups", "one_hot": "One-hot", "multiway": "A branch each"},
        meanings={
            "subset": "A split sends any group of categories to each side.",
            "one_hot": "A split asks about one category, as scikit-learn would.",
            "multiway": "Every category gets its own branch, as in ID3.",
        },
        switches={
            "one_hot": Switch("one_hot", "Split on one category against the rest."),
            "multiway": Switch("multiway", "Give each category its own branch."),
        },
        overruled_by=("method",),
    )
    level_penalty: bool = setting(
        True,
        "Discount many categories",
        "A column of many categories can split well by luck. This takes off the gain that chance "
        "alone would give it.",
        overruled_by=("method",),
    )
    max_depth: int | None = setting(
        None,
        "Depth limit",
        f"The most questions on the way to a leaf. With CHAID, {CHAID_DEPTH} by default.",
        ge=1,
        placeholder="No limit",
        sklearn="max_depth",
    )
    min_samples_split: int = setting(
        2,
        "Smallest split",
        "A node with fewer rows stays a leaf.",
        ge=2,
        sklearn="min_samples_split",
    )
    min_samples_leaf: int | None = setting(
        None,
        "Smallest leaf",
        "The fewest training rows that a leaf may hold. Unless you choose, it is 10, or with CHAID "
        f"{CHAID_LEAF}, and fewer on a small table. Larger leaves give steadier rates.",
        ge=1,
        placeholder="Automatic",
        sklearn="min_samples_leaf",
    )
    max_leaf_nodes: int | None = setting(
        None,
        "Most leaves",
        "Grows the most useful splits first, and stops at this many leaves.",
        ge=2,
        placeholder="No limit",
        sklearn="max_leaf_nodes",
    )
    min_impurity_decrease: FiniteFloat = setting(
        0.0,
        "Least gain",
        "A split must lower the whole tree's impurity by this much.",
        ge=0,
        step=0.001,
        sklearn="min_impurity_decrease",
    )
    early_stopping: bool = setting(
        True,
        "Stop early",
        "On a large table, a small node stays a leaf if its best split is no better than chance. "
        "Pruning would cut nearly all such splits, so a noisy table is fitted sooner.",
        overruled_by=("method",),
    )
    max_features: int | None = setting(
        None,
        "Columns tried",
        "Each node chooses among this many columns drawn at random, as in a random forest.",
        ge=1,
        placeholder="All",
        sklearn="max_features",
    )
    splitter: Literal["best", "random"] = setting(
        "best",
        "Random thresholds",
        "Random tries one random split of each column instead of all of them, as Extra Trees do.",
        overruled_by=("method",),
        sklearn="splitter",
    )
    search: Literal["greedy", "harder"] = setting(
        "greedy",
        "Search",
        "Greedy takes each node's best split. Harder looks for a better tree of the same size.",
        overruled_by=("method",),
    )
    """The size that the harder search works at is `max_leaf_nodes`."""
    class_weight: Literal["balanced"] | None = setting(
        None,
        "Balance the classes",
        "Weighs the rows so that every class counts equally. Use it for a rare class.",
        only_for=CLASSES,
        sklearn="class_weight",
    )
    increasing: tuple[str, ...] = setting(
        (),
        "May only rise with",
        "A monotone effect: as one of these columns grows and the others stay, the prediction may "
        "only rise or stay level.",
        overruled_by=("method",),
        only_for=MONOTONE,
        names_predictors=True,
        placeholder="No column",
        sklearn="monotonic_cst",
    )
    decreasing: tuple[str, ...] = setting(
        (),
        "May only fall with",
        "A monotone effect: as one of these columns grows and the others stay, the prediction may "
        "only fall or stay level.",
        overruled_by=("method",),
        only_for=MONOTONE,
        names_predictors=True,
        placeholder="No column",
        sklearn="monotonic_cst",
    )
    monotone_rule: Literal["predictions", "sklearn"] = "predictions"
    """How those effects bound and prune a tree: see `monotone`."""

    @property
    def depth_limit(self) -> int | None:
        """`max_depth`, or else the method's own."""
        return self.max_depth or (CHAID_DEPTH if self.method == "chaid" else None)

    def leaf_size(self, n_rows: int, n_originals: int | None = None) -> int:
        """The fewest rows that a leaf may hold. By default, copies of a row count as one."""
        originals, usual = n_originals or n_rows, CHAID_LEAF if self.method == "chaid" else 10
        automatic = max(1, min(usual, originals // 20)) * n_rows / originals
        return self.min_samples_leaf or round(automatic)
