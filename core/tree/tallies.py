"""Arithmetic on tallies, as loops: array expressions would allocate."""

from core.tree.criteria import COUNT
from core.tree.jit import inline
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
def is_allowed(left: Floats, total: Floats, min_leaf: int) -> bool:
    """Whether both sides have rows enough."""
    return min_leaf <= left[COUNT] <= total[COUNT] - min_leaf
