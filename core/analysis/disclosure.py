"""What a report or a workbook withholds, so that it never describes a few particular rows.

Hiding a small group is not enough: its figures are its parent's less its siblings'. So others are
hidden with it, until whatever subtraction gives describes at least `least` rows together.
Where rows come in groups, such as one customer's, those are counted in place of the rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..objective import METRICS
from ..objective.scores import Scores
from ..objective.summary import LeafSums
from ..tree.absent_levels import with_all_levels
from ..tree.kernels.routing import Splits
from ..tree.model import TreeModel
from ..tree.tree import Tree
from ..types import Bools, Floats, Ints
from .evidence import Evidence
from .segments import Segments, Side

TOGETHER = -1
"""In the gains, the one step that stands for all the segments with a withheld figure."""


class Gains(NamedTuple):
    """A step for each segment, from the highest training rate down."""

    side: Side
    steps: Ints
    """Positions among the segments, or `TOGETHER`."""
    rows: Ints
    share: Floats
    captured: Floats
    """These two are running totals."""

    def captured_by(self, share: float) -> float:
        return float(np.interp(share, [0, *self.share], [0, *self.captured]))


@dataclass(frozen=True, eq=False)
class Disclosure:
    """A tree's figures, and which of them may be shown."""

    segments: Segments
    evidence: Evidence
    least: int
    """The fewest rows whose figures are shown. With 1, nothing is withheld."""
    rare: Mapping[str, tuple[int, ...]]

    @staticmethod
    def of(segments: Segments, evidence: Evidence, least: int) -> "Disclosure":
        rare = evidence.rare_levels if least > 1 else {}
        model = without_rare_names(segments.model.narrowed, rare)
        # A shortened rule would tell which levels a withheld node's rows have, or its neighbour's.
        tree = model.tree
        hidden = Disclosure(segments, evidence, least, rare)._small_nodes(tree.rows)
        above_hidden = np.isin(np.arange(len(tree)), tree.parent[hidden])
        model = replace(model, tree=with_all_levels(tree, above_hidden))
        return Disclosure(replace(segments, model=model), evidence, least, rare)

    @property
    def model(self) -> TreeModel:
        return self.segments.model

    @property
    def counts_groups(self) -> bool:
        """Copies of a row stay together too, but no column says that they are one person's."""
        population = self.evidence.population
        return bool(population and population.groups and self.segments.training.groups)

    def _small_nodes(self, sizes: Ints) -> Bools:
        """`withheld_nodes` for these sizes, or for the nodes' groups where those are fewer."""
        tree, sums = self.model.tree, self.segments.training
        if not self.counts_groups:
            return withheld_nodes(tree, self.least, sizes)
        groups = np.zeros(len(tree), np.int64)
        groups[tree.leaves] = np.array(sums.groups)
        groups = np.maximum(groups, tree.subtree_sums(groups).astype(np.int64) - sums.shared_groups)
        for node in range(len(tree) - 1, 0, -1):
            groups[tree.parent[node]] = max(groups[tree.parent[node]], groups[node])
        return withheld_nodes(tree, self.least, np.minimum(sizes, groups), sums.shared_groups)

    @cached_property
    def hidden_nodes(self) -> Bools:
        """The nodes whose training figures are withheld."""
        tree, objective = self.model.tree, self.model.objective
        hidden = self._small_nodes(objective.smallest_groups(tree.rows, tree.details))
        # An estimate is drawn from the parent's figure, and would give it away. Parents come first.
        for node in np.flatnonzero(objective.is_estimated(objective.rate(tree.rates))[1:]) + 1:
            hidden[node] |= hidden[tree.parent[node]]
        # So would a bound, which is the middle of two figures further up.
        return hidden | (tree.is_bounded & tree.under(hidden))

    @cached_property
    def hidden(self) -> Bools:
        """The segments whose training figures are withheld."""
        return self.hidden_nodes[self.segments.nodes]

    @cached_property
    def hidden_tests(self) -> Bools:
        test, called = self.segments.test, self.model.outcomes[self.segments.nodes]
        rows = self.model.objective.smallest_groups(self.segments.test_rows, test and test.details)
        groups = called.astype(np.int64) if self.by_class else np.zeros(len(rows), np.int64)
        shared = 0
        if self.counts_groups and test and test.groups:
            rows, shared = np.minimum(rows, test.groups), test.shared_groups
        hidden = withheld_tests(rows, groups, self.least, shared)
        return hidden & (np.bincount(groups, self.segments.test_rows * hidden) > 0)[groups]

    @property
    def tested(self) -> tuple[Scores, Scores] | None:
        """The tree and guessing on the test rows, if those are enough to tell of."""
        test, baseline = self.evidence.test, self.evidence.baseline
        return (test, baseline) if test and baseline and test.rows >= self.least else None

    @cached_property
    def by_class(self) -> bool:
        """Whether the test rows can be counted by predicted class, with no small group."""
        if not self.tested or not (confusion := self.tested[0].confusion):
            return False
        return not any(0 < rows < self.least for rows in np.sum(confusion, axis=0))

    @cached_property
    def figures(self) -> list[str]:
        """The test scores that may be shown, the headline first.

        Beside accuracy, any other score of classes could give a withheld class's figures away.
        """
        if not self.tested:
            return []
        known = [name for name, value in self.tested[0].figures.items() if value is not None]
        if self.tested[0].confusion and not self.by_class:
            return ["accuracy"]
        headline: str = self.model.objective.headline
        return sorted(known, key=lambda name: name != headline)

    @property
    def rounds_scores(self) -> bool:
        """Whether the test scores lose `digits`, as some segment's test figures are withheld."""
        return bool(self.tested and self.hidden_tests.any())

    def digits(self, figure: str) -> int | None:
        """How many digits of a test score may be shown, if not all.

        A score that sums over the segments is an equation for the withheld ones. So it loses the
        digits that one row moves. The others follow from the counts by predicted class.
        """
        if not self.tested or METRICS[figure].follows_cutoff or not self.rounds_scores:
            return None
        return _digits_for(self.tested[0].rows)

    def rounded_score(self, figure: str, value: float | None) -> float | None:
        """A test score, rounded to its `digits`."""
        return METRICS[figure].rounded(value, self.digits(figure))

    @cached_property
    def training_figures(self) -> list[str]:
        """The training scores that may be shown. Counts of right answers give withheld ones."""
        metrics, hides = self.model.objective.metrics, self.hidden.any()
        return [metric.name for metric in metrics if not (hides and metric.follows_cutoff)]

    def training_digits(self, figure: str) -> int | None:
        """As `digits`, for a training score."""
        return _digits_for(self.model.tree.rows[0]) if self.hidden.any() else None

    @property
    def side(self) -> Side:
        """The rows that the segments are judged on."""
        return "test" if self.tested and self.segments.test else "training"

    @property
    def sums(self) -> LeafSums:
        """Those of that `side`."""
        return (self.tested and self.segments.test) or self.segments.training

    @cached_property
    def pooled(self) -> Bools:
        """The segments with a withheld figure, which on that `side` are only shown together."""
        return self.hidden | (self.hidden_tests & (self.side == "test"))

    @cached_property
    def order(self) -> Ints:
        """The most interesting first. Withheld ones follow by number, which tells nothing new."""
        ranked, numbers = self.segments.ranked(), self.model.numbers[self.segments.nodes]
        by_number = np.argsort(numbers)
        return np.append(ranked[~self.hidden[ranked]], by_number[self.hidden[by_number]])

    @cached_property
    def gains(self) -> Gains | None:
        """From the segments that are shown and the totals alone, so no step tells anything new."""
        segments, side, sums, pooled = self.segments, self.side, self.sums, self.pooled
        if len(segments) == 1 or pooled.all() or not segments.gains(side):
            return None
        positions = np.where(pooled, TOGETHER, np.arange(len(pooled)))
        steps, step = np.unique(positions, return_inverse=True)
        rate = np.bincount(step, segments.hits) / np.bincount(step, segments.training.weight)
        order = np.argsort(-rate.round(12), kind="stable")
        rows, weight, hits = (
            np.bincount(step, part)[order]
            for part in (sums.rows, sums.weight, np.multiply(sums.rate, sums.weight))
        )
        totals = (part.cumsum() / part.sum() for part in (weight, hits))
        return Gains(side, steps[order], rows.astype(np.int64), *totals)

    @cached_property
    def _valued_hits(self) -> dict[str, Ints]:
        """On each side, each segment's hits whose own values are summed in its profit."""
        sides = {"training": self.segments.training, "test": self.segments.test}
        return {
            side: np.ceil(np.multiply(sums.rate, sums.rows).round(6)).astype(np.int64)
            if sums and self.model.worth is not None
            else np.zeros(len(self.segments), np.int64)
            for side, sums in sides.items()
        }

    @cached_property
    def hidden_profits(self) -> dict[str, Bools]:
        """On each side. With a single hit, a segment's profit would give that row's value."""
        called = self.model.outcomes[self.segments.nodes]
        return {
            side: withheld_tests(hits, (called > 0).astype(np.int64), self.least) & (hits > 0)
            for side, hits in self._valued_hits.items()
        }

    @property
    def shows_profit(self) -> bool:
        """It adds up the segments that are acted on, which must not single out a withheld one."""
        hits = self._valued_hits["test" if self.evidence.test else "training"]
        called = self.model.outcomes[self.segments.nodes]
        if any(0 < hits[called == answer].sum() < self.least for answer in (0, 1)):
            return False
        if self.evidence.test:
            return self.by_class or not self.hidden_tests.any()
        return not self.hidden.any()


