"""Searching harder, for a tree of the greedy tree's size that errs less on new rows.

A `teacher` answers for real and made-up rows, which makes a `lesson`. `lookahead` finds a `sketch`
that fits those answers. The engine then grows the sketch's splits on the real rows, so the result
is a plain tree whose counts are real.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace

import numpy as np

from ...types import Floats, Ints
from ..grower import Pin, grow
from ..kernels.nodes import Rows
from ..monotone import clipped
from ..pruning import PruningPath
from ..search import Search
from ..split import Path, Split
from ..tree import Stop, Tree
from .binned_tree import Limits, Sketch, Sketcher
from .lookahead import Site, best_sketches
from .synthetic_rows import Lesson

MOST_LEAVES, DEEPEST = 1_000, 40
FEWEST_UNITS = 20
"""A teacher learns nothing from fewer rows, or groups."""
LOOSER_FIT = 1.15
"""A tree that follows less noise errs more on its own rows. Beyond so many times the greedy tree's
error, it has missed something real: too fine for the teacher or the bins. On a sample, any is."""
BORROWED_ROWS = 20
"""In a node's estimate, the teacher's answer counts as so many rows."""
FARTHEST = 1.0
"""But it moves the estimate by at most so many standard errors."""


def grow_harder(
    search: Search,
    rows: Rows,
    pins: Mapping[Path, Pin] = {},
    seed: int = 0,
    most_bytes: float = np.inf,
    groups: Ints | None = None,
) -> Tree:
    """A tree of at most `max_leaf_nodes` leaves, or the greedy one where that cannot be bettered.

    It learns from `rows` alone. `groups` has an entry for each row of the search.
    """
    size = min(search.growth.max_leaf_nodes or MOST_LEAVES, MOST_LEAVES)
    search = search.using(max_leaf_nodes=None)

    def grown(pins: Mapping[Path, Pin]) -> Tree:
        return grow(search, deepcopy(rows), pins, seed, most_bytes)

    def greedy_with(pins: Mapping[Path, Pin]) -> Tree:
        pruning = PruningPath.of(grown(pins))
        return pruning.tree.collapse(pruning.cut(pruning.within(size)), Stop.MAX_LEAVES)

    # Estimates draw on the unedited trees, so that an edit changes none outside its own branch.
    plain = greedy_with({})
    greedy = greedy_with(pins) if pins else plain
    units = len(np.unique(rows.ids if groups is None else groups[rows.ids]))
    if units < FEWEST_UNITS or not plain.risk_left:
        return greedy
    lesson = Lesson.of(search, rows, plain, groups, np.random.default_rng(seed))
    unedited = _searched(lesson, grown, {}, size)
    is_sampled = len(lesson.ids) < len(rows.ids)
    if unedited.risk_left > plain.risk_left * (1 if is_sampled else LOOSER_FIT):
        return greedy
    tree = _searched(lesson, grown, pins, size) if pins else unedited
    if tree.weight.min() < search.min_weight:
        return greedy  # A sketch limits a leaf's rows, and not its weight.
    return tree if search.targets else _smoothed(tree, lesson, unedited)


def _searched(
    lesson: Lesson, grown: Callable[[Mapping[Path, Pin]], Tree], pins: Mapping[Path, Pin], size: int
) -> Tree:
    """The user's splits, and below them those that the search finds, on the real rows."""
    top = grown(_closed(pins))
    # In a fold, a split of the user's may have lost a branch's rows, and so its place.
    standing = {top.path(node): top.split(node) for node in range(len(top))}
    pins = {path: pin for path, pin in pins.items() if standing.get(path, False) == pin.split}
    free = [leaf for leaf in top.leaves.tolist() if top.path(leaf) not in pins]
    found = dict(_found(lesson, top, free, size - top.n_leaves))
    tree = grown(_closed(pins | {path: Pin(split) for path, split in found.items()}))
    is_own = np.array([tree.path(node) in pins for node in range(len(tree))])
    reason = np.where(tree.impurity > 0, Stop.MAX_LEAVES, Stop.PURE)
    stop = np.where(tree.is_leaf & ~is_own, reason, tree.stop)
    return replace(tree, pinned=tree.pinned & is_own, stop=stop)


