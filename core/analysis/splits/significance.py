"""Each split's test, on the training and the test rows, and the steps of CHAID's merging."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...objective.significance import CHI_SQUARED, F, log_p_value, outcome_of
from ...objective.summary import SplitTest
from ...runtime.threads import checkpoint
from ...tree.kernels.routing import branches_taken
from ...tree.model import TreeModel
from ...tree.search import Search
from ...tree.split import Split
from ...tree.splitters import splitter_for
from ...tree.splitters.chaid import Chaid, Merging, log_bonferroni
from ...types import Floats, Ints
from ..sampling import without_columns
from .node import NodeRows, rows_at

SMALLEST_P = 1e-300
"""Below this, a float loses digits."""


class TestedSplit(NamedTuple):
    node: int
    training: SplitTest | None
    adjusted_p: float | None
    """The training rows' p-value, times the ways to part the column into so many branches."""
    test: SplitTest | None
    """None where the test rows are too few for a test."""

    def as_json(self, model: TreeModel) -> dict[str, Any]:
        split = model.tree.splits.at(self.node)
        return {
            "node": int(model.numbers[self.node]),
            "column": model.schema.names[split.column],
            "branches": split.n_branches,
            "test_name": self.training and self.training.name,
            **_figures(self.training),
            "adjusted_p": self.adjusted_p,
            "test": self.test and _figures(self.test),
        }


def _figures(test: SplitTest | None) -> dict[str, Any]:
    return {name: test and getattr(test, name) for name in ("statistic", "df", "p_value")}


def _log_p(test: SplitTest) -> float:
    """Worked out again where the p-value is too small for a float."""
    if test.p_value > SMALLEST_P:
        return math.log(test.p_value)
    kind = F if test.error_df else CHI_SQUARED
    return log_p_value(kind, test.statistic, test.df, test.error_df or 0.0)


class SplitTester:
    """Tests a tree's splits, each on the rows that reach it."""

    def __init__(self, model: TreeModel, search: Search, train: Dataset, test: Dataset) -> None:
        self._tree, self._objective, self._sides = model.tree, model.objective, (train, test)
        self._splitter = splitter_for(search)
        # What the weights mean is settled once, and not guessed anew from each node's rows.
        are_counts = train.frequency_weights is not None
        self._bare = [
            replace(without_columns(side), weights_are_counts=are_counts) for side in self._sides
        ]

    def at(self, node: int) -> TestedSplit:
        return self._tested(node, [rows_at(self._tree, node, side) for side in self._sides])[0]

    def every(self) -> Iterator[TestedSplit]:
        """Level by level, from the root."""
        waiting: dict[int, list[Ints]] = {0: [np.arange(len(side)) for side in self._sides]}
        for node in np.flatnonzero(~self._tree.is_leaf).tolist():
            checkpoint()
            tested, branches = self._tested(node, ids := waiting.pop(node))
            for way, child in enumerate(self._tree.children(node)):
                waiting[child] = [
                    own[taken == way] for own, taken in zip(ids, branches, strict=True)
                ]
            yield tested

    def _tested(self, node: int, ids: list[Ints]) -> tuple[TestedSplit, list[Ints]]:
        """`ids` are the node's training and test rows. It also gives their branches."""
        split = self._tree.splits.at(node)
        values = [side.X[own, split.column] for side, own in zip(self._sides, ids, strict=True)]
        branches = [branches_taken(split, own) for own in values]
        training, test = map(self._test, self._bare, ids, branches)
        adjusted = None
        if training:
            # A split by hand may cut anywhere, even where the splitter would not.
            by_hand = self._tree.by_hand[node]
            levels = values[0] if by_hand else self._splitter.levels(ids[0], split.column)
            ways = self._log_ways(split, len(pd.unique(levels)), bool(np.isnan(values[0]).any()))
            adjusted = math.exp(min(_log_p(training) + ways, 0.0))
        return TestedSplit(node, training, adjusted, test), branches

    def _test(self, data: Dataset, ids: Ints, branch: Ints) -> SplitTest | None:
        if not len(ids) or branch.min() == branch.max():
            return None
        test = self._objective.test_split(data.take(ids), branch)
        return (
            test if test and test.df and np.isfinite([test.statistic, test.p_value]).all() else None
        )

    def _log_ways(self, split: Split, n_levels: int, has_missing: bool) -> float:
        is_ordered = not split.branches or bool(self._splitter.search.bins.ordered[split.column])
        return log_bonferroni(n_levels, min(split.n_branches, n_levels), is_ordered, has_missing)


class Comparison(NamedTuple):
    """Some groups of a column's levels, and their test."""

    groups: list[list[int]]
    table: Floats
    """As `objective.significance` lays it out."""
    test: SplitTest


@dataclass(frozen=True, eq=False)
class MergingSteps:
    """How CHAID merges one column at one node."""

    merging: Merging
    merges: list[Comparison]
    """Each pair that was joined."""
    final: Comparison
    ranges: dict[int, tuple[float, float]]
    """Of a number: the lowest and the highest value in each interval."""
    level: float
    least_rows: int

    @staticmethod
    def of(here: NodeRows, column: int) -> "MergingSteps | None":
        """None if the tree is not grown by merging."""
        chaid = splitter_for(here.search)
        if not isinstance(chaid, Chaid):
            return None
        merging = chaid.merging(here.rows, column, chaid.observations(here.rows))
        kind, table, levels = merging.observations.kind, merging.table.copy(), merging.levels
        members, merges, ranges = [[level] for level in levels.tolist()], [], {}
        for a, b in merging.steps.tolist():
            pair = table[[a, b]]
            merges.append(Comparison([members[a], members[b]], pair, outcome_of(kind, pair)))
            members[b], table[b] = members[a] + members[b], pair.sum(axis=0)
        group_of, table = merging.groups(), merging.final_table()
        groups = [levels[group_of == group].tolist() for group in range(len(table))]
        if here.schema.columns[column].continuous:
            ends = zip(*chaid.ranges(here.rows, merging), strict=True)
            ranges = dict(zip(levels[levels > 0].tolist(), ends, strict=True))
        final, search = Comparison(groups, table, outcome_of(kind, table)), here.search
        return MergingSteps(
            merging, merges, final, ranges, search.growth.significance, search.min_leaf
        )