def _digits_for(rows: int) -> int:
    return int(np.clip(np.log10(rows), 2, 3))


def _together(sizes: Ints, shared: int) -> int:
    """The fewest members that sets of these sizes can have, if up to `shared` are counted again."""
    return max(sizes.sum() - shared, sizes.max(initial=0))


def withheld_nodes(tree: Tree, least: int, sizes: Ints | None = None, shared: int = 0) -> Bools:
    """The nodes whose training figures are not shown. Their `sizes` are by default their rows."""
    sizes = tree.rows if sizes is None else sizes
    hidden = sizes < least
    # Children come after their parents, so going backwards settles each subtree first.
    for node in np.unique(tree.parent[1:][hidden[1:]])[::-1]:
        children = tree.children(node)
        if hidden[node] or _together(sizes[children][hidden[children]], shared) >= least:
            continue
        # A hidden split would be the sum of its branches, so the hiding goes on down to a leaf,
        # or to a split that already hides enough rows.
        while children:
            child = min((c for c in children if not hidden[c]), key=sizes.__getitem__)
            hidden[child] = True
            children = tree.children(child)
            if hidden[children].any():
                break
    return hidden


def withheld_tests(rows: Ints, groups: Ints, least: int, shared: int = 0) -> Bools:
    """The leaves whose test figures are not shown, where each group's total is."""
    hidden = rows < least
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        others = members[~hidden[members]]
        if len(others) and 0 < _together(rows[members[hidden[members]]], shared) < least:
            hidden[others[rows[others].argmin()]] = True
    return hidden


