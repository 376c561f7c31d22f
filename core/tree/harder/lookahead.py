"""Improving a tree from the root down, by what each split leads to and not by what it gains.

At each node some other splits are tried. Each is finished greedily and pruned at one cost a leaf,
and the best finished subtree stays. The cost only steers: the size is cut exactly afterwards.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...runtime.threads import checkpoint
from ...types import Floats, Ints
from .binned_tree import BINS, LEAF, SORTING, SUMS, WEIGHT, BinnedGrower, BinnedTree, Limits

COLUMNS_TRIED, SORTINGS_TRIED = 4, 2
OTHER_CUTS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
SMALL = 24
"""A tree of up to so many leaves is quick to finish, so more is tried."""
NOISE = 1e-8
"""A gain of this share of all the error is none."""


Move = Callable[[BinnedGrower, BinnedTree, Ints, Limits], Iterator[BinnedTree]]
"""Gives trees to try in place of a node's."""


class Opening(NamedTuple):
    """A place where the search is free: the root, or a leaf of the user's own splits."""

    rows: Ints
    limits: Limits


def best_trees(grower: BinnedGrower, openings: Sequence[Opening], leaves: int) -> list[BinnedTree]:
    """A tree for each opening, with at most so many leaves in all."""
    tally = grower.pool.tally
    error = float((tally[:, SUMS:] ** 2 / tally[:, [WEIGHT]]).sum())
    noise = NOISE * error
    # Greedy growth ends at a split that gains less than `least_share` of a leaf's cost.
    moves: list[Move] = [_other_splits, _reassignments]
    passes, least_share = 2, 0.25
    if leaves <= SMALL:
        moves, passes, least_share = [_other_splits, _other_cuts, _reassignments], 3, 0.1

    def regrown_to_size(
        starts: Sequence[BinnedTree], least: float
    ) -> tuple[list[BinnedTree], float]:
        while True:
            checkpoint()
            grown = [
                grower.regrow(start, rows, limits._replace(least_gain=max(least, noise)))
                for start, (rows, limits) in zip(starts, openings, strict=True)
            ]
            if sum(tree.n_leaves for tree in grown) > leaves or least <= noise:
                return best_subtrees(grown, leaves)
            least /= 4

    latest, leaf_cost = regrown_to_size([grower.leaf] * len(openings), error / leaves / 20)
    latest, leaf_cost = regrown_to_size(latest, least_share * leaf_cost)
    results = [latest]
    for _ in range(passes):
        least = max(least_share * leaf_cost, noise)
        improved = [
            _improved(
                grower, tree, rows, limits._replace(leaf_cost=leaf_cost, least_gain=least), moves
            )
            for tree, (rows, limits) in zip(latest, openings, strict=True)
        ]
        latest, leaf_cost = regrown_to_size(improved, least)
        results.append(latest)
    return max(results, key=lambda trees: sum(map(BinnedTree.reduction, trees)))


def _improved(
    grower: BinnedGrower, tree: BinnedTree, rows: Ints, limits: Limits, moves: list[Move]
) -> BinnedTree:
    checkpoint()
    if tree.n_leaves == 1:
        return tree
    for move in moves:
        starts = move(grower, tree, rows, limits)
        tried = [grower.regrow(start, rows, limits) for start in starts]
        tree = max([tree, *tried], key=lambda one: one.reduction(limits.leaf_cost))
        if tree.n_leaves == 1:
            return tree
    children = tree.children()
    below = [limits._replace(depth=limits.depth - 1)] * 2
    if direction := grower.pool.directions[tree.column[0]]:
        middle = float(sum(child.means[0, 0] for child in children) / 2)
        below = [below[0]._replace(high=middle), below[0]._replace(low=middle)][::direction]
    parts = zip(children, tree.divide(grower.pool.codes, rows), below, strict=True)
    return tree.with_children(*(_improved(grower, *part, moves) for part in parts))


def _other_splits(
    grower: BinnedGrower, tree: BinnedTree, rows: Ints, limits: Limits
) -> Iterator[BinnedTree]:
    """The best columns' splits, and then each child's split, with the whole subtree below it."""
    yield from grower.stumps(rows, limits, COLUMNS_TRIED)
    yield from (child.with_children(tree, tree) for child in tree.children() if child.n_leaves > 1)


