"""The levels that no training row at a node has. Rules for people leave them out.

Routing never looks at this: a new row with such a level still takes the branch that it always did.
"""

from dataclasses import replace

import numpy as np

from ..data.dataset import Dataset
from ..types import Bools
from .kernels.routing import Splits
from .split import ABSENT
from .tree import AbsentLevels, Tree

FEWEST_ROWS = 5
SMALLEST_SHARE = 0.002
"""Smaller nodes than these are not looked at, which bounds the work on a large table."""


def with_absent_levels(tree: Tree, train: Dataset) -> Tree:
    """The tree with its `absent_levels`, from the rows that it was grown on."""
    columns = train.schema.columns
    asked = [at for at in tree.asked.tolist() if len(columns[at].levels) > 2]
    if not asked:
        return tree
    least = max(FEWEST_ROWS, SMALLEST_SHARE * len(train))
    top = tree.collapse(tree.rows < least)
    leaves, found = top.apply(train.X), AbsentLevels()
    for at in asked:
        column, codes, is_asked = columns[at], train.X[:, at], top.splits.column == at
        width, known = len(column.levels), codes >= 0
        cells = leaves[known] * width + codes[known].astype(np.int64)
        rows = np.bincount(cells, minlength=len(top) * width).reshape(len(top), width)
        present = top.subtree_sums(rows) > 0
        # Just below a split on the column, its branches tell already.
        lost = present[top.parent] & ~present
        listed = top.under(is_asked) & ~is_asked[top.parent] & (top.rows >= least)
        for node in np.flatnonzero(listed & lost.any(axis=1)).tolist():
            labels = tuple(column.levels[level] for level in np.flatnonzero(lost[node]))
            found.setdefault(top.path(node), {})[column.name] = labels
    return replace(tree, absent_levels=found)


def with_all_levels(tree: Tree, nodes: Bools) -> Tree:
    """The same routing, with no word of which levels the rows at or below these nodes lack."""
    if not nodes.any():
        return tree
    below = tree.under(nodes)
    splits = [tree.split(node) for node in range(len(tree))]
    for node in np.flatnonzero(nodes | below):
        if split := splits[node]:
            branches = (split.unseen if taken == ABSENT else taken for taken in split.branches)
            splits[node] = replace(split, branches=tuple(branches))
    kept = {path: own for path, own in tree.absent_levels.items() if not below[tree.find(path)]}
    return replace(tree, splits=Splits.of(splits), absent_levels=kept)
