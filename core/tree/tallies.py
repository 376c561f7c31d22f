"""Arithmetic on tallies, as loops: array expressions would allocate."""

from core.tree.criteria import COUNT, WEIGHT
from core.tree.jit import inline
from core.tree.scratch import Rules
from core.types import Floats

SHORTEST = 4
"""Every tally has this many entries, and most no more. A loop of known length is unrolled."""


@inline
def clear(tally: Floats) -> None:
    for slot in range(SHORTEST):
        tally[slot] = 0.0
    for slot in range(SHORTEST, len(tally)):
        tally[slot] = 0.0


@inline
def copy(source: Floats, to: Floats) -> None:
    for slot in range(SHORTEST):
        to[slot] = source[slot]
    for slot in range(SHORTEST, len(source)):
        to[slot] = source[slot]


@inline
def move(source: Floats, to: Floats) -> None:
    copy(source, to)
    clear(source)


@inline
def add(source: Floats, to: Floats, times: float = 1.0) -> None:
    for slot in range(SHORTEST):
        to[slot] += times * source[slot]
    for slot in range(SHORTEST, len(source)):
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
