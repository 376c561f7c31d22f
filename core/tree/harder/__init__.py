"""Searching harder, for a tree of the greedy tree's size that errs less on new rows.

A boosted ensemble is distilled into one tree: it predicts for real and synthetic rows, and
`lookahead` finds a `BinnedTree` that fits those predictions. The grower then applies that tree's
splits to the real rows, so the result is a plain tree whose counts are real.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ...errors import UserError
from ...types import Bools, Floats, Ints
from ..criteria import SQUARED_ERROR, Criterion
from ..grower import FixedNode, grow
from ..kernels.nodes import Rows
from ..kernels.routing import Splits
from ..monotone import Bounds, within_bounds
from ..pruning import PruningPath
from ..search import Search
from ..split import Path, Split
from ..tree import Stop, Tree
from .binned_tree import BinnedGrower, BinnedTree, Limits
from .distillation import DistilledRows
from .lookahead import Opening, best_trees

MOST_LEAVES, DEEPEST = 1_000, 40
FEWEST_UNITS = 20
"""The ensemble learns nothing from fewer rows, or groups."""
LOOSER_FIT = 1.15
"""A tree that follows less noise errs more on its own rows. Beyond so many times the greedy tree's
error, it has missed something real: too fine for the ensemble or the bins. If the rows were
sampled, any increase counts."""
BORROWED_ROWS = 20
"""In a node's estimate, the ensemble's prediction counts as this many rows."""
MOST_SHIFT = 1.0
"""But it moves the estimate by at most so many standard errors."""


def why_unavailable(criterion: Criterion) -> str:
    """Why a tree of this criterion cannot be searched harder, or "" if it can."""
    if criterion.for_classes or criterion == SQUARED_ERROR:
        return ""
    return f"The harder search does not work on the {criterion.label}, so keep the greedy tree."


def grow_harder(
    search: Search,
    rows: Rows,
    fixed: Mapping[Path, FixedNode] = {},
    seed: int = 0,
    most_bytes: float = np.inf,
    groups: Ints | None = None,
) -> Tree:
    """A tree of at most `max_leaf_nodes` leaves, or the greedy one where that cannot be bettered.

    It learns from `rows` alone. `groups` has an entry for each row of the search.
    """
    if reason := why_unavailable(search.criterion):
        raise UserError(reason)
    size = min(search.growth.max_leaf_nodes or MOST_LEAVES, MOST_LEAVES)
    search = search.using(max_leaf_nodes=None)

    def grown(fixed: Mapping[Path, FixedNode]) -> Tree:
        return grow(search, deepcopy(rows), fixed, seed, most_bytes)

    def greedy_with(fixed: Mapping[Path, FixedNode]) -> Tree:
        pruning = PruningPath.of(grown(fixed))
        return pruning.tree.collapse(pruning.cut(pruning.within(size)), Stop.MAX_LEAVES)

    # Estimates draw on the unedited trees, so that an edit changes none outside its own branch.
    unedited_greedy = greedy_with({})
    greedy = greedy_with(fixed) if fixed else unedited_greedy
    units = len(np.unique(rows.ids if groups is None else groups[rows.ids]))
    if units < FEWEST_UNITS or not unedited_greedy.risk_left:
        return greedy
    distilled = DistilledRows.of(search, rows, unedited_greedy, groups, np.random.default_rng(seed))
    unedited = _search_below(distilled, grown, {}, size)
    is_sampled = len(distilled.ids) < len(rows.ids)
    if unedited.risk_left > unedited_greedy.risk_left * (1 if is_sampled else LOOSER_FIT):
        return greedy
    tree = _search_below(distilled, grown, fixed, size) if fixed else unedited
    if tree.weight.min() < search.min_weight:
        return greedy  # The search limits a leaf's rows, and not its weight.
    return tree if search.targets else _smoothed(tree, distilled, unedited)


def _search_below(
    distilled: DistilledRows,
    grown: Callable[[Mapping[Path, FixedNode]], Tree],
    fixed: Mapping[Path, FixedNode],
    size: int,
) -> Tree:
    """The user's splits, and below them those that the search finds, on the real rows."""
    top = grown(_ending_in_leaves(fixed))
    # In a fold, a split of the user's may have lost a branch's rows, and so its place.
    standing = {top.path(node): top.split(node) for node in range(len(top))}
    fixed = {path: node for path, node in fixed.items() if standing.get(path, False) == node.split}
    free = [leaf for leaf in top.leaves.tolist() if top.path(leaf) not in fixed]
    splits = _best_splits(distilled, top, free, size - top.n_leaves)
    found = {path: FixedNode(split) for path, split in splits}
    tree = grown(_ending_in_leaves(fixed | found))
    is_own = np.array([tree.path(node) in fixed for node in range(len(tree))])
    reason = np.where(tree.impurity > 0, Stop.MAX_LEAVES, Stop.PURE)
    stop = np.where(tree.is_leaf & ~is_own, reason, tree.stop)
    return replace(tree, pinned=tree.pinned & is_own, stop=stop)


