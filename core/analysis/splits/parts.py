"""A node's rows, summed in stretches of one column, so that trying a split hardly reads a row."""

from dataclasses import dataclass

import numpy as np

from ...tree.kernels.criteria import SLOTS, WEIGHT, class_impurity
from ...tree.kernels.nodes import Nodes, Rows, partition, summarise
from ...tree.kernels.routing import Splits, branches_taken
from ...tree.search import Search
from ...tree.split import Split
from ...types import Bools, Floats, Ints
from .arithmetic import Group


@dataclass(frozen=True, eq=False)
class Parts:
    order: Ints
    """The positions of the node's rows, a part after a part."""
    sums: Nodes
    lowest: Floats
    highest: Floats

    @staticmethod
    def of(search: Search, rows: Rows, values: Floats, part_of: Ints) -> "Parts":
        """A part must hold one level, or a range of numbers, or else only missing values."""
        order = np.argsort(part_of.astype(np.uint16), kind="stable").astype(np.uint32)
        sizes = np.bincount(part_of)
        end = np.cumsum(sizes)[sizes > 0]
        start, ordered = end - sizes[sizes > 0], values[order]
        sums = summarise(_take(rows, order), start, end, search.criterion, search.n_classes)
        ends = (extreme.reduceat(ordered, start) for extreme in (np.minimum, np.maximum))
        return Parts(order, sums, *ends)

    def branches(self, search: Search, rows: Rows, split: Split) -> tuple[Nodes, Ints]:
        """Sums that cover all the rows, and each one's branch. Only a part that is cut is read."""
        taken = branches_taken(split, self.lowest)
        whole = taken == branches_taken(split, self.highest)
        if whole.all():
            return self.sums, taken
        cut = int(whole.argmin())
        inside = _take(rows, self.order[self.sums.start[cut] : self.sums.end[cut]])
        halves, sides = branches(search, inside, search.node(inside), split)
        sums = (np.concatenate([a[whole], b]) for a, b in zip(self.sums, halves, strict=True))
        return Nodes._make(sums), np.append(taken[whole], sides)


def branches(search: Search, rows: Rows, node: Nodes, split: Split) -> tuple[Nodes, Ints]:
    """The sums of each branch that has any of a node's rows, and which branches those are."""
    moved = rows.blank()
    start, end = partition(search.bins.values, rows, node, Splits.of([split]), moved)
    filled = np.flatnonzero(start < end)
    return summarise(moved, start[filled], end[filled], search.criterion, search.n_classes), filled


def _take(rows: Rows, positions: Ints) -> Rows:
    return Rows._make(field.take(positions) for field in rows)


def merged(name: str, sums: Nodes, members: Bools, criterion: str) -> Group:
    """Some sums as one group. For regression, by the law of total variance."""
    total, counts = sums.total[members], sums.counts[members].sum(axis=0, dtype=np.float64)
    weights, means = total[:, WEIGHT], sums.mean[members]
    class_weights = total[:, SLOTS : SLOTS + len(counts)].sum(axis=0)
    # Summed from the first mean, so that a constant group's variance is exactly zero.
    mean = means[0] + np.average(means - means[0], weights=weights)
    if len(counts):
        impurity = class_impurity(criterion, class_weights)
    else:
        impurity = np.average(sums.impurity[members] + (means - mean) ** 2, weights=weights)
    rows = int((sums.end - sums.start)[members].sum())
    return Group(
        name, rows, float(weights.sum()), float(impurity), counts, class_weights, float(mean)
    )