def without_rare_names(model: TreeModel, rare: Mapping[str, tuple[int, ...]]) -> TreeModel:
    """The same tree, with each rare level nameless and moved to the end of its column's levels."""
    columns, orders = list(model.schema.columns), {}
    for position, column in enumerate(columns):
        if nameless := set(rare.get(column.name, ())):
            order = orders[position] = sorted(range(len(column.levels)), key=nameless.__contains__)
            named = [column.levels[level] for level in order if level not in nameless]
            blanks = [f"(rare category {n + 1})" for n in range(len(order) - len(named))]
            fill = None if column.fill is None else order.index(int(column.fill))
            columns[position] = column.replace(
                levels=(*named, *blanks), aliases={}, fill=fill, ordered=False
            )
    if not orders:
        return model
    splits = [model.tree.split(node) for node in range(len(model.tree))]
    for node, split in enumerate(splits):
        if split and split.column in orders:
            branches = tuple(split.branches[level] for level in orders[split.column])
            splits[node] = replace(split, branches=branches)
    schema = model.schema.with_columns(*columns)
    masked = replace(model, schema=schema, tree=replace(model.tree, splits=Splits.of(splits)))
    # A name belongs to a rule's wording, which has just changed.
    for leaf in filter(model.name, model.tree.leaves):
        masked = masked.with_names(masked.naming(leaf, model.name(leaf)))
    return masked
