"""Improving a sketch from the root down, by what each split leads to and not by what it gains.

At each node some other splits are tried. Each is finished greedily and pruned at one price a leaf,
and the best finished subtree stays. The price only steers: the size is cut exactly afterwards.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...runtime.threads import checkpoint
from ...types import Floats, Ints
from .binned_tree import BINS, LEAF, SORTING, SUMS, WEIGHT, Limits, Sketch, Sketcher

COLUMNS_TRIED, SORTINGS_TRIED = 4, 2
OTHER_CUTS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
SMALL = 24
"""A tree of up to so many leaves is quick to finish, so more is tried."""
NOISE = 1e-8
"""A gain of this share of all the error is none."""


Move = Callable[[Sketcher, Sketch, Ints, Limits], Iterator[Sketch]]
"""Gives sketches to try in place of a node's."""


class Site(NamedTuple):
    """A place where the search is free: the root, or a leaf of the user's own splits."""

    rows: Ints
    limits: Limits


def best_sketches(sketcher: Sketcher, sites: Sequence[Site], leaves: int) -> list[Sketch]:
    """A sketch for each site, with at most so many leaves in all."""
    tally = sketcher.pool.tally
    error = float((tally[:, SUMS:] ** 2 / tally[:, [WEIGHT]]).sum())
    noise = NOISE * error
    # Greedy growth ends at a split that gains less than the `hopeless` part of a leaf's price.
    moves: list[Move] = [_other_splits, _resorted]
    passes, hopeless = 2, 0.25
    if leaves <= SMALL:
        moves, passes, hopeless = [_other_splits, _other_cuts, _resorted], 3, 0.1

    def sized(starts: Sequence[Sketch], least: float) -> tuple[list[Sketch], float]:
        while True:
            checkpoint()
            grown = [
                sketcher.complete(start, rows, limits._replace(least_gain=max(least, noise)))
                for start, (rows, limits) in zip(starts, sites, strict=True)
            ]
            if sum(sketch.n_leaves for sketch in grown) > leaves or least <= noise:
                return best_subtrees(grown, leaves)
            least /= 4

    latest, price = sized([sketcher.leaf] * len(sites), error / leaves / 20)
    latest, price = sized(latest, hopeless * price)
    results = [latest]
    for _ in range(passes):
        least = max(hopeless * price, noise)
        improved = [
            _improved(sketcher, sketch, rows, limits._replace(price=price, least_gain=least), moves)
            for sketch, (rows, limits) in zip(latest, sites, strict=True)
        ]
        latest, price = sized(improved, least)
        results.append(latest)
    return max(results, key=lambda sketches: sum(map(Sketch.merit, sketches)))


def _improved(
    sketcher: Sketcher, sketch: Sketch, rows: Ints, limits: Limits, moves: list[Move]
) -> Sketch:
    checkpoint()
    if sketch.n_leaves == 1:
        return sketch
    for move in moves:
        starts = move(sketcher, sketch, rows, limits)
        tried = [sketcher.complete(start, rows, limits) for start in starts]
        sketch = max([sketch, *tried], key=lambda one: one.merit(limits.price))
        if sketch.n_leaves == 1:
            return sketch
    children = sketch.children()
    below = [limits._replace(depth=limits.depth - 1)] * 2
    if direction := sketcher.pool.directions[sketch.column[0]]:
        middle = float(sum(child.means[0, 0] for child in children) / 2)
        below = [below[0]._replace(high=middle), below[0]._replace(low=middle)][::direction]
    parts = zip(children, sketch.divide(sketcher.pool.codes, rows), below, strict=True)
    return sketch.over(*(_improved(sketcher, *part, moves) for part in parts))


def _other_splits(
    sketcher: Sketcher, sketch: Sketch, rows: Ints, limits: Limits
) -> Iterator[Sketch]:
    """The best columns' splits, and then each child's split, with the whole subtree below it."""
    yield from sketcher.stumps(rows, limits, COLUMNS_TRIED)
    yield from (child.over(sketch, sketch) for child in sketch.children() if child.n_leaves > 1)


