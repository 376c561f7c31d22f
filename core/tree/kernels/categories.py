"""The best split of a category at a node. Being missing is one more level.

With two classes, a number or a rate, the best subset is a prefix of the levels sorted by their
mean (Breiman et al., 1984). With more classes, or where the leaf size rules that prefix out,
every subset is tried, up to `EXHAUSTIVE_LEVELS` levels. Beyond that the levels are sorted by
each class's share in turn, and the best allowed prefix is taken.

Levels that have an order are only ever cut between neighbours.

Each function reads the histogram of the `n` codes in `levels.order`, leaves each code's branch
in `levels.branch`, and returns the gain.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.jit import helper, inline
from ...types import Floats, Ints
from .bins import MISSING
from .buffers import add, clear, copy
from .criteria import (
    BITS,
    COUNT,
    ENTROPY,
    GINI,
    POISSON,
    SLOTS,
    WEIGHT,
    branch_gain,
    gain,
    tallies_residuals,
)
from .rules import MULTIWAY, Parent, Rules, can_be_leaf, is_allowed, is_large_enough, is_monotone

EXHAUSTIVE_LEVELS = 12


class Levels(NamedTuple):
    """The part of a `Buffers` that categories use. A call copies every array that it is passed."""

    histogram: Floats
    tallies: Floats
    order: Ints
    keys: Floats
    branch: Ints


@helper
def best_subset(n: int, parent: Parent, rules: Rules, levels: Levels, to_beat: float) -> float:
    histogram, order, keys, total = levels.histogram, levels.order, levels.keys, parent.total
    regression = tallies_residuals(rules.criterion)
    n_classes = 0
    for slot in range(SLOTS, len(total)):
        n_classes += total[slot] > 0
    sortable = rules.n_targets == 1 and (regression or n_classes <= 2)
    if not sortable and n <= EXHAUSTIVE_LEVELS:
        return _every_subset(n, parent, rules, levels)
    best = ideal = -np.inf
    left = levels.tallies[0]
    for slot in range(SLOTS, len(total), 2 if regression else 1):
        if total[slot] == 0 and not regression:
            continue
        for k in range(n):
            tally = histogram[order[k]]
            keys[order[k]] = (tally[slot] + (tally[slot + 1] if regression else 0)) / tally[WEIGHT]
        _sort(order[:n], keys)
        clear(left)
        size = 0
        for k in range(n - 1):
            add(histogram[order[k]], left)
            found = gain(rules.criterion, left, total, parent.means)
            ideal = max(ideal, found)
            if found > best + parent.tolerance and is_allowed(left, parent, rules):
                best, size = found, k + 1
        for k in range(n if size else 0):
            levels.branch[order[k]] = k >= size
        if sortable:
            break
    if sortable and n <= EXHAUSTIVE_LEVELS and ideal > max(best, to_beat) + parent.tolerance:
        return _every_subset(n, parent, rules, levels)
    return best


@helper
def _every_subset(n: int, parent: Parent, rules: Rules, levels: Levels) -> float:
    """In Gray-code order, so that one level changes sides at each step."""
    left = levels.tallies[0]
    clear(left)
    best, best_members, members = -np.inf, 0, 0
    for step in range(1, 1 << (n - 1)):
        k = 0
        while not step >> k & 1:
            k += 1
        members ^= 1 << k
        add(levels.histogram[levels.order[k]], left, 1.0 if members >> k & 1 else -1.0)
        if is_allowed(left, parent, rules):
            found = gain(rules.criterion, left, parent.total, parent.means)
            if found > best + parent.tolerance:
                best, best_members = found, members
    for k in range(n):
        levels.branch[levels.order[k]] = 1 - (best_members >> k & 1)
    return best


@helper
def best_single(n: int, parent: Parent, rules: Rules, levels: Levels) -> float:
    """One level against the rest, as one-hot columns would have it."""
    left, missing_rows = levels.tallies[0], levels.histogram[MISSING]
    best, chosen, missing_joins = -np.inf, -1, 0
    for k in range(n):
        code = levels.order[k]
        copy(levels.histogram[code], left)
        for joined in range(2 if code != MISSING and missing_rows[COUNT] else 1):
            if joined:
                add(missing_rows, left)
            found = gain(rules.criterion, left, parent.total, parent.means)
            if found > best + parent.tolerance and is_allowed(left, parent, rules):
                best, chosen, missing_joins = found, code, joined
    for k in range(n):
        code = levels.order[k]
        levels.branch[code] = not (code == chosen or (code == MISSING and missing_joins))
    return best


@helper
def random_subset(n: int, parent: Parent, rules: Rules, levels: Levels, draw: float) -> float:
    state = np.int64(draw * 2**31)
    for k in range(n):
        state = (state * 48_271 + 1) % (2**31 - 1)
        levels.keys[levels.order[k]] = state
    _sort(levels.order[:n], levels.keys)
    left, size = levels.tallies[0], 1 + int(draw * (n - 1))
    clear(left)
    for k in range(n):
        levels.branch[levels.order[k]] = k >= size
        if k < size:
            add(levels.histogram[levels.order[k]], left)
    allowed = is_allowed(left, parent, rules)
    return gain(rules.criterion, left, parent.total, parent.means) if allowed else -np.inf


@helper
def branch_each(n: int, parent: Parent, rules: Rules, levels: Levels) -> float:
    """A branch for each level.

    Levels too small for a leaf share one, or if that is still too small, join the smallest other.
    """
    histogram, branch = levels.histogram, levels.branch
    pooled, joined = levels.tallies[0], levels.tallies[1]
    clear(pooled)
    n_branches, smallest, found = 0, -1, 0.0
    for step in range(n):
        # Missing values, whose code comes first, get the last branch.
        code = levels.order[(step + (levels.order[0] == MISSING)) % n]
        if not can_be_leaf(histogram[code], parent, rules):
            add(histogram[code], pooled)
            branch[code] = -1
            continue
        found += branch_gain(rules.criterion, histogram[code], parent.total, parent.means)
        branch[code], n_branches = n_branches, n_branches + 1
        if smallest < 0 or histogram[code, COUNT] < histogram[smallest, COUNT]:
            smallest = code
    shared = n_branches
    if can_be_leaf(pooled, parent, rules):
        found += branch_gain(rules.criterion, pooled, parent.total, parent.means)
        n_branches += 1
    elif pooled[COUNT] and n_branches:
        shared = branch[smallest]
        copy(histogram[smallest], joined)
        found -= branch_gain(rules.criterion, joined, parent.total, parent.means)
        add(pooled, joined)
        found += branch_gain(rules.criterion, joined, parent.total, parent.means)
    for k in range(n):
        if branch[levels.order[k]] < 0:
            branch[levels.order[k]] = shared
    return found if n_branches > 1 else -np.inf


@helper
def best_cut(n: int, parent: Parent, rules: Rules, levels: Levels, draw: float) -> float:
    """The lower levels against the higher, with missing values on their better side."""
    order, missing_rows = levels.order, levels.histogram[MISSING]
    lower, left = levels.tallies[0], levels.tallies[1]
    first = np.int64(order[0] == MISSING)
    drawn = first + int(draw * (n - first - 1))
    best, last, missing_joins = -np.inf, 0, 0
    clear(lower)
    for k in range(first, n):
        add(levels.histogram[order[k]], lower)
        copy(lower, left)
        for joined in range(0 if rules.random and k != drawn else 1 + first):
            if joined:
                add(missing_rows, left)
            if is_allowed(left, parent, rules) and is_monotone(left, parent):
                found = gain(rules.criterion, left, parent.total, parent.means)
                if found > best + parent.tolerance:
                    best, last, missing_joins = found, k, joined
    for k in range(n):
        levels.branch[order[k]] = k > last if k >= first else not missing_joins
    return best


@helper
def branch_in_order(n: int, parent: Parent, rules: Rules, levels: Levels) -> float:
    """A branch for each level, and last for missing values. One too small joins its neighbour."""
    taken, branch = levels.tallies[0], levels.tallies[1]
    clear(taken)
    clear(branch)
    n_branches, found = 0, 0.0
    for step in range(n):
        code = levels.order[(step + (levels.order[0] == MISSING)) % n]
        add(levels.histogram[code], branch)
        add(levels.histogram[code], taken)
        levels.branch[code] = n_branches
        closes = can_be_leaf(branch, parent, rules) and is_allowed(taken, parent, rules)
        if closes or step == n - 1:
            found += branch_gain(rules.criterion, branch, parent.total, parent.means)
            n_branches += 1
            clear(branch)
    return found if n_branches > 1 else -np.inf


@helper
def put_short_side_first(n: int, levels: Levels) -> None:
    """Of two branches, put first the one with fewer levels, unless it has only missing values."""
    present = second = 0
    first_level = len(levels.branch)
    for k in range(n):
        code = levels.order[k]
        if code != MISSING:
            present, second = present + 1, second + levels.branch[code]
            first_level = min(first_level, code)
    tied = 2 * second == present and levels.branch[first_level] == 1
    if second == present or 0 < 2 * second < present or tied:
        for k in range(n):
            levels.branch[levels.order[k]] ^= 1


@inline
def _comes_before(code: int, other: int, keys: Floats) -> bool:
    return keys[code] < keys[other] or (keys[code] == keys[other] and code < other)


@helper
def _sort(codes: Ints, keys: Floats) -> None:
    """Shell sort, in place: NumPy's sorts allocate, and most nodes have only a few levels."""
    gap = 1
    while 3 * gap + 1 < len(codes):
        gap = 3 * gap + 1
    while gap:
        for k in range(gap, len(codes)):
            code, place = codes[k], k
            while place >= gap and _comes_before(code, codes[place - gap], keys):
                codes[place] = codes[place - gap]
                place -= gap
            codes[place] = code
        gap //= 3