def _other_cuts(
    grower: BinnedGrower, tree: BinnedTree, rows: Ints, limits: Limits
) -> Iterator[BinnedTree]:
    """The best cut for two leaves is seldom the best for three or five."""
    pool, column = grower.pool, tree.column[0]
    if tree.n_leaves < 3 or not pool.ordered[column]:
        return
    shares = np.bincount(pool.codes[rows, column], minlength=BINS).cumsum() / len(rows)
    for last in np.unique(shares.searchsorted(OTHER_CUTS)):
        stump = tree.with_children(grower.leaf, grower.leaf)
        stump.side[0, 1:] = np.arange(1, BINS) > max(last, 1)
        yield stump


def _reassignments(
    grower: BinnedGrower, tree: BinnedTree, rows: Ints, limits: Limits
) -> Iterator[BinnedTree]:
    """The same subtrees, under the splits that best send each row to the one that suits it."""
    if tree.n_leaves < 3:
        return
    pool, children = grower.pool, tree.children()
    own, tally = pool.tally[rows], np.empty_like(pool.tally)
    left, right = (child.means[child.apply(pool.codes, rows)] for child in children)
    error_saved_on_right = (right - left) * (2 * own[:, SUMS:] - own[:, [WEIGHT]] * (left + right))
    own[:, SUMS:] = error_saved_on_right.sum(axis=1, keepdims=True)
    tally[rows] = own
    for stump in grower.stumps(rows, limits._replace(mode=SORTING), SORTINGS_TRIED, tally):
        to_left, to_right = (tally[part, SUMS].sum() for part in stump.divide(pool.codes, rows))
        yield stump.with_children(*(children if to_left <= to_right else reversed(children)))


def best_subtrees(trees: Sequence[BinnedTree], leaves: int) -> tuple[list[BinnedTree], float]:
    """The best pruning of at most so many leaves, and the error that one more leaf removes."""
    room = leaves - len(trees) + 2
    plans = [_pruning_plan(tree, room) for tree in trees]
    curve, shares = np.zeros(1), []
    for own, _ in plans:
        curve, share = _best_allocation(curve, own, room)
        shares.append(share)
    splits = min(len(curve), room - 1) - 1
    near = curve[max(splits - 1, 0) : splits + 2]
    leaf_cost, pruned = float(np.ptp(near)) / max(len(near) - 1, 1), []
    for tree, (_, plan), share in reversed(list(zip(trees, plans, shares, strict=True))):
        pruned.append(_pruned(tree, plan, 0, splits - share[splits]))
        splits = share[splits]
    return pruned[::-1], leaf_cost


def _pruning_plan(tree: BinnedTree, room: int) -> tuple[Floats, dict[int, Ints]]:
    """The most error removed with 0, 1, … splits, and at each node how many of them go left."""
    curves: list[Floats] = []
    plan = {}
    for node, reduction in reversed(list(enumerate(tree.reductions[:, None]))):
        if tree.column[node] != LEAF:
            both, plan[node] = _best_allocation(curves.pop(), curves.pop(), room - 1)
            reduction = np.append(reduction, both)
        curves.append(reduction)
    return curves[0], plan


def _best_allocation(first: Floats, second: Floats, room: int) -> tuple[Floats, Ints]:
    """The best sum for each number of splits, and the first's part of them."""
    sums = np.full((len(first), len(first) + len(second) - 1), -np.inf)
    own = np.arange(len(first))[:, None]
    sums[own, own + np.arange(len(second))] = first[:, None] + second
    return sums[:, :room].max(axis=0), sums[:, :room].argmax(axis=0)


def _pruned(tree: BinnedTree, plan: dict[int, Ints], node: int, splits: int) -> BinnedTree:
    if not splits:
        return BinnedTree.blank(1, 0)._replace(total=tree.total[node : node + 1])
    left = int(plan[node][splits - 1])
    return tree.at(node).with_children(
        _pruned(tree, plan, node + 1, left),
        _pruned(tree, plan, node + 1 + tree.size[node + 1], splits - 1 - left),
    )