def _ending_in_leaves(fixed: Mapping[Path, FixedNode]) -> dict[Path, FixedNode]:
    """The same, with a leaf wherever the tree would otherwise grow on."""
    ends = [
        (*path, branch)
        for path, (split, _) in fixed.items()
        for branch in range(split.n_branches if split else 0)
    ]
    return dict.fromkeys([(), *ends], FixedNode(None)) | dict(fixed)


def _best_splits(
    distilled: DistilledRows, top: Tree, free: list[int], most: int
) -> Iterator[tuple[Path, Split]]:
    """At most so many splits, below the `free` leaves of the user's own."""
    search, codes, reached = distilled.search, distilled.pool.codes, distilled.reached(top)
    growth, least = search.growth, float(search.min_leaf)
    one_hot, fewest = growth.categories == "one_hot", max(2 * least, growth.min_samples_split)
    limits = Limits(growth.max_depth or DEEPEST, least, float(fewest), one_hot)
    openings = {
        top.path(leaf): Opening(rows, limits._replace(depth=limits.depth - int(top.depth[leaf])))
        for leaf in free
        if len(rows := np.flatnonzero(reached == leaf))
    }
    if most < 1 or not openings:
        return
    grower = BinnedGrower(distilled.pool, 8 * most + 64)
    trees = best_trees(grower, list(openings.values()), most + len(openings))
    waiting: list[tuple[Path, BinnedTree, Ints]] = [
        (path, tree, rows) for (path, (rows, _)), tree in zip(openings.items(), trees, strict=True)
    ]
    for path, tree, here in waiting:
        if tree.n_leaves > 1:
            at, parts = tree.column[0], tree.divide(codes, here)
            binning = distilled.binnings[at]
            real = (part[part < len(distilled.ids)] for part in parts)
            left, right = (search.bins.values[binning.column, distilled.ids[own]] for own in real)
            yield path, binning.split(tree.side[0], codes[here, at], left, right, one_hot)
            waiting += zip([(*path, 0), (*path, 1)], tree.children(), parts, strict=True)


def _smoothed(tree: Tree, distilled: DistilledRows, unedited: Tree) -> Tree:
    """With each node's value drawn towards the ensemble's, the more so the fewer rows it has."""
    search, expected = distilled.search, distilled.expected(tree)
    own = _observed_value(tree)
    if search.n_classes == 2:
        expected = np.column_stack([expected, 1 - expected])
    elif search.n_classes:
        expected = expected / expected.sum(axis=1, keepdims=True)
    rows = (tree.rows if search.sizes is None else tree.amounts) / search.copies
    shrinkage = np.where(tree.parent < 0, 0.0, BORROWED_ROWS / (BORROWED_ROWS + rows))
    moves = shrinkage[:, None] * np.nan_to_num(expected - own)
    # The ensemble can be far out, as on synthetic rows that straddle a cliff.
    usual = np.average(_variance(unedited), weights=np.where(unedited.is_leaf, unedited.weight, 0))
    most_shift = MOST_SHIFT * np.sqrt(np.maximum(_variance(tree), usual).clip(0) / rows)
    distance = np.linalg.norm(moves, axis=1)
    shorter = np.divide(most_shift, distance, out=np.ones(len(tree)), where=distance > most_shift)
    value = own + moves * shorter[:, None]
    value = value.clip(0, 1) if search.n_classes else value
    tree = replace(tree, value=value, observed=tree.rates, unbounded=own, smoothed=True)
    if search.directions is None:
        return tree
    root = Bounds(search.directions, search.growth, search.bounds)
    return within_bounds(tree, _bounds(tree, root, own[:, 0]), search.growth)


def _observed_value(tree: Tree) -> Floats:
    return tree.value if tree.unbounded is None else tree.unbounded


def _variance(tree: Tree) -> Floats:
    """The variance of each node's rows."""
    return 1 - (_observed_value(tree) ** 2).sum(axis=1) if tree.counts.shape[1] else tree.impurity


def _bounds(tree: Tree, bounds: Bounds, own: Floats) -> Floats:
    """As in `monotone`, but estimates that are out of order meet in the middle.

    Only a user's split whose `own` values are against its direction adds no bounds.
    """

    def sets_bounds(level: Ints, children: Ints, parents: Ints, lower: Ints, upper: Ints) -> Bools:
        return (own[children[lower]] <= own[children[upper]]) | ~tree.pinned[level[parents]]

    found = [bounds.tightest]
    levels = (np.flatnonzero(tree.depth == depth) for depth in range(tree.depth.max() + 1))
    for level, children in pairwise(levels):
        splits = Splits.of([tree.split(node) for node in level.tolist()])
        bounds.descend(splits, tree.value[children, 0], partial(sets_bounds, level, children))
        found.append(bounds.tightest)
    return np.concatenate(found)