def _closed(pins: Mapping[Path, Pin]) -> dict[Path, Pin]:
    """With a leaf wherever they leave the tree free."""
    ends = [
        (*path, branch)
        for path, (split, _) in pins.items()
        for branch in range(split.n_branches if split else 0)
    ]
    return dict.fromkeys([(), *ends], Pin(None)) | dict(pins)


def _found(lesson: Lesson, top: Tree, free: list[int], most: int) -> Iterator[tuple[Path, Split]]:
    """At most so many splits, below the `free` leaves of the user's own."""
    search, codes, reached = lesson.search, lesson.pool.codes, lesson.reached(top)
    growth, least = search.growth, float(search.min_leaf)
    one_hot, fewest = growth.categories == "one_hot", max(2 * least, growth.min_samples_split)
    limits = Limits(growth.max_depth or DEEPEST, least, float(fewest), one_hot)
    sites = {
        top.path(leaf): Site(rows, limits._replace(depth=limits.depth - int(top.depth[leaf])))
        for leaf in free
        if len(rows := np.flatnonzero(reached == leaf))
    }
    if most < 1 or not sites:
        return
    sketcher = Sketcher(lesson.pool, 8 * most + 64)
    sketches = best_sketches(sketcher, list(sites.values()), most + len(sites))
    waiting: list[tuple[Path, Sketch, Ints]] = [
        (path, sketch, rows)
        for (path, (rows, _)), sketch in zip(sites.items(), sketches, strict=True)
    ]
    for path, sketch, here in waiting:
        if sketch.n_leaves > 1:
            at, parts = sketch.column[0], sketch.divide(codes, here)
            coding, real = lesson.codings[at], (part[part < len(lesson.ids)] for part in parts)
            left, right = (search.bins.values[coding.column, lesson.ids[own]] for own in real)
            yield path, coding.split(sketch.side[0], codes[here, at], left, right, one_hot)
            waiting += zip([(*path, 0), (*path, 1)], sketch.children(), parts, strict=True)


def _smoothed(tree: Tree, lesson: Lesson, unedited: Tree) -> Tree:
    """With each node's value drawn towards the teacher's, the more so the fewer rows it has."""
    search, expected = lesson.search, lesson.expected(tree)
    own = _own(tree)
    if search.n_classes == 2:
        expected = np.column_stack([expected, 1 - expected])
    elif search.n_classes:
        expected = expected / expected.sum(axis=1, keepdims=True)
    rows = (tree.rows if search.sizes is None else tree.amounts) / search.copies
    pull = np.where(tree.parent < 0, 0.0, BORROWED_ROWS / (BORROWED_ROWS + rows))
    moves = pull[:, None] * np.nan_to_num(expected - own)
    # The teacher can be far out, as on made-up rows that straddle a cliff.
    usual = np.average(_spread(unedited), weights=unedited.weight * unedited.is_leaf)
    farthest = FARTHEST * np.sqrt(np.maximum(_spread(tree), usual).clip(0) / rows)
    distance = np.linalg.norm(moves, axis=1)
    shorter = np.divide(farthest, distance, out=np.ones(len(tree)), where=distance > farthest)
    value = own + moves * shorter[:, None]
    value = value.clip(0, 1) if search.n_classes else value
    tree = replace(tree, value=value, observed=tree.rates, unbounded=own, smoothed=True)
    if search.directions is None:
        return tree
    bounds = _bounds(tree, search.directions, own[:, 0])
    return replace(tree, value=clipped(value, bounds), bounds=bounds)


def _own(tree: Tree) -> Floats:
    return tree.value if tree.unbounded is None else tree.unbounded


def _spread(tree: Tree) -> Floats:
    """The variance of each node's rows."""
    return 1 - (_own(tree) ** 2).sum(axis=1) if tree.counts.shape[1] else tree.impurity


def _bounds(tree: Tree, directions: Ints, own: Floats) -> Floats:
    """As in `monotone`, but estimates that are out of order meet in the middle.

    Only a user's split whose `own` levels are against its direction adds no bounds.
    """
    bounds = np.full((len(tree), 2), (-np.inf, np.inf))
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        children, direction = list(tree.children(node)), directions[tree.splits.column[node]]
        bounds[children] = bounds[node]
        if direction and len(children) == 2:
            lower, upper = children[::direction]
            if own[lower] <= own[upper] or not tree.pinned[node]:
                middle = np.clip(tree.value[children, 0].mean(), *bounds[node])
                bounds[lower, 1] = bounds[upper, 0] = middle
    return bounds