FREE_LEVELS = 8
"""Up to this many levels, a category has about as many chances as a number's thresholds give."""


@helper
def level_penalty(n: int, parent: Parent, rules: Rules) -> float:
    """How much more a split of so many levels gains on its own rows than it will on new ones.

    Each level's mean is off by chance, which is worth one chi-squared degree of freedom; parting
    the levels in two captures 2/π of that. As in Akaike's criterion it counts twice: chance adds
    it to the gain here, and following chance takes it from the gain on new rows.
    """
    if rules.criterion == ENTROPY:
        unit = BITS / 2
    elif rules.criterion == POISSON:
        unit = 1 / 2
    elif rules.criterion == GINI:
        present = 0
        for slot in range(SLOTS, len(parent.total)):
            present += parent.total[slot] > 0
        unit = parent.impurity / max(1, present - rules.n_targets)
    else:
        unit = parent.impurity / rules.n_targets
    captured = 1.0 if rules.categories == MULTIWAY else 2 / np.pi
    return max(0, n - FREE_LEVELS) * 2 * captured * unit * parent.chance_scale


@helper
def _rare_levels_differ(n: int, parent: Parent, rules: Rules, levels: Levels) -> bool:
    """Whether the levels too small for a leaf differ among themselves by more than chance.

    The test is at three standard deviations: Pearson's chi-squared for classes, the sum of squares
    between levels for a number, and the deviance for a rate.
    """
    histogram, rare = levels.histogram, levels.tallies[0]
    criterion = rules.criterion if tallies_residuals(rules.criterion) else GINI
    clear(rare)
    n_rare, between = 0, 0.0
    for code in levels.order[:n]:
        if _is_rare(code, histogram, rules):
            add(histogram[code], rare)
            n_rare += 1
    for code in levels.order[:n]:
        if _is_rare(code, histogram, rules):
            between += branch_gain(criterion, histogram[code], rare, parent.means)
    by_chance = rules.n_targets / 2 if criterion == POISSON else parent.impurity
    if criterion == GINI:
        by_chance = float(rules.n_targets)
        for slot in range(SLOTS, len(rare)):
            by_chance -= (rare[slot] / rare[WEIGHT]) ** 2
    return between > by_chance * parent.chance_scale * (n_rare + 3 * np.sqrt(2 * n_rare))


@inline
def _is_rare(code: int, histogram: Floats, rules: Rules) -> bool:
    return code != MISSING and not is_large_enough(histogram[code], rules)


@helper
def pool_rare_levels(n: int, parent: Parent, rules: Rules, levels: Levels) -> tuple[int, int]:
    """Merge the levels that are too small for a leaf into the first of them, unless they differ.

    Their codes move behind the others. Gives how many codes remain, and the pool's or -1.
    """
    histogram, order = levels.histogram, levels.order
    kept, pool = 0, -1
    if n <= FREE_LEVELS or _rare_levels_differ(n, parent, rules, levels):
        return n, pool
    for k in range(n):
        code = order[k]
        rare = _is_rare(code, histogram, rules)
        if rare and pool >= 0:
            add(histogram[code], histogram[pool])
            clear(histogram[code])
        else:
            pool = code if rare else pool
            order[k], order[kept] = order[kept], code
            kept += 1
    return kept, pool
