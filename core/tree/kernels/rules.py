"""The node to be split, and the rules that say which of its splits are allowed."""

from typing import NamedTuple

import numpy as np

from ...runtime.jit import helper, inline
from ...types import Floats
from .criteria import COUNT, SLOTS, WEIGHT, residual_sum

SUBSET, ONE_HOT, MULTIWAY = range(3)
CATEGORY_RULES = {"subset": SUBSET, "one_hot": ONE_HOT, "multiway": MULTIWAY}
ROUNDING_A_ROW = 4 * np.finfo(np.float64).eps
"""A bound on the share of a sum that adding one more row to it can lose."""


class Rules(NamedTuple):
    criterion: int
    by_ratio: bool
    categories: int
    level_penalty: bool
    min_leaf: int
    min_weight: float
    require_events: bool
    """Whether, with counts, every child must have an event."""
    random: bool
    n_targets: int
    has_frequencies: bool
    """Whether a row may stand for several, so that a tally's count is not its number of rows."""


class Parent(NamedTuple):
    """The node to be split, as the search of one column sees it."""

    start: int
    end: int
    total: Floats
    shares: Floats
    """The total over its weight, except that the entry for the weight is the weight itself."""
    means: Floats
    """By target. NaN for classes."""
    max_residual: float
    impurity: float
    chance_scale: float
    tolerance: float
    """Gains closer than this differ only by rounding, and count as tied."""
    direction: int
    low: float
    high: float
    """Unless the direction is 0, the children's values follow it and lie within these bounds."""


@inline
def is_large_enough(tally: Floats, rules: Rules) -> bool:
    """Whether some rows are as many, and weigh as much, as a leaf's must."""
    return tally[COUNT] >= rules.min_leaf and tally[WEIGHT] >= rules.min_weight


@inline
def can_be_leaf(tally: Floats, parent: Parent, rules: Rules) -> bool:
    return is_large_enough(tally, rules) and not (
        rules.require_events and _lacks_events(tally, parent.total, parent.means, False)
    )


@inline
def is_allowed(left: Floats, parent: Parent, rules: Rules) -> bool:
    """Whether the rows of `left` can be a leaf, and so can the rest of the node's."""
    total = parent.total
    return (
        is_large_enough(left, rules)
        and total[COUNT] - left[COUNT] >= rules.min_leaf
        and total[WEIGHT] - left[WEIGHT] >= rules.min_weight
        and not (rules.require_events and _lacks_events(left, total, parent.means, True))
    )


@helper
def _lacks_events(tally: Floats, total: Floats, means: Floats, or_the_rest: bool) -> bool:
    """Whether some rows, or if asked the rest of the node's, have no events of some target."""
    for target in range(len(means)):
        all_events = means[target] * total[WEIGHT] + residual_sum(total, target)
        events = means[target] * tally[WEIGHT] + residual_sum(tally, target)
        fewest = min(events, all_events - events) if or_the_rest else events
        if fewest <= ROUNDING_A_ROW * total[COUNT] * all_events:
            return True
    return False


@inline
def is_monotone(left: Floats, parent: Parent) -> bool:
    """Whether a cut keeps the column's direction. See `Nodes.first_value`."""
    if parent.direction == 0:
        return True
    own, whole, offset = left[SLOTS], parent.total[SLOTS], 0.0
    if not np.isnan(parent.means[0]):
        own, whole, offset = residual_sum(left, 0), residual_sum(parent.total, 0), parent.means[0]
    first = offset + own / left[WEIGHT]
    second = offset + (whole - own) / (parent.total[WEIGHT] - left[WEIGHT])
    within = parent.low <= min(first, second) and max(first, second) <= parent.high
    return within and (second - first) * parent.direction >= 0
