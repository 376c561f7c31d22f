"""Arithmetic on tallies, as loops: array expressions would allocate."""

from core.tree.criteria import COUNT, WEIGHT
from core.tree.jit import inline
from core.tree.scratch import Rules
from core.types import Floats


@inline
def clear(tally: Floats) -> None:
    for slot in range(len(tally)):
        tally[slot] = 0.0


@inline
def copy(source: Floats, to: Floats) -> None:
    for slot in range(len(source)):
        to[slot] = source[slot]


@inline
def move(source: Floats, to: Floats) -> None:
    copy(source, to)
    clear(source)


@inline
def add(source: Floats, to: Floats, times: float = 1.0) -> None:
    for slot in range(len(source)):
        to[slot] += times * source[slot]


@inline
def fills_a_leaf(tally: Floats, rules: Rules) -> bool:
    return tally[COUNT] >= rules.min_leaf and tally[WEIGHT] >= rules.min_weight


@inline
def is_allowed(left: Floats, total: Floats, rules: Rules) -> bool:
    """Whether both sides have rows and weight enough."""
    return (
        fills_a_leaf(left, rules)
        and total[COUNT] - left[COUNT] >= rules.min_leaf
        and total[WEIGHT] - left[WEIGHT] >= rules.min_weight
    )
