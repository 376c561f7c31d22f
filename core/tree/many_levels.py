"""Keeping a category from winning merely because its many levels give it many chances."""

import numpy as np

from core.tree.bins import MISSING
from core.tree.criteria import BITS, ENTROPY, GINI, SLOTS, SQUARED_ERROR, WEIGHT, branch_gain
from core.tree.jit import helper, inline
from core.tree.scratch import MULTIWAY, Rules, Scratch, Task
from core.tree.tallies import add, clear, fills_a_leaf
from core.types import Floats

FREE_LEVELS = 8
"""Up to this many levels, a category has about as many chances as a number's thresholds give."""


@helper
def level_penalty(n: int, task: Task, rules: Rules) -> float:
    """How much more a split of so many levels gains on its own rows than it will on new ones.

    Each level's mean is off by chance, which is worth one chi-squared degree of freedom; parting
    the levels in two captures 2/π of that. As in Akaike's criterion it counts twice: chance adds
    it to the gain here, and following chance takes it from the gain on new rows.
    """
    unit = BITS / 2 if rules.criterion == ENTROPY else task.impurity
    if rules.criterion == GINI:
        present = 0
        for slot in range(SLOTS, len(task.total)):
            present += task.total[slot] > 0
        unit /= max(1, present - 1)
    captured = 1.0 if rules.categories == MULTIWAY else 2 / np.pi
    return max(0, n - FREE_LEVELS) * 2 * captured * unit * task.typical_weight


@helper
def _rare_levels_differ(n: int, task: Task, rules: Rules, scratch: Scratch) -> bool:
    """Whether the levels too small for a leaf differ among themselves by more than chance.

    It is Pearson's chi-squared test, or its twin for means, at three standard deviations.
    """
    histogram, rare = scratch.histogram, scratch.tallies[0]
    criterion = SQUARED_ERROR if rules.criterion == SQUARED_ERROR else GINI
    clear(rare)
    n_rare, between = 0, 0.0
    for code in scratch.order[:n]:
        if _is_rare(code, histogram, rules):
            add(histogram[code], rare)
            n_rare += 1
    for code in scratch.order[:n]:
        if _is_rare(code, histogram, rules):
            between += branch_gain(criterion, histogram[code], rare)
    impurity = task.impurity
    if criterion == GINI:
        impurity = 1.0
        for slot in range(SLOTS, len(rare)):
            impurity -= (rare[slot] / rare[WEIGHT]) ** 2
    return between > impurity * task.typical_weight * (n_rare + 3 * np.sqrt(2 * n_rare))


@inline
def _is_rare(code: int, histogram: Floats, rules: Rules) -> bool:
    return code != MISSING and not fills_a_leaf(histogram[code], rules)


@helper
def pool_rare_levels(n: int, task: Task, rules: Rules, scratch: Scratch) -> tuple[int, int]:
    """Merge the levels that are too small for a leaf into the first of them, unless they differ.

    Their codes move behind the others. Gives how many codes remain, and the pool's or -1.
    """
    histogram, order = scratch.histogram, scratch.order
    kept, pool = 0, -1
    if n <= FREE_LEVELS or _rare_levels_differ(n, task, rules, scratch):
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