def _other_cuts(sketcher: Sketcher, sketch: Sketch, rows: Ints, limits: Limits) -> Iterator[Sketch]:
    """The best cut for two leaves is seldom the best for three or five."""
    pool, column = sketcher.pool, sketch.column[0]
    if sketch.n_leaves < 3 or not pool.ordered[column]:
        return
    shares = np.bincount(pool.codes[rows, column], minlength=BINS).cumsum() / len(rows)
    for last in np.unique(shares.searchsorted(OTHER_CUTS)):
        stump = sketch.over(sketcher.leaf, sketcher.leaf)
        stump.side[0, 1:] = np.arange(1, BINS) > max(last, 1)
        yield stump


def _resorted(sketcher: Sketcher, sketch: Sketch, rows: Ints, limits: Limits) -> Iterator[Sketch]:
    """The same subtrees, under the splits that best send each row to the one that suits it."""
    if sketch.n_leaves < 3:
        return
    pool, children = sketcher.pool, sketch.children()
    own, tally = pool.tally[rows], np.empty_like(pool.tally)
    left, right = (child.means[child.reached(pool.codes, rows)] for child in children)
    leaning = ((right - left) * (2 * own[:, SUMS:] - own[:, [WEIGHT]] * (left + right))).sum(axis=1)
    own[:, SUMS:] = leaning[:, None]
    tally[rows] = own
    for stump in sketcher.stumps(rows, limits._replace(mode=SORTING), SORTINGS_TRIED, tally):
        to_left, to_right = (tally[part, SUMS].sum() for part in stump.divide(pool.codes, rows))
        yield stump.over(*children[:: 1 if to_left <= to_right else -1])


def best_subtrees(sketches: Sequence[Sketch], leaves: int) -> tuple[list[Sketch], float]:
    """The pruning of most merit that has at most so many leaves, and what a leaf is worth there."""
    room = leaves - len(sketches) + 2
    plans = [_plan(sketch, room) for sketch in sketches]
    curve, shares = np.zeros(1), []
    for own, _ in plans:
        curve, share = _shared(curve, own, room)
        shares.append(share)
    splits = min(len(curve), room - 1) - 1
    near = curve[max(splits - 1, 0) : splits + 2]
    price, pruned = float(np.ptp(near)) / max(len(near) - 1, 1), []
    for sketch, (_, plan), share in reversed(list(zip(sketches, plans, shares, strict=True))):
        pruned.append(_pruned(sketch, plan, 0, splits - share[splits]))
        splits = share[splits]
    return pruned[::-1], price


def _plan(sketch: Sketch, room: int) -> tuple[Floats, dict[int, Ints]]:
    """The best merit with 0, 1, … splits, and at each node how many of them go left."""
    curves: list[Floats] = []
    plan = {}
    for node, merit in reversed(list(enumerate(sketch.merits[:, None]))):
        if sketch.column[node] != LEAF:
            both, plan[node] = _shared(curves.pop(), curves.pop(), room - 1)
            merit = np.append(merit, both)
        curves.append(merit)
    return curves[0], plan


def _shared(first: Floats, second: Floats, room: int) -> tuple[Floats, Ints]:
    """The best sum for each number of splits, and the first's part of them."""
    sums = np.full((len(first), len(first) + len(second) - 1), -np.inf)
    own = np.arange(len(first))[:, None]
    sums[own, own + np.arange(len(second))] = first[:, None] + second
    return sums[:, :room].max(axis=0), sums[:, :room].argmax(axis=0)


def _pruned(sketch: Sketch, plan: dict[int, Ints], node: int, splits: int) -> Sketch:
    if not splits:
        return Sketch.blank(1, 0)._replace(total=sketch.total[node : node + 1])
    left = int(plan[node][splits - 1])
    return sketch.at(node).over(
        _pruned(sketch, plan, node + 1, left),
        _pruned(sketch, plan, node + 1 + sketch.size[node + 1], splits - 1 - left),
    )
